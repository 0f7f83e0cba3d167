//! All the trees and buildings on one grid, in spatial indexes.

use std::sync::Arc;

use glam::DVec2;

use super::context::ReadContext;
use super::crown::{MAX_UPRIGHT_SLOPE, OVERHANG};
use super::natural_woods::NaturalWoods;
use super::scatter::{ScatterParams, Stand, TreeVisitor, Woods, WoodsExtent};
use super::town::TownObjects;
use super::tree::Sizes;
use super::{Building, Scenery, Tree, buildings, stands, tree_list};
use crate::Result;
use crate::geo::{Area, Grid, widened};
use crate::overlay::WoodMap;
use crate::pyramid::Pyramid;
use crate::shapes::{SpatialIndex, parse_crs};

pub(crate) struct Objects {
    trees: SpatialIndex<Tree>,
    stands: SpatialIndex<Stand>,
    woods: Option<Woods>,
    buildings: Arc<SpatialIndex<Building>>,
    grid: Grid,
    /// The height of the tallest tree, and of the tallest building above the lowest ground under it.
    tallest_m: [f32; 2],
    /// The largest distance that any crown reaches from its stem.
    reach_m: f64,
}

fn woods_of(scenery: &Scenery, ground: &Arc<Pyramid>) -> Result<Option<Woods>> {
    let (Some(stems_per_ha), grid) = (scenery.woods_per_ha, ground.grid()) else { return Ok(None) };
    let extent = match &scenery.land_cover {
        Some(cover) => WoodsExtent::LandCover(Box::new(WoodMap::new(cover, &scenery.wooded_classes, grid)?)),
        None => WoodsExtent::Natural(NaturalWoods::new(ground.clone(), scenery)),
    };
    let sizes = Sizes { height_m: Some(scenery.woods_height_m), ..Sizes::default() };
    let params = ScatterParams::new(grid.central_cell_m(), stems_per_ha, sizes, scenery.seed.rotate_left(40));
    Ok(Some(Woods { extent, params }))
}

impl Objects {
    /// Reads the scenery's files, and adds their objects to those of a `town`. Also returns notices about
    /// what had to be assumed or left out.
    pub fn new(scenery: &Scenery, ground: &Arc<Pyramid>, town: TownObjects) -> Result<(Self, Vec<String>)> {
        let mut context =
            ReadContext { ground, crs: scenery.crs.as_deref().and_then(parse_crs), notices: Vec::new() };
        let (mut trees, mut stands, mut buildings) = (town.trees, Vec::new(), town.buildings);
        for path in &scenery.trees {
            trees.extend(tree_list::read(path, &mut context)?);
        }
        for (index, path) in (0u64..).zip(&scenery.stands) {
            stands.extend(stands::read(path, scenery.seed.rotate_left(40) ^ index << 32, &mut context)?);
        }
        for path in &scenery.buildings {
            buildings.extend(buildings::read(path, &mut context)?);
        }
        // Where two buildings share a cell, the rasteriser must draw the higher one last.
        buildings.sort_by(|a, b| a.roof_m.total_cmp(&b.roof_m));
        let woods = woods_of(scenery, ground)?;

        let all_params =
            stands.iter().map(|stand| &stand.params).chain(woods.iter().map(|woods| &woods.params));
        let sizes_m = trees
            .iter()
            .map(|tree| [tree.height_m, tree.crown_m])
            .chain(all_params.map(ScatterParams::largest_m));
        let [tree_m, crown_m] = sizes_m.fold([0f32; 2], |[a, b], [c, d]| [a.max(c), b.max(d)]);
        let building_m =
            buildings.iter().map(|building| building.roof_m - building.lowest_m).fold(0.0, f32::max);
        let objects = Self {
            trees: SpatialIndex::new(trees, |tree| (tree.point, tree.point)),
            stands: SpatialIndex::new(stands, |stand| stand.polygon.bounds()),
            buildings: Arc::new(SpatialIndex::new(buildings, |building| building.footprint.bounds())),
            grid: ground.grid().clone(),
            // On a slope, a crown is higher above the ground on its downhill side.
            tallest_m: [tree_m + MAX_UPRIGHT_SLOPE * OVERHANG * crown_m / 2.0, building_m],
            reach_m: f64::from(OVERHANG * crown_m / 2.0),
            woods,
        };
        Ok((objects, context.notices))
    }

    pub fn without_trees(&self) -> Self {
        Self {
            trees: SpatialIndex::new(Vec::new(), |tree: &Tree| (tree.point, tree.point)),
            stands: SpatialIndex::new(Vec::new(), |stand: &Stand| stand.polygon.bounds()),
            woods: None,
            buildings: self.buildings.clone(),
            grid: self.grid.clone(),
            tallest_m: [0.0, self.tallest_m[1]],
            reach_m: 0.0,
        }
    }

    pub(super) fn tallest_m(&self) -> f32 {
        self.tallest_m[0].max(self.tallest_m[1])
    }

    pub(super) fn widest_crown_m(&self) -> f64 {
        2.0 * self.reach_m
    }

    /// Widens `area` to include the stem of every tree whose crown reaches into it.
    pub(super) fn with_overhang(&self, area: Area) -> Area {
        widened(area, 1.1 * self.reach_m / self.grid.cell_m_at(area.0.midpoint(area.1)))
    }

    /// An upper bound on the height of the objects over `area`, or `None` if there are certainly none.
    /// The ground there is no lower than `lowest_m`.
    pub(super) fn tallest_in(&self, area: Area, lowest_m: f32) -> Result<Option<f32>> {
        let stems = self.with_overhang(area);
        let may_touch = |stand: &Stand| stand.polygon.may_touch(stems);
        let has_trees = self.trees.any_in(stems, |_| true)
            || self.stands.any_in(stems, may_touch)
            || self.woods.as_ref().map_or(Ok(false), |woods| woods.may_be_in(stems, lowest_m))?;
        let kinds = [has_trees, self.buildings.any_in(area, |_| true)].into_iter().zip(self.tallest_m);
        Ok(kinds.filter_map(|(is_there, tallest_m)| is_there.then_some(tallest_m)).reduce(f32::max))
    }

    /// Calls `visit` with each tree whose stem is in `area`, excluding its far edges. Scattered trees that
    /// are closer together than `cell` may be merged into one, with a count.
    pub fn trees_in(&self, area: Area, cell: f64, visit: TreeVisitor<'_>) -> Result<()> {
        let is_in = |point: DVec2| (point.cmpge(area.0) & point.cmplt(area.1)).all();
        self.trees.within(area).filter(|tree| is_in(tree.point)).for_each(|&tree| visit(tree, 1.0));
        let area = (area.0.max(self.grid.area().0), area.1.min(self.grid.area().1));
        let is_built_up = self.buildings.any_in(area, |_| true);
        let mut visit_scattered = |tree: Tree, count: f32| {
            let is_indoors = is_built_up && count == 1.0 && self.roof_over(tree.point).is_some();
            if is_in(tree.point) && self.grid.has_point(tree.point) && !is_indoors {
                visit(tree, count);
            }
        };
        self.stands.within(area).for_each(|stand| stand.scatter(area, cell, &mut visit_scattered));
        self.woods.iter().try_for_each(|woods| woods.scatter(area, cell, &mut visit_scattered))
    }

    /// The buildings whose bounding boxes touch `area`, from the lowest roof up.
    pub fn buildings_in(&self, area: Area) -> impl Iterator<Item = &Building> {
        self.buildings.within(area)
    }

    /// The elevation of the highest roof over a point, if there is one.
    pub fn roof_over(&self, point: DVec2) -> Option<f32> {
        let over = self.buildings_in((point, point)).filter(|building| building.footprint.contains(point));
        over.map(|building| building.roof_at_m(point)).reduce(f32::max)
    }

    pub fn has_buildings(&self) -> bool {
        self.tallest_m[1] > 0.0
    }

    pub fn has_trees(&self) -> bool {
        self.tallest_m[0] > 0.0
    }
}

//! Places trees and buildings on a mesh's triangles.

use earcut::Earcut;
use glam::{DVec2, DVec3, Vec3};

use super::Mesh;
use super::paint::albedo_to_srgb;
use super::trees::TreeInstance;
use super::units::MeshUnits;
use crate::Result;
use crate::geo::{Area, area_around, cell_of};
use crate::monitor::checkpoint;
use crate::scenery::{Building, Objects, Tree};
use crate::shapes::{Polygon, SpatialIndex};
use crate::source::Rect;

/// The memory that one tree needs in all, from its entry in a list to its bytes in a glTF file.
const TREE_BYTES: usize = 256;
/// The memory that one corner of a building's footprint needs.
const CORNER_BYTES: usize = 1024;
/// Walls extend this far below the lowest that the mesh can be at any sample under them.
const FOOTING_M: f64 = 0.5;
/// Trees are collected in squares of this many cells a side, so that running out of memory is noticed early.
const TREE_CHUNK_SIDE: usize = 32;

/// The trees whose stems are in `area`, or `None` if they need more than `spare_bytes`.
pub(super) fn trees_over(objects: &Objects, area: Area, spare_bytes: usize) -> Result<Option<Vec<Tree>>> {
    let mut trees = Vec::<Tree>::new();
    let cells = Rect { first: cell_of(area.0), end: area.1.ceil().as_i64vec2() };
    for part in cells.cut_from(cells.first, TREE_CHUNK_SIDE).filter(|_| objects.has_trees()) {
        checkpoint()?;
        let part = (part.first.as_dvec2(), part.end.as_dvec2().min(area.1));
        objects.trees_in(part, 0.0, &mut |tree, _| trees.push(tree))?;
        if trees.len() * TREE_BYTES > spare_bytes {
            return Ok(None);
        }
    }
    Ok(Some(trees))
}

impl Mesh {
    /// Adds the objects whose centres are on the mesh and within `area`, excluding its far edges. The mesh
    /// must still have Z up. Returns false if the objects need more than the mesh's spare bytes.
    pub(super) fn add_objects(&mut self, objects: &Objects, area: Area, units: &MeshUnits) -> Result<bool> {
        let centre = |building: &Building| {
            let (min, max) = building.footprint.bounds();
            min.midpoint(max)
        };
        let is_in = |point: DVec2| (point.cmpge(area.0) & point.cmplt(area.1)).all();
        let buildings: Vec<_> =
            objects.buildings_in(area).filter(|building| is_in(centre(building))).collect();
        let corners =
            buildings.iter().flat_map(|building| &building.footprint.rings).map(Vec::len).sum::<usize>();
        let Some(spare_bytes) = self.spare_bytes.checked_sub(corners * CORNER_BYTES) else {
            return Ok(false);
        };
        let Some(trees) = trees_over(objects, area, spare_bytes)? else { return Ok(false) };

        let feet = self.project_onto_surface(units, trees.iter().map(|tree| tree.point));
        self.trees.extend(
            trees.iter().zip(feet).filter_map(|(tree, foot)| Some(TreeInstance::of(tree, foot?, units))),
        );
        let feet = self.project_onto_surface(units, buildings.iter().copied().map(centre));
        for (building, _) in buildings.into_iter().zip(feet).filter(|(_, foot)| foot.is_some()) {
            checkpoint()?;
            self.add_building(building, units);
        }
        Ok(true)
    }

    /// Projects each point vertically onto the mesh's upward-facing triangles. A point that misses them gives
    /// `None`.
    fn project_onto_surface(
        &self,
        units: &MeshUnits,
        points: impl Iterator<Item = DVec2>,
    ) -> Vec<Option<Vec3>> {
        let places = points.map(|point| units.position(point, 0.0).truncate().as_dvec2());
        let places = SpatialIndex::new(places.collect(), |&place| (place, place));
        let mut feet = vec![None; places.all.len()];
        for triangle in self.triangles.iter().filter(|_| !places.all.is_empty()) {
            let corners = triangle.map(|index| self.positions[index as usize].as_dvec3());
            let [a, b, c] = corners.map(DVec3::truncate);
            let twice_area = (b - a).perp_dot(c - a);
            for index in Some(area_around([a, b, c]))
                .filter(|_| twice_area > 0.0)
                .into_iter()
                .flat_map(|area| places.indices_in(area))
            {
                let at = places.all[index];
                let barycentric =
                    DVec3::from([(b, c), (c, a), (a, b)].map(|(from, to)| (to - from).perp_dot(at - from)))
                        / twice_area;
                if barycentric.min_element() > -1e-9 {
                    feet[index] =
                        Some(at.extend(barycentric.dot(corners.map(|corner| corner.z).into())).as_vec3());
                }
            }
        }
        feet
    }

    /// Adds a building as a separate closed solid.
    fn add_building(&mut self, building: &Building, units: &MeshUnits) {
        let (field, (min, max)) = (&self.painter.field, building.footprint.bounds());
        let under = Rect { first: cell_of(min), end: cell_of(max) + 2 }.overlap(field.rect);
        let heights_m =
            under.into_iter().flat_map(|under| field.rect.rows_of(under)).flat_map(|row| &field.values[row]);
        let lowest_m = f64::from(heights_m.copied().fold(building.lowest_m, f32::min));
        let foot_m = (lowest_m - self.error_m - FOOTING_M).max(units.floor_m.unwrap_or(f64::MIN));
        let (roof_m, wall_color) =
            (f64::from(building.mean_roof_m()), albedo_to_srgb(building.wall_albedo()));

        let corners = building.footprint.rings.concat();
        let roof = triangulate_polygon(&building.footprint, &corners);
        let ring_at = |height_m| corners.iter().map(move |&corner| (corner, height_m));
        self.add_face(units, ring_at(roof_m), roof.iter().copied(), albedo_to_srgb(building.roof_albedo));
        self.add_face(units, ring_at(foot_m), roof.iter().map(|&[a, b, c]| [a, c, b]), wall_color);
        for [from, to] in building.footprint.edges() {
            let wall = [(from, foot_m), (to, foot_m), (to, roof_m), (from, roof_m)];
            self.add_face(units, wall, [[0, 1, 2], [0, 2, 3]], wall_color);
        }
    }
}

/// Triangulates a polygon with holes. `corners` is all of its rings joined together. The triangles wind from
/// +X toward +Y.
fn triangulate_polygon(polygon: &Polygon, corners: &[DVec2]) -> Vec<[u32; 3]> {
    let holes: Vec<_> = (1..polygon.rings.len())
        .map(|hole| polygon.rings[..hole].iter().map(|ring| ring.len() as u32).sum())
        .collect();
    let mut indices = Vec::new();
    Earcut::new().earcut(corners.iter().map(|corner| (corner - corners[0]).to_array()), &holes, &mut indices);
    let oriented = |&[a, b, c]: &[u32; 3]| {
        if Polygon::signed_area(&[a, b, c].map(|index| corners[index as usize])) < 0.0 {
            [a, c, b]
        } else {
            [a, b, c]
        }
    };
    indices.as_chunks().0.iter().map(oriented).collect()
}

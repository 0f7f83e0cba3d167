//! The block world: a derived pyramid on a grid of cubes, whose heights are whole numbers of blocks.

use std::sync::Arc;

use glam::{DAffine2, DVec2};

use crate::geo::{Area, Grid, widened};
use crate::monitor::checkpoint;
use crate::overlay::{CoverKind, CoverShape, CoverShapes};
use crate::pyramid::{Bounds, Pyramid, Summary, Tile, TileGenerator, TileKey, TileLru, interpolate_height};
use crate::source::Layout;
use crate::{Overlay, Result};

/// A road or a river is levelled up to this far from its centre line.
const LEVELLED_M: f64 = 50.0;
/// A lake's level is the median height of up to this many points on its shore.
const SHORE_POINTS: usize = 32;
const MAX_CACHED_SUMMARIES: usize = 1 << 15;

struct BlockWorld {
    ground: Arc<Pyramid>,
    grid: Grid,
    block_m: f32,
    /// How many of the ground's cells span one side of a block.
    cells_per_block: DVec2,
    shapes: Option<CoverShapes>,
    /// The water level of each of `shapes` that is a lake.
    lake_levels_m: Vec<Option<f32>>,
    summaries: TileLru<Option<Summary>>,
}

/// Builds the block world of `ground`. If `cover` is vector land cover, its roads and water are levelled.
pub(crate) fn in_blocks(ground: Arc<Pyramid>, block_m: f64, cover: Option<&Overlay>) -> Result<Pyramid> {
    let (grid, cells_per_block) = ground.grid().of_blocks(block_m)?;
    let shapes = cover.map_or(Ok(None), |cover| cover.shapes_on(&grid))?;
    let lake_m = |shape: &CoverShape| {
        checkpoint()?;
        if shape.kind == CoverKind::Lake { shore_height_m(&ground, shape, cells_per_block) } else { Ok(None) }
    };
    let lake_levels_m = shapes.iter().flat_map(|shapes| &shapes.0.all).map(lake_m).collect::<Result<_>>()?;
    let (block_m, summaries) = (block_m as f32, TileLru::new(MAX_CACHED_SUMMARIES));
    let blocks = BlockWorld {
        ground: ground.clone(),
        grid: grid.clone(),
        block_m,
        cells_per_block,
        shapes,
        lake_levels_m,
        summaries,
    };
    let Layout { range_m, home, .. } = ground.layout();
    let home = (home.0 / cells_per_block, (home.1 / cells_per_block).min(grid.area().1));
    let layout = Layout { range_m: range_m.map(|height_m| blocks.snapped(height_m)), home, grid };
    Ok(Pyramid::derived(ground, layout, Box::new(blocks), None))
}

fn shore_height_m(ground: &Pyramid, lake: &CoverShape, cells_per_block: DVec2) -> Result<Option<f32>> {
    let shore = &lake.polygon.rings[0];
    let mut heights_m = Vec::new();
    for point in shore.iter().step_by(shore.len().div_ceil(SHORE_POINTS)) {
        heights_m.extend(ground.height_m(0, point * cells_per_block)?);
    }
    heights_m.sort_by(f64::total_cmp);
    Ok(heights_m.get(heights_m.len().saturating_sub(1) / 2).map(|&height_m| height_m as f32))
}

impl BlockWorld {
    fn snapped(&self, height_m: f32) -> f32 {
        (height_m / self.block_m).round() * self.block_m
    }

    /// The level of the ground that a tile is made from, and the area of the ground that the tile may depend
    /// on.
    fn footprint(&self, key: TileKey) -> (i32, Area) {
        let level = ((self.cells_per_block.min_element() * key.scale()).log2().floor() as i32)
            .clamp(0, self.ground.top_level());
        let levelled = if self.shapes.is_some() { LEVELLED_M / f64::from(self.block_m) } else { 0.0 };
        let (min_corner, max_corner) = widened(key.area(), DVec2::splat(2.0 * key.scale() + levelled));
        (level, (min_corner * self.cells_per_block, max_corner * self.cells_per_block))
    }
}

impl TileGenerator for BlockWorld {
    fn summary(&self, key: TileKey) -> Result<Option<Summary>> {
        self.summaries.get_or_try_insert(key, || {
            let (level, area) = self.footprint(key);
            let is_on_grid =
                (key.area().0.cmplt(self.grid.area().1) & key.area().1.cmpgt(self.grid.area().0)).all();
            let Some(summary) = self.ground.summary_over(level, area)?.filter(|_| is_on_grid) else {
                return Ok(None);
            };
            let lakes = self
                .shapes
                .iter()
                .flat_map(|shapes| shapes.0.indices_in(key.area()))
                .filter_map(|shape_index| self.lake_levels_m[shape_index]);
            let Bounds { low_m, high_m } = lakes
                .map(|level_m| Bounds { low_m: level_m, high_m: level_m })
                .fold(summary.bounds, Bounds::union);
            let bounds = Bounds { low_m: self.snapped(low_m), high_m: self.snapped(high_m) };
            // On a coarse level one block stands for many, which may lie on slopes of up to 45°.
            let coarse_m =
                (summary.error_m + 0.5 * self.block_m * key.scale() as f32).min(bounds.high_m - bounds.low_m);
            // Flat ground has some error too, so that it is refined until its blocks show.
            let error_m =
                if key.level == 0 { 0.0 } else { coarse_m.max(0.1 * self.block_m * key.scale() as f32) };
            Ok(Some(Summary { bounds, error_m, ..summary }))
        })
    }

    fn tile(&self, key: TileKey) -> Result<Option<Arc<Tile>>> {
        let (level, area) = self.footprint(key);
        let Some((_, samples)) = self.summary(key)?.zip(self.ground.samples_under(level, area)) else {
            return Ok(None);
        };
        let (field, (first, last), shrink) =
            (self.ground.read(level, samples)?, self.grid.area(), self.cells_per_block * 0.5f64.powi(level));
        let ground_m =
            |point: DVec2| interpolate_height(&field, point.clamp(first + 0.5, last - 0.5) * shrink);
        let scale = DVec2::splat(key.scale());
        let to_centre = DAffine2::from_scale_angle_translation(scale, 0.0, scale / 2.0);
        let topmost_indices =
            self.shapes.as_ref().map(|shapes| (shapes, shapes.topmost(key.samples(), to_centre)));
        let levelled_m = |index: usize, centre: DVec2| {
            let (shapes, topmost_indices) = topmost_indices.as_ref()?;
            let shape_index = topmost_indices[index]? as usize;
            let CoverShape {
                centre_line: Some([from, to]), kind: CoverKind::Road | CoverKind::River, ..
            } = shapes.0.all[shape_index]
            else {
                return self.lake_levels_m[shape_index];
            };
            let middle = from.lerp(
                to,
                ((centre - from).dot(to - from) / from.distance_squared(to).max(1e-18)).clamp(0.0, 1.0),
            );
            Some(ground_m(middle)).filter(|height_m| {
                !height_m.is_nan() && middle.distance(centre) * f64::from(self.block_m) < LEVELLED_M
            })
        };
        let top_m = |(index, block): (usize, glam::I64Vec2)| {
            let centre = to_centre.transform_point2(block.as_dvec2());
            let own_m = ground_m(centre);
            self.snapped(levelled_m(index, centre).filter(|_| !own_m.is_nan()).unwrap_or(own_m))
        };
        Ok(Some(Arc::new(Tile {
            is_block_world: true,
            ..Tile::new(key.samples().points().enumerate().map(top_m).collect())
        })))
    }
}

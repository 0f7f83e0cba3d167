//! The block world: a pyramid on a grid of blocks, whose heights are whole numbers of blocks.

use std::sync::Arc;

use glam::{DAffine2, DVec2};

use crate::geo::{Area, Grid, widened};
use crate::overlay::{CoverKind, CoverShape, CoverShapes};
use crate::pyramid::{Bounds, Pyramid, Summary, Tile, TileGenerator, TileKey, TileLru, interpolate_height};
use crate::source::Layout;
use crate::{Overlay, Result};

/// A road or a river is level to this far from its middle.
const LEVELLED_M: f64 = 50.0;
/// A lake has the median height of this many places on its shore.
const SHORE_PLACES: usize = 32;
const MAX_CACHED_SUMMARIES: usize = 1 << 15;

struct BlockWorld {
    ground: Arc<Pyramid>,
    grid: Grid,
    block_m: f32,
    /// The ground's cells along a block's side.
    span: DVec2,
    pieces: Option<CoverShapes>,
    /// For each of those that is a lake.
    levels_m: Vec<Option<f32>>,
    summaries: TileLru<Option<Summary>>,
}

/// The roads and the water of `cover` are levelled, if it is of shapes.
pub(crate) fn in_blocks(ground: Arc<Pyramid>, block_m: f64, cover: Option<&Overlay>) -> Result<Pyramid> {
    let (grid, span) = ground.grid().of_blocks(block_m)?;
    let pieces = cover.map_or(Ok(None), |cover| cover.pieces_on(&grid))?;
    let lake_m = |piece: &CoverShape| {
        if piece.kind == CoverKind::Lake { shore_m(&ground, piece, span) } else { Ok(None) }
    };
    let levels_m = pieces.iter().flat_map(|pieces| &pieces.0.all).map(lake_m).collect::<Result<_>>()?;
    let (block_m, summaries) = (block_m as f32, TileLru::new(MAX_CACHED_SUMMARIES));
    let blocks =
        BlockWorld { ground: ground.clone(), grid: grid.clone(), block_m, span, pieces, levels_m, summaries };
    let Layout { range_m, home, .. } = ground.layout();
    let home = (home.0 / span, (home.1 / span).min(grid.area().1));
    let layout = Layout { range_m: range_m.map(|height_m| blocks.snapped(height_m)), home, grid };
    Ok(Pyramid::derived(ground, layout, Box::new(blocks), None))
}

fn shore_m(ground: &Pyramid, lake: &CoverShape, span: DVec2) -> Result<Option<f32>> {
    let shore = &lake.polygon.rings[0];
    let mut heights_m = Vec::new();
    for point in shore.iter().step_by(shore.len().div_ceil(SHORE_PLACES)) {
        heights_m.extend(ground.height_m(0, point * span)?);
    }
    heights_m.sort_by(f64::total_cmp);
    Ok(heights_m.get(heights_m.len().saturating_sub(1) / 2).map(|&height_m| height_m as f32))
}

impl BlockWorld {
    fn snapped(&self, height_m: f32) -> f32 {
        (height_m / self.block_m).round() * self.block_m
    }

    /// The ground's level that a tile is made from, and all of the ground that it may depend on.
    fn footprint(&self, key: TileKey) -> (i32, Area) {
        let level =
            ((self.span.min_element() * key.scale()).log2().floor() as i32).clamp(0, self.ground.top_level());
        let levelled = if self.pieces.is_some() { LEVELLED_M / f64::from(self.block_m) } else { 0.0 };
        let (least, most) = widened(key.area(), DVec2::splat(2.0 * key.scale() + levelled));
        (level, (least * self.span, most * self.span))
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
                .pieces
                .iter()
                .flat_map(|pieces| pieces.0.places_in(key.area()))
                .filter_map(|place| self.levels_m[place]);
            let Bounds { low_m, high_m } = lakes
                .map(|level_m| Bounds { low_m: level_m, high_m: level_m })
                .fold(summary.bounds, Bounds::union);
            let bounds = Bounds { low_m: self.snapped(low_m), high_m: self.snapped(high_m) };
            // One block stands for many, on slopes of up to 45°.
            let coarse_m =
                (summary.error_m + 0.5 * self.block_m * key.scale() as f32).min(bounds.high_m - bounds.low_m);
            // Even level ground shows its blocks.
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
            (self.ground.read(level, samples)?, self.grid.area(), self.span * 0.5f64.powi(level));
        let ground_m =
            |point: DVec2| interpolate_height(&field, point.clamp(first + 0.5, last - 0.5) * shrink);
        let scale = DVec2::splat(key.scale());
        let to_centre = DAffine2::from_scale_angle_translation(scale, 0.0, scale / 2.0);
        let places = self.pieces.as_ref().map(|pieces| (pieces, pieces.uppermost(key.samples(), to_centre)));
        let levelled_m = |index: usize, centre: DVec2| {
            let (pieces, places) = places.as_ref()?;
            let place = places[index]? as usize;
            let CoverShape { spine: Some([from, to]), kind: CoverKind::Road | CoverKind::River, .. } =
                pieces.0.all[place]
            else {
                return self.levels_m[place];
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
            is_of_blocks: true,
            ..Tile::new(key.samples().points().enumerate().map(top_m).collect())
        })))
    }
}

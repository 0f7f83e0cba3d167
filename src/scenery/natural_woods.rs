//! Finds where natural colours show forest, so that woods need no land cover.

use std::sync::Arc;

use glam::{DVec2, Vec2};

use super::Scenery;
use crate::Result;
use crate::geo::widened;
use crate::palette::{Climate, NaturalGround};
use crate::pyramid::{Pyramid, interpolate_height};
use crate::source::Rect;

/// Where the share of forest is less than this, no tree stands, and above 1 less this, all do. That gives
/// woods an edge, where a blend of colours would give a scatter of single trees.
const EDGE_SHARE: f32 = 0.25;

pub(super) struct NaturalWoods {
    pyramid: Arc<Pyramid>,
    ground: NaturalGround,
}

impl NaturalWoods {
    pub fn new(pyramid: Arc<Pyramid>, scenery: &Scenery) -> Self {
        let mut climate = Climate::of(pyramid.grid(), pyramid.bounds())
            .with_overrides(scenery.dryness, scenery.snow_line_m);
        climate.sea_level_m = scenery.water_level_m.unwrap_or(climate.sea_level_m);
        Self { ground: NaturalGround::new(&climate, pyramid.bounds()), pyramid }
    }

    pub fn tree_line_m(&self) -> f32 {
        self.ground.tree_line_m()
    }

    /// As `WoodMap::shares`. The slope is measured on the level whose cells are about as large as `step`.
    pub fn shares(&self, cells: Rect, step: DVec2) -> Result<Vec<[f32; 2]>> {
        let level = (step.min_element().log2().floor() as i32).clamp(0, self.pyramid.top_level());
        let (scale, centre) = (2f64.powi(level), |cell: DVec2| (cell + 0.5) * step);
        let area = widened((centre(cells.area().0), centre(cells.area().1)), DVec2::splat(scale));
        let Some(samples) = self.pyramid.samples_under(level, area) else {
            return Ok(vec![[0.0; 2]; cells.len()]);
        };
        let (field, (first, last)) = (self.pyramid.read(level, samples)?, samples.area());
        let cell_m = (self.pyramid.grid().cell_m_at(area.0) * scale).as_vec2();
        let forest_at = |point: DVec2| {
            let height_m =
                |offset: DVec2| interpolate_height(&field, (point / scale + offset).clamp(first, last));
            let rise =
                Vec2::from([DVec2::X, DVec2::Y].map(|axis| height_m(axis / 2.0) - height_m(-axis / 2.0)));
            let [share, conifers] = self.ground.forest_at(height_m(DVec2::ZERO), (rise / cell_m).length());
            let share = ((share - EDGE_SHARE) / (1.0 - 2.0 * EDGE_SHARE)).clamp(0.0, 1.0);
            if share.is_nan() { [0.0; 2] } else { [share, conifers] }
        };
        Ok(cells.points().map(|cell| forest_at(centre(cell.as_dvec2()))).collect())
    }
}

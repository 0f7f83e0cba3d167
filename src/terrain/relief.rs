//! Chooses the vertical exaggeration that makes a terrain legible as a shaded relief.

use glam::{DVec2, I64Vec2};

use super::Terrain;
use crate::geo::cell_of;
use crate::monitor::begin_call;
use crate::source::Rect;
use crate::{North, Result};

/// Slopes are measured in this many by this many windows, each this many samples wide.
const WINDOWS: usize = 6;
const WINDOW_SIDE: usize = 48;
/// After exaggeration, the steepest tenth of the sloping ground has at least this rise over run.
const STEEP_SLOPE: f64 = 0.9;
const MAX_EXAGGERATION: f64 = 20.0;

impl Terrain {
    /// Returns the [exaggeration](crate::Scene::exaggeration) that suits a [relief](crate::Scene::relief) of
    /// this terrain, from 1 for steep mountains to 20 for plains. It is the same for every part of the
    /// terrain.
    pub fn relief_exaggeration(&self) -> Result<f64> {
        begin_call()?;
        let (pyramid, mut slopes) = (self.pyramid(), Vec::new());
        let (first, last) = pyramid.home();
        for window in Rect::square(I64Vec2::ZERO, WINDOWS).points() {
            let centre = first + (last - first) * (window.as_dvec2() + 0.5) / WINDOWS as f64;
            let rect = Rect::square(cell_of(centre) - WINDOW_SIDE as i64 / 2, WINDOW_SIDE);
            let (heights, basis) = (pyramid.read(0, rect)?, pyramid.grid().basis(centre, North::Grid));
            let at = |sample| f64::from(heights.values[rect.index(sample)]);
            let slope = |sample| {
                let rise = DVec2::new(at(sample + I64Vec2::X), at(sample + I64Vec2::Y)) - at(sample);
                (basis.transpose() * rise).length()
            };
            // Exactly level ground is water, or the step of a DEM in whole metres.
            slopes.extend(rect.cells().points().map(slope).filter(|&slope| slope > 0.0));
        }
        slopes.sort_by(f64::total_cmp);
        let factor = slopes.get(slopes.len() * 9 / 10).map_or(1.0, |steep| STEEP_SLOPE / steep);
        Ok((10.0 * factor.clamp(1.0, MAX_EXAGGERATION)).round() / 10.0)
    }
}

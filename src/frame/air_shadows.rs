//! The shadow map from which the terrain shades the haze. `air_shadows.wgsl` says how it is used.

use glam::{DVec2, DVec3, I64Vec2, UVec2, Vec2, Vec3Swizzles};

use crate::Result;
use crate::geo::cell_size_m;
use crate::gpu::uniforms::Frame;
use crate::pyramid::{Bounds, Pyramid};
use crate::residency::View;
use crate::source::{Field, Rect};

/// These must agree with the layout in `air_shadows.wgsl`.
pub(super) const SHADOW_MAP_ROW: u32 = 104;
pub(super) const SHADOW_MAP_SIDE: u32 = 768;
pub(super) const MAX_FROXELS: UVec2 = UVec2::new(192, 96);
pub(super) const FROXEL_DISTANCES: u32 = 48;
/// A froxel is at least this many pixels wide.
const FROXEL_PIXELS: u32 = 6;
/// The map reaches this many times the terrain's relief from the eye, and farther from a high eye.
const REACH_PER_RELIEF: f64 = 12.0;
/// Shadows fade out over this many texels toward the map's edge.
const FADE_TEXELS: f32 = 24.0;

/// What a shadow map covers, and the sun that it is for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct AirShadows {
    level: i32,
    /// The map's texels, as samples of `level`.
    rect: Rect,
    /// One step toward the sun, which is one texel along one of the axes, and how far a ray rises in it.
    step: Vec2,
    rise_m: f32,
}

impl AirShadows {
    /// Returns `None` if no ground is near the eye. Otherwise it also fills in its part of the `uniforms`.
    pub fn new(pyramid: &Pyramid, view: &View, to_sun: DVec3, uniforms: &mut Frame) -> Option<Self> {
        let (bounds, cell_m) = (pyramid.bounds(), cell_size_m(view.basis).min_element());
        let [low_m, high_m] =
            [bounds.low_m, bounds.high_m].map(|height_m| f64::from(height_m) * view.exaggeration);
        let reach_m = REACH_PER_RELIEF * (high_m - low_m) + 3.0 * (view.eye_height_m - low_m).max(0.0);
        // The margin allows for rounding outward to whole texels.
        let texels = f64::from(SHADOW_MAP_SIDE - 4);
        let reach = reach_m.min(view.distance_m) / cell_m;
        let reach = if pyramid.grid().is_endless() {
            reach.min(texels / 2.0 * 2f64.powi(view.roots.top_level))
        } else {
            reach
        };
        let area = ((view.eye - reach).max(view.roots.area.0), (view.eye + reach).min(view.roots.area.1));
        let level =
            (((area.1 - area.0).max_element() / texels).log2().ceil() as i32).clamp(0, view.roots.top_level);
        let rect = pyramid.samples_under(level, area).filter(|_| area.0.cmplt(area.1).all())?;

        let (scale, velocity) = (2f64.powi(level), view.basis * to_sun.xy().normalize_or(DVec2::Y));
        let (first, last) = (rect.first.as_dvec2() * scale, (rect.end - 1).as_dvec2() * scale);
        let farthest = (first - view.eye).abs().max((last - view.eye).abs());
        uniforms.shadow_map_origin = (first - view.eye.floor()).as_vec2();
        uniforms.shadow_map_last = (rect.end - 1 - rect.first).as_vec2();
        uniforms.shadow_map_scale = scale.recip() as f32;
        uniforms.shadow_map_top_m = bounds.high_m;
        uniforms.air_shadow_reach_m = (view.basis.inverse() * farthest).length() as f32;
        uniforms.last_froxel = (uniforms.size / FROXEL_PIXELS).clamp(UVec2::ONE, MAX_FROXELS - 1).as_vec2();

        let step_m = scale / velocity.abs().max_element();
        let slope = to_sun.z.max(0.0) / to_sun.xy().length().max(1e-6) / view.exaggeration;
        Some(Self {
            level,
            rect,
            step: (velocity * step_m / scale).as_vec2(),
            rise_m: (step_m * slope) as f32,
        })
    }

    pub(super) fn width(&self) -> usize {
        self.rect.size().x
    }

    /// The map's texels in row-major order.
    pub(super) fn texels(&self, pyramid: &Pyramid) -> Result<Vec<[u16; 2]>> {
        let (mut ground, Bounds { low_m, high_m }) = (pyramid.read(self.level, self.rect)?, pyramid.bounds());
        ground.values.iter_mut().for_each(|height_m| *height_m = height_m.max(low_m));
        let encode = |height_m: f32| ((height_m - low_m) / (high_m - low_m) * f32::from(u16::MAX)) as u16;
        let pack = |(sample, (&ground_m, top_m)): (I64Vec2, (&f32, f32))| {
            let inside = (sample - self.rect.first).min(self.rect.end - 1 - sample).min_element() as f32;
            [ground_m, ground_m + (top_m - ground_m) * (inside / FADE_TEXELS).min(1.0)].map(encode)
        };
        Ok(self.rect.points().zip(ground.values.iter().zip(self.shadow_tops_m(&ground))).map(pack).collect())
    }

    /// The height up to which the air over each sample is in shadow. It sweeps line by line away from the
    /// sun.
    fn shadow_tops_m(&self, ground: &Field) -> Vec<f32> {
        let (size, along) = (ground.rect.size(), usize::from(self.step.y.abs() > self.step.x.abs()));
        let (strides, across) = ([1, size.x], 1 - along);
        let mut lines = Vec::from_iter((0..size[along]).map(|line| line * strides[along]));
        if self.step[along] > 0.0 {
            lines.reverse();
        }
        let (mut tops_m, drift) = (ground.values.clone(), self.step[across]);
        for pair in lines.windows(2) {
            for n in 0..size[across] {
                let beside = n.saturating_add_signed(drift.signum() as isize).min(size[across] - 1);
                let [ahead_m, beside_m] = [n, beside].map(|n| tops_m[pair[0] + n * strides[across]]);
                let own_m = &mut tops_m[pair[1] + n * strides[across]];
                *own_m = own_m.max(ahead_m + (beside_m - ahead_m) * drift.abs() - self.rise_m);
            }
        }
        tops_m
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wall_s_shadow_falls_away_from_the_sun_at_the_sun_s_slope() {
        let rect = Rect::square(I64Vec2::ZERO, 21);
        for step in [Vec2::new(1.0, 0.3), Vec2::new(-1.0, 0.0), Vec2::new(-0.6, 1.0), Vec2::new(0.9, -1.0)] {
            let toward_sun = |sample: I64Vec2| (sample - 10).as_vec2().dot(step.trunc());
            let values =
                rect.points().map(|sample| if toward_sun(sample) == 0.0 { 100.0 } else { 0.0 }).collect();
            let tops_m =
                AirShadows { level: 0, rect, step, rise_m: 20.0 }.shadow_tops_m(&Field { rect, values });
            for (sample, top_m) in rect.points().zip(tops_m) {
                let steps = toward_sun(sample);
                assert_eq!(
                    top_m,
                    if steps > 0.0 { 0.0 } else { (100.0 + 20.0 * steps).max(0.0) },
                    "{step} {sample}"
                );
            }
        }
    }
}

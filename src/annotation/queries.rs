//! The rays that tell whether the terrain hides a point. Each passes through its very point and not through a
//! pixel's centre, so the answer changes smoothly as the camera moves.

use glam::{DVec2, DVec3};

use super::Projector;

/// Ground that is up to this many pixel widths in front of a point does not hide it.
const DEPTH_TOLERANCE_PX: f64 = 4.0;

#[derive(Default)]
pub(super) struct DepthQueries {
    /// Where each ray is in the picture.
    pub pixels: Vec<DVec2>,
    /// How far each must get for its point to be visible.
    min_depths_m: Vec<f32>,
    /// Whether nothing can be hidden, as on a map.
    pub are_needless: bool,
}

/// A point's position in the picture, and the index of the query that it awaits, if any.
#[derive(Clone, Copy)]
pub(super) struct Projected {
    pub pixel: DVec2,
    query: Option<u32>,
}

impl DepthQueries {
    /// Projects a point on the ground. Its ray aims `lift_px` above it, and so clears the error of the level
    /// of detail even where it grazes the ground.
    pub fn of_ground(&mut self, projector: &Projector, offset_m: DVec3, lift_px: f64) -> Option<Projected> {
        let (pixel, pixel_m) = (projector.pixel(offset_m)?, projector.pixel_m(offset_m));
        let lifted_m = offset_m + DVec3::Z * lift_px * pixel_m;
        let min_depth_m = (1.0 - 2e-5) * projector.depth_m(lifted_m) - DEPTH_TOLERANCE_PX * pixel_m;
        Some(self.add(projector, pixel, projector.pixel(lifted_m)?, min_depth_m))
    }

    /// Projects a direction in the sky.
    pub fn of_sky(&mut self, projector: &Projector, direction: DVec3) -> Option<Projected> {
        projector.pixel(direction).map(|pixel| self.add(projector, pixel, pixel, f64::INFINITY))
    }

    fn add(&mut self, projector: &Projector, pixel: DVec2, aim: DVec2, min_depth_m: f64) -> Projected {
        // The frame has no tiles for rays outside the picture.
        let aim = aim.clamp(DVec2::ZERO, projector.size);
        if self.are_needless || (pixel - pixel.clamp(DVec2::ZERO, projector.size)).length() > 1.0 {
            return Projected { pixel, query: None };
        }
        self.pixels.push(aim);
        self.min_depths_m.push(min_depth_m as f32);
        Projected { pixel, query: Some(self.pixels.len() as u32 - 1) }
    }

    /// `depths_m` has the answer to each query, which is negative if its ray hit nothing.
    pub fn is_visible(&self, projected: Projected, depths_m: &[f32]) -> Option<bool> {
        let query = projected.query? as usize;
        Some(depths_m[query] < 0.0 || depths_m[query] >= self.min_depths_m[query])
    }

    /// Splits a line into its visible runs. A point that is `None` breaks it.
    pub fn visible_runs(
        &self,
        projector: &Projector,
        line: &[Option<Projected>],
        depths_m: &[f32],
    ) -> Vec<Vec<DVec2>> {
        let (mut runs, mut last) = (Vec::<Vec<_>>::new(), None);
        for point in line {
            let pixel = point
                .filter(|&point| self.is_visible(point, depths_m) != Some(false))
                .map(|point| point.pixel);
            // A line that leaves one side of a panorama comes back on the other.
            let wraps = |(a, b): (DVec2, DVec2)| {
                projector.lens == super::Lens::Panorama && (a.x - b.x).abs() > projector.size.x / 2.0
            };
            if pixel.is_some() && last.zip(pixel).is_none_or(wraps) {
                runs.push(Vec::new());
            }
            runs.last_mut().into_iter().for_each(|run| run.extend(pixel));
            last = pixel;
        }
        runs.retain(|run| run.len() > 1);
        runs
    }
}

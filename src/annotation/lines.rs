//! Lays a line on the ground, with a point every few pixels where it is in the picture. So its cost follows
//! its length there, and not its number of vertices.

use glam::DVec2;

use super::queries::{DepthQueries, Projected};
use super::{GroundProbe, Projector};
use crate::Result;

/// The distance between a line's points.
const STEP_PX: f64 = 2.0;
/// A vertex is left out if it is within this share of a step from the point before.
const MIN_STEP_SHARE: f64 = 0.35;
/// The step doubles with each time that a picture's lines take this many points, which bounds their memory.
const POINTS_PER_DOUBLING: usize = 1 << 20;

pub(super) struct LineSampler<'a> {
    pub projector: &'a Projector,
    pub ground: GroundProbe<'a>,
    pub queries: &'a mut DepthQueries,
    /// How far a point's ray passes above it.
    pub lift_px: f64,
    pub points_so_far: usize,
}

/// The latest point of a line.
struct Pen {
    point: DVec2,
    height_m: f64,
    /// The distance to the next point.
    step_m: f64,
}

impl LineSampler<'_> {
    /// Returns a line's points in the picture, with `None` where it leaves the picture or the ground.
    pub fn sample(&mut self, line: &[DVec2], width_px: f64) -> Result<Vec<Option<Projected>>> {
        let mut points = Vec::new();
        let mut pen =
            Pen { point: line[0], height_m: self.ground.nearest_height_m(self.projector), step_m: 0.0 };
        self.move_to(&mut pen, line[0], width_px, &mut points)?;
        for (index, &[mut from, to]) in line.array_windows().enumerate() {
            loop {
                let left_m = self.projector.length_m(to - from);
                if left_m <= (1.0 + MIN_STEP_SHARE) * pen.step_m {
                    break;
                }
                from = from.lerp(to, pen.step_m / left_m);
                self.move_to(&mut pen, from, width_px, &mut points)?;
            }
            if index + 2 == line.len()
                || self.projector.length_m(to - pen.point) >= MIN_STEP_SHARE * pen.step_m
            {
                self.move_to(&mut pen, to, width_px, &mut points)?;
            }
        }
        Ok(points)
    }

    fn move_to(
        &mut self,
        pen: &mut Pen,
        point: DVec2,
        width_px: f64,
        points: &mut Vec<Option<Projected>>,
    ) -> Result<()> {
        let (projector, step_px) =
            (self.projector, STEP_PX * 2f64.powi((self.points_so_far / POINTS_PER_DOUBLING) as i32));
        let margin_px = width_px + 2.0 * step_px;
        let outside_m = self.ground.distance_outside_m(projector, point, margin_px);
        let on_ground_m =
            if outside_m > 0.0 { None } else { self.ground.offset_m(projector, point, pen.height_m)? };
        let guess_m = projector.offset_m(point, pen.height_m);
        let offset_m = on_ground_m.unwrap_or(guess_m);
        // With its height known, the point may prove to be above or below the picture. The ground could then
        // lead the line back in more steeply than it runs, so the step is a share of that distance.
        let passed_m =
            on_ground_m.map_or(0.0, |offset_m| projector.distance_outside_m([offset_m; 2], margin_px));
        let step_m = (step_px * projector.pixel_m(offset_m)).max(outside_m).max(0.25 * passed_m);
        let least_m = projector.length_m(DVec2::splat(1e-5 + 1e-13 * point.abs().max_element()));
        *pen = Pen { point, height_m: pen.height_m + offset_m.z - guess_m.z, step_m: step_m.max(least_m) };

        let in_view_m = on_ground_m.filter(|_| passed_m == 0.0);
        let projected =
            in_view_m.and_then(|offset_m| self.queries.of_ground(projector, offset_m, self.lift_px));
        if projected.is_some() || points.last().is_some_and(Option::is_some) {
            points.push(projected);
            self.points_so_far += 1;
        }
        Ok(())
    }
}

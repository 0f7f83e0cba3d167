//! The upper convex hull of the ground ahead on one line. Each point is a `u` and a height.

use glam::Vec2;

#[derive(Default)]
pub(super) struct Hull {
    /// The hull's vertices, farthest first.
    points: Vec<Vec2>,
    /// The index of the vertex that formed the last horizon. The next eye is close to the last, so its
    /// horizon is usually the same vertex or a neighbour.
    tangent: usize,
}

/// Whether `a` appears at least as high as `b` from `eye`, which is before both.
#[inline(always)]
fn hides(eye: Vec2, a: Vec2, b: Vec2) -> bool {
    (a.y - eye.y) * (b.x - eye.x) >= (b.y - eye.y) * (a.x - eye.x)
}

impl Hull {
    pub fn clear(&mut self) {
        self.points.clear();
    }

    #[inline(always)]
    pub fn add_nearer(&mut self, point: Vec2) {
        while let [.., farther, nearest] = self.points[..]
            && hides(point, farther, nearest)
        {
            self.points.pop();
        }
        self.points.push(point);
    }

    /// Returns the greatest rise per unit of `u` from an eye to the hull. The eye must be before all the
    /// points.
    #[inline(always)]
    pub fn steepest_from(&mut self, u: f32, height_m: f32) -> f32 {
        let (eye, points) = (Vec2::new(u, height_m), &self.points[..]);
        let Some(last) = points.len().checked_sub(1) else { return f32::MIN };
        let mut at = self.tangent.min(last);
        while at < last && hides(eye, points[at + 1], points[at]) {
            at += 1;
        }
        while at > 0 && hides(eye, points[at - 1], points[at]) {
            at -= 1;
        }
        self.tangent = at;
        (points[at].y - height_m) / (points[at].x - u)
    }

    /// Whether the nearest point formed the last horizon.
    #[inline(always)]
    pub fn is_nearest_steepest(&self) -> bool {
        self.tangent + 1 == self.points.len()
    }
}

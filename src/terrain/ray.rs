//! Casts one ray on the processor, in f64, by the rules that primary rays follow at level 0.

use glam::{BVec2, DVec2, DVec3, Vec3Swizzles};

use super::Surface;
use crate::geo::North;
use crate::pyramid::{DEFAULT_REACH, Patch, TILE_CELLS, TileKey};
use crate::{Error, Position, Result};

/// Where a ray meets the ground.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// From the ray's start.
    pub distance_m: f64,
    /// As X and Y in the terrain's CRS.
    pub position: Position,
    /// The ray's height there. It is the ground's, unless the ray came in from the side below it.
    pub height_m: f64,
    /// That of the ground there, as [`Surface::normal`] gives it.
    pub normal: [f64; 3],
}

/// At t metres it is over `origin + velocity * t`, at `height_m + slope * t + bend * t * t`.
struct Ray {
    origin: DVec2,
    velocity: DVec2,
    height_m: f64,
    slope: f64,
    bend: f64,
    /// The t at which it ends.
    end: f64,
}

impl Ray {
    fn height_at(&self, t: f64) -> f64 {
        self.height_m + t * (self.slope + t * self.bend)
    }

    /// The stretch of t from 0 on that is over a rectangle.
    fn span_over(&self, first: DVec2, last: DVec2) -> Option<(f64, f64)> {
        let is_still = self.velocity.cmpeq(DVec2::ZERO);
        let is_between = self.origin.cmpge(first) & self.origin.cmple(last);
        let (a, b) = ((first - self.origin) / self.velocity, (last - self.origin) / self.velocity);
        let entry = DVec2::select(is_still, DVec2::ZERO, a.min(b)).max_element().max(0.0);
        let exit = DVec2::select(is_still, DVec2::INFINITY, a.max(b)).min_element().min(self.end);
        (entry <= exit && (!is_still | is_between).all()).then_some((entry, exit))
    }

    /// The t at which it is first on or under a patch that it is over from `entry` to `exit`.
    fn meet(&self, patch: Patch, corner: DVec2, entry: f64, exit: f64) -> Option<f64> {
        let within = self.origin + self.velocity * entry - corner;
        let gap = self.height_at(entry) - patch.height_m(within);
        let closing = patch.gradient(within).dot(self.velocity) - self.slope - 2.0 * self.bend * entry;
        let speeding = patch.twist() * self.velocity.element_product() - self.bend;
        let further = if gap <= 0.0 {
            0.0
        } else {
            2.0 * gap / (closing + (closing * closing + 4.0 * speeding * gap).sqrt())
        };
        (0.0..=exit - entry).contains(&further).then_some(entry + further)
    }
}

impl Surface {
    /// The first ground on a ray from `height_m` over `from`, along `direction` in (east, north, up).
    /// The earth curves away under it. A ray that starts underground hits at once. On endless terrain
    /// it is followed over 32,768 cells.
    pub fn cast(&mut self, from: Position, height_m: f64, direction: [f64; 3]) -> Result<Option<Hit>> {
        let grid = self.pyramid.grid();
        let origin = grid.point(from)?;
        let direction =
            DVec3::from(direction).try_normalize().filter(|_| origin.extend(height_m).is_finite());
        let direction = direction.ok_or_else(|| {
            Error::Invalid("a ray needs a finite start, and a direction that is not zero".to_owned())
        })?;
        let velocity = grid.basis(origin, North::True) * direction.xy();
        let ray = Ray {
            origin,
            velocity,
            height_m,
            slope: direction.z,
            bend: grid.curvature_per_m() * direction.xy().length_squared(),
            end: if grid.is_endless() { (DEFAULT_REACH / velocity.length()).min(1e15) } else { 1e15 },
        };
        if grid.is_endless() && !grid.has_point(origin) {
            return Ok(None);
        }
        let roots = self.pyramid.roots(origin, DEFAULT_REACH);
        self.cast_over_nearest(&roots.keys, roots.top_level, &ray)
    }

    fn cast_over_nearest(&mut self, keys: &[TileKey], top_level: i32, ray: &Ray) -> Result<Option<Hit>> {
        let mut spans: Vec<_> =
            keys.iter().filter_map(|&key| Some((ray.span_over(key.area().0, key.area().1)?, key))).collect();
        spans.sort_by(|(a, _), (b, _)| a.0.total_cmp(&b.0));
        for ((entry, exit), key) in spans {
            let lowest_m = ray.height_at((-ray.slope / (2.0 * ray.bend).max(1e-300)).clamp(entry, exit));
            let may_meet = key.level > top_level
                || self.pyramid.summary(key)?.is_some_and(|summary| lowest_m <= summary.bounds.high_m.into());
            let hit = match key.level {
                _ if !may_meet => None,
                0 => self.cast_over_tile(key, ray, entry, exit)?,
                _ => self.cast_over_nearest(&key.children(), top_level, ray)?,
            };
            if hit.is_some() {
                return Ok(hit);
            }
        }
        Ok(None)
    }

    fn cast_over_tile(&mut self, key: TileKey, ray: &Ray, mut t: f64, exit: f64) -> Result<Option<Hit>> {
        let first = key.area().0;
        let last = (self.pyramid.grid().area().1 - first).min(DVec2::splat(TILE_CELLS as f64)) - 1.0;
        let Some(tile) = self.tile(key.index)? else { return Ok(None) };
        // A ray from beside the grid may enter this tile's square before it reaches the grid.
        t = match ray.span_over(first, first + last + 1.0) {
            Some((entry, _)) => t.max(entry),
            None => return Ok(None),
        };
        let ahead = DVec2::select(ray.velocity.cmpgt(DVec2::ZERO), DVec2::ONE, DVec2::ZERO);
        let mut cell = (ray.origin + ray.velocity * t - first).floor().clamp(DVec2::ZERO, last);
        while (cell.cmpge(DVec2::ZERO) & cell.cmple(last)).all() {
            let crossings = (first + cell + ahead - ray.origin) / ray.velocity;
            let exits = DVec2::select(ray.velocity.cmpeq(DVec2::ZERO), DVec2::INFINITY, crossings);
            let (leaves, patch) =
                (exits.min_element().clamp(t, exit.max(t)), tile.patch(cell.as_usizevec2()));
            if let Some(distance_m) = ray.meet(patch, first + cell, t, leaves) {
                let point = ray.origin + ray.velocity * distance_m;
                let (xy, normal) = (
                    self.pyramid.grid().xy(point),
                    self.normal_of(patch.gradient(point - first - cell), point),
                );
                return Ok(Some(Hit {
                    distance_m,
                    position: Position::Xy(xy.x, xy.y),
                    height_m: ray.height_at(distance_m),
                    normal: normal.into(),
                }));
            }
            if leaves >= exit {
                break;
            }
            cell += DVec2::select(
                BVec2::new(exits.x <= exits.y, exits.y <= exits.x),
                2.0 * ahead - 1.0,
                DVec2::ZERO,
            );
            t = leaves;
        }
        Ok(None)
    }
}

//! Casts one ray on the CPU in `f64`, against the same surface that primary rays hit on level 0.

use glam::{BVec2, DVec2, DVec3, Vec3Swizzles};

use super::Surface;
use crate::geo::North;
use crate::pyramid::{DEFAULT_REACH, Patch, TILE_CELLS, TileKey};
use crate::{Error, Position, Result};

/// Where a ray meets the ground.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The distance from the ray's origin.
    pub distance_m: f64,
    /// The position of the hit, as X and Y in the terrain's CRS.
    pub position: Position,
    /// The ray's height at the hit. It equals the ground's, unless the ray entered below the ground at an
    /// edge.
    pub height_m: f64,
    /// The ground's normal at the hit, as [`Surface::normal`] returns it.
    pub normal: [f64; 3],
}

/// A ray in grid space. After `t` metres it is over the point `origin + velocity * t`, at the height
/// `height_m + slope * t + curvature * t * t`. The last term stands for the planet curving away.
struct Ray {
    origin: DVec2,
    velocity: DVec2,
    height_m: f64,
    slope: f64,
    curvature: f64,
    /// The `t` at which the ray ends.
    end: f64,
}

impl Ray {
    fn height_at(&self, t: f64) -> f64 {
        self.height_m + t * (self.slope + t * self.curvature)
    }

    /// Returns the interval of `t` in which the ray is over a rectangle, by the slab test.
    fn interval_over(&self, first: DVec2, last: DVec2) -> Option<(f64, f64)> {
        let is_parallel = self.velocity.cmpeq(DVec2::ZERO);
        let is_between = self.origin.cmpge(first) & self.origin.cmple(last);
        let (a, b) = ((first - self.origin) / self.velocity, (last - self.origin) / self.velocity);
        let entry = DVec2::select(is_parallel, DVec2::ZERO, a.min(b)).max_element().max(0.0);
        let exit = DVec2::select(is_parallel, DVec2::INFINITY, a.max(b)).min_element().min(self.end);
        (entry <= exit && (!is_parallel | is_between).all()).then_some((entry, exit))
    }

    /// Returns the first `t` from `entry` to `exit` at which the ray is on or under a bilinear patch.
    /// `corner` is the patch's first sample.
    fn intersect(&self, patch: Patch, corner: DVec2, entry: f64, exit: f64) -> Option<f64> {
        let within = self.origin + self.velocity * entry - corner;
        let gap = self.height_at(entry) - patch.height_m(within);
        // The ray hits where `quadratic * s * s + linear * s = gap`, with `s` measured from `entry`.
        let linear = patch.gradient(within).dot(self.velocity) - self.slope - 2.0 * self.curvature * entry;
        let quadratic = patch.twist() * self.velocity.element_product() - self.curvature;
        let root = if gap <= 0.0 {
            0.0
        } else {
            2.0 * gap / (linear + (linear * linear + 4.0 * quadratic * gap).sqrt())
        };
        (0.0..=exit - entry).contains(&root).then_some(entry + root)
    }
}

impl Surface {
    /// Returns the first hit of a ray that starts at `height_m` over `from`, with a `direction` in (east,
    /// north, up). The planet's curvature is included. A ray that starts underground hits at once. On endless
    /// terrain, the ray ends after 32,768 cells.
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
            curvature: grid.curvature_per_m() * direction.xy().length_squared(),
            end: if grid.is_endless() { (DEFAULT_REACH / velocity.length()).min(1e15) } else { 1e15 },
        };
        if grid.is_endless() && !grid.has_point(origin) {
            return Ok(None);
        }
        let roots = self.pyramid.roots(origin, DEFAULT_REACH);
        self.cast_over_nodes(&roots.keys, roots.top_level, &ray)
    }

    /// Descends the quadtree from `keys`, nearest first, and skips the nodes that the ray passes above.
    fn cast_over_nodes(&mut self, keys: &[TileKey], top_level: i32, ray: &Ray) -> Result<Option<Hit>> {
        let mut intervals: Vec<_> = keys
            .iter()
            .filter_map(|&key| Some((ray.interval_over(key.area().0, key.area().1)?, key)))
            .collect();
        intervals.sort_by(|(a, _), (b, _)| a.0.total_cmp(&b.0));
        for ((entry, exit), key) in intervals {
            let lowest_m = ray.height_at((-ray.slope / (2.0 * ray.curvature).max(1e-300)).clamp(entry, exit));
            let may_hit = key.level > top_level
                || self.pyramid.summary(key)?.is_some_and(|summary| lowest_m <= summary.bounds.high_m.into());
            let hit = match key.level {
                _ if !may_hit => None,
                0 => self.cast_over_tile(key, ray, entry, exit)?,
                _ => self.cast_over_nodes(&key.children(), top_level, ray)?,
            };
            if hit.is_some() {
                return Ok(hit);
            }
        }
        Ok(None)
    }

    /// Steps through the cells of a level-0 tile, from `t` to `exit`.
    fn cast_over_tile(&mut self, key: TileKey, ray: &Ray, mut t: f64, exit: f64) -> Result<Option<Hit>> {
        let first = key.area().0;
        let last = (self.pyramid.grid().area().1 - first).min(DVec2::splat(TILE_CELLS as f64)) - 1.0;
        let Some(tile) = self.tile(key.index)? else { return Ok(None) };
        // A ray from beside the grid may enter this tile's square before it reaches the grid.
        t = match ray.interval_over(first, first + last + 1.0) {
            Some((entry, _)) => t.max(entry),
            None => return Ok(None),
        };
        let far_side = DVec2::select(ray.velocity.cmpgt(DVec2::ZERO), DVec2::ONE, DVec2::ZERO);
        let mut cell = (ray.origin + ray.velocity * t - first).floor().clamp(DVec2::ZERO, last);
        while (cell.cmpge(DVec2::ZERO) & cell.cmple(last)).all() {
            let crossings = (first + cell + far_side - ray.origin) / ray.velocity;
            let exits = DVec2::select(ray.velocity.cmpeq(DVec2::ZERO), DVec2::INFINITY, crossings);
            let (cell_exit, patch) =
                (exits.min_element().clamp(t, exit.max(t)), tile.patch(cell.as_usizevec2()));
            if let Some(distance_m) = ray.intersect(patch, first + cell, t, cell_exit) {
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
            if cell_exit >= exit {
                break;
            }
            cell += DVec2::select(
                BVec2::new(exits.x <= exits.y, exits.y <= exits.x),
                2.0 * far_side - 1.0,
                DVec2::ZERO,
            );
            t = cell_exit;
        }
        Ok(None)
    }
}

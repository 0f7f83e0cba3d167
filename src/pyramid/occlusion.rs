//! Ambient occlusion: how much sky the terrain hides from each sample of a tile. It is the mean sine of the
//! horizon angle in eight directions, which is 0 on any open slope, more in a valley and less on a ridge.
//!
//! The search is hierarchical. A sample tests only its eight neighbours, and inherits the farther occluders
//! that the parent level found. So a tile needs only its ancestors, and agrees with the tiles beside it
//! without reading them.

use std::sync::Arc;

use glam::{I64Vec2, Vec4};

use super::{OCCLUSION_SIDE, Pyramid, TILE_CELLS, TILE_SIDE, Tile, TileKey};
use crate::source::Rect;
use crate::{North, Result};

/// The occlusion that a byte of 0 encodes. A byte of 255 encodes 1.
pub(crate) const MIN_OCCLUSION: f32 = -0.25;
/// The coarsest level that is searched on endless terrain.
const ENDLESS_TOP_LEVEL: i32 = 6;
/// A finite terrain's root has no parent to inherit from, so it also tests the samples this many cells away.
const ROOT_STRIDES: [i64; 8] = [2, 3, 4, 6, 9, 13, 20, 30];
/// Four of the eight search directions. The others are their opposites.
const DIRECTIONS: [I64Vec2; 4] =
    [I64Vec2::new(1, 0), I64Vec2::new(1, 1), I64Vec2::new(0, 1), I64Vec2::new(-1, 1)];

/// The steepest occluder found in each of four directions. Seen from height h, its slope is `slope_from_zero
/// - inverse_distance * h`.
#[derive(Clone, Copy, Default)]
struct Occluders {
    slope_from_zero: Vec4,
    inverse_distance: Vec4,
}

impl Occluders {
    fn at(heights_m: Vec4, inverse_distance: Vec4) -> Self {
        Self { slope_from_zero: heights_m * inverse_distance, inverse_distance }
    }

    fn slopes(self, from_m: f32) -> Vec4 {
        self.slope_from_zero - self.inverse_distance * from_m
    }

    /// Keeps the steeper occluder in each direction, as seen from height `from_m`. NaNs in `other` are
    /// ignored.
    fn or_steeper(self, other: Self, from_m: f32) -> Self {
        let is_steeper = other.slopes(from_m).cmpgt(self.slopes(from_m));
        let pick = |other, own| Vec4::select(is_steeper, other, own);
        Self {
            slope_from_zero: pick(other.slope_from_zero, self.slope_from_zero),
            inverse_distance: pick(other.inverse_distance, self.inverse_distance),
        }
    }
}

/// The occluders in all eight directions: along `DIRECTIONS`, and then against them.
type OccluderRing = [Occluders; 2];

#[inline]
fn midway(a: &OccluderRing, b: &OccluderRing) -> OccluderRing {
    let mean = |a: Occluders, b: Occluders| Occluders {
        slope_from_zero: a.slope_from_zero.midpoint(b.slope_from_zero),
        inverse_distance: a.inverse_distance.midpoint(b.inverse_distance),
    };
    [mean(a[0], b[0]), mean(a[1], b[1])]
}

/// Fills in a missing neighbour's height by continuing the slope from the opposite neighbour.
fn or_extrapolated(beside_m: Vec4, height_m: f32, opposite_m: Vec4) -> Vec4 {
    let or = |first: Vec4, second: Vec4| Vec4::select(first.is_nan_mask(), second, first);
    or(or(beside_m, 2.0 * height_m - opposite_m), Vec4::splat(height_m))
}

/// The occluders that a parent level found, for the samples that its child needs.
struct ParentOccluders {
    rect: Rect,
    occluders: Vec<OccluderRing>,
}

impl ParentOccluders {
    /// Interpolates the occluders along row `y` of `fine_rect`, a rectangle on the next finer level.
    fn upsample_row(&self, y: i64, fine_rect: Rect) -> Vec<OccluderRing> {
        let row = |y| &self.occluders[self.rect.index(self.rect.first.with_y(y))..][..self.rect.size().x];
        let coarse: Vec<_> = row(y >> 1).iter().zip(row((y + 1) >> 1)).map(|(a, b)| midway(a, b)).collect();
        let at = |x: i64| &coarse[((x >> 1) - self.rect.first.x) as usize];
        (fine_rect.first.x..fine_rect.end.x).map(|x| midway(at(x), at(x + 1))).collect()
    }
}

impl Pyramid {
    /// Returns a tile's ambient occlusion, as one byte for each sample without the apron.
    pub fn occlusion(&self, key: TileKey, tile: &Tile) -> Result<Arc<[u8]>> {
        self.occlusion.get_or_try_insert(key, || self.bare().compute_occlusion(key, tile).map(Arc::from))
    }

    /// Sets how many tiles' occlusion is cached. Occlusion is small and slow to compute, so it is kept longer
    /// than the tiles themselves, which a small budget loads again and again.
    pub fn set_occlusion_capacity(&self, count: usize) {
        self.occlusion.set_capacity(count);
    }

    fn compute_occlusion(&self, key: TileKey, tile: &Tile) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(OCCLUSION_SIDE * OCCLUSION_SIDE);
        let own = Rect::square(key.index * TILE_CELLS as i64, OCCLUSION_SIDE);
        self.search(key, tile, own, |ring, height_m| {
            let sines = |slopes: Vec4| slopes / (slopes * slopes + 1.0).sqrt();
            let mean =
                (sines(ring[0].slopes(height_m)) + sines(ring[1].slopes(height_m))).element_sum() / 8.0;
            bytes.push(((mean - MIN_OCCLUSION) * (255.0 / (1.0 - MIN_OCCLUSION)) + 0.5) as u8);
        })?;
        Ok(bytes)
    }

    /// Searches the parent of `key` over the rectangle `fine_rect`. Returns `None` if there is no parent to
    /// search.
    fn search_parent(&self, key: TileKey, fine_rect: Rect) -> Result<Option<ParentOccluders>> {
        let (parent, _) = key.parent();
        let top_level = if self.grid().is_endless() { ENDLESS_TOP_LEVEL } else { self.top_level() };
        let tile = if parent.level <= top_level { self.tile(parent)? } else { None };
        let Some(tile) = tile else { return Ok(None) };
        let rect = Rect { first: fine_rect.first >> 1, end: (fine_rect.end >> 1) + I64Vec2::ONE };
        let mut occluders = Vec::with_capacity(rect.len());
        self.search(parent, &tile, rect, |ring, _| occluders.push(ring))?;
        Ok(Some(ParentOccluders { rect, occluders }))
    }

    /// Calls `visit` with the occluders and the height of each sample of `rect`, in reading order.
    fn search(
        &self,
        key: TileKey,
        tile: &Tile,
        rect: Rect,
        mut visit: impl FnMut(OccluderRing, f32),
    ) -> Result<()> {
        let (parent_occluders, tile_rect) = (self.search_parent(key, rect)?, key.samples());
        let to_metres =
            self.grid().basis(key.area().0.midpoint(key.area().1), North::True).inverse() * key.scale();
        let inverse_distance =
            Vec4::from(DIRECTIONS.map(|direction| (to_metres * direction.as_dvec2()).length_recip() as f32));
        let strides =
            if parent_occluders.is_none() && !self.grid().is_endless() { &ROOT_STRIDES[..] } else { &[] };
        let height_at = |at: I64Vec2| {
            if tile_rect.contains(at) { tile.samples[tile_rect.index(at)] } else { f32::NAN }
        };
        for y in rect.first.y..rect.end.y {
            let inherited =
                parent_occluders.as_ref().map(|parent_occluders| parent_occluders.upsample_row(y, rect));
            let first = tile_rect.index(rect.first.with_y(y)) - 1;
            let [north_row, own_row, south_row] = [first - TILE_SIDE, first, first + TILE_SIDE]
                .map(|first| tile.samples[first..][..rect.size().x + 2].array_windows());
            for (column, ((&[nw, n, ne], &[w, height_m, e]), &[sw, s, se])) in
                north_row.zip(own_row).zip(south_row).enumerate()
            {
                let (mut ahead_m, mut behind_m) = (Vec4::new(e, se, s, sw), Vec4::new(w, nw, n, ne));
                if (ahead_m + behind_m + height_m).is_nan() {
                    if height_m.is_nan() {
                        visit(OccluderRing::default(), 0.0);
                        continue;
                    }
                    (ahead_m, behind_m) = (
                        or_extrapolated(ahead_m, height_m, behind_m),
                        or_extrapolated(behind_m, height_m, ahead_m),
                    );
                }
                let mut ring =
                    [Occluders::at(ahead_m, inverse_distance), Occluders::at(behind_m, inverse_distance)];
                let mut consider = |[ahead, behind]: OccluderRing| {
                    ring = [ring[0].or_steeper(ahead, height_m), ring[1].or_steeper(behind, height_m)];
                };
                inherited.iter().for_each(|row| consider(row[column]));
                for &stride in strides {
                    let at = I64Vec2::new(rect.first.x + column as i64, y);
                    let along = |cells: i64| {
                        Vec4::from(DIRECTIONS.map(|direction| height_at(at + direction * cells)))
                    };
                    consider(
                        [stride, -stride]
                            .map(|cells| Occluders::at(along(cells), inverse_distance / stride as f32)),
                    );
                }
                visit(ring, height_m);
            }
        }
        Ok(())
    }
}

//! How much sky the terrain hides from each sample of a tile: the mean sine of its horizon in eight
//! directions. That is 0 on any open slope, more in a valley and less on a ridge.
//!
//! A sample looks at its neighbours alone, and takes over what its parent level found farther out. So
//! a tile needs only its ancestors, and agrees with the tiles beside it without reading them.

use std::sync::Arc;

use glam::{I64Vec2, Vec4};

use super::{Pyramid, TILE_CELLS, TILE_SIDE, Tile, TileKey};
use crate::source::Rect;
use crate::{North, Result};

/// Of the samples that it is found for.
pub(crate) const OCCLUSION_SIDE: usize = TILE_CELLS + 1;
/// What a byte of 0 stands for. One of 255 stands for 1.
pub(crate) const LEAST_OCCLUSION: f32 = -0.25;
/// On endless terrain, the search starts on this level.
const ENDLESS_LEVEL: i32 = 6;
/// Cells at which a finite terrain's root, which holds all there is, is searched as well.
const STRIDES: [i64; 8] = [2, 3, 4, 6, 9, 13, 20, 30];
/// Each has its opposite too.
const WAYS: [I64Vec2; 4] = [I64Vec2::new(1, 0), I64Vec2::new(1, 1), I64Vec2::new(0, 1), I64Vec2::new(-1, 1)];

/// The steepest casters found along four ways. From a height h, their slopes are `rise - nearness * h`.
#[derive(Clone, Copy, Default)]
struct Casters {
    rise: Vec4,
    nearness: Vec4,
}

impl Casters {
    fn at(heights_m: Vec4, nearness: Vec4) -> Self {
        Self { rise: heights_m * nearness, nearness }
    }

    fn slopes(self, from_m: f32) -> Vec4 {
        self.rise - self.nearness * from_m
    }

    /// It passes over NaNs in `other`.
    fn or_steeper(self, other: Self, from_m: f32) -> Self {
        let is_steeper = other.slopes(from_m).cmpgt(self.slopes(from_m));
        let pick = |other, own| Vec4::select(is_steeper, other, own);
        Self { rise: pick(other.rise, self.rise), nearness: pick(other.nearness, self.nearness) }
    }
}

/// Along `WAYS`, and against them.
type Around = [Casters; 2];

#[inline]
fn midway(a: &Around, b: &Around) -> Around {
    let mean = |a: Casters, b: Casters| Casters {
        rise: a.rise.midpoint(b.rise),
        nearness: a.nearness.midpoint(b.nearness),
    };
    [mean(a[0], b[0]), mean(a[1], b[1])]
}

/// Where the data ends, the ground is taken to go on as it was going.
fn or_continued(beside_m: Vec4, height_m: f32, opposite_m: Vec4) -> Vec4 {
    let or = |first: Vec4, second: Vec4| Vec4::select(first.is_nan_mask(), second, first);
    or(or(beside_m, 2.0 * height_m - opposite_m), Vec4::splat(height_m))
}

/// What one level found, for the samples that the next needs.
struct Found {
    rect: Rect,
    casters: Vec<Around>,
}

impl Found {
    /// Its values along row `y` of `under`, on the level below.
    fn row_under(&self, y: i64, under: Rect) -> Vec<Around> {
        let row = |y| &self.casters[self.rect.index(self.rect.first.with_y(y))..][..self.rect.size().x];
        let coarse: Vec<_> = row(y >> 1).iter().zip(row((y + 1) >> 1)).map(|(a, b)| midway(a, b)).collect();
        let at = |x: i64| &coarse[((x >> 1) - self.rect.first.x) as usize];
        (under.first.x..under.end.x).map(|x| midway(at(x), at(x + 1))).collect()
    }
}

impl Pyramid {
    /// A byte for each of the tile's own samples.
    pub fn occlusion(&self, key: TileKey, tile: &Tile) -> Result<Arc<[u8]>> {
        self.occlusion.get_or_make(key, || self.bare().find_occlusion(key, tile).map(Arc::from))
    }

    /// They are small and slow to find, so they outlast their tiles, which a small budget loads again and again.
    pub fn keep_occlusion(&self, count: usize) {
        self.occlusion.set_capacity(count);
    }

    fn find_occlusion(&self, key: TileKey, tile: &Tile) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(OCCLUSION_SIDE * OCCLUSION_SIDE);
        let own = Rect::square(key.index * TILE_CELLS as i64, OCCLUSION_SIDE);
        self.search(key, tile, own, |around, height_m| {
            let sines = |slopes: Vec4| slopes / (slopes * slopes + 1.0).sqrt();
            let mean =
                (sines(around[0].slopes(height_m)) + sines(around[1].slopes(height_m))).element_sum() / 8.0;
            bytes.push(((mean - LEAST_OCCLUSION) * (255.0 / (1.0 - LEAST_OCCLUSION)) + 0.5) as u8);
        })?;
        Ok(bytes)
    }

    fn found_above(&self, key: TileKey, under: Rect) -> Result<Option<Found>> {
        let (parent, _) = key.parent();
        let top_level = if self.grid().is_endless() { ENDLESS_LEVEL } else { self.top_level() };
        let tile = if parent.level <= top_level { self.tile(parent)? } else { None };
        let Some(tile) = tile else { return Ok(None) };
        let rect = Rect { first: under.first >> 1, end: (under.end >> 1) + I64Vec2::ONE };
        let mut casters = Vec::with_capacity(rect.len());
        self.search(parent, &tile, rect, |around, _| casters.push(around))?;
        Ok(Some(Found { rect, casters }))
    }

    /// Gives `take` the casters and the height of each sample of `rect`, in reading order.
    fn search(&self, key: TileKey, tile: &Tile, rect: Rect, mut take: impl FnMut(Around, f32)) -> Result<()> {
        let (above, held) = (self.found_above(key, rect)?, key.samples());
        let to_metres =
            self.grid().basis(key.area().0.midpoint(key.area().1), North::True).inverse() * key.scale();
        let nearness = Vec4::from(WAYS.map(|way| (to_metres * way.as_dvec2()).length_recip() as f32));
        let strides = if above.is_none() && !self.grid().is_endless() { &STRIDES[..] } else { &[] };
        let far_m = |at: I64Vec2| {
            if at.cmpge(held.first).all() && at.cmplt(held.end).all() {
                tile.samples[held.index(at)]
            } else {
                f32::NAN
            }
        };
        for y in rect.first.y..rect.end.y {
            let inherited = above.as_ref().map(|above| above.row_under(y, rect));
            let first = held.index(rect.first.with_y(y)) - 1;
            let [over, own, under] = [first - TILE_SIDE, first, first + TILE_SIDE]
                .map(|first| tile.samples[first..][..rect.size().x + 2].array_windows());
            for (column, ((&[nw, n, ne], &[w, height_m, e]), &[sw, s, se])) in
                over.zip(own).zip(under).enumerate()
            {
                let (mut ahead_m, mut behind_m) = (Vec4::new(e, se, s, sw), Vec4::new(w, nw, n, ne));
                if (ahead_m + behind_m + height_m).is_nan() {
                    if height_m.is_nan() {
                        take(Around::default(), 0.0);
                        continue;
                    }
                    (ahead_m, behind_m) = (
                        or_continued(ahead_m, height_m, behind_m),
                        or_continued(behind_m, height_m, ahead_m),
                    );
                }
                let mut around = [Casters::at(ahead_m, nearness), Casters::at(behind_m, nearness)];
                let mut consider = |[ahead, behind]: Around| {
                    around = [around[0].or_steeper(ahead, height_m), around[1].or_steeper(behind, height_m)];
                };
                inherited.iter().for_each(|row| consider(row[column]));
                for &stride in strides {
                    let at = I64Vec2::new(rect.first.x + column as i64, y);
                    let along = |cells: i64| Vec4::from(WAYS.map(|way| far_m(at + way * cells)));
                    consider(
                        [stride, -stride].map(|cells| Casters::at(along(cells), nearness / stride as f32)),
                    );
                }
                take(around, height_m);
            }
        }
        Ok(())
    }
}

//! How much sky the terrain hides from each sample of a tile: the mean sine of its horizon in eight
//! directions. That is 0 on any open slope, more in a valley and less on a ridge.
//!
//! A sample looks at its neighbours alone, and takes over what its parent level found farther out. So
//! a tile needs only its ancestors, and agrees with the tiles beside it without reading them.

use glam::{DVec2, I64Vec2, Vec4};

use super::{Pyramid, TILE_CELLS, TILE_SIDE, Tile, TileKey};
use crate::source::Rect;
use crate::{North, Result};

/// Of the samples that it is found for.
pub(crate) const ENCLOSURE_SIDE: usize = TILE_CELLS + 1;
/// What a byte of 0 stands for. One of 255 stands for 1.
pub(crate) const LEAST_ENCLOSURE: f32 = -0.25;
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

fn midway(a: &Around, b: &Around) -> Around {
    [0, 1].map(|n| Casters {
        rise: a[n].rise.midpoint(b[n].rise),
        nearness: a[n].nearness.midpoint(b[n].nearness),
    })
}

/// What one level found, for the samples that the next needs.
struct Found {
    rect: Rect,
    casters: Vec<Around>,
}

impl Found {
    /// Its values along row `y` of the level below, at its own columns.
    fn row_under(&self, y: i64) -> Vec<Around> {
        let row = |y| &self.casters[self.rect.index(self.rect.first.with_y(y))..][..self.rect.size().x];
        row(y >> 1).iter().zip(row((y + 1) >> 1)).map(|(a, b)| midway(a, b)).collect()
    }
}

impl Pyramid {
    /// A byte for each of the tile's own samples.
    pub fn enclosure(&self, key: TileKey, tile: &Tile) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(ENCLOSURE_SIDE * ENCLOSURE_SIDE);
        let own = Rect::square(key.index * TILE_CELLS as i64, ENCLOSURE_SIDE);
        self.search(key, tile, own, |around, height_m| {
            let sines = around
                .map(|casters| casters.slopes(height_m))
                .map(|slopes| slopes / (slopes * slopes + 1.0).sqrt());
            let mean = (sines[0] + sines[1]).element_sum() / 8.0;
            bytes.push((255.0 * (mean - LEAST_ENCLOSURE) / (1.0 - LEAST_ENCLOSURE) + 0.5) as u8);
        })?;
        Ok(bytes)
    }

    fn found_above(&self, key: TileKey, under: Rect) -> Result<Option<Found>> {
        let (parent, _) = key.parent();
        let top_level =
            if self.grid().is_endless() { ENDLESS_LEVEL } else { self.roots(DVec2::ZERO, 0.0).top_level };
        let tile = if parent.level <= top_level { self.tile(parent)? } else { None };
        let Some(tile) = tile else { return Ok(None) };
        let rect = Rect { first: under.first >> 1, end: (under.end >> 1) + I64Vec2::ONE };
        let mut casters = Vec::with_capacity(rect.len());
        self.search(parent, &tile, rect, |around, _| casters.push(around))?;
        Ok(Some(Found { rect, casters }))
    }

    /// Gives `take` the casters and the height of each sample of `rect`, in reading order.
    fn search(&self, key: TileKey, tile: &Tile, rect: Rect, mut take: impl FnMut(Around, f32)) -> Result<()> {
        let (above, held) =
            (self.found_above(key, rect)?, Rect::square(key.index * TILE_CELLS as i64 - 1, TILE_SIDE));
        let to_metres =
            self.grid().basis(key.area().0.midpoint(key.area().1), North::True).inverse() * key.scale();
        let nearness = Vec4::from(WAYS.map(|way| (to_metres * way.as_dvec2()).length_recip() as f32));
        let steps = WAYS.map(|way| (way.y * TILE_SIDE as i64 + way.x) as usize);
        let strides = if above.is_none() && !self.grid().is_endless() { &STRIDES[..] } else { &[] };
        let far_m = |at: I64Vec2| {
            if at.cmpge(held.first).all() && at.cmplt(held.end).all() {
                tile.samples[held.index(at)]
            } else {
                f32::NAN
            }
        };
        for y in rect.first.y..rect.end.y {
            let row_above = above.as_ref().map(|above| (above.rect.first.x, above.row_under(y)));
            for x in rect.first.x..rect.end.x {
                let (at, index) = (I64Vec2::new(x, y), held.index(I64Vec2::new(x, y)));
                let height_m = tile.samples[index];
                if height_m.is_nan() {
                    take(Around::default(), 0.0);
                    continue;
                }
                let ahead_m = Vec4::from(steps.map(|step| tile.samples[index + step]));
                let behind_m = Vec4::from(steps.map(|step| tile.samples[index - step]));
                // Where the data ends, the ground is taken to go on as it was going.
                let or_continued = |own_m: Vec4, opposite_m: Vec4| {
                    let or = |first: Vec4, second: Vec4| Vec4::select(first.is_nan_mask(), second, first);
                    Casters::at(or(or(own_m, 2.0 * height_m - opposite_m), Vec4::splat(height_m)), nearness)
                };
                let mut around = [or_continued(ahead_m, behind_m), or_continued(behind_m, ahead_m)];
                let mut consider =
                    |other: Around| around = [0, 1].map(|n| around[n].or_steeper(other[n], height_m));
                if let Some((first, row)) = &row_above {
                    consider(midway(
                        &row[((x >> 1) - first) as usize],
                        &row[(((x + 1) >> 1) - first) as usize],
                    ));
                }
                for &stride in strides {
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

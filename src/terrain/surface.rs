//! Heights and normals of the very surface that is rendered, on the processor.

use std::fmt;
use std::sync::Arc;

use glam::{DVec2, DVec3, I64Vec2};

use crate::geo::{North, cell_of};
use crate::pyramid::{Patch, Pyramid, Tile, TileKey, find_patch, within_tile};
use crate::{Position, Result};

/// Tiles along a side of the area that one `Surface` keeps at hand, where the budget allows.
const MAX_SIDE: i64 = 16;
/// Endless terrain makes this many patches of a tile one by one before it makes the tile, which costs as much.
const MAX_LONE_PATCHES: u32 = 64;

/// Answers questions about a terrain's ground. It keeps the tiles around its latest answers at
/// hand, so that asking again nearby takes no lock. A question fails only if a tile cannot be read,
/// or a longitude and latitude cannot be placed.
///
/// ```
/// use ridgelight::{Position, Terrain};
///
/// let mut surface = Terrain::from_heights(&[0.0, 10.0, 0.0, 10.0], 2, 10.0)?.surface();
/// assert_eq!(surface.height_m(Position::Xy(2.5, 5.0))?, Some(2.5));
/// let hit = surface.cast(Position::Xy(0.0, 5.0), 4.0, [1.0, 0.0, 0.0])?;
/// assert_eq!(hit.map(|hit| hit.distance_m), Some(4.0));
/// # Ok::<(), ridgelight::Error>(())
/// ```
pub struct Surface {
    pub(super) pyramid: Arc<Pyramid>,
    /// By the low bits of a level-0 tile's index.
    at_hand: Vec<(I64Vec2, Option<Arc<Tile>>)>,
    /// Likewise, the tile last asked about that is not at hand, and how often.
    misses: Vec<(I64Vec2, u32)>,
    side: i64,
}

impl Surface {
    pub(super) fn new(pyramid: Arc<Pyramid>, max_tiles: usize) -> Self {
        let side = MAX_SIDE.min(1 << (max_tiles.max(4).ilog2() / 2));
        let count = (side * side) as usize;
        Self {
            pyramid,
            at_hand: vec![(I64Vec2::MIN, None); count],
            misses: vec![(I64Vec2::MIN, 0); count],
            side,
        }
    }

    /// The ground's height, or `None` outside the terrain and in a hole.
    #[inline]
    pub fn height_m(&mut self, position: Position) -> Result<Option<f64>> {
        let point = self.pyramid.grid().point(position)?;
        Ok(self.patch_under(point)?.map(|(patch, within)| patch.height_m(within)))
    }

    /// The same for many positions. Where they are scattered it is faster, since their waits for memory overlap.
    pub fn heights_m(&mut self, positions: &[Position]) -> Result<Vec<Option<f64>>> {
        const BATCH: usize = 64;
        let mut heights = Vec::with_capacity(positions.len());
        for batch in positions.chunks(BATCH) {
            let mut points = [DVec2::ZERO; BATCH];
            for (point, &position) in points.iter_mut().zip(batch) {
                *point = self.pyramid.grid().point(position)?;
            }
            let patches = points.map(cell_of).map(|cell| (self.patch_at_hand(cell), cell));
            for ((patch, cell), point) in patches.into_iter().zip(points).take(batch.len()) {
                heights.push(self.confirm(patch, cell, point)?.map(|(patch, within)| patch.height_m(within)));
            }
        }
        Ok(heights)
    }

    /// The ground's unit normal in (east, north, up), with true north. It is that of the surface
    /// itself, and so is not smoothed as shading is.
    pub fn normal(&mut self, position: Position) -> Result<Option<[f64; 3]>> {
        let point = self.pyramid.grid().point(position)?;
        Ok(self
            .patch_under(point)?
            .map(|(patch, within)| self.normal_of(patch.gradient(within), point).to_array()))
    }

    /// `gradient` is in metres for each column and row.
    pub(super) fn normal_of(&self, gradient: DVec2, point: DVec2) -> DVec3 {
        (self.pyramid.grid().basis(point, North::True).transpose() * -gradient).extend(1.0).normalize()
    }

    #[inline(always)]
    fn patch_under(&mut self, point: DVec2) -> Result<Option<(Patch, DVec2)>> {
        let cell = cell_of(point);
        self.confirm(self.patch_at_hand(cell), cell, point)
    }

    /// It has holes for corners if its tile is not at hand.
    #[inline(always)]
    fn patch_at_hand(&self, cell: I64Vec2) -> Patch {
        let index = TileKey::over(0, cell).index;
        match &self.at_hand[self.slot_of(index)] {
            (held, Some(tile)) if *held == index => tile.patch(within_tile(cell)),
            _ => Patch([f32::NAN; 4]),
        }
    }

    /// Nearly every point is inside a whole patch that was at hand.
    #[inline(always)]
    fn confirm(&mut self, patch: Patch, cell: I64Vec2, point: DVec2) -> Result<Option<(Patch, DVec2)>> {
        let within = point - cell.as_dvec2();
        // A point that is not a number has a cell too.
        if patch.has_data() && !within.is_nan() {
            return Ok(Some((patch, within)));
        }
        self.search_under(point)
    }

    #[cold]
    fn search_under(&mut self, point: DVec2) -> Result<Option<(Patch, DVec2)>> {
        if !self.pyramid.grid().has_point(point) {
            return Ok(None);
        }
        find_patch(point, |cell| {
            let index = TileKey::over(0, cell).index;
            let slot = self.slot_of(index);
            let (missed, count) = self.misses[slot];
            self.misses[slot] = (index, if missed == index { count.saturating_add(1) } else { 1 });
            if self.misses[slot].1 <= MAX_LONE_PATCHES
                && let Some(patch) = self.pyramid.generate_patch(cell)?
            {
                return Ok(Some(patch));
            }
            Ok(self.tile(index)?.map(|tile| tile.patch(within_tile(cell))))
        })
    }

    #[inline]
    pub(super) fn tile(&mut self, index: I64Vec2) -> Result<Option<&Tile>> {
        let slot = self.slot_of(index);
        if self.at_hand[slot].0 != index {
            self.at_hand[slot] = (index, self.pyramid.tile(TileKey { level: 0, index })?);
        }
        Ok(self.at_hand[slot].1.as_deref())
    }

    #[inline]
    fn slot_of(&self, index: I64Vec2) -> usize {
        (index & (self.side - 1)).dot(I64Vec2::new(1, self.side)) as usize
    }
}

impl fmt::Debug for Surface {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Surface").finish_non_exhaustive()
    }
}

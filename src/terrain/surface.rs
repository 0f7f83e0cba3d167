//! Finds heights and normals on the CPU, on the same surface that is rendered.

use std::fmt;
use std::sync::Arc;

use glam::{DVec2, DVec3, I64Vec2};

use crate::geo::{North, cell_of};
use crate::pyramid::{Patch, Pyramid, Tile, TileKey, find_patch, within_tile};
use crate::{Position, Result};

/// A `Surface` caches a square of at most this many tiles a side, if the budget allows.
const MAX_SIDE: i64 = 16;
/// Endless terrain generates up to this many single patches of a tile before it generates the whole tile,
/// which costs about as much.
const MAX_SINGLE_PATCHES: u32 = 64;

/// Queries a terrain's ground. It caches the tiles of its latest queries, so that a nearby query takes no
/// lock. A query fails only if a tile cannot be read, or if a longitude and latitude cannot be projected.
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
    /// A direct-mapped cache of level-0 tiles with their indices. The low bits of an index choose its slot.
    cached: Vec<(I64Vec2, Option<Arc<Tile>>)>,
    /// For each slot, the last tile that missed the cache, and how many times in a row it did.
    misses: Vec<(I64Vec2, u32)>,
    side: i64,
}

impl Surface {
    pub(super) fn new(pyramid: Arc<Pyramid>, max_tiles: usize) -> Self {
        let side = MAX_SIDE.min(1 << (max_tiles.max(4).ilog2() / 2));
        let count = (side * side) as usize;
        Self {
            pyramid,
            cached: vec![(I64Vec2::MIN, None); count],
            misses: vec![(I64Vec2::MIN, 0); count],
            side,
        }
    }

    /// Returns the ground's height, or `None` outside the terrain or in a hole.
    #[inline]
    pub fn height_m(&mut self, position: Position) -> Result<Option<f64>> {
        let point = self.pyramid.grid().point(position)?;
        Ok(self.patch_under(point)?.map(|(patch, within)| patch.height_m(within)))
    }

    /// Returns the heights of many positions. For scattered positions it is faster than
    /// [`height_m`](Self::height_m), because their memory reads overlap.
    pub fn heights_m(&mut self, positions: &[Position]) -> Result<Vec<Option<f64>>> {
        const BATCH: usize = 64;
        let mut heights = Vec::with_capacity(positions.len());
        for batch in positions.chunks(BATCH) {
            let mut points = [DVec2::ZERO; BATCH];
            for (point, &position) in points.iter_mut().zip(batch) {
                *point = self.pyramid.grid().point(position)?;
            }
            let patches = points.map(cell_of).map(|cell| (self.cached_patch(cell), cell));
            for ((patch, cell), point) in patches.into_iter().zip(points).take(batch.len()) {
                heights.push(
                    self.accept_or_search(patch, cell, point)?.map(|(patch, within)| patch.height_m(within)),
                );
            }
        }
        Ok(heights)
    }

    /// Returns the ground's unit normal in (east, north, up), with true north. It is the geometric normal,
    /// and is not smoothed as the shading normal is.
    pub fn normal(&mut self, position: Position) -> Result<Option<[f64; 3]>> {
        let point = self.pyramid.grid().point(position)?;
        Ok(self
            .patch_under(point)?
            .map(|(patch, within)| self.normal_of(patch.gradient(within), point).to_array()))
    }

    /// Converts a `gradient` in metres per column and per row to the normal at `point`.
    pub(super) fn normal_of(&self, gradient: DVec2, point: DVec2) -> DVec3 {
        (self.pyramid.grid().basis(point, North::True).transpose() * -gradient).extend(1.0).normalize()
    }

    #[inline(always)]
    fn patch_under(&mut self, point: DVec2) -> Result<Option<(Patch, DVec2)>> {
        let cell = cell_of(point);
        self.accept_or_search(self.cached_patch(cell), cell, point)
    }

    /// Returns the patch of `cell`. Its corners are NaN if its tile is not cached.
    #[inline(always)]
    fn cached_patch(&self, cell: I64Vec2) -> Patch {
        let index = TileKey::over(0, cell).index;
        match &self.cached[self.slot_of(index)] {
            (cached_index, Some(tile)) if *cached_index == index => tile.patch(within_tile(cell)),
            _ => Patch([f32::NAN; 4]),
        }
    }

    /// Returns the cached `patch` and the position of `point` within it, which is the usual case. If the
    /// patch is not cached or has a hole, it falls back on a search.
    #[inline(always)]
    fn accept_or_search(
        &mut self,
        patch: Patch,
        cell: I64Vec2,
        point: DVec2,
    ) -> Result<Option<(Patch, DVec2)>> {
        let within = point - cell.as_dvec2();
        // `cell_of` returns a cell even for NaN, so the point must be checked too.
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
            if self.misses[slot].1 <= MAX_SINGLE_PATCHES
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
        if self.cached[slot].0 != index {
            self.cached[slot] = (index, self.pyramid.tile(TileKey { level: 0, index })?);
        }
        Ok(self.cached[slot].1.as_deref())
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

//! A loaded tile: its heights, and the colours, occlusion and user data that are kept with them.

use std::any::Any;
use std::fmt;
use std::sync::{Arc, OnceLock};

use glam::{DVec2, USizeVec2};

use super::{OCCLUSION_SIDE, Summary, TILE_CELLS, TILE_SIDE, Tile, TileKey};
use crate::geo::Grid;

/// Marks a sample that has no painted colour. Other values are 24-bit sRGB colours, stored as whole numbers.
pub(crate) const UNPAINTED: f32 = -1.0;

/// The address of a tile in a terrain's pyramid. Four tiles cover the ground of one tile on the next level
/// up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
#[doc(alias = "tile key")]
pub struct TileId {
    /// The level of detail. Level 0 has every sample, and each higher level has half the resolution. Negative
    /// levels are finer, for objects.
    pub level: i32,
    /// The tile's column on its level, counted from the terrain's first column.
    pub column: i64,
    /// The tile's row on its level, counted from the terrain's first row.
    pub row: i64,
}

impl TileKey {
    pub fn id(self) -> TileId {
        TileId { level: self.level, column: self.index.x, row: self.index.y }
    }
}

/// A tile in memory, with what [`Listener`](crate::Listener)s have attached to it.
pub struct LoadedTile {
    pub(crate) key: TileKey,
    pub(crate) summary: Summary,
    pub(crate) heights: Arc<Tile>,
    /// The painted colours, laid out like the heights. Empty if the tile was never painted.
    pub(crate) colors: Vec<f32>,
    /// The ambient occlusion, which is computed on demand because only pictures need it.
    occlusion: OnceLock<Arc<[u8]>>,
    data: Vec<Box<dyn Any + Send + Sync>>,
    grid: Arc<Grid>,
}

impl LoadedTile {
    /// Wraps a tile of the pyramid whose grid is `grid`. It starts with no colours, occlusion or data.
    pub(crate) fn new(key: TileKey, summary: Summary, heights: Arc<Tile>, grid: Arc<Grid>) -> Self {
        let (colors, occlusion, data) = Default::default();
        Self { key, summary, heights, colors, occlusion, data, grid }
    }

    /// Stores the tile's ambient occlusion, unless another thread has done so first.
    pub(crate) fn set_occlusion(&self, occlusion: Arc<[u8]>) {
        self.occlusion.get_or_init(|| occlusion);
    }

    /// The memory that the tile takes, including occlusion that may be computed later.
    pub(super) fn bytes(&self) -> usize {
        self.heights.bytes() + size_of_val(&self.colors[..]) + OCCLUSION_SIDE * OCCLUSION_SIDE
    }

    /// Whether the tile has all the occlusion that it needs. Negative levels need none: they use level 0's.
    pub(crate) fn has_occlusion(&self) -> bool {
        self.key.level < 0 || self.occlusion.get().is_some()
    }

    pub(crate) fn occlusion(&self) -> Option<&[u8]> {
        self.occlusion.get().map(|found| &found[..])
    }

    /// The tile's address.
    pub fn id(&self) -> TileId {
        self.key.id()
    }

    /// The tile's bounding box: minimum X, minimum Y, maximum X and maximum Y.
    pub fn bounds(&self) -> [f64; 4] {
        self.grid.bounds_within(self.key.area())
    }

    /// The number of cells along a side. Samples are numbered from 0 to this number inclusive, and the last
    /// column and row are also the first of the neighbouring tiles.
    pub fn cells(&self) -> usize {
        TILE_CELLS
    }

    /// A sample's X, Y and height in metres, or `None` if it has no data.
    pub fn sample(&self, column: usize, row: usize) -> Option<[f64; 3]> {
        let at = Some(USizeVec2::new(column, row)).filter(|at| at.max_element() <= TILE_CELLS)?;
        let height_m = Some(self.heights.row(at.y)[at.x]).filter(|height_m| !height_m.is_nan())?;
        let xy: DVec2 = self.grid.xy(self.key.area().0 + at.as_dvec2() * self.key.scale());
        Some([xy.x, xy.y, height_m.into()])
    }

    /// Colours the ground. `color` is called with each [`sample`](Self::sample), and returns an sRGB colour,
    /// or `None` to leave that sample as it is.
    pub fn paint(&mut self, mut color: impl FnMut([f64; 3]) -> Option<[u8; 3]>) {
        self.colors.resize(TILE_SIDE * TILE_SIDE, UNPAINTED);
        for (column, row) in
            (0..=TILE_CELLS).flat_map(|row| (0..=TILE_CELLS).map(move |column| (column, row)))
        {
            if let Some([red, green, blue]) = self.sample(column, row).and_then(&mut color) {
                self.colors[(row + 1) * TILE_SIDE + column + 1] =
                    u32::from_le_bytes([red, green, blue, 0]) as f32;
            }
        }
    }

    /// Keeps `data` with the tile until the tile is evicted, replacing any earlier value of the same type.
    pub fn attach<T: Any + Send + Sync>(&mut self, data: T) {
        self.data.retain(|earlier| !earlier.is::<T>());
        self.data.push(Box::new(data));
    }

    /// Returns the attached value of type `T`, if there is one.
    pub fn data<T: Any>(&self) -> Option<&T> {
        self.data.iter().find_map(|data| data.downcast_ref())
    }
}

impl fmt::Debug for LoadedTile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("LoadedTile").field(&self.id()).finish()
    }
}

//! A tile as listeners and observers have it.

use std::any::Any;
use std::fmt;
use std::sync::{Arc, OnceLock};

use glam::{DVec2, USizeVec2};

use crate::Result;
use crate::pyramid::{Pyramid, Summary, TILE_CELLS, TILE_SIDE, Tile, TileKey};

/// Among a tile's colours, which are 24 bits of sRGB as whole numbers.
pub(crate) const UNPAINTED: f32 = -1.0;

/// Names one of a terrain's tiles. Four tiles cover the ground of one on the next level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub struct TileId {
    /// Level 0 has every sample, and each above has every second one. Those below are finer, for objects.
    pub level: i32,
    /// In tiles of its level, from the terrain's first column.
    pub column: i64,
    /// In tiles of its level, from the terrain's first row.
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
    /// Laid out as the heights are, or empty.
    pub(crate) colors: Vec<f32>,
    /// Only pictures need it.
    occlusion: OnceLock<Arc<[u8]>>,
    data: Vec<Box<dyn Any + Send + Sync>>,
    pyramid: Arc<Pyramid>,
}

impl LoadedTile {
    /// `None` if it has no data.
    pub(super) fn read(pyramid: &Arc<Pyramid>, key: TileKey) -> Result<Option<Self>> {
        let (colors, occlusion, data) = Default::default();
        let parts = pyramid.summary(key)?.zip(pyramid.tile(key)?);
        Ok(parts.map(|(summary, heights)| Self {
            key,
            summary,
            heights,
            colors,
            occlusion,
            data,
            pyramid: pyramid.clone(),
        }))
    }

    /// Finds its occlusion, which may mean reading its ancestors.
    pub(super) fn compute_occlusion(&self) -> Result<()> {
        if !self.has_occlusion() {
            let found = self.pyramid.occlusion(self.key, &self.heights)?;
            self.occlusion.get_or_init(|| found);
        }
        Ok(())
    }

    /// Ground under level 0 is shaded by level 0, and needs no occlusion.
    pub(crate) fn has_occlusion(&self) -> bool {
        self.key.level < 0 || self.occlusion.get().is_some()
    }

    pub(crate) fn occlusion(&self) -> Option<&[u8]> {
        self.occlusion.get().map(|found| &found[..])
    }

    /// Which tile it is.
    pub fn id(&self) -> TileId {
        self.key.id()
    }

    /// The least X and Y of its ground, and then the greatest.
    pub fn bounds(&self) -> [f64; 4] {
        self.pyramid.grid().bounds_within(self.key.area())
    }

    /// Cells along a side. Its samples count from 0 to this, and the last are its neighbour's first.
    pub fn cells(&self) -> usize {
        TILE_CELLS
    }

    /// A sample's X, Y and height in metres, or `None` if it has no data.
    pub fn sample(&self, column: usize, row: usize) -> Option<[f64; 3]> {
        let at = Some(USizeVec2::new(column, row)).filter(|at| at.max_element() <= TILE_CELLS)?;
        let height_m = Some(self.heights.row(at.y)[at.x]).filter(|height_m| !height_m.is_nan())?;
        let xy: DVec2 = self.pyramid.grid().xy(self.key.area().0 + at.as_dvec2() * self.key.scale());
        Some([xy.x, xy.y, height_m.into()])
    }

    /// Colours the ground. `color` takes each [`sample`](Self::sample) and gives its sRGB, or
    /// `None` to leave it as it is.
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

    /// Keeps `data` with the tile until it is evicted, in the place of any earlier of its type.
    pub fn attach<T: Any + Send + Sync>(&mut self, data: T) {
        self.data.retain(|earlier| !earlier.is::<T>());
        self.data.push(Box::new(data));
    }

    /// What was attached of this type.
    pub fn data<T: Any>(&self) -> Option<&T> {
        self.data.iter().find_map(|data| data.downcast_ref())
    }
}

impl fmt::Debug for LoadedTile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("LoadedTile").field(&self.id()).finish()
    }
}

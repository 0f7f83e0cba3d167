//! Numbered heightmap files, laid over an endless base terrain that is a fractal or is flat at zero.
//!
//! `grid` places and decodes the files, and `levels` stores each decoded file at every level. `save` writes
//! such files from generated terrain.

mod grid;
mod levels;
mod save;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use glam::I64Vec2;

pub(super) use grid::TileGrid;
pub(crate) use save::save;

use super::field::{Field, Rect};
use super::fractal::Fractal;
use super::{Departure, Layout, Region, Source};
use crate::{Error, Result, lock};
use levels::{LevelStore, TileLevels};

/// A region's departure is measured only if its files have at most this many samples, or are at most four
/// files.
const MAX_SCANNED_SAMPLES: usize = 1 << 23;
/// How many missing tiles get a notice by name.
const MAX_NAMED_IN_NOTICES: usize = 8;

pub(super) struct NumberedTiles {
    grid: TileGrid,
    base: Option<Fractal>,
    layout: Layout,
    /// The bounding rectangle of the files' indices.
    indices: Rect,
    store: LevelStore,
    /// The levels of each file that has been decoded. Each file has its own lock, so that it is decoded only
    /// once while other files are decoded in parallel.
    decoded: BTreeMap<[i64; 2], Mutex<Option<Arc<TileLevels>>>>,
    missing: Mutex<MissingTiles>,
}

/// The tiles that were needed but have no file.
#[derive(Default)]
struct MissingTiles {
    among_the_files: BTreeSet<[i64; 2]>,
    is_beyond_the_files: bool,
}

fn store_error(error: std::io::Error) -> Error {
    Error::write(&std::env::temp_dir(), error)
}

impl NumberedTiles {
    pub fn new(grid: TileGrid, base: Option<Fractal>, cell_m: f64) -> Result<Self> {
        let none = Rect { first: I64Vec2::MAX, end: I64Vec2::MIN };
        let indices = grid
            .files
            .keys()
            .map(|&index| I64Vec2::from(index))
            .fold(none, |all, index| Rect { first: all.first.min(index), end: all.end.max(index + 1) });
        let (relief_m, [low_m, high_m]) = (base.as_ref().map_or(0.0, |ground| ground.relief_m), grid.range_m);
        let mut layout = Layout::endless(cell_m, low_m.min(0.0), high_m.max(relief_m as f32))?;
        let [south_west, north_east] =
            [indices.first, indices.end - 1].map(|index| grid.tiling.rect_of(index));
        layout.home = match &base {
            Some(fractal) => fractal.layout()?.home,
            None => (
                south_west.first.min(north_east.first).as_dvec2(),
                (south_west.end.max(north_east.end) - 1).as_dvec2(),
            ),
        };
        let decoded = grid.files.keys().map(|&index| (index, Mutex::default())).collect();
        let store = LevelStore::new().map_err(store_error)?;
        Ok(Self { grid, base, layout, indices, store, decoded, missing: Mutex::default() })
    }

    /// Returns the indices of the tiles that affect a region, allowing for the filter width of its level.
    fn indices_under(&self, region: &Region) -> Rect {
        let Region { level, rect, .. } = *region;
        let own = Rect { first: rect.first << level, end: ((rect.end - 1) << level) + 1 };
        self.grid.tiling.indices_in(own.grown((1 << level) - 1))
    }

    fn read_base(&self, level: u32, rect: Rect) -> Result<Field> {
        let Some(fractal) = &self.base else { return Ok(Field::filled(rect, 0.0)) };
        Ok(Field { rect, values: fractal.read(&Region::new(&self.layout.grid, level, rect))? })
    }

    /// Returns the stored levels of a tile, and decodes its file on first use.
    fn levels_of(&self, index: I64Vec2) -> Result<Arc<TileLevels>> {
        let mut kept = lock(&self.decoded[&index.to_array()]);
        if let Some(levels) = &*kept {
            return Ok(levels.clone());
        }
        let mut heights = self.grid.decode(index)?;
        // A sample on a shared edge belongs to the eastern tile, or else to the northern one.
        for other in
            self.grid.present(Rect::square(index - 1, 3)).filter(|other| other.to_array() > index.to_array())
        {
            if let Some(shared) = heights.rect.overlap(self.grid.tiling.rect_of(other)) {
                heights.combine(&Field::filled(shared, f32::NAN), |_, none| none);
            }
        }
        let base = self.read_base(0, heights.rect)?;
        Ok(kept.insert(Arc::new(self.store.insert(heights, base).map_err(store_error)?)).clone())
    }

    /// Gives notices for the tiles among `indices` that have no file.
    fn note_missing(&self, indices: Rect) {
        let (mut missing, name) =
            (lock(&self.missing), |index| self.grid.pattern.path_at(index).display().to_string());
        let among = indices.overlap(self.indices);
        let gaps = among
            .into_iter()
            .flat_map(Rect::points)
            .filter(|at| !self.grid.files.contains_key(&at.to_array()));
        for index in gaps {
            match missing.among_the_files.len() {
                count if count > MAX_NAMED_IN_NOTICES => break,
                _ if !missing.among_the_files.insert(index.into()) => {}
                MAX_NAMED_IN_NOTICES => {
                    self.grid.add_notice("more tiles are missing, and are flat at zero too".to_owned())
                }
                _ => self.grid.add_notice(format!("{} is missing, so it is flat at zero", name(index))),
            }
        }
        if among != Some(indices) && !std::mem::replace(&mut missing.is_beyond_the_files, true) {
            let corner =
                if indices.first.cmplt(self.indices.first).any() { indices.first } else { indices.end - 1 };
            let nearest =
                corner.clamp(self.indices.first - 1, self.indices.end).clamp(indices.first, indices.end - 1);
            let name = name(nearest);
            self.grid
                .add_notice(format!("{name} is missing, as is all around the tiles, so it is flat at zero"));
        }
    }
}

impl Source for NumberedTiles {
    fn layout(&self) -> Result<Layout> {
        Ok(self.layout.clone())
    }

    fn read(&self, region: &Region) -> Result<Vec<f32>> {
        let (indices, Region { level, rect, .. }) = (self.indices_under(region), *region);
        if self.base.is_none() {
            self.note_missing(indices);
        }
        let mut heights =
            if level == 0 { Field::filled(rect, f32::NAN) } else { self.read_base(level, rect)? };
        let [low_m, high_m] = self.layout.range_m;
        for index in self.grid.present(indices) {
            match self.store.read(&*self.levels_of(index)?, level, rect).map_err(store_error)? {
                // `f32::max` returns whichever operand is not NaN.
                Some(own) if level == 0 => heights.combine(&own, f32::max),
                Some(difference) => heights.combine(&difference, |height, difference| height + difference),
                None => {}
            }
        }
        if heights.values.iter().any(|height| height.is_nan()) {
            heights.combine(
                &self.read_base(0, rect)?,
                |height, ground| if height.is_nan() { ground } else { height },
            );
        }
        Ok(heights.values.into_iter().map(|height| height.clamp(low_m, high_m)).collect())
    }

    fn departure(&self, region: &Region) -> Departure {
        let max = (MAX_SCANNED_SAMPLES / self.grid.tiling.rect_of(I64Vec2::ZERO).len()).max(4);
        match self.grid.present(self.indices_under(region)).take(max + 1).count() {
            0 if self.base.is_some() => Departure::Typical,
            0 => Departure::AtMost(0.0),
            count if count <= max => Departure::Unknown,
            _ => Departure::AtMost(f32::INFINITY),
        }
    }

    fn notices(&self) -> Vec<String> {
        lock(&self.grid.notices).clone()
    }
}

//! A grid of numbered heightmap files: where each file lies, and how it is decoded.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use glam::{I64Vec2, UVec2};

use crate::source::dataset::Dataset;
use crate::source::field::{Field, Rect};
use crate::source::pattern::TilePattern;
use crate::source::raster::Scratch;
use crate::source::{Import, SampleType, Window, formats};
use crate::storage::InputFile;
use crate::{Error, Result, lock};

/// The limit on a tile's samples along a side, because a file is decoded whole.
const MAX_TILE_SIDE: u32 = 8193;
const MAX_NOTICES: usize = 32;

/// The layout of tiles of one size. A tile's *index* counts east and north, and tile 0,0 has its south-west
/// sample at 0,0.
#[derive(Clone, Copy)]
pub(in crate::source) struct Tiling {
    pub samples: UVec2,
}

impl Tiling {
    /// Returns the distance between tiles, in samples. Tiles of an odd size share their edge samples, as in
    /// game engines. Tiles of an even size abut.
    fn stride(self) -> I64Vec2 {
        (self.samples & !1).as_i64vec2()
    }

    pub fn rect_of(self, index: I64Vec2) -> Rect {
        let (south_west, size) = (index * self.stride(), self.samples.as_i64vec2());
        let first = I64Vec2::new(south_west.x, 1 - south_west.y - size.y);
        Rect { first, end: first + size }
    }

    /// Returns the indices of the tiles that hold any sample of `rect`.
    pub fn indices_in(self, rect: Rect) -> Rect {
        let (min, max) =
            (I64Vec2::new(rect.first.x, 1 - rect.end.y), I64Vec2::new(rect.end.x - 1, -rect.first.y));
        Rect {
            first: (min - self.samples.as_i64vec2()).div_euclid(self.stride()) + 1,
            end: max.div_euclid(self.stride()) + 1,
        }
    }
}

pub(in crate::source) struct TileGrid {
    pub tiling: Tiling,
    /// The path of each tile, by its index.
    pub files: BTreeMap<[i64; 2], PathBuf>,
    /// The lowest and highest height that the files can hold.
    pub range_m: [f32; 2],
    /// Decoding a file may add notices.
    pub notices: Mutex<Vec<String>>,
    pub pattern: TilePattern,
    import: Import,
    /// The sample type of the first file.
    sample_type: SampleType,
    first_notices: Vec<String>,
}

impl TileGrid {
    /// Lists the files, and reads the header of the first. Returns `None` if there are no files.
    pub fn open(pattern: TilePattern, import: &Import) -> Result<Option<Self>> {
        let files = pattern.files()?;
        // An unreadable file is an error only once it is needed, unless no file can be read.
        let mut datasets = files.values().map(|path| read_header(path, import));
        let Some(first) = datasets.next() else { return Ok(None) };
        let first = first.or_else(|error| datasets.find_map(Result::ok).ok_or(error))?;
        let UVec2 { x, y } = first.samples;
        if x.min(y) < 2 || x.max(y) > MAX_TILE_SIDE {
            let cause =
                format!("it has {x} x {y} samples, and a tile must have from 2 to {MAX_TILE_SIDE} a side");
            return Err(Error::read(&first.path, cause));
        }
        let name = first.path.file_name().unwrap_or_default().display();
        let unused_georeferencing = first
            .is_georeferenced
            .then(|| "its number places it, and its georeferencing is not used".to_owned());
        let notices = first
            .notices
            .iter()
            .chain(&unused_georeferencing)
            .map(|notice| format!("{name}: {notice}"))
            .collect();
        let (tiling, range_m, import) = (Tiling { samples: first.samples }, first.range_m, import.clone());
        let (sample_type, first_notices) = (first.sample_type, first.notices);
        let mut grid = Self {
            tiling,
            files,
            range_m,
            notices: Mutex::new(notices),
            pattern,
            import,
            sample_type,
            first_notices,
        };
        if grid.pattern.y_grows_south.is_none() && grid.joins_better_southward() {
            grid.pattern.y_grows_south = Some(true);
            let notice = "the tiles join up if y counts southward, so it is taken to; {+y} in the pattern changes that";
            grid.add_notice(notice.to_owned());
        }
        if grid.pattern.y_grows_south == Some(true) {
            grid.files = grid.files.into_iter().map(|([x, y], path)| ([x, -y], path)).collect();
        }
        Ok(Some(grid))
    }

    /// Adds a notice, unless it is a repeat or there are `MAX_NOTICES` already.
    pub fn add_notice(&self, notice: String) {
        let mut notices = lock(&self.notices);
        if notices.len() < MAX_NOTICES && !notices.contains(&notice) {
            notices.push(notice);
        }
    }

    /// Returns those of `indices` that have a file, from west to east.
    pub fn present(&self, indices: Rect) -> impl Iterator<Item = I64Vec2> {
        let columns = self.files.range(indices.first.to_array()..[indices.end.x, i64::MIN]);
        columns
            .map(|(&index, _)| I64Vec2::from(index))
            .filter(move |at| (indices.first.y..indices.end.y).contains(&at.y))
    }

    /// Decodes a tile that has a file. Its heights are NaN where it is transparent.
    pub fn decode(&self, index: I64Vec2) -> Result<Field> {
        let path = &self.files[&index.to_array()];
        let (mut dataset, UVec2 { x, y }) = (read_header(path, &self.import)?, self.tiling.samples);
        if dataset.samples != self.tiling.samples {
            let UVec2 { x: columns, y: rows } = dataset.samples;
            return Err(Error::read(
                path,
                format!("it has {columns} x {rows} samples, and another tile has {x} x {y}"),
            ));
        }
        let scratch = Scratch { folder: std::env::temp_dir(), budget: self.import.budget()? };
        let whole = Window::whole(dataset.samples);
        let mut values = dataset.read(dataset.open(&scratch, &whole)?.as_mut(), &whole)?;
        let own = dataset.notices.iter().filter(|notice| !self.first_notices.contains(notice));
        for notice in own.cloned().chain(dataset.bit_depth_notice(self.sample_type)) {
            self.add_notice(format!("{}: {notice}", path.file_name().unwrap_or_default().display()));
        }
        let [low_m, high_m] = self.range_m;
        let rounding_m = 1e-6 * low_m.abs().max(high_m.abs());
        if let Some(height_m) =
            values.iter().find(|&&height_m| (low_m - height_m).max(height_m - high_m) > rounding_m)
        {
            let cause = format!("it has a height of {height_m} m, and the tiles span {low_m} to {high_m} m");
            return Err(Error::read(path, cause));
        }
        if self.import.south_first {
            values = values.rchunks(x as usize).flatten().copied().collect();
        }
        Ok(Field { rect: self.tiling.rect_of(index), values })
    }

    /// Whether the tiles' edges match better if y counts southward. Tools number the rows in either
    /// direction.
    fn joins_better_southward(&self) -> bool {
        let pairs = self.files.keys().filter(|[x, y]| self.files.contains_key(&[*x, y + 1]));
        let is_southward = |&[x, y]: &[i64; 2]| {
            let (lesser, greater) = (self.decode((x, y).into()).ok()?, self.decode((x, y + 1).into()).ok()?);
            let columns = self.tiling.samples.x as usize;
            let gap = |south: &Field, north: &Field| -> f32 {
                let edge = &north.values[north.values.len() - columns..];
                south.values.iter().zip(edge).map(|(a, b)| (a - b).abs().max(0.0)).sum()
            };
            let (northward, southward) = (gap(&lesser, &greater), gap(&greater, &lesser));
            (northward.max(southward) > 4.0 * northward.min(southward)).then_some(southward < northward)
        };
        // Try up to four pairs, because the first may be open sea.
        pairs.clone().step_by(pairs.count().div_ceil(4).max(1)).find_map(is_southward).unwrap_or(false)
    }
}

fn read_header(path: &Path, import: &Import) -> Result<Dataset> {
    let raster = formats::read_single(&InputFile::at(path), import).map_err(|fault| fault.of(path))?;
    Dataset::new(raster, import)
}

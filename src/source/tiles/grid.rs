//! A grid of numbered heightmap files: where each lies, and its heights.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use glam::{I64Vec2, UVec2};

use super::pattern::Pattern;
use crate::source::field::{Field, Rect};
use crate::source::piece::Piece;
use crate::source::spool::Scratch;
use crate::source::{Import, SampleType, Window, formats};
use crate::{Error, Result, lock};

/// Samples along a side. A file is decoded whole.
const MOST_SIDE: u32 = 8193;
const MOST_NOTICES: usize = 32;

/// Where tiles of one size lie. A tile's *place* counts east and north, and that of 0,0 has its
/// south-west sample at 0,0.
#[derive(Clone, Copy)]
pub(in crate::source) struct Tiling {
    pub samples: UVec2,
}

impl Tiling {
    /// Tiles of an odd size share their edge samples, as game engines have them. The others abut.
    fn stride(self) -> I64Vec2 {
        (self.samples & !1).as_i64vec2()
    }

    pub fn rect_of(self, place: I64Vec2) -> Rect {
        let (south_west, size) = (place * self.stride(), self.samples.as_i64vec2());
        let first = I64Vec2::new(south_west.x, 1 - south_west.y - size.y);
        Rect { first, end: first + size }
    }

    /// The places of the tiles that have a sample of `rect`.
    pub fn places_in(self, rect: Rect) -> Rect {
        let (least, most) =
            (I64Vec2::new(rect.first.x, 1 - rect.end.y), I64Vec2::new(rect.end.x - 1, -rect.first.y));
        Rect {
            first: (least - self.samples.as_i64vec2()).div_euclid(self.stride()) + 1,
            end: most.div_euclid(self.stride()) + 1,
        }
    }
}

pub(in crate::source) struct TileGrid {
    pub tiling: Tiling,
    /// By place.
    pub files: BTreeMap<[i64; 2], PathBuf>,
    /// What the files' heights can be.
    pub range_m: [f32; 2],
    /// Reading adds to them.
    pub notices: Mutex<Vec<String>>,
    pub pattern: Pattern,
    import: Import,
    /// Of the first file.
    sample_type: SampleType,
    first_notices: Vec<String>,
}

impl TileGrid {
    /// Lists the files, and reads the header of one. `None` if there are none.
    pub fn open(pattern: Pattern, import: &Import) -> Result<Option<Self>> {
        let files = pattern.files()?;
        // A file that cannot be read is an error only once it is needed, unless all are so.
        let mut pieces = files.values().map(|path| piece(path, import));
        let Some(first) = pieces.next() else { return Ok(None) };
        let first = first.or_else(|error| pieces.find_map(Result::ok).ok_or(error))?;
        let UVec2 { x, y } = first.samples;
        if x.min(y) < 2 || x.max(y) > MOST_SIDE {
            let cause =
                format!("it has {x} x {y} samples, and a tile must have from 2 to {MOST_SIDE} a side");
            return Err(Error::read(&first.path, cause));
        }
        let name = first.path.file_name().unwrap_or_default().display();
        let placed =
            first.is_placed.then(|| "its number places it, and its georeferencing is not used".to_owned());
        let notices = first.notices.iter().chain(&placed).map(|notice| format!("{name}: {notice}")).collect();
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
        if grid.pattern.counts_south.is_none() && grid.joins_better_southward() {
            grid.pattern.counts_south = Some(true);
            let notice = "the tiles join up if y counts southward, so it is taken to; {+y} in the pattern changes that";
            grid.tell(notice.to_owned());
        }
        if grid.pattern.counts_south == Some(true) {
            grid.files = grid.files.into_iter().map(|([x, y], path)| ([x, -y], path)).collect();
        }
        Ok(Some(grid))
    }

    /// Once, and only while there are few.
    pub fn tell(&self, notice: String) {
        let mut notices = lock(&self.notices);
        if notices.len() < MOST_NOTICES && !notices.contains(&notice) {
            notices.push(notice);
        }
    }

    /// The places among `places` that have a file, from west to east.
    pub fn present(&self, places: Rect) -> impl Iterator<Item = I64Vec2> {
        let columns = self.files.range(places.first.to_array()..[places.end.x, i64::MIN]);
        columns
            .map(|(&place, _)| I64Vec2::from(place))
            .filter(move |at| (places.first.y..places.end.y).contains(&at.y))
    }

    /// The heights of a tile that is present, with NaN where it is transparent.
    pub fn decode(&self, place: I64Vec2) -> Result<Field> {
        let path = &self.files[&place.to_array()];
        let (mut piece, UVec2 { x, y }) = (piece(path, &self.import)?, self.tiling.samples);
        if piece.samples != self.tiling.samples {
            let UVec2 { x: columns, y: rows } = piece.samples;
            return Err(Error::read(
                path,
                format!("it has {columns} x {rows} samples, and another tile has {x} x {y}"),
            ));
        }
        let mut stored =
            piece.open(&Scratch { folder: std::env::temp_dir(), budget: self.import.budget()? })?;
        let mut values =
            piece.read(stored.as_mut(), &Window { columns: 0..x as usize, rows: 0..y as usize })?;
        let own = piece.notices.iter().filter(|notice| !self.first_notices.contains(notice));
        for notice in own.cloned().chain(piece.doubt_beside(self.sample_type)) {
            self.tell(format!("{}: {notice}", path.file_name().unwrap_or_default().display()));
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
        Ok(Field { rect: self.tiling.rect_of(place), values })
    }

    /// Tools number rows of tiles either way, and the edges of two neighbours tell which.
    fn joins_better_southward(&self) -> bool {
        let pairs = self.files.keys().filter(|[x, y]| self.files.contains_key(&[*x, y + 1]));
        let verdict = |&[x, y]: &[i64; 2]| {
            let (lesser, greater) = (self.decode((x, y).into()).ok()?, self.decode((x, y + 1).into()).ok()?);
            let columns = self.tiling.samples.x as usize;
            let gap = |south: &Field, north: &Field| -> f32 {
                let edge = &north.values[north.values.len() - columns..];
                south.values.iter().zip(edge).map(|(a, b)| (a - b).abs().max(0.0)).sum()
            };
            let (northward, southward) = (gap(&lesser, &greater), gap(&greater, &lesser));
            (northward.max(southward) > 4.0 * northward.min(southward)).then_some(southward < northward)
        };
        // The first pair may be open sea.
        pairs.clone().step_by(pairs.count().div_ceil(4).max(1)).find_map(verdict).unwrap_or(false)
    }
}

fn piece(path: &Path, import: &Import) -> Result<Piece> {
    let rasters = formats::read(path, import).map_err(|fault| fault.of(path))?;
    Piece::new(rasters.into_iter().next().ok_or_else(|| Error::read(path, "it holds no heights"))?, import)
}

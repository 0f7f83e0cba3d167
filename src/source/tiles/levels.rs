//! Stores the levels of each decoded tile file.
//!
//! Level 0 holds the file's heights. Each coarser level holds the difference that the file makes to the base
//! terrain. The differences are filtered on the terrain's own grid as if the file were alone, so those of
//! neighbouring files add up with no seam.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::Mutex;

use crate::lock;
use crate::source::field::{Field, Rect};

/// No view reads a level coarser than this.
const TOP_LEVEL: usize = 32;

/// For each level of one file, its rectangle of samples and their offset in the `LevelStore`.
pub(super) struct TileLevels(Vec<(Rect, u64)>);

/// A temporary file that holds the levels, so that memory does not grow with the number of tiles seen.
pub(super) struct LevelStore(Mutex<File>);

impl LevelStore {
    pub fn new() -> io::Result<Self> {
        tempfile::tempfile().map(Mutex::new).map(Self)
    }

    /// Builds and stores all levels of one file. `heights` has NaN where the file does not apply, and `base`
    /// is the base terrain that the file replaces.
    pub fn insert(&self, heights: Field, mut base: Field) -> io::Result<TileLevels> {
        let mut levels = vec![self.append(&heights)?];
        base.combine(&heights, |ground, height| if height.is_nan() { 0.0 } else { height - ground });
        let mut difference = base;
        drop(heights);
        while levels.len() <= TOP_LEVEL {
            difference = halve(&difference);
            levels.push(self.append(&difference)?);
        }
        Ok(TileLevels(levels))
    }

    fn append(&self, field: &Field) -> io::Result<(Rect, u64)> {
        let mut file = lock(&self.0);
        let offset = file.seek(SeekFrom::End(0))?;
        file.write_all(bytemuck::cast_slice(&field.values)).map(|()| (field.rect, offset))
    }

    /// Reads the part of `wanted` that a file covers on `level`.
    pub fn read(&self, levels: &TileLevels, level: u32, wanted: Rect) -> io::Result<Option<Field>> {
        let Some(&(rect, offset)) = levels.0.get(level as usize) else { return Ok(None) };
        let Some(mut part) = rect.overlap(wanted).map(|shared| Field::filled(shared, 0.0)) else {
            return Ok(None);
        };
        let mut file = lock(&self.0);
        for (row, values) in rect.rows_of(part.rect).zip(part.values.chunks_mut(part.rect.size().x)) {
            file.seek(SeekFrom::Start(offset + 4 * row.start as u64))?;
            file.read_exact(bytemuck::cast_slice_mut(values))?;
        }
        Ok(Some(part))
    }
}

/// Halves the resolution with the pyramid's tent filter, taking samples outside `fine` as 0.
fn halve(fine: &Field) -> Field {
    let rect = Rect { first: fine.rect.first >> 1, end: (fine.rect.end + 2) >> 1 };
    let mut values = Vec::with_capacity(rect.len());
    for y in rect.first.y..rect.end.y {
        let three_rows = fine.cut(Rect {
            first: (2 * rect.first.x - 1, 2 * y - 1).into(),
            end: (2 * rect.end.x, 2 * y + 2).into(),
        });
        let columns = three_rows.rect.size().x;
        let column = |x: usize| {
            three_rows.values[x] + 2.0 * three_rows.values[columns + x] + three_rows.values[2 * columns + x]
        };
        values.extend(
            (1..columns).step_by(2).map(|x| (column(x - 1) + 2.0 * column(x) + column(x + 1)) / 16.0),
        );
    }
    Field { rect, values }
}

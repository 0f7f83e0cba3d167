//! What is kept of a tile file once it is decoded: its heights, and on each coarser level what they
//! add to the ground beneath. Those are filtered on the terrain's own lattice as if the file were
//! alone, so the files' shares simply add up, with no seam.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::Mutex;

use crate::lock;
use crate::source::field::{Field, Rect};

/// No view reads a level above this.
const TOP_LEVEL: usize = 32;

/// For each level, its samples and where they are in the spill.
pub(super) struct Digest(Vec<(Rect, u64)>);

/// A temporary file of digests, so that memory does not grow with the tiles that were seen.
pub(super) struct SpilledLevels(Mutex<File>);

impl SpilledLevels {
    pub fn new() -> io::Result<Self> {
        tempfile::tempfile().map(Mutex::new).map(Self)
    }

    /// `heights` has NaN where the file has no say, and `beneath` is the ground that it replaces.
    pub fn keep(&self, heights: Field, mut beneath: Field) -> io::Result<Digest> {
        let mut levels = vec![self.append(&heights)?];
        beneath.combine(&heights, |ground, height| if height.is_nan() { 0.0 } else { height - ground });
        let mut added = beneath;
        drop(heights);
        while levels.len() <= TOP_LEVEL {
            added = halve(&added);
            levels.push(self.append(&added)?);
        }
        Ok(Digest(levels))
    }

    fn append(&self, field: &Field) -> io::Result<(Rect, u64)> {
        let mut file = lock(&self.0);
        let offset = file.seek(SeekFrom::End(0))?;
        file.write_all(bytemuck::cast_slice(&field.values)).map(|()| (field.rect, offset))
    }

    /// The part of `wanted` that a digest has on `level`.
    pub fn read(&self, digest: &Digest, level: u32, wanted: Rect) -> io::Result<Option<Field>> {
        let Some(&(rect, offset)) = digest.0.get(level as usize) else { return Ok(None) };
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

/// The pyramid's tent filter, with zeros all round.
fn halve(fine: &Field) -> Field {
    let rect = Rect { first: fine.rect.first >> 1, end: (fine.rect.end + 2) >> 1 };
    let mut values = Vec::with_capacity(rect.len());
    for y in rect.first.y..rect.end.y {
        let three = fine.cut(Rect {
            first: (2 * rect.first.x - 1, 2 * y - 1).into(),
            end: (2 * rect.end.x, 2 * y + 2).into(),
        });
        let columns = three.rect.size().x;
        let column =
            |x: usize| three.values[x] + 2.0 * three.values[columns + x] + three.values[2 * columns + x];
        values.extend(
            (1..columns).step_by(2).map(|x| (column(x - 1) + 2.0 * column(x) + column(x + 1)) / 16.0),
        );
    }
    Field { rect, values }
}

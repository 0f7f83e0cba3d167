//! Turns values that arrive in any order into windows, in bounded memory: they are sorted into
//! blocks, which overflow into a temporary file.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use rustc_hash::FxHashMap;

use super::Window;
use super::raster::{Fault, Outcome, Values};
use crate::budget::{Budget, share};

const BLOCK_COLUMNS: usize = 256;
const BLOCK_ROWS: usize = 16;
/// Values held in memory while they arrive, where the budget allows: 48 MB.
const MOST_ARRIVING: usize = 8 << 20;
/// And afterwards, when a mosaic may keep many spools. One web tile fits.
const MOST_RESTING: usize = 1 << 16;

/// What a format may use to turn its file into windows.
#[derive(Clone)]
pub(crate) struct Scratch {
    pub folder: PathBuf,
    pub budget: Budget,
}

/// A sample's place in its block, and its value.
type SpoolEntry = [u8; 6];

#[derive(Default)]
struct SpoolBlock {
    held: Vec<SpoolEntry>,
    /// Each stretch of the file: its offset, and its entries.
    written: Vec<(u64, usize)>,
}

pub(super) struct Spool {
    folder: PathBuf,
    file: Option<File>,
    blocks: FxHashMap<(usize, usize), SpoolBlock>,
    held: usize,
    most_arriving: usize,
}

impl Spool {
    pub fn new(scratch: &Scratch) -> Self {
        let most_arriving = scratch.budget.holds(share::SPOOL, size_of::<SpoolEntry>()).min(MOST_ARRIVING);
        Self {
            folder: scratch.folder.clone(),
            file: None,
            blocks: FxHashMap::default(),
            held: 0,
            most_arriving,
        }
    }

    pub fn put(&mut self, column: usize, row: usize, value: f32) -> Outcome<()> {
        if value.is_nan() {
            return Ok(());
        }
        let [a, b] = ((row % BLOCK_ROWS * BLOCK_COLUMNS + column % BLOCK_COLUMNS) as u16).to_le_bytes();
        let [c, d, e, f] = value.to_le_bytes();
        self.blocks
            .entry((column / BLOCK_COLUMNS, row / BLOCK_ROWS))
            .or_default()
            .held
            .push([a, b, c, d, e, f]);
        self.held += 1;
        self.hold_at_most(self.most_arriving)
    }

    pub fn finish(mut self) -> Outcome<Box<dyn Values>> {
        self.hold_at_most(MOST_RESTING)?;
        Ok(Box::new(self))
    }

    fn hold_at_most(&mut self, most: usize) -> Outcome<()> {
        if self.held <= most {
            Ok(())
        } else {
            self.write_out().map_err(|error| Fault::Scratch(self.folder.clone(), error))
        }
    }

    #[cold]
    fn write_out(&mut self) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile_in(&self.folder)?),
        };
        let mut offset = file.seek(SeekFrom::End(0))?;
        let mut writer = BufWriter::with_capacity(1 << 20, file);
        for block in self.blocks.values_mut().filter(|block| !block.held.is_empty()) {
            let entries = std::mem::take(&mut block.held);
            writer.write_all(entries.as_flattened())?;
            block.written.push((offset, entries.len()));
            offset += size_of_val(&entries[..]) as u64;
        }
        self.held = 0;
        writer.flush()
    }

    fn entries(&self, block: &SpoolBlock) -> io::Result<Vec<SpoolEntry>> {
        let mut entries = block.held.clone();
        for (&(offset, count), mut file) in block.written.iter().zip(self.file.iter().cycle()) {
            let start = entries.len();
            entries.resize(start + count, SpoolEntry::default());
            file.seek(SeekFrom::Start(offset))?;
            file.read_exact(entries[start..].as_flattened_mut())?;
        }
        Ok(entries)
    }
}

impl Values for Spool {
    fn kept_bytes(&self) -> usize {
        self.held * size_of::<SpoolEntry>() + self.blocks.capacity() * 2 * size_of::<SpoolBlock>()
    }

    fn read(&mut self, window: &Window) -> Outcome<Vec<f32>> {
        let mut values = vec![f32::NAN; window.len()];
        for y in window.rows.start / BLOCK_ROWS..window.rows.end.div_ceil(BLOCK_ROWS) {
            for x in window.columns.start / BLOCK_COLUMNS..window.columns.end.div_ceil(BLOCK_COLUMNS) {
                let Some(block) = self.blocks.get(&(x, y)) else { continue };
                for [a, b, value @ ..] in
                    self.entries(block).map_err(|error| Fault::Scratch(self.folder.clone(), error))?
                {
                    let (place, value) = (usize::from(u16::from_le_bytes([a, b])), f32::from_le_bytes(value));
                    let (column, row) =
                        (x * BLOCK_COLUMNS + place % BLOCK_COLUMNS, y * BLOCK_ROWS + place / BLOCK_COLUMNS);
                    if window.columns.contains(&column) && window.rows.contains(&row) {
                        let earlier = std::mem::replace(&mut values[window.index(column, row)], value);
                        if !earlier.is_nan() && earlier != value {
                            let at = format!("column {}, row {} from the north-west", column + 1, row + 1);
                            return Err(format!(
                                "it gives two heights for one point, {earlier} and {value}, at {at}"
                            )
                            .into());
                        }
                    }
                }
            }
        }
        Ok(values)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_come_back_from_the_file_and_from_memory_alike() {
        let folder = tempfile::tempdir().unwrap();
        let mut spool = Spool::new(&Scratch { folder: folder.path().to_owned(), budget: Budget::USUAL });
        for n in (0..600 * 50).map(|n| n * 7919 % (600 * 50)) {
            spool.put(n % 600, n / 600, n as f32).unwrap();
            spool.hold_at_most(7000).unwrap();
        }
        let window = Window { columns: 250..520, rows: 10..40 };
        let expected: Vec<_> =
            (10..40).flat_map(|row| (250..520).map(move |column| (row * 600 + column) as f32)).collect();
        assert!(spool.file.is_some() && spool.held > 0);
        assert_eq!(spool.read(&window).unwrap(), expected);
    }
}

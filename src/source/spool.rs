//! Turns values that arrive in any order into readable windows, in bounded memory. The values are sorted into
//! blocks, which spill to a temporary file.

use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::PathBuf;

use glam::USizeVec2;
use positioned_io::ReadAt;
use rustc_hash::FxHashMap;

use super::Window;
use super::raster::{Fault, Outcome, Scratch, ValueReader};
use crate::budget::share;

const BLOCK: USizeVec2 = USizeVec2::new(256, 16);
/// The most values held in memory while they arrive, if the budget allows. They take 48 MB.
const MAX_BUFFERED_WHILE_WRITING: usize = 8 << 20;
/// The most values held in memory afterwards, when a mosaic may keep many spools. One web tile fits.
const MAX_BUFFERED_WHEN_FINISHED: usize = 1 << 16;
const VALUES_PER_CHECKPOINT: usize = 1 << 14;

/// A sample's index in its block as a `u16`, and then its value as an `f32`.
type SpoolEntry = [u8; 6];

#[inline]
fn entry(column: usize, row: usize, value: f32) -> SpoolEntry {
    let [a, b] = ((row % BLOCK.y * BLOCK.x + column % BLOCK.x) as u16).to_le_bytes();
    let [c, d, e, f] = value.to_le_bytes();
    [a, b, c, d, e, f]
}

#[derive(Default)]
struct SpoolBlock {
    buffered: Vec<SpoolEntry>,
    /// The offset and the number of entries of each run that was spilled to the file.
    spilled: Vec<(u64, usize)>,
}

pub(super) struct Spool {
    folder: PathBuf,
    file: Option<File>,
    blocks: Vec<SpoolBlock>,
    /// The index in `blocks` of each block's column and row.
    indices: FxHashMap<USizeVec2, usize>,
    /// The last of those that a value went to. The next value mostly goes there too.
    latest: (USizeVec2, usize),
    buffered: usize,
    max_buffered: usize,
}

impl Spool {
    pub fn new(scratch: &Scratch) -> Self {
        let max_buffered = scratch
            .budget
            .capacity_for(share::SPOOL, size_of::<SpoolEntry>())
            .min(MAX_BUFFERED_WHILE_WRITING);
        Self {
            folder: scratch.folder.clone(),
            file: None,
            blocks: Vec::new(),
            indices: FxHashMap::default(),
            latest: (USizeVec2::MAX, 0),
            buffered: 0,
            max_buffered,
        }
    }

    #[inline]
    pub fn put(&mut self, column: usize, row: usize, value: f32) -> Outcome<()> {
        if value.is_nan() {
            return Ok(());
        }
        self.buffer_of(column, row).push(entry(column, row, value));
        self.buffered += 1;
        // A format that is decoded whole spends its time here, long before any progress is reported.
        if self.buffered.is_multiple_of(VALUES_PER_CHECKPOINT) {
            Fault::checkpoint()?;
        }
        self.spill_if_over(self.max_buffered)
    }

    /// Puts `values` along a row, from `column` on. It is quicker than putting each.
    #[cfg(feature = "las")]
    pub fn put_row(&mut self, mut column: usize, row: usize, mut values: &[f32]) -> Outcome<()> {
        while let Some(run) =
            values.split_off(..values.len().min(BLOCK.x - column % BLOCK.x)).filter(|run| !run.is_empty())
        {
            let buffered = self.buffer_of(column, row);
            let (before, given) = (buffered.len(), (column..).zip(run).filter(|(_, value)| !value.is_nan()));
            buffered.reserve(run.len());
            buffered.extend(given.map(|(column, &value)| entry(column, row, value)));
            let added = buffered.len() - before;
            (self.buffered, column) = (self.buffered + added, column + run.len());
        }
        self.spill_if_over(self.max_buffered)
    }

    #[inline]
    fn buffer_of(&mut self, column: usize, row: usize) -> &mut Vec<SpoolEntry> {
        let at = USizeVec2::new(column / BLOCK.x, row / BLOCK.y);
        if self.latest.0 != at {
            self.latest = (at, *self.indices.entry(at).or_insert(self.blocks.len()));
            self.blocks.resize_with(self.indices.len(), SpoolBlock::default);
        }
        &mut self.blocks[self.latest.1].buffered
    }

    pub fn finish(mut self) -> Outcome<Box<dyn ValueReader>> {
        self.spill_if_over(MAX_BUFFERED_WHEN_FINISHED)?;
        Ok(Box::new(self))
    }

    #[inline]
    fn spill_if_over(&mut self, max: usize) -> Outcome<()> {
        if self.buffered <= max {
            Ok(())
        } else {
            self.spill().map_err(|error| Fault::Scratch(self.folder.clone(), error))
        }
    }

    #[cold]
    fn spill(&mut self) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile_in(&self.folder)?),
        };
        let mut offset = file.seek(SeekFrom::End(0))?;
        let mut writer = BufWriter::with_capacity(1 << 20, file);
        for block in self.blocks.iter_mut().filter(|block| !block.buffered.is_empty()) {
            let entries = std::mem::take(&mut block.buffered);
            writer.write_all(entries.as_flattened())?;
            block.spilled.push((offset, entries.len()));
            offset += size_of_val(&entries[..]) as u64;
        }
        self.buffered = 0;
        writer.flush()
    }

    /// Calls `visit` with each value in `window` and its index there. A sample may have many values.
    pub fn for_each_in(&self, window: &Window, mut visit: impl FnMut(usize, f32)) -> Outcome<()> {
        let mut run = Vec::new();
        for at in window.blocks_touched(BLOCK).samples() {
            let Some(block) = self.indices.get(&at).map(|&index| &self.blocks[index]) else { continue };
            let mut visit_all = |entries: &[SpoolEntry]| {
                for &[a, b, c, d, e, f] in entries {
                    let index = usize::from(u16::from_le_bytes([a, b]));
                    let (column, row) =
                        (at * BLOCK + USizeVec2::new(index % BLOCK.x, index / BLOCK.x)).into();
                    if window.columns.contains(&column) && window.rows.contains(&row) {
                        visit(window.index(column, row), f32::from_le_bytes([c, d, e, f]));
                    }
                }
            };
            for (&(offset, count), file) in block.spilled.iter().zip(self.file.iter().cycle()) {
                run.resize(count, SpoolEntry::default());
                let read = file.read_exact_at(offset, run.as_flattened_mut());
                read.map_err(|error| Fault::Scratch(self.folder.clone(), error))?;
                visit_all(&run);
            }
            visit_all(&block.buffered);
        }
        Ok(())
    }

    /// The blocks that have values.
    #[cfg(feature = "las")]
    pub fn occupied(&self) -> impl Iterator<Item = Window> {
        self.indices.keys().map(|&at| at * BLOCK).map(|first| Window::new(first, first + BLOCK))
    }
}

impl ValueReader for Spool {
    fn cached_bytes(&self) -> usize {
        self.buffered * size_of::<SpoolEntry>() + self.blocks.capacity() * 2 * size_of::<SpoolBlock>()
    }

    fn read(&mut self, window: &Window) -> Outcome<Vec<f32>> {
        let (mut values, mut conflict) = (vec![f32::NAN; window.len()], None);
        self.for_each_in(window, |index, value| {
            let earlier = std::mem::replace(&mut values[index], value);
            if !earlier.is_nan() && earlier != value {
                conflict.get_or_insert((index, earlier, value));
            }
        })?;
        let Some((index, earlier, value)) = conflict else { return Ok(values) };
        let at =
            window.first() + USizeVec2::new(index % window.columns.len(), index / window.columns.len()) + 1;
        let at = format!("column {}, row {} from the north-west", at.x, at.y);
        Err(format!("it gives two heights for one point, {earlier} and {value}, at {at}").into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::budget::Budget;

    #[test]
    fn values_come_back_from_the_file_and_from_memory_alike() {
        let folder = tempfile::tempdir().unwrap();
        let mut spool = Spool::new(&Scratch { folder: folder.path().to_owned(), budget: Budget::DEFAULT });
        for n in (0..600 * 50).map(|n| n * 7919 % (600 * 50)) {
            spool.put(n % 600, n / 600, n as f32).unwrap();
            spool.spill_if_over(7000).unwrap();
        }
        let window = Window { columns: 250..520, rows: 10..40 };
        let expected: Vec<_> =
            (10..40).flat_map(|row| (250..520).map(move |column| (row * 600 + column) as f32)).collect();
        assert!(spool.file.is_some() && spool.buffered > 0);
        assert_eq!(spool.read(&window).unwrap(), expected);
    }
}

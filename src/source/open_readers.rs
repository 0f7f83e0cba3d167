//! Keeps some of a mosaic's files open between reads, within limits on memory, open files and temporary
//! space.

use lru::LruCache;

use super::raster::ValueReader;
use crate::budget::{Budget, share};

/// It is well under the usual limit for a process.
const MAX_OPEN_FILES: usize = 160;
/// A file is closed once reading has gone this many rows past it. Filling a void may look back a little.
const ROWS_BEHIND: usize = 512;

/// The readers of numbered files, each with a `T` that goes with it.
pub(super) struct OpenReaders<T> {
    files: LruCache<usize, OpenFile<T>>,
    budget: Budget,
}

struct OpenFile<T> {
    details: T,
    reader: Box<dyn ValueReader>,
    /// The row of the mosaic at which the file ends.
    end_row: usize,
}

impl<T> OpenReaders<T> {
    pub fn new(budget: Budget) -> Self {
        Self { files: LruCache::unbounded(), budget }
    }

    /// Returns file `index`, which ends at `end_row` of the mosaic. Opening it may close the least recently
    /// used ones.
    pub fn get_or_open<E>(
        &mut self,
        index: usize,
        end_row: usize,
        open: impl FnOnce() -> Result<(T, Box<dyn ValueReader>), E>,
    ) -> Result<(&T, &mut dyn ValueReader), E> {
        if !self.files.contains(&index) {
            let (details, reader) = open()?;
            self.files.put(index, OpenFile { details, reader, end_row });
            let (mut bytes, max_bytes) = (self.cached_bytes(), self.budget.bytes_for(share::OPEN_FILES));
            while self.files.len() > 1 && (bytes > max_bytes || self.files.len() > MAX_OPEN_FILES) {
                bytes -= self.files.pop_lru().map_or(0, |(_, file)| file.reader.cached_bytes());
            }
        }
        let file = self.files.get_mut(&index).expect("it was opened last");
        Ok((&file.details, file.reader.as_mut()))
    }

    /// Closes the files that lie well above `row`, which frees whatever they were unpacked to.
    pub fn close_above(&mut self, row: usize) {
        let passed = self.files.iter().filter(|(_, file)| file.end_row + ROWS_BEHIND < row);
        for index in Vec::from_iter(passed.map(|(&index, _)| index)) {
            self.files.pop(&index);
        }
    }

    pub fn cached_bytes(&self) -> usize {
        self.files.iter().map(|(_, file)| file.reader.cached_bytes()).sum()
    }
}

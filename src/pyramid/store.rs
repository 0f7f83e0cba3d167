//! Finds the tiles of a pyramid file by key, and appends them during a build.

use std::path::Path;
use std::sync::Arc;

use super::file::{Medium, PyramidFile};
use super::format::{EncodedTile, TileRecord};
use super::lru::TileLru;
use super::{Summary, Tile, TileCache, TileKey};
use crate::Result;

/// How many tile records of a finished file are cached. They take 5 MB.
const MAX_CACHED_RECORDS: usize = 1 << 15;

pub(super) struct Store {
    pub file: PyramidFile,
    /// The records most recently used. While the file is being built there is no `root`, and this holds them
    /// all.
    records: TileLru<TileRecord>,
    root: Option<(TileKey, TileRecord)>,
}

impl Store {
    pub fn new(name: &Path, medium: Box<dyn Medium>) -> Self {
        let records = TileLru::new(usize::MAX);
        Self { file: PyramidFile::new(name, medium), records, root: None }
    }

    /// Marks the file as finished, with its root tile at `offset`. Returns the root's summary.
    pub fn set_root(&mut self, key: TileKey, offset: u64) -> Result<Summary> {
        let record = TileRecord::read(&self.file, key, offset)?;
        self.root = Some((key, record));
        self.records.set_capacity(MAX_CACHED_RECORDS);
        Ok(record.summary)
    }

    /// Finds a tile's record. The file has no index: each header holds the offsets of the tile's children, so
    /// the search goes down from the nearest cached ancestor.
    pub fn record(&self, key: TileKey) -> Result<Option<TileRecord>> {
        let (parent, quadrant) = key.parent();
        match (self.records.get(key), self.root) {
            (known @ Some(_), _) | (known, None) => Ok(known),
            (None, Some((root, record))) if key.level >= root.level => Ok((key == root).then_some(record)),
            (None, Some(_)) => (self.record(parent)?.and_then(|parent| parent.child(quadrant)))
                .map(|offset| {
                    self.records.get_or_try_insert(key, || TileRecord::read(&self.file, key, offset))
                })
                .transpose(),
        }
    }

    pub fn tile(&self, key: TileKey, tiles: &TileCache) -> Result<Option<Arc<Tile>>> {
        self.record(key)?
            .map(|record| tiles.get_or_try_insert(key, || record.read_tile(&self.file).map(Arc::new)))
            .transpose()
    }

    pub fn append(&self, encoded: EncodedTile, tiles: &TileCache) -> Result<()> {
        self.records.put(encoded.key, encoded.record_at(self.file.write_at(None, &encoded.bytes)?));
        tiles.put(encoded.key, Arc::new(encoded.tile));
        Ok(())
    }
}

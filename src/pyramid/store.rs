//! A pyramid's file.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::format::{Packed, Record};
use super::recent::Recent;
use super::{Summary, Tile, TileKey};
use crate::{Error, Result, lock};

/// Kept of a file that is whole: 5 MB.
const MOST_RECORDS: usize = 1 << 15;

/// A file, or memory that stands in for one.
pub(crate) trait Medium: Read + Write + Seek + Send {}

impl<T: Read + Write + Seek + Send> Medium for T {}

pub(super) struct Store {
    name: PathBuf,
    medium: Mutex<Box<dyn Medium>>,
    /// Those lately met. With no `root`, the file is being built, and they are all there are.
    records: Recent<Record>,
    root: Option<(TileKey, Record)>,
    pub on_damage: Option<Box<dyn Fn() -> String + Send + Sync>>,
}

impl Store {
    pub fn new(name: &Path, medium: Box<dyn Medium>) -> Self {
        let records = Recent::new(usize::MAX);
        Self { name: name.to_owned(), medium: Mutex::new(medium), records, root: None, on_damage: None }
    }

    pub fn set_root(&mut self, key: TileKey, offset: u64) -> Result<Summary> {
        let record = Record::read(self, key, offset)?;
        self.root = Some((key, record));
        self.records.set_capacity(MOST_RECORDS);
        Ok(record.summary)
    }

    /// Each entry holds the offsets of its children, so a tile is found by way of its ancestors.
    pub fn record(&self, key: TileKey) -> Result<Option<Record>> {
        let (parent, quadrant) = key.parent();
        match (self.records.get(key), self.root) {
            (known @ Some(_), _) | (known, None) => Ok(known),
            (None, Some((root, record))) if key.level >= root.level => Ok((key == root).then_some(record)),
            (None, Some(_)) => (self.record(parent)?.and_then(|parent| parent.child(quadrant)))
                .map(|offset| self.records.get_or_make(key, || Record::read(self, key, offset)))
                .transpose(),
        }
    }

    pub fn tile(&self, key: TileKey, tiles: &Recent<Arc<Tile>>) -> Result<Option<Arc<Tile>>> {
        self.record(key)?
            .map(|record| tiles.get_or_make(key, || record.read_tile(self).map(Arc::new)))
            .transpose()
    }

    pub fn append(&self, packed: Packed, tiles: &Recent<Arc<Tile>>) -> Result<()> {
        self.records.put(packed.key, packed.record_at(self.write_at(None, &packed.bytes)?));
        tiles.put(packed.key, Arc::new(packed.tile));
        Ok(())
    }

    pub fn read_at(&self, offset: u64, count: usize) -> Result<Vec<u8>> {
        let (mut medium, mut bytes) = (lock(&self.medium), vec![0; count]);
        match medium.seek(SeekFrom::Start(offset)).and_then(|_| medium.read_exact(&mut bytes)) {
            Ok(()) => Ok(bytes),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                Err(self.unreadable("the file ends too early: it is truncated"))
            }
            Err(error) => Err(Error::read(&self.name, error)),
        }
    }

    /// With no offset, at the end. Returns the offset.
    pub fn write_at(&self, offset: Option<u64>, bytes: &[u8]) -> Result<u64> {
        let mut medium = lock(&self.medium);
        let offset = medium.seek(offset.map_or(SeekFrom::End(0), SeekFrom::Start));
        offset
            .and_then(|offset| medium.write_all(bytes).map(|()| offset))
            .map_err(|error| Error::write(&self.name, error))
    }

    pub fn damaged(&self, part: &str) -> Error {
        self.unreadable(&format!("it is damaged: {part} fails its checksum"))
    }

    pub fn unreadable(&self, cause: &str) -> Error {
        let remedy = self.on_damage.as_ref().map(|action| action());
        Error::read(&self.name, format_args!("{cause}{}", remedy.unwrap_or_default()))
    }
}

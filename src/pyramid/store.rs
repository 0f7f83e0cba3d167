//! A pyramid's file, and those of its tiles that were lately used.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use lru::LruCache;
use rustc_hash::FxHashMap;

use super::format::{Packed, Record};
use super::{Summary, Tile, TileKey};
use crate::{Error, Result};

/// 256 MiB of tiles.
const MOST_RESIDENT: NonZeroUsize = NonZeroUsize::new(1000).unwrap();

/// A file, or memory that stands in for one.
pub(crate) trait Medium: Read + Write + Seek + Send {}

impl<T: Read + Write + Seek + Send> Medium for T {}

pub(super) struct Store {
    name: PathBuf,
    medium: Mutex<Box<dyn Medium>>,
    /// Those met so far. With no `root`, the file is being built, and they are all there are.
    records: Mutex<FxHashMap<TileKey, Record>>,
    root: Option<TileKey>,
    tiles: Mutex<LruCache<TileKey, Arc<Tile>>>,
    pub on_damage: Option<Box<dyn Fn() -> String + Send + Sync>>,
}

/// Each holder leaves its data whole, so a panic elsewhere is no reason to refuse it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Store {
    pub fn new(name: &Path, medium: Box<dyn Medium>) -> Self {
        let tiles = Mutex::new(LruCache::new(MOST_RESIDENT));
        Self {
            name: name.to_owned(),
            medium: Mutex::new(medium),
            records: Mutex::default(),
            root: None,
            tiles,
            on_damage: None,
        }
    }

    pub fn set_root(&mut self, key: TileKey, offset: u64) -> Result<Summary> {
        let record = Record::read(self, key, offset)?;
        lock(&self.records).insert(key, record);
        self.root = Some(key);
        Ok(record.summary)
    }

    /// Each entry holds the offsets of its children, so a tile is found by way of its ancestors.
    pub fn record(&self, key: TileKey) -> Result<Option<Record>> {
        let known = lock(&self.records).get(&key).copied();
        if known.is_some() || self.root.is_none_or(|root| key.level >= root.level) {
            return Ok(known);
        }
        let (parent, quadrant) = key.parent();
        let Some(offset) = self.record(parent)?.and_then(|parent| parent.child(quadrant)) else {
            return Ok(None);
        };
        let record = Record::read(self, key, offset)?;
        lock(&self.records).insert(key, record);
        Ok(Some(record))
    }

    pub fn tile(&self, key: TileKey) -> Result<Option<Arc<Tile>>> {
        if let Some(tile) = lock(&self.tiles).get(&key) {
            return Ok(Some(tile.clone()));
        }
        let Some(record) = self.record(key)? else { return Ok(None) };
        let tile = Arc::new(record.read_tile(self)?);
        lock(&self.tiles).put(key, tile.clone());
        Ok(Some(tile))
    }

    pub fn append(&mut self, packed: Packed) -> Result<()> {
        let record = packed.record_at(self.write_at(None, &packed.bytes)?);
        lock(&self.records).insert(packed.key, record);
        lock(&self.tiles).put(packed.key, Arc::new(packed.tile));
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

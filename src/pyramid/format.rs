//! The bytes of a pyramid file, as docs/pyramids.md lays them out.

use bytemuck::{Pod, Zeroable};
use glam::DAffine2;
use serde::{Deserialize, Serialize};

use super::store::Store;
use super::{Bounds, Summary, Tile, TileKey, codec};
use crate::Result;
use crate::geo::{Crs, Definition, Grid};

const _: () = assert!(cfg!(target_endian = "little"), "the file's structs are written as they lie in memory");

pub(crate) const MAGIC: [u8; 12] = *b"\x89RIDGELIGHT\n";
pub(crate) const VERSION: u32 = 1;
const MOST_DESCRIPTION_BYTES: u32 = 1 << 24;
const HAS_HOLES: u32 = 1;
const HAS_RIM: u32 = 2;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Header {
    magic: [u8; 12],
    version: u32,
    root: u64,
    /// The description ends the file.
    description: u64,
    description_bytes: u32,
    description_checksum: u32,
    reserved: u32,
    checksum: u32,
}

#[derive(Serialize, Deserialize)]
struct Description {
    samples: [u32; 2],
    transform: [f64; 6],
    unit_m: f64,
    crs: Option<Definition>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    unread_crs: Option<Definition>,
    notices: Vec<String>,
}

/// What precedes each tile's samples.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Entry {
    index: [i64; 2],
    children: [u64; 4],
    level: i32,
    flags: u32,
    low_m: f32,
    high_m: f32,
    error_m: f32,
    sample_bytes: u32,
    sample_checksum: u32,
    checksum: u32,
}

/// An entry that was checked, and its place in the file.
#[derive(Clone, Copy)]
pub(super) struct Record {
    pub offset: u64,
    pub summary: Summary,
    entry: Entry,
}

/// A tile that is ready to be written.
pub(super) struct Packed {
    pub key: TileKey,
    pub tile: Tile,
    pub bytes: Vec<u8>,
    summary: Summary,
    entry: Entry,
}

/// Of a struct that ends in its own checksum.
fn checksum_of<T: Pod>(value: &T) -> u32 {
    crc32fast::hash(&bytemuck::bytes_of(value)[..size_of::<T>() - 4])
}

impl Packed {
    /// `children` are offsets in reading order, with 0 for none.
    pub fn new(key: TileKey, summary: Summary, tile: Tile, children: [u64; 4]) -> Self {
        let samples = codec::encode(&tile);
        let mut entry = Entry {
            index: key.index.to_array(),
            children,
            level: key.level,
            flags: u32::from(summary.has_holes) * HAS_HOLES + u32::from(summary.has_rim) * HAS_RIM,
            low_m: summary.bounds.low_m,
            high_m: summary.bounds.high_m,
            error_m: summary.error_m,
            sample_bytes: samples.len() as u32,
            sample_checksum: crc32fast::hash(&samples),
            checksum: 0,
        };
        entry.checksum = checksum_of(&entry);
        Self { key, tile, bytes: [bytemuck::bytes_of(&entry), &samples].concat(), summary, entry }
    }

    pub fn record_at(&self, offset: u64) -> Record {
        Record { offset, summary: self.summary, entry: self.entry }
    }
}

impl Record {
    pub fn read(store: &Store, key: TileKey, offset: u64) -> Result<Self> {
        let entry: Entry = bytemuck::pod_read_unaligned(&store.read_at(offset, size_of::<Entry>())?);
        let Entry { low_m, high_m, error_m, flags, .. } = entry;
        let is_sound = (entry.checksum, entry.level, entry.index)
            == (checksum_of(&entry), key.level, key.index.to_array())
            && [high_m - low_m, error_m].iter().all(|size_m| (0.0..1e10).contains(size_m))
            && entry.sample_bytes <= codec::MOST_BYTES;
        let summary = Summary {
            has_holes: flags & HAS_HOLES != 0,
            has_rim: flags & HAS_RIM != 0,
            ..Summary::whole(Bounds { low_m, high_m }, error_m)
        };
        is_sound.then_some(Self { offset, summary, entry }).ok_or_else(|| store.damaged("a tile's entry"))
    }

    pub fn child(&self, quadrant: usize) -> Option<u64> {
        Some(self.entry.children[quadrant]).filter(|&offset| offset != 0)
    }

    pub fn read_tile(&self, store: &Store) -> Result<Tile> {
        let bytes =
            store.read_at(self.offset + size_of::<Entry>() as u64, self.entry.sample_bytes as usize)?;
        let is_sound = crc32fast::hash(&bytes) == self.entry.sample_checksum;
        is_sound.then(|| codec::decode(&bytes)).flatten().ok_or_else(|| store.damaged("a tile"))
    }
}

/// Until `write_head`, the file is not recognised as a pyramid.
pub(super) fn reserve_head(store: &Store) -> Result<()> {
    store.write_at(None, bytemuck::bytes_of(&Header::zeroed())).map(drop)
}

pub(super) fn write_head(store: &Store, grid: &Grid, notices: &[String], root: u64) -> Result<()> {
    let description = Description {
        samples: grid.samples().to_array(),
        transform: grid.transform().to_cols_array(),
        unit_m: grid.unit_m(),
        crs: grid.crs().map(|crs| crs.definition.clone()),
        unread_crs: grid.unread_crs.clone(),
        notices: notices.to_vec(),
    };
    let json = serde_json::to_vec(&description).expect("a description is plain data");
    let mut header = Header {
        magic: MAGIC,
        version: VERSION,
        root,
        description: store.write_at(None, &json)?,
        description_bytes: json.len() as u32,
        description_checksum: crc32fast::hash(&json),
        ..Header::zeroed()
    };
    header.checksum = checksum_of(&header);
    store.write_at(Some(0), bytemuck::bytes_of(&header)).map(drop)
}

/// The grid, the notices and the root's offset.
pub(super) fn read_head(store: &Store) -> Result<(Grid, Vec<String>, u64)> {
    let header: Header = bytemuck::pod_read_unaligned(&store.read_at(0, size_of::<Header>())?);
    if header.magic != MAGIC {
        return Err(store.unreadable("it is not a pyramid, or its header is damaged"));
    }
    if header.version > VERSION {
        let version = header.version;
        return Err(store.unreadable(&format!(
            "its format is version {version}, and this ridgelight reads up to {VERSION}: upgrade it"
        )));
    }
    if header.checksum != checksum_of(&header) || header.description_bytes > MOST_DESCRIPTION_BYTES {
        return Err(store.damaged("its header"));
    }
    let json = store.read_at(header.description, header.description_bytes as usize)?;
    let description =
        (crc32fast::hash(&json) == header.description_checksum).then(|| serde_json::from_slice(&json).ok());
    let Description { samples, transform, unit_m, crs, unread_crs, notices } =
        description.flatten().ok_or_else(|| store.damaged("its description"))?;

    let to_xy = DAffine2::from_cols_array(&transform);
    let grid = match crs.map(Crs::new) {
        Some(Ok(crs)) => Grid::georeferenced(samples.into(), to_xy, crs),
        Some(Err(error)) => Err(format!("its CRS is not understood ({error})")),
        None => Grid::flat(samples.into(), to_xy, unit_m),
    };
    let mut grid = grid.map_err(|cause| store.unreadable(&cause))?;
    grid.unread_crs = unread_crs;
    Ok((grid, notices, header.root))
}

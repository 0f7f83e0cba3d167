//! The layout of a pyramid file. docs/pyramids.md specifies it.

use bytemuck::{Pod, Zeroable};
use glam::DAffine2;
use serde::{Deserialize, Serialize};

use super::file::PyramidFile;
use super::{Bounds, Summary, Tile, TileKey, codec};
use crate::Result;
use crate::geo::{Crs, Definition, Grid};

const _: () = assert!(cfg!(target_endian = "little"), "the file's structs are written as they lie in memory");

pub(crate) const MAGIC: [u8; 12] = *b"\x89RIDGELIGHT\n";
pub(crate) const VERSION: u32 = 1;
const MAX_DESCRIPTION_BYTES: u32 = 1 << 24;
const HAS_HOLES: u32 = 1;
const HAS_RIM: u32 = 2;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct FileHeader {
    magic: [u8; 12],
    version: u32,
    root: u64,
    /// The offset of the JSON description, which is the last thing in the file.
    description: u64,
    description_bytes: u32,
    description_checksum: u32,
    reserved: u32,
    checksum: u32,
}

/// The grid and the notices, stored as JSON.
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

/// The header that precedes each tile's compressed samples.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct TileHeader {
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

/// A tile header that has passed its checks, and its offset in the file.
#[derive(Clone, Copy)]
pub(super) struct TileRecord {
    pub offset: u64,
    pub summary: Summary,
    header: TileHeader,
}

/// A tile that is compressed and ready to be appended to the file.
pub(super) struct EncodedTile {
    pub key: TileKey,
    pub tile: Tile,
    pub bytes: Vec<u8>,
    summary: Summary,
    header: TileHeader,
}

/// The checksum of all of a struct but its last four bytes, which store that checksum.
fn checksum_of<T: Pod>(value: &T) -> u32 {
    crc32fast::hash(&bytemuck::bytes_of(value)[..size_of::<T>() - 4])
}

impl EncodedTile {
    /// `children` holds the file offsets of the tile's children in reading order, with 0 for a missing child.
    pub fn new(key: TileKey, summary: Summary, tile: Tile, children: [u64; 4]) -> Self {
        let samples = codec::encode(&tile);
        let mut header = TileHeader {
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
        header.checksum = checksum_of(&header);
        Self { key, tile, bytes: [bytemuck::bytes_of(&header), &samples].concat(), summary, header }
    }

    pub fn record_at(&self, offset: u64) -> TileRecord {
        TileRecord { offset, summary: self.summary, header: self.header }
    }
}

impl TileRecord {
    pub fn read(file: &PyramidFile, key: TileKey, offset: u64) -> Result<Self> {
        let header: TileHeader =
            bytemuck::pod_read_unaligned(&file.read_at(offset, size_of::<TileHeader>())?);
        let TileHeader { low_m, high_m, error_m, flags, .. } = header;
        let is_valid = (header.checksum, header.level, header.index)
            == (checksum_of(&header), key.level, key.index.to_array())
            && [high_m - low_m, error_m].iter().all(|size_m| (0.0..1e10).contains(size_m))
            && header.sample_bytes <= codec::MAX_ENCODED_BYTES;
        let summary = Summary {
            has_holes: flags & HAS_HOLES != 0,
            has_rim: flags & HAS_RIM != 0,
            ..Summary::whole(Bounds { low_m, high_m }, error_m)
        };
        is_valid.then_some(Self { offset, summary, header }).ok_or_else(|| file.damaged("a tile's entry"))
    }

    /// The file offset of a child, or `None` if the child has no data.
    pub fn child(&self, quadrant: usize) -> Option<u64> {
        Some(self.header.children[quadrant]).filter(|&offset| offset != 0)
    }

    pub fn read_tile(&self, file: &PyramidFile) -> Result<Tile> {
        let bytes =
            file.read_at(self.offset + size_of::<TileHeader>() as u64, self.header.sample_bytes as usize)?;
        let is_valid = crc32fast::hash(&bytes) == self.header.sample_checksum;
        is_valid.then(|| codec::decode(&bytes)).flatten().ok_or_else(|| file.damaged("a tile"))
    }
}

/// Writes a header of zeros. The file is not recognised as a pyramid until `write_header` replaces it.
pub(super) fn reserve_header(file: &PyramidFile) -> Result<()> {
    file.write_at(None, bytemuck::bytes_of(&FileHeader::zeroed())).map(drop)
}

pub(super) fn write_header(file: &PyramidFile, grid: &Grid, notices: &[String], root: u64) -> Result<()> {
    let description = Description {
        samples: grid.samples().to_array(),
        transform: grid.transform().to_cols_array(),
        unit_m: grid.unit_m(),
        crs: grid.crs().map(|crs| crs.definition.clone()),
        unread_crs: grid.unread_crs.clone(),
        notices: notices.to_vec(),
    };
    let json = serde_json::to_vec(&description).expect("a description is plain data");
    let mut header = FileHeader {
        magic: MAGIC,
        version: VERSION,
        root,
        description: file.write_at(None, &json)?,
        description_bytes: json.len() as u32,
        description_checksum: crc32fast::hash(&json),
        ..FileHeader::zeroed()
    };
    header.checksum = checksum_of(&header);
    file.write_at(Some(0), bytemuck::bytes_of(&header)).map(drop)
}

/// Reads the file's header and description. Returns the grid, the notices and the root tile's offset.
pub(super) fn read_header(file: &PyramidFile) -> Result<(Grid, Vec<String>, u64)> {
    let header: FileHeader = bytemuck::pod_read_unaligned(&file.read_at(0, size_of::<FileHeader>())?);
    if header.magic != MAGIC {
        return Err(file.unreadable("it is not a pyramid, or its header is damaged"));
    }
    if header.version > VERSION {
        let version = header.version;
        return Err(file.unreadable(&format!(
            "its format is version {version}, and this ridgelight reads up to {VERSION}: upgrade it"
        )));
    }
    if header.checksum != checksum_of(&header) || header.description_bytes > MAX_DESCRIPTION_BYTES {
        return Err(file.damaged("its header"));
    }
    let json = file.read_at(header.description, header.description_bytes as usize)?;
    let description =
        (crc32fast::hash(&json) == header.description_checksum).then(|| serde_json::from_slice(&json).ok());
    let Description { samples, transform, unit_m, crs, unread_crs, notices } =
        description.flatten().ok_or_else(|| file.damaged("its description"))?;

    let to_xy = DAffine2::from_cols_array(&transform);
    let grid = match crs.map(Crs::new) {
        Some(Ok(crs)) => Grid::georeferenced(samples.into(), to_xy, crs),
        Some(Err(error)) => Err(format!("its CRS is not understood ({error})")),
        None => Grid::flat(samples.into(), to_xy, unit_m),
    };
    let mut grid = grid.map_err(|cause| file.unreadable(&cause))?;
    grid.unread_crs = unread_crs;
    Ok((grid, notices, header.root))
}

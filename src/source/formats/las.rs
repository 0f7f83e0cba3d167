//! Reads the header and the points of a LAS or LAZ file, as ASPRS's LAS 1.4 R15 defines them.

use std::io::BufReader;
use std::ops::ControlFlow;

use geotiff_reader::geokeys::GeoKeyDirectory;
use glam::{DVec2, DVec3};
use las::point::Format;

use super::{laz, sidecar};
use crate::geo::{Area, Georeference};
use crate::source::raster::{Fault, Outcome};
use crate::storage::{FileReader, InputFile};

const GROUND: u8 = 2;
const WATER: u8 = 9;
const NOISE: [u8; 2] = [7, 18];
/// The numbers of the records that hold a CRS as WKT, GeoTIFF's three tags, and LAZ's settings.
const RECORD_IDS: [u16; 5] = [2112, 34735, 34736, 34737, 22204];
const MAX_RECORD_BYTES: u64 = 1 << 20;
/// Extended records are few. This bounds the search through a damaged count.
const MAX_RECORDS: u32 = 1000;

/// A point that is neither noise nor withheld.
pub(in crate::source) struct LasPoint {
    pub position: DVec3,
    pub is_ground: bool,
    pub is_water: bool,
    pub is_first_return: bool,
}

pub(in crate::source) struct LasFile {
    pub file: InputFile,
    pub point_count: u64,
    pub first_return_count: u64,
    /// The bounds that the header states.
    pub bounds: Area,
    pub georeference: Georeference,
    scale: DVec3,
    offset: DVec3,
    /// Whether the points have one of the formats from 6 up, with wider classes and return numbers.
    is_extended: bool,
    point_bytes: usize,
    points_at: u64,
    /// LAZ's record, if the points are compressed.
    compression: Option<Vec<u8>>,
}

impl LasFile {
    pub fn open(file: &InputFile) -> Outcome<Self> {
        let bytes = file.open_lazily()?;
        let not_las = |error: las::Error| format!("it is damaged, or not a LAS file ({error})");
        let header = las::raw::Header::read_from(BufReader::new(bytes.clone())).map_err(not_las)?;
        let format = Format::new(header.point_data_record_format).map_err(not_las)?;
        if header.point_data_record_length < format.len() {
            return Err("its points are shorter than their format".into());
        }
        let [wkt, keys, doubles, ascii, compression] = records(&bytes, &header)?;
        let (point_count, first_return_count) = match header.large_file {
            Some(large) if header.number_of_point_records == 0 => {
                (large.number_of_point_records, large.number_of_points_by_return[0])
            }
            _ => (header.number_of_point_records.into(), header.number_of_points_by_return[0].into()),
        };
        let mut las = Self {
            file: file.clone(),
            point_count,
            first_return_count: Some(first_return_count)
                .filter(|count| (1..point_count).contains(count))
                .unwrap_or(point_count),
            bounds: (DVec2::new(header.min_x, header.min_y), DVec2::new(header.max_x, header.max_y)),
            georeference: crs_of(wkt, keys, doubles, ascii),
            scale: DVec3::new(header.x_scale_factor, header.y_scale_factor, header.z_scale_factor),
            offset: DVec3::new(header.x_offset, header.y_offset, header.z_offset),
            is_extended: format.is_extended,
            point_bytes: header.point_data_record_length.into(),
            points_at: header.offset_to_point_data.into(),
            compression: format
                .is_compressed
                .then(|| compression.ok_or("it lacks the record that says how it is compressed"))
                .transpose()?,
        };
        if !(las.scale.is_finite() && las.offset.is_finite()) || las.scale.cmpeq(DVec3::ZERO).any() {
            return Err("its scale or offset is zero, or not a number".into());
        }
        // Not even a regular grid of equal heights compresses to a hundredth of a byte a point.
        let min_bytes = if format.is_compressed {
            point_count / 100
        } else {
            point_count.saturating_mul(las.point_bytes as u64)
        };
        if bytes.slice(las.points_at, min_bytes).is_err() {
            return Err(format!(
                "its header claims {point_count} points, more than its {} bytes hold",
                bytes.len()
            )
            .into());
        }
        sidecar::complete_crs(&mut las.georeference, file)?;
        Ok(las)
    }

    /// Calls `visit` with one batch of records after another, each of about `batch_bytes`.
    pub fn for_each_batch(
        &self,
        batch_bytes: usize,
        mut visit: impl FnMut(&[u8]) -> Outcome<ControlFlow<()>>,
    ) -> Outcome<()> {
        self.file.prefetch().map_err(Fault::Other)?;
        let (bytes, batch_len) = (self.file.open()?, (batch_bytes / self.point_bytes).max(1));
        let mut visit = |records: &[u8]| Fault::checkpoint().and_then(|()| visit(records));
        if let Some(settings) = &self.compression {
            let layout = laz::PointLayout {
                start: self.points_at,
                count: self.point_count,
                bytes_each: self.point_bytes,
            };
            return laz::for_each_batch(bytes, settings, layout, batch_len, visit);
        }
        for first in (0..self.point_count).step_by(batch_len) {
            let len = (self.point_count - first).min(batch_len as u64) as usize;
            if visit(
                &bytes.bytes_at(self.points_at + first * self.point_bytes as u64, len * self.point_bytes)?,
            )?
            .is_break()
            {
                break;
            }
        }
        Ok(())
    }

    /// Decodes a batch of records. Each point that is noise or withheld is `None`.
    pub fn points_in(&self, records: &[u8]) -> impl ExactSizeIterator<Item = Option<LasPoint>> {
        records.chunks_exact(self.point_bytes).map(|record| self.point(record))
    }

    #[inline]
    fn point(&self, record: &[u8]) -> Option<LasPoint> {
        let record: &[u8; 17] = record.first_chunk()?;
        let (class, is_withheld, return_number) = match self.is_extended {
            true => (record[16], record[15] & 4 != 0, record[14] & 15),
            false => (record[15] & 31, record[15] & 128 != 0, record[14] & 7),
        };
        let integer = |axis: usize| f64::from(i32::from_le_bytes(record.as_chunks().0[axis]));
        (!is_withheld && !NOISE.contains(&class)).then(|| LasPoint {
            position: DVec3::new(integer(0), integer(1), integer(2)) * self.scale + self.offset,
            is_ground: class == GROUND,
            is_water: class == WATER,
            is_first_return: return_number <= 1,
        })
    }
}

/// Returns the contents of each of the `RECORD_IDS` that the file has, before its points or after them.
fn records(bytes: &FileReader, header: &las::raw::Header) -> Outcome<[Option<Vec<u8>>; 5]> {
    let mut found = <[_; 5]>::default();
    let extended = header.evlr.map(|evlr| (evlr.start_of_first_evlr, evlr.number_of_evlrs, 8));
    for (mut at, count, len_bytes) in
        [(header.header_size.into(), header.number_of_variable_length_records, 2)].into_iter().chain(extended)
    {
        for _ in 0..count.min(MAX_RECORDS) {
            // A record starts with 2 spare bytes, 16 of its owner's name, its number and its length. 32 bytes
            // of description follow.
            let head = bytes.bytes_at(at, 20 + len_bytes)?;
            let len = head[20..].iter().rev().fold(0, |len, &byte| len << 8 | u64::from(byte));
            let start = at + head.len() as u64 + 32;
            let is_known = [&b"LASF_Projection"[..], b"laszip encoded", b"liblas"]
                .iter()
                .any(|owner| head[2..].starts_with(owner));
            let index = RECORD_IDS.iter().position(|id| id.to_le_bytes() == head[18..20]);
            if let Some(index) = index.filter(|_| is_known && len <= MAX_RECORD_BYTES) {
                found[index] = Some(bytes.bytes_at(start, len as usize)?);
            }
            at = start.saturating_add(len);
        }
    }
    Ok(found)
}

/// WKT counts first. GeoKeys supply what it lacks, which is often the unit of height.
fn crs_of(
    wkt: Option<Vec<u8>>,
    keys: Option<Vec<u8>>,
    doubles: Option<Vec<u8>>,
    ascii: Option<Vec<u8>>,
) -> Georeference {
    let text = |bytes: Option<Vec<u8>>| String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned();
    let doubles: Vec<_> =
        doubles.unwrap_or_default().as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)).collect();
    let keys: Vec<_> =
        keys.unwrap_or_default().as_chunks().0.iter().map(|&bytes| u16::from_le_bytes(bytes)).collect();
    let directory = GeoKeyDirectory::parse(&keys, &doubles, &text(ascii));
    let mut stated = directory.map(|directory| Georeference::from_geokeys(&directory)).unwrap_or_default();
    let wkt = text(wkt);
    let wkt = wkt.trim_matches(|c: char| c.is_whitespace() || "\0'\"".contains(c));
    let from_wkt = Georeference::from_text(wkt);
    if !wkt.is_empty() && (from_wkt.understood().is_ok() || !stated.is_stated()) {
        stated.replace_with(from_wkt);
    }
    stated
}

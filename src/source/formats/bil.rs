//! Reads raw samples that a .hdr describes: ESRI's BIL, BIP, BSQ and FLT, and ENVI's.

use std::collections::HashMap;

use glam::{DAffine2, DVec2, UVec2};

use super::raw::RawLayout;
use super::{band_index, text};
use crate::geo::{Definition, Georeference, north_up};
use crate::source::raster::{Outcome, Raster};
use crate::source::{Import, SampleType};
use crate::storage::InputFile;
use crate::text::number;

/// A header's values, by their keywords in lower case.
struct Keywords(HashMap<String, String>);

/// What both dialects say about the bytes.
struct BandStorage {
    samples: UVec2,
    bands: u64,
    sample_type: SampleType,
    is_big_endian: bool,
    /// `bil`, `bip` or `bsq`.
    interleave: String,
    skipped_bytes: u64,
}

/// Returns `None` for an ENVI file that only GDAL can read: one that is compressed, rotated, or in a
/// projection that it gives in ENVI's own terms.
pub(super) fn read(file: &InputFile, header: &InputFile, import: &Import) -> Outcome<Option<Raster>> {
    let text = text::head(header)?;
    let raster = match text.trim_start().starts_with("ENVI") {
        true => read_envi(file, &Keywords::of_envi(&text), import),
        false => read_esri(file, &Keywords::of_esri(&text), import).map(Some),
    };
    raster.map_err(|fault| fault.within(&header.name()))
}

impl Keywords {
    /// Each line is a keyword and a value.
    fn of_esri(text: &str) -> Self {
        let entry = |line: &str| {
            let mut words = line.split([' ', '\t', '=', ':']).filter(|word| !word.is_empty());
            Some((words.next()?.to_lowercase().replace("centre", "center"), words.next()?.to_owned()))
        };
        Self(text.split(['\r', '\n']).filter_map(entry).collect())
    }

    /// Each line is `keyword = value`, and a value in braces may go on over several lines.
    fn of_envi(mut text: &str) -> Self {
        let mut all = HashMap::new();
        while let Some((before, rest)) = text.split_once('=') {
            let rest = rest.trim_start_matches([' ', '\t']);
            let (value, after) = match rest.strip_prefix('{') {
                Some(list) => list.split_once('}').unwrap_or((list, "")),
                None => rest.split_once(['\r', '\n']).unwrap_or((rest, "")),
            };
            let keyword = before.rsplit(['\r', '\n']).next().unwrap_or_default();
            all.insert(keyword.trim().to_lowercase(), value.trim().to_owned());
            text = after;
        }
        Self(all)
    }

    fn word(&self, keyword: &str) -> Option<String> {
        self.0.get(keyword).map(|value| value.to_lowercase())
    }

    /// The number of the first of `keywords` that is there.
    fn number(&self, keywords: &[&str]) -> Outcome<Option<f64>> {
        let Some((keyword, value)) = keywords.iter().find_map(|own| self.0.get_key_value(*own)) else {
            return Ok(None);
        };
        let not_a_number = || format!("{keyword} is {}, not a number", text::quoted(value.as_bytes()));
        Ok(Some(number(value.as_bytes()).ok_or_else(not_a_number)?))
    }

    fn count(&self, keyword: &str, default: Option<u64>) -> Outcome<u64> {
        match self.number(&[keyword])? {
            Some(count) if count.fract() == 0.0 && (0.0..=f64::from(u32::MAX)).contains(&count) => {
                Ok(count as u64)
            }
            Some(count) => Err(format!("{keyword} cannot be {count}").into()),
            None => Ok(default.ok_or_else(|| format!("it has no {keyword}"))?),
        }
    }

    fn size(&self, columns: &str, rows: &str) -> Outcome<UVec2> {
        Ok(UVec2::new(self.count(columns, None)? as u32, self.count(rows, None)? as u32))
    }
}

impl BandStorage {
    /// Returns the raster of one band. `header` may give the sizes of padded rows.
    fn raster(&self, file: &InputFile, header: &Keywords, band: usize) -> Outcome<Raster> {
        let (size, band, [columns, rows]) =
            (self.sample_type.bytes() as u128, band as u128, self.samples.to_array().map(u128::from));
        let stated =
            |keyword, default| header.count(keyword, Some(0)).map(|bytes| u128::from(bytes).max(default));
        let (bands, band_row) = (u128::from(self.bands), stated("bandrowbytes", columns * size)?);
        let (start, row_stride, sample_stride) = match self.interleave.as_str() {
            "bil" => (band * band_row, stated("totalrowbytes", bands * band_row)?, size),
            "bip" => (band * size, stated("totalrowbytes", bands * columns * size)?, bands * size),
            "bsq" => (band * (rows * band_row + stated("bandgapbytes", 0)?), band_row, size),
            other => return Err(format!("its layout is {other:.20?}, and not BIL, BIP or BSQ").into()),
        };
        let start = start + u128::from(self.skipped_bytes);
        let end =
            start + rows.saturating_sub(1) * row_stride + columns.saturating_sub(1) * sample_stride + size;
        let file_bytes = file.len()?;
        if end > file_bytes.into() {
            let kind = self.sample_type;
            return Err(format!(
                "it claims {columns} x {rows} samples of {kind:?}, more than {file_bytes} bytes hold"
            )
            .into());
        }
        let layout = RawLayout {
            start: start as u64,
            row_stride: row_stride as u64,
            sample_stride: sample_stride as usize,
            ..RawLayout::packed(self.samples.x, self.sample_type, self.is_big_endian)
        };
        let mut raster = layout.raster(file, self.samples);
        // A wrong number of bits or columns would otherwise show only as noise.
        if bands == 1 && u128::from(file_bytes) >= end + row_stride.max(1024) {
            raster.notices.push(format!("its header accounts for only {end} of its {file_bytes} bytes"));
        }
        Ok(raster)
    }
}

fn read_esri(file: &InputFile, header: &Keywords, import: &Import) -> Outcome<Raster> {
    let (samples, no_data) = (header.size("ncols", "nrows")?, header.number(&["nodata_value", "nodata"])?);
    let (bands, is_flt) = (header.count("nbands", Some(1))?, file.extension() == "flt");
    let mut notices = Vec::new();
    let bits_by_size =
        8 * file.len()? / (u64::from(samples.x) * u64::from(samples.y)).saturating_mul(bands).max(1);
    let bits = header.count("nbits", Some(if is_flt { 32 } else { bits_by_size }))?;
    let kind = header.word("pixeltype").and_then(|kind| kind.chars().next());
    let sample_type = match (bits, kind.or(is_flt.then_some('f'))) {
        _ if let Some(given) = import.raw_type => given,
        (32, Some('f')) => SampleType::F32,
        (64, Some('f')) => SampleType::F64,
        (8, Some('s')) => SampleType::I8,
        (8, Some('u') | None) => SampleType::U8,
        (16, Some('u')) => SampleType::U16,
        (16, None) if no_data > Some(i16::MAX.into()) => SampleType::U16,
        // The format's default is unsigned, but GTOPO30, SRTM and many others have signed heights.
        (16, Some('s') | None) => SampleType::I16,
        (32, Some('u')) => SampleType::U32,
        (32, Some('s') | None) => SampleType::I32,
        _ => {
            return Err(
                format!("its samples of {bits} bits are of no known type; --raw-type gives one").into()
            );
        }
    };
    if kind.is_none() && !is_flt && bits > 8 && import.raw_type.is_none() {
        notices.push(format!(
            "its header has no PIXELTYPE, so it is taken as {sample_type:?}; --raw-type changes that"
        ));
    }
    let order = header.word("byteorder");
    if order.is_none() && bits > 8 && !import.big_endian {
        notices.push(
            "its header has no BYTEORDER, so it is taken as little-endian; --big-endian changes that"
                .to_owned(),
        );
    }
    let by_name = Some(file.extension()).filter(|own| ["bip", "bsq"].contains(&own.as_str()));
    let storage = BandStorage {
        samples,
        bands,
        sample_type,
        is_big_endian: import.big_endian || order.is_some_and(|order| order.starts_with(['m', 'b'])),
        interleave: header.word("layout").or(by_name).unwrap_or("bil".to_owned()),
        skipped_bytes: header.count("skipbytes", Some(0))?,
    };
    let mut raster = storage.raster(file, header, band_index(import.band, bands as usize)?)?;
    (raster.to_xy, raster.no_data) = (esri_placement(header, samples)?, no_data);
    raster.notices.extend(notices);
    Ok(raster)
}

fn esri_placement(header: &Keywords, samples: UVec2) -> Outcome<Option<DAffine2>> {
    let pair =
        |x: &[&str], y: &[&str]| Outcome::Ok(header.number(x)?.zip(header.number(y)?).map(DVec2::from));
    let stated_cell = pair(&["xdim", "cellsize", "dx"], &["ydim", "cellsize", "dy"])?;
    let cell = stated_cell.unwrap_or(DVec2::ONE).abs();
    let corner = pair(&["xllcorner"], &["yllcorner"])?.map(|corner| corner + cell / 2.0);
    let south_west = pair(&["xllcenter"], &["yllcenter"])?.or(corner);
    let above = DVec2::Y * (f64::from(samples.y) - 1.0) * cell.y;
    let first = pair(&["ulxmap"], &["ulymap"])?.or(south_west.map(|south_west| south_west + above));
    Ok(first.or(stated_cell.map(|_| above)).map(|first| north_up(first, cell)))
}

fn read_envi(file: &InputFile, header: &Keywords, import: &Import) -> Outcome<Option<Raster>> {
    use SampleType::*;
    let types = [(1, U8), (2, I16), (3, I32), (4, F32), (5, F64), (12, U16), (13, U32), (14, I64), (15, U64)];
    let code = header.count("data type", None)?;
    let stated = types.into_iter().find_map(|(own, kind)| (own == code).then_some(kind));
    let storage = BandStorage {
        samples: header.size("samples", "lines")?,
        bands: header.count("bands", Some(1))?,
        sample_type: import
            .raw_type
            .or(stated)
            .ok_or_else(|| format!("its data type {code} holds no heights"))?,
        is_big_endian: import.big_endian || header.count("byte order", Some(0))? == 1,
        interleave: header.word("interleave").unwrap_or("bsq".to_owned()),
        skipped_bytes: header.count("header offset", Some(0))?,
    };
    let map = header.word("map info").unwrap_or_default();
    let map: Vec<_> = map.split(',').map(str::trim).collect();
    let is_rotated = |item: &&str| {
        item.strip_prefix("rotation").is_some_and(|angle| angle.contains(|c| ('1'..='9').contains(&c)))
    };
    let wkt = header.0.get("coordinate system string").map(|wkt| Georeference::from_text(wkt));
    let Some(georeference) = wkt.or_else(|| envi_crs(&map)) else { return Ok(None) };
    if map.iter().any(is_rotated) || header.count("file compression", Some(0))? != 0 {
        return Ok(None);
    }

    let band = band_index(import.band, storage.bands as usize)?;
    let of_band = |keyword: &str| number(header.0.get(keyword)?.split(',').nth(band)?.trim().as_bytes());
    let numbers: Option<Vec<_>> = map.iter().skip(1).take(6).map(|item| number(item.as_bytes())).collect();
    let to_xy = match numbers.as_deref() {
        // The reference pixel counts from 1, at the outer corner of the first cell.
        Some(&[column, row, x, y, width, height]) => {
            let to_reference = DAffine2::from_translation(1.5 - DVec2::new(column, row));
            Some(north_up(DVec2::new(x, y), DVec2::new(width, height)) * to_reference)
        }
        Some([]) => None,
        _ => return Err("its map info is not a name and six numbers".into()),
    };
    Ok(Some(Raster {
        to_xy,
        georeference,
        no_data: header.number(&["data ignore value"])?,
        scale: Some((
            of_band("data gain values").unwrap_or(1.0),
            of_band("data offset values").unwrap_or(0.0),
        )),
        ..storage.raster(file, header, band)?
    }))
}

/// Returns the CRS of the items of `map info`, if it is WGS 84, one of its UTM zones, or none.
fn envi_crs(map: &[&str]) -> Option<Georeference> {
    let code = match map {
        [] | ["" | "arbitrary", ..] => return Some(Georeference::default()),
        _ if !map.contains(&"wgs-84")
            || map.iter().any(|item| item.ends_with("feet") || item.ends_with("km")) =>
        {
            return None;
        }
        ["geographic lat/lon", ..] => 4326,
        ["utm", _, _, _, _, _, _, zone, hemisphere, ..] => {
            let zone = zone.parse::<u32>().ok().filter(|zone| (1..=60).contains(zone))?;
            zone + if *hemisphere == "south" { 32_700 } else { 32_600 }
        }
        _ => return None,
    };
    Some(Georeference::of(Definition::epsg(code)))
}

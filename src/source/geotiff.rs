//! Heights from a single-band TIFF, placed by its GeoTIFF tags if it has any.

use std::ops::Range;
use std::path::{Path, PathBuf};

use bytemuck::Pod;
use geotiff_reader::crs::CrsInfo;
use geotiff_reader::geokeys::GeoKeyDirectory;
use geotiff_reader::transform::GeoTransform;
use glam::{DAffine2, DVec2, UVec2};
use tiff_reader::{Ifd, TiffError, TiffFile};

use super::{Source, height_or_nan};
use crate::geo::{self, Crs, Grid};
use crate::{Error, Result};

const PIXEL_SCALE: u16 = 33550;
const TIEPOINTS: u16 = 33922;
const TRANSFORMATION: u16 = 34264;
const GEO_KEYS: u16 = 34735;
const GEO_DOUBLES: u16 = 34736;
const GEO_ASCII: u16 = 34737;
const GDAL_NO_DATA: u16 = 42113;

pub(crate) struct GeoTiff {
    path: PathBuf,
    file: TiffFile,
    grid: Grid,
    decode: Decode,
    encoding: Encoding,
    /// What had to be assumed.
    pub notices: Vec<String>,
}

/// Turns native-endian samples of one type into heights.
type Decode = fn(&[u8], Encoding) -> Vec<f32>;

#[derive(Clone, Copy)]
struct Encoding {
    no_data: f64,
    unit_m: f64,
}

impl GeoTiff {
    pub fn open(path: &Path) -> Result<Self> {
        if path.is_dir() {
            return Err(Error::read(path, "it is a folder, not a GeoTIFF"));
        }
        Self::new(path, TiffFile::open(path))
    }

    /// `name` stands for the file in messages.
    pub fn from_bytes(name: &Path, bytes: &[u8]) -> Result<Self> {
        Self::new(name, TiffFile::from_bytes(bytes.to_vec()))
    }

    fn new(path: &Path, file: Result<TiffFile, TiffError>) -> Result<Self> {
        file.map_err(cause)
            .and_then(|file| Self::interpret(path, file))
            .map_err(|cause| Error::read(path, cause))
    }

    fn interpret(path: &Path, file: TiffFile) -> Result<Self, String> {
        let image = file.ifd(0).map_err(cause)?;
        let decode = decoder(image)?;
        let keys = geokeys(image)?;
        let samples = UVec2::new(image.width(), image.height());
        let mut notices = Vec::new();

        let crs = Crs::from_geokeys(&keys).unwrap_or_else(|why| {
            notices.push(format!("its CRS is not understood ({why}), so it is taken as flat, with +Y north"));
            None
        });
        let unit_m = geo::height_unit_m(&keys).unwrap_or_else(|| {
            if crs.as_ref().is_some_and(Crs::is_in_feet) {
                notices.push(
                    "its CRS is in feet, but its heights state no unit and are taken as metres".to_owned(),
                );
            }
            1.0
        });
        let grid = match (placement(image, &keys), crs) {
            (Some(to_xy), Some(crs)) => Grid::georeferenced(samples, to_xy, crs),
            (Some(to_xy), None) => Grid::flat(samples, to_xy, geo::length_unit_m(&keys).unwrap_or(1.0)),
            (None, _) => {
                notices.push("it has no georeferencing, so its cells are taken as 1 m".to_owned());
                Grid::plain(samples, 1.0)
            }
        }?;
        let encoding = Encoding { no_data: no_data(image)?, unit_m };
        Ok(Self { path: path.to_owned(), file, grid, decode, encoding, notices })
    }
}

impl Source for GeoTiff {
    fn grid(&self) -> &Grid {
        &self.grid
    }

    fn read(&self, columns: Range<usize>, rows: Range<usize>) -> Result<Vec<f32>> {
        let bytes = self.file.read_window_bytes(0, rows.start, columns.start, rows.len(), columns.len());
        Ok((self.decode)(&bytes.map_err(|error| Error::read(&self.path, cause(error)))?, self.encoding))
    }
}

fn cause(error: TiffError) -> String {
    match error {
        TiffError::Io(error, _) => error.to_string(),
        TiffError::InvalidMagic | TiffError::UnsupportedVersion(_) => "it is not a TIFF file".to_owned(),
        TiffError::Truncated { .. } | TiffError::OffsetOutOfBounds { .. } => {
            "the file ends too early: it is truncated, or not a TIFF".to_owned()
        }
        other => other.to_string(),
    }
}

fn decoder(image: &Ifd) -> Result<Decode, String> {
    let layout = image.raster_layout().map_err(cause)?;
    if layout.samples_per_pixel != 1 {
        return Err(format!(
            "it has {} bands, as a photograph does; heights are one band",
            layout.samples_per_pixel
        ));
    }
    // TIFF's sample formats are 1 unsigned, 2 signed and 3 floating.
    Ok(match (layout.sample_format, layout.bits_per_sample) {
        (1, 8) => |bytes, encoding| heights::<u8>(bytes, encoding, f64::from),
        (1, 16) => |bytes, encoding| heights::<u16>(bytes, encoding, f64::from),
        (1, 32) => |bytes, encoding| heights::<u32>(bytes, encoding, f64::from),
        (1, 64) => |bytes, encoding| heights::<u64>(bytes, encoding, |sample| sample as f64),
        (2, 8) => |bytes, encoding| heights::<i8>(bytes, encoding, f64::from),
        (2, 16) => |bytes, encoding| heights::<i16>(bytes, encoding, f64::from),
        (2, 32) => |bytes, encoding| heights::<i32>(bytes, encoding, f64::from),
        (2, 64) => |bytes, encoding| heights::<i64>(bytes, encoding, |sample| sample as f64),
        // The tag is decimal text, so it equals the samples only once it is rounded as they were.
        (3, 32) => |bytes, encoding| {
            heights::<f32>(
                bytes,
                Encoding { no_data: (encoding.no_data as f32).into(), ..encoding },
                f64::from,
            )
        },
        (3, 64) => |bytes, encoding| heights::<f64>(bytes, encoding, f64::from),
        (format, bits) => {
            return Err(format!("{bits}-bit samples of TIFF format {format} are not supported"));
        }
    })
}

fn heights<T: Pod>(bytes: &[u8], encoding: Encoding, widen: impl Fn(T) -> f64) -> Vec<f32> {
    let height =
        |value| if value == encoding.no_data { f32::NAN } else { height_or_nan(value * encoding.unit_m) };
    bytes
        .chunks_exact(size_of::<T>())
        .map(|sample| height(widen(bytemuck::pod_read_unaligned(sample))))
        .collect()
}

fn no_data(image: &Ifd) -> Result<f64, String> {
    match text(image, GDAL_NO_DATA).trim() {
        "" => Ok(f64::NAN),
        value => value
            .replace(',', ".")
            .parse()
            .map_err(|_| format!("its no-data value {value:?} is not a number")),
    }
}

fn geokeys(image: &Ifd) -> Result<GeoKeyDirectory, String> {
    let Some(directory) = image.tag(GEO_KEYS).and_then(|tag| tag.value.as_u16_slice()) else {
        return Ok(GeoKeyDirectory::new());
    };
    GeoKeyDirectory::parse(directory, &numbers(image, GEO_DOUBLES), text(image, GEO_ASCII))
        .ok_or_else(|| "its GeoKeys are damaged".to_owned())
}

/// From (column, row) of a sample to X,Y.
fn placement(image: &Ifd, keys: &GeoKeyDirectory) -> Option<DAffine2> {
    let raster_type = CrsInfo::from_geokeys(keys).raster_type_enum();
    let corners = match numbers(image, TRANSFORMATION).first_chunk() {
        Some(matrix) => GeoTransform::from_transformation_matrix_with_raster_type(matrix, raster_type),
        None => {
            let &[x, y] = numbers(image, PIXEL_SCALE).first_chunk()?;
            let tiepoint = *numbers(image, TIEPOINTS).first_chunk()?;
            GeoTransform::from_tiepoint_and_scale_with_raster_type(&tiepoint, &[x, y, 0.0], raster_type)
        }
    };
    Some(DAffine2::from_cols(
        DVec2::new(corners.pixel_width, corners.skew_y),
        DVec2::new(corners.skew_x, corners.pixel_height),
        corners.pixel_to_geo(0.5, 0.5).into(),
    ))
}

fn numbers(image: &Ifd, tag: u16) -> Vec<f64> {
    image.tag(tag).and_then(|tag| tag.value.as_f64_vec()).unwrap_or_default()
}

fn text(image: &Ifd, tag: u16) -> &str {
    image.tag(tag).and_then(|tag| tag.value.as_str()).unwrap_or_default()
}

//! The settings with which a user supplies what elevation files lack, or overrides what they state.

use half::f16;
use num_traits::AsPrimitive;

use crate::budget::Budget;
use crate::error::check_range;
use crate::geo::Georeference;
use crate::storage::DownloadRules;
use crate::units::{FOOT_M, SURVEY_FOOT_M, unit_m};
use crate::url::is_url;
use crate::{Error, Result};

pub(crate) const MAX_ZOOM: u8 = 24;

/// Settings for reading elevation files. The default trusts what the files state.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
#[doc(alias = "ImportOptions")]
pub struct Import {
    /// The CRS: `EPSG:32632`, a PROJ string, WKT, or `none` for flat ground in metres.
    pub crs: Option<String>,
    /// The unit of heights.
    pub z_unit: Option<Unit>,
    /// The stored value that marks no data. NaN means that no value does.
    pub no_data: Option<f64>,
    /// The distance between samples, in metres or in the CRS's unit.
    pub cell_size: Option<f64>,
    /// The heights of an integer type's minimum and maximum, or of a float's 0 and 1.
    pub height_range: Option<(f64, f64)>,
    /// The band or channel that holds heights, counted from 1.
    pub band: Option<u16>,
    /// How a PNG's colours encode heights.
    pub encoding: Option<Encoding>,
    /// A raw file's columns and rows. Without them, the file must be square.
    pub raw_size: Option<(u32, u32)>,
    /// A raw file's sample type. The default is `F32` for `.r32`, and `U16` for the rest.
    pub raw_type: Option<SampleType>,
    /// Whether a raw file has its most significant bytes first.
    pub big_endian: bool,
    /// Whether a raw file or an image with no world file has its southern row first.
    pub south_first: bool,
    /// The height in metres of the gaps between a mosaic's files, such as 0 for missing ocean tiles.
    pub fill_value: Option<f64>,
    /// Whether to fill voids, which are holes in the data, with a smooth surface.
    pub fill_voids: bool,
    /// The radius of the ground's curvature, which overrides the CRS's. Terrain with no CRS then curves too.
    pub planet_radius_m: Option<f64>,
    /// The memory budget in bytes for tiles and working buffers, while importing and
    /// [afterwards](crate::Terrain::set_memory).
    pub memory: Option<u64>,
    /// The west, south, east and north of the only samples to import, in the source's CRS. The rest is not
    /// downloaded, and casts no shadow. Bounds that miss a projected source and could be degrees are taken as
    /// WGS 84.
    pub crop: Option<[f64; 4]>,
    /// Which surface to make of a point cloud. The default is its top.
    pub surface: Option<PointSurface>,
    /// The name of the NetCDF variable that holds heights.
    pub variable: Option<String>,
    /// The zoom at which web tiles are read.
    pub zoom: Option<u8>,
    /// The most bytes to download for one terrain. The default is 2 GiB.
    pub max_download: Option<u64>,
    /// Whether a VRT may name URLs on any server. Otherwise it reaches only the server that it came from.
    pub follow_urls: bool,
    /// The base URL of the Copernicus tiles that `earth` is read from. The default is `RIDGELIGHT_EARTH_URL`,
    /// or else the public bucket.
    pub earth_url: Option<String>,
    /// Whether `crop` is in WGS 84, whatever the source's CRS.
    pub(crate) crop_is_wgs84: bool,
    /// The widest cells that will do. A source that comes in several resolutions is read no finer.
    pub(crate) max_cell_m: Option<f64>,
}

/// A surface that is made of a point cloud.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PointSurface {
    /// The highest point in each cell that is neither noise nor withheld, with buildings and trees.
    #[doc(alias = "DSM")]
    Top,
    /// The mean height of each cell's points of class 2, which is the bare ground. A cell with none takes
    /// the level of any water in it.
    #[doc(alias = "DTM")]
    Ground,
}

/// A unit of height.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unit {
    /// 1 m.
    Metre,
    /// 0.1 m.
    Decimetre,
    /// 0.01 m.
    Centimetre,
    /// 0.001 m.
    Millimetre,
    /// 0.3048 m.
    Foot,
    /// The US survey foot, 1200/3937 m.
    SurveyFoot,
    /// 1,000 m.
    Kilometre,
}

/// A scheme for encoding a height in a pixel's red, green and blue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Encoding {
    /// Mapbox Terrain-RGB: tenths of a metre above -10,000 m.
    TerrainRgb,
    /// Mapzen Terrarium: 256ths of a metre above -32,768 m.
    Terrarium,
    /// The encoding of Japan's Geospatial Information Authority: signed centimetres, with 2^23 for no data.
    Gsi,
}

/// The data type of a stored sample: unsigned, signed or floating-point, and its number of bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs)]
#[doc(alias = "DataType")]
pub enum SampleType {
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F16,
    F32,
    F64,
}

impl Import {
    /// Checks every setting that can be checked without a file. Importing also does this.
    pub fn validate(&self) -> Result<()> {
        self.budget()?;
        let (low, high) = self.height_range.unwrap_or((0.0, 1.0));
        for height in [low, high, self.fill_value.unwrap_or(0.0)] {
            check_range("a height", height, -1e7..=1e7)?;
        }
        check_range("the cell size", self.cell_size.unwrap_or(1.0), 1e-9..=1e7)?;
        check_range("the planet's radius in metres", self.planet_radius_m.unwrap_or(1e5), 1e5..=1e12)?;
        check_range("the band", self.band.unwrap_or(1), 1..=u16::MAX)?;
        check_range("the zoom", self.zoom.unwrap_or(0), 0..=MAX_ZOOM)?;
        let [west, south, east, north] = self.crop.unwrap_or([0.0, 0.0, 1.0, 1.0]);
        if !(west < east && south < north && (east - west + north - south).is_finite()) {
            return Err(Error::Invalid(
                "a crop is west, south, east and north, in that order; across the date line, east is over 180".to_owned(),
            ));
        }
        if self.earth_url.as_ref().is_some_and(|url| !is_url(url.as_ref())) {
            return Err(Error::Invalid("the URL for earth must start with https:// or http://".to_owned()));
        }
        match self.stated_crs().and_then(|stated| stated.understood().err()) {
            Some(why) => Err(Error::Invalid(format!("the CRS given is not understood: {why}"))),
            None => Ok(()),
        }
    }

    pub(crate) fn budget(&self) -> Result<Budget> {
        self.memory.map_or(Ok(Budget::DEFAULT), Budget::new)
    }

    /// Returns a copy with only the settings that can change a height.
    pub(crate) fn of_heights(&self) -> Self {
        let (max_download, follow_urls, earth_url) = Default::default();
        Self { planet_radius_m: None, memory: None, max_download, follow_urls, earth_url, ..self.clone() }
    }

    /// Returns a copy with only the settings that also apply to other sources than the terrain's own.
    pub(crate) fn of_machine(&self) -> Self {
        let Self { memory, max_download, follow_urls, earth_url, .. } = self.clone();
        Self { memory, max_download, follow_urls, earth_url, ..Self::default() }
    }

    pub(crate) fn download_rules(&self) -> DownloadRules {
        DownloadRules { max_bytes: self.max_download, follows_urls: self.follow_urls }
    }

    /// Whether no setting that can change a height is given.
    pub(crate) fn believes_files(&self) -> bool {
        self.of_heights() == Self::default()
    }

    pub(super) fn stated_crs(&self) -> Option<Georeference> {
        self.crs.as_deref().map(parse_stated_crs)
    }
}

/// Parses a CRS as [`Import::crs`] spells it.
pub(super) fn parse_stated_crs(text: &str) -> Georeference {
    if text.eq_ignore_ascii_case("none") { Georeference::default() } else { Georeference::from_text(text) }
}

impl Unit {
    pub(super) fn metres(self) -> f64 {
        match self {
            Self::Kilometre => 1000.0,
            Self::Metre => 1.0,
            Self::Decimetre => 0.1,
            Self::Centimetre => 0.01,
            Self::Millimetre => 0.001,
            Self::Foot => FOOT_M,
            Self::SurveyFoot => SURVEY_FOOT_M,
        }
    }
}

impl std::str::FromStr for Unit {
    type Err = Error;

    /// Parses `km`, `m`, `dm`, `cm`, `mm`, `ft` or `us-ft`, or the unit's name as files and people spell it.
    fn from_str(text: &str) -> Result<Self> {
        use Unit::*;
        [Kilometre, Metre, Decimetre, Centimetre, Millimetre, Foot, SurveyFoot]
            .into_iter()
            .find(|unit| Some(unit.metres()) == unit_m(text))
            .ok_or_else(|| {
                Error::Invalid(format!("{text:?} is not a unit: write km, m, dm, cm, mm, ft or us-ft"))
            })
    }
}

impl SampleType {
    pub(crate) fn bytes(self) -> usize {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    pub(super) fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// Returns the stored values that the ends of `Import::height_range` stand for.
    pub(super) fn value_range(self) -> (f64, f64) {
        let values = 256f64.powi(self.bytes() as i32);
        match self {
            Self::U8 | Self::U16 | Self::U32 | Self::U64 => (0.0, values - 1.0),
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => (-values / 2.0, values / 2.0 - 1.0),
            Self::F16 | Self::F32 | Self::F64 => (0.0, 1.0),
        }
    }

    /// Converts the samples in `bytes`, and appends them to `values`.
    pub(crate) fn decode(self, bytes: &[u8], is_big_endian: bool, values: &mut Vec<f32>) {
        macro_rules! decode {
            ($type:ty) => {{
                let read = if is_big_endian { <$type>::from_be_bytes } else { <$type>::from_le_bytes };
                values.extend(bytes.as_chunks().0.iter().map(|&sample| AsPrimitive::<f32>::as_(read(sample))))
            }};
        }
        match self {
            Self::U8 => decode!(u8),
            Self::I8 => decode!(i8),
            Self::U16 => decode!(u16),
            Self::I16 => decode!(i16),
            Self::U32 => decode!(u32),
            Self::I32 => decode!(i32),
            Self::U64 => decode!(u64),
            Self::I64 => decode!(i64),
            Self::F16 => decode!(f16),
            Self::F32 => decode!(f32),
            Self::F64 => decode!(f64),
        }
    }
}

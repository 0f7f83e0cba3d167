//! The public face of a source and its pyramid.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use crate::pyramid::Pyramid;
use crate::source::{GeoTiff, Memory};
use crate::{Error, Result};

const NO_DATA: &str = "every sample is no-data";

/// A height field, tiled and ready to trace. Clones share the tiles.
#[derive(Clone)]
pub struct Terrain {
    pub(crate) pyramid: Arc<Pyramid>,
    notices: Vec<String>,
}

impl Terrain {
    /// Opens a single-band GeoTIFF: projected, in degrees, or with no CRS.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::from_geotiff(path, GeoTiff::open(path)?)
    }

    /// The built-in sample: 30 km of ridges around Jacksboro, Tennessee.
    pub fn sample() -> Result<Self> {
        let name = Path::new("the built-in sample");
        Self::from_geotiff(name, GeoTiff::from_bytes(name, include_bytes!("../pyramids/jacksboro.tif"))?)
    }

    /// Flat-earth terrain from rows of `columns` heights, `cell_m` apart, with NaN for no data.
    /// The first row is the northern one, and the south-west sample is at 0,0.
    pub fn from_heights(heights_m: &[f32], columns: u32, cell_m: f64) -> Result<Self> {
        let pyramid = Pyramid::build(&Memory::new(heights_m, columns, cell_m)?)?;
        let pyramid = pyramid.ok_or_else(|| Error::Invalid(NO_DATA.to_owned()))?;
        Ok(Self { pyramid: Arc::new(pyramid), notices: Vec::new() })
    }

    fn from_geotiff(path: &Path, source: GeoTiff) -> Result<Self> {
        let pyramid = match Pyramid::build(&source) {
            Err(Error::TooLarge(cause)) => {
                Err(Error::TooLarge(format!("cannot open {}: {cause}", path.display())))
            }
            built => built?.ok_or_else(|| Error::read(path, NO_DATA)),
        }?;
        let notices = source.notices.iter().map(|notice| format!("{}: {notice}", path.display())).collect();
        Ok(Self { pyramid: Arc::new(pyramid), notices })
    }

    /// What had to be assumed about the file, a line each, for showing to its owner.
    pub fn notices(&self) -> impl Iterator<Item = &str> {
        self.notices.iter().map(String::as_str)
    }
}

impl fmt::Debug for Terrain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (samples, bounds) = (self.pyramid.grid().samples(), self.pyramid.bounds());
        f.debug_struct("Terrain").field("samples", &samples).field("bounds", &bounds).finish_non_exhaustive()
    }
}

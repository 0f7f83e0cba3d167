//! An array that a host program holds, which is imported as a file's raster is.

use std::path::Path;
use std::sync::Arc;

use super::raster::{Outcome, Raster, ValueReader};
use super::{Import, SampleType, Window};
use crate::geo::{Georeference, from_geotransform};

/// Takes a window's first column and row and its size. Returns its stored values in row-major order, with NaN
/// where they are masked, or else why it cannot.
pub type ReadArray = dyn Fn([usize; 4]) -> Result<Vec<f32>, String> + Send + Sync;

/// What an array states about itself.
#[derive(Clone)]
pub struct HeightArray {
    /// Columns and rows.
    pub size: [u32; 2],
    /// The type that its values have in the host.
    pub sample_type: SampleType,
    /// GDAL's geotransform.
    pub transform: Option<[f64; 6]>,
    /// Spelled as for `--crs`.
    pub crs: Option<String>,
    /// The stored value that marks no data.
    pub no_data: Option<f64>,
    /// The scale and offset that convert a stored value to a height.
    pub scale: (f64, f64),
    /// The name of the unit of height, which may be empty.
    pub unit: String,
    /// It may be called on any thread, but on one at a time.
    pub read: Arc<ReadArray>,
}

impl HeightArray {
    /// What messages call it.
    pub const NAME: &str = "the array";

    pub(super) fn to_raster(&self, import: &Import) -> Raster {
        let mut georeference = self.crs.as_deref().map(Georeference::from_text).unwrap_or_default();
        georeference.set_height_unit_by_name(&self.unit);
        // An array that has been converted by arithmetic often keeps the attributes that it had before.
        let ((scale, offset), unit) = (self.scale, &self.unit);
        let is_converted =
            import.z_unit.is_none() && georeference.height_unit_m.is_some_and(|unit_m| unit_m != 1.0);
        let notices = [
            (self.scale != (1.0, 0.0)).then(|| format!("its attributes give its values a scale of {scale} and an offset of {offset}")),
            is_converted.then(|| format!("its heights are converted from the unit {unit:.40?} that it states; --z-unit changes that")),
        ];
        let reader = self.clone();
        Raster {
            to_xy: self.transform.map(from_geotransform),
            georeference,
            notices: notices.into_iter().flatten().collect(),
            no_data: self.no_data,
            scale: Some(self.scale),
            ..Raster::new(Path::new(Self::NAME), self.size.into(), self.sample_type, move |_, _| {
                Ok(Box::new(reader.clone()))
            })
        }
    }
}

impl ValueReader for HeightArray {
    fn read(&mut self, window: &Window) -> Outcome<Vec<f32>> {
        let Window { columns, rows } = window;
        match (self.read)([columns.start, rows.start, columns.len(), rows.len()])? {
            values if values.len() == window.len() => Ok(values),
            values => Err(format!("it gave {} values for {} samples", values.len(), window.len()).into()),
        }
    }
}

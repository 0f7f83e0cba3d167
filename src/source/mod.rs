//! Sources of heights: elevation files, a fractal, numbered tiles, or a program's own [`Source`].
//!
//! `region` has what a source states about itself and what it is asked for, and `memory` is the source for
//! heights in a slice. `field` and `window` have rectangles of samples.
//!
//! Elevation files go through these steps, which `files` runs:
//!
//! - `inputs` finds the files, by way of `listing` for a folder, `tile_template` for a server of tiles, and
//!   `earth` for the Copernicus model. `formats` reads each header into a `Raster`, and `points` grids point
//!   clouds into one, as `array` does a host program's array. A format that cannot be read in windows is
//!   decoded into a `spool`.
//! - `dataset` combines a raster with the user's `Import` settings and with assumptions, and converts its
//!   values to metres.
//! - `mosaic` joins the datasets on one grid within the `crop`, using `resample` and `open_readers`. `voids`
//!   may then fill its holes with `laplace`. Both implement the trait in `reader`.
//!
//! `endless` opens endless terrain. That is a `fractal`, described by a `terrain_file`, or numbered `tiles`
//! whose names fit a `pattern`, or tiles over a fractal.
//!
//! `outputs` keeps a run from overwriting any file that it reads.

mod array;
mod crop;
mod dataset;
mod earth;
mod endless;
mod field;
mod files;
pub(crate) mod formats;
mod fractal;
mod import;
mod inputs;
mod laplace;
mod listing;
mod memory;
mod mosaic;
mod open_readers;
mod outputs;
mod pattern;
#[cfg(feature = "las")]
mod points;
pub(crate) mod raster;
mod reader;
mod region;
mod resample;
mod spool;
mod terrain_file;
mod tile_template;
mod tiles;
mod voids;
mod window;

pub use array::HeightArray;
pub(crate) use dataset::is_plainly_degrees;
pub(crate) use earth::{base_url as earth_url, earth_input, is_earth};
pub(crate) use endless::{EndlessInput, is_fractal};
pub(crate) use field::{Field, Rect};
pub(crate) use files::{Files, look_up_vrt_sources};
pub(crate) use formats::sidecar::existing_with_extension;
pub(crate) use fractal::hash;
pub use import::{Encoding, Import, PointSurface, SampleType, Unit};
pub(crate) use listing::{files_read, fingerprint, is_remote};
pub(crate) use memory::{MemorySource, whole_rows};
pub use outputs::{Output, OutputFolder, Outputs};
pub use region::{Departure, Layout, Region};
pub(crate) use terrain_file::TerrainFile;
pub(crate) use tiles::save;
pub(crate) use window::{Window, runs_of_blocks};

use crate::geo::Grid;
use crate::{Error, Result};

/// A provider of heights. Files and the fractal are sources, and
/// [`Terrain::from_source`](crate::Terrain::from_source) accepts one of your own:
///
/// ```
/// use ridgelight::{Layout, Position, Region, Result, Source, Terrain};
///
/// struct Dunes;
///
/// impl Source for Dunes {
///     fn layout(&self) -> Result<Layout> {
///         Layout::endless(1.0, 0.0, 20.0)
///     }
///
///     fn read(&self, region: &Region) -> Result<Vec<f32>> {
///         Ok(region.positions().map(|[x, _]| 10.0 + 10.0 * (x / 30.0).sin() as f32).collect())
///     }
/// }
///
/// let height_m = Terrain::from_source(Dunes)?.surface().height_m(Position::Xy(0.0, 1e9))?;
/// assert_eq!(height_m, Some(10.0));
/// # Ok::<(), ridgelight::Error>(())
/// ```
pub trait Source: Send + Sync {
    /// Returns the size and spacing of the source's grid.
    fn layout(&self) -> Result<Layout>;

    /// Returns a region's heights in metres, in row-major order. A sample must have the same height in every
    /// region of its level. A finite source may return NaN for a sample with no data, or an empty vector for
    /// a region with none.
    fn read(&self, region: &Region) -> Result<Vec<f32>>;

    /// Returns how far a coarse region of an endless source may differ from level 0.
    fn departure(&self, _region: &Region) -> Departure {
        Departure::Typical
    }

    /// Returns the assumptions that were made so far, a line each. New ones are added at the end.
    fn notices(&self) -> Vec<String> {
        Vec::new()
    }
}

/// Reads `rect` of `level`, and checks the result against `layout`. An empty result means no data.
pub(crate) fn read_checked(source: &dyn Source, layout: &Layout, level: i32, rect: Rect) -> Result<Vec<f32>> {
    let region = Region::new(&layout.grid, level as u32, rect);
    let (mut heights, [low_m, high_m]) = (source.read(&region)?, layout.range_m);
    if heights.len() != rect.len() && (layout.grid.is_endless() || !heights.is_empty()) {
        let (count, [columns, rows]) = (heights.len(), region.size());
        return Err(Error::Invalid(format!(
            "the source gave {count} heights for {columns} x {rows} samples"
        )));
    }
    if !layout.grid.is_endless() {
        heights.iter_mut().for_each(|height| *height = height_or_nan((*height).into()));
    } else if let Some(stray) = heights.iter().position(|height| !(low_m..=high_m).contains(height)) {
        let ([x, y], height_m) = (region.positions().nth(stray).unwrap_or_default(), heights[stray]);
        return Err(Error::Invalid(format!(
            "the source gave {height_m} m at {x},{y}, and its layout promised {low_m} to {high_m} m"
        )));
    }
    Ok(heights)
}

/// Returns a notice if a terrain's lowest or highest height is probably a no-data marker, or in the wrong
/// unit.
pub(crate) fn doubt_about(extremes_m: [f32; 2], grid: &Grid) -> Option<String> {
    let is_on_earth = (grid.curvature_per_m() * 2.0 * 6_371_000.0 - 1.0).abs() < 0.01;
    let is_doubtful = |metres: &f32| {
        [-32768.0, -999.0, 9999.0, 32767.0].contains(metres)
            || (is_on_earth && !(-11_100.0..9000.0).contains(metres))
    };
    let metres = extremes_m.into_iter().find(is_doubtful)?;
    Some(format!("{metres} m is taken as a real height; if it is not, --nodata or --z-unit changes that"))
}

/// Returns NaN for a value too far from the datum to be ground. Such a value is a no-data marker, whether or
/// not the file declares it.
fn height_or_nan(metres: f64) -> f32 {
    if metres.abs() < 1e8 { metres as f32 } else { f32::NAN }
}

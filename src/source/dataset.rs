//! Decides where a raster lies and what its values mean. The user's settings come first, then what the file
//! states, and last an assumption, which gets a notice.

use std::path::PathBuf;
use std::sync::Arc;

use glam::{DAffine2, DMat2, DVec2, UVec2};

use super::raster::{Opener, RangeFinder, Raster, Scratch, ValueReader};
use super::{Import, SampleType, Window, height_or_nan};
use crate::geo::{Crs, Definition, Georeference, MAX_SIDE, corners_of, plain_transform};
use crate::monitor::checkpoint;
use crate::{Error, Result};

/// Stored values that are taken as no data, even if the file declares another value or none.
const COMMON_MARKERS: [f32; 4] = [-9999.0, -32767.0, -32768.0, -99999.0];
/// Stored values that are often used for no data, but that can be heights too.
const POSSIBLE_MARKERS: [f32; 12] =
    [-9999.99, -9999.9, -9998.0, -9990.0, -8888.0, -999.99, -999.9, -999.0, -888.0, 9999.0, 32767.0, 65535.0];
/// One of the `POSSIBLE_MARKERS` gets a notice if no other height in its window is within this distance of
/// it.
const MARKER_GAP_M: f64 = 300.0;
/// How far from zero heights are assumed to reach, if their sample type does not bound them.
const DEFAULT_HEIGHT_BOUND_M: f64 = 12_000.0;

/// A raster whose placement, CRS, units and no-data value have been decided.
#[derive(Clone)]
pub(super) struct Dataset {
    pub path: PathBuf,
    pub samples: UVec2,
    pub to_xy: DAffine2,
    pub is_georeferenced: bool,
    pub may_skip_lines: bool,
    pub crs: Option<Crs>,
    pub unread_crs: Option<Definition>,
    pub sample_type: SampleType,
    /// The only windows that may have data.
    pub occupied: Vec<Window>,
    pub has_gaps: bool,
    pub find_ranges: Option<Arc<RangeFinder>>,
    /// Metres in one unit of X and Y, where there is no CRS.
    pub length_unit_m: f64,
    /// The lowest and highest height that its sample type allows.
    pub range_m: [f32; 2],
    pub notices: Vec<String>,
    /// Metres in its unit of height, if the file or the user states a unit.
    pub height_unit_m: Option<f64>,
    no_data: Option<f32>,
    /// Whether to keep looking for the `POSSIBLE_MARKERS`. The search stops after one notice.
    checks_possible_markers: bool,
    /// Whether the `COMMON_MARKERS` count as no data.
    masks_common_markers: bool,
    /// The scale and offset that convert a stored value to metres.
    to_metres: (f64, f64),
    open: Arc<Opener>,
}

impl Dataset {
    pub fn new(raster: Raster, import: &Import) -> Result<Self> {
        let Raster { path, samples, mut notices, .. } = raster;
        if samples.min_element() == 0 || (samples.max_element() > MAX_SIDE && import.crop.is_none()) {
            let (UVec2 { x, y }, remedy) =
                (samples, if raster.has_gaps { "; --crop takes a part" } else { "" });
            return Err(Error::read(
                &path,
                format!("it claims {x} x {y} samples, and the limit is {MAX_SIDE} a side{remedy}"),
            ));
        }
        let to_xy = placement(raster.to_xy, samples, import, &mut notices);
        if !to_xy.is_finite() || !to_xy.inverse().is_finite() {
            return Err(Error::read(&path, "its cell size is zero, or its position is not a number"));
        }
        let given = import.stated_crs();
        let stated = given.as_ref().unwrap_or(&raster.georeference);
        let may_guess = given.is_none() && raster.to_xy.is_some() && import.cell_size.is_none();
        let is_in_degrees = may_guess && is_plainly_degrees(to_xy, samples);
        let is_relevant = |notice: &&String| import.z_unit.is_none() || !notice.contains("--z-unit");
        notices.extend(stated.notices.iter().filter(is_relevant).cloned());
        let crs = match crs_of(stated, is_in_degrees, &mut notices) {
            Err(why) if given.is_some() => {
                return Err(Error::Invalid(format!("the CRS given is not understood: {why}")));
            }
            Err(why) => {
                notices.push(format!("its CRS is not understood ({why}), so it is taken as flat with +Y north; --crs changes that"));
                None
            }
            Ok(crs) => crs,
        };
        if crs.as_ref().is_some_and(Crs::is_geographic) && import.cell_size.is_some_and(|size| size > 1.0) {
            return Err(Error::read(
                &path,
                "its CRS is in degrees, and so is --cell-size; add --crs none for metres",
            ));
        }
        if let Some(crs) = crs.as_ref().filter(|crs| is_in_degrees && !crs.is_geographic()) {
            let name = &crs.definition.name;
            notices.push(format!(
                "it looks to be in degrees, but its CRS is {name}, which is not; if it is in degrees, give --crs EPSG:4326"
            ));
        }
        if may_guess
            && !stated.is_stated()
            && crs.is_none()
            && fits_the_globe(to_xy, samples)
            && to_xy.matrix2.y_axis.length() < 1.0
        {
            notices.push(
                "it has no CRS, so X and Y are taken as metres; if they are degrees, give --crs EPSG:4326"
                    .to_owned(),
            );
        }

        let stated_m = stated.height_unit_m.or(raster.georeference.height_unit_m);
        // Keep the sign, so that depths stay depths when the user gives another unit.
        let unit_m = import.z_unit.map(|unit| unit.metres().copysign(stated_m.unwrap_or(1.0))).or(stated_m);
        if unit_m.is_none() && crs.as_ref().is_some_and(Crs::is_in_feet) {
            notices.push("its CRS is in feet, but its heights state no unit and are taken as metres; --z-unit changes that".to_owned());
        }
        let (min, max) = raster.sample_type.value_range();
        let range_scale = import
            .height_range
            .map(|(low, high)| ((high - low) / (max - min), low - min * (high - low) / (max - min)));
        if raster.is_heightmap && range_scale.is_none() && unit_m.is_none() {
            notices.push("its values are taken as metres; --height-range changes that".to_owned());
        }
        let height_unit_m = unit_m;
        let ((scale, offset), unit_m) =
            (range_scale.or(raster.scale).unwrap_or((1.0, 0.0)), unit_m.unwrap_or(1.0));
        let ends_m = [min, max].map(|value| (value * scale + offset) * unit_m);
        let (low_m, high_m) = (ends_m[0].min(ends_m[1]), ends_m[0].max(ends_m[1]));
        let range_m = match raster.sample_type.bytes() {
            1 | 2 if max > 1.0 => [low_m, high_m],
            _ => [low_m.clamp(-1e6, -DEFAULT_HEIGHT_BOUND_M), high_m.clamp(DEFAULT_HEIGHT_BOUND_M, 1e6)],
        };
        // With a height range, every stored value is a height. NaN says that none marks no data.
        let no_data = import.no_data.or(raster.no_data).or(range_scale.and(Some(f64::NAN)));
        // In a file that is scaled and declares its own marker, the `COMMON_MARKERS` may well be heights.
        let is_unscaled = import.no_data.is_none() && range_scale.is_none() && scale == 1.0;
        Ok(Self {
            checks_possible_markers: import.no_data.is_none()
                && range_scale.is_none()
                && !raster.is_heightmap,
            height_unit_m,
            masks_common_markers: no_data.is_none() || is_unscaled,
            unread_crs: stated.crs.clone().filter(|_| crs.is_none()),
            sample_type: raster.sample_type,
            occupied: raster.occupied.unwrap_or_else(|| vec![Window::whole(samples)]),
            has_gaps: raster.has_gaps,
            find_ranges: raster.find_ranges,
            range_m: range_m.map(|metres| metres as f32),
            // The no-data tag is decimal text, so it is rounded to `f32` as the samples were.
            no_data: no_data.map(|value| value as f32),
            to_metres: (scale * unit_m, offset * unit_m),
            is_georeferenced: raster.to_xy.is_some(),
            may_skip_lines: raster.may_skip_lines,
            length_unit_m: stated.length_unit_m.unwrap_or(1.0),
            open: raster.open,
            path,
            samples,
            to_xy,
            crs,
            notices,
        })
    }

    pub fn file_name(&self) -> String {
        self.path.file_name().unwrap_or_default().display().to_string()
    }

    /// Opens the values, of which only those in `needed` may then be read.
    pub fn open(&self, scratch: &Scratch, needed: &Window) -> Result<Box<dyn ValueReader>> {
        (self.open)(scratch, needed).map_err(|fault| fault.of(&self.path))
    }

    /// Whether any sample has data. Reading stops at the first that does.
    pub fn has_data(&mut self, scratch: &Scratch) -> Result<bool> {
        let whole = Window::whole(self.samples);
        let mut values = self.open(scratch, &whole)?;
        for part in self.occupied.clone().iter().filter_map(|part| part.overlap(&whole)) {
            for top in part.rows.clone().step_by(16) {
                let rows = Window { rows: top..(top + 16).min(part.rows.end), ..part.clone() };
                if self.read(values.as_mut(), &rows)?.iter().any(|height| !height.is_nan()) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Returns a notice if this dataset has 8-bit samples and another tile's type, `other`, is wider, or the
    /// reverse.
    pub fn bit_depth_notice(&self, other: SampleType) -> Option<String> {
        let [own, others] = [self.sample_type, other].map(|kind| 8 * kind.bytes());
        (own != others && own.min(others) == 8).then(|| {
            format!(
                "it has {own} bits where another tile has {others}, and heights of 8 bits come in terraces"
            )
        })
    }

    /// Returns the heights in `window` in metres, with NaN for no data.
    pub fn read(&mut self, values: &mut dyn ValueReader, window: &Window) -> Result<Vec<f32>> {
        checkpoint()?;
        let mut heights = values.read(window).map_err(|fault| fault.of(&self.path))?;
        let (no_data, (scale, offset)) = (self.no_data.unwrap_or(f32::NAN), self.to_metres);
        let may_be_marker = |value: f32| (value <= COMMON_MARKERS[0]) & (value != no_data);
        // First test whether there is any marker at all. That test vectorises, and nearly always finds none.
        if self.masks_common_markers && heights.iter().fold(false, |any, &value| any | may_be_marker(value)) {
            let is_there = |marker: &f32| *marker != no_data && heights.contains(marker);
            for marker in COMMON_MARKERS.into_iter().filter(is_there).collect::<Vec<_>>() {
                heights.iter_mut().filter(|value| **value == marker).for_each(|value| *value = f32::NAN);
                let notice = format!(
                    "{marker} is taken as no data, though the file does not say so; --nodata changes that"
                );
                if !self.notices.contains(&notice) {
                    self.notices.push(notice);
                }
            }
        }
        if let Some(marker) = self.isolated_marker(&heights) {
            self.notices.push(format!(
                "its value {marker} is far from all others, but is taken as a height; --nodata {marker} changes that"
            ));
            self.checks_possible_markers = false;
        }
        for value in &mut heights {
            *value =
                if *value == no_data { f32::NAN } else { height_or_nan(f64::from(*value) * scale + offset) };
        }
        Ok(heights)
    }

    /// Returns one of the `POSSIBLE_MARKERS` that is among the stored `values`, and is far from all the
    /// others.
    fn isolated_marker(&self, values: &[f32]) -> Option<f32> {
        let no_data = self.no_data.unwrap_or(f32::NAN);
        let is_far_out = |value: f32| ((value <= -888.0) | (value >= 9999.0)) & (value != no_data);
        // This first test vectorises, and nearly always finds nothing.
        if !self.checks_possible_markers || !values.iter().fold(false, |any, &value| any | is_far_out(value))
        {
            return None;
        }
        let gap = (MARKER_GAP_M / self.to_metres.0.abs()) as f32;
        POSSIBLE_MARKERS.into_iter().filter(|marker| *marker != no_data && values.contains(marker)).find(
            |&marker| {
                let mut others =
                    values.iter().filter(|&&value| value != marker && value != no_data && !value.is_nan());
                others.clone().next().is_some() && others.all(|value| (value - marker).abs() > gap)
            },
        )
    }
}

/// Returns the transform from a point to X,Y, given the one that the file states and the user's settings.
fn placement(
    stated: Option<DAffine2>,
    samples: UVec2,
    import: &Import,
    notices: &mut Vec<String>,
) -> DAffine2 {
    if stated.is_some() && import.south_first {
        notices.push("its georeferencing says which row is north, so --south-first is not used".to_owned());
    }
    match (stated, import.cell_size) {
        (Some(to_xy), None) => to_xy,
        (Some(DAffine2 { matrix2, translation }), Some(cell)) => DAffine2::from_mat2_translation(
            DMat2::from_cols(matrix2.x_axis.normalize(), matrix2.y_axis.normalize()) * cell,
            translation,
        ),
        (None, cell) => {
            if cell.is_none() {
                notices.push(
                    "it has no georeferencing, so its cells are taken as 1 m; --cell-size changes that"
                        .to_owned(),
                );
            }
            let cell = cell.unwrap_or(1.0);
            if import.south_first {
                DAffine2::from_scale(DVec2::splat(cell))
            } else {
                plain_transform(samples, cell)
            }
        }
    }
}

fn crs_of(
    stated: &Georeference,
    is_plainly_degrees: bool,
    notices: &mut Vec<String>,
) -> Result<Option<Crs>, String> {
    match stated.understood() {
        Err(_) | Ok(None) if is_plainly_degrees => {
            notices.push("it has no known CRS but looks to be in degrees, so it is taken as EPSG:4326; --crs changes that".to_owned());
            Georeference::of(Definition::epsg(4326)).understood()
        }
        read => read,
    }
}

/// Whether a grid is clearly in degrees: it fits on the globe, and its cells are a usual number of arc
/// seconds or would be absurdly small in metres.
pub(crate) fn is_plainly_degrees(to_xy: DAffine2, samples: UVec2) -> bool {
    let cell = to_xy.matrix2.y_axis.length();
    let is_any_of = |usual: &[f64]| usual.iter().any(|seconds| (cell * 3600.0 / seconds - 1.0).abs() < 1e-3);
    // A laboratory scan has equally small cells, but has a corner at the origin.
    let is_local = corners(to_xy, samples).iter().any(|corner| corner.length() <= cell);
    fits_the_globe(to_xy, samples)
        && (is_any_of(&[1.0, 3.0, 15.0, 30.0, 60.0, 120.0, 150.0, 240.0, 300.0, 600.0])
            || (cell < 0.009 && !is_local))
}

fn fits_the_globe(to_xy: DAffine2, samples: UVec2) -> bool {
    corners(to_xy, samples).iter().all(|corner| corner.x.abs() <= 361.0 && corner.y.abs() <= 91.0)
}

fn corners(to_xy: DAffine2, samples: UVec2) -> [DVec2; 4] {
    corners_of((DVec2::ZERO, (samples - 1).as_dvec2())).map(|corner| to_xy.transform_point2(corner))
}

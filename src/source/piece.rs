//! Settles where a raster lies and what its values mean: from the user, else the file, else an
//! assumption that is given notice of.

use std::path::PathBuf;

use glam::{DAffine2, DMat2, DVec2, USizeVec2, UVec2};

use super::raster::{Opener, Raster, Values};
use super::spool::Scratch;
use super::{Import, SampleType, Window, height_or_nan};
use crate::geo::{Crs, Definition, Georeference, MOST_SIDE, plain_transform};
use crate::{Error, Result};

/// Values that mean no data, though the file declares another or none.
const USUAL_MARKERS: [f32; 4] = [-9999.0, -32767.0, -32768.0, -99999.0];
/// Stored values that are often used for no data, but that can be heights too.
const POSSIBLE_MARKERS: [f32; 12] =
    [-9999.99, -9999.9, -9998.0, -9990.0, -8888.0, -999.99, -999.9, -999.0, -888.0, 9999.0, 32767.0, 65535.0];
/// One of those gets a notice if no other height near it is within this.
const MARKER_GAP_M: f64 = 300.0;
/// How far from zero heights are taken to reach where their type of sample does not say.
const EARTHLY_M: f64 = 12_000.0;

pub(super) struct Piece {
    pub path: PathBuf,
    pub samples: UVec2,
    pub to_xy: DAffine2,
    pub is_placed: bool,
    pub may_skip_lines: bool,
    pub crs: Option<Crs>,
    pub unread_crs: Option<Definition>,
    pub sample_type: SampleType,
    /// The only parts that may have data.
    pub occupied: Vec<Window>,
    /// Metres in one unit of X and Y, where there is no CRS.
    pub length_unit_m: f64,
    /// What its heights can be, by its type of sample.
    pub range_m: [f32; 2],
    pub notices: Vec<String>,
    /// Metres in its unit of height, if the file or the user states one.
    pub height_unit_m: Option<f64>,
    no_data: Option<f32>,
    /// Whether the `POSSIBLE_MARKERS` are still looked for. One notice is enough.
    doubts_markers: bool,
    /// Whether the `USUAL_MARKERS` are no data too.
    seeks_markers: bool,
    /// A stored value times the first, plus the second, is metres.
    to_metres: (f64, f64),
    open: Box<Opener>,
}

impl Piece {
    pub fn new(raster: Raster, import: &Import) -> Result<Self> {
        let Raster { path, samples, mut notices, .. } = raster;
        if samples.min_element() == 0 || samples.max_element() > MOST_SIDE {
            let UVec2 { x, y } = samples;
            return Err(Error::read(
                &path,
                format!("it claims {x} x {y} samples, and the limit is {MOST_SIDE} a side"),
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
        let is_of_use = |notice: &&String| import.z_unit.is_none() || !notice.contains("--z-unit");
        notices.extend(stated.notices.iter().filter(is_of_use).cloned());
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
        // Depths stay depths in another unit.
        let unit_m = import.z_unit.map(|unit| unit.metres().copysign(stated_m.unwrap_or(1.0))).or(stated_m);
        if unit_m.is_none() && crs.as_ref().is_some_and(Crs::is_in_feet) {
            notices.push("its CRS is in feet, but its heights state no unit and are taken as metres; --z-unit changes that".to_owned());
        }
        let (least, most) = raster.sample_type.span();
        let ranged = import
            .height_range
            .map(|(low, high)| ((high - low) / (most - least), low - least * (high - low) / (most - least)));
        if raster.is_heightmap && ranged.is_none() && unit_m.is_none() {
            notices.push("its values are taken as metres; --height-range changes that".to_owned());
        }
        let height_unit_m = unit_m;
        let ((scale, offset), unit_m) =
            (ranged.or(raster.scale).unwrap_or((1.0, 0.0)), unit_m.unwrap_or(1.0));
        let ends_m = [least, most].map(|value| (value * scale + offset) * unit_m);
        let (low_m, high_m) = (ends_m[0].min(ends_m[1]), ends_m[0].max(ends_m[1]));
        let range_m = match raster.sample_type.bytes() {
            1 | 2 if most > 1.0 => [low_m, high_m],
            _ => [low_m.clamp(-1e6, -EARTHLY_M), high_m.clamp(EARTHLY_M, 1e6)],
        };
        let no_data = import.no_data.or(raster.no_data).or(ranged.and(Some(f64::NAN)));
        // In a file that is scaled and has its own marker, those values may well be heights.
        let is_plain = import.no_data.is_none() && ranged.is_none() && scale == 1.0;
        Ok(Self {
            doubts_markers: import.no_data.is_none() && ranged.is_none() && !raster.is_heightmap,
            height_unit_m,
            seeks_markers: no_data.is_none() || is_plain,
            unread_crs: stated.crs.clone().filter(|_| crs.is_none()),
            sample_type: raster.sample_type,
            occupied: raster
                .occupied
                .unwrap_or_else(|| vec![Window::new(USizeVec2::ZERO, samples.as_usizevec2())]),
            range_m: range_m.map(|metres| metres as f32),
            // A heightmap uses all its values. The tag is decimal text, so it is rounded as the samples were.
            no_data: no_data.map(|value| value as f32),
            to_metres: (scale * unit_m, offset * unit_m),
            is_placed: raster.to_xy.is_some(),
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

    pub fn open(&self, scratch: &Scratch) -> Result<Box<dyn Values>> {
        (self.open)(scratch).map_err(|fault| fault.of(&self.path))
    }

    /// It reads no more than it must.
    pub fn has_data(&mut self, scratch: &Scratch) -> Result<bool> {
        let (mut values, whole) =
            (self.open(scratch)?, Window::new(USizeVec2::ZERO, self.samples.as_usizevec2()));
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

    /// A notice if only one of it and a neighbour with `other` samples has 8 bits.
    pub fn doubt_beside(&self, other: SampleType) -> Option<String> {
        let [own, others] = [self.sample_type, other].map(|kind| 8 * kind.bytes());
        (own != others && own.min(others) == 8).then(|| {
            format!(
                "it has {own} bits where another tile has {others}, and heights of 8 bits come in terraces"
            )
        })
    }

    /// Metres, with NaN for no data.
    pub fn read(&mut self, values: &mut dyn Values, window: &Window) -> Result<Vec<f32>> {
        let mut heights = values.read(window).map_err(|fault| fault.of(&self.path))?;
        let (no_data, (scale, offset)) = (self.no_data.unwrap_or(f32::NAN), self.to_metres);
        let may_be_marker = |value: f32| (value <= USUAL_MARKERS[0]) & (value != no_data);
        // Whether there is any is checked first, which vectorises and is nearly always the end of it.
        if self.seeks_markers && heights.iter().fold(false, |any, &value| any | may_be_marker(value)) {
            let is_there = |marker: &f32| *marker != no_data && heights.contains(marker);
            for marker in USUAL_MARKERS.into_iter().filter(is_there).collect::<Vec<_>>() {
                heights.iter_mut().filter(|value| **value == marker).for_each(|value| *value = f32::NAN);
                let notice = format!(
                    "{marker} is taken as no data, though the file does not say so; --nodata changes that"
                );
                if !self.notices.contains(&notice) {
                    self.notices.push(notice);
                }
            }
        }
        if let Some(marker) = self.lone_marker(&heights) {
            self.notices.push(format!(
                "its value {marker} is far from all others, but is taken as a height; --nodata {marker} changes that"
            ));
            self.doubts_markers = false;
        }
        for value in &mut heights {
            *value =
                if *value == no_data { f32::NAN } else { height_or_nan(f64::from(*value) * scale + offset) };
        }
        Ok(heights)
    }

    /// One of the `POSSIBLE_MARKERS` that is among the stored `values`, and far from all the others.
    fn lone_marker(&self, values: &[f32]) -> Option<f32> {
        let no_data = self.no_data.unwrap_or(f32::NAN);
        let is_far_out = |value: f32| ((value <= -888.0) | (value >= 9999.0)) & (value != no_data);
        // This test vectorises, and is nearly always the end of it.
        if !self.doubts_markers || !values.iter().fold(false, |any, &value| any | is_far_out(value)) {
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

/// With cells that would be absurdly small in metres, or are a usual number of arc seconds.
pub(crate) fn is_plainly_degrees(to_xy: DAffine2, samples: UVec2) -> bool {
    let cell = to_xy.matrix2.y_axis.length();
    let is_any_of = |usual: &[f64]| usual.iter().any(|seconds| (cell * 3600.0 / seconds - 1.0).abs() < 1e-3);
    // A laboratory's scan has cells as small, but starts from its own origin.
    let is_local = corners(to_xy, samples).iter().any(|corner| corner.length() <= cell);
    fits_the_globe(to_xy, samples)
        && (is_any_of(&[1.0, 3.0, 15.0, 30.0, 60.0, 120.0, 150.0, 240.0, 300.0, 600.0])
            || (cell < 0.009 && !is_local))
}

fn fits_the_globe(to_xy: DAffine2, samples: UVec2) -> bool {
    corners(to_xy, samples).iter().all(|corner| corner.x.abs() <= 361.0 && corner.y.abs() <= 91.0)
}

fn corners(to_xy: DAffine2, samples: UVec2) -> [DVec2; 4] {
    [DVec2::ZERO, DVec2::X, DVec2::Y, DVec2::ONE]
        .map(|corner| to_xy.transform_point2(corner * (samples - 1).as_dvec2()))
}

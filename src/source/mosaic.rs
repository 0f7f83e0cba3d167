//! Joins any number of datasets into one grid, which is that of the finest.

use std::collections::HashMap;

use glam::{DAffine2, DMat2, DVec2, USizeVec2, UVec2};
use lru::LruCache;

use super::dataset::Dataset;
use super::raster::{Scratch, ValueReader};
use super::reader::HeightReader;
use super::resample::{self, BilinearSum, transformed_bounds, window_within};
use super::{Import, Window};
use crate::budget::share;
use crate::geo::{Crs, Grid, MAX_SIDE, area_around};
use crate::{Error, Result};

/// The limit on files that are open at once. It is well under the usual limit for a process.
const MAX_OPEN_FILES: usize = 160;
/// A mosaic may always have this many samples.
const ALWAYS_ALLOWED_SAMPLES: f64 = 1e9;
/// Beyond that, a mosaic may have this many times the samples of its files.
const MAX_GROWTH: f64 = 400.0;
/// Headers round their coordinates, so a sample within this fraction of a cell of the grid counts as on the
/// grid.
const ON_GRID_TOLERANCE: f64 = 0.02;

pub(super) struct Mosaic {
    grid: Grid,
    /// Sorted with the finest first.
    parts: Vec<MosaicPart>,
    open: LruCache<usize, Box<dyn ValueReader>>,
    fill_value: Option<f32>,
    scratch: Scratch,
    notices: Vec<String>,
}

struct MosaicPart {
    dataset: Dataset,
    /// The mosaic's samples that lie in the dataset's cells.
    footprint: Window,
    /// The transform from the mosaic's points to the dataset's, or `None` if the dataset is on the mosaic's
    /// grid.
    resampling: Option<DAffine2>,
    /// Equal for datasets with the same cell size, and greater for coarser ones.
    rank: i64,
}

impl Mosaic {
    /// `datasets` must not be empty.
    pub fn new(mut datasets: Vec<Dataset>, import: &Import, scratch: &Scratch) -> Result<Self> {
        let mut notices = remove_empty(&mut datasets, scratch)?;
        check_compatible(&datasets)?;
        let widest = datasets.iter().map(|dataset| dataset.sample_type).max_by_key(|kind| kind.bytes());
        let has_other_unit =
            datasets.iter().any(|dataset| dataset.height_unit_m.is_some_and(|unit_m| unit_m != 1.0));
        for dataset in &mut datasets {
            if has_other_unit && dataset.height_unit_m.is_none() {
                let notice =
                    "its heights are taken as metres, though another tile's are not; --z-unit changes that";
                dataset.notices.push(notice.to_owned());
            }
            dataset.notices.extend(widest.and_then(|widest| dataset.bit_depth_notice(widest)));
        }
        join_at_antimeridian(&mut datasets);
        let area = |dataset: &Dataset| dataset.to_xy.matrix2.determinant().abs();
        let finest = datasets.iter().map(area).fold(f64::MAX, f64::min);
        let rank = |dataset: &Dataset| ((area(dataset) / finest).ln() * 100.0).round() as i64;
        datasets.sort_by_key(rank);

        let first = &datasets[0];
        let on_first = |dataset: &Dataset| {
            transformed_bounds(
                relative_transform(first.to_xy, dataset.to_xy),
                DVec2::ZERO,
                (dataset.samples - 1).as_dvec2(),
            )
        };
        let (min, max) = area_around(datasets.iter().map(on_first).flat_map(|(min, max)| [min, max]));
        let origin = (min - ON_GRID_TOLERANCE).ceil();
        let samples = (max + ON_GRID_TOLERANCE).floor() - origin + 1.0;
        if samples.max_element() > f64::from(MAX_SIDE) {
            let cause = format!(
                "with the other files it spans {} x {} of its samples, past the limit of {MAX_SIDE} a side",
                samples.x, samples.y
            );
            return Err(Error::read(&first.path, cause));
        }
        let to_xy = first.to_xy * DAffine2::from_translation(origin);
        let grid = match &first.crs {
            Some(crs) => Grid::georeferenced(samples.as_uvec2(), to_xy, crs.clone()),
            None => Grid::flat(samples.as_uvec2(), to_xy, first.length_unit_m),
        };
        let mut grid = grid.map_err(|cause| Error::read(&first.path, cause))?;
        grid.unread_crs = first.unread_crs.clone();
        let crs_notices = grid.crs().into_iter().flat_map(|crs| crs.notices_at(grid.xy(grid.centre())));
        notices.extend(crs_notices.map(|notice| format!("{}: {notice}", file_name_of(first))));
        let mosaic = Self {
            parts: datasets
                .into_iter()
                .map(|dataset| MosaicPart::new(rank(&dataset), dataset, &grid))
                .collect(),
            grid,
            open: LruCache::unbounded(),
            fill_value: import.fill_value.map(|metres| metres as f32),
            scratch: scratch.clone(),
            notices,
        };
        mosaic.check_growth().map(|()| mosaic)
    }

    /// Refuses a mosaic that would be nearly all resampled or filled, and would take hours to build.
    fn check_growth(&self) -> Result<()> {
        let given: f64 =
            self.parts.iter().map(|part| part.dataset.samples.as_dvec2().element_product()).sum();
        let is_too_many = |made: f64| made > ALWAYS_ALLOWED_SAMPLES.max(MAX_GROWTH * given);
        let (UVec2 { x, y }, [finest, coarsest]) =
            (self.grid.samples(), [0, self.parts.len() - 1].map(|n| &self.parts[n].dataset));
        if is_too_many(self.parts.iter().map(|part| part.footprint.len() as f64).sum()) {
            let (finest, coarsest) = (finest.path.display(), coarsest.path.display());
            return Err(Error::TooLarge(format!(
                "{coarsest} would be resampled to the far finer cells of {finest}, making {x} x {y} samples: \
                 leave it out, and for sunlight give it as --surround"
            )));
        }
        if self.fill_value.is_some() && is_too_many(f64::from(x) * f64::from(y)) {
            return Err(Error::TooLarge(format!(
                "--fill-value would make {x} x {y} samples, nearly all between the files: leave it out, \
                 and for a sea give --water-level"
            )));
        }
        Ok(())
    }

    /// Reads `window`, which is in the dataset's own samples. Opening the dataset may close the least
    /// recently used ones.
    fn read_dataset(&mut self, index: usize, window: &Window) -> Result<Vec<f32>> {
        let dataset = &mut self.parts[index].dataset;
        if !self.open.contains(&index) {
            self.open.put(index, dataset.open(&self.scratch)?);
            let mut bytes: usize = self.open.iter().map(|(_, values)| values.cached_bytes()).sum();
            let max_kib = self.scratch.budget.capacity_for(share::OPEN_FILES, 1024);
            while self.open.len() > 1 && (bytes / 1024 > max_kib || self.open.len() > MAX_OPEN_FILES) {
                bytes -= self.open.pop_lru().map_or(0, |(_, values)| values.cached_bytes());
            }
        }
        dataset.read(self.open.get_mut(&index).expect("it was opened last").as_mut(), window)
    }

    /// Copies from a part that is on the mosaic's grid to those of `heights` that are still NaN.
    fn copy(&mut self, index: usize, overlap: &Window, window: &Window, heights: &mut [f32]) -> Result<()> {
        let values = self.read_dataset(index, &self.parts[index].to_dataset_window(overlap))?;
        for (row, values) in overlap.rows.clone().zip(values.chunks(overlap.columns.len())) {
            for (height, &value) in heights[window.index(overlap.columns.start, row)..].iter_mut().zip(values)
            {
                *height = if height.is_nan() { value } else { *height };
            }
        }
        Ok(())
    }
}

impl MosaicPart {
    fn new(rank: i64, dataset: Dataset, grid: &Grid) -> Self {
        let (to_mosaic, last) =
            (relative_transform(grid.transform(), dataset.to_xy), (dataset.samples - 1).as_dvec2());
        let origin = to_mosaic.translation.round();
        let is_on_grid = [DVec2::ZERO, DVec2::X, DVec2::Y].iter().all(|&axis| {
            to_mosaic
                .transform_point2(axis * last.max(DVec2::ONE))
                .abs_diff_eq(origin + axis * last.max(DVec2::ONE), ON_GRID_TOLERANCE)
        });
        let footprint = if is_on_grid {
            Window::new(origin.as_usizevec2(), (origin + last + 1.0).as_usizevec2())
        } else {
            window_within(to_mosaic, DVec2::splat(-0.5), last + 0.5)
        };
        Self { dataset, footprint, resampling: (!is_on_grid).then(|| to_mosaic.inverse()), rank }
    }

    /// Converts a window of the mosaic to the dataset's own samples. The dataset must be on the mosaic's
    /// grid.
    fn to_dataset_window(&self, window: &Window) -> Window {
        let (left, top) = (self.footprint.columns.start, self.footprint.rows.start);
        Window {
            columns: window.columns.start - left..window.columns.end - left,
            rows: window.rows.start - top..window.rows.end - top,
        }
    }

    /// Whether the dataset contributes to any sample of `window`.
    fn touches(&self, window: &Window) -> bool {
        let reach = |to_dataset: DAffine2| {
            window_within(to_dataset.inverse(), DVec2::NEG_ONE, self.dataset.samples.as_dvec2())
        };
        self.resampling.map_or(self.footprint.clone(), reach).overlap(window).is_some()
    }
}

impl HeightReader for Mosaic {
    fn grid(&self) -> &Grid {
        &self.grid
    }

    fn occupied(&self) -> Vec<Window> {
        let whole = Window::new(USizeVec2::ZERO, self.grid.samples().as_usizevec2());
        if self.fill_value.is_some() {
            return vec![whole];
        }
        let in_mosaic = |part: &MosaicPart, Window { columns, rows }: &Window| {
            let [first, end] = [(columns.start, rows.start), (columns.end, rows.end)].map(USizeVec2::from);
            let corner = USizeVec2::new(part.footprint.columns.start, part.footprint.rows.start);
            match part.resampling {
                Some(to_dataset) => {
                    window_within(to_dataset.inverse(), first.as_dvec2() - 1.0, end.as_dvec2())
                }
                None => Window::new(corner + first, corner + end),
            }
        };
        let windows =
            self.parts.iter().flat_map(|part| part.dataset.occupied.iter().map(|own| in_mosaic(part, own)));
        windows.filter_map(|window| window.overlap(&whole)).collect()
    }

    fn read(&mut self, window: &Window) -> Result<Option<Vec<f32>>> {
        let touching: Vec<_> =
            (0..self.parts.len()).filter(|&index| self.parts[index].touches(window)).collect();
        if touching.is_empty() && self.fill_value.is_none() {
            return Ok(None);
        }
        let mut heights = vec![f32::NAN; window.len()];
        let ranks: Vec<_> = touching.chunk_by(|&a, &b| self.parts[a].rank == self.parts[b].rank).collect();
        for rank in ranks {
            let mut sums = Vec::new();
            for &index in rank {
                match (self.parts[index].resampling, self.parts[index].footprint.overlap(window)) {
                    (Some(to_dataset), _) => {
                        sums.resize(window.len(), BilinearSum::default());
                        let last = (self.parts[index].dataset.samples - 1).as_dvec2();
                        let reach =
                            if self.parts[index].dataset.may_skip_lines { ON_GRID_TOLERANCE } else { 0.5 };
                        resample::accumulate(&mut sums, window, to_dataset, last, reach, |own| {
                            self.read_dataset(index, own)
                        })?;
                    }
                    (None, Some(overlap)) => self.copy(index, &overlap, window, &mut heights)?,
                    (None, None) => {}
                }
            }
            for (height, sum) in heights.iter_mut().zip(sums).filter(|(height, _)| height.is_nan()) {
                *height = sum.height();
            }
        }
        if let Some(fill_value) = self.fill_value {
            let mut is_gap = vec![true; window.len()];
            for overlap in touching.iter().filter_map(|&index| self.parts[index].footprint.overlap(window)) {
                window.fill(&mut is_gap, &overlap, false);
            }
            heights
                .iter_mut()
                .zip(is_gap)
                .filter(|(_, is_gap)| *is_gap)
                .for_each(|(height, _)| *height = fill_value);
        }
        Ok(Some(heights))
    }

    fn notices(&self) -> Vec<String> {
        let name = |part: &MosaicPart| file_name_of(&part.dataset);
        // Each notice is given once, with a count of the other files that it applies to.
        let mut grouped: Vec<(String, String, usize)> = Vec::new();
        let mut first_by_footprint = HashMap::new();
        for part in &self.parts {
            let first = *first_by_footprint.entry((part.rank, &part.footprint)).or_insert(part);
            let hidden = (!std::ptr::eq(first, part))
                .then(|| format!("it covers the same ground as {}, which wins", name(first)));
            let resampled = part
                .resampling
                .map(|_| format!("it is resampled onto the grid of {}, the finest", name(&self.parts[0])));
            for notice in part.dataset.notices.iter().cloned().chain(resampled).chain(hidden) {
                match grouped.iter_mut().find(|(earlier, ..)| *earlier == notice) {
                    Some((.., others)) => *others += 1,
                    None => grouped.push((notice, name(part), 0)),
                }
            }
        }
        let line = |(notice, name, others)| {
            if others == 0 {
                format!("{name}: {notice}")
            } else {
                format!("{name}, and {others} more: {notice}")
            }
        };
        grouped.into_iter().map(line).chain(self.notices.iter().cloned()).collect()
    }
}

/// Returns the transform from the points of `to_xy` to the points of `base`. Subtracting the origins first
/// keeps it exact when they are large.
fn relative_transform(base: DAffine2, to_xy: DAffine2) -> DAffine2 {
    let from_xy: DMat2 = base.matrix2.inverse();
    DAffine2::from_mat2_translation(from_xy * to_xy.matrix2, from_xy * (to_xy.translation - base.translation))
}

fn file_name_of(dataset: &Dataset) -> String {
    dataset.path.file_name().unwrap_or_default().display().to_string()
}

/// Removes datasets that have neither a CRS nor data, since some programs write empty tiles with no CRS.
/// Returns a notice if any were removed.
fn remove_empty(datasets: &mut Vec<Dataset>, scratch: &Scratch) -> Result<Vec<String>> {
    let mut names = Vec::new();
    if datasets.iter().any(|dataset| dataset.crs.is_some()) {
        for mut dataset in std::mem::take(datasets) {
            if dataset.crs.is_some() || dataset.has_data(scratch)? {
                datasets.push(dataset);
            } else {
                names.push(file_name_of(&dataset));
            }
        }
    }
    let more = if names.len() > 1 { format!(", and {} more", names.len() - 1) } else { String::new() };
    Ok(Vec::from_iter(
        names.first().map(|name| format!("{name}{more}: it has no CRS and no data, and is left out")),
    ))
}

/// Checks that the datasets can be joined: all must be georeferenced, in the same CRS.
fn check_compatible(datasets: &[Dataset]) -> Result<()> {
    let first = &datasets[0];
    let crs_name = |dataset: &Dataset| {
        let stated = dataset.crs.as_ref().map(|crs| &crs.definition).or(dataset.unread_crs.as_ref());
        stated.map_or("none".to_owned(), |crs| crs.name.clone())
    };
    for dataset in &datasets[1..] {
        if let Some(unplaced) = [first, dataset].into_iter().find(|dataset| !dataset.is_georeferenced) {
            return Err(Error::read(
                &unplaced.path,
                "it has no georeferencing, so it has no place among other files",
            ));
        }
        let agree = match (&first.crs, &dataset.crs) {
            (Some(a), Some(b)) => a.agrees_at(b, dataset.to_xy.translation),
            (None, None) => first
                .unread_crs
                .as_ref()
                .zip(dataset.unread_crs.as_ref())
                .is_none_or(|(a, b)| a.name == b.name),
            _ => false,
        };
        if !agree {
            let cause = format!(
                "its CRS is {}, but that of {} is {}, and a mosaic has one",
                crs_name(dataset),
                first.path.display(),
                crs_name(first)
            );
            return Err(Error::read(&dataset.path, cause));
        }
    }
    Ok(())
}

/// Shifts datasets with negative longitudes 360° east, if that brings all the datasets close together.
fn join_at_antimeridian(datasets: &mut [Dataset]) {
    let width = |turn: f64| {
        let xs = datasets
            .iter()
            .map(|dataset| dataset.to_xy.translation.x)
            .map(|x| if x < 0.0 { x + turn } else { x });
        xs.clone().fold(f64::MIN, f64::max) - xs.fold(f64::MAX, f64::min)
    };
    if datasets[0].crs.as_ref().is_some_and(Crs::is_geographic) && width(0.0) > 180.0 && width(360.0) < 90.0 {
        datasets
            .iter_mut()
            .filter(|dataset| dataset.to_xy.translation.x < 0.0)
            .for_each(|dataset| dataset.to_xy.translation.x += 360.0);
    }
}

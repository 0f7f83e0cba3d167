//! Joins any number of datasets into one grid.
//!
//! `layout` chooses the grid, and `part` places each dataset on it.

mod layout;
mod part;

use std::collections::HashMap;

use glam::{DVec2, USizeVec2, UVec2};

use super::dataset::Dataset;
use super::open_readers::OpenReaders;
use super::raster::Scratch;
use super::reader::HeightReader;
use super::resample::{BilinearSum, accumulate, samples_around};
use super::{Import, Window};
use crate::geo::{Crs, Grid, area_around};
use crate::storage::ByteRange;
use crate::{Error, Result};
use part::{MosaicPart, ON_GRID_TOLERANCE, Placement};

/// A mosaic may always have this many samples.
const ALWAYS_ALLOWED_SAMPLES: f64 = 1e9;
/// Beyond that, a mosaic may have this many times the samples of its files.
const MAX_GROWTH: f64 = 400.0;
/// A dataset in another CRS is resampled in blocks of this size, since the mosaic's rows cross its own.
const REPROJECTED_BLOCK: USizeVec2 = USizeVec2::splat(256);

pub(super) struct Mosaic {
    grid: Grid,
    /// Sorted with the finest first.
    parts: Vec<MosaicPart>,
    open: OpenReaders<()>,
    fill_value: Option<f32>,
    scratch: Scratch,
    notices: Vec<String>,
}

impl Mosaic {
    /// `datasets` must not be empty. The mosaic's notices end with `notices`.
    pub fn new(
        mut datasets: Vec<Dataset>,
        mut notices: Vec<String>,
        import: &Import,
        scratch: &Scratch,
    ) -> Result<Self> {
        notices.extend(remove_empty(&mut datasets, scratch)?);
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
        let (grid, parts) = layout::lay_out(datasets, import, &mut notices)?;
        let (open, fill_value) =
            (OpenReaders::new(scratch.budget), import.fill_value.map(|metres| metres as f32));
        let mosaic = Self { grid, parts, open, fill_value, scratch: scratch.clone(), notices };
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

    /// The bytes on servers that reading all of the mosaic will need, as far as the formats can tell.
    pub fn remote_ranges(&self) -> Result<Vec<ByteRange>> {
        let mut ranges = Vec::new();
        for part in &self.parts {
            if let Some((find, needed)) =
                part.dataset.find_ranges.as_ref().zip(part.to_dataset(&self.grid, &part.reach))
            {
                ranges.extend(find(&needed).map_err(|fault| fault.of(&part.dataset.path))?);
            }
        }
        Ok(ranges)
    }

    /// Reads `window`, which is in the dataset's own samples.
    fn read_dataset(&mut self, index: usize, window: &Window) -> Result<Vec<f32>> {
        let part = &mut self.parts[index];
        let (_, reader) = self.open.get_or_open(index, part.reach.rows.end, || {
            let needed = part.to_dataset(&self.grid, &part.reach).unwrap_or(window.clone());
            part.dataset.open(&self.scratch, &needed).map(|reader| ((), reader))
        })?;
        part.dataset.read(reader, window)
    }

    /// Adds a part that is not on the grid to the `overlap` of the `sums`, which cover `window`.
    fn resample(
        &mut self,
        index: usize,
        overlap: &Window,
        window: &Window,
        sums: &mut [BilinearSum],
    ) -> Result<()> {
        let part = &self.parts[index];
        let reach = if part.dataset.may_skip_lines { ON_GRID_TOLERANCE } else { 0.5 };
        if let Placement::Resampled(to_dataset) = part.placement {
            let Some(needed) = part.to_dataset(&self.grid, overlap) else { return Ok(()) };
            let values = self.read_dataset(index, &needed)?;
            accumulate(
                (sums, window),
                overlap,
                |point| to_dataset.transform_point2(point),
                (&values, &needed),
                reach,
            );
            return Ok(());
        }
        let Some(opened) = part.to_dataset(&self.grid, &part.reach) else { return Ok(()) };
        // The blocks are fixed on the grid, so that a height does not depend on the window that it is read
        // in.
        for block in overlap.blocks_touched(REPROJECTED_BLOCK).samples().map(|at| at * REPROJECTED_BLOCK) {
            let (block, part) = (Window::new(block, block + REPROJECTED_BLOCK), &self.parts[index]);
            let (Some(own), to_dataset) = (block.overlap(overlap), part.reprojection_in(&self.grid, &block))
            else {
                continue;
            };
            let points: Vec<_> = own.samples().map(|sample| to_dataset(sample.as_dvec2())).collect();
            let bounds = area_around(points.iter().copied().filter(|point| point.is_finite()));
            let Some(needed) =
                samples_around(bounds, part.dataset.samples).and_then(|own| own.overlap(&opened))
            else {
                continue;
            };
            let (values, point_of) = (self.read_dataset(index, &needed)?, |at: DVec2| {
                points[own.index(at.x as usize, at.y as usize)]
            });
            accumulate((sums, window), &own, point_of, (&values, &needed), reach);
        }
        Ok(())
    }

    /// The windows of the mosaic that a part has data in, or may have.
    fn occupied_by(&self, part: &MosaicPart) -> impl Iterator<Item = Window> {
        part.dataset
            .occupied
            .iter()
            .filter_map(|own| part.to_mosaic(&self.grid, own, 1.0).overlap(&part.reach))
    }
}

impl HeightReader for Mosaic {
    fn grid(&self) -> &Grid {
        &self.grid
    }

    fn occupied(&self) -> Vec<Window> {
        match self.fill_value {
            Some(_) => vec![Window::whole(self.grid.samples())],
            None => self.parts.iter().flat_map(|part| self.occupied_by(part)).collect(),
        }
    }

    fn read(&mut self, window: &Window) -> Result<Option<Vec<f32>>> {
        self.open.close_above(window.rows.start);
        let overlaps = self
            .parts
            .iter()
            .enumerate()
            .filter_map(|(index, part)| Some((index, part.rank, part.reach.overlap(window)?)));
        let touching: Vec<_> = overlaps.collect();
        if touching.is_empty() && self.fill_value.is_none() {
            return Ok(None);
        }
        let mut heights = vec![f32::NAN; window.len()];
        let mut is_gap = vec![true; self.fill_value.map_or(0, |_| window.len())];
        for rank in touching.chunk_by(|a, b| a.1 == b.1) {
            let mut sums = Vec::new();
            for &(index, _, ref overlap) in rank {
                let part = &self.parts[index];
                let (Placement::OnGrid(_), Some(own)) =
                    (&part.placement, part.to_dataset(&self.grid, overlap))
                else {
                    sums.resize(window.len(), BilinearSum::default());
                    self.resample(index, overlap, window, &mut sums)?;
                    continue;
                };
                if self.fill_value.is_some() {
                    let covered = if part.dataset.has_gaps {
                        self.occupied_by(part).collect()
                    } else {
                        vec![overlap.clone()]
                    };
                    covered
                        .iter()
                        .filter_map(|own| own.overlap(window))
                        .for_each(|own| window.fill(&mut is_gap, &own, false));
                }
                let values = self.read_dataset(index, &own)?;
                window.merge(
                    &mut heights,
                    overlap,
                    &values,
                    |finer, own| if finer.is_nan() { own } else { finer },
                );
            }
            is_gap.iter_mut().zip(&sums).for_each(|(is_gap, sum)| *is_gap &= !sum.is_covered);
            for (height, sum) in heights.iter_mut().zip(sums).filter(|(height, _)| height.is_nan()) {
                *height = sum.height();
            }
        }
        for (height, _) in heights.iter_mut().zip(is_gap).filter(|(_, is_gap)| *is_gap) {
            *height = self.fill_value.unwrap_or(f32::NAN);
        }
        Ok(Some(heights))
    }

    fn notices(&self) -> Vec<String> {
        let name = |part: &MosaicPart| part.dataset.file_name();
        // Each notice is given once, with a count of the other files that it applies to.
        let mut grouped: Vec<(String, String, usize)> = Vec::new();
        let mut first_by_footprint = HashMap::new();
        for part in &self.parts {
            let first = *first_by_footprint.entry((part.rank, &part.footprint)).or_insert(part);
            let hidden = (!std::ptr::eq(first, part) && part.footprint.len() > 0)
                .then(|| format!("it covers the same ground as {}, which wins", name(first)));
            let crs_name = |crs: Option<&Crs>| crs.map_or(String::new(), |crs| crs.definition.name.clone());
            let resampled = match part.placement {
                Placement::OnGrid(_) => None,
                Placement::Resampled(_) => {
                    Some(format!("it is resampled onto the grid of {}, the finest", name(&self.parts[0])))
                }
                Placement::Reprojected => Some(format!(
                    "it is in {}, and is resampled onto the mosaic's grid in {}",
                    crs_name(part.dataset.crs.as_ref()),
                    crs_name(self.grid.crs())
                )),
            };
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

/// Removes datasets that have neither a CRS nor data, since some programs write empty tiles with no CRS.
/// Returns a notice if any were removed.
fn remove_empty(datasets: &mut Vec<Dataset>, scratch: &Scratch) -> Result<Vec<String>> {
    let mut names = Vec::new();
    if datasets.iter().any(|dataset| dataset.crs.is_some()) {
        for mut dataset in std::mem::take(datasets) {
            if dataset.crs.is_some() || dataset.has_data(scratch)? {
                datasets.push(dataset);
            } else {
                names.push(dataset.file_name());
            }
        }
    }
    let more = if names.len() > 1 { format!(", and {} more", names.len() - 1) } else { String::new() };
    Ok(Vec::from_iter(
        names.first().map(|name| format!("{name}{more}: it has no CRS and no data, and is left out")),
    ))
}

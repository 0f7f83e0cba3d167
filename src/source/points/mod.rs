//! Grids point clouds. All the files in one CRS make one raster, so that its cells do not depend on where
//! the files end.
//!
//! `density` chooses the cell size, `bins` sorts the points into cells, and `surface` gives each cell its
//! height and fills the narrow gaps, which `closing` finds. Wider gaps are then filled as voids.

mod bins;
mod closing;
mod density;
mod surface;

use std::sync::{Arc, Mutex};

use glam::{DAffine2, DVec2};

use super::crop::{crop_in, miss_error};
use super::formats::las::LasFile;
use super::raster::{Fault, Outcome, Raster, Scratch, ValueReader};
use super::reader::HeightReader;
use super::voids::{VoidFiller, VoidRule};
use super::{Import, PointSurface, SampleType, Window};
use crate::geo::{Area, Crs, Grid, area_around, north_up, overlaps, widened};
use crate::monitor::Stages;
use crate::storage::InputFile;
use crate::units::DEGREE_M;
use crate::{Error, Result, lock};
use bins::Bins;
use surface::APRON;

/// A void at the grid's edge is filled only if it has at most this many cells. A larger one is outside the
/// survey.
const MAX_EDGE_VOID: f64 = 1024.0;

/// The heights of a gridded cloud. Clones share them.
#[derive(Clone)]
struct GriddedCloud(Arc<Mutex<Box<dyn HeightReader>>>);

impl ValueReader for GriddedCloud {
    fn read(&mut self, window: &Window) -> Outcome<Vec<f32>> {
        Ok(lock(&self.0).read(window).map_err(Fault::Other)?.unwrap_or_else(|| vec![f32::NAN; window.len()]))
    }
}

/// Grids `files`, and returns a raster for each CRS that they are in.
pub(super) fn grid(
    files: &[InputFile],
    import: &Import,
    scratch: &Scratch,
    stages: &mut Stages<'_>,
) -> Result<Vec<Raster>> {
    let (mut groups, mut empty) = (Vec::<Vec<LasFile>>::new(), Vec::new());
    for file in files {
        Fault::checkpoint().map_err(|fault| fault.of(&file.path))?;
        let las = LasFile::open(file).map_err(|fault| fault.of(&file.path))?;
        let key = |las: &LasFile| {
            let crs = las.georeference.crs.as_ref().filter(|_| import.crs.is_none());
            (crs.map(|crs| crs.proj.clone()), las.georeference.height_unit_m)
        };
        match groups.iter_mut().find(|group| key(&group[0]) == key(&las)) {
            _ if las.point_count == 0 => empty.push(las.file),
            Some(group) => group.push(las),
            None => groups.push(vec![las]),
        }
    }
    let (count, mut rasters) = (groups.len(), Vec::new());
    for mut group in groups {
        let stated = import.stated_crs().unwrap_or(group[0].georeference.clone());
        let crs = stated.understood().ok().flatten();
        let crop = crop_in(import, crs.as_ref(), group.iter().map(|las| las.bounds)).map(|(area, _)| area);
        if let Some(crop) = crop {
            let all = area_around(group.iter().flat_map(|las| [las.bounds.0, las.bounds.1]));
            let path = group[0].file.path.clone();
            group.retain(|las| overlaps(las.bounds, crop));
            match (group.is_empty(), count) {
                (true, 1) => return Err(miss_error(&path, all, import)),
                (true, _) => continue,
                _ => {}
            }
        }
        let unit_m = crs.as_ref().map_or(stated.length_unit_m.unwrap_or(1.0), |crs| {
            if crs.is_geographic() { DEGREE_M } else { crs.unit_m() }
        });
        let cell = match import.cell_size {
            // A hundredth of a degree is a kilometre, so that size or a larger one is meant in metres.
            Some(size) if crs.as_ref().is_some_and(Crs::is_geographic) && size >= 0.01 => size / DEGREE_M,
            Some(size) => size,
            None => density::cell_size(&group, unit_m)?,
        };
        let mut raster = grid_group(&group, (cell, crop), import, scratch, stages)?;
        raster.notices.insert(0, describe(&group, cell * unit_m, import));
        rasters.push(raster);
    }
    let Some(first) = rasters.first_mut() else {
        return Err(Error::read(
            &files[0].path,
            if count == 0 { "it has no points" } else { "--crop misses its points" },
        ));
    };
    let left_out = |file: &InputFile| {
        format!("{} and {} more files with no points are left out", file.name().display(), empty.len() - 1)
    };
    first.notices.extend(empty.first().map(left_out));
    Ok(rasters)
}

fn grid_group(
    files: &[LasFile],
    (cell, crop): (f64, Option<Area>),
    import: &Import,
    scratch: &Scratch,
    stages: &mut Stages<'_>,
) -> Result<Raster> {
    let (path, is_ground) = (&files[0].file.path, import.surface == Some(PointSurface::Ground));
    // The points around a crop help to fill the gaps at its edge.
    let kept = crop.map(|crop| widened(crop, DVec2::splat(APRON as f64 * cell)));
    let bins = Bins::of(files, cell, kept, is_ground, scratch, &mut stages.next(0.6))?;
    let samples = (bins.extent.end() - bins.extent.first()).as_uvec2();
    let grid = Grid::flat(samples, DAffine2::IDENTITY, 1.0).map_err(|cause| Error::read(path, cause))?;
    let surface = surface::fill(&bins, grid, is_ground, scratch, &mut stages.next(0.4))
        .map_err(|fault| fault.of(path))?;
    let (north_west, covered) = (bins.north_west(), bins.covered.clone());
    let notices = bins.notices();
    drop(bins);

    let under_objects = VoidRule { is_void: f32::is_infinite, max_edge_samples: f64::INFINITY, within: None };
    // A lake is filled, and a tile that is missing among the others is not.
    let lakes = VoidRule { is_void: f32::is_nan, max_edge_samples: MAX_EDGE_VOID, within: Some(covered) };
    let rules = [(surface.has_wide_objects, under_objects), (surface.has_gaps, lakes)];
    let mut heights: Box<dyn HeightReader> = Box::new(surface);
    for (_, rule) in rules.into_iter().filter(|(is_needed, _)| *is_needed) {
        heights = Box::new(VoidFiller::new(heights, rule, scratch, &mut stages.next(0.2))?);
    }
    let occupied = Some(heights.occupied());
    let cloud = GriddedCloud(Arc::new(Mutex::new(heights)));
    Ok(Raster {
        to_xy: Some(north_up(north_west, DVec2::splat(cell))),
        georeference: files[0].georeference.clone(),
        no_data: Some(f64::NAN),
        occupied,
        notices,
        ..Raster::new(path, samples, SampleType::F32, move |_, _| Ok(Box::new(cloud.clone())))
    })
}

fn describe(files: &[LasFile], cell_m: f64, import: &Import) -> String {
    let count: u64 = files.iter().map(|las| las.point_count).sum();
    let points = match files.len() {
        1 => format!("its {count} points"),
        all => format!("the {count} points of all {all} files"),
    };
    let (surface, other) = match import.surface {
        Some(PointSurface::Ground) => ("the ground", ""),
        _ => ("their top", ", and --surface ground leaves out buildings and trees"),
    };
    let cell_m = (cell_m * 1e3).round() / 1e3;
    format!(
        "{points} are gridded as {surface} in cells of {cell_m} m, with gaps filled; --cell-size changes the cells{other}"
    )
}

//! Chooses a mosaic's CRS and grid, which are those of its finest dataset, and cuts it to the crop.

use glam::{DAffine2, DVec2, UVec2};

use super::part::{GridPlacing, MosaicPart, ON_GRID_TOLERANCE, bounds_on};
use crate::geo::{Area, Crs, Grid, MAX_SIDE, area_around, overlaps, widened};
use crate::source::Import;
use crate::source::crop::{crop_in, miss_error};
use crate::source::dataset::Dataset;
use crate::source::resample::transformed_bounds;
use crate::{Error, Result};

/// A dataset, before the grid is known.
#[derive(Clone)]
struct RankedDataset {
    dataset: Dataset,
    rank: i64,
    is_reprojected: bool,
}

impl RankedDataset {
    /// The bounds of its samples, in points of a grid with the mosaic's `crs`.
    fn bounds_on(&self, to_xy: DAffine2, crs: Option<&Crs>, middle: DVec2) -> Area {
        let from: GridPlacing<'_> = (self.dataset.to_xy, self.dataset.crs.as_ref());
        let own = (DVec2::ZERO, (self.dataset.samples - 1).as_dvec2());
        bounds_on(own, from, (to_xy, crs.filter(|_| self.is_reprojected)), middle)
    }
}

/// Returns the grid, and the parts that touch it with the finest first. `datasets` must not be empty.
pub(super) fn lay_out(
    datasets: Vec<Dataset>,
    import: &Import,
    notices: &mut Vec<String>,
) -> Result<(Grid, Vec<MosaicPart>)> {
    check_compatible(&datasets)?;
    let mut all = ranked(datasets);
    let finest = all[0].dataset.clone();
    let extent_of = |one: &RankedDataset| {
        one.bounds_on(DAffine2::IDENTITY, finest.crs.as_ref(), finest.to_xy.translation)
    };
    let whole_extent = area_around(all.iter().map(extent_of).flat_map(|(min, max)| [min, max]));
    let miss = || miss_error(&finest.path, whole_extent, import);
    let crop = crop_in(import, finest.crs.as_ref(), all.iter().map(extent_of));
    let is_geographic = finest.crs.as_ref().is_some_and(Crs::is_geographic);
    if let Some((crop, was_in_degrees)) = crop {
        if was_in_degrees && !import.crop_is_wgs84 {
            notices.push(
                "--crop is taken as longitudes and latitudes, since it misses the terrain in its own CRS"
                    .to_owned(),
            );
        }
        // A grid in degrees is met again a turn further on, and a global one may be needed at both ends.
        let turns: &[f64] = if is_geographic { &[0.0, -360.0, 360.0] } else { &[0.0] };
        let turned = |one: &RankedDataset, turn: f64| {
            let (extent, cell) = (extent_of(one), one.dataset.to_xy.matrix2.abs() * DVec2::ONE);
            let reach = widened(extent, if one.is_reprojected { DVec2::ZERO } else { cell });
            let is_met = overlaps((reach.0 + DVec2::X * turn, reach.1 + DVec2::X * turn), crop);
            (is_met && (turn == 0.0 || !one.is_reprojected)).then(|| {
                let mut one = one.clone();
                one.dataset.to_xy.translation.x += turn;
                one
            })
        };
        all = all.iter().flat_map(|one| turns.iter().filter_map(|&turn| turned(one, turn))).collect();
    } else if is_geographic {
        join_at_antimeridian(
            all.iter_mut().filter(|one| !one.is_reprojected).map(|one| &mut one.dataset.to_xy).collect(),
        );
    }

    let base = all.iter().find(|one| !one.is_reprojected).map_or(&finest, |one| &one.dataset);
    let middle = base.samples.as_dvec2() / 2.0;
    let bounds = all.iter().map(|one| one.bounds_on(base.to_xy, base.crs.as_ref(), middle));
    let (mut min, mut max) =
        area_around(bounds.filter(|(min, max)| min.cmple(*max).all()).flat_map(|(min, max)| [min, max]));
    (min, max) = widened((min, max), DVec2::splat(ON_GRID_TOLERANCE));
    if let Some((crop, _)) = crop {
        // Rounding must not drop a sample that lies on the crop's edge.
        let on_base = widened(transformed_bounds(base.to_xy.inverse(), crop.0, crop.1), DVec2::splat(1e-6));
        (min, max) = (min.max(on_base.0), max.min(on_base.1));
    }
    let (origin, samples) = (min.ceil(), max.floor() - min.ceil() + 1.0);
    if crop.is_some() && (all.is_empty() || !samples.cmpge(DVec2::splat(2.0)).all()) {
        return Err(miss());
    }
    if samples.max_element() > f64::from(MAX_SIDE) {
        let cause = format!(
            "with the other files it spans {} x {} of its samples, past the limit of {MAX_SIDE} a side",
            samples.x, samples.y
        );
        return Err(Error::read(&base.path, cause));
    }
    let to_xy = base.to_xy * DAffine2::from_translation(origin);
    let grid = match &base.crs {
        Some(crs) => Grid::georeferenced(samples.as_uvec2(), to_xy, crs.clone()),
        None => Grid::flat(samples.as_uvec2(), to_xy, base.length_unit_m),
    };
    let mut grid = grid.map_err(|cause| Error::read(&base.path, cause))?;
    grid.unread_crs = base.unread_crs.clone();
    let crs_notices = grid.crs().into_iter().flat_map(|crs| crs.notices_at(grid.xy(grid.centre())));
    notices.extend(crs_notices.map(|notice| format!("{}: {notice}", base.file_name())));

    let mut parts = Vec::new();
    for RankedDataset { dataset, rank, is_reprojected } in all {
        let path = dataset.path.clone();
        match MosaicPart::new(dataset, rank, is_reprojected, &grid) {
            None if crop.is_none() && is_reprojected => {
                let cause = format!(
                    "it cannot be brought into the CRS of {}; give it as --surround",
                    finest.path.display()
                );
                return Err(Error::read(&path, cause));
            }
            part => parts.extend(part),
        }
    }
    if parts.is_empty() { Err(miss()) } else { Ok((grid, parts)) }
}

/// Sorts the datasets by the ground that a cell covers, and marks those in another CRS than the first.
fn ranked(datasets: Vec<Dataset>) -> Vec<RankedDataset> {
    // The first dataset in each CRS, and the area on the ground of a unit square of its X and Y.
    let mut crss = Vec::<(&Dataset, f64)>::new();
    let mut crs_of = |dataset| {
        let is_same = |first: &Dataset, dataset: &Dataset| {
            first
                .crs
                .as_ref()
                .zip(dataset.crs.as_ref())
                .is_none_or(|(a, b)| a.agrees_at(b, dataset.to_xy.translation))
        };
        let index = crss.iter().position(|(first, _)| is_same(first, dataset)).unwrap_or_else(|| {
            crss.push((dataset, unit_area_m2(dataset)));
            crss.len() - 1
        });
        (index, crss[index].1 * dataset.to_xy.matrix2.determinant().abs())
    };
    let areas: Vec<_> = datasets.iter().map(&mut crs_of).collect();
    let finest = areas.iter().map(|(_, area)| *area).fold(f64::MAX, f64::min);
    let rank_of = |area: f64| ((area / finest).ln() * 100.0).round() as i64;
    let mut all: Vec<_> =
        datasets.into_iter().zip(areas).map(|(dataset, (crs, area))| (rank_of(area), crs, dataset)).collect();
    all.sort_by_key(|(rank, ..)| *rank);
    let main = all[0].1;
    all.into_iter()
        .map(|(rank, crs, dataset)| RankedDataset { dataset, rank, is_reprojected: crs != main })
        .collect()
}

/// A map projection's small changes of scale are ignored, so that equal cells in two UTM zones rank equally.
fn unit_area_m2(dataset: &Dataset) -> f64 {
    let Some(crs) = &dataset.crs else { return 1.0 };
    let at_middle = dataset.to_xy * DAffine2::from_translation((dataset.samples / 2).as_dvec2());
    let cell_m2 = Grid::georeferenced(UVec2::splat(2), at_middle, crs.clone())
        .map(|grid| grid.central_cell_m().element_product());
    let nominal = crs.unit_m().powi(2);
    let measured = cell_m2.map_or(nominal, |cell_m2| cell_m2 / dataset.to_xy.matrix2.determinant().abs());
    if (measured / nominal - 1.0).abs() < 0.05 { nominal } else { measured }
}

/// Checks that the datasets can be joined: all must be georeferenced, and on one planet or all with no CRS.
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
            (Some(a), Some(b)) => a.planet_radius_m() == b.planet_radius_m(),
            (None, None) => first
                .unread_crs
                .as_ref()
                .zip(dataset.unread_crs.as_ref())
                .is_none_or(|(a, b)| a.name == b.name),
            _ => false,
        };
        if !agree {
            let cause = format!(
                "its CRS is {}, but that of {} is {}, so they cannot be placed together; --crs gives all the same",
                crs_name(dataset),
                first.path.display(),
                crs_name(first)
            );
            return Err(Error::read(&dataset.path, cause));
        }
    }
    Ok(())
}

/// Shifts grids with negative longitudes 360° east, if that brings all the grids close together.
fn join_at_antimeridian(mut transforms: Vec<&mut DAffine2>) {
    let width = |turn: f64| {
        let xs =
            transforms.iter().map(|to_xy| to_xy.translation.x).map(|x| if x < 0.0 { x + turn } else { x });
        xs.clone().fold(f64::MIN, f64::max) - xs.fold(f64::MAX, f64::min)
    };
    if width(0.0) > 180.0 && width(360.0) < 90.0 {
        transforms
            .iter_mut()
            .filter(|to_xy| to_xy.translation.x < 0.0)
            .for_each(|to_xy| to_xy.translation.x += 360.0);
    }
}

//! Where one dataset lies on a mosaic's grid.

use glam::{DAffine2, DMat2, DVec2, I64Vec2, UVec2};

use crate::geo::{Area, Crs, Grid, Lattice, area_around, widened};
use crate::source::Window;
use crate::source::dataset::Dataset;
use crate::source::resample::{samples_around, samples_within, transformed_bounds};

/// Headers round their coordinates, so a sample within this fraction of a cell of the grid counts as on the
/// grid.
pub(super) const ON_GRID_TOLERANCE: f64 = 0.02;
/// The number of points along a side of the lattices on which a change of CRS is evaluated.
const LATTICE_SIDE: usize = 17;

pub(super) struct MosaicPart {
    pub dataset: Dataset,
    pub placement: Placement,
    /// The mosaic's samples that lie in the dataset's cells.
    pub footprint: Window,
    /// The mosaic's samples that the dataset contributes to. Interpolation reaches past the footprint.
    pub reach: Window,
    /// Equal for datasets with the same cell size, and greater for coarser ones.
    pub rank: i64,
}

pub(super) enum Placement {
    /// The dataset's first sample is this one of the mosaic.
    OnGrid(I64Vec2),
    /// This transform converts the mosaic's points to the dataset's.
    Resampled(DAffine2),
    /// The dataset is in another CRS.
    Reprojected,
}

/// Returns the transform from the points of `to_xy` to the points of `base`. Subtracting the origins first
/// keeps it exact when they are large.
fn relative_transform(base: DAffine2, to_xy: DAffine2) -> DAffine2 {
    let from_xy: DMat2 = base.matrix2.inverse();
    DAffine2::from_mat2_translation(from_xy * to_xy.matrix2, from_xy * (to_xy.translation - base.translation))
}

/// A grid's transform, and its CRS if points must be reprojected to it.
pub(super) type GridPlacing<'a> = (DAffine2, Option<&'a Crs>);

/// Converts a point of the grid `from` to one of the grid `to`, whose middle is at the point `middle`.
fn convert(point: DVec2, from: GridPlacing<'_>, to: GridPlacing<'_>, middle: DVec2) -> Option<DVec2> {
    let place = from.1?.to_wgs84(from.0.transform_point2(point))?;
    let xy = to.1?.project_wgs84(place, to.0.transform_point2(middle).x)?;
    Some(to.0.matrix2.inverse() * (xy - to.0.translation))
}

/// The bounds, in points of the grid `to`, of an `area` of points of the grid `from`.
pub(super) fn bounds_on((min, max): Area, from: GridPlacing<'_>, to: GridPlacing<'_>, middle: DVec2) -> Area {
    if to.1.is_none() {
        return transformed_bounds(relative_transform(to.0, from.0), min, max);
    }
    let lattice = Window::whole(UVec2::splat(LATTICE_SIDE as u32)).samples();
    let points = lattice.map(|n| min + (max - min) * n.as_dvec2() / (LATTICE_SIDE - 1) as f64);
    area_around(points.filter_map(|point| convert(point, from, to, middle)))
}

impl MosaicPart {
    /// Returns `None` if the dataset misses the grid.
    pub fn new(dataset: Dataset, rank: i64, is_reprojected: bool, grid: &Grid) -> Option<Self> {
        let (to_mosaic, last) =
            (relative_transform(grid.transform(), dataset.to_xy), (dataset.samples - 1).as_dvec2());
        let origin = to_mosaic.translation.round();
        let is_on_grid = [DVec2::ZERO, DVec2::X, DVec2::Y].iter().all(|&axis| {
            let corner = axis * last.max(DVec2::ONE);
            to_mosaic.transform_point2(corner).abs_diff_eq(origin + corner, ON_GRID_TOLERANCE)
        });
        let placement = match (is_reprojected, is_on_grid) {
            (true, _) => Placement::Reprojected,
            (false, true) => Placement::OnGrid(origin.as_i64vec2()),
            (false, false) => Placement::Resampled(to_mosaic.inverse()),
        };
        let (own, whole) = (Window::whole(dataset.samples), Window::whole(grid.samples()));
        let mut part = Self { dataset, placement, footprint: whole.clone(), reach: whole.clone(), rank };
        part.reach = part.to_mosaic(grid, &own, 1.0).overlap(&whole)?;
        part.footprint =
            part.to_mosaic(grid, &own, 0.5).overlap(&whole).unwrap_or(Window::whole(UVec2::ZERO));
        Some(part)
    }

    fn placings<'a>(&'a self, grid: &'a Grid) -> [GridPlacing<'a>; 2] {
        let crs = |crs: Option<&'a Crs>| crs.filter(|_| matches!(self.placement, Placement::Reprojected));
        [(self.dataset.to_xy, crs(self.dataset.crs.as_ref())), (grid.transform(), crs(grid.crs()))]
    }

    /// The mosaic's samples that are on, or if they are resampled within `margin` cells of, a window of the
    /// dataset's. They may lie past the end of the mosaic.
    pub fn to_mosaic(&self, grid: &Grid, own: &Window, margin: f64) -> Window {
        let (first, last) = (own.first().as_dvec2(), own.end().as_dvec2() - 1.0);
        let [dataset, mosaic] = self.placings(grid);
        samples_within(match self.placement {
            Placement::OnGrid(origin) => (first + origin.as_dvec2(), last + origin.as_dvec2()),
            _ => bounds_on((first - margin, last + margin), dataset, mosaic, grid.centre()),
        })
    }

    /// The dataset's samples that a window of the mosaic is made from.
    pub fn to_dataset(&self, grid: &Grid, window: &Window) -> Option<Window> {
        let (area, [dataset, mosaic]) =
            ((window.first().as_dvec2(), window.end().as_dvec2() - 1.0), self.placings(grid));
        let bounds = || bounds_on(area, mosaic, dataset, self.dataset.samples.as_dvec2() / 2.0);
        let (min, max) = match self.placement {
            Placement::OnGrid(origin) => (area.0 - origin.as_dvec2(), area.1 - origin.as_dvec2()),
            Placement::Resampled(to_dataset) => transformed_bounds(to_dataset, area.0, area.1),
            // Edges bend between the points of the lattice.
            Placement::Reprojected => widened(bounds(), DVec2::splat(2.0 + area.0.distance(area.1) / 1000.0)),
        };
        samples_around((min, max), self.dataset.samples)
    }

    /// Returns a function that converts the mosaic's points in `block` to the dataset's, or to NaN.
    /// Projecting each would be slow, so it interpolates between some that are projected.
    pub fn reprojection_in(&self, grid: &Grid, block: &Window) -> impl Fn(DVec2) -> DVec2 + use<> {
        let (first, [dataset, mosaic]) = (block.first().as_dvec2(), self.placings(grid));
        let exact = |offset| {
            convert(first + offset, mosaic, dataset, self.dataset.samples.as_dvec2() / 2.0)
                .unwrap_or(DVec2::NAN)
        };
        let lattice = Lattice::<DVec2, LATTICE_SIDE>::new(block.end().as_dvec2() - first, exact);
        move |point| lattice.at(point - first)
    }
}

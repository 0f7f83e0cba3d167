//! Chooses a cell size that suits the density of a point cloud.

use std::ops::ControlFlow;

use glam::DVec2;
use rustc_hash::FxHashSet;

use crate::Result;
use crate::source::formats::las::LasFile;

/// As in the USGS's Lidar Base Specification, where 2 pulses a square metre give cells of 1 m, and 8 give
/// 0.5 m.
const PULSES_PER_CELL: f64 = 2.0;
/// The mean of the cells that have any, if pulses fall at random at that density.
const PULSES_PER_OCCUPIED_CELL: f64 = 2.3;
const MIN_CELL_M: f64 = 0.05;
const SAMPLE_BYTES: usize = 2 << 20;

/// Returns a round size in the unit of X and Y, which is `unit_m` long.
pub(super) fn cell_size(files: &[LasFile], unit_m: f64) -> Result<f64> {
    let density =
        |las: &LasFile| las.first_return_count as f64 / (las.bounds.1 - las.bounds.0).element_product();
    // The file of the median density stands for all, since those at a survey's edge are partly empty.
    let mut by_density: Vec<_> = files.iter().collect();
    by_density.sort_by(|a, b| density(a).total_cmp(&density(b)));
    let total: u64 = files.iter().map(|las| las.point_count).sum();
    let mut counts = by_density.iter().scan(0, |sum, las| Some((*sum += las.point_count, *sum).1));
    let typical = by_density[counts.position(|sum| sum >= total / 2).unwrap_or(0)];

    let sizes: Vec<_> = round_sizes().filter(|size| size * unit_m >= MIN_CELL_M).collect();
    let least = 0.95 * (PULSES_PER_CELL / density(typical)).sqrt();
    let by_bounds = sizes.iter().copied().find(|&size| size >= least && least > 0.0);
    // A corridor, or a stray point, fills little of its bounds. Some of the points themselves then tell more.
    let sample = first_returns(typical)?;
    let is_full = |size: &f64| {
        let cells: FxHashSet<_> = sample.iter().map(|xy| (xy / size).floor().as_i64vec2()).collect();
        sample.len() as f64 >= PULSES_PER_OCCUPIED_CELL * cells.len() as f64
    };
    let by_sample =
        sizes.get(sizes.partition_point(|size| !is_full(size))).copied().filter(|_| sample.len() > 100);
    Ok(match (by_bounds, by_sample) {
        (Some(by_bounds), Some(by_sample)) if by_sample < 0.45 * by_bounds => by_sample,
        _ => by_bounds.or(by_sample).unwrap_or(1.0 / unit_m),
    })
}

/// 1, 2 and 5 times the powers of ten, each as exact as its decimal digits make it.
fn round_sizes() -> impl Iterator<Item = f64> {
    let scaled = |digit: f64, power: i32| {
        if power < 0 { digit / 10f64.powi(-power) } else { digit * 10f64.powi(power) }
    };
    (-7..4).flat_map(move |power| [1.0, 2.0, 5.0].map(|digit| scaled(digit, power)))
}

/// The distinct positions of the first returns at the start of a file.
fn first_returns(las: &LasFile) -> Result<Vec<DVec2>> {
    let mut all = FxHashSet::default();
    let read = las.for_each_batch(SAMPLE_BYTES, |records| {
        let first = las.points_in(records).flatten().filter(|point| point.is_first_return);
        all.extend(first.map(|point| [point.position.x, point.position.y].map(f64::to_bits)));
        Ok(ControlFlow::Break(()))
    });
    read.map_err(|fault| fault.of(&las.file.path))?;
    Ok(all.into_iter().map(|bits| bits.map(f64::from_bits).into()).collect())
}

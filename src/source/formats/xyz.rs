//! Reads XYZ text, which has one row for each sample, in any order. One pass finds the grid, and a second
//! fills it.

use glam::{DVec2, UVec2};
use rustc_hash::FxHashSet;

use super::grid_lines::GridLines;
use super::text;
use super::xyz_table::XyzTable;
use crate::budget::Budget;
use crate::geo::{Georeference, MAX_SIDE, north_up};
use crate::source::SampleType;
use crate::source::raster::{Fault, Outcome, Raster, Scratch, ValueReader};
use crate::source::spool::Spool;
use crate::storage::InputFile;

const LINE_ENDS: &[u8] = b"\r\n";
/// The smallest fraction of its grid that a file must fill. Any point cloud lies on the grid of its last
/// digit, but fills less of that grid than this. A survey of a narrow, diagonal corridor fills more.
const MIN_FILL: f64 = 0.005;
/// A grid of this many samples or fewer, as at the edge of a survey, may not show the true spacing.
const FEW_SAMPLES: u64 = 25;
/// A row whose distance from all the others is this many times their span is a mistake, even if it is on
/// their grid.
const OUTLIER_DISTANCE: f64 = 1000.0;
const GRIDDING_HINT: &str = "make a grid of it first, as gdal_grid or PDAL do";

pub(super) fn read(file: &InputFile, budget: Budget) -> Outcome<Raster> {
    let table = match XyzTable::find(&text::head_bytes(file)?) {
        Some(Ok(table)) => table,
        Some(Err((offset, cause))) => return Err(text::at_line(file, offset, &cause)?.into()),
        None => {
            return Err(Fault::NoTerrain(
                "it has no rows of X, Y and height, nor an ESRI grid's header".to_owned(),
            ));
        }
    };
    let [xs, ys] = find_grid(file, &table, budget)?;
    // A single row or column, as at a mosaic's edge, has no spacing across it. Its cells are taken as square.
    let square = Some(xs.spacing.max(ys.spacing))
        .filter(|&size| size > 0.0)
        .ok_or_else(|| Fault::NoTerrain("it has only one point".to_owned()))?;
    let cell = DVec2::new(xs.spacing, ys.spacing).map(|size| if size > 0.0 { size } else { square });
    let owned = file.clone();
    let mut notices = Vec::from_iter(text::truncation_notice(file, |byte| LINE_ENDS.contains(byte))?);
    let mut georeference = Georeference::of(None);
    georeference.height_unit_m = table.height_unit_m;
    if table.has_depths {
        georeference.height_unit_m = Some(-table.height_unit_m.unwrap_or(1.0));
        notices.push("its header names depths, so they are taken as heights below zero".to_owned());
    }
    Ok(Raster {
        notices,
        georeference,
        may_skip_lines: u64::from(xs.count) * u64::from(ys.count) <= FEW_SAMPLES,
        to_xy: Some(north_up(DVec2::new(xs.first, ys.last()), cell)),
        ..Raster::new(&file.path, UVec2::new(xs.count, ys.count), SampleType::F32, move |scratch, _| {
            spool(&owned, &table, [xs, ys], scratch)
        })
    })
}

fn find_grid(file: &InputFile, table: &XyzTable, budget: Budget) -> Outcome<[GridLines; 2]> {
    let distinct = |chunk: &[u8]| {
        let points = table.parse(chunk)?;
        let mut seen = [FxHashSet::default(), FxHashSet::default()];
        let mut previous = [u64::MAX; 2];
        for point in &points {
            for (axis, bits) in [point.x.to_bits(), point.y.to_bits()].into_iter().enumerate() {
                if std::mem::replace(&mut previous[axis], bits) != bits {
                    seen[axis].insert(bits);
                }
            }
        }
        Ok((points.len(), seen))
    };
    let (mut count, mut seen) = (0, [FxHashSet::default(), FxHashSet::default()]);
    text::parse_chunks(file, table.start, LINE_ENDS, budget, distinct, |(more, [xs, ys])| {
        count += more;
        seen[0].extend(xs);
        seen[1].extend(ys);
        if seen.iter().any(|values| values.len() > MAX_SIDE as usize) {
            return Err(format!(
                "its points are a cloud, or a grid past the limit of {MAX_SIDE} a side; {GRIDDING_HINT}"
            )
            .into());
        }
        Ok(())
    })?;
    if count == 0 {
        return Err("it changed while it was read".into());
    }

    let values = seen.map(|values| {
        let mut values: Vec<_> = values.into_iter().map(f64::from_bits).collect();
        values.sort_by(f64::total_cmp);
        values
    });
    let grid = fit_grid(&values, count);
    // If the points fit no grid, even a much nearer outlier is the likely cause.
    let min_distance = if grid.is_ok() { OUTLIER_DISTANCE } else { 2.0 };
    if let Some((axis, outlier)) =
        (0..2).find_map(|axis| Some((axis, find_outlier(&values[axis], min_distance)?)))
    {
        let find = |chunk: &[u8]| {
            let has_outlier = |line: &[u8]| {
                table
                    .parse(line)
                    .is_ok_and(|points| points.iter().any(|point| [point.x, point.y][axis] == outlier))
            };
            let found = text::lines(chunk).find(|(_, line)| has_outlier(line));
            let cause =
                |row| format!("{} lies far from all the other rows: correct or remove it", text::quoted(row));
            found.map_or(Ok(()), |(offset, row)| Err((offset, cause(row))))
        };
        text::parse_chunks(file, table.start, LINE_ENDS, budget, find, Ok)?;
    }
    Ok(grid?)
}

fn fit_grid(values: &[Vec<f64>; 2], count: usize) -> Result<[GridLines; 2], String> {
    let [xs, ys] = values.each_ref().map(|values| GridLines::fit(values));
    let off_grid = |axis, value| {
        format!("its points are not on a regular grid ({axis} = {value} is off it); {GRIDDING_HINT}")
    };
    let (xs, ys) = (xs.map_err(|x| off_grid("X", x))?, ys.map_err(|y| off_grid("Y", y))?);
    if (count as f64) < MIN_FILL * f64::from(xs.count) * f64::from(ys.count) {
        return Err(format!("its {count} points are a cloud, not a regular grid; {GRIDDING_HINT}"));
    }
    Ok([xs, ys])
}

/// Finds an outlier among the few values at either end of `sorted`. Its distance from the rest must exceed
/// `min_distance` times their span.
fn find_outlier(sorted: &[f64], min_distance: f64) -> Option<f64> {
    let (count, few) = (sorted.len(), (sorted.len() / 3).min(3));
    let mut cuts = (0..=few).flat_map(|low| (0..=few).map(move |high| (low, count - 1 - high)));
    cuts.find_map(|(first, last)| {
        let min_gap = min_distance * (sorted[last] - sorted[first]);
        let beside = [
            first.checked_sub(1).map(|before| (before, first)),
            (last + 1 < count).then_some((last + 1, last)),
        ];
        let is_far = |&(out, own): &(usize, usize)| (sorted[out] - sorted[own]).abs() > min_gap;
        beside.into_iter().flatten().find(is_far).filter(|_| last > first).map(|(out, _)| sorted[out])
    })
}

fn spool(
    file: &InputFile,
    table: &XyzTable,
    [xs, ys]: [GridLines; 2],
    scratch: &Scratch,
) -> Outcome<Box<dyn ValueReader>> {
    let to_samples = |chunk: &[u8]| {
        let points = table.parse(chunk)?.into_iter();
        Ok(points
            .map(|point| (xs.index_of(point.x), ys.count as usize - 1 - ys.index_of(point.y), point.value))
            .collect::<Vec<_>>())
    };
    let mut spool = Spool::new(scratch);
    text::parse_chunks(file, table.start, LINE_ENDS, scratch.budget, to_samples, |samples| {
        samples.into_iter().try_for_each(|(column, row, value)| spool.put(column, row, value))
    })?;
    spool.finish()
}

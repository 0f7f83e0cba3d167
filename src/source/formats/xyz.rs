//! XYZ text: a row for each sample, in any order. One pass finds the grid, and a second fills it.

use std::path::Path;

use glam::{DVec2, UVec2};
use rustc_hash::FxHashSet;

use super::lattice::Lines;
use super::table::Table;
use super::text;
use crate::geo::{MOST_SIDE, north_up};
use crate::source::SampleType;
use crate::source::raster::{Fault, Outcome, Raster, Values};
use crate::source::spool::{Scratch, Spool};

const LINE_ENDS: &[u8] = b"\r\n";
/// Any cloud lies on the grid of its last digit, but fills less of it than this. A survey of a
/// narrow, diagonal corridor fills more.
const LEAST_FILL: f64 = 0.005;
/// So few points, at the edge of a survey, do not show the grid's true spacing.
const FEW_SAMPLES: u64 = 25;
const GRID_IT: &str = "make a grid of it first, as gdal_grid or PDAL do";

pub(super) fn read(path: &Path) -> Outcome<Raster> {
    let table = match Table::find(&text::head_bytes(path)?) {
        Some(Ok(table)) => table,
        Some(Err((offset, cause))) => return Err(text::at_line(path, offset, &cause)?.into()),
        None => {
            return Err(Fault::NoTerrain(
                "it has no rows of X, Y and height, nor an ESRI grid's header".to_owned(),
            ));
        }
    };
    let [xs, ys] = find_grid(path, &table)?;
    // A single row or column, at a mosaic's edge, takes its neighbours' square cells.
    let square = Some(xs.spacing.max(ys.spacing))
        .filter(|&size| size > 0.0)
        .ok_or_else(|| Fault::NoTerrain("it has only one point".to_owned()))?;
    let cell = DVec2::new(xs.spacing, ys.spacing).map(|size| if size > 0.0 { size } else { square });
    let owned = path.to_owned();
    Ok(Raster {
        may_skip_lines: u64::from(xs.count) * u64::from(ys.count) <= FEW_SAMPLES,
        to_xy: Some(north_up(DVec2::new(xs.first, ys.last()), cell)),
        ..Raster::new(path, UVec2::new(xs.count, ys.count), SampleType::F32, move |scratch| {
            spool(&owned, &table, [xs, ys], scratch)
        })
    })
}

fn find_grid(path: &Path, table: &Table) -> Outcome<[Lines; 2]> {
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
    text::parse_chunks(path, table.start, LINE_ENDS, distinct, |(more, [xs, ys])| {
        count += more;
        seen[0].extend(xs);
        seen[1].extend(ys);
        if seen.iter().any(|values| values.len() > MOST_SIDE as usize) {
            return Err(format!(
                "its points are a cloud, or a grid past the limit of {MOST_SIDE} a side; {GRID_IT}"
            )
            .into());
        }
        Ok(())
    })?;
    if count == 0 {
        return Err("it changed while it was read".into());
    }

    let [xs, ys] = seen.map(|values| Lines::through(values.into_iter().map(f64::from_bits).collect()));
    let off_grid =
        |axis, value| format!("its points are not on a regular grid ({axis} = {value} is off it); {GRID_IT}");
    let (xs, ys) = (xs.map_err(|x| off_grid("X", x))?, ys.map_err(|y| off_grid("Y", y))?);
    if (count as f64) < LEAST_FILL * f64::from(xs.count) * f64::from(ys.count) {
        return Err(format!("its {count} points are a cloud, not a regular grid; {GRID_IT}").into());
    }
    Ok([xs, ys])
}

fn spool(path: &Path, table: &Table, [xs, ys]: [Lines; 2], scratch: &Scratch) -> Outcome<Box<dyn Values>> {
    let place = |chunk: &[u8]| {
        let points = table.parse(chunk)?.into_iter();
        Ok(points
            .map(|point| (xs.index_of(point.x), ys.count as usize - 1 - ys.index_of(point.y), point.value))
            .collect::<Vec<_>>())
    };
    let mut spool = Spool::new(scratch);
    text::parse_chunks(path, table.start, LINE_ENDS, place, |samples| {
        samples.into_iter().try_for_each(|(column, row, value)| spool.put(column, row, value))
    })?;
    spool.finish()
}

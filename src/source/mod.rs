//! Where heights come from: files, a fractal, numbered tiles, or a program's own `Source`.
//!
//! Each format reads a file's header into a `Raster`. The user's `Import` and our assumptions make
//! that a `Piece`, and one or more pieces make a mosaic.

mod endless;
mod field;
mod files;
pub(crate) mod formats;
mod fractal;
mod import;
mod inputs;
mod memory;
mod mosaic;
mod outputs;
mod piece;
pub(crate) mod raster;
mod region;
mod resample;
mod spool;
mod terrain_file;
mod tiles;
mod voids;

use std::collections::BTreeMap;
use std::ops::Range;

use glam::USizeVec2;

pub(crate) use endless::EndlessInput;
pub(crate) use field::{Field, Rect};
pub(crate) use files::Files;
pub(crate) use fractal::hash;
pub use import::{Encoding, Import, SampleType, Unit};
pub(crate) use inputs::{files_read, fingerprint};
pub(crate) use memory::Memory;
pub use outputs::{Output, OutputFolder, Outputs};
pub(crate) use piece::is_plainly_degrees;
pub use region::{Departure, Layout, Region};
pub(crate) use terrain_file::TerrainFile;
pub(crate) use tiles::save;

use crate::geo::Grid;
use crate::{Error, Result};

/// Gives heights. Files and the fractal are sources, and [`Terrain::from_source`](crate::Terrain::from_source)
/// takes one of your own:
///
/// ```
/// use ridgelight::{Layout, Position, Region, Result, Source, Terrain};
///
/// struct Dunes;
///
/// impl Source for Dunes {
///     fn layout(&self) -> Result<Layout> {
///         Layout::endless(1.0, 0.0, 20.0)
///     }
///
///     fn read(&self, region: &Region) -> Result<Vec<f32>> {
///         Ok(region.positions().map(|[x, _]| 10.0 + 10.0 * (x / 30.0).sin() as f32).collect())
///     }
/// }
///
/// let height_m = Terrain::from_source(Dunes)?.surface().height_m(Position::Xy(0.0, 1e9))?;
/// assert_eq!(height_m, Some(10.0));
/// # Ok::<(), ridgelight::Error>(())
/// ```
pub trait Source: Send + Sync {
    /// Where its samples lie.
    fn layout(&self) -> Result<Layout>;

    /// A region's heights in metres, in reading order. A sample must be the same in every region
    /// of its level. A finite source may give NaN for no data, or nothing for a region that has none.
    fn read(&self, region: &Region) -> Result<Vec<f32>>;

    /// How far a coarse region of an endless source may be from level 0.
    fn departure(&self, _region: &Region) -> Departure {
        Departure::Typical
    }

    /// What had to be assumed so far, a line each. Later ones are added at the end.
    fn notices(&self) -> Vec<String> {
        Vec::new()
    }
}

/// Holds a source to what it promised. An empty answer has no data.
pub(crate) fn read_checked(source: &dyn Source, layout: &Layout, level: i32, rect: Rect) -> Result<Vec<f32>> {
    let region = Region::new(&layout.grid, level as u32, rect);
    let (mut heights, [low_m, high_m]) = (source.read(&region)?, layout.range_m);
    if heights.len() != rect.len() && (layout.grid.is_endless() || !heights.is_empty()) {
        let (count, [columns, rows]) = (heights.len(), region.size());
        return Err(Error::Invalid(format!(
            "the source gave {count} heights for {columns} x {rows} samples"
        )));
    }
    if !layout.grid.is_endless() {
        heights.iter_mut().for_each(|height| *height = height_or_nan((*height).into()));
    } else if let Some(stray) = heights.iter().position(|height| !(low_m..=high_m).contains(height)) {
        let ([x, y], height_m) = (region.positions().nth(stray).unwrap_or_default(), heights[stray]);
        return Err(Error::Invalid(format!(
            "the source gave {height_m} m at {x},{y}, and its layout promised {low_m} to {high_m} m"
        )));
    }
    Ok(heights)
}

/// A rectangle of a finite grid's samples.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Window {
    pub columns: Range<usize>,
    pub rows: Range<usize>,
}

impl Window {
    pub fn new(first: USizeVec2, end: USizeVec2) -> Self {
        Self { columns: first.x..end.x, rows: first.y..end.y }
    }

    pub fn len(&self) -> usize {
        self.columns.len() * self.rows.len()
    }

    /// Where a sample of the grid is among the window's.
    pub fn index(&self, column: usize, row: usize) -> usize {
        (row - self.rows.start) * self.columns.len() + column - self.columns.start
    }

    /// Sets `part` of the window's `samples`.
    pub fn fill<T: Copy>(&self, samples: &mut [T], part: &Self, value: T) {
        for row in part.rows.clone() {
            samples[self.index(part.columns.start, row)..][..part.columns.len()].fill(value);
        }
    }

    /// The blocks of `size` that it touches.
    pub fn in_units_of(&self, size: USizeVec2) -> Self {
        let Self { columns, rows } = self;
        Self {
            columns: columns.start / size.x..columns.end.div_ceil(size.x),
            rows: rows.start / size.y..rows.end.div_ceil(size.y),
        }
    }

    pub fn grown(&self, by: usize) -> Self {
        let grow = |range: &Range<usize>| range.start.saturating_sub(by)..range.end + by;
        Self { columns: grow(&self.columns), rows: grow(&self.rows) }
    }

    pub fn overlap(&self, other: &Self) -> Option<Self> {
        let shared = |a: &Range<usize>, b: &Range<usize>| a.start.max(b.start)..a.end.min(b.end);
        Some(Self { columns: shared(&self.columns, &other.columns), rows: shared(&self.rows, &other.rows) })
            .filter(|overlap| overlap.len() > 0)
    }
}

/// For each row of blocks of `size` that any of `windows` touches, the runs of such blocks from left to right.
pub(crate) fn runs_of_blocks(windows: &[Window], size: USizeVec2) -> BTreeMap<usize, Vec<Range<usize>>> {
    let mut all = BTreeMap::<_, Vec<Range<usize>>>::new();
    for Window { columns, rows } in windows.iter().map(|window| window.in_units_of(size)) {
        rows.for_each(|row| all.entry(row).or_default().push(columns.clone()));
    }
    for runs in all.values_mut() {
        runs.sort_by_key(|run| run.start);
        runs.dedup_by(|next, run| {
            let joins = next.start <= run.end;
            run.end = if joins { run.end.max(next.end) } else { run.end };
            joins
        });
    }
    all
}

/// A notice if the lowest or highest of a terrain's heights is more likely a marker or a wrong unit.
pub(crate) fn doubt_about(extremes_m: [f32; 2], grid: &Grid) -> Option<String> {
    let is_on_earth = (grid.bend_per_m() * 2.0 * 6_371_000.0 - 1.0).abs() < 0.01;
    let is_doubtful = |metres: &f32| {
        [-32768.0, -999.0, 9999.0, 32767.0].contains(metres)
            || (is_on_earth && !(-11_100.0..9000.0).contains(metres))
    };
    let metres = extremes_m.into_iter().find(is_doubtful)?;
    Some(format!("{metres} m is taken as a real height; if it is not, --nodata or --z-unit changes that"))
}

/// No ground is this far from its datum, so such a value is a no-data marker, declared or not.
fn height_or_nan(metres: f64) -> f32 {
    if metres.abs() < 1e8 { metres as f32 } else { f32::NAN }
}

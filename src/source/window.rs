//! Windows: the rectangles in which a finite grid is read.

use std::collections::BTreeMap;
use std::ops::Range;

use glam::{USizeVec2, UVec2};

/// A half-open rectangle of a finite grid's samples.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Window {
    pub columns: Range<usize>,
    pub rows: Range<usize>,
}

impl Window {
    pub fn new(first: USizeVec2, end: USizeVec2) -> Self {
        Self { columns: first.x..end.x, rows: first.y..end.y }
    }

    /// All the samples of a grid.
    pub fn whole(samples: UVec2) -> Self {
        Self::new(USizeVec2::ZERO, samples.as_usizevec2())
    }

    pub fn first(&self) -> USizeVec2 {
        USizeVec2::new(self.columns.start, self.rows.start)
    }

    pub fn end(&self) -> USizeVec2 {
        USizeVec2::new(self.columns.end, self.rows.end)
    }

    /// The window's samples in row-major order.
    pub fn samples(&self) -> impl Iterator<Item = USizeVec2> + use<> {
        let Self { columns, rows } = self.clone();
        rows.flat_map(move |y| columns.clone().map(move |x| USizeVec2::new(x, y)))
    }

    pub fn len(&self) -> usize {
        self.columns.len() * self.rows.len()
    }

    /// Returns the row-major index in the window of a sample of the grid.
    pub fn index(&self, column: usize, row: usize) -> usize {
        (row - self.rows.start) * self.columns.len() + column - self.columns.start
    }

    /// Sets `part` of the window to `value`. `samples` holds the whole window in row-major order.
    pub fn fill<T: Copy>(&self, samples: &mut [T], part: &Self, value: T) {
        for row in part.rows.clone() {
            samples[self.index(part.columns.start, row)..][..part.columns.len()].fill(value);
        }
    }

    /// Combines `part` of the window with that part's own `values`. `samples` holds the whole window.
    pub fn merge(&self, samples: &mut [f32], part: &Self, values: &[f32], combine: impl Fn(f32, f32) -> f32) {
        for (row, values) in part.rows.clone().zip(values.chunks(part.columns.len())) {
            for (sample, &value) in samples[self.index(part.columns.start, row)..].iter_mut().zip(values) {
                *sample = combine(*sample, value);
            }
        }
    }

    /// Returns the blocks of `size` that the window touches, as a window of block indices.
    pub fn blocks_touched(&self, size: USizeVec2) -> Self {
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

/// Finds the blocks of `size` that any of `windows` touches. Returns their runs from left to right, for each
/// row of blocks.
pub(crate) fn runs_of_blocks(windows: &[Window], size: USizeVec2) -> BTreeMap<usize, Vec<Range<usize>>> {
    let mut all = BTreeMap::<_, Vec<Range<usize>>>::new();
    for Window { columns, rows } in windows.iter().map(|window| window.blocks_touched(size)) {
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

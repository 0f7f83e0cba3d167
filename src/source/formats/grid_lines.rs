//! Recovers one axis of a regular grid from a column of rounded coordinates.

use crate::geo::MAX_SIDE;

/// How far a coordinate may be from its grid line, as a fraction of the spacing.
const TOLERANCE: f64 = 0.15;

/// Evenly spaced grid lines along one axis.
#[derive(Clone, Copy, Debug)]
pub(super) struct GridLines {
    pub first: f64,
    /// This is 0 if there is only one line.
    pub spacing: f64,
    pub count: u32,
}

impl GridLines {
    /// Fits lines to `values`, which must be finite, sorted and not empty. The error is a value that is on no
    /// line.
    pub fn fit(values: &[f64]) -> Result<Self, f64> {
        let (first, last) = (values[0], values[values.len() - 1]);
        let noise = 1e-13 * first.abs().max(last.abs());
        let mut gaps: Vec<_> =
            values.windows(2).map(|pair| pair[1] - pair[0]).filter(|&gap| gap > noise).collect();
        gaps.sort_by(f64::total_cmp);
        let Some(&typical) = gaps.get(gaps.len() * 3 / 4) else {
            return Ok(Self { first, spacing: 0.0, count: 1 });
        };
        if let Some(lines) = Self::fit_one_per_value(values) {
            return Ok(lines);
        }
        // A gap far below the typical one comes from one line rounded in two ways. A gap far above it skips
        // lines.
        let real = &gaps[gaps.partition_point(|&gap| gap < 0.02 * typical)..];
        let single = &real[..real.partition_point(|&gap| gap < 1.5 * real[real.len() / 4])];
        let mut spacing = single.iter().sum::<f64>() / single.len() as f64;

        // The spacing is refined as the lines are counted, so that rounding errors never add up to a wrong
        // count.
        let (mut index, mut previous) = (0.0, first);
        let mut numbered = Vec::with_capacity(values.len());
        for &value in values {
            index += ((value - previous) / spacing).round();
            previous = value;
            numbered.push((index, value - first));
            if index > single.len() as f64 {
                spacing = (value - first) / index;
            }
        }
        if !(1.0..f64::from(MAX_SIDE)).contains(&index) {
            return Err(last);
        }
        let lines = Self::fit_numbered(first, &numbered, index as u32 + 1);
        let residual =
            |value: f64| ((value - lines.first) / lines.spacing - lines.index_of(value) as f64).abs();
        match values.iter().copied().max_by(|&a, &b| residual(a).total_cmp(&residual(b))) {
            Some(worst) if residual(worst) > TOLERANCE || residual(worst).is_nan() => Err(worst),
            _ => Ok(lines),
        }
    }

    /// Fits one line to each value, if rounding to the last digit explains their uneven spacing. Otherwise,
    /// cells of 2.5 m that are printed as whole metres would pass for a finer grid with lines missing.
    fn fit_one_per_value(values: &[f64]) -> Option<Self> {
        let is_last_digit =
            |digit: &f64| values.iter().all(|value| (value / digit - (value / digit).round()).abs() < 1e-4);
        let digit = (0..8).map(|decimals| 0.1f64.powi(decimals)).find(is_last_digit)?;
        let numbered: Vec<_> =
            (0u32..).zip(values).map(|(index, value)| (f64::from(index), value - values[0])).collect();
        let lines = Self::fit_numbered(values[0], &numbered, values.len() as u32);
        let min_spacing = digit * if values.len() < 12 { 2.0 } else { 1.2 };
        let is_rounded = |&(index, offset): &(f64, f64)| {
            (values[0] + offset - lines.first - index * lines.spacing).abs() <= 0.59 * digit
        };
        (lines.spacing >= min_spacing && numbered.iter().all(is_rounded)).then_some(lines)
    }

    /// Fits lines to `numbered`, which holds each value's line index and its offset from `first`. It uses
    /// least squares, unless the two end values already give every line exactly.
    fn fit_numbered(first: f64, numbered: &[(f64, f64)], count: u32) -> Self {
        let by_ends = numbered[numbered.len() - 1].1 / f64::from(count - 1);
        if numbered.iter().all(|(index, offset)| (offset - index * by_ends).abs() < 1e-7 * by_ends) {
            return Self { first, spacing: by_ends, count };
        }
        let mean =
            |of: &dyn Fn(&(f64, f64)) -> f64| numbered.iter().map(of).sum::<f64>() / numbered.len() as f64;
        let (index, offset) = (mean(&|line| line.0), mean(&|line| line.1));
        let spacing =
            mean(&|line| (line.0 - index) * (line.1 - offset)) / mean(&|line| (line.0 - index).powi(2));
        Self { first: first + offset - spacing * index, spacing, count }
    }

    #[inline]
    pub fn index_of(self, value: f64) -> usize {
        (((value - self.first) / self.spacing + 0.5) as usize).min(self.count as usize - 1)
    }

    pub fn last(self) -> f64 {
        self.first + self.spacing * f64::from(self.count - 1)
    }
}

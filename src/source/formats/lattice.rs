//! Finds the evenly spaced lines that a column of rounded coordinates lies on.

use crate::geo::MOST_SIDE;

/// How far off its line a coordinate may be, as a share of the spacing.
const TOLERANCE: f64 = 0.15;

#[derive(Clone, Copy, Debug)]
pub(super) struct GridLines {
    pub first: f64,
    /// 0 where there is only one.
    pub spacing: f64,
    pub count: u32,
}

impl GridLines {
    /// `values` are finite, sorted and not empty. The error is a value that is on no line.
    pub fn through(values: &[f64]) -> Result<Self, f64> {
        let (first, last) = (values[0], values[values.len() - 1]);
        let noise = 1e-13 * first.abs().max(last.abs());
        let mut gaps: Vec<_> =
            values.windows(2).map(|pair| pair[1] - pair[0]).filter(|&gap| gap > noise).collect();
        gaps.sort_by(f64::total_cmp);
        let Some(&typical) = gaps.get(gaps.len() * 3 / 4) else {
            return Ok(Self { first, spacing: 0.0, count: 1 });
        };
        if let Some(lines) = Self::one_for_each(values) {
            return Ok(lines);
        }
        // Gaps far below the typical one are one line rounded in two ways. Those far above skip lines.
        let real = &gaps[gaps.partition_point(|&gap| gap < 0.02 * typical)..];
        let single = &real[..real.partition_point(|&gap| gap < 1.5 * real[real.len() / 4])];
        let mut spacing = single.iter().sum::<f64>() / single.len() as f64;

        // The spacing sharpens as the lines are counted, so rounding never adds up to a wrong count.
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
        if !(1.0..f64::from(MOST_SIDE)).contains(&index) {
            return Err(last);
        }
        let lines = Self::fitted(first, &numbered, index as u32 + 1);
        let miss = |value: f64| ((value - lines.first) / lines.spacing - lines.index_of(value) as f64).abs();
        match values.iter().copied().max_by(|&a, &b| miss(a).total_cmp(&miss(b))) {
            Some(worst) if miss(worst) > TOLERANCE || miss(worst).is_nan() => Err(worst),
            _ => Ok(lines),
        }
    }

    /// A line for each value, if rounding to their last digit explains how uneven they are. Cells of
    /// 2.5 m printed as whole metres would otherwise pass for a finer grid with lines missing.
    fn one_for_each(values: &[f64]) -> Option<Self> {
        let is_last_digit =
            |digit: &f64| values.iter().all(|value| (value / digit - (value / digit).round()).abs() < 1e-4);
        let digit = (0..8).map(|decimals| 0.1f64.powi(decimals)).find(is_last_digit)?;
        let numbered: Vec<_> =
            (0u32..).zip(values).map(|(index, value)| (f64::from(index), value - values[0])).collect();
        let lines = Self::fitted(values[0], &numbered, values.len() as u32);
        let least_spacing = digit * if values.len() < 12 { 2.0 } else { 1.2 };
        let is_rounded = |&(index, offset): &(f64, f64)| {
            (values[0] + offset - lines.first - index * lines.spacing).abs() <= 0.59 * digit
        };
        (lines.spacing >= least_spacing && numbered.iter().all(is_rounded)).then_some(lines)
    }

    /// By least squares, unless the two ends already give every line exactly.
    fn fitted(first: f64, numbered: &[(f64, f64)], count: u32) -> Self {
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

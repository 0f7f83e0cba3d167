//! Interpolates missing heights with a membrane, which is the solution of Laplace's equation.

use crate::Result;
use crate::monitor::checkpoint;

/// The sweeps that bring a wide void close to its solution.
pub(super) const MAX_SWEEPS: usize = 60;

/// Replaces each NaN. The solution at half the resolution is the first guess, and Gauss-Seidel `sweeps` then
/// set each unknown to the mean of its neighbours. Each coarser solution gets three times as many, up to
/// `MAX_SWEEPS`.
pub(super) fn solve_laplace(heights: &mut [f32], columns: usize, sweeps: usize) -> Result<()> {
    let rows = heights.len() / columns;
    let open = unknowns_of(heights, columns);
    if open.is_empty() || open.len() == heights.len() {
        return Ok(());
    }
    let mean = |samples: [Option<f32>; 4]| {
        let known = samples.into_iter().flatten().filter(|height| !height.is_nan());
        known.clone().sum::<f32>() / known.count() as f32
    };
    let at =
        |heights: &[f32], x: usize, y: usize| (x < columns && y < rows).then(|| heights[y * columns + x]);
    let (half, mut coarse) = (columns.div_ceil(2), halved(heights, columns));
    solve_laplace(&mut coarse, half, (3 * sweeps).min(MAX_SWEEPS))?;

    let unknowns = || open.iter().map(|&[x, y]| (x as usize, y as usize));
    unknowns().for_each(|(x, y)| heights[y * columns + x] = coarse[y / 2 * half + x / 2]);
    for _ in 0..sweeps {
        checkpoint()?;
        for (x, y) in unknowns() {
            let index = y * columns + x;
            heights[index] = if (1..columns - 1).contains(&x) && (1..rows - 1).contains(&y) {
                (heights[index - 1]
                    + heights[index + 1]
                    + heights[index - columns]
                    + heights[index + columns])
                    / 4.0
            } else {
                mean(
                    [(x.wrapping_sub(1), y), (x + 1, y), (x, y.wrapping_sub(1)), (x, y + 1)]
                        .map(|(x, y)| at(heights, x, y)),
                )
            };
        }
    }
    Ok(())
}

/// The column and row of each NaN. They may be scattered at random, so the loop has no branch on the value.
fn unknowns_of(heights: &[f32], columns: usize) -> Vec<[u32; 2]> {
    let count = heights.iter().filter(|height| height.is_nan()).count();
    let (mut open, mut next) = (vec![[0; 2]; count + 1], 0);
    for (row, y) in heights.chunks(columns).zip(0..) {
        for (height, x) in row.iter().zip(0..) {
            open[next] = [x, y];
            next += usize::from(height.is_nan());
        }
    }
    open.truncate(count);
    open
}

/// The mean of the known heights in each square of four, or NaN where none is known.
fn halved(heights: &[f32], columns: usize) -> Vec<f32> {
    let (half, mut means) = (columns.div_ceil(2), Vec::new());
    let mut sums = vec![(0f32, 0f32); 2 * half];
    for pair in heights.chunks(2 * columns) {
        sums.fill((0.0, 0.0));
        for row in pair.chunks(columns) {
            for ((sum, count), &height) in sums.iter_mut().zip(row) {
                *sum += if height.is_nan() { 0.0 } else { height };
                *count += f32::from(!height.is_nan());
            }
        }
        means.extend(sums.as_chunks().0.iter().map(|[left, right]| (left.0 + right.0) / (left.1 + right.1)));
    }
    means
}

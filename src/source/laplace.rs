//! Interpolates missing heights with a membrane, which is the solution of Laplace's equation.

use crate::Result;
use crate::monitor::checkpoint;

/// The sweeps that bring a wide void close to its solution.
pub(super) const MAX_SWEEPS: usize = 60;

/// Replaces each NaN. The solution at half the resolution is the first guess, and Gauss-Seidel `sweeps` then
/// set each unknown to the mean of its neighbours. Each coarser solution gets twice as many, up to
/// `MAX_SWEEPS`.
pub(super) fn solve_laplace(heights: &mut [f32], columns: usize, sweeps: usize) -> Result<()> {
    let rows = heights.len() / columns;
    let open_in = |y: usize| {
        let row = heights[y * columns..][..columns].iter().zip(0..);
        row.filter(|(height, _)| height.is_nan()).map(move |(_, x)| [x, y as u32])
    };
    let open: Vec<[u32; 2]> = (0..rows).flat_map(open_in).collect();
    if open.is_empty() || open.len() == heights.len() {
        return Ok(());
    }
    let mean = |samples: [Option<f32>; 4]| {
        let known = samples.into_iter().flatten().filter(|height| !height.is_nan());
        known.clone().sum::<f32>() / known.count() as f32
    };
    let at =
        |heights: &[f32], x: usize, y: usize| (x < columns && y < rows).then(|| heights[y * columns + x]);
    let half = columns.div_ceil(2);
    let block = |x: usize, y: usize| {
        mean([(0, 0), (1, 0), (0, 1), (1, 1)].map(|(i, j)| at(heights, 2 * x + i, 2 * y + j)))
    };
    let mut coarse: Vec<_> =
        (0..rows.div_ceil(2)).flat_map(|y| (0..half).map(move |x| block(x, y))).collect();
    solve_laplace(&mut coarse, half, (2 * sweeps).min(MAX_SWEEPS))?;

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

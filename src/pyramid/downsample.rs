//! Downsamples one level to the next with a tent filter, and measures how far that moves the surface.

use super::{TILE_CELLS, TILE_SIDE, Tile};

/// The side, in fine samples, of the window that one coarse tile is filtered from.
pub(super) const WINDOW_SIDE: usize = 2 * TILE_SIDE + 1;

/// Filters a window of fine samples into a coarse tile's samples. Each coarse sample is centred on a fine
/// one, starting with the window's second column and row.
pub(super) fn downsample(window: &[f32]) -> Vec<f32> {
    let rows: Vec<_> = window.chunks_exact(WINDOW_SIDE).collect();
    let mut samples = Vec::with_capacity(TILE_SIDE * TILE_SIDE);
    for three in rows.windows(3).step_by(2) {
        let columns = three[0].iter().zip(three[1]).zip(three[2]);
        let row: Vec<_> = columns.map(|((&before, &at), &after)| tent(before, at, after)).collect();
        samples.extend(row.windows(3).step_by(2).map(|three| tent(three[0], three[1], three[2])));
    }
    samples
}

/// A 1-2-1 filter that skips NaNs. The result has data if any input has, so a hole never grows. The filter
/// stays centred where it can, because a tent with one side missing would bend a slope at the terrain's edge.
pub(crate) fn tent(before: f32, at: f32, after: f32) -> f32 {
    let sides = 0.5 * (before + after);
    match (at.is_nan(), sides.is_nan()) {
        (false, false) => 0.5 * (at + sides),
        (false, true) => at,
        (true, false) => sides,
        // `max` returns whichever argument is not NaN.
        (true, true) => before.max(after),
    }
}

/// The largest height difference between `parent` and its child in `quadrant`. The difference is bilinear
/// over each fine patch, so it peaks at a fine sample.
pub(super) fn child_error_m(parent: &Tile, child: &Tile, quadrant: usize) -> f32 {
    const HALF: usize = TILE_CELLS / 2;
    let (left, top) = (quadrant % 2 * HALF, quadrant / 2 * HALF);
    let mut largest = [0f32; TILE_CELLS + 1];
    for y in 0..=TILE_CELLS {
        let (upper, lower) = (&parent.row(top + y / 2)[left..], &parent.row(top + y.div_ceil(2))[left..]);
        let coarse: [f32; HALF + 1] = std::array::from_fn(|x| 0.5 * (upper[x] + lower[x]));
        for (x, (largest, fine)) in largest.iter_mut().zip(child.row(y)).enumerate() {
            let gap = (0.5 * (coarse[x / 2] + coarse[x.div_ceil(2)]) - fine).abs();
            *largest = if gap > *largest { gap } else { *largest };
        }
    }
    largest.into_iter().fold(0.0, f32::max)
}

//! Cuts the sun's disc into vertical slices, one for each shadow ray.

/// Shares are whole multiples of this, so that they add up to exactly 1 in `f32`.
const SHARE_GRAIN: f64 = 1.0 / 1_048_576.0;

/// Lengths are tangents of angles from the sun's centre.
#[derive(Clone)]
pub(crate) struct Slice {
    pub across: f64,
    pub half_height: f64,
    /// A slice whose share is 1 is the round disc itself.
    pub share: f64,
}

pub(crate) fn slice(radius_rad: f64, count: u32) -> Vec<Slice> {
    let count = if radius_rad > 0.0 { count } else { 1 };
    let across = (0..count).map(|index| f64::from(2 * index + 1) / f64::from(count) - 1.0);
    let height = |across: f64| (1.0 - across * across).sqrt();
    let total: f64 = across.clone().map(height).sum();
    let mut slices: Vec<_> = across
        .map(|across| Slice {
            across: (radius_rad * across).tan(),
            half_height: (radius_rad * height(across)).tan(),
            share: (height(across) / total / SHARE_GRAIN).round() * SHARE_GRAIN,
        })
        .collect();
    slices[0].share += 1.0 - slices.iter().map(|slice| slice.share).sum::<f64>();
    slices
}

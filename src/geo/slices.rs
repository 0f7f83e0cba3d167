//! Cuts the sun's disc into vertical slices, one for each shadow ray.

/// The widest sun that may be treated as a flat disc.
pub(crate) const MAX_DISC_DIAMETER_DEG: f64 = 20.0;
/// Shares are rounded to multiples of this, so that they add up to exactly 1 in `f32`.
const SHARE_STEP: f64 = 1.0 / 1_048_576.0;

/// One vertical slice of the sun's disc. Its lengths are tangents of angles from the sun's centre.
#[derive(Clone)]
pub(crate) struct Slice {
    /// The horizontal offset of the slice's middle.
    pub across: f64,
    pub half_height: f64,
    /// The slice's fraction of the disc. A share of 1 stands for the whole round disc.
    pub share: f64,
    /// Whether it is a slice of a [`WideSun`](super::WideSun), which gives `across` another meaning.
    pub is_wide: bool,
}

/// Cuts a disc into `count` slices of equal width. A disc of radius 0 has one slice.
pub(crate) fn slice(radius_rad: f64, count: u32) -> Vec<Slice> {
    let count = if radius_rad > 0.0 { count } else { 1 };
    let across = (0..count).map(|index| f64::from(2 * index + 1) / f64::from(count) - 1.0);
    let height = |across: f64| (1.0 - across * across).sqrt();
    let total: f64 = across.clone().map(height).sum();
    let mut slices: Vec<_> = across
        .map(|across| Slice {
            across: (radius_rad * across).tan(),
            half_height: (radius_rad * height(across)).tan(),
            share: (height(across) / total / SHARE_STEP).round() * SHARE_STEP,
            is_wide: false,
        })
        .collect();
    slices[0].share += 1.0 - slices.iter().map(|slice| slice.share).sum::<f64>();
    slices
}

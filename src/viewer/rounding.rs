//! Rounds values to a few decimal places, so that they are short in the user interface and in copied
//! commands.

/// Rounds to the fewest decimal places that resolve `precision`. For example, 0.01 and 0.03 both give two.
pub(super) fn round_to(value: f64, precision: f64) -> f64 {
    let scale = 10f64.powi((-precision.log10() - 1e-6).ceil().max(0.0) as i32);
    // Adding zero turns -0.0 into 0.0.
    (value * scale).round() / scale + 0.0
}

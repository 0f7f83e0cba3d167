//! Finds those of global, direct and diffuse irradiance that a weather file leaves out.

/// Under a sun that is lower than 3° in the mean, light of unknown direction is all taken as diffuse.
const MIN_SINE: f32 = 0.0523;

/// Completes global horizontal, direct normal and diffuse horizontal irradiance, so that they add up over an
/// interval. `mean_sine` is that of the sun's elevation, with 0 for the time that it is down.
pub(super) fn complete([ghi, dni, dhi]: [f32; 3], mean_sine: f32, extraterrestrial: f32) -> [f32; 3] {
    if ghi.is_nan() {
        return [dni * mean_sine + dhi, dni, dhi];
    }
    let dni = match (dni.is_nan(), dhi.is_nan()) {
        (false, false) => return [ghi, dni, dhi],
        (false, true) => dni,
        _ if mean_sine < MIN_SINE => 0.0,
        (true, false) => ((ghi - dhi) / mean_sine).clamp(0.0, extraterrestrial),
        (true, true) => {
            let clearness = ghi / (extraterrestrial * mean_sine);
            (ghi * (1.0 - diffuse_fraction(clearness)) / mean_sine).min(extraterrestrial)
        }
    };
    [ghi, dni, (ghi - dni * mean_sine).max(0.0)]
}

/// The correlation of Erbs, Klein and Duffie (1982).
fn diffuse_fraction(clearness: f32) -> f32 {
    match clearness {
        ..=0.22 => 1.0 - 0.09 * clearness,
        ..=0.8 => {
            [12.336, -16.638, 4.388, -0.1604, 0.9511].iter().fold(0.0, |sum, term| sum * clearness + term)
        }
        _ => 0.165,
    }
}

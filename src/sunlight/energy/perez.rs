//! The diffuse sky of Perez, Ineichen, Seals, Michalsky and Stewart (1990), with their coefficients for all
//! sites.

use super::clear_sky::SunElevation;

/// The upper limits of all but the last class of the sky's clearness.
const CLEARNESS_LIMITS: [f32; 7] = [1.065, 1.23, 1.5, 1.95, 2.8, 4.5, 6.2];
/// For each class: the constant, and the factors on brightness and zenith angle, of F1 and then of F2.
const COEFFICIENTS: [[[f32; 3]; 2]; 8] = [
    [[-0.008, 0.588, -0.062], [-0.060, 0.072, -0.022]],
    [[0.130, 0.683, -0.151], [-0.019, 0.066, -0.029]],
    [[0.330, 0.487, -0.221], [0.055, -0.064, -0.026]],
    [[0.568, 0.187, -0.295], [0.109, -0.152, -0.014]],
    [[0.873, -0.392, -0.362], [0.226, -0.462, 0.001]],
    [[1.132, -1.237, -0.412], [0.288, -0.823, 0.056]],
    [[1.060, -1.600, -0.359], [0.264, -1.127, 0.131]],
    [[0.678, -0.327, -0.250], [0.156, -1.377, 0.251]],
];
/// The sine of 5°. The model divides by no less.
pub(super) const MIN_CIRCUMSOLAR_SINE: f32 = 0.08716;

/// Returns F1 and F2: the brightening around the sun, and along the horizon.
pub(super) fn brightening(dni: f32, dhi: f32, extraterrestrial: f32, sun: SunElevation) -> [f32; 2] {
    if sun.sine <= 0.0 || dhi <= 0.0 {
        return [0.0; 2];
    }
    let zenith_term = 1.041 * sun.zenith_rad.powi(3);
    let clearness = ((dhi + dni) / dhi + zenith_term) / (1.0 + zenith_term);
    // An hour's mean over the air mass of its lowest sun would be far brighter than any sky that was fitted.
    let brightness = (dhi * sun.air_mass / extraterrestrial).min(1.0);
    let [circumsolar, horizon] = COEFFICIENTS[CLEARNESS_LIMITS.partition_point(|&limit| limit <= clearness)]
        .map(|[constant, per_brightness, per_rad]| {
            constant + per_brightness * brightness + per_rad * sun.zenith_rad
        });
    [circumsolar.clamp(0.0, 1.0), horizon]
}

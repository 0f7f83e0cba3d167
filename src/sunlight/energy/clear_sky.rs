//! The clear sky of the European Solar Radiation Atlas (Rigollier, Bauer and Wald 2000), in the form that
//! Šúri and Hofierka (2004) give for r.sun.

const SOLAR_CONSTANT_W_M2: f64 = 1367.0;
/// The height over which the air's pressure falls by a factor of e.
const SCALE_HEIGHT_M: f32 = 8434.5;

/// The irradiance above the atmosphere, on a plane that faces the sun.
pub(super) fn extraterrestrial_w_m2(day_of_year: i16) -> f64 {
    let day_angle = std::f64::consts::TAU * f64::from(day_of_year) / 365.25;
    SOLAR_CONSTANT_W_M2 * (1.0 + 0.03344 * (day_angle - 0.048869).cos())
}

/// The sun's apparent elevation, and what the models derive from it.
#[derive(Clone, Copy)]
pub(super) struct SunElevation {
    pub sine: f32,
    pub zenith_rad: f32,
    /// The relative optical air mass at sea level (Kasten and Young 1989).
    pub air_mass: f32,
}

impl SunElevation {
    /// A sun below level, which a summit may see, has the air mass of a level one.
    pub fn new(sine: f64) -> Self {
        let up = sine.clamp(0.0, 1.0) as f32;
        let air_mass = (up + 0.50572 * (up.asin().to_degrees() + 6.07995).powf(-1.6364)).recip();
        Self { sine: sine as f32, zenith_rad: std::f32::consts::FRAC_PI_2 - up.asin(), air_mass }
    }
}

/// Direct normal irradiance, as a share of the extraterrestrial.
pub(super) fn beam_share(linke: f32, sun: SunElevation, height_m: f32) -> f32 {
    let mass = sun.air_mass * (-height_m.clamp(-1000.0, 1e5) / SCALE_HEIGHT_M).exp();
    let inverse_rayleigh_depth = match mass {
        ..=20.0 => 6.6296 + mass * (1.7513 + mass * (-0.1202 + mass * (0.0065 - 0.00013 * mass))),
        _ => 10.4 + 0.718 * mass,
    };
    (-0.8662 * linke * mass / inverse_rayleigh_depth).exp()
}

/// Diffuse horizontal irradiance, as a share of the extraterrestrial. There is no twilight.
pub(super) fn diffuse_share(linke: f32, sun: SunElevation) -> f32 {
    let quadratic = |[a, b, c]: [f32; 3], x: f32| a + x * (b + x * c);
    let at_zenith = quadratic([-0.015843, 0.030543, 0.0003797], linke);
    let [a1, a2, a3] =
        [[0.26463, -0.061581, 0.0031408], [2.0402, 0.018945, -0.011161], [-1.3025, 0.039231, 0.0085079]]
            .map(|terms| quadratic(terms, linke));
    if sun.sine > 0.0 { at_zenith * quadratic([a1.max(0.0022 / at_zenith), a2, a3], sun.sine) } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn air_masses_are_those_that_kasten_and_young_tabulate() {
        for (elevation_deg, tabulated) in [(90f64, 1.0), (30.0, 1.994), (10.0, 5.586), (0.0, 37.92)] {
            let found = SunElevation::new(elevation_deg.to_radians().sin()).air_mass;
            assert!((found / tabulated - 1.0).abs() < 1e-3, "{found} at {elevation_deg}°");
        }
    }
}

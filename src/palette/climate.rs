//! A rough climate for any place, so that natural colours suit it with no settings.

use glam::DVec2;

use crate::geo::Grid;

/// The world's large arid regions, as ellipses: the centre's longitude and latitude, and then the two radii,
/// all in degrees.
const ARID_REGIONS: [[f64; 4]; 16] = [
    [9.0, 24.0, 31.0, 10.5],   // Sahara
    [44.0, 25.0, 18.0, 12.5],  // Arabia
    [45.0, 8.0, 8.0, 7.5],     // Horn of Africa
    [63.0, 31.0, 13.0, 8.5],   // Iran to the Thar
    [61.0, 43.0, 13.0, 7.0],   // Turan
    [97.0, 41.5, 22.0, 6.5],   // Taklamakan and Gobi
    [86.0, 34.0, 12.0, 5.0],   // Tibet
    [130.0, -25.5, 18.0, 9.0], // Australia
    [18.5, -25.5, 8.0, 9.0],   // Namib, Kalahari and Karoo
    [-69.0, -24.0, 4.0, 11.0], // Atacama and Altiplano
    [-76.0, -14.5, 3.0, 3.0],  // The Peruvian coast
    [-68.5, -43.0, 3.2, 9.0],  // Patagonia
    [-116.0, 39.5, 4.3, 5.5],  // Great Basin
    [-114.0, 32.0, 5.0, 6.5],  // Mojave and Sonora
    [-110.5, 37.0, 4.0, 3.5],  // Colorado Plateau
    [-105.0, 29.5, 4.5, 6.0],  // Chihuahua
];

pub(crate) struct Climate {
    /// From 0, where forest grows, to 1 in a desert.
    pub dryness: f64,
    pub snow_line_m: f64,
}

impl Climate {
    /// Guesses the climate at the grid's centre. A grid with no CRS counts as moist, and at latitude 45°.
    pub fn of(grid: &Grid) -> Self {
        if !grid.may_be_on_earth() {
            return Self { dryness: 1.0, snow_line_m: 1e6 };
        }
        let lon_lat = grid.lon_lat_deg(grid.centre()).unwrap_or(DVec2::new(0.0, 45.0));
        let lon_lat = lon_lat.with_x((lon_lat.x + 180.0).rem_euclid(360.0) - 180.0);
        let distance_in_radii = |&[lon, lat, lon_radius, lat_radius]: &[f64; 4]| {
            ((lon_lat - DVec2::new(lon, lat)) / DVec2::new(lon_radius, lat_radius)).length()
        };
        let nearest = ARID_REGIONS.iter().map(distance_in_radii).fold(f64::MAX, f64::min);
        // The snow line is level through the tropics, falls to the sea near the poles, and is higher in and
        // around arid regions.
        let snow_line_m = (4125.0 - 105.0 * (lon_lat.y.abs() - 28.0).max(0.0)).max(125.0)
            + 1400.0 * (1.5 * (1.9 - nearest)).clamp(0.0, 1.0);
        // Nothing grows in Antarctica.
        let dryness = if lon_lat.y < -60.0 { 1.0 } else { (4.0 * (1.0 - nearest)).clamp(0.0, 1.0) };
        Self { dryness, snow_line_m }
    }

    /// Replaces the guesses with any values that the user gave.
    pub fn with_overrides(self, dryness: Option<f64>, snow_line_m: Option<f64>) -> Self {
        Self {
            dryness: dryness.unwrap_or(self.dryness),
            snow_line_m: snow_line_m.unwrap_or(self.snow_line_m),
        }
    }
}

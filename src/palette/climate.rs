//! A rough climate for any place, so that natural colours suit it with no settings.

use glam::DVec2;

use super::Colors;
use crate::Result;
use crate::error::check_range;
use crate::geo::Grid;
use crate::pyramid::Bounds;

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

/// The mean radii of Mars, and of Venus and Titan, whose air is drawn as the earth's.
const MARS_RADIUS_M: f64 = 3.39e6;
const RADII_WITH_AIR_M: [f64; 2] = [6.052e6, 2.575e6];
const MOON_RADIUS_M: f64 = 1.737e6;
/// Land lies a few metres below the sea in many places. A terrain that goes deeper than this shows a sea bed.
const DEEPEST_LOWLAND_M: f32 = -20.0;
/// The colours of the dust on a body with no air, whose albedo is about 0.12, and on Mars.
const GREY_DUST: [u8; 3] = [124, 122, 119];
const RED_DUST: [u8; 3] = [178, 138, 108];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Atmosphere {
    Earth,
    /// Thin air, with red dust in it.
    Mars,
    None,
}

pub(crate) struct Climate {
    pub atmosphere: Atmosphere,
    /// Natural colours show a sea bed below this height.
    pub sea_level_m: f64,
    /// From 0, where forest grows, to 1 in a desert.
    pub dryness: f64,
    pub snow_line_m: f64,
    /// 1 north of the tropics and -1 south of them. Slopes that face the nearer pole are colder.
    pub northness: f64,
}

impl Climate {
    /// Guesses the climate at the grid's centre. A grid with no CRS counts as moist, and at latitude 45°.
    pub fn of(grid: &Grid, bounds: Bounds) -> Self {
        let has_sea = grid.crs().is_some() && grid.may_be_on_earth() && bounds.low_m < DEEPEST_LOWLAND_M;
        let (atmosphere, sea_level_m) = (Atmosphere::of(grid), if has_sea { 0.0 } else { -1e9 });
        if !grid.may_be_on_earth() {
            return Self { atmosphere, sea_level_m, dryness: 1.0, snow_line_m: 1e6, northness: 0.0 };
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
        Self { atmosphere, sea_level_m, dryness, snow_line_m, northness: (lon_lat.y / 30.0).clamp(-1.0, 1.0) }
    }

    /// Checks the values for `with_overrides`.
    pub fn check_overrides(dryness: Option<f64>, snow_line_m: Option<f64>) -> Result<()> {
        check_range("the snow line", snow_line_m.unwrap_or(0.0), -1e6..=1e6)?;
        check_range("the dryness", dryness.unwrap_or(0.0), 0.0..=1.0)
    }

    /// Replaces the guesses with any values that the user gave.
    pub fn with_overrides(self, dryness: Option<f64>, snow_line_m: Option<f64>) -> Self {
        Self {
            dryness: dryness.unwrap_or(self.dryness),
            snow_line_m: snow_line_m.unwrap_or(self.snow_line_m),
            ..self
        }
    }

    /// The colours to draw for `chosen`. On Mars and where there is no air, natural ground is dust, unless
    /// the user has asked for snow or vegetation.
    pub fn colors(&self, chosen: &Colors) -> Colors {
        let is_barren = *chosen == Colors::Natural && self.dryness == 1.0 && self.snow_line_m >= 1e6;
        match self.atmosphere {
            Atmosphere::Mars if is_barren => Colors::Uniform(RED_DUST),
            Atmosphere::None if is_barren => Colors::Uniform(GREY_DUST),
            _ => chosen.clone(),
        }
    }
}

impl Atmosphere {
    /// Tells the body by its radius. A radius that is no known body's may be a game's, so it keeps the
    /// earth's air unless the CRS is of another body.
    fn of(grid: &Grid) -> Self {
        let has_radius = |known_m: f64| {
            grid.curvature_radius_m().is_some_and(|own_m| (own_m / known_m - 1.0).abs() < 0.01)
        };
        match grid.crs().is_none_or(|crs| crs.is_of_earth()) {
            _ if has_radius(MARS_RADIUS_M) => Self::Mars,
            _ if has_radius(MOON_RADIUS_M) => Self::None,
            false if !RADII_WITH_AIR_M.into_iter().any(has_radius) => Self::None,
            _ => Self::Earth,
        }
    }
}

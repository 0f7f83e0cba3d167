//! The ground's own colours, for those who have no GPU. `albedo.wgsl` is the original, and a test holds the two together.

use glam::Vec3;

use super::{Climate, Ramp, linear_of};
use crate::pyramid::Bounds;

/// Its namesake in `albedo.wgsl`.
pub(crate) const ALBEDO_OF_WHITE: f32 = 0.62;
const PLAIN_ALBEDO: f32 = 0.3;

/// How the ground is coloured.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Colors {
    /// A neutral grey.
    Plain,
    /// Fields, forest, meadow, rock and snow, by height, slope and climate.
    #[default]
    Natural,
    /// By height alone.
    Ramp(Ramp),
}

pub(crate) enum GroundColors {
    Plain,
    Natural(Climate, Bounds),
    /// Metres and sRGB, from the lowest up.
    Stops(Vec<[f32; 4]>),
}

impl GroundColors {
    pub fn new(colors: &Colors, climate: Climate, bounds: Bounds) -> Self {
        match colors {
            Colors::Plain => Self::Plain,
            Colors::Natural => Self::Natural(climate, bounds),
            Colors::Ramp(ramp) => Self::Stops(ramp.opaque_stops(bounds)),
        }
    }

    /// Linear, as a map shows it. `steepness` is the rise for each metre.
    pub fn at(&self, height_m: f32, steepness: f32) -> Vec3 {
        match self {
            Self::Plain => Vec3::splat(PLAIN_ALBEDO / ALBEDO_OF_WHITE),
            Self::Natural(climate, bounds) => {
                natural(climate, *bounds, height_m, steepness) / ALBEDO_OF_WHITE
            }
            Self::Stops(stops) => {
                let above = stops.partition_point(|stop| stop[0] <= height_m);
                let [[low_m, lower @ ..], [high_m, upper @ ..]] =
                    [above.saturating_sub(1), above.min(stops.len() - 1)].map(|n| stops[n]);
                let share = ((height_m - low_m) / (high_m - low_m).max(1e-9)).clamp(0.0, 1.0);
                Vec3::from(lower).lerp(upper.into(), share).map(linear_of)
            }
        }
    }
}

fn smoothstep(from: f32, to: f32, value: f32) -> f32 {
    let share = ((value - from) / (to - from)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}

fn natural(climate: &Climate, Bounds { low_m, high_m }: Bounds, height_m: f32, steepness: f32) -> Vec3 {
    let above_snow_m = height_m - climate.snow_line_m as f32;
    let within_relief = (height_m - low_m) / (high_m - low_m).max(200.0);
    let dryness = climate.dryness as f32 * (1.0 - 0.45 * smoothstep(900.0, 2200.0, height_m - low_m));
    let either = |moist: [f32; 3], dry: [f32; 3]| Vec3::from(moist).lerp(dry.into(), dryness);
    let rockiness =
        smoothstep(0.75, 1.15, steepness + 0.25 * dryness + smoothstep(-925.0, 275.0, above_snow_m));
    let snow =
        smoothstep(-75.0, 75.0, above_snow_m - 700.0 * steepness) * (1.0 - smoothstep(0.85, 1.2, steepness));
    either([0.17, 0.20, 0.075], [0.42, 0.315, 0.19])
        .lerp(
            either([0.06, 0.105, 0.045], [0.27, 0.19, 0.115]),
            smoothstep(0.03, 0.45, steepness + 0.5 * within_relief),
        )
        .lerp(either([0.17, 0.175, 0.075], [0.25, 0.2, 0.13]), smoothstep(-675.0, -325.0, above_snow_m))
        .lerp(either([0.165, 0.155, 0.14], [0.26, 0.15, 0.095]), rockiness)
        .lerp(Vec3::new(0.76, 0.76, 0.77), snow)
}

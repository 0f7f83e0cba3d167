//! The ground's own colours, evaluated on the CPU. This mirrors `albedo.wgsl`, and a test checks that they
//! agree.

use glam::Vec3;

use super::{Climate, Ramp, srgb_to_linear};
use crate::pyramid::Bounds;

/// The albedo that a white colour stands for. It must match `albedo.wgsl`.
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
    /// A colour ramp by height alone (hypsometric tints).
    Ramp(Ramp),
}

pub(crate) enum GroundColors {
    Plain,
    Natural(Climate, Bounds),
    /// A ramp's stops, from the lowest up: a height in metres, and then an sRGB colour.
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

    /// The unlit colour at a point, in linear light. `steepness` is the slope, as rise over run.
    pub fn at(&self, height_m: f32, steepness: f32) -> Vec3 {
        match self {
            Self::Plain => Vec3::splat(PLAIN_ALBEDO / ALBEDO_OF_WHITE),
            Self::Natural(climate, bounds) => {
                natural_albedo(climate, *bounds, height_m, steepness) / ALBEDO_OF_WHITE
            }
            Self::Stops(stops) => {
                let above = stops.partition_point(|stop| stop[0] <= height_m);
                let [[low_m, lower @ ..], [high_m, upper @ ..]] =
                    [above.saturating_sub(1), above.min(stops.len() - 1)].map(|n| stops[n]);
                let fraction = ((height_m - low_m) / (high_m - low_m).max(1e-9)).clamp(0.0, 1.0);
                Vec3::from(lower).lerp(upper.into(), fraction).map(srgb_to_linear)
            }
        }
    }
}

fn smoothstep(from: f32, to: f32, value: f32) -> f32 {
    let fraction = ((value - from) / (to - from)).clamp(0.0, 1.0);
    fraction * fraction * (3.0 - 2.0 * fraction)
}

fn natural_albedo(
    climate: &Climate,
    Bounds { low_m, high_m }: Bounds,
    height_m: f32,
    steepness: f32,
) -> Vec3 {
    let above_snow_m = height_m - climate.snow_line_m as f32;
    let within_relief = (height_m - low_m) / (high_m - low_m).max(200.0);
    let dryness = climate.dryness as f32 * (1.0 - 0.45 * smoothstep(900.0, 2200.0, height_m - low_m));
    let by_dryness = |moist: [f32; 3], dry: [f32; 3]| Vec3::from(moist).lerp(dry.into(), dryness);
    let rockiness =
        smoothstep(0.75, 1.15, steepness + 0.25 * dryness + smoothstep(-925.0, 275.0, above_snow_m));
    let snow =
        smoothstep(-75.0, 75.0, above_snow_m - 700.0 * steepness) * (1.0 - smoothstep(0.85, 1.2, steepness));
    by_dryness([0.17, 0.20, 0.075], [0.42, 0.315, 0.19])
        .lerp(
            by_dryness([0.06, 0.105, 0.045], [0.27, 0.19, 0.115]),
            smoothstep(0.03, 0.45, steepness + 0.5 * within_relief),
        )
        .lerp(by_dryness([0.17, 0.175, 0.075], [0.25, 0.2, 0.13]), smoothstep(-675.0, -325.0, above_snow_m))
        .lerp(by_dryness([0.165, 0.155, 0.14], [0.26, 0.15, 0.095]), rockiness)
        .lerp(Vec3::new(0.76, 0.76, 0.77), snow)
}

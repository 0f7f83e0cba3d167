//! The ground's own colours, evaluated on the CPU. Natural colours are defined in `ground_color.wgsl`, which
//! is valid Rust too, so that pictures and meshes share one definition.
#![allow(clippy::needless_return, reason = "WGSL needs `return`")]

use glam::{Vec3, vec3};

use super::{Climate, Ramp, srgb_to_linear};
use crate::pyramid::Bounds;

include!("../../wgsl/ground_color.wgsl");

/// The albedo that a white colour stands for.
pub(crate) const ALBEDO_OF_WHITE: f32 = WHITE_ALBEDO;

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
    /// One colour everywhere, as red, green and blue in sRGB.
    Uniform([u8; 3]),
}

impl Colors {
    /// The stops of a ramp, from the lowest up: a height in metres, and then an sRGB colour. A uniform colour
    /// has one stop, and the others have none.
    pub(crate) fn stops(&self, bounds: Bounds) -> Vec<[f32; 4]> {
        match self {
            Self::Plain | Self::Natural => Vec::new(),
            Self::Ramp(ramp) => ramp.opaque_stops(bounds),
            Self::Uniform(color) => {
                let [red, green, blue] = color.map(|byte| f32::from(byte) / 255.0);
                vec![[0.0, red, green, blue]]
            }
        }
    }
}

pub(crate) enum GroundColors {
    Plain,
    Natural(Climate, Bounds),
    Stops(Vec<[f32; 4]>),
}

impl GroundColors {
    pub fn new(colors: &Colors, climate: Climate, bounds: Bounds) -> Self {
        match climate.colors(colors) {
            Colors::Plain => Self::Plain,
            Colors::Natural => Self::Natural(climate, bounds),
            others => Self::Stops(others.stops(bounds)),
        }
    }

    /// The unlit colour at a point, in linear light. `steepness` is the slope, as rise over run.
    pub fn at(&self, height_m: f32, steepness: f32) -> Vec3 {
        match self {
            Self::Plain => Vec3::splat(PLAIN_ALBEDO / ALBEDO_OF_WHITE),
            Self::Natural(climate, Bounds { low_m, high_m }) => {
                let (snow_line_m, dryness) = (climate.snow_line_m as f32, climate.dryness as f32);
                let sea_level_m = climate.sea_level_m as f32;
                let low_m = low_m.max(sea_level_m);
                let land = natural_albedo(height_m, steepness, low_m, *high_m, snow_line_m, dryness);
                with_sea_bed(land, sea_level_m - height_m) / ALBEDO_OF_WHITE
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

// The built-ins of WGSL that `ground_color.wgsl` uses.

#[expect(non_camel_case_types)]
type vec3f = Vec3;

fn max(a: f32, b: f32) -> f32 {
    a.max(b)
}

fn mix(from: Vec3, to: Vec3, share: f32) -> Vec3 {
    from.lerp(to, share)
}

fn smoothstep(from: f32, to: f32, value: f32) -> f32 {
    let fraction = ((value - from) / (to - from)).clamp(0.0, 1.0);
    fraction * fraction * (3.0 - 2.0 * fraction)
}

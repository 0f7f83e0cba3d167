//! The ground's own colours, evaluated on the CPU. Natural colours are defined in `ground_color.wgsl`, which
//! is valid Rust too, so that pictures and meshes share one definition.
#![allow(clippy::needless_return, reason = "WGSL needs `return`")]

use glam::{Vec3, Vec4, vec3, vec4};

use super::{Climate, Ramp, srgb_to_linear};
use crate::pyramid::Bounds;

include!("../../wgsl/ground_color.wgsl");

/// The albedo that a white colour stands for.
pub(crate) const ALBEDO_OF_WHITE: f32 = WHITE_ALBEDO;

/// How many blocks of a block world are earth, from the top down.
pub(crate) const BLOCKS_OF_EARTH: i32 = EARTH_BLOCKS as i32;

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
    /// Paving and lawns, for the ground of a town. A terrain gets its roofs, walls and trees from
    /// [`Scenery::is_town`](crate::Scenery::is_town).
    Town,
}

impl Colors {
    /// The stops of a ramp, from the lowest up: a height in metres, and then an sRGB colour. A uniform colour
    /// has one stop, and the others have none.
    pub(crate) fn stops(&self, bounds: Bounds) -> Vec<[f32; 4]> {
        match self {
            Self::Plain | Self::Natural | Self::Town => Vec::new(),
            Self::Ramp(ramp) => ramp.opaque_stops(bounds),
            Self::Uniform(color) => {
                let [red, green, blue] = color.map(|byte| f32::from(byte) / 255.0);
                vec![[0.0, red, green, blue]]
            }
        }
    }
}

/// What grows and lies on one terrain, by the rules of natural colours.
#[derive(Clone, Copy)]
pub(crate) struct NaturalGround {
    lowest_m: f32,
    highest_m: f32,
    snow_line_m: f32,
    sea_level_m: f32,
    dryness: f32,
}

impl NaturalGround {
    pub fn new(climate: &Climate, bounds: Bounds) -> Self {
        let sea_level_m = climate.sea_level_m as f32;
        Self {
            lowest_m: bounds.low_m.max(sea_level_m.min(0.0)),
            highest_m: bounds.high_m,
            snow_line_m: climate.snow_line_m as f32,
            sea_level_m,
            dryness: climate.dryness as f32,
        }
    }

    fn albedo(&self, height_m: f32, steepness: f32) -> Vec3 {
        let Self { lowest_m, highest_m, snow_line_m, sea_level_m, dryness } = *self;
        let land = natural_albedo(height_m, steepness, lowest_m, highest_m, snow_line_m, dryness);
        with_sea_bed(land, sea_level_m - height_m)
    }

    /// The albedos of the earth and the rock under a block's top.
    pub fn strata_albedos(&self) -> [Vec3; 2] {
        [EARTH_ALBEDO, rock_albedo(self.dryness)]
    }

    /// The share of the ground that is forest, and the share of that forest that is conifers.
    pub fn forest_at(&self, height_m: f32, steepness: f32) -> [f32; 2] {
        let Self { lowest_m, highest_m, snow_line_m, sea_level_m, .. } = *self;
        let dryness = dryness_at(height_m - lowest_m, self.dryness);
        let cover = natural_cover(height_m, steepness, lowest_m, highest_m, snow_line_m, dryness);
        let [forest, meadow, rock, _] = cover.to_array().map(|suits| smoothstep(-1.0, 1.0, suits));
        let share = forest * (1.0 - meadow) * (1.0 - rock) * tree_share(dryness);
        // Conifers take over from broadleaves toward the tree line.
        let conifers = smoothstep(-2600.0, -1200.0, height_m - snow_line_m);
        [if height_m > sea_level_m { share } else { 0.0 }, conifers]
    }

    /// No forest grows above this height.
    pub fn tree_line_m(&self) -> f32 {
        self.snow_line_m - MEADOW_BELOW_SNOW_M + MEADOW_BLEND_M
    }
}

pub(crate) enum GroundColors {
    Plain,
    Town,
    Natural(NaturalGround),
    Stops(Vec<[f32; 4]>),
}

impl GroundColors {
    pub fn new(colors: &Colors, climate: Climate, bounds: Bounds) -> Self {
        match climate.colors(colors) {
            Colors::Plain => Self::Plain,
            Colors::Town => Self::Town,
            Colors::Natural => Self::Natural(NaturalGround::new(&climate, bounds)),
            others => Self::Stops(others.stops(bounds)),
        }
    }

    /// The unlit colour at a point, in linear light. `steepness` is the slope, as rise over run.
    pub fn at(&self, height_m: f32, steepness: f32) -> Vec3 {
        match self {
            Self::Plain => Vec3::splat(PLAIN_ALBEDO / ALBEDO_OF_WHITE),
            Self::Town => PAVING_ALBEDO / ALBEDO_OF_WHITE,
            Self::Natural(ground) => ground.albedo(height_m, steepness) / ALBEDO_OF_WHITE,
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
#[expect(non_camel_case_types)]
type vec4f = Vec4;

fn min(a: f32, b: f32) -> f32 {
    a.min(b)
}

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

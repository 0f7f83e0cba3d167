//! How many samples a pixel gets, and where in it they lie.

use glam::{DVec2, Vec2};

/// These two must equal the constants in `adapt.wgsl`.
pub(super) const FEW_SAMPLES: u32 = 5;
pub(super) const MANY_SAMPLES: u32 = 9;
/// The offsets from a pixel's centre, in pixels, of the samples after the first. Each is used in all four
/// quarter turns about the centre. The first five samples are then nearly a Fibonacci lattice, which on
/// terrain leaves less error than eight samples of the R2 sequence.
const ADAPTIVE_OFFSETS: [Vec2; (MANY_SAMPLES / 4) as usize] = [Vec2::new(0.19, 0.38), Vec2::new(0.37, 0.13)];
/// Adaptive sampling filters textures as if every pixel had this many samples. Where that aliases, the
/// contrast causes more samples to be taken.
const ADAPTIVE_FILTER_SAMPLES: u32 = 8;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sampling {
    /// This many samples for every pixel.
    Uniform(u32),
    /// One sample for every pixel, and more for pixels that then differ from their neighbours.
    Adaptive,
}

impl Sampling {
    pub(super) fn max_samples(self) -> u32 {
        match self {
            Self::Uniform(count) => count,
            Self::Adaptive => MANY_SAMPLES,
        }
    }

    /// The number of samples per pixel that texture filtering assumes.
    pub(super) fn for_filtering(self) -> u32 {
        match self {
            Self::Uniform(count) => count,
            Self::Adaptive => ADAPTIVE_FILTER_SAMPLES,
        }
    }

    /// The number of extra rows above and below a strip whose first sample the strip needs.
    pub(super) fn apron_rows(self) -> u32 {
        u32::from(self == Self::Adaptive)
    }

    /// Whether only some pixels take this sample.
    pub(super) fn is_partial(self, sample: u32) -> bool {
        self == Self::Adaptive && sample > 0
    }

    /// Whether fewer pixels take this sample than took the previous one.
    pub(super) fn narrows_at(self, sample: u32) -> bool {
        self == Self::Adaptive && [1, FEW_SAMPLES].contains(&sample)
    }

    /// A sample's position before the pixel filter, measured from the pixel's corner. The first sample is at
    /// the centre.
    pub(super) fn position(self, sample: u32) -> Vec2 {
        if self.is_partial(sample) {
            let turn = [Vec2::X, Vec2::NEG_X, Vec2::Y, Vec2::NEG_Y][(sample as usize - 1) % 4];
            return 0.5 + turn.rotate(ADAPTIVE_OFFSETS[(sample as usize - 1) / 4]);
        }
        // The R2 sequence, which is evenly spread for any number of samples.
        (0.5 + f64::from(sample) * DVec2::new(0.754_877_666_246_693, 0.569_840_290_998_053)).fract().as_vec2()
    }
}

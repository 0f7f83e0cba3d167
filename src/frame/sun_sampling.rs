//! Which part of the sun's disc each of a pixel's samples looks at. The samples share the disc out, so that
//! upright edges and wide suns cost no extra rays.

use std::f64::consts::PI;

use super::Sampling;
use super::sampling::MANY_SAMPLES;
use crate::geo::{Slice, WideSun};
use crate::gpu::uniforms::Job;

/// The sideways offsets of adaptive sampling's shadow rays, as shares of the sun's radius. The first five
/// are the middles of the disc's fifths by area. The first sample looks far to one side, and its neighbours
/// look to the other, so that a penumbra shows as contrast and gets more samples.
const ADAPTIVE_OFFSETS: [f64; MANY_SAMPLES as usize] =
    [0.69, -0.69, 0.32, -0.32, 0.0, 0.6, -0.6, 0.16, -0.16];

#[derive(Clone, Copy)]
pub(crate) enum SunSampling {
    /// Every sample traces all the frame's slices.
    AllSlices,
    /// Each sample traces the frame's one slice, moved sideways within a disc of this radius.
    Narrow { radius_rad: f64 },
    /// Each sample traces a slice of its own.
    Wide(WideSun),
}

impl SunSampling {
    /// The jobs of the shadow pass for the sample of `job`. The shade pass takes the first of them too.
    pub(super) fn jobs(self, job: Job, sampling: Sampling, slices: &[Slice]) -> Vec<Job> {
        let (sample, count) = (job.sample_index, sampling.max_samples());
        match self {
            Self::AllSlices => (0..).zip(slices).map(|(n, slice)| job.for_slice(n, slice)).collect(),
            Self::Narrow { radius_rad } => {
                let is_adaptive = sampling == Sampling::Adaptive;
                let offset = match is_adaptive {
                    true => ADAPTIVE_OFFSETS[sample as usize],
                    false => disc_quantile((f64::from(sample) + 0.5) / f64::from(count)),
                };
                let moved = Slice { across: (radius_rad * offset).tan(), ..slices[0] };
                vec![Job { slice_alternates: is_adaptive.into(), ..job.for_slice(0, &moved) }]
            }
            Self::Wide(sun) => {
                let slices = sun.slices(count);
                let own = Slice { share: 1.0, ..slices[sample as usize] };
                vec![Job { sun_gain: sun.gain(&slices) as f32, ..job.for_slice(0, &own) }]
            }
        }
    }
}

/// The x to the left of which lies `share` of the unit disc.
fn disc_quantile(share: f64) -> f64 {
    // Newton's method, which approaches the root from the centre without overshooting.
    (0..12).fold(0.0, |x: f64, _| {
        let half_height = (1.0 - x * x).sqrt();
        x + (PI * (share - 0.5) - x * half_height - x.asin()) / (2.0 * half_height)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_adaptive_offsets_are_the_middles_of_the_disc_s_fifths() {
        let mut offsets = ADAPTIVE_OFFSETS[..5].to_vec();
        offsets.sort_by(f64::total_cmp);
        for (offset, share) in offsets.into_iter().zip([0.1, 0.3, 0.5, 0.7, 0.9]) {
            assert!((disc_quantile(share) - offset).abs() < 0.005, "{share}");
        }
        assert_eq!(disc_quantile(0.5), 0.0);
        assert!((0.98..1.0).contains(&disc_quantile(1.0 - 0.5 / 1024.0)));
    }
}

//! Chooses a preview's resolution from how long the last ones took.

use std::time::Duration;

use glam::UVec2;

/// Each step down has 8% fewer pixels.
const STEPS_TO_HALVE_SIDE: f64 = 16.0;
const FEWEST_PIXELS: f64 = 2048.0;
/// More than any window has.
const MAX_PIXELS: f64 = 1e8;

pub(super) struct Governor {
    /// For a preview's passes.
    pub allowance: Duration,
    /// How many pixels fit in it, smoothed.
    affordable: f64,
    step: f64,
}

impl Governor {
    pub fn new(allowance: Duration, first_pixels: u32) -> Self {
        Self { allowance, affordable: first_pixels.into(), step: 0.0 }
    }

    pub fn hear(&mut self, size: UVec2, took: Duration) {
        let fitting = f64::from(size.element_product()) * self.allowance.div_duration_f64(took);
        // One stall or one lucky frame moves it only a little.
        self.affordable *= (fitting / self.affordable).clamp(0.25, 2.0).powf(0.4);
        self.affordable = self.affordable.clamp(FEWEST_PIXELS, MAX_PIXELS);
    }

    /// It steps back up only with room to spare, or the picture would flicker between two sizes.
    pub fn size_for(&mut self, full: UVec2) -> UVec2 {
        let needed = STEPS_TO_HALVE_SIDE / 2.0 * (f64::from(full.element_product()) / self.affordable).log2();
        self.step = self.step.clamp(needed.ceil(), (needed + 1.0).ceil()).max(0.0);
        (full.as_dvec2() * (-self.step / STEPS_TO_HALVE_SIDE).exp2()).round().as_uvec2().max(UVec2::ONE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn previews_settle_on_one_size_that_fits_the_allowance_on_any_adapter() {
        let (full, allowance) = (UVec2::new(3840, 2160), Duration::from_millis(20));
        for pixel_s in [1e-6, 3e-8, 1e-10] {
            let mut governor = Governor::new(allowance, 1 << 16);
            let mut preview = |frame: u32| {
                let size = governor.size_for(full);
                let seconds = pixel_s * f64::from(size.element_product());
                governor.hear(
                    size,
                    Duration::from_secs_f64(seconds * if frame.is_multiple_of(2) { 0.95 } else { 1.05 }),
                );
                (size, seconds / allowance.as_secs_f64())
            };
            let previews: Vec<_> = (0..100).map(&mut preview).collect();
            let (size, share) = previews[99];
            assert!(previews[50..].iter().all(|preview| preview.0 == size));
            assert!(share < 1.05 && (share > 0.5 || size == full), "{pixel_s}: {size} takes {share}");
        }
    }
}

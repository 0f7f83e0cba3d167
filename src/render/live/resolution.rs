//! Dynamic resolution scaling: chooses the size of each preview from how long the previous ones took.

use std::time::Duration;

use glam::UVec2;

/// Sizes come in steps. With 16 steps to halve a side, each step has 8% fewer pixels than the one before.
const STEPS_TO_HALVE_SIDE: f64 = 16.0;
const MIN_PIXELS: f64 = 2048.0;
/// This is more than any window has. It keeps the estimate finite on a fast device.
const MAX_PIXELS: f64 = 1e8;

pub(super) struct DynamicResolution {
    /// How long a preview should take.
    pub target_time: Duration,
    /// A smoothed estimate of how many pixels can be traced in the target time.
    pixel_limit: f64,
    /// How many steps the preview is below the full size.
    step: f64,
}

impl DynamicResolution {
    pub fn new(target_time: Duration, initial_pixels: u32) -> Self {
        Self { target_time, pixel_limit: initial_pixels.into(), step: 0.0 }
    }

    /// Updates the estimate with the time that a preview of `size` took.
    pub fn record(&mut self, size: UVec2, elapsed: Duration) {
        let estimate = f64::from(size.element_product()) * self.target_time.div_duration_f64(elapsed);
        // The change is clamped and damped, so that one unusually slow or fast preview has little effect.
        self.pixel_limit *= (estimate / self.pixel_limit).clamp(0.25, 2.0).powf(0.4);
        self.pixel_limit = self.pixel_limit.clamp(MIN_PIXELS, MAX_PIXELS);
    }

    /// Returns the size of the next preview. The size grows again only when there is a whole step to spare.
    /// Without this hysteresis the picture would flicker between two sizes.
    pub fn size_for(&mut self, full: UVec2) -> UVec2 {
        let needed_step =
            STEPS_TO_HALVE_SIDE / 2.0 * (f64::from(full.element_product()) / self.pixel_limit).log2();
        self.step = self.step.clamp(needed_step.ceil(), (needed_step + 1.0).ceil()).max(0.0);
        (full.as_dvec2() * (-self.step / STEPS_TO_HALVE_SIDE).exp2()).round().as_uvec2().max(UVec2::ONE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn previews_converge_to_one_size_that_fits_the_target_time_on_any_adapter() {
        let (full, target_time) = (UVec2::new(3840, 2160), Duration::from_millis(20));
        for pixel_s in [1e-6, 3e-8, 1e-10] {
            let mut resolution = DynamicResolution::new(target_time, 1 << 16);
            let mut preview = |frame: u32| {
                let size = resolution.size_for(full);
                let seconds = pixel_s * f64::from(size.element_product());
                resolution.record(
                    size,
                    Duration::from_secs_f64(seconds * if frame.is_multiple_of(2) { 0.95 } else { 1.05 }),
                );
                (size, seconds / target_time.as_secs_f64())
            };
            let previews: Vec<_> = (0..100).map(&mut preview).collect();
            let (size, time_ratio) = previews[99];
            assert!(previews[50..].iter().all(|preview| preview.0 == size));
            assert!(
                time_ratio < 1.05 && (time_ratio > 0.5 || size == full),
                "{pixel_s}: {size} takes {time_ratio}"
            );
        }
    }
}

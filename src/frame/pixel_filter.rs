//! The pixel filter. It is applied by importance sampling: samples are spread as the filter weighs them, so
//! that a pixel is the plain mean of its own samples (Ernst and others, "Filter Importance Sampling", 2006).

use std::f64::consts::TAU;

use glam::Vec2;

/// The width of the Blackman-Harris window, in pixels.
const WIDTH: f64 = 2.2;
/// The window is a sum of cosines with these amplitudes.
const AMPLITUDES: [f64; 4] = [0.35875, 0.48829, 0.14128, 0.01168];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum PixelFilter {
    /// The mean over the pixel's square, as a map's pixel should be.
    Box,
    BlackmanHarris,
}

impl PixelFilter {
    /// Warps a point that is evenly spread over the pixel's square. Both are measured from the pixel's
    /// corner.
    pub(super) fn warp(self, point: Vec2) -> Vec2 {
        if self == Self::Box { point } else { point.map(|share| 0.5 + quantile(share.into()) as f32) }
    }

    /// The weight with which a sample at a warped point enters a mean over the pixel's square.
    pub(super) fn box_weight(self, point: Vec2) -> f32 {
        if self == Self::Box {
            return 1.0;
        }
        let weight =
            |offset: f32| if offset.abs() <= 0.5 { density(offset.into()).recip() as f32 } else { 0.0 };
        (point - 0.5).map(weight).element_product()
    }
}

fn density(offset: f64) -> f64 {
    let terms =
        (0..).zip(AMPLITUDES).map(|(k, amplitude)| amplitude * (f64::from(k) * TAU * offset / WIDTH).cos());
    terms.sum::<f64>() / (AMPLITUDES[0] * WIDTH)
}

/// The offset to the left of which lies `share` of the window's area.
fn quantile(share: f64) -> f64 {
    let area_up_to = |offset: f64| {
        let waves = (1..).zip(&AMPLITUDES[1..]).map(|(k, amplitude)| {
            amplitude * (f64::from(k) * TAU * offset / WIDTH).sin() / (f64::from(k) * TAU)
        });
        0.5 + offset / WIDTH + waves.sum::<f64>() / AMPLITUDES[0]
    };
    // Newton's method approaches the root from the centre without overshooting, as the window falls outward.
    (0..16).fold(0.0, |offset, _| offset + (share - area_up_to(offset)) / density(offset))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn warped_samples_follow_the_window_and_their_weights_undo_it() {
        let filter = PixelFilter::BlackmanHarris;
        assert_eq!(filter.warp(Vec2::splat(0.5)), Vec2::splat(0.5));
        let points =
            Vec::from_iter((0..4000).map(|n| filter.warp(Vec2::new((n as f32 + 0.5) / 4000.0, 0.5))));
        assert!(points.is_sorted_by_key(|point| point.x));
        assert!(points.iter().all(|point| (point.x - 0.5).abs() < WIDTH as f32 / 2.0));

        let variance = |weight: &dyn Fn(Vec2) -> f32| {
            let sum: f32 = points.iter().map(|&point| weight(point) * (point.x - 0.5).powi(2)).sum();
            sum / points.iter().map(|&point| weight(point)).sum::<f32>()
        };
        // The window's standard deviation is 0.139 of its width, and a box's variance is a twelfth.
        assert!((variance(&|_| 1.0).sqrt() / WIDTH as f32 - 0.139).abs() < 1e-3);
        assert!((variance(&|point| filter.box_weight(point)) - 1.0 / 12.0).abs() < 1e-3);
    }
}

//! Bilinear resampling of datasets that are not on a mosaic's grid. Each dataset adds the corners that it has
//! to a sample's weighted sum, so neighbouring datasets interpolate across their seam.

use glam::{DAffine2, DVec2, UVec2};

use super::Window;
use crate::geo::{Area, area_around, corners_of};

/// The weighted sum of the corners that have been added to one resampled height.
#[derive(Clone, Copy, Default)]
pub(super) struct BilinearSum {
    sum: f64,
    weight: f64,
    /// Whether the nearest sample has data. Only then is there a result, so that resampling neither grows nor
    /// shrinks the area with data.
    has_data: bool,
    /// Whether any dataset has a nearest sample, with data or without.
    pub is_covered: bool,
}

impl BilinearSum {
    pub fn height(self) -> f32 {
        if self.has_data { (self.sum / self.weight) as f32 } else { f32::NAN }
    }

    fn add(&mut self, other: Self) {
        // Where datasets overlap, one that has all four corners is used alone.
        let is_complete = |total: &Self| (total.weight - 1.0).abs() < 1e-9;
        if !is_complete(self) {
            let (has_data, is_covered) =
                (self.has_data || other.has_data, self.is_covered || other.is_covered);
            *self = if is_complete(&other) {
                other
            } else {
                Self { sum: self.sum + other.sum, weight: self.weight + other.weight, has_data, is_covered }
            };
        }
    }
}

/// Adds one dataset to `part` of the `sums`, which cover `window` of the mosaic.
///
/// `to_dataset` converts the mosaic's points to the dataset's, and `values` are those of its window `needed`.
/// A point gets data only if it is within `reach` of a sample that has data, measured in the dataset's cells.
pub(super) fn accumulate(
    (sums, window): (&mut [BilinearSum], &Window),
    part: &Window,
    to_dataset: impl Fn(DVec2) -> DVec2,
    (values, needed): (&[f32], &Window),
    reach: f64,
) {
    let value_at = |sample: DVec2| {
        let (x, y) = sample.as_usizevec2().into();
        let is_read =
            sample.cmpge(DVec2::ZERO).all() && needed.columns.contains(&x) && needed.rows.contains(&y);
        is_read.then(|| f64::from(values[needed.index(x, y)]))
    };
    for own in part.samples() {
        let (at, mut total) = (to_dataset(own.as_dvec2()), BilinearSum::default());
        for sample in [DVec2::ZERO, DVec2::X, DVec2::Y, DVec2::ONE].map(|corner| at.floor() + corner) {
            let (Some(value), away) = (value_at(sample), (at - sample).abs()) else { continue };
            let (weight, is_near) = ((1.0 - away).element_product(), away.max_element() <= reach);
            total.add(match value.is_nan() {
                true => BilinearSum { is_covered: is_near, ..BilinearSum::default() },
                false => BilinearSum { sum: weight * value, weight, has_data: is_near, is_covered: is_near },
            });
        }
        sums[window.index(own.x, own.y)].add(total);
    }
}

/// Returns the samples of a grid that interpolation needs for the points of `area`, if there are any.
pub(super) fn samples_around((min, max): Area, samples: UVec2) -> Option<Window> {
    let end = (max.ceil() + 1.0).min(samples.as_dvec2());
    Some(Window::new(min.floor().as_usizevec2(), end.as_usizevec2())).filter(|window| window.len() > 0)
}

/// Returns the bounding rectangle of a rectangle after `transform`.
pub(super) fn transformed_bounds(transform: DAffine2, min: DVec2, max: DVec2) -> Area {
    area_around(corners_of((min, max)).map(|corner| transform.transform_point2(corner)))
}

/// Returns the samples within `area`, on a grid that starts at 0,0.
pub(super) fn samples_within((min, max): Area) -> Window {
    Window::new(min.ceil().as_usizevec2(), (max.floor() + 1.0).as_usizevec2())
}

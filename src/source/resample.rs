//! Bilinear resampling of datasets that are not on a mosaic's grid. Each dataset adds the corners that it has
//! to a sample's weighted sum, so neighbouring datasets interpolate across their seam.

use glam::{DAffine2, DVec2};

use super::Window;
use crate::Result;
use crate::geo::{Area, area_around, corners_of};

/// The weighted sum of the corners that have been added to one resampled height.
#[derive(Clone, Copy, Default)]
pub(super) struct BilinearSum {
    sum: f64,
    weight: f64,
    /// Whether the nearest sample has data. Only then is there a result, so that resampling neither grows nor
    /// shrinks the area with data.
    has_data: bool,
}

impl BilinearSum {
    pub fn height(self) -> f32 {
        if self.has_data { (self.sum / self.weight) as f32 } else { f32::NAN }
    }

    fn add(&mut self, other: Self) {
        // Where datasets overlap, one that has all four corners is used alone.
        let is_complete = |total: &Self| (total.weight - 1.0).abs() < 1e-9;
        if !is_complete(self) {
            let has_data = self.has_data || other.has_data;
            *self = if is_complete(&other) {
                other
            } else {
                Self { sum: self.sum + other.sum, weight: self.weight + other.weight, has_data }
            };
        }
    }
}

/// Adds one dataset to `sums`, which cover `window` of the mosaic.
///
/// `to_dataset` converts the mosaic's points to the dataset's, `last` is the dataset's last sample, and
/// `read` reads a window of the dataset. A point gets data only if it is within `reach` of a sample that has
/// data, measured in the dataset's cells.
pub(super) fn accumulate(
    sums: &mut [BilinearSum],
    window: &Window,
    to_dataset: DAffine2,
    last: DVec2,
    reach: f64,
    read: impl FnOnce(&Window) -> Result<Vec<f32>>,
) -> Result<()> {
    let point = |column: usize, row: usize| DVec2::new(column as f64, row as f64);
    let Some(Window { columns, rows }) =
        window_within(to_dataset.inverse(), DVec2::NEG_ONE, last + 1.0).overlap(window)
    else {
        return Ok(());
    };
    let (min, max) =
        transformed_bounds(to_dataset, point(columns.start, rows.start), point(columns.end, rows.end) - 1.0);
    let [first, end] = [min.floor(), max.ceil()].map(|corner| corner.clamp(DVec2::ZERO, last).as_usizevec2());
    let needed = Window::new(first, end + 1);
    let values = read(&needed)?;
    let value_at = |sample: DVec2| {
        let (x, y) = sample.as_usizevec2().into();
        let is_read = sample.min_element() >= 0.0 && needed.columns.contains(&x) && needed.rows.contains(&y);
        is_read.then(|| f64::from(values[needed.index(x, y)])).filter(|value| !value.is_nan())
    };
    for (column, row) in rows.flat_map(|row| columns.clone().map(move |column| (column, row))) {
        let (at, mut total) = (to_dataset.transform_point2(point(column, row)), BilinearSum::default());
        for sample in [DVec2::ZERO, DVec2::X, DVec2::Y, DVec2::ONE].map(|corner| at.floor() + corner) {
            let away = (at - sample).abs();
            if let Some(value) = value_at(sample) {
                let weight = (1.0 - away).element_product();
                total.add(BilinearSum { sum: weight * value, weight, has_data: away.max_element() <= reach });
            }
        }
        sums[window.index(column, row)].add(total);
    }
    Ok(())
}

/// Returns the bounding rectangle of a rectangle after `transform`.
pub(super) fn transformed_bounds(transform: DAffine2, min: DVec2, max: DVec2) -> Area {
    area_around(corners_of((min, max)).map(|corner| transform.transform_point2(corner)))
}

/// Returns the samples within the bounds of a rectangle after `transform`.
pub(super) fn window_within(transform: DAffine2, min: DVec2, max: DVec2) -> Window {
    let (min, max) = transformed_bounds(transform, min, max);
    Window::new(min.ceil().as_usizevec2(), (max.floor() + 1.0).as_usizevec2())
}

//! Bilinear resampling of pieces that are off a mosaic's grid. Neighbouring pieces each add their own
//! corners to a sample, so together they interpolate across their seam.

use glam::{DAffine2, DVec2};

use super::Window;
use crate::Result;

/// A resampled height in the making.
#[derive(Clone, Copy, Default)]
pub(super) struct Blend {
    sum: f64,
    weight: f64,
    /// Whether the nearest sample has data, so that resampling neither grows nor shrinks the data.
    is_in_cell: bool,
}

impl Blend {
    pub fn height(self) -> f32 {
        if self.is_in_cell { (self.sum / self.weight) as f32 } else { f32::NAN }
    }

    fn add(&mut self, other: Self) {
        // Where pieces overlap, one that has all four corners needs no help.
        let is_whole = |blend: &Self| (blend.weight - 1.0).abs() < 1e-9;
        if !is_whole(self) {
            let is_in_cell = self.is_in_cell || other.is_in_cell;
            *self = if is_whole(&other) {
                other
            } else {
                Self { sum: self.sum + other.sum, weight: self.weight + other.weight, is_in_cell }
            };
        }
    }
}

/// Adds one piece to the `blends` of the mosaic's `window`. `to_own` takes the mosaic's points to the
/// piece's, `last` is its last sample, and `read` gives a window of it. Each of its samples
/// gives data to those within `reach` of its own cells.
pub(super) fn blend(
    blends: &mut [Blend],
    window: &Window,
    to_own: DAffine2,
    last: DVec2,
    reach: f64,
    read: impl FnOnce(&Window) -> Result<Vec<f32>>,
) -> Result<()> {
    let point = |column: usize, row: usize| DVec2::new(column as f64, row as f64);
    let Some(Window { columns, rows }) =
        covering(to_own.inverse(), DVec2::NEG_ONE, last + 1.0).overlap(window)
    else {
        return Ok(());
    };
    let (least, most) = span(to_own, point(columns.start, rows.start), point(columns.end, rows.end) - 1.0);
    let [first, end] =
        [least.floor(), most.ceil()].map(|corner| corner.clamp(DVec2::ZERO, last).as_usizevec2());
    let own = Window::new(first, end + 1);
    let values = read(&own)?;
    let value_at = |sample: DVec2| {
        let (x, y) = sample.as_usizevec2().into();
        let is_read = sample.min_element() >= 0.0 && own.columns.contains(&x) && own.rows.contains(&y);
        is_read.then(|| f64::from(values[own.index(x, y)])).filter(|value| !value.is_nan())
    };
    for (column, row) in rows.flat_map(|row| columns.clone().map(move |column| (column, row))) {
        let (at, mut blend) = (to_own.transform_point2(point(column, row)), Blend::default());
        for sample in [DVec2::ZERO, DVec2::X, DVec2::Y, DVec2::ONE].map(|corner| at.floor() + corner) {
            let away = (at - sample).abs();
            if let Some(value) = value_at(sample) {
                let weight = (1.0 - away).element_product();
                blend.add(Blend { sum: weight * value, weight, is_in_cell: away.max_element() <= reach });
            }
        }
        blends[window.index(column, row)].add(blend);
    }
    Ok(())
}

/// The bounds of a rectangle after `transform`.
pub(super) fn span(transform: DAffine2, least: DVec2, most: DVec2) -> (DVec2, DVec2) {
    let corners = [least, least.with_x(most.x), least.with_y(most.y), most]
        .map(|corner| transform.transform_point2(corner));
    corners
        .iter()
        .fold((corners[0], corners[0]), |(least, most), &corner| (least.min(corner), most.max(corner)))
}

/// The samples within a rectangle after `transform`.
pub(super) fn covering(transform: DAffine2, least: DVec2, most: DVec2) -> Window {
    let (least, most) = span(transform, least, most);
    Window::new(least.ceil().as_usizevec2(), (most.floor() + 1.0).as_usizevec2())
}

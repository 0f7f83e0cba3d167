//! Sky view, from a sweep in each direction.

use glam::I64Vec2;

use super::rays::MapTracer;
use super::sweep::Sweep;
use crate::geo::bearing;
use crate::source::{Field, Rect};
use crate::{North, Result};

/// Samples along the side of a square that shares one basis.
const SQUARE_SIDE: usize = 32;

/// `on_share` hears how much is done.
pub(super) fn sky_view(
    sweep: &Sweep<'_>,
    mut tracer: Option<&mut MapTracer<'_>>,
    azimuths: u32,
    north: North,
    on_share: &mut dyn FnMut(f64),
) -> Result<Field> {
    let squares = sweep.samples.cut_from(I64Vec2::ZERO, SQUARE_SIDE).map(|square| {
        let whole = Rect::square(square.first & !(SQUARE_SIDE as i64 - 1), SQUARE_SIDE);
        (square, sweep.rebase(whole.centre(), north).inverse())
    });
    let squares: Vec<_> = squares.collect();
    let openness = |azimuth_deg: f64, mut values: Vec<f32>| {
        for &(square, to_true) in &squares {
            let scale = (to_true * bearing(azimuth_deg)).length_squared().recip() as f32;
            for row in sweep.samples.rows_of(square) {
                values[row].iter_mut().for_each(|value| *value = 1.0 / (1.0 + scale * *value * *value));
            }
        }
        values
    };

    let directions: Vec<_> =
        (0..azimuths).map(|index| (360.0 * f64::from(index) / f64::from(azimuths), 0.0)).collect();
    let (mut sum, mut done) = (Field::filled(sweep.samples, 0.0), 0);
    // Added in order, so that the number of threads does not show in the last digit.
    for some in directions.chunks(2 * rayon::current_num_threads()) {
        for values in sweep.each(some, tracer.as_deref_mut(), openness)? {
            sum.values.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
        }
        done += some.len();
        on_share(done as f64 / f64::from(azimuths));
    }
    sum.values.iter_mut().for_each(|sum| *sum /= azimuths as f32);
    Ok(sum)
}

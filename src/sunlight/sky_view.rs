//! The sky view factor, from one horizon sweep for each azimuth.

use glam::I64Vec2;

use super::rays::MapTracer;
use super::sweep::Sweep;
use crate::geo::bearing;
use crate::monitor::Progress;
use crate::source::{Field, Rect};
use crate::{North, Result};

/// The side, in samples, of a square whose samples share one basis.
const SQUARE_SIDE: usize = 32;

/// Returns the sky view factor of each of the sweep's samples. Calls `on_progress` with the fraction done.
pub(super) fn sky_view(
    sweep: &Sweep<'_>,
    mut tracer: Option<&mut MapTracer<'_>>,
    azimuths: u32,
    north: North,
    on_progress: Progress<'_>,
) -> Result<Field> {
    let squares = sweep.samples.cut_from(I64Vec2::ZERO, SQUARE_SIDE).map(|square| {
        let whole = Rect::square(square.first & !(SQUARE_SIDE as i64 - 1), SQUARE_SIDE);
        (square, sweep.rebase(whole.centre(), north).inverse())
    });
    let squares: Vec<_> = squares.collect();
    let cos_squared = |azimuth_deg: f64, mut values: Vec<f32>| {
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
    // Azimuths are summed in order, so that rounding does not depend on the number of threads.
    for batch in directions.chunks(2 * rayon::current_num_threads()) {
        for values in sweep.map_horizons(batch, tracer.as_deref_mut(), cos_squared)? {
            sum.values.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
        }
        done += batch.len();
        on_progress(done as f64 / f64::from(azimuths))?;
    }
    sum.values.iter_mut().for_each(|sum| *sum /= azimuths as f32);
    Ok(sum)
}

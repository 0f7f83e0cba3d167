//! The sky view factor, from one horizon sweep for each azimuth.

use std::f32::consts::FRAC_PI_2;

use glam::{I64Vec2, Vec2, Vec3};

use super::chunk::Chunk;
use super::ground::Ground;
use super::rays::MapTracer;
use super::sweep::Sweep;
use crate::geo::bearing;
use crate::monitor::Progress;
use crate::source::{Field, Rect};
use crate::{North, Result};

/// The azimuths of the sky view in a map of energy.
pub(super) const DEFAULT_AZIMUTHS: u32 = 72;
/// The side, in samples, of a square whose samples share one basis.
const SQUARE_SIDE: usize = 32;

/// Returns the sky view that a receiver would have if each azimuth gave as much as `toward` does, where the
/// horizon has this slope (Dozier and Frew 1990).
#[inline]
pub(super) fn sky_in_azimuth(normal: Vec3, toward: Vec2, slope: f32) -> f32 {
    let lean = normal.truncate().dot(toward);
    let slope = slope.max(-lean / normal.z.max(1e-6)).max(0.0);
    let cos_squared = 1.0 / (1.0 + slope * slope);
    normal.z * cos_squared + lean * (FRAC_PI_2 - slope.atan() - slope * cos_squared)
}

/// Returns the sky view factor of each of a chunk's samples, `above_m` over the ground. With no `normals`,
/// the receivers are level.
pub(super) fn sky_view_of_chunk(
    chunk: &mut Chunk<'_>,
    (ground, above_m, north): (&Ground, f64, North),
    mut tracer: Option<&mut MapTracer<'_>>,
    azimuths: u32,
    normals: Option<&[Vec3]>,
) -> Result<Field> {
    let (pieces, mut field) = (chunk.block_pieces(), Field::filled(chunk.samples, 0.0));
    for (index, &piece) in pieces.iter().enumerate() {
        let sweep = Sweep::new(ground, piece, above_m, north)?;
        let normals =
            normals.map(|all| Vec::from_iter(field.rect.rows_of(piece).flat_map(|row| &all[row]).copied()));
        let on_progress = &mut |share| chunk.report((index as f64 + share) / pieces.len() as f64);
        let part =
            sky_view(&sweep, tracer.as_deref_mut(), (azimuths, north), normals.as_deref(), on_progress)?;
        field.combine(&part, |_, value| value);
    }
    Ok(field)
}

fn sky_view(
    sweep: &Sweep<'_>,
    mut tracer: Option<&mut MapTracer<'_>>,
    (azimuths, north): (u32, North),
    normals: Option<&[Vec3]>,
    on_progress: Progress<'_>,
) -> Result<Field> {
    let squares = sweep.samples.cut_from(I64Vec2::ZERO, SQUARE_SIDE).map(|square| {
        let whole = Rect::square(square.first & !(SQUARE_SIDE as i64 - 1), SQUARE_SIDE);
        (square, sweep.rebase(whole.centre(), north).inverse())
    });
    let squares: Vec<_> = squares.collect();
    let sky_above = |azimuth_deg: f64, mut values: Vec<f32>| {
        for &(square, to_true) in &squares {
            let toward = to_true * bearing(azimuth_deg);
            let (scale, toward) = (toward.length_squared().recip() as f32, toward.normalize().as_vec2());
            for row in sweep.samples.rows_of(square) {
                let own = values[row.clone()].iter_mut();
                match normals {
                    None => own.for_each(|value| *value = 1.0 / (1.0 + scale * *value * *value)),
                    Some(normals) => (own.zip(&normals[row])).for_each(|(value, &normal)| {
                        *value = sky_in_azimuth(normal, toward, scale.sqrt() * *value)
                    }),
                }
            }
        }
        values
    };

    let directions: Vec<_> =
        (0..azimuths).map(|index| (360.0 * f64::from(index) / f64::from(azimuths), 0.0)).collect();
    let (mut sum, mut done) = (Field::filled(sweep.samples, 0.0), 0);
    // Azimuths are summed in order, so that rounding does not depend on the number of threads.
    for batch in directions.chunks(2 * rayon::current_num_threads()) {
        for values in sweep.map_horizons(batch, tracer.as_deref_mut(), sky_above)? {
            sum.values.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
        }
        done += batch.len();
        on_progress(done as f64 / f64::from(azimuths))?;
    }
    sum.values.iter_mut().for_each(|sum| *sum /= azimuths as f32);
    Ok(sum)
}

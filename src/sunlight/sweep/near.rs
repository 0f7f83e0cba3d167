//! The near ground of each sample, along its own ray. All samples' rays cross their cells alike, so
//! each point of the ray is one *tap*: a weighted sum that is applied to whole rows.

use glam::{DVec2, I64Vec2};

use super::course::{Course, GRAIN};
use super::{NEAR, Sweep};

/// Within this many columns, the middle of each patch is tried too, for a crest inside it.
const CRESTS: f64 = 2.0;

struct Tap {
    /// Samples by their offset from the eye's, and the slope that each metre over the eye's ground adds.
    terms: Vec<(I64Vec2, f32)>,
    slope: f32,
}

/// Raises each sample's slope to the horizon of its near ground, and to that beyond the data.
pub(super) fn raise(sweep: &Sweep<'_>, course: &Course, slopes: &mut [f32]) {
    let (taps, heights, width) = (taps(course, sweep.above_m.into()), &sweep.heights, sweep.samples.size().x);
    let (bend, low_m) = (sweep.ground.grid().bend_per_m() as f32, sweep.ground.pyramid().bounds().low_m);
    for (y, slopes) in (sweep.samples.first.y..).zip(slopes.chunks_mut(width)) {
        let row = |offset: I64Vec2| {
            &heights.values[heights.rect.index(sweep.samples.first.with_y(y) + offset)..][..width]
        };
        let own = row(I64Vec2::ZERO);
        for (slope, height_m) in slopes.iter_mut().zip(own) {
            *slope = higher(*slope, -2.0 * (bend * (height_m + sweep.above_m - low_m)).sqrt());
        }
        for tap in &taps {
            let term = |index: usize| (row(tap.terms[index].0), tap.terms[index].1);
            match tap.terms.len() {
                1 => apply::<1>(slopes, own, std::array::from_fn(term), tap.slope),
                2 => apply::<2>(slopes, own, std::array::from_fn(term), tap.slope),
                3 => apply::<3>(slopes, own, std::array::from_fn(term), tap.slope),
                _ => apply::<4>(slopes, own, std::array::from_fn(term), tap.slope),
            }
        }
    }
}

/// It passes over a NaN in `b`, so a hole casts nothing.
#[inline(always)]
fn higher(a: f32, b: f32) -> f32 {
    if b > a { b } else { a }
}

fn apply<const N: usize>(slopes: &mut [f32], own: &[f32], terms: [(&[f32], f32); N], base: f32) {
    let (own, terms) = (&own[..slopes.len()], terms.map(|(row, weight)| (&row[..slopes.len()], weight)));
    for (x, slope) in slopes.iter_mut().enumerate() {
        *slope =
            higher(*slope, terms.iter().fold(base, |sum, (row, weight)| sum + (row[x] - own[x]) * weight));
    }
}

fn taps(course: &Course, above_m: f64) -> Vec<Tap> {
    let gain = course.gain as f64 / GRAIN as f64;
    let rows = (1..NEAR).map(|v| DVec2::new(v as f64 / gain, v as f64)).filter(|at| at.x < NEAR as f64);
    let mut points: Vec<_> = (0..=NEAR).map(|u| DVec2::new(1.0, gain) * u as f64).chain(rows).collect();
    points.sort_by(|a, b| a.x.total_cmp(&b.x));
    points.dedup();
    // From on the first patch, its steepest sight line is at one of its ends.
    let patches = points.windows(2).skip(usize::from(above_m == 0.0)).filter(|ends| ends[0].x < CRESTS);
    let middles: Vec<_> = patches.map(|ends| ends[0].midpoint(ends[1])).collect();

    let tap_at = |at: &DVec2| {
        let (cell, within, distance_m) = (at.floor().as_i64vec2(), at.fract(), at.x * course.step_m);
        let term = |(u, v): (i64, i64)| {
            let share = (DVec2::ONE - I64Vec2::new(u, v).as_dvec2() - within).abs().element_product();
            (share > 0.0).then(|| (course.step(cell.x + u, cell.y + v), (share / distance_m) as f32))
        };
        let terms = [(0, 0), (1, 0), (0, 1), (1, 1)].into_iter().filter_map(term).collect();
        Tap { terms, slope: (-(above_m + course.sag_m * at.x * at.x) / distance_m) as f32 }
    };
    let mut taps: Vec<_> = points[1..].iter().chain(&middles).map(tap_at).collect();
    if above_m == 0.0 && gain > 0.0 {
        // The eye's own slope. The third corner counts only by having data.
        let terms = [(1, 0, 1.0), (0, 1, gain), (1, 1, 0.0)]
            .map(|(u, v, share)| (course.step(u, v), (share / course.step_m) as f32));
        taps.push(Tap { terms: terms.to_vec(), slope: 0.0 });
    }
    taps
}

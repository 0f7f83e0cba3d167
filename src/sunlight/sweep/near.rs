//! The near ground of each sample, along its own ray. All samples' rays cross their cells alike, so
//! each point of the ray is one *tap*: a weighted sum that is applied to whole rows.

use glam::{DVec2, I64Vec2};

use super::frame::{GRAIN, SweepFrame};
use super::{NEAR, Sweep};
use crate::source::Field;

/// Within this many columns, the middle of each patch is tried too, for a crest inside it.
const CRESTS: f64 = 2.0;

struct Tap {
    /// Samples by their offset from the eye's, and the slope that each metre over the eye's ground adds.
    terms: Vec<(I64Vec2, f32)>,
    slope: f32,
}

/// Raises each sample's slope to the horizon of its near ground, and to that beyond the data.
pub(super) fn raise(sweep: &Sweep<'_>, frame: &SweepFrame, slopes: &mut [f32]) {
    let (taps, heights, width) =
        (taps(frame, sweep.above_m.into(), sweep.has_loose_edges), &sweep.heights, sweep.samples.size().x);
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

/// Whether some edge between two samples with data has a hole on both sides, and so is no surface.
pub(super) fn has_loose_edges(Field { rect, values }: &Field) -> bool {
    let width = rect.size().x;
    let is_loose = |at: usize, along: usize, aside: usize| {
        let lacks = |at: usize| (values[at] + values[at + along]).is_nan();
        !lacks(at) && lacks(at - aside) && lacks(at + aside)
    };
    rect.rows_of(rect.grown(-1)).flatten().any(|at| is_loose(at, 1, width) || is_loose(at, width, 1))
}

/// With `is_by_patch`, a point is tried as part of each patch that it borders, with all four corners.
fn taps(frame: &SweepFrame, above_m: f64, is_by_patch: bool) -> Vec<Tap> {
    let gain = frame.gain as f64 / GRAIN as f64;
    let rows = (1..NEAR).map(|v| DVec2::new(v as f64 / gain, v as f64)).filter(|at| at.x < NEAR as f64);
    let mut points: Vec<_> = (0..=NEAR).map(|u| DVec2::new(1.0, gain) * u as f64).chain(rows).collect();
    points.sort_by(|a, b| a.x.total_cmp(&b.x));
    points.dedup();

    let (mut taps, is_by_patch) = (Vec::new(), is_by_patch && gain > 0.0);
    for &[entry, exit] in points.array_windows() {
        let (middle, is_first) = (entry.midpoint(exit), entry.x == 0.0);
        let tap_at = |at: DVec2| {
            let distance_m = at.x * frame.step_m;
            let term = |corner: DVec2| {
                let (share, sample) = ((1.0 - (corner - at).abs()).element_product(), corner.as_i64vec2());
                (share > 0.0 || is_by_patch)
                    .then(|| (frame.step(sample.x, sample.y), (share / distance_m) as f32))
            };
            let corners = [DVec2::ZERO, DVec2::X, DVec2::Y, DVec2::ONE].map(|step| middle.floor() + step);
            let slope = -(above_m + frame.sag_m * at.x * at.x) / distance_m;
            Tap { terms: corners.into_iter().filter_map(term).collect(), slope: slope as f32 }
        };
        taps.push(tap_at(exit));
        taps.extend((is_by_patch && !is_first).then(|| tap_at(entry)));
        if is_first && above_m == 0.0 {
            // From on a patch, its steepest sight line is at its far end or is the eye's own slope.
            let term = |(u, v, share): (i64, i64, f64)| (frame.step(u, v), (share / frame.step_m) as f32);
            let terms = [(1, 0, 1.0), (0, 1, gain), (1, 1, 0.0)].map(term).to_vec();
            taps.extend((gain > 0.0).then_some(Tap { terms, slope: 0.0 }));
        } else if entry.x < CRESTS {
            taps.push(tap_at(middle));
        }
    }
    taps
}

//! The horizon that the near ground forms, along each sample's own ray.
//!
//! All the rays cross their cells in the same pattern. Each point on a ray is therefore one tap of a filter:
//! a weighted sum of heights that is applied to whole rows at once.

use glam::{DVec2, I64Vec2};

use super::frame::{FIXED_ONE, SweepFrame};
use super::{NEAR_COLUMNS, Sweep};
use crate::source::Field;

/// Within this many columns, the ray is also tested midway across each patch, in case the patch has a crest
/// inside it.
const CREST_COLUMNS: f64 = 2.0;

/// The slope from the eye to one point on the ray, as a linear function of the heights.
struct Tap {
    /// Each term is a sample's offset from the eye, and the slope added for each metre by which that sample
    /// is above the ground at the eye.
    terms: Vec<(I64Vec2, f32)>,
    /// The constant term, for the eye's height and the planet's curvature.
    slope: f32,
}

/// Raises each sample's slope to the horizon of its near ground, and to the horizon beyond the data.
pub(super) fn raise_horizons(sweep: &Sweep<'_>, frame: &SweepFrame, slopes: &mut [f32]) {
    let (taps, heights, width) =
        (taps(frame, sweep.above_m.into(), sweep.has_dangling_edges), &sweep.heights, sweep.samples.size().x);
    let (bend, low_m) = (sweep.ground.grid().curvature_per_m() as f32, sweep.ground.pyramid().bounds().low_m);
    for (y, slopes) in (sweep.samples.first.y..).zip(slopes.chunks_mut(width)) {
        let row = |offset: I64Vec2| {
            &heights.values[heights.rect.index(sweep.samples.first.with_y(y) + offset)..][..width]
        };
        let own = row(I64Vec2::ZERO);
        for (slope, height_m) in slopes.iter_mut().zip(own) {
            *slope = max_ignoring_nan(*slope, -2.0 * (bend * (height_m + sweep.above_m - low_m)).sqrt());
        }
        for tap in &taps {
            let term = |index: usize| (row(tap.terms[index].0), tap.terms[index].1);
            match tap.terms.len() {
                1 => apply_tap::<1>(slopes, own, std::array::from_fn(term), tap.slope),
                2 => apply_tap::<2>(slopes, own, std::array::from_fn(term), tap.slope),
                3 => apply_tap::<3>(slopes, own, std::array::from_fn(term), tap.slope),
                _ => apply_tap::<4>(slopes, own, std::array::from_fn(term), tap.slope),
            }
        }
    }
}

/// Returns the greater value, and ignores a NaN in `b`, so that a hole casts no shadow.
#[inline(always)]
fn max_ignoring_nan(a: f32, b: f32) -> f32 {
    if b > a { b } else { a }
}

fn apply_tap<const N: usize>(slopes: &mut [f32], own: &[f32], terms: [(&[f32], f32); N], base: f32) {
    let (own, terms) = (&own[..slopes.len()], terms.map(|(row, weight)| (&row[..slopes.len()], weight)));
    for (x, slope) in slopes.iter_mut().enumerate() {
        *slope = max_ignoring_nan(
            *slope,
            terms.iter().fold(base, |sum, (row, weight)| sum + (row[x] - own[x]) * weight),
        );
    }
}

/// Whether any edge between two samples with data has a hole on both sides. Such an edge is not part of the
/// surface.
pub(super) fn has_dangling_edges(Field { rect, values }: &Field) -> bool {
    let width = rect.size().x;
    let is_dangling = |at: usize, along: usize, aside: usize| {
        let lacks = |at: usize| (values[at] + values[at + along]).is_nan();
        !lacks(at) && lacks(at - aside) && lacks(at + aside)
    };
    rect.rows_of(rect.grown(-1)).flatten().any(|at| is_dangling(at, 1, width) || is_dangling(at, width, 1))
}

/// Returns the taps along a ray. With `is_by_patch`, a point is tested once for each patch that it borders,
/// using all four corners, so that a patch with a missing corner casts no shadow.
fn taps(frame: &SweepFrame, above_m: f64, is_by_patch: bool) -> Vec<Tap> {
    let v_per_u = frame.v_per_u as f64 / FIXED_ONE as f64;
    let rows = (1..NEAR_COLUMNS)
        .map(|v| DVec2::new(v as f64 / v_per_u, v as f64))
        .filter(|at| at.x < NEAR_COLUMNS as f64);
    let mut points: Vec<_> =
        (0..=NEAR_COLUMNS).map(|u| DVec2::new(1.0, v_per_u) * u as f64).chain(rows).collect();
    points.sort_by(|a, b| a.x.total_cmp(&b.x));
    points.dedup();

    let (mut taps, is_by_patch) = (Vec::new(), is_by_patch && v_per_u > 0.0);
    for &[entry, exit] in points.array_windows() {
        let (middle, is_first) = (entry.midpoint(exit), entry.x == 0.0);
        let tap_at = |at: DVec2| {
            let distance_m = at.x * frame.step_m;
            let term = |corner: DVec2| {
                let (share, sample) = ((1.0 - (corner - at).abs()).element_product(), corner.as_i64vec2());
                (share > 0.0 || is_by_patch)
                    .then(|| (frame.grid_offset(sample.x, sample.y), (share / distance_m) as f32))
            };
            let corners = [DVec2::ZERO, DVec2::X, DVec2::Y, DVec2::ONE].map(|step| middle.floor() + step);
            let slope = -(above_m + frame.curvature_m * at.x * at.x) / distance_m;
            Tap { terms: corners.into_iter().filter_map(term).collect(), slope: slope as f32 }
        };
        taps.push(tap_at(exit));
        taps.extend((is_by_patch && !is_first).then(|| tap_at(entry)));
        if is_first && above_m == 0.0 {
            // For an eye on a patch, the steepest sight line either ends at the patch's far edge or is
            // tangent at the eye.
            let term =
                |(u, v, share): (i64, i64, f64)| (frame.grid_offset(u, v), (share / frame.step_m) as f32);
            let terms = [(1, 0, 1.0), (0, 1, v_per_u), (1, 1, 0.0)].map(term).to_vec();
            taps.extend((v_per_u > 0.0).then_some(Tap { terms, slope: 0.0 }));
        } else if entry.x < CREST_COLUMNS {
            taps.push(tap_at(middle));
        }
    }
    taps
}

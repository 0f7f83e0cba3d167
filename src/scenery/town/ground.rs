//! Finds the bare ground under a surface model, with a progressive morphological filter (Zhang and others
//! 2003).

use glam::{DVec2, I64Vec2};

use super::SurfaceModel;
use crate::monitor::checkpoint;
use crate::pyramid::interpolate_height;
use crate::source::{Field, Layout, Rect};
use crate::{Region, Result, Source};

/// The ground is found at every this many samples, from the lowest sample near each.
const STEP: i64 = 4;
/// The radius of each opening in steps, and how far ground may stand above that opening. The largest removes
/// buildings up to about 130 m wide.
const OPENINGS: [(usize, f32); 5] = [(1, 0.5), (2, 0.9), (4, 1.4), (8, 2.0), (16, 2.5)];
/// The filter also cuts the tops off hills. They are given back as far as they join the ground at no more
/// than this slope.
const MAX_JOINING_SLOPE: f32 = 0.2;
const READ_SIDE: usize = 512;

/// As a source, it has the surface model's grid and its holes.
pub(super) struct BareGround<'a> {
    model: SurfaceModel<'a>,
    /// A height for every `STEP` samples.
    heights: Field,
}

impl<'a> BareGround<'a> {
    pub fn under(model: SurfaceModel<'a>, samples: Rect) -> Result<Self> {
        let rect = Rect { first: samples.first / STEP, end: samples.end / STEP + 2 };
        let mut lowest = Field::filled(rect, f32::NAN);
        for part in samples.cut_from(I64Vec2::ZERO, READ_SIDE) {
            checkpoint()?;
            for (sample, height_m) in part.points().zip(model.pyramid.read(model.level, part)?.values) {
                let lowest_m = &mut lowest.values[rect.index((sample + STEP / 2) / STEP)];
                *lowest_m = lowest_m.min(height_m);
            }
        }
        let mut is_ground = filter(&lowest)?;
        grow(&lowest, &mut is_ground, MAX_JOINING_SLOPE * STEP as f32 * model.cell_m.min_element());
        Ok(Self { model, heights: interpolate_between(&lowest, &is_ground) })
    }

    /// The height at a point, which is in the surface model's samples.
    pub fn height_m(&self, point: DVec2) -> f32 {
        let (first, last) = self.heights.rect.area();
        interpolate_height(&self.heights, (point / STEP as f64).clamp(first, last))
    }
}

impl Source for BareGround<'_> {
    fn layout(&self) -> Result<Layout> {
        Ok(self.model.pyramid.layout().clone())
    }

    fn read(&self, region: &Region) -> Result<Vec<f32>> {
        let (surface, scale) = (self.model.pyramid.read(0, region.rect)?, self.model.scale());
        let bare = |(sample, height_m): (I64Vec2, f32)| {
            if height_m.is_nan() { height_m } else { self.height_m(sample.as_dvec2() / scale) }
        };
        Ok(region.rect.points().zip(surface.values).map(bare).collect())
    }
}

/// The indices of each row of `rect`, or of each column.
fn lines(rect: Rect, axis: usize) -> impl Iterator<Item = Vec<usize>> {
    let (size, strides) = (rect.size(), [1, rect.size().x]);
    (0..size[1 - axis])
        .map(move |line| (0..size[axis]).map(|n| line * strides[1 - axis] + n * strides[axis]).collect())
}

/// Replaces each value by what `pick` chooses from a square around it.
fn pick_in_squares(field: &mut Field, radius: usize, pick: fn(f32, f32) -> f32) {
    let rect = field.rect;
    for line in [0, 1].into_iter().flat_map(|axis| lines(rect, axis)) {
        let old: Vec<_> = line.iter().map(|&index| field.values[index]).collect();
        for (n, &index) in line.iter().enumerate() {
            let near = &old[n.saturating_sub(radius)..old.len().min(n + radius + 1)];
            field.values[index] = near.iter().copied().fold(f32::NAN, pick);
        }
    }
}

/// Marks the values that no opening lowers by much.
fn filter(lowest: &Field) -> Result<Vec<bool>> {
    let mut is_ground: Vec<_> = lowest.values.iter().map(|height_m| !height_m.is_nan()).collect();
    let mut opened = lowest.clone();
    for (radius, tolerance_m) in OPENINGS {
        checkpoint()?;
        let before = opened.values.clone();
        pick_in_squares(&mut opened, radius, f32::min);
        pick_in_squares(&mut opened, radius, f32::max);
        for ((is_ground, before_m), after_m) in is_ground.iter_mut().zip(before).zip(&opened.values) {
            *is_ground &= before_m - after_m <= tolerance_m;
        }
    }
    Ok(is_ground)
}

/// Spreads the ground to all that it reaches in steps of up to `max_step_m`.
fn grow(lowest: &Field, is_ground: &mut [bool], max_step_m: f32) {
    let rect = lowest.rect;
    let mut pending: Vec<_> =
        rect.points().filter(|&at| is_ground[rect.index(at)]).map(|at| at.as_ivec2()).collect();
    while let Some(from) = pending.pop().map(|at| at.as_i64vec2()) {
        for to in [I64Vec2::X, I64Vec2::Y, I64Vec2::NEG_X, I64Vec2::NEG_Y].map(|step| from + step) {
            if rect.contains(to)
                && !is_ground[rect.index(to)]
                && (lowest.values[rect.index(to)] - lowest.values[rect.index(from)]).abs() <= max_step_m
            {
                is_ground[rect.index(to)] = true;
                pending.push(to.as_ivec2());
            }
        }
    }
}

/// Fills each gap in the ground from the nearest ground along its row and its column, weighted by the inverse
/// of the distance.
fn interpolate_between(lowest: &Field, is_ground: &[bool]) -> Field {
    let mut sums = vec![[0f32; 2]; is_ground.len()];
    for mut line in [0, 1].into_iter().flat_map(|axis| lines(lowest.rect, axis)) {
        for _ in 0..2 {
            let mut last_ground = None;
            for (n, &index) in line.iter().enumerate() {
                if is_ground[index] {
                    last_ground = Some((n, lowest.values[index]));
                } else if let Some((at, height_m)) = last_ground {
                    let weight = ((n - at) as f32).recip();
                    sums[index] = [sums[index][0] + weight * height_m, sums[index][1] + weight];
                }
            }
            line.reverse();
        }
    }
    let fallback_m = lowest.values.iter().copied().fold(f32::NAN, f32::min);
    // `min` ignores a NaN, so ground keeps its own height, and a hole takes the filled one.
    let height_m = |(own_m, [sum, weight]): (&f32, [f32; 2])| own_m.min(sum / weight).max(fallback_m);
    Field { rect: lowest.rect, values: lowest.values.iter().zip(sums).map(height_m).collect() }
}

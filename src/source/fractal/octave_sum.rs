//! A running sum of octaves, which is subdivided from each level to the next finer one.

use std::collections::VecDeque;

use crate::source::field::{Field, Rect};

/// A crease stays sharp for this many levels. It then joins the smooth sum, which rounds it off over about a
/// hundredth of its octave's wavelength.
const SHARP_LEVELS: u32 = 4;

/// A sum of smooth terms and creased terms. Interpolation would blunt a ridge, so a creased term is stored as
/// a smooth field that changes sign along the crease. Its absolute value is taken afresh on each level.
pub(super) struct OctaveSum {
    smooth: Field,
    /// The oldest comes first.
    creases: VecDeque<Crease>,
}

struct Crease {
    signed: Field,
    /// 1 for a valley and -1 for a ridge.
    sign: f32,
    age: u32,
}

/// Returns the samples of the next coarser level that the samples of `rect` are interpolated from.
pub(super) fn support_of(rect: Rect) -> Rect {
    Rect { first: (rect.first - 2) >> 1, end: (rect.end + 3) >> 1 }
}

impl OctaveSum {
    /// Creates an empty sum.
    pub fn new() -> Self {
        Self { smooth: Field::filled(Rect::square(Default::default(), 0), 0.0), creases: VecDeque::new() }
    }

    /// Subdivides the sum onto `rect` of the next finer level.
    pub fn descend(&mut self, rect: Rect) {
        if self.smooth.values.is_empty() {
            self.smooth = Field::filled(rect, 0.0);
            return;
        }
        while let Some(crease) = self.creases.pop_front_if(|crease| crease.age == SHARP_LEVELS) {
            crease.add_to(&mut self.smooth);
        }
        self.smooth = subdivide(&self.smooth, rect);
        for crease in &mut self.creases {
            crease.signed = subdivide(&crease.signed, rect);
            crease.age += 1;
        }
    }

    /// Adds a smooth term to the sum, and to `total`.
    pub fn add_smooth(&mut self, values: Vec<f32>, total: &mut Field) {
        let term = Field { rect: self.smooth.rect, values };
        self.smooth.combine(&term, |sum, term| sum + term);
        total.combine(&term, |sum, term| sum + term);
    }

    /// Adds `sign` times the absolute value of each of `values` to the sum, and to `total`.
    pub fn add_creased(&mut self, values: Vec<f32>, sign: f32, total: &mut Field) {
        let crease = Crease { signed: Field { rect: self.smooth.rect, values }, sign, age: 0 };
        crease.add_to(total);
        self.creases.push_back(crease);
    }

    pub fn add_to(&self, total: &mut Field) {
        total.combine(&self.smooth, |sum, term| sum + term);
        self.creases.iter().for_each(|crease| crease.add_to(total));
    }
}

impl Crease {
    fn add_to(&self, total: &mut Field) {
        total.combine(&self.signed, |sum, signed| sum + self.sign * signed.abs());
    }
}

/// Does one step of cubic B-spline subdivision. `coarse` must cover `support_of(rect)`.
fn subdivide(coarse: &Field, rect: Rect) -> Field {
    let on = |before: f32, at: f32, after: f32| 0.75 * at + 0.125 * (before + after);
    let between = |at: f32, after: f32| 0.5 * (at + after);
    let (columns, skipped) = (coarse.rect.size().x, (rect.first.x - 2 * (coarse.rect.first.x + 1)) as usize);
    let (mut mixed, mut doubled) = (vec![0.0; columns], vec![[0.0; 2]; columns - 2]);
    let mut values = Vec::with_capacity(rect.len());
    for y in rect.first.y..rect.end.y {
        let row = |step: i64| &coarse.values[((y >> 1) + step - coarse.rect.first.y) as usize * columns..];
        for (((mixed, &before), &at), &after) in mixed.iter_mut().zip(row(-1)).zip(row(0)).zip(row(1)) {
            *mixed = if y & 1 == 0 { on(before, at, after) } else { between(at, after) };
        }
        for (pair, &[before, at, after]) in doubled.iter_mut().zip(mixed.array_windows()) {
            *pair = [on(before, at, after), between(at, after)];
        }
        values.extend_from_slice(&doubled.as_flattened()[skipped..][..rect.size().x]);
    }
    Field { rect, values }
}

//! Compares the sun with the horizons of a square of samples.
//!
//! Samples are taken in groups of 8 x 8. At most steps, the sun is wholly above a group's highest horizon or
//! wholly below its lowest, so the group's samples need not be tested one by one.

use glam::I64Vec2;

use super::azimuths::AzimuthBracket;
use crate::source::Rect;

const GROUP_SIDE: usize = 8;
pub(in crate::sunlight) const GROUP_LEN: usize = GROUP_SIDE * GROUP_SIDE;

/// A value for each sample of a group.
pub(in crate::sunlight) type Lanes = [f32; GROUP_LEN];

/// The sun's disc. Its centre and radius are scaled sines of elevation, as horizons are.
#[derive(Clone, Copy)]
pub(in crate::sunlight) struct SunDisc {
    pub(super) bracket: AzimuthBracket,
    pub(super) centre: f32,
    pub(super) radius: f32,
}

/// For each azimuth, the horizons of each group of a square.
pub(in crate::sunlight) struct SquareHorizons(Vec<Vec<GroupHorizons>>);

struct GroupHorizons {
    lowest: f32,
    highest: f32,
    sines: Lanes,
}

/// A group in which the horizons cross the sun's disc.
#[derive(Clone, Copy)]
pub(in crate::sunlight) struct PartShade<'a> {
    sides: [&'a Lanes; 2],
    cut: DiscCut,
}

/// Converts the horizons on both sides of the sun to radii above its centre.
#[derive(Clone, Copy)]
struct DiscCut([f32; 3]);

pub(in crate::sunlight) fn groups_of(square: Rect) -> impl Iterator<Item = Rect> {
    square.cut_from(I64Vec2::ZERO, GROUP_SIDE)
}

/// Returns the index within `all` of each sample of a group. A partial group is padded by repeating its own
/// samples.
pub(in crate::sunlight) fn lane_indices(group: Rect, all: Rect) -> [usize; GROUP_LEN] {
    let mut indices = [0; GROUP_LEN];
    indices.iter_mut().zip(all.rows_of(group).flatten()).for_each(|(index, at)| *index = at);
    (group.len()..GROUP_LEN).for_each(|n| indices[n] = indices[n - group.len()]);
    indices
}

/// Rounds a number below 2²² in magnitude, by adding a constant that makes the float's last bit worth 1.
/// Unlike `as`, this vectorises.
#[inline(always)]
pub(super) fn round_to_int(value: f32) -> i32 {
    const SHIFT: f32 = 12_582_912.0;
    (value + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits()) as i32
}

/// Returns the share of a disc above a line that is `cut` radii above its centre, to within 0.003.
#[inline(always)]
pub(in crate::sunlight) fn share_above(cut: f32) -> f32 {
    let cut = if cut < 1.0 { cut } else { 1.0 };
    let cut = if cut > -1.0 { cut } else { -1.0 };
    0.5 - cut * (std::f32::consts::FRAC_2_PI - cut * cut * (0.0899 + 0.04672 * cut * cut))
}

impl DiscCut {
    #[inline(always)]
    fn at(self, left: f32, right: f32) -> f32 {
        let Self([left_weight, right_weight, sun_centre]) = self;
        left_weight * left + right_weight * right - sun_centre
    }
}

impl PartShade<'_> {
    #[inline(always)]
    pub fn visibility(&self, n: usize) -> f32 {
        share_above(self.cut.at(self.sides[0][n], self.sides[1][n]))
    }

    /// `visibility` in 1,024ths. Full sun and full shade are then exact, so a sum does not depend on how the
    /// samples are grouped.
    #[inline(always)]
    pub fn rounded_visibility(&self, n: usize) -> f32 {
        const SHIFT: f32 = 12_288.0;
        (self.visibility(n) + SHIFT) - SHIFT
    }
}

impl SquareHorizons {
    /// `sines` holds the horizons of `samples` for each azimuth, and `samples` contains `square`.
    pub(super) fn new(square: Rect, samples: Rect, sines: &[Vec<i16>]) -> Self {
        let indices = Vec::from_iter(groups_of(square).map(|group| lane_indices(group, samples)));
        let of_group = |all: &[i16], indices: &[usize; GROUP_LEN]| {
            let sines = indices.map(|at| all[at]);
            let (lowest, highest) =
                sines.iter().fold((i16::MAX, i16::MIN), |(a, b), &sine| (a.min(sine), b.max(sine)));
            GroupHorizons { lowest: lowest.into(), highest: highest.into(), sines: sines.map(f32::from) }
        };
        Self(sines.iter().map(|all| indices.iter().map(|indices| of_group(all, indices)).collect()).collect())
    }

    /// Calls `visit` with the index of each group that the sun may reach, and with its shade if it has any.
    #[inline(always)]
    pub fn visit_lit(&self, disc: SunDisc, mut visit: impl FnMut(usize, Option<PartShade<'_>>)) {
        let (AzimuthBracket { sides: [first, second], toward_second }, per_radius) =
            (disc.bracket, disc.radius.recip());
        let cut = DiscCut([1.0 - toward_second, toward_second, disc.centre].map(|term| term * per_radius));
        for (group, (left, right)) in self.0[first].iter().zip(&self.0[second]).enumerate() {
            if cut.at(left.highest, right.highest) <= -1.0 {
                visit(group, None);
            } else if cut.at(left.lowest, right.lowest) < 1.0 {
                visit(group, Some(PartShade { sides: [&left.sines, &right.sines], cut }));
            }
        }
    }
}

//! Accumulates the energy on a square of samples, one step at a time.

use glam::{DVec3, Vec3};

use super::step_sky::{ReceivedEnergy, SkyEnergy, StepSky};
use crate::source::{Field, Rect};
use crate::sunlight::hours::{GROUP_LEN, Lanes, groups_of, lane_indices};

/// What the energy on each sample of a rectangle depends on, apart from its shadows.
pub(super) struct ReceiverMap {
    /// These cover the whole of each square, so that its range of heights does not depend on the window.
    pub heights_m: Field,
    pub sky_view: Field,
    /// These two are in the order of `sky_view`.
    pub normals: Vec<Vec3>,
    pub albedos: Vec<f32>,
}

pub(super) struct EnergySums {
    pub square: Rect,
    groups: Vec<ReceiverGroup>,
    /// A clear sky is computed at the square's lowest and highest ground, and interpolated between them.
    heights_m: [f32; 2],
    /// The light in the open so far, and the beam on level ground, at those two heights.
    open: [SkyEnergy; 2],
    level_beam: [f32; 2],
}

struct ReceiverGroup {
    samples: Rect,
    /// East, north and up.
    normal: [Lanes; 3],
    /// From 0 at the square's lowest ground to 1 at its highest.
    height: Lanes,
    beam: Lanes,
    circumsolar: Lanes,
}

/// The light that comes from the sun's direction in one step, at a square's two heights.
#[derive(Clone, Copy)]
pub(super) struct DirectLight {
    to_sun: Vec3,
    energy: [SkyEnergy; 2],
}

impl EnergySums {
    /// `square` is the part of the square `whole` that is mapped.
    pub fn new(square: Rect, whole: Rect, receivers: &ReceiverMap) -> Self {
        let heights = receivers.heights_m.cut(whole);
        let [low_m, high_m] =
            [f32::min, f32::max].map(|pick| heights.values.iter().copied().fold(f32::NAN, pick));
        let group = |samples| {
            let [own, in_square] = [receivers.sky_view.rect, whole].map(|all| lane_indices(samples, all));
            ReceiverGroup {
                samples,
                normal: [0, 1, 2].map(|axis| own.map(|at| receivers.normals[at][axis])),
                height: in_square.map(|at| (heights.values[at] - low_m) / (high_m - low_m).max(1e-3)),
                beam: [0.0; GROUP_LEN],
                circumsolar: [0.0; GROUP_LEN],
            }
        };
        let groups = groups_of(square).map(group).collect();
        Self { square, groups, heights_m: [low_m, high_m], open: Default::default(), level_beam: [0.0; 2] }
    }

    /// Adds `share` of a step's light in the open. Returns the part that `add_direct` must then add wherever
    /// the sun is seen, if there is any.
    #[inline]
    pub fn add_step(&mut self, sky: &StepSky, share: f32, to_sun: DVec3) -> Option<DirectLight> {
        let energy = sky.energy_at(to_sun.z, self.heights_m).map(|energy| energy.times(share));
        for ((open, level_beam), energy) in self.open.iter_mut().zip(&mut self.level_beam).zip(energy) {
            *open = open.plus(1.0, energy);
            *level_beam += energy.beam * to_sun.z.max(0.0) as f32;
        }
        (energy[1].beam + energy[1].circumsolar > 0.0)
            .then_some(DirectLight { to_sun: to_sun.as_vec3(), energy })
    }

    /// As `add_step`, for a sun that no sample can see. An interval of the weather may have light even then.
    #[inline]
    pub fn add_night(&mut self, sky: &StepSky) {
        if let StepSky::Measured(energy) = sky {
            self.open = self.open.map(|open| open.plus(1.0, *energy));
        }
    }

    /// Adds direct light to one group, whose sample `n` sees `visibility(n)` of the sun.
    #[inline(always)]
    pub fn add_direct(&mut self, group: usize, light: &DirectLight, visibility: impl Fn(usize) -> f32) {
        let ReceiverGroup { normal: [east, north, up], height, beam, circumsolar, .. } =
            &mut self.groups[group];
        let DirectLight { to_sun, energy: [low, high] } = *light;
        for n in 0..GROUP_LEN {
            let cosine = east[n] * to_sun.x + north[n] * to_sun.y + up[n] * to_sun.z;
            let caught = visibility(n) * if cosine > 0.0 { cosine } else { 0.0 };
            beam[n] += caught * (low.beam + height[n] * (high.beam - low.beam));
            circumsolar[n] += caught * (low.circumsolar + height[n] * (high.circumsolar - low.circumsolar));
        }
    }

    /// Adds each sample's energy so far to `totals`, with the beam on open, level ground at its height. Then
    /// resets the sums. `totals` is in the square's row-major order.
    pub fn move_into(&mut self, totals: &mut [(ReceivedEnergy, f32)], receivers: &ReceiverMap) {
        let ([low, high], [low_beam, high_beam]) =
            (std::mem::take(&mut self.open), std::mem::take(&mut self.level_beam));
        for ReceiverGroup { samples, height, beam, circumsolar, .. } in &mut self.groups {
            let places = self
                .square
                .rows_of(*samples)
                .flatten()
                .zip(receivers.sky_view.rect.rows_of(*samples).flatten());
            for (n, (in_square, at)) in places.enumerate() {
                let (open, (energy, level_beam)) =
                    (low.times(1.0 - height[n]).plus(height[n], high), &mut totals[in_square]);
                let (normal, sky_view) = (receivers.normals[at], receivers.sky_view.values[at]);
                energy.add(open.received([beam[n], circumsolar[n]], normal, sky_view, receivers.albedos[at]));
                *level_beam += low_beam + height[n] * (high_beam - low_beam);
            }
            (*beam, *circumsolar) = ([0.0; GROUP_LEN], [0.0; GROUP_LEN]);
        }
    }
}

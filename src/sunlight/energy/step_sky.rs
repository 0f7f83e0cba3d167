//! The light of one time step, divided by where it comes from.

use glam::Vec3;

use super::clear_sky::{SunElevation, beam_share, diffuse_share};
use super::perez::{MIN_CIRCUMSOLAR_SINE, brightening};
use crate::Diffuse;

/// Irradiation in the open, in kWh/m².
#[derive(Clone, Copy, Default)]
pub(super) struct SkyEnergy {
    /// These two are on a plane that faces the sun, and are shaded alike.
    pub beam: f32,
    pub circumsolar: f32,
    /// The even part of the sky, on level ground.
    isotropic: f32,
    /// The brighter or darker band along the horizon, on an upright plane.
    horizon: f32,
    /// All the light on level ground.
    global: f32,
}

/// What reaches one receiver, in kWh/m².
#[derive(Clone, Copy, Default)]
pub(super) struct ReceivedEnergy {
    pub beam: f32,
    pub diffuse: f32,
    pub reflected: f32,
}

#[derive(Clone, Copy)]
pub(super) enum StepSky {
    Measured(SkyEnergy),
    /// The light depends on each receiver's height, and on the sun's elevation there.
    Clear {
        linke: f32,
        diffuse: Diffuse,
        extraterrestrial_kwh_m2: f32,
    },
    /// The weather has a gap in daylight.
    Missing,
}

impl SkyEnergy {
    /// Divides the light. All the values are in one unit.
    pub fn new([ghi, dni, dhi]: [f32; 3], extraterrestrial: f32, sun: SunElevation, model: Diffuse) -> Self {
        let [circumsolar, horizon] = match model {
            Diffuse::Perez => brightening(dni, dhi, extraterrestrial, sun),
            Diffuse::Isotropic => [0.0; 2],
        };
        Self {
            beam: dni,
            circumsolar: dhi * circumsolar / sun.sine.max(MIN_CIRCUMSOLAR_SINE),
            isotropic: dhi * (1.0 - circumsolar),
            horizon: dhi * horizon,
            global: ghi,
        }
    }

    /// Returns `self + weight * other`.
    pub fn plus(self, weight: f32, other: Self) -> Self {
        Self {
            beam: self.beam + weight * other.beam,
            circumsolar: self.circumsolar + weight * other.circumsolar,
            isotropic: self.isotropic + weight * other.isotropic,
            horizon: self.horizon + weight * other.horizon,
            global: self.global + weight * other.global,
        }
    }

    pub fn times(self, weight: f32) -> Self {
        Self::default().plus(weight, self)
    }

    /// Adds the light of the sky and the ground to the `beam` and `circumsolar` light that has reached a
    /// receiver.
    pub fn received(
        &self,
        [beam, circumsolar]: [f32; 2],
        normal: Vec3,
        sky_view: f32,
        albedo: f32,
    ) -> ReceivedEnergy {
        let in_open = self.isotropic * open_sky_view(normal) + self.horizon * normal.truncate().length();
        ReceivedEnergy {
            beam,
            diffuse: (circumsolar + in_open * sky_view / open_sky_view(normal)).max(0.0),
            reflected: albedo * self.global * (1.0 - sky_view).max(0.0),
        }
    }
}

/// The sky view of a plane with nothing around it.
pub(super) fn open_sky_view(normal: Vec3) -> f32 {
    0.5 * (1.0 + normal.z)
}

impl ReceivedEnergy {
    pub fn global(&self) -> f32 {
        self.beam + self.diffuse + self.reflected
    }

    pub fn add(&mut self, other: Self) {
        self.beam += other.beam;
        self.diffuse += other.diffuse;
        self.reflected += other.reflected;
    }
}

impl StepSky {
    /// Returns the light at each of `heights_m`, where the sine of the sun's apparent elevation is `sine`.
    pub fn energy_at<const N: usize>(&self, sine: f64, heights_m: [f32; N]) -> [SkyEnergy; N] {
        match *self {
            Self::Measured(energy) => [energy; N],
            Self::Missing => [SkyEnergy::default(); N],
            Self::Clear { linke, diffuse, extraterrestrial_kwh_m2 } => {
                let sun = SunElevation::new(sine);
                let dhi = diffuse_share(linke, sun);
                heights_m.map(|height_m| {
                    let dni = beam_share(linke, sun, height_m);
                    SkyEnergy::new([dni * sun.sine.max(0.0) + dhi, dni, dhi], 1.0, sun, diffuse)
                        .times(extraterrestrial_kwh_m2)
                })
            }
        }
    }

    /// Adds the light of another step that has nearly the same sun, and the same turbidity.
    pub fn merged(self, other: Self) -> Self {
        match (self, other) {
            (Self::Measured(own), Self::Measured(other)) => Self::Measured(own.plus(1.0, other)),
            (
                Self::Clear { linke, diffuse, extraterrestrial_kwh_m2: own },
                Self::Clear { extraterrestrial_kwh_m2, .. },
            ) => Self::Clear { linke, diffuse, extraterrestrial_kwh_m2: own + extraterrestrial_kwh_m2 },
            (Self::Missing, _) => other,
            _ => self,
        }
    }
}

//! Finds the samples that one or more eyes see.
//!
//! A ray accepts coarser tiles as it leaves its origin, but a line of sight needs detail at both its ends. So
//! each half of the line is traced from its own end.

use glam::{DVec2, I64Vec2};

use super::chunk::Chunk;
use super::ground::Ground;
use super::rays::{MapTracer, SightLine, SightOrigin};
use crate::error::check_range;
use crate::source::{Field, Rect};
use crate::{Error, North, Position, Result, Site};

const MAX_EYES: usize = 1 << 20;
/// An eye on the ground is raised by this, so that rounding does not bury it.
const MIN_EYE_M: f64 = 0.01;
/// The memory of one sample's line of sight, beside that of its ray.
pub(super) const SIGHT_BYTES: usize = 96;

/// The settings of a viewshed. Its targets are [`Site::above_m`] over the ground.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias = "line of sight", alias = "visibility analysis")]
pub struct Viewshed {
    /// Where the eyes are.
    pub eyes: Vec<Position>,
    /// Their height above the ground, or above a building's roof.
    pub eye_above_m: f64,
    /// An eye sees nothing that is farther away than this on the map.
    pub range_m: Option<f64>,
    /// The curvature of a line of sight as a share of the earth's, from -1 to 1. It is about 0.13 in ordinary
    /// air, and 1 gives the result for a flat earth.
    pub refraction: f64,
}

impl Viewshed {
    /// Creates the settings for eyes 1.7 m above the ground, with straight lines of sight and no limit.
    pub fn new(eyes: impl IntoIterator<Item = Position>) -> Self {
        Self { eyes: eyes.into_iter().collect(), eye_above_m: 1.7, range_m: None, refraction: 0.0 }
    }

    /// Checks the settings that do not depend on the terrain, apart from the eyes. A map also runs this
    /// check.
    pub fn validate(&self) -> Result<()> {
        check_range("the eye's height", self.eye_above_m, 0.0..=1e5)?;
        check_range("the range", self.range_m.unwrap_or(1.0), 1e-3..=1e8)?;
        check_range("the refraction", self.refraction, -1.0..=1.0)
    }
}

pub(super) struct ViewshedWork {
    settings: Viewshed,
    /// The patch under each eye, on the terrain's own grid.
    patches: Vec<(I64Vec2, DVec2)>,
}

impl ViewshedWork {
    pub fn new(site: &Site, settings: &Viewshed) -> Result<Self> {
        settings.validate()?;
        if !(1..=MAX_EYES).contains(&settings.eyes.len()) {
            return Err(Error::Invalid(format!("a viewshed needs from 1 to {MAX_EYES} eyes")));
        }
        let patches = settings.eyes.iter().map(|&eye| site.patch_under(eye)).collect::<Result<_>>()?;
        Ok(Self { settings: settings.clone(), patches })
    }

    pub fn trace(
        &self,
        mut chunk: Chunk<'_>,
        site: &Site,
        ground: &Ground,
        tracer: &mut MapTracer<'_>,
    ) -> Result<()> {
        let (mut counts, grid) = (Field::filled(chunk.samples, 0.0), ground.grid());
        let mut targets_m = ground.pyramid().bare().read(0, chunk.samples)?;
        for (height_m, roof_m) in targets_m.values.iter_mut().zip(ground.roofs(chunk.samples)?) {
            *height_m += roof_m.unwrap_or(0.0);
        }
        let (eye_above_m, range_m) =
            (self.settings.eye_above_m.max(MIN_EYE_M), self.settings.range_m.unwrap_or(f64::MAX));
        let bend = grid.curvature_per_m() * (1.0 - self.settings.refraction);
        for (done, &(cell, within)) in self.patches.iter().enumerate() {
            chunk.report(done as f64 / self.patches.len() as f64)?;
            let (cell, eye) = (cell + ground.offset, (cell + ground.offset).as_dvec2() + within);
            let nearest = eye.clamp(chunk.samples.area().0, chunk.samples.area().1);
            // The margin allows for cells that shrink toward a pole.
            let cells = 1.2 * range_m / grid.cell_m_at(eye).min(grid.cell_m_at(nearest)).min_element();
            let Some(samples) = Rect::square(cell, 2).grown(cells.min(1e12) as i64).overlap(chunk.samples)
            else {
                continue;
            };
            let under_eye_m = ground.pyramid().bare().height_m(0, eye)?.unwrap_or(0.0);
            let eye_m = under_eye_m + f64::from(ground.roof_at(eye)?.unwrap_or(0.0)) + eye_above_m;
            let line_to_eye = |sample: I64Vec2| {
                let (at, target) = (chunk.samples.index(sample), sample.as_dvec2());
                let length_m =
                    (grid.basis(eye.midpoint(target), North::True).inverse() * (eye - target)).length();
                let rise_m = eye_m - f64::from(targets_m.values[at]) - site.above_m;
                (chunk.mask[at] && length_m <= range_m)
                    .then(|| SightLine::new(eye - target, length_m, rise_m))
            };
            let mut lines = Vec::from_iter(samples.points().map(line_to_eye));
            tracer.remove_blocked(samples, &mut lines, (SightOrigin::Samples, site.above_m), bend)?;
            lines.iter_mut().flatten().for_each(SightLine::reverse);
            tracer.remove_blocked(
                samples,
                &mut lines,
                (SightOrigin::Point(cell, within), eye_above_m),
                bend,
            )?;
            let seen = Field {
                rect: samples,
                values: lines.iter().map(|line| f32::from(u8::from(line.is_some()))).collect(),
            };
            counts.combine(&seen, |count, seen| count + seen);
        }
        chunk.report(1.0)?;
        chunk.deliver([(0, counts)])
    }
}

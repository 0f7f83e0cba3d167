//! How a receiver lies, and the normals that follow from that.

use glam::{DVec2, I64Vec2, Vec3};

use super::ground::Ground;
use crate::error::check_range;
use crate::geo::{cell_of, direction};
use crate::source::Rect;
use crate::{North, Result};

/// A roof's slope is measured over this distance.
const ROOF_STEP_M: f64 = 0.1;

/// How the plane that receives the light lies.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
#[doc(alias = "tilt", alias = "aspect")]
pub enum Orientation {
    /// On the slope of the ground, which central differences give, or on that of a building's roof.
    #[default]
    Slope,
    /// The same everywhere.
    Fixed {
        /// From 0 for level to 90 for upright.
        tilt_deg: f64,
        /// The azimuth that the plane faces, from true north.
        facing_deg: f64,
    },
}

impl Orientation {
    pub(super) fn validate(self) -> Result<()> {
        let Self::Fixed { tilt_deg, facing_deg } = self else { return Ok(()) };
        check_range("the tilt", tilt_deg, 0.0..=90.0)?;
        check_range("the azimuth that the receiver faces", facing_deg, 0.0..=360.0)
    }

    pub(super) fn describe(self) -> String {
        match self {
            Self::Slope => "on the slope".to_owned(),
            Self::Fixed { tilt_deg, facing_deg } => format!("tilt {tilt_deg}, facing {facing_deg}"),
        }
    }

    /// Returns each sample's unit normal, as east, north and up.
    pub(super) fn normals(self, ground: &Ground, samples: Rect, north: North) -> Result<Vec<Vec3>> {
        if let Self::Fixed { tilt_deg, facing_deg } = self {
            return Ok(vec![direction(facing_deg, 90.0 - tilt_deg).as_vec3(); samples.len()]);
        }
        let (heights, roofs) = (ground.pyramid().bare().read(0, samples.grown(1))?, ground.roofs(samples)?);
        let normal = |(n, sample): (usize, I64Vec2)| {
            // Beside a hole or the data's edge, the difference is one-sided.
            let rise_per_cell = |step: I64Vec2| {
                let [before, own, after] =
                    [sample - step, sample, sample + step].map(|at| heights.values[heights.rect.index(at)]);
                [0.5 * (after - before), after - own, own - before]
                    .into_iter()
                    .find(|rise| !rise.is_nan())
                    .map_or(0.0, f64::from)
            };
            let on_roof =
                roofs.get(n).copied().flatten().and_then(|_| roof_rise_per_cell(ground, sample.as_dvec2()));
            let rise =
                on_roof.unwrap_or_else(|| DVec2::new(rise_per_cell(I64Vec2::X), rise_per_cell(I64Vec2::Y)));
            normal_of(ground, sample.as_dvec2(), rise, north)
        };
        Ok(samples.points().enumerate().map(normal).collect())
    }

    /// As `normals`, between the samples.
    pub(super) fn normal_at(self, ground: &Ground, point: DVec2) -> Result<Vec3> {
        if let Some(rise) = roof_rise_per_cell(ground, point).filter(|_| self == Self::Slope) {
            return Ok(normal_of(ground, point, rise, North::True));
        }
        let corners = Rect::square(cell_of(point), 2);
        let weighted =
            corners.points().zip(self.normals(ground, corners, North::True)?).map(|(corner, normal)| {
                normal * (1.0 - (corner.as_dvec2() - point).abs()).element_product() as f32
            });
        Ok(weighted.sum::<Vec3>().normalize())
    }
}

fn normal_of(ground: &Ground, point: DVec2, rise_per_cell: DVec2, north: North) -> Vec3 {
    (-(ground.grid().basis(point, north).transpose() * rise_per_cell)).extend(1.0).normalize().as_vec3()
}

/// Of the rises on a point's two sides it takes the gentler, since the other may be a wall.
fn roof_rise_per_cell(ground: &Ground, point: DVec2) -> Option<DVec2> {
    let (objects, own) = (ground.objects.as_ref()?, point - ground.offset.as_dvec2());
    let (roof_m, step) = (objects.roof_over(own)?, ROOF_STEP_M / ground.grid().cell_m_at(point));
    let rise = |axis: usize| {
        let toward = |cells: f64| {
            Some(f64::from(objects.roof_over(own + cells * DVec2::AXES[axis])? - roof_m) / cells)
        };
        [step[axis], -step[axis]]
            .into_iter()
            .filter_map(toward)
            .min_by(|a, b| a.abs().total_cmp(&b.abs()))
            .unwrap_or(0.0)
    };
    Some(DVec2::new(rise(0), rise(1)))
}

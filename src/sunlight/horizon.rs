//! The horizon profile around one point.

use glam::{DMat2, DVec2, I64Vec2};

use super::ground::Ground;
use super::notices::{data_extent_notice, surround_step_notice};
use super::rays::MapTracer;
use crate::error::check_range;
use crate::geo::bearing;
use crate::gpu::uniforms::{Bearing, FAR_M};
use crate::monitor::begin_call;
use crate::pyramid::{TileKey, find_patch, within_tile};
use crate::{Error, North, Position, Result, Site};

/// The horizon profile of a point: elevation angles at evenly spaced azimuths, clockwise from north.
#[derive(Clone, Debug)]
#[doc(alias = "skyline")]
#[doc(alias = "horizon profile")]
pub struct Horizon {
    pub(super) elevations_deg: Vec<f64>,
    distances_m: Vec<Option<f64>>,
    pub(super) position: Position,
    /// The cell of the patch under the point, and the point's position within it. The patch has no hole.
    pub(super) patch: (I64Vec2, DVec2),
    pub(super) above_m: f64,
    /// The longitude and latitude for computing the real sun, if they are known.
    pub(super) place_deg: Option<DVec2>,
    /// Converts directions from true north to the north that azimuths are measured from.
    pub(super) from_true: DMat2,
    notices: Vec<String>,
}

impl Site {
    /// Computes the horizon from `above_m` over the ground at `position`, at up to 36,000 azimuths.
    pub fn horizon(&self, position: Position, azimuths: u32) -> Result<Horizon> {
        begin_call()?;
        self.validate()?;
        check_range("the number of azimuths", azimuths, 1..=36_000)?;
        let (pyramid, grid) = (self.terrain.pyramid(), self.terrain.pyramid().grid());
        let point = grid.point(position)?;
        if let Some(outside) = grid.explain_outside(position) {
            return Err(Error::Invalid(outside));
        }
        let mut cell = Default::default();
        let found = find_patch(point, |tried| -> Result<_> {
            cell = tried;
            Ok(pyramid.bare().tile(TileKey::over(0, cell))?.map(|tile| tile.patch(within_tile(cell))))
        })?;
        let (_, within) =
            found.ok_or_else(|| Error::Invalid(format!("the terrain has no data at {position}")))?;

        let (ground, basis) = (Ground::of(self)?, grid.basis(point, self.north));
        let velocities =
            (0..azimuths).map(|index| basis * bearing(360.0 * f64::from(index) / f64::from(azimuths)));
        let bearings = velocities.map(|velocity| Bearing::above(velocity, -FAR_M));
        let skyline = MapTracer::new(self, &ground)?.skyline((cell + ground.offset, within), bearings)?;
        let tree_notice =
            "the horizon runs over the tops of trees, and sunlight passes under their crowns too";
        let notices = [
            data_extent_notice(self, point, "this point"),
            surround_step_notice(self)?,
            ground.has_trees().then(|| tree_notice.to_owned()),
        ];
        let place_deg = match self.place_deg() {
            Err(error) if self.sun.location_deg.is_some() => return Err(error),
            central => central.ok().map(|central| grid.lon_lat_deg(point).unwrap_or(central)),
        };
        Ok(Horizon {
            elevations_deg: skyline.iter().map(|[slope, _]| slope.atan().to_degrees()).collect(),
            distances_m: skyline
                .iter()
                .map(|&[_, distance_m]| (distance_m >= 0.0).then_some(distance_m))
                .collect(),
            position,
            patch: (cell, within),
            above_m: self.above_m,
            place_deg,
            from_true: basis.inverse() * grid.basis(point, North::True),
            notices: notices.into_iter().flatten().collect(),
        })
    }
}

impl Horizon {
    /// Returns the azimuths, which are evenly spaced from 0.
    pub fn azimuths_deg(&self) -> impl Iterator<Item = f64> {
        let count = self.elevations_deg.len();
        (0..count).map(move |index| 360.0 * index as f64 / count as f64)
    }

    /// Returns the horizon's elevation angle at each azimuth.
    pub fn elevations_deg(&self) -> &[f64] {
        &self.elevations_deg
    }

    /// Returns the distance to the ground that forms the horizon at each azimuth. It is 0 where the slope at
    /// the point itself forms the horizon, and `None` where nothing rises above the horizon beyond the data.
    pub fn distances_m(&self) -> &[Option<f64>] {
        &self.distances_m
    }

    /// Returns one-line notices for the user, such as how far the data reaches.
    pub fn notices(&self) -> impl Iterator<Item = String> {
        self.notices.iter().cloned()
    }

    /// Returns the elevation at any azimuth, by linear interpolation.
    pub(super) fn elevation_deg_at(&self, azimuth_deg: f64) -> f64 {
        let count = self.elevations_deg.len();
        let at = azimuth_deg.rem_euclid(360.0) / 360.0 * count as f64;
        let [left, right] = [0, 1].map(|step| self.elevations_deg[(at as usize + step) % count]);
        left + (right - left) * at.fract()
    }
}

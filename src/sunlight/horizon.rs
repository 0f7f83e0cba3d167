//! The horizon profile around single points.

use glam::{DMat2, DVec2, I64Vec2};

use super::ground::Ground;
use super::notices::{data_extent_notice, surround_step_notice};
use super::rays::MapTracer;
use crate::error::check_range;
use crate::geo::bearing;
use crate::gpu::uniforms::{Bearing, FAR_M};
use crate::monitor::{begin_call, reporter};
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

/// The most rays in one frame of the skyline pass.
const MAX_RAYS_AT_ONCE: usize = 32_768;

impl Site {
    /// Computes the horizon from `above_m` over the ground at `position`, at up to 36,000 azimuths.
    pub fn horizon(&self, position: Position, azimuths: u32) -> Result<Horizon> {
        Ok(self.horizons(&[position], azimuths)?.remove(0))
    }

    /// As [`horizon`](Self::horizon) for each of `positions`, and far faster than one at a time. They all
    /// have the same notices.
    pub fn horizons(&self, positions: &[Position], azimuths: u32) -> Result<Vec<Horizon>> {
        check_range("the number of azimuths", azimuths, 1..=36_000)?;
        let (ground, mut on_progress) = (self.ground_under(positions)?, reporter(|_| {}));
        let mut tracer = PointTracer::new(self, &ground, positions)?;
        let horizon = |(done, &position)| {
            let mut horizon = tracer.horizon(position, azimuths)?;
            let trees = "the horizon runs over the tops of trees, and sunlight passes under their crowns too";
            horizon.notices.extend(ground.has_trees().then(|| trees.to_owned()));
            on_progress(f64::from(done) / positions.len() as f64).map(|()| horizon)
        };
        (1..).zip(positions).map(horizon).collect()
    }

    /// Begins a measurement at some points: checks them and the settings, and returns the ground.
    pub(super) fn ground_under(&self, positions: &[Position]) -> Result<Ground> {
        begin_call()?;
        self.validate()?;
        positions.iter().try_for_each(|&position| self.patch_under(position).map(drop))?;
        Ground::of(self)
    }

    /// Returns the cell of a patch with no hole under `position`, and the position within it.
    pub(super) fn patch_under(&self, position: Position) -> Result<(I64Vec2, DVec2)> {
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
        Ok((cell, within))
    }
}

/// Traces rays from single points, and keeps the terrain's tiles on the device from one to the next.
pub(super) struct PointTracer<'a> {
    pub site: &'a Site,
    pub ground: &'a Ground,
    pub notices: Vec<String>,
    tracer: MapTracer<'a>,
}

impl<'a> PointTracer<'a> {
    /// The notices are about `positions` together.
    pub fn new(site: &'a Site, ground: &'a Ground, positions: &[Position]) -> Result<Self> {
        let grid = site.terrain.pyramid().grid();
        let extent = match positions {
            [only] => data_extent_notice(site, grid.point(*only)?, "this point"),
            _ => data_extent_notice(site, grid.centre(), "the terrain's centre"),
        };
        let notices = extent.into_iter().chain(surround_step_notice(site)?).collect();
        Ok(Self { site, ground, notices, tracer: MapTracer::new(site, ground)? })
    }

    pub fn horizon(&mut self, position: Position, azimuths: u32) -> Result<Horizon> {
        let (site, grid) = (self.site, self.site.terrain.pyramid().grid());
        let (point, (cell, within)) = (grid.point(position)?, site.patch_under(position)?);
        let basis = grid.basis(point, site.north);
        let velocities =
            (0..azimuths).map(|index| basis * bearing(360.0 * f64::from(index) / f64::from(azimuths)));
        let bearings = velocities.map(|velocity| Bearing::above(velocity, -FAR_M));
        let skyline = self.tracer.skyline((cell + self.ground.offset, within), bearings)?;
        let place_deg = match site.place_deg() {
            Err(error) if site.sun.location_deg.is_some() => return Err(error),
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
            above_m: site.above_m,
            place_deg,
            from_true: basis.inverse() * grid.basis(point, North::True),
            notices: self.notices.clone(),
        })
    }

    /// Returns the slope of the horizon along each of `bearings`, from the point of `horizon`.
    pub fn slopes(&mut self, horizon: &Horizon, bearings: &[Bearing]) -> Result<Vec<f32>> {
        let (patch, mut slopes) = ((horizon.patch.0 + self.ground.offset, horizon.patch.1), Vec::new());
        for batch in bearings.chunks(MAX_RAYS_AT_ONCE) {
            slopes.extend(
                self.tracer.skyline(patch, batch.iter().copied())?.iter().map(|&[slope, _]| slope as f32),
            );
        }
        Ok(slopes)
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

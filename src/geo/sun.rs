//! The sun, and where it stands as seen from each place of a grid.

use std::time::{SystemTime, UNIX_EPOCH};

use glam::{DVec2, DVec3};
use solar_positioning::time::JulianDate;
use solar_positioning::{Location, PreparedPositions, RefractionCorrection, SolarPositions, delta_t};

use super::lattice::{LATTICE_SIDE, Lattice, lattice_points};
use super::{Grid, North};
use crate::error::check_range;
use crate::{Error, Result};

/// A sun is kept this far from the zenith and the nadir, so that it has a bearing.
const STEEPEST_DEG: f64 = 89.999;
const UNIX_EPOCH_JULIAN_DAY: f64 = 2_440_587.5;

/// The sun: at given angles, the same over all the terrain, or the real one at a time.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sun {
    /// Clockwise from north.
    pub azimuth_deg: f64,
    /// Up from level. Below 0 it is twilight.
    pub elevation_deg: f64,
    /// The disc's width, up to 20. With 0, shadows are hard.
    pub diameter_deg: f64,
    /// If there is one, the angles are not used: each place has the sun that it sees then, refracted
    /// for 1010 hPa and 10 °C. It may be from 500 BC to AD 3000.
    pub time: Option<SystemTime>,
    /// The longitude and latitude that `time` is reckoned for, on terrain with no CRS.
    pub location_deg: Option<[f64; 2]>,
}

impl Sun {
    /// The real sun's disc, at these angles.
    pub fn new(azimuth_deg: f64, elevation_deg: f64) -> Self {
        Self { azimuth_deg, elevation_deg, diameter_deg: 0.533, time: None, location_deg: None }
    }

    /// The real sun at `time`.
    pub fn at(time: SystemTime) -> Self {
        Self { time: Some(time), ..Self::new(0.0, 0.0) }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let [lon, lat] = self.location_deg.unwrap_or_default();
        check_range("the sun's azimuth", self.azimuth_deg, -360.0..=360.0)?;
        check_range("the sun's elevation", self.elevation_deg, -90.0..=90.0)?;
        check_range("the sun's diameter", self.diameter_deg, 0.0..=20.0)?;
        check_range("the location's longitude", lon, -360.0..=360.0)?;
        check_range("the location's latitude", lat, -90.0..=90.0)?;
        self.time.map(julian_date).transpose().map(drop)
    }

    /// Its azimuth and elevation at the centre of `grid`.
    pub(crate) fn central_angles_deg(&self, grid: &Grid, north: North) -> Result<[f64; 2]> {
        let Some(time) = self.time else { return Ok([self.azimuth_deg, self.elevation_deg]) };
        let to_sun = Ephemeris::new(time)?.seen_from(self.central_place_deg(grid)?)?;
        Ok(angles_deg(grid.count_from(north, grid.centre(), to_sun)))
    }

    /// The longitude and latitude that a time is reckoned for at the centre of `grid`.
    pub(crate) fn central_place_deg(&self, grid: &Grid) -> Result<DVec2> {
        let cause = match (grid.crs(), self.location_deg) {
            _ if !grid.may_be_on_earth() => {
                "the sun's place at a time is known for the earth alone: give --sun"
            }
            (None, Some(location)) => return Ok(location.into()),
            (None, None) => "the terrain has no CRS, so a time needs --location, as in 46.85N,121.76W",
            (Some(_), Some(_)) => "the terrain has a CRS, which says where it is: leave out --location",
            (Some(_), None) => match grid.lon_lat_deg(grid.centre()) {
                Some(centre) => return Ok(centre),
                None => "the terrain's centre is off the globe, so it has no sun at a time: give --sun",
            },
        };
        Err(Error::Invalid(cause.to_owned()))
    }
}

/// The unit vector toward the sun in (east, north, up), at each point of a grid.
#[derive(Clone)]
pub(crate) struct SunField {
    pub central: DVec3,
    /// Where it differs from place to place.
    lattice: Option<Lattice<DVec3>>,
}

impl SunField {
    pub fn new(sun: &Sun, grid: &Grid, north: North) -> Result<Self> {
        let [azimuth_deg, elevation_deg] = sun.central_angles_deg(grid, north)?;
        let central = direction(azimuth_deg, elevation_deg.clamp(-STEEPEST_DEG, STEEPEST_DEG));
        let ephemeris = sun.time.filter(|_| grid.crs().is_some()).map(Ephemeris::new).transpose()?;
        let lattice = ephemeris.map(|ephemeris| {
            Lattice::new(grid.area().1, |point| {
                // The corners of a world map can lie off the globe, where there is no data either.
                let to_sun = grid.lon_lat_deg(point).and_then(|place| ephemeris.seen_from(place).ok());
                to_sun.map_or(central, |to_sun| grid.count_from(north, point, to_sun))
            })
        });
        Ok(Self { central, lattice })
    }

    /// At the point of the grid nearest to `point`.
    pub fn at(&self, point: DVec2) -> DVec3 {
        self.lattice.as_ref().map_or(self.central, |lattice| lattice.at(point).normalize_or(self.central))
    }

    pub fn varies(&self) -> bool {
        self.lattice.is_some()
    }

    /// At each point of the lattice, in reading order.
    pub fn lattice(&self, grid: &Grid) -> impl Iterator<Item = DVec3> {
        lattice_points(grid.area().1, LATTICE_SIDE).map(|point| self.at(point))
    }
}

/// NREL's solar position algorithm, at one moment.
pub(super) struct Ephemeris(PreparedPositions);

impl Ephemeris {
    pub fn new(time: SystemTime) -> Result<Self> {
        SolarPositions::new().for_time_from_julian(julian_date(time)?).map(Self).map_err(not_found)
    }

    /// From true north.
    pub fn seen_from(&self, lon_lat_deg: DVec2) -> Result<DVec3> {
        self.through(Some(RefractionCorrection::new(1010.0, 10.0).map_err(not_found)?), lon_lat_deg)
    }

    pub fn through(&self, air: Option<RefractionCorrection>, lon_lat_deg: DVec2) -> Result<DVec3> {
        let longitude = (lon_lat_deg.x + 180.0).rem_euclid(360.0) - 180.0;
        let place = Location { longitude, latitude: lon_lat_deg.y.clamp(-90.0, 90.0) };
        let sun = self.0.at(place, 0.0, air).map_err(not_found)?;
        Ok(direction(sun.azimuth(), sun.elevation_angle()))
    }
}

fn julian_date(time: SystemTime) -> Result<JulianDate> {
    let since = time.duration_since(UNIX_EPOCH);
    let days =
        since.map_or_else(|before| -before.duration().as_secs_f64(), |after| after.as_secs_f64()) / 86_400.0;
    let delta_t = delta_t::estimate(1970.0 + days / 365.2425)
        .map_err(|_| Error::Invalid("the sun's place is known from 500 BC to AD 3000".to_owned()))?;
    JulianDate::new(UNIX_EPOCH_JULIAN_DAY + days, delta_t).map_err(not_found)
}

fn not_found(error: solar_positioning::Error) -> Error {
    Error::Invalid(format!("the sun's place cannot be found: {error}"))
}

/// The unit vector in (east, north) at an angle clockwise from north.
pub(crate) fn bearing(degrees: f64) -> DVec2 {
    degrees.to_radians().sin_cos().into()
}

/// The unit vector in (east, north, up) at an azimuth and an elevation.
pub(crate) fn direction(azimuth_deg: f64, elevation_deg: f64) -> DVec3 {
    let (sin, cos) = elevation_deg.to_radians().sin_cos();
    (bearing(azimuth_deg) * cos).extend(sin)
}

/// The azimuth, from 0 to 360, and the elevation of a vector in (east, north, up).
pub(crate) fn angles_deg(toward: DVec3) -> [f64; 2] {
    let azimuth_deg = toward.x.atan2(toward.y).to_degrees().rem_euclid(360.0);
    [azimuth_deg, toward.z.atan2(toward.truncate().length()).to_degrees()]
}

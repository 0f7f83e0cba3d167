//! The sun, and its direction from each point of a grid.

use std::time::{SystemTime, UNIX_EPOCH};

use glam::{DVec2, DVec3};
use solar_positioning::time::JulianDate;
use solar_positioning::{Location, PreparedPositions, RefractionCorrection, SolarPositions, delta_t};

use super::lattice::{LATTICE_SIDE, Lattice, lattice_points};
use super::{Grid, North};
use crate::error::check_range;
use crate::{Error, Result};

/// The sun's elevation is clamped to this, above and below, so that it always has an azimuth.
const MAX_ELEVATION_DEG: f64 = 89.999;
const UNIX_EPOCH_JULIAN_DAY: f64 = 2_440_587.5;

/// The sun's position and size. The position is either fixed angles, which are the same over all the terrain,
/// or that of the real sun at a given time.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sun {
    /// The azimuth in degrees, clockwise from north.
    pub azimuth_deg: f64,
    /// The elevation in degrees above the horizontal. Below 0 it is twilight.
    pub elevation_deg: f64,
    /// The disc's angular diameter in degrees: up to 160 for a picture, and up to 20 for a sunlight map.
    /// With 0, shadows are hard.
    pub diameter_deg: f64,
    /// If this is set, the angles are ignored, and each place gets the sun that it sees at this time, with
    /// refraction for 1010 hPa and 10 °C. The time may be from 500 BC to AD 3000.
    pub time: Option<SystemTime>,
    /// The longitude and latitude at which to find the sun for `time`, on terrain with no CRS.
    pub location_deg: Option<[f64; 2]>,
}

impl Sun {
    /// Creates a sun of the real sun's size, at fixed angles.
    pub fn new(azimuth_deg: f64, elevation_deg: f64) -> Self {
        Self { azimuth_deg, elevation_deg, diameter_deg: 0.533, time: None, location_deg: None }
    }

    /// Creates the real sun at `time`.
    pub fn at(time: SystemTime) -> Self {
        Self { time: Some(time), ..Self::new(0.0, 0.0) }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let [lon, lat] = self.location_deg.unwrap_or_default();
        check_range("the sun's azimuth", self.azimuth_deg, -360.0..=360.0)?;
        check_range("the sun's elevation", self.elevation_deg, -90.0..=90.0)?;
        check_range("the sun's diameter", self.diameter_deg, 0.0..=160.0)?;
        check_range("the location's longitude", lon, -360.0..=360.0)?;
        check_range("the location's latitude", lat, -90.0..=90.0)?;
        self.time.map(julian_date).transpose().map(drop)
    }

    /// Returns the sun's azimuth and elevation at the centre of `grid`.
    pub(crate) fn central_angles_deg(&self, grid: &Grid, north: North) -> Result<[f64; 2]> {
        let Some(time) = self.time else { return Ok([self.azimuth_deg, self.elevation_deg]) };
        let to_sun = Ephemeris::new(time)?.apparent_direction(self.central_place_deg(grid)?)?;
        Ok(angles_deg(grid.count_from(north, grid.centre(), to_sun)))
    }

    /// Returns the longitude and latitude of the centre of `grid`, for finding the sun at a time. They come
    /// from the grid's CRS, or else from `location_deg`.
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
    /// The direction at the centre of the grid.
    pub central: DVec3,
    /// This is `None` if the direction is the same everywhere.
    lattice: Option<Lattice<DVec3>>,
}

impl SunField {
    pub fn new(sun: &Sun, grid: &Grid, north: North) -> Result<Self> {
        let [azimuth_deg, elevation_deg] = sun.central_angles_deg(grid, north)?;
        let central = direction(azimuth_deg, elevation_deg.clamp(-MAX_ELEVATION_DEG, MAX_ELEVATION_DEG));
        let ephemeris = sun.time.filter(|_| grid.crs().is_some()).map(Ephemeris::new).transpose()?;
        let lattice = ephemeris.map(|ephemeris| {
            Lattice::new(grid.area().1, |point| {
                // The corners of a world map can lie off the globe. They have no data, so the central
                // direction will do.
                let to_sun =
                    grid.lon_lat_deg(point).and_then(|place| ephemeris.apparent_direction(place).ok());
                to_sun.map_or(central, |to_sun| grid.count_from(north, point, to_sun))
            })
        });
        Ok(Self { central, lattice })
    }

    /// Returns the direction at `point`, which is first clamped to the grid.
    pub fn at(&self, point: DVec2) -> DVec3 {
        self.lattice.as_ref().map_or(self.central, |lattice| lattice.at(point).normalize_or(self.central))
    }

    pub fn varies(&self) -> bool {
        self.lattice.is_some()
    }

    /// Returns the direction at each lattice point, in row-major order.
    pub fn lattice(&self, grid: &Grid) -> impl Iterator<Item = DVec3> {
        lattice_points(grid.area().1, LATTICE_SIDE).map(|point| self.at(point))
    }
}

/// NREL's solar position algorithm, at one moment.
pub(super) struct Ephemeris(PreparedPositions);

impl Ephemeris {
    pub fn new(time: SystemTime) -> Result<Self> {
        SolarPositions::new().for_time_from_julian(julian_date(time)?).map(Self).map_err(position_error)
    }

    /// Returns the refracted direction of the sun in (east, true north, up).
    pub fn apparent_direction(&self, lon_lat_deg: DVec2) -> Result<DVec3> {
        self.direction_with(
            Some(RefractionCorrection::new(1010.0, 10.0).map_err(position_error)?),
            lon_lat_deg,
        )
    }

    /// Returns the direction of the sun in (east, true north, up), with the given refraction.
    pub fn direction_with(
        &self,
        refraction: Option<RefractionCorrection>,
        lon_lat_deg: DVec2,
    ) -> Result<DVec3> {
        let longitude = (lon_lat_deg.x + 180.0).rem_euclid(360.0) - 180.0;
        let place = Location { longitude, latitude: lon_lat_deg.y.clamp(-90.0, 90.0) };
        let sun = self.0.at(place, 0.0, refraction).map_err(position_error)?;
        Ok(direction(sun.azimuth(), sun.elevation_angle()))
    }
}

fn julian_date(time: SystemTime) -> Result<JulianDate> {
    let since = time.duration_since(UNIX_EPOCH);
    let days =
        since.map_or_else(|before| -before.duration().as_secs_f64(), |after| after.as_secs_f64()) / 86_400.0;
    let delta_t = delta_t::estimate(1970.0 + days / 365.2425)
        .map_err(|_| Error::Invalid("the sun's place is known from 500 BC to AD 3000".to_owned()))?;
    JulianDate::new(UNIX_EPOCH_JULIAN_DAY + days, delta_t).map_err(position_error)
}

fn position_error(error: solar_positioning::Error) -> Error {
    Error::Invalid(format!("the sun's place cannot be found: {error}"))
}

/// Returns the unit vector in (east, north) at an angle clockwise from north.
pub(crate) fn bearing(degrees: f64) -> DVec2 {
    degrees.to_radians().sin_cos().into()
}

/// Returns the unit vector in (east, north, up) at an azimuth and an elevation.
pub(crate) fn direction(azimuth_deg: f64, elevation_deg: f64) -> DVec3 {
    let (sin, cos) = elevation_deg.to_radians().sin_cos();
    (bearing(azimuth_deg) * cos).extend(sin)
}

/// Returns the azimuth, from 0 to 360, and the elevation of a vector in (east, north, up).
pub(crate) fn angles_deg(toward: DVec3) -> [f64; 2] {
    let azimuth_deg = toward.x.atan2(toward.y).to_degrees().rem_euclid(360.0);
    [azimuth_deg, toward.z.atan2(toward.truncate().length()).to_degrees()]
}

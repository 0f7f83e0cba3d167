//! A coordinate reference system: from its X,Y to the ellipsoid, and from WGS 84 to its X,Y.

use std::sync::LazyLock;

use glam::{DVec2, DVec3};
use proj4rs::{Proj, adaptors::transform_xy};

use super::Definition;

const EARTH_RADIUS_M: f64 = 6_371_000.0;

#[derive(Clone, Debug)]
pub(crate) struct Crs {
    pub definition: Definition,
    proj: Proj,
    /// Longitude and latitude on this CRS's own ellipsoid.
    geodetic: Proj,
    /// Takes X and Y to what `proj` expects: radians if it is geographic.
    scale: f64,
}

/// A point on the ellipsoid and the level directions there, in earth-centred metres.
pub(super) struct Footing {
    pub point: DVec3,
    pub east: DVec3,
    pub north: DVec3,
}

impl Crs {
    pub fn new(stated: Definition) -> proj4rs::errors::Result<Self> {
        // No datum grids are at hand, so NAD27 takes its mean shift over the United States.
        let definition = stated.proj.replace("+datum=NAD27", "+ellps=clrk66 +towgs84=-8,160,176");
        let proj = Proj::from_proj_string(&definition)?;
        // Web Mercator projects WGS 84 latitudes as if they lay on a sphere.
        let geodetic = if definition.contains("+nadgrids=@null") {
            "+proj=longlat +ellps=WGS84".to_owned()
        } else {
            let (a, b) = proj.ellipse_parameters();
            format!("+proj=longlat +a={a} +b={b}")
        };
        let scale = if proj.is_latlong() { stated.angle_unit_rad } else { 1.0 };
        Ok(Self { geodetic: Proj::from_proj_string(&geodetic)?, proj, scale, definition: stated })
    }

    pub fn is_geographic(&self) -> bool {
        self.proj.is_latlong()
    }

    /// Whether both put `xy` in the same place, as one CRS does however it is spelled.
    pub fn agrees_at(&self, other: &Self, xy: DVec2) -> bool {
        let places = self.to_wgs84(xy).zip(other.to_wgs84(xy));
        self.definition.proj == other.definition.proj || places.is_some_and(|(a, b)| a.abs_diff_eq(b, 1e-6))
    }

    /// Longitude and latitude in degrees.
    pub fn to_wgs84(&self, xy: DVec2) -> Option<DVec2> {
        let (x, y) = (xy * self.scale).into();
        let angles = DVec2::from(transform_xy(&self.proj, &WGS84, x, y).ok()?);
        angles.is_finite().then(|| angles.map(f64::to_degrees))
    }

    /// Metres in one unit of a projected CRS.
    pub fn unit_m(&self) -> f64 {
        self.proj.to_meter()
    }

    pub fn is_in_feet(&self) -> bool {
        (self.proj.to_meter() - 0.3048).abs() < 1e-4
    }

    /// The radius that the ground curves with: the earth's, unless the CRS is another body's.
    pub fn planet_radius_m(&self) -> f64 {
        let (a, _) = self.geodetic.ellipse_parameters();
        if (a / EARTH_RADIUS_M - 1.0).abs() < 0.01 { EARTH_RADIUS_M } else { a }
    }

    pub fn is_of_earth(&self) -> bool {
        self.planet_radius_m() == EARTH_RADIUS_M
    }

    /// Longitude and latitude in radians, on this CRS's own datum.
    pub fn lon_lat_rad(&self, xy: DVec2) -> Option<DVec2> {
        let angles = if self.proj.is_latlong() {
            xy * self.scale
        } else {
            transform_xy(&self.proj, &self.geodetic, xy.x, xy.y).ok()?.into()
        };
        // A global grid's outer samples may overhang a pole a little. Metres taken for degrees do by far.
        (angles.is_finite() && angles.y.abs() < 91f64.to_radians()).then_some(angles)
    }

    /// X,Y of a WGS 84 position in degrees. In a geographic CRS, X is within half a turn of `near_x`.
    pub fn project_wgs84(&self, lon_lat_deg: DVec2, near_x: f64) -> Option<DVec2> {
        let angles = lon_lat_deg.map(f64::to_radians);
        let mut xy = DVec2::from(transform_xy(&WGS84, &self.proj, angles.x, angles.y).ok()?) / self.scale;
        if self.proj.is_latlong() {
            let turn = std::f64::consts::TAU / self.scale;
            xy.x += ((near_x - xy.x) / turn).round() * turn;
        }
        xy.is_finite().then_some(xy)
    }

    pub(super) fn footing(&self, xy: DVec2) -> Option<Footing> {
        let angles = self.lon_lat_rad(xy)?;
        let ((sin_lon, cos_lon), (sin_lat, cos_lat)) = (angles.x.sin_cos(), angles.y.sin_cos());
        let (a, b) = self.geodetic.ellipse_parameters();
        let up = DVec3::new(cos_lat * cos_lon, cos_lat * sin_lon, sin_lat);
        let east = DVec3::new(-sin_lon, cos_lon, 0.0);
        let point = up * DVec3::new(a * a, a * a, b * b) / (a * cos_lat).hypot(b * sin_lat);
        Some(Footing { point, east, north: up.cross(east) })
    }
}

static WGS84: LazyLock<Proj> =
    LazyLock::new(|| Proj::from_proj_string("+proj=longlat +datum=WGS84").expect("this definition is valid"));

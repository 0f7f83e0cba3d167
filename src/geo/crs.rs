//! Transforms between the X,Y of a coordinate reference system (CRS), its ellipsoid, and WGS 84.

use std::sync::{Arc, LazyLock};

use glam::{DVec2, DVec3};
use proj4rs::{Proj, adaptors::transform_xy};

use super::datum::{self, DatumShift, MODERN_AXIS_M};
use super::proj_string::{drop_parameters, keep_parameters};
use super::{Definition, Georeference, registry};

const EARTH_RADIUS_M: f64 = 6_371_000.0;
/// The parameters of a PROJ string that define its ellipsoid.
const ELLIPSOID_PARAMETERS: [&str; 8] = ["datum", "ellps", "a", "b", "rf", "f", "es", "R"];
/// The parameters of a PROJ string that define its datum shift to WGS 84.
const SHIFT_PARAMETERS: [&str; 2] = ["towgs84", "nadgrids"];

/// A coordinate reference system that is ready to transform coordinates.
#[derive(Clone)]
pub(crate) struct Crs {
    pub definition: Definition,
    proj: Proj,
    /// Longitude from Greenwich and latitude, on this CRS's own ellipsoid. It has no datum, so transforming
    /// to it applies no datum shift.
    geodetic: Proj,
    /// `geodetic` with a shift to WGS 84, once for each area that has a shift of its own.
    local_datums: Arc<[(&'static DatumShift, Proj)]>,
    /// `geodetic` with the shift to WGS 84 that applies outside those areas.
    fallback_datum: Proj,
    /// The factor from X and Y to the unit that `proj` expects, which is radians for a geographic CRS.
    scale: f64,
}

/// A local east-north-up frame: a point on the ellipsoid in metres, and the unit vectors east and north
/// there. All are in earth-centred, earth-fixed axes.
pub(super) struct EnuFrame {
    pub point: DVec3,
    pub east: DVec3,
    pub north: DVec3,
}

impl Crs {
    pub fn new(stated: Definition) -> proj4rs::errors::Result<Self> {
        let on_sphere = stated.proj.contains("+nadgrids=@null");
        // No datum shift grids are bundled.
        let definition =
            drop_parameters(&stated.proj, &["nadgrids"]).replace("+datum=NAD27", "+ellps=clrk66");
        // Some projections, such as Web Mercator, treat the ellipsoid as a sphere. Distances on the ground
        // must still be measured on the ellipsoid.
        let geodetic = |shift: &str| match on_sphere {
            true => Proj::from_proj_string("+proj=longlat +datum=WGS84"),
            false => Proj::from_proj_string(&format!(
                "+proj=longlat {shift} {}",
                keep_parameters(&definition, &ELLIPSOID_PARAMETERS)
            )),
        };
        let datum = stated.datum.or(stated.proj.contains("+datum=NAD27").then_some(datum::NAD27));
        let shifts = datum.map_or(&[][..], datum::shifts_of);
        let local_datums = shifts.iter().map(|shift| Ok((shift, geodetic(&shift.to_proj())?)));
        let widest = datum.and_then(datum::widest_shift).map(DatumShift::to_proj);
        let datum = geodetic(&widest.unwrap_or_else(|| keep_parameters(&definition, &SHIFT_PARAMETERS)))?;
        let (proj, (a, b)) = (Proj::from_proj_string(&definition)?, datum.ellipse_parameters());
        Ok(Self {
            geodetic: Proj::from_proj_string(&format!("+proj=longlat +a={a} +b={b}"))?,
            local_datums: local_datums.collect::<proj4rs::errors::Result<_>>()?,
            scale: if proj.is_latlong() { stated.angle_unit_rad } else { 1.0 },
            fallback_datum: datum,
            proj,
            definition: stated,
        })
    }

    pub fn is_geographic(&self) -> bool {
        self.proj.is_latlong()
    }

    /// Whether two CRSs have the same unit, and the same PROJ string or EPSG code. The code is compared
    /// because another release may have expanded it to a different string.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let (own, others) = (&self.definition, &other.definition);
        let has_same_code = own.code().is_some() && own.name == others.name;
        (own.proj == others.proj || has_same_code)
            && (self.unit_m() * self.scale / (other.unit_m() * other.scale) - 1.0).abs() < 1e-12
    }

    /// Whether two CRSs put `xy` in the same place, as two spellings of one CRS do. Spellings may differ by a
    /// few metres in their shift to WGS 84, so that shift is compared loosely.
    pub fn agrees_at(&self, other: &Self, xy: DVec2) -> bool {
        let are_within = |a: Option<DVec2>, b, max| a.zip(b).is_some_and(|(a, b)| a.abs_diff_eq(b, max));
        self.is_same_as(other)
            || (are_within(self.lon_lat_rad(xy), other.lon_lat_rad(xy), 2e-8)
                && are_within(self.to_wgs84(xy), other.to_wgs84(xy), 1e-4))
    }

    /// Returns the WGS 84 longitude and latitude of `xy`, in degrees.
    pub fn to_wgs84(&self, xy: DVec2) -> Option<DVec2> {
        let own = self.lon_lat_rad(xy)?;
        let angles = DVec2::from(transform_xy(self.datum_at(own), &WGS84, own.x, own.y).ok()?);
        angles.is_finite().then(|| angles.map(f64::to_degrees))
    }

    /// Returns `geodetic` with the best shift to WGS 84 for this position.
    fn datum_at(&self, lon_lat_rad: DVec2) -> &Proj {
        let local =
            self.local_datums.iter().find(|(shift, _)| shift.covers(lon_lat_rad.map(f64::to_degrees)));
        local.map_or(&self.fallback_datum, |(_, datum)| datum)
    }

    /// Returns notices about a raster near `xy`: an unknown datum shift, or eastings that do not suit the
    /// CRS.
    pub fn notices_at(&self, xy: DVec2) -> impl Iterator<Item = String> {
        let has_shift = match self.definition.datum {
            Some(_) => {
                self.lon_lat_rad(xy).is_none_or(|at| !std::ptr::eq(self.datum_at(at), &self.fallback_datum))
            }
            None => !keep_parameters(&self.definition.proj, &["datum", "towgs84", "nadgrids"]).is_empty(),
        };
        let (a, b) = self.geodetic.ellipse_parameters();
        let lacks_shift = !has_shift && self.is_of_earth() && a != b && (a - MODERN_AXIS_M).abs() > 2.0;
        let notice = "no shift from its datum to WGS 84 is known here, so a longitude and latitude may land \
                     some hundred metres off; --crs with +towgs84 gives one";
        lacks_shift.then(|| notice.to_owned()).into_iter().chain(self.easting_notice(xy.x))
    }

    /// Returns a notice if `x` is far outside a transverse Mercator zone. The notice names a CRS that would
    /// fit, if there is one.
    pub fn easting_notice(&self, x: f64) -> Option<String> {
        let is_zone = ["tmerc", "etmerc", "utm"].contains(&self.proj.projname());
        let away_km = (x * self.unit_m() - self.proj.false_easting()).abs() / 1e3;
        (is_zone && away_km > 1500.0).then(|| {
            let meant = self.definition.code().and_then(|code| registry::with_eastings_near(code, x));
            let remedy = meant.map_or("--crs changes the CRS".to_owned(), |code| {
                format!("with the zone's number in front or left out, it fits --crs EPSG:{code}")
            });
            format!("its X of {x} is {away_km:.0} km from the middle of its CRS's zone; {remedy}")
        })
    }

    /// Metres in one unit of a projected CRS.
    pub fn unit_m(&self) -> f64 {
        self.proj.to_meter()
    }

    pub fn is_in_feet(&self) -> bool {
        (self.proj.to_meter() - 0.3048).abs() < 1e-4
    }

    /// The radius of the ground's curvature: the earth's, unless the CRS is of another body.
    pub fn planet_radius_m(&self) -> f64 {
        let (a, _) = self.geodetic.ellipse_parameters();
        if (a / EARTH_RADIUS_M - 1.0).abs() < 0.01 { EARTH_RADIUS_M } else { a }
    }

    pub fn is_of_earth(&self) -> bool {
        self.planet_radius_m() == EARTH_RADIUS_M
    }

    /// Returns the longitude from Greenwich and the latitude of `xy` in radians, on this CRS's own datum.
    pub fn lon_lat_rad(&self, xy: DVec2) -> Option<DVec2> {
        let angles = if self.proj.is_latlong() {
            xy * self.scale + DVec2::X * self.proj.from_greenwich()
        } else {
            transform_xy(&self.proj, &self.geodetic, xy.x, xy.y).ok()?.into()
        };
        // The outer samples of a global grid may overhang a pole a little. Metres that are mistaken for
        // degrees overshoot it by far more.
        (angles.is_finite() && angles.y.abs() < 91f64.to_radians()).then_some(angles)
    }

    /// Returns the X,Y of a WGS 84 position in degrees. In a geographic CRS, X is wrapped to within 180° of
    /// `near_x`.
    pub fn project_wgs84(&self, lon_lat_deg: DVec2, near_x: f64) -> Option<DVec2> {
        let angles = lon_lat_deg.map(f64::to_radians);
        let (lon, lat) = transform_xy(&WGS84, self.datum_at(angles), angles.x, angles.y).ok()?;
        let mut xy = DVec2::from(transform_xy(&self.geodetic, &self.proj, lon, lat).ok()?) / self.scale;
        if self.proj.is_latlong() {
            let turn = std::f64::consts::TAU / self.scale;
            xy.x += ((near_x - xy.x) / turn).round() * turn;
        }
        xy.is_finite().then_some(xy)
    }

    pub(super) fn enu_frame(&self, xy: DVec2) -> Option<EnuFrame> {
        let angles = self.lon_lat_rad(xy)?;
        let ((sin_lon, cos_lon), (sin_lat, cos_lat)) = (angles.x.sin_cos(), angles.y.sin_cos());
        let (a, b) = self.geodetic.ellipse_parameters();
        let up = DVec3::new(cos_lat * cos_lon, cos_lat * sin_lon, sin_lat);
        let east = DVec3::new(-sin_lon, cos_lon, 0.0);
        let point = up * DVec3::new(a * a, a * a, b * b) / (a * cos_lat).hypot(b * sin_lat);
        Some(EnuFrame { point, east, north: up.cross(east) })
    }
}

impl Georeference {
    /// Builds the stated CRS, if there is one. The error says why the CRS is not understood.
    pub fn understood(&self) -> Result<Option<Crs>, String> {
        match &self.unknown {
            Some(why) => Err(why.clone()),
            None => self.crs.clone().map(Crs::new).transpose().map_err(|error| error.to_string()),
        }
    }
}

impl std::fmt::Debug for Crs {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.definition.fmt(f)
    }
}

static WGS84: LazyLock<Proj> =
    LazyLock::new(|| Proj::from_proj_string("+proj=longlat +datum=WGS84").expect("this definition is valid"));

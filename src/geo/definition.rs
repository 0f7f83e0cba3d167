//! The definition of a CRS as a file or a user states it, in the form that a pyramid stores.

use serde::{Deserialize, Serialize};

use super::datum;
use super::proj_string::drop_parameters;

/// The description of a CRS. `Crs` is built from it, and does the transforming.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Definition {
    /// A name for messages, such as `EPSG:32632`.
    pub name: String,
    /// The PROJ string. It is empty if the CRS is not understood.
    pub proj: String,
    /// The EPSG code of the datum, if its shift to WGS 84 is chosen by area and overrides the shift in
    /// `proj`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub datum: Option<u32>,
    /// Radians in one unit of X and Y, if the CRS is geographic.
    pub angle_unit_rad: f64,
    /// The GeoKeys that the CRS was read from, so that outputs can carry exactly the same CRS.
    pub geokeys: Option<(Vec<u16>, Vec<f64>, String)>,
    /// The WKT that the CRS was read from, for the same purpose.
    pub wkt: Option<String>,
}

impl Definition {
    pub fn new(name: String, proj: String) -> Self {
        Self { name, proj, datum: None, angle_unit_rad: 1f64.to_radians(), geokeys: None, wkt: None }
    }

    /// Defines a CRS from `method`, the text that follows `+proj=`, and the EPSG code of a datum.
    pub(super) fn on_datum(name: String, method: &str, datum: u32) -> Option<Self> {
        let proj = format!("+proj={method} {}", datum::to_proj(datum)?);
        Some(Self { datum: Some(datum).filter(|&datum| datum != datum::WGS84), ..Self::new(name, proj) })
    }

    /// Returns the EPSG code, if the CRS is exactly what that code defines.
    pub fn code(&self) -> Option<u32> {
        self.name.strip_prefix("EPSG:")?.parse().ok()
    }

    /// Returns the same projection with X and Y in units of `unit_m` metres.
    pub(super) fn in_unit(mut self, unit_m: f64) -> Self {
        let own_m = proj4rs::Proj::from_proj_string(&self.proj).map(|proj| proj.to_meter());
        if own_m.is_ok_and(|own_m| (own_m / unit_m - 1.0).abs() > 1e-9) {
            self.proj = format!("{} +to_meter={unit_m}", drop_parameters(&self.proj, &["units", "to_meter"]));
            self.name = format!("{} in units of {unit_m:.7} m", self.name);
        }
        self
    }
}

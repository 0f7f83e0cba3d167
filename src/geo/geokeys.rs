//! Reads a CRS and units from GeoTIFF's GeoKeys, and writes a CRS as GeoKeys. The codes are those of OGC
//! GeoTIFF 1.1.

use std::ops::RangeInclusive;

use geotiff_reader::geokeys::{self, GeoKeyDirectory, GeoKeyValue};

use super::proj_string::drop_parameters;
use super::registry::{self, GRAD_RAD};
use super::{Definition, Georeference, datum, prj};
use crate::units::{FOOT_M, SURVEY_FOOT_M};

const GEOGRAPHIC_MODEL: u16 = 2;
const DATUM: u16 = 2050;
const SEMI_MAJOR_AXIS: u16 = 2057;
const SEMI_MINOR_AXIS: u16 = 2058;
const INVERSE_FLATTENING: u16 = 2059;
const PRIME_MERIDIAN: u16 = 2061;
const TO_WGS84: u16 = 2062;
const LINEAR_UNIT_SIZE: u16 = 3077;
const VERTICAL: RangeInclusive<u16> = 4096..=4099;
const PARIS_DEG: f64 = 2.337_229_17;

/// Each PROJ parameter, and the keys that writers store it under.
const PARAMETERS: [(&str, &[u16]); 9] = [
    ("lat_1", &[3078]),
    ("lat_2", &[3079]),
    ("lon_0", &[3095, 3080, 3084, 3088]),
    ("lat_0", &[3081, 3085, 3089]),
    ("x_0", &[3082, 3086, 3090]),
    ("y_0", &[3083, 3087, 3091]),
    ("k_0", &[3092, 3093]),
    ("alpha", &[3094]),
    ("gamma", &[3096]),
];

impl Georeference {
    pub fn from_geokeys(keys: &GeoKeyDirectory) -> Self {
        let (mut notices, is_named) = (Vec::new(), names_a_crs(keys));
        let known = is_named.then(|| horizontal_crs(keys, &mut notices)).flatten();
        let code = code_of(keys, geokeys::PROJECTED_CS_TYPE).filter(|&code| code < 32767);
        let unknown = (is_named && known.is_none()).then(|| {
            code.map_or("its projection is unknown".to_owned(), |code| {
                format!("EPSG:{code} is not a known code")
            })
        });
        let unread = || {
            Definition::new(code.map_or("unknown".to_owned(), |code| format!("EPSG:{code}")), String::new())
        };
        let crs =
            is_named.then(|| Definition { geokeys: keys.serialize().ok(), ..known.unwrap_or_else(unread) });
        let mut stated = Self {
            crs,
            unknown,
            length_unit_m: length_unit_m(keys),
            height_unit_m: height_unit_m(keys),
            notices,
        };
        // American files often name NAVD88, which is in metres, for its datum alone.
        let is_doubtful = stated.height_unit_m == Some(1.0)
            && keys.get_short(geokeys::VERTICAL_UNITS).is_none()
            && stated.understood().is_ok_and(|crs| crs.is_some_and(|crs| crs.is_in_feet()));
        let doubt = "its CRS is in feet, but its vertical CRS is in metres, and so are its heights; --z-unit changes that";
        stated.notices.extend(is_doubtful.then(|| doubt.to_owned()));
        stated
    }
}

impl Definition {
    /// Returns the GeoKeys for a raster in this CRS. They declare PixelIsArea, so the raster's transform must
    /// start from the corner of its first pixel.
    pub fn to_geokeys(&self) -> GeoKeyDirectory {
        let original = self
            .geokeys
            .as_ref()
            .and_then(|(shorts, doubles, text)| GeoKeyDirectory::parse(shorts, doubles, text));
        let mut directory = original.unwrap_or_else(|| self.build_geokeys());
        if has_vertical_crs(&directory) {
            // The citation names the vertical CRS too.
            VERTICAL.chain([geokeys::GT_CITATION]).for_each(|key| directory.remove(key));
        }
        directory.set(geokeys::GT_RASTER_TYPE, GeoKeyValue::Short(1));
        directory
    }

    /// Builds GeoKeys for a CRS that was not read from any.
    fn build_geokeys(&self) -> GeoKeyDirectory {
        const USER_DEFINED: u16 = 32767;
        let is_geographic = proj4rs::Proj::from_proj_string(&self.proj).is_ok_and(|proj| proj.is_latlong());
        let mut directory = GeoKeyDirectory::new();
        let (model, key) =
            if is_geographic { (2, geokeys::GEOGRAPHIC_TYPE) } else { (1, geokeys::PROJECTED_CS_TYPE) };
        if let Some(code) = self.code().filter(|&code| code < USER_DEFINED.into()) {
            directory.set(geokeys::GT_MODEL_TYPE, GeoKeyValue::Short(model));
            directory.set(key, GeoKeyValue::Short(code as u16));
            return directory;
        }
        // GDAL and ArcGIS store a CRS that the keys cannot express as WKT in a citation.
        let text = self.to_text();
        let wkt = if self.wkt.is_some() { text } else { prj::wrap_proj_string(&text, is_geographic) };
        let plain = wkt.replace(|c: char| !c.is_ascii_graphic() || c == '|', " ");
        directory.set(geokeys::GT_MODEL_TYPE, GeoKeyValue::Short(USER_DEFINED));
        directory.set(geokeys::PROJ_CITATION, GeoKeyValue::Ascii(format!("ESRI PE String = {plain}")));
        directory
    }
}

pub(crate) fn has_vertical_crs(keys: &GeoKeyDirectory) -> bool {
    VERTICAL.into_iter().any(|key| keys.get(key).is_some())
}

/// Whether the keys name a CRS, and not only a raster type or a unit.
fn names_a_crs(keys: &GeoKeyDirectory) -> bool {
    matches!(keys.get_short(geokeys::GT_MODEL_TYPE), Some(1 | GEOGRAPHIC_MODEL))
        || keys.get(geokeys::PROJECTED_CS_TYPE).is_some()
        || keys.get(geokeys::GEOGRAPHIC_TYPE).is_some()
        || from_esri_citation(keys).is_some_and(|cited| cited.crs.is_some())
}

/// Returns `None` if the CRS's code or projection method is unknown.
fn horizontal_crs(keys: &GeoKeyDirectory, notices: &mut Vec<String>) -> Option<Definition> {
    let is_projected = match keys.get_short(geokeys::GT_MODEL_TYPE) {
        Some(model) => model != GEOGRAPHIC_MODEL,
        None => keys.get(geokeys::PROJECTED_CS_TYPE).is_some(),
    };
    let code = code_of(keys, geokeys::PROJECTED_CS_TYPE).filter(|_| is_projected);
    if let Some(registered) = code.and_then(Definition::epsg) {
        // A stated unit overrides the unit that the code implies, as it does in GDAL.
        return Some(length_unit_m(keys).into_iter().fold(registered, Definition::in_unit));
    }
    let base = geographic_crs(keys);
    let on_base = |method: &str| {
        let proj = format!("{method} {}", drop_parameters(&base.proj, &["proj"]));
        Definition { name: proj.clone(), proj, ..base.clone() }
    };
    if let Some(cited) =
        from_esri_citation(keys).filter(|cited| cited.unknown.is_none()).and_then(|cited| cited.crs)
    {
        return Some(match keys.get(TO_WGS84) {
            Some(_) => on_base(&drop_parameters(&cited.proj, &["a", "b", "rf", "pm", "datum", "towgs84"])),
            None => cited,
        });
    }
    if !is_projected {
        return Some(base);
    }
    Some(on_base(&format!("{} +to_meter={}", projection(keys, notices)?, length_unit_m(keys).unwrap_or(1.0))))
}

/// Reads the WKT that ArcGIS and GDAL put in a citation when the keys cannot express a CRS.
fn from_esri_citation(keys: &GeoKeyDirectory) -> Option<Georeference> {
    let citation = keys.get_ascii(geokeys::PROJ_CITATION)?;
    Some(prj::read(citation.split_once("ESRI PE String = ")?.1.trim_end_matches('|')))
}

/// Radians in one unit of angle, where the keys state it.
fn angle_unit_rad(keys: &GeoKeyDirectory) -> Option<f64> {
    Some(match keys.get_short(geokeys::GEOG_ANGULAR_UNITS)? {
        9101 => 1.0,
        9105 => GRAD_RAD,
        _ => 1f64.to_radians(),
    })
}

/// Metres in one unit of X and Y, where the keys state it.
fn length_unit_m(keys: &GeoKeyDirectory) -> Option<f64> {
    keys.get_short(geokeys::PROJ_LINEAR_UNITS).and_then(unit_m).or_else(|| number(keys, LINEAR_UNIT_SIZE))
}

/// Metres in one unit of height, where the keys state it or name a vertical CRS.
fn height_unit_m(keys: &GeoKeyDirectory) -> Option<f64> {
    let crs_unit_m = code_of(keys, geokeys::VERTICAL_CS_TYPE).and_then(registry::vertical_unit_m);
    // Some writers put the code of a compound CRS in the key of the projected CRS.
    let crs_unit_m =
        crs_unit_m.or_else(|| registry::epsg(code_of(keys, geokeys::PROJECTED_CS_TYPE)?)?.height_unit_m);
    let stated = keys.get_short(geokeys::VERTICAL_UNITS).and_then(unit_m);
    stated.map(|unit_m| unit_m.copysign(crs_unit_m.unwrap_or(1.0))).or(crs_unit_m)
}

/// Metres in the unit that has this EPSG code.
fn unit_m(code: u16) -> Option<f64> {
    match code {
        1025 => Some(0.001),
        1033 => Some(0.01),
        9001 => Some(1.0),
        9002 => Some(FOOT_M),
        9003 => Some(SURVEY_FOOT_M),
        9005 => Some(0.304_797_265_4),
        9014 => Some(1.8288),
        9036 => Some(1000.0),
        9096 => Some(0.9144),
        _ => None,
    }
}

fn code_of(keys: &GeoKeyDirectory, key: u16) -> Option<u32> {
    keys.get_short(key).map(u32::from)
}

fn number(keys: &GeoKeyDirectory, key: u16) -> Option<f64> {
    keys.get_double(key)?.first().copied()
}

/// Returns the raster's CRS if that is geographic, and otherwise the base CRS of its projection.
fn geographic_crs(keys: &GeoKeyDirectory) -> Definition {
    let registered = code_of(keys, geokeys::GEOGRAPHIC_TYPE).and_then(Definition::epsg);
    let mut crs = registered.unwrap_or_else(|| user_defined_geographic_crs(keys));
    crs.angle_unit_rad = angle_unit_rad(keys).unwrap_or(crs.angle_unit_rad);
    crs
}

/// Builds a geographic CRS from the keys for its datum, ellipsoid and prime meridian.
fn user_defined_geographic_crs(keys: &GeoKeyDirectory) -> Definition {
    let stated_shift = keys.get_double(TO_WGS84);
    let datum = code_of(keys, DATUM).filter(|_| stated_shift.is_none());
    let mut proj = datum.and_then(datum::to_proj).unwrap_or_else(|| {
        match [SEMI_MAJOR_AXIS, SEMI_MINOR_AXIS, INVERSE_FLATTENING].map(|key| number(keys, key)) {
            [Some(a), Some(b), _] => format!("+a={a} +b={b}"),
            [Some(a), _, Some(rf)] if rf > 0.0 => format!("+a={a} +rf={rf}"),
            [Some(a), ..] => format!("+a={a} +b={a}"),
            _ => "+ellps=WGS84".to_owned(),
        }
    });
    if let Some(shift) = stated_shift {
        proj += &format!(" +towgs84={}", shift.iter().map(f64::to_string).collect::<Vec<_>>().join(","));
    }
    if let Some(angle) = number(keys, PRIME_MERIDIAN).filter(|&angle| angle != 0.0) {
        // GDAL writes the Paris meridian in degrees, whatever the CRS's unit is.
        let unit_rad = angle_unit_rad(keys).filter(|_| (angle - PARIS_DEG).abs() > 1e-6);
        proj += &format!(" +pm={}", unit_rad.map_or(angle, |unit_rad| angle * unit_rad.to_degrees()));
    }
    let proj = format!("+proj=longlat {proj}");
    Definition {
        datum: datum.filter(|&datum| !datum::shifts_of(datum).is_empty()),
        ..Definition::new(proj.clone(), proj)
    }
}

/// Returns the degrees in one unit of a projection's `angles`. The standard has them in the CRS's unit, but
/// GDAL 3.6 wrote degrees even where that unit is the grad. A CRS in grads has round numbers of grads, which
/// tells the two cases apart.
fn degrees_per_unit(keys: &GeoKeyDirectory, angles: &[f64], notices: &mut Vec<String>) -> f64 {
    if angle_unit_rad(keys) != Some(GRAD_RAD) || angles.iter().all(|&angle| angle == 0.0) {
        return 1.0;
    }
    let is_round = |grads: f64| (20.0 * grads - (20.0 * grads).round()).abs() < 1e-4;
    let are_degrees = angles.iter().all(|degrees| is_round(degrees / 0.9));
    let [taken, other] = if are_degrees { ["degrees", "grads"] } else { ["grads", "degrees"] };
    notices.push(format!(
        "the angles of its projection are taken as {taken}, but some programs write {other} there; --crs changes that"
    ));
    if are_degrees { 1.0 } else { 0.9 }
}

/// Returns the PROJ parameters of a projection that the keys define, for a CRS that has no code.
fn projection(keys: &GeoKeyDirectory, notices: &mut Vec<String>) -> Option<String> {
    match keys.get_short(geokeys::PROJECTION) {
        Some(code @ 16001..=16060) => return Some(format!("+proj=utm +zone={}", code - 16000)),
        Some(code @ 16101..=16160) => return Some(format!("+proj=utm +zone={} +south", code - 16100)),
        _ => {}
    }
    let value = |ids: &[u16]| ids.iter().find_map(|&id| number(keys, id));
    let mut values: std::collections::BTreeMap<_, _> =
        PARAMETERS.iter().filter_map(|&(name, ids)| Some((name, value(ids)?))).collect();
    for name in ["x_0", "y_0"] {
        values.entry(name).and_modify(|offset| *offset *= length_unit_m(keys).unwrap_or(1.0));
    }
    let is_angle = |name: &str| name.starts_with("lat") || name.starts_with("lon");
    let angles: Vec<_> = values.iter().filter(|(name, _)| is_angle(name)).map(|(_, &angle)| angle).collect();
    let unit_deg = degrees_per_unit(keys, &angles, notices);
    values.iter_mut().filter(|(name, _)| is_angle(name)).for_each(|(_, angle)| *angle *= unit_deg);
    let latitude = values.get("lat_0").copied().unwrap_or(0.0);
    let mut copy = |from, to| values.get(from).copied().map(|value| values.insert(to, value));
    let (method, _) = match keys.get_short(geokeys::PROJ_COORD_TRANS)? {
        1 => ("tmerc", None),
        3 => ("omerc +no_uoff", copy("lon_0", "lonc")),
        9815 => ("omerc", copy("lon_0", "lonc")),
        7 => ("merc", copy("lat_1", "lat_ts")),
        8 => ("lcc", None),
        9 => ("lcc", copy("lat_0", "lat_1")),
        10 => ("laea", None),
        11 => ("aea", None),
        12 => ("aeqd", None),
        13 => ("eqdc", None),
        14 => ("stere", None),
        // Polar stereographic stores its latitude of true scale in the key for the latitude of origin.
        15 => {
            copy("lat_0", "lat_ts");
            values.insert("lat_0", 90f64.copysign(latitude));
            ("stere", None)
        }
        16 => ("sterea", None),
        17 => ("eqc", copy("lat_1", "lat_ts")),
        18 => ("cass", None),
        19 => ("gnom", None),
        20 => ("mill +R_A", None),
        21 => ("ortho", None),
        22 => ("poly", None),
        23 => ("robin", None),
        24 => ("sinu", None),
        27 => ("tmerc +axis=wsu", None),
        28 => ("cea", copy("lat_1", "lat_ts")),
        _ => return None,
    };
    let parameters: Vec<_> = values.iter().map(|(name, value)| format!("+{name}={value}")).collect();
    Some(format!("+proj={method} {}", parameters.join(" ")))
}

//! Finds the CRS of a NetCDF variable.

use netcdf_reader::{NcAttribute, NcFile, NcVariable};

use super::variables::{number_in, numbers_in, text_in};
use crate::geo::Georeference;

/// The attributes in which writers put a whole CRS, the most exact first.
const CRS_ATTRIBUTES: [&str; 10] = [
    "crs_wkt",
    "spatial_ref",
    "esri_pe_string",
    "epsg_code",
    "epsg",
    "proj4",
    "proj4text",
    "proj4_params",
    "proj4string",
    "crs",
];
/// CF's names for projections, and PROJ's.
const PROJECTIONS: [(&str, &str); 9] = [
    ("latitude_longitude", "longlat"),
    ("transverse_mercator", "tmerc"),
    ("polar_stereographic", "stere"),
    ("stereographic", "stere"),
    ("lambert_conformal_conic", "lcc"),
    ("albers_conical_equal_area", "aea"),
    ("lambert_azimuthal_equal_area", "laea"),
    ("azimuthal_equidistant", "aeqd"),
    ("mercator", "merc"),
];
/// CF's names for parameters, and PROJ's.
const PARAMETERS: [(&str, &str); 8] = [
    ("latitude_of_projection_origin", "lat_0"),
    ("longitude_of_central_meridian", "lon_0"),
    ("longitude_of_projection_origin", "lon_0"),
    ("straight_vertical_longitude_from_pole", "lon_0"),
    ("scale_factor_at_central_meridian", "k_0"),
    ("scale_factor_at_projection_origin", "k_0"),
    ("false_easting", "x_0"),
    ("false_northing", "y_0"),
];

/// `mapping` is the variable that `grid_mapping` names. Some writers leave that attribute out.
pub(super) fn crs_of(file: &NcFile, mapping: Option<&NcVariable>) -> Georeference {
    let unnamed =
        ["crs", "spatial_ref", "grid_mapping", "mapping"].iter().find_map(|name| file.variable(name).ok());
    let own = mapping.or(unnamed).map_or(&[][..], |mapping| &mapping.attributes);
    let stated_in = |attributes: &[NcAttribute]| {
        let text_of = |name: &&str| {
            text_in(attributes, name).or_else(|| Some(number_in(attributes, name)?.to_string()))
        };
        Vec::from_iter(CRS_ATTRIBUTES.iter().filter_map(text_of).map(|text| Georeference::from_text(&text)))
    };
    let global = stated_in(file.global_attributes().unwrap_or_default());
    let all = Vec::from_iter(stated_in(own).into_iter().chain(from_parameters(own)).chain(global));
    all.iter().find(|crs| crs.understood().is_ok()).or(all.first()).cloned().unwrap_or_default()
}

fn from_parameters(attributes: &[NcAttribute]) -> Option<Georeference> {
    let name = text_in(attributes, "grid_mapping_name")?;
    let Some((_, projection)) = PROJECTIONS.into_iter().find(|(own, _)| *own == name) else {
        return Some(Georeference {
            unknown: Some(format!("its projection is {name:.40?}")),
            ..Georeference::default()
        });
    };
    let number = |name| number_in(attributes, name);
    let mut words = vec![format!("+proj={projection}")];
    words.extend(
        PARAMETERS.iter().filter_map(|(own, parameter)| Some(format!("+{parameter}={}", number(own)?))),
    );
    let parallels: &[_] =
        if ["stere", "merc"].contains(&projection) { &["lat_ts"] } else { &["lat_1", "lat_2"] };
    let latitudes = parallels.iter().zip(numbers_in(attributes, "standard_parallel"));
    words.extend(latitudes.map(|(parameter, latitude)| format!("+{parameter}={latitude}")));
    words.push(match (number("semi_major_axis").or(number("earth_radius")), number("inverse_flattening")) {
        (Some(a), Some(rf)) if rf > 0.0 => format!("+a={a} +rf={rf}"),
        (Some(a), _) => format!("+a={a} +b={}", number("semi_minor_axis").unwrap_or(a)),
        (None, _) => "+datum=WGS84".to_owned(),
    });
    let text = words.join(" ");
    let is_wgs84 =
        ["+proj=longlat +datum=WGS84", "+proj=longlat +a=6378137 +rf=298.257223563"].contains(&text.as_str());
    Some(Georeference::from_text(if is_wgs84 { "EPSG:4326" } else { &text }))
}

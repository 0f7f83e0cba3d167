//! The text of a .prj file: WKT in ESRI's or OGC's dialect, or ArcInfo's older keywords.

use super::definition::without;
use super::registry::{self, GRAD_RAD};
use super::{Definition, Georeference, datum};
use crate::units::{FOOT_M, SURVEY_FOOT_M};

/// Far more than any real CRS has. The parser recurses once for each.
const MOST_BRACKETS: usize = 200;

const HORIZONTAL: [&str; 6] = ["boundcrs", "projcs", "projcrs", "geogcs", "geogcrs", "geodcrs"];
const VERTICAL: [&str; 3] = ["vertcs", "vert_cs", "vertcrs"];

pub(super) fn read(text: &str) -> Georeference {
    let unknown = |why: &str| Georeference { unknown: Some(why.to_owned()), ..Georeference::default() };
    let lower = text.to_ascii_lowercase();
    if lower.starts_with("projection") && !text.contains('[') {
        return arc_info(&lower)
            .unwrap_or_else(|| unknown("of ArcInfo's projections, only UTM and GEOGRAPHIC are known"));
    }
    if text.matches(['[', '(']).count() > MOST_BRACKETS {
        return unknown("it is too long to be a CRS");
    }
    let Some(horizontal) = element(text, &HORIZONTAL) else {
        return unknown("it is no EPSG code, PROJ string or WKT");
    };
    let known = own_code(horizontal).and_then(Definition::epsg).or_else(|| spelled_out(horizontal));
    Georeference {
        unknown: known.is_none().then(|| "its WKT is damaged, or of an unknown projection".to_owned()),
        crs: Some(Definition {
            wkt: Some(text.to_owned()),
            ..known.unwrap_or_else(|| Definition::new(name_of(horizontal).to_owned(), String::new()))
        }),
        height_unit_m: element(text, &VERTICAL).and_then(height_unit_m),
        ..Georeference::default()
    }
}

/// ESRI puts a vertical CRS after the horizontal one, and OGC nests both in a third.
pub(super) fn horizontal_part(wkt: &str) -> &str {
    element(wkt, &HORIZONTAL).unwrap_or(wkt)
}

/// The first element with any of these `keywords`, from the keyword to its closing bracket.
fn element<'a>(wkt: &'a str, keywords: &[&str]) -> Option<&'a str> {
    let (mut is_quoted, mut depth, mut start) = (false, 0, None);
    for (at, byte) in wkt.bytes().enumerate() {
        is_quoted ^= byte == b'"';
        match byte {
            _ if is_quoted => {}
            b'[' if start.is_none() => {
                let before = wkt[..at].trim_end();
                let rest = before.trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '_');
                let is_wanted = keywords.iter().any(|word| before[rest.len()..].eq_ignore_ascii_case(word));
                start = is_wanted.then_some(rest.len());
            }
            b'[' => depth += 1,
            b']' if depth > 0 => depth -= 1,
            b']' if start.is_some() => return start.map(|start| &wkt[start..=at]),
            _ => {}
        }
    }
    None
}

fn name_of(element: &str) -> &str {
    element.split('"').nth(1).unwrap_or("unnamed")
}

/// WKT that GDAL takes a PROJ string from. It ignores the rest.
pub(super) fn around_proj(proj: &str, is_geographic: bool) -> String {
    let globe = r#"GEOGCS["unknown",DATUM["unknown",SPHEROID["unknown",6378137,298.257223563]],PRIMEM["Greenwich",0],UNIT["degree",0.0174532925199433]"#;
    let extension = format!(r#"EXTENSION["PROJ4","{}"]]"#, proj.replace('"', ""));
    if is_geographic {
        format!("{globe},{extension}")
    } else {
        format!(r#"PROJCS["unknown",{globe}],PROJECTION["custom_proj4"],UNIT["metre",1],{extension}"#)
    }
}

/// The EPSG code that an element ends with. Those of its parts are closed by more brackets.
fn own_code(element: &str) -> Option<u32> {
    let compact = element.to_ascii_lowercase().replace(|c: char| c.is_whitespace() || c == '"', "");
    let (rest, code) = compact.strip_suffix("]]")?.rsplit_once(',')?;
    code.parse().ok().filter(|_| rest.ends_with(",authority[epsg") || rest.ends_with(",id[epsg"))
}

fn spelled_out(horizontal: &str) -> Option<Definition> {
    // GDAL adds the PROJ string where WKT cannot express a CRS.
    if let Some((proj, _)) =
        horizontal.split_once(r#"EXTENSION["PROJ4",""#).and_then(|(_, rest)| rest.split_once('"'))
    {
        return Georeference::from_proj(proj).crs;
    }
    let (name, lower) = (name_of(horizontal).to_owned(), horizontal.to_ascii_lowercase());
    if lower.contains("auxiliary_sphere") || lower.contains("pseudo-mercator") {
        return Some(Definition { name, ..Definition::epsg(3857)? });
    }
    let mut crs = Definition::new(name, proj4wkt::wkt_to_projstring(horizontal).ok()?);
    if lower.contains("unit[\"grad") {
        crs.angle_unit_rad = GRAD_RAD;
    }
    // Most WKT names a datum, but leaves out its shift to WGS 84.
    let datum = element(horizontal, &["datum", "ensemble"])
        .and_then(|datum| own_code(datum).or_else(|| proj_core::lookup_datum_code_for_name(name_of(datum))));
    if let Some(shift) = datum.and_then(datum::widest_shift).filter(|_| !lower.contains("towgs84[")) {
        crs.proj = format!("{} {}", without(&crs.proj, &["towgs84"]), shift.to_proj());
        crs.datum = datum;
    }
    Some(crs)
}

/// Of a vertical CRS. It is negative for depths.
fn height_unit_m(vertical: &str) -> Option<f64> {
    let stated = || {
        let size = element(vertical, &["unit", "lengthunit"])?
            .rsplit('"')
            .find_map(|part| part.split([',', ']']).nth(1)?.trim().parse::<f64>().ok())?;
        let compact = vertical.to_ascii_lowercase().replace(char::is_whitespace, "");
        let is_down = ["\"direction\",-1", "\",down"].iter().any(|mark| compact.contains(mark));
        (1e-3..=1e3).contains(&size).then_some(if is_down { -size } else { size })
    };
    stated().or_else(|| registry::vertical_unit_m(own_code(vertical)?))
}

fn arc_info(lower: &str) -> Option<Georeference> {
    let value = |key: &str| lower.lines().find_map(|line| Some(line.trim().strip_prefix(key)?.trim()));
    let datum = match value("datum") {
        Some("nad27") => "+datum=NAD27",
        Some("nad83") => "+datum=NAD83",
        Some("wgs84") | None => "+datum=WGS84",
        Some(_) => return None,
    };
    let proj = match (value("projection")?, value("units")) {
        ("geographic", Some("dd") | None) => format!("+proj=longlat {datum}"),
        ("utm", Some("meters") | None) => {
            let zone: i8 = value("zone")?.parse().ok()?;
            let is_south = zone < 0 || value("yshift").is_some_and(|shift| shift.starts_with("10000000"));
            format!(
                "+proj=utm +zone={}{} {datum}",
                zone.unsigned_abs(),
                if is_south { " +south" } else { "" }
            )
        }
        _ => return None,
    };
    let height_unit_m = match value("zunits") {
        Some("meters") => Some(1.0),
        Some("feet") => Some(SURVEY_FOOT_M),
        Some("international_feet") => Some(FOOT_M),
        _ => None,
    };
    Some(Georeference { height_unit_m, ..Georeference::of(Some(Definition::new(proj.clone(), proj))) })
}

//! Parses a CRS from text in any form, by passing it to the right reader.

use super::{Georeference, esri, prj, registry};

impl Georeference {
    /// Parses `EPSG:32632`, `32632`, `EPSG:2286+6360`, `ESRI:102014`, OGC's URN or URL for any of those, a
    /// PROJ string, or the text of a .prj file.
    pub fn from_text(text: &str) -> Self {
        let text = text.trim();
        let read = match codes_in(text)[..] {
            [code] | [code, _] if text.to_ascii_uppercase().contains("ESRI") || code > 50_000 => {
                esri::crs(code).or_else(|| registry::epsg(code)).ok_or_else(|| {
                    format!("of ESRI's codes only the continents' are known, so give the .prj file of {code}")
                })
            }
            [code] => epsg(code),
            [code, vertical] => epsg(code).and_then(|horizontal| {
                let unknown = || format!("EPSG:{vertical} is not a known vertical CRS");
                Ok(Self {
                    height_unit_m: Some(registry::vertical_unit_m(vertical).ok_or_else(unknown)?),
                    ..horizontal
                })
            }),
            _ if text.starts_with('+') => Ok(Self::from_proj(text)),
            _ => return prj::read(text),
        };
        read.unwrap_or_else(|why| Self { unknown: Some(why), ..Self::default() })
    }
}

fn epsg(code: u32) -> Result<Georeference, String> {
    registry::epsg(code).ok_or_else(|| format!("EPSG:{code} is not a known code"))
}

/// Returns the code of the horizontal CRS and of any vertical one, or nothing if `text` is not made of codes.
fn codes_in(text: &str) -> Vec<u32> {
    let upper = text.to_ascii_uppercase().replace("+INIT=", "").replace("URN:OGC:DEF:CRS,", "");
    let code = |part: &str| match part.rsplit([':', '/', '#']).next()?.trim() {
        "CRS84" | "CRS84H" => Some(4326),
        "CRS83" => Some(4269),
        "CRS27" => Some(4267),
        last => last.trim_start_matches("EPSG").trim_start_matches("ESRI").trim().parse().ok(),
    };
    upper.split(['+', ',']).map(code).collect::<Option<_>>().unwrap_or_default()
}

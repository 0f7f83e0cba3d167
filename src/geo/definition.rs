//! A CRS as a file or a user states it, in the form that a pyramid stores.

use geotiff_reader::geokeys::{self as keys, GeoKeyDirectory, GeoKeyValue};
use serde::{Deserialize, Serialize};

use super::{Crs, datum, esri, geokeys, prj, registry};
use crate::units::unit_m;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Definition {
    /// `EPSG:32632`, or whatever else identifies it to a person.
    pub name: String,
    /// It is empty for a CRS that is not understood.
    pub proj: String,
    /// The EPSG code of a datum whose shift to WGS 84 is chosen by area, in place of that in `proj`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub datum: Option<u32>,
    /// Radians in one unit of X and Y, if it is geographic.
    pub angle_unit_rad: f64,
    /// What it was read from, so that outputs can carry the very same CRS.
    pub geokeys: Option<(Vec<u16>, Vec<f64>, String)>,
    pub wkt: Option<String>,
}

/// What a file says about its coordinates.
#[derive(Clone, Debug, Default)]
pub(crate) struct Georeference {
    pub crs: Option<Definition>,
    /// Why the file's CRS is not understood. Any `crs` is then only fit to be copied to outputs.
    pub unknown: Option<String>,
    /// Metres in one unit of X and Y where no CRS is understood, and in one unit of height, which is negative for depths.
    pub length_unit_m: Option<f64>,
    pub height_unit_m: Option<f64>,
    /// What had to be assumed.
    pub notices: Vec<String>,
}

impl Definition {
    pub fn new(name: String, proj: String) -> Self {
        Self { name, proj, datum: None, angle_unit_rad: 1f64.to_radians(), geokeys: None, wkt: None }
    }

    /// `method` is what follows `+proj=`, and `datum` is an EPSG code.
    pub(super) fn on_datum(name: String, method: &str, datum: u32) -> Option<Self> {
        let proj = format!("+proj={method} {}", datum::to_proj(datum)?);
        Some(Self { datum: Some(datum).filter(|&datum| datum != datum::WGS84), ..Self::new(name, proj) })
    }

    pub fn epsg(code: u32) -> Option<Self> {
        registry::epsg(code)?.crs
    }

    /// Its EPSG code, if it is just what that defines.
    pub fn code(&self) -> Option<u32> {
        self.name.strip_prefix("EPSG:")?.parse().ok()
    }

    /// The same projection, counted in another unit.
    pub(super) fn in_unit(mut self, unit_m: f64) -> Self {
        let own_m = proj4rs::Proj::from_proj_string(&self.proj).map(|proj| proj.to_meter());
        if own_m.is_ok_and(|own_m| (own_m / unit_m - 1.0).abs() > 1e-9) {
            self.proj = format!("{} +to_meter={unit_m}", without(&self.proj, &["units", "to_meter"]));
            self.name = format!("{} in units of {unit_m:.7} m", self.name);
        }
        self
    }

    /// As GDAL takes a CRS from text. Outputs hold no heights, so they get no vertical CRS, here or in `to_geokeys`.
    pub fn to_text(&self) -> String {
        match (self.code(), &self.wkt) {
            (Some(code), _) => format!("EPSG:{code}"),
            (None, Some(wkt)) => prj::horizontal_part(wkt).to_owned(),
            (None, None) => without(&self.proj, &["vunits", "vto_meter", "geoidgrids"]),
        }
    }

    /// The GeoKeys of a raster in this CRS whose transform starts from its first cell's corner.
    pub fn to_geokeys(&self) -> GeoKeyDirectory {
        let kept = self
            .geokeys
            .as_ref()
            .and_then(|(shorts, doubles, text)| GeoKeyDirectory::parse(shorts, doubles, text));
        let mut directory = kept.unwrap_or_else(|| self.spelled_as_geokeys());
        if geokeys::has_vertical_crs(&directory) {
            // The citation names both CRSs.
            geokeys::VERTICAL.chain([keys::GT_CITATION]).for_each(|key| directory.remove(key));
        }
        directory.set(keys::GT_RASTER_TYPE, GeoKeyValue::Short(1));
        directory
    }

    fn spelled_as_geokeys(&self) -> GeoKeyDirectory {
        const USER_DEFINED: u16 = 32767;
        let is_geographic = proj4rs::Proj::from_proj_string(&self.proj).is_ok_and(|proj| proj.is_latlong());
        let mut directory = GeoKeyDirectory::new();
        let (model, key) =
            if is_geographic { (2, keys::GEOGRAPHIC_TYPE) } else { (1, keys::PROJECTED_CS_TYPE) };
        if let Some(code) = self.code().filter(|&code| code < USER_DEFINED.into()) {
            directory.set(keys::GT_MODEL_TYPE, GeoKeyValue::Short(model));
            directory.set(key, GeoKeyValue::Short(code as u16));
            return directory;
        }
        // As GDAL and ArcGIS keep a CRS that the keys cannot express.
        let text = self.to_text();
        let wkt = if self.wkt.is_some() { text } else { prj::around_proj(&text, is_geographic) };
        let plain = wkt.replace(|c: char| !c.is_ascii_graphic() || c == '|', " ");
        directory.set(keys::GT_MODEL_TYPE, GeoKeyValue::Short(USER_DEFINED));
        directory.set(keys::PROJ_CITATION, GeoKeyValue::Ascii(format!("ESRI PE String = {plain}")));
        directory
    }
}

impl Georeference {
    pub fn of(crs: Option<Definition>) -> Self {
        Self { crs, ..Self::default() }
    }

    pub fn is_stated(&self) -> bool {
        self.crs.is_some() || self.unknown.is_some()
    }

    /// The error is why its CRS is not understood.
    pub fn understood(&self) -> Result<Option<Crs>, String> {
        match &self.unknown {
            Some(why) => Err(why.clone()),
            None => self.crs.clone().map(Crs::new).transpose().map_err(|error| error.to_string()),
        }
    }

    /// Takes a band's own name for its unit, such as `ft` or `metres above sea level`, unless a vertical CRS gave one.
    pub fn take_height_unit(&mut self, name: &str) {
        let unit_m = unit_m(name).or_else(|| unit_m(name.split([' ', '(', '_']).next()?));
        if unit_m.or(self.height_unit_m).is_none() && !name.is_empty() {
            self.notices.push(format!(
                "its unit of height, {name:.40?}, is not known and is taken as metres; --z-unit changes that"
            ));
        }
        self.height_unit_m = self.height_unit_m.or(unit_m);
    }

    /// Takes the CRS of `other`, and its unit of heights if it has one.
    pub fn replace_with(&mut self, other: Self) {
        *self = Self { height_unit_m: other.height_unit_m.or(self.height_unit_m), ..other };
    }

    pub fn from_geokeys(directory: &GeoKeyDirectory) -> Self {
        geokeys::read(directory)
    }

    /// From `EPSG:32632`, `32632`, `EPSG:2286+6360`, `ESRI:102014`, OGC's URN or URL for any of those, a PROJ
    /// string, or the text of a .prj file.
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

    pub(super) fn from_proj(text: &str) -> Self {
        let vertical = only(text, &["vunits", "vto_meter"]);
        let unit = proj4rs::Proj::from_proj_string(&format!("+proj=longlat +ellps=WGS84 {vertical}"));
        let is_down = only(text, &["axis"]).ends_with('d');
        let unit_m = unit.ok().filter(|_| is_down || !vertical.is_empty()).map(|unit| unit.vto_meter());
        Self {
            height_unit_m: unit_m.map(|unit_m| if is_down { -unit_m } else { unit_m }),
            ..Self::of(Some(Definition::new(text.to_owned(), text.to_owned())))
        }
    }
}

fn epsg(code: u32) -> Result<Georeference, String> {
    registry::epsg(code).ok_or_else(|| format!("EPSG:{code} is not a known code"))
}

/// The codes of a horizontal CRS and any vertical one, or none if `text` is not made of codes.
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

/// The parameters of a PROJ string that have any of `names`.
pub(super) fn only(proj: &str, names: &[&str]) -> String {
    proj.split_whitespace().filter(|word| is_named(word, names)).collect::<Vec<_>>().join(" ")
}

pub(super) fn without(proj: &str, names: &[&str]) -> String {
    proj.split_whitespace().filter(|word| !is_named(word, names)).collect::<Vec<_>>().join(" ")
}

fn is_named(word: &str, names: &[&str]) -> bool {
    word.trim_start_matches('+').split('=').next().is_some_and(|name| names.contains(&name))
}

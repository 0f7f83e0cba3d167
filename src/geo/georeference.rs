//! The CRS and the units that a file or a user states.

use super::Definition;
use super::proj_string::keep_parameters;
use crate::units::unit_m;

/// What a file states about its CRS and units.
#[derive(Clone, Debug, Default)]
pub(crate) struct Georeference {
    pub crs: Option<Definition>,
    /// Why the file's CRS is not understood. If this is set, `crs` can only be copied to outputs.
    pub unknown: Option<String>,
    /// Metres in one unit of X and Y, for use where no CRS is understood.
    pub length_unit_m: Option<f64>,
    /// Metres in one unit of height. It is negative for depths.
    pub height_unit_m: Option<f64>,
    /// The assumptions that were made, a line each.
    pub notices: Vec<String>,
}

impl Georeference {
    pub fn of(crs: Option<Definition>) -> Self {
        Self { crs, ..Self::default() }
    }

    pub fn is_stated(&self) -> bool {
        self.crs.is_some() || self.unknown.is_some()
    }

    /// Sets the unit of height from a band's unit name, such as `ft` or `metres above sea level`, unless a
    /// vertical CRS has already set it.
    pub fn set_height_unit_by_name(&mut self, name: &str) {
        let unit_m = unit_m(name).or_else(|| unit_m(name.split([' ', '(', '_']).next()?));
        if unit_m.or(self.height_unit_m).is_none() && !name.is_empty() {
            self.notices.push(format!(
                "its unit of height, {name:.40?}, is not known and is taken as metres; --z-unit changes that"
            ));
        }
        self.height_unit_m = self.height_unit_m.or(unit_m);
    }

    /// Replaces everything with `other`, but keeps the unit of height if `other` has none.
    pub fn replace_with(&mut self, other: Self) {
        *self = Self { height_unit_m: other.height_unit_m.or(self.height_unit_m), ..other };
    }

    pub(super) fn from_proj(text: &str) -> Self {
        let vertical = keep_parameters(text, &["vunits", "vto_meter"]);
        let unit = proj4rs::Proj::from_proj_string(&format!("+proj=longlat +ellps=WGS84 {vertical}"));
        let is_down = keep_parameters(text, &["axis"]).ends_with('d');
        let unit_m = unit.ok().filter(|_| is_down || !vertical.is_empty()).map(|unit| unit.vto_meter());
        Self {
            height_unit_m: unit_m.map(|unit_m| if is_down { -unit_m } else { unit_m }),
            ..Self::of(Some(Definition::new(text.to_owned(), text.to_owned())))
        }
    }
}

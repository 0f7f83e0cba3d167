//! Looks up a feature's properties by any of several names.

use geojson::JsonObject;
use serde_json::Value;

use crate::text::{Heading, length_m};

/// The properties and columns that may name a place or a zone, with the likeliest first.
#[rustfmt::skip]
pub(crate) const NAME_KEYS: &[&str] = &[
    "name", "stationname", "sitename", "station", "site", "place", "title", "label", "nom", "nombre", "nome", "id",
    "stationid", "siteid", "fid", "objectid", "osmid", "gmlid",
];

/// A feature's properties that are not empty, as text.
pub(crate) struct Tags(pub Vec<(Heading, String)>);

fn text_of(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.trim().to_owned(),
        Value::Array(items) => items.iter().map(text_of).collect::<Vec<_>>().join("; "),
        Value::Object(members) => members
            .iter()
            .map(|(key, value)| format!("{key} {}", text_of(value)))
            .collect::<Vec<_>>()
            .join("; "),
        other => other.to_string(),
    }
}

impl Tags {
    pub(super) fn new(properties: &JsonObject) -> Self {
        // osmtogeojson may nest OpenStreetMap's tags, and GDAL packs most into one string.
        let nested = properties.get("tags").and_then(Value::as_object).into_iter().flatten();
        let packed = properties.get("other_tags").and_then(Value::as_str).unwrap_or_default();
        let packed =
            packed.split("\",\"").filter_map(|pair| pair.trim_start_matches('"').split_once("\"=>\""));
        let pairs = properties.iter().chain(nested).map(|(key, value)| (key.as_str(), text_of(value)));
        let pairs = pairs.chain(packed.map(|(key, text)| (key, text.trim_end_matches('"').to_owned())));
        Self(
            pairs.filter(|(_, text)| !text.is_empty()).map(|(key, text)| (Heading::new(key), text)).collect(),
        )
    }

    /// The property with the first of `names` that the feature has.
    pub fn find(&self, names: &[&str]) -> Option<&(Heading, String)> {
        self.0.get(Heading::find(self.0.iter().map(|(heading, _)| heading), names)?)
    }

    pub fn text(&self, names: &[&str]) -> Option<&str> {
        self.find(names).map(|(_, text)| text.as_str())
    }

    /// A length property in metres. `default_unit_m` applies unless the name or the value states a unit.
    pub fn length_m(&self, names: &[&str], default_unit_m: f64) -> Result<Option<f64>, String> {
        let Some((heading, text)) = self.find(names) else { return Ok(None) };
        length_m(text, heading.unit_m.unwrap_or(default_unit_m))
            .map_err(|cause| format!("its {}: {cause}", names[0]))
    }
}

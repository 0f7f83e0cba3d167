//! A feature's properties, and notices about many features at once.

use std::fmt::Display;

use geojson::JsonObject;
use serde_json::Value;

use crate::text::{Heading, length_m};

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

    /// The first of `names` that it has.
    pub fn find(&self, names: &[&str]) -> Option<&(Heading, String)> {
        self.0.get(Heading::find(self.0.iter().map(|(heading, _)| heading), names)?)
    }

    pub fn text(&self, names: &[&str]) -> Option<&str> {
        self.find(names).map(|(_, text)| text.as_str())
    }

    pub fn length_m(&self, names: &[&str], usual_m: f64) -> Result<Option<f64>, String> {
        let Some((heading, text)) = self.find(names) else { return Ok(None) };
        length_m(text, heading.unit_m.unwrap_or(usual_m))
            .map_err(|fault| format!("its {}: {fault}", names[0]))
    }
}

/// Rows, features or names that one notice tells of.
#[derive(Default)]
pub(crate) struct Tally {
    count: usize,
    first: Vec<String>,
}

impl Tally {
    const MOST_NAMED: usize = 6;

    pub fn add(&mut self, one: impl Display) {
        self.count += 1;
        if self.first.len() <= Self::MOST_NAMED {
            self.first
                .extend(Some(format!("{:.30}", one.to_string())).filter(|one| !self.first.contains(one)));
        }
    }

    /// As in `2 trees with no size (rows 4, 9)`, from `["tree", "trees"]`, `with no size` and `row`.
    pub fn tell(&self, [one, many]: [&str; 2], what: &str, named_by: &str) -> Option<String> {
        let named = self.first[..self.first.len().min(Self::MOST_NAMED)].join(", ");
        let more = if self.first.len() > Self::MOST_NAMED { " and more" } else { "" };
        let by = if named_by.is_empty() {
            ""
        } else if self.first.len() > 1 {
            "s "
        } else {
            " "
        };
        let subject = if self.count == 1 { one } else { many };
        (self.count > 0).then(|| format!("{} {subject} {what} ({named_by}{by}{named}{more})", self.count))
    }
}

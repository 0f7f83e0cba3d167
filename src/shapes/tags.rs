//! Properties and columns as people name them, and lengths as they write them.

use std::fmt::Display;

use geojson::JsonObject;
use serde_json::Value;

use crate::geo::FOOT_M;
use crate::source::number;

/// What stands for a measure that was not taken, besides the words that `number` knows.
const UNMEASURED: [f64; 5] = [0.0, -1.0, -99.0, -999.0, -9999.0];

/// The metres in a unit of length, by its name in lower case.
pub(crate) fn unit_m(word: &str) -> Option<f64> {
    Some(match word {
        "m" | "meter" | "meters" | "metre" | "metres" => 1.0,
        "dm" => 0.1,
        "cm" => 0.01,
        "mm" => 0.001,
        "ft" | "feet" | "foot" | "'" => FOOT_M,
        "in" | "inch" | "inches" | "\"" => FOOT_M / 12.0,
        _ => return None,
    })
}

/// Whether `word` is `name`. Text that was not saved as UTF-8 has lost the letters beyond ASCII.
pub(crate) fn spells(word: &str, name: &str) -> bool {
    word == name || word.chars().eq(name.chars().filter(char::is_ascii))
}

/// `Crown width (ft)`, `crown_width_ft` and `CrownWidthFt` are one heading.
#[derive(Clone, Debug)]
pub(crate) struct Heading {
    /// In lower case, with nothing between its words.
    pub name: String,
    pub unit_m: Option<f64>,
}

impl Heading {
    pub fn new(text: &str) -> Self {
        let mut spaced = String::new();
        for (before, letter) in " ".chars().chain(text.chars()).zip(text.chars()) {
            spaced.extend((before.is_lowercase() && letter.is_uppercase()).then_some(' '));
            spaced.extend(letter.to_lowercase());
        }
        let mut words: Vec<_> =
            spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let unit_m = words.last().and_then(|word| unit_m(word)).filter(|_| words.len() > 1);
        if unit_m.is_some() {
            words.pop();
            words.pop_if(|word| *word == "in");
        }
        Self { name: words.concat(), unit_m }
    }
}

/// `unit_m` serves where the text names no unit. `None` is for a length that was not measured.
pub(crate) fn length_m(text: &str, usual_m: f64) -> Result<Option<f64>, String> {
    let fault = || format!("{text:.40?} is not a length");
    let (mut rest, mut sum_m) = (text.trim(), 0.0);
    match number(rest.as_bytes()) {
        _ if ["", "-", "–", ".", "?"].contains(&rest) => return Ok(None),
        Some(value) if value.is_nan() || UNMEASURED.contains(&value) => return Ok(None),
        Some(value) => {
            return Some(value * usual_m).filter(|metres| *metres > 0.0).ok_or_else(fault).map(Some);
        }
        None => {}
    }
    // As in `12 m`, or OpenStreetMap's `7'4"`.
    while !rest.is_empty() {
        let is_of_number = |c: char| c.is_ascii_digit() || ".,".contains(c);
        let (digits, after) = rest.split_at(rest.find(|c| !is_of_number(c)).ok_or_else(fault)?);
        let (unit, after) = after.split_at(after.find(|c: char| c.is_ascii_digit()).unwrap_or(after.len()));
        let unit_m = unit_m(unit.trim().trim_end_matches('.').to_lowercase().as_str());
        sum_m +=
            number(digits.as_bytes()).zip(unit_m).map(|(value, unit_m)| value * unit_m).ok_or_else(fault)?;
        rest = after;
    }
    Ok(Some(sum_m).filter(|metres| *metres > 0.0))
}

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
        names.iter().find_map(|name| self.0.iter().find(|(heading, _)| heading.name == *name))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_length_is_the_same_however_it_is_written() {
        for text in [
            "3.048", "3,048", "3.048 m", "3.048M", "304.8 cm", "10 ft", "10'", "9'12\"", "10 feet", "120 in.",
        ] {
            assert!((length_m(text, 1.0).unwrap().unwrap() - 3.048).abs() < 1e-9, "{text}");
        }
        for text in ["", "NA", "-", "0", "-9999", "null"] {
            assert_eq!(length_m(text, 1.0), Ok(None), "{text}");
        }
        for text in ["tall", "3 storeys", "-4", "3;4", "1O", "m", "3 m 4"] {
            assert!(length_m(text, 1.0).is_err(), "{text}");
        }
    }

    #[test]
    fn a_heading_is_the_same_however_it_is_written() {
        for text in
            ["Crown width (ft)", "crown_width_ft", "CrownWidthFt", "CROWN-WIDTH [FEET]", "crown width in ft"]
        {
            let Heading { name, unit_m } = Heading::new(text);
            assert_eq!((name.as_str(), unit_m), ("crownwidth", Some(FOOT_M)), "{text}");
        }
    }
}

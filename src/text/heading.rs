//! Matches the names of columns and properties however they are spelled, and parses lengths with units.

use super::number;
use crate::units::unit_m;

/// A shapefile truncates the names of its fields to this many bytes.
const SHAPEFILE_NAME_BYTES: usize = 10;
/// Numbers that stand for a missing measurement. `number` knows the words that do, such as `NA`.
const UNMEASURED: [f64; 5] = [0.0, -1.0, -99.0, -999.0, -9999.0];

/// Whether `word` is `name`, or is `name` without its non-ASCII letters. Text that was not saved as UTF-8
/// loses those letters.
pub(crate) fn spells(word: &str, name: &str) -> bool {
    word == name || word.chars().eq(name.chars().filter(char::is_ascii))
}

/// A normalised column name. `Crown width (ft)`, `crown_width_ft` and `CrownWidthFt` are the same heading.
#[derive(Clone, Debug)]
pub(crate) struct Heading {
    /// The words in lower case, joined with no separator and without the unit.
    pub name: String,
    /// The length in metres of the unit that the heading ends with, if any.
    pub unit_m: Option<f64>,
    /// The leading letters, such as `x` in `x_utm32`.
    pub first_word: String,
    /// The last word before any unit, such as `lat` in `GPS_Lat`.
    pub last_word: String,
    may_be_truncated: bool,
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
        let first_word =
            words.first().and_then(|word| word.split(char::is_numeric).next()).unwrap_or_default();
        Self {
            name: words.concat(),
            unit_m,
            first_word: first_word.to_owned(),
            last_word: words.last().copied().unwrap_or_default().to_owned(),
            may_be_truncated: text.len() == SHAPEFILE_NAME_BYTES,
        }
    }

    /// Whether the heading is `name` as a shapefile truncates it. For example, `stems_per_` matches
    /// `stemsperha`.
    fn is_truncation_of(&self, name: &str) -> bool {
        self.may_be_truncated && self.name.len() >= 7 && name.starts_with(&self.name)
    }

    /// Returns the index of the heading that matches the earliest of `names`. A full match wins over a
    /// truncated one.
    pub fn find<'a>(headings: impl Iterator<Item = &'a Self> + Clone, names: &[&str]) -> Option<usize> {
        let find_by = |matches: fn(&Self, &str) -> bool| {
            names.iter().find_map(|name| headings.clone().position(|heading| matches(heading, name)))
        };
        find_by(|heading, name| spells(&heading.name, name)).or_else(|| find_by(Self::is_truncation_of))
    }
}

/// Parses a positive length, and returns it in metres. A bare number counts in units of `default_unit_m`.
/// Returns `None` if the text says that the length was not measured.
pub(crate) fn length_m(text: &str, default_unit_m: f64) -> Result<Option<f64>, String> {
    let error = || format!("{text:.40?} is not a length");
    let (mut rest, mut sum_m) = (text.trim(), 0.0);
    match number(rest.as_bytes()) {
        _ if ["", "-", "–", ".", "?"].contains(&rest) => return Ok(None),
        Some(value) if value.is_nan() || UNMEASURED.contains(&value) => return Ok(None),
        Some(value) => {
            return Some(value * default_unit_m).filter(|metres| *metres > 0.0).ok_or_else(error).map(Some);
        }
        None => {}
    }
    // Add up pairs of a number and a unit, as in `12 m` or OpenStreetMap's `7'4"`.
    while !rest.is_empty() {
        let is_numeric = |c: char| c.is_ascii_digit() || ".,".contains(c);
        let (digits, after) = rest.split_at(rest.find(|c| !is_numeric(c)).ok_or_else(error)?);
        let (unit, after) = after.split_at(after.find(|c: char| c.is_ascii_digit()).unwrap_or(after.len()));
        let unit_m = unit_m(unit.trim().trim_end_matches('.').to_lowercase().as_str());
        sum_m +=
            number(digits.as_bytes()).zip(unit_m).map(|(value, unit_m)| value * unit_m).ok_or_else(error)?;
        rest = after;
    }
    Ok(Some(sum_m).filter(|metres| *metres > 0.0))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::units::FOOT_M;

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
            let Heading { name, unit_m, .. } = Heading::new(text);
            assert_eq!((name.as_str(), unit_m), ("crownwidth", Some(FOOT_M)), "{text}");
        }
    }
}

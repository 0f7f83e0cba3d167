//! Columns and properties as people name them, and lengths as they write them.

use super::number;
use crate::units::unit_m;

/// A shapefile cuts the names of its fields to this many bytes.
const SHAPEFILE_NAME_BYTES: usize = 10;
/// What stands for a measure that was not taken, besides the words that `number` knows.
const UNMEASURED: [f64; 5] = [0.0, -1.0, -99.0, -999.0, -9999.0];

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
    /// The letters that it starts with, as `x` of `x_utm32`.
    pub first_word: String,
    /// The word before any unit, as `lat` of `GPS_Lat`.
    pub last_word: String,
    may_be_cut: bool,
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
            may_be_cut: text.len() == SHAPEFILE_NAME_BYTES,
        }
    }

    /// Whether it is what a shapefile leaves of `name`, as `stems_per_` is of `stemsperha`.
    fn is_cut_from(&self, name: &str) -> bool {
        self.may_be_cut && self.name.len() >= 7 && name.starts_with(&self.name)
    }

    /// The column that has the first of `names` that any has.
    pub fn find<'a>(headings: impl Iterator<Item = &'a Self> + Clone, names: &[&str]) -> Option<usize> {
        let by = |is_it: fn(&Self, &str) -> bool| {
            names.iter().find_map(|name| headings.clone().position(|heading| is_it(heading, name)))
        };
        by(|heading, name| spells(&heading.name, name)).or_else(|| by(Self::is_cut_from))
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

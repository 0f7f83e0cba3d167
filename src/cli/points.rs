//! A list of positions, line by line, as people type one or save it from a spreadsheet.

use ridgelight::{Position, Result};

const SEPARATORS: [char; 4] = [';', '\t', ',', ' '];
const NAMES: [&[&str]; 2] = [
    &["x", "east", "easting", "lon", "long", "lng", "longitude"],
    &["y", "north", "northing", "lat", "latitude"],
];

#[derive(Default)]
pub struct Points {
    /// The separator and the columns of X and Y, once a header has named them.
    columns: Option<(char, [usize; 2])>,
    has_begun: bool,
}

impl Points {
    /// `None` for an empty line, a comment, or a title or header before the first position.
    pub fn read(&mut self, line: &str) -> Result<Option<Position>> {
        // A spreadsheet's errors, such as #REF!, start as comments do.
        let is_error = ["!,", "!;", "!\t", "#N/A", "#NAME?"].iter().any(|mark| line.contains(mark));
        if (line.trim_start().starts_with('#') && !is_error) || !line.contains(char::is_alphanumeric) {
            return Ok(None);
        }
        let position = match self.columns {
            Some((separator, columns)) => {
                let fields = fields(line, separator);
                columns.map(|column| fields.get(column).copied().unwrap_or_default()).join(";").parse()
            }
            None => line.trim().trim_end_matches([',', ';']).parse(),
        };
        // A damaged first row still has a field that starts as a number does, where a title has none.
        let has_number = line
            .split([';', '\t', ','])
            .any(|field| field.trim_start_matches([' ', '"', '-']).starts_with(char::is_numeric));
        if position.is_err() && !self.has_begun && !has_number {
            self.columns =
                self.columns.or_else(|| SEPARATORS.into_iter().find_map(|separator| header(line, separator)));
            return Ok(None);
        }
        self.has_begun = true;
        position.map(Some)
    }
}

fn header(line: &str, separator: char) -> Option<(char, [usize; 2])> {
    let line = line.to_lowercase();
    let words: Vec<_> = fields(&line, separator)
        .into_iter()
        .map(|name| name.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default())
        .collect();
    let [x, y] = NAMES.map(|names| words.iter().position(|word| names.contains(word)));
    Some((separator, [x?, y?]))
}

fn fields(line: &str, separator: char) -> Vec<&str> {
    let mut is_quoted = false;
    let parts = line.split(|c| {
        is_quoted ^= c == '"';
        c == separator && !is_quoted
    });
    parts
        .map(|field| field.trim().trim_matches('"'))
        .filter(|field| separator != ' ' || !field.is_empty())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Vec<Position>> {
        let mut points = Points::default();
        text.lines().filter_map(|line| points.read(line).transpose()).collect()
    }

    #[test]
    fn a_header_says_which_columns_are_the_position() {
        for text in [
            "7.5,46",
            "Huts 2024\n\nx y\n7.5   46",
            "name,Lat,Lon\n\"Hut, upper\",46,7.5",
            "Y (m);X (m);note\n46;7,5;\n;;",
        ] {
            assert_eq!(read(text).unwrap(), [Position::Xy(7.5, 46.0)], "{text}");
        }
    }

    #[test]
    fn a_damaged_row_is_not_taken_for_a_title() {
        for text in ["x,y\nn/a,46\n7.5,46", "#REF!,46", "about 7,46", "7.5,46\nthe end", "7.5,46,900"] {
            assert!(read(text).is_err(), "{text}");
        }
    }
}

//! Parses colour tables: rows of a value and a colour, as GIS programs and spreadsheets save them.

use std::path::Path;

use super::color;
use super::color::Rgba;
use crate::Result;
use crate::text::{self, Heading, Rows, SEPARATORS, cells, is_comment, number, read_text};
use crate::units::unit_m;

/// Headings that the value's column may have, the likeliest first.
const VALUE_NAMES: [&str; 20] = [
    "class",
    "value",
    "height",
    "elevation",
    "elev",
    "altitude",
    "z",
    "meters",
    "metres",
    "m",
    "feet",
    "ft",
    "gridcode",
    "code",
    "classid",
    "classvalue",
    "pixelvalue",
    "clccode",
    "quantity",
    "id",
];
const COLOR_NAMES: [&str; 9] =
    ["color", "colour", "hex", "rgb", "rgba", "hexcolor", "colorhex", "colorcode", "hexcode"];
const CHANNEL_NAMES: [[&str; 2]; 4] = [["r", "red"], ["g", "green"], ["b", "blue"], ["a", "alpha"]];

pub(super) struct ColorRow {
    pub line: usize,
    /// A height or a class. NaN marks the colour for no data.
    pub value: f64,
    pub is_percentage: bool,
    pub color: Rgba,
}

/// The columns of a table, as found from its header row.
struct ColorColumns {
    separator: u8,
    /// The columns that may hold the value, the likeliest first, each with its unit in metres.
    values: Vec<(usize, f64)>,
    /// Whether the `values` columns were recognised by their headings.
    is_named: bool,
    /// One column, or one for each channel.
    color: Vec<usize>,
}

pub(super) fn read_file(path: &Path) -> Result<String> {
    read_text(path, 4, "a list of colours")
}

/// Parses a table whose classes are all words. Returns `None` for any other table.
pub(super) fn parse_word_rows(text: &str) -> Option<Vec<(String, Rgba)>> {
    let mut lines = Rows::new(text.as_bytes()).map_while(Result::ok);
    let header = lines.find_map(|line| ColorColumns::from_header(&line.text))?;
    let row = |line: text::Row| {
        let ((name, color), _) = header.split(&line.text, "a class").ok()?;
        Some((name, color::parse(&color)?)).filter(|(name, _)| name.starts_with(char::is_alphabetic))
    };
    lines.map(row).collect::<Option<Vec<_>>>().filter(|rows| !rows.is_empty())
}

/// Parses a table whose values are numbers, skipping titles, comments and empty rows. `what` names the kind
/// of value in messages, as in "a height".
pub(super) fn parse_rows(text: &str, what: &str) -> Result<Vec<ColorRow>, String> {
    let (mut header, mut rows) = (None, Vec::new());
    for row in Rows::new(text.as_bytes()) {
        let text::Row { number: line, ref text } = row.map_err(|error| error.to_string())?;
        if let Some(named) = ColorColumns::from_header(text) {
            header = Some(named);
            continue;
        }
        let row = parse_row(text, header.as_ref(), what, header.is_none() && rows.is_empty());
        let row = row.map_err(|cause| format!("line {line}: {cause}"))?;
        rows.extend(row.map(|row| ColorRow { line, ..row }));
    }
    if rows.is_empty() {
        return Err(format!(
            "none of its lines has {what} and a colour, as `10 34 139 34` and `10,#228b22` do"
        ));
    }
    Ok(rows)
}

/// Parses one line. Returns `None` for a line that was not meant as a row, such as a title.
fn parse_row(
    text: &str,
    header: Option<&ColorColumns>,
    what: &str,
    may_be_title: bool,
) -> Result<Option<ColorRow>, String> {
    let (splits, unit_m): (Vec<_>, _) = match header {
        Some(header) => header.split(text, what).map(|(split, unit_m)| (vec![split], unit_m))?,
        None => {
            let splits = SEPARATORS.iter().map(|&separator| split_value(text, separator));
            (splits.chain([split_value(&text.replace(':', " "), b' ')]).collect(), 1.0)
        }
    };
    let read = |(value, color): &(String, String)| Some((parse_value(value)?, color::parse(color)?));
    let Some(((written, color_text), ((value, is_percentage), color))) =
        splits.iter().find_map(|split| Some((split, read(split)?)))
    else {
        // Publishers' tables list classes, such as no data, with no colour.
        let is_blank =
            header.is_some() && splits[0].1.is_empty() && text.matches('"').count().is_multiple_of(2);
        return explain_bad_row(text, &splits, what, may_be_title)
            .filter(|_| !is_blank)
            .map_or(Ok(None), Err);
    };
    let marks: &[char] = if text.contains(';') { &[',', '.'] } else { &[','] };
    if let Some((whole, part)) =
        written.split_once(marks).filter(|(_, part)| part.len() == 3 && !part.contains('%'))
    {
        return Err(format!(
            "{written} may be {whole}{part} or {whole}.{part}: write it with no mark, or with other than three decimals"
        ));
    }
    if color_text.split_whitespace().take_while(|word| number(word.as_bytes()).is_some()).count() >= 7 {
        return Err(
            "it has two heights and two colours, as in GMT's files: give each a line of its own".to_owned()
        );
    }
    Ok(Some(ColorRow {
        line: 0,
        value: if is_percentage { value } else { value * unit_m },
        is_percentage,
        color,
    }))
}

/// Splits a line into its first non-empty field, which is the value, and the rest, which is the colour.
fn split_value(line: &str, separator: u8) -> (String, String) {
    let mut fields = cells(line, separator).into_iter().skip_while(|field| field.is_empty());
    let value = fields.next().unwrap_or_default().to_owned();
    // A spreadsheet with decimal commas may have added decimals to whole numbers.
    (value, fields.map(without_decimals).collect::<Vec<_>>().join(" "))
}

fn without_decimals(field: &str) -> &str {
    field
        .split_once(',')
        .filter(|(_, part)| part.bytes().all(|digit| digit == b'0'))
        .map_or(field, |(whole, _)| whole)
}

/// Parses a value, and says whether it is a percentage. The words for no data give NaN.
fn parse_value(text: &str) -> Option<(f64, bool)> {
    let bare = text.strip_suffix('%').map(str::trim_end);
    let is_no_data = ["nv", "default", "nan", "nodata"].contains(&text.to_lowercase().as_str());
    let value = if is_no_data {
        f64::NAN
    } else {
        number(bare.unwrap_or(text).as_bytes()).filter(|value| !value.is_nan())?
    };
    Some((value, bare.is_some()))
}

/// Explains why a line failed to parse as a row. Returns `None` if it looks like prose, which is no error.
fn explain_bad_row(
    line: &str,
    splits: &[(String, String)],
    what: &str,
    may_be_title: bool,
) -> Option<String> {
    let is_numeric = |text: &str| text.starts_with(|c: char| c.is_ascii_digit() || c == '#' || c == '-');
    if let Some((value, color)) = splits.iter().find(|(value, _)| parse_value(value).is_some()) {
        let is_year = value.parse().is_ok_and(|year| (1900..2100).contains(&year));
        return (!may_be_title || !is_year || is_numeric(color) || !color.contains(' ')).then(|| match color
            .as_str()
        {
            "" => "it has no colour".to_owned(),
            _ => format!("{color:.40?} is not a colour: write #rrggbb, or red, green and blue from 0 to 255"),
        });
    }
    let is_color = |text: &str| {
        color::parse(text).is_some() && (is_numeric(text) || !text.contains(' ') || !may_be_title)
    };
    let (value, _) = splits.iter().find(|(_, color)| !is_comment(line.as_bytes()) && is_color(color))?;
    Some(format!("{value:.40?} is not {what}"))
}

impl ColorColumns {
    fn from_header(line: &str) -> Option<Self> {
        SEPARATORS.into_iter().find_map(|separator| {
            let fields: Vec<_> = cells(line, separator).iter().map(|field| field.to_lowercase()).collect();
            let bare = |field: &String| {
                Heading::new(field.split(['(', '[']).next().unwrap_or_default())
                    .name
                    .replace(char::is_numeric, "")
            };
            let names: Vec<_> = fields.iter().map(bare).collect();
            let columns_of = |known: &[&str]| -> Vec<_> {
                known.iter().filter_map(|known| names.iter().position(|name| name == known)).collect()
            };
            let channels: Vec<_> =
                CHANNEL_NAMES.iter().map_while(|known| columns_of(known).first().copied()).collect();
            let color = if channels.len() >= 3 { channels } else { vec![*columns_of(&COLOR_NAMES).first()?] };
            // In a line separated by spaces, these words may just be part of a title. A data row may also
            // have one as its label.
            let is_title =
                separator == b' ' && (names.len() > color.len() + 2 || line.trim_start().starts_with('#'));
            let known = columns_of(&VALUE_NAMES);
            if is_title
                || names.len() == color.len()
                || fields.iter().any(|field| parse_value(field).is_some())
                || (known.is_empty() && separator == b' ')
            {
                return None;
            }
            let is_named = !known.is_empty();
            let columns = if is_named {
                known
            } else {
                (0..names.len()).filter(|n| !color.contains(n) && !names[*n].is_empty()).collect()
            };
            let unit_of = |name: &String| {
                name.split(|c: char| !c.is_alphabetic()).filter(|word| *word != "in").find_map(unit_m)
            };
            let values: Vec<_> =
                columns.into_iter().map(|column| (column, unit_of(&fields[column]).unwrap_or(1.0))).collect();
            (!values.is_empty()).then_some(Self { separator, values, is_named, color })
        })
    }

    /// Splits a row into its value and its colour. Also returns the value's unit in metres.
    fn split(&self, line: &str, what: &str) -> Result<((String, String), f64), String> {
        let fields = cells(line, self.separator);
        let field = |column: usize| fields.get(column).copied().unwrap_or_default();
        let mut numeric = self.values.iter().filter(|(column, _)| parse_value(field(*column)).is_some());
        let (value, unit_m) = *numeric.next().unwrap_or(&self.values[0]);
        if !self.is_named && numeric.next().is_some() {
            return Err(format!("more than one of its columns could be {what}: name the right one `value`"));
        }
        // A colour's three numbers may have been left unquoted, and so spill into the next columns.
        let columns: Vec<_> = match self.color[..] {
            [only]
                if only > value
                    && color::parse(field(only)).is_none()
                    && number(field(only + 1).as_bytes()).is_some() =>
            {
                (only..fields.len()).collect()
            }
            _ => self.color.clone(),
        };
        let color: Vec<_> = columns.into_iter().map(|column| without_decimals(field(column))).collect();
        Ok(((field(value).to_owned(), color.join(" ").trim().to_owned()), unit_m))
    }
}

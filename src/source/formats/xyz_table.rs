//! Parses rows of X, Y and height in delimited text, after detecting the separator, the columns and the first
//! row of data.

use super::text::{self, ChunkError};
use crate::geo::PositionColumns;
use crate::text::{Heading, SEPARATORS, decimal_mark, is_comment, is_rule, number, plain_number};
use crate::units::unit_m;

/// Only this many columns of a row are looked at.
const MAX_COLUMNS: usize = 32;

#[rustfmt::skip]
const HEIGHT_NAMES: [&str; 14] = [
    "z", "h", "height", "elev", "elevation", "alt", "altitude", "value", "höhe", "hoehe", "zcoord", "pointz", "gridcode", "dem",
];
const DEPTH_NAMES: [&str; 2] = ["depth", "tiefe"];

/// The layout of an XYZ file.
pub(super) struct XyzTable {
    /// The byte offset of the first row of data.
    pub start: usize,
    separator: u8,
    /// The columns of X, Y and height.
    columns: [usize; 3],
    /// How many columns a row may fill.
    width: usize,
    /// The header line, which recurs in concatenated files.
    header: Vec<u8>,
    /// Metres in the unit of height, if the header or a row of units under it names a unit.
    pub height_unit_m: Option<f64>,
    /// Whether the header names the values as depths, and the first of them is not negative.
    pub has_depths: bool,
}

#[derive(Clone, Copy)]
pub(super) struct XyzPoint {
    pub x: f64,
    pub y: f64,
    pub value: f32,
}

type Fields<'a> = [&'a [u8]; MAX_COLUMNS];

/// Splits a line into `fields`, and returns their number without any empty ones at the end.
#[inline]
fn split<'a>(line: &'a [u8], separator: u8, fields: &mut Fields<'a>) -> usize {
    let mut filled = 0;
    for (index, field) in crate::text::split(line, separator).enumerate() {
        if let Some(slot) = fields.get_mut(index) {
            *slot = field;
        }
        filled = if field.is_empty() { filled } else { index + 1 };
    }
    filled
}

fn fields_of(line: &[u8], separator: u8) -> Vec<&[u8]> {
    let mut fields: Fields = [b""; MAX_COLUMNS];
    let filled = split(line, separator, &mut fields);
    fields[..filled.min(MAX_COLUMNS)].to_vec()
}

/// Returns the columns of X, Y and height, if `fields` is a header that names them. With only three columns,
/// the names of X and Y are enough.
fn named_columns(fields: &[&[u8]]) -> Option<[usize; 3]> {
    let headings: Vec<_> = fields.iter().map(|field| Heading::new(&String::from_utf8_lossy(field))).collect();
    let [x, y] = PositionColumns::find(&headings, false)?.xy;
    let is_height = |heading: &Heading| {
        [&heading.name, &heading.first_word].iter().any(|name| HEIGHT_NAMES.contains(&name.as_str()))
    };
    let is_depth = |heading: &Heading| DEPTH_NAMES.contains(&heading.first_word.as_str());
    let z = headings.iter().position(is_height).or_else(|| headings.iter().position(is_depth));
    Some([x, y, z.or((fields.len() == 3).then(|| 3 - x - y))?])
}

impl XyzTable {
    /// Detects the layout from the start of a file. It skips titles, comments and a header, up to the first
    /// row that holds a position.
    pub fn find(head: &[u8]) -> Option<Result<Self, ChunkError>> {
        let lines: Vec<_> =
            text::lines(head).filter(|(_, line)| line.iter().any(u8::is_ascii_alphanumeric)).collect();
        let mut tries = (1..=lines.len()).flat_map(|count| SEPARATORS.map(|separator| (count, separator)));
        tries.find_map(|(count, separator)| Self::starting_at_last(&lines[..count], separator))
    }

    /// Tries the last of `lines` as the first row of data. Each line comes with its byte offset.
    fn starting_at_last(lines: &[(usize, &[u8])], separator: u8) -> Option<Result<Self, ChunkError>> {
        let (&(start, line), above) = lines.split_last()?;
        let row = fields_of(line, separator);
        // A table saved from a spreadsheet may start with empty columns.
        let indent = row.iter().take_while(|field| field.is_empty()).count();
        let named = above.iter().rev().take(3).find_map(|&(_, line)| {
            // A comment marker before the names is not a column.
            let names: Vec<_> = fields_of(line, separator)
                .into_iter()
                .skip_while(|name| matches!(*name, b"#" | b"//" | b"%"))
                .collect();
            let columns = named_columns(&names)?;
            Some(((columns, names.len(), line), String::from_utf8_lossy(names[columns[2]])))
        });
        let (named, height_name) = named.unzip();
        let height_name = Heading::new(&height_name.unwrap_or_default());
        let unit_under_header = || {
            let cell = *fields_of(above.last()?.1, separator).get(named?.0[2])?;
            unit_m(String::from_utf8_lossy(cell).trim_matches(['(', ')', '[', ']']))
        };
        let height_unit_m = height_name.unit_m.or_else(unit_under_header);
        let unnamed =
            ([indent, indent + 1, indent + 2], indent + 3, above.last().map_or(&b""[..], |(_, line)| line));
        let (columns, width, header) = named.unwrap_or(unnamed);
        let number =
            |row: &[&[u8]], axis: usize| number(row.get(columns[axis])?).filter(|number| number.is_finite());
        let position = [number(&row, 0)?, number(&row, 1)?];

        // If the row above is like this one except for a damaged X or Y, it is damaged data and not a title.
        let is_damaged = |(_, line): &&(usize, &[u8])| {
            let other = fields_of(line, separator);
            let is_near = |axis: usize| {
                number(&other, axis)
                    .is_some_and(|value| (value - position[axis]).abs() <= 0.1 * position[axis].abs())
            };
            other.len() == row.len() && (is_near(0) || is_near(1)) && number(&other, 2).is_some()
        };
        let (start, line) = above.last().filter(is_damaged).copied().unwrap_or((start, line));
        let header = if header == line { Vec::new() } else { header.trim_ascii().to_vec() };
        let has_depths = DEPTH_NAMES.contains(&height_name.first_word.as_str())
            && number(&row, 2).is_none_or(|depth| depth >= 0.0);
        let table = Self { start, separator, columns, width, header, height_unit_m, has_depths };
        Some(table.parse(line).map(|_| table).map_err(|(_, cause)| (start, cause)))
    }

    /// Parses a chunk of whole lines, skipping empty lines and comments.
    pub fn parse(&self, chunk: &[u8]) -> Result<Vec<XyzPoint>, ChunkError> {
        let mut fields: Fields = [b""; MAX_COLUMNS];
        let mut points = Vec::with_capacity(chunk.len() / 16);
        let mut rest = chunk;
        while !rest.is_empty() {
            if let Some((point, after)) = self.parse_plain_row(rest) {
                points.push(point);
                rest = after;
                continue;
            }
            let offset = chunk.len() - rest.len();
            let line = &rest[..memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())];
            rest = rest.get(line.len() + 1..).unwrap_or_default();
            let filled = split(line, self.separator, &mut fields);
            let field = |axis: usize| {
                if self.columns[axis] < filled.min(MAX_COLUMNS) { fields[self.columns[axis]] } else { b"" }
            };
            match self.point([field(0), field(1), field(2)], filled, line) {
                Ok(point) => points.push(point),
                Err(_) if self.is_skippable(line) => {}
                Err(cause) => return Err((offset, cause)),
            }
        }
        Ok(points)
    }

    /// The fast path for a row of three plain numbers, which nearly every row is. Returns the point and the
    /// text after the row.
    #[inline]
    fn parse_plain_row<'a>(&self, text: &'a [u8]) -> Option<(XyzPoint, &'a [u8])> {
        let (first, rest) = plain_number(text)?;
        let (second, rest) = plain_number(rest.strip_prefix(&[self.separator])?)?;
        let (third, rest) = plain_number(rest.strip_prefix(&[self.separator])?)?;
        let ([b'\r', b'\n', rest @ ..] | [b'\n' | b'\r', rest @ ..]) = rest else { return None };
        let number = |axis: usize| [first, second, third].get(self.columns[axis]).copied();
        Some((XyzPoint { x: number(0)?, y: number(1)?, value: number(2)? as f32 }, rest))
            .filter(|_| (first + second + third).is_finite())
    }

    fn point(&self, [x, y, z]: [&[u8]; 3], filled: usize, line: &[u8]) -> Result<XyzPoint, String> {
        if filled > self.width {
            return Err(format!(
                "it has {filled} columns, not {}; for more than three, a header must name x, y and z",
                self.width
            ));
        }
        // An empty height means no data only if the separator before it shows that the row was not truncated.
        let is_gap = z.is_empty()
            && self.separator != b' '
            && line.iter().filter(|&&byte| byte == self.separator).count() >= self.columns[2];
        let number = |field: &[u8]| {
            number(field).ok_or_else(|| match field {
                [] => "it has too few columns for X, Y and a height".to_owned(),
                _ => format!("{} is not a number", text::quoted(field)),
            })
        };
        let point = XyzPoint {
            x: number(x)?,
            y: number(y)?,
            value: if is_gap { f32::NAN } else { number(z)? as f32 },
        };
        if !(point.x.is_finite() && point.y.is_finite()) {
            return Err("its X or Y is missing".to_owned());
        }
        let marks = [x, y, z].map(decimal_mark);
        if marks.contains(&Some(b',')) && marks.contains(&Some(b'.')) {
            return Err("its numbers disagree on whether a comma or a point is the decimal mark".to_owned());
        }
        Ok(point)
    }

    #[cold]
    fn is_skippable(&self, line: &[u8]) -> bool {
        is_rule(line) || is_comment(line) || line.trim_ascii() == self.header
    }
}

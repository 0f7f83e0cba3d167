//! Rows of a value and a colour, as GIS programs write them and as spreadsheets save them.

use std::path::Path;

use super::color;
use super::color::Rgba;
use crate::Result;
use crate::text::{self, Heading, Rows, SEPARATORS, cells, is_comment, number, read_text};
use crate::units::unit_m;

/// The likeliest first.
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

pub(super) struct Row {
    pub line: usize,
    /// NaN is for no data.
    pub value: f64,
    pub is_percentage: bool,
    pub color: Rgba,
}

/// What a row of names says of the rows under it.
struct ColorColumns {
    separator: u8,
    /// The columns that may hold the value, the likeliest first, each with the metres in its unit.
    values: Vec<(usize, f64)>,
    /// Whether those have names that are known.
    is_named: bool,
    /// One column, or one for each channel.
    color: Vec<usize>,
}

pub(super) fn text_of(path: &Path) -> Result<String> {
    read_text(path, 4, "a list of colours")
}

/// The rows of a table whose classes are all words.
pub(super) fn named_rows(text: &str) -> Option<Vec<(String, Rgba)>> {
    let mut lines = Rows::new(text.as_bytes()).map_while(Result::ok);
    let header = lines.find_map(|line| ColorColumns::of(&line.text))?;
    let row = |line: text::Row| {
        let ((name, color), _) = header.cut(&line.text, "a class").ok()?;
        Some((name, color::parse(&color)?)).filter(|(name, _)| name.starts_with(char::is_alphabetic))
    };
    lines.map(row).collect::<Option<Vec<_>>>().filter(|rows| !rows.is_empty())
}

/// `what` is the kind of value, as in "a height". Titles, comments and empty rows are passed over.
pub(super) fn rows(text: &str, what: &str) -> Result<Vec<Row>, String> {
    let (mut header, mut rows) = (None, Vec::new());
    for row in Rows::new(text.as_bytes()) {
        let text::Row { number: line, ref text } = row.map_err(|error| error.to_string())?;
        if let Some(named) = ColorColumns::of(text) {
            header = Some(named);
            continue;
        }
        let row = row_of(text, header.as_ref(), what, header.is_none() && rows.is_empty());
        let row = row.map_err(|fault| format!("line {line}: {fault}"))?;
        rows.extend(row.map(|row| Row { line, ..row }));
    }
    if rows.is_empty() {
        return Err(format!(
            "none of its lines has {what} and a colour, as `10 34 139 34` and `10,#228b22` do"
        ));
    }
    Ok(rows)
}

/// `None` for a line that was not meant as a row.
fn row_of(
    text: &str,
    header: Option<&ColorColumns>,
    what: &str,
    may_be_title: bool,
) -> Result<Option<Row>, String> {
    let (cuts, unit_m): (Vec<_>, _) = match header {
        Some(header) => header.cut(text, what).map(|(cut, unit_m)| (vec![cut], unit_m))?,
        None => {
            let cuts = SEPARATORS.iter().map(|&separator| cut(text, separator));
            (cuts.chain([cut(&text.replace(':', " "), b' ')]).collect(), 1.0)
        }
    };
    let read = |(value, color): &(String, String)| Some((value_of(value)?, color::parse(color)?));
    let Some(((written, color_text), ((value, is_percentage), color))) =
        cuts.iter().find_map(|cut| Some((cut, read(cut)?)))
    else {
        // Publishers' tables list classes, such as no data, with no colour.
        let is_blank =
            header.is_some() && cuts[0].1.is_empty() && text.matches('"').count().is_multiple_of(2);
        return fault_of(text, &cuts, what, may_be_title).filter(|_| !is_blank).map_or(Ok(None), Err);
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
    Ok(Some(Row { line: 0, value: if is_percentage { value } else { value * unit_m }, is_percentage, color }))
}

/// The first field that is filled, and all after it.
fn cut(line: &str, separator: u8) -> (String, String) {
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

fn value_of(text: &str) -> Option<(f64, bool)> {
    let bare = text.strip_suffix('%').map(str::trim_end);
    let is_no_data = ["nv", "default", "nan", "nodata"].contains(&text.to_lowercase().as_str());
    let value = if is_no_data {
        f64::NAN
    } else {
        number(bare.unwrap_or(text).as_bytes()).filter(|value| !value.is_nan())?
    };
    Some((value, bare.is_some()))
}

/// Why a line that was meant as a row is none. Prose has no fault.
fn fault_of(line: &str, cuts: &[(String, String)], what: &str, may_be_title: bool) -> Option<String> {
    let is_numeric = |text: &str| text.starts_with(|c: char| c.is_ascii_digit() || c == '#' || c == '-');
    if let Some((value, color)) = cuts.iter().find(|(value, _)| value_of(value).is_some()) {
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
    let (value, _) = cuts.iter().find(|(_, color)| !is_comment(line.as_bytes()) && is_color(color))?;
    Some(format!("{value:.40?} is not {what}"))
}

impl ColorColumns {
    fn of(line: &str) -> Option<Self> {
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
            // In a line parted by spaces, these words may as well be a title's. A row may have one as its label.
            let is_title =
                separator == b' ' && (names.len() > color.len() + 2 || line.trim_start().starts_with('#'));
            let known = columns_of(&VALUE_NAMES);
            if is_title
                || names.len() == color.len()
                || fields.iter().any(|field| value_of(field).is_some())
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

    /// A row's value and its colour, and the metres in the value's unit.
    fn cut(&self, line: &str, what: &str) -> Result<((String, String), f64), String> {
        let fields = cells(line, self.separator);
        let field = |column: usize| fields.get(column).copied().unwrap_or_default();
        let mut numeric = self.values.iter().filter(|(column, _)| value_of(field(*column)).is_some());
        let (value, unit_m) = *numeric.next().unwrap_or(&self.values[0]);
        if !self.is_named && numeric.next().is_some() {
            return Err(format!("more than one of its columns could be {what}: name the right one `value`"));
        }
        // Three numbers under one name may have been left unquoted.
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

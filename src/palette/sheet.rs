//! Rows of a value and a colour, as GIS programs write them and as spreadsheets save them.

use std::io::Read;
use std::path::Path;

use super::color;
use crate::source::{Rgba, SEPARATORS, fields_of, number};
use crate::{Error, Result};

const MOST_BYTES: u64 = 4 << 20;

const VALUE_NAMES: [&str; 15] = [
    "class",
    "value",
    "height",
    "elevation",
    "elev",
    "altitude",
    "z",
    "gridcode",
    "code",
    "classid",
    "classvalue",
    "pixelvalue",
    "clccode",
    "id",
    "quantity",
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
struct Header {
    separator: u8,
    value: usize,
    /// One column, or one for each channel.
    color: Vec<usize>,
}

pub(super) fn text_of(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| {
            encoding_rs_io::DecodeReaderBytes::new(file).take(MOST_BYTES + 1).read_to_end(&mut bytes)
        })
        .map_err(|error| Error::read(path, error))?;
    if bytes.len() as u64 > MOST_BYTES {
        return Err(Error::read(path, "it is over 4 MiB, which is the limit for a list of colours"));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// `what` is the kind of value, as in "a height". Titles, comments and empty rows are passed over.
pub(super) fn rows(text: &str, what: &str) -> Result<Vec<Row>, String> {
    let (mut header, mut rows) = (None, Vec::new());
    for (line, text) in (1..).zip(text.replace("\r\n", "\n").split(['\n', '\r'])) {
        if let Some(named) = Header::of(text) {
            header = Some(named);
            continue;
        }
        let cuts: Vec<_> = match &header {
            Some(header) => vec![header.cut(text)],
            None => SEPARATORS
                .iter()
                .map(|&separator| cut(text, separator))
                .chain([cut(&text.replace(':', " "), b' ')])
                .collect(),
        };
        let read = |(value, color): &(String, String)| Some((value_of(value)?, color::parse(color)?));
        if let Some((cut, ((value, is_percentage), color))) =
            cuts.iter().find_map(|cut| Some((cut, read(cut)?)))
        {
            if let Some((whole, part)) =
                cut.0.split_once(',').filter(|(_, part)| part.len() == 3 && !part.contains('%'))
            {
                return Err(format!(
                    "line {line}: {} may be {whole}{part} or {whole}.{part}: write one of those",
                    cut.0
                ));
            }
            rows.push(Row { line, value, is_percentage, color });
        } else if let Some(fault) = fault_of(text, &cuts, what, rows.is_empty()) {
            return Err(format!("line {line}: {fault}"));
        }
    }
    if rows.is_empty() {
        return Err(format!(
            "none of its lines has {what} and a colour, as `10 34 139 34` and `10,#228b22` do"
        ));
    }
    Ok(rows)
}

fn texts_of(line: &str, separator: u8) -> Vec<String> {
    fields_of(line.as_bytes(), separator)
        .into_iter()
        .map(|field| String::from_utf8_lossy(field).into_owned())
        .collect()
}

/// The first field that is filled, and all after it.
fn cut(line: &str, separator: u8) -> (String, String) {
    let mut fields = texts_of(line, separator).into_iter().skip_while(String::is_empty);
    let value = fields.next().unwrap_or_default();
    // A spreadsheet with decimal commas may have added decimals to whole numbers.
    (value, fields.map(|field| without_decimals(&field).to_owned()).collect::<Vec<_>>().join(" "))
}

fn without_decimals(field: &str) -> &str {
    field
        .split_once(',')
        .filter(|(_, part)| part.bytes().all(|digit| digit == b'0'))
        .map_or(field, |(whole, _)| whole)
}

fn value_of(text: &str) -> Option<(f64, bool)> {
    let bare = text.strip_suffix('%').map(str::trim_end);
    let is_no_data = ["nv", "default"].contains(&text.to_lowercase().as_str());
    let value = if is_no_data { f64::NAN } else { number(bare.unwrap_or(text).as_bytes())? };
    Some((value, bare.is_some()))
}

/// Why a line that was meant as a row is none. Prose has no fault.
fn fault_of(line: &str, cuts: &[(String, String)], what: &str, is_above_rows: bool) -> Option<String> {
    let is_numeric = |text: &str| text.starts_with(|c: char| c.is_ascii_digit() || c == '#' || c == '-');
    if let Some((_, color)) = cuts.iter().find(|(value, _)| value_of(value).is_some()) {
        let is_title = is_above_rows && !is_numeric(color) && color.split(' ').count() > 1;
        return (!is_title).then(|| match color.as_str() {
            "" => "it has no colour".to_owned(),
            _ => format!("{color:.40?} is not a colour: write #rrggbb, or red, green and blue from 0 to 255"),
        });
    }
    // A spreadsheet's errors, such as #REF!, start as comments do.
    let is_comment = |value: &str| line.trim_start().starts_with(['#', '/']) && !value.ends_with(['!', '?']);
    let (value, _) = cuts
        .iter()
        .find(|(value, color)| !is_comment(value) && is_numeric(color) && color::parse(color).is_some())?;
    Some(format!("{value:.40?} is not {what}"))
}

impl Header {
    fn of(line: &str) -> Option<Self> {
        SEPARATORS.into_iter().find_map(|separator| {
            let bare = |field: &String| {
                let unit_free = field.split(['(', '[']).next().unwrap_or_default();
                unit_free.to_lowercase().replace(|c: char| !c.is_alphabetic(), "")
            };
            let names: Vec<_> = texts_of(line, separator).iter().map(bare).collect();
            let find =
                |known: &[&str]| known.iter().find_map(|known| names.iter().position(|name| name == known));
            let channels: Vec<_> = CHANNEL_NAMES.iter().map_while(|known| find(known)).collect();
            let color = if channels.len() >= 3 { channels } else { vec![find(&COLOR_NAMES)?] };
            // In a line parted by spaces, these words may as well be a title's.
            let is_sure =
                separator != b' ' || (names.len() <= color.len() + 2 && !line.trim_start().starts_with('#'));
            Some(Self { separator, value: find(&VALUE_NAMES)?, color }).filter(|_| is_sure)
        })
    }

    fn cut(&self, line: &str) -> (String, String) {
        let fields = texts_of(line, self.separator);
        let field = |column: usize| fields.get(column).map_or("", String::as_str);
        // Three numbers under one name may have been left unquoted.
        let columns: Vec<_> = match self.color[..] {
            [only] if only > self.value && color::parse(field(only)).is_none() => {
                (only..fields.len()).collect()
            }
            _ => self.color.clone(),
        };
        let color: Vec<_> = columns.into_iter().map(|column| without_decimals(field(column))).collect();
        (field(self.value).to_owned(), color.join(" ").trim().to_owned())
    }
}

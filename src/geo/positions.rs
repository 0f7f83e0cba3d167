//! Reads positions from tables: finds the columns that hold them, and parses a list that was typed or saved
//! from a spreadsheet.

use glam::DVec2;

use super::Position;
use super::place::parse_position;
use crate::text::{Heading, Row, SEPARATORS, cells, is_comment, number};
use crate::{Error, Result};

/// Column names for longitude and for latitude, with the likeliest first.
const DEGREE_NAMES: [&[&str]; 2] = [
    &["lon", "long", "lng", "longitude", "longitud", "longitudine", "länge", "laenge", "längengrad"],
    &["lat", "latitude", "latitud", "latitudine", "breite", "breitengrad"],
];
#[rustfmt::skip]
const XY_NAMES: [&[&str]; 2] = [
    &[
        "x", "easting", "east", "e", "xcoord", "xcoordinate", "coordx", "posx", "xpos", "pointx", "treex", "utmx", "xutm",
        "utme", "rechtswert", "ostwert",
    ],
    &[
        "y", "northing", "north", "n", "ycoord", "ycoordinate", "coordy", "posy", "ypos", "pointy", "treey", "utmy", "yutm",
        "utmn", "hochwert", "nordwert",
    ],
];

/// The columns of a table that hold its positions.
#[derive(Clone, Copy)]
pub(crate) struct PositionColumns {
    pub xy: [usize; 2],
    /// Whether the columns are named as longitude and latitude.
    pub is_in_degrees: bool,
}

impl PositionColumns {
    /// Finds the position columns among `headings`. A table may have both degrees and X,Y, and
    /// `prefers_degrees` then chooses. Degrees need no stated CRS, but are of use only on a terrain that has
    /// one.
    pub fn find(headings: &[Heading], prefers_degrees: bool) -> Option<Self> {
        let column = |names: &[&str], is_in_degrees: bool| {
            let by_word = |word_of: fn(&Heading) -> &str| {
                names.iter().find_map(|name| headings.iter().position(|heading| word_of(heading) == *name))
            };
            Heading::find(headings.iter(), names)
                .or_else(|| by_word(|heading| &heading.first_word))
                // Match names such as `GPS_Lat`. Too many other headings end in a name for X or Y.
                .or_else(|| by_word(|heading| &heading.last_word).filter(|_| is_in_degrees))
        };
        let pair = |[x, y]: [&[&str]; 2], is_in_degrees| {
            let xy = [column(x, is_in_degrees)?, column(y, is_in_degrees)?];
            (xy[0] != xy[1]).then_some(Self { xy, is_in_degrees })
        };
        let (degrees, xy) = (pair(DEGREE_NAMES, true), pair(XY_NAMES, false));
        // "Länge" and "Breite" also mean length and width, so X and Y win over them.
        let is_certain = |columns: Self| headings[columns.xy[1]].last_word != "breite";
        if prefers_degrees && degrees.is_some_and(is_certain) { degrees.or(xy) } else { xy.or(degrees) }
    }

    /// Parses the position in `row`. Returns `None` if a cell is empty, or says that there is no value.
    pub fn read(self, row: &[&str]) -> Result<Option<Position>, String> {
        let [x, y] = self.xy.map(|column| row.get(column).copied().unwrap_or_default());
        let is_missing = |cell: &str| cell.is_empty() || number(cell.as_bytes()).is_some_and(f64::is_nan);
        match parse_position(x, y) {
            Some(Position::Xy(lon, lat)) if self.is_in_degrees && is_lon_lat(DVec2::new(lon, lat)) => {
                Ok(Some(Position::LonLat(lon, lat)))
            }
            None if ![x, y].into_iter().any(is_missing) => {
                Err(format!("{x:.40?} and {y:.40?} are not a position"))
            }
            read => Ok(read),
        }
    }
}

fn is_lon_lat(degrees: DVec2) -> bool {
    degrees.abs().cmple(DVec2::new(360.0, 90.0)).all()
}

fn headings_in(row: &str, separator: u8) -> Vec<Heading> {
    cells(row.trim_start_matches('#'), separator).into_iter().map(Heading::new).collect()
}

/// Reads a list of positions row by row.
pub(crate) struct PositionList {
    has_crs: bool,
    /// The current header's separator, its number of columns, and its position columns.
    header: Option<(u8, usize, PositionColumns)>,
    headings: Vec<Heading>,
    has_seen_data: bool,
}

impl PositionList {
    /// `has_crs` is whether the terrain has a CRS. If not, columns named as degrees are read as X and Y.
    pub fn new(has_crs: bool) -> Self {
        Self { has_crs, header: None, headings: Vec::new(), has_seen_data: false }
    }

    /// Parses the next row. Returns `None` for a comment, a title or a header.
    pub fn read(&mut self, Row { number, text }: &Row) -> Result<Option<Position>> {
        let read = match self.header {
            Some(header) => self.parse_data_row(header, text),
            None => {
                text.trim().trim_end_matches([',', ';']).parse().map_err(|error: Error| error.to_string())
            }
        };
        let Err(cause) = read else {
            self.has_seen_data = true;
            return Ok(read.ok());
        };
        let is_comment = is_comment(text.as_bytes());
        // A damaged first row still has a cell that starts like a number, and a title has none.
        let has_number = (text.split([';', '\t', ',', '|']))
            .any(|cell| cell.trim_start_matches([' ', '"', '-']).starts_with(char::is_numeric));
        // A comment can be a header only before the data, and only if it does not read as a sentence.
        let is_header = |&(separator, _, columns): &(u8, usize, PositionColumns)| {
            !is_comment || (!self.has_seen_data && (separator != b' ' || columns.xy[0] + columns.xy[1] == 1))
        };
        // A row of units such as `degrees_north` would otherwise pass for a header that names Y.
        let has_units =
            self.header.is_some() && text.trim_start_matches('"').to_lowercase().starts_with("deg");
        // Concatenated files have one header each, so a header may come at any row.
        if let Some(header) =
            self.parse_header(text).filter(|header| !has_number && !has_units && is_header(header))
        {
            self.header = Some(header);
            self.headings = headings_in(text, header.0);
        } else if !is_comment && (self.has_seen_data || has_number || self.is_data(text)) {
            return Err(Error::Invalid(format!("line {number}: {cause}")));
        }
        Ok(None)
    }

    /// Returns the name in the row that was just read. It is in the column with the earliest of `names`, or
    /// else in the first column, unless that is part of the position.
    pub fn name_in(&self, row: &Row, names: &[&str]) -> Option<String> {
        let (separator, _, columns) = self.header?;
        let column = Heading::find(self.headings.iter(), names)
            .or_else(|| self.headings.iter().position(|heading| heading.last_word == "name"))
            .or(Some(0).filter(|first| !columns.xy.contains(first)))?;
        cells(&row.text, separator)
            .get(column)
            .filter(|name| !name.is_empty())
            .map(|name| name.replace("\"\"", "\""))
    }

    /// Whether a row before the first position was meant as data, and not as a title or a row of units.
    fn is_data(&self, row: &str) -> bool {
        let ends_in_numbers =
            row.split_whitespace().rev().take_while(|word| number(word.as_bytes()).is_some());
        let lacks_position = |(separator, _, columns): (u8, usize, PositionColumns)| {
            columns.read(&cells(row, separator)) == Ok(None)
        };
        ends_in_numbers.count() >= 2 || self.header.is_some_and(lacks_position)
    }

    fn parse_header(&self, row: &str) -> Option<(u8, usize, PositionColumns)> {
        SEPARATORS.into_iter().find_map(|separator| {
            let headings = headings_in(row, separator);
            Some((separator, headings.len(), PositionColumns::find(&headings, self.has_crs)?))
        })
    }

    fn parse_data_row(
        &self,
        (separator, names, columns): (u8, usize, PositionColumns),
        row: &str,
    ) -> Result<Position, String> {
        let row = cells(row, separator);
        let is_digits = |cell: &&str| cell.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit());
        // Unquoted commas in numbers such as 138,000 or 7,5 split them into extra cells.
        let has_split_number =
            separator == b',' && row.get(columns.xy[0].min(columns.xy[1])).is_some_and(is_digits);
        if row.len() > names
            && (has_split_number || (separator == b' ' && row[names..].iter().all(is_digits)))
        {
            return Err(format!("it has {} columns, and the header {names}", row.len()));
        }
        let columns = PositionColumns { is_in_degrees: columns.is_in_degrees && self.has_crs, ..columns };
        columns.read(&row)?.ok_or_else(|| "its position is missing".to_owned())
    }
}

//! Positions in tables: which columns hold them, and a list of them as people type one or save it from a spreadsheet.

use glam::DVec2;

use super::Position;
use super::place::position;
use crate::text::{Heading, Row, SEPARATORS, cells, is_comment, number};
use crate::{Error, Result};

/// Each has the likeliest first.
const DEGREE_NAMES: [&[&str]; 2] = [&["lon", "long", "lng", "longitude"], &["lat", "latitude"]];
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
    /// Whether they are named as longitude and latitude.
    pub is_in_degrees: bool,
}

impl PositionColumns {
    /// A table may have both kinds. Degrees need no CRS of their own, but are of use only on a terrain with one.
    pub fn find(headings: &[Heading], prefers_degrees: bool) -> Option<Self> {
        let column = |names: &[&str]| {
            let starting = || {
                names.iter().find_map(|name| headings.iter().position(|heading| heading.first_word == *name))
            };
            Heading::find(headings.iter(), names).or_else(starting)
        };
        let of =
            |[x, y]: [&[&str]; 2], is_in_degrees| Some(Self { xy: [column(x)?, column(y)?], is_in_degrees });
        let (degrees, xy) = (of(DEGREE_NAMES, true), of(XY_NAMES, false));
        if prefers_degrees { degrees.or(xy) } else { xy.or(degrees) }
    }

    /// `None` if the cells are empty, or say that there is no value.
    pub fn read(self, row: &[&str]) -> Result<Option<Position>, String> {
        let [x, y] = self.xy.map(|column| row.get(column).copied().unwrap_or_default());
        let is_missing = |cell: &str| cell.is_empty() || number(cell.as_bytes()).is_some_and(f64::is_nan);
        match position(x, y) {
            Some(Position::Xy(lon, lat)) if self.is_in_degrees && fits_the_globe(DVec2::new(lon, lat)) => {
                Ok(Some(Position::LonLat(lon, lat)))
            }
            None if ![x, y].into_iter().any(is_missing) => {
                Err(format!("{x:.40?} and {y:.40?} are not a position"))
            }
            read => Ok(read),
        }
    }
}

fn fits_the_globe(place: DVec2) -> bool {
    place.abs().cmple(DVec2::new(360.0, 90.0)).all()
}

/// Reads a list of positions row by row.
pub(crate) struct PositionList {
    has_crs: bool,
    /// Its separator, and how many names it has.
    header: Option<(u8, usize, PositionColumns)>,
    has_begun: bool,
}

impl PositionList {
    /// Without a CRS, a terrain's X and Y may be named as degrees too.
    pub fn new(has_crs: bool) -> Self {
        Self { has_crs, header: None, has_begun: false }
    }

    /// `None` for a comment, a title or a header.
    pub fn read(&mut self, Row { number, text }: &Row) -> Result<Option<Position>> {
        let read = match self.header {
            Some(header) => self.under(header, text),
            None => {
                text.trim().trim_end_matches([',', ';']).parse().map_err(|error: Error| error.to_string())
            }
        };
        let Err(cause) = read else {
            self.has_begun = true;
            return Ok(read.ok());
        };
        // A damaged first row still has a cell that starts as a number does, where a title has none.
        let has_number = (text.split([';', '\t', ',', '|']))
            .any(|cell| cell.trim_start_matches([' ', '"', '-']).starts_with(char::is_numeric));
        let (header, is_comment) =
            (self.header_of(text).filter(|_| !has_number), is_comment(text.as_bytes()));
        // Files that were joined end to end have a header for each.
        if header.is_some_and(|(separator, ..)| !is_comment || (separator != b' ' && !self.has_begun)) {
            self.header = header;
        } else if !is_comment && (self.has_begun || has_number) {
            return Err(Error::Invalid(format!("line {number}: {cause}")));
        }
        Ok(None)
    }

    fn header_of(&self, row: &str) -> Option<(u8, usize, PositionColumns)> {
        SEPARATORS.into_iter().find_map(|separator| {
            let headings: Vec<_> =
                cells(row.trim_start_matches('#'), separator).into_iter().map(Heading::new).collect();
            Some((separator, headings.len(), PositionColumns::find(&headings, self.has_crs)?))
        })
    }

    fn under(
        &self,
        (separator, names, columns): (u8, usize, PositionColumns),
        row: &str,
    ) -> Result<Position, String> {
        let row = cells(row, separator);
        let is_digits = |cell: &&str| cell.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit());
        // As when the commas in 138,000 or 7,5 were left unquoted.
        let is_cut = separator == b',' && row.get(columns.xy[0].min(columns.xy[1])).is_some_and(is_digits);
        if row.len() > names && (is_cut || (separator == b' ' && row[names..].iter().all(is_digits))) {
            return Err(format!("it has {} columns, and the header {names}", row.len()));
        }
        let columns = PositionColumns { is_in_degrees: columns.is_in_degrees && self.has_crs, ..columns };
        columns.read(&row)?.ok_or_else(|| "its position is missing".to_owned())
    }
}

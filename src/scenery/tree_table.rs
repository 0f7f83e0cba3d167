//! Parses tables of trees in delimited text, as foresters save them.

use glam::DVec2;

use super::tree::Sizes;
use crate::Position;
use crate::geo::PositionColumns;
use crate::monitor::checkpoint;
use crate::text::{Heading, Row, Rows, SEPARATORS, cells, is_comment, length_m, number};
use crate::units::unit_m;

/// How many rows at the top are searched for the header.
const MAX_HEADER_SEARCH_ROWS: usize = 100;

/// Headings for a tree's height. `z` is here because lidR gives a treetop's height that name.
pub(super) const HEIGHT_NAMES: [&str; 14] = [
    "height",
    "treeheight",
    "totalheight",
    "heighttotal",
    "h",
    "ht",
    "hgt",
    "totht",
    "hmax",
    "höhe",
    "hoehe",
    "baumhöhe",
    "hauteur",
    "z",
];
pub(super) const CROWN_NAMES: [&str; 9] = [
    "crownwidth",
    "crowndiameter",
    "diametercrown",
    "crowndiam",
    "crown",
    "cw",
    "cd",
    "crownspread",
    "kronenbreite",
];
pub(super) const DBH_NAMES: [&str; 9] =
    ["dbh", "treedbh", "diameter", "stemdiameter", "diam", "dia", "d", "d13", "bhd"];
pub(super) const SPECIES_NAMES: [&str; 17] = [
    "leaftype",
    "species",
    "speciesname",
    "scientificname",
    "latinname",
    "spclatin",
    "genus",
    "commonname",
    "treespecies",
    "speciescode",
    "spp",
    "sp",
    "spcd",
    "baumart",
    "essence",
    "treetype",
    "type",
];

/// What a row or a feature says of a tree.
pub(super) struct TreeRecord<'a> {
    pub number: usize,
    /// The position, or `None` if its cells are empty.
    pub xy: Option<DVec2>,
    pub sizes: Sizes,
    /// The texts that may name the species, the likeliest first.
    pub species: Vec<&'a str>,
}

/// A column's index, and its unit in metres.
type LengthColumn = Option<(usize, f64)>;

pub(super) struct TreeTable {
    separator: u8,
    /// The header's line number, or 0 if there is no header.
    header_line: usize,
    names: Vec<String>,
    pub position: PositionColumns,
    /// The columns of height, crown width and DBH.
    measures: [LengthColumn; 3],
    /// 2 if the table gives the crown's radius, and 1 if it gives the diameter.
    crown_factor: f64,
    species: Vec<usize>,
}

impl TreeTable {
    /// Finds the header, the separator and the columns. Three numbers with no header are X, Y and height.
    pub fn find(text: &str, has_crs: bool) -> Result<Self, String> {
        let rows: Vec<_> =
            Rows::new(text.as_bytes()).map_while(Result::ok).take(MAX_HEADER_SEARCH_ROWS).collect();
        // The first separator that fits is used, because `x, y` would also split at its space.
        let named = rows.iter().filter_map(|Row { number, text }| {
            let names = |separator| cells(text.trim_start_matches(['#', ' ']), separator);
            SEPARATORS
                .into_iter()
                .find_map(|separator| Self::from_header(*number, separator, &names(separator), has_crs))
        });
        // A title may contain the words X and Y too, so prefer the line that names the most sizes, then the
        // earliest.
        let named = named
            .max_by_key(|table| (table.measures.iter().flatten().count(), usize::MAX - table.header_line));
        let is_bare =
            |row: Vec<&str>| row.len() == 3 && row.iter().all(|cell| number(cell.as_bytes()).is_some());
        let bare = rows
            .first()
            .and_then(|row| SEPARATORS.into_iter().find(|&separator| is_bare(cells(&row.text, separator))));
        named.or_else(|| Self::from_header(0, bare?, &["x", "y", "height"], has_crs)).ok_or_else(|| {
            "no line names its columns: it needs x and y, or lon and lat, and a height or a DBH".to_owned()
        })
    }

    fn from_header(header_line: usize, separator: u8, names: &[&str], has_crs: bool) -> Option<Self> {
        let headings: Vec<_> = names.iter().map(|name| Heading::new(name)).collect();
        let column = |known: &[&str]| Heading::find(headings.iter(), known);
        let measure = |known: &[&str], default_unit_m: f64| {
            column(known).map(|at| (at, headings[at].unit_m.unwrap_or(default_unit_m)))
        };
        let (width, radius) = (measure(&CROWN_NAMES, 1.0), measure(&["crownradius"], 1.0));
        Some(Self {
            position: PositionColumns::find(&headings, has_crs)?,
            measures: [measure(&HEIGHT_NAMES, 1.0), width.or(radius), measure(&DBH_NAMES, 0.01)],
            crown_factor: if width.is_some() { 1.0 } else { 2.0 },
            species: SPECIES_NAMES.iter().filter_map(|name| column(&[name])).collect(),
            names: names.iter().map(|&name| name.to_owned()).collect(),
            separator,
            header_line,
        })
    }

    /// Calls `visit` with each tree. Rows are numbered by their lines, as in a spreadsheet.
    pub fn read(&mut self, text: &str, mut visit: impl FnMut(TreeRecord<'_>)) -> Result<(), String> {
        for row in Rows::new(text.as_bytes()) {
            checkpoint().map_err(|error| error.to_string())?;
            let Row { number, text } = row.map_err(|error| error.to_string())?;
            let cells = cells(&text, self.separator);
            if number > self.header_line && !self.should_skip(&text, &cells) {
                visit(self.record(number, &cells).map_err(|cause| format!("row {number}: {cause}"))?);
            }
        }
        Ok(())
    }

    /// Whether a line is a comment, a note, a summary, a repeated header or a row of units, and so not a
    /// tree. A row of units also sets the columns' units.
    fn should_skip(&mut self, text: &str, cells: &[&str]) -> bool {
        let (cell, [x, y]) =
            (|column: usize| cells.get(column).copied().unwrap_or_default(), self.position.xy);
        if [x, y]
            .iter()
            .all(|&column| cell(column).trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit()))
        {
            return false;
        }
        let mut has_units = false;
        for (column, own_m) in self.measures.iter_mut().flatten() {
            if let Some(stated_m) = unit_m(&cell(*column).trim_matches(['(', ')', '[', ']']).to_lowercase()) {
                (*own_m, has_units) = (stated_m, true);
            }
        }
        let is_note = cells.iter().filter(|cell| !cell.is_empty()).count() <= 1
            && !cells.iter().any(|cell| cell.starts_with(|c: char| c.is_ascii_digit()));
        let is_summary =
            ["total", "sum", "mean", "average"].iter().any(|word| cell(0).to_lowercase().starts_with(word));
        has_units || is_comment(text.as_bytes()) || is_note || is_summary || cell(x) == self.names[x]
    }

    fn record<'a>(&self, row: usize, cells: &[&'a str]) -> Result<TreeRecord<'a>, String> {
        let (filled, named, [x, y]) = (cells.len(), self.names.len(), self.position.xy);
        if filled > named
            || (self.separator == b' ' && filled < named)
            || (x.min(y) + 1..=x.max(y)).contains(&filled)
        {
            return Err(format!("it has {filled} columns, and the header {named}"));
        }
        let cell = |column: usize| cells.get(column).copied().unwrap_or_default();
        let xy =
            self.position.read(cells)?.map(|(Position::Xy(x, y) | Position::LonLat(x, y))| DVec2::new(x, y));
        let [height_m, crown_m, dbh_m] = self.measures.map(|measure| {
            let Some((column, unit_m)) = measure else { return Ok(None) };
            length_m(cell(column), unit_m).map_err(|cause| format!("its {:.40}: {cause}", self.names[column]))
        });
        Ok(TreeRecord {
            number: row,
            xy,
            sizes: Sizes {
                height_m: height_m?,
                crown_m: crown_m?.map(|crown_m| crown_m * self.crown_factor),
                dbh_m: dbh_m?,
            }
            .checked()?,
            species: self
                .species
                .iter()
                .map(|&column| cell(column))
                .filter(|name| !name.is_empty())
                .collect(),
        })
    }
}

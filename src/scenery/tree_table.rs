//! Rows of trees in delimited text, as foresters save them.

use glam::DVec2;

use super::tree::Sizes;
use crate::shapes::{Heading, length_m, spells, unit_m};
use crate::source::{SEPARATORS, number};

/// Lines that are searched for the header.
const MOST_ABOVE: usize = 100;

/// The likeliest first. A file that has both gives the same places, and degrees need no CRS.
const POSITION_NAMES: [[&[&str]; 2]; 2] = [
    [&["lon", "long", "lng", "longitude"], &["lat", "latitude"]],
    [
        &[
            "x",
            "easting",
            "east",
            "e",
            "xcoord",
            "xcoordinate",
            "coordx",
            "posx",
            "xpos",
            "pointx",
            "treex",
            "utmx",
            "xutm",
            "utme",
            "rechtswert",
            "ostwert",
        ],
        &[
            "y",
            "northing",
            "north",
            "n",
            "ycoord",
            "ycoordinate",
            "coordy",
            "posy",
            "ypos",
            "pointy",
            "treey",
            "utmy",
            "yutm",
            "utmn",
            "hochwert",
            "nordwert",
        ],
    ],
];
/// lidR names a treetop's height `Z`.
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
pub(super) struct Record<'a> {
    pub number: usize,
    /// `None` if its cells are empty.
    pub xy: Option<DVec2>,
    pub sizes: Sizes,
    /// The likeliest first.
    pub species: Vec<&'a str>,
}

/// A column, and the metres in its unit.
type Measure = Option<(usize, f64)>;

pub(super) struct Table {
    separator: u8,
    /// Lines before the first row.
    above: usize,
    names: Vec<String>,
    xy: [usize; 2],
    pub is_in_degrees: bool,
    /// Height, crown width and DBH.
    measures: [Measure; 3],
    /// The crown may be given by its radius.
    crown_factor: f64,
    species: Vec<usize>,
}

fn reader(text: &str, separator: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .from_reader(text.as_bytes())
}

fn cells_of(record: &csv::StringRecord, separator: u8) -> Vec<&str> {
    record.iter().map(str::trim).filter(|cell| separator != b' ' || !cell.is_empty()).collect()
}

/// A line's cells by each separator.
fn splits(line: &str) -> impl Iterator<Item = (u8, Vec<String>)> {
    SEPARATORS.into_iter().filter_map(|separator| {
        let record = reader(line.trim_start_matches(['#', ' ']), separator).into_records().next()?.ok()?;
        Some((separator, cells_of(&record, separator).into_iter().map(str::to_owned).collect()))
    })
}

impl Table {
    /// `text` has its lines ended by `\n`.
    pub fn find(text: &str) -> Result<Self, String> {
        let lines = || text.lines().take(MOST_ABOVE).enumerate();
        // The first separator that fits counts: `x, y` has those words between spaces too.
        let named = lines().filter_map(|(index, line)| {
            splits(line).find_map(|(separator, names)| Self::named(index + 1, separator, names))
        });
        // A title may hold the words X and Y too.
        let named =
            named.max_by_key(|table| (table.measures.iter().flatten().count(), usize::MAX - table.above));
        let is_bare =
            |cells: &[String]| cells.len() == 3 && cells.iter().all(|cell| number(cell.as_bytes()).is_some());
        let bare = lines().next().and_then(|(_, line)| splits(line).find(|(_, cells)| is_bare(cells)));
        named
            .or_else(|| Self::named(0, bare?.0, ["x", "y", "height"].map(str::to_owned).to_vec()))
            .ok_or_else(|| {
                "no line names its columns: it needs x and y, or lon and lat, and a height or a DBH"
                    .to_owned()
            })
    }

    fn named(above: usize, separator: u8, names: Vec<String>) -> Option<Self> {
        let headings: Vec<_> = names.iter().map(|name| Heading::new(name)).collect();
        let column = |name: &&str| headings.iter().position(|heading| spells(&heading.name, name));
        let first_of = |known: &[&str]| known.iter().find_map(column);
        let pairs = POSITION_NAMES.map(|[x, y]| Some([first_of(x)?, first_of(y)?]));
        let measure = |known: &[&str], usual_m: f64| {
            first_of(known).map(|at| (at, headings[at].unit_m.unwrap_or(usual_m)))
        };
        let (width, radius) = (measure(&CROWN_NAMES, 1.0), measure(&["crownradius"], 1.0));
        Some(Self {
            xy: pairs[0].or(pairs[1])?,
            is_in_degrees: pairs[0].is_some(),
            measures: [measure(&HEIGHT_NAMES, 1.0), width.or(radius), measure(&DBH_NAMES, 0.01)],
            crown_factor: if width.is_some() { 1.0 } else { 2.0 },
            species: SPECIES_NAMES.iter().filter_map(column).collect(),
            separator,
            above,
            names,
        })
    }

    /// Gives `take` each row. Rows have the numbers of their lines, as in a spreadsheet.
    pub fn read(&mut self, text: &str, mut take: impl FnMut(Record<'_>)) -> Result<(), String> {
        let start: usize = text.split_inclusive('\n').take(self.above).map(str::len).sum();
        let (text, mut record) = (&text[start..], csv::StringRecord::new());
        let mut rows = reader(text, self.separator);
        while rows.read_record(&mut record).map_err(|error| error.to_string())? {
            // Its position is before any empty lines that were passed over.
            let (line, byte) =
                record.position().map_or((0, 0), |at| (at.line() as usize, at.byte() as usize));
            let number =
                self.above + line + text.bytes().skip(byte).take_while(|&byte| byte == b'\n').count();
            let cells = cells_of(&record, self.separator);
            if !self.is_no_row(&cells) {
                take(self.record(number, &cells).map_err(|cause| format!("row {number}: {cause}"))?);
            }
        }
        Ok(())
    }

    /// Whether it is empty, a comment, a row of dashes, the header again, or a row of units, which then count.
    fn is_no_row(&mut self, cells: &[&str]) -> bool {
        let cell = |column: usize| cells.get(column).copied().unwrap_or_default();
        if self.xy.iter().all(|&column| cell(column).starts_with(|c: char| c.is_ascii_digit()))
            && !cell(0).starts_with('#')
        {
            return false;
        }
        let mut has_units = false;
        for (column, own_m) in self.measures.iter_mut().flatten() {
            if let Some(stated_m) = unit_m(&cell(*column).trim_matches(['(', ')', '[', ']']).to_lowercase()) {
                (*own_m, has_units) = (stated_m, true);
            }
        }
        let is_comment = cell(0).starts_with('#') && !cell(0).ends_with(['!', '?']) && cell(0) != "#N/A";
        let is_note = cells.iter().filter(|cell| !cell.is_empty()).count() <= 1
            && !cells.iter().any(|cell| cell.starts_with(|c: char| c.is_ascii_digit()));
        let is_summary =
            ["total", "sum", "mean", "average"].iter().any(|word| cell(0).to_lowercase().starts_with(word));
        let is_rule = !cells.iter().any(|cell| cell.contains(char::is_alphanumeric));
        has_units
            || is_comment
            || is_note
            || is_summary
            || is_rule
            || cell(self.xy[0]) == self.names[self.xy[0]]
    }

    fn record<'a>(&self, row: usize, cells: &[&'a str]) -> Result<Record<'a>, String> {
        let (filled, named) =
            (cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1), self.names.len());
        if filled > named
            || (self.separator == b' ' && filled < named)
            || cells.len() <= self.xy[0].max(self.xy[1])
        {
            return Err(format!("it has {filled} columns, and the header {named}"));
        }
        let cell = |column: usize| cells.get(column).copied().unwrap_or_default();
        let [x, y] = self.xy.map(|column| match (cell(column), number(cell(column).as_bytes())) {
            ("", _) => Ok(f64::NAN),
            (_, Some(value)) if !value.is_infinite() => Ok(value),
            (text, _) => Err(format!("its {:.40}, {text:.40?}, is not a number", self.names[column])),
        });
        let [height_m, crown_m, dbh_m] = self.measures.map(|measure| {
            let Some((column, unit_m)) = measure else { return Ok(None) };
            length_m(cell(column), unit_m).map_err(|fault| format!("its {:.40}: {fault}", self.names[column]))
        });
        Ok(Record {
            number: row,
            xy: Some(DVec2::new(x?, y?)).filter(|xy| xy.is_finite()),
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

//! Reads and writes the terrain file, a .toml file that describes endless terrain. `fractal:SEED` stands for
//! one with default parameters.

use std::fmt::Write;
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::Import;
use super::fractal::{Filter, Fractal, MAX_RADIUS};
use super::pattern::TilePattern;
use crate::{Error, Result};

/// The name of the terrain file that makes a folder an endless terrain.
pub(super) const TERRAIN_FILE_NAME: &str = "terrain.toml";
/// The version of the file format, and of the heights that its parameters generate.
const VERSION: f64 = 1.0;
const MAX_FILTERS: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TerrainFile {
    pub(super) fractal: Fractal,
    pub(super) saved: Option<SavedTiles>,
}

/// The `[tiles]` table: heightmap files that override the fractal.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct SavedTiles {
    pub pattern: PathBuf,
    pub height_range: (f64, f64),
}

/// A numeric parameter: its key, its value and its allowed range.
pub(crate) type Parameter<'a> = (&'static str, &'a mut f64, RangeInclusive<f64>);

impl Fractal {
    fn parameters(&mut self) -> Vec<Parameter<'_>> {
        vec![
            ("cell_size", &mut self.cell_m, 0.01..=1e4),
            ("scale", &mut self.scale_m, 1.0..=1e6),
            ("relief", &mut self.relief_m, 0.0..=1e5),
            ("octaves", &mut self.octaves, 1.0..=24.0),
            ("roughness", &mut self.roughness, 0.0..=0.8),
            ("ridges", &mut self.ridges, 0.0..=1.0),
            ("warp", &mut self.warp, 0.0..=1.0),
        ]
    }
}

impl Filter {
    /// Returns each kind of filter with its default parameters.
    fn defaults(fractal: &Fractal) -> [Self; 3] {
        [
            Self::Smooth { radius_m: 4.0 * fractal.cell_m },
            Self::Terrace { step_m: (fractal.relief_m / 30.0).max(0.01), strength: 0.7 },
            Self::erode(fractal.scale_m),
        ]
    }

    /// Returns the name of the filter's kind, and its parameters.
    fn parameters(&mut self, cell_m: f64) -> (&'static str, Vec<Parameter<'_>>) {
        match self {
            Self::Smooth { radius_m } => ("smooth", vec![("radius", radius_m, 0.0..=MAX_RADIUS * cell_m)]),
            Self::Terrace { step_m, strength } => {
                ("terrace", vec![("step", step_m, 0.01..=1e5), ("strength", strength, 0.0..=1.0)])
            }
            Self::Erode { scale_m, octaves, strength } => (
                "erode",
                vec![
                    ("scale", scale_m, 0.1..=1e6),
                    ("octaves", octaves, 1.0..=24.0),
                    ("strength", strength, 0.0..=2.0),
                ],
            ),
        }
    }
}

impl SavedTiles {
    /// Parses the pattern. Editing may leave the tiles' edges in any state, so they are not used to guess the
    /// direction of y. It counts northward unless the pattern says otherwise.
    pub(super) fn pattern(&self) -> Result<TilePattern> {
        let mut pattern = TilePattern::new(&self.pattern)
            .ok_or_else(|| Error::read(&self.pattern, "it lacks {x} or {y}"))?;
        pattern.y_grows_south.get_or_insert(false);
        Ok(pattern)
    }

    /// Returns the settings for reading tiles that were saved from `base`.
    pub(super) fn import(&self, base: &Fractal) -> Import {
        Import { cell_size: Some(base.cell_m), height_range: Some(self.height_range), ..Import::default() }
    }
}

impl TerrainFile {
    pub(super) fn from_seed(seed: u64) -> Self {
        Self { fractal: Fractal::new(seed), saved: None }
    }

    pub(super) fn read(path: &Path) -> Result<Self> {
        let text = crate::text::read_text(path, 1, "a description of a terrain")?;
        parse(&text, path.parent().unwrap_or(Path::new(""))).map_err(|TomlError(span, cause)| {
            let number = text.bytes().take(span.start).filter(|&byte| byte == b'\n').count();
            let line = text.lines().nth(number).unwrap_or_default().trim();
            Error::read(path, format!("line {} ({line:.60}): {cause}", number + 1))
        })
    }

    /// Returns the text of the file, with every parameter stated. Only the last component of the tile pattern
    /// is written, and it must need no escaping.
    pub(crate) fn to_toml(&self) -> String {
        let lines = |parameters: Vec<Parameter<'_>>| -> String {
            parameters.into_iter().map(|(key, value, _)| format!("{key} = {value}\n")).collect()
        };
        let (mut fractal, mut text) = (self.fractal.clone(), String::new());
        let _ = write!(
            text,
            "version = {VERSION}\nseed = {}\n{}",
            self.fractal.seed,
            lines(fractal.parameters())
        );
        if fractal.filters.is_empty() {
            text += "filter = []\n";
        }
        for filter in &mut fractal.filters {
            let (kind, parameters) = filter.parameters(fractal.cell_m);
            let _ = write!(text, "\n[[filter]]\nkind = \"{kind}\"\n{}", lines(parameters));
        }
        if let Some(SavedTiles { pattern, height_range: (low, high) }) = &self.saved {
            let name = pattern.file_name().unwrap_or_default().display();
            let _ = write!(text, "\n[tiles]\npattern = \"{name}\"\nheight_range = [{low}, {high}]\n");
        }
        text
    }
}

/// What the viewer needs to change a fractal.
#[cfg(feature = "viewer")]
impl TerrainFile {
    pub(crate) fn has_saved_tiles(&self) -> bool {
        self.saved.is_some()
    }

    pub(crate) fn generator(&self) -> std::sync::Arc<dyn super::Source> {
        std::sync::Arc::new(self.fractal.clone())
    }

    /// The input `fractal:SEED`, if that gives this terrain.
    pub(crate) fn as_seed(&self) -> Option<String> {
        (*self == Self::from_seed(self.fractal.seed)).then(|| format!("fractal:{}", self.fractal.seed))
    }

    /// Lets `edit` change the seed and the parameters. The filters are then made to suit them, as they would
    /// be in a file that gives none, or else are kept within their limits.
    pub(crate) fn edit(&mut self, edit: impl FnOnce(&mut u64, Vec<Parameter<'_>>)) {
        let fractal = &mut self.fractal;
        let (has_default_filters, mut seed) =
            (fractal.filters == [Filter::erode(fractal.scale_m)], fractal.seed);
        edit(&mut seed, fractal.parameters());
        (fractal.seed, fractal.octaves) = (seed, fractal.octaves.round());
        if has_default_filters {
            fractal.filters = vec![Filter::erode(fractal.scale_m)];
        }
        for (_, value, range) in
            fractal.filters.iter_mut().flat_map(|filter| filter.parameters(fractal.cell_m).1)
        {
            *value = value.clamp(*range.start(), *range.end());
        }
    }
}

/// An error in the file: its byte range, and its cause.
struct TomlError(Range<usize>, String);

type Value<'a> = Spanned<DeValue<'a>>;

/// A table that records which keys were asked for, so that unknown keys can be reported.
struct TomlTable<'a> {
    span: Range<usize>,
    entries: &'a DeTable<'a>,
    known: Vec<&'static str>,
}

fn parse(text: &str, folder: &Path) -> Result<TerrainFile, TomlError> {
    let root = DeTable::parse(text)
        .map_err(|error| TomlError(error.span().unwrap_or_default(), error.message().to_owned()))?;
    let mut table = TomlTable { span: 0..0, entries: root.get_ref(), known: Vec::new() };
    if let Some(version) = table.get("version").filter(|&version| number(version) != Some(VERSION)) {
        return Err(TomlError(
            version.span(),
            format!("this ridgelight reads version {VERSION} only: upgrade it"),
        ));
    }
    let seed = table.get("seed").map(|seed| {
        let whole = seed.get_ref().as_integer().and_then(|n| u64::from_str_radix(n.as_str(), n.radix()).ok());
        whole.ok_or_else(|| TomlError(seed.span(), "seed must be a whole number, 0 or more".to_owned()))
    });
    let mut fractal = Fractal::new(seed.transpose()?.unwrap_or(0));
    table.fill(fractal.parameters())?;
    fractal.filters = match table.get("filter").map(|list| (list, list.get_ref().as_array())) {
        None => vec![Filter::erode(fractal.scale_m)],
        Some((_, Some(list))) if list.len() > MAX_FILTERS => {
            return Err(TomlError(
                list[MAX_FILTERS].span(),
                format!("there may be {MAX_FILTERS} filters at most"),
            ));
        }
        Some((_, Some(list))) => list.iter().map(|one| filter(one, &fractal)).collect::<Result<_, _>>()?,
        Some((one, None)) => vec![filter(one, &fractal)?],
    };
    let saved = table.get("tiles").map(|tiles| saved(tiles, &fractal, folder)).transpose()?;
    table.finish()?;
    Ok(TerrainFile { fractal, saved })
}

fn filter(value: &Value<'_>, fractal: &Fractal) -> Result<Filter, TomlError> {
    let mut table = TomlTable::new(value, "a filter must be a table, as under [[filter]]")?;
    let kind = table.get("kind");
    let is_named = |filter: &Filter| {
        let name = kind.and_then(|kind| kind.get_ref().as_str());
        name.is_some_and(|name| name.eq_ignore_ascii_case({ *filter }.parameters(0.0).0))
    };
    let mut filter = Filter::defaults(fractal).into_iter().find(is_named).ok_or_else(|| {
        let cause = r#"a filter's kind must be "smooth", "terrace" or "erode""#;
        TomlError(kind.map_or(table.span.clone(), Spanned::span), cause.to_owned())
    })?;
    table.fill(filter.parameters(fractal.cell_m).1)?;
    table.finish().map(|()| filter)
}

fn saved(value: &Value<'_>, fractal: &Fractal, folder: &Path) -> Result<SavedTiles, TomlError> {
    let mut table = TomlTable::new(value, "tiles must be a table, as under [tiles]")?;
    let (pattern, range) = (table.get("pattern"), table.get("height_range"));
    table.finish()?;
    let name = pattern.and_then(|pattern| pattern.get_ref().as_str()).map(Path::new);
    let name = name.filter(|name| TilePattern::new(name).is_some()).ok_or_else(|| {
        let cause = r#"pattern must name the files by {x} and {y}, as in "tile_{x}_{y}.png""#;
        TomlError(pattern.map_or(table.span.clone(), Spanned::span), cause.to_owned())
    })?;
    let height_range = range.map_or(Ok((0.0, fractal.relief_m)), |range| {
        match range.get_ref().as_array().map(|ends| ends.iter().map(number).collect::<Vec<_>>()).as_deref() {
            Some(&[Some(low), Some(high)]) if low.abs() <= 1e7 && high.abs() <= 1e7 => Ok((low, high)),
            _ => Err(TomlError(range.span(), "height_range must be two heights, as in [0, 4000]".to_owned())),
        }
    })?;
    Ok(SavedTiles { pattern: folder.join(name), height_range })
}

fn number(value: &Value<'_>) -> Option<f64> {
    match value.get_ref() {
        DeValue::Integer(whole) => i64::from_str_radix(whole.as_str(), whole.radix()).ok().map(|n| n as f64),
        DeValue::Float(float) => float.as_str().parse().ok(),
        _ => None,
    }
}

/// Whether `written` is `key`, ignoring letter case and taking a dash as an underscore.
fn matches_key(written: &str, key: &str) -> bool {
    written.replace('-', "_").eq_ignore_ascii_case(key)
}

impl<'a> TomlTable<'a> {
    fn new(value: &'a Value<'a>, otherwise: &str) -> Result<Self, TomlError> {
        let entries =
            value.get_ref().as_table().ok_or_else(|| TomlError(value.span(), otherwise.to_owned()))?;
        Ok(Self { span: value.span(), entries, known: Vec::new() })
    }

    fn get(&mut self, key: &'static str) -> Option<&'a Value<'a>> {
        self.known.push(key);
        self.entries.iter().find(|(written, _)| matches_key(written.get_ref(), key)).map(|(_, value)| value)
    }

    /// Sets each of `parameters` that the table has, after checking its range.
    fn fill(&mut self, parameters: Vec<Parameter<'_>>) -> Result<(), TomlError> {
        for (key, parameter, range) in parameters {
            let Some(value) = self.get(key) else { continue };
            let is_count = key == "octaves";
            let is_valid = |number: &f64| range.contains(number) && (!is_count || number.fract() == 0.0);
            *parameter = number(value).filter(is_valid).ok_or_else(|| {
                let kind = if is_count { "a whole number" } else { "a number" };
                TomlError(
                    value.span(),
                    format!("{key} must be {kind} from {} to {}", range.start(), range.end()),
                )
            })?;
        }
        Ok(())
    }

    /// Refuses a key that was never asked for, or that is given in two spellings.
    fn finish(&self) -> Result<(), TomlError> {
        let mut unused = self.known.clone();
        for written in self.entries.keys() {
            let (name, count) = (written.get_ref(), unused.len());
            unused.retain(|key| !matches_key(name, key));
            if unused.len() == count {
                let cause = match self.known.iter().find(|key| matches_key(name, key)) {
                    Some(key) => format!("{key} is given twice"),
                    None => format!("{name:.40} is not a key here; the keys are {}", self.known.join(", ")),
                };
                return Err(TomlError(written.span(), cause));
            }
        }
        Ok(())
    }
}

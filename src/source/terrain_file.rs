//! The description of an endless terrain: `fractal:SEED`, or a .toml file.

use std::fmt::Write;
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::fractal::{Filter, Fractal, MOST_RADIUS};
use crate::{Error, Result};

/// Of the file, and of the heights that its parameters give.
const VERSION: f64 = 1.0;
const MOST_FILTERS: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TerrainFile {
    pub(super) fractal: Fractal,
    pub(super) saved: Option<Saved>,
}

/// Heightmaps that win over the generator.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Saved {
    pub pattern: PathBuf,
    pub height_range: (f64, f64),
}

/// A number in the file: its key, its value and its range.
type Parameter<'a> = (&'static str, &'a mut f64, RangeInclusive<f64>);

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
    /// Each kind as it is when the file says no more.
    fn kinds(fractal: &Fractal) -> [Self; 3] {
        [
            Self::Smooth { radius_m: 4.0 * fractal.cell_m },
            Self::Terrace { step_m: (fractal.relief_m / 30.0).max(0.01), strength: 0.7 },
            Self::erode(fractal.scale_m),
        ]
    }

    fn parameters(&mut self, cell_m: f64) -> (&'static str, Vec<Parameter<'_>>) {
        match self {
            Self::Smooth { radius_m } => ("smooth", vec![("radius", radius_m, 0.0..=MOST_RADIUS * cell_m)]),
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

impl TerrainFile {
    pub(super) fn of_seed(seed: u64) -> Self {
        Self { fractal: Fractal::new(seed), saved: None }
    }

    pub(super) fn read(path: &Path) -> Result<Self> {
        let text = crate::text::read_text(path, 1, "a description of a terrain")?;
        parse(&text, path.parent().unwrap_or(Path::new(""))).map_err(|Mistake(span, cause)| {
            let number = text.bytes().take(span.start).filter(|&byte| byte == b'\n').count();
            let line = text.lines().nth(number).unwrap_or_default().trim();
            Error::read(path, format!("line {} ({line:.60}): {cause}", number + 1))
        })
    }

    /// With every parameter spelt out. A pattern is written as its last part, which must be plain.
    pub(super) fn to_toml(&self) -> String {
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
        if let Some(Saved { pattern, height_range: (low, high) }) = &self.saved {
            let name = pattern.file_name().unwrap_or_default().display();
            let _ = write!(text, "\n[tiles]\npattern = \"{name}\"\nheight_range = [{low}, {high}]\n");
        }
        text
    }
}

/// Where in the text it is, and what is wrong.
struct Mistake(Range<usize>, String);

type Value<'a> = Spanned<DeValue<'a>>;

/// A table whose keys are ticked off as they are read.
struct TomlTable<'a> {
    span: Range<usize>,
    entries: &'a DeTable<'a>,
    known: Vec<&'static str>,
}

fn parse(text: &str, folder: &Path) -> Result<TerrainFile, Mistake> {
    let root = DeTable::parse(text)
        .map_err(|error| Mistake(error.span().unwrap_or_default(), error.message().to_owned()))?;
    let mut table = TomlTable { span: 0..0, entries: root.get_ref(), known: Vec::new() };
    if let Some(version) = table.get("version").filter(|&version| number(version) != Some(VERSION)) {
        return Err(Mistake(
            version.span(),
            format!("this ridgelight reads version {VERSION} only: upgrade it"),
        ));
    }
    let seed = table.get("seed").map(|seed| {
        let whole = seed.get_ref().as_integer().and_then(|n| u64::from_str_radix(n.as_str(), n.radix()).ok());
        whole.ok_or_else(|| Mistake(seed.span(), "seed must be a whole number, 0 or more".to_owned()))
    });
    let mut fractal = Fractal::new(seed.transpose()?.unwrap_or(0));
    table.fill(fractal.parameters())?;
    fractal.filters = match table.get("filter").map(|list| (list, list.get_ref().as_array())) {
        None => vec![Filter::erode(fractal.scale_m)],
        Some((_, Some(list))) if list.len() > MOST_FILTERS => {
            return Err(Mistake(
                list[MOST_FILTERS].span(),
                format!("there may be {MOST_FILTERS} filters at most"),
            ));
        }
        Some((_, Some(list))) => list.iter().map(|one| filter(one, &fractal)).collect::<Result<_, _>>()?,
        Some((one, None)) => vec![filter(one, &fractal)?],
    };
    let saved = table.get("tiles").map(|tiles| saved(tiles, &fractal, folder)).transpose()?;
    table.finish()?;
    Ok(TerrainFile { fractal, saved })
}

fn filter(value: &Value<'_>, fractal: &Fractal) -> Result<Filter, Mistake> {
    let mut table = TomlTable::new(value, "a filter must be a table, as under [[filter]]")?;
    let kind = table.get("kind");
    let is_named = |filter: &Filter| {
        let name = kind.and_then(|kind| kind.get_ref().as_str());
        name.is_some_and(|name| name.eq_ignore_ascii_case({ *filter }.parameters(0.0).0))
    };
    let mut filter = Filter::kinds(fractal).into_iter().find(is_named).ok_or_else(|| {
        let cause = r#"a filter's kind must be "smooth", "terrace" or "erode""#;
        Mistake(kind.map_or(table.span.clone(), Spanned::span), cause.to_owned())
    })?;
    table.fill(filter.parameters(fractal.cell_m).1)?;
    table.finish().map(|()| filter)
}

fn saved(value: &Value<'_>, fractal: &Fractal, folder: &Path) -> Result<Saved, Mistake> {
    let mut table = TomlTable::new(value, "tiles must be a table, as under [tiles]")?;
    let (pattern, range) = (table.get("pattern"), table.get("height_range"));
    table.finish()?;
    let name = pattern.and_then(|pattern| pattern.get_ref().as_str()).map(Path::new);
    let name = name.filter(|name| super::tiles::is_pattern(name)).ok_or_else(|| {
        let cause = r#"pattern must name the files by {x} and {y}, as in "tile_{x}_{y}.png""#;
        Mistake(pattern.map_or(table.span.clone(), Spanned::span), cause.to_owned())
    })?;
    let height_range = range.map_or(Ok((0.0, fractal.relief_m)), |range| {
        match range.get_ref().as_array().map(|ends| ends.iter().map(number).collect::<Vec<_>>()).as_deref() {
            Some(&[Some(low), Some(high)]) if low.abs() <= 1e7 && high.abs() <= 1e7 => Ok((low, high)),
            _ => Err(Mistake(range.span(), "height_range must be two heights, as in [0, 4000]".to_owned())),
        }
    })?;
    Ok(Saved { pattern: folder.join(name), height_range })
}

fn number(value: &Value<'_>) -> Option<f64> {
    match value.get_ref() {
        DeValue::Integer(whole) => i64::from_str_radix(whole.as_str(), whole.radix()).ok().map(|n| n as f64),
        DeValue::Float(float) => float.as_str().parse().ok(),
        _ => None,
    }
}

/// Letter case, and a dash for an underscore, make no difference.
fn is_spelt(written: &str, key: &str) -> bool {
    written.replace('-', "_").eq_ignore_ascii_case(key)
}

impl<'a> TomlTable<'a> {
    fn new(value: &'a Value<'a>, otherwise: &str) -> Result<Self, Mistake> {
        let entries =
            value.get_ref().as_table().ok_or_else(|| Mistake(value.span(), otherwise.to_owned()))?;
        Ok(Self { span: value.span(), entries, known: Vec::new() })
    }

    fn get(&mut self, key: &'static str) -> Option<&'a Value<'a>> {
        self.known.push(key);
        self.entries.iter().find(|(written, _)| is_spelt(written.get_ref(), key)).map(|(_, value)| value)
    }

    fn fill(&mut self, parameters: Vec<Parameter<'_>>) -> Result<(), Mistake> {
        for (key, parameter, range) in parameters {
            let Some(value) = self.get(key) else { continue };
            let is_count = key == "octaves";
            let is_fit = |number: &f64| range.contains(number) && (!is_count || number.fract() == 0.0);
            *parameter = number(value).filter(is_fit).ok_or_else(|| {
                let kind = if is_count { "a whole number" } else { "a number" };
                Mistake(
                    value.span(),
                    format!("{key} must be {kind} from {} to {}", range.start(), range.end()),
                )
            })?;
        }
        Ok(())
    }

    /// Refuses a key that nothing asked for, or that is there in two spellings.
    fn finish(&self) -> Result<(), Mistake> {
        let mut unused = self.known.clone();
        for written in self.entries.keys() {
            let (name, count) = (written.get_ref(), unused.len());
            unused.retain(|key| !is_spelt(name, key));
            if unused.len() == count {
                let cause = match self.known.iter().find(|key| is_spelt(name, key)) {
                    Some(key) => format!("{key} is given twice"),
                    None => format!("{name:.40} is not a key here; the keys are {}", self.known.join(", ")),
                };
                return Err(Mistake(written.span(), cause));
            }
        }
        Ok(())
    }
}

//! Tells endless terrain from files by its name, and opens it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::fractal::Fractal;
use super::recipe::{Recipe, Saved};
use super::tiles::{Pattern, RECIPE_NAME, TileGrid, Tiles};
use super::{Import, Source};
use crate::{Error, Result};

const FRACTAL: &str = "fractal:";

/// The name of an endless terrain.
pub(crate) struct EndlessInput<'a> {
    pub path: &'a Path,
    kind: Kind,
}

enum Kind {
    Seed(String),
    Recipe(PathBuf),
    Pattern(Pattern),
}

impl<'a> EndlessInput<'a> {
    /// The input, if it is endless.
    pub fn among(inputs: &'a [PathBuf]) -> Result<Option<Self>> {
        match inputs.iter().find_map(|path| Some(Self { path, kind: kind_of(path)? })) {
            Some(Self { path, .. }) if inputs.len() > 1 => {
                Err(Error::read(path, "it is endless, so it cannot be part of a mosaic"))
            }
            input => Ok(input),
        }
    }

    /// Those that it reads.
    pub(super) fn files(self) -> Result<Vec<PathBuf>> {
        let (recipe, pattern) = match self.kind {
            Kind::Seed(_) => (None, None),
            Kind::Pattern(pattern) => (None, Some(pattern)),
            Kind::Recipe(path) => {
                (Some(path.clone()), Recipe::read(&path)?.saved.map(|saved| saved.pattern()).transpose()?)
            }
        };
        let tiles = pattern.and_then(|pattern| pattern.files().ok()).unwrap_or_default();
        Ok(recipe.into_iter().chain(tiles.into_values()).collect())
    }

    /// With its recipe, if it is generated.
    pub fn open(self, import: &Import) -> Result<(Arc<dyn Source>, Option<Recipe>)> {
        import.validate()?;
        let refuse = |cause: &str| Err(Error::read(self.path, cause));
        let recipe = match self.kind {
            Kind::Pattern(_) if import.crs.is_some() || import.fill_value.is_some() || import.fill_voids => {
                return refuse(
                    "--crs, --fill-value and --fill-voids are not for numbered tiles; give their folder instead",
                );
            }
            Kind::Pattern(pattern) => {
                let Some(grid) = TileGrid::open(pattern, import)? else {
                    return refuse("no file has such a name, with numbers for {x} and {y}");
                };
                return Ok((Arc::new(Tiles::new(grid, None, import.cell_size.unwrap_or(1.0))?), None));
            }
            _ if !import.believes_files() => {
                return refuse(
                    "flags for reading files are not for generated terrain; a .toml file has its settings",
                );
            }
            Kind::Seed(text) => match text.trim().parse() {
                Ok(seed) => Recipe::of_seed(seed),
                Err(_) => return refuse("a seed is a whole number, 0 or more, as in fractal:7"),
            },
            Kind::Recipe(path) => Recipe::read(&path)?,
        };
        let fractal = recipe.fractal.clone();
        let open = |saved: &Saved| {
            TileGrid::open(saved.pattern()?, &Import { memory: import.memory, ..saved.import(&fractal) })
        };
        let source: Arc<dyn Source> = match recipe.saved.as_ref().map(open).transpose()?.flatten() {
            Some(grid) => Arc::new(Tiles::new(grid, Some(fractal), recipe.fractal.cell_m)?),
            None => Arc::new(fractal),
        };
        Ok((source, Some(recipe)))
    }
}

fn kind_of(path: &Path) -> Option<Kind> {
    if path.join(RECIPE_NAME).is_file() {
        return Some(Kind::Recipe(path.join(RECIPE_NAME)));
    }
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
        return Some(Kind::Recipe(path.to_owned()));
    }
    match path.to_str().and_then(|text| text.split_at_checked(FRACTAL.len())) {
        _ if path.exists() => None,
        Some((head, seed)) if head.eq_ignore_ascii_case(FRACTAL) => Some(Kind::Seed(seed.to_owned())),
        _ => Pattern::new(path).map(Kind::Pattern),
    }
}

impl Saved {
    /// An edit may leave any edge, so here y counts northward unless the pattern says otherwise.
    pub(super) fn pattern(&self) -> Result<Pattern> {
        let mut pattern =
            Pattern::new(&self.pattern).ok_or_else(|| Error::read(&self.pattern, "it lacks {x} or {y}"))?;
        pattern.counts_south.get_or_insert(false);
        Ok(pattern)
    }

    pub(super) fn import(&self, beneath: &Fractal) -> Import {
        Import { cell_size: Some(beneath.cell_m), height_range: Some(self.height_range), ..Import::default() }
    }
}

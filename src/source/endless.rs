//! Tells endless terrain from files by its name, and opens it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::fractal::Fractal;
use super::terrain_file::{Saved, TerrainFile};
use super::tiles::{Pattern, TERRAIN_FILE_NAME, TileGrid, Tiles};
use super::{Import, Source};
use crate::{Error, Result};

const FRACTAL: &str = "fractal:";

/// The name of an endless terrain.
pub(crate) struct EndlessInput<'a> {
    pub path: &'a Path,
    kind: EndlessKind,
}

enum EndlessKind {
    Seed(String),
    TerrainFile(PathBuf),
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
        let (terrain_file, pattern) = match self.kind {
            EndlessKind::Seed(_) => (None, None),
            EndlessKind::Pattern(pattern) => (None, Some(pattern)),
            EndlessKind::TerrainFile(path) => (
                Some(path.clone()),
                TerrainFile::read(&path)?.saved.map(|saved| saved.pattern()).transpose()?,
            ),
        };
        let tiles = pattern.and_then(|pattern| pattern.files().ok()).unwrap_or_default();
        Ok(terrain_file.into_iter().chain(tiles.into_values()).collect())
    }

    /// With its terrain_file, if it is generated.
    pub fn open(self, import: &Import) -> Result<(Arc<dyn Source>, Option<TerrainFile>)> {
        import.validate()?;
        let refuse = |cause: &str| Err(Error::read(self.path, cause));
        let terrain_file = match self.kind {
            EndlessKind::Pattern(_)
                if import.crs.is_some() || import.fill_value.is_some() || import.fill_voids =>
            {
                return refuse(
                    "--crs, --fill-value and --fill-voids are not for numbered tiles; give their folder instead",
                );
            }
            EndlessKind::Pattern(pattern) => {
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
            EndlessKind::Seed(text) => match text.trim().parse() {
                Ok(seed) => TerrainFile::of_seed(seed),
                Err(_) => return refuse("a seed is a whole number, 0 or more, as in fractal:7"),
            },
            EndlessKind::TerrainFile(path) => TerrainFile::read(&path)?,
        };
        let fractal = terrain_file.fractal.clone();
        let open = |saved: &Saved| {
            TileGrid::open(saved.pattern()?, &Import { memory: import.memory, ..saved.import(&fractal) })
        };
        let source: Arc<dyn Source> = match terrain_file.saved.as_ref().map(open).transpose()?.flatten() {
            Some(grid) => Arc::new(Tiles::new(grid, Some(fractal), terrain_file.fractal.cell_m)?),
            None => Arc::new(fractal),
        };
        Ok((source, Some(terrain_file)))
    }
}

fn kind_of(path: &Path) -> Option<EndlessKind> {
    if path.join(TERRAIN_FILE_NAME).is_file() {
        return Some(EndlessKind::TerrainFile(path.join(TERRAIN_FILE_NAME)));
    }
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
        return Some(EndlessKind::TerrainFile(path.to_owned()));
    }
    match path.to_str().and_then(|text| text.split_at_checked(FRACTAL.len())) {
        _ if path.exists() => None,
        Some((head, seed)) if head.eq_ignore_ascii_case(FRACTAL) => Some(EndlessKind::Seed(seed.to_owned())),
        _ => Pattern::new(path).map(EndlessKind::Pattern),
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

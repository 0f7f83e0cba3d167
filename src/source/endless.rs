//! Recognises the inputs that name endless terrain, and opens them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::pattern::TilePattern;
use super::terrain_file::{SavedTiles, TERRAIN_FILE_NAME, TerrainFile};
use super::tiles::{NumberedTiles, TileGrid};
use super::{Import, Source};
use crate::url::is_url;
use crate::{Error, Result};

const FRACTAL_PREFIX: &str = "fractal:";

/// An input that names endless terrain: a seed, a terrain file, or a pattern of numbered tiles.
pub(crate) struct EndlessInput<'a> {
    pub path: &'a Path,
    kind: EndlessKind,
}

enum EndlessKind {
    Seed(String),
    TerrainFile(PathBuf),
    Numbered(TilePattern),
}

impl<'a> EndlessInput<'a> {
    /// Returns the endless input among `inputs`, if there is one. It must then be the only input.
    pub fn among(inputs: &'a [PathBuf]) -> Result<Option<Self>> {
        match inputs.iter().find_map(|path| Some(Self { path, kind: kind_of(path)? })) {
            Some(Self { path, .. }) if inputs.len() > 1 => {
                Err(Error::read(path, "it is endless, so it cannot be part of a mosaic"))
            }
            input => Ok(input),
        }
    }

    /// Returns the files that the terrain reads.
    pub(super) fn files(self) -> Result<Vec<PathBuf>> {
        let (terrain_file, pattern) = match self.kind {
            EndlessKind::Seed(_) => (None, None),
            EndlessKind::Numbered(pattern) => (None, Some(pattern)),
            EndlessKind::TerrainFile(path) => (
                Some(path.clone()),
                TerrainFile::read(&path)?.saved.map(|saved| saved.pattern()).transpose()?,
            ),
        };
        let tiles = pattern.and_then(|pattern| pattern.files().ok()).unwrap_or_default();
        Ok(terrain_file.into_iter().chain(tiles.into_values()).collect())
    }

    /// Opens the source. For generated terrain, also returns its terrain file.
    pub fn open(self, import: &Import) -> Result<(Arc<dyn Source>, Option<TerrainFile>)> {
        import.validate()?;
        let refuse = |cause: &str| Err(Error::read(self.path, cause));
        let terrain_file = match self.kind {
            EndlessKind::Numbered(_)
                if import.crs.is_some()
                    || import.crop.is_some()
                    || import.fill_value.is_some()
                    || import.fill_voids =>
            {
                return refuse(
                    "--crs, --crop, --fill-value and --fill-voids are not for numbered tiles; give their folder instead",
                );
            }
            EndlessKind::Numbered(pattern) => {
                let Some(grid) = TileGrid::open(pattern, import)? else {
                    return refuse("no file has such a name, with numbers for {x} and {y}");
                };
                return Ok((
                    Arc::new(NumberedTiles::new(grid, None, import.cell_size.unwrap_or(1.0))?),
                    None,
                ));
            }
            _ if !import.believes_files() => {
                return refuse(
                    "flags for reading files are not for generated terrain; a .toml file has its settings",
                );
            }
            EndlessKind::Seed(text) => match text.trim().parse() {
                Ok(seed) => TerrainFile::from_seed(seed),
                Err(_) => return refuse("a seed is a whole number, 0 or more, as in fractal:7"),
            },
            EndlessKind::TerrainFile(path) => TerrainFile::read(&path)?,
        };
        let fractal = terrain_file.fractal.clone();
        let open = |saved: &SavedTiles| {
            TileGrid::open(saved.pattern()?, &Import { memory: import.memory, ..saved.import(&fractal) })
        };
        let source: Arc<dyn Source> = match terrain_file.saved.as_ref().map(open).transpose()?.flatten() {
            Some(grid) => Arc::new(NumberedTiles::new(grid, Some(fractal), terrain_file.fractal.cell_m)?),
            None => Arc::new(fractal),
        };
        Ok((source, Some(terrain_file)))
    }
}

fn kind_of(path: &Path) -> Option<EndlessKind> {
    if is_url(path) {
        return None;
    }
    if path.join(TERRAIN_FILE_NAME).is_file() {
        return Some(EndlessKind::TerrainFile(path.join(TERRAIN_FILE_NAME)));
    }
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
        return Some(EndlessKind::TerrainFile(path.to_owned()));
    }
    match fractal_seed(path) {
        _ if path.exists() => None,
        Some(seed) => Some(EndlessKind::Seed(seed.to_owned())),
        None => TilePattern::new(path).map(EndlessKind::Numbered),
    }
}

/// Whether `path` has the form `fractal:SEED`.
pub(crate) fn is_fractal(path: &Path) -> bool {
    fractal_seed(path).is_some()
}

fn fractal_seed(path: &Path) -> Option<&str> {
    let (head, seed) = path.to_str()?.split_at_checked(FRACTAL_PREFIX.len())?;
    head.eq_ignore_ascii_case(FRACTAL_PREFIX).then_some(seed)
}

//! Generates a fractal terrain again with other parameters.

use std::path::PathBuf;
use std::sync::Arc;

use super::Terrain;
use crate::Result;
use crate::pyramid::Pyramid;
use crate::source::TerrainFile;

impl Terrain {
    /// The parameters of a generated terrain that has no edited tiles.
    pub(crate) fn fractal(&self) -> Option<TerrainFile> {
        self.terrain_file.clone().filter(|file| !file.has_saved_tiles())
    }

    /// Returns the terrain that `file` describes, with this one's budget. Unless its parameters are this
    /// one's or a seed's defaults, it has no input that would open it again.
    pub(crate) fn with_fractal(&self, file: TerrainFile) -> Result<Self> {
        if self.terrain_file.as_ref() == Some(&file) {
            return Ok(self.clone());
        }
        let (source, inputs) = (file.generator(), Vec::from_iter(file.as_seed().map(PathBuf::from)));
        let pyramid = Pyramid::endless(Arc::clone(&source), source.layout()?);
        Self { terrain_file: Some(file), ..Self::new(pyramid) }.opened_from(&inputs, &self.provenance.import)
    }
}

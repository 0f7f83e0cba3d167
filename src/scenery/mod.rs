//! What stands on a terrain, and the block world. Each is a pyramid that is made from the terrain's.
//!
//! Files become *objects* on the grid. A tile's objects are drawn on a *canvas* of its cells, which
//! gives the tile its columns. Levels below 0 keep them sharp on a coarse terrain.

mod blocks;
mod buildings;
mod context;
mod crown;
mod objects;
mod rasterizer;
mod scatter;
mod species;
mod stands;
mod tree;
mod tree_list;
mod tree_table;
mod walls;
mod with_objects;

use std::path::PathBuf;

pub(crate) use blocks::in_blocks;
pub(crate) use buildings::Building;
pub(crate) use objects::Objects;
pub(crate) use tree::{BARK, LeafType, Tree};
pub(crate) use with_objects::with_objects;

use crate::error::check_range;
use crate::shapes::parse_crs;
use crate::{Error, Overlay, Result};

const MAX_STEMS_PER_HA: f64 = 50_000.0;
/// How a file's CRS is stated.
const CRS_REMEDY: &str = "name it with --objects-crs";

/// Trees, buildings and blocks, for [`Terrain::with`](crate::Terrain::with). Start from the default,
/// which has none, and set fields.
///
/// ```
/// use ridgelight::{Scenery, Terrain};
///
/// let mut scenery = Scenery::default();
/// scenery.block_m = Some(250.0);
/// let blocks = Terrain::sample()?.with(&scenery)?;
/// assert_eq!(blocks.info().highest_m % 250.0, 0.0);
/// # Ok::<(), ridgelight::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scenery {
    /// Tables or GeoJSON of single trees: a position, and any of height, species, crown width and DBH.
    pub trees: Vec<PathBuf>,
    /// GeoJSON polygons with stems per hectare, and any of species mix, mean height and mean DBH.
    pub stands: Vec<PathBuf>,
    /// GeoJSON footprints with a height or a number of levels.
    pub buildings: Vec<PathBuf>,
    /// The CRS of those of these files that name none.
    pub crs: Option<String>,
    /// It has the woods, and a block world's roads and water. A [`Scene`](crate::Scene)'s gives colours.
    pub land_cover: Option<Overlay>,
    /// Scatters this many stems on each wooded hectare of the land cover.
    pub woods_per_ha: Option<f64>,
    /// The mean height of those.
    pub woods_height_m: f64,
    /// The classes that are wooded. With none, their names or a built-in legend tell.
    pub wooded_classes: Vec<i64>,
    /// Another seed scatters other trees.
    pub seed: u64,
    /// Turns the terrain into cubes of this side.
    pub block_m: Option<f64>,
}

impl Default for Scenery {
    fn default() -> Self {
        Self {
            trees: Vec::new(),
            stands: Vec::new(),
            buildings: Vec::new(),
            crs: None,
            land_cover: None,
            woods_per_ha: None,
            woods_height_m: 18.0,
            wooded_classes: Vec::new(),
            seed: 0,
            block_m: None,
        }
    }
}

impl Scenery {
    /// Checks all that can be checked with no file and no terrain. Using it does this too.
    pub fn validate(&self) -> Result<()> {
        check_range("the stems per hectare", self.woods_per_ha.unwrap_or(1.0), 0.01..=MAX_STEMS_PER_HA)?;
        check_range("the woods' height", self.woods_height_m, 0.1..=tree::MAX_HEIGHT_M)?;
        check_range("a block's size", self.block_m.unwrap_or(1.0), 0.01..=1e5)?;
        match self.crs.as_ref().filter(|crs| parse_crs(crs).is_none()) {
            Some(crs) => {
                Err(Error::Invalid(format!("{crs:.60?} is not a known CRS: write one as EPSG:32632")))
            }
            None => Ok(()),
        }
    }

    pub(crate) fn has_objects(&self) -> bool {
        self.woods_per_ha.is_some()
            || [&self.trees, &self.stands, &self.buildings].iter().any(|files| !files.is_empty())
    }
}

//! Trees, buildings and the block world. Each is a pyramid that is derived from the terrain's.
//!
//! `tree_list`, `stands` and `buildings` read files into `objects` on the grid, and `scatter` places the
//! trees of stands and woods. `natural_woods` says where woods grow if no land cover does, and `town` finds
//! the objects in a surface model, with a `pitched_roof` for each building. `rasterizer` draws a tile's
//! objects into prisms, one for each cell, and `with_objects` serves those tiles. Its levels below 0 keep
//! objects sharp on a coarse terrain. `blocks` makes the block world.

mod blocks;
mod buildings;
mod context;
mod crown;
mod natural_woods;
mod objects;
mod pitched_roof;
mod rasterizer;
mod scatter;
mod species;
mod stands;
mod town;
mod tree;
mod tree_list;
mod tree_table;
mod walls;
mod with_objects;

use std::path::PathBuf;

pub(crate) use blocks::in_blocks;
pub(crate) use buildings::Building;
pub(crate) use objects::Objects;
pub(crate) use town::{TownObjects, split_town, town_notice};
pub(crate) use tree::{BARK, LeafType, Tree};
pub(crate) use with_objects::with_objects;

use crate::error::check_range;
use crate::palette::Climate;
use crate::shapes::parse_crs;
use crate::{Error, Overlay, Result};

const MAX_STEMS_PER_HA: f64 = 50_000.0;
/// The advice in the error for a file whose objects all miss the terrain.
const CRS_REMEDY: &str = "name it with --objects-crs";

/// The trees, buildings and blocks for [`Terrain::with`](crate::Terrain::with). Start from the default, which
/// has none, and set fields.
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
    /// Tables or GeoJSON files of single trees. Each tree has a position, and optionally a height, a species,
    /// a crown width and a diameter at breast height (DBH).
    pub trees: Vec<PathBuf>,
    /// GeoJSON files of forest stands. Each polygon has a number of stems per hectare, and optionally a
    /// species mix, a mean height and a mean DBH.
    pub stands: Vec<PathBuf>,
    /// GeoJSON files of building footprints, each with a height or a number of levels.
    pub buildings: Vec<PathBuf>,
    /// The CRS of any of these files that does not name its own.
    pub crs: Option<String>,
    /// The land cover that says where woods grow, and where a block world has level roads and water. It
    /// colours nothing: a [`Scene`](crate::Scene)'s land cover does that.
    pub land_cover: Option<Overlay>,
    /// The number of stems to scatter on each wooded hectare. With no land cover, they grow wherever natural
    /// colours show forest.
    pub woods_per_ha: Option<f64>,
    /// The mean height of the trees of those woods.
    pub woods_height_m: f64,
    /// The land cover's wooded classes. If this is empty, the classes' names or a built-in legend decide.
    pub wooded_classes: Vec<i64>,
    /// The random seed for scattering trees.
    pub seed: u64,
    /// If this is set, the terrain is turned into cubes with sides of this length.
    pub block_m: Option<f64>,
    /// Whether the terrain is a surface model of a town, with cells of up to 2.6 m. It is then split into
    /// bare ground, buildings with upright walls, and trees.
    #[doc(alias = "DSM")]
    pub is_town: bool,
    /// For woods with no land cover: the snow line. This field and the next two work as in a
    /// [`Scene`](crate::Scene).
    pub snow_line_m: Option<f64>,
    /// For woods with no land cover: the aridity.
    pub dryness: Option<f64>,
    /// For woods with no land cover: the level of the water, in which no tree stands.
    pub water_level_m: Option<f64>,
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
            is_town: false,
            snow_line_m: None,
            dryness: None,
            water_level_m: None,
        }
    }
}

impl Scenery {
    /// Checks every setting that can be checked without a file or a terrain.
    /// [`Terrain::with`](crate::Terrain::with) also does this.
    pub fn validate(&self) -> Result<()> {
        check_range("the stems per hectare", self.woods_per_ha.unwrap_or(1.0), 0.01..=MAX_STEMS_PER_HA)?;
        check_range("the woods' height", self.woods_height_m, 0.1..=tree::MAX_HEIGHT_M)?;
        check_range("a block's size", self.block_m.unwrap_or(1.0), 0.01..=1e5)?;
        Climate::check_overrides(self.dryness, self.snow_line_m)?;
        check_range("the water level", self.water_level_m.unwrap_or(0.0), -1e6..=1e6)?;
        if self.is_town && self.block_m.is_some() {
            return Err(Error::Invalid("a town cannot be made of blocks: give one or the other".to_owned()));
        }
        match self.crs.as_ref().filter(|crs| parse_crs(crs).is_none()) {
            Some(crs) => {
                Err(Error::Invalid(format!("{crs:.60?} is not a known CRS: write one as EPSG:32632")))
            }
            None => Ok(()),
        }
    }

    pub(crate) fn has_objects(&self) -> bool {
        self.is_town
            || self.woods_per_ha.is_some()
            || [&self.trees, &self.stands, &self.buildings].iter().any(|files| !files.is_empty())
    }
}

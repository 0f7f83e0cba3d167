//! The flags that put trees and buildings on a terrain.

use std::path::PathBuf;

use clap::Args;
use ridgelight::{Overlay, Scenery};

use super::Usage;

#[derive(Args)]
#[command(next_help_heading = "Trees and buildings")]
pub struct SceneryFlags {
    /// Single trees: x and y or lon and lat, height, and any of species, crown width and DBH; may be repeated
    #[arg(long, value_name = "F.csv")]
    trees: Vec<PathBuf>,
    /// Polygons with stems_per_ha, and any of species, height and dbh; may be repeated
    #[arg(long, value_name = "F.geojson")]
    stands: Vec<PathBuf>,
    /// Footprints with a height or building:levels; may be repeated
    #[arg(long, value_name = "F.geojson")]
    buildings: Vec<PathBuf>,
    /// The CRS of those files that name none, as in EPSG:2056 [default: WGS 84 if they are in degrees, or else the terrain's]
    #[arg(long, value_name = "CRS", allow_hyphen_values = true)]
    objects_crs: Option<String>,
    /// Scatter this many trees on each wooded hectare of --land-cover; 400 suits most
    #[arg(long, value_name = "STEMS", requires = "land_cover")]
    woods: Option<f64>,
    /// Their mean height
    #[arg(long, value_name = "METRES", requires = "woods", default_value_t = Scenery::default().woods_height_m)]
    woods_height: f64,
    /// The classes that they grow on [default: those that the legend or their names tell]
    #[arg(long, value_name = "N,N", requires = "woods", value_delimiter = ',')]
    wooded_classes: Vec<i64>,
    /// Another seed scatters other trees
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

impl SceneryFlags {
    /// `blocks` and `land_cover` come from flags that not all commands have alike.
    pub fn scenery(&self, blocks: Option<f64>, land_cover: Option<&Overlay>) -> Result<Scenery, Usage> {
        let mut scenery = Scenery::default();
        (scenery.trees, scenery.stands) = (self.trees.clone(), self.stands.clone());
        (scenery.buildings, scenery.crs) = (self.buildings.clone(), self.objects_crs.clone());
        (scenery.woods_per_ha, scenery.woods_height_m) = (self.woods, self.woods_height);
        (scenery.wooded_classes, scenery.seed) = (self.wooded_classes.clone(), self.seed);
        (scenery.block_m, scenery.land_cover) = (blocks, land_cover.cloned());
        Ok(scenery.validate().map(|()| scenery)?)
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.trees.iter().chain(&self.stands).chain(&self.buildings)
    }
}

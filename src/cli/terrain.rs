//! Opens the terrain that settings name, through the user's cache and with a progress bar.

use anyhow::Result;
use ridgelight::{Position, Scene, Settings, Terrain};

use super::{cache, with_progress};

pub fn open(settings: &Settings) -> Result<Terrain> {
    open_around(settings, &[])
}

/// Of `earth`, this also fetches the `places` that a command's own flags name.
pub fn open_around(settings: &Settings, places: &[Position]) -> Result<Terrain> {
    let cache = cache::of_user()?;
    Ok(with_progress("importing", || settings.open_terrain_around(&cache, places))?)
}

pub fn open_with_scenery(settings: &Settings, scene: &Scene, places: &[Position]) -> Result<Terrain> {
    let ground = open_around(settings, places)?;
    Ok(with_progress("placing trees and buildings", || ground.with(&settings.scenery(scene)))?)
}

pub fn explain_holes(settings: &Settings, terrain: &Terrain) -> Option<String> {
    let notice = "some samples have no data, and are left open; --fill-voids closes small holes";
    (terrain.info().has_holes && !settings.has("fill-voids")).then(|| notice.to_owned())
}

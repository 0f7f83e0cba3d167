//! Opens the terrain that settings name, through the user's cache and with a progress bar.

use anyhow::Result;

use super::call::Call;
use super::{cache, note, with_progress};
use crate::{Position, Scene, Settings, Terrain};

pub fn open(settings: &Settings) -> Result<Terrain> {
    open_around(settings, &[])
}

/// Of `earth`, this also fetches the `places` that a command's own flags name.
pub fn open_around(settings: &Settings, places: &[Position]) -> Result<Terrain> {
    let cache = cache::of_user()?;
    Ok(with_progress("importing", || settings.open_terrain_around(&cache, places))?)
}

pub fn open_with_scenery(settings: &Settings, scene: &Scene, places: &[Position]) -> Result<Terrain> {
    let add_scenery = |ground: Terrain| {
        with_progress("placing trees and buildings", || ground.with(&settings.scenery(scene)))
    };
    let Some((ground, open)) =
        Call::current_terrain().and_then(|open| Some((open.ground_for(settings)?, open)))
    else {
        return Ok(add_scenery(open_around(settings, places)?)?);
    };
    let cache = cache::of_user()?;
    let add_both = || add_scenery(with_progress("importing", || settings.add_surround(ground, &cache))?);
    Ok(open.with_scenery(settings, add_both)?)
}

/// Runs `work`, and then gives the notices that `terrain` gained while its tiles were read.
pub fn with_later_notices<T>(terrain: &Terrain, work: impl FnOnce() -> crate::Result<T>) -> Result<T> {
    let known = terrain.notices().count();
    let result = work()?;
    terrain.notices().skip(known).for_each(note);
    Ok(result)
}

pub fn explain_holes(settings: &Settings, terrain: &Terrain) -> Option<String> {
    let notice = "some samples have no data, and are left open; --fill-voids closes small holes";
    (terrain.info().has_holes && !settings.has("fill-voids")).then(|| notice.to_owned())
}

//! Loads terrains and overlays as background jobs.

use std::path::PathBuf;

use super::background::BackgroundJob;
use super::camera::FreeCamera;
use crate::overlay::Drape;
use crate::{Cache, Import, Legend, Observer, Overlay, Result, Scene, Scenery, Terrain};

/// A terrain that is ready to show, with the observer and the camera that belong to it.
pub(super) struct LoadedTerrain {
    /// The name in the window's title.
    pub name: String,
    pub terrain: Terrain,
    pub observer: Observer,
    pub camera: FreeCamera,
}

/// An overlay that the user has asked for.
pub(super) enum OverlayFile {
    Imagery(PathBuf),
    LandCover(PathBuf, Option<Legend>),
}

/// Starts loading `terrain` if there is one, otherwise `inputs`, and otherwise the built-in sample. The job
/// fails if the sun, the overlays or the camera of `scene` do not suit the terrain.
pub(super) fn load_terrain(
    cache: Cache,
    terrain: Option<Terrain>,
    inputs: Vec<PathBuf>,
    import: Import,
    surround: Option<(PathBuf, f64)>,
    scenery: Scenery,
    scene: Scene,
) -> BackgroundJob<LoadedTerrain> {
    let name = match &inputs[..] {
        [] => if terrain.is_some() { "terrain" } else { "the sample" }.to_owned(),
        [input] => input.file_name().unwrap_or(input.as_os_str()).display().to_string(),
        all => format!("{} files", all.len()),
    };
    BackgroundJob::spawn(format!("Opening {name}"), move || {
        let terrain = match terrain {
            Some(terrain) => terrain,
            None if inputs.is_empty() => Terrain::sample()?.opened_from(&[], &import)?,
            None => cache.open(&inputs, &import, |_| {})?,
        };
        let terrain = match surround {
            Some((path, offset_m)) => cache.add_surround(&terrain, &path, offset_m)?,
            None => terrain,
        };
        let terrain = terrain.with(&scenery)?.as_drawn();
        terrain.sun_angles_deg(&scene.sun)?;
        scene.overlays().try_for_each(|overlay| prepare_overlay(overlay, &terrain))?;
        Ok(LoadedTerrain {
            name,
            observer: Observer::new(&terrain),
            camera: FreeCamera::new(&terrain, &scene)?,
            terrain,
        })
    })
}

/// Starts loading an overlay for `terrain`.
pub(super) fn load_overlay(file: OverlayFile, terrain: Terrain) -> BackgroundJob<Overlay> {
    let (OverlayFile::Imagery(path) | OverlayFile::LandCover(path, _)) = &file;
    BackgroundJob::spawn(format!("Opening {}", path.display()), move || {
        let overlay = match &file {
            OverlayFile::Imagery(path) => Overlay::imagery(path)?,
            OverlayFile::LandCover(path, legend) => Overlay::land_cover(path, legend.as_ref())?,
        };
        prepare_overlay(&overlay, &terrain).map(|()| overlay)
    })
}

/// Checks that the overlay overlaps the terrain, and does its slow setup now so that no redraw has to.
fn prepare_overlay(overlay: &Overlay, terrain: &Terrain) -> Result<()> {
    Drape::check(overlay, terrain.pyramid().grid()).and_then(|()| overlay.prepare())
}

//! Loads terrains, overlays and drawings as background jobs.

use std::path::{Path, PathBuf};

use super::background::BackgroundJob;
use super::camera::FreeCamera;
use crate::overlay::Drape;
use crate::scenery::town_notice;
use crate::source::TerrainFile;
use crate::url::without_keys;
use crate::{
    Cache, Colors, Drawing, Font, Import, Legend, Outline, Overlay, Result, Scene, Scenery, Terrain,
};

/// A terrain that is ready to show, with the camera that belongs to it.
pub(super) struct LoadedTerrain {
    /// The name in the window's title.
    pub name: String,
    /// The terrain as it was opened, and what the viewer has made of it.
    pub opened: Terrain,
    pub settings: TerrainSettings,
    /// The result, for meshes.
    pub built: Terrain,
    /// The result as it is drawn, on a grid that covers any surround.
    pub terrain: Terrain,
    pub camera: FreeCamera,
}

/// The settings that change the terrain itself, so that it must be built again.
#[derive(Clone, Default, PartialEq)]
pub(super) struct TerrainSettings {
    pub scenery: Scenery,
    /// The generator's parameters, if the terrain is a fractal with no edited tiles.
    pub fractal: Option<TerrainFile>,
}

impl TerrainSettings {
    /// Whether the two give the same terrain. Scenery with nothing to add has no effect.
    pub fn has_same_result(&self, other: &Self) -> bool {
        let is_bare = |settings: &Self| !settings.scenery.has_objects() && settings.scenery.block_m.is_none();
        self.fractal == other.fractal && (self.scenery == other.scenery || is_bare(self) && is_bare(other))
    }
}

impl LoadedTerrain {
    /// Takes a terrain that was built from the same opened one, and keeps the camera where it is.
    pub fn replace(&mut self, settings: TerrainSettings, built: Terrain) {
        (self.terrain, self.built, self.settings) = (built.as_drawn(), built, settings);
        self.camera.change_terrain(&self.terrain);
    }
}

/// Starts building an opened terrain with new settings.
pub(super) fn rebuild_terrain(opened: Terrain, settings: TerrainSettings) -> BackgroundJob<Terrain> {
    BackgroundJob::spawn("Building the terrain".to_owned(), move || {
        let bare = settings.fractal.map_or(Ok(opened.clone()), |fractal| opened.with_fractal(fractal))?;
        bare.with(&settings.scenery)
    })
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
        [input] => without_keys(input).iter().next_back().unwrap_or_default().display().to_string(),
        all => format!("{} files", all.len()),
    };
    BackgroundJob::spawn(format!("Opening {name}"), move || {
        let terrain = match terrain {
            Some(terrain) => terrain,
            None if inputs.is_empty() => Terrain::sample()?.opened_from(&[], &import)?,
            None => {
                let (places, adds_surround) =
                    (Vec::from_iter(scene.places()), surround.is_none() && scenery.block_m.is_none());
                cache.open_around(&inputs, &import, &places, adds_surround, &mut |_| {})?
            }
        };
        let opened = match surround {
            Some((path, offset_m)) => cache.add_surround(&terrain, &path, offset_m)?,
            None => terrain,
        };
        let built = opened.with(&scenery)?;
        let terrain = built.as_drawn();
        if scene.colors == Colors::Natural
            && built.provenance.scenery.is_none()
            && let Some(notice) = town_notice(built.pyramid())?
        {
            terrain.pager.add_notice(notice);
        }
        terrain.sun_angles_deg(&scene.sun)?;
        scene.overlays().try_for_each(|overlay| prepare_overlay(overlay, &terrain))?;
        let annotated = Scene {
            annotations: scene.annotations.clone(),
            sun: scene.sun,
            camera: scene.camera.clone(),
            ..Scene::default()
        };
        annotated.notices(&terrain)?.into_iter().for_each(|notice| terrain.pager.add_notice(notice));
        Ok(LoadedTerrain {
            name,
            camera: FreeCamera::new(&terrain, &scene)?,
            settings: TerrainSettings { scenery, fractal: opened.fractal() },
            opened,
            built,
            terrain,
        })
    })
}

/// Starts loading an overlay for `terrain`.
pub(super) fn load_overlay(file: OverlayFile, terrain: Terrain) -> BackgroundJob<Overlay> {
    let (OverlayFile::Imagery(path) | OverlayFile::LandCover(path, _)) = &file;
    BackgroundJob::spawn(format!("Opening {}", without_keys(path.as_ref()).display()), move || {
        let rules = terrain.provenance.import.download_rules();
        let overlay = match &file {
            OverlayFile::Imagery(path) => Overlay::open_imagery(path, rules)?,
            OverlayFile::LandCover(path, legend) => Overlay::open_land_cover(path, legend.as_ref(), rules)?,
        };
        prepare_overlay(&overlay, &terrain).map(|()| overlay)
    })
}

/// A file that has been read, to be added to the scene.
pub(super) enum SceneAddition {
    Drawing(Box<Drawing>),
    Clip(Outline),
    Font(Font),
}

/// Starts reading a file with `open`. The job fails if the file misses `terrain`, and else also gives any
/// notices about it.
pub(super) fn load_addition(
    path: PathBuf,
    open: fn(&Path) -> Result<SceneAddition>,
    (mut scene, terrain): (Scene, Terrain),
) -> BackgroundJob<(SceneAddition, Vec<String>)> {
    BackgroundJob::spawn(format!("Opening {}", without_keys(path.as_ref()).display()), move || {
        let (addition, before) = (open(&path)?, scene.notices(&terrain)?);
        addition.add_to(&mut scene);
        scene.slab_of(&terrain)?;
        Ok((
            addition,
            scene.notices(&terrain)?.into_iter().filter(|notice| !before.contains(notice)).collect(),
        ))
    })
}

impl SceneAddition {
    pub fn add_to(&self, scene: &mut Scene) {
        match self {
            Self::Drawing(drawing) => scene.annotations.drawings.push((**drawing).clone()),
            Self::Clip(outline) => scene.part.clip = Some(outline.clone()),
            Self::Font(font) => scene.annotations.fonts.insert(0, font.clone()),
        }
    }
}

/// Checks that the overlay overlaps the terrain, and does its slow setup now so that no redraw has to.
fn prepare_overlay(overlay: &Overlay, terrain: &Terrain) -> Result<()> {
    Drape::check(overlay, terrain.pyramid().grid()).and_then(|()| overlay.prepare())
}

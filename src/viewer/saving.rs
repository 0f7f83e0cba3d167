//! Exports the current view: as a PNG picture, a scene file, a mesh or a `ridgelight render` command.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::background::BackgroundJob;
use super::paths::parse_path;
use super::state::{AppState, Message};
use crate::geo::widened;
use crate::{
    Camera, Draft, Error, Gpu, Kit, MeshFormat, Meshing, Outputs, Projection, Renderer, Result, Scene,
    Settings, Terrain,
};

impl AppState {
    /// The settings that give a scene on the terrain that is shown. A fractal whose parameters were changed
    /// is first saved as a terrain file, beside the picture.
    fn settings_of(&self, scene: &Scene, terrain: &Terrain) -> Result<Settings> {
        let mut settings = Settings::of(scene, terrain);
        if let Some(fractal) = terrain.fractal().filter(|_| settings.inputs().is_empty()) {
            let (text, path) = (fractal.to_toml(), self.png_path().with_extension("terrain.toml"));
            let is_saved = |path: &PathBuf| std::fs::read(path).is_ok_and(|bytes| bytes == text.as_bytes());
            let saved = numbered_paths(&path).take_while(|path| path.exists()).find(is_saved);
            settings.terrain = Some(vec![saved.map_or_else(|| save_text(&text, &path), Ok)?]);
        }
        Ok(settings)
    }

    /// The command that renders this view. Its input paths are absolute, so it works from any folder.
    pub fn command(&mut self) -> Option<String> {
        let mut settings = self.report(self.settings_of(&self.scene, &self.loaded.as_ref()?.terrain))?;
        settings.memory = self.memory;
        Some(settings.command_for_shell(&unused_path(&self.png_path())))
    }

    /// Makes a mesh in the background, and saves it as a `.glb` file, named after the picture.
    pub fn export_mesh(&mut self) {
        let (Some(loaded), path) = (&self.loaded, self.png_path().with_extension("glb")) else { return };
        let Scene { exaggeration, colors, snow_line_m, dryness, land_cover, imagery, .. } =
            self.scene.clone();
        let mut meshing =
            Meshing { exaggeration, colors, snow_line_m, dryness, land_cover, imagery, ..Meshing::default() };
        meshing.kit = (self.uses_kit && loaded.settings.scenery.block_m.is_some()).then(Kit::built_in);
        let (grid, centre) = (loaded.terrain.pyramid().grid(), loaded.camera.centre().truncate());
        let square =
            |side_m| grid.bounds_within(widened((centre, centre), side_m / 2.0 / grid.cell_m_at(centre)));
        meshing.part = self.scene.part.clone();
        meshing.part.bounds = self.mesh_side_m.map(square).or(meshing.part.bounds);
        let terrain = loaded.built.clone();
        self.message = None;
        self.save_jobs.push(BackgroundJob::spawn(format!("Saving {}", path.display()), move || {
            let (draft, name) =
                (create_draft(&path)?, path.file_stem().unwrap_or_default().to_string_lossy());
            let mesh = terrain.mesh(&meshing)?;
            publish(
                draft.written(|file| {
                    mesh.write(MeshFormat::Glb, &name, file).map_err(std::io::Error::other)
                })?,
                &path,
            )
        }));
    }

    /// Renders and saves a picture in the background. It leaves the window's own device free.
    pub fn save(&mut self, adapter: String) {
        let [width, height] = self.picture_size;
        self.save_picture(Scene { width, height, ..self.data_map.applied_to(&self.scene) }, adapter);
    }

    /// Saves all that is around the eye, as wide as a picture and half as high.
    pub fn save_panorama(&mut self, adapter: String) {
        let Camera { eye, bearing_deg, .. } = self.scene.camera;
        let camera = Camera { projection: Projection::Panorama, eye, bearing_deg, ..Camera::default() };
        self.save_picture(
            Scene { camera, width: self.picture_size[0], height: 0, ..self.scene.clone() },
            adapter,
        );
    }

    fn save_picture(&mut self, scene: Scene, adapter: String) {
        let Some(terrain) = self.loaded.as_ref().map(|loaded| loaded.terrain.clone()) else { return };
        let path = self.png_path();
        self.message = None;
        self.save_jobs.push(BackgroundJob::spawn(format!("Saving {}", path.display()), move || {
            let draft = create_draft(&path)?;
            let picture = Renderer::new(&Gpu::named(&adapter)?)?.render(&terrain, &scene)?;
            publish(draft.written(|file| picture.write_png(file))?, &path)
        }));
    }

    /// Saves the scene as a `.toml` file, named after the picture.
    pub fn save_scene(&mut self) {
        let (Some(loaded), path) = (&self.loaded, self.png_path().with_extension("toml")) else { return };
        let [width, height] = self.picture_size;
        let (scene, folder) = (Scene { width, height, ..self.scene.clone() }, path.with_file_name(""));
        let saved = self
            .settings_of(&scene, &loaded.terrain)
            .and_then(|settings| save_text(&settings.to_toml(folder)?, &path));
        if let Some(path) = self.report(saved) {
            self.message = Some(Message::Info(format!("Saved {}", path.display())));
        }
    }

    /// The path from the panel, completed with a file name or a `.png` extension if it lacks one.
    pub fn png_path(&self) -> PathBuf {
        let path = parse_path(&self.picture_path);
        match path.extension() {
            Some(extension) if extension.eq_ignore_ascii_case("png") => path,
            _ if path.is_dir() || path.file_name().is_none() => path.join("ridgelight.png"),
            _ => path.with_added_extension("png"),
        }
    }
}

/// `path`, and then `name-2.png`, `name-3.png` and so on.
fn numbered_paths(path: &Path) -> impl Iterator<Item = PathBuf> {
    let [stem, extension] =
        [path.file_stem(), path.extension()].map(|part| part.unwrap_or_default().display());
    let numbered = move |n: u64| path.with_file_name(format!("{stem}-{n}.{extension}"));
    std::iter::once(path.to_owned()).chain((2..).map(numbered))
}

/// The first of the `numbered_paths` at which nothing exists.
fn unused_path(path: &Path) -> PathBuf {
    numbered_paths(path).find(|path| path.symlink_metadata().is_err()).unwrap_or_default()
}

fn save_text(text: &str, path: &Path) -> Result<PathBuf> {
    publish(create_draft(path)?.written(|file| file.write_all(text.as_bytes()))?, path)
}

pub(super) fn create_draft(path: &Path) -> Result<Draft> {
    Outputs::default().claim(unused_path(path))?.empty_draft()
}

/// Gives the draft its final name. The name is chosen again, since another file may have taken it meanwhile.
pub(super) fn publish(draft: Draft, path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(unused_path(path)).map_err(|error| Error::write(path, error))?;
    draft.publish_as_new(&path).map(|()| path)
}

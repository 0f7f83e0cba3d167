//! Exports the current view: as a PNG picture, as a scene file, or as a `ridgelight render` command.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::background::BackgroundJob;
use super::paths::parse_path;
use super::state::{AppState, Message};
use crate::{Draft, Error, Gpu, Outputs, Renderer, Result, Scene, Settings};

impl AppState {
    /// The command that renders this view. Its input paths are absolute, so it works from any folder.
    pub fn command(&self) -> Option<String> {
        let mut settings = Settings::of(&self.scene, &self.loaded.as_ref()?.terrain);
        settings.memory = self.memory;
        Some(settings.command_for_shell(&unused_path(&self.png_path())))
    }

    /// Renders and saves a picture in the background. It uses a second device, so that the window's stays
    /// free.
    pub fn save(&mut self, adapter: String) {
        let Some(terrain) = self.loaded.as_ref().map(|loaded| loaded.terrain.clone()) else { return };
        let ([width, height], path) = (self.picture_size, self.png_path());
        let scene = Scene { width, height, ..self.scene.clone() };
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
        let saved = Settings::of(&scene, &loaded.terrain).to_toml(folder).and_then(|text| {
            publish(create_draft(&path)?.written(|file| file.write_all(text.as_bytes()))?, &path)
        });
        if let Some(path) = self.report(saved) {
            self.message = Some(Message::Info(format!("Saved {}", path.display())));
        }
    }

    /// The path from the panel, completed with a file name or a `.png` extension if it lacks one.
    fn png_path(&self) -> PathBuf {
        let path = parse_path(&self.picture_path);
        match path.extension() {
            Some(extension) if extension.eq_ignore_ascii_case("png") => path,
            _ if path.is_dir() || path.file_name().is_none() => path.join("ridgelight.png"),
            _ => path.with_added_extension("png"),
        }
    }
}

/// Returns `path` if nothing exists there, and otherwise the first free one of `name-2.png`, `name-3.png` and
/// so on.
fn unused_path(path: &Path) -> PathBuf {
    let [stem, extension] =
        [path.file_stem(), path.extension()].map(|part| part.unwrap_or_default().display());
    let numbered = |n: u64| path.with_file_name(format!("{stem}-{n}.{extension}"));
    std::iter::once(path.to_owned())
        .chain((2..).map(numbered))
        .find(|path| path.symlink_metadata().is_err())
        .unwrap_or_default()
}

fn create_draft(path: &Path) -> Result<Draft> {
    Outputs::default().claim(unused_path(path))?.empty_draft()
}

/// Gives the draft its final name. The name is chosen again, since another file may have taken it meanwhile.
fn publish(draft: Draft, path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(unused_path(path)).map_err(|error| Error::write(path, error))?;
    draft.publish_as_new(&path).map(|()| path)
}

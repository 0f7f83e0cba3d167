//! Exports the current view: as a PNG picture, as a scene file, or as a `ridgelight render` command.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::state::{AppState, Message, typed_path};
use super::task::Task;
use crate::render::Command;
use crate::{Draft, Error, Gpu, Outputs, Renderer, Result, Scene};

impl AppState {
    /// It works from any folder.
    pub fn command(&self) -> Option<String> {
        let mut command = Command::new(&self.site.as_ref()?.terrain, &self.scene, &Command::whole_path);
        command.flag("--memory", self.memory);
        command.flag("-o", Some(vacant(&self.png_path()).display()));
        Some(command.line())
    }

    /// On a device of its own, so that the window's is not kept waiting.
    pub fn save(&mut self, adapter: String) {
        let Some(terrain) = self.site.as_ref().map(|site| site.terrain.clone()) else { return };
        let ([width, height], path) = (self.picture_size, self.png_path());
        let scene = Scene { width, height, ..self.scene.clone() };
        self.message = None;
        self.saving.push(Task::start(format!("Saving {}", path.display()), move |on_progress| {
            let draft = draft_beside(&path)?;
            let picture =
                Renderer::new(&Gpu::named(&adapter)?)?.render_with_progress(&terrain, &scene, on_progress)?;
            publish(draft.written(|file| picture.write_png(file))?, &path)
        }));
    }

    pub fn save_scene(&mut self) {
        let (Some(site), path) = (&self.site, self.png_path().with_extension("toml")) else { return };
        let [width, height] = self.picture_size;
        let (scene, folder) = (Scene { width, height, ..self.scene.clone() }, path.with_file_name(""));
        let saved = scene.check_saving(&site.terrain, &folder).and_then(|()| {
            let text = scene.to_toml(&site.terrain, &folder);
            publish(draft_beside(&path)?.written(|file| file.write_all(text.as_bytes()))?, &path)
        });
        if let Some(path) = self.tell(saved) {
            self.message = Some(Message::Done(format!("Saved {}", path.display())));
        }
    }

    fn png_path(&self) -> PathBuf {
        let path = typed_path(&self.picture_path);
        match path.extension() {
            Some(extension) if extension.eq_ignore_ascii_case("png") => path,
            _ if path.is_dir() || path.file_name().is_none() => path.join("ridgelight.png"),
            _ => path.with_added_extension("png"),
        }
    }
}

/// `path`, or else the first of `name-2.png`, `name-3.png` and so on that is free.
fn vacant(path: &Path) -> PathBuf {
    let [stem, extension] =
        [path.file_stem(), path.extension()].map(|part| part.unwrap_or_default().display());
    let numbered = |n: u64| path.with_file_name(format!("{stem}-{n}.{extension}"));
    std::iter::once(path.to_owned())
        .chain((2..).map(numbered))
        .find(|path| path.symlink_metadata().is_err())
        .unwrap_or_default()
}

fn draft_beside(path: &Path) -> Result<Draft> {
    Outputs::default().claim(vacant(path))?.empty_draft()
}

/// The name that was free at the start may have been taken since.
fn publish(draft: Draft, path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(vacant(path)).map_err(|error| Error::write(path, error))?;
    draft.publish_as_new(&path).map(|()| path)
}

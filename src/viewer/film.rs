//! Saves a film that starts from the current view.

use std::io;

use super::background::BackgroundJob;
use super::saving::{create_draft, publish};
use super::state::AppState;
use crate::{Camera, Error, FilmFormat, Gpu, Renderer, Result, Scene, Settings};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum FilmMotion {
    Turntable,
    /// The sun from its rise to its set, on the clock's date.
    Daylight,
    /// A flight along the first drawing that has lines.
    Track,
}

pub(super) struct FilmSettings {
    pub motion: FilmMotion,
    pub extension: &'static str,
    pub frames: u32,
}

impl Default for FilmSettings {
    fn default() -> Self {
        Self { motion: FilmMotion::Turntable, extension: "gif", frames: 120 }
    }
}

impl AppState {
    /// Renders and saves a film in the background, named after the picture and of its size.
    pub fn save_film(&mut self, adapter: String) {
        let Some(terrain) = self.loaded.as_ref().map(|loaded| loaded.terrain.clone()) else { return };
        let ([width, height], path) =
            (self.picture_size, self.png_path().with_extension(self.film.extension));
        let mut scene = Scene { width, height, ..self.scene.clone() };
        if self.film.motion == FilmMotion::Track {
            scene.camera = Camera {
                projection: scene.camera.projection,
                fov_deg: scene.camera.fov_deg,
                ..Default::default()
            };
        }
        self.message = None;
        let Some(motion) = self.report(self.film_motion()) else { return };
        self.save_jobs.push(BackgroundJob::spawn(format!("Saving {}", path.display()), move || {
            let (format, fps) =
                (FilmFormat::of_path(&path).unwrap_or(FilmFormat::Apng), motion.frames_per_second());
            format.check(fps)?;
            let (scenes, draft) = (motion.frames(&scene, &terrain)?, create_draft(&path)?);
            let mut renderer = Renderer::new(&Gpu::named(&adapter)?)?;
            let pictures = renderer.render_each(&terrain, &scenes, |_| {});
            let frames = scenes.len() as u32;
            publish(
                draft.written(|file| format.write(pictures, frames, fps, file).map_err(io::Error::other))?,
                &path,
            )
        }));
    }

    /// The settings that make frames of the scene.
    fn film_motion(&self) -> Result<Settings> {
        let (mut settings, refuse) = (Settings::default(), |cause: &str| Error::Invalid(cause.to_owned()));
        settings.set("frames", self.film.frames.to_string())?;
        match self.film.motion {
            FilmMotion::Turntable => settings.set("turntable", "true")?,
            FilmMotion::Daylight => {
                let clock = self.clock.ok_or_else(|| {
                    refuse("this terrain's place on the earth is not known: start with --location")
                })?;
                settings.set("from", clock.date.to_string())?;
                settings.set("timezone", clock.zone())?;
                settings.set("daylight", "true")?;
            }
            FilmMotion::Track => {
                let track = self.scene.annotations.drawings.iter().find(|drawing| drawing.has_lines());
                settings.set(
                    "follow",
                    track.ok_or_else(|| refuse("there is no track to follow: open one to draw"))?.path(),
                )?;
            }
        }
        Ok(settings)
    }
}

//! The window. Input moves a *rig* and the sun, the *state* makes a scene of them, and a live
//! picture follows that scene. Only `app` and `screen` know that there is a window.

mod app;
mod clock;
mod controls;
mod dial;
mod looks;
mod overlay;
mod page;
mod painter;
mod panel;
mod rig;
mod saving;
mod screen;
mod state;
mod task;
#[cfg(test)]
mod tests;
mod tour;

use std::path::PathBuf;
use std::time::Duration;

use crate::{Cache, Import, Result, Scene, Scenery, Terrain};

/// An interactive window on a terrain. Start from the default, which shows the built-in sample, and set fields.
///
/// ```no_run
/// let mut viewer = ridgelight::Viewer::default();
/// viewer.inputs.push("rainier.tif".into());
/// viewer.run()?;
/// # Ok::<(), ridgelight::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Viewer {
    /// What [`Cache::open`] is given, behind a progress bar.
    pub inputs: Vec<PathBuf>,
    /// How to read them. Its memory holds for every terrain that is opened.
    pub import: Import,
    /// Where imports are kept.
    pub cache: Cache,
    /// One that is open already, in the place of `inputs`.
    pub terrain: Option<Terrain>,
    /// What is put on the first terrain. One that is opened later is bare.
    pub scenery: Scenery,
    /// What is shown first. Its size is that of the window, before any scaling for the display.
    pub scene: Scene,
    /// The clock's minutes ahead of UTC. With `None`, it is the whole hours nearest to solar time.
    pub utc_offset_minutes: Option<i32>,
    /// As for [`Gpu::named`](crate::Gpu::named).
    pub adapter: Option<String>,
}

/// One frame of a [fly-through](Viewer::fly_through).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct FrameTime {
    /// Since the frame before.
    pub seconds: f64,
    /// The width and height that it was traced at.
    pub size: [u32; 2],
}

impl Default for Viewer {
    fn default() -> Self {
        Self {
            inputs: Vec::new(),
            import: Import::default(),
            cache: Cache::of_user(),
            terrain: None,
            scenery: Scenery::default(),
            scene: Scene { width: 1280, height: 720, ..Scene::default() },
            utc_offset_minutes: None,
            adapter: None,
        }
    }
}

impl Viewer {
    /// Returns when the window is closed, or if the first terrain does not open. A program can run one
    /// viewer, on its main thread. A command that the user copies is also printed to standard output.
    pub fn run(self) -> Result<()> {
        app::run(self, None).map(drop)
    }

    /// Runs as [`run`](Self::run) does, but flies a scripted course for `duration`, and times each frame.
    pub fn fly_through(self, duration: Duration) -> Result<Vec<FrameTime>> {
        app::run(self, Some(tour::Tour::new(duration)))
    }
}

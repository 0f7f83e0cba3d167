//! The interactive viewer: a window in which the user moves the camera and the sun over a terrain.
//!
//! In each redraw, input changes the application state, the state updates its [`Scene`], and a
//! [`RenderThread`](crate::render::live::RenderThread) draws that scene.
//!
//! - `app` runs the event loop. `graphics` owns everything on the device, and its `compositor` draws the
//!   picture and the user interface. Only `app` and `graphics` know about the window, so the rest can be
//!   tested without one.
//! - `gui` handles one redraw. It lays out the side `panel`, the `hud`, and the `viewport` that shows the
//!   picture.
//! - `shortcuts` turns keys into actions. The `controller`, or a scripted `fly_through`, moves the `camera`.
//! - `state` holds the user's settings, including the `clock` that drives the sun. `loading`, `saving`
//!   and `film` read and write files, mostly as `background` jobs, and `dialog` lets the user choose them.
//! - `data_map` colours the ground by sun hours, energy or a viewshed.

mod app;
mod background;
mod camera;
mod clock;
mod compositor;
mod controller;
mod data_map;
mod dialog;
mod film;
mod fly_through;
mod from_settings;
mod graphics;
mod gui;
mod hud;
mod loading;
mod panel;
mod paths;
mod rounding;
mod saving;
mod shortcuts;
mod state;
#[cfg(test)]
mod tests;
mod viewport;

use std::path::PathBuf;

use crate::{Cache, Import, Scene, Scenery, Terrain};

/// An interactive window that shows a terrain.
///
/// Start from the default, which shows the built-in sample, and set the fields that you need.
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
    /// The terrain's files, as for [`Cache::open`]. The window shows a progress bar while they open.
    pub inputs: Vec<PathBuf>,
    /// How to read `inputs`. Its memory budget also applies to every terrain that the user opens later.
    pub import: Import,
    /// The cache that stores imported terrains.
    pub cache: Cache,
    /// A terrain that is already open. If it is set, it is shown instead of `inputs`.
    pub terrain: Option<Terrain>,
    /// The file of a wider terrain around the first one, and what is added to its heights in metres. See
    /// [`Terrain::with_surround`].
    pub surround: Option<(PathBuf, f64)>,
    /// The objects to place on the first terrain. A terrain that the user opens later has none.
    pub scenery: Scenery,
    /// The initial scene. Its width and height give the window's size in logical pixels.
    pub scene: Scene,
    /// The UTC offset of the viewer's clock, in minutes. `None` picks the whole hour nearest to local solar
    /// time.
    pub utc_offset_minutes: Option<i32>,
    /// The name of the graphics adapter to use, as for [`Gpu::named`](crate::Gpu::named).
    pub adapter: Option<String>,
}

/// The timing of one frame of a [fly-through](Viewer::fly_through).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct FrameTime {
    /// The time since the previous frame.
    pub seconds: f64,
    /// The width and height in pixels at which the frame was traced.
    pub size: [u32; 2],
}

impl Default for Viewer {
    fn default() -> Self {
        Self {
            inputs: Vec::new(),
            import: Import::default(),
            cache: Cache::of_user(),
            terrain: None,
            surround: None,
            scenery: Scenery::default(),
            scene: Scene { width: 1280, height: 720, ..Scene::default() },
            utc_offset_minutes: None,
            adapter: None,
        }
    }
}

//! Turns a scene into a picture.
//!
//! - `settings` holds a scene as data, and resolves it into a `scene`.
//! - `plan` checks the scene against a terrain, places the camera, and describes a frame for the device.
//!   `texture` decides where that has the ground's procedural texture.
//! - `renderer` runs that frame and collects a `picture`, which `files` encodes. `live` does the same for the
//!   viewer.

mod camera;
mod files;
mod framing;
mod lighting;
#[cfg(feature = "viewer")]
pub(crate) mod live;
mod map_extent;
mod observer;
mod picture;
mod placement;
mod plan;
mod profile;
mod ray_generator;
mod renderer;
mod scene;
mod settings;
mod texture;
mod turntable;

#[cfg(test)]
mod tests;

pub use files::{Animation, Format};
pub use observer::Observer;
pub use picture::{Picture, Stats};
pub use profile::PassCost;
pub use renderer::Renderer;
pub use scene::{Camera, Exposure, Layer, Light, Precision, Projection, Scene, Sky};
pub use settings::Settings;

#[cfg(feature = "viewer")]
pub(crate) use camera::{CameraAxes, STANDING_EYE_M, ViewContext};

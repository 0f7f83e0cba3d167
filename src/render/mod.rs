//! Turns a scene into a picture.
//!
//! - `settings` holds a scene as data, and resolves it into a `scene`.
//! - `plan` checks the scene against a terrain, places the camera, and describes a frame for the device.
//!   `texture` decides where that has the ground's procedural texture, and `floor` describes any slab.
//! - `renderer` runs that frame and collects a `picture`, over which `annotate` draws. `live` does the same
//!   for the viewer.
//! - `files` encodes a picture, with `photo_sphere` metadata if it is a panorama, and `film` encodes many.
//!   `turntable` and `follow` move the camera for those.
//! - `places` tells where a scene is, before its terrain is fetched.

mod annotate;
mod camera;
mod files;
mod film;
mod floor;
mod follow;
mod framing;
mod lighting;
#[cfg(feature = "viewer")]
pub(crate) mod live;
mod map_extent;
mod observer;
mod photo_sphere;
mod picture;
mod placement;
mod places;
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

pub use files::Format;
pub use film::{Animation, FilmFormat};
pub use observer::Observer;
pub(crate) use picture::Samples;
pub use picture::{Picture, Stats};
pub use profile::PassCost;
pub use renderer::Renderer;
pub use scene::{Camera, Exposure, Layer, Light, Precision, Projection, Scene, Sky};
pub use settings::Settings;

#[cfg(feature = "viewer")]
pub(crate) use camera::{CameraAxes, STANDING_EYE_M, ViewContext};

//! Pictures: a scene is checked and resolved into a plan, which describes a frame.

mod camera;
mod command;
mod files;
mod framing;
mod lens;
#[cfg(feature = "viewer")]
pub(crate) mod live;
mod map_extent;
mod observer;
mod picture;
mod plan;
mod profile;
mod renderer;
mod scene;
mod turntable;

#[cfg(test)]
mod tests;

pub use files::{Animation, Format};
pub use observer::Observer;
pub use picture::{Layer, Picture, Stats};
pub use profile::PassCost;
pub use renderer::Renderer;
pub use scene::{Camera, Exposure, Precision, Projection, Scene, Sky};
#[cfg(feature = "viewer")]
pub(crate) use {
    camera::{CameraAxes, STANDING_EYE_M, ViewContext},
    command::Command,
};

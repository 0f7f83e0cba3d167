//! Pictures: a scene is checked and resolved into a plan, which the passes then run band by band.

mod camera;
mod command;
mod files;
mod framing;
mod kernels;
mod lens;
#[cfg(feature = "viewer")]
pub(crate) mod live;
mod observer;
mod passes;
mod picture;
mod plan;
mod profile;
mod renderer;
mod scene;
mod sheet;
mod sky;
mod turntable;
mod workspace;

#[cfg(test)]
mod layout_tests;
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
    camera::{Axes, STANDING_EYE_M, Stage},
    command::Command,
};

//! Pictures: a scene is checked and resolved into a plan, which the passes then run band by band.

mod camera;
mod framing;
mod observer;
mod passes;
mod picture;
mod plan;
mod renderer;
mod scene;
mod sky;
mod slices;
mod uniforms;

#[cfg(test)]
mod layout_tests;
#[cfg(test)]
mod tests;

pub use observer::Observer;
pub use picture::{Layer, Picture, Stats};
pub use renderer::Renderer;
pub use scene::{Camera, Colors, Exposure, Scene, Sky, Sun};

//! The device, and what any pass needs on it: shaders, the queue of commands, and the caches of tiles and pages.

mod adapter;
mod atlas;
mod bounding_planes;
mod commands;
mod device;
#[cfg(test)]
pub(crate) mod inspect;
mod kernel;
mod mesa;
mod queue;
pub(crate) mod shaders;
mod timing;
pub(crate) mod uniforms;
mod virtual_texture;
mod words;

pub use adapter::Gpu;
#[cfg(test)]
pub(crate) use adapter::Request;
#[cfg(feature = "viewer")]
pub(crate) use adapter::instance;
#[cfg(test)]
pub(crate) use atlas::HEIGHT_ROWS;
pub(crate) use atlas::{Atlas, Contents};
#[cfg(test)]
pub(crate) use bounding_planes::TILT_STEPS;
pub(crate) use commands::{Command, Dispatch, Workgroups};
pub(crate) use device::{Device, Storage, is_out_of_memory};
pub(crate) use kernel::{Kernel, Resource, Shader};
pub(crate) use queue::{Queue, Readback};
pub(crate) use timing::Stopwatch;
pub(crate) use virtual_texture::{MOST_PAGES, Page, VirtualTexture};
pub(crate) use words::{ROW_WORDS, Words};

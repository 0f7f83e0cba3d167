//! The graphics device, and the resources that any pass needs on it.
//!
//! - `adapter` chooses an adapter, with `mesa` for the software driver, and `device` wraps the open device.
//! - `shaders` assembles the WGSL modules, and `kernel` compiles and binds their entry points.
//!   `specialize` first removes the code that a kernel cannot reach. `kernel_cache` keeps them for as long as
//!   the device is open.
//! - `commands` describes work as plain data. `queue` submits it, in batches whose time `timing` predicts.
//! - `atlas` holds the resident tiles, each with its mipmaps from `bounding_planes` and `crown_gaps`.
//!   `virtual_texture` holds the resident pages of the drape.
//! - `uniforms` has the structs that the host shares with the shaders, and `word_array` stores the quadtree
//!   and the G-buffer.
//! - `reflection` lets tests read structs and constants out of a shader.

mod adapter;
mod atlas;
mod bounding_planes;
mod commands;
mod crown_gaps;
mod device;
mod kernel;
mod kernel_cache;
mod mesa;
mod queue;
#[cfg(test)]
pub(crate) mod reflection;
pub(crate) mod shaders;
mod specialize;
mod timing;
pub(crate) mod uniforms;
mod virtual_texture;
mod word_array;

#[cfg(test)]
pub(crate) use adapter::DeviceRequest;
pub use adapter::Gpu;
#[cfg(feature = "viewer")]
pub(crate) use adapter::instance;
#[cfg(test)]
pub(crate) use atlas::HEIGHT_ROWS;
pub(crate) use atlas::{Atlas, SlotContents};
#[cfg(test)]
pub(crate) use bounding_planes::TILT_STEPS;
pub(crate) use commands::{DeviceCommand, Dispatch, Workgroups};
pub(crate) use device::{Device, Storage, is_out_of_memory};
pub(crate) use kernel::{Kernel, Resource, Shader};
pub(crate) use queue::{Queue, Readback};
pub(crate) use timing::Stopwatch;
pub(crate) use virtual_texture::{MAX_PAGES, PageTableEntry, VirtualTexture};
pub(crate) use word_array::{ROW_WORDS, WordArray};

//! The device, and what any pass needs on it: shaders, the atlas, submission and read-back.

mod atlas;
mod device;
mod kernel;
pub(crate) mod shaders;

pub(crate) use atlas::Atlas;
pub use device::Gpu;
pub(crate) use kernel::{Bindings, Bound, Kernel};

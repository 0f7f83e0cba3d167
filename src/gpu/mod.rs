//! The device, and what any pass needs on it: shaders, the atlas, submission and read-back.

mod atlas;
mod device;
mod drapery;
#[cfg(test)]
pub(crate) mod inspect;
mod kernel;
mod quadtree;
pub(crate) mod shaders;
pub(crate) mod uniforms;

#[cfg(test)]
pub(crate) use atlas::HEIGHT_ROWS;
pub(crate) use atlas::{Atlas, Contents};
pub use device::Gpu;
#[cfg(feature = "viewer")]
pub(crate) use device::instance;
pub(crate) use drapery::Drapery;
#[cfg(test)]
pub(crate) use drapery::{Page, USED, WISHES};
pub(crate) use kernel::{Bindings, Bound, Kernel};
pub(crate) use quadtree::{MOST_ROUNDS, Quadtree};

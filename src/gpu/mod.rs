//! The device, and what any pass needs on it: shaders, the atlas, submission and read-back.

mod atlas;
mod device;
mod drapery;
#[cfg(test)]
pub(crate) mod inspect;
mod kernel;
mod lids;
mod quadtree;
pub(crate) mod shaders;
pub(crate) mod uniforms;
mod words;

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
#[cfg(test)]
pub(crate) use lids::TILT_STEPS;
pub(crate) use quadtree::{MOST_ROUNDS, Quadtree};
#[cfg(test)]
pub(crate) use words::ROW_WORDS;
pub(crate) use words::Words;

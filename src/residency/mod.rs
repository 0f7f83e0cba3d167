//! Decides which tiles a picture or a map needs, and which slots they have on the device. It uses no wgpu
//! types.
//!
//! Each ray chooses its own level of detail in the shaders. The selection here is conservative: it includes
//! every tile that any ray can choose.
//!
//! - `view` tests a tile against the camera, and `receiver` tests it as a caster of shadows on a visible
//!   tile.
//! - `select` descends the pyramid with both tests, and `flatten` turns the result into the shaders'
//!   quadtree.
//! - `provider` is the selection's source of tiles: either the pyramid, or an observer's `resident_set`.
//! - `slots` assigns the slots of the atlas and of the virtual texture.

mod flatten;
mod provider;
mod receiver;
mod resident_set;
mod select;
mod slots;
mod view;

#[cfg(test)]
pub(crate) use flatten::NO_SURFACE;
pub(crate) use flatten::{ABSENT, NO_DATA, Node, flatten};
pub(crate) use provider::TileProvider;
#[cfg(test)]
pub(crate) use receiver::{CASTER_CELL_PER_M, NEAR_CELLS};
pub(crate) use receiver::{SHADOW_ERROR_PER_M, ShadowRays};
pub(crate) use resident_set::{ResidentSet, SelectionAttempt};
pub(crate) use select::Selection;
pub(crate) use slots::Slots;
pub(crate) use view::{Frustum, View, ViewVolume, map_caster_cell_m};

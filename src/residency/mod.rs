//! Decides which tiles a picture or a map needs, and which slots they have on the device. It uses no wgpu
//! types.
//!
//! The selection fixes the level of detail of camera rays. Each horizon ray chooses its own level in the
//! shaders, by distance, so the selection also includes every tile that such a ray can choose.
//!
//! - `view` tests a tile against the camera, and `receiver` tests it as a caster of shadows on a visible
//!   tile.
//! - `select` descends the pyramid with both tests, and `flatten` turns the result into the shaders'
//!   quadtree.
//! - `provider` is the selection's source of tiles: either the pyramid, or an observer's `pinned_set`.
//! - `slots` assigns the slots of the atlas and of the virtual texture.

mod flatten;
mod pinned_set;
mod provider;
mod receiver;
mod select;
mod slots;
mod view;

#[cfg(test)]
pub(crate) use flatten::NO_SURFACE;
pub(crate) use flatten::{ABSENT, NO_DATA, Node, flatten};
#[cfg(test)]
pub(crate) use pinned_set::max_pinned;
pub(crate) use pinned_set::{PinnedSet, SelectionAttempt};
pub(crate) use provider::TileProvider;
#[cfg(test)]
pub(crate) use receiver::{CASTER_CELL_PER_M, NEAR_CELLS};
pub(crate) use receiver::{SHADOW_ERROR_PER_M, ShadowRays};
pub(crate) use select::Selection;
pub(crate) use slots::Slots;
pub(crate) use view::{Frustum, SlabExtent, View, ViewVolume, map_caster_cell_m};

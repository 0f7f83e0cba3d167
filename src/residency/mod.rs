//! Which tiles a picture or a map needs, and where on the device they are. No wgpu types.
//!
//! Each ray picks its own level in the shaders. This selects at least what any ray will pick.

mod flatten;
mod provider;
mod reach;
mod resident_set;
mod select;
mod slots;
mod view;

#[cfg(test)]
pub(crate) use flatten::HOLLOW;
pub(crate) use flatten::{ABSENT, NO_DATA, Node, flatten};
pub(crate) use provider::TileProvider;
pub(crate) use reach::{ERROR_PER_M, Sunward};
#[cfg(test)]
pub(crate) use reach::{GRAIN_PER_M, NEAR_CELLS};
pub(crate) use resident_set::{ResidentSet, Round};
pub(crate) use select::Selection;
pub(crate) use slots::Slots;
pub(crate) use view::{Frustum, Scope, View, map_grain_m};

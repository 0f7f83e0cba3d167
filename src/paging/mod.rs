//! The tiles that are shown: one cache for each terrain, the threads that fill it, and those who listen.

mod listener;
mod loader;
mod pager;
mod tile;

pub use listener::{Listener, Move};
pub(crate) use loader::{Client, LoadResult};
pub(crate) use pager::Pager;
pub(crate) use tile::UNPAINTED;
pub use tile::{LoadedTile, TileId};

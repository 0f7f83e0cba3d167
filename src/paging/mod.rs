//! Demand paging: keeps in memory the tiles that pictures need, within the terrain's budget.
//!
//! Each terrain has one `Pager`, which all its pictures and observers share. It *loads* tiles into the
//! terrain's `TileCache`, which then keeps them until the pager unloads them. A tile is *pinned* while
//! anything else holds an `Arc` of it, and a pinned tile is not unloaded to make room. Tiles are loaded in
//! two ways:
//!
//! - A still or a map calls `Pager::load_all`, which blocks until the tiles are loaded.
//! - An observer must never block. Its `Client` puts prioritised requests in the `queue`, the worker threads
//!   of `loader` load them, and the observer collects the results in its next call of `Observer::look`.
//!
//! Either way, `pager` reads the tile from the pyramid as a `LoadedTile`, unloads the least recently used
//! tiles to stay within the `limits`, and calls each `listener`. `gpu::atlas` then copies loaded tiles to the
//! device, where they are *resident*.

mod limits;
mod listener;
mod loader;
mod pager;
mod queue;

pub use listener::{Listener, Move};
pub(crate) use loader::Client;
pub(crate) use pager::Pager;

pub use crate::pyramid::{LoadedTile, TileId};

/// The outcome of loading a tile. It is `Ok(None)` if the tile has no data.
pub(crate) type LoadResult = crate::Result<Option<std::sync::Arc<LoadedTile>>>;

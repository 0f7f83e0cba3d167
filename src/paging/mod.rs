//! Demand paging: keeps in memory the tiles that pictures need, within the terrain's budget.
//!
//! Each terrain has one `Pager`, which all its pictures and observers share. A tile is *resident* while it is
//! in the pager's cache. A tile is *pinned* while anything else holds an `Arc` of it, and a pinned tile is
//! not evicted to make room. Tiles become resident in two ways:
//!
//! - A still or a map calls `Pager::load_all`, which blocks until the tiles are loaded.
//! - An observer must never block. Its `Client` puts prioritised requests in the `queue`, the worker threads
//!   of `loader` load them, and the observer collects the results on its next look.
//!
//! Either way, `pager` reads the tile from the pyramid as a `LoadedTile` (in `tile`), evicts the least
//! recently used tiles from the `cache` to make room, and calls each `listener`. Copying resident tiles to
//! the device is the job of `gpu::atlas`.

mod cache;
mod listener;
mod loader;
mod pager;
mod queue;
mod tile;

pub use listener::{Listener, Move};
pub(crate) use loader::Client;
pub(crate) use pager::Pager;
pub(crate) use tile::{LoadResult, UNPAINTED};
pub use tile::{LoadedTile, TileId};

//! Callbacks that tell a program when tiles are loaded and unloaded, and when an observer moves.

use super::{LoadedTile, TileId};

/// Receives paging events: a terrain's tiles being loaded and unloaded as pictures and
/// [`Observer`](crate::Observer)s need them.
///
/// Calls come one at a time, from any thread, and each tile's `on_load` is followed by one `on_evict`. A
/// listener may query a [`Surface`](crate::Surface). It must not keep or call its own
/// [`Terrain`](crate::Terrain), which would deadlock.
#[doc(alias = "callback", alias = "paging")]
pub trait Listener: Send {
    /// Called when a tile has been read, before it is drawn. The listener may paint the tile or attach data.
    fn on_load(&mut self, _tile: &mut LoadedTile) {}

    /// Called when a tile is unloaded, to make room or because the terrain is dropped. Its heights may stay
    /// cached.
    fn on_evict(&mut self, _tile: &LoadedTile) {}

    /// Called when an observer's eye has moved over another tile of level 0, which moves the region that it
    /// pages.
    fn on_move(&mut self, _moved: &Move) {}
}

/// A move of the region that an observer pages. Moves that come faster than listeners handle them are merged.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Move {
    /// The observer's [`id`](crate::Observer::id).
    pub observer: u64,
    /// The tile that the eye was over before, or `None` on the observer's first look.
    pub from: Option<TileId>,
    /// The tile that the eye is over now.
    pub to: TileId,
    /// The west, south, east and north bounds of the ground within the view distance of the tile `to`.
    pub region: [f64; 4],
}

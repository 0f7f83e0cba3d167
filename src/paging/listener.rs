//! What a program can hear of a terrain's tiles.

use super::{LoadedTile, TileId};

/// Hears of a terrain's tiles as pictures and [`Observer`](crate::Observer)s need them.
///
/// Calls come one at a time, from any thread, and each tile's `on_load` is followed by one
/// `on_evict`. A listener may ask a [`Surface`](crate::Surface), but must not keep or call its own
/// [`Terrain`](crate::Terrain), which would then wait for itself.
pub trait Listener: Send {
    /// A tile was read, and is not yet shown. It may be painted or given data.
    fn on_load(&mut self, _tile: &mut LoadedTile) {}

    /// A tile is leaving memory, to make room or because the terrain is dropped.
    fn on_evict(&mut self, _tile: &LoadedTile) {}

    /// An observer's eye is over another tile of level 0, so the region that it pages has moved.
    fn on_move(&mut self, _moved: &Move) {}
}

/// A move of the region that an observer pages. Moves that come faster than listeners hear them are joined.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Move {
    /// The observer's [`id`](crate::Observer::id).
    pub observer: u64,
    /// The tile that its eye was over, unless this is its first look.
    pub from: Option<TileId>,
    /// The tile that its eye is over.
    pub to: TileId,
    /// West, south, east and north of the ground within the view distance of that tile.
    pub region: [f64; 4],
}

//! One frame's quadtree, and where its tiles come from.
//!
//! The tree is always whole, so no ray's way depends on what is resident. A ray that comes to a
//! tile that is not pauses there and requests it.

use std::sync::Arc;

use glam::{DVec2, I64Vec2};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Result;
use crate::gpu::Contents;
use crate::paging::{LoadedTile, Pager};
use crate::pyramid::{Roots, TileKey};
use crate::residency::{Node, Selection, View, flatten};

pub(crate) struct Quadtree {
    pub pager: Arc<Pager>,
    /// The atlas is to have room for this many tiles, and a new one for `roomy_capacity`, as far as the budget allows.
    pub least_capacity: usize,
    pub roomy_capacity: usize,
    /// An observer's tiles. Without these, tiles are read as they are needed.
    pub held: Option<FxHashMap<TileKey, Arc<LoadedTile>>>,
    pub(super) contents: Contents,
    pub(super) roots: Roots,
    /// Their slots are all `ABSENT`.
    pub(super) nodes: Vec<Node>,
    pub(super) keys: Vec<TileKey>,
    /// Only of the nodes that have a tile.
    pub(super) node_of: FxHashMap<TileKey, usize>,
    /// The tiles whose ground a picture shows.
    seen: FxHashSet<TileKey>,
    eye: DVec2,
}

impl Quadtree {
    /// Unless it `is_shaded`, its tiles go without what only shading reads.
    pub fn new(pager: &Arc<Pager>, selection: &Selection, view: &View, is_shaded: bool) -> Self {
        let (nodes, keys) = flatten(selection);
        let tiles: FxHashSet<_> = selection.keys().collect();
        let has_columns = pager.pyramid.objects().is_some();
        Self {
            pager: pager.clone(),
            least_capacity: tiles.len(),
            // Some room to spare lets the next view reuse the atlas.
            roomy_capacity: tiles.len() + tiles.len() / 16 + 4,
            held: None,
            contents: Contents {
                has_columns,
                has_colors: is_shaded && pager.may_have_colors(),
                has_occlusion: is_shaded,
            },
            roots: view.roots.clone(),
            node_of: keys.iter().copied().zip(0..).filter(|(key, _)| tiles.contains(key)).collect(),
            seen: selection.seen().map(TileKey::ground).filter(|_| is_shaded).collect(),
            eye: view.eye,
            nodes,
            keys,
        }
    }

    pub fn tiles(&self) -> usize {
        self.node_of.len()
    }

    /// The index of a tile's node.
    pub fn node_of(&self, key: TileKey) -> Option<u32> {
        self.node_of.get(&key).map(|&node| node as u32)
    }

    /// The cell that the shaders count from.
    pub(super) fn origin(&self) -> I64Vec2 {
        self.roots.area.0.as_i64vec2()
    }

    pub(super) fn is_seen(&self, key: TileKey) -> bool {
        self.seen.contains(&key)
    }

    /// Generating a tile costs more than the rounds that find out whether any ray reaches it. Reading one does not.
    pub(super) fn is_cheap_to_load(&self) -> bool {
        self.held.is_some() || self.pager.pyramid.is_stored()
    }

    /// A tile as it is on the host now, if it is there.
    pub(super) fn loaded(&self, key: TileKey) -> Option<Arc<LoadedTile>> {
        self.held.as_ref().map_or_else(|| self.pager.get(key), |held| held.get(&key).cloned())
    }

    pub(super) fn load(&self, keys: &[TileKey]) -> Result<Vec<Arc<LoadedTile>>> {
        match self.held {
            Some(_) => Ok(keys.iter().filter_map(|&key| self.loaded(key)).collect()),
            None => self.pager.load_all(keys, |key| self.is_seen(key)),
        }
    }

    /// The nearest tiles come first, and of those the coarsest.
    pub(super) fn sort(&self, keys: &mut [TileKey]) {
        keys.sort_by_cached_key(|key| {
            let distance = self.eye.clamp(key.area().0, key.area().1).distance(self.eye);
            (distance as u64, -key.level, key.index.to_array())
        });
    }
}

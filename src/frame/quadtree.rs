//! One frame's quadtree, and the source of its tiles.
//!
//! The tree always has every selected node, so a ray's path never depends on which tiles are resident. A ray
//! that reaches a missing tile pauses there and requests it.

use std::sync::Arc;

use glam::{DVec2, I64Vec2};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Result;
use crate::gpu::SlotContents;
use crate::paging::{LoadedTile, Pager};
use crate::pyramid::{Roots, TileKey};
use crate::residency::{Node, Selection, View, flatten};

pub(crate) struct Quadtree {
    pub pager: Arc<Pager>,
    /// An existing atlas is reused if it has room for `min_capacity` tiles, and a new one gets room for
    /// `preferred_capacity`. The budget limits both.
    pub min_capacity: usize,
    pub preferred_capacity: usize,
    /// The tiles of an observer's pinned set. If this is `None`, tiles are read as they are needed.
    pub pinned: Option<FxHashMap<TileKey, Arc<LoadedTile>>>,
    pub(super) contents: SlotContents,
    pub(super) roots: Roots,
    /// Every slot is `ABSENT` here. The terrain's cache fills in a copy.
    pub(super) nodes: Vec<Node>,
    /// The tile of each node.
    pub(super) keys: Vec<TileKey>,
    /// The node index of each tile. Placeholder nodes, which have no tile, are left out.
    pub(super) node_of: FxHashMap<TileKey, usize>,
    /// The tiles whose ground a picture shows.
    visible: FxHashSet<TileKey>,
    eye: DVec2,
}

impl Quadtree {
    /// Unless the frame `is_shaded`, tiles are uploaded without the colours and the occlusion that only
    /// shading reads.
    pub fn new(pager: &Arc<Pager>, selection: &Selection, view: &View, is_shaded: bool) -> Self {
        let (nodes, keys) = flatten(selection);
        let tiles: FxHashSet<_> = selection.keys().collect();
        let has_prisms = pager.pyramid.objects().is_some();
        Self {
            pager: pager.clone(),
            min_capacity: tiles.len(),
            // Spare room lets the next view reuse the atlas.
            preferred_capacity: tiles.len() + tiles.len() / 16 + 4,
            pinned: None,
            contents: SlotContents {
                has_prisms,
                has_colors: is_shaded && pager.may_have_colors(),
                has_occlusion: is_shaded,
                probe_sets: 0,
            },
            roots: view.roots.clone(),
            node_of: keys.iter().copied().zip(0..).filter(|(key, _)| tiles.contains(key)).collect(),
            visible: selection.visible().map(TileKey::ground).filter(|_| is_shaded).collect(),
            eye: view.eye,
            nodes,
            keys,
        }
    }

    /// Gives each tile's slot room for this many sets of probes.
    pub fn with_probe_sets(self, probe_sets: usize) -> Self {
        Self { contents: SlotContents { probe_sets, ..self.contents }, ..self }
    }

    /// The number of tiles.
    pub fn tiles(&self) -> usize {
        self.node_of.len()
    }

    /// The index of a tile's node.
    pub fn node_of(&self, key: TileKey) -> Option<u32> {
        self.node_of.get(&key).map(|&node| node as u32)
    }

    /// The cell from which the shaders measure positions.
    pub(super) fn origin(&self) -> I64Vec2 {
        self.roots.area.0.as_i64vec2()
    }

    pub(super) fn is_visible(&self, key: TileKey) -> bool {
        self.visible.contains(&key)
    }

    /// Whether loading every tile up front is cheaper than running rounds to find out which ones the rays
    /// reach. That holds for tiles that are in memory or in a file, but not for generated ones.
    pub(super) fn is_cheap_to_load(&self) -> bool {
        self.pinned.is_some() || self.pager.pyramid.is_stored()
    }

    /// The host's current copy of a tile, if it is loaded.
    pub(super) fn loaded(&self, key: TileKey) -> Option<Arc<LoadedTile>> {
        self.pinned.as_ref().map_or_else(|| self.pager.get(key), |pinned| pinned.get(&key).cloned())
    }

    pub(super) fn load(&self, keys: &[TileKey]) -> Result<Vec<Arc<LoadedTile>>> {
        match self.pinned {
            Some(_) => Ok(keys.iter().filter_map(|&key| self.loaded(key)).collect()),
            None => self.pager.load_all(keys, |key| self.is_visible(key)),
        }
    }

    /// Sorts tiles by their distance from the eye, and then from coarse to fine.
    pub(super) fn sort(&self, keys: &mut [TileKey]) {
        keys.sort_by_cached_key(|key| {
            let distance = self.eye.clamp(key.area().0, key.area().1).distance(self.eye);
            (distance as u64, -key.level, key.index.to_array())
        });
    }
}

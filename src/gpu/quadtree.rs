//! One quadtree on the device, and the paging of its tiles through the atlas.
//!
//! The tree is always whole, so no ray's course depends on what is resident. A ray that comes to a
//! tile that is not pauses there and asks for it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use glam::DVec2;
use rustc_hash::{FxHashMap, FxHashSet};
use wgpu::BufferUsages as Usage;

use super::{Atlas, Bindings, Gpu, Words};
use crate::Result;
use crate::paging::{LoadedTile, Pager};
use crate::pyramid::TileKey;
use crate::residency::{ABSENT, Node, Selection, flatten};

/// A failed staging allocation loses the device, so uploads wait for each other in batches.
const MOST_IN_BATCH: usize = 32;
/// How often rays that lack no tile are taken up before they count as failed.
pub(crate) const MOST_ROUNDS: u32 = 256;

pub(crate) struct Quadtree<'a> {
    gpu: &'a Gpu,
    pager: &'a Pager,
    pub atlas: &'a mut Atlas,
    buffer: wgpu::Buffer,
    texels: Words,
    /// `Backlog` in `quadtree.wgsl`.
    pub backlog: wgpu::Buffer,
    staging: wgpu::Buffer,
    nodes: Vec<Node>,
    keys: Vec<TileKey>,
    node_of: FxHashMap<TileKey, usize>,
    /// The tiles whose ground a picture shows.
    seen: FxHashSet<TileKey>,
    eye: DVec2,
    pub tiles_loaded: usize,
    pub loading: Duration,
}

impl<'a> Quadtree<'a> {
    /// `shown` gives a tile's current loading, so that the atlas's is not used if it is another.
    pub fn new(
        gpu: &'a Gpu,
        pager: &'a Pager,
        atlas: &'a mut Atlas,
        selection: &Selection,
        eye: DVec2,
        shown: impl Fn(TileKey) -> Option<Arc<LoadedTile>>,
    ) -> Self {
        let (mut nodes, keys) = flatten(selection);
        let mut node_of: FxHashMap<_, _> = selection.keys().map(|key| (key, 0)).collect();
        let seen: FxHashSet<_> =
            selection.seen().map(TileKey::ground).filter(|_| atlas.enclosures.is_some()).collect();
        for (index, &key) in keys.iter().enumerate() {
            node_of.entry(key).and_modify(|node| {
                *node = index;
                nodes[index].slot = atlas.find(key, seen.contains(&key), || shown(key)).unwrap_or(ABSENT);
            });
        }
        let backlog_bytes = 4 * (1 + nodes.len().div_ceil(32));
        Self {
            buffer: gpu.buffer_of("quadtree", &nodes, Usage::STORAGE),
            texels: Words::of(gpu, "quadtree", if gpu.reads_texels { &nodes } else { &[] }),
            backlog: gpu.buffer("backlog", backlog_bytes, Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST),
            staging: gpu.buffer("backlog staging", backlog_bytes, Usage::MAP_READ | Usage::COPY_DST),
            gpu,
            pager,
            atlas,
            nodes,
            keys,
            node_of,
            seen,
            eye,
            tiles_loaded: 0,
            loading: Duration::ZERO,
        }
    }

    /// What `node_at` needs.
    pub fn bindings(&self) -> Bindings<'_> {
        vec![(2, self.buffer.as_entire_binding()), (25, self.texels.binding())]
    }

    pub fn tiles(&self) -> usize {
        self.node_of.len()
    }

    /// The index of a tile's node.
    pub fn node_of(&self, key: TileKey) -> Option<usize> {
        self.node_of.get(&key).copied()
    }

    /// Its tiles that are not in the atlas.
    pub fn absent(&self) -> Vec<TileKey> {
        self.node_of
            .iter()
            .filter(|&(_, &node)| self.nodes[node].slot == ABSENT)
            .map(|(&key, _)| key)
            .collect()
    }

    /// How many more tiles the atlas takes before one of this tree's must go.
    pub fn room(&self) -> usize {
        self.atlas.capacity().saturating_sub(self.tiles() - self.absent().len())
    }

    /// If any ray has paused since the last call, the tiles that rays asked for.
    pub fn take_backlog(&self) -> Result<Option<Vec<TileKey>>> {
        let wanted = self.gpu.read(
            &self.backlog,
            &self.staging,
            self.backlog.size() as usize / 4,
            |words: &[u32]| {
                let is_wanted = |node: &usize| words[1 + node / 32] >> (node % 32) & 1 != 0;
                (words[0] != 0)
                    .then(|| (0..self.keys.len()).filter(is_wanted).map(|node| self.keys[node]).collect())
            },
        )?;
        if wanted.is_some() {
            self.gpu.submit(|encoder| encoder.clear_buffer(&self.backlog, 0, None));
        }
        Ok(wanted)
    }

    /// Runs round after round, with the tiles that rays ask for. Returns whether all of them finished.
    pub fn run_rounds(&mut self, most_idle: u32, run: impl Fn(u32)) -> Result<bool> {
        let (mut round, mut idle) = (0, 0);
        while idle < most_idle {
            run(round);
            let Some(wanted) = self.take_backlog()? else { return Ok(true) };
            idle += u32::from(wanted.is_empty());
            self.load(wanted)?;
            round += 1;
        }
        Ok(false)
    }

    /// Reads and uploads absent tiles, the nearest first and as many as the atlas holds.
    pub fn load(&mut self, mut keys: Vec<TileKey>) -> Result<()> {
        let order = |key: &TileKey| {
            let distance = self.eye.clamp(key.area().0, key.area().1).distance(self.eye);
            (distance as u64, -key.level, key.index.to_array())
        };
        keys.sort_by_cached_key(order);
        keys.truncate(self.atlas.capacity());
        let (pager, seen) = (
            self.pager,
            keys.iter().copied().filter(|key| self.seen.contains(key)).collect::<FxHashSet<_>>(),
        );
        self.upload_with(&keys, |batch| pager.load_all(batch, |key| seen.contains(&key)))
    }

    /// Uploads absent tiles, which `tiles` gives a batch at a time.
    pub fn upload_with(
        &mut self,
        keys: &[TileKey],
        tiles: impl Fn(&[TileKey]) -> Result<Vec<Arc<LoadedTile>>>,
    ) -> Result<()> {
        let started = Instant::now();
        for batch in keys.chunks((self.pager.capacity() / 8).clamp(2, MOST_IN_BATCH)) {
            let tiles = tiles(batch)?;
            for (tile, (slot, evicted)) in tiles.iter().zip(self.atlas.upload(self.gpu, &tiles)?) {
                evicted.into_iter().for_each(|key| self.set_slot(key, ABSENT));
                self.set_slot(tile.key, slot);
            }
        }
        if !keys.is_empty() && self.gpu.reads_texels {
            self.texels.write(self.gpu, &self.nodes);
        } else if !keys.is_empty() {
            self.gpu.queue.write_buffer(&self.buffer, 0, bytemuck::cast_slice(&self.nodes));
        }
        self.tiles_loaded += keys.len();
        self.loading += started.elapsed();
        Ok(())
    }

    fn set_slot(&mut self, key: TileKey, slot: u32) {
        if let Some(&node) = self.node_of.get(&key) {
            self.nodes[node].slot = slot;
        }
    }
}

//! The part of one terrain that is resident on the device: its tiles, the pages of its drape, and the
//! quadtree's nodes.

use std::sync::{Arc, Weak};

use super::feedback::Feedback;
use super::indirect::{BrickDispatch, IndirectLight, Lighting};
use super::{FrameDescriptor, Quadtree};
use crate::Result;
use crate::budget::share;
use crate::gpu::{Atlas, Device, Queue, Resource, VirtualTexture, WordArray};
use crate::overlay::Drape;
use crate::paging::Pager;
use crate::pyramid::TileKey;
use crate::residency::{ABSENT, Node};

/// A failed staging allocation loses the device. So tiles are uploaded in batches, and the queue keeps only a
/// few batches in flight.
const MAX_BATCH: usize = 16;
/// The share of a drape's budget that goes to its pages on the device. The rest is for its overlays' tiles on
/// the host.
const PAGES_SHARE: f64 = 0.6;
/// After each preview, at most this many of the pages that it requested are loaded for the next.
const PREVIEW_PAGES: usize = 2;

pub(super) struct TerrainCache {
    pub owner: Weak<Pager>,
    atlas: Atlas,
    virtual_texture: Option<VirtualTexture>,
    /// Which tiles in the atlas have traced light. It is `None` until a frame asks for that.
    indirect: Option<IndirectLight>,
    node_words: WordArray,
    /// The nodes of the bound frame, with their slots filled in.
    nodes: Vec<Node>,
    /// How many of the bound frame's tiles are not in the atlas.
    absent: usize,
    has_requested_all_light: bool,
    /// Whether a ray has ever run out of iterations on this terrain. If one has, others are likely to.
    pub has_long_rays: bool,
}

/// The result of uploading tiles.
#[derive(Default)]
pub(super) struct Uploaded {
    pub tiles: usize,
    /// Whether other tiles of the same frame were evicted to make room.
    pub has_evicted: bool,
}

impl TerrainCache {
    /// Builds a cache for `frame`, and reuses each part of `kept` that suits it. If the atlas or the virtual
    /// texture is dropped, `free` is called before more memory is allocated.
    pub fn for_frame(
        device: &Device,
        frame: &FrameDescriptor,
        kept: Option<Self>,
        free: &mut dyn FnMut() -> Result<()>,
    ) -> Result<Self> {
        let (tree, has_long_rays) = (&frame.tree, kept.as_ref().is_some_and(|kept| kept.has_long_rays));
        let (mut atlas, mut virtual_texture, mut indirect, node_words) = match kept {
            Some(kept) => (Some(kept.atlas), kept.virtual_texture, kept.indirect, Some(kept.node_words)),
            None => (None, None, None, None),
        };
        let max_tiles = tree.pager.capacity().min(tree.contents.max_tiles(&device.raw.limits()));
        let capacities = tree.min_capacity.min(max_tiles)..=max_tiles;
        let page_budget = tree.pager.budget().part(share::OVERLAYS * PAGES_SHARE);
        let [wanted_pages, max_pages] = [frame.uniforms.size.element_product(), u32::MAX]
            .map(|pixels| VirtualTexture::capacity_for(device, pixels.into(), page_budget));

        let drops_atlas = atlas
            .take_if(|atlas| atlas.contents != tree.contents || !capacities.contains(&atlas.capacity()))
            .is_some();
        indirect.take_if(|_| drops_atlas);
        let is_suitable = |kept: &VirtualTexture| {
            kept.drape.is_made_from(frame.overlays.iter())
                && (wanted_pages..=max_pages).contains(&kept.capacity())
        };
        if virtual_texture.take_if(|kept| !is_suitable(kept)).is_some() || drops_atlas {
            free()?;
        }
        if virtual_texture.is_none() && !frame.overlays.is_empty() {
            let budget = tree.pager.budget().part(share::OVERLAYS * (1.0 - PAGES_SHARE));
            let drape = Drape::new(frame.overlays.iter(), tree.pager.pyramid.grid(), budget)?;
            virtual_texture = Some(VirtualTexture::new(device, drape, wanted_pages)?);
        }
        if let Some(plan) = &frame.indirect {
            indirect = Some(IndirectLight::for_plan(device, plan, indirect)?);
        }
        let words = size_of_val(&tree.nodes[..]) / 4;
        Ok(Self {
            owner: Arc::downgrade(&tree.pager),
            atlas: atlas.map_or_else(
                || Atlas::new(device, tree.preferred_capacity.clamp(1, max_tiles), tree.contents),
                Ok,
            )?,
            virtual_texture,
            indirect,
            node_words: node_words
                .filter(|kept| kept.len() >= words)
                .map_or_else(|| WordArray::new(device, "nodes", words.next_power_of_two()), Ok)?,
            nodes: Vec::new(),
            absent: 0,
            has_requested_all_light: false,
            has_long_rays,
        })
    }

    /// Uploads the nodes of `frame` and the page table, pointing at the tiles and pages that are resident.
    pub fn bind(&mut self, device: &Device, frame: &FrameDescriptor) {
        let tree = &frame.tree;
        (self.nodes, self.absent) = (tree.nodes.clone(), 0);
        for (&key, &node) in &tree.node_of {
            let slot = self.atlas.find(key, tree.is_visible(key), || tree.loaded(key));
            (self.nodes[node].slot, self.absent) =
                (slot.unwrap_or(ABSENT), self.absent + usize::from(slot.is_none()));
        }
        if let Some((light, plan)) = self.indirect.as_mut().zip(frame.indirect.as_ref()) {
            light.bind(Lighting::of(frame, plan));
        }
        self.has_requested_all_light = false;
        self.write_nodes(device, frame);
        self.virtual_texture.iter_mut().for_each(|texture| texture.set_origin(device, tree.origin()));
    }

    pub fn resource(&self, name: &str) -> Option<Resource> {
        match name {
            "nodes" => Some(self.node_words.resource()),
            _ => (self.atlas.resource(name))
                .or_else(|| self.virtual_texture.as_ref()?.resource(name))
                .or_else(|| self.indirect.as_ref()?.resource(name)),
        }
    }

    pub fn capacity(&self) -> usize {
        self.atlas.capacity()
    }

    pub fn bytes(&self) -> u64 {
        self.atlas.bytes()
    }

    pub fn finest_drape_level(&self) -> i32 {
        self.virtual_texture.as_ref().map_or(0, |texture| texture.drape.finest_level)
    }

    /// Whether all tiles of the bound frame are resident.
    pub fn is_complete(&self) -> bool {
        self.absent == 0
    }

    /// Whether all tiles of `tree` will be loaded before tracing, rather than on request.
    pub fn will_preload(&self, tree: &Quadtree) -> bool {
        tree.tiles() <= self.capacity() && tree.is_cheap_to_load()
    }

    /// Loads ahead of tracing: all tiles if `will_preload`, and the drape's root pages for a preview.
    pub fn preload(&mut self, queue: &mut Queue, frame: &FrameDescriptor) -> Result<Uploaded> {
        let tree = &frame.tree;
        if let Some(texture) = self.virtual_texture.as_mut().filter(|_| frame.is_preview) {
            // Any page can fall back to these.
            texture.load(queue, tree.pager.pyramid.grid(), tree.roots.keys.clone(), usize::MAX)?;
        }
        if self.is_complete() || !self.will_preload(tree) {
            return Ok(Uploaded::default());
        }
        self.make_resident(queue, frame, tree.node_of.keys().copied().collect())
    }

    /// Loads the pages that `frame` requested. It need not be the bound frame.
    pub fn load_pages(
        &mut self,
        queue: &mut Queue,
        frame: &FrameDescriptor,
        feedback: &Feedback,
    ) -> Result<()> {
        let Some(texture) = &mut self.virtual_texture else { return Ok(()) };
        texture.touch(&feedback.pages_used);
        let max_pages = if frame.is_preview { PREVIEW_PAGES } else { usize::MAX };
        texture.load(queue, frame.tree.pager.pyramid.grid(), feedback.pages.clone(), max_pages)
    }

    /// Makes tiles of the bound frame resident, the nearest first and as many as the atlas holds.
    pub fn make_resident(
        &mut self,
        queue: &mut Queue,
        frame: &FrameDescriptor,
        mut keys: Vec<TileKey>,
    ) -> Result<Uploaded> {
        let tree = &frame.tree;
        tree.sort(&mut keys);
        keys.truncate(self.capacity());
        let resident = Vec::from_iter(keys.extract_if(.., |&mut key| self.slot_of(tree, key) != ABSENT));
        resident.iter().for_each(|&key| self.atlas.touch(key));
        // A tile that is requested although it is resident lacks its light. Others may be only casters.
        if let Some((light, plan)) = self.indirect.as_mut().zip(frame.indirect.as_ref()) {
            light.request(plan, resident.into_iter());
        }
        let mut uploaded = Uploaded { tiles: keys.len(), has_evicted: false };
        for batch in keys.chunks((tree.pager.capacity() / 16).clamp(2, MAX_BATCH)) {
            let tiles = tree.load(batch)?;
            for (tile, (slot, evicted)) in tiles.iter().zip(self.atlas.write(queue.writer()?, &tiles)) {
                uploaded.has_evicted |= evicted.is_some_and(|key| self.set_slot(tree, key, ABSENT));
                self.set_slot(tree, tile.key, slot);
            }
            queue.submit()?;
        }
        if !keys.is_empty() {
            self.write_nodes(queue.writer()?, frame);
        }
        Ok(uploaded)
    }

    /// Whether a tile of the bound frame is waiting for its light. Once all tiles are resident, rays no
    /// longer pause for light, so all that lack it are waiting.
    pub fn awaits_light(&mut self, frame: &FrameDescriptor) -> bool {
        let is_complete = self.is_complete();
        let Some((light, plan)) = self.indirect.as_mut().zip(frame.indirect.as_ref()) else { return false };
        if is_complete && !std::mem::replace(&mut self.has_requested_all_light, true) {
            light.request(plan, frame.tree.node_of.keys().copied());
        }
        light.next_tile().is_some()
    }

    /// Takes one step in lighting the tiles that are waiting. Returns any work for the device, and the share
    /// of the frame's tiles that are known to be lit.
    pub fn advance_light(
        &mut self,
        queue: &mut Queue,
        frame: &FrameDescriptor,
    ) -> Result<(Option<BrickDispatch>, f64)> {
        let slot = self
            .indirect
            .as_ref()
            .and_then(IndirectLight::next_tile)
            .map(|key| self.slot_of(&frame.tree, key));
        let (Some(slot), Some(light), Some(plan)) = (slot, &mut self.indirect, &frame.indirect) else {
            return Ok((None, 0.0));
        };
        let drape = self.virtual_texture.as_ref().map(|texture| &texture.drape);
        let dispatch = light.advance(queue, frame, plan, drape, self.atlas.first_probe(slot))?;
        let share = if self.has_requested_all_light { light.share_done(plan) } else { 0.0 };
        if light.next_tile().is_none() {
            self.write_nodes(queue.writer()?, frame);
        }
        Ok((dispatch, share))
    }

    fn slot_of(&self, tree: &Quadtree, key: TileKey) -> u32 {
        tree.node_of.get(&key).map_or(ABSENT, |&node| self.nodes[node].slot)
    }

    fn write_nodes(&mut self, device: &Device, frame: &FrameDescriptor) {
        if let Some((light, plan)) = self.indirect.as_ref().zip(frame.indirect.as_ref()) {
            for (&key, &node) in &frame.tree.node_of {
                self.nodes[node].probe_shift = light.probe_shift(plan, key);
            }
        }
        self.node_words.write(device, 0, &self.nodes);
    }

    /// Sets the slot of a tile's node. Returns false if the tree does not have the tile.
    fn set_slot(&mut self, tree: &Quadtree, key: TileKey, slot: u32) -> bool {
        self.indirect.iter_mut().for_each(|light| light.forget(key));
        self.has_requested_all_light = false;
        let Some(&node) = tree.node_of.get(&key) else { return false };
        let was_absent = std::mem::replace(&mut self.nodes[node].slot, slot) == ABSENT;
        self.absent = self.absent + usize::from(slot == ABSENT) - usize::from(was_absent);
        true
    }
}

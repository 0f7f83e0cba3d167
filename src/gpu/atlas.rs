//! The tiles on the device, laid out as `atlas.wgsl` reads them.
//!
//! The atlas is a texture for two reasons. One texture binding can hold gigabytes, while a storage buffer's
//! may be limited to 128 MiB. And Mesa's software driver reads textures faster, as `storage_textures.wgsl`
//! explains.

use std::sync::{Arc, Weak};

use glam::IVec3;
use rayon::prelude::*;
use wgpu::{TextureFormat, TextureUsages};

use super::bounding_planes::{self, PLANE_ROWS};
use super::crown_gaps;
use super::{Device, Resource};
use crate::Result;
use crate::paging::LoadedTile;
use crate::pyramid::{OCCLUSION_SIDE, TILE_SIDE, TileKey, UNPAINTED};
use crate::residency::{NO_DATA, Slots};

/// The rows of a slot that hold heights and bounding planes. Any prisms follow them, and then any colours.
pub(crate) const HEIGHT_ROWS: usize = TILE_SIDE + PLANE_ROWS;
/// The words in one row of a tile's occlusion. Each word covers three cells.
const OCCLUSION_WORDS: usize = (OCCLUSION_SIDE - 1).div_ceil(3);
/// The rows of all array layers together. They take 1.7 GB, within the 2 GiB that Mesa's software driver
/// allows a texture.
const MAX_ROWS: usize = 4096 * HEIGHT_ROWS;
/// Every device supports at least this many array layers.
const MAX_ARRAY_LAYERS: usize = 256;

pub(crate) struct Atlas {
    view: wgpu::TextureView,
    /// The tiles' ambient occlusion and any probes, in the same order of slots. Only an atlas for pictures
    /// has it.
    ambient: Option<wgpu::TextureView>,
    slots_per_layer: usize,
    pub contents: SlotContents,
    /// Records which copy of each tile was uploaded, and whether its occlusion was uploaded with it.
    slots: Slots<(Weak<LoadedTile>, bool)>,
}

/// What each slot has besides heights.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct SlotContents {
    pub has_prisms: bool,
    pub has_colors: bool,
    pub has_occlusion: bool,
    /// The sets of probes that hold traced ambient light, as `ambient.wgsl` describes them.
    pub probe_sets: usize,
}

impl SlotContents {
    fn rows(self) -> usize {
        HEIGHT_ROWS + (2 * usize::from(self.has_prisms) + usize::from(self.has_colors)) * TILE_SIDE
    }

    /// The size of the atlas's texture for `capacity` tiles.
    pub fn size_for(self, capacity: usize) -> wgpu::Extent3d {
        let slots_per_layer = capacity.div_ceil(MAX_ARRAY_LAYERS);
        wgpu::Extent3d {
            width: TILE_SIDE as u32,
            height: (slots_per_layer * self.rows()) as u32,
            // A texture with one array layer would not be an array.
            depth_or_array_layers: capacity.div_ceil(slots_per_layer).max(2) as u32,
        }
    }

    pub fn max_tiles(self, limits: &wgpu::Limits) -> usize {
        (MAX_ROWS / MAX_ARRAY_LAYERS).min(limits.max_texture_dimension_2d as usize) / self.rows()
            * MAX_ARRAY_LAYERS
    }
}

impl Atlas {
    /// `capacity` must not exceed [`SlotContents::max_tiles`].
    pub fn new(device: &Device, capacity: usize, contents: SlotContents) -> Result<Self> {
        let (slots_per_layer, size) = (capacity.div_ceil(MAX_ARRAY_LAYERS), contents.size_for(capacity));
        let view =
            device.texture("atlas", size, TextureFormat::R32Uint, TextureUsages::STORAGE_BINDING, 1)?;
        let ambient_size = wgpu::Extent3d {
            width: (OCCLUSION_WORDS + contents.probe_sets * OCCLUSION_SIDE) as u32,
            height: (slots_per_layer * OCCLUSION_SIDE) as u32,
            ..size
        };
        let ambient = || {
            device.texture("ambient", ambient_size, TextureFormat::R32Uint, TextureUsages::STORAGE_BINDING, 1)
        };
        let ambient = contents.has_occlusion.then(ambient).transpose()?;
        Ok(Self { view, ambient, slots_per_layer, contents, slots: Slots::new(capacity) })
    }

    pub fn capacity(&self) -> usize {
        self.slots.capacity()
    }

    pub fn bytes(&self) -> u64 {
        let textures = self.ambient.iter().chain([&self.view]).map(wgpu::TextureView::texture);
        textures.map(|texture| texture.format().theoretical_memory_footprint(texture.size())).sum()
    }

    pub fn resource(&self, name: &str) -> Option<Resource> {
        match name {
            "atlas" => Some(Resource::Texture(self.view.clone())),
            "ambient" | "ambient_output" => self.ambient.clone().map(Resource::Texture),
            _ => None,
        }
    }

    /// Returns a tile's slot address for the shaders, if the slot holds the `current` copy of the tile, with
    /// its occlusion if that is needed.
    pub fn find(
        &mut self,
        key: TileKey,
        needs_occlusion: bool,
        current: impl FnOnce() -> Option<Arc<LoadedTile>>,
    ) -> Option<u32> {
        let is_current = |(uploaded, has_occlusion): &(Weak<_>, bool)| {
            (*has_occlusion || !needs_occlusion)
                && current().is_some_and(|tile| uploaded.as_ptr() == Arc::as_ptr(&tile))
        };
        self.slots.find(key, is_current).map(|slot| self.address(slot))
    }

    /// Marks a tile as recently used.
    pub fn touch(&mut self, key: TileKey) {
        self.slots.find(key, |_| true);
    }

    /// Uploads a batch of tiles that are not resident. Returns each tile's slot address, and the tile that it
    /// evicted.
    pub fn write(&mut self, device: &Device, tiles: &[Arc<LoadedTile>]) -> Vec<(u32, Option<TileKey>)> {
        let rows = self.contents.rows();
        let occlusion: Vec<_> = tiles.iter().map(|tile| tile.occlusion()).collect();
        let admit = |(tile, occlusion): (&Arc<LoadedTile>, &Option<_>)| {
            self.slots.admit(tile.key, (Arc::downgrade(tile), occlusion.is_some()))
        };
        let admitted: Vec<_> = tiles.iter().zip(&occlusion).map(admit).collect();
        let packed: Vec<_> = tiles.par_iter().map(|tile| pack(tile, self.contents)).collect();
        // The writes stay off rayon's threads, because wgpu reports a failure to the thread that wrote.
        for ((texels, &(slot, _)), occlusion) in packed.into_iter().zip(&admitted).zip(occlusion) {
            device.write_texels(&self.view, 0, self.origin(slot, rows), TILE_SIDE, &texels);
            if let Some((view, occlusion)) = self.ambient.as_ref().zip(occlusion) {
                device.write_texels(
                    view,
                    0,
                    self.origin(slot, OCCLUSION_SIDE),
                    OCCLUSION_WORDS,
                    &pack_occlusion(occlusion),
                );
            }
        }
        admitted.into_iter().map(|(slot, evicted)| (self.address(slot), evicted)).collect()
    }

    /// The texel of a slot's first probe in the `ambient` texture, with its array layer as z.
    pub fn first_probe(&self, address: u32) -> IVec3 {
        let row = (address & 0xffff) as usize / self.contents.rows() * OCCLUSION_SIDE;
        IVec3::new(OCCLUSION_WORDS as i32, row as i32, (address >> 16) as i32)
    }

    fn address(&self, slot: usize) -> u32 {
        let origin = self.origin(slot, self.contents.rows());
        origin.z << 16 | origin.y
    }

    fn origin(&self, slot: usize, rows: usize) -> wgpu::Origin3d {
        wgpu::Origin3d {
            x: 0,
            y: (slot % self.slots_per_layer * rows) as u32,
            z: (slot / self.slots_per_layer) as u32,
        }
    }
}

/// A slot's rows: the samples, the bounding planes, and then any prisms and colours.
fn pack(LoadedTile { heights, colors, .. }: &LoadedTile, contents: SlotContents) -> Vec<u32> {
    let mut texels = Vec::with_capacity(contents.rows() * TILE_SIDE);
    texels.extend(
        heights.samples.iter().map(|&height| if height > NO_DATA { height } else { NO_DATA }.to_bits()),
    );
    texels.resize(HEIGHT_ROWS * TILE_SIDE, 0);
    let mipmaps = texels[TILE_SIDE * TILE_SIDE..].as_chunks_mut().0;
    bounding_planes::fill(heights, mipmaps);
    crown_gaps::fill(heights, mipmaps);
    texels.extend(heights.prisms.iter().flat_map(|prisms| prisms.shapes.iter().chain(&prisms.materials)));
    texels.resize(SlotContents { has_colors: false, ..contents }.rows() * TILE_SIDE, 0);
    texels.extend(colors.iter().map(|color| color.to_bits()));
    texels.resize(contents.rows() * TILE_SIDE, UNPAINTED.to_bits());
    texels
}

/// Packs a tile's occlusion as `ambient.wgsl` reads it.
fn pack_occlusion(bytes: &[u8]) -> Vec<[u8; 4]> {
    let word_at =
        |row: &[u8], word: usize| std::array::from_fn(|n| row[(3 * word + n).min(OCCLUSION_SIDE - 1)]);
    bytes
        .chunks(OCCLUSION_SIDE)
        .flat_map(|row| (0..OCCLUSION_WORDS).map(move |word| word_at(row, word)))
        .collect()
}

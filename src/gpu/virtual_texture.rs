//! The drape as a virtual texture: its resident pages, and the page table through which `drape.wgsl` finds
//! them.

use bytemuck::{Pod, Zeroable};
use glam::{I64Vec2, IVec2};

use super::{Device, Queue, Resource};
use crate::Result;
use crate::budget::Budget;
use crate::geo::Grid;
use crate::overlay::{DRAPE_SIDE, Drape};
use crate::parallel::side_by_side;
use crate::pyramid::{TILE_CELLS, TileKey};
use crate::residency::{ABSENT, Slots};

/// Must equal the constant in `feedback.wgsl`.
pub(crate) const MAX_PAGES: usize = 2048;
/// The size of one page, including its second mip.
const PAGE_BYTES: usize = 5 * DRAPE_SIDE * DRAPE_SIDE;
const MAX_BATCH: usize = 16;

/// Mirrors the struct in `drape.wgsl`. A `PageRequest` has the same layout, with `is_taken` in place of
/// `slot`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct PageTableEntry {
    pub slot: u32,
    pub level: i32,
    pub index: IVec2,
}

impl PageTableEntry {
    /// The page's key in the drape. `origin` is the cell from which the frame counts pages.
    pub fn key(&self, origin: I64Vec2) -> TileKey {
        TileKey { level: self.level, index: self.index.as_i64vec2() + first_page(origin, self.level) }
    }
}

pub(crate) struct VirtualTexture {
    pub drape: Drape,
    pages: wgpu::TextureView,
    sampler: wgpu::Sampler,
    page_table: wgpu::Buffer,
    slots: Slots<()>,
    /// The cell that the page table counts pages from.
    origin: I64Vec2,
}

impl VirtualTexture {
    /// The number of pages to allocate for a picture of this many pixels, within `budget` and the device's
    /// limits.
    pub fn capacity_for(device: &Device, pixels: u64, budget: Budget) -> usize {
        let wanted = (64 + 6 * pixels as usize / TILE_CELLS.pow(2)).next_power_of_two();
        wanted
            .min(budget.capacity_for(1.0, PAGE_BYTES))
            .min(device.raw.limits().max_texture_array_layers as usize)
            .clamp(2, MAX_PAGES)
    }

    pub fn new(device: &Device, drape: Drape, capacity: usize) -> Result<Self> {
        let side = DRAPE_SIDE as u32;
        let size = wgpu::Extent3d { width: side, height: side, depth_or_array_layers: capacity as u32 };
        Ok(Self {
            pages: device.texture(
                "pages",
                size,
                wgpu::TextureFormat::Rgba8UnormSrgb,
                wgpu::TextureUsages::empty(),
                2,
            )?,
            sampler: device.raw.create_sampler(&wgpu::SamplerDescriptor {
                mag_filter: wgpu::FilterMode::Linear,
                min_filter: wgpu::FilterMode::Linear,
                mipmap_filter: wgpu::MipmapFilterMode::Linear,
                ..Default::default()
            }),
            page_table: device.storage_buffer(
                "page table",
                4 * capacity.next_power_of_two() * size_of::<PageTableEntry>(),
            )?,
            slots: Slots::new(capacity),
            origin: I64Vec2::ZERO,
            drape,
        })
    }

    pub fn capacity(&self) -> usize {
        self.slots.capacity()
    }

    pub fn resource(&self, name: &str) -> Option<Resource> {
        match name {
            "page_table" => Some(Resource::Buffer(self.page_table.clone())),
            "pages" => Some(Resource::Texture(self.pages.clone())),
            "trilinear" => Some(Resource::Sampler(self.sampler.clone())),
            _ => None,
        }
    }

    /// Rewrites the page table for a frame whose roots start at `origin`.
    pub fn set_origin(&mut self, device: &Device, origin: I64Vec2) {
        self.origin = origin;
        self.write_page_table(device);
    }

    /// Marks pages as recently used. `is_used` has a flag for each slot.
    pub fn touch(&mut self, is_used: &[u32]) {
        let used: Vec<_> = self.slots.resident().filter(|&(_, slot)| is_used[slot] != 0).collect();
        for (key, _) in used {
            self.slots.find(key, |()| true);
        }
    }

    /// Makes and uploads up to `max_count` of the pages in `keys` that are not resident, the coarsest first.
    pub fn load(
        &mut self,
        queue: &mut Queue,
        grid: &Grid,
        mut keys: Vec<TileKey>,
        max_count: usize,
    ) -> Result<()> {
        keys.retain(|&key| self.slots.find(key, |()| true).is_none());
        keys.sort_by_key(|key| (-key.level, key.index.y, key.index.x));
        keys.truncate(max_count.min(self.capacity()));
        for batch in keys.chunks(MAX_BATCH.min(self.capacity() / 2)) {
            let made = side_by_side(batch, |&key| self.drape.tile(grid, key))?;
            let device = queue.writer()?;
            for (&key, mips) in batch.iter().zip(made) {
                let origin = wgpu::Origin3d { x: 0, y: 0, z: self.slots.admit(key, ()).0 as u32 };
                for (mip, texels) in (0..).zip(mips) {
                    device.write_texels(&self.pages, mip, origin, DRAPE_SIDE >> mip, &texels);
                }
            }
            self.write_page_table(device);
            queue.submit()?;
        }
        Ok(())
    }

    fn write_page_table(&self, device: &Device) {
        let free = PageTableEntry { slot: ABSENT, ..PageTableEntry::zeroed() };
        let mut table = vec![free; self.page_table.size() as usize / size_of::<PageTableEntry>()];
        for (key, slot) in self.slots.resident() {
            let Ok(index) = IVec2::try_from(key.index - first_page(self.origin, key.level)) else { continue };
            let mut probe = page_hash(key.level, index) % table.len();
            while table[probe].slot != ABSENT {
                probe = (probe + 1) % table.len();
            }
            table[probe] = PageTableEntry { slot: slot as u32, level: key.level, index };
        }
        device.write(&self.page_table, &table);
    }
}

fn first_page(origin: I64Vec2, level: i32) -> I64Vec2 {
    origin >> (level + TILE_CELLS.ilog2() as i32)
}

/// Must match the function in `drape.wgsl`.
fn page_hash(level: i32, index: IVec2) -> usize {
    let terms = index.extend(level).as_uvec3().wrapping_mul([0x9e37_79b1, 0x85eb_ca77, 0xc2b2_ae3d].into());
    (terms.x.wrapping_add(terms.y).wrapping_add(terms.z) >> 16) as usize
}

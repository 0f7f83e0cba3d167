//! A drape's tiles on the device, and the ledger through which `drape.wgsl` finds them and asks for more.

use std::time::{Duration, Instant};

use bytemuck::{Pod, Zeroable};
use glam::{I64Vec2, IVec2};
use wgpu::BindingResource::{Sampler, TextureView};
use wgpu::{BufferUsages as Usage, FilterMode};

use super::{Bindings, Gpu};
use crate::Result;
use crate::budget::Budget;
use crate::crew::side_by_side;
use crate::geo::Grid;
use crate::overlay::{DRAPE_SIDE, Drape};
use crate::pyramid::{TILE_CELLS, TileKey};
use crate::residency::{ABSENT, Slots};

/// These two are their namesakes in `drape.wgsl`.
pub(crate) const WISHES: usize = 1024;
pub(crate) const USED: u32 = 1 << 16;
/// With its second mip.
const SLOT_BYTES: usize = 5 * DRAPE_SIDE * DRAPE_SIDE;
const MOST_IN_BATCH: usize = 16;

/// Its namesake in `drape.wgsl`. A `Wish` is laid out alike, with a `slot` of 1 once it is taken.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Page {
    pub slot: u32,
    pub level: i32,
    pub index: IVec2,
}

pub(crate) struct Drapery {
    pub drape: Drape,
    view: wgpu::TextureView,
    sampler: wgpu::Sampler,
    ledger: wgpu::Buffer,
    staging: wgpu::Buffer,
    slots: Slots<()>,
    /// The cell that the ledger counts tiles from.
    origin: I64Vec2,
    pub loading: Duration,
}

impl Drapery {
    /// Room for a picture of so many pixels, as far as `budget` and the device allow.
    pub fn capacity_for(gpu: &Gpu, pixels: u64, budget: Budget) -> usize {
        let wanted = (64 + 6 * pixels as usize / TILE_CELLS.pow(2)).next_power_of_two();
        wanted
            .min(budget.holds(1.0, SLOT_BYTES))
            .min(gpu.device.limits().max_texture_array_layers as usize)
            .clamp(2, 2048)
    }

    pub fn new(gpu: &Gpu, drape: Drape, capacity: usize) -> Result<Self> {
        let (side, filter) = (DRAPE_SIDE as u32, FilterMode::Linear);
        let size = wgpu::Extent3d { width: side, height: side, depth_or_array_layers: capacity as u32 };
        let (format, usage) = (wgpu::TextureFormat::Rgba8UnormSrgb, wgpu::TextureUsages::COPY_DST);
        let sampler = wgpu::SamplerDescriptor {
            mag_filter: filter,
            min_filter: filter,
            mipmap_filter: wgpu::MipmapFilterMode::Linear,
            ..Default::default()
        };
        let bytes = (WISHES + 4 * capacity.next_power_of_two()) * size_of::<Page>();
        let drapery = Self {
            view: gpu.texture_with_mips("drape", size, format, usage, 2),
            sampler: gpu.device.create_sampler(&sampler),
            ledger: gpu.buffer("ledger", bytes, Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST),
            staging: gpu.buffer("ledger staging", bytes, Usage::MAP_READ | Usage::COPY_DST),
            slots: Slots::new(capacity),
            origin: I64Vec2::ZERO,
            loading: Duration::ZERO,
            drape,
        };
        gpu.finish().map(|()| drapery)
    }

    pub fn capacity(&self) -> usize {
        self.slots.capacity()
    }

    pub fn bindings(&self) -> Bindings<'_> {
        vec![
            (20, self.ledger.as_entire_binding()),
            (21, TextureView(&self.view)),
            (22, Sampler(&self.sampler)),
        ]
    }

    /// Before a picture whose roots start at `origin`.
    pub fn count_from(&mut self, gpu: &Gpu, origin: I64Vec2) {
        (self.origin, self.loading) = (origin, Duration::ZERO);
        self.write_ledger(gpu);
    }

    /// Makes and uploads the tiles that the last round wished for, the coarsest first and `most` of them at
    /// most. Returns whether there were any.
    pub fn grant_wishes(&mut self, gpu: &Gpu, grid: &Grid, most: usize) -> Result<bool> {
        let ledger = gpu.read(&self.ledger, &self.staging, self.entries(), <[Page]>::to_vec)?;
        let (started, (wishes, pages)) = (Instant::now(), ledger.split_at(WISHES));
        let origin = self.origin;
        let key_of = |page: &Page| TileKey {
            level: page.level,
            index: page.index.as_i64vec2() + first_tile(origin, page.level),
        };
        for page in pages.iter().filter(|page| page.slot != ABSENT && page.slot >= USED) {
            self.slots.find(key_of(page), |()| true);
        }
        let mut keys: Vec<_> = wishes.iter().filter(|wish| wish.slot != 0).map(key_of).collect();
        keys.retain(|&key| self.slots.find(key, |()| true).is_none());
        keys.sort_by_key(|key| (-key.level, key.index.y, key.index.x));
        keys.truncate(most.min(self.capacity()));
        for batch in keys.chunks(MOST_IN_BATCH.min(self.capacity() / 2)) {
            for (&key, mips) in batch.iter().zip(side_by_side(batch, |&key| self.drape.tile(grid, key))?) {
                let origin = wgpu::Origin3d { x: 0, y: 0, z: self.slots.admit(key, ()).0 as u32 };
                (0..).zip(mips).for_each(|(mip, texels)| {
                    gpu.write_texels(&self.view, mip, origin, DRAPE_SIDE >> mip, &texels)
                });
            }
            gpu.queue.submit([]);
            gpu.finish()?;
        }
        self.write_ledger(gpu);
        if !keys.is_empty() {
            self.loading += started.elapsed();
        }
        Ok(!keys.is_empty())
    }

    fn entries(&self) -> usize {
        self.ledger.size() as usize / size_of::<Page>()
    }

    fn write_ledger(&self, gpu: &Gpu) {
        let mut ledger = vec![Page::zeroed(); WISHES];
        ledger.resize(self.entries(), Page { slot: ABSENT, ..Page::zeroed() });
        let pages = &mut ledger[WISHES..];
        for (key, slot) in self.slots.resident() {
            let Ok(index) = IVec2::try_from(key.index - first_tile(self.origin, key.level)) else { continue };
            let mut place = hash_of(key.level, index) % pages.len();
            while pages[place].slot != ABSENT {
                place = (place + 1) % pages.len();
            }
            pages[place] = Page { slot: slot as u32, level: key.level, index };
        }
        gpu.queue.write_buffer(&self.ledger, 0, bytemuck::cast_slice(&ledger));
    }
}

fn first_tile(origin: I64Vec2, level: i32) -> I64Vec2 {
    origin >> (level + TILE_CELLS.ilog2() as i32)
}

/// Its namesake in `drape.wgsl`.
fn hash_of(level: i32, index: IVec2) -> usize {
    let terms = index.extend(level).as_uvec3().wrapping_mul([0x9e37_79b1, 0x85eb_ca77, 0xc2b2_ae3d].into());
    (terms.x.wrapping_add(terms.y).wrapping_add(terms.z) >> 16) as usize
}

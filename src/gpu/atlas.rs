//! The tiles on the device, laid out as `atlas.wgsl` reads them.

use rayon::prelude::*;
use wgpu::BufferUsages;

use super::{Bindings, Gpu};
use crate::pyramid::{Pyramid, TILE_CELLS, TILE_SIDE, Tile, TileKey};
use crate::residency::{NO_DATA, Selection, Slots};
use crate::{Error, Result};

const MAXIMA_WORDS: usize = (TILE_CELLS * TILE_CELLS - 1) / 3;
const SLOT_WORDS: usize = MAXIMA_WORDS + TILE_SIDE * TILE_SIDE;
const SLOT_BYTES: usize = SLOT_WORDS * size_of::<f32>();
/// With the passes' own four storage buffers, this makes the eight that every device has.
const MOST_PAGES: usize = 4;
const FIRST_PAGE_BINDING: u32 = 4;
/// Keeps addresses within an `i32`, and within what drivers readily allocate.
const MOST_PAGE_BYTES: u64 = 1 << 30;
/// A failed staging allocation loses the device, so uploads wait for each other in batches.
const TILES_PER_UPLOAD: usize = 16;

pub(crate) struct Atlas {
    pages: Vec<wgpu::Buffer>,
    slots_per_page: usize,
    slots: Slots,
}

impl Atlas {
    pub fn slots_per_page(gpu: &Gpu) -> usize {
        let limits = gpu.device.limits();
        limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min(MOST_PAGE_BYTES) as usize
            / SLOT_BYTES
    }

    /// An atlas with room for at least `tiles`.
    pub fn new(gpu: &Gpu, tiles: usize, slots_per_page: usize) -> Result<Self> {
        let most = MOST_PAGES * slots_per_page;
        if tiles > most {
            return Err(Error::TooLarge(format!(
                "this view needs {tiles} tiles and the adapter holds {most}: raise the detail's pixels (--detail) \
                 or make the picture smaller"
            )));
        }
        // Some room to spare lets the next view reuse it, but is not worth another page.
        let capacity = (tiles + tiles / 8 + 4).min(tiles.max(1).next_multiple_of(slots_per_page));
        let page = |first_slot: usize| {
            let bytes = (capacity - first_slot).min(slots_per_page) * SLOT_BYTES;
            gpu.buffer("atlas", bytes, BufferUsages::STORAGE | BufferUsages::COPY_DST)
        };
        let pages = (0..capacity).step_by(slots_per_page).map(page).collect();
        gpu.finish()?;
        Ok(Self { pages, slots_per_page, slots: Slots::new(capacity) })
    }

    pub fn capacity(&self) -> usize {
        self.slots.capacity()
    }

    /// The values of the shaders' `override` constants.
    pub fn constants(&self) -> [(&'static str, f64); 2] {
        [("PAGES", self.pages.len() as f64), ("PAGE_WORDS", (self.slots_per_page * SLOT_WORDS) as f64)]
    }

    /// Bindings past the last page repeat the first, and are never read.
    pub fn bindings(&self) -> Bindings<'_> {
        let pages = self.pages.iter().cycle().take(MOST_PAGES);
        (FIRST_PAGE_BINDING..).zip(pages.map(wgpu::Buffer::as_entire_binding)).collect()
    }

    /// Uploads those of the selected tiles that are not here yet.
    pub fn load(&mut self, gpu: &Gpu, pyramid: &Pyramid, selection: &Selection) -> Result<()> {
        for batch in self.slots.admit(selection.keys()).chunks(TILES_PER_UPLOAD) {
            batch.par_iter().for_each(|&(key, slot)| {
                let words = pack(pyramid.tile(key).expect("only the pyramid's tiles are selected"));
                let (page, offset) = (slot / self.slots_per_page, slot % self.slots_per_page * SLOT_BYTES);
                gpu.queue.write_buffer(&self.pages[page], offset as u64, bytemuck::cast_slice(&words));
            });
            gpu.queue.submit([]);
            gpu.finish()?;
        }
        Ok(())
    }

    pub fn address_of(&self, key: TileKey) -> u32 {
        (self.slots.slot_of(key) * SLOT_WORDS) as u32
    }
}

/// A slot's contents: the maximum mipmap, coarsest first, and then the samples.
fn pack(tile: &Tile) -> Vec<f32> {
    let higher = |a: f32, b: f32| if b > a { b } else { a };
    let mut words = vec![NO_DATA; MAXIMA_WORDS];
    words.extend(tile.samples.iter().map(|&height| higher(NO_DATA, height)));

    // Mip 1: a block of 2 x 2 patches has 3 x 3 samples.
    let mut side = TILE_CELLS / 2;
    let start_of = |side: usize| (side * side - 1) / 3;
    for (y, tops) in words[start_of(side)..MAXIMA_WORDS].chunks_exact_mut(side).enumerate() {
        let rows = [0, 1, 2].map(|row| tile.row(2 * y + row));
        let columns: [f32; TILE_CELLS + 1] =
            std::array::from_fn(|x| rows.iter().fold(NO_DATA, |top, row| higher(top, row[x])));
        for (top, three) in tops.iter_mut().zip(columns.windows(3).step_by(2)) {
            *top = higher(higher(three[0], three[1]), three[2]);
        }
    }
    while side > 1 {
        let (coarser, finer) = words.split_at_mut(start_of(side));
        side /= 2;
        for (tops, rows) in coarser[start_of(side)..].chunks_exact_mut(side).zip(finer.chunks_exact(4 * side))
        {
            let (upper, lower) = rows.split_at(2 * side);
            for (x, top) in tops.iter_mut().enumerate() {
                *top = higher(higher(upper[2 * x], upper[2 * x + 1]), higher(lower[2 * x], lower[2 * x + 1]));
            }
        }
    }
    words
}

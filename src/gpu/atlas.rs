//! The tiles on the device, laid out as `atlas.wgsl` reads them.
//!
//! The atlas is a texture because one binding of it holds gigabytes where a storage buffer's may end
//! at 128 MiB, and because Mesa 22 reads a storage buffer lane by lane, with a stall for each.

use rayon::prelude::*;
use wgpu::TextureUsages;

use super::Gpu;
use crate::pyramid::{Pyramid, TILE_CELLS, TILE_SIDE, Tile, TileKey};
use crate::residency::{NO_DATA, Selection, Slots};
use crate::{Error, Result};

const SLOT_ROWS: usize = TILE_SIDE + TILE_CELLS / 2;
/// 1.7 GB, within the 2 GiB that Mesa's software driver allows a texture.
const MOST_TILES: usize = 4096;
/// The least that a device may offer.
const MOST_LAYERS: usize = 256;
/// A failed staging allocation loses the device, so uploads wait for each other in batches.
const TILES_PER_UPLOAD: usize = 16;

pub(crate) struct Atlas {
    view: wgpu::TextureView,
    slots_per_layer: usize,
    slots: Slots,
}

impl Atlas {
    /// An atlas with room for at least `tiles`.
    pub fn new(gpu: &Gpu, tiles: usize) -> Result<Self> {
        if tiles > MOST_TILES {
            return Err(Error::TooLarge(format!(
                "this view needs {tiles} tiles, past the limit of {MOST_TILES}: raise --detail, or make the \
                 picture smaller"
            )));
        }
        // Some room to spare lets the next view reuse it.
        let capacity = (tiles + tiles / 16 + 4).min(MOST_TILES);
        let slots_per_layer = capacity.div_ceil(MOST_LAYERS);
        let size = wgpu::Extent3d {
            width: TILE_SIDE as u32,
            height: (slots_per_layer * SLOT_ROWS) as u32,
            depth_or_array_layers: capacity.div_ceil(slots_per_layer) as u32,
        };
        let view = gpu.texture(
            "atlas",
            size,
            wgpu::TextureFormat::R32Float,
            TextureUsages::COPY_DST | TextureUsages::STORAGE_BINDING,
        );
        gpu.finish()?;
        Ok(Self { view, slots_per_layer, slots: Slots::new(capacity) })
    }

    pub fn capacity(&self) -> usize {
        self.slots.capacity()
    }

    pub fn binding(&self) -> wgpu::BindingResource<'_> {
        wgpu::BindingResource::TextureView(&self.view)
    }

    /// Uploads those of the selected tiles that are not here yet.
    pub fn load(&mut self, gpu: &Gpu, pyramid: &Pyramid, selection: &Selection) -> Result<()> {
        let layout =
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * TILE_SIDE as u32), ..Default::default() };
        let size =
            wgpu::Extent3d { width: TILE_SIDE as u32, height: SLOT_ROWS as u32, depth_or_array_layers: 1 };
        for batch in self.slots.admit(selection.keys()).chunks(TILES_PER_UPLOAD) {
            batch.par_iter().try_for_each(|&(key, slot)| {
                let texels = pack(&pyramid.tile(key)?.expect("only the pyramid's tiles are selected"));
                let place = wgpu::TexelCopyTextureInfo {
                    origin: self.origin(slot),
                    ..self.view.texture().as_image_copy()
                };
                gpu.queue.write_texture(place, bytemuck::cast_slice(&texels), layout, size);
                Ok::<_, Error>(())
            })?;
            gpu.queue.submit([]);
            gpu.finish()?;
        }
        Ok(())
    }

    /// A resident tile's slot, as the shaders take it.
    pub fn slot_of(&self, key: TileKey) -> u32 {
        let origin = self.origin(self.slots.slot_of(key));
        origin.z << 16 | origin.y
    }

    fn origin(&self, slot: usize) -> wgpu::Origin3d {
        wgpu::Origin3d {
            x: 0,
            y: (slot % self.slots_per_layer * SLOT_ROWS) as u32,
            z: (slot / self.slots_per_layer) as u32,
        }
    }
}

/// A slot's texels: the samples, and under them each mip of `side` blocks from column `side` on.
fn pack(tile: &Tile) -> Vec<f32> {
    // Unlike `f32::max` this is one instruction, and it still passes over a NaN in `b`.
    let higher = |a: f32, b: f32| if b > a { b } else { a };
    let mut texels = Vec::with_capacity(SLOT_ROWS * TILE_SIDE);
    texels.extend(tile.samples.iter().map(|&height| higher(NO_DATA, height)));
    texels.resize(SLOT_ROWS * TILE_SIDE, NO_DATA);
    let (mips, _) = texels[TILE_SIDE * TILE_SIDE..].as_chunks_mut::<TILE_SIDE>();

    // Mip 1: a block of 2 x 2 patches has 3 x 3 samples.
    let mut side = TILE_CELLS / 2;
    for (y, tops) in mips.iter_mut().enumerate() {
        let rows = [0, 1, 2].map(|row| tile.row(2 * y + row));
        let columns: [f32; TILE_CELLS + 1] =
            std::array::from_fn(|x| rows.iter().fold(NO_DATA, |top, row| higher(top, row[x])));
        for (top, three) in tops[side..].iter_mut().zip(columns.windows(3).step_by(2)) {
            *top = higher(higher(three[0], three[1]), three[2]);
        }
    }
    while side > 1 {
        side /= 2;
        for y in 0..side {
            for x in side..2 * side {
                let top_of = |row: &[f32]| higher(row[2 * x], row[2 * x + 1]);
                mips[y][x] = higher(top_of(&mips[2 * y]), top_of(&mips[2 * y + 1]));
            }
        }
    }
    texels
}

//! The tiles on the device, laid out as `atlas.wgsl` reads them.
//!
//! The atlas is a texture because one binding of it holds gigabytes where a storage buffer's may end
//! at 128 MiB, and because Mesa 22 reads a storage buffer lane by lane, with a stall for each.

use std::sync::{Arc, Weak};

use rayon::prelude::*;
use wgpu::TextureUsages;

use super::Gpu;
use crate::Result;
use crate::paging::{LoadedTile, UNPAINTED};
use crate::pyramid::{Columns, ENCLOSURE_SIDE, TILE_CELLS, TILE_SIDE, Tile, TileKey};
use crate::residency::{NO_DATA, Slots};

/// Of a slot's heights and maxima. Any columns follow, and then any colours.
pub(crate) const HEIGHT_ROWS: usize = TILE_SIDE + TILE_CELLS / 2;
/// 1.7 GB, within the 2 GiB that Mesa's software driver allows a texture.
const MOST_ROWS: usize = 4096 * HEIGHT_ROWS;
/// The least that a device may offer.
const MOST_LAYERS: usize = 256;

pub(crate) struct Atlas {
    view: wgpu::TextureView,
    /// In the same order, if it is for pictures.
    pub enclosures: Option<wgpu::TextureView>,
    slots_per_layer: usize,
    pub contents: Contents,
    /// With each tile, whether its enclosure came along.
    slots: Slots<(Weak<LoadedTile>, bool)>,
}

/// What each slot has besides heights.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Contents {
    pub has_columns: bool,
    pub has_colors: bool,
    pub has_enclosures: bool,
}

impl Contents {
    fn rows(self) -> usize {
        HEIGHT_ROWS + (2 * usize::from(self.has_columns) + usize::from(self.has_colors)) * TILE_SIDE
    }

    pub fn most_tiles(self) -> usize {
        MOST_ROWS / self.rows() / MOST_LAYERS * MOST_LAYERS
    }
}

impl Atlas {
    /// `capacity` is at most `most_tiles`.
    pub fn new(gpu: &Gpu, capacity: usize, contents: Contents) -> Result<Self> {
        let slots_per_layer = capacity.div_ceil(MOST_LAYERS);
        let size = wgpu::Extent3d {
            width: TILE_SIDE as u32,
            height: (slots_per_layer * contents.rows()) as u32,
            // With one layer it would not be an array.
            depth_or_array_layers: capacity.div_ceil(slots_per_layer).max(2) as u32,
        };
        let usage = TextureUsages::COPY_DST | TextureUsages::STORAGE_BINDING;
        let view = gpu.texture("atlas", size, wgpu::TextureFormat::R32Uint, usage);
        let enclosed = wgpu::Extent3d { height: (slots_per_layer * ENCLOSURE_SIDE) as u32, ..size };
        let enclosures = contents.has_enclosures.then(|| {
            gpu.texture("enclosures", enclosed, wgpu::TextureFormat::R8Unorm, TextureUsages::COPY_DST)
        });
        gpu.finish()?;
        Ok(Self { view, enclosures, slots_per_layer, contents, slots: Slots::new(capacity) })
    }

    pub fn capacity(&self) -> usize {
        self.slots.capacity()
    }

    pub fn binding(&self) -> wgpu::BindingResource<'_> {
        wgpu::BindingResource::TextureView(&self.view)
    }

    /// A tile's slot as the shaders take it, if what is there is still the tile that is `shown`.
    pub fn find(
        &mut self,
        key: TileKey,
        is_seen: bool,
        shown: impl FnOnce() -> Option<Arc<LoadedTile>>,
    ) -> Option<u32> {
        let is_current = |(uploaded, has_enclosure): &(Weak<_>, bool)| {
            (*has_enclosure || !is_seen)
                && shown().is_some_and(|tile| uploaded.as_ptr() == Arc::as_ptr(&tile))
        };
        self.slots.find(key, is_current).map(|slot| self.address(slot))
    }

    /// Uploads a few tiles that are not here. Returns each one's slot, and the tile that had it.
    pub fn upload(&mut self, gpu: &Gpu, tiles: &[Arc<LoadedTile>]) -> Result<Vec<(u32, Option<TileKey>)>> {
        let rows = self.contents.rows();
        let enclosures: Vec<_> = tiles.iter().map(|tile| tile.enclosure()).collect();
        let admit = |(tile, enclosure): (&Arc<LoadedTile>, &Option<_>)| {
            self.slots.admit(tile.key, (Arc::downgrade(tile), enclosure.is_some()))
        };
        let places: Vec<_> = tiles.iter().zip(&enclosures).map(admit).collect();
        tiles.par_iter().zip(&places).zip(enclosures).for_each(|((tile, &(slot, _)), enclosure)| {
            let mut texels: Vec<u32> = bytemuck::cast_vec(pack(&tile.heights));
            texels.extend(
                tile.heights.columns.iter().flat_map(|columns| columns.shapes.iter().chain(&columns.looks)),
            );
            texels.resize(Contents { has_colors: false, ..self.contents }.rows() * TILE_SIDE, 0);
            texels.extend(tile.colors.iter().map(|color| color.to_bits()));
            texels.resize(rows * TILE_SIDE, UNPAINTED.to_bits());
            gpu.write_texels(&self.view, 0, self.origin(slot, rows), TILE_SIDE, &texels);
            if let Some((view, enclosure)) = self.enclosures.as_ref().zip(enclosure) {
                gpu.write_texels(view, 0, self.origin(slot, ENCLOSURE_SIDE), ENCLOSURE_SIDE, enclosure);
            }
        });
        gpu.queue.submit([]);
        gpu.finish()?;
        Ok(places.into_iter().map(|(slot, evicted)| (self.address(slot), evicted)).collect())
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

/// A slot's texels: the samples, and under them each mip of `side` blocks from column `side` on.
fn pack(tile: &Tile) -> Vec<f32> {
    // Unlike `f32::max` this is one instruction, and it still passes over a NaN in `b`.
    let higher = |a: f32, b: f32| if b > a { b } else { a };
    let mut texels = Vec::with_capacity(HEIGHT_ROWS * TILE_SIDE);
    texels.extend(tile.samples.iter().map(|&height| higher(NO_DATA, height)));
    texels.resize(HEIGHT_ROWS * TILE_SIDE, NO_DATA);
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
    for (y, shapes) in tile
        .columns
        .iter()
        .flat_map(|columns| columns.shapes.chunks(TILE_SIDE).skip(1).take(TILE_CELLS))
        .enumerate()
    {
        for (x, &shape) in shapes[1..=TILE_CELLS].iter().enumerate() {
            if let Some(top_m) = Columns::top_m(shape, || tile.patch((x, y).into())) {
                // So that a ray comes to a roof from over it, and not at its very height.
                let top = &mut mips[y / 2][side + x / 2];
                *top = higher(*top, top_m + 0.04);
            }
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

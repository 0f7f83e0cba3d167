//! An array on the device that is laid along the rows of a texture. `paths.wgsl` says why.

use bytemuck::Pod;
use wgpu::TextureUsages as Usage;

use super::Gpu;
use crate::Result;

/// As wide as any device allows.
pub(crate) const ROW_WORDS: usize = 8192;
const ROW_BYTES: usize = 4 * ROW_WORDS;

pub(crate) struct Words(wgpu::TextureView);

impl Words {
    /// Any device has room for this.
    #[cfg(feature = "viewer")]
    pub const MOST_BYTES: usize = ROW_WORDS * ROW_BYTES;

    pub fn new(gpu: &Gpu, label: &str, bytes: usize) -> Self {
        let usage = Usage::STORAGE_BINDING | Usage::COPY_SRC | Usage::COPY_DST;
        Self(gpu.texture(label, rows_for(bytes), wgpu::TextureFormat::R32Uint, usage))
    }

    pub fn of<T: Pod>(gpu: &Gpu, label: &str, items: &[T]) -> Self {
        let words = Self::new(gpu, label, size_of_val(items));
        words.write(gpu, items);
        words
    }

    /// In whole rows.
    pub fn bytes(&self) -> u64 {
        u64::from(self.0.texture().height()) * ROW_BYTES as u64
    }

    pub fn binding(&self) -> wgpu::BindingResource<'_> {
        wgpu::BindingResource::TextureView(&self.0)
    }

    pub fn write<T: Pod>(&self, gpu: &Gpu, items: &[T]) {
        let (rows, rest) = bytemuck::cast_slice::<T, u32>(items).as_chunks::<ROW_WORDS>();
        for (y, width, words) in [(0, ROW_WORDS, rows.as_flattened()), (rows.len() as u32, rest.len(), rest)]
        {
            if !words.is_empty() {
                gpu.write_texels(&self.0, 0, wgpu::Origin3d { x: 0, y, z: 0 }, width, words);
            }
        }
    }

    /// As `Gpu::read`. `staging` has room for all of its `bytes`.
    pub fn read<T: Pod, R>(
        &self,
        gpu: &Gpu,
        staging: &wgpu::Buffer,
        count: usize,
        take: impl FnOnce(&[T]) -> R,
    ) -> Result<R> {
        let layout =
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(ROW_BYTES as u32), ..Default::default() };
        let (from, to) =
            (self.0.texture().as_image_copy(), wgpu::TexelCopyBufferInfo { buffer: staging, layout });
        gpu.submit(|encoder| encoder.copy_texture_to_buffer(from, to, rows_for(count * size_of::<T>())));
        gpu.lend(staging, count, take)
    }
}

fn rows_for(bytes: usize) -> wgpu::Extent3d {
    let height = bytes.div_ceil(ROW_BYTES).max(1) as u32;
    wgpu::Extent3d { width: ROW_WORDS as u32, height, depth_or_array_layers: 1 }
}

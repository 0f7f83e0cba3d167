//! An array of 32-bit words on the device, stored in a buffer or a texture as suits the driver.

use bytemuck::Pod;

use super::{Device, Resource, Storage};
use crate::Result;

/// The width of the texture. Must equal the constant in `storage_textures.wgsl`.
pub(crate) const ROW_WORDS: usize = 4096;

pub(crate) enum WordArray {
    Buffer(wgpu::Buffer),
    Texture(wgpu::TextureView),
}

impl WordArray {
    /// The length of the longest array that a shader can bind.
    pub fn max_len(device: &Device) -> usize {
        let limits = device.raw.limits();
        match device.storage {
            Storage::Buffers => {
                (limits.max_storage_buffer_binding_size.min(limits.max_buffer_size) / 4) as usize
            }
            Storage::Textures => ROW_WORDS * limits.max_texture_dimension_2d as usize,
        }
    }

    pub fn new(device: &Device, label: &str, len: usize) -> Result<Self> {
        let rows = len.div_ceil(ROW_WORDS).max(1);
        if device.storage == Storage::Buffers {
            return device.storage_buffer(label, 4 * ROW_WORDS * rows).map(Self::Buffer);
        }
        let size = wgpu::Extent3d { width: ROW_WORDS as u32, height: rows as u32, depth_or_array_layers: 1 };
        let usage = wgpu::TextureUsages::STORAGE_BINDING;
        device.texture(label, size, wgpu::TextureFormat::R32Uint, usage, 1).map(Self::Texture)
    }

    /// The length in words, which is a multiple of `ROW_WORDS`.
    pub fn len(&self) -> usize {
        match self {
            Self::Buffer(buffer) => buffer.size() as usize / 4,
            Self::Texture(view) => ROW_WORDS * view.texture().height() as usize,
        }
    }

    pub fn resource(&self) -> Resource {
        match self {
            Self::Buffer(buffer) => Resource::Buffer(buffer.clone()),
            Self::Texture(view) => Resource::Texture(view.clone()),
        }
    }

    /// Writes `items` from the word `first` on, which must be a multiple of `ROW_WORDS`.
    pub fn write<T: Pod>(&self, device: &Device, first: usize, items: &[T]) {
        let view = match self {
            Self::Buffer(buffer) => {
                return device.queue.write_buffer(buffer, 4 * first as u64, bytemuck::cast_slice(items));
            }
            Self::Texture(view) => view,
        };
        let (rows, rest) = bytemuck::cast_slice::<T, u32>(items).as_chunks::<ROW_WORDS>();
        for (row, width, words) in [(0, ROW_WORDS, rows.as_flattened()), (rows.len(), rest.len(), rest)] {
            if !words.is_empty() {
                let origin = wgpu::Origin3d { x: 0, y: (first / ROW_WORDS + row) as u32, z: 0 };
                device.write_texels(view, 0, origin, width, words);
            }
        }
    }
}

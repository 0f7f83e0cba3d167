//! The textures that previews and refined pictures are drawn into.

use glam::UVec2;

use crate::Result;
use crate::frame::stride_for;
use crate::gpu::{Device, Queue};

/// A picture in progress. Its top rows are refined, and the rest are those of the preview, enlarged.
#[derive(Clone)]
pub(crate) struct LivePicture {
    pub size: UVec2,
    pub preview: RenderTarget,
    pub refined: RenderTarget,
    pub refined_rows: u32,
    /// What is drawn over both, with premultiplied alpha.
    pub annotations: Option<RenderTarget>,
}

#[derive(Clone)]
pub(crate) struct RenderTarget {
    pub size: UVec2,
    pub view: wgpu::TextureView,
}

impl RenderTarget {
    pub fn new(device: &Device, size: UVec2) -> Result<Self> {
        let extent = wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 };
        let (format, usage) = (wgpu::TextureFormat::Rgba8Unorm, wgpu::TextureUsages::COPY_SRC);
        Ok(Self { size, view: device.texture("render target", extent, format, usage, 1)? })
    }

    /// Waits for the work on `queue`, which must be of the texture's own device, and returns the texels.
    pub fn read(&self, queue: &mut Queue) -> Result<Vec<[u8; 4]>> {
        let (device, texture, stride) = (queue.writer()?, self.view.texture(), stride_for(self.size.x));
        let bytes = 4 * stride as usize * self.size.y as usize;
        let buffer = device.storage_buffer("render target", bytes)?;
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * stride), ..Default::default() };
        let (mut encoder, to) = (
            device.raw.create_command_encoder(&Default::default()),
            wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
        );
        encoder.copy_texture_to_buffer(texture.as_image_copy(), to, texture.size());
        device.queue.submit([encoder.finish()]);
        let readback = queue.download(&[(&buffer, bytes)])?;
        queue.read(readback, |bytes| {
            let rows = bytes.as_chunks().0.chunks(stride as usize).map(|row| &row[..self.size.x as usize]);
            Vec::from_iter(rows).concat()
        })
    }

    /// Copies the texture to another device. `queue` is as for `read`.
    pub fn copy_to(&self, device: &Device, queue: &mut Queue) -> Result<Self> {
        Self::with_texels(device, self.size, &self.read(queue)?)
    }

    pub fn with_texels(device: &Device, size: UVec2, texels: &[[u8; 4]]) -> Result<Self> {
        let target = Self::new(device, size)?;
        device.write_texels(&target.view, 0, wgpu::Origin3d::ZERO, size.x as usize, texels);
        device.check().map(|()| target)
    }

    /// Replaces the texture with an empty one, unless it already has this size.
    pub fn resize(&mut self, device: &Device, size: UVec2) -> Result<()> {
        if size != self.size {
            *self = Self::new(device, size)?;
        }
        Ok(())
    }
}

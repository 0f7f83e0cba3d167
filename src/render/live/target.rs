//! The textures that previews and refined pictures are drawn into. They are never read back to the host.

use glam::UVec2;

use crate::Result;
use crate::frame::FrameOutput;
use crate::gpu::Device;

pub(super) struct RenderTarget {
    pub size: UVec2,
    pub view: wgpu::TextureView,
}

impl RenderTarget {
    pub fn new(device: &Device, size: UVec2) -> Result<Self> {
        let extent = wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 };
        let (format, usage) = (wgpu::TextureFormat::Rgba8Unorm, wgpu::TextureUsages::COPY_SRC);
        Ok(Self { size, view: device.texture("render target", extent, format, usage, 1)? })
    }

    pub fn output(&self) -> FrameOutput {
        FrameOutput::Texture(self.view.texture().clone())
    }

    /// Replaces the texture with an empty one, unless it already has this size.
    pub fn resize(&mut self, device: &Device, size: UVec2) -> Result<()> {
        if size != self.size {
            *self = Self::new(device, size)?;
        }
        Ok(())
    }
}

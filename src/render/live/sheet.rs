//! A picture that stays on the device, and the buffers that its bands are traced in.

use std::ops::Range;

use glam::UVec2;

use crate::gpu::Gpu;
use crate::render::kernels::Features;
use crate::render::workspace::Workspace;

pub(super) struct Sheet {
    pub size: UVec2,
    pub has_marks: bool,
    pub texture: wgpu::TextureView,
    pub workspace: Workspace,
}

impl Sheet {
    pub fn new(gpu: &Gpu, size: UVec2, band: UVec2, samples: u32, has_marks: bool) -> Self {
        let usage = wgpu::TextureUsages::COPY_DST | wgpu::TextureUsages::COPY_SRC;
        let texture = gpu.texture("sheet", extent(size), wgpu::TextureFormat::Rgba8Unorm, usage);
        let mut features = Features::default();
        features.is_draped = has_marks;
        Self { size, has_marks, texture, workspace: Workspace::new(gpu, band, samples, features) }
    }

    /// Takes the workspace's pixels as these rows.
    pub fn take_in(&self, gpu: &Gpu, rows: &Range<u32>) {
        let layout = wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(4 * self.workspace.stride()),
            ..Default::default()
        };
        let from = wgpu::TexelCopyBufferInfo { buffer: &self.workspace.pixels, layout };
        let origin = wgpu::Origin3d { x: 0, y: rows.start, z: 0 };
        let to = wgpu::TexelCopyTextureInfo { origin, ..self.texture.texture().as_image_copy() };
        gpu.submit(|encoder| {
            encoder.copy_buffer_to_texture(from, to, extent(self.size.with_y(rows.len() as u32)))
        });
    }
}

pub(super) fn extent(size: UVec2) -> wgpu::Extent3d {
    wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 }
}

//! The buffers that hold a frame's uniforms and input arrays on the device.

use glam::IVec2;

use super::FrameDescriptor;
use crate::Result;
use crate::geo::LATTICE_SIDE;
use crate::gpu::uniforms::{Bearing, Frame, SLAB_ROW};
use crate::gpu::{Device, Resource};
use crate::palette::MAX_STOPS;

pub(super) struct Inputs {
    frame: wgpu::Buffer,
    bases: wgpu::Buffer,
    suns: wgpu::Buffer,
    stops: wgpu::Buffer,
    bearings: wgpu::Buffer,
    slab: wgpu::TextureView,
    depth_queries: wgpu::Buffer,
}

impl Inputs {
    pub fn new(device: &Device) -> Result<Self> {
        type LatticeArray = [[f32; 4]; LATTICE_SIDE * LATTICE_SIDE];
        Ok(Self {
            frame: device.uniform_buffer::<Frame>("frame")?,
            bases: device.uniform_buffer::<LatticeArray>("bases")?,
            suns: device.uniform_buffer::<LatticeArray>("suns")?,
            stops: device.uniform_buffer::<[[f32; 4]; MAX_STOPS]>("stops")?,
            bearings: device.storage_buffer("bearings", size_of::<Bearing>())?,
            slab: slab_texture(device, 1)?,
            depth_queries: device.storage_buffer("depth_queries", size_of::<[f32; 4]>())?,
        })
    }

    pub fn write(&mut self, device: &Device, frame: &FrameDescriptor, finest_drape_level: i32) -> Result<()> {
        let coarsest = frame.tree.roots.keys[0].level;
        let uniforms = Frame {
            drape_levels: IVec2::new(finest_drape_level.min(coarsest), coarsest),
            stride: frame.stride(),
            last_bearing: frame.bearings.len().saturating_sub(1) as u32,
            ..frame.uniforms
        };
        device.write(&self.frame, &[uniforms]);
        device.write(&self.bases, &frame.bases);
        device.write(&self.suns, &frame.suns);
        device.write(&self.stops, &frame.stops);
        write_growing(device, &mut self.bearings, "bearings", &frame.bearings)?;
        if !frame.slab.is_empty() {
            if frame.slab.len() > SLAB_ROW * self.slab.texture().height() as usize {
                self.slab = slab_texture(device, frame.slab.len() / SLAB_ROW)?;
            }
            device.write_texels(&self.slab, 0, wgpu::Origin3d::ZERO, SLAB_ROW, &frame.slab);
        }
        write_growing(device, &mut self.depth_queries, "depth_queries", &frame.depth_queries)
    }

    pub fn resource(&self, name: &str) -> Option<Resource> {
        let buffer = match name {
            "frame_uniform" => &self.frame,
            "bases" => &self.bases,
            "suns" => &self.suns,
            "stops" => &self.stops,
            "bearings" => &self.bearings,
            "slab" => return Some(Resource::Texture(self.slab.clone())),
            "depth_queries" => &self.depth_queries,
            _ => return None,
        };
        Some(Resource::Buffer(buffer.clone()))
    }
}

/// Writes `items` to a storage buffer, which is replaced if it is too small.
fn write_growing<T: bytemuck::Pod>(
    device: &Device,
    buffer: &mut wgpu::Buffer,
    label: &str,
    items: &[T],
) -> Result<()> {
    if size_of_val(items) as u64 > buffer.size() {
        *buffer = device.storage_buffer(label, size_of_val(items))?;
    }
    device.write(buffer, items);
    Ok(())
}

fn slab_texture(device: &Device, rows: usize) -> Result<wgpu::TextureView> {
    let size = wgpu::Extent3d { width: SLAB_ROW as u32, height: rows as u32, depth_or_array_layers: 1 };
    device.texture("slab", size, wgpu::TextureFormat::Rgba32Uint, wgpu::TextureUsages::empty(), 1)
}

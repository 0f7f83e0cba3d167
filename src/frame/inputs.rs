//! The buffers that hold a frame's uniforms and input arrays on the device.

use glam::IVec2;

use super::FrameDescriptor;
use crate::Result;
use crate::geo::LATTICE_SIDE;
use crate::gpu::uniforms::{Bearing, Frame};
use crate::gpu::{Device, Resource};
use crate::palette::MAX_STOPS;

pub(super) struct Inputs {
    frame: wgpu::Buffer,
    bases: wgpu::Buffer,
    suns: wgpu::Buffer,
    stops: wgpu::Buffer,
    bearings: wgpu::Buffer,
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
        })
    }

    pub fn write(&mut self, device: &Device, frame: &FrameDescriptor, finest_drape_level: i32) -> Result<()> {
        let (coarsest, bearing_bytes) = (frame.tree.roots.keys[0].level, size_of_val(&frame.bearings[..]));
        if bearing_bytes > self.bearings.size() as usize {
            self.bearings = device.storage_buffer("bearings", bearing_bytes)?;
        }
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
        device.write(&self.bearings, &frame.bearings);
        Ok(())
    }

    pub fn resource(&self, name: &str) -> Option<Resource> {
        let buffer = match name {
            "frame_uniform" => &self.frame,
            "bases" => &self.bases,
            "suns" => &self.suns,
            "stops" => &self.stops,
            "bearings" => &self.bearings,
            _ => return None,
        };
        Some(Resource::Buffer(buffer.clone()))
    }
}

//! The atmosphere's lookup tables on the device. They are refilled only when their inputs change.

use glam::UVec2;
use wgpu::BufferUsages;

use crate::Result;
use crate::gpu::{DeviceCommand, Dispatch, Queue, Resource, Workgroups, shaders};
use crate::parallel::side_by_side;

/// The size of `Daylight` in `air.wgsl`, which only the device reads and writes.
pub(super) const DAYLIGHT_BYTES: usize = 48;

/// Mirrors the struct in `air.wgsl`, which documents the fields.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
pub(crate) struct Air {
    pub haze: f32,
    pub ground_albedo: f32,
    pub sin_sun_elevation: f32,
    pub altitude_km: f32,
}

/// The sizes of the tables in `air.wgsl`. Each is a multiple of the 8 x 8 workgroup.
pub(super) const TABLE_SIZES: [UVec2; 3] = [UVec2::new(64, 32), UVec2::new(32, 8), UVec2::new(64, 64)];

/// Each entry point of `sky.wgsl`, and the size of what it fills. The first two depend only on the air, and
/// the others on the sun too.
const STEPS: [(&str, UVec2); 4] = [
    ("fill_transmittance", TABLE_SIZES[0]),
    ("fill_multi_scattering", TABLE_SIZES[1]),
    ("fill_sky_view", TABLE_SIZES[2]),
    ("integrate_daylight", UVec2::ONE),
];

pub(super) struct SkyTables {
    air: wgpu::Buffer,
    daylight: wgpu::Buffer,
    tables: wgpu::TextureView,
    kernels: Vec<(wgpu::ComputePipeline, wgpu::BindGroup)>,
    filled_for: Option<Air>,
}

impl SkyTables {
    pub fn new(queue: &mut Queue) -> Result<Self> {
        let device = &queue.device.clone();
        let shader = device.shader(shaders::assemble(shaders::SKY, device.storage))?;
        let (width, height) = (TABLE_SIZES[0].x, TABLE_SIZES.iter().map(|size| size.y).sum());
        let size = wgpu::Extent3d { width, height, depth_or_array_layers: 1 };
        let mut sky = Self {
            air: device.uniform_buffer::<Air>("air")?,
            daylight: device.buffer(
                "daylight",
                DAYLIGHT_BYTES,
                BufferUsages::STORAGE | BufferUsages::UNIFORM,
            )?,
            tables: device.texture(
                "sky tables",
                size,
                wgpu::TextureFormat::R32Uint,
                wgpu::TextureUsages::STORAGE_BINDING,
                1,
            )?,
            kernels: Vec::new(),
            filled_for: None,
        };
        for (step, kernel) in
            side_by_side(&STEPS, |(entry, _)| device.kernel(&shader, entry, &[]))?.into_iter().enumerate()
        {
            let resources = kernel.resources(|name| sky.resource(name))?;
            sky.kernels.push((kernel.pipeline.clone(), kernel.bind(&device.raw, &resources)));
            // Some drivers compile a shader at its first use.
            queue.push(sky.dispatch(step, Dispatch::UNTIMED, UVec2::ONE))?;
        }
        queue.flush().map(|()| sky)
    }

    /// Refills the tables that are out of date for `air`, and returns how many kernels that takes.
    pub fn update(&mut self, queue: &mut Queue, air: Air) -> Result<usize> {
        let first = match self.filled_for.replace(air) {
            Some(old) if old == air => return Ok(0),
            Some(old) if (old.haze, old.ground_albedo) == (air.haze, air.ground_albedo) => 2,
            _ => 0,
        };
        queue.writer()?.write(&self.air, &[air]);
        (first..STEPS.len()).try_for_each(|step| queue.push(self.dispatch(step, "sky", STEPS[step].1)))?;
        Ok(STEPS.len() - first)
    }

    pub fn resource(&self, name: &str) -> Option<Resource> {
        Some(match name {
            "air" => Resource::Buffer(self.air.clone()),
            "daylight" | "daylight_uniform" => Resource::Buffer(self.daylight.clone()),
            "sky_luts" => Resource::Texture(self.tables.clone()),
            _ => return None,
        })
    }

    fn dispatch(&self, step: usize, name: &'static str, size: UVec2) -> DeviceCommand {
        let (pipeline, bind_group) = self.kernels[step].clone();
        DeviceCommand::Dispatch(Dispatch {
            name,
            pipeline,
            bind_group,
            job: None,
            workgroups: Workgroups::over(size),
            workload: 0,
            is_typical: false,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Gpu;

    #[test]
    fn tables_are_refilled_only_when_their_inputs_change() {
        let mut queue = Queue::new(Gpu::new().unwrap().device().unwrap()).unwrap();
        let mut sky = SkyTables::new(&mut queue).unwrap();
        let low = Air { haze: 1.0, ground_albedo: 0.2, sin_sun_elevation: 0.1, altitude_km: 1.0 };
        let high = Air { sin_sun_elevation: 0.5, ..low };
        let refilled =
            [low, low, high, Air { haze: 3.0, ..high }].map(|air| sky.update(&mut queue, air).unwrap());
        assert_eq!(refilled, [4, 0, 2, 4]);
        queue.finish().unwrap();
    }
}

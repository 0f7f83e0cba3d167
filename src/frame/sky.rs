//! The atmosphere's lookup tables on the device. They are refilled only when their inputs change.

use std::sync::{Arc, Weak};

use glam::{UVec2, Vec3};
use wgpu::BufferUsages;

use super::air_shadows::{AirShadows, FROXEL_DISTANCES, MAX_FROXELS, SHADOW_MAP_ROW, SHADOW_MAP_SIDE};
use crate::Result;
use crate::gpu::{DeviceCommand, Dispatch, Queue, Resource, Workgroups, shaders};
use crate::parallel::side_by_side;
use crate::pyramid::Pyramid;

/// The size of `Daylight` in `air.wgsl`, which only the device reads and writes.
pub(super) const DAYLIGHT_BYTES: usize = 48;

/// Mirrors the struct in `air.wgsl`, which documents the fields.
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
pub(crate) struct Air {
    pub aerosol_albedo: Vec3,
    pub haze: f32,
    pub density: f32,
    pub glow: f32,
    pub ground_albedo: f32,
    pub sin_sun_elevation: f32,
    pub altitude_km: f32,
    pub padding: [u32; 3],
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
    /// The terrain and the sun that the shadow map is for.
    shadowed_by: Option<(Weak<Pyramid>, AirShadows)>,
}

impl SkyTables {
    pub fn new(queue: &mut Queue) -> Result<Self> {
        let device = &queue.device.clone();
        let shader = device.shader(shaders::assemble(shaders::SKY, device.storage))?;
        let froxels = MAX_FROXELS * UVec2::new(4, FROXEL_DISTANCES / 4);
        let (width, height) = (froxels.x, SHADOW_MAP_ROW + SHADOW_MAP_SIDE + froxels.y);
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
            shadowed_by: None,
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
            Some(old)
                if Air { sin_sun_elevation: air.sin_sun_elevation, altitude_km: air.altitude_km, ..old }
                    == air =>
            {
                2
            }
            _ => 0,
        };
        queue.writer()?.write(&self.air, &[air]);
        (first..STEPS.len()).try_for_each(|step| queue.push(self.dispatch(step, "sky", STEPS[step].1)))?;
        Ok(STEPS.len() - first)
    }

    /// Uploads the shadow map of `shadows`, unless it is there already.
    pub fn update_shadow_map(
        &mut self,
        queue: &mut Queue,
        pyramid: &Arc<Pyramid>,
        shadows: AirShadows,
    ) -> Result<()> {
        let owner = Arc::downgrade(pyramid);
        if !self.shadowed_by.as_ref().is_some_and(|(own, map)| own.ptr_eq(&owner) && *map == shadows) {
            let origin = wgpu::Origin3d { x: 0, y: SHADOW_MAP_ROW, z: 0 };
            queue.writer()?.write_texels(&self.tables, 0, origin, shadows.width(), &shadows.texels(pyramid)?);
            self.shadowed_by = Some((owner, shadows));
        }
        Ok(())
    }

    pub fn resource(&self, name: &str) -> Option<Resource> {
        Some(match name {
            "air" => Resource::Buffer(self.air.clone()),
            "daylight" | "daylight_uniform" => Resource::Buffer(self.daylight.clone()),
            "sky_luts" | "writable_luts" => Resource::Texture(self.tables.clone()),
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
        let low = Air { haze: 1.0, density: 1.0, sin_sun_elevation: 0.1, altitude_km: 1.0, ..Air::default() };
        let high = Air { sin_sun_elevation: 0.5, ..low };
        let refilled =
            [low, low, high, Air { haze: 3.0, ..high }].map(|air| sky.update(&mut queue, air).unwrap());
        assert_eq!(refilled, [4, 0, 2, 4]);
        queue.finish().unwrap();
    }
}

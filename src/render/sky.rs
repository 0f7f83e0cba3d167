//! The atmosphere's tables on the device, refilled only when what they depend on changes.

use glam::UVec2;
use wgpu::BindingResource::{Sampler, TextureView};
use wgpu::{BufferUsages, FilterMode, TextureUsages};

use crate::gpu::{Bindings, Bound, Gpu, Kernel, shaders};

/// Only the device reads and writes a `Daylight`.
pub(super) const DAYLIGHT_BYTES: usize = 48;

/// Its namesake in `air.wgsl` explains the fields.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
pub(super) struct Air {
    pub haze: f32,
    pub ground_albedo: f32,
    pub sin_sun_elevation: f32,
    pub altitude_km: f32,
}

/// Multiples of the workgroup's 8 x 8.
const SUNLIGHT_SIZE: UVec2 = UVec2::new(64, 32);
const BOUNCE_SIZE: UVec2 = UVec2::new(32, 8);
const SKY_SIZE: UVec2 = UVec2::new(64, 64);

pub(super) struct SkyTables {
    resources: Resources,
    /// The kernels that depend on the air alone, and those that depend on the sun too.
    of_air: [(Bound, UVec2); 2],
    of_sun: [(Bound, UVec2); 2],
    filled_for: Option<Air>,
}

struct Resources {
    air: wgpu::Buffer,
    daylight: wgpu::Buffer,
    bilinear: wgpu::Sampler,
    sunlight: wgpu::TextureView,
    sky: wgpu::TextureView,
}

impl Resources {
    fn lookups(&self) -> Bindings<'_> {
        vec![
            (10, self.air.as_entire_binding()),
            (11, Sampler(&self.bilinear)),
            (12, TextureView(&self.sunlight)),
        ]
    }

    fn all(&self) -> Bindings<'_> {
        [self.lookups(), vec![(13, TextureView(&self.sky)), (16, self.daylight.as_entire_binding())]].concat()
    }
}

impl SkyTables {
    pub fn new(gpu: &Gpu) -> Self {
        let filter = FilterMode::Linear;
        let sampler =
            wgpu::SamplerDescriptor { mag_filter: filter, min_filter: filter, ..Default::default() };
        let resources = Resources {
            air: gpu.uniform::<Air>("air"),
            daylight: gpu.buffer("daylight", DAYLIGHT_BYTES, BufferUsages::STORAGE | BufferUsages::UNIFORM),
            bilinear: gpu.device.create_sampler(&sampler),
            sunlight: table(gpu, SUNLIGHT_SIZE),
            sky: table(gpu, SKY_SIZE),
        };
        let bounce = table(gpu, BOUNCE_SIZE);
        let kernel = |entry, bindings| Kernel::new(gpu, entry, shaders::SKY, entry, &[]).bind(gpu, bindings);

        let sunlight_bindings =
            vec![(10, resources.air.as_entire_binding()), (15, TextureView(&resources.sunlight))];
        let bounce_bindings = [resources.lookups(), vec![(15, TextureView(&bounce))]].concat();
        let sky_bindings =
            [resources.lookups(), vec![(14, TextureView(&bounce)), (15, TextureView(&resources.sky))]]
                .concat();
        Self {
            of_air: [
                (kernel("fill_sunlight", sunlight_bindings), SUNLIGHT_SIZE),
                (kernel("fill_bounce", bounce_bindings), BOUNCE_SIZE),
            ],
            of_sun: [
                (kernel("fill_sky", sky_bindings), SKY_SIZE),
                (kernel("sum_daylight", resources.all()), UVec2::ONE),
            ],
            resources,
            filled_for: None,
        }
    }

    /// Runs each kernel on one workgroup, since some drivers compile a shader at its first use.
    pub fn warm_up(&mut self, gpu: &Gpu) {
        self.of_air.iter().chain(&self.of_sun).for_each(|(kernel, _)| kernel.run(gpu, UVec2::ONE));
        self.filled_for = None;
    }

    /// Returns how many tables it refilled.
    pub fn update(&mut self, gpu: &Gpu, air: Air) -> usize {
        let (of_air, of_sun): (&[_], &[_]) = match self.filled_for.replace(air) {
            Some(old) if old == air => (&[], &[]),
            Some(old) if (old.haze, old.ground_albedo) == (air.haze, air.ground_albedo) => {
                (&[], &self.of_sun)
            }
            _ => (&self.of_air, &self.of_sun),
        };
        gpu.write(&self.resources.air, &air);
        of_air.iter().chain(of_sun).for_each(|(kernel, size)| kernel.run(gpu, *size));
        of_air.len() + of_sun.len()
    }

    /// What a pass that includes `light.wgsl` needs.
    pub fn bindings(&self) -> Bindings<'_> {
        self.resources.all()
    }
}

fn table(gpu: &Gpu, size: UVec2) -> wgpu::TextureView {
    let size = wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 };
    gpu.texture("sky table", size, wgpu::TextureFormat::Rgba16Float, TextureUsages::STORAGE_BINDING)
}

//! A compute shader, compiled and dispatched.

use glam::UVec2;

use super::Gpu;

/// Resources by their `@binding` number in group 0.
pub(crate) type Bindings<'a> = Vec<(u32, wgpu::BindingResource<'a>)>;

pub(crate) struct Kernel(wgpu::ComputePipeline);

/// A kernel with its resources.
pub(crate) struct Bound {
    pipeline: wgpu::ComputePipeline,
    group: wgpu::BindGroup,
}

impl Kernel {
    /// `constants` are values for its `override`s.
    pub fn new(gpu: &Gpu, label: &str, source: &str, entry: &str, constants: &[(&str, f64)]) -> Self {
        let module = wgpu::ShaderModuleDescriptor {
            label: Some(label),
            source: wgpu::ShaderSource::Wgsl(source.into()),
        };
        Self(gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(label),
            layout: None,
            module: &gpu.device.create_shader_module(module),
            entry_point: Some(entry),
            compilation_options: wgpu::PipelineCompilationOptions { constants, ..Default::default() },
            cache: None,
        }))
    }

    /// `bindings` are exactly those that the shader uses.
    pub fn bind(&self, gpu: &Gpu, bindings: Bindings<'_>) -> Bound {
        let entries: Vec<_> = bindings
            .into_iter()
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
            .collect();
        let layout = self.0.get_bind_group_layout(0);
        let group = gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &layout,
            entries: &entries,
        });
        Bound { pipeline: self.0.clone(), group }
    }
}

impl Bound {
    /// Runs a workgroup for each 8 x 8 of `size`, in a submission of its own: some systems reset
    /// a device that spends two seconds in one.
    pub fn run(&self, gpu: &Gpu, size: UVec2) {
        gpu.submit(|encoder| {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&self.pipeline);
            pass.set_bind_group(0, &self.group, &[]);
            pass.dispatch_workgroups(size.x.div_ceil(8), size.y.div_ceil(8), 1);
        });
    }
}

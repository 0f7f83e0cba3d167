//! Draws the live picture under the panels. egui could, but its shader takes five times as long on the software driver.

use glam::UVec2;
use wgpu::{BindingResource, FilterMode};

use crate::gpu::{Device, shaders};
use crate::render::live::Live;

pub(super) struct Backdrop {
    pipeline: wgpu::RenderPipeline,
    /// For the draft, and for the full picture.
    samplers: [wgpu::Sampler; 2],
}

impl Backdrop {
    pub fn new(Device { raw: device, .. }: &Device, format: wgpu::TextureFormat) -> Self {
        let (label, source) = (Some("backdrop"), wgpu::ShaderSource::Wgsl(shaders::BACKDROP.into()));
        let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source });
        let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label,
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[],
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(format.into())],
            }),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        });
        let sampler = |filter| {
            device.create_sampler(&wgpu::SamplerDescriptor {
                mag_filter: filter,
                min_filter: filter,
                ..Default::default()
            })
        };
        Self { pipeline, samplers: [FilterMode::Linear, FilterMode::Nearest].map(sampler) }
    }

    /// The picture starts at `left`, and is cut off at the end of the `target`.
    pub fn draw(
        &self,
        device: &Device,
        pass: &mut wgpu::RenderPass<'_>,
        live: &Live,
        left: u32,
        target: UVec2,
    ) {
        let Some((size, layers)) = live.layers() else { return };
        pass.set_pipeline(&self.pipeline);
        pass.set_viewport(left as f32, 0.0, size.x as f32, size.y as f32, 0.0, 1.0);
        for ((texture, rows), sampler) in layers.into_iter().zip(&self.samplers) {
            let resources =
                [(0, BindingResource::TextureView(texture)), (1, BindingResource::Sampler(sampler))];
            let (entries, layout) = (
                &resources.map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }),
                &self.pipeline.get_bind_group_layout(0),
            );
            let [first, end] = [UVec2::new(left, rows.start), UVec2::new(left + size.x, rows.end)]
                .map(|corner| corner.min(target));
            pass.set_scissor_rect(first.x, first.y, end.x - first.x, end.y - first.y);
            pass.set_bind_group(
                0,
                &device.raw.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries }),
                &[],
            );
            pass.draw(0..3, 0..1);
        }
    }
}

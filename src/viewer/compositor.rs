//! Composites the window: draws the picture, and then egui's meshes over it.
//!
//! It replaces egui's own shader, which is several times slower on the software driver, because that driver
//! runs both sides of every branch.

use egui::epaint::{ClippedPrimitive, Mesh, Primitive, Vertex};
use egui::{Color32, Rect, pos2};
use glam::UVec2;
use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::{BindingResource, BufferUsages, FilterMode};

use crate::gpu::{Device, shaders};
use crate::render::live::LivePicture;

pub(super) struct Compositor {
    device: wgpu::Device,
    opaque: wgpu::RenderPipeline,
    blended: wgpu::RenderPipeline,
    linear: wgpu::Sampler,
    nearest: wgpu::Sampler,
    /// This only manages egui's textures. It never draws.
    pub egui: egui_wgpu::Renderer,
}

/// Triangles that share a texture.
struct DrawCall<'a> {
    pipeline: &'a wgpu::RenderPipeline,
    texture: wgpu::TextureView,
    sampler: &'a wgpu::Sampler,
    /// The scissor rectangle. It is in pixels, as are the vertices of `mesh`.
    clip: Rect,
    mesh: Mesh,
}

impl Compositor {
    pub fn new(Device { raw: device, .. }: &Device, format: wgpu::TextureFormat) -> Self {
        let (label, source) = (Some("window"), wgpu::ShaderSource::Wgsl(shaders::WINDOW.into()));
        let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source });
        let vertices = wgpu::VertexBufferLayout {
            array_stride: size_of::<Vertex>() as u64,
            step_mode: wgpu::VertexStepMode::Vertex,
            attributes: &wgpu::vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Unorm8x4],
        };
        let pipeline = |entry, blend| {
            device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label,
                layout: None,
                vertex: wgpu::VertexState {
                    module,
                    entry_point: None,
                    compilation_options: Default::default(),
                    buffers: &[Some(vertices.clone())],
                },
                fragment: Some(wgpu::FragmentState {
                    module,
                    entry_point: Some(entry),
                    compilation_options: Default::default(),
                    targets: &[Some(wgpu::ColorTargetState { blend, ..format.into() })],
                }),
                primitive: Default::default(),
                depth_stencil: None,
                multisample: Default::default(),
                multiview_mask: None,
                cache: None,
            })
        };
        let sampler = |filter| {
            device.create_sampler(&wgpu::SamplerDescriptor {
                mag_filter: filter,
                min_filter: filter,
                ..Default::default()
            })
        };
        Self {
            device: device.clone(),
            opaque: pipeline("fragment_picture", None),
            blended: pipeline("fragment_ui", Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING)),
            linear: sampler(FilterMode::Linear),
            nearest: sampler(FilterMode::Nearest),
            egui: egui_wgpu::Renderer::new(device, format, Default::default()),
        }
    }

    /// Draws the picture, with its left edge at the pixel column `picture_left`, and then `shapes`.
    /// Everything is clipped to the size `target`.
    pub fn draw(
        &self,
        pass: &mut wgpu::RenderPass<'_>,
        target: UVec2,
        (picture, picture_left): (Option<LivePicture>, u32),
        (shapes, pixels_per_point): (Vec<ClippedPrimitive>, f32),
    ) {
        let ui_draws = shapes.into_iter().filter_map(|shape| self.ui_draw(shape, pixels_per_point));
        let draws = Vec::from_iter(self.picture_draws(picture, picture_left).into_iter().chain(ui_draws));
        let (mut merged, window) = (Mesh::default(), egui::vec2(target.x as f32, target.y as f32));
        for DrawCall { mesh, .. } in &draws {
            merged.indices.extend(mesh.indices.iter().map(|index| index + merged.vertices.len() as u32));
            merged.vertices.extend(
                mesh.vertices
                    .iter()
                    .map(|&vertex| Vertex { pos: (vertex.pos.to_vec2() / window).to_pos2(), ..vertex }),
            );
        }
        if merged.is_empty() {
            return;
        }
        let buffer = |contents, usage| {
            self.device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
        };
        pass.set_vertex_buffer(
            0,
            buffer(bytemuck::cast_slice(&merged.vertices), BufferUsages::VERTEX).slice(..),
        );
        let indices = buffer(bytemuck::cast_slice(&merged.indices), BufferUsages::INDEX);
        pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);

        let mut first = 0;
        for DrawCall { pipeline, texture, sampler, clip, mesh } in draws {
            let [min, max] = [clip.min, clip.max]
                .map(|at| UVec2::new(at.x.round() as u32, at.y.round() as u32).min(target));
            let (size, count) = (max.saturating_sub(min), mesh.indices.len() as u32);
            let resources =
                [(0, BindingResource::TextureView(&texture)), (1, BindingResource::Sampler(sampler))];
            let entries = &resources.map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource });
            let layout = &pipeline.get_bind_group_layout(0);
            pass.set_pipeline(pipeline);
            pass.set_bind_group(
                0,
                &self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries }),
                &[],
            );
            pass.set_scissor_rect(min.x, min.y, size.x, size.y);
            pass.draw_indexed(first..first + count, 0, 0..1);
            first += count;
        }
    }

    /// Returns the draw calls for the preview, which is upscaled, and for the refined rows and the
    /// annotations, which are copied pixel for pixel.
    fn picture_draws(&self, picture: Option<LivePicture>, picture_left: u32) -> Vec<DrawCall<'_>> {
        let Some(LivePicture { size, preview, refined, refined_rows, annotations }) = picture else {
            return Vec::new();
        };
        let regions = [(&preview.view, refined_rows..size.y), (&refined.view, 0..refined_rows)];
        let rect_of = |rows: std::ops::Range<u32>| {
            Rect::from_min_max(
                pos2(picture_left as f32, rows.start as f32),
                pos2((picture_left + size.x) as f32, rows.end as f32),
            )
        };
        let mut mesh = Mesh::default();
        mesh.add_rect_with_uv(
            rect_of(0..size.y),
            Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)),
            Color32::WHITE,
        );
        let visible =
            regions.into_iter().zip([&self.linear, &self.nearest]).filter(|((_, rows), _)| !rows.is_empty());
        let draw = |((texture, rows), sampler): ((&wgpu::TextureView, _), _)| DrawCall {
            pipeline: &self.opaque,
            texture: texture.clone(),
            sampler,
            clip: rect_of(rows),
            mesh: mesh.clone(),
        };
        let over =
            |target: &_| DrawCall { pipeline: &self.blended, ..draw(((target, 0..size.y), &self.nearest)) };
        visible.map(draw).chain(annotations.map(|target| over(&target.view))).collect()
    }

    fn ui_draw(&self, shape: ClippedPrimitive, pixels_per_point: f32) -> Option<DrawCall<'_>> {
        let Primitive::Mesh(mut mesh) = shape.primitive else { return None };
        mesh.vertices
            .iter_mut()
            .for_each(|vertex| vertex.pos = (vertex.pos.to_vec2() * pixels_per_point).to_pos2());
        let texture = self.egui.texture(&mesh.texture_id)?.texture.as_ref()?.create_view(&Default::default());
        Some(DrawCall {
            pipeline: &self.blended,
            texture,
            sampler: &self.linear,
            clip: shape.clip_rect * pixels_per_point,
            mesh,
        })
    }
}

//! A compiled compute shader. Its resources are bound by the names that its WGSL gives them.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use wgpu::naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use wgpu::naga::{self, AddressSpace, ImageClass, StorageAccess, TypeInner};
use wgpu::{BindingResource, BindingType, BufferBindingType};

use super::specialize::specialize;
use super::uniforms::Job;
use crate::{Error, Result};

/// The variable in `job.wgsl` that differs from one dispatch to the next, by a dynamic offset. Its namesake
/// in `brick.wgsl` is smaller.
const JOB: &str = "job_buffer";

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Resource {
    Buffer(wgpu::Buffer),
    Texture(wgpu::TextureView),
    Sampler(wgpu::Sampler),
}

pub(crate) struct Kernel {
    pub pipeline: wgpu::ComputePipeline,
    layout: wgpu::BindGroupLayout,
    /// The name and the `@binding` of each resource that the kernel uses.
    bindings: Vec<(String, u32)>,
}

/// A shader module, with one or more entry points.
pub(crate) struct Shader {
    module: naga::Module,
    info: ModuleInfo,
    /// For each entry point, the name and the layout of each resource that it uses.
    bindings: FxHashMap<String, Vec<(String, wgpu::BindGroupLayoutEntry)>>,
}

impl Shader {
    pub(super) fn new(source: &str) -> Result<Self> {
        let module = naga::front::wgsl::parse_str(source)
            .map_err(|error| Error::Device(error.emit_to_string(source)))?;
        let info = Validator::new(ValidationFlags::empty(), Capabilities::empty())
            .validate(&module)
            .map_err(|error| Error::Device(error.emit_to_string(source)))?;
        Ok(Self { bindings: bindings_of(&module, &info), module, info })
    }
}

impl Kernel {
    /// Compiles the entry point `entry`. `constants` are the values of the shader's `override`s.
    pub(super) fn new(
        device: &wgpu::Device,
        shader: &Shader,
        entry: &str,
        constants: &[(&str, f64)],
    ) -> Result<Self> {
        let source =
            wgpu::ShaderSource::Naga(Cow::Owned(specialize(&shader.module, &shader.info, entry, constants)?));
        // wgpu's own bound on each loop must stay enabled. Without that second exit, Mesa 22 gives lanes that
        // left a loop early the values of later iterations.
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some(entry), source });
        let (names, entries): (Vec<_>, Vec<_>) =
            shader.bindings.get(entry).into_iter().flatten().cloned().unzip();
        let label = Some(entry);
        let layout =
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries });
        let layouts =
            wgpu::PipelineLayoutDescriptor { bind_group_layouts: &[Some(&layout)], ..Default::default() };
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&device.create_pipeline_layout(&layouts)),
            module: &module,
            entry_point: Some(entry),
            compilation_options: Default::default(),
            cache: None,
        });
        let bindings = names.into_iter().zip(entries.iter().map(|entry| entry.binding)).collect();
        Ok(Self { pipeline, layout, bindings })
    }

    /// Looks up each resource that the kernel uses by its name, with `find`.
    pub fn resources(&self, find: impl Fn(&str) -> Option<Resource>) -> Result<Vec<Resource>> {
        let missing = |name| Error::Device(format!("a shader uses {name}, which this frame does not have"));
        self.bindings.iter().map(|(name, _)| find(name).ok_or_else(|| missing(name))).collect()
    }

    /// Creates a bind group from the result of [`Self::resources`].
    pub fn bind(&self, device: &wgpu::Device, resources: &[Resource]) -> wgpu::BindGroup {
        let mut entries = Vec::new();
        for ((name, binding), resource) in self.bindings.iter().zip(resources) {
            let resource = match resource {
                Resource::Buffer(buffer) => {
                    let size = wgpu::BufferSize::new(size_of::<Job>() as u64).filter(|_| name == JOB);
                    BindingResource::Buffer(wgpu::BufferBinding { buffer, offset: 0, size })
                }
                Resource::Texture(view) => BindingResource::TextureView(view),
                Resource::Sampler(sampler) => BindingResource::Sampler(sampler),
            };
            entries.push(wgpu::BindGroupEntry { binding: *binding, resource });
        }
        let descriptor = wgpu::BindGroupDescriptor { label: None, layout: &self.layout, entries: &entries };
        device.create_bind_group(&descriptor)
    }
}

/// Finds the bindings of each entry point by reflection.
fn bindings_of(
    module: &naga::Module,
    info: &ModuleInfo,
) -> FxHashMap<String, Vec<(String, wgpu::BindGroupLayoutEntry)>> {
    let describe = |(_, variable): (_, &naga::GlobalVariable)| {
        let (name, binding) = (variable.name.clone()?, variable.binding.as_ref()?.binding);
        let ty = binding_type(variable.space, &module.types[variable.ty].inner, name == JOB);
        Some((
            name,
            wgpu::BindGroupLayoutEntry { binding, visibility: wgpu::ShaderStages::COMPUTE, ty, count: None },
        ))
    };
    let of_entry = |(index, entry): (usize, &naga::EntryPoint)| {
        let used = module
            .global_variables
            .iter()
            .filter(|&(handle, _)| !info.get_entry_point(index)[handle].is_empty());
        (entry.name.clone(), used.filter_map(describe).collect())
    };
    module.entry_points.iter().enumerate().map(of_entry).collect()
}

/// Handles only the kinds of binding that the shaders use. wgpu rejects a layout that does not match its
/// shader.
fn binding_type(space: AddressSpace, inner: &TypeInner, has_dynamic_offset: bool) -> BindingType {
    let buffer = |ty| BindingType::Buffer { ty, has_dynamic_offset, min_binding_size: None };
    let (class, view_dimension) = match (space, inner) {
        (AddressSpace::Uniform, _) => return buffer(BufferBindingType::Uniform),
        (AddressSpace::Storage { access }, _) => {
            return buffer(BufferBindingType::Storage { read_only: access == StorageAccess::LOAD });
        }
        (_, &TypeInner::Image { class, arrayed: true, .. }) => (class, wgpu::TextureViewDimension::D2Array),
        (_, &TypeInner::Image { class, .. }) => (class, wgpu::TextureViewDimension::D2),
        _ => return BindingType::Sampler(wgpu::SamplerBindingType::Filtering),
    };
    let ImageClass::Storage { access, .. } = class else {
        let sample_type = match class {
            ImageClass::Sampled { kind: naga::ScalarKind::Uint, .. } => wgpu::TextureSampleType::Uint,
            _ => wgpu::TextureSampleType::Float { filterable: true },
        };
        return BindingType::Texture { sample_type, view_dimension, multisampled: false };
    };
    BindingType::StorageTexture {
        access: match access {
            StorageAccess::LOAD => wgpu::StorageTextureAccess::ReadOnly,
            _ => wgpu::StorageTextureAccess::ReadWrite,
        },
        format: wgpu::TextureFormat::R32Uint,
        view_dimension,
    }
}

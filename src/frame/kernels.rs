//! The kernels that one tracer has taken from its device, and their bind groups. Each kernel is compiled for
//! just the features that its frame uses.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::passes::Constants;
use super::{Features, Pass};
use crate::Result;
use crate::gpu::{Device, Kernel, Resource, Shader, shaders};
use crate::parallel::side_by_side;

/// At this many bind groups the cache is cleared, so that those of dropped resources do not pile up.
const MAX_BIND_GROUPS: usize = 64;

type Variant = (Pass, Constants);

#[derive(Default)]
pub(super) struct Kernels {
    /// The shader modules, keyed by `Pass::modules`.
    shaders: FxHashMap<&'static [&'static str], Arc<Shader>>,
    compiled: FxHashMap<Variant, Arc<Kernel>>,
    bind_groups: FxHashMap<(Variant, Vec<Resource>), wgpu::BindGroup>,
    /// Changes each shader's source before it is compiled.
    #[cfg(test)]
    pub edit: Option<fn(String) -> String>,
}

impl Kernels {
    /// Creates the shader module that contains `pass`, unless it is cached.
    pub fn parse(&mut self, device: &Device, pass: Pass) -> Result<()> {
        if !self.shaders.contains_key(pass.modules()) {
            let source = shaders::assemble(pass.modules(), device.storage);
            #[cfg(test)]
            let source = self.edit.unwrap_or(std::convert::identity)(source);
            self.shaders.insert(pass.modules(), device.shader(source)?);
        }
        Ok(())
    }

    /// Those of `passes` whose kernels are not cached.
    pub fn missing(&self, mut passes: Vec<Pass>, features: Features) -> Vec<Pass> {
        passes.retain(|&pass| !self.compiled.contains_key(&(pass, features.constants(pass))));
        passes
    }

    /// Compiles the kernels of `passes` in parallel.
    pub fn compile(&mut self, device: &Device, passes: &[Pass], features: Features) -> Result<()> {
        passes.iter().try_for_each(|&pass| self.parse(device, pass))?;
        let kernels = side_by_side(passes, |&pass| {
            let constants = Vec::from_iter(
                features.constants(pass).into_iter().map(|(name, value)| (name, value.into())),
            );
            device.kernel(&self.shaders[pass.modules()], pass.name(), &constants)
        })?;
        self.compiled.extend(passes.iter().map(|&pass| (pass, features.constants(pass))).zip(kernels));
        Ok(())
    }

    /// The pipeline and the bind group of a compiled kernel. `find` looks up a resource by its name in the
    /// WGSL.
    pub fn bind(
        &mut self,
        device: &Device,
        pass: Pass,
        features: Features,
        find: impl Fn(&str) -> Option<Resource>,
    ) -> Result<(wgpu::ComputePipeline, wgpu::BindGroup)> {
        if self.bind_groups.len() >= MAX_BIND_GROUPS {
            self.release_resources();
        }
        let variant = (pass, features.constants(pass));
        let kernel = &self.compiled[&variant];
        let entry = self.bind_groups.entry((variant, kernel.resources(find)?));
        Ok((
            kernel.pipeline.clone(),
            entry.or_insert_with_key(|(_, resources)| kernel.bind(&device.raw, resources)).clone(),
        ))
    }

    /// Drops the bind groups. They keep their resources alive, so call this whenever a large resource is
    /// dropped.
    pub fn release_resources(&mut self) {
        self.bind_groups.clear();
    }
}

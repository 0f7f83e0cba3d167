//! Keeps a device's shaders and kernels, so that every renderer and map on it shares one compilation of each.

use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::kernel::{Kernel, Shader};
use crate::{Result, lock};

/// The address of a cached shader, an entry point, and the name and bits of each constant.
type KernelKey = (usize, String, Vec<(String, u64)>);

/// Nothing is evicted, because the shaders have a limited number of variants. No lock is held during a
/// compilation, so that kernels compile in parallel.
#[derive(Default)]
pub(super) struct KernelCache {
    /// The shaders, keyed by their source.
    shaders: Mutex<FxHashMap<String, Arc<Shader>>>,
    kernels: Mutex<FxHashMap<KernelKey, Arc<Kernel>>>,
    compilations: AtomicUsize,
}

impl KernelCache {
    /// Returns the shader with this source. If it is new, `compile` makes it.
    pub fn shader(
        &self,
        source: String,
        compile: impl FnOnce(&str) -> Result<Shader>,
    ) -> Result<Arc<Shader>> {
        if let Some(shader) = lock(&self.shaders).get(&source) {
            return Ok(shader.clone());
        }
        self.compilations.fetch_add(1, Ordering::Relaxed);
        let shader = Arc::new(compile(&source)?);
        Ok(lock(&self.shaders).entry(source).or_insert(shader).clone())
    }

    /// Returns the kernel of a shader's entry point with these constants. If it is new, `compile` makes it.
    pub fn kernel(
        &self,
        shader: &Shader,
        entry: &str,
        constants: &[(&str, f64)],
        compile: impl FnOnce() -> Result<Kernel>,
    ) -> Result<Arc<Kernel>> {
        let values = constants.iter().map(|&(name, value)| (name.to_owned(), value.to_bits()));
        let key = (std::ptr::from_ref(shader).addr(), entry.to_owned(), values.collect());
        if let Some(kernel) = lock(&self.kernels).get(&key) {
            return Ok(kernel.clone());
        }
        self.compilations.fetch_add(1, Ordering::Relaxed);
        let kernel = Arc::new(compile()?);
        Ok(lock(&self.kernels).entry(key).or_insert(kernel).clone())
    }

    /// Returns how many shaders and kernels have been compiled.
    pub fn compilations(&self) -> usize {
        self.compilations.load(Ordering::Relaxed)
    }
}

impl fmt::Debug for KernelCache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KernelCache").finish_non_exhaustive()
    }
}

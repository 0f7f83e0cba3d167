//! An open device. It creates resources, and turns the device's failures into an [`Error`].

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, ThreadId};

use rustc_hash::FxHashMap;
use wgpu::{BufferUsages, TextureUsages};

use super::kernel::{Kernel, Shader};
use super::kernel_cache::KernelCache;
use crate::{Error, Result, lock};

const OUT_OF_MEMORY: &str = "it ran out of memory";

/// Whether `storage_buffers.wgsl` or `storage_textures.wgsl` implements the shaders' `storage` interface.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Storage {
    Buffers,
    Textures,
}

#[derive(Clone, Debug)]
pub(crate) struct Device {
    pub raw: wgpu::Device,
    pub queue: wgpu::Queue,
    pub storage: Storage,
    pub(super) kernel_cache: Arc<KernelCache>,
    failures: Arc<Failures>,
}

/// Errors and device loss. wgpu reports them through callbacks, and would panic if there were none.
#[derive(Debug, Default)]
struct Failures {
    /// Each thread's first error that has not been reported yet. wgpu calls back on the thread that caused
    /// it.
    errors: Mutex<FxHashMap<ThreadId, String>>,
    loss: OnceLock<String>,
    #[cfg(test)]
    max_texture_bytes: OnceLock<u64>,
}

impl Failures {
    fn record(&self, cause: String) {
        lock(&self.errors).entry(thread::current().id()).or_insert(cause);
    }
}

pub(crate) fn is_out_of_memory(error: &Error) -> bool {
    matches!(error, Error::Device(cause) if cause == OUT_OF_MEMORY)
}

impl Device {
    pub fn new(raw: wgpu::Device, queue: wgpu::Queue, storage: Storage) -> Self {
        let failures = Arc::new(Failures::default());
        let (on_error, on_loss) = (failures.clone(), failures.clone());
        raw.on_uncaptured_error(Arc::new(move |error| {
            on_error.record(match error {
                wgpu::Error::OutOfMemory { .. } => OUT_OF_MEMORY.to_owned(),
                other => other.to_string().split_whitespace().collect::<Vec<_>>().join(" "),
            });
        }));
        raw.set_device_lost_callback(move |reason, detail| {
            // wgpu gives up a device on which its own staging memory runs out.
            on_loss.loss.get_or_init(|| match detail.to_lowercase().contains("out of memory") {
                true => OUT_OF_MEMORY.to_owned(),
                false => format!("it was lost ({reason:?}) {detail}").trim_end().to_owned(),
            });
        });
        Self { raw, queue, storage, kernel_cache: Arc::default(), failures }
    }

    /// Returns the shader with this source, and parses it if it is new.
    pub fn shader(&self, source: String) -> Result<Arc<Shader>> {
        self.kernel_cache.shader(source, Shader::new)
    }

    /// Returns the kernel for the entry point `entry`, and compiles it if it is new. `constants` are the
    /// values of the shader's `override`s.
    pub fn kernel(&self, shader: &Shader, entry: &str, constants: &[(&str, f64)]) -> Result<Arc<Kernel>> {
        self.kernel_cache.kernel(shader, entry, constants, || {
            let kernel = Kernel::new(&self.raw, shader, entry, constants)?;
            self.check().map(|()| kernel)
        })
    }

    /// Reports a loss, or this thread's first error since the last call.
    pub fn check(&self) -> Result<()> {
        let error = lock(&self.failures.errors).remove(&thread::current().id());
        self.failures.loss.get().cloned().or(error).map_or(Ok(()), |cause| Err(Error::Device(cause)))
    }

    pub fn is_lost(&self) -> bool {
        // Polling may reveal a loss, which is then recorded.
        let _ = self.poll_once(wgpu::PollType::Poll);
        self.failures.loss.get().is_some()
    }

    /// Runs the callbacks of finished submissions, after any wait that `how` asks for, and then calls
    /// `check`.
    pub fn poll(&self, how: wgpu::PollType) -> Result<()> {
        let polled = self.poll_once(how);
        self.check().and(polled)
    }

    fn poll_once(&self, how: wgpu::PollType) -> Result<()> {
        // wgpu panics if the driver answers that the device is lost.
        match catch_unwind(AssertUnwindSafe(|| self.raw.poll(how))) {
            Ok(polled) => polled.map(drop).map_err(|error| Error::Device(error.to_string())),
            Err(_) => Err(Error::Device(self.failures.loss.get_or_init(|| "it was lost".to_owned()).clone())),
        }
    }

    /// Makes larger textures fail as if the memory had run out.
    #[cfg(test)]
    pub fn limit_textures_to(&self, bytes: u64) {
        self.failures.max_texture_bytes.set(bytes).unwrap();
    }

    /// Creates a buffer. Every buffer can be the destination of a copy.
    pub fn buffer(&self, label: &str, bytes: usize, usage: BufferUsages) -> Result<wgpu::Buffer> {
        let buffer = self.raw.create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size: bytes as u64,
            usage: usage | BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        self.check().map(|()| buffer)
    }

    /// Creates a buffer that shaders can read and write, and that the host can download.
    pub fn storage_buffer(&self, label: &str, bytes: usize) -> Result<wgpu::Buffer> {
        self.buffer(label, bytes, BufferUsages::STORAGE | BufferUsages::COPY_SRC)
    }

    pub fn uniform_buffer<T>(&self, label: &str) -> Result<wgpu::Buffer> {
        self.buffer(label, size_of::<T>(), BufferUsages::UNIFORM)
    }

    /// Creates a texture that shaders can read. It is an array if it has more than one layer.
    pub fn texture(
        &self,
        label: &str,
        size: wgpu::Extent3d,
        format: wgpu::TextureFormat,
        usage: TextureUsages,
        mip_level_count: u32,
    ) -> Result<wgpu::TextureView> {
        #[cfg(test)]
        if self
            .failures
            .max_texture_bytes
            .get()
            .is_some_and(|&max| format.theoretical_memory_footprint(size) > max)
        {
            self.failures.record(OUT_OF_MEMORY.to_owned());
        }
        let texture = self.raw.create_texture(&wgpu::TextureDescriptor {
            label: Some(label),
            size,
            mip_level_count,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: usage | TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST,
            view_formats: &[],
        });
        self.check().map(|()| texture.create_view(&Default::default()))
    }

    /// Writes take effect at the start of the next submission.
    pub fn write<T: bytemuck::Pod>(&self, buffer: &wgpu::Buffer, items: &[T]) {
        if !items.is_empty() {
            self.queue.write_buffer(buffer, 0, bytemuck::cast_slice(items));
        }
    }

    /// Writes a rectangle of `texels`, in rows of `width`.
    pub fn write_texels<T: bytemuck::Pod>(
        &self,
        view: &wgpu::TextureView,
        mip_level: u32,
        origin: wgpu::Origin3d,
        width: usize,
        texels: &[T],
    ) {
        let destination = wgpu::TexelCopyTextureInfo { mip_level, origin, ..view.texture().as_image_copy() };
        let bytes_per_row = Some((width * size_of::<T>()) as u32);
        let size = wgpu::Extent3d {
            width: width as u32,
            height: (texels.len() / width) as u32,
            depth_or_array_layers: 1,
        };
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row, ..Default::default() };
        self.queue.write_texture(destination, bytemuck::cast_slice(texels), layout, size);
    }
}

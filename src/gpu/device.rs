//! Opens an adapter, and turns whatever goes wrong on it into an [`Error`].

use std::sync::{Arc, OnceLock};

use wgpu::{Adapter, AdapterInfo, BufferUsages, DeviceType, TextureUsages};

use crate::{Error, Result};

/// A graphics device. Clones share it.
#[derive(Clone, Debug)]
pub struct Gpu {
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    info: AdapterInfo,
    /// `READS_TEXELS` in `quadtree.wgsl`.
    pub(crate) reads_texels: bool,
    /// The first failure. wgpu reports these through callbacks, and would otherwise panic.
    failure: Arc<OnceLock<String>>,
}

impl Gpu {
    /// Opens the fastest kind of adapter present. With no GPU, that is the software driver.
    pub fn new() -> Result<Self> {
        Self::open(&choose(&instance(), None, |_| true)?)
    }

    /// Opens the first adapter whose [`name`](Self::name) contains `part`, in any letter case.
    pub fn named(part: &str) -> Result<Self> {
        Self::open(&choose(&instance(), Some(part), |_| true)?)
    }

    /// Opens an adapter that can draw on `surface`, and gives the surface's usual configuration too.
    #[cfg(feature = "viewer")]
    pub(crate) fn for_surface(
        instance: &wgpu::Instance,
        surface: &wgpu::Surface<'_>,
        part: Option<&str>,
    ) -> Result<(Self, wgpu::SurfaceConfiguration)> {
        let adapter = choose(instance, part, |adapter| adapter.is_surface_supported(surface))?;
        // Pictures are sRGB already, and must not be encoded again.
        let formats = surface.get_capabilities(&adapter).formats;
        let is_plain =
            |format: &_| matches!(format, wgpu::TextureFormat::Bgra8Unorm | wgpu::TextureFormat::Rgba8Unorm);
        let usual = surface.get_default_config(&adapter, 1, 1);
        let usual = usual.ok_or_else(|| Error::Device("it cannot draw on this window".to_owned()))?;
        let format = formats.into_iter().find(is_plain).unwrap_or(usual.format);
        Ok((Self::open(&adapter)?, wgpu::SurfaceConfiguration { format, ..usual }))
    }

    /// The adapter's name, its backend and its kind, as in `llvmpipe, vulkan, software`.
    pub fn name(&self) -> String {
        name(&self.info)
    }

    /// Whether the shaders run on the processor.
    pub fn is_software(&self) -> bool {
        self.info.device_type == DeviceType::Cpu
    }

    pub(crate) fn is_discrete(&self) -> bool {
        self.info.device_type == DeviceType::DiscreteGpu
    }

    #[cfg(test)]
    pub(crate) fn with_default_limits() -> Result<Self> {
        Self::open_within(&choose(&instance(), None, |_| true)?, wgpu::Limits::default())
    }

    fn open(adapter: &Adapter) -> Result<Self> {
        Self::open_within(adapter, limits_for(adapter))
    }

    fn open_within(adapter: &Adapter, required_limits: wgpu::Limits) -> Result<Self> {
        let (info, descriptor) =
            (adapter.get_info(), wgpu::DeviceDescriptor { required_limits, ..Default::default() });
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))
            .map_err(|error| Error::Device(format!("{} did not open: {error}", name(&info))))?;

        let failure = Arc::new(OnceLock::new());
        let (on_error, on_loss) = (failure.clone(), failure.clone());
        device.on_uncaptured_error(Arc::new(move |error| {
            on_error.get_or_init(|| error.to_string().split_whitespace().collect::<Vec<_>>().join(" "));
        }));
        device.set_device_lost_callback(move |reason, detail| {
            on_loss.get_or_init(|| format!("it was lost ({reason:?}) {detail}").trim_end().to_owned());
        });
        Ok(Self { device, queue, reads_texels: info.device_type == DeviceType::Cpu, info, failure })
    }

    pub(crate) fn buffer(&self, label: &str, bytes: usize, usage: BufferUsages) -> wgpu::Buffer {
        let descriptor = wgpu::BufferDescriptor {
            label: Some(label),
            size: bytes as u64,
            usage,
            mapped_at_creation: false,
        };
        self.device.create_buffer(&descriptor)
    }

    pub(crate) fn buffer_of<T: bytemuck::Pod>(
        &self,
        label: &str,
        items: &[T],
        usage: BufferUsages,
    ) -> wgpu::Buffer {
        let buffer = self.buffer(label, size_of_val(items), usage | BufferUsages::COPY_DST);
        self.queue.write_buffer(&buffer, 0, bytemuck::cast_slice(items));
        buffer
    }

    /// A texture that shaders can read. It is an array if it has more than one layer.
    pub(crate) fn texture(
        &self,
        label: &str,
        size: wgpu::Extent3d,
        format: wgpu::TextureFormat,
        usage: TextureUsages,
    ) -> wgpu::TextureView {
        self.texture_with_mips(label, size, format, usage, 1)
    }

    pub(crate) fn texture_with_mips(
        &self,
        label: &str,
        size: wgpu::Extent3d,
        format: wgpu::TextureFormat,
        usage: TextureUsages,
        mip_level_count: u32,
    ) -> wgpu::TextureView {
        let descriptor = wgpu::TextureDescriptor {
            label: Some(label),
            size,
            mip_level_count,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: usage | TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
        };
        self.device.create_texture(&descriptor).create_view(&Default::default())
    }

    /// `texels` are rows of `width`.
    pub(crate) fn write_texels<T: bytemuck::Pod>(
        &self,
        view: &wgpu::TextureView,
        mip_level: u32,
        origin: wgpu::Origin3d,
        width: usize,
        texels: &[T],
    ) {
        let place = wgpu::TexelCopyTextureInfo { mip_level, origin, ..view.texture().as_image_copy() };
        let bytes_per_row = Some((width * size_of::<T>()) as u32);
        let size = wgpu::Extent3d {
            width: width as u32,
            height: (texels.len() / width) as u32,
            depth_or_array_layers: 1,
        };
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row, ..Default::default() };
        self.queue.write_texture(place, bytemuck::cast_slice(texels), layout, size);
    }

    pub(crate) fn uniform<T>(&self, label: &str) -> wgpu::Buffer {
        self.buffer(label, size_of::<T>(), BufferUsages::UNIFORM | BufferUsages::COPY_DST)
    }

    pub(crate) fn write<T: bytemuck::Pod>(&self, buffer: &wgpu::Buffer, value: &T) {
        self.queue.write_buffer(buffer, 0, bytemuck::bytes_of(value));
    }

    pub(crate) fn submit(&self, record: impl FnOnce(&mut wgpu::CommandEncoder)) {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        record(&mut encoder);
        self.queue.submit([encoder.finish()]);
    }

    /// Waits for all that was submitted, and reports any failure so far.
    pub(crate) fn finish(&self) -> Result<()> {
        let polled = self.device.poll(wgpu::PollType::wait_indefinitely());
        match self.failure.get() {
            Some(failure) => Err(Error::Device(failure.clone())),
            None => polled.map(drop).map_err(|error| Error::Device(error.to_string())),
        }
    }

    /// Copies the first `count` items of `source` through `staging`, and lends them to `take`.
    pub(crate) fn read<T: bytemuck::Pod, R>(
        &self,
        source: &wgpu::Buffer,
        staging: &wgpu::Buffer,
        count: usize,
        take: impl FnOnce(&[T]) -> R,
    ) -> Result<R> {
        let bytes = (count * size_of::<T>()) as u64;
        self.submit(|encoder| encoder.copy_buffer_to_buffer(source, 0, staging, 0, bytes));
        self.lend(staging, count, take)
    }

    /// Waits for a copy into `staging`, and lends its first `count` items to `take`.
    pub(super) fn lend<T: bytemuck::Pod, R>(
        &self,
        staging: &wgpu::Buffer,
        count: usize,
        take: impl FnOnce(&[T]) -> R,
    ) -> Result<R> {
        let bytes = (count * size_of::<T>()) as u64;
        // A mapping that failed shows as an error from `get_mapped_range`.
        staging.map_async(wgpu::MapMode::Read, ..bytes, drop);
        self.finish()?;
        let view = staging.get_mapped_range(..bytes).map_err(|error| Error::Device(error.to_string()))?;
        let taken = take(bytemuck::cast_slice(&view));
        drop(view);
        staging.unmap();
        Ok(taken)
    }
}

/// wgpu's defaults will do. With more, a window may be wider, and more of a drape stays on the device.
fn limits_for(adapter: &Adapter) -> wgpu::Limits {
    let offered = adapter.limits();
    wgpu::Limits {
        max_texture_array_layers: offered.max_texture_array_layers,
        max_storage_buffer_binding_size: offered.max_storage_buffer_binding_size,
        max_buffer_size: offered.max_buffer_size,
        ..Default::default()
    }
    .using_resolution(offered)
}

pub(crate) fn instance() -> wgpu::Instance {
    wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env())
}

/// The fastest kind of adapter that `will_do`, and has any `part` in its name.
fn choose(
    instance: &wgpu::Instance,
    part: Option<&str>,
    will_do: impl Fn(&Adapter) -> bool,
) -> Result<Adapter> {
    let mut adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    adapters.retain(will_do);
    adapters.sort_by_key(|adapter| kind(&adapter.get_info()).0);
    let (names, part): (Vec<_>, _) =
        (adapters.iter().map(|adapter| name(&adapter.get_info())).collect(), part.unwrap_or(""));
    let cause = match names.iter().position(|name| name.to_lowercase().contains(&part.to_lowercase())) {
        Some(index) => return Ok(adapters.swap_remove(index)),
        None if !names.is_empty() => format!("no adapter is named {part:?}; there is: {}", names.join("; ")),
        None => "no graphics adapter was found; on Linux, Mesa's Vulkan driver works with or without a GPU \
                 (Debian and Ubuntu: apt-get install mesa-vulkan-drivers libvulkan1)"
            .to_owned(),
    };
    Err(Error::NoAdapter(cause))
}

fn kind(info: &AdapterInfo) -> (u8, &'static str) {
    match info.device_type {
        DeviceType::DiscreteGpu => (0, "discrete"),
        DeviceType::IntegratedGpu => (1, "integrated"),
        DeviceType::VirtualGpu => (2, "virtual"),
        DeviceType::Other => (3, "other"),
        DeviceType::Cpu => (4, "software"),
    }
}

fn name(info: &AdapterInfo) -> String {
    format!("{}, {}, {}", info.name, info.backend, kind(info).1)
}

//! Chooses an adapter, and opens a device on it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt;
use std::sync::{Arc, Mutex};

use wgpu::{Adapter, AdapterInfo, DeviceType};

use super::device::{Device, Storage};
use super::mesa;
use crate::geo::LATTICE_SIDE;
use crate::{Error, Result, lock};

/// Set to `buffers` or `textures` to test one driver with the storage that is meant for another.
const STORAGE_VARIABLE: &str = "RIDGELIGHT_STORAGE";

/// The devices that `Gpu::named` has opened, by the name in lower case that was asked for.
static OPENED: Mutex<BTreeMap<String, Gpu>> = Mutex::new(BTreeMap::new());

/// A graphics device, with the kernels that have been compiled for it. Clones share both. If the device is
/// lost, the next picture or map opens it again.
#[doc(alias("device", "adapter"))]
#[derive(Clone)]
pub struct Gpu {
    adapter: Adapter,
    request: DeviceRequest,
    device: Arc<Mutex<Device>>,
    notices: Vec<String>,
}

/// The settings with which a device is opened.
#[derive(Clone, Debug)]
pub(crate) struct DeviceRequest {
    pub limits: wgpu::Limits,
    pub features: wgpu::Features,
    pub storage: Storage,
}

impl Gpu {
    /// Opens the fastest kind of adapter that will open. With no GPU, that is the software driver.
    ///
    /// The device stays open until the process ends, and later calls share it.
    pub fn new() -> Result<Self> {
        Self::named("")
    }

    /// Opens the first adapter whose [`name`](Self::name) contains `part`, in any letter case. Later calls
    /// with the same `part` share the device.
    pub fn named(part: &str) -> Result<Self> {
        let open = || Self::open_first(candidates(&instance(), part, |_| true)?, DeviceRequest::of);
        // Unit tests destroy their devices and limit their memory, so they must not share one.
        if cfg!(test) {
            return open();
        }
        let (mut opened, key) = (lock(&OPENED), part.to_lowercase());
        // If the adapter has gone, another may take its place.
        match opened.get(&key).filter(|gpu| gpu.device().is_ok()) {
            Some(gpu) => Ok(gpu.clone()),
            None => open().inspect(|gpu| drop(opened.insert(key, gpu.clone()))),
        }
    }

    /// Environment variables that would make the default adapter faster if the process were started with
    /// them. The `ridgelight` command sets them for itself. On a processor with AVX-512, they give Mesa's
    /// software driver wider vectors.
    pub fn suggested_environment() -> Vec<(&'static str, OsString)> {
        if !mesa::could_use_wide_vectors() {
            return Vec::new();
        }
        // The instance is leaked so that its drivers stay loaded, which makes the next instance quick to
        // create.
        let instance = std::mem::ManuallyDrop::new(instance());
        let gains = candidates(&instance, "", |_| true)
            .is_ok_and(|all| mesa::gains_from_wide_vectors(&all[0].get_info()));
        if gains { mesa::wide_environment() } else { Vec::new() }
    }

    /// Opens an adapter that can draw on `surface`. Also returns a default configuration for the surface.
    #[cfg(feature = "viewer")]
    pub(crate) fn for_surface(
        instance: &wgpu::Instance,
        surface: &wgpu::Surface<'_>,
        part: Option<&str>,
    ) -> Result<(Self, wgpu::SurfaceConfiguration)> {
        let adapters = candidates(instance, part.unwrap_or(""), |one| one.is_surface_supported(surface))?;
        let gpu = Self::open_first(adapters, |adapter| {
            let mut request = DeviceRequest::of(adapter);
            // Once Mesa's software driver has drawn anything, it takes a pass's first timestamp only at the
            // end of that pass.
            if mesa::is_driver(&adapter.get_info()) {
                request.features.remove(wgpu::Features::TIMESTAMP_QUERY);
            }
            request
        })?;
        // Pictures are sRGB already, and must not be encoded again.
        let formats = surface.get_capabilities(&gpu.adapter).formats;
        let is_plain =
            |format: &_| matches!(format, wgpu::TextureFormat::Bgra8Unorm | wgpu::TextureFormat::Rgba8Unorm);
        let default = surface.get_default_config(&gpu.adapter, 1, 1);
        let default = default.ok_or_else(|| Error::Device("it cannot draw on this window".to_owned()))?;
        let format = formats.into_iter().find(is_plain).unwrap_or(default.format);
        Ok((gpu, wgpu::SurfaceConfiguration { format, ..default }))
    }

    #[cfg(test)]
    pub(crate) fn with_request(change: impl Fn(&mut DeviceRequest)) -> Result<Self> {
        Self::open_first(candidates(&instance(), "", |_| true)?, |adapter| {
            let mut request = DeviceRequest::of(adapter);
            change(&mut request);
            request
        })
    }

    /// The adapter's name, backend and device type, as in `llvmpipe, vulkan, software`.
    pub fn name(&self) -> String {
        name(&self.adapter.get_info())
    }

    /// Whether the adapter is a software driver, which runs the shaders on the CPU.
    pub fn is_software(&self) -> bool {
        self.adapter.get_info().device_type == DeviceType::Cpu
    }

    /// Warnings of one line each: why faster adapters were skipped, and any known problem with this one.
    pub fn notices(&self) -> impl Iterator<Item = String> {
        self.notices.iter().cloned().chain(mesa::warning(&self.adapter.get_info()))
    }

    pub(crate) fn is_discrete(&self) -> bool {
        self.adapter.get_info().device_type == DeviceType::DiscreteGpu
    }

    /// The open device. If it was lost, it is opened again first.
    pub(crate) fn device(&self) -> Result<Device> {
        let mut device = lock(&self.device);
        if device.is_lost() {
            *device = open(&self.adapter, &self.request).map_err(Error::Device)?;
        }
        Ok(device.clone())
    }

    fn open_first(
        adapters: Vec<Adapter>,
        mut request_for: impl FnMut(&Adapter) -> DeviceRequest,
    ) -> Result<Self> {
        let mut failures = Vec::new();
        for adapter in adapters {
            let request = request_for(&adapter);
            match open(&adapter, &request) {
                Ok(device) => {
                    let used = name(&adapter.get_info());
                    let notices = failures.iter().map(|failure| format!("{failure}; using {used}")).collect();
                    return Ok(Self { adapter, request, device: Arc::new(Mutex::new(device)), notices });
                }
                Err(failure) => failures.push(failure),
            }
        }
        Err(Error::Device(failures.join("; ")))
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gpu")
            .field("name", &self.name())
            .field("compilations", &lock(&self.device).kernel_cache.compilations())
            .finish_non_exhaustive()
    }
}

impl DeviceRequest {
    fn of(adapter: &Adapter) -> Self {
        let offered = adapter.limits();
        let storage = match std::env::var(STORAGE_VARIABLE).as_deref() {
            Ok("buffers") => Storage::Buffers,
            Ok("textures") => Storage::Textures,
            _ if mesa::is_adapter(&adapter.get_info()) => Storage::Textures,
            _ => Storage::Buffers,
        };
        // Higher limits allow a wider window, and let more of a terrain and its drape stay on the device.
        let limits = wgpu::Limits {
            max_texture_dimension_2d: offered.max_texture_dimension_2d,
            max_texture_array_layers: offered.max_texture_array_layers,
            max_storage_buffer_binding_size: offered.max_storage_buffer_binding_size,
            max_buffer_size: offered.max_buffer_size,
            // Any device needs three storage textures. The quadtree and the G-buffer may add two.
            max_storage_textures_per_shader_stage: if storage == Storage::Textures { 5 } else { 3 },
            ..Self::min_limits()
        };
        Self {
            // An adapter is not refused for offering less of a limit that is never reached.
            limits: limits.or_worse_values_from(&offered),
            features: adapter.features() & wgpu::Features::TIMESTAMP_QUERY,
            storage,
        }
    }

    /// The minimum limits that the shaders need. A Raspberry Pi 4 meets them.
    pub fn min_limits() -> wgpu::Limits {
        wgpu::Limits {
            max_texture_dimension_2d: 4096,
            max_storage_buffers_per_shader_stage: 8,
            max_uniform_buffer_binding_size: size_of::<[[f32; 4]; LATTICE_SIDE * LATTICE_SIDE]>() as u64,
            ..wgpu::Limits::downlevel_defaults()
        }
    }
}

fn open(adapter: &Adapter, request: &DeviceRequest) -> Result<Device, String> {
    let descriptor = wgpu::DeviceDescriptor {
        required_features: request.features,
        required_limits: request.limits.clone(),
        // By default wgpu takes memory in blocks of 128 MiB and more, which a small card does not have.
        memory_hints: wgpu::MemoryHints::MemoryUsage,
        ..Default::default()
    };
    let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))
        .map_err(|error| format!("{} did not open: {error}", name(&adapter.get_info())))?;
    Ok(Device::new(device, queue, request.storage))
}

pub(crate) fn instance() -> wgpu::Instance {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
    // Validation would add a dispatch before each indirect one, and `compact.wgsl` keeps their sizes within
    // the limits anyway.
    descriptor.flags.remove(wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL);
    wgpu::Instance::new(descriptor)
}

/// The suitable adapters that have `part` in their name, the fastest device type first.
fn candidates(
    instance: &wgpu::Instance,
    part: &str,
    is_suitable: impl Fn(&Adapter) -> bool,
) -> Result<Vec<Adapter>> {
    let mut adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    adapters.retain(is_suitable);
    adapters.sort_by_key(|adapter| kind(&adapter.get_info()).0);
    let names: Vec<_> = adapters.iter().map(|adapter| name(&adapter.get_info())).collect();
    adapters.retain(|adapter| name(&adapter.get_info()).to_lowercase().contains(&part.to_lowercase()));
    if !adapters.is_empty() {
        return Ok(adapters);
    }
    Err(Error::NoAdapter(if names.is_empty() {
        "no graphics adapter was found; on Linux, Mesa's Vulkan driver works with or without a GPU \
         (Debian and Ubuntu: apt-get install mesa-vulkan-drivers libvulkan1)"
            .to_owned()
    } else {
        format!("no adapter is named {part:?}; there is: {}", names.join("; "))
    }))
}

/// The rank of an adapter's device type, where 0 is the fastest, and the type's name.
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

#[cfg(test)]
mod tests {
    use super::*;

    /// Tries the same adapter twice, with impossible limits for the first `refusals` attempts.
    fn open_after(mut refusals: u32) -> Result<Gpu> {
        let adapter = candidates(&instance(), "", |_| true)?.remove(0);
        Gpu::open_first(vec![adapter.clone(), adapter], |adapter| {
            let mut request = DeviceRequest::of(adapter);
            if refusals > 0 {
                (request.limits.max_bind_groups, refusals) = (u32::MAX, refusals - 1);
            }
            request
        })
    }

    #[test]
    fn an_adapter_that_does_not_open_is_passed_over_with_a_notice() {
        assert_eq!(open_after(0).unwrap().notices().count(), 0);
        let notices: Vec<_> = open_after(1).unwrap().notices().collect();
        assert!(matches!(&notices[..], [one] if one.contains("did not open") && one.contains("; using ")));
        assert_eq!(open_after(2).unwrap_err().to_string().matches("did not open").count(), 2);
    }
}

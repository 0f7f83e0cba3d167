//! Owns the window's surface and everything on its device. If the device is lost, all of this is recreated.

use std::sync::Arc;
use std::time::Duration;

use egui::ViewportId;
use wgpu::CurrentSurfaceTexture as Acquired;
use winit::event::WindowEvent;
use winit::window::Window;

use super::compositor::Compositor;
use super::gui::DrawContext;
use crate::gpu::Device;
use crate::render::live::RenderThread;
use crate::{Error, Gpu, Result};

/// The target time of a preview on the software driver. The rest of a redraw adds more than half as much
/// again.
const SOFTWARE_PREVIEW_TIME: Duration = Duration::from_millis(19);
/// How long refinement may hold up the next preview on the software driver.
const SOFTWARE_TIME_SLICE: Duration = Duration::from_millis(30);
/// On a GPU, a preview or a slice of refinement may take this share of the display's refresh interval.
const REFRESH_SHARE: f64 = 0.7;

/// The window is cleared to this colour and the panels are transparent, which is far cheaper than filling
/// them.
const PANEL_COLOR: wgpu::Color = wgpu::Color { r: 0.106, g: 0.106, b: 0.106, a: 1.0 };

pub(super) struct Graphics {
    window: Arc<Window>,
    instance: wgpu::Instance,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    is_configured: bool,
    pub gpu: Gpu,
    pub device: Device,
    pub live: RenderThread,
    input: egui_winit::State,
    compositor: Compositor,
}

impl Graphics {
    pub fn new(window: Arc<Window>, adapter: Option<&str>) -> Result<Self> {
        let instance = crate::gpu::instance();
        let surface = create_surface(&instance, &window)?;
        let (gpu, mut config) = Gpu::for_surface(&instance, &surface, adapter)?;
        config.present_mode = wgpu::PresentMode::AutoVsync;

        let millihertz = window.current_monitor().and_then(|monitor| monitor.refresh_rate_millihertz());
        let gpu_time = Duration::from_secs_f64(
            REFRESH_SHARE * 1e3 / f64::from(millihertz.unwrap_or(60_000).clamp(30_000, 120_000)),
        );
        let times =
            if gpu.is_software() { [SOFTWARE_PREVIEW_TIME, SOFTWARE_TIME_SLICE] } else { [gpu_time; 2] };
        let (device, to_wake) = (gpu.device()?, window.clone());
        let live = RenderThread::start(&gpu, !gpu.is_software(), times, move || to_wake.request_redraw())?;

        let context = egui::Context::default();
        // A second layout pass by egui would apply the input twice.
        context.options_mut(|options| options.max_passes = std::num::NonZeroUsize::MIN);
        context.set_theme(egui::Theme::Dark);
        context.all_styles_mut(|style| {
            style.interaction.selectable_labels = false;
            style.visuals.panel_fill = egui::Color32::TRANSPARENT;
        });
        let max_side = device.raw.limits().max_texture_dimension_2d as usize;
        let input = egui_winit::State::new(
            context,
            ViewportId::ROOT,
            &window,
            Some(window.scale_factor() as f32),
            None,
            Some(max_side),
        );
        let compositor = Compositor::new(&device, config.format);
        Ok(Self {
            window,
            instance,
            surface,
            config,
            is_configured: false,
            gpu,
            device,
            live,
            input,
            compositor,
        })
    }

    /// Passes an event to egui, and returns whether it needs a redraw.
    pub fn handle_event(&mut self, event: &WindowEvent) -> bool {
        self.input.on_window_event(&self.window, event).repaint
    }

    /// Passes the mouse's own motion to egui. Unlike the pointer's, it goes on at the edge of the screen.
    pub fn handle_mouse_motion(&mut self, delta: (f64, f64)) {
        self.input.on_mouse_motion(delta);
    }

    /// Runs `lay_out` and presents what it drew. Returns its result, and the delay until the next redraw.
    pub fn draw_window<T>(
        &mut self,
        mut lay_out: impl FnMut(&mut egui::Ui, DrawContext<'_>) -> Result<T>,
    ) -> Result<(Option<T>, Duration)> {
        let (context, adapter, mut outcome) = (self.input.egui_ctx().clone(), self.gpu.name(), None);
        let mut picture_left = 0;
        let mut output = context.run_ui(self.input.take_egui_input(&self.window), |ui| {
            let draw =
                DrawContext { live: &mut self.live, picture_left: &mut picture_left, adapter: &adapter };
            outcome = Some(lay_out(ui, draw));
        });
        self.input.handle_platform_output(&self.window, output.platform_output);
        let Device { raw: device, queue, .. } = &self.device;
        for (id, deltas) in output.textures_delta.set.drain() {
            deltas.iter().for_each(|delta| self.compositor.egui.update_texture(device, queue, id, delta));
        }
        let presented = self.present(
            context.tessellate(output.shapes, output.pixels_per_point),
            output.pixels_per_point,
            picture_left,
        );
        output.textures_delta.free.drain().for_each(|id| self.compositor.egui.free_texture(&id));
        let wait = output
            .viewport_output
            .get(&ViewportId::ROOT)
            .map_or(Duration::MAX, |viewport| viewport.repaint_delay);
        Ok((outcome.transpose()?, if presented? { wait } else { wait.min(Duration::from_millis(50)) }))
    }

    /// Draws the picture and `shapes` to the surface. Returns false if the surface was not ready, so that the
    /// caller retries soon.
    fn present(
        &mut self,
        shapes: Vec<egui::ClippedPrimitive>,
        pixels_per_point: f32,
        picture_left: u32,
    ) -> Result<bool> {
        let (size, Device { raw: device, queue, .. }) = (self.window.inner_size(), &self.device);
        let max_side = device.limits().max_texture_dimension_2d;
        let size_in_pixels = [size.width, size.height].map(|side| side.clamp(1, max_side));
        if !self.is_configured || [self.config.width, self.config.height] != size_in_pixels {
            [self.config.width, self.config.height] = size_in_pixels;
            let _paused = self.live.pause();
            self.surface.configure(device, &self.config);
            self.device.check()?;
        }
        let acquired = self.surface.get_current_texture();
        self.is_configured =
            matches!(acquired, Acquired::Success(_) | Acquired::Timeout | Acquired::Occluded);
        let frame = match acquired {
            Acquired::Success(frame) | Acquired::Suboptimal(frame) => frame,
            Acquired::Occluded => return Ok(true),
            Acquired::Timeout | Acquired::Outdated => return Ok(false),
            Acquired::Lost => {
                return create_surface(&self.instance, &self.window)
                    .map(|surface| self.surface = surface)
                    .map(|()| false);
            }
            Acquired::Validation => return Err(Error::Device("the window's surface was refused".to_owned())),
        };
        let target = frame.texture.create_view(&Default::default());
        let mut encoder = device.create_command_encoder(&Default::default());
        let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(PANEL_COLOR), store: wgpu::StoreOp::Store };
        let attachment =
            wgpu::RenderPassColorAttachment { view: &target, depth_slice: None, resolve_target: None, ops };
        let pass =
            wgpu::RenderPassDescriptor { color_attachments: &[Some(attachment)], ..Default::default() };
        let mut pass = encoder.begin_render_pass(&pass);
        self.compositor.draw(
            &mut pass,
            size_in_pixels.into(),
            (self.live.status().picture, picture_left),
            (shapes, pixels_per_point),
        );
        drop(pass);
        queue.submit([encoder.finish()]);
        self.window.pre_present_notify();
        queue.present(frame);
        self.device.check().map(|()| true)
    }
}

fn create_surface(instance: &wgpu::Instance, window: &Arc<Window>) -> Result<wgpu::Surface<'static>> {
    instance
        .create_surface(window.clone())
        .map_err(|error| Error::Window(format!("the window cannot be drawn on: {error}")))
}

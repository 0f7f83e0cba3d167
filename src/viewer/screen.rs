//! All that lives on the window's device. When that is lost, this is dropped and made anew.

use std::sync::Arc;
use std::time::Duration;

use egui::ViewportId;
use wgpu::CurrentSurfaceTexture as Acquired;
use winit::event::WindowEvent;
use winit::window::Window;

use super::page::Easel;
use super::painter::Painter;
use crate::gpu::Device;
use crate::render::live::LiveRenderer;
use crate::{Error, Gpu, Result};

/// With the software driver, the rest of a frame takes over half as long again.
const SOFTWARE_PREVIEW: Duration = Duration::from_millis(19);
const SOFTWARE_TIME_SLICE: Duration = Duration::from_millis(70);
/// Of the display's refresh, for a GPU's passes.
const REFRESH_SHARE: f64 = 0.7;

/// The panels are not filled, since to clear to their colour costs far less.
const PANEL_COLOR: wgpu::Color = wgpu::Color { r: 0.106, g: 0.106, b: 0.106, a: 1.0 };

pub(super) struct Screen {
    window: Arc<Window>,
    instance: wgpu::Instance,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    is_configured: bool,
    pub gpu: Gpu,
    pub device: Device,
    pub live: LiveRenderer,
    time_slice: Duration,
    input: egui_winit::State,
    painter: Painter,
}

impl Screen {
    pub fn new(window: Arc<Window>, adapter: Option<&str>) -> Result<Self> {
        let instance = crate::gpu::instance();
        let surface = surface_of(&instance, &window)?;
        let (gpu, mut config) = Gpu::for_surface(&instance, &surface, adapter)?;
        config.present_mode = wgpu::PresentMode::AutoVsync;

        let millihertz = window.current_monitor().and_then(|monitor| monitor.refresh_rate_millihertz());
        let paced = Duration::from_secs_f64(
            REFRESH_SHARE * 1e3 / f64::from(millihertz.unwrap_or(60_000).clamp(30_000, 120_000)),
        );
        let (target_time, time_slice) =
            if gpu.is_software() { (SOFTWARE_PREVIEW, SOFTWARE_TIME_SLICE) } else { (paced, paced) };
        let live = LiveRenderer::new(&gpu, target_time, time_slice)?;
        let device = live.device().clone();

        let context = egui::Context::default();
        // A second pass would trace the picture twice.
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
        let painter = Painter::new(&device, config.format);
        Ok(Self {
            window,
            instance,
            surface,
            config,
            is_configured: false,
            gpu,
            device,
            live,
            time_slice,
            input,
            painter,
        })
    }

    /// Returns whether the event calls for a frame.
    pub fn hear(&mut self, event: &WindowEvent) -> bool {
        self.input.on_window_event(&self.window, event).repaint
    }

    /// Draws what `lay_out` does, and returns its result and when the next frame is due.
    pub fn frame<T>(
        &mut self,
        mut lay_out: impl FnMut(&mut egui::Ui, Easel<'_>) -> Result<T>,
    ) -> Result<(Option<T>, Duration)> {
        let (context, adapter, mut outcome) = (self.input.egui_ctx().clone(), self.gpu.name(), None);
        let mut left = 0;
        let mut output = context.run_ui(self.input.take_egui_input(&self.window), |ui| {
            let easel = Easel {
                live: &mut self.live,
                left: &mut left,
                adapter: &adapter,
                time_slice: self.time_slice,
            };
            outcome = Some(lay_out(ui, easel));
        });
        self.input.handle_platform_output(&self.window, output.platform_output);
        let Device { raw: device, queue, .. } = &self.device;
        for (id, deltas) in output.textures_delta.set.drain() {
            deltas.iter().for_each(|delta| self.painter.egui.update_texture(device, queue, id, delta));
        }
        let shown = self.present(
            context.tessellate(output.shapes, output.pixels_per_point),
            output.pixels_per_point,
            left,
        );
        output.textures_delta.free.drain().for_each(|id| self.painter.egui.free_texture(&id));
        let wait = output
            .viewport_output
            .get(&ViewportId::ROOT)
            .map_or(Duration::MAX, |viewport| viewport.repaint_delay);
        Ok((outcome.transpose()?, if shown? { wait } else { wait.min(Duration::from_millis(50)) }))
    }

    /// Returns false if it is worth trying again soon.
    fn present(
        &mut self,
        shapes: Vec<egui::ClippedPrimitive>,
        pixels_per_point: f32,
        left: u32,
    ) -> Result<bool> {
        let (size, Device { raw: device, queue, .. }) = (self.window.inner_size(), &self.device);
        let max_side = device.limits().max_texture_dimension_2d;
        let size_in_pixels = [size.width, size.height].map(|side| side.clamp(1, max_side));
        if !self.is_configured || [self.config.width, self.config.height] != size_in_pixels {
            [self.config.width, self.config.height] = size_in_pixels;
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
                return surface_of(&self.instance, &self.window)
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
        self.painter.draw(&mut pass, size_in_pixels.into(), (&self.live, left), (shapes, pixels_per_point));
        drop(pass);
        queue.submit([encoder.finish()]);
        self.window.pre_present_notify();
        queue.present(frame);
        self.device.check().map(|()| true)
    }
}

fn surface_of(instance: &wgpu::Instance, window: &Arc<Window>) -> Result<wgpu::Surface<'static>> {
    instance
        .create_surface(window.clone())
        .map_err(|error| Error::Window(format!("the window cannot be drawn on: {error}")))
}

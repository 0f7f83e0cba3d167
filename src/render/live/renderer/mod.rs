//! Schedules the previews and the refinement of a picture that stays on the device.

#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use glam::{DVec3, UVec2};

use super::debug::{DebugView, PreviewTimings};
use super::picking::{PickHit, Picker};
use super::resolution::DynamicResolution;
use super::target::{LivePicture, RenderTarget};
use crate::annotation::LabelHistory;
use crate::frame::{Costs, FrameDescriptor, FrameOutput, Hits, Run, Sampling, Tracer};
use crate::gpu::Device;
use crate::output::Canvas;
use crate::pyramid::{TILE_CELLS, TileKey};
use crate::render::annotate::PendingAnnotations;
use crate::{Gpu, Observer, Result, Scene};

/// More previews in flight would make the picture lag behind the input.
const MAX_PREVIEWS_IN_FLIGHT: usize = 2;

/// Keeps a picture on the device up to date with a changing scene.
pub(super) struct LiveRenderer {
    tracer: Tracer,
    resolution: DynamicResolution,
    /// What the latest preview was asked to show.
    shown: Option<(Scene, DebugView)>,
    preview: RenderTarget,
    /// The latest preview's primary hits. The next preview reuses them if its key is the same.
    hits: Option<(HitsKey, Hits)>,
    /// The previews in flight, oldest first.
    previews: VecDeque<PendingPreview>,
    /// The picture at full resolution.
    full: RenderTarget,
    /// `None` when there is nothing left to refine.
    refinement: Option<Refinement>,
    /// How many rows at the top of `full` are ready to show.
    refined_rows: u32,
    picker: Picker,
    /// The latest annotations. They become a texture on the window's device when the picture is next asked
    /// for.
    new_annotations: Option<Canvas>,
    annotations: Option<RenderTarget>,
    labels: LabelHistory,
    /// The timings of the latest preview that the device has finished.
    pub timings: PreviewTimings,
}

/// Everything that a preview's primary hits depend on.
#[derive(PartialEq)]
struct HitsKey {
    unlit_scene: Scene,
    size: UVec2,
    eye_height_m: f64,
    nodes: Vec<(Option<u32>, TileKey)>,
}

/// A preview that was submitted to the device and has not been collected yet.
struct PendingPreview {
    run: Run,
    selection_time: Duration,
    has_new_hits: bool,
}

/// The state of refinement, which traces the full picture at least twice. It takes one sample per pixel until
/// all tiles have loaded, and then makes a final run with every sample.
#[derive(Default)]
struct Refinement {
    /// `None` between runs.
    run: Option<Run>,
    is_final: bool,
}

impl LiveRenderer {
    /// A preview aims to take `target_time`. Refinement is done in slices of `time_slice`.
    pub fn new(gpu: &Gpu, target_time: Duration, time_slice: Duration) -> Result<Self> {
        let mut tracer = Tracer::new(gpu)?;
        // Submissions are kept short, because those in flight delay the next preview.
        tracer.queue.submission_time = (time_slice / 3).max(target_time);
        // Timing a dispatch means waiting for it, which costs nothing if the CPU does the work anyway.
        tracer.queue.times_each_dispatch = gpu.is_software() && !tracer.queue.has_timestamps();
        Ok(Self {
            resolution: DynamicResolution::new(
                target_time,
                if gpu.is_software() { 1 << 15 } else { 1 << 20 },
            ),
            shown: None,
            preview: RenderTarget::new(tracer.device(), UVec2::ONE)?,
            hits: None,
            previews: VecDeque::new(),
            full: RenderTarget::new(tracer.device(), UVec2::ONE)?,
            refinement: None,
            refined_rows: 0,
            picker: Picker::default(),
            new_annotations: None,
            annotations: None,
            labels: LabelHistory::default(),
            timings: PreviewTimings::default(),
            tracer,
        })
    }

    /// Discards the picture and all work in flight, as is needed when the terrain is replaced.
    pub fn reset(&mut self) {
        (self.shown, self.hits, self.refinement, self.refined_rows) = (None, None, None, 0);
        self.picker = Picker::default();
        self.previews.clear();
    }

    /// The picture as it is now. If `copy_to` is given, its textures are copies on that device.
    pub fn picture(&mut self, copy_to: Option<&Device>) -> Result<Option<LivePicture>> {
        let Some((Scene { width, height, .. }, _)) = self.shown else { return Ok(None) };
        if let Some(canvas) = self.new_annotations.take() {
            let device = copy_to.unwrap_or(self.tracer.device());
            let upload = |texels: Vec<_>| RenderTarget::with_texels(device, canvas.size, &texels);
            self.annotations = canvas.rasterize(0..canvas.size.y).map(upload).transpose()?;
        }
        let (queue, refined_rows) = (&mut self.tracer.queue, self.refined_rows);
        let mut share = |target: &RenderTarget, is_seen: bool| match copy_to {
            Some(device) if is_seen => target.copy_to(device, queue),
            Some(device) => RenderTarget::new(device, UVec2::ONE),
            None => Ok(target.clone()),
        };
        let (preview, refined) =
            (share(&self.preview, refined_rows < height)?, share(&self.full, refined_rows > 0)?);
        let (size, annotations) = (UVec2::new(width, height), self.annotations.clone());
        Ok(Some(LivePicture { size, preview, refined, refined_rows, annotations }))
    }

    /// The progress of the final run of refinement from 0 to 1, or `None` if there is nothing left to refine.
    pub fn progress(&self) -> Option<f32> {
        let Refinement { run, is_final } = self.refinement.as_ref()?;
        Some(run.as_ref().filter(|_| *is_final).map_or(0.0, |run| run.progress() as f32))
    }

    /// Submits a preview of `scene`, at a resolution that fits the target time. It does not wait for the
    /// result.
    pub fn preview(&mut self, observer: &mut Observer, scene: &Scene, debug_view: DebugView) -> Result<()> {
        (self.shown, self.refined_rows, self.refinement) = (Some((scene.clone(), debug_view)), 0, None);
        self.collect_previews(MAX_PREVIEWS_IN_FLIGHT - 1)?;
        // Resizing discards the hits. So while only the lighting changes, the size stays unless a preview
        // was far too slow.
        let unlit_scene = without_lighting(scene);
        if !self.is_fast_enough() || self.hits.as_ref().is_none_or(|(key, _)| key.unlit_scene != unlit_scene)
        {
            let size = self.resolution.size_for(UVec2::new(scene.width, scene.height));
            self.preview.resize(self.tracer.device(), size)?;
        }

        let (started, size) = (Instant::now(), self.preview.size);
        observer.look(&Scene { width: size.x, height: size.y, ..scene.clone() })?;
        let frame = self.describe_frame(observer, debug_view, self.preview.view.texture().clone())?;
        self.annotate(observer, &FrameDescriptor { is_preview: true, ..frame.clone() }, scene)?;
        let look = observer.last_look()?;
        let nodes = look.selection.visible().map(|key| (frame.tree.node_of(key), key)).collect();
        let key = HitsKey { unlit_scene, size, eye_height_m: look.plan.view.eye_height_m, nodes };
        let reused =
            self.hits.take().filter(|(last_key, _)| *last_key == key && debug_view != DebugView::Steps);
        // New hits are traced by the fused kernel, which is faster but does not store them. They are stored
        // by the first preview that has the same key as the one before.
        let has_new_hits = reused.is_none();
        let hits = self.hits.insert(reused.unwrap_or((key, Hits::traced()))).1.clone();

        let selection_time = started.elapsed();
        let mut run = Run::new(FrameDescriptor {
            hits,
            may_fuse: has_new_hits,
            sampling: Sampling::Uniform(1),
            indirect: None,
            is_preview: true,
            ..frame
        });
        while !run.is_recorded() {
            run.advance(&mut self.tracer, &mut |_| {})?;
        }
        self.previews.push_back(PendingPreview { run, selection_time, has_new_hits });
        self.refinement = Some(Refinement::default());
        Ok(())
    }

    /// Lays the annotations out for `frame`, which is the observer's last look, at the full size of `scene`.
    fn annotate(&mut self, observer: &Observer, frame: &FrameDescriptor, scene: &Scene) -> Result<()> {
        let (look, size) = (observer.last_look()?, UVec2::new(scene.width, scene.height));
        match PendingAnnotations::start(
            &mut self.tracer,
            &observer.terrain,
            (scene, &look.plan),
            frame,
            size,
        )? {
            Some(pending) => {
                self.new_annotations =
                    Some(pending.finish(&mut self.tracer, &mut self.labels, &mut Costs::default())?.0)
            }
            None => (self.new_annotations, self.annotations) = (None, None),
        }
        Ok(())
    }

    /// Whether the last preview's passes took less than twice the target time.
    fn is_fast_enough(&self) -> bool {
        self.timings.passes.iter().map(|&(_, time)| time).sum::<Duration>() < 2 * self.resolution.target_time
    }

    /// Collects the previews that have finished, and waits until at most `max_pending` are left in flight.
    fn collect_previews(&mut self, max_pending: usize) -> Result<()> {
        self.tracer.queue.poll()?;
        while let Some(mut preview) = self.previews.pop_front() {
            if self.previews.len() < max_pending && !preview.run.can_finish() {
                self.previews.push_front(preview);
                break;
            }
            preview.run.finish(&mut self.tracer, &mut |_| {})?;
            let PendingPreview { run: Run { frame, costs, .. }, selection_time, has_new_hits } = preview;
            let (size, upload_time) = (frame.uniforms.size, costs.loading);
            self.timings = PreviewTimings {
                size,
                tiles: costs.tiles,
                selection_time,
                upload_time,
                passes: costs.device.times(),
            };
            if has_new_hits || !self.is_fast_enough() {
                // The time spent on tiles is capped, because a lower resolution hardly reduces it.
                let tile_time = (selection_time + upload_time).min(self.resolution.target_time * 2 / 5);
                self.resolution.record(size, tile_time + costs.device.total());
            }
        }
        Ok(())
    }

    /// Describes a frame that draws the observer's last look into `target`. Picking uses that frame from now
    /// on.
    fn describe_frame(
        &mut self,
        observer: &Observer,
        debug_view: DebugView,
        target: wgpu::Texture,
    ) -> Result<FrameDescriptor> {
        let mut frame = observer.frame(&self.tracer.gpu, tile_count(observer))?;
        (frame.output, frame.keeps_layers) = (FrameOutput::Texture(target), false);
        (frame.debug_view, frame.features.has_debug_view) = (debug_view as u32, debug_view != DebugView::Off);
        let look = observer.last_look()?;
        self.picker.set_frame(frame.clone(), look.plan.view.clone(), &look.scene.camera);
        Ok(frame)
    }

    /// Refines the picture of the last preview's scene. It takes at least one step, and stops at `deadline`.
    pub fn refine(&mut self, observer: &mut Observer, deadline: Instant) -> Result<()> {
        let Some((Refinement { run, mut is_final }, (scene, debug_view))) =
            self.refinement.take().zip(self.shown.clone())
        else {
            return Ok(());
        };
        self.collect_previews(MAX_PREVIEWS_IN_FLIGHT)?;
        // A run cannot use tiles that arrive after it starts. But looking again requests the next tiles,
        // which keeps the loaders busy.
        if run.is_none() || !observer.is_settled() {
            observer.look(&scene)?;
        }
        let mut run = match run {
            Some(run) => run,
            None => {
                is_final = self.refined_rows > 0 && observer.is_settled();
                self.full.resize(self.tracer.device(), UVec2::new(scene.width, scene.height))?;
                let frame = self.describe_frame(observer, debug_view, self.full.view.texture().clone())?;
                self.annotate(observer, &frame, &scene)?;
                let has_all_samples = is_final && debug_view == DebugView::Off;
                Run::new(FrameDescriptor {
                    indirect: frame.indirect.clone().filter(|_| has_all_samples),
                    sampling: if has_all_samples { frame.sampling } else { Sampling::Uniform(1) },
                    ..frame
                })
            }
        };
        loop {
            run.advance(&mut self.tracer, &mut |_| {})?;
            if run.is_finished() || Instant::now() >= deadline {
                break;
            }
        }
        self.tracer.queue.flush()?;
        self.refined_rows = self.refined_rows.max(run.finished_rows());
        let is_done = is_final && run.is_finished();
        self.refinement =
            (!is_done).then(|| Refinement { run: Some(run).filter(|run| !run.is_finished()), is_final });
        Ok(())
    }

    /// Returns the latest result of picking, and starts a ray along `direction` if needed. It never blocks,
    /// so the result may be for an earlier direction or frame.
    pub fn poll_pick(&mut self, direction: DVec3) -> Result<Option<PickHit>> {
        self.picker.poll(&mut self.tracer, direction)
    }

    /// Returns the ground along `direction` in the latest frame. It blocks unless that is already known.
    pub fn pick(&mut self, direction: DVec3) -> Result<Option<PickHit>> {
        self.picker.pick(&mut self.tracer, direction)
    }
}

/// Resets the settings that affect only shading, so that scenes with the same primary hits compare equal.
fn without_lighting(scene: &Scene) -> Scene {
    let Scene { light, sun, sky, sky_light, bounces, exposure, .. } = Scene::default();
    let Scene { colors, snow_line_m, dryness, texture, annotations, .. } = Scene::default();
    let unlit = Scene { light, sun, sky, sky_light, bounces, exposure, ..scene.clone() };
    Scene { colors, snow_line_m, dryness, texture, annotations, ..unlit }
}

/// An upper bound on the terrain's number of tiles. The atlas is sized for it from the start, as far as the
/// budget allows, because growing the atlas would stall a frame.
fn tile_count(observer: &Observer) -> usize {
    let grid = observer.terrain.pyramid().grid();
    let on_level = |level: u32| (grid.samples().as_usizevec2() / (TILE_CELLS << level) + 1).element_product();
    if grid.is_endless() { usize::MAX } else { (0..16).map(on_level).sum() }
}

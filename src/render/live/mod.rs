//! A picture that keeps up with a changing scene: a quick *preview* of each change, and then, a few
//! strips at a time, the very pixels of a still.

mod governor;
mod probe;
mod target;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::ops::Range;
use std::time::{Duration, Instant};

use glam::{DVec3, UVec2};

use crate::frame::{FrameDescriptor, FrameOutput, Hits, Run, Sampling, Tracer};
use crate::gpu::Device;
use crate::pyramid::{TILE_CELLS, TileKey};
use crate::residency::View;
use crate::{Gpu, Observer, Result, Scene};
use governor::Governor;
use probe::Probe;
pub(crate) use probe::Spot;
use target::RenderTarget;

/// With more, the picture would lag behind the hand.
const PREVIEWS_IN_FLIGHT: usize = 2;

/// A texture, and the rows of the picture that it covers.
type Shown<'a> = (&'a wgpu::TextureView, Range<u32>);

/// What is shown. The numbers are those of `frame.wgsl`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Inspection {
    #[default]
    Picture = 0,
    Levels = 1,
    Outlines = 2,
    Steps = 3,
    Visibility = 4,
}

/// What a preview took.
#[derive(Clone, Default)]
pub(crate) struct Timings {
    pub size: UVec2,
    pub tiles: usize,
    pub choosing: Duration,
    pub uploading: Duration,
    /// On the device. A pass that it did without is left out.
    pub passes: Vec<(&'static str, Duration)>,
}

pub(crate) struct Live {
    tracer: Tracer,
    governor: Governor,
    subject: Option<(Scene, Inspection)>,
    preview: RenderTarget,
    /// The latest preview's.
    hits: Option<(HitsKey, Hits)>,
    previews: VecDeque<Preview>,
    full: RenderTarget,
    refinement: Option<Refinement>,
    /// Of `full`, from the top.
    rows_shown: u32,
    /// The latest frame, for probes to trace.
    latest: Option<(FrameDescriptor, View)>,
    probe: Option<Probe>,
    /// The direction that was last probed in the latest frame.
    probed: Option<DVec3>,
    spot: Option<Spot>,
    /// Of the latest preview that the device has finished.
    pub timings: Timings,
}

/// All that a preview's hits depend on.
#[derive(PartialEq)]
struct HitsKey {
    outlook: Scene,
    size: UVec2,
    eye_height_m: f64,
    nodes: Vec<(Option<u32>, TileKey)>,
}

/// One that is in flight.
struct Preview {
    run: Run,
    choosing: Duration,
    has_new_hits: bool,
}

/// One run down the full picture.
#[derive(Default)]
struct Refinement {
    run: Option<Run>,
    /// Whether it has every sample and every tile. Those before it have one sample.
    is_final: bool,
}

impl Live {
    /// `allowance` is for the passes of a preview, and `time_slice` for what one frame of the window does of refining.
    pub fn new(gpu: &Gpu, allowance: Duration, time_slice: Duration) -> Result<Self> {
        let mut tracer = Tracer::new(gpu)?;
        // The submissions in flight hold up the next preview.
        tracer.queue.submission_time = (time_slice / 3).max(allowance);
        // To wait costs nothing where the processor does the work.
        tracer.queue.times_each_dispatch = gpu.is_software() && !tracer.queue.has_timestamps();
        Ok(Self {
            governor: Governor::new(allowance, if gpu.is_software() { 1 << 15 } else { 1 << 20 }),
            subject: None,
            preview: RenderTarget::new(tracer.device(), UVec2::ONE)?,
            hits: None,
            previews: VecDeque::new(),
            full: RenderTarget::new(tracer.device(), UVec2::ONE)?,
            refinement: None,
            rows_shown: 0,
            latest: None,
            probe: None,
            probed: None,
            spot: None,
            timings: Timings::default(),
            tracer,
        })
    }

    pub fn device(&self) -> &Device {
        self.tracer.device()
    }

    /// For when the terrain is another.
    pub fn forget(&mut self) {
        (self.subject, self.hits, self.refinement, self.rows_shown) = (None, None, None, 0);
        (self.latest, self.probe, self.probed, self.spot) = (None, None, None, None);
        self.previews.clear();
    }

    pub fn shows(&self, scene: &Scene, inspection: Inspection) -> bool {
        self.subject.as_ref().is_some_and(|subject| (&subject.0, subject.1) == (scene, inspection))
    }

    pub fn preview_size(&self) -> UVec2 {
        self.preview.size
    }

    /// The picture's size, and then the preview and the full picture.
    pub fn layers(&self) -> Option<(UVec2, [Shown<'_>; 2])> {
        let (Scene { width, height, .. }, _) = *self.subject.as_ref()?;
        let layers = [(&self.preview.view, self.rows_shown..height), (&self.full.view, 0..self.rows_shown)];
        Some((UVec2::new(width, height), layers))
    }

    /// How far it has come toward the still, or `None` when it is there.
    pub fn progress(&self) -> Option<f32> {
        let Refinement { run, is_final } = self.refinement.as_ref()?;
        Some(run.as_ref().filter(|_| *is_final).map_or(0.0, |run| run.progress() as f32))
    }

    /// Submits `scene` at whatever resolution there is time for, and does not wait for it.
    pub fn preview(&mut self, observer: &mut Observer, scene: &Scene, inspection: Inspection) -> Result<()> {
        // One that fails is not tried again.
        (self.subject, self.refinement, self.rows_shown) = (Some((scene.clone(), inspection)), None, 0);
        self.collect_previews(PREVIEWS_IN_FLIGHT - 1)?;
        // To change the size is to lose the hits, so while only the light changes it takes a bad frame.
        let outlook = outlook_of(scene);
        if !self.is_bearable() || self.hits.as_ref().is_none_or(|(key, _)| key.outlook != outlook) {
            let size = self.governor.size_for(UVec2::new(scene.width, scene.height));
            self.preview.resize(self.tracer.device(), size)?;
        }

        let (started, size) = (Instant::now(), self.preview.size);
        observer.look(&Scene { width: size.x, height: size.y, ..scene.clone() })?;
        let frame = self.frame_of(observer, inspection, self.preview.view.texture().clone())?;
        let look = observer.last_look()?;
        let nodes = look.selection.visible().map(|key| (frame.tree.node_of(key), key)).collect();
        let key = HitsKey { outlook, size, eye_height_m: look.plan.view.eye_height_m, nodes };
        let kept = self.hits.take().filter(|(kept, _)| *kept == key && inspection != Inspection::Steps);
        // Hits are stored only once a preview could have used them.
        let has_new_hits = kept.is_none();
        let hits = self.hits.insert(kept.unwrap_or((key, Hits::traced()))).1.clone();

        let choosing = started.elapsed();
        let mut run = Run::new(FrameDescriptor {
            hits,
            may_fuse: has_new_hits,
            sampling: Sampling::Uniform(1),
            is_preview: true,
            ..frame
        });
        while !run.is_recorded() {
            run.advance(&mut self.tracer, &mut |_| {})?;
        }
        self.previews.push_back(Preview { run, choosing, has_new_hits });
        self.refinement = Some(Refinement::default());
        Ok(())
    }

    fn is_bearable(&self) -> bool {
        self.timings.passes.iter().map(|&(_, took)| took).sum::<Duration>() < 2 * self.governor.allowance
    }

    /// Takes in the previews that are done, and waits until at most `most` are left.
    fn collect_previews(&mut self, most: usize) -> Result<()> {
        self.tracer.queue.poll()?;
        while let Some(mut preview) = self.previews.pop_front() {
            if self.previews.len() < most && !preview.run.can_collect() {
                self.previews.push_front(preview);
                break;
            }
            preview.run.finish(&mut self.tracer, &mut |_| {})?;
            let Preview { run: Run { frame, costs, .. }, choosing, has_new_hits } = preview;
            let (size, uploading) = (frame.uniforms.size, costs.loading);
            self.timings =
                Timings { size, tiles: costs.tiles, choosing, uploading, passes: costs.device.times() };
            if has_new_hits || !self.is_bearable() {
                // Fewer pixels do little for the time that tiles take, so it counts only up to a point.
                let on_tiles = (choosing + uploading).min(self.governor.allowance * 2 / 5);
                self.governor.hear(size, on_tiles + costs.device.total());
            }
        }
        Ok(())
    }

    /// The frame of the observer's last look, which becomes the latest.
    fn frame_of(
        &mut self,
        observer: &Observer,
        inspection: Inspection,
        target: wgpu::Texture,
    ) -> Result<FrameDescriptor> {
        let mut frame = observer.frame(&self.tracer.gpu, all_tiles(observer))?;
        (frame.output, frame.keeps_layers) = (FrameOutput::Texture(target), false);
        (frame.inspection, frame.features.is_inspecting) =
            (inspection as u32, inspection != Inspection::Picture);
        (self.latest, self.probed) = (Some((frame.clone(), observer.last_look()?.plan.view.clone())), None);
        Ok(frame)
    }

    /// Goes on toward the still of the last preview, by one step and then until `deadline`.
    pub fn refine(&mut self, observer: &mut Observer, deadline: Instant) -> Result<()> {
        let Some((Refinement { run, mut is_final }, (scene, inspection))) =
            self.refinement.take().zip(self.subject.clone())
        else {
            return Ok(());
        };
        self.collect_previews(PREVIEWS_IN_FLIGHT)?;
        // Tiles that arrive meanwhile are for the next run, but taking them in sends for more.
        if run.is_none() || !observer.is_settled() {
            observer.look(&scene)?;
        }
        let mut run = match run {
            Some(run) => run,
            None => {
                is_final = self.rows_shown > 0 && observer.is_settled();
                self.full.resize(self.tracer.device(), UVec2::new(scene.width, scene.height))?;
                let frame = self.frame_of(observer, inspection, self.full.view.texture().clone())?;
                let has_all_samples = is_final && inspection == Inspection::Picture;
                Run::new(FrameDescriptor {
                    sampling: if has_all_samples { frame.sampling } else { Sampling::Uniform(1) },
                    ..frame
                })
            }
        };
        loop {
            // The last strip is left to finish while the window is drawn.
            if run.awaits_only_last_strip() {
                break;
            }
            run.advance(&mut self.tracer, &mut |_| {})?;
            if run.is_finished() || Instant::now() >= deadline {
                break;
            }
        }
        self.tracer.queue.flush()?;
        self.rows_shown = self.rows_shown.max(run.finished_rows());
        let is_over = is_final && run.is_finished();
        self.refinement =
            (!is_over).then(|| Refinement { run: Some(run).filter(|run| !run.is_finished()), is_final });
        Ok(())
    }

    /// What was last found along a unit vector in (east, north, up) that is in view. It never waits, so the answer
    /// is for an earlier direction or picture while it `is_probing`.
    pub fn glance(&mut self, direction: DVec3) -> Result<Option<Spot>> {
        self.tracer.queue.poll()?;
        if let Some(probe) = self.probe.take_if(|probe| probe.run.can_collect()) {
            self.spot = probe.finish(&mut self.tracer)?;
        }
        if self.probe.is_none() && self.probed != Some(direction) {
            self.start_probe(direction)?;
        }
        Ok(self.spot)
    }

    pub fn is_probing(&self) -> bool {
        self.probe.is_some()
    }

    /// What lies along `direction` in the latest picture. It waits, unless a glance has found that already.
    pub fn probe(&mut self, direction: DVec3) -> Result<Option<Spot>> {
        if self.probed != Some(direction) {
            self.start_probe(direction)?;
        }
        if let Some(probe) = self.probe.take() {
            self.spot = probe.finish(&mut self.tracer)?;
        }
        Ok(self.spot)
    }

    fn start_probe(&mut self, direction: DVec3) -> Result<()> {
        if let Some((frame, view)) = &self.latest {
            (self.probe, self.probed) =
                (Some(Probe::start(&mut self.tracer, frame, view, direction)?), Some(direction));
        }
        Ok(())
    }
}

/// The scene, less what only changes the light.
fn outlook_of(scene: &Scene) -> Scene {
    let Scene { sun, sky, colors, snow_line_m, dryness, exposure, .. } = Scene::default();
    Scene { sun, sky, colors, snow_line_m, dryness, exposure, ..scene.clone() }
}

/// The atlas is made for them all at the start, since to grow it would stall a frame.
fn all_tiles(observer: &Observer) -> usize {
    let grid = observer.terrain.pyramid().grid();
    let on_level = |level: u32| (grid.samples().as_usizevec2() / (TILE_CELLS << level) + 1).element_product();
    if grid.is_endless() { usize::MAX } else { (0..16).map(on_level).sum() }
}

//! The public renderer. It keeps the sky's tables and the resident tiles on the device between pictures.

use std::fmt;
use std::time::Instant;

use super::annotate::PendingAnnotations;
use super::camera::ViewContext;
use super::plan::Plan;
use super::ray_generator::RayGenerator;
use crate::annotation::LabelHistory;
use crate::frame::{Costs, Describe, FrameDescriptor, Sequence, SpareTracer, StripOutput, Tracer};
use crate::monitor::{Progress, reporter};
use crate::{Error, Gpu, Monitor, Observer, Picture, Result, Scene, Stats, Terrain};

/// Renders scenes on one device. A second picture of a terrain reuses the first one's tiles.
pub struct Renderer {
    pub(super) tracer: Tracer,
    /// The labels that `draw` showed last.
    drawn_labels: LabelHistory,
}

/// A picture whose strips and annotations are still to come.
struct PendingPicture {
    picture: Picture,
    annotations: Option<PendingAnnotations>,
}

impl Renderer {
    /// Creates a renderer on `gpu`. Kernels that have been compiled for that device are reused.
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let mut tracer = Tracer::new(gpu)?;
        tracer.prepare_for_pictures()?;
        Ok(Self { tracer, drawn_labels: LabelHistory::default() })
    }

    /// Runs `work` on a renderer that borrows the `spare` tracer, with the tiles that it has on the device.
    pub(crate) fn with_spare<T>(
        spare: &SpareTracer,
        gpu: &Gpu,
        work: impl FnOnce(&mut Self) -> T,
    ) -> Result<T> {
        let mut renderer = Self { tracer: spare.take(gpu)?, drawn_labels: LabelHistory::default() };
        let result = work(&mut renderer);
        spare.put(renderer.tracer);
        Ok(result)
    }

    /// Renders `scene` on `terrain`, and waits for every tile that it needs. The picture does not depend on
    /// the terrain's memory budget.
    pub fn render(&mut self, terrain: &Terrain, scene: &Scene) -> Result<Picture> {
        self.render_with_progress(terrain, scene, |_| {})
    }

    /// Like [`render`](Self::render), and calls `on_progress` with the share done, from 0 to 1.
    pub fn render_with_progress(
        &mut self,
        terrain: &Terrain,
        scene: &Scene,
        on_progress: impl FnMut(f64),
    ) -> Result<Picture> {
        let describe = &mut |tracer: &mut Tracer, _| PendingPicture::start_still(tracer, terrain, scene);
        let (sequence, labels) = (&mut Sequence::new(1), &mut LabelHistory::default());
        render_frame(&mut self.tracer, terrain, (sequence, labels), 0, describe, &mut reporter(on_progress))
    }

    /// Renders each of `scenes` in turn, as for a time-lapse. The device works on the next picture while you
    /// use the current one. `on_progress` receives the share of the whole sequence that is done. Labels keep
    /// their places from one picture to the next.
    ///
    /// All scenes are checked first. If one is invalid, such as by having its eye underground, its error is
    /// the only item. The [`Monitor`] that watches this call watches the whole sequence, which ends after an
    /// [`Error::Cancelled`].
    ///
    /// ```
    /// use ridgelight::{Gpu, Renderer, Scene, Sun, Terrain};
    ///
    /// let (terrain, mut renderer) = (Terrain::sample()?, Renderer::new(&Gpu::new()?)?);
    /// let scenes = [4.0, 8.0, 12.0].map(|elevation_deg| {
    ///     let mut scene = Scene::default();
    ///     (scene.width, scene.height, scene.sun) = (160, 90, Sun::new(100.0, elevation_deg));
    ///     scene
    /// });
    /// for picture in renderer.render_each(&terrain, &scenes, |_| {}) {
    ///     assert_eq!(picture?.width(), 160);
    /// }
    /// # Ok::<(), ridgelight::Error>(())
    /// ```
    pub fn render_each(
        &mut self,
        terrain: &Terrain,
        scenes: &[Scene],
        on_progress: impl FnMut(f64),
    ) -> impl Iterator<Item = Result<Picture>> {
        let (mut sequence, mut on_progress) = (Sequence::new(scenes.len()), reporter(on_progress));
        let setup_error = |(frame, scene): (usize, &Scene)| {
            let error = scene
                .validate()
                .and_then(|()| scene.slab_of(terrain))
                .and_then(|slab| {
                    RayGenerator::new(ViewContext::still(terrain.as_drawn().pyramid(), scene, &slab))
                })
                .err()?;
            Some(if let Error::Invalid(cause) = error {
                Error::Invalid(format!("frame {frame}: {cause}"))
            } else {
                error
            })
        };
        let first_error = (1..).zip(scenes).filter(|_| scenes.len() > 1).find_map(setup_error);
        let count = if first_error.is_some() { 0 } else { scenes.len() };
        // The caller may consume the iterator outside the watch in which it was made.
        let (monitor, mut was_cancelled) = (Monitor::current(), false);
        let mut labels = LabelHistory::for_frames(count);
        first_error.map(Err).into_iter().chain((0..count).map_while(move |number| {
            if was_cancelled {
                return None;
            }
            let describe = &mut |tracer: &mut Tracer, number: usize| {
                PendingPicture::start_still(tracer, terrain, &scenes[number])
            };
            let on_share = &mut |share| on_progress((number as f64 + share) / scenes.len() as f64);
            let state = (&mut sequence, &mut labels);
            let picture =
                monitor.enter(|| render_frame(&mut self.tracer, terrain, state, number, describe, on_share));
            was_cancelled = matches!(picture, Err(Error::Cancelled));
            Some(picture)
        }))
    }

    /// Renders the last view of `observer`, from the tiles that were loaded at that time. It does not wait
    /// for more heights, but it does generate any missing pages of the scene's overlays.
    pub fn draw(&mut self, observer: &Observer) -> Result<Picture> {
        let (look, terrain) = (observer.last_look()?, &observer.terrain);
        let describe = &mut |tracer: &mut Tracer, _| {
            let frame = observer.frame(&tracer.gpu, 0)?;
            PendingPicture::start(tracer, terrain, (&look.scene, &look.plan), frame)
        };
        let state = (&mut Sequence::new(1), &mut self.drawn_labels);
        render_frame(&mut self.tracer, terrain, state, 0, describe, &mut reporter(|_| {}))
    }
}

/// Runs frame `number` of `sequence` to its end, annotates its picture, and adds the statistics.
fn render_frame(
    tracer: &mut Tracer,
    terrain: &Terrain,
    (sequence, labels): (&mut Sequence<PendingPicture>, &mut LabelHistory),
    number: usize,
    describe: Describe<'_, PendingPicture>,
    on_progress: Progress<'_>,
) -> Result<Picture> {
    let started = Instant::now();
    let take = |pending: &mut PendingPicture, strip: StripOutput<'_>| pending.picture.take_strip(strip);
    let (mut picture, Costs { loading, tiles, tiles_uploaded, device }) =
        tracer.retrying(&terrain.as_drawn().pager, |tracer| {
            let (PendingPicture { mut picture, annotations }, mut costs) =
                sequence.finish(tracer, number, describe, &take, on_progress)?;
            if let Some(annotations) = annotations {
                let (canvas, labels_left_out) = annotations.finish(tracer, labels, &mut costs)?;
                picture.annotate(&canvas, labels_left_out);
            }
            Ok((picture, costs))
        })?;
    picture.stats = Stats {
        frame_seconds: started.elapsed().saturating_sub(loading).as_secs_f64(),
        load_seconds: loading.as_secs_f64(),
        device_seconds: tracer.queue.has_timestamps().then(|| device.total().as_secs_f64()),
        tiles,
        tiles_loaded: tiles_uploaded,
    };
    Ok(picture)
}

impl PendingPicture {
    fn start_still(tracer: &mut Tracer, terrain: &Terrain, scene: &Scene) -> Result<(FrameDescriptor, Self)> {
        let (frame, plan) = still(tracer, terrain, scene)?;
        Self::start(tracer, &terrain.as_drawn(), (scene, &plan), frame)
    }

    /// Allocates the picture of `frame`, and starts on its annotations.
    fn start(
        tracer: &mut Tracer,
        terrain: &Terrain,
        (scene, plan): (&Scene, &Plan),
        frame: FrameDescriptor,
    ) -> Result<(FrameDescriptor, Self)> {
        let picture = Picture::blank(terrain, scene, plan)?;
        let annotations =
            PendingAnnotations::start(tracer, terrain, (scene, plan), &frame, frame.uniforms.size)?;
        Ok((frame, Self { picture, annotations }))
    }
}

/// Plans a still picture, which waits for all its tiles.
pub(super) fn still(tracer: &Tracer, terrain: &Terrain, scene: &Scene) -> Result<(FrameDescriptor, Plan)> {
    scene.validate()?;
    let (slab, terrain) = (scene.slab_of(terrain)?, &terrain.as_drawn());
    let context = ViewContext::still(terrain.pyramid(), scene, &slab);
    let plan = Plan::new(context)?;
    let selection = plan.select(context)?;
    let frame =
        plan.frame(&tracer.gpu, &terrain.pager, scene, &selection, Picture::bytes(scene, &plan), |_| {});
    Ok((frame, plan))
}

impl fmt::Debug for Renderer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Renderer").field("adapter", &self.tracer.gpu.name()).finish_non_exhaustive()
    }
}

//! The public renderer. It keeps the sky's tables and the resident tiles on the device between pictures.

use std::fmt;
use std::time::Instant;

use super::camera::ViewContext;
use super::plan::Plan;
use super::ray_generator::RayGenerator;
use crate::frame::{Costs, Describe, FrameDescriptor, Sequence, Tracer};
use crate::monitor::{Progress, reporter};
use crate::{Error, Gpu, Monitor, Observer, Picture, Result, Scene, Stats, Terrain};

/// Renders scenes on one device. A second picture of a terrain reuses the first one's tiles.
pub struct Renderer {
    pub(super) tracer: Tracer,
}

impl Renderer {
    /// Creates a renderer on `gpu`. Kernels that have been compiled for that device are reused.
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let mut tracer = Tracer::new(gpu)?;
        tracer.prepare_for_pictures()?;
        Ok(Self { tracer })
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
        let describe = &mut |tracer: &Tracer, _| still(tracer, terrain, scene);
        self.render_frame(terrain, &mut Sequence::new(1), 0, describe, &mut reporter(on_progress))
    }

    /// Renders each of `scenes` in turn, as for a time-lapse. The device works on the next picture while you
    /// use the current one. `on_progress` receives the share of the whole sequence that is done.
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
                .and_then(|()| RayGenerator::new(ViewContext::still(terrain.as_drawn().pyramid(), scene)))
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
        first_error.map(Err).into_iter().chain((0..count).map_while(move |number| {
            if was_cancelled {
                return None;
            }
            let describe = &mut |tracer: &Tracer, number: usize| still(tracer, terrain, &scenes[number]);
            let on_share = &mut |share| on_progress((number as f64 + share) / scenes.len() as f64);
            let picture =
                monitor.enter(|| self.render_frame(terrain, &mut sequence, number, describe, on_share));
            was_cancelled = matches!(picture, Err(Error::Cancelled));
            Some(picture)
        }))
    }

    /// Renders the last view of `observer`, from the tiles that were loaded at that time. It does not wait
    /// for more heights, but it does generate any missing pages of the scene's overlays.
    pub fn draw(&mut self, observer: &Observer) -> Result<Picture> {
        let (look, terrain) = (observer.last_look()?, &observer.terrain);
        let describe = &mut |tracer: &Tracer, _| {
            Ok((observer.frame(&tracer.gpu, 0)?, Picture::blank(terrain, &look.scene, &look.plan)?))
        };
        self.render_frame(terrain, &mut Sequence::new(1), 0, describe, &mut reporter(|_| {}))
    }

    /// Runs frame `number` of `sequence` to its end, and adds the statistics to its picture.
    fn render_frame(
        &mut self,
        terrain: &Terrain,
        sequence: &mut Sequence<Picture>,
        number: usize,
        describe: Describe<'_, Picture>,
        on_progress: Progress<'_>,
    ) -> Result<Picture> {
        let started = Instant::now();
        let (mut picture, Costs { loading, tiles, tiles_uploaded, device }) =
            self.tracer.retrying(&terrain.as_drawn().pager, |tracer| {
                sequence.finish(tracer, number, describe, &Picture::take_strip, on_progress)
            })?;
        picture.stats = Stats {
            frame_seconds: started.elapsed().saturating_sub(loading).as_secs_f64(),
            load_seconds: loading.as_secs_f64(),
            device_seconds: self.tracer.queue.has_timestamps().then(|| device.total().as_secs_f64()),
            tiles,
            tiles_loaded: tiles_uploaded,
        };
        Ok(picture)
    }
}

/// Plans a still picture, which waits for all its tiles. Returns its frame, and the blank picture to fill.
pub(super) fn still(tracer: &Tracer, terrain: &Terrain, scene: &Scene) -> Result<(FrameDescriptor, Picture)> {
    let terrain = &terrain.as_drawn();
    let context = ViewContext::still(terrain.pyramid(), scene);
    let plan = Plan::new(context)?;
    let selection = plan.select(context)?;
    let frame =
        plan.frame(&tracer.gpu, &terrain.pager, scene, &selection, Picture::bytes(scene, &plan), |_| {});
    Ok((frame, Picture::blank(terrain, scene, &plan)?))
}

impl fmt::Debug for Renderer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Renderer").field("adapter", &self.tracer.gpu.name()).finish_non_exhaustive()
    }
}

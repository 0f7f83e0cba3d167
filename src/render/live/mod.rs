//! A picture that keeps up with a changing scene: a quick *draft* of each change, and then, a few
//! bands at a time, the very pixels of a still.

mod governor;
mod sheet;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::time::{Duration, Instant};

use glam::{DVec3, UVec2, Vec3Swizzles};

use super::kernels::Pass;
use super::observer::Sight;
use super::passes::{Pace, Passes};
use super::plan::Plan;
use super::workspace::Workspace;
use crate::gpu::Words;
use crate::gpu::uniforms::{PAUSE_BYTES, Path, SKY};
use crate::pyramid::{TILE_CELLS, TileKey};
use crate::{Gpu, Observer, Renderer, Result, Scene};
use governor::Governor;
use sheet::Sheet;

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

/// What the latest draft took. A pass that it did without has `None`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Timings {
    pub size: UVec2,
    pub tiles: usize,
    pub choosing: Duration,
    pub uploading: Duration,
    pub sky: Option<Duration>,
    pub passes: [Option<Duration>; 4],
}

/// What a ray from the eye meets.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spot {
    /// Column, row and exaggerated metres.
    pub point: DVec3,
    pub visibility: f64,
}

pub(crate) struct Live {
    renderer: Renderer,
    governor: Governor,
    subject: Option<(Scene, Inspection)>,
    draft: Sheet,
    hits: Option<Hits>,
    full: Sheet,
    sweep: Option<Sweep>,
    /// Of `full`, from the top.
    rows_shown: u32,
    pub timings: Timings,
}

/// All that the draft's stored hits depend on.
#[derive(PartialEq)]
struct Hits {
    outlook: Scene,
    eye_height_m: f64,
    nodes: Vec<(Option<usize>, TileKey)>,
}

/// One run down the full picture. Each band gets all its samples before the next, as in a still.
#[derive(Clone, Copy, Default)]
struct Sweep {
    first_row: u32,
    sample_index: u32,
    /// Whether it has every sample and every tile. Those before it have one sample.
    is_final: bool,
}

impl Live {
    /// `allowance` is for the passes of a draft.
    pub fn new(gpu: &Gpu, allowance: Duration) -> Result<Self> {
        let most_pixels = (gpu.device.limits().max_storage_buffer_binding_size / PAUSE_BYTES as u64)
            .min((Words::MOST_BYTES / size_of::<Path>()) as u64);
        let blank = || Sheet::new(gpu, UVec2::ONE, UVec2::ONE, 1, false);
        Ok(Self {
            renderer: Renderer::new(gpu)?,
            governor: Governor::new(
                allowance,
                if gpu.is_software() { 1 << 15 } else { 1 << 20 },
                most_pixels,
            ),
            subject: None,
            draft: blank(),
            hits: None,
            full: blank(),
            sweep: None,
            rows_shown: 0,
            timings: Timings::default(),
        })
    }

    /// For when the terrain is another.
    pub fn forget(&mut self) {
        (self.subject, self.hits, self.sweep, self.rows_shown) = (None, None, None, 0);
    }

    pub fn shows(&self, scene: &Scene, inspection: Inspection) -> bool {
        self.subject.as_ref().is_some_and(|subject| (&subject.0, subject.1) == (scene, inspection))
    }

    /// The picture's size, and then the draft and the full picture.
    pub fn layers(&self) -> Option<(UVec2, [Shown<'_>; 2])> {
        let (Scene { width, height, .. }, _) = *self.subject.as_ref()?;
        let layers =
            [(&self.draft.texture, self.rows_shown..height), (&self.full.texture, 0..self.rows_shown)];
        Some((UVec2::new(width, height), layers))
    }

    /// How far it has come toward the still, or `None` when it is there.
    pub fn progress(&self) -> Option<f32> {
        self.sweep
            .map(|sweep| if sweep.is_final { sweep.first_row as f32 / self.full.size.y as f32 } else { 0.0 })
    }

    /// Shows `scene` at once, at whatever resolution there is time for.
    pub fn draft(&mut self, observer: &mut Observer, scene: &Scene, inspection: Inspection) -> Result<()> {
        // One that fails is not tried again.
        (self.subject, self.sweep, self.rows_shown) = (Some((scene.clone(), inspection)), None, 0);
        let (gpu, full) = (self.renderer.gpu.clone(), UVec2::new(scene.width, scene.height));
        // To change the size is to lose the hits, so while only the light changes it takes a bad frame.
        let is_bearable =
            self.timings.passes.iter().flatten().sum::<Duration>() < 2 * self.governor.allowance;
        let is_same_outlook = self.hits.as_ref().is_some_and(|hits| hits.outlook == outlook_of(scene));
        let size =
            if is_same_outlook && is_bearable { self.draft.size } else { self.governor.size_for(full) };
        let has_marks = scene.overlays().next().is_some() || observer.terrain.origin.scenery.is_some();
        if (size, has_marks) != (self.draft.size, self.draft.has_marks) {
            (self.draft, self.hits) = (Sheet::new(&gpu, size, size, 1, has_marks), None);
        }

        let started = Instant::now();
        observer.look(&Scene { width: size.x, height: size.y, ..scene.clone() })?;
        let mut timings = Timings { size, choosing: started.elapsed(), ..Timings::default() };
        let (draft, stored) = (&self.draft, self.hits.take());
        self.hits =
            self.renderer.with_stock_of(observer, all_tiles(observer), |renderer, sight, mut stock| {
                let started = Instant::now();
                if renderer.sky.update(&gpu, sight.plan.air) > 0 {
                    timings.sky = Some(gpu.finish().map(|()| started.elapsed())?);
                }
                let nodes = sight.selection.seen().map(|key| (stock.tree.node_of(key), key)).collect();
                let hits =
                    Hits { outlook: outlook_of(scene), eye_height_m: sight.plan.view.eye_height_m, nodes };
                let has_hits = stored.as_ref() == Some(&hits) && inspection != Inspection::Steps;
                let plan = plan_of(sight, inspection);
                let mut passes = Passes::new(renderer, &plan, &stock, &draft.workspace);
                passes.is_hasty = true;
                for pass in plan.features.passes().skip(has_hits.into()) {
                    let (started, loading) = (Instant::now(), stock.loading());
                    passes.run_to_the_end(&mut stock, pass, passes.job(&(0..size.y), 0, 1))?;
                    timings.passes[pass as usize] =
                        Some(started.elapsed().saturating_sub(stock.loading() - loading));
                }
                draft.take_in(&gpu, &(0..size.y));
                (timings.tiles, timings.uploading) = (stock.tree.tiles(), stock.loading());
                Ok(Some(hits))
            })?;
        if timings.passes[0].is_some() || !is_bearable {
            // Fewer pixels do little for the time that tiles take, so it counts only up to a point.
            let on_tiles = (timings.choosing + timings.uploading).min(self.governor.allowance * 2 / 5);
            self.governor.hear(size, on_tiles + timings.passes.iter().flatten().sum::<Duration>());
        }
        (self.timings, self.sweep) = (timings, Some(Sweep::default()));
        Ok(())
    }

    /// Goes on toward the still of the last draft, for one band's sample and then until `deadline`.
    pub fn refine(&mut self, observer: &mut Observer, deadline: Instant) -> Result<()> {
        let Some((mut sweep, (scene, inspection))) = self.sweep.take().zip(self.subject.clone()) else {
            return Ok(());
        };
        let (gpu, size) = (self.renderer.gpu.clone(), UVec2::new(scene.width, scene.height));
        let is_starting = (sweep.first_row, sweep.sample_index) == (0, 0);
        if self.rows_shown == 0 || !observer.is_settled() {
            observer.look(&scene)?;
        }
        if is_starting {
            sweep.is_final = self.rows_shown > 0 && observer.is_settled();
        }
        if self.rows_shown == 0 {
            // A band of a draft's size takes about a draft's time.
            let band_pixels = self.draft.size.element_product().min(self.renderer.pace.band_pixels);
            let band = Pace { band_pixels, ..self.renderer.pace }
                .within(observer.terrain.pager.budget())
                .band_of(size);
            if (self.full.size, self.full.workspace.size, self.full.has_marks)
                != (size, band, self.draft.has_marks)
            {
                self.full = Sheet::new(&gpu, size, band, u32::MAX, self.draft.has_marks);
            }
        }

        let samples = if sweep.is_final && inspection == Inspection::Picture { scene.samples } else { 1 };
        let (full, rows_shown) = (&self.full, &mut self.rows_shown);
        self.sweep = self.renderer.with_stock_of(observer, 0, |renderer, sight, mut stock| {
            let plan = plan_of(sight, inspection);
            let passes = Passes::new(renderer, &plan, &stock, &full.workspace);
            loop {
                let rows = passes.band_from(sweep.first_row);
                let job = passes.job(&rows, sweep.sample_index, samples);
                plan.features.passes().try_for_each(|pass| passes.run_to_the_end(&mut stock, pass, job))?;
                sweep.sample_index = (sweep.sample_index + 1) % samples;
                if sweep.sample_index == 0 {
                    full.take_in(&gpu, &rows);
                    (sweep.first_row, *rows_shown) = (rows.end, rows.end.max(*rows_shown));
                }
                if sweep.first_row == size.y {
                    return Ok((!sweep.is_final).then(Sweep::default));
                }
                if Instant::now() >= deadline {
                    return Ok(Some(sweep));
                }
            }
        })?;
        Ok(())
    }

    /// Traces one ray of the last look, along a unit vector in (east, north, up) that is in view.
    pub fn probe(&mut self, observer: &Observer, direction: DVec3) -> Result<Option<Spot>> {
        if self.hits.is_none() {
            return Ok(None);
        }
        self.renderer.with_stock_of(observer, 0, |renderer, sight, mut stock| {
            let (gpu, view, mut plan) = (&renderer.gpu.clone(), &sight.plan.view, sight.plan.clone());
            (plan.frame.forward, plan.frame.size) = (direction.as_vec3(), UVec2::ONE);
            let workspace = Workspace::new(gpu, UVec2::ONE, 1, plan.features);
            let passes = Passes::new(renderer, &plan, &stock, &workspace);
            for pass in [Pass::Primary, Pass::Shadow] {
                passes.run_to_the_end(&mut stock, pass, passes.job(&(0..1), 0, 1))?;
            }
            let path = workspace.paths.read(gpu, &workspace.staging(gpu), 1, |paths: &[Path]| paths[0])?;
            let (pyramid, way) = (observer.terrain.pyramid(), direction * f64::from(path.distance_m.abs()));
            let height_m =
                view.eye_height_m + way.z + pyramid.grid().bend_per_m() * way.xy().length_squared();
            // The picture hides the foot of the terrain's sides.
            let slack_m = 1e-4 * way.length();
            let is_seen = (path.node != SKY || path.distance_m < 0.0)
                && height_m + slack_m >= f64::from(plan.frame.floor_m) * view.exaggeration;
            let point = (view.eye + view.basis * way.xy()).extend(height_m);
            Ok(is_seen.then_some(Spot { point, visibility: path.visibility.into() }))
        })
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

fn plan_of(sight: &Sight, inspection: Inspection) -> Plan {
    let mut plan = Plan { inspection: inspection as u32, ..sight.plan.clone() };
    plan.features.is_inspecting = inspection != Inspection::Picture;
    plan
}

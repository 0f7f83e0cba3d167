//! Runs the passes over one band of rows at a time.

use std::cell::Cell;
use std::ops::Range;
use std::time::Duration;

use glam::{DVec2, IVec2, UVec2};
use wgpu::BufferUsages as Usage;

use super::kernels::Pass;
use super::picture::Picture;
use super::plan::Plan;
use super::workspace::{PIXEL_BYTES, Workspace};
use crate::budget::Budget;
use crate::geo::Grid;
use crate::gpu::uniforms::{Frame, Job, PASS_BUDGET};
use crate::gpu::{Bound, Drapery, Gpu, MOST_ROUNDS, Quadtree};
use crate::palette::MOST_STOPS;
use crate::{Error, Renderer, Result};

/// Of the budget, for a band's working buffers.
const BAND_SHARE: f64 = 0.125;
pub(super) const DISCRETE_BAND_PIXELS: u32 = 1 << 21;
/// Of a band that was crowded.
const FEWEST_ROWS: u32 = 4;
/// In haste, this many levels of the drape may stand in, and this many of its tiles are made.
const HASTY_STAND_INS: u32 = 40;
const HASTY_TILES: usize = 2;

/// How much goes into one submission.
#[derive(Clone, Copy)]
pub(super) struct Pace {
    pub band_pixels: u32,
    pub pass_budget: u32,
    pub most_rounds: u32,
}

impl Pace {
    pub fn for_adapter(gpu: &Gpu) -> Self {
        // A discrete GPU wants a band that fills it. A weaker adapter wants one that it soon finishes.
        Self {
            band_pixels: if gpu.is_discrete() { DISCRETE_BAND_PIXELS } else { 1 << 17 },
            pass_budget: PASS_BUDGET,
            most_rounds: MOST_ROUNDS,
        }
    }

    pub fn within(self, budget: Budget) -> Self {
        Self { band_pixels: self.band_pixels.min(budget.holds(BAND_SHARE, PIXEL_BYTES) as u32), ..self }
    }

    /// Whole workgroups of rows, where there is room for one.
    pub fn band_of(self, size: UVec2) -> UVec2 {
        let rows = (self.band_pixels / size.x).max(1);
        size.with_y((if rows < 8 { rows } else { rows / 8 * 8 }).min(size.y))
    }
}

enum Band {
    Done,
    /// Some rays could neither finish nor pause.
    Unfinished,
    /// Its tiles do not fit in the atlas, so every sample would load them all again. Fewer rows need fewer.
    Crowded,
}

/// One terrain's tiles on the device, as one picture has them.
pub(super) struct Stock<'a> {
    pub tree: Quadtree<'a>,
    pub drapery: Option<&'a mut Drapery>,
    pub grid: &'a Grid,
}

impl Stock<'_> {
    pub fn loading(&self) -> Duration {
        self.tree.loading + self.drapery.as_ref().map_or(Duration::ZERO, |drapery| drapery.loading)
    }
}

/// The kernels, bound to one picture's tiles and working buffers.
pub(super) struct Passes<'a> {
    gpu: Gpu,
    plan: &'a Plan,
    pace: Pace,
    kernels: Vec<(Pass, Bound)>,
    job: wgpu::Buffer,
    workspace: &'a Workspace,
    /// Whether coarser tiles of the drape stand in for most of those that are missing.
    pub is_hasty: bool,
    /// How many rows of the workspace hold paths that all missed.
    missed_rows: Cell<usize>,
}

impl<'a> Passes<'a> {
    pub fn new(renderer: &mut Renderer, plan: &'a Plan, stock: &Stock<'_>, workspace: &'a Workspace) -> Self {
        let (Renderer { gpu, kernels, sky, .. }, Stock { tree, drapery, .. }) = (&mut *renderer, stock);
        let coarsest = plan.view.roots.keys[0].level;
        let finest = drapery.as_ref().map_or(0, |drapery| drapery.drape.finest_level).min(coarsest);
        let frame = Frame { drape_levels: IVec2::new(finest, coarsest), ..plan.frame };
        let frame = gpu.buffer_of("frame", &[frame], Usage::UNIFORM);
        let bases = gpu.buffer_of("bases", &plan.bases, Usage::UNIFORM);
        let suns = gpu.buffer_of("suns", &plan.suns, Usage::UNIFORM);
        let stops = gpu.uniform::<[[f32; 4]; MOST_STOPS]>("stops");
        gpu.queue.write_buffer(&stops, 0, bytemuck::cast_slice(&plan.stops));
        let job = gpu.buffer_of("job", &[Job::default()], Usage::STORAGE);
        let Workspace { paths, pauses, marks, film, shades, pixels, .. } = workspace;

        let mut features = plan.features;
        features.is_painted = tree.atlas.contents.has_colors;
        let bind = |pass: Pass| {
            let (buffers, mut more) = match pass {
                Pass::Primary => (vec![], vec![]),
                Pass::Drape => (vec![], drapery.iter().flat_map(|drapery| drapery.bindings()).collect()),
                Pass::Shadow => (vec![(5, &bases), (6, pauses), (7, &suns)], vec![]),
                Pass::Shade => {
                    let enclosures = tree
                        .atlas
                        .enclosures
                        .iter()
                        .map(|view| (23, wgpu::BindingResource::TextureView(view)));
                    let buffers =
                        vec![(5, &bases), (7, &suns), (17, film), (18, pixels), (19, shades), (24, &stops)];
                    (buffers, enclosures.chain(sky.bindings()).collect())
                }
            };
            if pass != Pass::Drape {
                more.extend([(4, tree.atlas.binding()), (8, tree.backlog.as_entire_binding())]);
            }
            more.extend(tree.bindings().into_iter().chain([(3, paths.binding()), (9, marks.binding())]));
            let buffers = [(0, &frame), (1, &job)].into_iter().chain(buffers);
            more.extend(buffers.map(|(binding, buffer)| (binding, buffer.as_entire_binding())));
            (pass, kernels.get(gpu, pass, features).bind(gpu, more))
        };
        let kernels = features.passes().map(bind).collect();
        Self {
            gpu: gpu.clone(),
            plan,
            pace: renderer.pace,
            kernels,
            job,
            workspace,
            is_hasty: false,
            missed_rows: Cell::new(0),
        }
    }

    /// Runs each kernel on no pixels, since some drivers compile a shader at its first use.
    pub fn warm_up(&self) {
        self.gpu.write(&self.job, &Job::default());
        self.kernels.iter().for_each(|(_, kernel)| kernel.run(&self.gpu, UVec2::ONE));
    }

    /// Runs the whole of a sparse plan only to load the tiles that it asks for, while the atlas has room.
    pub fn scout(&self, tree: &mut Quadtree<'_>) -> Result<()> {
        let whole = self.job(&(0..self.plan.frame.size.y), 0, 1);
        for pass in [Pass::Primary, Pass::Shadow, Pass::Shade] {
            for (job, round) in self.jobs_of(pass, whole).take(1).flat_map(std::iter::repeat).zip(0..) {
                self.run(pass, Job { round, ..job });
                let Some(wanted) = tree.take_backlog()? else { break };
                if !(1..=tree.room()).contains(&wanted.len()) {
                    return Ok(());
                }
                tree.load(wanted)?;
            }
        }
        Ok(())
    }

    /// Fills the picture from row `first` on, and returns the row that it came to. That is short of the end
    /// only if a ray would have paused and cannot. `on_progress` hears what share of the picture is done.
    pub fn fill(
        &self,
        stock: &mut Stock<'_>,
        picture: &mut Picture,
        mut first: u32,
        on_progress: &mut dyn FnMut(f64),
    ) -> Result<u32> {
        let (height, staging) = (self.plan.frame.size.y, self.workspace.staging(&self.gpu));
        let mut most_rows = self.workspace.size.y;
        while first < height {
            let rows = first..(first + most_rows).min(height);
            let mut on_share =
                |share| on_progress((f64::from(first) + share * rows.len() as f64) / f64::from(height));
            match self.trace_band(stock, picture, &staging, &rows, &mut on_share)? {
                Band::Unfinished => break,
                Band::Crowded => most_rows = (rows.len() as u32 / 4).max(FEWEST_ROWS),
                Band::Done => {
                    self.read_band(picture, &staging, &rows)?;
                    (first, most_rows) = (rows.end, (most_rows + most_rows / 2).min(self.workspace.size.y));
                }
            }
        }
        Ok(first)
    }

    pub fn band_from(&self, first_row: u32) -> Range<u32> {
        first_row..(first_row + self.workspace.size.y).min(self.plan.frame.size.y)
    }

    /// The passes to run next. One band of sky has the same paths as another, and none casts a shadow ray.
    pub fn needed_for(&self, rows: &Range<u32>) -> impl Iterator<Item = Pass> {
        let is_sky = rows.end <= self.plan.sky_rows;
        let is_known = self.missed_rows.replace(if is_sky { rows.len() } else { 0 }) >= rows.len();
        let is_needed =
            move |&pass: &Pass| !is_sky || pass == Pass::Shade || (pass == Pass::Primary && !is_known);
        self.plan.features.passes().filter(is_needed)
    }

    /// Unless it is done, nothing of the band is to be trusted.
    fn trace_band(
        &self,
        stock: &mut Stock<'_>,
        picture: &mut Picture,
        staging: &wgpu::Buffer,
        rows: &Range<u32>,
        on_share: &mut dyn FnMut(f64),
    ) -> Result<Band> {
        let Self { ref gpu, plan, workspace, .. } = *self;
        for sample_index in 0..plan.samples {
            let (job, loaded) = (self.job(rows, sample_index, plan.samples), stock.tree.tiles_loaded);
            for pass in self.needed_for(rows) {
                if plan.features.can_pause || pass == Pass::Drape {
                    self.run_to_the_end(stock, pass, job)?;
                } else {
                    self.jobs_of(pass, job).for_each(|job| self.run(pass, job));
                }
            }
            if !plan.features.can_pause && stock.tree.take_backlog()?.is_some() {
                return Ok(Band::Unfinished);
            }
            let is_crowded = stock.tree.tiles_loaded - loaded > stock.tree.atlas.capacity();
            if is_crowded && sample_index + 2 < plan.samples && rows.len() as u32 > FEWEST_ROWS {
                return Ok(Band::Crowded);
            }
            if sample_index == 0 && picture.has_layers() {
                let count = rows.len() * workspace.size.x as usize;
                workspace.paths.read(gpu, staging, count, |paths| picture.set_layers(rows.start, paths))?;
            }
            on_share(f64::from(sample_index + 1) / f64::from(plan.samples));
        }
        Ok(Band::Done)
    }

    fn read_band(&self, picture: &mut Picture, staging: &wgpu::Buffer, rows: &Range<u32>) -> Result<()> {
        let Self { ref gpu, plan, workspace, .. } = *self;
        let (count, stride) = (rows.len() * workspace.size.x as usize, workspace.stride() as usize);
        if plan.features.is_deep() {
            gpu.read(&workspace.film, staging, count, |film| picture.set_deep_colors(rows.start, film))?;
        } else {
            gpu.read(&workspace.pixels, staging, rows.len() * stride, |pixels| {
                picture.set_colors(rows.start, pixels.chunks(stride))
            })?;
        }
        if plan.features.keeps_shade {
            gpu.read(&workspace.shades, staging, count, |sums| picture.set_shade(rows.start, sums))?;
        }
        if let Some(coverage) = plan.sheet.as_ref().and_then(|sheet| sheet.coverage(rows)) {
            picture.clip(rows.start, &coverage);
        }
        Ok(())
    }

    /// For one sample of each pixel in `rows`.
    pub fn job(&self, rows: &Range<u32>, sample_index: u32, sample_count: u32) -> Job {
        Job {
            first_row: rows.start,
            rows: rows.len() as u32,
            jitter: jitter(sample_index).as_vec2(),
            sample_index,
            sample_count,
            pass_budget: self.pace.pass_budget,
            inspection: self.plan.inspection,
            stand_ins: if self.is_hasty { HASTY_STAND_INS } else { 0 },
            ..Job::default()
        }
    }

    fn jobs_of(&self, pass: Pass, job: Job) -> impl Iterator<Item = Job> {
        job.for_each_of(&self.plan.slices).take(if matches!(pass, Pass::Shadow) { usize::MAX } else { 1 })
    }

    fn run(&self, pass: Pass, job: Job) {
        self.gpu.write(&self.job, &job);
        for (_, kernel) in self.kernels.iter().filter(|(own, _)| *own == pass) {
            kernel.run(&self.gpu, self.plan.frame.size.with_y(job.rows));
        }
    }

    /// Waits for a pass, and takes up the rays that pause, round after round, with the tiles that they ask for.
    pub fn run_to_the_end(&self, stock: &mut Stock<'_>, pass: Pass, job: Job) -> Result<()> {
        let Stock { tree, drapery, grid } = stock;
        if let (Pass::Drape, Some(drapery)) = (pass, drapery) {
            let most = if self.is_hasty { HASTY_TILES } else { usize::MAX };
            // Each round serves all the hits that asked for its tiles, so this ends.
            for round in 0.. {
                self.run(pass, Job { round, ..job });
                if (self.is_hasty && round > 0) || !drapery.grant_wishes(&self.gpu, grid, most)? {
                    return Ok(());
                }
            }
        }
        self.jobs_of(pass, job).try_for_each(|job| {
            if tree.run_rounds(self.pace.most_rounds, |round| self.run(pass, Job { round, ..job }))? {
                return Ok(());
            }
            let (first, last) = (job.first_row, job.first_row + job.rows - 1);
            Err(Error::Device(format!("some rays in rows {first} to {last} did not finish")))
        })
    }
}

/// The R2 sequence, from the pixel's centre: evenly spread for any number of samples.
fn jitter(sample_index: u32) -> DVec2 {
    (0.5 + f64::from(sample_index) * DVec2::new(0.754_877_666_246_693, 0.569_840_290_998_053)).fract()
}

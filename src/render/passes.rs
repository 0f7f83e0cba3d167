//! Runs the primary, shadow and shading passes over one band of rows at a time.

use std::ops::Range;

use glam::{DVec2, UVec2};
use wgpu::BufferUsages as Usage;

use super::picture::Picture;
use super::plan::Plan;
use super::sky::SkyTables;
use super::workspace::{PIXEL_BYTES, Workspace};
use crate::budget::Budget;
use crate::gpu::uniforms::{Job, PASS_BUDGET};
use crate::gpu::{Bound, Gpu, Kernel, MOST_ROUNDS, Quadtree, shaders};
use crate::{Error, Result};

/// Of the budget, for a band's working buffers.
const BAND_SHARE: f64 = 0.125;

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
            band_pixels: if gpu.is_discrete() { 1 << 21 } else { 1 << 17 },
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

#[derive(Clone, Copy)]
pub(super) enum Pass {
    Primary,
    Shadow,
    Shade,
}

impl Pass {
    pub const ALL: [Self; 3] = [Self::Primary, Self::Shadow, Self::Shade];
}

pub(super) struct Kernels([Kernel; 3]);

impl Kernels {
    pub fn new(gpu: &Gpu, is_inspecting: bool) -> Self {
        let constants = [("IS_INSPECTING", u8::from(is_inspecting).into())];
        let sources = [("primary", shaders::PRIMARY), ("shadow", shaders::SHADOW), ("shade", shaders::SHADE)];
        Self(sources.map(|(label, source)| Kernel::new(gpu, label, source, "main", &constants)))
    }
}

/// The kernels, bound to one picture's quadtree and working buffers.
pub(super) struct Passes<'a> {
    gpu: &'a Gpu,
    plan: &'a Plan,
    pace: Pace,
    kernels: [Bound; 3],
    job: wgpu::Buffer,
    has_colors: bool,
    workspace: &'a Workspace,
}

impl<'a> Passes<'a> {
    pub fn new(
        gpu: &'a Gpu,
        plan: &'a Plan,
        pace: Pace,
        Kernels([primary, shadow, shade]): &Kernels,
        sky: &SkyTables,
        tree: &Quadtree<'_>,
        workspace: &'a Workspace,
    ) -> Self {
        let frame = gpu.buffer_of("frame", &[plan.frame], Usage::UNIFORM);
        let bases = gpu.buffer_of("bases", &plan.bases, Usage::UNIFORM);
        let suns = gpu.buffer_of("suns", &plan.suns, Usage::UNIFORM);
        let job = gpu.buffer_of("job", &[Job::default()], Usage::STORAGE);
        let Workspace { paths, pauses, film, pixels, .. } = workspace;

        let shared = [(0, &frame), (1, &job), (2, &tree.buffer), (3, paths), (8, &tree.backlog)];
        let bind = |kernel: &Kernel, own: &[(u32, &wgpu::Buffer)], more| {
            let buffers =
                shared.iter().chain(own).map(|&(binding, buffer)| (binding, buffer.as_entire_binding()));
            kernel.bind(gpu, [buffers.collect(), vec![(4, tree.atlas.binding())], more].concat())
        };
        let kernels = [
            bind(primary, &[], vec![]),
            bind(shadow, &[(5, &bases), (6, pauses), (7, &suns)], vec![]),
            bind(shade, &[(5, &bases), (7, &suns), (17, film), (18, pixels)], sky.bindings()),
        ];
        Self { gpu, plan, pace, kernels, job, has_colors: tree.atlas.has_colors, workspace }
    }

    /// Runs each kernel on no pixels, since some drivers compile a shader at its first use.
    pub fn warm_up(&self) {
        self.gpu.write(&self.job, &Job::default());
        self.kernels.iter().for_each(|kernel| kernel.run(self.gpu, UVec2::ONE));
    }

    /// `on_progress` hears what share of the picture is done.
    pub fn fill(
        &self,
        tree: &mut Quadtree<'_>,
        picture: &mut Picture,
        on_progress: &mut dyn FnMut(f64),
    ) -> Result<()> {
        let (height, staging) = (self.plan.frame.size.y, self.workspace.staging(self.gpu));
        // With all tiles resident, pausing is rare. So passes first run with no wait to see whether rays are left.
        let mut is_careful = !tree.absent().is_empty();
        for first in (0..height).step_by(self.workspace.size.y as usize) {
            let rows = self.band_from(first);
            let mut on_share =
                |share| on_progress((f64::from(first) + share * rows.len() as f64) / f64::from(height));
            while !self.fill_band(tree, picture, &staging, rows.clone(), is_careful, &mut on_share)? {
                is_careful = true;
            }
        }
        Ok(())
    }

    pub fn band_from(&self, first_row: u32) -> Range<u32> {
        first_row..(first_row + self.workspace.size.y).min(self.plan.frame.size.y)
    }

    /// Returns whether all rays finished. If not, the band's part of `picture` is not to be trusted.
    fn fill_band(
        &self,
        tree: &mut Quadtree<'_>,
        picture: &mut Picture,
        staging: &wgpu::Buffer,
        rows: Range<u32>,
        is_careful: bool,
        on_share: &mut dyn FnMut(f64),
    ) -> Result<bool> {
        let Self { gpu, plan, workspace, .. } = *self;
        let (width, stride) = (workspace.size.x as usize, workspace.stride() as usize);
        let first_pixel = rows.start as usize * width;
        for sample_index in 0..plan.samples {
            let job = self.job(&rows, sample_index, plan.samples);
            for pass in Pass::ALL {
                if is_careful {
                    self.run_to_the_end(tree, pass, job)?;
                } else {
                    self.jobs_of(pass, job).for_each(|job| self.run(pass, job));
                }
            }
            if !is_careful && tree.take_backlog()?.is_some() {
                return Ok(false);
            }
            if sample_index == 0 && picture.has_layers() {
                gpu.read(&workspace.paths, staging, rows.len() * width, |paths| {
                    picture.set_layers(first_pixel, paths)
                })?;
            }
            on_share(f64::from(sample_index + 1) / f64::from(plan.samples));
        }
        gpu.read(&workspace.pixels, staging, rows.len() * stride, |pixels| {
            picture.set_colors(rows.start, pixels.chunks(stride))
        })?;
        Ok(true)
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
            painted_corners: 4 * u32::from(self.has_colors),
            sun_corners: 4 * u32::from(self.plan.sunward.suns.varies()),
            inspection: self.plan.inspection,
            ..Job::default()
        }
    }

    fn jobs_of(&self, pass: Pass, job: Job) -> impl Iterator<Item = Job> {
        job.for_each_of(&self.plan.slices).take(if matches!(pass, Pass::Shadow) { usize::MAX } else { 1 })
    }

    fn run(&self, pass: Pass, job: Job) {
        self.gpu.write(&self.job, &job);
        self.kernels[pass as usize].run(self.gpu, self.workspace.size.with_y(job.rows));
    }

    /// Waits for a pass, and takes up the rays that pause, round after round, with the tiles that they ask for.
    pub fn run_to_the_end(&self, tree: &mut Quadtree<'_>, pass: Pass, job: Job) -> Result<()> {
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

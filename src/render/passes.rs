//! Runs the primary, shadow and shading passes over one band of rows at a time.

use std::ops::Range;

use glam::{DVec2, UVec2};
use wgpu::BufferUsages as Usage;

use super::picture::Picture;
use super::plan::Plan;
use super::sky::SkyTables;
use super::uniforms::{Frame, Job, PAUSE_BYTES, Path};
use crate::budget::Budget;
use crate::gpu::{Bound, Gpu, Kernel, Quadtree, shaders};
use crate::{Error, Result};

/// Of the budget, for a band's working buffers.
const BAND_SHARE: f64 = 0.125;
const FILM_BYTES: usize = 16;
/// With a path's copy for reading back.
const PIXEL_BYTES: usize = 2 * size_of::<Path>() + PAUSE_BYTES + FILM_BYTES + 4;

/// How much goes into one submission.
#[derive(Clone, Copy)]
pub(super) struct Pace {
    pub band_pixels: u32,
    /// Passes of a loop before a ray pauses. Few rays come near it.
    pub pass_budget: u32,
    /// How often rays that lack no tile are taken up before the picture fails.
    pub most_rounds: u32,
}

impl Pace {
    pub fn for_adapter(gpu: &Gpu) -> Self {
        // A discrete GPU wants a band that fills it. A weaker adapter wants one that it soon finishes.
        Self {
            band_pixels: if gpu.is_discrete() { 1 << 21 } else { 1 << 17 },
            pass_budget: 4096,
            most_rounds: 256,
        }
    }

    pub fn within(self, budget: Budget) -> Self {
        Self { band_pixels: self.band_pixels.min(budget.holds(BAND_SHARE, PIXEL_BYTES) as u32), ..self }
    }
}

pub(super) struct Kernels([Kernel; 3]);

impl Kernels {
    pub fn new(gpu: &Gpu) -> Self {
        let sources = [("primary", shaders::PRIMARY), ("shadow", shaders::SHADOW), ("shade", shaders::SHADE)];
        Self(sources.map(|(label, source)| Kernel::new(gpu, label, source, "main")))
    }
}

/// The kernels, bound to one picture's quadtree and working buffers.
pub(super) struct Passes<'a> {
    gpu: &'a Gpu,
    plan: &'a Plan,
    pace: Pace,
    primary: Bound,
    shadow: Bound,
    shade: Bound,
    job: wgpu::Buffer,
    paths: wgpu::Buffer,
    pixels: wgpu::Buffer,
    staging: wgpu::Buffer,
}

impl<'a> Passes<'a> {
    pub fn new(
        gpu: &'a Gpu,
        plan: &'a Plan,
        pace: Pace,
        kernels: &Kernels,
        sky: &SkyTables,
        tree: &Quadtree<'_>,
    ) -> Self {
        let count = (plan.frame.size.x * band_rows(plan, pace)) as usize;
        let readable = Usage::STORAGE | Usage::COPY_SRC;
        let frame = Frame { painted_corners: 4 * u32::from(tree.atlas.has_colors), ..plan.frame };
        let frame = gpu.buffer_of("frame", &[frame], Usage::UNIFORM);
        let bases = gpu.buffer_of("bases", &plan.bases, Usage::UNIFORM);
        let job = gpu.uniform::<Job>("job");
        let paths = gpu.buffer("paths", count * size_of::<Path>(), readable);
        let pauses = gpu.buffer("pauses", count * PAUSE_BYTES, Usage::STORAGE);
        let film = gpu.buffer("film", if plan.samples > 1 { count } else { 1 } * FILM_BYTES, Usage::STORAGE);
        let pixels = gpu.buffer("pixels", count * 4, readable);
        let staging = gpu.buffer("staging", count * size_of::<Path>(), Usage::MAP_READ | Usage::COPY_DST);

        let shared = [(0, &frame), (1, &job), (2, &tree.buffer), (3, &paths), (8, &tree.backlog)];
        let bind = |kernel: &Kernel, own: &[(u32, &wgpu::Buffer)], more| {
            let buffers =
                shared.iter().chain(own).map(|&(binding, buffer)| (binding, buffer.as_entire_binding()));
            kernel.bind(gpu, [buffers.collect(), vec![(4, tree.atlas.binding())], more].concat())
        };
        let Kernels([primary, shadow, shade]) = kernels;
        Self {
            primary: bind(primary, &[], vec![]),
            shadow: bind(shadow, &[(5, &bases), (6, &pauses)], vec![]),
            shade: bind(shade, &[(5, &bases), (17, &film), (18, &pixels)], sky.bindings()),
            gpu,
            plan,
            pace,
            job,
            paths,
            pixels,
            staging,
        }
    }

    /// Runs each kernel on no pixels, since some drivers compile a shader at its first use.
    pub fn warm_up(&self) {
        self.gpu.write(&self.job, &Job::default());
        [&self.primary, &self.shadow, &self.shade].iter().for_each(|kernel| kernel.run(self.gpu, UVec2::ONE));
    }

    /// `on_progress` hears what share of the picture is done.
    pub fn fill(
        &self,
        tree: &mut Quadtree<'_>,
        picture: &mut Picture,
        on_progress: &mut dyn FnMut(f64),
    ) -> Result<()> {
        let (height, band) = (self.plan.frame.size.y, band_rows(self.plan, self.pace));
        // With all tiles resident, pausing is rare. So passes first run with no wait to see whether rays are left.
        let mut is_careful = !tree.absent().is_empty();
        for first in (0..height).step_by(band as usize) {
            let rows = first..(first + band).min(height);
            let mut on_share =
                |share| on_progress((f64::from(first) + share * rows.len() as f64) / f64::from(height));
            while !self.fill_band(tree, picture, rows.clone(), is_careful, &mut on_share)? {
                is_careful = true;
            }
        }
        Ok(())
    }

    /// Returns whether all rays finished. If not, the band's part of `picture` is not to be trusted.
    fn fill_band(
        &self,
        tree: &mut Quadtree<'_>,
        picture: &mut Picture,
        rows: Range<u32>,
        is_careful: bool,
        on_share: &mut dyn FnMut(f64),
    ) -> Result<bool> {
        let Self { gpu, plan, .. } = *self;
        let (first_pixel, count) =
            ((rows.start * plan.frame.size.x) as usize, rows.len() * plan.frame.size.x as usize);
        for sample_index in 0..plan.samples {
            let job = Job {
                first_row: rows.start,
                rows: rows.len() as u32,
                jitter: jitter(sample_index).as_vec2(),
                sample_index,
                sample_count: plan.samples,
                pass_budget: self.pace.pass_budget,
                ..Job::default()
            };
            for (kernel, job) in self.steps(job) {
                if is_careful { self.run_to_the_end(tree, kernel, job)? } else { self.run(kernel, job) }
            }
            if !is_careful && tree.take_backlog()?.is_some() {
                return Ok(false);
            }
            if sample_index == 0 && picture.has_layers() {
                gpu.read(&self.paths, &self.staging, count, |paths| picture.set_layers(first_pixel, paths))?;
            }
            on_share(f64::from(sample_index + 1) / f64::from(plan.samples));
        }
        gpu.read(&self.pixels, &self.staging, count, |pixels| picture.set_colors(first_pixel, pixels))?;
        Ok(true)
    }

    /// The passes over one sample.
    fn steps(&self, job: Job) -> impl Iterator<Item = (&Bound, Job)> {
        let shadows = (0..).zip(&self.plan.slices).map(move |(slice_index, slice)| Job {
            slice_index,
            slice_bearing: slice.bearing.as_vec2(),
            slice_low: slice.low_slope as f32,
            slice_high: slice.high_slope as f32,
            slice_half: slice.tan_half_height as f32,
            slice_share: slice.share as f32,
            ..job
        });
        [(&self.primary, job)]
            .into_iter()
            .chain(shadows.map(|job| (&self.shadow, job)))
            .chain([(&self.shade, job)])
    }

    fn run(&self, kernel: &Bound, job: Job) {
        self.gpu.write(&self.job, &job);
        kernel.run(self.gpu, UVec2::new(self.plan.frame.size.x, job.rows));
    }

    /// Takes up the rays that pause, round after round, with the tiles that they ask for.
    fn run_to_the_end(&self, tree: &mut Quadtree<'_>, kernel: &Bound, mut job: Job) -> Result<()> {
        let mut idle_rounds = 0;
        while idle_rounds < self.pace.most_rounds {
            self.run(kernel, job);
            let Some(wanted) = tree.take_backlog()? else { return Ok(()) };
            idle_rounds += u32::from(wanted.is_empty());
            tree.load(wanted)?;
            job.round += 1;
        }
        let (first, last) = (job.first_row, job.first_row + job.rows - 1);
        Err(Error::Device(format!("some rays in rows {first} to {last} did not finish")))
    }
}

/// Whole workgroups of rows, where there is room for one.
fn band_rows(plan: &Plan, pace: Pace) -> u32 {
    let rows = (pace.band_pixels / plan.frame.size.x).max(1);
    (if rows < 8 { rows } else { rows / 8 * 8 }).min(plan.frame.size.y)
}

/// The R2 sequence, from the pixel's centre: evenly spread for any number of samples.
fn jitter(sample_index: u32) -> DVec2 {
    (0.5 + f64::from(sample_index) * DVec2::new(0.754_877_666_246_693, 0.569_840_290_998_053)).fract()
}

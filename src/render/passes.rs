//! Runs the primary, shadow and shading passes over one band of rows at a time.

use std::ops::Range;

use glam::{DVec2, UVec2};
use wgpu::BufferUsages as Usage;

use super::picture::Picture;
use super::plan::Plan;
use super::sky::SkyTables;
use super::uniforms::{Job, Path};
use crate::gpu::{Atlas, Bound, Gpu, Kernel, shaders};
use crate::residency::Node;
use crate::{Error, Result};

/// How much goes into one submission.
#[derive(Clone, Copy)]
pub(super) struct Pace {
    pub band_pixels: u32,
    /// Passes of a loop before a ray pauses. Few rays come near it.
    pub pass_budget: u32,
    /// How often a paused ray is taken up before the picture fails.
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
    has_unfinished_rays: wgpu::Buffer,
    staging: wgpu::Buffer,
}

impl<'a> Passes<'a> {
    pub fn new(
        gpu: &'a Gpu,
        plan: &'a Plan,
        pace: Pace,
        kernels: &Kernels,
        atlas: &Atlas,
        sky: &SkyTables,
        nodes: &[Node],
    ) -> Self {
        let count = (plan.frame.size.x * band_rows(plan, pace)) as usize;
        let readable = Usage::STORAGE | Usage::COPY_SRC;
        let frame = gpu.buffer_of("frame", &[plan.frame], Usage::UNIFORM);
        let bases = gpu.buffer_of("bases", &plan.bases, Usage::UNIFORM);
        let job = gpu.uniform::<Job>("job");
        let quadtree = gpu.buffer_of("quadtree", nodes, Usage::STORAGE);
        let paths = gpu.buffer("paths", count * size_of::<Path>(), readable);
        let film = gpu.buffer("film", if plan.samples > 1 { count * 16 } else { 16 }, Usage::STORAGE);
        let pixels = gpu.buffer("pixels", count * 4, readable);
        let has_unfinished_rays = gpu.buffer("unfinished rays", 4, readable | Usage::COPY_DST);
        let staging = gpu.buffer("staging", count * size_of::<Path>(), Usage::MAP_READ | Usage::COPY_DST);

        let shared = [(0, &frame), (1, &job), (2, &quadtree), (3, &paths)];
        let bind = |kernel: &Kernel, own: &[(u32, &wgpu::Buffer)], more| {
            let buffers =
                shared.iter().chain(own).map(|&(binding, buffer)| (binding, buffer.as_entire_binding()));
            kernel.bind(gpu, [buffers.collect(), vec![(4, atlas.binding())], more].concat())
        };
        let Kernels([primary, shadow, shade]) = kernels;
        Self {
            primary: bind(primary, &[(8, &has_unfinished_rays)], vec![]),
            shadow: bind(shadow, &[(5, &bases), (8, &has_unfinished_rays)], vec![]),
            shade: bind(shade, &[(5, &bases), (17, &film), (18, &pixels)], sky.bindings()),
            gpu,
            plan,
            pace,
            job,
            paths,
            pixels,
            has_unfinished_rays,
            staging,
        }
    }

    /// Runs each kernel on no pixels, since some drivers compile a shader at its first use.
    pub fn warm_up(&self) {
        self.gpu.write(&self.job, &Job::default());
        [&self.primary, &self.shadow, &self.shade].iter().for_each(|kernel| kernel.run(self.gpu, UVec2::ONE));
    }

    /// `on_progress` hears what share of the picture is done.
    pub fn fill(&self, picture: &mut Picture, on_progress: &mut dyn FnMut(f64)) -> Result<()> {
        let (height, band) = (self.plan.frame.size.y, band_rows(self.plan, self.pace));
        // Pausing is rare, so a band is tried in one round, with no wait to see whether rays are left.
        let mut rounds = 1;
        for first in (0..height).step_by(band as usize) {
            let rows = first..(first + band).min(height);
            let mut on_share =
                |share| on_progress((f64::from(first) + share * rows.len() as f64) / f64::from(height));
            while !self.fill_band(picture, rows.clone(), rounds, &mut on_share)? {
                if rounds >= self.pace.most_rounds {
                    return Err(Error::Device(format!(
                        "some rays in rows {} to {} did not finish",
                        rows.start,
                        rows.end - 1
                    )));
                }
                rounds *= 2;
            }
        }
        Ok(())
    }

    /// Returns whether all rays finished. If not, the band's part of `picture` is not to be trusted.
    fn fill_band(
        &self,
        picture: &mut Picture,
        rows: Range<u32>,
        round_count: u32,
        on_share: &mut dyn FnMut(f64),
    ) -> Result<bool> {
        let Self { gpu, plan, .. } = *self;
        let (first_pixel, count) =
            ((rows.start * plan.frame.size.x) as usize, rows.len() * plan.frame.size.x as usize);
        gpu.write(&self.has_unfinished_rays, &0u32);
        for sample_index in 0..plan.samples {
            self.trace_sample(Job {
                first_row: rows.start,
                rows: rows.len() as u32,
                jitter: jitter(sample_index).as_vec2(),
                sample_index,
                sample_count: plan.samples,
                pass_budget: self.pace.pass_budget,
                round_count,
                ..Job::default()
            });
            if sample_index == 0 && picture.has_layers() {
                gpu.read(&self.paths, &self.staging, count, |paths| picture.set_layers(first_pixel, paths))?;
            }
            if gpu.read(&self.has_unfinished_rays, &self.staging, 1, |flag: &[u32]| flag[0] != 0)? {
                return Ok(false);
            }
            on_share(f64::from(sample_index + 1) / f64::from(plan.samples));
        }
        gpu.read(&self.pixels, &self.staging, count, |pixels| picture.set_colors(first_pixel, pixels))?;
        Ok(true)
    }

    fn trace_sample(&self, job: Job) {
        let run = |kernel: &Bound, job: Job, rounds| {
            for round in 0..rounds {
                self.gpu.write(&self.job, &Job { round, ..job });
                kernel.run(self.gpu, UVec2::new(self.plan.frame.size.x, job.rows));
            }
        };
        run(&self.primary, job, job.round_count);
        for (slice_index, slice) in (0..).zip(&self.plan.slices) {
            let job = Job {
                slice_index,
                slice_bearing: slice.bearing.as_vec2(),
                slice_low: slice.low_slope as f32,
                slice_high: slice.high_slope as f32,
                slice_half: slice.tan_half_height as f32,
                slice_share: slice.share as f32,
                ..job
            };
            run(&self.shadow, job, job.round_count);
        }
        run(&self.shade, job, 1);
    }
}

/// Whole workgroups of rows.
fn band_rows(plan: &Plan, pace: Pace) -> u32 {
    ((pace.band_pixels / plan.frame.size.x / 8).max(1) * 8).min(plan.frame.size.y)
}

/// The R2 sequence, from the pixel's centre: evenly spread for any number of samples.
fn jitter(sample_index: u32) -> DVec2 {
    (0.5 + f64::from(sample_index) * DVec2::new(0.754_877_666_246_693, 0.569_840_290_998_053)).fract()
}

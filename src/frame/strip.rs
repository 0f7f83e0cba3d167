//! Records the commands for one strip of rows. A strip traces one sample at a time, and each sample in one or
//! more rounds.

use std::ops::Range;

use glam::Vec2;

use super::feedback::Feedback;
use super::workspace::{Workspace, WorkspaceLayout};
use super::{FrameDescriptor, FrameOutput, Pass, SunSampling, Tracer};
use crate::Result;
use crate::gpu::uniforms::Job;
use crate::gpu::{DeviceCommand, Readback};

/// A preview may fall back this many levels of the drape, which covers all of them.
const PREVIEW_FALLBACK_LEVELS: u32 = 40;
/// The fractional parts of its multiples are evenly spread, however many are taken.
const GOLDEN_RATIO: f64 = 1.618_033_988_749_895;

pub(super) struct Strip {
    /// The rows that the strip outputs.
    pub rows: Range<u32>,
    /// The rows that it traces, which include any apron for adaptive sampling.
    traced: Range<u32>,
    /// Whether it uses kernels that can pause. If not, all samples are recorded without waiting for feedback,
    /// which is then read together with the pixels.
    pub can_pause: bool,
    pub sample: u32,
    pub round: u32,
    /// Whether the G-buffer already held its hits, so that the primary pass is skipped.
    has_hits: bool,
    /// `None` once the strip's last commands are recorded.
    pub workspace: Option<Workspace>,
    /// The download in progress: the feedback of the latest round or, at the end, the feedback and the
    /// results.
    pub awaited: Option<Readback>,
}

/// The results of a strip. Each part is empty unless the frame asked for it.
pub(crate) struct StripOutput<'a> {
    pub rows: Range<u32>,
    width: usize,
    stride: usize,
    pixels: &'a [u8],
    layers: &'a [u8],
    light_sums: &'a [u8],
}

impl<'a> StripOutput<'a> {
    /// The pixels, row by row. Each is four bytes or, if `Features::is_deep`, four floats.
    pub fn pixels<T: bytemuck::Pod>(&self) -> impl Iterator<Item = &'a [[T; 4]]> + use<'a, T> {
        self.rows_of(self.pixels)
    }

    /// For each pixel, the distance to its hit, which is negative for a miss, and the sun's visibility.
    pub fn layers(&self) -> impl Iterator<Item = &'a [[f32; 2]]> + use<'a> {
        self.rows_of(self.layers)
    }

    /// For each pixel, the weighted sums of its samples' values of `Layer::Shade` and of `Layer::Light`, the
    /// sum of the weights, and an unused number.
    pub fn light_sums(&self) -> impl Iterator<Item = &'a [[f32; 4]]> + use<'a> {
        self.rows_of(self.light_sums)
    }

    fn rows_of<T: bytemuck::Pod>(&self, bytes: &'a [u8]) -> impl Iterator<Item = &'a [T]> + use<'a, T> {
        let width = self.width;
        bytemuck::cast_slice(bytes).chunks(self.stride).map(move |row| &row[..width])
    }
}

impl Strip {
    /// `max_pixels` is how large later strips may become, so that a new workspace can be sized for them.
    pub fn start(
        tracer: &mut Tracer,
        frame: &FrameDescriptor,
        rows: Range<u32>,
        can_pause: bool,
        max_pixels: usize,
    ) -> Result<Self> {
        let (size, apron) = (frame.uniforms.size, frame.sampling.apron_rows());
        let traced = rows.start.saturating_sub(apron)..(rows.end + apron).min(size.y);
        let pixels = traced.len() * frame.stride() as usize;
        let mut workspace = tracer.take_workspace(frame, can_pause, pixels, max_pixels)?;
        let has_hits = workspace.hits.take() == Some((frame.hits.id, traced.clone()));
        if let Some(starts) = frame.hits.given.as_ref().filter(|_| !has_hits) {
            let own = &starts[(traced.start * size.x) as usize..(traced.end * size.x) as usize];
            workspace.write_hits(tracer.queue.writer()?, own, size.x, frame.features.has_objects);
        }
        tracer.queue.push(DeviceCommand::Clear(workspace.feedback.clone()))?;
        let has_hits = has_hits && !frame.accumulates();
        Ok(Self {
            rows,
            traced,
            can_pause,
            sample: 0,
            round: 0,
            has_hits,
            workspace: Some(workspace),
            awaited: None,
        })
    }

    /// Records the strip's next round or, after its last sample, the download of its results.
    pub fn record(&mut self, tracer: &mut Tracer, frame: &FrameDescriptor) -> Result<()> {
        let Some(workspace) = self.workspace.take() else { return Ok(()) };
        let job = self.job(tracer, frame, &workspace);
        let run = |tracer: &mut Tracer, pass, job| {
            let dispatch = tracer.dispatch(frame, pass, self.can_pause, &workspace, job)?;
            tracer.queue.push(DeviceCommand::Dispatch(dispatch))
        };
        if self.sample == 0 && frame.has_beams(self.can_pause) && !self.is_sky(frame) {
            run(tracer, Pass::Beams, job)?;
        }
        if self.sample == frame.traced_samples() {
            if frame.keeps_layers {
                run(tracer, Pass::Layers, job)?;
            }
            if matches!(frame.output, FrameOutput::Sums(_)) {
                run(tracer, Pass::Sum, job)?;
            }
            return self.end(tracer, frame, workspace);
        }
        if (self.sample, self.round) == (1, 0) && frame.sampling.is_partial(1) {
            run(tracer, Pass::Adapt, job)?;
        }

        let stages = self.stages(frame, job);
        let uses_work_list =
            self.round > 0 || (frame.sampling.is_partial(self.sample) && !self.is_past_colors(frame));
        // Rounds after the first overwrite the work list, so a strip that can pause rebuilds it every time.
        if uses_work_list && (self.can_pause || frame.sampling.narrows_at(self.sample)) {
            tracer.queue.push(DeviceCommand::Clear(workspace.work_list_size.clone()))?;
            run(tracer, Pass::Compact, Job { stage: stages.len() as u32, ..job })?;
        }
        for (stage, (pass, job)) in (0..).zip(stages) {
            run(tracer, pass, Job { stage, uses_work_list: uses_work_list.into(), ..job })?;
        }
        if self.can_pause {
            self.awaited =
                Some(tracer.queue.download(&[(&workspace.feedback, Feedback::bytes_for(&frame.tree))])?);
            tracer.queue.push(DeviceCommand::Clear(workspace.feedback.clone()))?;
        } else {
            self.sample += 1;
        }
        self.workspace = Some(workspace);
        Ok(())
    }

    fn is_sky(&self, frame: &FrameDescriptor) -> bool {
        self.traced.end <= frame.sky_rows
    }

    /// Whether all shaded samples are done, and at most the layers' own sample remains.
    fn is_past_colors(&self, frame: &FrameDescriptor) -> bool {
        self.sample >= frame.sampling.max_samples()
    }

    fn job(&self, tracer: &Tracer, frame: &FrameDescriptor, workspace: &Workspace) -> Job {
        let jitter = match self.is_past_colors(frame) {
            true => Vec2::splat(0.5),
            false => frame.filter.warp(frame.sampling.position(self.sample)),
        };
        Job {
            first_row: self.traced.start,
            rows: self.traced.len() as u32,
            jitter,
            box_weight: frame.filter.box_weight(jitter),
            max_jitter: frame.max_jitter(),
            sample_phase: (f64::from(self.sample) * GOLDEN_RATIO).fract() as f32,
            sample_index: self.sample,
            sample_count: frame.sampling.for_filtering(),
            round: self.round,
            is_sky: self.is_sky(frame).into(),
            channel_words: workspace.capacity as u32,
            iteration_limit: tracer.limits.iterations,
            debug_view: frame.debug_view,
            fallback_levels: if frame.is_preview { PREVIEW_FALLBACK_LEVELS } else { 0 },
            ..Job::default()
        }
    }

    /// The dispatches of one round.
    fn stages(&self, frame: &FrameDescriptor, job: Job) -> Vec<(Pass, Job)> {
        let is_shaded = frame.is_shaded() && !self.is_past_colors(frame);
        if self.is_sky(frame) {
            return Vec::from_iter(is_shaded.then_some((Pass::Background, job)));
        }
        let job = Job { enlargement: if is_shaded { frame.enlargement } else { 0.0 }, ..job };
        let sun_sampling = if is_shaded { frame.sun_sampling } else { SunSampling::AllSlices };
        let shadow_jobs = sun_sampling.jobs(job, frame.sampling, &frame.slices);
        let mut stages = Vec::new();
        for &pass in frame.sample_passes(self.can_pause) {
            match pass {
                Pass::Primary if self.has_hits => {}
                Pass::Shadow | Pass::Fused => stages.extend(shadow_jobs.iter().map(|&job| (pass, job))),
                Pass::Drape | Pass::Shade if self.is_past_colors(frame) => {}
                Pass::Shade => stages.push((pass, shadow_jobs[0])),
                _ => stages.push((pass, job)),
            }
        }
        if is_shaded && frame.has_reflections() {
            let reflected = stages.iter().map(|&(pass, job)| (pass, Job { is_reflection: 1, ..job }));
            stages.extend(reflected.collect::<Vec<_>>());
        }
        stages
    }

    fn end(&mut self, tracer: &mut Tracer, frame: &FrameDescriptor, mut workspace: Workspace) -> Result<()> {
        if let FrameOutput::Texture(texture) = &frame.output {
            tracer.queue.push(DeviceCommand::CopyToTexture {
                from: workspace.pixels.clone(),
                first_pixel: (self.rows.start - self.traced.start) * frame.stride(),
                stride: frame.stride(),
                to: texture.clone(),
                rows: self.rows.clone(),
            })?;
        }
        let Workspace { pixels, layers, light_sums, feedback, .. } = &workspace;
        let [pixel_bytes, layer_bytes, light_bytes] = self.download_bytes(frame);
        let feedback = (feedback, Feedback::bytes_for(&frame.tree));
        let parts = [feedback, (pixels, pixel_bytes), (layers, layer_bytes), (light_sums, light_bytes)];
        self.awaited = Some(tracer.queue.download(&parts)?);
        // With several samples, the stored hits come from different positions in their pixels, and cannot be
        // reused.
        let keeps_hits = !frame.accumulates() && !self.is_sky(frame) && !frame.is_fused(self.can_pause);
        workspace.hits = keeps_hits.then(|| (frame.hits.id, self.traced.clone()));
        tracer.return_workspace(workspace);
        Ok(())
    }

    /// The bytes to download for the strip's pixels, its layers and its sums of light.
    fn download_bytes(&self, frame: &FrameDescriptor) -> [usize; 3] {
        let WorkspaceLayout { pixel_bytes, layer_bytes, light_bytes, .. } =
            WorkspaceLayout::of(frame, self.can_pause);
        let is_for_host = usize::from(matches!(frame.output, FrameOutput::Host));
        [is_for_host * pixel_bytes, layer_bytes, is_for_host * light_bytes]
            .map(|bytes| bytes * self.traced.len() * frame.stride() as usize)
    }

    /// Splits the strip's final download into its outputs. `bytes` is the part that follows the feedback.
    pub fn output<'a>(&self, frame: &FrameDescriptor, mut bytes: &'a [u8]) -> StripOutput<'a> {
        let [pixels, layers, light_sums] = self.download_bytes(frame).map(|len| {
            let (part, row_bytes) = (&bytes[..len], len / self.traced.len());
            bytes = &bytes[len..];
            &part[(self.rows.start - self.traced.start) as usize * row_bytes..][..self.rows.len() * row_bytes]
        });
        let (width, stride) = (frame.uniforms.size.x as usize, frame.stride() as usize);
        StripOutput { rows: self.rows.clone(), width, stride, pixels, layers, light_sums }
    }
}

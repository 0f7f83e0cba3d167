//! Records the commands for one strip of rows. A strip traces one sample at a time, and each sample in one or
//! more rounds.

use std::ops::Range;

use super::feedback::Feedback;
use super::workspace::{Workspace, WorkspaceLayout};
use super::{FrameDescriptor, FrameOutput, Pass, Tracer};
use crate::Result;
use crate::gpu::uniforms::Job;
use crate::gpu::{DeviceCommand, Readback};

/// A preview may fall back this many levels of the drape, which covers all of them.
const PREVIEW_FALLBACK_LEVELS: u32 = 40;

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

    /// For each pixel, the sum of its samples' values of `Layer::Shade`, and the number of samples in that
    /// sum.
    pub fn light_sums(&self) -> impl Iterator<Item = &'a [[f32; 2]]> + use<'a> {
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
        let has_hits = has_hits && frame.sampling.max_samples() == 1;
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
        let follows_first_sample = (self.sample, self.round) == (1, 0);
        if follows_first_sample && frame.keeps_layers {
            run(tracer, Pass::Layers, job)?;
        }
        if self.sample == frame.sampling.max_samples() {
            if matches!(frame.output, FrameOutput::Sums(_)) {
                run(tracer, Pass::Sum, job)?;
            }
            return self.end(tracer, frame, workspace);
        }
        if follows_first_sample && frame.sampling.is_partial(1) {
            run(tracer, Pass::Adapt, job)?;
        }

        let stages = self.stages(frame, job);
        let uses_work_list = self.round > 0 || frame.sampling.is_partial(self.sample);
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

    fn job(&self, tracer: &Tracer, frame: &FrameDescriptor, workspace: &Workspace) -> Job {
        Job {
            first_row: self.traced.start,
            rows: self.traced.len() as u32,
            jitter: frame.sampling.position(self.sample.min(frame.sampling.max_samples() - 1)),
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
        if self.is_sky(frame) {
            return Vec::from_iter(frame.is_shaded().then_some((Pass::Background, job)));
        }
        let mut stages = Vec::new();
        for &pass in frame.sample_passes(self.can_pause) {
            match pass {
                Pass::Primary if self.has_hits => {}
                Pass::Shadow | Pass::Fused => {
                    stages.extend((0..).zip(&frame.slices).map(|(n, slice)| (pass, job.for_slice(n, slice))))
                }
                _ => stages.push((pass, job)),
            }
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
        let keeps_hits =
            frame.sampling.max_samples() == 1 && !self.is_sky(frame) && !frame.is_fused(self.can_pause);
        workspace.hits = keeps_hits.then(|| (frame.hits.id, self.traced.clone()));
        tracer.return_workspace(workspace);
        Ok(())
    }

    /// The bytes to download for the strip's pixels, its layers and its shade.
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

//! Schedules the strips of one frame. A [`Run`] records commands a few strips ahead, and reads each strip's
//! feedback and results later.
//!
//! A strip normally uses kernels that cannot pause. They are faster, and the host need not wait between
//! samples. If a ray does not finish in them, the strip is traced again with kernels that can pause.
//!
//! Those kernels are also used if tiles are missing from the atlas or the frame has overlays, except in a
//! preview. Each round then needs the feedback of the round before. Two strips alternate, so that the device
//! works on one while the host loads tiles for the other.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Instant;

use super::descriptor::new_id;
use super::feedback::Feedback;
use super::strip::{Strip, StripOutput};
use super::{Costs, FrameDescriptor, Tracer};
use crate::gpu::Readback;
use crate::{Error, Result};

const STRIPS_IN_FLIGHT: usize = 2;
/// However slow the device, a smaller dispatch would be mostly overhead.
const MIN_STRIP_PIXELS: usize = 1 << 14;
/// A strip whose tiles do not fit in the atlas is cut down to no fewer rows than this.
const MIN_ROWS: u32 = 4;
/// The height of a workgroup in pixels.
const WORKGROUP_ROWS: u32 = 8;

/// A frame in progress.
pub(crate) struct Run {
    pub frame: FrameDescriptor,
    pub costs: Costs,
    id: u64,
    /// The ranges of rows that are not yet assigned to a strip.
    pending: Vec<Range<u32>>,
    /// The strips in progress. The one with the oldest readback comes first.
    strips: VecDeque<(Strip, RoundCounts)>,
    /// A limit on the rows of new strips, which is lowered when a strip's tiles overflow the atlas.
    max_rows: u32,
    /// Whether the frame's tiles have evicted each other. The run then traces one strip at a time.
    is_thrashing: bool,
    /// Whether a ray has run out of iterations in a kernel that cannot pause.
    has_long_rays: bool,
    /// The share of the ambient light that was traced ahead of the strips.
    light_share: f64,
    min_progress: f64,
}

/// Counts over the rounds of a strip's current sample.
#[derive(Default)]
struct RoundCounts {
    /// The rounds that left rays unfinished but requested nothing.
    idle: u32,
    tiles_uploaded: usize,
}

impl Run {
    pub fn new(frame: FrameDescriptor) -> Self {
        Self {
            pending: Vec::from_iter(std::iter::once(0..frame.uniforms.size.y)),
            costs: Costs { tiles: frame.tree.tiles(), ..Costs::default() },
            frame,
            id: new_id(),
            strips: VecDeque::new(),
            max_rows: u32::MAX,
            is_thrashing: false,
            has_long_rays: false,
            light_share: 0.0,
            min_progress: 0.0,
        }
    }

    pub fn is_finished(&self) -> bool {
        self.pending.is_empty() && self.strips.is_empty()
    }

    /// Whether all commands are recorded, so that the run only awaits results.
    pub fn is_recorded(&self) -> bool {
        self.pending.is_empty() && self.strips.iter().all(|(strip, _)| strip.workspace.is_none())
    }

    /// Whether `finish` would not have to wait for a run that is recorded, as of the queue's last poll.
    #[cfg(feature = "viewer")]
    pub fn can_finish(&self) -> bool {
        self.strips.iter().all(|(strip, _)| strip.awaited.as_ref().is_some_and(Readback::has_arrived))
    }

    /// The number of consecutive finished rows at the top of the frame.
    #[cfg(feature = "viewer")]
    pub fn finished_rows(&self) -> u32 {
        let unfinished = self.pending.iter().chain(self.strips.iter().map(|(strip, _)| &strip.rows));
        unfinished.map(|rows| rows.start).min().unwrap_or(self.frame.uniforms.size.y)
    }

    /// The share of the frame that is done. It never decreases, even if a strip is traced again.
    pub fn progress(&self) -> f64 {
        let steps = f64::from(self.frame.traced_samples() + 1);
        let of_strips = self
            .strips
            .iter()
            .map(|(strip, _)| strip.rows.len() as f64 * (1.0 - f64::from(strip.sample) / steps));
        let rows_left = of_strips.chain(self.pending.iter().map(|rows| rows.len() as f64)).sum::<f64>();
        let rows_share = 1.0 - rows_left / f64::from(self.frame.uniforms.size.y);
        self.min_progress.max(rows_share.midpoint(rows_share.max(self.light_share)))
    }

    /// Takes one step: records a round if it can, and otherwise collects a readback.
    pub fn advance(&mut self, tracer: &mut Tracer, take: &mut dyn FnMut(StripOutput<'_>)) -> Result<()> {
        if self.record(tracer)? { Ok(()) } else { self.collect(tracer, take) }
    }

    /// Runs the frame to its end, and passes each strip's output to `take`, in no fixed order.
    pub fn finish(&mut self, tracer: &mut Tracer, take: &mut dyn FnMut(StripOutput<'_>)) -> Result<()> {
        while !self.is_finished() {
            self.advance(tracer, take)?;
        }
        Ok(())
    }

    /// Records one step of the ambient light, or else one round of one strip. Returns false if nothing can be
    /// recorded before something is collected.
    pub fn record(&mut self, tracer: &mut Tracer) -> Result<bool> {
        self.min_progress = self.progress();
        let ready = self.strips.iter().position(|(strip, _)| strip.awaited.is_none());
        let max_strips = if self.is_thrashing { 1 } else { STRIPS_IN_FLIGHT };
        if ready.is_none() && (self.pending.is_empty() || self.strips.len() >= max_strips) {
            return Ok(false);
        }
        tracer.bind(self.id, &self.frame, &mut self.costs)?;
        if let Some(share) = tracer.advance_light(&self.frame)? {
            self.light_share = self.light_share.max(share);
            return Ok(true);
        }
        tracer.cache().has_long_rays |= self.has_long_rays;
        let (mut strip, rounds) = match ready.and_then(|index| self.strips.remove(index)) {
            Some(ready) => ready,
            None => (self.start_strip(tracer)?, RoundCounts::default()),
        };
        // Another frame has evicted tiles since this strip began.
        if !strip.can_pause && !self.frame.is_preview && !tracer.cache().is_complete() {
            self.requeue(tracer, strip);
            return Ok(true);
        }
        strip.record(tracer, &self.frame)?;
        self.strips.push_back((strip, rounds));
        Ok(true)
    }

    fn start_strip(&mut self, tracer: &mut Tracer) -> Result<Strip> {
        let (frame, started) = (&self.frame, Instant::now());
        let can_pause = tracer.must_pause(frame, false);
        if tracer.compile(frame, can_pause)? {
            tracer.queue.finish()?;
            self.costs.loading += started.elapsed();
        }
        let max_pixels = tracer.max_strip_pixels(frame, can_pause, STRIPS_IN_FLIGHT);
        let pixels_per_submission =
            (tracer.queue.workload_per_submission() as usize / frame.passes.len()).max(MIN_STRIP_PIXELS);
        let pixels = if frame.is_preview { max_pixels } else { pixels_per_submission.min(max_pixels) };

        let Range { start, end } = self.pending.pop().unwrap_or_default();
        let [above, below] = [start > 0, true].map(|has| u32::from(has) * frame.sampling.apron_rows());
        let fitting = (pixels as u32 / frame.stride()).min(self.max_rows.saturating_add(above + below));
        // Sky rows get a strip of their own, which casts no rays. A whole number of workgroups wastes no
        // lanes.
        let sky = frame.sky_rows.saturating_sub(start - above);
        let traced = if sky >= WORKGROUP_ROWS { fitting.min(sky) } else { fitting };
        let takes_rest = traced == fitting && start - above + traced >= end;
        let traced = if traced < WORKGROUP_ROWS || takes_rest {
            traced
        } else {
            traced / WORKGROUP_ROWS * WORKGROUP_ROWS
        };
        let below = if takes_rest && end == frame.uniforms.size.y { 0 } else { below };
        let rows = start..(start + traced.saturating_sub(above + below).max(1)).min(end);
        self.pending.extend((rows.end < end).then_some(rows.end..end));
        Strip::start(tracer, frame, rows, can_pause, max_pixels)
    }

    /// Waits for the oldest readback and acts on it. If its strip is finished, the output goes to `take`.
    pub fn collect(&mut self, tracer: &mut Tracer, take: &mut dyn FnMut(StripOutput<'_>)) -> Result<()> {
        self.min_progress = self.progress();
        let oldest = self.strips.iter().position(|(strip, _)| strip.awaited.is_some());
        let Some((mut strip, rounds)) = oldest.and_then(|index| self.strips.remove(index)) else {
            return Ok(());
        };
        let (frame, has_ended) = (&self.frame, strip.workspace.is_none());
        let readback: Readback = strip.awaited.take().expect("it was chosen for it");
        let feedback = tracer.queue.read(readback, |bytes| {
            let (feedback, results) = bytes.split_at(Feedback::bytes_for(&frame.tree));
            let feedback = Feedback::parse(feedback, &frame.tree);
            if has_ended && (!feedback.is_unfinished || frame.is_preview) {
                take(strip.output(frame, results));
            }
            feedback
        })?;
        if !has_ended {
            return self.plan_next_round(tracer, strip, rounds, feedback);
        }
        if frame.is_preview {
            tracer.load_requested(frame, feedback, &mut self.costs)?;
        } else if feedback.is_unfinished {
            self.has_long_rays = true;
            self.requeue(tracer, strip);
        } else {
            self.max_rows = self.max_rows.saturating_add(self.max_rows / 2);
        }
        Ok(())
    }

    /// Loads what a round requested, and moves the strip on to its next round or sample.
    fn plan_next_round(
        &mut self,
        tracer: &mut Tracer,
        mut strip: Strip,
        mut rounds: RoundCounts,
        feedback: Feedback,
    ) -> Result<()> {
        tracer.bind(self.id, &self.frame, &mut self.costs)?;
        let (is_unfinished, loaded_before) = (feedback.is_unfinished, self.costs.tiles_uploaded);
        rounds.idle += u32::from(is_unfinished && !feedback.has_requests());
        if rounds.idle >= tracer.limits.idle_rounds {
            let (first, last) = (strip.rows.start, strip.rows.end - 1);
            return Err(Error::Device(format!("some rays in rows {first} to {last} did not finish")));
        }
        self.is_thrashing |= tracer.load_requested(&self.frame, feedback, &mut self.costs)?;
        rounds.tiles_uploaded += self.costs.tiles_uploaded - loaded_before;

        // If the strip's tiles do not fit in the atlas, every sample would load them all again. A strip of
        // fewer rows needs fewer tiles.
        let overflows_atlas = rounds.tiles_uploaded > tracer.cache().capacity();
        if overflows_atlas
            && strip.sample + 2 < self.frame.sampling.max_samples()
            && strip.rows.len() as u32 > MIN_ROWS
        {
            self.max_rows = (strip.rows.len() as u32 / 4).max(MIN_ROWS);
            self.requeue(tracer, strip);
            return Ok(());
        }
        strip.round += 1;
        if !is_unfinished {
            (strip.sample, strip.round, rounds) = (strip.sample + 1, 0, RoundCounts::default());
        }
        self.strips.push_front((strip, rounds));
        Ok(())
    }

    /// Abandons a strip, and returns its rows to `pending` to be traced again.
    fn requeue(&mut self, tracer: &mut Tracer, strip: Strip) {
        strip.workspace.into_iter().for_each(|workspace| tracer.return_workspace(workspace));
        tracer.forget_hits();
        self.pending.push(strip.rows);
    }
}

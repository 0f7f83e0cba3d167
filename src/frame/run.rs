//! One frame on its way through the device. It records a few strips ahead, and reads their feedback and results late.
//!
//! With all tiles resident, a strip goes through kernels that cannot pause, which are quicker, and nothing waits for
//! it. Should a ray still not finish, the strip is traced again. Otherwise each round needs the feedback of the last,
//! and two strips take turns, so that the device has one while the host loads tiles for the other.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::{Duration, Instant};

use super::descriptor::new_id;
use super::feedback::Feedback;
use super::strip::{Strip, StripOutput};
use super::{FrameDescriptor, Tracer};
use crate::gpu::{Readback, Stopwatch};
use crate::{Error, Result};

const STRIPS_IN_FLIGHT: usize = 2;
/// However slow the device, a dispatch of less would mostly be overhead.
const LEAST_STRIP_PIXELS: usize = 1 << 14;
/// Of a strip whose tiles did not fit in the atlas.
const FEWEST_ROWS: u32 = 4;
/// A workgroup's.
const ROW_GROUP: u32 = 8;

pub(crate) struct Run {
    pub frame: FrameDescriptor,
    pub costs: Costs,
    id: u64,
    /// The rows that no strip has.
    pending: Vec<Range<u32>>,
    /// The one whose readback is oldest comes first.
    strips: VecDeque<(Strip, Rounds)>,
    most_rows: u32,
    /// Whether its tiles have evicted each other. Then it takes one strip at a time.
    is_thrashing: bool,
    has_long_rays: bool,
    least_progress: f64,
}

/// What a run has taken so far.
#[derive(Clone, Default)]
pub(crate) struct Costs {
    /// On the host, for tiles, pages and compiling.
    pub loading: Duration,
    /// In the quadtree.
    pub tiles: usize,
    pub tiles_loaded: usize,
    pub device: Stopwatch,
}

/// Of the sample that a strip is at.
#[derive(Default)]
struct Rounds {
    /// Those that requested nothing.
    idle: u32,
    tiles_loaded: usize,
}

impl Run {
    pub fn new(frame: FrameDescriptor) -> Self {
        Self {
            pending: Vec::from_iter(std::iter::once(0..frame.uniforms.size.y)),
            costs: Costs { tiles: frame.tree.tiles(), ..Costs::default() },
            frame,
            id: new_id(),
            strips: VecDeque::new(),
            most_rows: u32::MAX,
            is_thrashing: false,
            has_long_rays: false,
            least_progress: 0.0,
        }
    }

    pub fn is_finished(&self) -> bool {
        self.pending.is_empty() && self.strips.is_empty()
    }

    /// Whether it only awaits results.
    pub fn is_recorded(&self) -> bool {
        self.pending.is_empty() && self.strips.iter().all(|(strip, _)| strip.workspace.is_none())
    }

    /// Whether `collect` would not have to wait, as of the queue's last poll.
    #[cfg(feature = "viewer")]
    pub fn can_collect(&self) -> bool {
        self.strips.front().and_then(|(strip, _)| strip.awaited.as_ref()).is_some_and(Readback::has_arrived)
    }

    /// Whether `collect` would wait with nothing else for the device to do.
    #[cfg(feature = "viewer")]
    pub fn awaits_only_last_strip(&self) -> bool {
        self.is_recorded() && self.strips.len() == 1 && !self.can_collect()
    }

    /// From the top.
    #[cfg(feature = "viewer")]
    pub fn finished_rows(&self) -> u32 {
        let unfinished = self.pending.iter().chain(self.strips.iter().map(|(strip, _)| &strip.rows));
        unfinished.map(|rows| rows.start).min().unwrap_or(self.frame.uniforms.size.y)
    }

    /// From 0 to 1. It never goes back, though a strip be traced again.
    pub fn progress(&self) -> f64 {
        let steps = f64::from(self.frame.sampling.most() + 1);
        let of_strips = self
            .strips
            .iter()
            .map(|(strip, _)| strip.rows.len() as f64 * (1.0 - f64::from(strip.sample) / steps));
        let rows_left = of_strips.chain(self.pending.iter().map(|rows| rows.len() as f64)).sum::<f64>();
        self.least_progress.max(1.0 - rows_left / f64::from(self.frame.uniforms.size.y))
    }

    /// Records or else collects once.
    pub fn advance(&mut self, tracer: &mut Tracer, take: &mut dyn FnMut(StripOutput<'_>)) -> Result<()> {
        if self.record(tracer)? { Ok(()) } else { self.collect(tracer, take) }
    }

    /// Gives `take` all its strips, in no fixed order.
    pub fn finish(&mut self, tracer: &mut Tracer, take: &mut dyn FnMut(StripOutput<'_>)) -> Result<()> {
        while !self.is_finished() {
            self.advance(tracer, take)?;
        }
        Ok(())
    }

    /// Records one round of one strip. Returns false if nothing can be recorded before something is collected.
    pub fn record(&mut self, tracer: &mut Tracer) -> Result<bool> {
        self.least_progress = self.progress();
        let ready = self.strips.iter().position(|(strip, _)| strip.awaited.is_none());
        let most_strips = if self.is_thrashing { 1 } else { STRIPS_IN_FLIGHT };
        if ready.is_none() && (self.pending.is_empty() || self.strips.len() >= most_strips) {
            return Ok(false);
        }
        tracer.bind(self.id, &self.frame, &mut self.costs)?;
        tracer.cache().has_long_rays |= self.has_long_rays;
        let (mut strip, rounds) = match ready.and_then(|place| self.strips.remove(place)) {
            Some(ready) => ready,
            None => (self.start_strip(tracer)?, Rounds::default()),
        };
        // Another frame has evicted tiles since this strip began.
        if !strip.can_pause && !self.frame.is_preview && !tracer.cache().is_complete() {
            self.give_up(tracer, strip);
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
        let most_pixels = tracer.most_strip_pixels(frame, can_pause, STRIPS_IN_FLIGHT);
        let timely =
            (tracer.queue.load_per_submission() as usize / frame.passes.len()).max(LEAST_STRIP_PIXELS);
        let pixels = if frame.is_preview { most_pixels } else { timely.min(most_pixels) };

        let Range { start, end } = self.pending.pop().unwrap_or_default();
        let [above, below] = [start > 0, true].map(|has| u32::from(has) * frame.sampling.apron_rows());
        let fitting = (pixels as u32 / frame.stride()).min(self.most_rows.saturating_add(above + below));
        // Sky is a strip of its own, since that casts no rays. Whole workgroups of rows waste no lanes.
        let sky = frame.sky_rows.saturating_sub(start - above);
        let traced = if sky >= ROW_GROUP { fitting.min(sky) } else { fitting };
        let takes_rest = traced == fitting && start - above + traced >= end;
        let traced = if traced < ROW_GROUP || takes_rest { traced } else { traced / ROW_GROUP * ROW_GROUP };
        let below = if takes_rest && end == frame.uniforms.size.y { 0 } else { below };
        let rows = start..(start + traced.saturating_sub(above + below).max(1)).min(end);
        self.pending.extend((rows.end < end).then_some(rows.end..end));
        Strip::start(tracer, frame, rows, can_pause, most_pixels)
    }

    /// Waits for the oldest readback, and acts on it. `take` gets the strip if it is finished.
    pub fn collect(&mut self, tracer: &mut Tracer, take: &mut dyn FnMut(StripOutput<'_>)) -> Result<()> {
        self.least_progress = self.progress();
        let oldest = self.strips.iter().position(|(strip, _)| strip.awaited.is_some());
        let Some((mut strip, rounds)) = oldest.and_then(|place| self.strips.remove(place)) else {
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
            tracer.serve(frame, feedback, &mut self.costs)?;
        } else if feedback.is_unfinished {
            self.has_long_rays = true;
            self.give_up(tracer, strip);
        } else {
            self.most_rows = self.most_rows.saturating_add(self.most_rows / 2);
        }
        Ok(())
    }

    fn plan_next_round(
        &mut self,
        tracer: &mut Tracer,
        mut strip: Strip,
        mut rounds: Rounds,
        feedback: Feedback,
    ) -> Result<()> {
        tracer.bind(self.id, &self.frame, &mut self.costs)?;
        let (is_unfinished, loaded_before) = (feedback.is_unfinished, self.costs.tiles_loaded);
        rounds.idle += u32::from(is_unfinished && !feedback.has_requests());
        if rounds.idle >= tracer.limits.idle_rounds {
            let (first, last) = (strip.rows.start, strip.rows.end - 1);
            return Err(Error::Device(format!("some rays in rows {first} to {last} did not finish")));
        }
        self.is_thrashing |= tracer.serve(&self.frame, feedback, &mut self.costs)?;
        rounds.tiles_loaded += self.costs.tiles_loaded - loaded_before;

        // If its tiles do not fit in the atlas, every sample would load them all again. Fewer rows need fewer.
        let is_crowded = rounds.tiles_loaded > tracer.cache().capacity();
        if is_crowded
            && strip.sample + 2 < self.frame.sampling.most()
            && strip.rows.len() as u32 > FEWEST_ROWS
        {
            self.most_rows = (strip.rows.len() as u32 / 4).max(FEWEST_ROWS);
            self.give_up(tracer, strip);
            return Ok(());
        }
        strip.round += 1;
        if !is_unfinished {
            (strip.sample, strip.round, rounds) = (strip.sample + 1, 0, Rounds::default());
        }
        self.strips.push_front((strip, rounds));
        Ok(())
    }

    /// Leaves a strip's rows to be traced again.
    fn give_up(&mut self, tracer: &mut Tracer, strip: Strip) {
        strip.workspace.into_iter().for_each(|workspace| tracer.return_workspace(workspace));
        tracer.forget_hits();
        self.pending.push(strip.rows);
    }
}

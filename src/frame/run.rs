//! One frame on its way through the device. It records a few bands ahead, and reads their feedback and results late.
//!
//! With all tiles resident, a band goes through kernels that cannot pause, which are quicker, and nothing waits for
//! it. Should a ray still not finish, the band is traced again. Otherwise each round needs the feedback of the last,
//! and two bands take turns, so that the device has one while the host loads tiles for the other.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::{Duration, Instant};

use super::band::{Band, BandOutput};
use super::descriptor::new_id;
use super::feedback::Feedback;
use super::{FrameDescriptor, Tracer};
use crate::gpu::{Readback, Stopwatch};
use crate::{Error, Result};

const BANDS_IN_FLIGHT: usize = 2;
/// However slow the device, a dispatch of less would mostly be overhead.
const LEAST_BAND_PIXELS: usize = 1 << 14;
/// Of a band whose tiles did not fit in the atlas.
const FEWEST_ROWS: u32 = 4;
/// A workgroup's.
const ROW_GROUP: u32 = 8;

pub(crate) struct Run {
    pub frame: FrameDescriptor,
    pub costs: Costs,
    id: u64,
    /// The rows that no band has.
    pending: Vec<Range<u32>>,
    /// The one whose readback is oldest comes first.
    bands: VecDeque<(Band, Rounds)>,
    most_rows: u32,
    /// Whether its tiles have evicted each other. Then it takes one band at a time.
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

/// Of the sample that a band is at.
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
            bands: VecDeque::new(),
            most_rows: u32::MAX,
            is_thrashing: false,
            has_long_rays: false,
            least_progress: 0.0,
        }
    }

    pub fn is_finished(&self) -> bool {
        self.pending.is_empty() && self.bands.is_empty()
    }

    /// Whether it only awaits results.
    pub fn is_recorded(&self) -> bool {
        self.pending.is_empty() && self.bands.iter().all(|(band, _)| band.workspace.is_none())
    }

    /// Whether `collect` would not have to wait, as of the queue's last poll.
    #[cfg(feature = "viewer")]
    pub fn can_collect(&self) -> bool {
        self.bands.front().and_then(|(band, _)| band.awaited.as_ref()).is_some_and(Readback::has_arrived)
    }

    /// Whether `collect` would wait with nothing else for the device to do.
    #[cfg(feature = "viewer")]
    pub fn awaits_only_last_band(&self) -> bool {
        self.is_recorded() && self.bands.len() == 1 && !self.can_collect()
    }

    /// From the top.
    #[cfg(feature = "viewer")]
    pub fn finished_rows(&self) -> u32 {
        let unfinished = self.pending.iter().chain(self.bands.iter().map(|(band, _)| &band.rows));
        unfinished.map(|rows| rows.start).min().unwrap_or(self.frame.uniforms.size.y)
    }

    /// From 0 to 1. It never goes back, though a band be traced again.
    pub fn progress(&self) -> f64 {
        let steps = f64::from(self.frame.sampling.most() + 1);
        let of_bands = self
            .bands
            .iter()
            .map(|(band, _)| band.rows.len() as f64 * (1.0 - f64::from(band.sample) / steps));
        let rows_left = of_bands.chain(self.pending.iter().map(|rows| rows.len() as f64)).sum::<f64>();
        self.least_progress.max(1.0 - rows_left / f64::from(self.frame.uniforms.size.y))
    }

    /// Records or else collects once.
    pub fn advance(&mut self, tracer: &mut Tracer, take: &mut dyn FnMut(BandOutput<'_>)) -> Result<()> {
        if self.record(tracer)? { Ok(()) } else { self.collect(tracer, take) }
    }

    /// Gives `take` all its bands, in no fixed order.
    pub fn finish(&mut self, tracer: &mut Tracer, take: &mut dyn FnMut(BandOutput<'_>)) -> Result<()> {
        while !self.is_finished() {
            self.advance(tracer, take)?;
        }
        Ok(())
    }

    /// Records one round of one band. Returns false if nothing can be recorded before something is collected.
    pub fn record(&mut self, tracer: &mut Tracer) -> Result<bool> {
        self.least_progress = self.progress();
        let ready = self.bands.iter().position(|(band, _)| band.awaited.is_none());
        let most_bands = if self.is_thrashing { 1 } else { BANDS_IN_FLIGHT };
        if ready.is_none() && (self.pending.is_empty() || self.bands.len() >= most_bands) {
            return Ok(false);
        }
        tracer.bind(self.id, &self.frame, &mut self.costs)?;
        tracer.cache().has_long_rays |= self.has_long_rays;
        let (mut band, rounds) = match ready.and_then(|place| self.bands.remove(place)) {
            Some(ready) => ready,
            None => (self.start_band(tracer)?, Rounds::default()),
        };
        // Another frame has evicted tiles since this band began.
        if !band.can_pause && !self.frame.is_preview && !tracer.cache().is_complete() {
            self.give_up(tracer, band);
            return Ok(true);
        }
        band.record(tracer, &self.frame)?;
        self.bands.push_back((band, rounds));
        Ok(true)
    }

    fn start_band(&mut self, tracer: &mut Tracer) -> Result<Band> {
        let (frame, started) = (&self.frame, Instant::now());
        let can_pause = tracer.must_pause(frame, false);
        if tracer.compile(frame, can_pause)? {
            tracer.queue.finish()?;
            self.costs.loading += started.elapsed();
        }
        let most_pixels = tracer.most_band_pixels(frame, can_pause, BANDS_IN_FLIGHT);
        let timely =
            (tracer.queue.load_per_submission() as usize / frame.passes.len()).max(LEAST_BAND_PIXELS);
        let pixels = if frame.is_preview { most_pixels } else { timely.min(most_pixels) };

        let Range { start, end } = self.pending.pop().unwrap_or_default();
        let [above, below] = [start > 0, true].map(|has| u32::from(has) * frame.sampling.apron_rows());
        let fitting = (pixels as u32 / frame.stride()).min(self.most_rows.saturating_add(above + below));
        // Sky is a band of its own, since that casts no rays. Whole workgroups of rows waste no lanes.
        let sky = frame.sky_rows.saturating_sub(start - above);
        let traced = if sky >= ROW_GROUP { fitting.min(sky) } else { fitting };
        let takes_rest = traced == fitting && start - above + traced >= end;
        let traced = if traced < ROW_GROUP || takes_rest { traced } else { traced / ROW_GROUP * ROW_GROUP };
        let below = if takes_rest && end == frame.uniforms.size.y { 0 } else { below };
        let rows = start..(start + traced.saturating_sub(above + below).max(1)).min(end);
        self.pending.extend((rows.end < end).then_some(rows.end..end));
        Band::start(tracer, frame, rows, can_pause, most_pixels)
    }

    /// Waits for the oldest readback, and acts on it. `take` gets the band if it is finished.
    pub fn collect(&mut self, tracer: &mut Tracer, take: &mut dyn FnMut(BandOutput<'_>)) -> Result<()> {
        self.least_progress = self.progress();
        let oldest = self.bands.iter().position(|(band, _)| band.awaited.is_some());
        let Some((mut band, rounds)) = oldest.and_then(|place| self.bands.remove(place)) else {
            return Ok(());
        };
        let (frame, has_ended) = (&self.frame, band.workspace.is_none());
        let readback: Readback = band.awaited.take().expect("it was chosen for it");
        let feedback = tracer.queue.read(readback, |bytes| {
            let (feedback, results) = bytes.split_at(Feedback::bytes_for(&frame.tree));
            let feedback = Feedback::parse(feedback, &frame.tree);
            if has_ended && (!feedback.is_unfinished || frame.is_preview) {
                take(band.output(frame, results));
            }
            feedback
        })?;
        if !has_ended {
            return self.plan_next_round(tracer, band, rounds, feedback);
        }
        if frame.is_preview {
            tracer.serve(frame, feedback, &mut self.costs)?;
        } else if feedback.is_unfinished {
            self.has_long_rays = true;
            self.give_up(tracer, band);
        } else {
            self.most_rows = self.most_rows.saturating_add(self.most_rows / 2);
        }
        Ok(())
    }

    fn plan_next_round(
        &mut self,
        tracer: &mut Tracer,
        mut band: Band,
        mut rounds: Rounds,
        feedback: Feedback,
    ) -> Result<()> {
        tracer.bind(self.id, &self.frame, &mut self.costs)?;
        let (is_unfinished, loaded_before) = (feedback.is_unfinished, self.costs.tiles_loaded);
        rounds.idle += u32::from(is_unfinished && !feedback.has_requests());
        if rounds.idle >= tracer.limits.idle_rounds {
            let (first, last) = (band.rows.start, band.rows.end - 1);
            return Err(Error::Device(format!("some rays in rows {first} to {last} did not finish")));
        }
        self.is_thrashing |= tracer.serve(&self.frame, feedback, &mut self.costs)?;
        rounds.tiles_loaded += self.costs.tiles_loaded - loaded_before;

        // If its tiles do not fit in the atlas, every sample would load them all again. Fewer rows need fewer.
        let is_crowded = rounds.tiles_loaded > tracer.cache().capacity();
        if is_crowded && band.sample + 2 < self.frame.sampling.most() && band.rows.len() as u32 > FEWEST_ROWS
        {
            self.most_rows = (band.rows.len() as u32 / 4).max(FEWEST_ROWS);
            self.give_up(tracer, band);
            return Ok(());
        }
        band.round += 1;
        if !is_unfinished {
            (band.sample, band.round, rounds) = (band.sample + 1, 0, Rounds::default());
        }
        self.bands.push_front((band, rounds));
        Ok(())
    }

    /// Leaves a band's rows to be traced again.
    fn give_up(&mut self, tracer: &mut Tracer, band: Band) {
        band.workspace.into_iter().for_each(|workspace| tracer.return_workspace(workspace));
        tracer.forget_hits();
        self.pending.push(band.rows);
    }
}

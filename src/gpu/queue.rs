//! Batches commands into submissions of a target duration, and keeps a few submissions in flight.
//!
//! The host normally waits only for an older submission while newer ones run. It leaves the device idle only
//! when it needs a result and has nothing more to submit.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use super::commands::{self, DeviceCommand, JOB_STRIDE, dispatches};
use super::timing::{CostModel, Stopwatch, Timestamps};
use super::{Device, Resource};
use crate::{Error, Result};

/// Windows resets a device that spends 2 s in one submission. This target leaves room for a prediction that
/// is far off.
const DEFAULT_SUBMISSION_TIME: Duration = Duration::from_millis(50);
/// The limit on submissions in flight. It also bounds the staging memory of uploads.
const MAX_IN_FLIGHT: usize = 3;
const MAX_DISPATCHES: usize = 128;
const MAX_SPARE_BUFFERS: usize = 8;
/// Without timestamps, the measured time of a submission that the host did not wait for is only an upper
/// bound. Unless that bound is long, the submission is assumed to have taken this share of its predicted
/// time. So submissions grow until the host has to wait for them.
const UNOBSERVED_SHARE: f64 = 0.8;

pub(crate) struct Queue {
    pub device: Device,
    /// The target duration of a submission.
    pub submission_time: Duration,
    /// Whether to time each dispatch even without timestamps, by waiting for it.
    pub times_each_dispatch: bool,
    recorded: Vec<DeviceCommand>,
    stopwatch: Stopwatch,
    in_flight: VecDeque<Submission>,
    jobs: wgpu::Buffer,
    timestamps: Option<Timestamps>,
    cost: CostModel,
    last_end: Instant,
    /// Readback buffers that can be reused.
    spare_buffers: Vec<wgpu::Buffer>,
    /// How often the host has waited for the newest submission, and so left the device idle.
    #[cfg(test)]
    pub drains: usize,
    #[cfg(test)]
    pub max_dispatches_submitted: usize,
}

struct Submission {
    index: wgpu::SubmissionIndex,
    started: Instant,
    /// When the host learned that the submission was done.
    ended: Arc<OnceLock<Instant>>,
    stopwatch: Stopwatch,
    names: Vec<&'static str>,
    /// The total workload of its typical dispatches.
    workload: u64,
    timestamps: Option<Readback>,
}

/// A download from the device that may still be in progress.
pub(crate) struct Readback {
    buffer: wgpu::Buffer,
    bytes: u64,
    mapped: Arc<OnceLock<Result<(), wgpu::BufferAsyncError>>>,
}

impl Readback {
    /// Must be called after the submission that fills `buffer`.
    fn new(buffer: wgpu::Buffer, bytes: u64) -> Self {
        let readback = Self { buffer, bytes, mapped: Arc::default() };
        let mapped = readback.mapped.clone();
        readback.buffer.map_async(wgpu::MapMode::Read, ..bytes, move |outcome| drop(mapped.set(outcome)));
        readback
    }

    /// Whether the data had arrived by the last poll.
    pub fn has_arrived(&self) -> bool {
        self.mapped.get().is_some()
    }
}

impl Queue {
    pub fn new(device: Device) -> Result<Self> {
        Ok(Self {
            submission_time: DEFAULT_SUBMISSION_TIME,
            times_each_dispatch: false,
            recorded: Vec::new(),
            stopwatch: Stopwatch::default(),
            in_flight: VecDeque::new(),
            jobs: device.storage_buffer("jobs", MAX_DISPATCHES * JOB_STRIDE)?,
            timestamps: Timestamps::new(&device, MAX_DISPATCHES)?,
            cost: CostModel::UNMEASURED,
            last_end: Instant::now(),
            spare_buffers: Vec::new(),
            #[cfg(test)]
            drains: 0,
            #[cfg(test)]
            max_dispatches_submitted: 0,
            device,
        })
    }

    pub fn jobs(&self) -> Resource {
        Resource::Buffer(self.jobs.clone())
    }

    pub fn has_timestamps(&self) -> bool {
        self.timestamps.is_some()
    }

    /// The workload that fills one submission.
    pub fn workload_per_submission(&self) -> u64 {
        self.cost.workload_for(self.submission_time)
    }

    /// Later commands are timed on `stopwatch`.
    pub fn time_with(&mut self, stopwatch: &Stopwatch) -> Result<()> {
        self.flush().map(|()| self.stopwatch = stopwatch.clone())
    }

    /// Records a command. If a dispatch would overfill the current submission, that is submitted first.
    pub fn push(&mut self, command: DeviceCommand) -> Result<()> {
        let DeviceCommand::Dispatch(next) = &command else {
            self.recorded.push(command);
            return Ok(());
        };
        let workload: u64 = dispatches(&self.recorded).map(|dispatch| u64::from(dispatch.workload)).sum();
        let is_full = workload > 0 && workload + u64::from(next.workload) > self.workload_per_submission();
        if is_full || dispatches(&self.recorded).count() == MAX_DISPATCHES {
            self.flush()?;
        }
        let is_alone = self.times_each_dispatch && self.timestamps.is_none();
        if is_alone {
            self.finish()?;
        }
        self.recorded.push(command);
        if is_alone { self.finish() } else { Ok(()) }
    }

    /// Flushes the recorded commands and returns the device, so that the caller's writes come after those
    /// commands.
    pub fn writer(&mut self) -> Result<&Device> {
        self.flush().map(|()| &self.device)
    }

    /// Submits the recorded commands, and starts to download the first bytes of each buffer in `parts`,
    /// concatenated.
    pub fn download(&mut self, parts: &[(&wgpu::Buffer, usize)]) -> Result<Readback> {
        let (to, mut offset) = (self.readback_buffer(parts.iter().map(|part| part.1).sum())?, 0);
        for &(from, bytes) in parts.iter().filter(|part| part.1 > 0) {
            self.recorded.push(DeviceCommand::Copy {
                from: from.clone(),
                bytes: bytes as u64,
                to: to.clone(),
                offset,
            });
            offset += bytes as u64;
        }
        self.submit().map(|()| Readback::new(to, offset))
    }

    /// Waits for a download, and passes its bytes to `take`.
    pub fn read<T>(&mut self, readback: Readback, take: impl FnOnce(&[u8]) -> T) -> Result<T> {
        self.poll()?;
        while !readback.has_arrived() {
            self.wait_for_oldest()?;
        }
        self.poll()?;
        self.read_mapped(readback, take)
    }

    /// Submits any commands that are recorded.
    pub fn flush(&mut self) -> Result<()> {
        if self.recorded.is_empty() { Ok(()) } else { self.submit() }
    }

    /// Submits the pending writes and any recorded commands. If too many submissions are then in flight, it
    /// waits for the oldest.
    pub fn submit(&mut self) -> Result<()> {
        let commands = std::mem::take(&mut self.recorded);
        let names: Vec<_> = dispatches(&commands).map(|dispatch| dispatch.name).collect();
        #[cfg(test)]
        {
            self.max_dispatches_submitted = self.max_dispatches_submitted.max(names.len());
        }
        let timestamp_bytes = names.len() * Timestamps::DISPATCH_BYTES;
        let is_timed = self.timestamps.is_some() && !names.is_empty();
        let times = is_timed.then(|| self.readback_buffer(timestamp_bytes)).transpose()?;

        self.device.write(&self.jobs, &commands::jobs_of(&commands));
        let mut encoder = self.device.raw.create_command_encoder(&Default::default());
        commands::encode(&commands, self.timestamps.as_ref().map(|all| &all.queries), &mut encoder);
        if let Some((timestamps, buffer)) = self.timestamps.as_ref().zip(times.as_ref()) {
            timestamps.copy_to(buffer, names.len(), &mut encoder);
        }
        let (encoded, ended) = (encoder.finish(), Arc::new(OnceLock::new()));
        let on_end = ended.clone();
        encoded.on_submitted_work_done(move || _ = on_end.set(Instant::now()));
        let index = self.device.queue.submit([encoded]);
        self.device.check()?;

        let typical = dispatches(&commands).filter(|dispatch| dispatch.is_typical);
        self.in_flight.push_back(Submission {
            index,
            started: Instant::now(),
            ended,
            stopwatch: self.stopwatch.clone(),
            names,
            workload: typical.map(|dispatch| u64::from(dispatch.workload)).sum(),
            timestamps: times.map(|buffer| Readback::new(buffer, timestamp_bytes as u64)),
        });
        self.poll()?;
        if self.in_flight.len() > MAX_IN_FLIGHT { self.wait_for_oldest() } else { Ok(()) }
    }

    /// Submits the recorded commands, and waits for all submissions.
    pub fn finish(&mut self) -> Result<()> {
        self.flush()?;
        self.poll()?;
        while !self.in_flight.is_empty() {
            self.wait_for_oldest()?;
        }
        Ok(())
    }

    /// Retires the submissions that are done, without waiting.
    pub fn poll(&mut self) -> Result<()> {
        self.device.poll(wgpu::PollType::Poll)?;
        while let Some(done) = self.in_flight.pop_front_if(|oldest| oldest.is_done()) {
            self.retire(done, false)?;
        }
        Ok(())
    }

    fn wait_for_oldest(&mut self) -> Result<()> {
        let Some(oldest) = self.in_flight.pop_front() else {
            // Another thread's poll is still running the callbacks.
            std::thread::yield_now();
            return self.poll();
        };
        let was_running = !oldest.is_done();
        #[cfg(test)]
        {
            self.drains += usize::from(was_running && self.in_flight.is_empty());
        }
        while !oldest.is_done() {
            self.device
                .poll(wgpu::PollType::Wait { submission_index: Some(oldest.index.clone()), timeout: None })?;
        }
        self.retire(oldest, was_running)
    }

    /// Records the time of a finished submission, and updates the cost model.
    fn retire(&mut self, submission: Submission, was_awaited: bool) -> Result<()> {
        let Submission { started, ended, stopwatch, names, workload, timestamps, .. } = submission;
        let ended = ended.get().copied().unwrap_or(started);
        let mut elapsed =
            ended.saturating_duration_since(started.max(std::mem::replace(&mut self.last_end, ended)));
        if let Some(readback) = timestamps {
            let tick_ns = self.device.queue.get_timestamp_period();
            let durations = self.read_mapped(readback, |bytes| Timestamps::durations(bytes, tick_ns))?;
            names.iter().zip(&durations).for_each(|(name, &elapsed)| stopwatch.add(name, elapsed));
            elapsed = durations.iter().sum();
        } else if let Some(&first) = names.first() {
            if !was_awaited && !self.times_each_dispatch && elapsed < 2 * self.submission_time {
                elapsed = elapsed.min(self.cost.time_for(workload).mul_f64(UNOBSERVED_SHARE));
            }
            stopwatch.add(if self.times_each_dispatch { first } else { "all passes" }, elapsed);
        }
        self.cost.learn(workload, elapsed);
        Ok(())
    }

    fn readback_buffer(&mut self, bytes: usize) -> Result<wgpu::Buffer> {
        let size = bytes.next_power_of_two().max(MAX_DISPATCHES * Timestamps::DISPATCH_BYTES);
        match self.spare_buffers.iter().position(|spare| spare.size() == size as u64) {
            Some(index) => Ok(self.spare_buffers.remove(index)),
            None => self.device.buffer("readback", size, wgpu::BufferUsages::MAP_READ),
        }
    }

    fn read_mapped<T>(
        &mut self,
        Readback { buffer, bytes, .. }: Readback,
        take: impl FnOnce(&[u8]) -> T,
    ) -> Result<T> {
        // A mapping that failed shows as an error here.
        let view = buffer.get_mapped_range(..bytes).map_err(|error| Error::Device(error.to_string()))?;
        let taken = take(&view);
        drop(view);
        buffer.unmap();
        self.spare_buffers.push(buffer);
        self.spare_buffers.drain(..self.spare_buffers.len().saturating_sub(MAX_SPARE_BUFFERS));
        Ok(taken)
    }
}

impl Submission {
    fn is_done(&self) -> bool {
        self.ended.get().is_some() && self.timestamps.as_ref().is_none_or(Readback::has_arrived)
    }
}

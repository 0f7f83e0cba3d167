//! Measures and predicts the device's time, with timestamp queries if it has them and otherwise with the
//! host's clock.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::{Device, Dispatch};
use crate::{Result, lock};

/// The time of a smaller workload is mostly overhead, and says nothing about the time per pixel.
const MIN_MEASURED_WORKLOAD: u64 = 1 << 14;
/// Until something is measured, the device is assumed to be as slow as a CPU with two cores.
const INITIAL_SECONDS_PER_PIXEL: f64 = 2e-7;
/// One measurement may lower the estimate by this factor at most. Sky is much cheaper than the ground below
/// it, so one quick submission must not make the next ones huge.
const MAX_SPEEDUP: f64 = 4.0;

/// Sums the device's time for each name of a dispatch. Clones share the sums.
#[derive(Clone, Default)]
pub(crate) struct Stopwatch(Arc<Mutex<Vec<(&'static str, Duration)>>>);

impl Stopwatch {
    pub(super) fn add(&self, name: &'static str, elapsed: Duration) {
        let mut times = lock(&self.0);
        match times.iter_mut().find(|(known, _)| *known == name) {
            Some((_, sum)) => *sum += elapsed,
            None if name == Dispatch::UNTIMED => {}
            None => times.push((name, elapsed)),
        }
    }

    /// The sums, in the order in which their dispatches first ran.
    pub fn times(&self) -> Vec<(&'static str, Duration)> {
        lock(&self.0).clone()
    }

    pub fn total(&self) -> Duration {
        lock(&self.0).iter().map(|&(_, elapsed)| elapsed).sum()
    }
}

/// Predicts a dispatch's time from its workload.
pub(super) struct CostModel {
    seconds_per_pixel: f64,
}

impl CostModel {
    pub const UNMEASURED: Self = Self { seconds_per_pixel: INITIAL_SECONDS_PER_PIXEL };

    pub fn time_for(&self, workload: u64) -> Duration {
        Duration::from_secs_f64(workload as f64 * self.seconds_per_pixel)
    }

    pub fn workload_for(&self, time: Duration) -> u64 {
        (time.as_secs_f64() / self.seconds_per_pixel) as u64
    }

    pub fn learn(&mut self, workload: u64, elapsed: Duration) {
        if workload >= MIN_MEASURED_WORKLOAD {
            let min = (self.seconds_per_pixel / MAX_SPEEDUP).max(1e-12);
            self.seconds_per_pixel = (elapsed.as_secs_f64() / workload as f64).max(min);
        }
    }
}

/// Two queries for each dispatch of a submission.
pub(super) struct Timestamps {
    pub queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
}

impl Timestamps {
    pub const DISPATCH_BYTES: usize = size_of::<[u64; 2]>();

    /// Returns `None` if the device has no timestamp queries.
    pub fn new(device: &Device, dispatches: usize) -> Result<Option<Self>> {
        if !device.raw.features().contains(wgpu::Features::TIMESTAMP_QUERY) {
            return Ok(None);
        }
        let (ty, count) = (wgpu::QueryType::Timestamp, 2 * dispatches as u32);
        let queries = device.raw.create_query_set(&wgpu::QuerySetDescriptor { label: None, ty, count });
        let usage = wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC;
        let resolved = device.buffer("timestamps", dispatches * Self::DISPATCH_BYTES, usage)?;
        Ok(Some(Self { queries, resolved }))
    }

    pub fn copy_to(&self, buffer: &wgpu::Buffer, dispatches: usize, encoder: &mut wgpu::CommandEncoder) {
        encoder.resolve_query_set(&self.queries, 0..2 * dispatches as u32, &self.resolved, 0);
        encoder.copy_buffer_to_buffer(
            &self.resolved,
            0,
            buffer,
            0,
            (dispatches * Self::DISPATCH_BYTES) as u64,
        );
    }

    /// The duration of each dispatch, from the bytes that `copy_to` wrote.
    pub fn durations(bytes: &[u8], tick_ns: f32) -> Vec<Duration> {
        let between = |&[start, end]: &[u64; 2]| end.saturating_sub(start) as f64 * f64::from(tick_ns);
        bytemuck::cast_slice(bytes).iter().map(|pair| Duration::from_nanos(between(pair) as u64)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cost_follows_a_slow_submission_at_once_and_a_quick_one_by_steps() {
        let (mut cost, workload, second) = (CostModel::UNMEASURED, 1 << 20, Duration::from_secs(1));
        cost.learn(workload, second);
        assert_eq!(cost.workload_for(second), workload);
        cost.learn(64, second);
        assert_eq!(cost.time_for(workload), second, "a tiny dispatch tells nothing");
        cost.learn(workload, Duration::ZERO);
        assert_eq!(cost.workload_for(second), 4 * workload);
    }
}

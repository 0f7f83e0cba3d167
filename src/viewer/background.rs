//! Runs slow work on a background thread, so that the window stays responsive and can show its progress.

use std::thread::JoinHandle;

use crate::{Error, Monitor, Result};

/// Dropping a job cancels it, so a terrain that the user has replaced stops importing.
pub(super) struct BackgroundJob<T> {
    /// The text on the job's progress bar.
    pub label: String,
    monitor: CancelOnDrop,
    thread: JoinHandle<Result<T>>,
}

struct CancelOnDrop(Monitor);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl<T: Send + 'static> BackgroundJob<T> {
    /// Starts `work` on a new thread.
    pub fn spawn(label: String, work: impl FnOnce() -> Result<T> + Send + 'static) -> Self {
        let monitor = Monitor::new();
        Self {
            label,
            monitor: CancelOnDrop(monitor.clone()),
            thread: std::thread::spawn(move || monitor.watch(work)),
        }
    }

    pub fn progress(&self) -> f32 {
        self.monitor.0.share_done().unwrap_or(0.0) as f32
    }

    pub fn is_finished(&self) -> bool {
        self.thread.is_finished()
    }

    /// Waits for the result. A panic in the job is returned as an error.
    pub fn join(self) -> Result<T> {
        self.thread.join().unwrap_or_else(|_| Err(Error::Invalid(format!("{} panicked", self.label))))
    }
}

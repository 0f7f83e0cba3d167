//! Runs slow work on a background thread, so that the window stays responsive and can show its progress.

use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use crate::{Error, Result, lock};

pub(super) struct BackgroundJob<T> {
    /// The text on the job's progress bar.
    pub label: String,
    progress: Arc<Mutex<f64>>,
    thread: JoinHandle<Result<T>>,
}

impl<T: Send + 'static> BackgroundJob<T> {
    /// Starts `work` on a new thread, and passes it a callback for reporting progress from 0 to 1.
    pub fn spawn(
        label: String,
        work: impl FnOnce(&mut dyn FnMut(f64)) -> Result<T> + Send + 'static,
    ) -> Self {
        let progress = Arc::new(Mutex::new(0.0));
        let shared = progress.clone();
        Self {
            label,
            progress,
            thread: std::thread::spawn(move || work(&mut |progress| *lock(&shared) = progress)),
        }
    }

    pub fn progress(&self) -> f32 {
        *lock(&self.progress) as f32
    }

    pub fn is_finished(&self) -> bool {
        self.thread.is_finished()
    }

    /// Waits for the result. A panic in the job is returned as an error.
    pub fn join(self) -> Result<T> {
        self.thread.join().unwrap_or_else(|_| Err(Error::Invalid(format!("{} panicked", self.label))))
    }
}

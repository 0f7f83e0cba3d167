//! Long work on a thread of its own, with its progress.

use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use crate::{Error, Result, lock};

pub(super) struct Task<T> {
    pub label: String,
    share: Arc<Mutex<f64>>,
    thread: JoinHandle<Result<T>>,
}

impl<T: Send + 'static> Task<T> {
    /// `work` is given a function to tell the share done.
    pub fn start(
        label: String,
        work: impl FnOnce(&mut dyn FnMut(f64)) -> Result<T> + Send + 'static,
    ) -> Self {
        let share = Arc::new(Mutex::new(0.0));
        let told = share.clone();
        Self { label, share, thread: std::thread::spawn(move || work(&mut |share| *lock(&told) = share)) }
    }

    pub fn share(&self) -> f32 {
        *lock(&self.share) as f32
    }

    pub fn is_finished(&self) -> bool {
        self.thread.is_finished()
    }

    pub fn wait(self) -> Result<T> {
        self.thread.join().unwrap_or_else(|_| Err(Error::Invalid(format!("{} panicked", self.label))))
    }
}

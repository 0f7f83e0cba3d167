//! Keeps a tracer between calls, so that the next one finds its terrain's tiles on the device.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex};

use super::Tracer;
use crate::monitor::checkpoint;
use crate::{Gpu, Result, lock};

/// A place for one idle tracer. Clones share it.
#[derive(Clone, Default)]
pub(crate) struct SpareTracer(Arc<Mutex<Option<Tracer>>>);

/// A tracer that becomes the spare one when it is dropped.
pub(crate) struct LentTracer {
    tracer: Option<Tracer>,
    home: Option<SpareTracer>,
}

impl SpareTracer {
    /// Returns the spare tracer if it is on `gpu`, or else a new one.
    pub fn take(&self, gpu: &Gpu) -> Result<Tracer> {
        let spare = lock(&self.0).take().filter(|tracer| tracer.gpu.name() == gpu.name());
        spare.map_or_else(|| Tracer::new(gpu), Ok)
    }

    /// The tracer of a cancelled call may have work in flight, and is not kept.
    pub fn put(&self, tracer: Tracer) {
        *lock(&self.0) = Some(tracer).filter(|_| checkpoint().is_ok() && !std::thread::panicking());
    }

    /// Frees the spare tracer's share of the memory budget.
    pub fn clear(&self) {
        *lock(&self.0) = None;
    }
}

impl fmt::Debug for SpareTracer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SpareTracer").finish_non_exhaustive()
    }
}

impl LentTracer {
    /// With no `home`, it is a new tracer that nothing keeps.
    pub fn new(home: Option<&SpareTracer>, gpu: &Gpu) -> Result<Self> {
        let tracer = home.map_or_else(|| Tracer::new(gpu), |home| home.take(gpu))?;
        Ok(Self { tracer: Some(tracer), home: home.cloned() })
    }
}

impl Deref for LentTracer {
    type Target = Tracer;

    fn deref(&self) -> &Tracer {
        self.tracer.as_ref().expect("it is there until it is dropped")
    }
}

impl DerefMut for LentTracer {
    fn deref_mut(&mut self) -> &mut Tracer {
        self.tracer.as_mut().expect("it is there until it is dropped")
    }
}

impl Drop for LentTracer {
    fn drop(&mut self) {
        self.home.iter().zip(self.tracer.take()).for_each(|(home, tracer)| home.put(tracer));
    }
}

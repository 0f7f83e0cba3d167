//! Remembers the last result of a slow computation, which the frames of a film or the viewer ask for again.

use std::sync::{Arc, Mutex};

use crate::{Result, lock};

pub(crate) struct Memo<K, V>(Mutex<Option<(K, Arc<V>)>>);

impl<K, V> Memo<K, V> {
    /// Returns the last value if its key `is_current`. Otherwise `compute` replaces both.
    pub fn get(
        &self,
        is_current: impl Fn(&K) -> bool,
        compute: impl FnOnce() -> Result<(K, V)>,
    ) -> Result<Arc<V>> {
        if let Some((_, value)) = lock(&self.0).as_ref().filter(|(key, _)| is_current(key)) {
            return Ok(value.clone());
        }
        let (key, value) = compute()?;
        Ok(lock(&self.0).insert((key, Arc::new(value))).1.clone())
    }
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

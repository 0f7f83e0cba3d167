//! A command that a host program runs, such as the Python package. What it would print is kept for the host.
//!
//! Like a `Monitor`, a call applies to the thread on which it is entered.

use std::cell::RefCell;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use super::open_terrain::OpenTerrain;
use crate::{Monitor, lock};

thread_local! {
    static CURRENT: RefCell<Option<(Call, Option<Arc<OpenTerrain>>)>> = const { RefCell::new(None) };
}

/// Any thread may follow or cancel it. Clones share their state.
#[derive(Clone, Default)]
pub struct Call {
    /// Whether it shows its progress on standard error, as the command does.
    pub shows_progress: bool,
    pub monitor: Monitor,
    state: Arc<Mutex<CallState>>,
}

#[derive(Default)]
struct CallState {
    doing: &'static str,
    notices: Vec<String>,
    printed: Vec<u8>,
}

impl Call {
    /// What it is busy with, as in "importing".
    pub fn doing(&self) -> &'static str {
        lock(&self.state).doing
    }

    pub fn take_notices(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.state).notices)
    }

    /// Returns what the command has written to its standard output.
    pub fn take_printed(&self) -> Vec<u8> {
        std::mem::take(&mut lock(&self.state).printed)
    }

    /// Runs `work` as this call. A command in it uses `terrain`, in place of opening its own.
    pub fn enter<T>(&self, terrain: Option<Arc<OpenTerrain>>, work: impl FnOnce() -> T) -> T {
        let outer = CURRENT.replace(Some((self.clone(), terrain)));
        let result = self.monitor.watch(work);
        CURRENT.set(outer);
        result
    }

    /// Returns `None` in the command itself.
    pub(super) fn current() -> Option<Self> {
        CURRENT.with_borrow(|current| Some(current.as_ref()?.0.clone()))
    }

    pub(super) fn current_terrain() -> Option<Arc<OpenTerrain>> {
        CURRENT.with_borrow(|current| current.as_ref()?.1.clone())
    }

    pub(super) fn start(&self, doing: &'static str) {
        lock(&self.state).doing = doing;
    }

    pub(super) fn add_notice(&self, notice: String) {
        lock(&self.state).notices.push(notice);
    }
}

/// Writes to standard output, or keeps the text for the host.
pub(super) fn print(text: &str) -> io::Result<()> {
    match Call::current() {
        Some(call) => lock(&call.state).printed.write_all(text.as_bytes()),
        None => io::stdout().write_all(text.as_bytes()),
    }
}

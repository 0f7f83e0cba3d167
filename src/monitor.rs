//! Cancellation and progress reports for long calls.
//!
//! A long call polls the monitor of its thread at *checkpoints*. Rayon's workers are shared among calls, so a
//! job on them must be given the monitor from [`Monitor::current`], and must not call [`checkpoint`].

use std::cell::RefCell;
use std::io::{self, Seek, SeekFrom, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use crate::{Error, Result};

/// Stands for `None` in `State::share_bits`. As an `f64` it is a NaN, so no share has these bits.
const UNREPORTED: u64 = u64::MAX;

thread_local! {
    static CURRENT: RefCell<Option<Monitor>> = const { RefCell::new(None) };
}

/// A handle for following and cancelling long calls, from any thread. Clones share their state.
///
/// It applies to the calls that are made within [`watch`](Self::watch). A cancelled call returns
/// [`Error::Cancelled`] within about a second, and leaves no partial file. Its terrain, renderer and GPU stay
/// usable.
///
/// ```
/// use ridgelight::{Error, Meshing, Monitor, Terrain};
///
/// let (terrain, monitor) = (Terrain::sample()?, Monitor::new());
/// // Another thread or a signal handler would usually do this, through a clone.
/// monitor.cancel();
/// let mesh = monitor.watch(|| terrain.mesh(&Meshing::default()));
/// assert!(matches!(mesh, Err(Error::Cancelled)));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[doc(alias("CancellationToken", "progress"))]
pub struct Monitor(Arc<State>);

#[derive(Debug)]
struct State {
    is_cancelled: AtomicBool,
    share_bits: AtomicU64,
}

impl Default for State {
    fn default() -> Self {
        Self { is_cancelled: AtomicBool::new(false), share_bits: AtomicU64::new(UNREPORTED) }
    }
}

impl Monitor {
    /// Creates a monitor that is not cancelled.
    pub fn new() -> Self {
        Self::default()
    }

    /// Asks the running call to stop, and returns at once. Every later call that this monitor watches is
    /// cancelled too, so use a new monitor to try again.
    pub fn cancel(&self) {
        self.0.is_cancelled.store(true, Ordering::Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) has been called.
    pub fn is_cancelled(&self) -> bool {
        self.0.is_cancelled.load(Ordering::Relaxed)
    }

    /// Returns the share of the latest call that is done, from 0 to 1. It is `None` until that call has
    /// reported, and stays so for a call that cannot tell how much is left.
    pub fn share_done(&self) -> Option<f64> {
        Some(self.0.share_bits.load(Ordering::Relaxed)).filter(|&bits| bits != UNREPORTED).map(f64::from_bits)
    }

    /// Runs `work`, and watches the calls that it makes on this thread. Where watches are nested, only the
    /// innermost applies.
    pub fn watch<T>(&self, work: impl FnOnce() -> T) -> T {
        self.clear_share();
        self.enter(work)
    }

    /// Runs `work` with this as the thread's monitor. A helper thread joins a running call this way.
    pub(crate) fn enter<T>(&self, work: impl FnOnce() -> T) -> T {
        /// Restores the outer monitor, even if `work` panics.
        struct Restore(Option<Monitor>);

        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.set(self.0.take());
            }
        }

        let _restore = Restore(CURRENT.replace(Some(self.clone())));
        work()
    }

    /// Returns this thread's monitor, or else one that nobody can cancel.
    pub(crate) fn current() -> Self {
        CURRENT.with_borrow(Option::clone).unwrap_or_default()
    }

    /// Fails if this monitor is cancelled.
    pub(crate) fn check(&self) -> Result<()> {
        if self.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }

    fn clear_share(&self) {
        self.0.share_bits.store(UNREPORTED, Ordering::Relaxed);
    }
}

/// Receives the share of some work that is done, from 0 to 1. It fails if the work is cancelled.
pub(crate) type Progress<'a> = &'a mut dyn FnMut(f64) -> Result<()>;

/// Starts a long call that reports its progress. Returns its [`Progress`], which passes each share to this
/// thread's monitor and to `on_progress`, and may be called on any thread.
pub(crate) fn reporter(mut on_progress: impl FnMut(f64)) -> impl FnMut(f64) -> Result<()> {
    let monitor = Monitor::current();
    monitor.clear_share();
    move |share| {
        monitor.0.share_bits.store(share.to_bits(), Ordering::Relaxed);
        on_progress(share);
        monitor.check()
    }
}

/// Divides the progress of some work among stages, when it is not known beforehand which of them will run.
pub(crate) struct Stages<'a> {
    on_progress: Progress<'a>,
    /// The share at which the next stage starts.
    start: f64,
}

impl<'a> Stages<'a> {
    pub fn new(on_progress: Progress<'a>) -> Self {
        Self { on_progress, start: 0.0 }
    }

    /// Returns the [`Progress`] of the next stage, which takes `share` of what is left.
    pub fn next(&mut self, share: f64) -> impl FnMut(f64) -> Result<()> {
        let (start, span) = (self.start, share * (1.0 - self.start));
        self.start += span;
        move |done| (self.on_progress)(if done >= 1.0 && share == 1.0 { 1.0 } else { start + span * done })
    }
}

/// Starts a long call that has no progress to report, or none yet. Fails if it is cancelled already.
pub(crate) fn begin_call() -> Result<()> {
    let monitor = Monitor::current();
    monitor.clear_share();
    monitor.check()
}

/// Fails if this thread's monitor is cancelled. It is cheap enough for an inner loop.
pub(crate) fn checkpoint() -> Result<()> {
    CURRENT.with_borrow(|monitor| monitor.as_ref().map_or(Ok(()), Monitor::check))
}

/// Replaces an error with [`Error::Cancelled`] if this thread's monitor is cancelled. It is for a checkpoint
/// whose error had to pass through code with another error type.
pub(crate) fn unless_cancelled<T>(outcome: Result<T>) -> Result<T> {
    outcome.or_else(|error| checkpoint().and(Err(error)))
}

/// A writer that fails once this thread's monitor is cancelled.
pub(crate) struct Cancellable<W>(pub W);

impl<W: Write> Write for Cancellable<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        checkpoint().map_err(io::Error::other)?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl<W: Seek> Seek for Cancellable<W> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}

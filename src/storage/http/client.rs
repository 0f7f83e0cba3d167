//! Makes requests with retries, and keeps their total within the limit that the user allows.

use std::io::{self, ErrorKind, Read, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use bytesize::ByteSize;

use super::transport::{Response, send};
use crate::monitor::checkpoint;
use crate::url::Url;
use crate::{Draft, lock};

const MAX_ATTEMPTS: u32 = 5;
/// The wait before the second attempt. It doubles for each further one.
const FIRST_WAIT: Duration = Duration::from_millis(250);
/// A server may ask for a longer wait, up to this.
const LONGEST_WAIT: Duration = Duration::from_secs(30);
const DEFAULT_TIMEOUT_S: f64 = 15.0;
/// The longest wait for a server whose file the cache already has.
const CHECK_TIMEOUT: Duration = Duration::from_secs(4);

pub(super) struct HttpClient {
    max_bytes: u64,
    /// The bytes that have been received, and those that are known to come.
    pub planned_bytes: AtomicU64,
    pub received_bytes: AtomicU64,
    /// Whether a check has found no server, so that later checks need not wait for one.
    is_offline: AtomicBool,
    pub notices: Mutex<Vec<String>>,
}

/// How hard to try.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Need {
    /// The bytes must be had.
    Data,
    /// The cache has an answer, which will do if the server gives none.
    Check,
}

/// An error that another attempt may not meet.
pub(super) fn transient(cause: impl Into<String>) -> io::Error {
    io::Error::new(ErrorKind::ConnectionAborted, cause.into())
}

impl HttpClient {
    pub fn new(max_bytes: u64) -> Self {
        let [planned_bytes, received_bytes] = Default::default();
        Self { max_bytes, planned_bytes, received_bytes, is_offline: false.into(), notices: Mutex::default() }
    }

    /// Fails with the kind `QuotaExceeded` if `bytes` more would pass the limit.
    pub fn check_allowed(&self, bytes: u64) -> io::Result<()> {
        let total = self.planned_bytes.load(Ordering::Relaxed).saturating_add(bytes);
        if total <= self.max_bytes {
            return Ok(());
        }
        let [total, limit] = [total, self.max_bytes].map(ByteSize);
        let cause = format!(
            "it would download about {total}, and the limit is {limit}: --crop takes a part, and \
             --max-download allows more"
        );
        Err(io::Error::new(ErrorKind::QuotaExceeded, cause))
    }

    /// Counts `bytes` that are about to be fetched.
    pub fn plan(&self, bytes: u64) -> io::Result<()> {
        self.check_allowed(bytes)?;
        self.planned_bytes.fetch_add(bytes, Ordering::Relaxed);
        Ok(())
    }

    pub fn unplan(&self, bytes: u64) {
        self.planned_bytes.fetch_sub(bytes, Ordering::Relaxed);
    }

    /// Requests `url` and passes a successful response to `take`. Both are tried again after a transient
    /// failure. A file that the server lacks gives the kind `NotFound`.
    pub fn get<T>(
        &self,
        url: &Url,
        range: Option<Range<u64>>,
        need: Need,
        mut take: impl FnMut(&mut Response) -> io::Result<T>,
    ) -> io::Result<T> {
        if url.lacks_keys() {
            return Err(io::Error::other(
                "its key was left out when it was saved: write the key in place of ***",
            ));
        }
        if need == Need::Check && self.is_offline.load(Ordering::Relaxed) {
            return Err(transient("the server cannot be reached"));
        }
        let (mut attempts_left, timeout) = match need {
            Need::Data => (MAX_ATTEMPTS, timeout()),
            Need::Check => (2, timeout().min(CHECK_TIMEOUT)),
        };
        let mut wait = FIRST_WAIT;
        loop {
            let (mut asked_wait, mut has_answered) = (Duration::ZERO, false);
            let attempt = send(url.to_request(), range.clone(), timeout).and_then(|mut response| {
                let seconds = response.header("Retry-After").and_then(|text| text.parse().ok());
                (asked_wait, has_answered) = (Duration::from_secs(seconds.unwrap_or(0)), true);
                check_status(&response).and_then(|()| take(&mut response))
            });
            let Err(error) = attempt else { return attempt };
            // A time-out has taken long already, so it counts double.
            attempts_left = attempts_left.saturating_sub(match error.kind() {
                ErrorKind::ConnectionAborted => 1,
                ErrorKind::TimedOut => 2,
                _ => return Err(error),
            });
            if attempts_left == 0 {
                self.is_offline.fetch_or(!has_answered, Ordering::Relaxed);
                return Err(match error.kind() {
                    ErrorKind::TimedOut if need == Need::Data => io::Error::other(format!(
                        "{error}; RIDGELIGHT_HTTP_TIMEOUT gives it more than {} seconds",
                        timeout.as_secs_f64()
                    )),
                    _ => error,
                });
            }
            sleep(if need == Need::Data { wait.max(asked_wait).min(LONGEST_WAIT) } else { wait })?;
            wait *= 2;
        }
    }

    /// Writes a response's body as a draft of the file at `path`, and returns that and its size. Up to
    /// `planned` bytes have been counted against the limit, and any more are counted as they come.
    pub fn receive(&self, response: &mut Response, path: &Path, planned: u64) -> io::Result<(Draft, u64)> {
        let draft = Draft::new(path).map_err(io::Error::other)?;
        let (mut buffer, mut len) = (vec![0; 1 << 16], 0);
        while let count @ 1.. = response.body.read(&mut buffer)? {
            self.plan((len + count as u64).saturating_sub(len.max(planned)))?;
            let written = draft.file().write_all(&buffer[..count]);
            written.map_err(|error| io::Error::other(crate::Error::write(draft.folder(), error)))?;
            self.received_bytes.fetch_add(count as u64, Ordering::Relaxed);
            len += count as u64;
        }
        Ok((draft, len))
    }

    pub fn add_notice(&self, notice: String) {
        lock(&self.notices).push(notice);
    }
}

fn timeout() -> Duration {
    let seconds = std::env::var("RIDGELIGHT_HTTP_TIMEOUT").ok().and_then(|text| text.trim().parse().ok());
    Duration::from_secs_f64(
        seconds.filter(|seconds| (0.01..1e6).contains(seconds)).unwrap_or(DEFAULT_TIMEOUT_S),
    )
}

fn check_status(response: &Response) -> io::Result<()> {
    let kind = match response.status {
        200 | 206 => return Ok(()),
        204 | 404 | 410 => ErrorKind::NotFound,
        401 | 403 => ErrorKind::PermissionDenied,
        408 | 429 | 500 | 502..=504 => ErrorKind::ConnectionAborted,
        _ => ErrorKind::Other,
    };
    Err(io::Error::new(kind, format!("the server answered {}", response.status_line())))
}

/// Waits, unless the call is cancelled.
fn sleep(duration: Duration) -> io::Result<()> {
    let end = Instant::now() + duration;
    while let Some(left) = end.checked_duration_since(Instant::now()) {
        checkpoint().map_err(io::Error::other)?;
        std::thread::sleep(left.min(Duration::from_millis(100)));
    }
    Ok(())
}

//! All that one import or overlay downloads: where it is kept, how much is allowed, and how far it is.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, SystemTime};

use xxhash_rust::xxh3::xxh3_64;

use super::client::HttpClient;
use super::remote_file::RemoteFile;
use crate::draft::{DraftFolder, remove_abandoned};
use crate::monitor::Progress;
use crate::parallel::on_threads;
use crate::storage::reader::FileReader;
use crate::url::Url;
use crate::{Error, Monitor, Result, lock};

/// The extension of a URL's folder in the cache.
pub(crate) const DOWNLOAD_EXTENSION: &str = "download";
pub(crate) const PARALLEL_REQUESTS: usize = 8;
const DEFAULT_MAX_BYTES: u64 = 2 << 30;
/// Progress counts this much as still to come, so that a few headers do not look like all of it.
const UNPLANNED_BYTES: f64 = 4e6;

/// Some bytes of a file on a server.
pub(crate) type ByteRange = (Url, Range<u64>);

/// What the user allows.
#[derive(Clone, Copy, Default)]
pub(crate) struct DownloadRules {
    pub max_bytes: Option<u64>,
    /// Whether a file may name URLs on a server that the user did not name.
    pub follows_urls: bool,
}

pub(crate) struct Downloads {
    pub rules: DownloadRules,
    cache: Option<PathBuf>,
    /// The folder in use. It is a temporary one if there is no cache, or the cache cannot be written.
    folder: OnceLock<Result<(PathBuf, Option<DraftFolder>), String>>,
    pub(super) client: Arc<HttpClient>,
    /// An estimate of all that will come, for files whose sizes are not known beforehand.
    expected_bytes: AtomicU64,
    files: Mutex<HashMap<Url, Arc<RemoteFile>>>,
}

impl Downloads {
    pub fn new(cache: Option<&Path>, rules: DownloadRules) -> Self {
        let client = Arc::new(HttpClient::new(rules.max_bytes.unwrap_or(DEFAULT_MAX_BYTES)));
        Self {
            rules,
            cache: cache.map(Path::to_owned),
            folder: OnceLock::new(),
            client,
            expected_bytes: 0.into(),
            files: Mutex::default(),
        }
    }

    /// The folder for the parts of `url`. Its name has the file's name, and no key.
    pub(super) fn folder_of(&self, url: &Url) -> io::Result<PathBuf> {
        let (folder, _) = self
            .folder
            .get_or_init(|| self.choose_folder())
            .as_ref()
            .map_err(|cause| io::Error::other(cause.clone()))?;
        let name = url.file_name().to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let own = folder
            .join(format!("{name:.48}-{:016x}.{DOWNLOAD_EXTENSION}", xxh3_64(url.to_request().as_bytes())));
        // The cache drops what was used least recently.
        let _ = File::open(&own).and_then(|own| own.set_modified(SystemTime::now()));
        Ok(own)
    }

    fn choose_folder(&self) -> Result<(PathBuf, Option<DraftFolder>), String> {
        let is_writable =
            |cache: &&PathBuf| fs::create_dir_all(cache).and_then(|()| tempfile::tempfile_in(cache)).is_ok();
        if let Some(cache) = self.cache.as_ref().filter(is_writable) {
            return Ok((cache.clone(), None));
        }
        remove_abandoned(&std::env::temp_dir());
        let folder =
            DraftFolder::new(&std::env::temp_dir().join("downloads")).map_err(|error| error.to_string())?;
        Ok((folder.path.clone(), Some(folder)))
    }

    fn file(&self, url: &Url) -> io::Result<Arc<RemoteFile>> {
        if let Some(file) = lock(&self.files).get(url) {
            return Ok(file.clone());
        }
        let file = RemoteFile::open(url, self.folder_of(url)?, self.client.clone())?;
        Ok(lock(&self.files).entry(url.clone()).or_insert(Arc::new(file)).clone())
    }

    pub(in crate::storage) fn open(&self, url: &Url) -> io::Result<FileReader> {
        self.file(url).map(|file| FileReader::new(file.clone(), file.len()))
    }

    /// Returns a hash that changes when the server's file does.
    pub fn fingerprint(&self, url: &Url) -> Result<u64> {
        self.file(url).map(|file| file.fingerprint()).map_err(|error| failure(&url.shown(), error))
    }

    /// Returns a hash that changes when any of the files that have been opened does.
    pub fn fingerprint_of_all(&self) -> u64 {
        lock(&self.files).values().fold(0, |sum, file| sum.wrapping_add(file.fingerprint()))
    }

    /// Removes a file that proved unreadable from the cache, since the server may have a sound one later.
    pub fn discard(&self, url: &Url) {
        lock(&self.files).remove(url).iter().for_each(|file| file.discard());
    }

    /// Refuses to go on if about `bytes` more would pass the limit. `name` is what they are for.
    pub fn check_allowed(&self, name: &Path, bytes: f64) -> Result<()> {
        self.client.check_allowed(bytes as u64).map_err(|error| failure(name, error))
    }

    /// As `check_allowed`, and progress is then measured against these bytes.
    pub fn expect(&self, name: &Path, bytes: f64) -> Result<()> {
        self.check_allowed(name, bytes).map(|()| self.expected_bytes.store(bytes as u64, Ordering::Relaxed))
    }

    /// Fetches what the cache lacks of these ranges, in parallel. `name` is what they are for.
    pub fn prefetch(&self, name: &Path, ranges: &[ByteRange]) -> Result<()> {
        let mut by_url = HashMap::<_, Vec<_>>::new();
        ranges.iter().for_each(|(url, range)| by_url.entry(url).or_default().push(range.clone()));
        let (mut files, mut at_least) = (Vec::new(), 0u64);
        for (url, ranges) in by_url {
            let file = self.file(url).map_err(|error| failure(&url.shown(), error))?;
            let wanted = ranges.iter().map(|range| range.end.min(file.len()).saturating_sub(range.start));
            let wanted = wanted.fold(0, u64::saturating_add).min(file.len());
            at_least = at_least.saturating_add(wanted.saturating_sub(file.cached_bytes()));
            files.push((url, file, ranges));
        }
        // This comes first, because even listing the requests for a vast file would take long.
        self.check_allowed(name, at_least as f64)?;
        let requests = files.iter().flat_map(|(url, file, ranges)| {
            file.requests_for(ranges.iter().cloned()).into_iter().map(move |range| (url, file, range))
        });
        let requests: Vec<_> = requests.collect();
        let bytes = requests.iter().map(|(.., range)| range.end - range.start).sum();
        self.client.plan(bytes).map_err(|error| failure(name, error))?;
        on_threads(PARALLEL_REQUESTS, requests.len(), |n| {
            let (url, file, range) = &requests[n];
            file.fetch(range.clone()).map_err(|error| failure(&url.shown(), error))
        })
    }

    /// Runs `work` on another thread, and meanwhile reports how much of what it downloads has arrived.
    pub fn with_progress<T: Send>(
        &self,
        on_progress: Progress<'_>,
        work: impl FnOnce() -> Result<T> + Send,
    ) -> Result<T> {
        let (monitor, (send, result), mut share) = (Monitor::current(), mpsc::channel(), 0f64);
        std::thread::scope(|scope| {
            scope.spawn(move || send.send(monitor.enter(work)));
            loop {
                match result.recv_timeout(Duration::from_millis(100)) {
                    Err(RecvTimeoutError::Timeout) => {}
                    // The sender is gone without a result only after a panic, which the scope passes on.
                    received => return received.unwrap_or(Err(Error::Cancelled)),
                }
                let [received, planned, expected] =
                    [&self.client.received_bytes, &self.client.planned_bytes, &self.expected_bytes]
                        .map(|bytes| bytes.load(Ordering::Relaxed) as f64);
                share = share.max(received.min(planned) / (planned.max(expected) + UNPLANNED_BYTES));
                on_progress(share)?;
            }
        })
    }

    /// Returns the notices about this run's requests that have not been taken yet.
    pub fn take_notices(&self) -> Vec<String> {
        let mut notices = std::mem::take(&mut *lock(&self.client.notices));
        if notices.len() > 1 {
            notices[0] = format!("{} (and so for {} more files)", notices[0], notices.len() - 1);
            notices.truncate(1);
        }
        notices
    }
}

pub(super) fn failure(name: &Path, error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::QuotaExceeded => Error::TooLarge(Error::read(name, error).to_string()),
        _ => Error::read(name, error),
    }
}

//! One file on a server, and the parts of it that the cache holds.
//!
//! Each URL has a folder. `version.json` says which version of the file the parts are from, and a part is
//! named for that version and its range of bytes. All are written atomically, so processes can share them.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::hash::{Hash, Hasher};
use std::io::{self, ErrorKind, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use bytesize::ByteSize;
use positioned_io::ReadAt;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::client::{HttpClient, Need, transient};
use super::transport::Response;
use crate::draft::remove_abandoned;
use crate::url::Url;
use crate::{Draft, lock};

/// Requests start and end on multiples of this.
const BLOCK_BYTES: u64 = 1 << 16;
const MAX_BLOCKS_PER_REQUEST: u64 = 32;
const VERSION_FILE: &str = "version.json";

/// What tells one version of a server's file from another.
#[derive(Clone, PartialEq, Hash, Serialize, Deserialize)]
struct FileVersion {
    len: u64,
    /// The ETag, or else the time of the last change.
    validator: Option<String>,
    has_ranges: bool,
}

pub(super) struct RemoteFile {
    url: Url,
    folder: PathBuf,
    version: FileVersion,
    client: Arc<HttpClient>,
    state: Mutex<CachedParts>,
}

#[derive(Default)]
struct CachedParts {
    /// For each block that the cache has, the range of bytes of the part that holds it.
    parts: HashMap<u64, Range<u64>>,
    /// The blocks that the last read had to fetch. A read that goes on from there fetches twice as many.
    last_fetched: Range<u64>,
    /// Whether a response has shown that the server now has another version.
    is_outdated: bool,
}

impl FileVersion {
    /// The length is 0 if the server does not state it.
    fn of(response: &Response) -> Self {
        let has_ranges = response.status == 206;
        let len = match has_ranges {
            true => response.header("Content-Range").and_then(|range| range.rsplit('/').next()),
            false => response.header("Content-Length"),
        };
        let validator = response.header("ETag").or(response.header("Last-Modified"));
        Self {
            len: len.and_then(|len| len.trim().parse().ok()).unwrap_or(0),
            validator: validator.map(|text| text.trim_start_matches("W/").to_owned()),
            has_ranges,
        }
    }

    fn is_same_as(&self, other: &Self) -> bool {
        self.validator == other.validator && (self.len == other.len || other.len == 0)
    }

    fn id(&self) -> u64 {
        let mut hasher = Xxh3::new();
        self.hash(&mut hasher);
        hasher.finish()
    }
}

impl RemoteFile {
    /// Asks the server for the file's version. If it gives no answer, a version that `folder` holds is used.
    pub fn open(url: &Url, folder: PathBuf, client: Arc<HttpClient>) -> io::Result<Self> {
        let file_of = |version| {
            let (url, folder, client) = (url.clone(), folder.clone(), client.clone());
            Self { url, folder, version, client, state: Mutex::default() }
        };
        let stored =
            fs::read(folder.join(VERSION_FILE)).ok().and_then(|json| serde_json::from_slice(&json).ok());
        if let Some(cached) = stored.map(file_of).filter(Self::find_parts) {
            if cached.is_current() {
                return Ok(cached);
            }
            cached.discard();
        }
        let opened = client.get(url, Some(0..BLOCK_BYTES), Need::Data, |response| {
            if response.header("Content-Type").is_some_and(|kind| kind.starts_with("text/html")) {
                return Err(io::Error::other(
                    "the server sent a web page, and not a file: give the file's own link",
                ));
            }
            let mut file = file_of(FileVersion::of(response));
            file.store_first(response).map(|()| file)
        });
        // This removes the folder only if it is empty.
        opened.inspect_err(|_| drop(fs::remove_dir(&folder)))
    }

    pub fn len(&self) -> u64 {
        self.version.len
    }

    /// A hash that changes when the server's file does.
    pub fn fingerprint(&self) -> u64 {
        self.version.id()
    }

    /// Removes the file from the cache.
    pub fn discard(&self) {
        let _ = fs::remove_dir_all(&self.folder);
    }

    /// Notes the parts that the folder holds. Returns whether there are any.
    fn find_parts(&self) -> bool {
        remove_abandoned(&self.folder);
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let (name, len) = (entry.file_name(), entry.metadata().map_or(0, |metadata| metadata.len()));
            let start = name.to_str().and_then(|name| name.split('-').nth(1)?.parse::<u64>().ok());
            // A part that was cut short does not have the name that its size would give it.
            let range = start.map(|start| start..start.saturating_add(len));
            range
                .into_iter()
                .filter(|range| self.path_of(range) == entry.path())
                .for_each(|range| self.note(range));
        }
        !lock(&self.state).parts.is_empty()
    }

    /// Whether the server has the same version, as far as can be told.
    fn is_current(&self) -> bool {
        // A service that makes the file anew for each request would only be put to work.
        if !self.version.has_ranges && self.version.validator.is_none() {
            return true;
        }
        let current =
            self.client.get(&self.url, Some(0..1), Need::Check, |response| Ok(FileVersion::of(response)));
        current.map(|current| self.version.is_same_as(&current)).unwrap_or_else(|error| {
            self.client
                .add_notice(format!("{}: the cached copy is used, as {error}", self.url.shown().display()));
            true
        })
    }

    /// Stores the response to the first request: the first block, or all of a file that comes only whole.
    fn store_first(&mut self, response: &mut Response) -> io::Result<()> {
        if self.version.has_ranges {
            if self.len() == 0 {
                return Err(io::Error::other("the server does not tell its size"));
            }
            self.store(response, 0..self.len().min(BLOCK_BYTES), 0)?;
        } else {
            let stated = self.len();
            self.client.check_allowed(stated).map_err(|error| {
                io::Error::new(error.kind(), format!("the server sends it only whole, so {error}"))
            })?;
            self.client.plan(stated)?;
            let received = self.receive(response, stated);
            // Another attempt plans these bytes again.
            let (draft, len) = received.inspect_err(|_| self.client.unplan(stated))?;
            self.version.len = len;
            self.publish(draft, 0..len)?;
            if len > BLOCK_BYTES * MAX_BLOCKS_PER_REQUEST {
                let (url, size) = (self.url.shown(), ByteSize(len));
                self.client.add_notice(format!(
                    "{}: the server ignores ranges, so all {size} were fetched",
                    url.display()
                ));
            }
        }
        let json = serde_json::to_vec(&self.version)?;
        let draft = Draft::new(&self.folder.join(VERSION_FILE))
            .and_then(|draft| draft.written(|file| file.write_all(&json)));
        draft.and_then(|draft| Draft::publish([draft])).map_err(io::Error::other)
    }

    /// Returns the requests that would fetch what the cache lacks of `ranges`.
    pub fn requests_for(&self, ranges: impl IntoIterator<Item = Range<u64>>) -> Vec<Range<u64>> {
        let (state, mut runs) = (lock(&self.state), Vec::<Range<u64>>::new());
        let blocks =
            |range: Range<u64>| range.start / BLOCK_BYTES..range.end.min(self.len()).div_ceil(BLOCK_BYTES);
        let missing: BTreeSet<_> =
            ranges.into_iter().flat_map(blocks).filter(|block| !state.parts.contains_key(block)).collect();
        for block in missing {
            match runs
                .last_mut()
                .filter(|run| run.end == block && run.end - run.start < MAX_BLOCKS_PER_REQUEST)
            {
                Some(run) => run.end += 1,
                None => runs.push(block..block + 1),
            }
        }
        runs.into_iter().map(|run| run.start * BLOCK_BYTES..(run.end * BLOCK_BYTES).min(self.len())).collect()
    }

    /// How many of the file's bytes the cache holds, to within a block.
    pub fn cached_bytes(&self) -> u64 {
        lock(&self.state).parts.len() as u64 * BLOCK_BYTES
    }

    /// Fetches one of `requests_for`, whose bytes have been planned.
    pub fn fetch(&self, range: Range<u64>) -> io::Result<()> {
        let fetched = self.client.get(&self.url, Some(range.clone()), Need::Data, |response| {
            lock(&self.state).is_outdated |= !self.version.is_same_as(&FileVersion::of(response));
            self.check_unchanged()?;
            // A server may ignore a range, even though it took an earlier one.
            let sent = if response.status == 206 { range.clone() } else { 0..self.len() };
            self.store(response, sent, range.end - range.start)
        });
        // A parallel request may have found a change, and removed the folder that this one wrote to.
        self.check_unchanged().and(fetched)
    }

    /// Fails and removes the cached parts, if any request has found that the file changed.
    fn check_unchanged(&self) -> io::Result<()> {
        if !lock(&self.state).is_outdated {
            return Ok(());
        }
        self.discard();
        Err(io::Error::other("it changed on the server while it was read; try again"))
    }

    fn store(&self, response: &mut Response, range: Range<u64>, planned: u64) -> io::Result<()> {
        let stated =
            response.header("Content-Range").map(|text| text.trim_start_matches("bytes").trim_start());
        if response.status == 206
            && !stated.is_some_and(|text| text.starts_with(&format!("{}-", range.start)))
        {
            return Err(io::Error::other("the server sent other bytes than were asked for"));
        }
        match self.receive(response, planned)? {
            (draft, len) if len == range.end - range.start => self.publish(draft, range),
            _ => Err(transient("the server sent too few or too many bytes")),
        }
    }

    fn receive(&self, response: &mut Response, planned: u64) -> io::Result<(Draft, u64)> {
        fs::create_dir_all(&self.folder)
            .map_err(|error| io::Error::other(crate::Error::write(&self.folder, error)))?;
        self.client.receive(response, &self.folder.join("part"), planned)
    }

    fn publish(&self, draft: Draft, range: Range<u64>) -> io::Result<()> {
        draft.publish_as(&self.path_of(&range)).map_err(io::Error::other)?;
        self.note(range);
        Ok(())
    }

    fn note(&self, range: Range<u64>) {
        let blocks = range.start / BLOCK_BYTES..range.end.div_ceil(BLOCK_BYTES);
        lock(&self.state).parts.extend(blocks.map(|block| (block, range.clone())));
    }

    fn path_of(&self, Range { start, end }: &Range<u64>) -> PathBuf {
        self.folder.join(format!("{:016x}-{start}-{end}", self.version.id()))
    }

    /// Opens the part that holds `block`, if the cache has it.
    fn open_part(&self, block: u64) -> io::Result<Option<(File, u64)>> {
        let Some(range) = lock(&self.state).parts.get(&block).cloned() else { return Ok(None) };
        match File::open(self.path_of(&range)) {
            // Another process has trimmed the cache.
            Err(error) if error.kind() == ErrorKind::NotFound => {
                lock(&self.state).parts.retain(|_, part| *part != range);
                Ok(None)
            }
            opened => opened.map(|file| Some((file, range.start))),
        }
    }
}

impl ReadAt for RemoteFile {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let block = offset / BLOCK_BYTES;
        if let Some((part, start)) = self.open_part(block)? {
            return part.read_at(offset - start, buffer);
        }
        let last = lock(&self.state).last_fetched.clone();
        let ahead = if last.end == block { 2 * (last.end - last.start) * BLOCK_BYTES } else { 0 };
        let wanted = offset..offset + ahead.max(buffer.len() as u64);
        if let Some(request) = self.requests_for([wanted]).into_iter().next() {
            self.client.plan(request.end - request.start)?;
            lock(&self.state).last_fetched = request.start / BLOCK_BYTES..request.end / BLOCK_BYTES;
            self.fetch(request)?;
        }
        let Some((part, start)) = self.open_part(block)? else {
            return self.check_unchanged().and(Err(io::Error::other("the cache was cleared meanwhile")));
        };
        part.read_at(offset - start, buffer)
    }
}

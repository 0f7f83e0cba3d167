//! Lists the files on disk that some inputs stand for, and tells when one has changed.

use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;
use xxhash_rust::xxh3::Xxh3;

use super::earth::is_earth;
use super::formats::{self, FileFormat, web_tiles};
use crate::storage::{InputFile, file_on_disk};
use crate::url::is_url;
use crate::{Error, Result};

/// Whether an input is read over the network.
pub(crate) fn is_remote(input: &Path) -> bool {
    is_url(input) || is_earth(input)
}

/// Returns every file on disk that the heights may depend on, including sidecars and the sources of VRTs.
pub(crate) fn files_read(inputs: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for input in inputs.iter().filter(|input| !is_remote(input)) {
        if input.is_dir() {
            let [candidates, _] = files_under(input)?;
            let tile = candidates.iter().find(|file| web_tiles::numbers_in(file).is_some());
            files.extend(
                tile.and_then(|tile| web_tiles::tms_marker(&InputFile::at(tile))).map(|marker| marker.path),
            );
            files.extend(candidates);
        } else {
            files.push(file_on_disk(input).to_owned());
        }
    }
    let others: Vec<_> = files.iter().flat_map(|file| formats::files_behind(file)).collect();
    Ok([files, others].concat())
}

/// Returns the files that would be read from a folder as terrain or as web tiles, judging by name alone.
pub(super) fn files_used_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let [mut files, _] = files_under(folder)?;
    let best = files.iter().filter(|file| !is_auxiliary(file)).map(|file| FileFormat::confidence(file)).max();
    files.retain(|file| {
        Some(FileFormat::confidence(file)) >= best || FileFormat::of(file).is_some_and(FileFormat::is_archive)
    });
    let all = WalkDir::new(folder)
        .follow_links(true)
        .max_depth(3)
        .into_iter()
        .flatten()
        .map(walkdir::DirEntry::into_path);
    Ok(files.into_iter().chain(all.filter(|file| web_tiles::numbers_in(file).is_some())).collect())
}

/// Returns a hash of a file's metadata, which changes whenever the file does.
pub(crate) fn fingerprint(path: &Path) -> Result<u64> {
    let (failed, mut hasher) = (|error| Error::read(path, error), Xxh3::new());
    let (real, metadata) = (path.canonicalize().map_err(failed)?, path.metadata().map_err(failed)?);
    // Unlike the modification time, this time cannot be set back by copying or unzipping.
    #[cfg(unix)]
    let changed = {
        use std::os::unix::fs::MetadataExt;
        (metadata.ctime(), metadata.ctime_nsec())
    };
    #[cfg(not(unix))]
    let changed = metadata.created().ok();
    (path.file_name(), real, metadata.len(), metadata.modified().ok(), changed).hash(&mut hasher);
    Ok(hasher.finish())
}

/// Lists the files of known formats under `folder`, sorted by name and without hidden files. The first list
/// has the possible inputs, and the second has ridgelight's own outputs.
pub(super) fn files_under(folder: &Path) -> Result<[Vec<PathBuf>; 2]> {
    let is_visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let mut files = Vec::new();
    for entry in
        WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_visible)
    {
        let entry = match entry {
            // A broken link is an error only if it is named like an elevation file.
            Err(error)
                if error.path().is_some_and(|path| !path.exists() && FileFormat::of(path).is_none()) =>
            {
                continue;
            }
            entry => entry.map_err(|error| {
                Error::read(error.path().unwrap_or(folder), "it cannot be listed or followed")
            })?,
        };
        if entry.file_type().is_file() && FileFormat::of(entry.path()).is_some() {
            files.push(entry.into_path());
        }
    }
    Ok(<(Vec<_>, Vec<_>)>::into(
        files.into_iter().partition(|file| !formats::is_own_output(&InputFile::at(file))),
    ))
}

/// Whether a path names an auxiliary file: a mask or a count that comes with Copernicus, ASTER, ALOS and
/// GEBCO tiles, or a product that is derived from heights.
pub(super) fn is_auxiliary(path: &Path) -> bool {
    const ENDINGS: [&str; 17] = [
        "edm",
        "flm",
        "hem",
        "wbm",
        "acm",
        "num",
        "msk",
        "stk",
        "ql",
        "tid",
        "mask",
        "hillshade",
        "slope",
        "aspect",
        "readme",
        "license",
        "licence",
    ];
    let stem = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_in = |name: &str| path.iter().any(|folder| folder.eq_ignore_ascii_case(name));
    is_in("auxfiles")
        || is_in("preview")
        || stem.rsplit(['_', '-', '.']).next().is_some_and(|ending| ENDINGS.contains(&ending))
}

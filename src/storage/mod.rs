//! Reads an input's bytes wherever they are: on disk, in an archive, or on a server.
//!
//! - `file` has `InputFile`, which the readers of formats take in place of a path. It opens as a stream, or
//!   as a `reader` that can seek.
//! - `archive` lists zip and tar files. `unpack` inflates their entries and gzips, within a limit.
//! - `http` downloads parts of files into the cache.

mod archive;
mod file;
mod http;
mod reader;
mod unpack;

use std::path::PathBuf;

pub(crate) use file::{InputFile, InputStore, file_on_disk};
pub(crate) use http::{
    ByteRange, DOWNLOAD_EXTENSION, DownloadRules, Downloads, PARALLEL_REQUESTS, TileServer,
};
pub(crate) use reader::FileReader;

/// The folder that `RIDGELIGHT_CACHE` names, or else ridgelight's own in the user's cache folder.
pub(crate) fn user_cache_folder() -> PathBuf {
    let named = std::env::var_os("RIDGELIGHT_CACHE").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let default_folder =
        || directories::BaseDirs::new().map_or_else(std::env::temp_dir, |dirs| dirs.cache_dir().to_owned());
    named.unwrap_or_else(|| default_folder().join("ridgelight"))
}

//! Downloads into the cache. Only the parts of a file that are read are fetched.
//!
//! - `transport` sends one request, and `client` retries it and counts the bytes against the limit.
//! - `remote_file` keeps the parts of one URL, and `tile_server` the tiles of one template.
//! - `downloads` holds all that one import or overlay has opened, and fetches in parallel.

mod client;
mod downloads;
mod remote_file;
mod tile_server;
#[cfg_attr(not(feature = "http"), path = "no_transport.rs")]
mod transport;

pub(crate) use downloads::{ByteRange, DOWNLOAD_EXTENSION, DownloadRules, Downloads, PARALLEL_REQUESTS};
pub(crate) use tile_server::TileServer;

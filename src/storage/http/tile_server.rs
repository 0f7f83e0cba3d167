//! A server of web tiles, which a URL with `{z}`, `{x}` and `{y}` names. Each tile is cached as a file.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Seek};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use glam::UVec2;

use super::client::Need;
use super::downloads::{Downloads, failure};
use crate::url::Url;
use crate::{Draft, Result, lock};

pub(crate) struct TileServer {
    template: Url,
    /// The tiles that the server has said it lacks, in this run.
    absent: Mutex<HashSet<(u8, UVec2)>>,
    /// Whether it has refused any. A bucket that may not be listed answers so for a tile that it lacks.
    has_refused: AtomicBool,
}

impl TileServer {
    /// Returns `None` if `input` is not a template.
    pub fn of(input: &Path) -> Option<Self> {
        let template = Url::of(input)?;
        let has_all = ["{z}", "{x}"].iter().all(|mark| template.contains(mark))
            && ["{y}", "{-y}"].iter().any(|mark| template.contains(mark));
        has_all.then(|| Self { template, absent: Mutex::default(), has_refused: false.into() })
    }

    /// The template without its keys.
    pub fn shown(&self) -> PathBuf {
        self.template.shown()
    }

    /// The status with which the server has answered for the tiles that it did not send.
    pub fn absent_status(&self) -> &'static str {
        if self.has_refused.load(Ordering::Relaxed) { "403 Forbidden" } else { "404 Not Found" }
    }

    /// The URL of a tile, whose row counts from the north. `{s}` and `{r}` are Leaflet's subdomain and suffix
    /// for dense screens.
    pub fn url_of(&self, zoom: u8, UVec2 { x, y }: UVec2) -> Url {
        let numbers = [("{z}", zoom.into()), ("{x}", x), ("{y}", y), ("{-y}", (1 << zoom) - 1 - y)];
        let url = self.template.replace("{s}", "a").replace("{r}", "");
        numbers.iter().fold(url, |url, (mark, number)| url.replace(mark, &number.to_string()))
    }

    /// Returns the cached copy of a tile, or `None` if the server has no such tile.
    pub(in crate::storage) fn fetch(
        &self,
        downloads: &Downloads,
        zoom: u8,
        index: UVec2,
    ) -> Result<Option<PathBuf>> {
        if lock(&self.absent).contains(&(zoom, index)) {
            return Ok(None);
        }
        let url = self.url_of(zoom, index);
        let fetch = || {
            let folder = downloads.folder_of(&self.template)?;
            let path = folder.join(format!("{zoom}-{}-{}", index.x, index.y));
            // An empty file says that the server lacked the tile. That is believed only when offline.
            let need = match path.metadata().map(|metadata| metadata.len()) {
                Ok(1..) => return Ok(Some(path)),
                Ok(0) => Need::Check,
                Err(_) => Need::Data,
            };
            let fetched = downloads.client.get(&url, None, need, |response| {
                fs::create_dir_all(&folder)?;
                let (draft, _) = downloads.client.receive(response, &path, 0)?;
                check_is_image(&draft).and_then(|()| Draft::publish([draft]).map_err(io::Error::other))
            });
            match fetched {
                Ok(()) => Ok(Some(path)),
                Err(error) if error.kind() == ErrorKind::NotFound || is_forbidden(&error) => {
                    self.has_refused.fetch_or(is_forbidden(&error), Ordering::Relaxed);
                    fs::create_dir_all(&folder).and_then(|()| File::create(&path)).map(|_| None)
                }
                Err(_) if need == Need::Check => Ok(None),
                Err(error) => Err(error),
            }
        };
        let copy = fetch().map_err(|error| failure(&url.shown(), error))?;
        lock(&self.absent).extend(copy.is_none().then_some((zoom, index)));
        Ok(copy)
    }
}

fn is_forbidden(error: &io::Error) -> bool {
    error.kind() == ErrorKind::PermissionDenied && error.to_string().contains(" 403")
}

/// Keeps an error page or a damaged image out of the cache. An empty answer means that there is no tile.
fn check_is_image(draft: &Draft) -> io::Result<()> {
    let mut file = draft.file();
    if file.stream_position()? == 0 {
        return Err(ErrorKind::NotFound.into());
    }
    file.rewind()?;
    let decoded = image::ImageReader::new(io::BufReader::new(file)).with_guessed_format()?.decode();
    decoded.map(drop).map_err(|_| io::Error::other("the server sent no sound PNG, JPEG or WebP image"))
}

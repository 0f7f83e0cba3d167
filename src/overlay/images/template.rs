//! Reads imagery from a server of web tiles. Only the tiles that a view shows are fetched, at the zoom that
//! suits it.

use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex, OnceLock};

use glam::I64Vec2;

use super::web::{on_web_mercator, read_tile, side_of};
use super::{Availability, Colormap, IMAGE_TILE, Image, ImageSource, PixelSink};
use crate::parallel::on_threads;
use crate::source::Rect;
use crate::source::raster::{Fault, Outcome};
use crate::storage::{InputFile, InputStore, PARALLEL_REQUESTS, TileServer};
use crate::{Error, Result, lock};

/// Past this zoom, many servers send a grey tile that says they have no imagery.
const MAX_ZOOM: i32 = 19;
/// The image's width in pixels: that of `MAX_ZOOM` in tiles of 1,024 pixels.
const WORLD_SIDE: i64 = 1024 << MAX_ZOOM;
/// A rough size of a tile, for refusing a vast download before it starts.
const TILE_BYTES: f64 = 20e3;

struct TemplateImage {
    server: TileServer,
    storage: Arc<InputStore>,
    /// The side of the server's tiles, in pixels.
    side: OnceLock<i64>,
    /// The pixels over each terrain, and the zooms that the server has there.
    surveyed: Mutex<Vec<(Rect, RangeInclusive<i32>)>>,
    /// The error of a request whose tile is about to be read. It is not made again.
    failure: Mutex<Option<Error>>,
}

pub(super) fn open(server: TileServer, storage: &Arc<InputStore>) -> Outcome<Image> {
    let (name, (side, surveyed, failure)) = (server.shown(), Default::default());
    let reader = Arc::new(TemplateImage { server, storage: storage.clone(), side, surveyed, failure });
    let image = on_web_mercator(&name, WORLD_SIDE, Rect::square(I64Vec2::ZERO, WORLD_SIDE as usize), reader)?;
    Ok(Image { is_remote: true, ..image })
}

/// The tiles of `zoom` that hold some pixels of level 0.
fn tiles_of(pixels: Rect, zoom: i32) -> Rect {
    let span = WORLD_SIDE >> zoom;
    Rect { first: pixels.first / span, end: (pixels.end - 1) / span + 1 }
}

impl TemplateImage {
    fn tile(&self, zoom: i32, index: I64Vec2) -> Result<Option<InputFile>> {
        self.storage.tile(&self.server, zoom as u8, index.as_uvec2())
    }

    fn side(&self) -> i64 {
        self.side.get().copied().unwrap_or(IMAGE_TILE as i64)
    }

    /// The zoom whose pixels are those of `level`, or the level of a zoom.
    fn counterpart(&self, level_or_zoom: i32) -> i32 {
        (WORLD_SIDE / self.side()).ilog2() as i32 - level_or_zoom
    }

    /// The area and the zooms of the terrain that is nearest to some pixels.
    fn survey_near(&self, pixels: Rect) -> Option<(Rect, RangeInclusive<i32>)> {
        lock(&self.surveyed)
            .iter()
            .min_by_key(|(area, _)| area.centre().distance(pixels.centre()) as i64)
            .cloned()
    }
}

impl ImageSource for TemplateImage {
    fn survey(&self, pixels: Rect) -> Outcome<i32> {
        let sixths = [3, 1, 5].into_iter().flat_map(|y| [3, 1, 5].map(|x| I64Vec2::new(x, y)));
        let probes: Vec<_> =
            sixths.map(|at| Rect::square(pixels.first + (pixels.end - pixels.first) * at / 6, 1)).collect();
        for &probe in &probes {
            let found = Mutex::new(Vec::new());
            let ask = |zoom: i32| {
                self.tile(zoom, tiles_of(probe, zoom).first)
                    .map(|tile| lock(&found).extend(tile.map(|tile| (zoom, tile))))
            };
            on_threads(PARALLEL_REQUESTS, MAX_ZOOM as usize + 1, |zoom| ask(zoom as i32))
                .map_err(Fault::Other)?;
            let mut found = std::mem::take(&mut *lock(&found));
            found.sort_by_key(|(zoom, _)| *zoom);
            let Some(((min, _), (max, deepest))) = found.first().zip(found.last()) else { continue };
            let _ = self.side.set(side_of(deepest)?);
            let mut surveyed = lock(&self.surveyed);
            surveyed.retain(|(area, _)| *area != pixels);
            surveyed.push((pixels, *min..=*max));
            return Ok(self.counterpart(*max));
        }
        let tried = self.server.url_of(12, tiles_of(probes[0], 12).first.as_uvec2()).shown();
        Err(format!(
            "the server answered {} for {}, and has no tile of the terrain at any zoom",
            self.server.absent_status(),
            tried.display()
        )
        .into())
    }

    fn prefetch(&self, level: i32, pixels: Rect) -> Outcome<()> {
        let pixels = Rect { first: pixels.first << level, end: pixels.end << level };
        let Some((area, zooms)) = self.survey_near(pixels) else { return Ok(()) };
        let zoom = self.counterpart(level).clamp(*zooms.start(), *zooms.end());
        let wanted = if zoom > self.counterpart(level) { pixels.overlap(area) } else { Some(pixels) };
        let Some(tiles) = wanted.map(|wanted| tiles_of(wanted, zoom)) else { return Ok(()) };
        let allowed =
            self.storage.downloads.check_allowed(&self.server.shown(), tiles.len() as f64 * TILE_BYTES);
        let fetch = |n| self.tile(zoom, tiles.point(n)).map(drop);
        allowed.and_then(|()| on_threads(PARALLEL_REQUESTS, tiles.len(), fetch)).map_err(Fault::Other)
    }

    fn availability(&self, level: i32, index: I64Vec2) -> Availability {
        let (pixels, own) = (
            Rect::square((index * IMAGE_TILE as i64) << level, IMAGE_TILE << level),
            self.counterpart(level),
        );
        let Some((area, zooms)) = self.survey_near(pixels) else { return Availability::Absent };
        if own < *zooms.start() {
            return if pixels.overlap(area).is_some() {
                Availability::FromFiner
            } else {
                Availability::Absent
            };
        }
        for zoom in zooms.rev().filter(|&zoom| zoom <= own) {
            let tile = self.tile(zoom, tiles_of(pixels, zoom).first);
            match tile.map_err(|error| *lock(&self.failure) = Some(error)) {
                Ok(None) => {}
                _ if zoom == own => return Availability::Stored,
                _ => return Availability::FromCoarser(self.counterpart(zoom)),
            }
        }
        Availability::Absent
    }

    fn read(&self, level: i32, index: I64Vec2, _: &Colormap, sink: PixelSink<'_>) -> Outcome<()> {
        let (file, failure) = (index * IMAGE_TILE as i64 / self.side(), lock(&self.failure).take());
        let tile =
            failure.map_or_else(|| self.tile(self.counterpart(level), file), Err).map_err(Fault::Other)?;
        tile.map_or(Ok(()), |tile| read_tile(&tile, file, self.side(), sink))
    }

    fn sample(&self) -> Outcome<Vec<f32>> {
        Ok(Vec::new())
    }
}

//! Reads the terrain tiles of a crop from a server, which a URL with `{z}`, `{x}` and `{y}` names.

use std::sync::{Arc, Mutex};

use glam::{DVec2, USizeVec2, UVec2};

use super::crop::crop_in;
use super::formats::web_tiles::{self, WORLD_M};
use super::import::MAX_ZOOM;
use super::raster::Raster;
use super::{Import, Window};
use crate::geo::{Area, Definition, Georeference};
use crate::parallel::on_threads;
use crate::storage::{InputStore, PARALLEL_REQUESTS, TileServer};
use crate::{Error, Result, lock};

/// Unless the user gives a zoom, it is the deepest that takes at most this many tiles.
const DEFAULT_MAX_TILES: usize = 256;
/// Few servers have detail beyond this zoom, though many magnify their tiles past it.
const DEFAULT_MAX_ZOOM: u8 = 15;
const TILE_PIXELS: f64 = 256.0;

/// The tiles of `zoom` under an area in Web Mercator.
fn tiles_under((min, max): Area, zoom: u8) -> Window {
    let count = f64::from(1u32 << zoom);
    let index = |xy: DVec2| (xy * DVec2::new(1.0, -1.0) / WORLD_M + 0.5) * count;
    // A crop that ends on a tile's edge does not need the tile beyond it.
    let first =
        (index(DVec2::new(min.x, max.y)) + 1e-6).floor().clamp(DVec2::ZERO, DVec2::splat(count - 1.0));
    let end = (index(DVec2::new(max.x, min.y)) - 1e-6).ceil().clamp(first + 1.0, DVec2::splat(count));
    Window::new(first.as_usizevec2(), end.as_usizevec2())
}

pub(super) fn read(server: &TileServer, storage: &Arc<InputStore>, import: &Import) -> Result<Vec<Raster>> {
    let (name, crs) = (server.shown(), Georeference::of(Definition::epsg(3857)).understood().ok().flatten());
    let Some((area, _)) = crop_in(import, crs.as_ref(), std::iter::empty()) else {
        return Err(Error::read(
            &name,
            "it may cover the world, so say where: give --crop, --look-at, --eye or --bounds",
        ));
    };
    let mut found = None;
    for zoom in zooms_to_try(area, import) {
        if let Some(tile) =
            probes(&tiles_under(area, zoom)).find_map(|at| storage.tile(server, zoom, at).transpose())
        {
            found = Some((zoom, tile?.len().unwrap_or(0)));
            break;
        }
    }
    let Some((zoom, tile_bytes)) = found else {
        let zoom = import.zoom.unwrap_or(zooms_to_try(area, import)[0]);
        let tried = server.url_of(zoom, probes(&tiles_under(area, zoom)).next().unwrap_or_default());
        let others = if import.zoom.is_some() { "" } else { " at any zoom" };
        return Err(Error::read(
            &tried.shown(),
            format!(
                "the server answered {}, and has no other tile of that area{others}",
                server.absent_status()
            ),
        ));
    };
    let window = tiles_under(area, zoom);
    // A tile of open sea is tiny, and says little about the others.
    let bytes = window.len() as f64 * (tile_bytes as f64).max(20e3);
    storage.downloads.expect(&name, bytes)?;

    let (indices, tiles) = (Vec::from_iter(window.samples().map(|at| at.as_uvec2())), Mutex::new(Vec::new()));
    on_threads(PARALLEL_REQUESTS, indices.len(), |n| {
        storage
            .tile(server, zoom, indices[n])
            .map(|tile| lock(&tiles).extend(tile.map(|tile| (indices[n], tile))))
    })?;
    let mut tiles = std::mem::take(&mut *lock(&tiles));
    tiles.sort_by_key(|(index, _)| (index.y, index.x));
    let absent = indices.len() - tiles.len();
    let notices = [
        (import.zoom.is_none() && import.max_cell_m.is_none())
            .then(|| format!("zoom {zoom} is read; --zoom changes that")),
        (absent > 0).then(|| {
            format!(
                "the server lacks {absent} of the {} tiles of that area ({})",
                indices.len(),
                server.absent_status()
            )
        }),
    ];
    let rasters = web_tiles::read_zoom(zoom, tiles, import, notices.into_iter().flatten().collect())?;
    // A tile's own name, such as 362.png, would tell the user nothing.
    Ok(rasters.into_iter().map(|raster| Raster { path: name.clone(), ..raster }).collect())
}

/// The zoom that is asked for. Otherwise the one that suits the area, then those above it, and then a few
/// below it, since a server may have only one.
fn zooms_to_try(area: Area, import: &Import) -> Vec<u8> {
    // Web Mercator stretches the ground by this much.
    let stretch = (area.0.y.midpoint(area.1.y) / WORLD_M * std::f64::consts::TAU).cosh();
    let cell_m = |zoom: u8| WORLD_M / f64::from(1u32 << zoom) / TILE_PIXELS / stretch;
    let is_needed = |zoom: u8| import.max_cell_m.is_none_or(|max_cell_m| 2.0 * cell_m(zoom) > max_cell_m);
    let suits = |&zoom: &u8| tiles_under(area, zoom).len() <= DEFAULT_MAX_TILES && is_needed(zoom);
    let best = (0..=DEFAULT_MAX_ZOOM).rev().find(suits).unwrap_or(0);
    import.zoom.map_or_else(
        || (0..=best).rev().chain(best + 1..=(best + 5).min(MAX_ZOOM)).collect(),
        |zoom| vec![zoom],
    )
}

/// Up to nine tiles from all over `window`, starting in its middle.
fn probes(window: &Window) -> impl Iterator<Item = UVec2> + use<> {
    let (first, size) = (window.first(), window.end() - window.first());
    let sixths = [3, 1, 5].into_iter().flat_map(|y| [3, 1, 5].map(|x| USizeVec2::new(x, y)));
    sixths.map(move |at| (first + size * at / 6).as_uvec2())
}

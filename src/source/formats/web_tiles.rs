//! Reads Web Mercator tiles that encode heights in colour, from a folder in which they are named
//! `{z}/{x}/{y}.png` or `.webp`.

use std::path::Path;

use glam::{DVec2, UVec2};

use super::{FileFormat, image};
use crate::geo::{Definition, Georeference, north_up};
use crate::source::raster::Raster;
use crate::source::{Encoding, Import};
use crate::storage::InputFile;
use crate::{Error, Result};

/// The width of the Web Mercator map.
pub(crate) const WORLD_M: f64 = std::f64::consts::TAU * 6_378_137.0;

/// About how many tiles are sampled to guess the encoding.
const MAX_SAMPLED: usize = 16;
/// Japan's west, north, east and south bounds, as fractions of the Web Mercator map.
const JAPAN: [f64; 4] = [0.838, 0.355, 0.929, 0.444];

/// A tile's column and row counted from the north-west, and its file.
pub(in crate::source) type WebTile = (UVec2, InputFile);

/// Returns the `tilemapresource.xml` beside the zoom folders, if there is one. gdal2tiles writes that file
/// when it counts rows from the south, as it does by default.
pub(crate) fn tms_marker(tile: &InputFile) -> Option<InputFile> {
    tile.sibling("../../tilemapresource.xml".as_ref()).ok()?
}

/// Parses a tile's path into its zoom, column and row.
pub(crate) fn numbers_in(path: &Path) -> Option<(u8, UVec2)> {
    let mut names =
        path.iter().rev().map(|name| name.to_str()?.split(['.', '@']).next()?.parse::<u32>().ok());
    let (y, x, zoom) = (names.next()??, names.next()??, names.next()??);
    (zoom <= 30 && x.max(y) < 1 << zoom).then_some((zoom as u8, UVec2::new(x, y)))
}

/// Returns a tile's zoom, and its column and row counted from the north-west.
pub(crate) fn address(tile: &InputFile) -> Option<(u8, UVec2)> {
    let (zoom, index) = numbers_in(&tile.path)?;
    Some((zoom, if tms_marker(tile).is_some() { index.with_y((1 << zoom) - 1 - index.y) } else { index }))
}

/// Reads the tiles of the deepest zoom, or of the one that is asked for. Returns `None` if none of `files` is
/// a tile.
pub(crate) fn read(files: &[InputFile], import: &Import) -> Result<Option<Vec<Raster>>> {
    let images = files.iter().filter(|file| FileFormat::of(&file.name()) == Some(FileFormat::Image));
    let all: Vec<_> = images.filter_map(|file| Some((address(file)?, file))).collect();
    let Some(deepest) = all.iter().map(|((zoom, _), _)| *zoom).max() else { return Ok(None) };
    let zoom = import.zoom.unwrap_or(deepest);
    let tiles: Vec<_> = all
        .iter()
        .filter(|((own, _), _)| *own == zoom)
        .map(|&((_, index), file)| (index, file.clone()))
        .collect();
    if tiles.is_empty() {
        let folder = all[0].1.path.ancestors().nth(3).unwrap_or(&all[0].1.path);
        return Err(Error::read(folder, format!("it has no tiles of zoom {zoom}; its deepest is {deepest}")));
    }
    let notice = format!("only zoom {deepest}, the deepest, is read; --zoom changes that");
    let notices = Vec::from_iter((tiles.len() < all.len() && import.zoom.is_none()).then_some(notice));
    read_zoom(zoom, tiles, import, notices).map(Some)
}

/// Reads some tiles of one zoom. Each raster gets the `notices`.
pub(in crate::source) fn read_zoom(
    zoom: u8,
    tiles: Vec<WebTile>,
    import: &Import,
    mut notices: Vec<String>,
) -> Result<Vec<Raster>> {
    let encoding = match import.encoding {
        Some(encoding) => encoding,
        None => {
            let (guess, name) = guess_encoding(zoom, &tiles)?;
            notices.push(format!("its colours are taken as {name}; --encoding changes that"));
            guess
        }
    };
    let span_m = WORLD_M / f64::from(1u32 << zoom);
    let georeference_tile = |(index, file): WebTile| {
        let path = &file.path;
        let raster = image::read(&file, None, Some(encoding)).map_err(|fault| fault.of(path))?;
        // Tiles of 258, 260, 514 or 516 pixels have a border that repeats their neighbours.
        let (side, border) =
            (1 << raster.samples.x.ilog2(), (raster.samples.x - (1 << raster.samples.x.ilog2())) / 2);
        if raster.samples != UVec2::splat(side + 2 * border) || border > 2 {
            return Err(Error::read(
                path,
                format!("it is {} x {}, not the size of a web tile", raster.samples.x, raster.samples.y),
            ));
        }
        let cell_m = span_m / f64::from(side);
        let from_north_west = index.as_dvec2() * span_m + (0.5 - f64::from(border)) * cell_m;
        let first = (from_north_west - WORLD_M / 2.0) * DVec2::new(1.0, -1.0);
        Ok(Raster {
            to_xy: Some(north_up(first, DVec2::splat(cell_m))),
            georeference: Georeference::of(Definition::epsg(3857)),
            notices: [&notices[..], &raster.notices].concat(),
            ..raster
        })
    };
    tiles.into_iter().map(georeference_tile).collect()
}

/// Returns the encoding that gives plausible heights, and its name.
fn guess_encoding(zoom: u8, tiles: &[WebTile]) -> Result<(Encoding, &'static str)> {
    let (stride, mut ranges) = (tiles.len().div_ceil(MAX_SAMPLED), Vec::new());
    for (number, (_, file)) in tiles.iter().enumerate() {
        if number % stride == 0 || ranges.is_empty() {
            ranges.extend(image::code_range(file).map_err(|fault| fault.of(&file.path))?);
        }
    }
    let is_in_japan = tiles.iter().all(|&(index, _)| {
        let [first, end] = [index, index + 1].map(|corner| corner.as_dvec2() / f64::from(1u32 << zoom));
        first.x < JAPAN[2] && first.y < JAPAN[3] && end.x > JAPAN[0] && end.y > JAPAN[1]
    });
    // In Terrain-RGB, codes outside this range would be far under the sea, or higher than Mount Fuji.
    let is_unlike_japan = ranges.iter().flatten().any(|code| !(97_000..140_000).contains(code));
    match ranges.first().map(|[min, _]| min >> 16) {
        Some(0..=5 | 255) if is_in_japan && is_unlike_japan => Ok((Encoding::Gsi, "those of Japan's GSI")),
        Some(0..=2) => Ok((Encoding::TerrainRgb, "Terrain-RGB")),
        // If the tiles hold only sea or transparency, the encoding makes no difference.
        Some(84..=163) | None => Ok((Encoding::Terrarium, "Terrarium")),
        _ => Err(Error::read(
            &tiles[0].1.path,
            "its colours look like neither Terrain-RGB nor Terrarium; if they are, say which with --encoding",
        )),
    }
}

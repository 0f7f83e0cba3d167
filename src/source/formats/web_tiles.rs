//! Reads folders of Web Mercator tiles that are named `{z}/{x}/{y}.png`, and encode heights in colour.

use std::path::{Path, PathBuf};

use glam::{DVec2, UVec2};

use super::{FileFormat, png};
use crate::geo::{Definition, Georeference, north_up};
use crate::source::raster::Raster;
use crate::source::{Encoding, Import};
use crate::{Error, Result};

/// The width of the Web Mercator map.
pub(crate) const WORLD_M: f64 = std::f64::consts::TAU * 6_378_137.0;

/// About how many tiles are sampled to guess the encoding.
const MAX_SAMPLED: usize = 16;
/// Japan's west, north, east and south bounds, as fractions of the Web Mercator map.
const JAPAN: [f64; 4] = [0.838, 0.355, 0.929, 0.444];

/// Returns the `tilemapresource.xml` beside the zoom folders, if there is one. gdal2tiles writes that file
/// when it counts rows from the south, as it does by default.
pub(crate) fn tms_marker(tile: &Path) -> Option<PathBuf> {
    let root = std::path::absolute(tile).ok()?.ancestors().nth(3)?.to_owned();
    Some(root.join("tilemapresource.xml")).filter(|marker| marker.exists())
}

/// Parses a tile's path into its zoom, and its column and row counted from the north-west.
pub(crate) fn address(path: &Path) -> Option<(u8, UVec2)> {
    let mut names =
        path.iter().rev().map(|name| name.to_str()?.split(['.', '@']).next()?.parse::<u32>().ok());
    let (y, x, zoom) = (names.next()??, names.next()??, names.next()??);
    (zoom <= 30 && x.max(y) < 1 << zoom).then(|| {
        (zoom as u8, UVec2::new(x, if tms_marker(path).is_some() { (1 << zoom) - 1 - y } else { y }))
    })
}

/// Reads the tiles of the deepest zoom. Returns `None` if none of `files` is a tile.
pub(crate) fn read(files: &[PathBuf], import: &Import) -> Result<Option<Vec<Raster>>> {
    let mut tiles: Vec<_> = files
        .iter()
        .filter(|path| FileFormat::of(path) == Some(FileFormat::Png))
        .filter_map(|path| Some((address(path)?, path)))
        .collect();
    let Some(deepest) = tiles.iter().map(|((zoom, _), _)| *zoom).max() else { return Ok(None) };
    let mut notices = Vec::new();
    if tiles.extract_if(.., |((zoom, _), _)| *zoom != deepest).count() > 0 {
        notices.push(format!(
            "only zoom {deepest}, the deepest, is read; name another zoom's folder to read that"
        ));
    }
    let encoding = match import.encoding {
        Some(encoding) => encoding,
        None => {
            let (guess, name) = guess_encoding(&tiles)?;
            notices.push(format!("its colours are taken as {name}; --encoding changes that"));
            guess
        }
    };
    let span_m = WORLD_M / f64::from(1u32 << deepest);
    let georeference_tile = |((_, index), path): ((u8, UVec2), &PathBuf)| {
        let raster = png::read(path, None, Some(encoding)).map_err(|fault| fault.of(path))?;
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
            notices: notices.clone(),
            ..raster
        })
    };
    tiles.into_iter().map(georeference_tile).collect::<Result<_>>().map(Some)
}

/// Returns the encoding that gives plausible heights, and its name.
fn guess_encoding(tiles: &[((u8, UVec2), &PathBuf)]) -> Result<(Encoding, &'static str)> {
    let (stride, mut ranges) = (tiles.len().div_ceil(MAX_SAMPLED), Vec::new());
    for (number, (_, path)) in tiles.iter().enumerate() {
        if number % stride == 0 || ranges.is_empty() {
            ranges.extend(png::code_range(path).map_err(|fault| fault.of(path))?);
        }
    }
    let is_in_japan = tiles.iter().all(|&((zoom, index), _)| {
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
            tiles[0].1,
            "its colours look like neither Terrain-RGB nor Terrarium; if they are, say which with --encoding",
        )),
    }
}

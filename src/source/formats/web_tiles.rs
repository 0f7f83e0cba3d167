//! Folders of Web Mercator tiles, named `{z}/{x}/{y}.png`, with heights encoded in colour.

use std::path::{Path, PathBuf};

use glam::{DVec2, UVec2};

use super::{Format, png};
use crate::geo::{Definition, Georeference, north_up};
use crate::source::raster::Raster;
use crate::source::{Encoding, Import};
use crate::{Error, Result};

pub(in crate::source) const WORLD_M: f64 = std::f64::consts::TAU * 6_378_137.0;

/// The zoom, and the column and row from the north-west.
pub(in crate::source) fn address(path: &Path) -> Option<(u8, UVec2)> {
    let mut names =
        path.iter().rev().map(|name| name.to_str()?.split(['.', '@']).next()?.parse::<u32>().ok());
    let (y, x, zoom) = (names.next()??, names.next()??, names.next()??);
    (zoom <= 30 && x.max(y) < 1 << zoom).then_some((zoom as u8, UVec2::new(x, y)))
}

/// The tiles of the deepest zoom, or `None` if none of `files` is a tile.
pub(in crate::source) fn read(files: &[PathBuf], import: &Import) -> Result<Option<Vec<Raster>>> {
    let mut tiles: Vec<_> = files
        .iter()
        .filter(|path| Format::of(path) == Some(Format::Png))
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
            let guess = tiles
                .iter()
                .find_map(|(_, path)| png::guess_encoding(path).map_err(|fault| fault.of(path)).transpose());
            // With no opaque pixel at all, either encoding finds no data.
            let guess = guess.transpose()?.unwrap_or(Encoding::Terrarium);
            let name = if guess == Encoding::Terrarium { "Terrarium" } else { "Terrain-RGB" };
            notices.push(format!("its colours are taken as {name}; --encoding changes that"));
            guess
        }
    };
    let span_m = WORLD_M / f64::from(1u32 << deepest);
    let place = |((_, index), path): ((u8, UVec2), &PathBuf)| {
        let raster = png::read(path, None, Some(encoding)).map_err(|fault| fault.of(path))?;
        // Tiles of 258, 260, 514 or 516 pixels have a border from their neighbours.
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
    tiles.into_iter().map(place).collect::<Result<_>>().map(Some)
}

//! Chooses the band of a raster that holds heights.

use crate::source::raster::{Fault, Outcome};

/// Returns the index from 0 of the band to read. `count` is the number of bands, without any alpha band.
pub(super) fn band_index(asked: Option<u16>, count: usize) -> Outcome<usize> {
    match asked.map(usize::from) {
        Some(band) if band <= count => Ok(band - 1),
        Some(band) => Err(format!("it has no band {band}, only {count}").into()),
        None if count == 1 => Ok(0),
        None => Err(Fault::NoTerrain(format!(
            "it has {count} bands, as a photograph does; if one holds heights, name it with --band"
        ))),
    }
}

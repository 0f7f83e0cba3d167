//! Chooses which part of a server's terrain to fetch: for a view of `earth` or of web tiles, or as a
//! surround.
//!
//! A view gets the ground around its places at full resolution. A surround is two rings, a fine one for the
//! near slopes and a coarse one for the far mountains, and the second is the surround of the first.

use std::path::{Path, PathBuf};

use glam::DVec2;

use super::Terrain;
use crate::geo::{Area, Definition, Georeference, area_around, corners_of};
use crate::source::{earth_input, is_earth};
use crate::storage::TileServer;
use crate::units::DEGREE_M;
use crate::url::is_url;
use crate::{Error, Import, Position, Result};

/// The ground that a view gets around its places. The default camera frames it.
const VIEW_MARGIN_M: f64 = 8_000.0;
/// How far each ring reaches beyond the terrain, and the widest cells that will do for it. Under a sun 2° up,
/// the shadow of a range 4,000 m high ends within the outer ring.
const RINGS: [(f64, f64); 2] = [(12_000.0, 35.0), (100_000.0, 130.0)];

/// Opens some inputs exactly as an `Import` says.
pub(super) type OpenInputs<'a> = &'a mut dyn FnMut(&[PathBuf], &Import) -> Result<Terrain>;

/// A source that may cover the world, with a crop that was chosen for a view.
pub(super) struct Worldwide<'a> {
    inputs: &'a [PathBuf],
    pub import: Import,
}

/// Whether an input comes in several resolutions, and is too large to be read without a crop.
pub(crate) fn is_worldwide(input: &Path) -> bool {
    is_earth(input) || TileServer::of(input).is_some()
}

/// Whether the inputs cannot be opened until a view or a command names some place.
pub(crate) fn awaits_place(inputs: &[PathBuf], import: &Import) -> bool {
    matches!(inputs, [input] if is_worldwide(input) && import.crop.is_none() && matches!(earth_input(input), None | Some(Ok(None))))
}

impl<'a> Worldwide<'a> {
    /// Returns `None` if the inputs are no such source, if the user gave a crop, or if neither the input's
    /// name nor `places` says where to look.
    pub fn among(inputs: &'a [PathBuf], import: &Import, places: &[Position]) -> Result<Option<Self>> {
        let [input] = inputs else { return Ok(None) };
        let named = earth_input(input).transpose()?.flatten();
        if !is_worldwide(input) || import.crop.is_some() || (named.is_none() && places.is_empty()) {
            return Ok(None);
        }
        let mercator =
            Georeference::of(Definition::epsg(3857)).understood().ok().flatten().filter(|_| !is_earth(input));
        let in_degrees = |&position: &Position| {
            let place = match (position, &mercator) {
                (Position::Xy(x, y), Some(mercator)) => mercator.to_wgs84(DVec2::new(x, y)),
                (Position::Xy(lon, lat) | Position::LonLat(lon, lat), _) => Some(DVec2::new(lon, lat)),
            };
            let cause =
                format!("{position} is not on it: write a latitude and longitude, as in 45.976N,7.658E");
            place
                .filter(|place| place.abs().cmple(DVec2::new(360.0, 90.0)).all())
                .ok_or_else(|| Error::read(input, cause))
        };
        let places: Vec<_> = named.iter().chain(places).map(in_degrees).collect::<Result<_>>()?;
        Ok(Some(Self { inputs, import: cropped(import, around(&places), VIEW_MARGIN_M) }))
    }

    /// Opens the crop, with the rest of the source as its surround.
    pub fn open(&self, open: OpenInputs<'_>) -> Result<Terrain> {
        let terrain = open(self.inputs, &self.import)?;
        let import = Import { encoding: self.import.encoding, ..self.import.of_machine() };
        terrain.with_surround(&open_surround(&terrain, &self.inputs[0], &import, open)?, 0.0)
    }
}

/// Opens `input` as a surround for `terrain`. Of a server's terrain, only what is near enough is fetched.
pub(super) fn open_surround(
    terrain: &Terrain,
    input: &Path,
    import: &Import,
    open: OpenInputs<'_>,
) -> Result<Terrain> {
    let (inputs, grid) = ([input.to_owned()], terrain.pyramid().grid());
    let corners =
        corners_of(grid.area()).into_iter().filter_map(|point| grid.crs()?.to_wgs84(grid.xy(point)));
    let corners: Vec<_> = corners.collect();
    let mut open = |import: &Import| {
        let surround = open(&inputs, import)?;
        // Few of the surround's tiles are needed at once. Two rings share its quarter of the budget.
        let parts = if import.max_cell_m.is_some() { 8 } else { 4 };
        surround.set_memory((import.memory.unwrap_or(1 << 30) / parts).max(16 << 20)).map(|()| surround)
    };
    let [(near_m, near_cell_m), (far_m, far_cell_m)] = RINGS;
    if corners.is_empty() && is_worldwide(input) {
        return Err(Error::read(
            input,
            "the terrain has no CRS, so it has no place on the earth: give --crs",
        ));
    } else if corners.is_empty() || !(is_url(input) || is_earth(input)) {
        return open(import);
    } else if !is_worldwide(input) {
        return open(&cropped(import, around(&corners), far_m));
    }
    let far = open(&Import { max_cell_m: Some(far_cell_m), ..cropped(import, around(&corners), far_m) })?;
    // A terrain that is coarser than the far ring has no use for a finer one.
    if grid.central_cell_m().min_element() > far_cell_m {
        return Ok(far);
    }
    open(&Import { max_cell_m: Some(near_cell_m), ..cropped(import, around(&corners), near_m) })?
        .with_surround(&far, 0.0)
}

/// The bounds of some longitudes and latitudes, which may lie across the date line. There must be at least
/// one.
fn around(places: &[DVec2]) -> Area {
    let near_first =
        |place: &DVec2| place.with_x(place.x - 360.0 * ((place.x - places[0].x) / 360.0).round());
    area_around(places.iter().map(near_first))
}

/// Returns `import` with a crop that reaches `margin_m` beyond an area in degrees.
fn cropped(import: &Import, (min, max): Area, margin_m: f64) -> Import {
    let latitude = min.y.abs().max(max.y.abs()).min(88.0);
    let margin = DVec2::new(1.0 / latitude.to_radians().cos(), 1.0) * margin_m / DEGREE_M;
    // With round bounds, a view that has moved a little finds its terrain in the cache.
    let (min, max) = (((min - margin) * 100.0).floor() / 100.0, ((max + margin) * 100.0).ceil() / 100.0);
    let crop = [min.x, min.y.max(-90.0), max.x.min(min.x + 360.0), max.y.min(90.0)];
    Import { crop: Some(crop), crop_is_wgs84: true, ..import.clone() }
}

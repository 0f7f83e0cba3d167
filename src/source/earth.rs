//! `earth`: the public Copernicus GLO-30 elevation model, as the bucket `copernicus-dem-30m` lays it out.
//!
//! Each square degree of land is a COG, named for its south-west corner. It has the samples on its north and
//! west edges, and not those on the other two. Its columns are further apart from latitude 50 on. The sea has
//! no tiles, and nor have some countries that the programme withholds.

use std::collections::HashSet;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use glam::{DAffine2, DVec2, IVec2};

use super::formats::geotiff;
use super::raster::{Outcome, Raster, ValueReader};
use super::{Import, Window};
use crate::parallel::on_threads;
use crate::storage::{InputFile, InputStore, PARALLEL_REQUESTS};
use crate::units::DEGREE_M;
use crate::url::Url;
use crate::{Error, Position, Result, lock};

const NAME: &str = "earth";
const PUBLIC_URL: &str = "https://copernicus-dem-30m.s3.amazonaws.com";
/// The words that the licence asks for, on anything that is made from the data.
const CREDIT: &str = "produced using Copernicus WorldDEM-30 © DLR e.V. 2010-2014 and © Airbus Defence and Space GmbH \
                      2014-2018 provided under COPERNICUS by the European Union and ESA; all rights reserved";
/// The longitudes and latitudes of the tiles around Armenia and Azerbaijan. A tile that is absent there is
/// withheld, and is not sea. GLO-90 has it.
const WITHHELD: [RangeInclusive<i32>; 2] = [43..=50, 38..=41];
/// The codes of GLO-30 and GLO-90 in a tile's name.
const GLO_30: u8 = 10;
const GLO_90: u8 = 30;
/// A rough size of the full resolution of a tile, for refusing a vast download before any tile is opened.
const BYTES_PER_TILE: f64 = 25e6;
const MAX_NAMED_IN_NOTICES: usize = 6;

/// What the data set has for one square degree.
enum EarthTile {
    Land(Box<Raster>, u8),
    Sea,
    Missing,
}

/// Parses `earth`, or `earth:` and a position. Returns `None` for any other input, and for a file's name.
pub(crate) fn earth_input(input: &Path) -> Option<Result<Option<Position>>> {
    let (name, rest) = input.to_str()?.split_at_checked(NAME.len())?;
    let place = if rest.is_empty() { None } else { Some(rest.strip_prefix(':')?) };
    (name.eq_ignore_ascii_case(NAME) && !input.exists()).then(|| place.map(str::parse).transpose())
}

pub(crate) fn is_earth(input: &Path) -> bool {
    earth_input(input).is_some()
}

pub(crate) fn base_url(import: &Import) -> Result<Url> {
    let named =
        import.earth_url.clone().or(std::env::var("RIDGELIGHT_EARTH_URL").ok().filter(|url| !url.is_empty()));
    let url = Url::of(named.as_deref().unwrap_or(PUBLIC_URL).as_ref());
    url.map(|url| url.as_folder())
        .ok_or_else(|| Error::Invalid("RIDGELIGHT_EARTH_URL is not a URL".to_owned()))
}

/// Returns the tiles of the crop, and notices about them.
pub(super) fn read(storage: &Arc<InputStore>, import: &Import) -> Result<(Vec<Raster>, Vec<String>)> {
    let refuse = |cause: &str| Error::read(NAME.as_ref(), cause);
    let [west, south, east, north] = import.crop.ok_or_else(|| {
        refuse("say where: give --look-at, --eye, --bounds or --crop, or write a place after it, as in earth:45.976N,7.658E")
    })?;
    if east - west > 360.0
        || west.abs().max(east.abs()) > 540.0
        || south >= 90.0
        || north <= -90.0
        || north - south > 200.0
    {
        return Err(refuse("its X and Y are longitudes and latitudes, and that area is not on the globe"));
    }
    // Resampling needs the samples just outside the crop too.
    let first = (DVec2::new(west, south) - 0.004).floor().as_ivec2().max(IVec2::new(i32::MIN, -90));
    let last = (DVec2::new(east, north) + 0.004).floor().as_ivec2().min(IVec2::new(first.x + 359, 89));
    let corners = (first.y..=last.y)
        .flat_map(|y| (first.x..=last.x).map(move |x| IVec2::new((x + 180).rem_euclid(360) - 180, y)));
    let (corners, base) = (Vec::from_iter(corners), storage.file_at(base_url(import)?));
    let listed = listed_tiles(&base)?;
    let is_listed = |corner: IVec2| listed.as_ref().map(|names| names.contains(&tile_name(corner, GLO_30)));
    let land_count = corners.iter().filter(|&&corner| is_listed(corner) != Some(false)).count();
    if import.max_cell_m.is_none() && land_count > 16 {
        let share = (east - west) * (north - south) / corners.len() as f64;
        storage.downloads.check_allowed(NAME.as_ref(), land_count as f64 * share * BYTES_PER_TILE)?;
    }

    let found = Mutex::new(Vec::new());
    on_threads(PARALLEL_REQUESTS, corners.len(), |n| {
        find_tile(&base, corners[n], is_listed(corners[n]), import).map(|tile| lock(&found).push((n, tile)))
    })?;
    let mut found = std::mem::take(&mut *lock(&found));
    found.sort_by_key(|(n, _)| *n);
    let tiles: Vec<_> = found.into_iter().map(|(n, tile)| (corners[n], tile)).collect();
    let Some(rasters) = with_sea(&tiles) else {
        // Without a list, a wrong URL looks like open sea.
        let middle = corners[corners.len() / 2];
        return Err(match tile_file(&base, middle, GLO_30) {
            file if is_listed(middle) != Some(false)
                && let Err(error) = file.open() =>
            {
                Error::read(
                    &file.path,
                    format!("{error}, and no tile near it was found: that is open sea, or the URL is wrong"),
                )
            }
            _ => refuse("there is no land in that area"),
        });
    };
    Ok((rasters, notices(&tiles, listed.is_some())))
}

/// The names in the data set's `tileList.txt`. A copy of the data set may lack that file.
fn listed_tiles(base: &InputFile) -> Result<Option<HashSet<String>>> {
    let failed = |error| Error::read(&base.path.join("tileList.txt"), error);
    let Some(list) = base.sibling("tileList.txt".as_ref()).map_err(failed)? else { return Ok(None) };
    list.prefetch()?;
    let text = list.head(1 << 24).map_err(failed)?;
    let names = String::from_utf8_lossy(&text)
        .lines()
        .map(|line| line.trim().trim_end_matches('/').to_owned())
        .collect::<HashSet<_>>();
    Ok(Some(names).filter(|names| names.iter().any(|name| name.starts_with("Copernicus_DSM_COG_"))))
}

fn corner_name(IVec2 { x, y }: IVec2) -> String {
    format!(
        "{}{:02}_00_{}{:03}_00",
        if y < 0 { 'S' } else { 'N' },
        y.abs(),
        if x < 0 { 'W' } else { 'E' },
        x.abs()
    )
}

fn tile_name(corner: IVec2, product: u8) -> String {
    format!("Copernicus_DSM_COG_{product}_{}_DEM", corner_name(corner))
}

/// GLO-90's bucket has GLO-30's name with 90 for 30. Any other server is asked for both in one place.
fn base_of(base: &InputFile, product: u8) -> InputFile {
    let url = base
        .url()
        .filter(|_| product == GLO_90)
        .map(|url| url.replace("copernicus-dem-30m", "copernicus-dem-90m"));
    url.map_or(base.clone(), |url| base.storage.file_at(url))
}

fn tile_path(corner: IVec2, product: u8) -> PathBuf {
    format!("{0}/{0}.tif", tile_name(corner, product)).into()
}

fn tile_file(base: &InputFile, corner: IVec2, product: u8) -> InputFile {
    let base = base_of(base, product);
    base.url().map_or(base.clone(), |url| {
        base.storage.file_at(url.join(&tile_path(corner, product).to_string_lossy()))
    })
}

fn find_tile(base: &InputFile, corner: IVec2, is_listed: Option<bool>, import: &Import) -> Result<EarthTile> {
    let is_withheld = WITHHELD[0].contains(&corner.x) && WITHHELD[1].contains(&corner.y);
    let products = [(GLO_30, is_listed != Some(false)), (GLO_90, is_withheld)];
    for (product, _) in products.into_iter().filter(|(_, may_exist)| *may_exist) {
        let found = base_of(base, product).sibling(&tile_path(corner, product));
        if let Some(file) =
            found.map_err(|error| Error::read(&tile_file(base, corner, product).path, error))?
        {
            let max_spacing = import.max_cell_m.unwrap_or(0.0) / DEGREE_M;
            let raster = geotiff::read_overview(&file, max_spacing)
                .map_err(|fault| file.unreadable(fault.of(&file.path)))?;
            return Ok(EarthTile::Land(Box::new(raster), product));
        }
    }
    Ok(if is_withheld || is_listed == Some(true) { EarthTile::Missing } else { EarthTile::Sea })
}

struct SeaLevel;

impl ValueReader for SeaLevel {
    fn read(&mut self, window: &Window) -> Outcome<Vec<f32>> {
        Ok(vec![0.0; window.len()])
    }
}

/// Returns the tiles of land, and then those of sea on the grid of the finest. Returns `None` with no land.
fn with_sea(tiles: &[(IVec2, EarthTile)]) -> Option<Vec<Raster>> {
    let land = tiles.iter().filter_map(|(corner, tile)| {
        if let EarthTile::Land(raster, _) = tile { Some((corner, &**raster)) } else { None }
    });
    let (model_corner, model) =
        land.clone().max_by_key(|(_, raster)| raster.samples.as_dvec2().element_product() as u64)?;
    let sea = tiles.iter().filter(|(_, tile)| matches!(tile, EarthTile::Sea)).map(|(corner, _)| Raster {
        to_xy: model
            .to_xy
            .map(|to_xy| DAffine2::from_translation((corner - model_corner).as_dvec2()) * to_xy),
        georeference: model.georeference.clone(),
        ..Raster::new("the sea".as_ref(), model.samples, model.sample_type, |_, _| Ok(Box::new(SeaLevel)))
    });
    Some(land.map(|(_, raster)| raster.clone()).chain(sea).collect())
}

fn notices(tiles: &[(IVec2, EarthTile)], has_list: bool) -> Vec<String> {
    let naming = |is_meant: fn(&EarthTile) -> bool, what: &str| {
        let names: Vec<_> = tiles
            .iter()
            .filter(|(_, tile)| is_meant(tile))
            .map(|(corner, _)| corner_name(*corner).replace("_00", "").replace('_', ""))
            .collect();
        let more = if names.len() > MAX_NAMED_IN_NOTICES { " and more" } else { "" };
        (!names.is_empty()).then(|| {
            format!("earth: {what}: {}{more}", names[..names.len().min(MAX_NAMED_IN_NOTICES)].join(", "))
        })
    };
    [
        Some(format!(
            "earth is the Copernicus GLO-30 surface model; what you publish from it must say: {CREDIT}"
        )),
        naming(
            |tile| matches!(tile, EarthTile::Land(_, GLO_90)),
            "these tiles are withheld at 30 m, so GLO-90's 90 m are used",
        ),
        naming(
            |tile| matches!(tile, EarthTile::Missing),
            "these tiles of land are missing on the server, and are left open",
        ),
        naming(
            |tile| matches!(tile, EarthTile::Sea),
            "the server has no list of tiles, so absent ones are taken as sea at 0 m",
        )
        .filter(|_| !has_list),
    ]
    .into_iter()
    .flatten()
    .collect()
}

//! Reads a folder of Web Mercator tiles, named `{z}/{x}/{y}.png`, `.jpg` or `.webp`. As on a web map, each
//! place uses the zoom that suits the view, or else the nearest zoom that exists there.

use std::path::Path;
use std::sync::Arc;

use glam::{DVec2, I64Vec2, UVec2};
use rustc_hash::{FxHashMap, FxHashSet};

use super::plain::PlainImage;
use super::{Availability, Bands, Colormap, IMAGE_TILE, Image, ImageSource, PixelSink};
use crate::geo::{Crs, Definition, north_up};
use crate::source::Rect;
use crate::source::formats::web_tiles::{WORLD_M, address, numbers_in};
use crate::source::raster::Outcome;
use crate::storage::{InputFile, InputStore};

const MAX_FILES: usize = 4_000_000;

/// A level, and a file's column and row on it.
type WebTileId = (i32, I64Vec2);

struct WebTileFolder {
    files: FxHashMap<WebTileId, InputFile>,
    /// The tiles that have a file at some finer zoom beneath them.
    parents: FxHashSet<WebTileId>,
    /// The side of each file, in pixels.
    side: i64,
}

pub(super) fn is_tile(file: &InputFile) -> bool {
    ["png", "jpg", "jpeg", "webp"].contains(&file.extension().as_str()) && numbers_in(&file.path).is_some()
}

/// Lists the tiles in a folder on disk.
pub(super) fn files_in(folder: &Path, storage: &Arc<InputStore>) -> Outcome<Vec<InputFile>> {
    let mut found = Vec::new();
    for entry in walkdir::WalkDir::new(folder).follow_links(true).max_depth(3) {
        found.extend(Some(storage.file(entry?.path())).filter(is_tile));
        if found.len() > MAX_FILES {
            return Err(format!("it has over {MAX_FILES} tiles, which is the limit").into());
        }
    }
    Ok(found)
}

/// Opens the tiles among the `files` of a folder or an archive.
pub(super) fn open(folder: &Path, files: Vec<InputFile>) -> Outcome<Image> {
    let placed =
        |file: InputFile| address(&file).map(|(zoom, index)| (i32::from(zoom), index.as_i64vec2(), file));
    let found: Vec<_> = files.into_iter().filter(is_tile).filter_map(placed).collect();
    let Some((deepest, _, file)) = found.iter().max_by_key(|(zoom, ..)| *zoom) else {
        return Err("it has no tiles named {z}/{x}/{y}.png, .jpg or .webp; `gdalbuildvrt` joins other images into one".into());
    };
    let (deepest, side) = (*deepest, side_of(file)?);
    let files: FxHashMap<_, _> =
        found.into_iter().map(|(zoom, index, file)| ((deepest - zoom, index), file)).collect();
    let (mut parents, mut area) = (FxHashSet::default(), Rect { first: I64Vec2::MAX, end: I64Vec2::MIN });
    for &(level, index) in files.keys() {
        let own = Rect::square((index * side) << level, (side << level) as usize);
        area = Rect { first: area.first.min(own.first), end: area.end.max(own.end) };
        (1..48).map(|up| (level + up, index >> up)).take_while(|&parent| parents.insert(parent)).count();
    }
    on_web_mercator(folder, side << deepest, area, Arc::new(WebTileFolder { files, parents, side }))
}

/// An image of the `area` of a web map that is `world_side` pixels wide.
pub(super) fn on_web_mercator(
    name: &Path,
    world_side: i64,
    area: Rect,
    reader: Arc<dyn ImageSource>,
) -> Outcome<Image> {
    Ok(Image {
        path: name.to_owned(),
        area,
        to_xy: Some(north_up(DVec2::new(-WORLD_M, WORLD_M) / 2.0, DVec2::splat(WORLD_M / world_side as f64))),
        crs: Definition::epsg(3857).map(Crs::new).transpose()?,
        bands: Bands::Colors,
        notices: Vec::new(),
        is_remote: false,
        reader,
    })
}

/// Returns the side of a tile in pixels.
pub(super) fn side_of(tile: &InputFile) -> Outcome<i64> {
    match PlainImage::open(tile).map_err(|fault| fault.within(&tile.path))?.0.size.x {
        side @ (256 | 512 | 1024) => Ok(side.into()),
        side => {
            Err(format!("{}: it is {side} pixels wide, and not 256, 512 or 1,024", tile.path.display())
                .into())
        }
    }
}

/// Decodes the tile at column and row `index`, which must be `side` pixels wide and high.
pub(super) fn read_tile(tile: &InputFile, index: I64Vec2, side: i64, sink: PixelSink<'_>) -> Outcome<()> {
    let mut read = || {
        let (plain, bands) = PlainImage::open(tile)?;
        if plain.size != UVec2::splat(side as u32) {
            return Err(
                format!("it is {} x {} pixels, and others are {side}", plain.size.x, plain.size.y).into()
            );
        }
        plain.read(0, I64Vec2::ZERO, &bands.own_colormap(), &mut |rect, pixels| {
            sink(rect.moved(index * side), pixels)
        })
    };
    read().map_err(|fault| fault.within(&tile.path))
}

impl WebTileFolder {
    /// The column and row of the file that contains an image tile.
    fn file_of(&self, index: I64Vec2) -> I64Vec2 {
        index * IMAGE_TILE as i64 / self.side
    }
}

impl ImageSource for WebTileFolder {
    fn availability(&self, level: i32, index: I64Vec2) -> Availability {
        let file = self.file_of(index);
        match (0..32).find(|&up| self.files.contains_key(&(level + up, file >> up))) {
            Some(0) => Availability::Stored,
            _ if self.parents.contains(&(level, file)) => Availability::FromFiner,
            Some(up) => Availability::FromCoarser(level + up),
            None => Availability::Absent,
        }
    }

    fn read(&self, level: i32, index: I64Vec2, _: &Colormap, sink: PixelSink<'_>) -> Outcome<()> {
        let file = self.file_of(index);
        self.files.get(&(level, file)).map_or(Ok(()), |tile| read_tile(tile, file, self.side, sink))
    }

    fn sample(&self) -> Outcome<Vec<f32>> {
        Ok(Vec::new())
    }
}

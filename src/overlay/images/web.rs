//! Reads a folder of Web Mercator tiles, named `{z}/{x}/{y}.png`, `.jpg` or `.webp`. As on a web map, each
//! place uses the zoom that suits the view, or else the nearest zoom that exists there.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{DVec2, I64Vec2, UVec2};
use rustc_hash::{FxHashMap, FxHashSet};

use super::plain::PlainImage;
use super::{Availability, Bands, Colormap, IMAGE_TILE, Image, ImageSource, PixelSink};
use crate::geo::{Crs, Definition, north_up};
use crate::source::Rect;
use crate::source::formats::extension;
use crate::source::formats::web_tiles::{WORLD_M, address};
use crate::source::raster::{Fault, Outcome};

const MAX_FILES: usize = 4_000_000;

/// A level, and a file's column and row on it.
type WebTileId = (i32, I64Vec2);

struct WebTileFolder {
    files: FxHashMap<WebTileId, PathBuf>,
    /// The tiles that have a file at some finer zoom beneath them.
    parents: FxHashSet<WebTileId>,
    /// The side of each file, in pixels.
    side: i64,
}

pub(super) fn open(folder: &Path) -> Outcome<Image> {
    let mut found = Vec::new();
    for entry in walkdir::WalkDir::new(folder).follow_links(true).max_depth(3) {
        let path = entry?.into_path();
        if let ("png" | "jpg" | "jpeg" | "webp", Some((zoom, index))) =
            (extension(&path).as_str(), address(&path))
        {
            found.push((i32::from(zoom), index.as_i64vec2(), path));
        }
        if found.len() > MAX_FILES {
            return Err(format!("it has over {MAX_FILES} tiles, which is the limit").into());
        }
    }
    let Some((deepest, _, path)) = found.iter().max_by_key(|(zoom, ..)| *zoom) else {
        return Err("it has no tiles named {z}/{x}/{y}.png, .jpg or .webp; `gdal_translate` of a `gdalbuildvrt` joins other images into one".into());
    };
    let (deepest, side) =
        (*deepest, i64::from(PlainImage::open(path).map_err(|fault| with_tile_path(path, fault))?.0.size.x));
    if ![256, 512, 1024].contains(&side) {
        return Err(with_tile_path(
            path,
            format!("it is {side} pixels wide, and not 256, 512 or 1,024").into(),
        ));
    }
    let files: FxHashMap<_, _> =
        found.into_iter().map(|(zoom, index, path)| ((deepest - zoom, index), path)).collect();
    let (mut parents, mut area) = (FxHashSet::default(), Rect { first: I64Vec2::MAX, end: I64Vec2::MIN });
    for &(level, index) in files.keys() {
        let own = Rect::square((index * side) << level, (side << level) as usize);
        area = Rect { first: area.first.min(own.first), end: area.end.max(own.end) };
        (1..48).map(|up| (level + up, index >> up)).take_while(|&parent| parents.insert(parent)).count();
    }
    let pixel_m = WORLD_M / (side << deepest) as f64;
    Ok(Image {
        path: folder.to_owned(),
        area,
        to_xy: Some(north_up(DVec2::new(-WORLD_M, WORLD_M) / 2.0, DVec2::splat(pixel_m))),
        crs: Definition::epsg(3857).map(Crs::new).transpose()?,
        bands: Bands::Colors,
        notices: Vec::new(),
        is_in_memory: false,
        reader: Arc::new(WebTileFolder { files, parents, side }),
    })
}

fn with_tile_path(path: &Path, fault: Fault) -> Fault {
    match fault {
        Fault::Unreadable(cause) => format!("{}: {cause}", path.display()).into(),
        other => other,
    }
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
        let Some(path) = self.files.get(&(level, file)) else { return Ok(()) };
        let mut read = || {
            let (plain, bands) = PlainImage::open(path)?;
            if plain.size != UVec2::splat(self.side as u32) {
                return Err(format!(
                    "it is {} x {} pixels, and others are {}",
                    plain.size.x, plain.size.y, self.side
                )
                .into());
            }
            plain.read(0, I64Vec2::ZERO, &bands.own_colormap(), &mut |rect, pixels| {
                sink(rect.moved(file * self.side), pixels)
            })
        };
        read().map_err(|fault| with_tile_path(path, fault))
    }

    fn sample(&self) -> Outcome<Vec<f32>> {
        Ok(Vec::new())
    }
}

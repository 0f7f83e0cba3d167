//! An image's mipmap, as tiles that are filtered in linear light. Each tile is made on first use, and those
//! that would be slow to make again are spilled to a temporary file.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex};

use glam::{I64Vec2, Vec4};
use rustc_hash::FxHashMap;

use super::images::{Availability, Colormap, IMAGE_TILE, Image, tile_rect};
use crate::monitor::{checkpoint, unless_cancelled};
use crate::palette::Rgba;
use crate::palette::{decode_srgb, encode_srgb};
use crate::pyramid::{TileKey, TileLru};
use crate::source::Rect;
use crate::{Error, Result, lock};

pub(super) const MIP_TILE_BYTES: usize = IMAGE_TILE * IMAGE_TILE * size_of::<Rgba>();
/// How many tiles are cached until a renderer assigns a share of the budget.
const INITIAL_CAPACITY: usize = 16;

/// A tile's pixels, as sRGB whose alpha was premultiplied in linear light.
type MipTile = Arc<[Rgba]>;

pub(super) struct Mips {
    pub image: Image,
    colormap: Colormap,
    pub cache: TileLru<Option<MipTile>>,
    spill: Mutex<Spill>,
    /// Held while a run of tiles is decoded together, so that two threads do not decode the same run.
    decoding: Mutex<()>,
}

/// A temporary file of tiles, and each tile's offset in it.
#[derive(Default)]
struct Spill {
    file: Option<File>,
    offsets: FxHashMap<TileKey, u64>,
}

impl Spill {
    fn put(&mut self, key: TileKey, tile: &[Rgba]) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        let offset = file.seek(SeekFrom::End(0))?;
        file.write_all(tile.as_flattened())?;
        self.offsets.insert(key, offset);
        Ok(())
    }

    fn get(&mut self, key: TileKey) -> io::Result<Option<MipTile>> {
        let Some((file, &offset)) = self.file.as_mut().zip(self.offsets.get(&key)) else { return Ok(None) };
        let mut tile = vec![Rgba::default(); IMAGE_TILE * IMAGE_TILE];
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(tile.as_flattened_mut())?;
        Ok(Some(tile.into()))
    }
}

fn temp_file_error(error: io::Error) -> Error {
    Error::write(&std::env::temp_dir(), error)
}

impl Mips {
    pub fn new(image: Image, colormap: Colormap) -> Self {
        Self {
            image,
            colormap,
            cache: TileLru::new(INITIAL_CAPACITY),
            spill: Mutex::default(),
            decoding: Mutex::default(),
        }
    }

    /// The level on which the whole image is one pixel.
    pub fn top_level(&self) -> i32 {
        self.image.area.size().max_element().next_power_of_two().ilog2() as i32
    }

    #[cfg(feature = "viewer")]
    pub fn prepare(&self) -> Result<()> {
        // That would download all of an image that has no overviews.
        if self.image.is_remote {
            return Ok(());
        }
        self.window(self.top_level(), self.image.area_on(self.top_level())).map(drop)
    }

    /// The pixels of `rect` on `level`, in linear light.
    pub fn window(&self, level: i32, rect: Rect) -> Result<Vec<Vec4>> {
        let mut pixels = vec![Vec4::ZERO; rect.len()];
        for part in rect.cut_from(I64Vec2::ZERO, IMAGE_TILE) {
            let key = TileKey::over(level, part.first);
            let Some(tile) = self.tile(key)? else { continue };
            for (to, from) in rect.rows_of(part).zip(tile_rect(key.index).rows_of(part)) {
                pixels[to]
                    .iter_mut()
                    .zip(&tile[from])
                    .for_each(|(pixel, &stored)| *pixel = decode_srgb(stored));
            }
        }
        Ok(pixels)
    }

    fn tile(&self, key: TileKey) -> Result<Option<MipTile>> {
        let spilled = || lock(&self.spill).get(key).map_err(temp_file_error);
        self.cache.get_or_try_insert(key, || {
            match (spilled()?, self.image.availability(key.level, key.index)) {
                (Some(tile), _) => Ok(Some(tile)),
                (_, Availability::Absent) => Ok(None),
                (_, Availability::Stored) => {
                    let mut wanted = None;
                    self.read(key, |decoded, tile| {
                        if decoded == key {
                            wanted = Some(tile)
                        } else {
                            self.cache.put(decoded, Some(tile))
                        }
                        Ok(())
                    })?;
                    Ok(wanted)
                }
                (_, Availability::Sequential) => {
                    let _guard = lock(&self.decoding);
                    if !lock(&self.spill).offsets.contains_key(&key) {
                        self.read(key, |decoded, tile| lock(&self.spill).put(decoded, &tile))?;
                    }
                    spilled()
                }
                (_, Availability::FromFiner) => {
                    let tile = self.downsample_children(key)?;
                    if let Some(tile) = tile.as_ref().filter(|_| key.level >= 2) {
                        lock(&self.spill).put(key, tile).map_err(temp_file_error)?;
                    }
                    Ok(tile)
                }
                (_, Availability::FromCoarser(level)) => {
                    let up = level - key.level;
                    let (coarse, rect) = (TileKey { level, index: key.index >> up }, tile_rect(key.index));
                    let magnified = |tile: MipTile| {
                        rect.points().map(|at| tile[tile_rect(coarse.index).index(at >> up)]).collect()
                    };
                    Ok(self.tile(coarse)?.map(magnified))
                }
            }
        })
    }

    /// Decodes a tile, and calls `visit` with it and with any tiles that were decoded along with it. Where
    /// the image ends within a tile, the last pixels are repeated, so that downsampling does not fade them.
    fn read(&self, key: TileKey, mut visit: impl FnMut(TileKey, MipTile) -> io::Result<()>) -> Result<()> {
        unless_cancelled(self.image.read(key.level, key.index, &self.colormap, &mut |rect, pixels| {
            checkpoint().map_err(io::Error::other)?;
            rect.cut_from(I64Vec2::ZERO, IMAGE_TILE).try_for_each(|part| {
                let mut tile = Vec::with_capacity(IMAGE_TILE * IMAGE_TILE);
                for (y, row) in rect.rows_of(part).enumerate() {
                    tile.extend(pixels[row].iter().map(|&pixel| premultiplied(pixel)));
                    tile.resize((y + 1) * IMAGE_TILE, tile[tile.len() - 1]);
                }
                while tile.len() < IMAGE_TILE * IMAGE_TILE {
                    tile.extend_from_within(tile.len() - IMAGE_TILE..);
                }
                visit(TileKey::over(key.level, part.first), tile.into())
            })
        }))
    }

    /// Makes a tile by downsampling its four children.
    fn downsample_children(&self, key: TileKey) -> Result<Option<MipTile>> {
        const HALF: usize = IMAGE_TILE / 2;
        let (mut tile, mut has_any) = (vec![Rgba::default(); IMAGE_TILE * IMAGE_TILE], false);
        for (quadrant, child) in key.children().into_iter().enumerate() {
            let Some(child) = self.tile(child)? else { continue };
            let rows = tile[quadrant / 2 * HALF * IMAGE_TILE..].chunks_mut(IMAGE_TILE);
            rows.zip(halve(&child, IMAGE_TILE).chunks(HALF))
                .for_each(|(to, from)| to[quadrant % 2 * HALF..][..HALF].copy_from_slice(from));
            has_any = true;
        }
        let own = tile_rect(key.index);
        if let Some(filled) =
            own.overlap(self.image.area_on(key.level)).filter(|&filled| filled.end != own.end)
        {
            own.points().for_each(|at| tile[own.index(at)] = tile[own.index(at.min(filled.end - 1))]);
        }
        Ok(has_any.then(|| tile.into()))
    }
}

#[inline]
fn premultiplied(pixel: Rgba) -> Rgba {
    match pixel[3] {
        255 => pixel,
        0 => Rgba::default(),
        _ => {
            let color = decode_srgb(pixel);
            encode_srgb((color * color.w).with_w(color.w))
        }
    }
}

/// Halves a square image with a 2 x 2 box filter, in linear light.
pub(super) fn halve(pixels: &[Rgba], side: usize) -> Vec<Rgba> {
    let mut halved = Vec::with_capacity(pixels.len() / 4);
    for (upper, lower) in pixels.chunks(2 * side).map(|rows| rows.split_at(side)) {
        let blocks = upper.as_chunks().0.iter().zip(lower.as_chunks().0);
        halved.extend(blocks.map(|(&[a, b], &[c, d])| {
            encode_srgb(0.25 * (decode_srgb(a) + decode_srgb(b) + decode_srgb(c) + decode_srgb(d)))
        }));
    }
    halved
}

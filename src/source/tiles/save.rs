//! Saves generated terrain as heightmap files, which then override the generator.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use glam::{DVec2, I64Vec2, UVec2};
use rayon::prelude::*;

use super::grid::{TileGrid, Tiling};
use crate::draft::{Draft, folder_of, remove_abandoned};
use crate::monitor::checkpoint;
use crate::source::field::Rect;
use crate::source::terrain_file::{SavedTiles, TERRAIN_FILE_NAME, TerrainFile};
use crate::source::{Region, Source};
use crate::{Error, Result, lock};

const TILE_SAMPLES: UVec2 = UVec2::splat(513);
/// The limit on tiles in one save. This many take about 20 GB.
const MAX_SAVED_TILES: f64 = 65_536.0;

/// Saves the tiles of `source` that cover `min` to `max` in X and Y, except those that `folder` already has.
/// Returns the paths of the new files.
pub(crate) fn save(
    source: &dyn Source,
    terrain_file: &TerrainFile,
    (min, max): (DVec2, DVec2),
    folder: &Path,
    on_progress: &mut (dyn FnMut(f64) -> Result<()> + Send),
) -> Result<Vec<PathBuf>> {
    let (layout, terrain_file_path) = (source.layout()?, folder.join(TERRAIN_FILE_NAME));
    let saved = match terrain_file_path.exists().then(|| TerrainFile::read(&terrain_file_path)).transpose()? {
        Some(TerrainFile { fractal, saved: Some(saved) }) if fractal == terrain_file.fractal => saved,
        Some(_) => {
            return Err(Error::write(
                &terrain_file_path,
                "it describes another terrain, so choose another folder",
            ));
        }
        None => SavedTiles {
            pattern: folder.join("tile_{x}_{y}.png"),
            height_range: layout.range_m.map(f64::from).into(),
        },
    };
    let pattern = saved.pattern()?;
    let present = if folder.exists() {
        TileGrid::open(saved.pattern()?, &saved.import(&terrain_file.fractal))?
    } else {
        None
    };
    if !saved.pattern.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png")) {
        return Err(Error::write(&saved.pattern, "tiles are saved as PNGs"));
    }
    let tiling = present.as_ref().map_or(Tiling { samples: TILE_SAMPLES }, |grid| grid.tiling);

    let side_m = (tiling.samples & !1).as_dvec2() * terrain_file.fractal.cell_m;
    let first = (min / side_m).floor();
    let end = (max / side_m).ceil().max(first + 1.0);
    if (end - first).element_product() > MAX_SAVED_TILES {
        let count = (end - first).element_product();
        return Err(Error::TooLarge(format!(
            "those bounds hold {count} tiles, past the limit of {MAX_SAVED_TILES}"
        )));
    }
    let is_missing =
        |index: &I64Vec2| present.as_ref().is_none_or(|grid| !grid.files.contains_key(&index.to_array()));
    let indices: Vec<_> =
        Rect { first: first.as_i64vec2(), end: end.as_i64vec2() }.points().filter(is_missing).collect();

    let tiles = indices.iter().map(|&index| folder_of(&pattern.path_at(index)).to_owned());
    tiles
        .chain([folder.to_owned()])
        .collect::<BTreeSet<_>>()
        .iter()
        .for_each(|folder| remove_abandoned(folder));
    checkpoint()?;
    if !terrain_file_path.exists() {
        let text =
            TerrainFile { fractal: terrain_file.fractal.clone(), saved: Some(saved.clone()) }.to_toml();
        write_new(&terrain_file_path, |file| file.write_all(text.as_bytes()))?;
    }
    let progress = Mutex::new((0.0, on_progress));
    let save_tile = |&index: &I64Vec2| {
        let heights = source.read(&Region::new(&layout.grid, 0, tiling.rect_of(index)))?;
        let path = pattern.path_at(index);
        write_new(&path, |file| write_png(file, &heights, tiling.samples, saved.height_range))?;
        let (done, on_progress) = &mut *lock(&progress);
        *done += 1.0;
        on_progress(*done / indices.len() as f64)?;
        Ok(path)
    };
    indices.par_iter().map(save_tile).collect()
}

fn write_png(file: impl Write, heights: &[f32], samples: UVec2, (low, high): (f64, f64)) -> io::Result<()> {
    let value = |height: &f32| ((f64::from(*height) - low) / (high - low) * 65535.0).round() as u16;
    let bytes: Vec<_> = heights.iter().map(value).flat_map(u16::to_be_bytes).collect();
    let mut encoder = png::Encoder::new(file, samples.x, samples.y);
    encoder.set_depth(png::BitDepth::Sixteen);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&bytes)?;
    Ok(writer.finish()?)
}

/// Writes a file atomically, and fails if one is already at `path`.
fn write_new(path: &Path, write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>) -> Result<()> {
    fs::create_dir_all(folder_of(path)).map_err(|error| Error::write(path, error))?;
    Draft::new(path)?.written(write)?.publish_as_new(path)
}

//! Writes a quantized-mesh tile set for CesiumJS.
//!
//! `tiling` defines the globe's tiles, `resample` reads the terrain's heights within a tile, and `quantized`
//! encodes the tile. This file triangulates each tile and writes the files.

mod quantized;
mod resample;
mod tiling;

use std::path::Path;
use std::sync::Mutex;

use glam::{I64Vec2, U16Vec2};
use rustc_hash::FxHashMap;
use serde_json::json;

use super::tiles::MAX_TILES;
use super::tin::{ScatteredSamples, Tin, TinOptions, pin_seams};
use super::{Meshing, Tiled};
use crate::monitor::reporter;
use crate::parallel::on_threads;
use crate::source::Rect;
use crate::{Error, Result, Terrain, lock};
use resample::GlobeResampler;
use tiling::{GlobeTileId, LATTICE_CELLS, LATTICE_SIDE, MAX_COORD, RADIUS_M, span_deg, tiles_covering};

/// The error allowed on level 0, which halves with each level. CesiumJS assumes four times this error.
const ROOT_ERROR_M: f64 = 19_267.0;
/// On the flat sea around a terrain, only lattice nodes this far apart are candidate vertices.
const SEA_STRIDE: u16 = 16;

impl Terrain {
    /// Writes quantized-mesh tiles for CesiumJS, and their `layer.json`, into `folder`.
    ///
    /// It uses two settings of `meshing`. The part chooses the tiles, and the largest error holds at every
    /// sample on the deepest level.
    ///
    /// A call that fails or is cancelled leaves the tiles that it finished, and writes no `layer.json`.
    /// [`Outputs::claim_folder`](crate::Outputs::claim_folder) makes the whole folder atomic.
    #[doc(alias = "cesium")]
    pub fn write_quantized_mesh(
        &self,
        meshing: &Meshing,
        folder: impl AsRef<Path>,
        on_progress: impl FnMut(f64) + Send,
    ) -> Result<Tiled> {
        let on_progress = reporter(on_progress);
        meshing.validate()?;
        if meshing.part.clip.is_some() {
            return Err(Error::Invalid(
                "a globe can have no holes, so it takes no clip: give --bounds".to_owned(),
            ));
        }
        if self.provenance.scenery.is_some() {
            return Err(Error::Invalid(
                "a quantized-mesh tile set holds the ground alone, with no scenery".to_owned(),
            ));
        }
        let (folder, grid) = (folder.as_ref(), self.pyramid().grid());
        let samples = meshing.part.of(grid)?.samples;
        let resampler = GlobeResampler::new(self.pyramid(), samples)?;
        let deepest = resampler.deepest;
        let available: Vec<_> =
            (0..=deepest).map(|level| tiles_covering(resampler.area_deg, level)).collect();
        let count: usize = available.iter().flatten().map(|tiles| tiles.len()).sum();
        if count > MAX_TILES {
            return Err(Error::TooLarge(format!(
                "that is {count} tiles, and the limit is {MAX_TILES}: give a part with --bounds"
            )));
        }
        let addresses: Vec<_> = (0..)
            .zip(&available)
            .flat_map(|(level, rects)| {
                rects.iter().flat_map(|tiles| tiles.points()).map(move |index| GlobeTileId { level, index })
            })
            .collect();

        // All tiles quantize heights with the same step, or neighbours would differ along their shared edge.
        let bounds = self.pyramid().bounds();
        let step_m = quantized::height_step_for(bounds.high_m.max(0.0) - bounds.low_m.min(0.0));
        let limit_m = meshing.error_m(self);
        let totals = Mutex::new((Tiled::default(), on_progress));
        on_threads(rayon::current_num_threads(), count, |n| {
            let tile_id @ GlobeTileId { level, index } = addresses[n];
            let error_m = if level == deepest {
                limit_m
            } else {
                limit_m.max((ROOT_ERROR_M / f64::from(1u32 << level)) as f32)
            };
            let (tin, bytes) = build_tile(&resampler, tile_id, level == deepest, error_m, step_m)?;
            write_file(&folder.join(format!("{level}/{}/{}.terrain", index.x, index.y)), &bytes)?;

            let (tiled, on_progress) = &mut *lock(&totals);
            tiled.add(
                tin.vertices.len(),
                tin.triangles.len(),
                if level == deepest { (tin.error_m + step_m / 2.0).into() } else { 0.0 },
            );
            on_progress(tiled.tiles as f64 / count as f64)
        })?;
        write_file(&folder.join("layer.json"), format!("{:#}\n", layer_json(&available)).as_bytes())?;
        Ok(lock(&totals).0.clone())
    }
}

/// Triangulates and encodes one tile. The deepest level is fitted to the terrain's own samples, and the other
/// levels to a resampled lattice.
fn build_tile(
    resampler: &GlobeResampler<'_>,
    tile_id: GlobeTileId,
    is_deepest: bool,
    error_m: f32,
    step_m: f32,
) -> Result<(Tin, Vec<u8>)> {
    let (rounded, limit_m) =
        (|height_m: f32| (height_m / step_m).round() * step_m, (error_m - step_m / 2.0).max(0.0));
    let lattice = resampler.lattice(tile_id)?;
    let values: Vec<_> =
        lattice.iter().map(|node| if node.height_m == 0.0 { 0.0 } else { rounded(node.height_m) }).collect();
    let (last, mut points) = (U16Vec2::splat(MAX_COORD as u16), FxHashMap::default());
    let to_uv = |node: U16Vec2| (node.as_dvec2() * MAX_COORD / LATTICE_CELLS as f64).round().as_u16vec2();
    let curvature_pins = curvature_nodes(tile_id.level, error_m);
    let mut pins: Vec<_> = curvature_pins.iter().copied().map(to_uv).collect();
    let index_of = |node: U16Vec2| (usize::from(node.y) + 1) * LATTICE_SIDE + usize::from(node.x) + 1;
    for y in 0..=LATTICE_CELLS as u16 {
        for node in (0..=LATTICE_CELLS as u16).map(|x| U16Vec2::new(x, y)) {
            let index = index_of(node);
            let is_flat_sea = |middle: usize| values[middle - 1..=middle + 1] == [0.0; 3];
            let is_left_out = (node % SEA_STRIDE != U16Vec2::ZERO
                && [index - LATTICE_SIDE, index, index + LATTICE_SIDE].into_iter().all(is_flat_sea))
                || (is_deepest && !lattice[index].is_filled);
            if !is_left_out || node.min_element() == 0 || node.max_element() == LATTICE_CELLS as u16 {
                points.insert(to_uv(node), values[index]);
            }
        }
    }
    points.extend(curvature_pins.iter().map(|&node| (to_uv(node), values[index_of(node)])));
    if is_deepest {
        points.extend(
            resampler
                .meridian_heights(tile_id, &lattice)?
                .into_iter()
                .map(|(at, height_m)| (at, rounded(height_m))),
        );
    }
    // Near a pole, several samples may round to the same position. The highest is kept, and its height above
    // the others is added to the error.
    let (mut samples, mut merged_m) =
        (if is_deepest { resampler.samples(tile_id, &lattice)? } else { Vec::new() }, 0f32);
    samples.sort_by(|a, b| a.0.to_array().cmp(&b.0.to_array()).then(a.1.total_cmp(&b.1)));
    for coincident in samples.chunk_by(|a, b| a.0 == b.0) {
        let (at, highest_m) = coincident[coincident.len() - 1];
        points.insert(at, rounded(highest_m));
        merged_m = merged_m.max(highest_m - coincident[0].1);
    }
    let seam_error_m =
        pin_seams(points.iter().map(|(&at, &height_m)| (at, height_m)), last, limit_m, &mut pins);
    let scatter = ScatteredSamples::new(points, last);
    let mut tin = Tin::new(
        &scatter,
        last,
        TinOptions { error_m: limit_m, max_vertices: usize::MAX, allows_ties: true, pins },
    )?;
    tin.error_m = tin.error_m.max(seam_error_m) + merged_m;
    let bytes = quantized::encode(tile_id, &tin, &scatter, &values, step_m);
    Ok((tin, bytes))
}

fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    std::fs::create_dir_all(path.with_file_name(""))
        .and_then(|()| std::fs::write(path, bytes))
        .map_err(|error| Error::write(path, error))
}

/// Returns the lattice nodes that must be vertices for flat triangles to follow the globe's curvature. Even
/// the sea needs them.
fn curvature_nodes(level: u32, error_m: f32) -> Vec<U16Vec2> {
    let divisions = span_deg(level).to_radians() * (RADIUS_M / (4.0 * f64::from(error_m))).sqrt();
    let divisions = (divisions.ceil() as usize).clamp(1, 64).next_power_of_two();
    Rect::square(I64Vec2::ZERO, divisions + 1)
        .points()
        .map(|at| (at * (LATTICE_CELLS / divisions) as i64).as_u16vec2())
        .collect()
}

fn layer_json(available: &[Vec<Rect>]) -> serde_json::Value {
    let range = |tiles: &Rect| json!({ "startX": tiles.first.x, "startY": tiles.first.y, "endX": tiles.end.x - 1, "endY": tiles.end.y - 1 });
    json!({
        "tilejson": "2.1.0",
        "format": "quantized-mesh-1.0",
        "version": "1.0.0",
        "scheme": "tms",
        "projection": "EPSG:4326",
        "bounds": [-180, -90, 180, 90],
        "tiles": ["{z}/{x}/{y}.terrain"],
        "extensions": ["octvertexnormals"],
        "minzoom": 0,
        "maxzoom": available.len() - 1,
        "available": available.iter().map(|rects| rects.iter().map(range).collect()).collect::<Vec<Vec<_>>>(),
    })
}

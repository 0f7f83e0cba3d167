//! A tile set for CesiumJS, in the globe's own tiling.
//!
//! Level 0 has two tiles of 180° a side. Columns count from the date line, and rows from the south pole.

mod quantized;
mod resample;

use std::path::Path;
use std::sync::Mutex;

use glam::{DVec2, I64Vec2, U16Vec2};
use rustc_hash::FxHashMap;
use serde_json::json;

use super::tiles::MOST_TILES;
use super::tin::{Goal, Scatter, Tin, pin_seams};
use super::{Meshing, Tiled};
use crate::parallel::on_threads;
use crate::source::Rect;
use crate::{Error, Result, Terrain, lock};
use quantized::MOST;
use resample::{CELLS, GlobeResampler, SIDE};

const RADIUS_M: f64 = 6_378_137.0;
/// CesiumJS takes level 0 to be off by four times this, and each level after it by half as much.
const ROOT_ERROR_M: f64 = 19_267.0;
/// Of the nodes of the level sea around a terrain, only every so many are candidates for vertices.
const SEA_STRIDE: u16 = 16;

#[derive(Clone, Copy)]
struct GlobeTileId {
    level: u32,
    index: I64Vec2,
}

fn span_deg(level: u32) -> f64 {
    180.0 / f64::from(1u32 << level)
}

impl GlobeTileId {
    /// The longitude and latitude of a place in it, which counts cells east and north.
    fn place_deg(self, cells: DVec2) -> DVec2 {
        (self.index.as_dvec2() + cells / CELLS as f64) * span_deg(self.level) - DVec2::new(180.0, 90.0)
    }
}

impl Terrain {
    /// Writes quantized-mesh tiles and their `layer.json` into `folder`. Of `meshing` it takes the part, which chooses the tiles, and the
    /// largest error, which holds at every sample on the deepest level.
    pub fn write_quantized_mesh(
        &self,
        meshing: &Meshing,
        folder: impl AsRef<Path>,
        on_progress: impl FnMut(f64) + Send,
    ) -> Result<Tiled> {
        meshing.validate()?;
        if meshing.part.clip.is_some() {
            return Err(Error::Invalid(
                "a globe can have no holes, so it takes no clip: give --bounds".to_owned(),
            ));
        }
        if self.origin.scenery.is_some() {
            return Err(Error::Invalid(
                "a quantized-mesh tile set holds the ground alone, with no scenery".to_owned(),
            ));
        }
        let (folder, grid) = (folder.as_ref(), self.pyramid().grid());
        let samples = meshing.part.of(grid)?.samples;
        let resampler = GlobeResampler::new(self.pyramid(), samples)?;
        let deepest = resampler.deepest;
        let available: Vec<_> = (0..=deepest).map(|level| covering(resampler.area_deg, level)).collect();
        let count: usize = available.iter().flatten().map(|tiles| tiles.len()).sum();
        if count > MOST_TILES {
            return Err(Error::TooLarge(format!(
                "that is {count} tiles, and the limit is {MOST_TILES}: give a part with --bounds"
            )));
        }
        let addresses: Vec<_> = (0..)
            .zip(&available)
            .flat_map(|(level, rects)| {
                rects.iter().flat_map(|tiles| tiles.points()).map(move |index| GlobeTileId { level, index })
            })
            .collect();

        // All tiles round heights alike, or neighbours would differ along their edge.
        let bounds = self.pyramid().bounds();
        let step_m = quantized::step_for(bounds.high_m.max(0.0) - bounds.low_m.min(0.0));
        let limit_m = meshing.error_m(self);
        let tally = Mutex::new((Tiled::default(), on_progress));
        on_threads(rayon::current_num_threads(), count, |n| {
            let address @ GlobeTileId { level, index } = addresses[n];
            let error_m = if level == deepest {
                limit_m
            } else {
                limit_m.max((ROOT_ERROR_M / f64::from(1u32 << level)) as f32)
            };
            let (tin, bytes) = tile(&resampler, address, level == deepest, error_m, step_m)?;
            write_file(&folder.join(format!("{level}/{}/{}.terrain", index.x, index.y)), &bytes)?;

            let (tiled, on_progress) = &mut *lock(&tally);
            tiled.add(
                tin.vertices.len(),
                tin.triangles.len(),
                if level == deepest { (tin.error_m + step_m / 2.0).into() } else { 0.0 },
            );
            on_progress(tiled.tiles as f64 / count as f64);
            Ok(())
        })?;
        write_file(&folder.join("layer.json"), format!("{:#}\n", layer(&available)).as_bytes())?;
        Ok(lock(&tally).0.clone())
    }
}

/// The deepest level is fitted to the terrain's own samples, and the others to a lattice.
fn tile(
    resampler: &GlobeResampler<'_>,
    address: GlobeTileId,
    is_deepest: bool,
    error_m: f32,
    step_m: f32,
) -> Result<(Tin, Vec<u8>)> {
    let (rounded, limit_m) =
        (|height_m: f32| (height_m / step_m).round() * step_m, (error_m - step_m / 2.0).max(0.0));
    let lattice = resampler.lattice(address)?;
    let values: Vec<_> =
        lattice.iter().map(|node| if node.height_m == 0.0 { 0.0 } else { rounded(node.height_m) }).collect();
    let (last, mut points) = (U16Vec2::splat(MOST as u16), FxHashMap::default());
    let to_uv = |node: U16Vec2| (node.as_dvec2() * MOST / CELLS as f64).round().as_u16vec2();
    let curving = for_curvature(address.level, error_m);
    let mut pins: Vec<_> = curving.iter().copied().map(to_uv).collect();
    let index_of = |node: U16Vec2| (usize::from(node.y) + 1) * SIDE + usize::from(node.x) + 1;
    for y in 0..=CELLS as u16 {
        for node in (0..=CELLS as u16).map(|x| U16Vec2::new(x, y)) {
            let index = index_of(node);
            let is_level_sea = |middle: usize| values[middle - 1..=middle + 1] == [0.0; 3];
            let is_left_out = (node % SEA_STRIDE != U16Vec2::ZERO
                && [index - SIDE, index, index + SIDE].into_iter().all(is_level_sea))
                || (is_deepest && !lattice[index].is_made_up);
            if !is_left_out || node.min_element() == 0 || node.max_element() == CELLS as u16 {
                points.insert(to_uv(node), values[index]);
            }
        }
    }
    points.extend(curving.iter().map(|&node| (to_uv(node), values[index_of(node)])));
    if is_deepest {
        points.extend(
            resampler.meridians(address, &lattice)?.into_iter().map(|(at, height_m)| (at, rounded(height_m))),
        );
    }
    // By a pole, several samples may round to one place. The highest then stands for them, and the rest count as error.
    let (mut samples, mut merged_m) =
        (if is_deepest { resampler.samples(address, &lattice)? } else { Vec::new() }, 0f32);
    samples.sort_by(|a, b| a.0.to_array().cmp(&b.0.to_array()).then(a.1.total_cmp(&b.1)));
    for together in samples.chunk_by(|a, b| a.0 == b.0) {
        let (at, highest_m) = together[together.len() - 1];
        points.insert(at, rounded(highest_m));
        merged_m = merged_m.max(highest_m - together[0].1);
    }
    let seam_error_m =
        pin_seams(points.iter().map(|(&at, &height_m)| (at, height_m)), last, limit_m, &mut pins);
    let scatter = Scatter::new(points, last);
    let mut tin = Tin::new(
        &scatter,
        last,
        Goal { error_m: limit_m, most_vertices: usize::MAX, takes_ties: true, pins },
    );
    tin.error_m = tin.error_m.max(seam_error_m) + merged_m;
    let bytes = quantized::encode(address, &tin, &scatter, &values, step_m);
    Ok((tin, bytes))
}

fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    std::fs::create_dir_all(path.with_file_name(""))
        .and_then(|()| std::fs::write(path, bytes))
        .map_err(|error| Error::write(path, error))
}

/// The tiles over an area, which are two rectangles if it crosses the date line. Both roots are always there.
fn covering((least, most): (DVec2, DVec2), level: u32) -> Vec<Rect> {
    let all = Rect { first: I64Vec2::ZERO, end: I64Vec2::new(2, 1) << level };
    let [first, last] = [least, most].map(|place| (place + DVec2::new(180.0, 90.0)) / span_deg(level));
    let mut tiles = Rect { first: first.floor().as_i64vec2(), end: last.ceil().as_i64vec2() };
    if level == 0 || tiles.size().x >= all.size().x {
        (tiles.first.x, tiles.end.x) = (0, all.end.x);
    }
    [-1, 0, 1]
        .into_iter()
        .filter_map(|turns| tiles.moved(I64Vec2::new(turns * all.end.x, 0)).overlap(all))
        .collect()
}

/// Triangles are flat and the globe is not, so even the sea needs a lattice of vertices.
fn for_curvature(level: u32, error_m: f32) -> Vec<U16Vec2> {
    let parts = span_deg(level).to_radians() * (RADIUS_M / (4.0 * f64::from(error_m))).sqrt();
    let parts = (parts.ceil() as usize).clamp(1, 64).next_power_of_two();
    Rect::square(I64Vec2::ZERO, parts + 1)
        .points()
        .map(|at| (at * (CELLS / parts) as i64).as_u16vec2())
        .collect()
}

fn layer(available: &[Vec<Rect>]) -> serde_json::Value {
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

//! What a command gives a host program in place of a file. Descriptions are JSON, which any host can read.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use glam::{DAffine2, DVec2, I64Vec2};
use serde_json::{Value, json};

use super::mesh_files::{mesh_format_of, write_mesh};
use super::open_terrain::OpenTerrain;
use super::output::timestamp;
use super::picture_files::{LAYER_NAMES, PictureFiles, format_of};
use super::terrain::with_later_notices;
use super::{note, with_progress};
use crate::geo::{Definition, Grid};
use crate::output::axis_attributes;
use crate::render::Samples;
use crate::{Draft, Gpu, Map, Mesh, Outputs, Picture, Renderer, Scene, Terrain};

pub enum Answer {
    /// The command has written its files, or printed its table.
    Done,
    /// As `Done`, and the table's times are in this zone.
    Timed(String),
    Map(Box<PlannedMap>),
    Frames(Box<PlannedFrames>),
    Mesh(Box<BuiltMesh>),
}

pub struct PlannedMap {
    pub(super) map: Map,
    pub(super) terrain: Terrain,
    /// Whether the user asked for a band for each period, even if there is only one.
    pub(super) has_time_axis: bool,
}

/// The one frame of a still, or those of a time-lapse.
pub struct PlannedFrames {
    pub(super) open: Arc<OpenTerrain>,
    pub(super) terrain: Terrain,
    pub(super) scenes: Vec<Scene>,
    pub(super) gpu: Gpu,
    /// The files that no output may replace.
    pub(super) inputs: Vec<PathBuf>,
}

pub struct RenderedPicture {
    pub picture: Picture,
    grid: Grid,
    inputs: Vec<PathBuf>,
}

pub struct BuiltMesh {
    pub mesh: Mesh,
    pub(super) inputs: Vec<PathBuf>,
}

impl PlannedMap {
    pub fn description(&self) -> Value {
        let raster = self.map.raster();
        let quantities =
            raster.contents.quantities.iter().map(
                |one| json!({ "name": one.name, "description": one.description, "units": one.units[1] }),
            );
        json!({
            "window": self.map.window(),
            "placement": placement(raster.grid, raster.grid.transform(), raster.samples.first),
            "quantities": Vec::from_iter(quantities),
            "intervals_s": raster.contents.intervals_s,
            "has_time_axis": self.has_time_axis,
            "parameters": Value::from_iter(raster.contents.parameters.clone()),
        })
    }

    /// Computes all the bands of a window, which is a first column and row of the terrain and a size.
    pub fn values(&self, window: [i64; 4]) -> Result<Vec<f32>> {
        with_later_notices(&self.terrain, || with_progress("mapping", || self.map.values_in(window)))
    }
}

impl PlannedFrames {
    /// The time of each frame's sun, in seconds from 1970.
    pub fn times_s(&self) -> Vec<Option<f64>> {
        let seconds = |scene: &Scene| Some(timestamp(scene.sun.time?).as_duration().as_secs_f64());
        self.scenes.iter().map(seconds).collect()
    }

    /// Renders some of the frames, and passes each to `take` with its number.
    pub fn render(
        &self,
        numbers: Range<usize>,
        mut take: impl FnMut(usize, RenderedPicture) -> Result<()>,
    ) -> Result<()> {
        let scenes =
            self.scenes.get(numbers.clone()).ok_or_else(|| anyhow::anyhow!("there is no such frame"))?;
        let render = |renderer: &mut Renderer| {
            let mut pictures = numbers.zip(renderer.render_each(&self.terrain, scenes, |_| {}));
            pictures.try_for_each(|(number, picture)| {
                let picture = picture?;
                picture.notices().filter(|_| number == 0).for_each(note);
                take(
                    number,
                    RenderedPicture {
                        picture,
                        grid: self.terrain.pyramid().grid().clone(),
                        inputs: self.inputs.clone(),
                    },
                )
            })
        };
        with_later_notices(&self.terrain, || {
            with_progress("rendering", || Renderer::with_spare(&self.open.spare_tracer, &self.gpu, render))
        })?
    }
}

impl RenderedPicture {
    /// Its interleaved channels as they are stored, NumPy's name for their type, and their number.
    pub fn samples(&self) -> (&[u8], &'static str, usize) {
        let (bytes, name) = match &self.picture.samples {
            Samples::Eight(values) => (values.as_slice(), "uint8"),
            Samples::Sixteen(values) => (bytemuck::cast_slice(values), "uint16"),
            Samples::Linear(values) => (bytemuck::cast_slice(values), "float16"),
        };
        (bytes, name, self.picture.channels)
    }

    pub fn layers(&self) -> impl Iterator<Item = (&'static str, &[f32])> {
        LAYER_NAMES.into_iter().filter_map(|(name, layer)| Some((name, self.picture.layer(layer)?)))
    }

    /// Where it lies, if it is a map.
    pub fn placement(&self) -> Option<Value> {
        let to_xy = self.picture.place.as_ref()?.0 * DAffine2::from_translation(DVec2::splat(0.5));
        // A picture on the terrain's grid gets exactly the coordinates that a map of it has.
        let to_point = self.grid.transform().inverse() * to_xy;
        let first = to_point.translation.round();
        Some(match to_point.abs_diff_eq(DAffine2::from_translation(first), 1e-7) {
            true => placement(&self.grid, self.grid.transform(), first.as_i64vec2()),
            false => placement(&self.grid, to_xy, I64Vec2::ZERO),
        })
    }

    /// Writes it in the format that `path` names, with any sidecars.
    pub fn save(&self, path: &Path) -> Result<()> {
        let (format, is_map) = (format_of(path, None)?, self.picture.place.is_some());
        let files = PictureFiles::claim(path, format, &[], is_map, &mut Outputs::new(&self.inputs))?;
        Ok(Draft::publish(files.draft(&self.picture)?)?)
    }
}

impl BuiltMesh {
    pub fn description(&self) -> Value {
        json!({ "error_m": self.mesh.error_m(), "georeference": Value::from_iter(self.mesh.georeference.clone()) })
    }

    /// Writes it in the format that `path` names, with any companion files.
    pub fn save(&self, path: &Path) -> Result<()> {
        let (format, mut outputs) = (mesh_format_of(path, None)?, Outputs::new(&self.inputs));
        write_mesh(&self.mesh, format, (path, &outputs.claim(path)?), &mut outputs)
    }
}

/// Places a raster in the CRS of `grid`. `to_xy` takes a column and a row to the X and Y of their sample, and
/// the raster starts at `first`. `x` and `y` are the axes' attributes.
fn placement(grid: &Grid, to_xy: DAffine2, first: I64Vec2) -> Value {
    let (wkt, [x, y]) =
        (grid.stated_crs().and_then(Definition::to_wkt), axis_attributes(grid).map(Value::from_iter));
    json!({ "to_xy": to_xy.to_cols_array_2d(), "first": first.to_array(), "wkt": wkt, "x": x, "y": y })
}

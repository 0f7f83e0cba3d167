//! `ridgelight mesh`

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::Args;

use super::answer::{Answer, BuiltMesh};
use super::call::print;
use super::mesh_files::{MeshFormatFlag, mesh_format_of, tile_format_of, write_mesh, write_tile};
use super::terrain::with_later_notices;
use super::{Usage, flags, note, terrain, with_progress};
use crate::{Colors, Kit, MeshFormat, Meshing, Outputs, Scene, Settings, Terrain, Tiled};

#[derive(Args)]
#[command(allow_negative_numbers = true, args_override_self = true)]
#[command(arg(flags::required_terrain()), args(flags::pick(["window", "bounds", "clip"])))]
#[command(args(flags::group("Shape", flags::pick(["exaggeration"]))), args(flags::group("Colours", flags::colors())))]
#[command(args(flags::objects()), args(flags::reading()))]
pub struct MeshArgs {
    /// The mesh to write: .glb, .obj, .ply or .stl. For tiles, a new or empty folder
    #[arg(short, long, value_name = "OUT.glb", required = true)]
    output: Option<PathBuf>,
    /// Where the name does not tell; quantized-mesh is a tile set for CesiumJS [default for tiles: glb]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<MeshFormatFlag>,
    /// No sample is farther above or below the mesh [default: 0.1% of the range of heights]
    #[arg(long, value_name = "METRES")]
    max_error: Option<f64>,
    /// Stop at this many, whatever the error
    #[arg(long, value_name = "N", conflicts_with = "tile_size")]
    max_vertices: Option<usize>,
    /// Write a mesh for each square of this many cells, as X_Y.glb; 512 suits most
    #[arg(long, value_name = "CELLS", value_parser = clap::value_parser!(u32).range(2..=16_384))]
    tile_size: Option<u32>,
    /// With --blocks, build it from glTF pieces: builtin, or a folder with a kit.toml
    #[arg(long, value_name = "builtin|FOLDER", requires = "blocks")]
    #[arg(conflicts_with_all = ["max_error", "base_m", "low_poly", "colors", "imagery", "texture_size"])]
    kit: Option<PathBuf>,
    #[command(flatten)]
    shape: ShapeFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Shape")]
struct ShapeFlags {
    /// Close it into a solid, with a flat bottom this far under its lowest point. With --fit, one that would
    /// be too thin to see counts in the units of that
    #[arg(long = "base", value_name = "METRES")]
    base_m: Option<f64>,
    /// Flat facets of one colour each, and no texture
    #[arg(long)]
    low_poly: bool,
    /// The mesh's units in a metre: 100 for centimetres, or 0.02 for a print at 1:50,000 in millimetres
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0)]
    scale: f64,
    /// Scale it so that its longer side is this long: 150 for a print of 150 mm
    #[arg(long, value_name = "UNITS", conflicts_with = "scale")]
    fit: Option<f64>,
    /// Put the lowest point at height 0
    #[arg(long)]
    from_zero: bool,
    /// Have Y up, as glTF always does
    #[arg(long)]
    y_up: bool,
    /// The most texels along a texture's side
    #[arg(long, value_name = "N", default_value_t = Meshing::default().texture_side)]
    texture_size: u32,
}

impl MeshArgs {
    pub fn run(self, settings: &Settings) -> Result<Answer> {
        let scene = settings.scene()?;
        let (mut meshing, mut inputs) = (self.meshing(&scene)?, settings.files());
        let is_for_globe = self.format == Some(MeshFormatFlag::QuantizedMesh);
        let is_folder = is_for_globe || self.tile_size.is_some();
        let (format, extension) = match &self.output {
            Some(folder) if is_folder => tile_format_of(folder, self.format)?,
            Some(path) => (mesh_format_of(path, self.format)?, ""),
            None if is_folder || self.format.is_some() => {
                bail!(Usage("tiles and --format need --output".to_owned()))
            }
            None => (MeshFormat::Glb, ""),
        };
        let refusal =
            "a quantized-mesh tile set holds real heights alone, so it takes only --max-error and a part";
        ensure!(!is_for_globe || self.has_only_heights(settings, &scene), Usage(refusal.to_owned()));
        if let Some(path) = &self.kit {
            ensure!(
                format == MeshFormat::Glb,
                Usage("only glTF can hold the pieces of a kit: write a .glb".to_owned())
            );
            let is_built_in =
                ["builtin", "built-in"].iter().any(|name| path.as_os_str().eq_ignore_ascii_case(name));
            let kit = if is_built_in { Kit::built_in() } else { Kit::open(path)? };
            inputs.extend(kit.files().map(PathBuf::from));
            kit.notices().for_each(note);
            meshing.kit = Some(kit);
        }
        let mut outputs = Outputs::new(&inputs);
        let Some(folder) = self.output.as_ref().filter(|_| is_folder) else {
            let output = self.output.as_ref().map(|path| outputs.claim(path)).transpose()?;
            let terrain = open_terrain(settings, &scene)?;
            let mesh = with_later_notices(&terrain, || with_progress("meshing", || terrain.mesh(&meshing)))?;
            let Some(output) = self.output.as_deref().zip(output.as_ref()) else {
                return Ok(Answer::Mesh(Box::new(BuiltMesh { mesh, inputs })));
            };
            write_mesh(&mesh, format, output, &mut outputs)?;
            if self.shape.is_scaled() && self.kit.is_none() {
                note(extent_of(&mesh));
            }
            let counts =
                [mesh.positions().len(), mesh.triangles().len(), mesh.piece_count(), mesh.tree_count()];
            return report("", counts, mesh.error_m());
        };
        let folder = outputs.claim_folder(folder)?;
        let terrain = open_terrain(settings, &scene)?;
        let write_tiles = |folder: &Path| {
            with_progress("meshing", || match self.tile_size {
                Some(side) => {
                    let take = |[x, y]: [u32; 2], mesh| {
                        write_tile(&mesh, format, &folder.join(format!("{x}_{y}.{extension}")))
                    };
                    terrain.mesh_tiles(&meshing, side, take, |_| {})
                }
                None => terrain.write_quantized_mesh(&meshing, folder, |_| {}),
            })
        };
        let Tiled { tiles, vertices, triangles, pieces, trees, error_m, .. } =
            with_later_notices(&terrain, || folder.fill(write_tiles))?;
        if is_for_globe && self.max_error.is_some_and(|asked_m| error_m > asked_m + 1e-3) {
            note("the format rounds heights and places too coarsely for the error that was asked");
        }
        report(&format!("{tiles} tiles, "), [vertices, triangles, pieces, trees], error_m)
    }

    /// Whether no flag shapes, colours or adds to the mesh.
    fn has_only_heights(&self, settings: &Settings, scene: &Scene) -> bool {
        let ShapeFlags { base_m, low_poly, from_zero, y_up, texture_size, .. } = self.shape;
        let is_shaped = base_m.is_some() || low_poly || from_zero || y_up || self.shape.is_scaled();
        let additions = [
            "snow-line",
            "dryness",
            "land-cover",
            "imagery",
            "blocks",
            "trees",
            "stands",
            "buildings",
            "woods",
        ];
        !is_shaped
            && scene.exaggeration == 1.0
            && scene.colors == Colors::Natural
            && !additions.iter().any(|key| settings.has(key))
            && self.max_vertices.is_none()
            && self.tile_size.is_none()
            && texture_size == Meshing::default().texture_side
    }

    fn meshing(&self, scene: &Scene) -> Result<Meshing, Usage> {
        let (mut meshing, shape, scene) = (Meshing::default(), &self.shape, scene.clone());
        (meshing.max_error_m, meshing.max_vertices) = (self.max_error, self.max_vertices);
        (meshing.base_m, meshing.scale, meshing.fit) = (shape.base_m, shape.scale, shape.fit);
        (meshing.starts_at_zero, meshing.is_y_up) = (shape.from_zero, shape.y_up);
        (meshing.is_low_poly, meshing.texture_side) = (shape.low_poly, shape.texture_size);
        (meshing.part, meshing.exaggeration) = (scene.part, scene.exaggeration);
        (meshing.colors, meshing.snow_line_m, meshing.dryness) =
            (scene.colors, scene.snow_line_m, scene.dryness);
        (meshing.land_cover, meshing.imagery) = (scene.land_cover, scene.imagery);
        Ok(meshing.validate().map(|()| meshing)?)
    }
}

impl ShapeFlags {
    fn is_scaled(&self) -> bool {
        self.scale != 1.0 || self.fit.is_some()
    }
}

fn open_terrain(settings: &Settings, scene: &Scene) -> Result<Terrain> {
    let terrain = terrain::open_with_scenery(settings, scene, &[])?;
    let of_overlays = scene.land_cover.iter().chain(&scene.imagery).flat_map(|overlay| overlay.notices());
    terrain.notices().chain(terrain::explain_holes(settings, &terrain)).chain(of_overlays).for_each(note);
    Ok(terrain)
}

fn extent_of(mesh: &crate::Mesh) -> String {
    let [x, y, z] = [0, 1, 2].map(|axis| {
        let along = mesh.positions().iter().map(|position| position[axis]);
        along.clone().fold(f32::MIN, f32::max) - along.fold(f32::MAX, f32::min)
    });
    format!("it measures {x:.2} x {y:.2} x {z:.2} of its own units")
}

fn report(tiles: &str, [vertices, triangles, pieces, trees]: [usize; 4], error_m: f64) -> Result<Answer> {
    let any_trees = if trees == 0 { String::new() } else { format!("{trees} trees, ") };
    print(&match pieces {
        0 => format!(
            "{tiles}{vertices} vertices, {triangles} triangles, {any_trees}largest error {error_m:.3} m\n"
        ),
        _ => format!("{tiles}{pieces} pieces, {trees} trees\n"),
    })?;
    Ok(Answer::Done)
}

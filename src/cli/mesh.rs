//! `ridgelight mesh`

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use ridgelight::{
    Colors, Draft, Error, Kit, MeshFormat, Meshing, Monitor, Output, Outputs, Scene, Settings, Terrain, Tiled,
};

use super::output::{check_name, has_extension};
use super::{Usage, flags, note, terrain, with_progress};

const FORMATS: [(MeshFormatFlag, MeshFormat, &str); 4] = [
    (MeshFormatFlag::Glb, MeshFormat::Glb, "glb"),
    (MeshFormatFlag::Obj, MeshFormat::Obj, "obj"),
    (MeshFormatFlag::Ply, MeshFormat::Ply, "ply"),
    (MeshFormatFlag::Stl, MeshFormat::Stl, "stl"),
];

#[derive(Args)]
#[command(allow_negative_numbers = true, args_override_self = true)]
#[command(arg(flags::required_terrain()), args(flags::pick(["window", "bounds", "clip"])))]
#[command(args(flags::group("Shape", flags::pick(["exaggeration"]))), args(flags::group("Colours", flags::colors())))]
#[command(args(flags::objects()), args(flags::reading()))]
pub struct MeshArgs {
    /// The mesh to write: .glb, .obj, .ply or .stl. For tiles, a new or empty folder
    #[arg(short, long, value_name = "OUT.glb")]
    output: PathBuf,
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

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum MeshFormatFlag {
    Glb,
    Obj,
    Ply,
    Stl,
    #[value(alias = "cesium")]
    QuantizedMesh,
}

impl MeshArgs {
    pub fn run(self, settings: &Settings) -> Result<()> {
        let scene = settings.scene()?;
        let mut meshing = self.meshing(&scene)?;
        let is_for_globe = self.format == Some(MeshFormatFlag::QuantizedMesh);
        let is_folder = is_for_globe || self.tile_size.is_some();
        let named = FORMATS.into_iter().find(|(.., extension)| has_extension(&self.output, &[extension]));
        let chosen = FORMATS.into_iter().find(|(flag, ..)| Some(*flag) == self.format).or(named);
        let name = self.output.display();
        ensure!(
            !is_folder || named.is_none(),
            Usage(format!("tiles go in a folder, so {name} must name one, and --format their kind"))
        );
        ensure!(is_folder || chosen.is_some(), Usage(format!("{name} must end in .glb, .obj, .ply or .stl")));
        ensure!(
            named.is_none() || named == chosen,
            Usage(format!("--format is not that of the name {name}"))
        );
        ensure!(
            !is_for_globe || self.has_only_heights(settings, &scene),
            Usage(
                "a quantized-mesh tile set holds real heights alone, so it takes only --max-error and a part"
                    .to_owned()
            )
        );

        let (_, format, extension) = chosen.unwrap_or(FORMATS[0]);
        let mut outputs = Outputs::new(settings.files());
        if let Some(path) = &self.kit {
            ensure!(
                format == MeshFormat::Glb,
                Usage("only glTF can hold the pieces of a kit: write a .glb".to_owned())
            );
            let is_built_in =
                ["builtin", "built-in"].iter().any(|name| path.as_os_str().eq_ignore_ascii_case(name));
            let kit = if is_built_in { Kit::built_in() } else { Kit::open(path)? };
            kit.files().for_each(|file| outputs.protect(file));
            kit.notices().for_each(note);
            meshing.kit = Some(kit);
        }
        if !is_folder {
            named.map_or_else(|| check_name(&self.output, "a mesh"), |_| Ok(()))?;
            let output = outputs.claim(&self.output)?;
            let terrain = open_terrain(settings, &scene)?;
            let (printed, mesh) =
                (terrain.notices().count(), with_progress("meshing", || terrain.mesh(&meshing))?);
            terrain.notices().skip(printed).for_each(note);
            self.write(&mesh, format, &output, &mut outputs)?;
            if self.shape.is_scaled() && self.kit.is_none() {
                note(extent_of(&mesh));
            }
            let counts =
                [mesh.positions().len(), mesh.triangles().len(), mesh.piece_count(), mesh.tree_count()];
            return report("", counts, mesh.error_m());
        }
        let folder = outputs.claim_folder(&self.output)?;
        let terrain = open_terrain(settings, &scene)?;
        let printed = terrain.notices().count();
        let Tiled { tiles, vertices, triangles, pieces, trees, error_m, .. } = folder.fill(|folder| {
            with_progress("meshing", || match self.tile_size {
                Some(side) => {
                    let take = |[x, y]: [u32; 2], mesh| {
                        write_tile(&mesh, format, &folder.join(format!("{x}_{y}.{extension}")))
                    };
                    terrain.mesh_tiles(&meshing, side, take, |_| {})
                }
                None => terrain.write_quantized_mesh(&meshing, folder, |_| {}),
            })
        })?;
        terrain.notices().skip(printed).for_each(note);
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

    fn write(
        &self,
        mesh: &ridgelight::Mesh,
        format: MeshFormat,
        output: &Output,
        outputs: &mut Outputs,
    ) -> Result<()> {
        let name = name_of(&self.output);
        let claim =
            |(name, bytes): (String, _)| Ok((outputs.claim(self.output.with_file_name(name))?, bytes));
        let companions: Vec<(_, Vec<u8>)> =
            mesh.companions(format, &name)?.into_iter().map(claim).collect::<Result<_>>()?;
        let mut drafts = vec![output.draft_slowly(|file| mesh.write(format, &name, file))?.0];
        for (output, bytes) in &companions {
            drafts.push(output.draft(|file| file.write_all(bytes))?);
        }
        Ok(Draft::publish(drafts)?)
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

fn name_of(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn write_tile(mesh: &ridgelight::Mesh, format: MeshFormat, path: &Path) -> ridgelight::Result<()> {
    let (mut file, name) = (BufWriter::new(File::create(path).map_err(Error::Output)?), name_of(path));
    // Writing one tile must not reset the progress of them all.
    Monitor::new().watch(|| mesh.write(format, &name, &mut file))?;
    file.flush().map_err(Error::Output)?;
    let companions = mesh.companions(format, &name)?;
    companions
        .into_iter()
        .try_for_each(|(name, bytes)| std::fs::write(path.with_file_name(name), bytes))
        .map_err(Error::Output)
}

fn extent_of(mesh: &ridgelight::Mesh) -> String {
    let [x, y, z] = [0, 1, 2].map(|axis| {
        let along = mesh.positions().iter().map(|position| position[axis]);
        along.clone().fold(f32::MIN, f32::max) - along.fold(f32::MAX, f32::min)
    });
    format!("it measures {x:.2} x {y:.2} x {z:.2} of its own units")
}

fn report(tiles: &str, [vertices, triangles, pieces, trees]: [usize; 4], error_m: f64) -> Result<()> {
    if pieces > 0 {
        return Ok(writeln!(std::io::stdout(), "{tiles}{pieces} pieces, {trees} trees")?);
    }
    let trees = if trees == 0 { String::new() } else { format!("{trees} trees, ") };
    Ok(writeln!(
        std::io::stdout(),
        "{tiles}{vertices} vertices, {triangles} triangles, {trees}largest error {error_m:.3} m"
    )?)
}

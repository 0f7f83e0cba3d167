//! `ridgelight mesh`

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use ridgelight::{Draft, Error, MeshFormat, Meshing, Output, Outputs, Scene, Terrain, Tiled};

use super::look_flags::ColorFlags;
use super::output::{check_name, has_extension};
use super::part_flags::PartFlags;
use super::scenery_flags::SceneryFlags;
use super::terrain_flags::TerrainFlags;
use super::{Usage, progress, tell, while_busy};

const FORMATS: [(MeshFormatFlag, MeshFormat, &str); 4] = [
    (MeshFormatFlag::Glb, MeshFormat::Glb, "glb"),
    (MeshFormatFlag::Obj, MeshFormat::Obj, "obj"),
    (MeshFormatFlag::Ply, MeshFormat::Ply, "ply"),
    (MeshFormatFlag::Stl, MeshFormat::Stl, "stl"),
];

#[derive(Args)]
#[command(allow_negative_numbers = true, args_override_self = true)]
pub struct MeshArgs {
    /// Elevation files, folders of them, a pyramid, or an endless terrain
    #[arg(required = true)]
    terrain: Vec<PathBuf>,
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
    #[command(flatten)]
    part: PartFlags,
    #[command(flatten)]
    shape: ShapeFlags,
    #[command(flatten, next_help_heading = "Colours")]
    colors: ColorFlags,
    #[command(flatten)]
    objects: SceneryFlags,
    #[command(flatten)]
    flags: TerrainFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Shape")]
struct ShapeFlags {
    /// Close it into a solid, with a flat bottom this far under its lowest point. With --fit, one that would be too thin to see counts in the units of that
    #[arg(long, value_name = "METRES")]
    base: Option<f64>,
    /// Flat facets of one colour each, and no texture
    #[arg(long)]
    low_poly: bool,
    /// Multiply all heights
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0)]
    exaggeration: f64,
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
    pub fn run(self) -> Result<()> {
        let mut meshing = self.meshing()?;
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
        let ShapeFlags { base, low_poly, exaggeration, scale, fit, from_zero, y_up, .. } = self.shape;
        let is_scaled = scale != 1.0 || fit.is_some();
        let is_shaped = base.is_some() || low_poly || exaggeration != 1.0 || is_scaled || from_zero || y_up;
        let is_plain = !is_shaped
            && self.max_vertices.is_none()
            && self.tile_size.is_none()
            && self.colors.are_usual()
            && self.objects.files().next().is_none()
            && self.shape.texture_size == Meshing::default().texture_side;
        ensure!(
            !is_for_globe || is_plain,
            Usage(
                "a quantized-mesh tile set holds real heights alone, so it takes only --max-error and a part"
                    .to_owned()
            )
        );

        let (_, format, extension) = chosen.unwrap_or(FORMATS[0]);
        let inputs =
            self.terrain.iter().chain(self.colors.files()).chain(&self.part.clip).chain(self.objects.files());
        let mut outputs = Outputs::new(inputs.chain(&self.flags.crs_file()));
        if !is_folder {
            named.map_or_else(|| check_name(&self.output, "a mesh"), |_| Ok(()))?;
            let output = outputs.claim(&self.output)?;
            let terrain = self.open(&mut meshing)?;
            let (told, mesh) = (terrain.notices().count(), while_busy("meshing", || terrain.mesh(&meshing))?);
            terrain.notices().skip(told).for_each(|notice| tell("note", notice));
            self.write(&mesh, format, &output, &mut outputs)?;
            if is_scaled {
                tell("note", extent_of(&mesh));
            }
            return report(
                "",
                mesh.positions().len(),
                mesh.triangles().len(),
                mesh.tree_count(),
                mesh.error_m(),
            );
        }
        let folder = outputs.claim_folder(&self.output)?;
        let terrain = self.open(&mut meshing)?;
        let told = terrain.notices().count();
        let Tiled { tiles, vertices, triangles, trees, error_m, .. } =
            folder.fill(|folder| match self.tile_size {
                Some(side) => {
                    let take = |[x, y]: [u32; 2], mesh| {
                        write_tile(&mesh, format, &folder.join(format!("{x}_{y}.{extension}")))
                    };
                    terrain.mesh_tiles(&meshing, side, take, progress("meshing"))
                }
                None => terrain.write_quantized_mesh(&meshing, folder, progress("meshing")),
            })?;
        terrain.notices().skip(told).for_each(|notice| tell("note", notice));
        if is_for_globe && self.max_error.is_some_and(|asked_m| error_m > asked_m + 1e-3) {
            tell("note", "the format rounds heights and places too coarsely for the error that was asked");
        }
        report(&format!("{tiles} tiles, "), vertices, triangles, trees, error_m)
    }

    /// All that needs no file.
    fn meshing(&self) -> Result<Meshing, Usage> {
        let (mut meshing, shape) = (Meshing::default(), &self.shape);
        (meshing.max_error_m, meshing.max_vertices, meshing.base_m) =
            (self.max_error, self.max_vertices, shape.base);
        (meshing.exaggeration, meshing.scale, meshing.texture_side) =
            (shape.exaggeration, shape.scale, shape.texture_size);
        (meshing.starts_at_zero, meshing.is_y_up, meshing.is_low_poly) =
            (shape.from_zero, shape.y_up, shape.low_poly);
        (meshing.fit, meshing.snow_line_m, meshing.dryness) =
            (shape.fit, self.colors.snow_line, self.colors.dryness);
        Ok(meshing.validate().map(|()| meshing)?)
    }

    fn open(&self, meshing: &mut Meshing) -> Result<Terrain> {
        let mut scene = Scene::default();
        self.colors.open_files(&mut scene)?;
        (meshing.colors, meshing.land_cover, meshing.imagery) =
            (scene.colors, scene.land_cover, scene.imagery);
        meshing.part = self.part.part()?;
        let scenery = self.objects.scenery(self.colors.blocks, meshing.land_cover.as_ref())?;
        let terrain = self.flags.open_with(&self.terrain, &scenery)?;
        let of_overlays =
            meshing.land_cover.iter().chain(&meshing.imagery).flat_map(|overlay| overlay.notices());
        terrain
            .notices()
            .chain(self.flags.explain_holes(&terrain))
            .chain(of_overlays)
            .for_each(|notice| tell("note", notice));
        Ok(terrain)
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

fn name_of(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn write_tile(mesh: &ridgelight::Mesh, format: MeshFormat, path: &Path) -> ridgelight::Result<()> {
    let (mut file, name) = (BufWriter::new(File::create(path).map_err(Error::Output)?), name_of(path));
    mesh.write(format, &name, &mut file)?;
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

fn report(tiles: &str, vertices: usize, triangles: usize, trees: usize, error_m: f64) -> Result<()> {
    let trees = if trees == 0 { String::new() } else { format!("{trees} trees, ") };
    Ok(writeln!(
        std::io::stdout(),
        "{tiles}{vertices} vertices, {triangles} triangles, {trees}largest error {error_m:.3} m"
    )?)
}

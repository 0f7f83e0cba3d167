//! `ridgelight render`

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::{ArgGroup, Args};
use ridgelight::{
    Animation, Colors, Draft, Error, Format, Gpu, Layer, Output, Outputs, Picture, Precision, Projection,
    Renderer, Scene, Sun, Terrain,
};

use super::lapse_flags::LapseFlags;
use super::output::{claim_as, claim_text};
use super::part_flags::PartFlags;
use super::picture_files::{FormatFlag, PictureFiles, format_of, numbered};
use super::scene_flags::{SceneFlags, sun_note};
use super::stats::Totals;
use super::terrain_flags::TerrainFlags;
use super::{Usage, progress, tell, values};

#[derive(Args)]
#[command(allow_negative_numbers = true, args_override_self = true)]
pub struct RenderArgs {
    /// Elevation files, folders of them, a pyramid, fractal:SEED, a .toml file, or tile_{x}_{y}.png
    /// [default: the built-in sample]
    terrain: Vec<PathBuf>,
    /// The picture to write: .png, .jpg, .tif or .exr
    #[arg(short, long, value_name = "OUT.png")]
    output: PathBuf,
    /// Where the name does not tell
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<FormatFlag>,
    /// For each channel of a PNG or a TIFF
    #[arg(long, value_name = "N", value_parser = ["8", "16"], default_value = "8")]
    bits: String,
    /// Also write depth=F.tif (metres from the eye), sun=F.tif (sun visibility) or shade=F.tif (the
    /// light alone); may be repeated
    #[arg(long, value_name = "NAME=F.tif", value_parser = values::layer)]
    layer: Vec<(Layer, PathBuf)>,
    /// Also write timings
    #[arg(long, value_name = "F.json")]
    stats: Option<PathBuf>,
    /// Start from a saved scene; flags override it
    #[arg(long = "scene", value_name = "F.toml")]
    scene_file: Option<PathBuf>,
    /// Also save the scene, with its terrain
    #[arg(long, value_name = "F.toml")]
    save_scene: Option<PathBuf>,
    /// Use the adapter with this in its name, such as nvidia, integrated or software [default: the fastest kind]
    #[arg(long, value_name = "NAME")]
    adapter: Option<String>,
    #[command(flatten)]
    scene: SceneFlags,
    #[command(flatten)]
    kind: KindFlags,
    #[command(flatten)]
    lapse: LapseFlags,
    #[command(flatten)]
    flags: TerrainFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Maps and other projections")]
#[command(group = ArgGroup::new("projection").args(["top", "orthographic", "panorama"]))]
struct KindFlags {
    /// A map, straight down. As a .tif with no --size, it is on the terrain's own grid
    #[arg(long, conflicts_with_all = ["eye", "look_at", "bearing", "pitch", "distance"])]
    top: bool,
    #[command(flatten)]
    part: PartFlags,
    /// An oblique view in parallel rays, as of a block cut from the land
    #[arg(long, alias = "ortho")]
    orthographic: bool,
    /// All round --eye, or the highest point [default size: 4096x2048]
    #[arg(long)]
    panorama: bool,
    /// Leave out the sky and all else but the terrain
    #[arg(long)]
    transparent: bool,
}

/// The scenes of a still or a time-lapse, and what renders them.
struct Setup {
    terrain: Terrain,
    renderer: Renderer,
    gpu: Gpu,
    scenes: Vec<Scene>,
    /// Told only once the first scene is accepted, so that a refusal is the one line printed.
    notes: Vec<String>,
}

impl RenderArgs {
    /// All of the scene that needs no file.
    pub fn settings(&self) -> Result<(Scene, Format), Usage> {
        let (format, kind, mut scene) = (format_of(&self.output, self.format)?, &self.kind, Scene::default());
        (scene.width, scene.height) = (0, 0);
        if kind.top {
            // Relief reads rightly when it is lit from the upper left.
            scene.sun = Sun::new(315.0, 35.0);
        }
        let mut scene = self.scene.applied_to(scene)?;
        scene.camera.projection = match kind {
            KindFlags { top: true, .. } if format == Format::Tiff && scene.width + scene.height == 0 => {
                Projection::Grid
            }
            KindFlags { top: true, .. } => Projection::Top,
            KindFlags { orthographic: true, .. } => Projection::Orthographic,
            KindFlags { panorama: true, .. } => Projection::Panorama,
            _ => Projection::Perspective,
        };
        scene.precision = match format {
            Format::Exr => Precision::Linear,
            Format::Png | Format::Tiff if self.bits == "16" => Precision::Sixteen,
            _ => Precision::Eight,
        };
        if format == Format::Jpeg && (kind.transparent || self.bits == "16") {
            return Err(Usage("a JPEG has 8 bits and no transparency: write a .png".to_owned()));
        }
        scene.is_transparent = kind.transparent;
        scene.layers = self.layer.iter().map(|&(layer, _)| layer).collect();
        Ok((scene, format))
    }

    pub fn run(self) -> Result<()> {
        let (started, (mut scene, format)) = (Instant::now(), self.settings()?);
        self.lapse.check(self.scene.timezone())?;
        scene.part = self.kind.part.part()?;
        scene.validate().map_err(Usage::from)?;
        let is_animated = self.lapse.is_given() && numbered(&self.output, 0).is_none();
        let needs_numbers = "a time-lapse is one animated PNG, or else each of its files needs a number, as in frame_####.jpg";
        let are_layers_apart = self.layer.iter().all(|(_, path)| !is_animated && numbered(path, 0).is_some());
        ensure!(
            !self.lapse.is_given() || (are_layers_apart && (!is_animated || format == Format::Png)),
            Usage(needs_numbers.to_owned())
        );

        let inputs = self.terrain.iter().chain(self.scene.look.colors.files()).chain(&self.kind.part.clip);
        let inputs = inputs.chain(self.scene.objects.files());
        let mut outputs = Outputs::new(inputs.chain(&self.flags.crs_file()));
        let saved = self
            .save_scene
            .as_ref()
            .map(|path| claim_as(path, "a scene", &["toml"], &mut outputs))
            .transpose()?;
        // A scene may be saved over the one that it started from.
        self.scene_file.iter().for_each(|path| outputs.protect(path));
        let stats = self.stats.as_ref().map(|path| claim_text(path, &mut outputs)).transpose()?;
        let mut files_of = |frame: usize| {
            let name = |path: &Path| {
                numbered(path, frame + 1).filter(|_| self.lapse.is_given()).unwrap_or(path.to_owned())
            };
            let layers: Vec<_> = self.layer.iter().map(|(layer, path)| (*layer, name(path))).collect();
            PictureFiles::claim(&name(&self.output), format, &layers, self.kind.top, &mut outputs)
        };
        let first_files = files_of(0)?;
        self.scene.look.colors.open_files(&mut scene)?;

        let Setup { terrain, mut renderer, gpu, scenes, mut notes } = self.prepare(&scene)?;
        // All that could refuse a later frame does so before the first is replaced.
        let later_files =
            (1..if is_animated { 1 } else { scenes.len() }).map(files_of).collect::<Result<Vec<_>>>()?;
        let folder = self.save_scene.iter().find_map(|path| path.parent()).unwrap_or(Path::new(""));
        saved.iter().try_for_each(|_| scene.check_saving(&terrain, folder))?;
        let (mut totals, told) = (Totals::after_setup(started), terrain.notices().count());
        let mut show = progress("rendering");
        let on_progress = move |share| {
            notes.drain(..).for_each(|note| tell("note", note));
            show(share);
        };
        let mut pictures = renderer
            .render_each(&terrain, &scenes, on_progress)
            .inspect(|picture| picture.iter().for_each(|picture| totals.add(picture.stats())));
        let first = pictures.next().context("there is no frame to render")??;
        let mut drafts =
            if is_animated { first_files.draft_sidecars(&first)? } else { first_files.draft(&first)? };
        if is_animated {
            drafts.push(animate(&first, &mut pictures, scenes.len(), &first_files.colors, self.lapse.fps)?);
        }
        drop(first);
        for (files, picture) in later_files.iter().zip(pictures) {
            Draft::publish(drafts)?;
            drafts = files.draft(&picture?)?;
        }
        if let Some(output) = &stats {
            drafts.push(output.draft(|file| writeln!(file, "{:#}", totals.json(&gpu)))?);
        }
        if let Some(output) = &saved {
            let text = scene.to_toml(&terrain, folder);
            drafts.push(output.draft(|file| file.write_all(text.as_bytes()))?);
        }
        terrain.notices().skip(told).for_each(|notice| tell("note", notice));
        Ok(Draft::publish(drafts)?)
    }

    fn prepare(&self, scene: &Scene) -> Result<Setup> {
        let (terrain, device) = rayon::join(
            || self.flags.open_with(&self.terrain, &self.scene.scenery(scene)?),
            || -> ridgelight::Result<_> {
                let gpu = self.adapter.as_deref().map_or_else(Gpu::new, Gpu::named)?;
                Ok((Renderer::new(&gpu)?, gpu))
            },
        );
        let (terrain, (renderer, gpu)) = (terrain?, device?);
        let (scenes, span_note) = self.lapse.scenes(scene, &terrain, self.scene.timezone())?;

        let mut notes: Vec<_> = terrain.notices().chain(span_note).collect();
        notes.extend(scene.land_cover.iter().chain(&scene.imagery).flat_map(|overlay| overlay.notices()));
        // On a map, a hole looks like snow.
        let shows_holes = self.kind.top && scene.water_level_m.is_none();
        notes.extend(self.flags.explain_holes(&terrain).filter(|_| shows_holes));
        if let Colors::Ramp(ramp) = &scene.colors {
            notes.extend(ramp.explain_outside(terrain.info().lowest_m, terrain.info().highest_m));
        }
        // An eye beside the terrain is usual where there is also a place on it to look at.
        let aim = scene.camera.look_at.or(scene.camera.eye);
        notes.extend(aim.and_then(|place| terrain.explain_outside(place.position)));
        notes.extend(sun_note(&terrain, &scene.sun)?);
        notes.extend(gpu.notices());
        if gpu.is_software() {
            notes.push(format!("rendering on the processor, which is slower than a GPU ({})", gpu.name()));
        }
        Ok(Setup { terrain, renderer, gpu, scenes, notes })
    }
}

fn animate(
    first: &Picture,
    mut rest: impl Iterator<Item = ridgelight::Result<Picture>>,
    frames: usize,
    output: &Output,
    frames_per_second: f64,
) -> Result<Draft> {
    let written = output.draft_slowly(|file| {
        let mut animation =
            Animation::new(file, first, frames as u32, frames_per_second).map_err(Error::Output)?;
        rest.try_for_each(|picture| animation.add(&picture?).map_err(Error::Output))?;
        animation.finish().map_err(Error::Output)
    });
    Ok(written?.0)
}

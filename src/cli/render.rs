//! `ridgelight render`

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::answer::{Answer, PlannedFrames};
use super::call::Call;
use super::film::{NewFolders, check_scene, formats_of, needs_numbers};
use super::output::{claim_as, claim_text};
use super::picture_files::{FormatFlag, PictureFiles, numbered, parse_layer};
use super::scene_file::SceneFileFlags;
use super::stats::Totals;
use super::{Usage, flags, note, terrain, usage_if_invalid, with_progress};
use crate::{
    Colors, Draft, FilmFormat, Format, Gpu, Layer, Output, Outputs, Precision, Projection, Renderer, Scene,
    Settings, Terrain,
};

#[derive(Args)]
#[command(allow_negative_numbers = true, args_override_self = true)]
#[command(args([flags::terrain(), flags::bits(), flags::adapter()]), args(flags::scene()))]
#[command(args(flags::projections()), args(flags::time_lapse()), args(flags::reading()))]
pub struct RenderArgs {
    /// The picture to write: .png, .jpg, .tif or .exr, or a film as .gif, .mp4 or .webm
    #[arg(short, long, value_name = "OUT.png", required = true)]
    output: Option<PathBuf>,
    /// The picture's format, if its name does not show it
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<FormatFlag>,
    /// Also write depth=F.tif (metres from the eye), sun=F.tif (sun visibility), shade=F.tif (the
    /// light alone, from 0 to 1) or light=F.tif (irradiance); may be repeated
    #[arg(long, value_name = "NAME=F.tif", value_parser = parse_layer)]
    layer: Vec<(Layer, PathBuf)>,
    /// Also write timings
    #[arg(long, value_name = "F.json")]
    stats: Option<PathBuf>,
    #[command(flatten)]
    scene_file: SceneFileFlags,
    /// Also save the scene, with its terrain
    #[arg(long, value_name = "F.toml")]
    save_scene: Option<PathBuf>,
}

impl RenderArgs {
    pub fn run(self, flags: &Settings) -> Result<Answer> {
        let (started, settings) = (Instant::now(), self.scene_file.overridden_by(flags)?);
        settings.validate().map_err(usage_if_invalid)?;
        let is_named = |(_, path): &(Layer, PathBuf)| !path.as_os_str().is_empty();
        let refusal = "with --output each layer needs a file, and without it none may have one";
        ensure!(
            self.layer.iter().all(|layer| is_named(layer) == self.output.is_some()),
            Usage(refusal.to_owned())
        );
        match &self.output {
            Some(output) => self.write(output, &settings, flags, started).map(|()| Answer::Done),
            None => self.plan(&settings).map(|frames| Answer::Frames(Box::new(frames))),
        }
    }

    /// Plans the frames for a host program, which keeps them in memory.
    fn plan(&self, settings: &Settings) -> Result<PlannedFrames> {
        let refusal = "--stats and --save-scene need --output";
        ensure!(self.stats.is_none() && self.save_scene.is_none(), Usage(refusal.to_owned()));
        let scene = self.scene(settings, self.format.map_or(Format::Png, Format::from))?;
        let (terrain, gpu) = (terrain::open_with_scenery(settings, &scene, &[])?, settings.gpu()?);
        let scenes = settings.frames(&scene, &terrain).map_err(usage_if_invalid)?;
        notices(settings, &scenes[0], &terrain, &gpu)?.into_iter().for_each(note);
        let open = Call::current_terrain().context("--output is required")?;
        Ok(PlannedFrames { open, terrain, scenes, gpu, inputs: settings.files() })
    }

    fn write(&self, output: &PathBuf, settings: &Settings, flags: &Settings, started: Instant) -> Result<()> {
        let ((format, film), is_time_lapse) =
            (formats_of(output, self.format, settings)?, settings.is_time_lapse());
        let are_layers_apart =
            self.layer.iter().all(|(_, path)| film.is_none() && numbered(path, 0).is_some());
        ensure!(!is_time_lapse || are_layers_apart, needs_numbers());

        let mut folders = NewFolders::default();
        let paths = self
            .layer
            .iter()
            .map(|(_, path)| path)
            .chain([output])
            .chain(&self.stats)
            .chain(&self.save_scene);
        paths.filter(|_| is_time_lapse).try_for_each(|path| folders.make_for(path))?;
        let mut outputs = Outputs::new(settings.files());
        let saved = self.claim_saved_scene(settings, flags, &mut outputs)?;
        // This comes second, because a scene may be saved over the one that it started from.
        self.scene_file.scene_file.iter().for_each(|path| outputs.protect(path));
        let stats = self.stats.as_ref().map(|path| claim_text(path, &mut outputs)).transpose()?;
        let mut files_of = |frame: usize| {
            let name = |path: &Path| {
                numbered(path, frame + 1)
                    .filter(|_| is_time_lapse && film.is_none())
                    .unwrap_or(path.to_owned())
            };
            let layers: Vec<_> = self.layer.iter().map(|(layer, path)| (*layer, name(path))).collect();
            PictureFiles::claim(&name(output), format, &layers, settings.is_map(), &mut outputs)
        };
        let first_files = files_of(0)?;
        let scene = self.scene(settings, format)?;
        film.map_or(Ok(()), |film| check_scene(film, &scene))?;

        // This renderer needs the memory that a host's spare one has.
        Call::current_terrain().inspect(|open| open.spare_tracer.clear());
        let (terrain, device) = std::thread::scope(|scope| {
            let device = scope.spawn(|| settings.gpu().and_then(|gpu| Ok((Renderer::new(&gpu)?, gpu))));
            let terrain = terrain::open_with_scenery(settings, &scene, &[]);
            (terrain, device.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        let (terrain, (mut renderer, gpu)) = (terrain?, device?);
        let scenes = settings.frames(&scene, &terrain).map_err(usage_if_invalid)?;
        let mut notices = notices(settings, &scenes[0], &terrain, &gpu)?;
        // Every frame's files are claimed now, so that a refusal comes before any file is replaced.
        let later_files =
            (1..if film.is_some() { 1 } else { scenes.len() }).map(files_of).collect::<Result<Vec<_>>>()?;
        let (mut totals, printed) = (Totals::after_setup(started), terrain.notices().count());
        let mut drafts = with_progress("rendering", || -> Result<_> {
            // The notices wait until rendering starts, so that a refusal is the only line printed.
            let mut pictures = renderer
                .render_each(&terrain, &scenes, move |_| notices.drain(..).for_each(note))
                .inspect(|picture| picture.iter().for_each(|picture| totals.add(picture.stats())));
            let first = pictures.next().context("there is no frame to render")??;
            first.notices().for_each(note);
            let mut drafts = if film.is_some() {
                first_files.draft_sidecars(&first)?
            } else {
                first_files.draft(&first)?
            };
            if let Some(film) = film {
                if film == FilmFormat::Mp4 && (first.width() | first.height()) % 2 == 1 {
                    note("an MP4 has even sides, so the last row or column is repeated");
                }
                let (all, fps) = ([Ok(first)].into_iter().chain(&mut pictures), settings.frames_per_second());
                drafts.push(
                    first_files
                        .colors
                        .draft_slowly(|file| film.write(all, scenes.len() as u32, fps, file))?
                        .0,
                );
            } else {
                drop(first);
            }
            for (files, picture) in later_files.iter().zip(pictures) {
                Draft::publish(drafts)?;
                drafts = files.draft(&picture?)?;
            }
            Ok(drafts)
        })?;
        if let Some(output) = &stats {
            drafts.push(output.draft(|file| writeln!(file, "{:#}", totals.json(&gpu)))?);
        }
        if let Some((output, text)) = &saved {
            drafts.push(output.draft(|file| file.write_all(text.as_bytes()))?);
        }
        terrain.notices().skip(printed).for_each(note);
        Ok(Draft::publish(drafts)?)
    }

    /// The settings' scene, adapted to the files that are to be written.
    fn scene(&self, settings: &Settings, format: Format) -> Result<Scene> {
        let mut scene = settings.scene()?;
        if settings.is_map() && format == Format::Tiff && !settings.has("size") {
            scene.camera.projection = Projection::Grid;
        }
        if format == Format::Exr {
            scene.precision = Precision::Linear;
        }
        ensure!(
            format != Format::Jpeg || (!scene.is_transparent && scene.precision == Precision::Eight),
            Usage("a JPEG has 8 bits and no transparency: write a .png".to_owned())
        );
        scene.layers = self.layer.iter().map(|&(layer, _)| layer).collect();
        scene.validate().map_err(Usage::from)?;
        Ok(scene)
    }

    /// Returns the output of `--save-scene`, and its text.
    fn claim_saved_scene(
        &self,
        settings: &Settings,
        flags: &Settings,
        outputs: &mut Outputs,
    ) -> Result<Option<(Output, String)>> {
        let Some(path) = &self.save_scene else { return Ok(None) };
        // These flags describe this machine, and the scene should open on any.
        let mut saved = settings.clone();
        ["adapter", "memory", "max-download"]
            .into_iter()
            .filter(|key| flags.has(key))
            .try_for_each(|key| saved.unset(key))?;
        let output = claim_as(path, "a scene", &["toml"], outputs)?;
        let text = saved.to_toml(path.parent().unwrap_or(Path::new("")))?;
        if text.lines().any(|line| line.contains("://") && line.contains("***")) {
            note("the saved scene has *** in place of a URL's key; write the key there to open it");
        }
        Ok(Some((output, text)))
    }
}

fn notices(settings: &Settings, scene: &Scene, terrain: &Terrain, gpu: &Gpu) -> Result<Vec<String>> {
    let mut notices: Vec<_> = terrain.notices().collect();
    notices.extend(scene.notices(terrain)?);
    // On a map, a hole looks like snow.
    let shows_holes = settings.is_map() && scene.water_level_m.is_none();
    notices.extend(terrain::explain_holes(settings, terrain).filter(|_| shows_holes));
    if let Colors::Ramp(ramp) = &scene.colors {
        notices.extend(ramp.explain_outside(terrain.info().lowest_m, terrain.info().highest_m));
    }
    // An eye outside the terrain is normal if it looks at a place on the terrain.
    let aim = scene.camera.look_at.or(scene.camera.eye);
    notices.extend(aim.and_then(|place| terrain.explain_outside(place.position)));
    notices.extend(settings.notices(terrain)?);
    notices.extend(gpu.notices());
    if gpu.is_software() {
        notices.push(format!("rendering on the processor, which is slower than a GPU ({})", gpu.name()));
    }
    Ok(notices)
}

//! The application state: the user's settings, the loaded terrain, and the background jobs in progress.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::Viewer;
use super::background::BackgroundJob;
use super::clock::Clock;
use super::data_map::DataMap;
use super::dialog::{FileDialog, FileUse};
use super::film::FilmSettings;
use super::loading::{
    LoadedTerrain, OverlayFile, SceneAddition, TerrainSettings, load_addition, load_overlay, load_terrain,
    rebuild_terrain,
};
use super::paths::parse_path;
use super::rounding::round_to;
use crate::render::live::DebugView;
use crate::{
    Cache, Camera, Colors, Drawing, Font, Import, Legend, Outline, Overlay, Projection, Ramp, Result, Scene,
    Scenery, Sun, Terrain,
};

/// How many seconds the clock advances in each second of playback.
const PLAYBACK_SPEED: f64 = 1800.0;
/// While the sun is below this elevation, playback runs ten times as fast.
const NIGHT_DEG: f64 = -8.0;
/// A walker's vertical field of view, which makes about 90° across a window of 16:9.
const WALKING_FOV_DEG: f64 = 60.0;
/// The side of a mesh of endless terrain, until the user sets another.
const ENDLESS_MESH_CELLS: f64 = 1000.0;

/// A message that is shown over the picture until the user closes it.
pub(super) enum Message {
    Info(String),
    Error(String),
}

pub(super) struct AppState {
    /// The scene to draw. Each redraw overwrites its camera from the `FreeCamera`, and its size from the
    /// viewport.
    pub scene: Scene,
    pub debug_view: DebugView,
    /// `None` until the first terrain has loaded.
    pub loaded: Option<LoadedTerrain>,
    /// `None` if the terrain's place on the earth is unknown.
    pub clock: Option<Clock>,
    /// Whether the clock sets the sun's position.
    pub follows_clock: bool,
    pub is_playing: bool,
    pub terrain_job: Option<BackgroundJob<LoadedTerrain>>,
    /// The terrain's settings as the panel has them. The terrain follows once it has been built again.
    pub settings: TerrainSettings,
    rebuild: Option<(TerrainSettings, BackgroundJob<Terrain>)>,
    pub dialog: Option<FileDialog>,
    /// The name or the path of the land cover's legend, as entered in the panel.
    pub legend: String,
    /// While the user walks, the field of view to go back to.
    flying_fov_deg: Option<f64>,
    /// Whether the user has asked for another terrain than the one that the viewer started with.
    has_opened_another: bool,
    imagery_job: Option<BackgroundJob<Overlay>>,
    land_cover_job: Option<BackgroundJob<Overlay>>,
    addition_jobs: Vec<BackgroundJob<(SceneAddition, Vec<String>)>>,
    pub save_jobs: Vec<BackgroundJob<PathBuf>>,
    pub message: Option<Message>,
    /// The path and the size for saved pictures, as entered in the panel.
    pub picture_path: String,
    pub picture_size: [u32; 2],
    pub film: FilmSettings,
    pub data_map: DataMap,
    /// If this is set, an exported mesh is a square of this side in the middle of the view.
    pub mesh_side_m: Option<f64>,
    /// Whether blocks are exported as the pieces of the built-in kit.
    pub uses_kit: bool,
    cache: Cache,
    /// The memory budget in bytes, if the user gave one.
    pub memory: Option<u64>,
    /// The UTC offset that the user gave. It applies only to the first terrain.
    offset_minutes: Option<i32>,
}

impl AppState {
    pub fn new(
        Viewer { inputs, import, cache, terrain, surround, scenery, scene, utc_offset_minutes, .. }: Viewer,
    ) -> Self {
        // The window always shows an opaque, 8-bit picture and no panorama, whatever the scene asks for.
        let Scene { precision, is_transparent, layers, .. } = Scene::default();
        let projection = Some(scene.camera.projection).filter(|projection| projection.is_parallel());
        let camera = Camera { projection: projection.unwrap_or(Projection::Perspective), ..scene.camera };
        let scene = Scene { camera, precision, is_transparent, layers, ..scene };
        let mut state = Self {
            follows_clock: scene.sun.time.is_some(),
            scene: scene.clone(),
            debug_view: DebugView::Off,
            loaded: None,
            clock: None,
            is_playing: false,
            terrain_job: None,
            settings: TerrainSettings::default(),
            rebuild: None,
            dialog: None,
            legend: String::new(),
            flying_fov_deg: None,
            mesh_side_m: None,
            uses_kit: false,
            has_opened_another: false,
            imagery_job: None,
            land_cover_job: None,
            addition_jobs: Vec::new(),
            save_jobs: Vec::new(),
            film: FilmSettings::default(),
            data_map: DataMap::default(),
            message: None,
            picture_path: "ridgelight.png".to_owned(),
            picture_size: [1920, 1080],
            cache: cache.clone(),
            memory: import.memory,
            offset_minutes: utc_offset_minutes,
        };
        let scenery = Scenery { is_town: scenery.is_town || scene.colors == Colors::Town, ..scenery };
        state.terrain_job = Some(load_terrain(cache, terrain, inputs, import, surround, scenery, scene));
        state
    }

    /// Starts loading another terrain. The current one is shown until the new one is ready.
    pub fn open(&mut self, inputs: Vec<PathBuf>) {
        let camera = Camera { fov_deg: self.scene.camera.fov_deg, ..Camera::default() };
        let scene = Scene { camera, sun: Scene::default().sun, ..without_terrain_settings(&self.scene) };
        let import = Import { memory: self.memory, ..Import::default() };
        (self.message, self.has_opened_another) = (None, true);
        self.terrain_job =
            Some(load_terrain(self.cache.clone(), None, inputs, import, None, Scenery::default(), scene));
    }

    /// Opens the system's dialog, unless it is open already.
    pub fn browse(&mut self, purpose: FileUse) {
        self.dialog.get_or_insert_with(|| FileDialog::open(purpose));
    }

    /// Opens files that the user has typed or chosen. Only a terrain and drawings may be several.
    pub fn open_for(&mut self, purpose: FileUse, paths: Vec<PathBuf>) {
        match (purpose, &paths[..]) {
            (_, []) => {}
            (FileUse::Terrain, _) => self.open(paths),
            (FileUse::Ramp, [path]) => {
                let opened = self.report(Ramp::open(path));
                opened.into_iter().for_each(|ramp| self.scene.colors = Colors::Ramp(ramp));
            }
            (FileUse::Imagery, [path]) => self.open_overlay(OverlayFile::Imagery(path.clone())),
            (FileUse::LandCover, [path]) => {
                let text = Some(self.legend.trim()).filter(|text| !text.is_empty());
                let legend =
                    text.map(|text| Legend::named(text).map_or_else(|| Legend::open(parse_path(text)), Ok));
                let legend = self.report(legend.transpose());
                legend
                    .into_iter()
                    .for_each(|legend| self.open_overlay(OverlayFile::LandCover(path.clone(), legend)));
            }
            (FileUse::Drawing, _) => paths.into_iter().for_each(|path| {
                self.add(path, |path| Drawing::open(path).map(Box::new).map(SceneAddition::Drawing))
            }),
            (FileUse::Clip, [path]) => {
                self.add(path.clone(), |path| Outline::open(path).map(SceneAddition::Clip))
            }
            (FileUse::Font, [path]) => {
                self.add(path.clone(), |path| Font::open(path).map(SceneAddition::Font))
            }
            (FileUse::Weather, [path]) => self.data_map.weather = Some(path.clone()),
            _ => self.message = Some(Message::Error("Choose one file.".to_owned())),
        }
    }

    fn add(&mut self, path: PathBuf, open: fn(&Path) -> Result<SceneAddition>) {
        let Some(terrain) = self.loaded.as_ref().map(|loaded| loaded.terrain.clone()) else { return };
        self.message = None;
        self.addition_jobs.push(load_addition(path, open, (self.scene.clone(), terrain)));
    }

    /// Starts building the terrain again, if the panel or the scene now asks for another.
    pub fn rebuild_if_changed(&mut self) {
        let Some(loaded) = self.loaded.as_ref().filter(|_| self.terrain_job.is_none()) else { return };
        self.settings.scenery = self.settings.scenery.clone().for_scene(&self.scene);
        if self.settings.has_same_result(&loaded.settings) {
            self.rebuild = None;
        } else if self.rebuild.as_ref().is_none_or(|(settings, _)| *settings != self.settings) {
            self.rebuild =
                Some((self.settings.clone(), rebuild_terrain(loaded.opened.clone(), self.settings.clone())));
        }
    }

    /// Shows a terrain that has been built again. If that failed, the settings go back to the terrain's, less
    /// any that would only fail again.
    fn finish_rebuild(&mut self, settings: TerrainSettings, outcome: Result<Terrain>) {
        let (built, Some(loaded)) = (self.report(outcome), &mut self.loaded) else { return };
        let Some(built) = built else {
            let follows_scene = settings.scenery == loaded.settings.scenery.clone().for_scene(&self.scene);
            self.settings = loaded.settings.clone();
            if settings.scenery.is_town && !self.settings.scenery.is_town {
                self.scene.colors = Colors::Natural;
            } else if follows_scene {
                self.settings.scenery = Scenery::default();
            }
            return;
        };
        loaded.replace(settings, built);
        self.data_map.clear();
    }

    /// Gives a walker a natural field of view, until the camera flies again.
    pub fn widen_view_for_walking(&mut self) {
        self.flying_fov_deg.get_or_insert(self.scene.camera.fov_deg);
        self.scene.camera.fov_deg = self.scene.camera.fov_deg.max(WALKING_FOV_DEG);
    }

    /// Starts loading an overlay. The picture does not change until the overlay is ready.
    pub fn open_overlay(&mut self, file: OverlayFile) {
        let Some(terrain) = self.loaded.as_ref().map(|loaded| loaded.terrain.clone()) else { return };
        self.message = None;
        let job = match file {
            OverlayFile::Imagery(_) => &mut self.imagery_job,
            OverlayFile::LandCover(..) => &mut self.land_cover_job,
        };
        *job = Some(load_overlay(file, terrain));
    }

    /// The label and the progress of each job that is running.
    pub fn jobs(&self) -> impl Iterator<Item = (&String, f32)> {
        let overlay_jobs = self.imagery_job.iter().chain(&self.land_cover_job);
        (self.terrain_job.iter().map(|job| (&job.label, job.progress())))
            .chain(self.rebuild.iter().map(|(_, job)| (&job.label, job.progress())))
            .chain(overlay_jobs.map(|job| (&job.label, job.progress())))
            .chain(self.addition_jobs.iter().map(|job| (&job.label, job.progress())))
            .chain(self.data_map.job.iter().map(|job| (&job.label, job.progress())))
            .chain(self.save_jobs.iter().map(|job| (&job.label, job.progress())))
    }

    /// Applies the results of finished jobs. Errors become messages, except that failing to load the first
    /// terrain is fatal.
    pub fn poll_jobs(&mut self) -> Result<()> {
        let finished: Vec<_> = self.save_jobs.extract_if(.., |job| job.is_finished()).collect();
        for saved in finished.into_iter().map(BackgroundJob::join) {
            self.message = self
                .report(saved)
                .map(|path| Message::Info(format!("Saved {}", path.display())))
                .or(self.message.take());
        }
        if let Some(job) = self.imagery_job.take_if(|job| job.is_finished()) {
            let stack = [self.scene.imagery.take(), self.join_overlay(job)];
            self.scene.imagery = stack.into_iter().flatten().reduce(|under, upper| upper.over(under));
        }
        while self.addition_jobs.first().is_some_and(BackgroundJob::is_finished) {
            let outcome = self.addition_jobs.remove(0).join();
            if let Some((addition, notices)) = self.report(outcome) {
                addition.add_to(&mut self.scene);
                self.message =
                    (!notices.is_empty()).then(|| Message::Info(notices.join("\n"))).or(self.message.take());
            }
        }
        if let Some(job) = self.data_map.job.take_if(|job| job.is_finished())
            && let Some((map, notices)) = self.report(job.join())
        {
            self.data_map.shown = Some(map);
            self.message = (!notices.is_empty()).then(|| Message::Info(notices.join("\n")));
        }
        if let Some(job) = self.land_cover_job.take_if(|job| job.is_finished()) {
            self.scene.land_cover = self.join_overlay(job).or(self.scene.land_cover.take());
        }
        if let Some(FileDialog { purpose, job }) = self.dialog.take_if(|dialog| dialog.job.is_finished()) {
            let paths = self.report(job.join()).unwrap_or_default();
            self.open_for(purpose, paths);
        }
        if let Some((settings, job)) = self.rebuild.take_if(|(_, job)| job.is_finished()) {
            self.finish_rebuild(settings, job.join());
        }
        match self.terrain_job.take_if(|job| job.is_finished()).map(BackgroundJob::join) {
            Some(Err(error)) if !self.has_opened_another => return Err(error),
            Some(opened) => self.report(opened).into_iter().for_each(|loaded| self.switch_terrain(loaded)),
            None => {}
        }
        Ok(())
    }

    /// Waits for an overlay, and shows its first notice or its error.
    fn join_overlay(&mut self, job: BackgroundJob<Overlay>) -> Option<Overlay> {
        let overlay = self.report(job.join())?;
        self.message = overlay.notices().next().map(Message::Info).or(self.message.take());
        Some(overlay)
    }

    /// Returns the value, or shows the error as a message and returns `None`.
    pub fn report<T>(&mut self, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|error| self.message = Some(Message::Error(error.to_string()))).ok()
    }

    /// Makes `loaded` the current terrain, and sets the clock to its time zone.
    fn switch_terrain(&mut self, loaded: LoadedTerrain) {
        let grid = loaded.terrain.pyramid().grid();
        if self.has_opened_another {
            (self.scene, self.offset_minutes) = (without_terrain_settings(&self.scene), None);
            (self.imagery_job, self.land_cover_job, self.addition_jobs) = (None, None, Vec::new());
            self.scene.sun.location_deg = None;
            self.data_map.clear();
        }
        let solar_offset =
            |longitude: f64| 60 * (((longitude + 180.0).rem_euclid(360.0) - 180.0) / 15.0).round() as i32;
        let offset = self
            .scene
            .sun
            .central_place_deg(grid)
            .ok()
            .map(|place| self.offset_minutes.unwrap_or(solar_offset(place.x)));
        self.clock = offset.map(|offset_minutes| match (self.clock, self.scene.sun.time) {
            (Some(clock), _) => Clock { offset_minutes, ..clock },
            (None, Some(time)) => Clock::from_time(time, offset_minutes),
            (None, None) => {
                Clock { seconds: 15.0 * 3600.0, ..Clock::from_time(SystemTime::now(), offset_minutes) }
            }
        });
        self.follows_clock &= self.clock.is_some();
        self.mesh_side_m = grid.is_endless().then(|| ENDLESS_MESH_CELLS * grid.central_cell_m().x);
        if loaded.settings.scenery.is_town {
            self.scene.colors = Colors::Town;
        }
        (self.settings, self.rebuild) = (loaded.settings.clone(), None);
        self.loaded = Some(loaded);
        self.update(0.0);
    }

    /// Advances playback by `seconds`, and copies the clock and the camera into the scene.
    pub fn update(&mut self, seconds: f64) {
        self.is_playing &= self.follows_clock;
        let speed =
            if self.scene.sun.elevation_deg < NIGHT_DEG { 10.0 * PLAYBACK_SPEED } else { PLAYBACK_SPEED };
        self.clock.iter_mut().filter(|_| self.is_playing).for_each(|clock| clock.advance(speed * seconds));
        self.scene.sun.time = self.clock.filter(|_| self.follows_clock).map(Clock::time);
        self.scene.annotations.timezone = self.clock.map(Clock::zone);
        // The angles are updated too, so that the sun does not jump when it stops following the clock.
        if let Some(angles) = self.scene.sun.time.and_then(|time| self.sun_angles_deg(time)) {
            [self.scene.sun.azimuth_deg, self.scene.sun.elevation_deg] =
                angles.map(|angle| round_to(angle, 0.01));
        }
        if let Some(LoadedTerrain { camera, .. }) = &mut self.loaded {
            if let Some(fov_deg) = self.flying_fov_deg.take_if(|_| !camera.is_walking) {
                self.scene.camera.fov_deg = fov_deg;
            }
            camera.set_exaggeration(self.scene.exaggeration);
            self.scene.camera = camera.to_scene_camera(self.scene.camera.fov_deg);
        }
    }

    /// The sun's azimuth and elevation at `time`, seen from the terrain's centre.
    pub fn sun_angles_deg(&self, time: SystemTime) -> Option<[f64; 2]> {
        let sun = Sun { time: Some(time), ..self.scene.sun };
        sun.central_angles_deg(self.loaded.as_ref()?.terrain.pyramid().grid(), self.scene.north).ok()
    }

    /// Moves the sun in steps of 5° of azimuth and 1° of elevation. If the sun follows the clock, the steps
    /// are 10 minutes and one week instead.
    pub fn nudge_sun(&mut self, across: i8, up: i8) {
        let sun = &mut self.scene.sun;
        if let Some(clock) = self.clock.as_mut().filter(|_| self.follows_clock) {
            clock.advance(600.0 * f64::from(across));
            clock.add_days(7 * i32::from(up));
        } else {
            sun.azimuth_deg = round_to((sun.azimuth_deg + 5.0 * f64::from(across)).rem_euclid(360.0), 1e-6);
            sun.elevation_deg = round_to((sun.elevation_deg + f64::from(up)).clamp(-90.0, 90.0), 1e-6);
        }
    }

    pub fn toggle_playing(&mut self) {
        (self.follows_clock, self.is_playing) = (self.clock.is_some(), !self.is_playing);
        if self.clock.is_none() {
            let cause = "The day cannot play, as this terrain's place on the earth is not known. Start with --location.";
            self.message = Some(Message::Info(cause.to_owned()));
        }
    }
}

/// Resets the settings that make sense for only one terrain, such as its overlays and its water level.
fn without_terrain_settings(scene: &Scene) -> Scene {
    let Scene { view_distance_m, snow_line_m, dryness, land_cover, imagery, water_level_m, .. } =
        Scene::default();
    let colors = if scene.colors == Colors::Town { Colors::Natural } else { scene.colors.clone() };
    let Scene { part, base_m, contour_interval_m, annotations, .. } = Scene::default();
    Scene {
        part,
        base_m,
        contour_interval_m,
        annotations,
        // An endless terrain could not be a slab.
        background: None,
        wall_color: None,
        view_distance_m,
        colors,
        snow_line_m,
        dryness,
        land_cover,
        imagery,
        water_level_m,
        ..scene.clone()
    }
}

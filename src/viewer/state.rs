//! All that the user has set, and the work that is going on for them.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::Viewer;
use super::clock::Clock;
use super::rig::{Rig, rounded};
use super::task::Task;
use crate::overlay::Drape;
use crate::render::live::DebugView;
use crate::{
    Cache, Camera, Import, Legend, Observer, Overlay, Projection, Result, Scene, Scenery, Sun, Terrain,
};

/// Of the clock, in each second of playing. The night goes by faster.
const PLAYED_S: f64 = 1800.0;
const NIGHT_DEG: f64 = -8.0;

/// An open terrain.
pub(super) struct OpenTerrain {
    pub name: String,
    pub terrain: Terrain,
    pub observer: Observer,
    pub rig: Rig,
}

/// An overlay to open.
pub(super) enum OverlayFile {
    Imagery(PathBuf),
    LandCover(PathBuf, Option<Legend>),
}

pub(super) enum Message {
    Done(String),
    Failed(String),
}

pub(super) struct AppState {
    /// Its camera follows the rig, and its size the window.
    pub scene: Scene,
    pub debug_view: DebugView,
    pub site: Option<OpenTerrain>,
    /// Where the terrain has a place on the earth.
    pub clock: Option<Clock>,
    pub follows_clock: bool,
    pub is_playing: bool,
    pub opening: Option<Task<OpenTerrain>>,
    /// With whether it is imagery.
    pub overlaying: Option<Task<(Overlay, bool)>>,
    pub saving: Vec<Task<PathBuf>>,
    pub message: Option<Message>,
    pub picture_path: String,
    pub picture_size: [u32; 2],
    cache: Cache,
    pub memory: Option<u64>,
    offset_minutes: Option<i32>,
}

impl AppState {
    pub fn new(
        Viewer { inputs, import, cache, terrain, scenery, scene, utc_offset_minutes, .. }: Viewer,
    ) -> Self {
        // The window is a perspective picture of 8 bits.
        let Scene { precision, part, is_transparent, layers, .. } = Scene::default();
        let camera = Camera { projection: Projection::Perspective, ..scene.camera };
        let scene = Scene { camera, precision, part, is_transparent, layers, ..scene };
        let mut state = Self {
            follows_clock: scene.sun.time.is_some(),
            scene: scene.clone(),
            debug_view: DebugView::Off,
            site: None,
            clock: None,
            is_playing: false,
            opening: None,
            overlaying: None,
            saving: Vec::new(),
            message: None,
            picture_path: "ridgelight.png".to_owned(),
            picture_size: [1920, 1080],
            cache,
            memory: import.memory,
            offset_minutes: utc_offset_minutes,
        };
        state.start_opening(terrain, inputs, import, scenery, scene);
        state
    }

    /// The present terrain stays until this one is ready.
    pub fn open(&mut self, inputs: Vec<PathBuf>) {
        let camera = Camera { fov_deg: self.scene.camera.fov_deg, ..Camera::default() };
        let scene = Scene { camera, sun: Scene::default().sun, ..placeless(&self.scene) };
        self.start_opening(
            None,
            inputs,
            Import { memory: self.memory, ..Import::default() },
            Scenery::default(),
            scene,
        );
    }

    fn start_opening(
        &mut self,
        terrain: Option<Terrain>,
        inputs: Vec<PathBuf>,
        import: Import,
        scenery: Scenery,
        scene: Scene,
    ) {
        let cache = self.cache.clone();
        let name = match &inputs[..] {
            [] => if terrain.is_some() { "terrain" } else { "the sample" }.to_owned(),
            [input] => input.file_name().unwrap_or(input.as_os_str()).display().to_string(),
            all => format!("{} files", all.len()),
        };
        self.message = None;
        self.opening = Some(Task::start(format!("Opening {name}"), move |on_progress| {
            let terrain = match terrain {
                Some(terrain) => terrain,
                None if inputs.is_empty() => Terrain::sample()?.opened_from(&[], &import)?,
                None => cache.open(&inputs, &import, on_progress)?,
            }
            .with(&scenery)?;
            terrain.sun_angles_deg(&scene.sun)?;
            scene.overlays().try_for_each(|overlay| fit(overlay, &terrain))?;
            Ok(OpenTerrain {
                name,
                observer: Observer::new(&terrain),
                rig: Rig::new(&terrain, &scene)?,
                terrain,
            })
        }));
    }

    /// The picture stays as it is until the overlay is ready.
    pub fn open_overlay(&mut self, wanted: OverlayFile) {
        let Some(terrain) = self.site.as_ref().map(|site| site.terrain.clone()) else { return };
        let (OverlayFile::Imagery(path) | OverlayFile::LandCover(path, _)) = &wanted;
        self.message = None;
        self.overlaying = Some(Task::start(format!("Opening {}", path.display()), move |_| {
            let overlay = match &wanted {
                OverlayFile::Imagery(path) => Overlay::imagery(path)?,
                OverlayFile::LandCover(path, legend) => Overlay::land_cover(path, legend.as_ref())?,
            };
            fit(&overlay, &terrain).map(|()| (overlay, matches!(wanted, OverlayFile::Imagery(_))))
        }));
    }

    /// Takes in finished work, and returns whether the terrain is a new one. It fails if the first does not open.
    pub fn harvest(&mut self) -> Result<bool> {
        let finished: Vec<_> = self.saving.extract_if(.., |task| task.is_finished()).collect();
        for saved in finished.into_iter().map(Task::wait) {
            self.message = self
                .tell(saved)
                .map(|path| Message::Done(format!("Saved {}", path.display())))
                .or(self.message.take());
        }
        if let Some(error) = self.site.as_mut().and_then(|site| site.observer.take_errors().pop()) {
            self.tell::<()>(Err(error));
        }
        if let Some(opened) = self.overlaying.take_if(|task| task.is_finished()).map(Task::wait)
            && let Some((overlay, is_imagery)) = self.tell(opened)
        {
            self.message = overlay.notices().next().map(Message::Done);
            *(if is_imagery { &mut self.scene.imagery } else { &mut self.scene.land_cover }) = Some(overlay);
        }
        match self.opening.take_if(|task| task.is_finished()).map(Task::wait) {
            Some(Err(error)) if self.site.is_none() => Err(error),
            Some(opened) => Ok(self.tell(opened).map(|site| self.move_to(site)).is_some()),
            None => Ok(false),
        }
    }

    /// Shows an error.
    pub fn tell<T>(&mut self, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|error| self.message = Some(Message::Failed(error.to_string()))).ok()
    }

    fn move_to(&mut self, site: OpenTerrain) {
        let grid = site.terrain.pyramid().grid();
        if self.site.is_some() {
            (self.scene, self.offset_minutes, self.overlaying) = (placeless(&self.scene), None, None);
            self.scene.sun.location_deg = None;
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
            (None, Some(time)) => Clock::showing(time, offset_minutes),
            (None, None) => {
                Clock { seconds: 15.0 * 3600.0, ..Clock::showing(SystemTime::now(), offset_minutes) }
            }
        });
        self.follows_clock &= self.clock.is_some();
        self.site = Some(site);
        self.update(0.0);
    }

    /// Brings the scene up to date with the rig and the clock, `seconds` after the last time.
    pub fn update(&mut self, seconds: f64) {
        self.is_playing &= self.follows_clock;
        let speed = if self.scene.sun.elevation_deg < NIGHT_DEG { 10.0 * PLAYED_S } else { PLAYED_S };
        self.clock.iter_mut().filter(|_| self.is_playing).for_each(|clock| clock.wind(speed * seconds));
        self.scene.sun.time = self.clock.filter(|_| self.follows_clock).map(Clock::time);
        // They are kept up, so that the sun stays where it is when it leaves the clock.
        if let Some(angles) = self.scene.sun.time.and_then(|time| self.sun_angles_deg(time)) {
            [self.scene.sun.azimuth_deg, self.scene.sun.elevation_deg] =
                angles.map(|angle| rounded(angle, 0.01));
        }
        if let Some(OpenTerrain { rig, .. }) = &mut self.site {
            rig.exaggerate(self.scene.exaggeration);
            self.scene.camera = rig.camera(self.scene.camera.fov_deg);
        }
    }

    /// At the terrain's centre.
    pub fn sun_angles_deg(&self, time: SystemTime) -> Option<[f64; 2]> {
        let sun = Sun { time: Some(time), ..self.scene.sun };
        sun.central_angles_deg(self.site.as_ref()?.terrain.pyramid().grid(), self.scene.north).ok()
    }

    pub fn nudge_sun(&mut self, round: i8, up: i8) {
        let sun = &mut self.scene.sun;
        if let Some(clock) = self.clock.as_mut().filter(|_| self.follows_clock) {
            clock.wind(600.0 * f64::from(round));
            clock.add_days(7 * i32::from(up));
        } else {
            sun.azimuth_deg = rounded((sun.azimuth_deg + 5.0 * f64::from(round)).rem_euclid(360.0), 1e-6);
            sun.elevation_deg = rounded((sun.elevation_deg + f64::from(up)).clamp(-90.0, 90.0), 1e-6);
        }
    }

    pub fn toggle_playing(&mut self) {
        (self.follows_clock, self.is_playing) = (self.clock.is_some(), !self.is_playing);
    }
}

/// Without what suits one terrain alone.
fn placeless(scene: &Scene) -> Scene {
    let Scene { view_distance_m, snow_line_m, dryness, land_cover, imagery, water_level_m, .. } =
        Scene::default();
    Scene { view_distance_m, snow_line_m, dryness, land_cover, imagery, water_level_m, ..scene.clone() }
}

/// Finds out whether an overlay meets the terrain, and leaves nothing slow for a frame to do.
fn fit(overlay: &Overlay, terrain: &Terrain) -> Result<()> {
    Drape::check(overlay, terrain.pyramid().grid()).and_then(|()| overlay.prepare())
}

/// A path as it is typed or pasted: in quotes perhaps, or from `~`.
pub(super) fn typed_path(text: &str) -> PathBuf {
    let path = Path::new(text.trim().trim_matches(['"', '\'']));
    path.strip_prefix("~")
        .ok()
        .zip(std::env::home_dir())
        .map_or(path.to_owned(), |(rest, home)| home.join(rest))
}

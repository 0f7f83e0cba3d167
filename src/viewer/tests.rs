//! Tests of the camera, the input handling and the application state. They need no window.

use egui::{Event, Key, Modifiers, PointerButton, Pos2, Rect, pos2};
use glam::{DVec2, DVec3, Vec3Swizzles};

use super::Viewer;
use super::camera::FreeCamera;
use super::clock::{Clock, parse_minutes};
use super::controller::{CameraController, UserInput};
use super::data_map::MapKind;
use super::dialog::FileUse;
use super::film::FilmMotion;
use super::loading::OverlayFile;
use super::shortcuts::{UiAction, action_for};
use super::state::{AppState, Message};
use super::viewport::Viewport;
use crate::{Cache, Position, Projection, Scene, Terrain};

const VIEWPORT: Viewport =
    Viewport { rect: Rect::from_min_max(pos2(100.0, 0.0), pos2(900.0, 600.0)), fov_deg: 30.0 };

/// A camera and its controller, driven by synthetic events. Picking runs on the CPU, so no device is needed.
struct Harness {
    terrain: Terrain,
    camera: FreeCamera,
    controller: CameraController,
}

impl Harness {
    fn new(terrain: Terrain, eye: &str, pitch_deg: f64) -> Self {
        let mut scene = Scene::default();
        (scene.camera.eye, scene.camera.pitch_deg) = (eye.parse().ok(), Some(pitch_deg));
        Self {
            camera: FreeCamera::new(&terrain, &scene).unwrap(),
            terrain,
            controller: CameraController::default(),
        }
    }

    fn over_the_sample() -> Self {
        Self::new(Terrain::sample().unwrap(), "-84.25,36.5,4000", -25.0)
    }

    /// A plain of 10 m cells at 100 m, with a wall of 300 m across it at Y = 1000.
    fn facing_a_wall(eye: &str) -> Self {
        let heights: Vec<_> =
            (0..201 * 201).map(|n| if (99..=101).contains(&(n / 201)) { 300.0 } else { 100.0 }).collect();
        Self::new(Terrain::from_heights(&heights, 201, 10.0).unwrap(), eye, 0.0)
    }

    fn pick(terrain: &Terrain, eye: DVec3, direction: DVec3) -> Option<DVec3> {
        let (grid, xy) = (terrain.pyramid().grid(), terrain.pyramid().grid().xy(eye.xy()));
        let hit = terrain.surface().cast(Position::Xy(xy.x, xy.y), eye.z, direction.into()).unwrap()?;
        Some(grid.point(hit.position).unwrap().extend(hit.height_m))
    }

    fn ground_under(&self, cursor: Pos2) -> DVec3 {
        Self::pick(&self.terrain, self.camera.eye, VIEWPORT.direction(&self.camera, cursor)).unwrap()
    }

    /// Sends `events` in one redraw that lasts a tenth of a second. Returns why a key could not act.
    fn send(&mut self, events: &[Event]) -> Option<&'static str> {
        let (eye, is_picture) = (self.camera.eye, &|at| VIEWPORT.rect.contains(at));
        let input = UserInput {
            events,
            viewport: VIEWPORT,
            is_picture,
            is_typing: false,
            is_boosted: false,
            seconds: 0.1,
        };
        self.controller
            .move_camera(&mut self.camera, &input, &mut |direction| Self::pick(&self.terrain, eye, direction))
    }

    fn drag(&mut self, button: PointerButton, from: Pos2, to: Pos2) {
        let click = |pos, pressed| Event::PointerButton { pos, button, pressed, modifiers: Modifiers::NONE };
        self.send(&[
            click(from, true),
            Event::PointerMoved(from.lerp(to, 0.5)),
            Event::PointerMoved(to),
            click(to, false),
        ]);
    }

    /// The distance in pixels between `cursor` and where `point` appears.
    fn error_px(&self, point: DVec3, cursor: Pos2) -> f64 {
        self.camera.offset_to(point).angle_between(VIEWPORT.direction(&self.camera, cursor)).to_degrees()
            * 600.0
            / VIEWPORT.fov_deg
    }

    fn xyz(&self) -> DVec3 {
        self.terrain.pyramid().grid().xy(self.camera.eye.xy()).extend(self.camera.eye.z)
    }
}

fn key(key: Key, pressed: bool, modifiers: Modifiers) -> Event {
    Event::Key { key, physical_key: None, pressed, repeat: false, modifiers }
}

fn press(pressed_key: Key) -> Event {
    key(pressed_key, true, Modifiers::NONE)
}

#[test]
fn orbiting_zooming_and_panning_keep_the_ground_under_the_cursor() {
    let (mut harness, from, to) = (Harness::over_the_sample(), pos2(300.0, 400.0), pos2(420.0, 440.0));
    let (pivot, before) = (harness.ground_under(from), harness.camera.eye);
    let distance_m = harness.camera.offset_to(pivot).length();
    harness.drag(PointerButton::Primary, from, to);
    assert!(
        (harness.camera.bearing_deg - 30.0).abs() < 1e-3 && (harness.camera.pitch_deg + 35.0).abs() < 1e-3
    );
    assert!(harness.error_px(pivot, from) < 0.1 && harness.camera.eye.distance(before) > 10.0);

    harness.send(&[Event::PointerMoved(from), Event::Zoom(2.0)]);
    assert!(
        harness.error_px(pivot, from) < 0.1
            && (harness.camera.offset_to(pivot).length() / distance_m - 0.5).abs() < 1e-3
    );

    let height_m = harness.camera.eye.z;
    harness.drag(PointerButton::Secondary, from, to);
    assert!(harness.error_px(pivot, to) < 0.1 && (harness.camera.eye.z - height_m).abs() < 1.0);

    let before = harness.camera.eye;
    harness.drag(PointerButton::Primary, pos2(50.0, 300.0), to);
    assert_eq!(harness.camera.eye, before, "a drag that starts on the panel moved the camera");
}

#[test]
fn random_input_never_puts_the_eye_underground_or_makes_an_invalid_scene() {
    for mut harness in [Harness::over_the_sample(), Harness::facing_a_wall("1000,900,+5")] {
        for step in 0..400 {
            let random = |part: i64| crate::source::hash(5, (step, part).into());
            let cursor = |part| pos2(100.0 + (random(part) % 800) as f32, (random(part + 1) % 600) as f32);
            match random(0) % 5 {
                0 => harness.drag(PointerButton::Primary, cursor(1), cursor(3)),
                1 => harness.drag(PointerButton::Secondary, cursor(1), cursor(3)),
                2 => {
                    let zoom = Event::Zoom([1e3, 8.0, 0.5][random(3) as usize % 3]);
                    harness.send(&[Event::PointerMoved(cursor(1)), zoom]);
                }
                3 => {
                    let chosen = [Key::W, Key::Q, Key::D][random(1) as usize % 3];
                    harness.send(&[key(chosen, random(2) % 2 == 0, Modifiers::NONE)]);
                }
                _ if step % 10 == 0 => harness.camera.frame_all(&Scene::default()).unwrap(),
                _ => {}
            }
            let scene = Scene { camera: harness.camera.to_scene_camera(30.0), ..Scene::default() };
            let eye = scene.validate().and_then(|()| FreeCamera::new(&harness.terrain, &scene)).unwrap().eye;
            assert!(eye.distance(harness.camera.eye) < 2e-3, "step {step}");
        }
    }
}

#[test]
fn flying_speed_is_proportional_to_altitude_and_a_wall_lifts_the_camera() {
    for altitude_m in [20.0, 2000.0] {
        let mut harness = Harness::facing_a_wall(&format!("1000,100,+{altitude_m}"));
        harness.send(&[press(Key::W), key(Key::W, false, Modifiers::NONE)]);
        harness.send(&[]);
        assert!(
            harness.xyz().abs_diff_eq(DVec3::new(1000.0, 100.0 + 0.1 * altitude_m, 100.0 + altitude_m), 1e-6)
        );
    }
    let mut harness = Harness::facing_a_wall("1000,950,+100");
    harness.camera.translate(DVec3::Y);
    assert!(harness.xyz().abs_diff_eq(DVec3::new(1000.0, 1050.0, 301.7), 1e-6), "{}", harness.xyz());
}

#[test]
fn walking_keeps_to_eye_height_and_stops_where_the_ground_ends() {
    let mut harness = Harness::facing_a_wall("1000,970,+500");
    assert!(!harness.camera.walk_at(DVec2::splat(-1.0)) && harness.camera.walk_at(harness.camera.eye.xy()));
    harness.send(&[press(Key::W), press(Key::E)]);
    for _ in 0..6000 {
        harness.send(&[]);
        let (ground_m, _) = harness.camera.height_and_slope(harness.camera.eye.xy()).unwrap();
        assert!((harness.camera.eye.z - ground_m - 1.7).abs() < 1e-9);
    }
    assert!((1999.0..=2000.0).contains(&harness.xyz().y), "{}", harness.xyz());
}

#[test]
fn a_walker_turns_with_the_mouse_after_a_click_and_is_told_why_e_does_nothing() {
    let (mut harness, motion) =
        (Harness::facing_a_wall("1000,500"), Event::MouseMoved(egui::vec2(500.0, -100.0)));
    harness.send(std::slice::from_ref(&motion));
    assert_eq!(harness.camera.bearing_deg, 0.0);
    harness.drag(PointerButton::Primary, pos2(400.0, 300.0), pos2(400.0, 300.0));
    assert_eq!(harness.send(&[motion]), None);
    assert!(
        (harness.camera.bearing_deg - 30.0).abs() < 1e-6 && (harness.camera.pitch_deg - 6.0).abs() < 1e-6
    );
    assert!(harness.send(&[press(Key::E)]).is_some_and(|refusal| refusal.contains("Press G")));
}

#[test]
fn going_to_a_place_puts_it_in_the_middle_in_each_projection() {
    let mut harness = Harness::facing_a_wall("1000,100,+400");
    for projection in [Projection::Top, Projection::Orthographic, Projection::Perspective] {
        harness.camera.set_projection(projection, None);
        harness.camera.go_to(Position::Xy(300.0, 400.0)).unwrap();
        let centre = harness.camera.centre();
        assert!(centre.abs_diff_eq(DVec3::new(30.0, 160.0, 100.0), 0.01), "{projection:?}: {centre}");
        let camera = harness.camera.to_scene_camera(30.0);
        assert_eq!(camera.projection.is_parallel(), projection != Projection::Perspective);
    }
    assert!(harness.camera.go_to(Position::Xy(-50.0, 0.0)).is_err());
}

#[test]
fn framing_shows_all_four_corners() {
    let mut harness = Harness::facing_a_wall("1000,970");
    harness.camera.turn(40.0, 0.0);
    harness.camera.frame_all(&Scene { width: 800, height: 600, ..Scene::default() }).unwrap();
    let (axes, half_extent) =
        (harness.camera.axes(), 15f64.to_radians().tan() * DVec2::new(800.0 / 600.0, 1.0));
    let outermost = [(0.0, 0.0), (200.0, 0.0), (0.0, 200.0), (200.0, 200.0)].map(|(column, row)| {
        let offset_m = harness.camera.offset_to(DVec3::new(column, row, 100.0));
        (DVec2::new(offset_m.dot(axes.right), offset_m.dot(axes.up))
            / offset_m.dot(axes.forward)
            / half_extent)
            .abs()
            .max_element()
    });
    assert!(
        (0.8..1.0).contains(&outermost.into_iter().fold(0.0, f64::max)) && !harness.camera.is_walking,
        "{outermost:?}"
    );
}

#[test]
fn typing_and_shortcuts_do_not_move_the_camera_or_the_sun() {
    assert_eq!(action_for(&press(Key::CloseBracket), false), Some(UiAction::NudgeSun(1, 0)));
    assert_eq!(action_for(&press(Key::CloseBracket), true), None);
    assert_eq!(action_for(&key(Key::Q, true, Modifiers::CTRL), true), Some(UiAction::Quit));
    let mut harness = Harness::over_the_sample();
    let before = harness.camera.eye;
    harness.send(&[key(Key::S, true, Modifiers::CTRL | Modifiers::COMMAND)]);
    assert!(harness.camera.eye == before && !harness.controller.is_moving());
    harness.send(&[press(Key::W), Event::WindowFocused(false)]);
    assert!(!harness.controller.is_moving());
}

#[test]
fn the_clock_shows_local_time_and_clamps_invalid_dates() {
    let time = "1969-01-31T23:30:00-03:30".parse::<jiff::Timestamp>().unwrap().try_into().unwrap();
    let mut clock = Clock::from_time(time, -210);
    assert_eq!((clock.date.day(), clock.seconds, clock.time()), (31, 23.5 * 3600.0, time));
    clock.set_date(2028, 2, 31);
    clock.advance(3600.0);
    assert_eq!((clock.date.day(), clock.seconds), (29, 1800.0));
    assert_eq!(
        ["9", "9:30", "0930", "-3:30", "9:75"].map(parse_minutes),
        [Some(540.0), Some(570.0), Some(570.0), Some(-210.0), None]
    );
}

fn finish_jobs(state: &mut AppState) {
    while state.jobs().next().is_some() {
        state.poll_jobs().unwrap();
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
}

fn state_in(folder: &tempfile::TempDir) -> AppState {
    let mut state =
        AppState::new(Viewer { cache: Cache::new(folder.path().join("cache")), ..Viewer::default() });
    finish_jobs(&mut state);
    state
}

#[test]
fn each_data_map_colours_the_ground_until_it_is_removed() {
    let folder = tempfile::tempdir().unwrap();
    let mut state = state_in(&folder);
    for (kind, title) in
        [(MapKind::SunHours, "Hours"), (MapKind::Energy, "Solar energy"), (MapKind::Viewshed, "Seen")]
    {
        state.data_map.kind = kind;
        state.data_map.start(state.loaded.as_ref().unwrap(), state.clock, &state.scene);
        finish_jobs(&mut state);
        assert!(state.data_map.shown.as_ref().unwrap().scale.title.starts_with(title));
        assert!(state.data_map.applied_to(&state.scene).imagery.is_some() && state.scene.imagery.is_none());
    }
    state.data_map.clear();
    assert!(state.data_map.applied_to(&state.scene).imagery.is_none());
}

#[test]
fn an_overlay_is_added_and_saved_only_if_it_overlaps_the_terrain() {
    let folder = tempfile::tempdir().unwrap();
    let (mut state, path) = (state_in(&folder), folder.path().join("a.png"));
    image::RgbImage::new(4, 4).save(&path).unwrap();
    std::fs::write(path.with_extension("pgw"), "1 0 0 -1 5000 5000").unwrap();
    state.open_overlay(OverlayFile::Imagery(path.clone()));
    finish_jobs(&mut state);
    assert!(
        matches!(&state.message, Some(Message::Error(text)) if text.contains("misses"))
            && state.scene.imagery.is_none()
    );

    std::fs::remove_file(path.with_extension("pgw")).unwrap();
    state.open_overlay(OverlayFile::Imagery(path));
    finish_jobs(&mut state);
    state.picture_path = folder.path().join("view.png").display().to_string();
    state.save_scene();
    assert!(
        std::fs::read_to_string(folder.path().join("view.toml")).unwrap().contains("imagery = \"a.png\"\n")
    );
}

#[test]
fn a_changed_fractal_with_woods_and_blocks_is_rebuilt_saved_and_exported() {
    let folder = tempfile::tempdir().unwrap();
    let mut state = state_in(&folder);
    state.open(vec!["fractal:7".into()]);
    finish_jobs(&mut state);
    state.settings.fractal.as_mut().unwrap().edit(|seed, _| *seed = 8);
    (state.settings.scenery.woods_per_ha, state.settings.scenery.block_m) = (Some(50.0), Some(20.0));
    state.rebuild_if_changed();
    finish_jobs(&mut state);
    let command = state.command().unwrap();
    assert!(
        ["fractal:8", "--woods 50", "--blocks 20"].iter().all(|part| command.contains(part)),
        "{command}"
    );

    state.picture_path = folder.path().join("view.png").display().to_string();
    (state.mesh_side_m, state.uses_kit) = (Some(200.0), true);
    state.export_mesh();
    finish_jobs(&mut state);
    let (document, ..) = gltf::import(folder.path().join("view.glb")).unwrap();
    assert!(document.nodes().count() > 80);
}

#[test]
fn town_colours_on_a_coarse_terrain_say_why_not_and_are_undone() {
    let folder = tempfile::tempdir().unwrap();
    let mut state = state_in(&folder);
    state.scene.colors = crate::Colors::Town;
    state.rebuild_if_changed();
    finish_jobs(&mut state);
    assert!(matches!(&state.message, Some(Message::Error(text)) if text.contains("surface model")));
    assert_eq!(state.scene.colors, crate::Colors::Natural);
}

#[test]
fn imagery_and_land_cover_that_are_opened_together_both_arrive() {
    let folder = tempfile::tempdir().unwrap();
    let (mut state, path) = (state_in(&folder), folder.path().join("a.png"));
    image::RgbImage::new(4, 4).save(&path).unwrap();
    state.open_overlay(OverlayFile::Imagery(path.clone()));
    state.open_overlay(OverlayFile::LandCover(path, None));
    finish_jobs(&mut state);
    assert!(state.scene.imagery.is_some() && state.scene.land_cover.is_some());
}

#[test]
fn a_file_that_is_dropped_before_the_first_terrain_has_loaded_is_not_taken_for_it() {
    let folder = tempfile::tempdir().unwrap();
    let (mut viewer, path) = (Viewer::default(), folder.path().join("a.asc"));
    (viewer.cache, viewer.scene.water_level_m) = (Cache::new(folder.path().join("cache")), Some(500.0));
    let mut state = AppState::new(viewer);
    state.open(vec![path.clone()]);
    finish_jobs(&mut state);
    assert!(matches!(state.message, Some(Message::Error(_))));

    std::fs::write(&path, "ncols 2\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 5\n1 2\n3 4\n").unwrap();
    state.open(vec![path]);
    finish_jobs(&mut state);
    assert!(state.loaded.is_some() && state.scene.water_level_m.is_none());
}

#[test]
fn a_bad_file_shows_its_error_and_the_terrain_stays() {
    let folder = tempfile::tempdir().unwrap();
    let (mut state, path) = (state_in(&folder), folder.path().join("it's $(bad).asc"));
    state.toggle_playing();
    std::fs::write(&path, "ncols 2").unwrap();
    state.open(vec![path.clone()]);
    finish_jobs(&mut state);
    assert!(matches!(&state.message, Some(Message::Error(text)) if text.contains("it's $(bad).asc")));
    assert!(state.loaded.as_ref().unwrap().name == "the sample" && state.is_playing);

    std::fs::write(&path, "ncols 2\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 5\n1 2\n3 4\n").unwrap();
    state.open(vec![path.clone()]);
    finish_jobs(&mut state);
    assert!(state.message.is_none() && state.scene.sun.time.is_none() && !state.is_playing);
    if cfg!(unix) {
        let script = format!("ridgelight() {{ printf %s \"$2\"; }}; {}", state.command().unwrap());
        let named = std::process::Command::new("sh").args(["-c", &script]).output().unwrap().stdout;
        assert_eq!(named, path.as_os_str().as_encoded_bytes());
    }
}

#[test]
fn playback_moves_the_sun_west_and_turning_off_the_clock_leaves_it_there() {
    let folder = tempfile::tempdir().unwrap();
    let mut state = state_in(&folder);
    assert_eq!(state.clock.unwrap().offset_minutes, -6 * 60);
    state.toggle_playing();
    state.update(0.0);
    let before = state.scene.sun;
    state.update(1.0);
    let after = state.scene.sun;
    assert_eq!(after.time.unwrap().duration_since(before.time.unwrap()).unwrap().as_secs(), 1800);
    assert!(after.azimuth_deg > before.azimuth_deg && after.elevation_deg < before.elevation_deg);
    state.follows_clock = false;
    state.update(1.0);
    assert_eq!(state.scene.sun, crate::Sun { time: None, ..after });
}

#[test]
fn saving_never_replaces_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let mut state = state_in(&folder);
    std::fs::write(folder.path().join("view.png"), "mine").unwrap();
    (state.picture_path, state.picture_size) =
        (format!(" \"{}\" ", folder.path().join("view").display()), [40, 30]);
    state.save(String::new());
    finish_jobs(&mut state);
    assert_eq!(std::fs::read(folder.path().join("view.png")).unwrap(), b"mine");
    assert_eq!(image::image_dimensions(folder.path().join("view-2.png")).unwrap(), (40, 30));
}

#[test]
fn a_track_and_an_outline_are_added_recorded_and_filmed() {
    let folder = tempfile::tempdir().unwrap();
    let (mut state, path) = (state_in(&folder), folder.path().join("a.geojson"));
    let ring = "[[-84.3, 36.5], [-84.2, 36.5], [-84.2, 36.6], [-84.3, 36.5]]";
    let shapes = format!(
        r#"{{"type": "LineString", "coordinates": {ring}}} {{"type": "Polygon", "coordinates": [{ring}]}}"#
    );
    std::fs::write(&path, shapes.replace("-84", "-94")).unwrap();
    state.open_for(FileUse::Drawing, vec![path.clone()]);
    finish_jobs(&mut state);
    assert!(
        matches!(&state.message, Some(Message::Error(text)) if text.contains("outside"))
            && state.scene.annotations.is_empty()
    );

    std::fs::write(&path, shapes).unwrap();
    [FileUse::Drawing, FileUse::Clip]
        .into_iter()
        .for_each(|purpose| state.open_for(purpose, vec![path.clone()]));
    finish_jobs(&mut state);
    let command = state.command().unwrap();
    assert!(command.contains("--draw") && command.contains("--clip"), "{command}");

    (state.picture_path, state.picture_size) =
        (folder.path().join("view.png").display().to_string(), [32, 18]);
    (state.film.frames, state.scene.samples) = (2, 1);
    for (motion, name) in [
        (FilmMotion::Turntable, "view.gif"),
        (FilmMotion::Daylight, "view-2.gif"),
        (FilmMotion::Track, "view-3.gif"),
    ] {
        state.film.motion = motion;
        state.save_film(crate::Gpu::new().unwrap().name());
        finish_jobs(&mut state);
        assert!(std::fs::read(folder.path().join(name)).unwrap().starts_with(b"GIF89a"));
    }
}

//! The camera, the controls and the state, with no window.

use egui::{Event, Key, Modifiers, PointerButton, Pos2, Rect, pos2};
use glam::{DVec2, DVec3, Vec3Swizzles};

use super::clock::Clock;
use super::controls::{Controls, Input, Lens, Order, order_of};
use super::rig::Rig;
use super::state::{AppState, Message};
use super::{Viewer, dial, panel};
use crate::{Cache, Position, Scene, Terrain};

const LENS: Lens = Lens { rect: Rect::from_min_max(pos2(100.0, 0.0), pos2(900.0, 600.0)), fov_deg: 30.0 };

/// Someone at the controls. Points are picked on the processor.
struct Pilot {
    terrain: Terrain,
    rig: Rig,
    controls: Controls,
}

impl Pilot {
    fn new(terrain: Terrain, eye: &str, pitch_deg: f64) -> Self {
        let mut scene = Scene::default();
        (scene.camera.eye, scene.camera.pitch_deg) = (eye.parse().ok(), Some(pitch_deg));
        Self { rig: Rig::new(&terrain, &scene).unwrap(), terrain, controls: Controls::default() }
    }

    fn over_the_sample() -> Self {
        Self::new(Terrain::sample().unwrap(), "-84.25,36.5,4000", -25.0)
    }

    /// A plain of 10 m cells at 100 m, with a wall of 300 m across it at Y = 1000.
    fn before_a_wall(eye: &str) -> Self {
        let heights: Vec<_> =
            (0..201 * 201).map(|n| if (99..=101).contains(&(n / 201)) { 300.0 } else { 100.0 }).collect();
        Self::new(Terrain::from_heights(&heights, 201, 10.0).unwrap(), eye, 0.0)
    }

    fn pick(terrain: &Terrain, eye: DVec3, direction: DVec3) -> Option<DVec3> {
        let (grid, xy) = (terrain.pyramid().grid(), terrain.pyramid().grid().xy(eye.xy()));
        let hit = terrain.surface().cast(Position::Xy(xy.x, xy.y), eye.z, direction.into()).unwrap()?;
        Some(grid.point(hit.position).unwrap().extend(hit.height_m))
    }

    fn under(&self, cursor: Pos2) -> DVec3 {
        Self::pick(&self.terrain, self.rig.eye, LENS.direction(&self.rig, cursor)).unwrap()
    }

    /// One frame of a tenth of a second.
    fn feed(&mut self, events: &[Event]) {
        let (eye, is_picture) = (self.rig.eye, &|at| LENS.rect.contains(at));
        let input =
            Input { events, lens: LENS, is_picture, is_typing: false, is_hurrying: false, seconds: 0.1 };
        self.controls
            .steer(&mut self.rig, &input, &mut |direction| Self::pick(&self.terrain, eye, direction));
    }

    fn drag(&mut self, button: PointerButton, from: Pos2, to: Pos2) {
        let click = |pos, pressed| Event::PointerButton { pos, button, pressed, modifiers: Modifiers::NONE };
        self.feed(&[
            click(from, true),
            Event::PointerMoved(from.lerp(to, 0.5)),
            Event::PointerMoved(to),
            click(to, false),
        ]);
    }

    /// Pixels between `point` and `cursor`.
    fn miss(&self, point: DVec3, cursor: Pos2) -> f64 {
        self.rig.sight(point).angle_between(LENS.direction(&self.rig, cursor)).to_degrees() * 600.0
            / LENS.fov_deg
    }

    fn xyz(&self) -> DVec3 {
        self.terrain.pyramid().grid().xy(self.rig.eye.xy()).extend(self.rig.eye.z)
    }
}

fn key(key: Key, pressed: bool, modifiers: Modifiers) -> Event {
    Event::Key { key, physical_key: None, pressed, repeat: false, modifiers }
}

fn hold(held: Key) -> Event {
    key(held, true, Modifiers::NONE)
}

#[test]
fn orbiting_zooming_and_panning_keep_the_ground_under_the_cursor() {
    let (mut pilot, from, to) = (Pilot::over_the_sample(), pos2(300.0, 400.0), pos2(420.0, 440.0));
    let (pivot, before) = (pilot.under(from), pilot.rig.eye);
    let distance_m = pilot.rig.sight(pivot).length();
    pilot.drag(PointerButton::Primary, from, to);
    assert!((pilot.rig.bearing_deg - 30.0).abs() < 1e-3 && (pilot.rig.pitch_deg + 35.0).abs() < 1e-3);
    assert!(pilot.miss(pivot, from) < 0.1 && pilot.rig.eye.distance(before) > 10.0);

    pilot.feed(&[Event::PointerMoved(from), Event::Zoom(2.0)]);
    assert!(
        pilot.miss(pivot, from) < 0.1 && (pilot.rig.sight(pivot).length() / distance_m - 0.5).abs() < 1e-3
    );

    let height_m = pilot.rig.eye.z;
    pilot.drag(PointerButton::Secondary, from, to);
    assert!(pilot.miss(pivot, to) < 0.1 && (pilot.rig.eye.z - height_m).abs() < 1.0);

    let before = pilot.rig.eye;
    pilot.drag(PointerButton::Primary, pos2(50.0, 300.0), to);
    assert_eq!(pilot.rig.eye, before, "a drag that starts on the panel moved the camera");
}

#[test]
fn no_input_takes_the_eye_underground_or_makes_a_scene_that_is_refused() {
    for mut pilot in [Pilot::over_the_sample(), Pilot::before_a_wall("1000,900,+5")] {
        for step in 0..400 {
            let random = |part: i64| crate::source::hash(5, (step, part).into());
            let cursor = |part| pos2(100.0 + (random(part) % 800) as f32, (random(part + 1) % 600) as f32);
            match random(0) % 5 {
                0 => pilot.drag(PointerButton::Primary, cursor(1), cursor(3)),
                1 => pilot.drag(PointerButton::Secondary, cursor(1), cursor(3)),
                2 => pilot.feed(&[
                    Event::PointerMoved(cursor(1)),
                    Event::Zoom([1e3, 8.0, 0.5][random(3) as usize % 3]),
                ]),
                3 => pilot.feed(&[key(
                    [Key::W, Key::Q, Key::D][random(1) as usize % 3],
                    random(2) % 2 == 0,
                    Modifiers::NONE,
                )]),
                _ if step % 10 == 0 => pilot.rig.frame(&Scene::default()).unwrap(),
                _ => {}
            }
            let scene = Scene { camera: pilot.rig.camera(30.0), ..Scene::default() };
            let eye = scene.validate().and_then(|()| Rig::new(&pilot.terrain, &scene)).unwrap().eye;
            assert!(eye.distance(pilot.rig.eye) < 2e-3, "step {step}");
        }
    }
}

#[test]
fn flying_goes_as_fast_as_it_is_high_and_over_a_wall_and_not_through_it() {
    for altitude_m in [20.0, 2000.0] {
        let mut pilot = Pilot::before_a_wall(&format!("1000,100,+{altitude_m}"));
        pilot.feed(&[hold(Key::W), key(Key::W, false, Modifiers::NONE)]);
        pilot.feed(&[]);
        assert!(
            pilot.xyz().abs_diff_eq(DVec3::new(1000.0, 100.0 + 0.1 * altitude_m, 100.0 + altitude_m), 1e-6)
        );
    }
    let mut pilot = Pilot::before_a_wall("1000,950,+100");
    pilot.rig.travel(DVec3::Y);
    assert!(pilot.xyz().abs_diff_eq(DVec3::new(1000.0, 1050.0, 301.7), 1e-6), "{}", pilot.xyz());
}

#[test]
fn walking_keeps_to_eye_height_and_stops_where_the_ground_ends() {
    let mut pilot = Pilot::before_a_wall("1000,970,+500");
    assert!(!pilot.rig.walk_at(DVec2::splat(-1.0)) && pilot.rig.walk_at(pilot.rig.eye.xy()));
    pilot.feed(&[hold(Key::W), hold(Key::E)]);
    for _ in 0..6000 {
        pilot.feed(&[]);
        let (ground_m, _) = pilot.rig.survey(pilot.rig.eye.xy()).unwrap();
        assert!((pilot.rig.eye.z - ground_m - 1.7).abs() < 1e-9);
    }
    assert!((1999.0..=2000.0).contains(&pilot.xyz().y), "{}", pilot.xyz());
}

#[test]
fn framing_shows_all_four_corners() {
    let mut pilot = Pilot::before_a_wall("1000,970");
    pilot.rig.turn(40.0, 0.0);
    pilot.rig.frame(&Scene { width: 800, height: 600, ..Scene::default() }).unwrap();
    let (axes, reach) = (pilot.rig.axes(), 15f64.to_radians().tan() * DVec2::new(800.0 / 600.0, 1.0));
    let outermost = [(0.0, 0.0), (200.0, 0.0), (0.0, 200.0), (200.0, 200.0)].map(|(column, row)| {
        let sight = pilot.rig.sight(DVec3::new(column, row, 100.0));
        (DVec2::new(sight.dot(axes.right), sight.dot(axes.up)) / sight.dot(axes.forward) / reach)
            .abs()
            .max_element()
    });
    assert!(
        (0.8..1.0).contains(&outermost.into_iter().fold(0.0, f64::max)) && !pilot.rig.is_walking,
        "{outermost:?}"
    );
}

#[test]
fn keys_that_are_typed_or_are_commands_do_not_move_anything() {
    assert_eq!(order_of(&hold(Key::CloseBracket), false), Some(Order::NudgeSun(1, 0)));
    assert_eq!(order_of(&hold(Key::CloseBracket), true), None);
    assert_eq!(order_of(&key(Key::Q, true, Modifiers::CTRL), true), Some(Order::Quit));
    let mut pilot = Pilot::over_the_sample();
    let before = pilot.rig.eye;
    pilot.feed(&[key(Key::S, true, Modifiers::CTRL | Modifiers::COMMAND)]);
    assert!(pilot.rig.eye == before && !pilot.controls.is_travelling());
    pilot.feed(&[hold(Key::W), Event::WindowFocused(false)]);
    assert!(!pilot.controls.is_travelling());
}

#[test]
fn the_dial_gives_back_the_angles_that_it_shows() {
    for angles in [[0.0, 0.0], [255.0, 6.0], [90.5, -11.0], [180.0, 89.0]] {
        assert_eq!(dial::angles_at(dial::place_of(angles)), angles);
    }
    assert!(dial::place_of([90.0, 0.0]).x > 0.5 && dial::place_of([0.0, 0.0]).y < -0.5);
}

#[test]
fn the_clock_shows_local_time_and_keeps_to_real_dates() {
    let time = "1969-01-31T23:30:00-03:30".parse::<jiff::Timestamp>().unwrap().try_into().unwrap();
    let mut clock = Clock::showing(time, -210);
    assert_eq!((clock.date.day(), clock.seconds, clock.time()), (31, 23.5 * 3600.0, time));
    clock.set_date(2028, 2, 31);
    clock.wind(3600.0);
    assert_eq!((clock.date.day(), clock.seconds), (29, 1800.0));
    assert_eq!(
        ["9", "9:30", "0930", "-3:30", "9:75"].map(panel::minutes_in),
        [Some(540.0), Some(570.0), Some(570.0), Some(-210.0), None]
    );
}

fn finish_work(state: &mut AppState) {
    while state.opening.is_some() || state.overlaying.is_some() || !state.saving.is_empty() {
        state.harvest().unwrap();
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
}

fn state_in(folder: &tempfile::TempDir) -> AppState {
    let mut state =
        AppState::new(Viewer { cache: Cache::new(folder.path().join("cache")), ..Viewer::default() });
    finish_work(&mut state);
    state
}

#[test]
fn an_overlay_joins_the_scene_and_its_file_only_if_it_meets_the_terrain() {
    let folder = tempfile::tempdir().unwrap();
    let (mut state, path) = (state_in(&folder), folder.path().join("a.png"));
    image::RgbImage::new(4, 4).save(&path).unwrap();
    std::fs::write(path.with_extension("pgw"), "1 0 0 -1 5000 5000").unwrap();
    state.open_overlay(super::state::OverlayFile::Imagery(path.clone()));
    finish_work(&mut state);
    assert!(
        matches!(&state.message, Some(Message::Failed(text)) if text.contains("misses"))
            && state.scene.imagery.is_none()
    );

    std::fs::remove_file(path.with_extension("pgw")).unwrap();
    state.open_overlay(super::state::OverlayFile::Imagery(path));
    finish_work(&mut state);
    state.picture_path = folder.path().join("view.png").display().to_string();
    state.save_scene();
    assert!(
        std::fs::read_to_string(folder.path().join("view.toml")).unwrap().contains("imagery = \"a.png\"\n")
    );
}

#[test]
fn a_bad_file_shows_its_error_and_the_terrain_stays() {
    let folder = tempfile::tempdir().unwrap();
    let (mut state, path) = (state_in(&folder), folder.path().join("it's $(bad).asc"));
    state.toggle_playing();
    std::fs::write(&path, "ncols 2").unwrap();
    state.open(vec![path.clone()]);
    finish_work(&mut state);
    assert!(matches!(&state.message, Some(Message::Failed(text)) if text.contains("it's $(bad).asc")));
    assert!(state.site.as_ref().unwrap().name == "the sample" && state.is_playing);

    std::fs::write(&path, "ncols 2\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 5\n1 2\n3 4\n").unwrap();
    state.open(vec![path.clone()]);
    finish_work(&mut state);
    assert!(state.message.is_none() && state.scene.sun.time.is_none() && !state.is_playing);
    if cfg!(unix) {
        let script = format!("ridgelight() {{ printf %s \"$2\"; }}; {}", state.command().unwrap());
        let named = std::process::Command::new("sh").args(["-c", &script]).output().unwrap().stdout;
        assert_eq!(named, path.as_os_str().as_encoded_bytes());
    }
}

#[test]
fn playing_moves_the_sun_west_and_it_stays_when_it_leaves_the_clock() {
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
    finish_work(&mut state);
    assert_eq!(std::fs::read(folder.path().join("view.png")).unwrap(), b"mine");
    assert_eq!(image::image_dimensions(folder.path().join("view-2.png")).unwrap(), (40, 30));
}

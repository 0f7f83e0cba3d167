//! Observers: moving cameras that never wait for tiles.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex, RwLock};

use ridgelight::{
    Error, Layer, Layout, LoadedTile, Observer, Region, Result, Scene, Source, Terrain, TileId,
};

use crate::support::event_log::{Event, EventLog};
use crate::support::field::{Field, mountains};
use crate::support::{MIN_MEMORY, assert_identical, draw, exact_scene, render, try_render};

type LevelAndFirst = (u32, [i64; 2]);

/// Endless hills. Reads of tiles below level 3 can be made to block or to fail.
#[derive(Clone, Default)]
struct Hills {
    gate: Arc<RwLock<()>>,
    is_spoilt: bool,
    tiles_read: Arc<Mutex<Vec<LevelAndFirst>>>,
}

impl Source for Hills {
    fn layout(&self) -> Result<Layout> {
        Layout::endless(1.0, -40.0, 40.0)
    }

    fn read(&self, region: &Region) -> Result<Vec<f32>> {
        if region.size()[0] > 256 {
            if region.level() < 3 {
                drop(self.gate.read());
                if self.is_spoilt {
                    return Err(Error::read(Path::new("hills.dat"), "it is spoilt"));
                }
            }
            self.tiles_read.lock().unwrap().push((region.level(), region.first()));
        }
        let height_m = |[x, y]: [f64; 2]| 30.0 * (x / 90.0).sin() * (y / 70.0).sin() + (x / 3.0).sin();
        Ok(region.positions().map(|at| height_m(at) as f32).collect())
    }
}

fn scene_from(x: f64, y: f64) -> Scene {
    let mut scene = exact_scene(96, 54);
    (scene.camera.eye, scene.camera.pitch_deg) = (format!("{x},{y},70").parse().ok(), Some(-25.0));
    (scene.detail_px, scene.sun.elevation_deg) = (1.0, 30.0);
    scene
}

fn settle(observer: &mut Observer, scene: &Scene) {
    observer.look(scene).and_then(|()| observer.wait()).unwrap();
    assert!(observer.is_settled());
}

fn finest(observer: &Observer) -> Option<i32> {
    observer.tiles().map(|tile| tile.id().level).min()
}

fn sees_only_ground(observer: &Observer) -> bool {
    draw(observer).layer(Layer::Depth).unwrap().iter().all(|depth_m| depth_m.is_finite())
}

#[test]
fn an_observer_draws_from_coarser_tiles_while_a_read_hangs_and_then_settles_on_the_still() {
    let hills = Hills::default();
    let terrain = Terrain::from_source(hills.clone()).unwrap();
    let (mut observer, scene) = (Observer::new(&terrain), scene_from(100.0, 100.0));
    let closed = hills.gate.write().unwrap();
    let mut is_drawn = || observer.look(&scene).is_ok_and(|()| sees_only_ground(&observer));
    assert!((0..5000).any(|_| is_drawn()), "the coarsest tiles never came");
    assert!(finest(&observer) >= Some(3) && !observer.is_settled());

    drop(closed);
    settle(&mut observer, &scene);
    assert_eq!(finest(&observer), Some(0));
    assert_identical(&draw(&observer), &render(&terrain, &scene));
}

#[test]
fn a_tile_that_cannot_be_read_fails_a_still_and_an_observer_goes_on() {
    let terrain = Terrain::from_source(Hills { is_spoilt: true, ..Hills::default() }).unwrap();
    let (mut observer, scene) = (Observer::new(&terrain), scene_from(100.0, 100.0));
    assert_eq!(try_render(&terrain, &scene).unwrap_err().to_string(), "cannot read hills.dat: it is spoilt");

    settle(&mut observer, &scene);
    let errors: Vec<_> = observer.take_errors().iter().map(Error::to_string).collect();
    assert_eq!(errors, ["cannot read hills.dat: it is spoilt"]);
    assert!(finest(&observer) == Some(3) && sees_only_ground(&observer));
}

#[test]
fn observers_share_one_cache() {
    let hills = Hills::default();
    let terrain = Terrain::from_source(hills.clone()).unwrap();
    let scenes = [scene_from(100.0, 100.0), scene_from(150.0, 100.0)];
    let mut observers = [Observer::new(&terrain), Observer::new(&terrain)];
    observers.iter_mut().zip(&scenes).for_each(|(observer, scene)| observer.look(scene).unwrap());
    observers.iter_mut().for_each(|observer| observer.wait().unwrap());

    let [first, second] =
        observers.each_ref().map(|one| one.tiles().map(LoadedTile::id).collect::<BTreeSet<_>>());
    assert!(!first.is_disjoint(&second));
    let read = hills.tiles_read.lock().unwrap().clone();
    assert_eq!(read.iter().collect::<BTreeSet<_>>().len(), read.len(), "a tile was read twice");
    for (observer, scene) in observers.iter().zip(&scenes) {
        assert_identical(&draw(observer), &render(&terrain, scene));
    }
}

#[test]
fn nearer_tiles_are_loaded_first() {
    let (terrain, log) = (Field::new(4097, 257, 10.0, mountains(1)).terrain(), EventLog::default());
    terrain.add_listener(log.clone());
    let mut scene = exact_scene(32, 18);
    (scene.camera.eye, scene.camera.bearing_deg) = ("100,1280,900".parse().ok(), Some(90.0));
    settle(&mut Observer::new(&terrain), &scene);
    let column = |(_, event)| match event {
        Event::Load(TileId { level: 0, column, .. }) => Some(column as usize),
        _ => None,
    };
    let columns: Vec<_> = log.take().into_iter().filter_map(column).collect();
    assert_eq!(columns.len(), 16);
    // Workers run in parallel, so only the two halves are certain to be in order.
    let turns_of_near: usize = (0..16).filter(|&turn| columns[turn] < 8).sum();
    assert!(columns[0] == 0 && turns_of_near < 60, "{columns:?}");
}

#[test]
fn tiles_ahead_of_a_moving_eye_are_prefetched() {
    let farthest_north = |looks: &[f64]| {
        let (terrain, log) = (Terrain::from_source(Hills::default()).unwrap(), EventLog::default());
        terrain.add_listener(log.clone());
        let mut observer = Observer::new(&terrain);
        looks.iter().for_each(|&y| settle(&mut observer, &scene_from(100.0, y)));
        let row = |(_, event)| match event {
            Event::Load(TileId { level: 0, row, .. }) => Some(row),
            _ => None,
        };
        log.take().into_iter().filter_map(row).min().unwrap()
    };
    assert!(farthest_north(&[0.0, 100.0]) < farthest_north(&[100.0]) - 4);
}

#[test]
fn listeners_are_called_when_the_paged_region_moves() {
    let (terrain, log) = (Terrain::from_source(Hills::default()).unwrap(), EventLog::default());
    terrain.add_listener(log.clone());
    let mut observer = Observer::new(&terrain);
    for x in [10.0, 20.0, -10.0] {
        let mut scene = scene_from(x, -10.0);
        scene.view_distance_m = Some(1000.0);
        settle(&mut observer, &scene);
    }
    let moved = |(_, event)| match event {
        Event::Move(moved) => Some((moved.from.map(|tile| tile.column), moved.to.column, moved.region)),
        _ => None,
    };
    assert_eq!(
        log.take().into_iter().filter_map(moved).collect::<Vec<_>>(),
        [(None, 0, [-1000.0, -1256.0, 1256.0, 1000.0]), (Some(0), -1, [-1256.0, -1256.0, 1000.0, 1000.0])]
    );
}

#[test]
fn over_a_long_flight_the_loaded_tiles_stay_within_the_budget() {
    let (terrain, log) = (Terrain::from_source(Hills::default()).unwrap(), EventLog::default());
    terrain.set_memory(2 * MIN_MEMORY).unwrap();
    terrain.add_listener(log.clone());
    let mut observer = Observer::new(&terrain);
    for step in 0..12 {
        settle(&mut observer, &scene_from(100.0, 100.0 + 40_000.0 * f64::from(step)));
        assert!(sees_only_ground(&observer), "at step {step}");
    }
    let (mut now, mut most, mut all) = (0, 0, 0);
    for (_, event) in log.take() {
        match event {
            Event::Load(_) => (now, all) = (now + 1, all + 1),
            Event::Evict(_) => now -= 1,
            Event::Move(_) => {}
        }
        most = most.max(now);
    }
    // The budget counts over 1.2 MB for a tile that may be painted, on the host and the device together.
    assert!(most * 1_200_000 < 2 * MIN_MEMORY && all > 3 * most, "{most} at once, of {all}");
}

#[test]
fn an_eye_underground_is_lifted() {
    let mut observer = Observer::new(&Field::new(9, 9, 10.0, |_| 100.0).terrain());
    let mut scene = scene_from(40.0, 40.0);
    scene.camera.pitch_deg = Some(-90.0);
    settle(&mut observer, &scene);
    assert!(draw(&observer).layer(Layer::Depth).unwrap().iter().all(|depth_m| (1.69..2.0).contains(depth_m)));
}

//! The memory budget, the cache of tiles, and listeners.

use std::collections::BTreeSet;

use glam::DVec3;
use ridgelight::{Listener, LoadedTile, Scene, Sun, Terrain, TileId};

use crate::support::event_log::{Event, EventLog};
use crate::support::field::{Field, mountains};
use crate::support::{MIN_MEMORY, Shot, assert_identical, exact_scene, render};

#[test]
fn a_picture_is_the_same_under_a_tiny_and_a_large_budget() {
    let field = Field::new(2049, 2049, 10.0, mountains(3));
    let shot =
        Shot { eye: DVec3::new(900.0, 700.0, 1200.0), bearing_deg: 45.0, pitch_deg: -12.0, fov_deg: 40.0 };
    for (detail_px, samples, shadow_rays) in [(0.0, 1, 1), (0.5, 2, 2)] {
        let mut scene = shot.aim(&exact_scene(160, 90));
        (scene.sun, scene.detail_px) = (Sun::new(60.0, 2.0), detail_px);
        (scene.samples, scene.shadow_rays) = (samples, shadow_rays);
        let (roomy, cramped) = (field.terrain(), field.terrain());
        cramped.set_memory(MIN_MEMORY).unwrap();
        let (whole, paged) = (render(&roomy, &scene), render(&cramped, &scene));
        assert!(paged.stats().tiles > 17, "all {} tiles fit in the tiny budget", paged.stats().tiles);
        assert_identical(&paged, &whole);
    }
}

#[test]
fn an_endless_picture_is_the_same_whatever_the_budget_and_whatever_came_before() {
    let mut scene = exact_scene(96, 54);
    (scene.camera.eye, scene.detail_px) = ("-300,200,+400".parse().ok(), 1.0);
    let (fresh, used) = (Terrain::open("fractal:3").unwrap(), Terrain::open("fractal:3").unwrap());
    used.set_memory(MIN_MEMORY).unwrap();
    let mut other = scene.clone();
    other.camera.bearing_deg = Some(20.0);
    render(&used, &other);
    assert_identical(&render(&used, &scene), &render(&fresh, &scene));
}

#[test]
fn a_budget_that_is_too_small_is_refused_with_the_minimum() {
    let message = Terrain::sample().unwrap().set_memory(MIN_MEMORY - 1).unwrap_err().to_string();
    assert!(message.contains("the least is 16.0 MiB"), "{message}");
}

/// A plain of 32 tiles in a row.
fn strip() -> Terrain {
    Field::new(32 * 256 + 1, 257, 1.0, |_| 0.0).terrain()
}

/// Sees the middle of one tile of the strip, and no other.
fn over_tile(column: i64) -> Scene {
    let eye = DVec3::new(256.0 * column as f64 + 128.0, 128.0, 50.0);
    let mut scene = Shot { eye, bearing_deg: 0.0, pitch_deg: -90.0, fov_deg: 30.0 }.aim(&exact_scene(8, 8));
    scene.sun = Sun::new(0.0, 60.0);
    scene
}

#[test]
fn the_least_recently_used_tile_is_evicted_first() {
    let (terrain, log) = (strip(), EventLog::default());
    terrain.set_memory(3 * MIN_MEMORY).unwrap();
    terrain.add_listener(log.clone());
    // The odd-numbered tiles between them are loaded too, as casters.
    for column in [0, 4, 2, 6, 0, 4].into_iter().chain((8..32).step_by(2)) {
        render(&terrain, &over_tile(column));
    }
    let evicted = |(_, event)| match event {
        Event::Evict(TileId { level: 0, column, .. }) if column % 2 == 0 => Some(column),
        _ => None,
    };
    let evicted: Vec<_> = log.take().into_iter().filter_map(evicted).collect();
    assert_eq!(evicted[..6], [2, 6, 0, 4, 8, 10]);
}

#[test]
fn only_what_a_view_needs_is_read_and_only_once() {
    let (terrain, log) = (strip(), EventLog::default());
    terrain.add_listener(log.clone());
    render(&terrain, &over_tile(21));
    let touches_it = |tile: &TileId| (20 >> tile.level..=22 >> tile.level).contains(&tile.column);
    let events = log.take();
    assert!(!events.is_empty());
    for (_, event) in events {
        assert!(matches!(&event, Event::Load(tile) if touches_it(tile)), "{event:?}");
    }
    assert_eq!(render(&terrain, &over_tile(21)).stats().tiles_loaded, 0);
    assert_eq!(log.take(), []);
}

#[test]
fn listeners_are_called_in_the_order_added_and_every_load_ends_in_an_eviction() {
    let (terrain, log) = (strip(), EventLog::default());
    terrain.set_memory(MIN_MEMORY).unwrap();
    "abc".chars().for_each(|name| terrain.add_listener(log.named(name)));
    (0..12).for_each(|column| drop(render(&terrain, &over_tile(column))));
    drop(terrain);

    let (events, mut loaded) = (log.take(), BTreeSet::new());
    assert!(events.len() >= 3 * 2 * 12);
    for calls in events.chunks(3) {
        let event = &calls[0].1;
        assert_eq!(calls, ['a', 'b', 'c'].map(|name| (name, event.clone())));
        match event {
            Event::Load(tile) => assert!(loaded.insert(*tile), "{tile:?} came twice"),
            Event::Evict(tile) => assert!(loaded.remove(tile), "{tile:?} never came"),
            Event::Move(_) => panic!("a still has no observer"),
        }
    }
    assert_eq!(loaded, BTreeSet::new());
}

struct Dye([u8; 3]);

struct Mixer;

impl Listener for Mixer {
    fn on_load(&mut self, tile: &mut LoadedTile) {
        tile.attach(Dye([200, 0, 0]));
    }
}

/// Paints the west of each tile with what the listener before it attached.
struct Painter;

impl Listener for Painter {
    fn on_load(&mut self, tile: &mut LoadedTile) {
        let (&Dye(color), [west, _, east, _]) = (tile.data().unwrap(), tile.bounds());
        tile.paint(|[x, _, _]| (x <= west.midpoint(east)).then_some(color));
    }
}

#[test]
fn a_listener_attaches_data_and_colours_before_a_tile_is_first_shown() {
    let terrain = strip();
    let bare = render(&terrain, &over_tile(5));
    terrain.add_listener(Mixer);
    terrain.add_listener(Painter);
    let painted = render(&terrain, &over_tile(5));
    let (bare, painted) = (bare.rgb().as_chunks::<3>().0, painted.rgb().as_chunks::<3>().0);
    for (n, (bare, painted @ [red, green, blue])) in bare.iter().zip(painted).enumerate() {
        let is_west = n % 8 < 4;
        assert!(if is_west { *red / 3 > *green.max(blue) } else { bare == painted }, "{n}: {painted:?}");
    }
}

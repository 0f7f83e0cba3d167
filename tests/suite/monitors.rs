//! Progress and cancellation through a `Monitor`. Calls are cancelled from their own callbacks, so no test
//! depends on timing.

use std::fmt::Debug;
use std::io::Cursor;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use ridgelight::{
    Cache, Error, Format, Import, Layout, Measure, MeshFormat, Meshing, Method, Monitor, Overlay, Part,
    Position, Region, Result, Source, Terrain,
};
use serde_json::json;
use tiff::encoder::colortype::Gray32Float;

use crate::support::field::{Field, mountains};
use crate::support::fixture::Fixture;
use crate::support::folder::Folder;
use crate::support::looks::{RED, image_of};
use crate::support::scenery::{Files, rectangle};
use crate::support::sunlight::{day, hours, measures, site, window};
use crate::support::{MIN_MEMORY, assert_identical, exact_scene, render, renderer};

type Call<'a> = &'a dyn Fn(&Terrain) -> Result<()>;
type OnProgress<'a> = &'a mut (dyn FnMut(f64) + Send);

#[track_caller]
fn assert_cancelled<T: Debug>(outcome: Result<T>) {
    assert!(matches!(outcome, Err(Error::Cancelled)), "{:?}", outcome.map(drop));
}

/// Cancels `call` once it reports more than the share `after`. It must not have finished by then.
#[track_caller]
fn cancel_midway<T: Debug>(after: f64, call: impl FnOnce(OnProgress<'_>) -> Result<T>) {
    let monitor = Monitor::new();
    assert_cancelled(monitor.watch(|| {
        call(&mut |share| {
            assert_eq!(monitor.share_done(), Some(share));
            if share > after {
                monitor.cancel();
            }
        })
    }));
    assert!(monitor.share_done() < Some(1.0), "the call ran to its end");
}

fn files_in(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn a_monitor_applies_only_within_its_watch_on_its_own_thread() {
    let (cancelled, other) = (Monitor::new(), Monitor::default());
    let build = || Terrain::from_heights(&[0.0; 4], 2, 1.0);
    cancelled.clone().cancel();
    assert!(cancelled.is_cancelled() && !other.is_cancelled() && other.share_done().is_none());
    cancelled.watch(|| {
        other.watch(build).unwrap();
        std::thread::spawn(build).join().unwrap().unwrap();
        assert_cancelled(build());
    });
    assert!(std::panic::catch_unwind(|| cancelled.watch(|| panic!("on purpose"))).is_err());
    let terrain = build().unwrap();

    assert_eq!(other.share_done(), Some(1.0));
    other.watch(|| {
        assert_eq!(other.share_done(), None);
        build().unwrap();
        terrain.mesh(&Meshing::default()).unwrap();
        assert_eq!(other.share_done(), None, "a call must not show the share of the one before");
    });
}

#[test]
fn a_cancelled_import_leaves_no_file_and_no_cache_entry() {
    let (folder, mut import) = (Folder::new(), Import::default());
    let mut heights = Field::new(700, 700, 10.0, mountains(1)).heights;
    heights[300 * 700 + 300] = f32::NAN;
    Fixture::square(700, 10.0, (0.0, 0.0), &[]).write::<Gray32Float>(&folder.join("a.tif"), &heights);
    let (inputs, output) = ([folder.join("a.tif")], folder.join("out/a.pyramid"));
    let cache = Cache::new(folder.join("out"));
    import.fill_voids = true;
    // These shares fall within void filling, level 0 and the coarser levels.
    for after in [0.0, 0.55, 0.86] {
        let monitor = Monitor::new();
        let on_progress = |share| {
            if share > after {
                monitor.cancel();
            }
        };
        assert_cancelled(monitor.watch(|| Terrain::build(&inputs, &import, &output, on_progress)));
        assert_eq!(files_in(&cache.folder), [""; 0]);
    }
    cancel_midway(0.55, |on_progress| Terrain::import(&inputs, &import, on_progress));
    cancel_midway(0.55, |on_progress| cache.open(&inputs, &import, on_progress));
    assert_eq!(files_in(&cache.folder), [""; 0]);
    assert!(!cache.open(&inputs, &import, |_| {}).unwrap().info().has_holes);
}

/// Rough ground that counts its reads, and cancels a monitor at each once it is armed.
#[derive(Clone)]
struct Tripwire {
    layout: Layout,
    monitor: Monitor,
    is_armed: Arc<AtomicBool>,
    reads: Arc<AtomicUsize>,
}

impl Tripwire {
    fn new(layout: Result<Layout>) -> Self {
        let is_armed = Arc::new(AtomicBool::new(true));
        Self { layout: layout.unwrap(), monitor: Monitor::new(), is_armed, reads: Arc::default() }
    }
}

impl Source for Tripwire {
    fn layout(&self) -> Result<Layout> {
        Ok(self.layout.clone())
    }

    fn read(&self, region: &Region) -> Result<Vec<f32>> {
        if self.is_armed.load(Ordering::Relaxed) {
            self.monitor.cancel();
        }
        self.reads.fetch_add(1, Ordering::Relaxed);
        Ok(region
            .positions()
            .map(|[x, y]| (50.0 + 40.0 * (x / 90.0).sin() * (y / 70.0).cos()) as f32)
            .collect())
    }
}

#[test]
fn a_build_reads_no_more_of_its_source_once_it_is_cancelled() {
    let source = Tripwire::new(Layout::finite(100_000, 100_000, 1.0));
    assert_cancelled(source.monitor.watch(|| Terrain::from_source_with_memory(source.clone(), MIN_MEMORY)));
    assert_eq!(source.reads.load(Ordering::Relaxed), 1);
}

#[test]
fn calls_with_no_callback_stop_midway_and_then_work() {
    let mut meshing = Meshing::default();
    meshing.part = window([0, 0, 200, 200]);
    let house = Files::buildings(
        [10.0, 900.0, 9000.0].map(|x| rectangle([x, 10.0, x + 9.0, 20.0], json!({ "height": 9 }))),
    );
    let point = Position::Xy(5.0, 5.0);
    let calls: [Call<'_>; 4] = [
        &|terrain| terrain.mesh(&meshing).map(drop),
        &|terrain| house.try_on(terrain, Default::default()).map(drop),
        &|terrain| site(terrain).horizon(point, 8).map(drop),
        &|terrain| site(terrain).spells(point, &day("2026-06-21")).map(drop),
    ];
    for call in calls {
        let source = Tripwire::new(Layout::endless(10.0, 0.0, 100.0));
        source.is_armed.store(false, Ordering::Relaxed);
        let terrain = Terrain::from_source(source.clone()).unwrap();
        source.is_armed.store(true, Ordering::Relaxed);
        assert_cancelled(source.monitor.watch(|| call(&terrain)));
        call(&terrain).unwrap();
    }
}

#[test]
fn spells_report_their_days() {
    let (monitor, site) = (Monitor::new(), site(&Field::new(20, 20, 30.0, mountains(1)).terrain()));
    monitor.watch(|| site.spells(Position::Xy(90.0, 90.0), &day("2026-06-21"))).unwrap();
    assert_eq!(monitor.share_done(), Some(1.0));
}

#[test]
fn a_renderer_gives_the_same_picture_after_a_cancelled_one() {
    let (folder, terrain, mut scene) = (Folder::new(), Terrain::sample().unwrap(), exact_scene(320, 180));
    image_of(600, 600, |x, y| ((x + y) % 7 > 0).then_some(RED)).save(folder.join("a.png")).unwrap();
    let imagery = || Some(Overlay::imagery(folder.join("a.png")).unwrap());
    (scene.samples, scene.imagery) = (4, imagery());
    let expected = render(&Terrain::sample().unwrap(), &scene);
    terrain.set_memory(MIN_MEMORY).unwrap();
    scene.imagery = imagery();
    for after in [-1.0, 0.3] {
        cancel_midway(after, |on_progress| renderer().render_with_progress(&terrain, &scene, on_progress));
    }
    assert_identical(&render(&terrain, &scene), &expected);

    let (monitor, scenes, mut renderer) = (Monitor::new(), vec![scene.clone(); 4], renderer());
    let mut pictures = monitor.watch(|| renderer.render_each(&terrain, &scenes, |_| {}));
    pictures.next().unwrap().unwrap();
    assert_eq!(monitor.share_done(), Some(0.25));
    monitor.cancel();
    assert_cancelled(pictures.next().unwrap());
    assert!(pictures.next().is_none());
    drop(pictures);
    assert_identical(&renderer.render(&terrain, &scene).unwrap(), &expected);
}

#[test]
fn each_kind_of_map_stops_and_then_gives_the_same_values() {
    let site = site(&Field::new(80, 80, 30.0, mountains(2)).terrain());
    let [_, swept, _] = measures();
    let mut span = day("2026-12-21");
    span.step *= 12;
    let traced = Measure::SunHours(hours(span.clone(), Method::Rays));
    for measure in [Measure::Shadows(span), traced, swept, Measure::SkyView(720)] {
        let map = site.map(&measure, &Part::default()).unwrap();
        let expected = map.values(|_| {}).unwrap();
        cancel_midway(0.0, |on_progress| map.values(on_progress));
        cancel_midway(0.0, |on_progress| map.write_geotiff(Cursor::new(Vec::new()), on_progress));
        assert!(map.values(|_| {}).unwrap() == expected, "{measure:?}");
    }
}

#[test]
fn tile_sets_stop_and_leave_only_whole_files() {
    let (folder, terrain, meshing) = (Folder::new(), Terrain::sample().unwrap(), Meshing::default());
    cancel_midway(0.0, |on_progress| terrain.mesh_tiles(&meshing, 8, |_, _| Ok(()), on_progress));
    cancel_midway(0.0, |on_progress| {
        terrain.write_quantized_mesh(&meshing, folder.join("globe"), on_progress)
    });
    assert!(!folder.join("globe/layer.json").exists());

    let (mesh, monitor) = (terrain.mesh(&meshing).unwrap(), Monitor::new());
    assert_cancelled(monitor.watch(|| mesh.write(MeshFormat::Stl, "a", CancellingWriter(&monitor))));

    let (fractal, saved) = (Terrain::open("fractal:1").unwrap(), folder.join("saved"));
    let side_m = 20.0 * 512.0 * fractal.info().cell_size_m[0];
    cancel_midway(0.0, |on_progress| fractal.save_tiles([0.0, 0.0, side_m, side_m], &saved, on_progress));
    for name in files_in(&saved).iter().filter(|name| !name.ends_with(".toml")) {
        image::open(saved.join(name)).unwrap();
    }
    Terrain::open(saved).unwrap();
}

struct CancellingWriter<'a>(&'a Monitor);

impl std::io::Write for CancellingWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.cancel();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

#[test]
fn writing_a_picture_is_cancelled_in_every_format() {
    let mut scene = ridgelight::Scene::default();
    (scene.width, scene.height) = (16, 9);
    let (picture, monitor) = (render(&Terrain::sample().unwrap(), &scene), Monitor::new());
    monitor.cancel();
    for format in [Format::Png, Format::Jpeg, Format::Tiff, Format::Exr] {
        let write = || picture.write(format, Cursor::new(Vec::new()));
        assert!(write().is_ok() && monitor.watch(write).is_err(), "{format:?}");
    }
}

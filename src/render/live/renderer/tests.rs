//! Tests of previews, refinement and picking. They need a device, but no window.

use super::*;
use crate::render::CameraAxes;
use crate::{Layer, Picture, Renderer, Sun, Terrain};

fn setup() -> (LiveRenderer, Observer, Scene) {
    let mut scene = Scene { width: 121, height: 69, sun: Sun::new(250.0, 4.0), ..Scene::default() };
    scene.camera.eye = "-84.25,36.5,2500".parse().ok();
    (scene.camera.bearing_deg, scene.camera.pitch_deg) = (Some(10.0), Some(-12.0));
    // A target time of almost zero soon drives the previews to their smallest size.
    let live = LiveRenderer::new(&Gpu::new().unwrap(), Duration::from_nanos(1), Duration::ZERO).unwrap();
    (live, Observer::new(&Terrain::sample().unwrap()), scene)
}

/// Draws a preview and waits for it. Returns whether it traced primary rays, and whether it filled the sky's
/// tables.
fn preview(live: &mut LiveRenderer, observer: &mut Observer, scene: &Scene) -> [bool; 2] {
    live.tracer.queue.times_each_dispatch = true;
    live.preview(observer, scene, DebugView::Off).and_then(|()| live.collect_previews(0)).unwrap();
    live.tracer.queue.times_each_dispatch = false;
    [&["primary", "fused"][..], &["sky"]]
        .map(|names| live.timings.passes.iter().any(|pass| names.contains(&pass.0)))
}

/// Draws previews until their size has converged and their tiles have loaded. It then raises the target time,
/// so that no later preview counts as too slow.
fn warm_up(live: &mut LiveRenderer, observer: &mut Observer, scene: &Scene) {
    for _ in 0..8 {
        live.reset();
        preview(live, observer, scene);
        observer.wait().unwrap();
    }
    live.resolution.target_time = Duration::from_secs(3600);
}

fn refine_fully(live: &mut LiveRenderer, observer: &mut Observer) -> Vec<u8> {
    while live.progress().is_some() {
        live.refine(observer, Instant::now()).unwrap();
    }
    read_rgb(&mut live.tracer, &live.full)
}

fn read_rgb(tracer: &mut Tracer, target: &RenderTarget) -> Vec<u8> {
    let texels = target.read(&mut tracer.queue).unwrap();
    texels.into_iter().flat_map(|[red, green, blue, _]| [red, green, blue]).collect()
}

/// Renders the scene as `ridgelight render` would.
fn reference(live: &LiveRenderer, observer: &Observer, scene: &Scene) -> Picture {
    Renderer::new(&live.tracer.gpu).unwrap().render(&observer.terrain, scene).unwrap()
}

#[test]
fn a_small_preview_refines_to_exactly_the_offline_render() {
    let (mut live, mut observer, scene) = setup();
    warm_up(&mut live, &mut observer, &scene);
    assert!(live.preview.size.x < scene.width * 2 / 3);
    live.tracer.limits.strip_pixels = 128 * 16;
    let refined = refine_fully(&mut live, &mut observer);
    assert!(refined == reference(&live, &observer, &scene).rgb());
}

#[test]
fn previews_use_coarser_imagery_and_refine_to_the_offline_render() {
    let (folder, (mut live, mut observer, mut scene)) = (tempfile::tempdir().unwrap(), setup());
    let path = folder.path().join("a.png");
    image::RgbImage::from_fn(3000, 3000, |x, y| [255, (x / 4) as u8 / 2, (y / 4) as u8 / 2].into())
        .save(&path)
        .unwrap();
    warm_up(&mut live, &mut observer, &scene);
    (scene.imagery, scene.water_level_m, scene.sun) =
        (crate::Overlay::imagery(path).ok(), Some(400.0), Sun::new(180.0, 60.0));
    live.preview(&mut observer, &scene, DebugView::Off).unwrap();
    let preview = read_rgb(&mut live.tracer, &live.preview);
    let is_red = |&&[red, green, _]: &&[u8; 3]| red > green.saturating_add(30);
    assert!(
        preview.as_chunks().0.iter().filter(is_red).count() > preview.len() / 3 / 4,
        "the very first preview is draped"
    );
    observer.wait().unwrap();
    assert!(refine_fully(&mut live, &mut observer) == reference(&live, &observer, &scene).rgb());
}

#[test]
fn a_new_sun_reuses_the_hits_and_a_new_camera_reuses_the_sky() {
    let (mut live, mut observer, mut scene) = setup();
    warm_up(&mut live, &mut observer, &scene);
    // The hits are stored by the first preview that repeats the view.
    preview(&mut live, &mut observer, &scene);
    for (azimuth_deg, elevation_deg) in [(90.0, 2.0), (180.0, 60.0)] {
        scene.sun = Sun::new(azimuth_deg, elevation_deg);
        for _ in 0..2 {
            assert!(!preview(&mut live, &mut observer, &scene)[0]);
            observer.wait().unwrap();
        }
        let UVec2 { x: width, y: height } = live.preview.size;
        let reference = reference(&live, &observer, &Scene { width, height, samples: 1, ..scene.clone() });
        assert!(read_rgb(&mut live.tracer, &live.preview) == reference.rgb());
    }
    scene.camera.bearing_deg = Some(20.0);
    assert_eq!(preview(&mut live, &mut observer, &scene), [true, false]);
}

#[test]
fn previews_and_polled_picks_never_drain_the_queue() {
    let (mut live, mut observer, mut scene) = setup();
    warm_up(&mut live, &mut observer, &scene);
    let forward = CameraAxes::facing(10.0, -12.0).forward;
    let blocking = live.pick(forward).unwrap().unwrap();
    // This compiles the kernels that store hits, so that the loop below does not have to.
    preview(&mut live, &mut observer, &scene);
    live.tracer.queue.drains = 0;
    for frame in 0..20 {
        scene.camera.bearing_deg = Some(10.0 + 0.01 * f64::from(frame));
        live.preview(&mut observer, &scene, DebugView::Off).unwrap();
        live.poll_pick(forward).unwrap();
    }
    let polled = loop {
        match live.poll_pick(forward).unwrap() {
            hit if !live.picker.is_pending() => break hit.unwrap(),
            _ => std::thread::yield_now(),
        }
    };
    assert_eq!(live.tracer.queue.drains, 0);
    assert!(polled.point.distance(blocking.point) < 1.0, "{polled:?} and {blocking:?}");
}

#[test]
fn picking_and_the_debug_views_agree_with_the_layers() {
    let (mut live, mut observer, mut scene) = setup();
    scene.layers = vec![Layer::Depth, Layer::Sun];
    let reference = reference(&live, &observer, &scene);
    let (sun_layer, middle) = (reference.layer(Layer::Sun).unwrap(), 121 * 69 / 2);
    let mut view = |debug_view| {
        live.preview(&mut observer, &scene, debug_view).unwrap();
        refine_fully(&mut live, &mut observer)
    };
    let [levels, outlines, steps, visibility] =
        [DebugView::Levels, DebugView::Outlines, DebugView::Steps, DebugView::Visibility].map(&mut view);
    for (sun, grey) in sun_layer.iter().zip(visibility.iter().step_by(3)).filter(|(sun, _)| !sun.is_nan()) {
        assert!((255.0 * sun - f32::from(*grey)).abs() <= 1.0, "{sun} shows as {grey}");
    }
    assert!(steps[3 * middle] > steps[0], "the sky takes as many steps as the ground");
    assert!(levels[..3] == outlines[..3] && levels[3 * middle..] != outlines[3 * middle..]);

    let forward = CameraAxes::facing(10.0, -12.0).forward;
    let hit = live.pick(forward).unwrap().unwrap();
    let height_change_m = forward.z * f64::from(reference.layer(Layer::Depth).unwrap()[middle]);
    assert!(
        (hit.point.z - 2500.0 - height_change_m).abs() < 10.0
            && hit.visibility == f64::from(sun_layer[middle]),
        "{hit:?}"
    );
    assert!(live.pick(CameraAxes::facing(10.0, 2.0).forward).unwrap().is_none());
}

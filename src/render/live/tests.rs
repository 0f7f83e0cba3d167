//! Drafts and refinement, with no window.

use super::*;
use crate::render::Axes;
use crate::{Layer, Sun, Terrain};

fn setup() -> (Live, Observer, Scene) {
    let mut scene =
        Scene { width: 121, height: 69, samples: 3, sun: Sun::new(250.0, 4.0), ..Scene::default() };
    scene.camera.eye = "-84.25,36.5,2500".parse().ok();
    (scene.camera.bearing_deg, scene.camera.pitch_deg) = (Some(10.0), Some(-12.0));
    // With no time at all, drafts are soon as small as they get.
    let live = Live::new(&Gpu::new().unwrap(), Duration::from_nanos(1)).unwrap();
    (live, Observer::new(&Terrain::sample().unwrap()), scene)
}

/// Until the draft has its size and its tiles.
fn settle(live: &mut Live, observer: &mut Observer, scene: &Scene) {
    for _ in 0..8 {
        live.forget();
        live.draft(observer, scene, Inspection::Picture).and_then(|()| observer.wait()).unwrap();
    }
    live.governor.allowance = Duration::from_secs(3600);
}

fn finish(live: &mut Live, observer: &mut Observer) -> Vec<u8> {
    while live.progress().is_some() {
        live.refine(observer, Instant::now()).unwrap();
    }
    rgb(&live.renderer.gpu, &live.full)
}

fn rgb(gpu: &Gpu, sheet: &Sheet) -> Vec<u8> {
    let whole = Workspace::new(gpu, sheet.size, 1, Default::default());
    let buffer = gpu.buffer(
        "copy",
        whole.pixels.size() as usize,
        wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::COPY_SRC,
    );
    let layout =
        wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * whole.stride()), ..Default::default() };
    let (from, to) =
        (sheet.texture.texture().as_image_copy(), wgpu::TexelCopyBufferInfo { buffer: &buffer, layout });
    gpu.submit(|encoder| encoder.copy_texture_to_buffer(from, to, sheet::extent(sheet.size)));
    let unpadded = |pixels: &[[u8; 4]]| {
        let rows = pixels.chunks(whole.stride() as usize).flat_map(|row| &row[..sheet.size.x as usize]);
        rows.flat_map(|&[red, green, blue, _]| [red, green, blue]).collect()
    };
    gpu.read(&buffer, &whole.staging(gpu), buffer.size() as usize / 4, unpadded).unwrap()
}

#[test]
fn a_small_draft_refines_to_the_very_pixels_of_the_still() {
    let (mut live, mut observer, scene) = setup();
    settle(&mut live, &mut observer, &scene);
    assert!(live.draft.size.x < scene.width * 2 / 3);
    let refined = finish(&mut live, &mut observer);
    assert!(live.full.workspace.size.y < scene.height);
    assert!(refined == live.renderer.render(&observer.terrain, &scene).unwrap().rgb());
}

#[test]
fn drafts_have_stand_ins_for_imagery_and_refine_to_the_still() {
    let (folder, (mut live, mut observer, mut scene)) = (tempfile::tempdir().unwrap(), setup());
    let path = folder.path().join("a.png");
    image::RgbImage::from_fn(3000, 3000, |x, y| [255, (x / 4) as u8 / 2, (y / 4) as u8 / 2].into())
        .save(&path)
        .unwrap();
    settle(&mut live, &mut observer, &scene);
    (scene.imagery, scene.water_level_m, scene.sun) =
        (crate::Overlay::imagery(path).ok(), Some(400.0), Sun::new(180.0, 60.0));
    live.draft(&mut observer, &scene, Inspection::Picture).unwrap();
    let draft = rgb(&live.renderer.gpu, &live.draft);
    let is_red = |&&[red, green, _]: &&[u8; 3]| red > green.saturating_add(30);
    assert!(
        draft.as_chunks().0.iter().filter(is_red).count() > draft.len() / 3 / 4,
        "the very first draft is draped"
    );
    observer.wait().unwrap();
    assert!(
        finish(&mut live, &mut observer) == live.renderer.render(&observer.terrain, &scene).unwrap().rgb()
    );
}

#[test]
fn a_new_sun_reuses_the_hits_and_a_new_camera_reuses_the_sky() {
    let (mut live, mut observer, mut scene) = setup();
    settle(&mut live, &mut observer, &scene);
    for (azimuth_deg, elevation_deg) in [(90.0, 2.0), (180.0, 60.0)] {
        scene.sun = Sun::new(azimuth_deg, elevation_deg);
        for _ in 0..2 {
            live.draft(&mut observer, &scene, Inspection::Picture).and_then(|()| observer.wait()).unwrap();
            assert!(live.timings.passes[0].is_none());
        }
        let UVec2 { x: width, y: height } = live.draft.size;
        let still =
            live.renderer.render(&observer.terrain, &Scene { width, height, samples: 1, ..scene.clone() });
        assert!(rgb(&live.renderer.gpu, &live.draft) == still.unwrap().rgb());
    }
    scene.camera.bearing_deg = Some(20.0);
    live.draft(&mut observer, &scene, Inspection::Picture).unwrap();
    assert!(live.timings.passes[0].is_some() && live.timings.sky.is_none());
}

#[test]
fn the_probe_and_the_debug_views_agree_with_the_layers() {
    let (mut live, mut observer, mut scene) = setup();
    scene.layers = vec![Layer::Depth, Layer::Sun];
    let still = live.renderer.render(&observer.terrain, &scene).unwrap();
    let (suns, middle) = (still.layer(Layer::Sun).unwrap(), 121 * 69 / 2);
    let mut view = |inspection| {
        live.draft(&mut observer, &scene, inspection).unwrap();
        finish(&mut live, &mut observer)
    };
    let [levels, outlines, steps, visibility] =
        [Inspection::Levels, Inspection::Outlines, Inspection::Steps, Inspection::Visibility].map(&mut view);
    for (sun, grey) in suns.iter().zip(visibility.iter().step_by(3)).filter(|(sun, _)| !sun.is_nan()) {
        assert!((255.0 * sun - f32::from(*grey)).abs() <= 1.0, "{sun} shows as {grey}");
    }
    assert!(steps[3 * middle] > steps[0], "the sky takes as many steps as the ground");
    assert!(levels[..3] == outlines[..3] && levels[3 * middle..] != outlines[3 * middle..]);

    let forward = Axes::facing(10.0, -12.0).forward;
    let spot = live.probe(&observer, forward).unwrap().unwrap();
    let fall_m = forward.z * f64::from(still.layer(Layer::Depth).unwrap()[middle]);
    assert!(
        (spot.point.z - 2500.0 - fall_m).abs() < 10.0 && spot.visibility == f64::from(suns[middle]),
        "{spot:?}"
    );
    assert!(live.probe(&observer, Axes::facing(10.0, 2.0).forward).unwrap().is_none());
}

//! Tests of what the public API cannot cause or observe: paused rays, narrow strips, other device limits,
//! device failures and idle time.

use super::renderer::still;
use super::scene::MAX_SIDE;
use crate::frame::Run;
use crate::gpu::{DeviceRequest, SlotContents, Storage};
use crate::{Error, Gpu, Layer, Picture, Renderer, Scene, Scenery, Sun, Terrain};

fn setup() -> (Gpu, Renderer, Terrain, Scene) {
    let gpu = Gpu::new().unwrap();
    let layers = vec![Layer::Depth, Layer::Sun];
    let scene = Scene {
        width: 96,
        height: 54,
        shadow_rays: 3,
        sun: Sun::new(250.0, 4.0),
        layers,
        ..Scene::default()
    };
    (gpu.clone(), Renderer::new(&gpu).unwrap(), Terrain::sample().unwrap(), scene)
}

fn renderer_with(change: impl Fn(&mut DeviceRequest)) -> Renderer {
    Renderer::new(&Gpu::with_request(change).unwrap()).unwrap()
}

#[track_caller]
fn assert_alike(a: &Picture, b: &Picture) {
    for (layer, tolerance) in [(Layer::Depth, 0.05), (Layer::Sun, 1e-3)] {
        for (a, b) in a.layer(layer).unwrap().iter().zip(b.layer(layer).unwrap()) {
            assert!((a - b).abs() <= tolerance || (a.is_nan() && b.is_nan()), "{layer:?}: {a} and {b}");
        }
    }
    assert!(a.rgb().iter().zip(b.rgb()).all(|(a, b)| a.abs_diff(*b) <= 1));
}

#[test]
fn paused_rays_are_resumed_or_else_reported() {
    let (_, mut renderer, terrain, scene) = setup();
    let unpaused = renderer.render(&terrain, &scene).unwrap();
    renderer.tracer.limits.iterations = 20;
    assert_alike(&renderer.render(&terrain, &scene).unwrap(), &unpaused);

    renderer.tracer.limits.idle_rounds = 2;
    let error = renderer.render(&terrain, &scene).unwrap_err();
    assert!(matches!(&error, Error::Device(cause) if cause.contains("did not finish")), "{error}");
}

/// Edits a shader so that each ray parameter in the traversal is off by up to 16 units in the last place. The
/// error differs at each call.
fn perturbed(source: String) -> String {
    if !source.contains("fn crossings(") {
        return source;
    }
    let source = source.replace("fn crossings(", "fn exact_crossings(");
    assert!(source.contains("fn tile_crossings("));
    source.replace("fn tile_crossings(", "fn exact_tile_crossings(")
        + "var<private> calls: u32;
           fn perturb(times: vec2f) -> vec2f {
               calls = calls * 1664525u + 1013904223u + index;
               return times * (1.0 + (vec2f(vec2(calls >> 27u, (calls >> 22u) & 31u)) - 16.0) / 16777216.0);
           }
           fn crossings(lines: vec2i) -> vec2f { return perturb(exact_crossings(lines)); }
           fn tile_crossings(local: TileRay, lines: vec2i) -> vec2f { return perturb(exact_tile_crossings(local, lines)); }"
}

#[test]
fn rays_make_progress_even_if_each_ray_parameter_is_rounded_differently() {
    let (gpu, mut exact, terrain, scene) = setup();
    let mut inexact = Renderer::new(&gpu).unwrap();
    inexact.tracer.edit_shaders(perturbed);
    // With this limit, a ray that stops advancing fails the picture.
    inexact.tracer.limits.idle_rounds = 1;
    let terrain = terrain.with(&Scenery { block_m: Some(20.0), ..Scenery::default() }).unwrap();
    let scene =
        Scene { width: 320, height: 180, samples: 1, shadow_rays: 1, sun: Sun::new(225.0, 3.0), ..scene };
    for terrain in [terrain, Terrain::sample().unwrap()] {
        let [a, b] = [&mut exact, &mut inexact].map(|renderer| renderer.render(&terrain, &scene).unwrap());
        let fraction_differing = |layer, tolerance: f32| {
            let pairs = a.layer(layer).unwrap().iter().zip(b.layer(layer).unwrap());
            pairs.filter(|(a, b)| (*a - *b).abs() > tolerance || a.is_nan() != b.is_nan()).count() as f64
                / (320.0 * 180.0)
        };
        assert!(fraction_differing(Layer::Depth, 0.0) > 0.01, "nothing was perturbed");
        let differing = [fraction_differing(Layer::Depth, 1.0), fraction_differing(Layer::Sun, 0.02)];
        assert!(differing.iter().all(|&fraction| fraction < 0.002), "{differing:?}");

        let [a, b] = [&mut exact, &mut inexact].map(|renderer| renderer.profile(&terrain, &scene).unwrap());
        assert!(a.iter().zip(&b).all(|(a, b)| b.steps <= a.steps + a.steps / 20), "{a:?} and {b:?}");
    }
}

#[test]
fn strips_that_alternate_while_tiles_are_generated_change_no_pixel() {
    let (_, mut renderer, terrain, scene) = setup();
    let scene = Scene { width: 320, height: 180, shadow_rays: 1, ..scene };
    let blocks = || terrain.with(&Scenery { block_m: Some(30.0), ..Scenery::default() }).unwrap();
    let in_one_strip = renderer.render(&blocks(), &scene).unwrap();
    renderer.tracer.limits.strip_pixels = 320 * 24;
    let in_many = renderer.render(&blocks(), &scene).unwrap();
    assert_alike(&in_many, &in_one_strip);
    assert!(in_many.stats.tiles_loaded > 8 && in_many.stats.tiles_loaded == in_one_strip.stats.tiles_loaded);
}

#[test]
fn pictures_are_the_same_from_either_storage_and_without_timestamps() {
    let (_, _, terrain, scene) = setup();
    let mut in_textures = renderer_with(|request| {
        (request.storage, request.limits.max_storage_textures_per_shader_stage) = (Storage::Textures, 5)
    });
    let mut in_buffers = renderer_with(|request| {
        (request.storage, request.features) = (Storage::Buffers, wgpu::Features::empty())
    });
    let picture = in_buffers.render(&terrain, &scene).unwrap();
    assert_alike(&in_textures.render(&terrain, &scene).unwrap(), &picture);
    assert_eq!(picture.stats.device_seconds, None);
    assert!(in_buffers.profile(&terrain, &scene).unwrap().iter().all(|pass| pass.seconds > 0.0));
}

#[test]
fn the_largest_atlas_strip_and_width_fit_the_minimum_device_limits() {
    let (_, mut default, terrain, scene) = setup();
    let mut renderer = renderer_with(|request| {
        (request.limits, request.storage) = (DeviceRequest::min_limits(), Storage::Buffers)
    });
    let scenery = Scenery { block_m: Some(400.0), ..Scenery::default() };
    let (blocks, scene) = (terrain.with(&scenery).unwrap(), Scene { water_level_m: Some(300.0), ..scene });
    assert_alike(&renderer.render(&blocks, &scene).unwrap(), &default.render(&blocks, &scene).unwrap());

    // Keep the time limit from narrowing the strips.
    renderer.tracer.queue.submission_time = std::time::Duration::from_secs(60);
    let blocks = terrain.with(&scenery).unwrap();
    blocks.set_memory(1 << 34).unwrap();
    let wide = Scene {
        width: MAX_SIDE,
        height: 64,
        samples: 1,
        shadow_rays: 1,
        layers: vec![Layer::Shade],
        ..scene
    };
    assert_eq!(renderer.render(&blocks, &wide).unwrap().width(), MAX_SIDE);

    for has_all in [false, true] {
        let (contents, limits) = (
            SlotContents { has_prisms: has_all, has_colors: has_all, has_occlusion: true, probe_sets: 0 },
            DeviceRequest::min_limits(),
        );
        let size = contents.size_for(contents.max_tiles(&limits));
        assert!(size.height <= limits.max_texture_dimension_2d);
        assert!(size.depth_or_array_layers <= limits.max_texture_array_layers);
        let painted = SlotContents { has_colors: true, ..contents };
        assert!(crate::residency::max_pinned(has_all) <= painted.max_tiles(&limits));
    }
}

#[test]
fn a_profile_counts_each_ray_and_fewer_steps_under_a_higher_sun() {
    let (_, mut renderer, terrain, scene) = setup();
    let picture = renderer.render(&terrain, &scene).unwrap();
    let hits = picture.layer(Layer::Depth).unwrap().iter().filter(|depth| !depth.is_nan()).count() as u64;
    let low = renderer.profile(&terrain, &scene).unwrap();
    let rays = Vec::from_iter(low.iter().map(|pass| (pass.name, pass.rays)));
    assert_eq!(rays, [("primary", 96 * 54), ("shadow", 3 * hits), ("shade", 0)]);
    let high = renderer.profile(&terrain, &Scene { sun: Sun::new(250.0, 70.0), ..scene }).unwrap();
    assert!(high[0].steps == low[0].steps && (hits..low[1].steps).contains(&high[1].steps));
}

#[test]
fn the_strip_size_changes_no_pixel() {
    let (_, mut renderer, terrain, scene) = setup();
    // A strip of only sky skips passes, so the picture must have some rows of sky to test that.
    assert!(still(&renderer.tracer, &terrain, &scene).unwrap().0.sky_rows > 2);
    for samples in [0, 2] {
        let scene = Scene { samples, ..scene.clone() };
        let pictures = [1 << 21, 128 * 11, 1].map(|pixels| {
            renderer.tracer.limits.strip_pixels = pixels;
            renderer.render(&terrain, &scene).unwrap()
        });
        assert!(pictures.iter().all(|picture| picture.rgb() == pictures[0].rgb()));
    }
}

#[test]
fn beam_tracing_changes_no_pixel() {
    let (_, mut renderer, terrain, scene) = setup();
    // The views are from a distance, from the ground, straight down, and from so high that a beam is wider
    // than the terrain.
    let cameras = [
        (None, -15.0, 30.0),
        (Some("-84.25,36.5"), 2.0, 100.0),
        (Some("-84.25,36.6,3000"), -90.0, 150.0),
        (Some("-84.25,36.6,300000"), -89.0, 90.0),
    ];
    for (eye, pitch_deg, fov_deg) in cameras {
        let mut scene = Scene {
            width: 200,
            height: 120,
            samples: 2,
            shadow_rays: 1,
            exaggeration: 2.0,
            layers: Vec::new(),
            ..scene.clone()
        };
        (scene.camera.eye, scene.camera.bearing_deg) = (eye.map(|eye| eye.parse().unwrap()), Some(35.0));
        (scene.camera.pitch_deg, scene.camera.fov_deg) = (Some(pitch_deg), fov_deg);
        // A layer needs the G-buffer, so this picture uses the separate passes, which trace no beams.
        let unfused =
            renderer.render(&terrain, &Scene { layers: vec![Layer::Depth], ..scene.clone() }).unwrap();
        assert!(
            unfused.layer(Layer::Depth).unwrap().iter().any(|depth| !depth.is_nan()),
            "{eye:?} sees nothing"
        );

        let (frame, plan) = still(&renderer.tracer, &terrain, &scene).unwrap();
        let mut fused = Picture::blank(&terrain, &scene, &plan).unwrap();
        let mut run = Run::new(frame);
        run.finish(&mut renderer.tracer, &mut |strip| fused.take_strip(strip)).unwrap();
        let has_beams = run.costs.device.times().iter().any(|pass| pass.0 == "beams");
        assert!(has_beams || !renderer.tracer.queue.has_timestamps());
        assert!(fused.rgb() == unfused.rgb(), "{eye:?}");
    }
}

#[test]
fn a_still_and_a_time_lapse_leave_the_device_idle_only_at_their_end() {
    let (_, mut renderer, terrain, scene) = setup();
    let scenes = Vec::from_iter(
        (0..6).map(|n| Scene { sun: Sun::new(200.0 + 10.0 * f64::from(n), 6.0), ..scene.clone() }),
    );
    let stills = Vec::from_iter(scenes.iter().map(|scene| renderer.render(&terrain, scene).unwrap()));
    (renderer.tracer.limits.strip_pixels, renderer.tracer.queue.drains) = (128 * 10, 0);
    renderer.render(&terrain, &scene).unwrap();
    assert!(renderer.tracer.queue.drains <= 1);

    renderer.tracer.queue.drains = 0;
    let time_lapse: Vec<_> = renderer.render_each(&terrain, &scenes, |_| {}).map(Result::unwrap).collect();
    assert!(renderer.tracer.queue.drains <= 1);
    assert!(time_lapse.iter().map(Picture::rgb).eq(stills.iter().map(Picture::rgb)));

    // Paused rays now have to be resumed after the next frame has started.
    renderer.tracer.limits.iterations = 20;
    for (picture, expected) in renderer.render_each(&terrain, &scenes[..3], |_| {}).zip(&stills) {
        assert_alike(&picture.unwrap(), expected);
    }
}

#[test]
fn an_invalid_scene_fails_before_the_first_picture() {
    let (_, mut renderer, terrain, scene) = setup();
    let scenes = [scene.clone(), Scene { samples: 5000, ..scene.clone() }, scene];
    let outcomes =
        renderer.render_each(&terrain, &scenes, |_| {}).map(|picture| picture.unwrap_err().to_string());
    assert!(matches!(&Vec::from_iter(outcomes)[..], [only] if only.starts_with("frame 2: ")));
}

#[test]
fn a_slower_device_gets_narrower_strips() {
    let (_, mut renderer, terrain, scene) = setup();
    let scene = Scene { width: 512, height: 256, samples: 1, ..scene };
    let [unconstrained, constrained] = [3600.0, 1e-9].map(|seconds| {
        renderer.tracer.queue.submission_time = std::time::Duration::from_secs_f64(seconds);
        let (mut run, mut strips) = (Run::new(still(&renderer.tracer, &terrain, &scene).unwrap().0), 0);
        run.finish(&mut renderer.tracer, &mut |_| strips += 1).map(|()| strips).unwrap()
    });
    assert!(unconstrained <= 2 && constrained >= 8, "{unconstrained} and {constrained}");
}

#[test]
fn a_lost_device_fails_one_picture_and_is_then_opened_again() {
    let (gpu, mut renderer, terrain, scene) = setup();
    let (before, device) = (renderer.render(&terrain, &scene).unwrap(), gpu.device().unwrap());
    let midway = renderer.render_with_progress(&terrain, &scene, |_| device.raw.destroy());
    assert!(matches!(midway, Err(Error::Device(_))), "{midway:?}");
    assert_eq!(renderer.render(&terrain, &scene).unwrap().rgb(), before.rgb());

    gpu.device().unwrap().raw.destroy();
    assert_eq!(Renderer::new(&gpu).unwrap().render(&terrain, &scene).unwrap().rgb(), before.rgb());
    assert_eq!(renderer.render(&terrain, &scene).unwrap().rgb(), before.rgb());
}

#[test]
fn the_device_is_usable_after_a_failed_allocation() {
    let (gpu, mut renderer, terrain, scene) = setup();
    let refused = gpu.device().unwrap().storage_buffer("too large", usize::MAX / 2);
    assert!(matches!(refused, Err(Error::Device(_))));
    renderer.render(&terrain, &scene).unwrap();
}

#[test]
fn a_device_with_little_memory_gives_the_same_picture_and_a_notice() {
    let (gpu, mut renderer, terrain, scene) = setup();
    let blocks = || terrain.with(&Scenery { block_m: Some(20.0), ..Scenery::default() }).unwrap();
    let (scene, short_of_memory) =
        (Scene { width: 400, height: 200, samples: 1, shadow_rays: 1, ..scene }, blocks());
    let unconstrained = renderer.render(&blocks(), &scene).unwrap();
    gpu.device().unwrap().limit_textures_to(8 << 20);
    assert_alike(&renderer.render(&short_of_memory, &scene).unwrap(), &unconstrained);
    let notice = short_of_memory.notices().last().unwrap_or_default();
    assert!(notice.contains("ran out of memory") && notice.contains("MiB"), "{notice}");

    let (gpu, mut renderer, ..) = setup();
    gpu.device().unwrap().limit_textures_to(1 << 18);
    let error = renderer.render(&blocks(), &scene).unwrap_err();
    assert!(error.to_string().contains("out of memory"), "{error}");
}

#[test]
fn dropping_a_terrain_frees_its_atlas() {
    let (_, mut renderer, terrain, scene) = setup();
    let other = Terrain::sample().unwrap();
    [&terrain, &other].iter().for_each(|terrain| drop(renderer.render(terrain, &scene).unwrap()));
    assert_eq!(renderer.tracer.cached_terrains(), 2);
    drop(other);
    assert_eq!(renderer.render(&terrain, &scene).unwrap().stats().tiles_loaded, 0);
    assert_eq!(renderer.tracer.cached_terrains(), 1);
}

#[test]
fn samples_of_the_sky_count_toward_the_length_of_a_submission() {
    let (_, mut renderer, terrain, mut scene) = setup();
    (scene.samples, scene.camera.pitch_deg, scene.layers) = (40, Some(60.0), Vec::new());
    scene.camera.eye = Some("36.59N,84.25W,+3000".parse().unwrap());
    // The first picture also compiles the kernels and computes the sky's tables, so it is not measured.
    renderer.render(&terrain, &scene).unwrap();
    let queue = &mut renderer.tracer.queue;
    (queue.submission_time, queue.max_dispatches_submitted) = (std::time::Duration::from_nanos(1), 0);
    renderer.render(&terrain, &scene).unwrap();
    assert_eq!(renderer.tracer.queue.max_dispatches_submitted, 1);
}

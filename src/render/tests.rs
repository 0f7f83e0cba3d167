//! What the public API cannot bring about: paused rays, narrow bands and a lost device.

use super::camera::Stage;
use super::passes::{DISCRETE_BAND_PIXELS, Passes};
use super::plan::Plan;
use super::scene::MOST_SIDE;
use super::workspace::Workspace;
use crate::gpu::Contents;
use crate::{Error, Gpu, Layer, Picture, Renderer, Scene, Scenery, Sun, Terrain};

fn setup() -> (Gpu, Renderer, Terrain, Scene) {
    let gpu = Gpu::new().unwrap();
    let layers = vec![Layer::Depth, Layer::Sun];
    let scene = Scene {
        width: 96,
        height: 54,
        samples: 2,
        shadow_rays: 3,
        sun: Sun::new(250.0, 4.0),
        layers,
        ..Scene::default()
    };
    (gpu.clone(), Renderer::new(&gpu).unwrap(), Terrain::sample().unwrap(), scene)
}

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
    let in_one_go = renderer.render(&terrain, &scene).unwrap();
    renderer.pace.pass_budget = 20;
    assert_alike(&renderer.render(&terrain, &scene).unwrap(), &in_one_go);

    renderer.pace.most_rounds = 2;
    let error = renderer.render(&terrain, &scene).unwrap_err();
    assert!(matches!(&error, Error::Device(cause) if cause.contains("did not finish")), "{error}");
}

#[test]
fn scouts_load_most_tiles_before_the_first_band_and_change_no_pixel() {
    let (_, mut renderer, terrain, scene) = setup();
    let scene = Scene { width: 640, height: 360, samples: 1, shadow_rays: 1, ..scene };
    let blocks = || terrain.with(&Scenery { block_m: Some(30.0), ..Scenery::default() }).unwrap();
    renderer.pace.band_pixels = DISCRETE_BAND_PIXELS;
    let in_one_band = renderer.render(&blocks(), &scene).unwrap();
    renderer.pace.band_pixels = 640 * 40;
    assert_alike(&renderer.render(&blocks(), &scene).unwrap(), &in_one_band);

    let scouted = renderer.with_still(&blocks(), &scene, |renderer, plan, mut stock| {
        let plan = plan.for_still(true).sparse(8);
        let workspace = Workspace::new(&renderer.gpu, plan.frame.size, 1, plan.features);
        Passes::new(renderer, &plan, &stock, &workspace).scout(&mut stock.tree)?;
        Ok(stock.tree.tiles_loaded)
    });
    let (scouted, needed) = (scouted.unwrap(), in_one_band.stats.tiles_loaded);
    assert!(needed > 8 && (needed * 3 / 4..=needed + 1).contains(&scouted), "{scouted} of {needed}");
}

#[test]
fn nodes_are_the_same_from_the_buffer_and_from_its_copy() {
    let (mut gpu, mut renderer, terrain, scene) = setup();
    gpu.reads_texels ^= true;
    let other_way = Renderer::new(&gpu).unwrap().render(&terrain, &scene).unwrap();
    assert_alike(&renderer.render(&terrain, &scene).unwrap(), &other_way);
}

#[test]
fn the_largest_atlas_band_and_width_fit_wgpu_s_default_limits() {
    let (gpu, (_, mut usual, terrain, scene)) = (Gpu::with_default_limits().unwrap(), setup());
    let mut renderer = Renderer::new(&gpu).unwrap();
    let scenery = Scenery { block_m: Some(400.0), ..Scenery::default() };
    let (blocks, scene) = (terrain.with(&scenery).unwrap(), Scene { water_level_m: Some(300.0), ..scene });
    assert_alike(&renderer.render(&blocks, &scene).unwrap(), &usual.render(&blocks, &scene).unwrap());

    renderer.pace.band_pixels = DISCRETE_BAND_PIXELS;
    let (width, layers) = (MOST_SIDE, vec![Layer::Shade]);
    let wide = Scene { width, height: DISCRETE_BAND_PIXELS / width, shadow_rays: 1, layers, ..scene };
    assert_eq!(renderer.render(&blocks, &wide).unwrap().width(), width);

    for has_all in [false, true] {
        let contents = Contents { has_columns: has_all, has_colors: has_all, has_enclosures: true };
        let (size, limits) = (contents.size_for(contents.most_tiles()), gpu.device.limits());
        assert!(size.height <= limits.max_texture_dimension_2d);
        assert!(size.depth_or_array_layers <= limits.max_texture_array_layers);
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
fn bands_do_not_show() {
    let (_, mut renderer, terrain, scene) = setup();
    let whole = renderer.render(&terrain, &scene).unwrap();
    renderer.pace.band_pixels = 1;
    // Single rows of sky skip passes, which the one band of the whole picture cannot.
    assert!(renderer.with_still(&terrain, &scene, |_, plan, _| Ok(plan.sky_rows)).unwrap() > 2);
    assert_eq!(renderer.render(&terrain, &scene).unwrap().rgb(), whole.rgb());
}

#[test]
fn a_lost_device_is_an_error_whenever_it_is_lost() {
    let (gpu, mut renderer, terrain, scene) = setup();
    let midway = renderer.render_with_progress(&terrain, &scene, |_| gpu.device.destroy());
    assert!(matches!(midway, Err(Error::Device(_))), "{midway:?}");
    assert!(matches!(renderer.render(&terrain, &scene), Err(Error::Device(_))));
    assert!(matches!(Renderer::new(&gpu), Err(Error::Device(_))));
}

#[test]
fn sky_tables_are_refilled_only_when_their_inputs_change() {
    let (gpu, mut renderer, terrain, mut scene) = setup();
    let mut refilled = |scene: &Scene| {
        renderer.sky.update(&gpu, Plan::new(Stage::still(terrain.pyramid(), scene)).unwrap().air)
    };
    assert_eq!(refilled(&scene), 4);
    scene.camera.pitch_deg = Some(-50.0);
    scene.sun.azimuth_deg = 90.0;
    assert_eq!(refilled(&scene), 0);
    scene.sun.elevation_deg = 30.0;
    assert_eq!(refilled(&scene), 2);
    scene.sky.haze = 3.0;
    assert_eq!(refilled(&scene), 4);
    gpu.finish().unwrap();
}

#[test]
fn a_dropped_terrain_gives_up_its_atlas() {
    let (_, mut renderer, terrain, scene) = setup();
    let other = Terrain::sample().unwrap();
    [&terrain, &other].iter().for_each(|terrain| drop(renderer.render(terrain, &scene).unwrap()));
    assert_eq!(renderer.holds.len(), 2);
    drop(other);
    assert_eq!(renderer.render(&terrain, &scene).unwrap().stats().tiles_loaded, 0);
    assert_eq!(renderer.holds.len(), 1);
}

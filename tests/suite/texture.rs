//! The ground's procedural texture.

use glam::{DVec2, DVec3};
use image::{GrayImage, Luma};
use ridgelight::{Colors, Layer, Legend, Overlay, Picture, Position, Projection, Ramp, Scene, Sun, Terrain};

use crate::support::field::{Field, mountains};
use crate::support::folder::Folder;
use crate::support::looks::{image_of, map_scene, pixel};
use crate::support::scenery::incline;
use crate::support::{Shot, exact_scene, mean, place, render};

/// Looks down at the ground in front of someone who stands at `at`.
fn at_the_feet(terrain: &Terrain, at: DVec2) -> Scene {
    let ground_m = terrain.surface().height_m(Position::Xy(at.x, at.y)).unwrap().unwrap();
    let shot = Shot { eye: at.extend(ground_m + 1.7), bearing_deg: 70.0, pitch_deg: -40.0, fov_deg: 20.0 };
    let mut scene = shot.aim(&exact_scene(160, 120));
    scene.sun = Sun::new(170.0, 40.0);
    scene
}

fn without_texture(scene: &Scene) -> Scene {
    let mut scene = scene.clone();
    scene.texture = 0.0;
    scene
}

fn greens(picture: &Picture) -> Vec<f64> {
    picture.rgb().chunks(3).map(|color| f64::from(color[1])).collect()
}

fn rms_difference(a: &[f64], b: &[f64]) -> f64 {
    mean(a.iter().zip(b).map(|(a, b)| (a - b).powi(2))).sqrt()
}

/// How much pixels differ from those four rows down, in steps of 8 bits.
fn detail(picture: &Picture) -> f64 {
    let greens = greens(picture);
    rms_difference(&greens, &greens[4 * picture.width() as usize..])
}

#[test]
fn each_material_has_detail_that_changes_no_layer() {
    // The slope, the snow line and the dryness that give each material at a height of about 300 m.
    for (name, slope, snow_line_m, dryness) in [
        ("grass", 0.0, 4000.0, 0.0),
        ("forest floor", 0.4, 4000.0, 0.0),
        ("scree", 0.6, 400.0, 0.0),
        ("rock", 1.6, 4000.0, 0.0),
        ("sand", 0.0, 4000.0, 1.0),
        ("snow", 0.05, -500.0, 0.0),
    ] {
        let terrain = incline(21, 30.0, slope);
        let mut scene = at_the_feet(&terrain, DVec2::splat(300.0));
        (scene.snow_line_m, scene.dryness, scene.sun) =
            (Some(snow_line_m), Some(dryness), Sun::new(215.0, 20.0));
        scene.layers.push(Layer::Light);
        let [textured, smooth] = [&scene, &without_texture(&scene)].map(|scene| render(&terrain, scene));
        assert!(detail(&textured) > 2.0 && detail(&smooth) < 1.0, "{name}: {}", detail(&textured));
        for layer in [Layer::Depth, Layer::Sun, Layer::Light] {
            let pairs = textured.layer(layer).unwrap().iter().zip(smooth.layer(layer).unwrap());
            assert!(pairs.into_iter().all(|(a, b)| (a - b).abs() < 1e-4), "{name}: {layer:?}");
        }
    }
}

#[test]
fn it_is_filtered_to_the_pixel_near_the_origin_and_far_from_it() {
    let terrain = Terrain::open("fractal:7").unwrap();
    for at in [DVec2::ZERO, DVec2::new(9e8, -7e8)] {
        let mut scene = at_the_feet(&terrain, at);
        scene.dryness = Some(0.0);
        let one_sample = render(&terrain, &scene);
        scene.samples = 16;
        let converged = render(&terrain, &scene);
        let aliasing = rms_difference(&greens(&one_sample), &greens(&converged));
        assert!(detail(&converged) > 2.0 && aliasing < 0.5 * detail(&converged), "{at}: {aliasing}");
    }
}

#[test]
fn it_is_fixed_to_the_ground_and_does_not_repeat_from_tile_to_tile() {
    const SIDE: u32 = 64;
    let terrain = incline(1100, 1.0, 0.0);
    // Pixels are 0.1 m wide.
    let looking_at = |x: f64| {
        let mut scene = exact_scene(SIDE, SIDE);
        // Eight bits would have dither, which is fixed to the picture.
        scene.precision = ridgelight::Precision::Sixteen;
        let camera = &mut scene.camera;
        (camera.projection, camera.look_at) = (Projection::Orthographic, place(DVec3::new(x, 500.0, 100.0)));
        (camera.bearing_deg, camera.pitch_deg, camera.fov_deg) = (Some(0.0), Some(-90.0), 90.0);
        camera.distance_m = Some(0.05 * f64::from(SIDE));
        render(&terrain, &scene)
    };
    let columns = |picture: &Picture, first: u32| -> Vec<f64> {
        (0..SIDE * 32).map(|n| pixel(picture, first + n % 32, n / 32)[1].into()).collect()
    };
    let middle = columns(&looking_at(256.0), 16);
    let [moved, next_tile] = [(257.0, 6), (512.0, 16)].map(|(x, first)| columns(&looking_at(x), first));
    let [moved, next_tile] = [moved, next_tile].map(|other| rms_difference(&middle, &other));
    assert!(moved < 0.5 && next_tile > 2.0, "{moved} and {next_tile}");
}

#[test]
fn ramps_plain_ground_and_maps_of_land_cover_stay_clean() {
    let (folder, terrain) = (Folder::new(), Field::new(60, 60, 30.0, mountains(1)).terrain());
    GrayImage::from_fn(9, 9, |x, _| Luma([1 + x as u8 % 5])).save(folder.join("cover.png")).unwrap();
    let mut map = map_scene();
    map.land_cover = Overlay::land_cover(folder.join("cover.png"), Legend::named("simple").as_ref()).ok();
    let walkers = [Colors::Plain, Colors::Ramp(Ramp::named("atlas").unwrap())].map(|colors| {
        let mut scene = at_the_feet(&terrain, DVec2::splat(900.0));
        scene.colors = colors;
        scene
    });
    assert!(map.land_cover.is_some());
    for scene in walkers.iter().chain([&map]) {
        assert!(render(&terrain, scene).rgb() == render(&terrain, &without_texture(scene)).rgb());
    }
}

#[test]
fn coarse_imagery_gains_grain_and_keeps_its_colour() {
    let (folder, terrain) = (Folder::new(), incline(21, 30.0, 0.0));
    for color in [[150, 120, 90], [110, 150, 70]] {
        image_of(20, 20, |_, _| Some(color)).save(folder.join("a.png")).unwrap();
        let mut scene = at_the_feet(&terrain, DVec2::splat(300.0));
        scene.imagery = Some(Overlay::imagery(folder.join("a.png")).unwrap());
        let [grainy, smooth] = [&scene, &without_texture(&scene)].map(|scene| render(&terrain, scene));
        assert!(detail(&grainy) > 2.0 && detail(&smooth) < 1.0, "{color:?}");
        for channel in 0..3 {
            let [grainy, smooth] = [&grainy, &smooth]
                .map(|picture| mean(picture.rgb().chunks(3).map(|color| f64::from(color[channel]))));
            assert!((grainy - smooth).abs() < 0.1 * smooth, "{color:?}: {grainy} for {smooth}");
        }
    }
}

#[test]
fn at_the_snow_line_snow_lies_in_gullies_and_not_on_crests() {
    // Gullies run from north to south every 8 cells, with crests between them.
    let terrain = Field::new(129, 129, 10.0, |at| 1000.0 - 4.0 * (at.x * std::f64::consts::TAU / 80.0).cos());
    let mut scene = map_scene();
    (scene.colors, scene.snow_line_m) = (Colors::Natural, Some(1000.0));
    let picture = render(&terrain.terrain(), &scene);
    let snow_share = |column: u32| {
        mean((0..15 * 128).map(|n| f64::from(pixel(&picture, column + n % 15 * 8, n / 15)[2] > 200)))
    };
    assert!(snow_share(8) > snow_share(4) + 0.4, "{} and {}", snow_share(8), snow_share(4));
}

//! The fractal, its .toml file, and endless sources of a program's own.

use glam::{DVec3, Vec3Swizzles};
use ridgelight::{Layer, Layout, Position, Region, Result, Source, Sun, Terrain};

use crate::support::folder::{Folder, height};
use crate::support::{Shot, assert_identical, exact_scene, render, try_render};

/// Heights along a line across the origin.
fn section(terrain: &Terrain) -> Vec<f64> {
    (-100..100).map(|n| height(terrain, 37.0 * f64::from(n), 11.0 * f64::from(n))).collect()
}

fn described(text: &str) -> Result<Terrain> {
    Folder::new().write("world.toml", text).open("world.toml")
}

/// Saved tiles are seamless only with exactly the generator that made them.
#[test]
fn a_seeds_heights_never_change() {
    let places = [(0.0, 0.0), (-12_346.0, 7890.0), (1e10, -1e10)];
    let filtered = "seed = 7\nfilter = [{kind = 'smooth'}, {kind = 'terrace'}, {kind = 'erode'}]";
    let heights =
        |terrain: Result<Terrain>| places.map(|(x, y)| height(terrain.as_ref().unwrap(), x, y) as f32);
    assert_eq!(heights(Terrain::open("fractal:7")), [2268.8042, 1649.6298, 1124.0338]);
    assert_eq!(heights(described(filtered)), [2418.4822, 1641.1143, 1113.9767]);
    assert_ne!(heights(Terrain::open("fractal:8")), heights(Terrain::open("fractal:7")));
}

#[test]
fn rays_land_on_the_ground_that_queries_give_near_the_origin_and_far_from_it() {
    let terrain = Terrain::open("fractal:7").unwrap();
    for (x, y) in [(0.0, 0.0), (-1e10, 1e10)] {
        let eye = DVec3::new(x, y, height(&terrain, x, y) + 60.0);
        let shot = Shot { eye, bearing_deg: 40.0, pitch_deg: -70.0, fov_deg: 30.0 };
        let (mut scene, mut surface) = (exact_scene(32, 18), terrain.surface());
        scene.sun = Sun::new(0.0, 80.0);
        for pixel in shot.take(&terrain, &scene) {
            let ground_m = surface.height_m(Position::Xy(pixel.at.x, pixel.at.y)).unwrap().unwrap();
            assert!((pixel.at.z - ground_m).abs() < 0.005, "{ground_m}: {pixel:?}");
        }
    }
}

/// An endless source that repeats every 256 m.
struct EggCrate;

impl Source for EggCrate {
    fn layout(&self) -> Result<Layout> {
        Layout::endless(1.0, -20.0, 20.0)
    }

    fn read(&self, region: &Region) -> Result<Vec<f32>> {
        let wave = |at: f64| (at.rem_euclid(256.0) / 256.0 * std::f64::consts::TAU).sin();
        Ok(region.positions().map(|[x, y]| (20.0 * wave(x) * wave(y)) as f32).collect())
    }
}

#[test]
fn there_is_no_jitter_ten_million_kilometres_out() {
    let (terrain, mut scene) = (Terrain::from_source(EggCrate).unwrap(), exact_scene(64, 36));
    scene.detail_px = 1.0;
    let from = |far_m: f64| {
        let eye = DVec3::new(far_m + 0.375, -far_m - 0.125, 25.0);
        render(&terrain, &Shot { eye, bearing_deg: 30.0, pitch_deg: -10.0, fov_deg: 30.0 }.aim(&scene))
    };
    assert_identical(&from(10_000.0 * 2f64.powi(20)), &from(0.0));
}

#[test]
fn the_view_ends_at_its_distance_and_haze_hides_the_edge() {
    let (terrain, mut scene) = (Terrain::from_source(EggCrate).unwrap(), exact_scene(64, 64));
    (scene.view_distance_m, scene.detail_px) = (Some(1500.0), 1.0);
    let shot = Shot { eye: DVec3::new(0.0, 0.0, 300.0), bearing_deg: 0.0, pitch_deg: -12.0, fov_deg: 10.0 };
    let picture = render(&terrain, &shot.aim(&scene));
    let (depths, rgb) = (picture.layer(Layer::Depth).unwrap(), picture.rgb());
    assert!((1490.0..=1500.0).contains(&depths.iter().copied().fold(0.0, f32::max)));
    for n in (64..depths.len()).filter(|&n| depths[n] > 1470.0 && depths[n - 64].is_nan()) {
        let step = (3 * n..3 * n + 3).map(|at| rgb[at].abs_diff(rgb[at - 3 * 64])).max();
        assert!(step <= Some(3), "pixel {n} is {step:?} off the haze above it");
    }
}

#[test]
fn coarse_levels_of_the_fractal_clip_no_summit() {
    let (terrain, mut scene) = (Terrain::open("fractal:11").unwrap(), exact_scene(96, 54));
    (scene.detail_px, scene.sun) = (1.0, Sun::new(0.0, 70.0));
    let eye = DVec3::new(0.0, 0.0, height(&terrain, 0.0, 0.0) + 900.0);
    let pixels = Shot { eye, bearing_deg: 100.0, pitch_deg: -10.0, fov_deg: 30.0 }.take(&terrain, &scene);
    let (pixel_rad, hits) =
        (30f64.to_radians() / 54.0, pixels.iter().filter(|pixel| pixel.depth_m.is_finite()));
    assert!(hits.clone().any(|pixel| pixel.at.xy().length() > 10_000.0));
    for pixel in hits.step_by(7) {
        let off_m = pixel.at.z - height(&terrain, pixel.at.x, pixel.at.y);
        assert!(off_m.abs() < pixel_rad * pixel.depth_m, "{off_m}: {pixel:?}");
    }
}

#[test]
fn a_toml_file_as_people_save_it_gives_the_terrain_of_its_seed() {
    let plain = section(&Terrain::open("fractal:5").unwrap());
    for text in [
        "seed = 5",
        "\u{feff}# Mine\r\n\r\nSeed=5\r\nCell-Size = 2.0\r\n",
        "seed = 5\n[filter]\nkind = 'Erode'",
    ] {
        assert_eq!(section(&described(text).unwrap()), plain, "{text}");
    }
}

#[test]
fn each_parameter_does_what_its_name_says() {
    let with = |text: &str| section(&described(text).unwrap());
    let bumpiness =
        |text| with(text).windows(3).map(|three| (three[0] + three[2] - 2.0 * three[1]).abs()).sum::<f64>();
    let bare = bumpiness("filter = []");
    assert!(bumpiness("filter = []\nroughness = 0.6") > 2.0 * bare);
    assert!(bumpiness("filter = []\noctaves = 2") < 0.5 * bare);
    assert!(bumpiness("filter = []\nscale = 3000") > 2.0 * bare);
    assert!(bumpiness("filter = []\nridges = 0") < 0.8 * bare);
    assert!(bumpiness("filter = [{kind = 'smooth', radius = 64}]") < 0.8 * bare);
    assert!(bumpiness("filter = [{kind = 'erode'}]") > 1.2 * bare);
    assert_ne!(with("warp = 0"), with(""));
    assert!(with("relief = 10").iter().all(|height_m| (0.0..=10.0).contains(height_m)));
    let terraced = with("cell_size = 1\nfilter = [{kind = 'terrace', step = 50, strength = 1}]");
    assert!(terraced.iter().filter(|&height_m| (height_m + 0.01) % 50.0 < 0.02).count() > 90);
}

#[test]
fn a_mistake_in_the_toml_file_is_named_by_its_key_and_line() {
    for (text, line, cause) in [
        ("seed = 1\n\nrougness = 0.5", 3, "rougness is not a key here"),
        ("seed = 1\noctaves = 2.5", 2, "octaves must be a whole number from 1 to 24"),
        ("seed = -1", 1, "seed must be"),
        ("scale = nan", 1, "scale must be"),
        ("scale = 1,5", 1, "scale = 1,5"),
        ("warp = 0\nWarp = 1", 2, "warp is given twice"),
        ("version = 2", 1, "upgrade"),
        ("[[filter]]\nkind = 'smooth'\n[[filter]]\nkind = 'melt'", 4, "kind must be"),
        ("[[filter]]\nkind = 'smooth'\nstep = 3", 3, "step is not a key here"),
        ("[tiles]\npattern = 'a.png'", 2, "pattern must"),
    ] {
        let message = Folder::new().write("world.toml", text).refusal("world.toml");
        assert!(message.contains(&format!("line {line} ")) && message.contains(cause), "{message}");
    }
}

struct Faulty(fn(usize) -> Vec<f32>);

impl Source for Faulty {
    fn layout(&self) -> Result<Layout> {
        Layout::endless(1.0, 0.0, 10.0)
    }

    fn read(&self, region: &Region) -> Result<Vec<f32>> {
        Ok(self.0(region.positions().count()))
    }
}

#[test]
fn a_source_that_breaks_its_contract_gets_an_error_with_the_cause() {
    for (source, cause) in [
        (Faulty(|_| vec![1.0]), "gave 1 heights"),
        (Faulty(|count| vec![11.0; count]), "promised 0 to 10 m"),
        (Faulty(|count| vec![f32::NAN; count]), "gave NaN"),
    ] {
        let error = try_render(&Terrain::from_source(source).unwrap(), &exact_scene(8, 8)).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

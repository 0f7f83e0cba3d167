//! Small pictures against those in `tests/golden/`. docs/testing.md tells how to update them.

use std::path::{Path, PathBuf};

use glam::{DVec2, DVec3, Vec3};
use image::{GrayImage, Luma, Rgb, RgbImage};
use ridgelight::{Colors, Legend, Overlay, Projection, Ramp, Scene, Sun, Terrain};

use crate::support::field::{Field, mountains};
use crate::support::folder::Folder;
use crate::support::looks::image_of;
use crate::support::scenery::{blocks, courtyard, homestead, incline, mixed_stand};
use crate::support::{Shot, mean, render};

/// Distances in Oklab, where 0.02 is just noticeable and one step of 8-bit grey is about 0.003.
const MEAN_LIMIT: f64 = 0.001;
const PERCENTILE_99_LIMIT: f64 = 0.006;
const UPDATE: &str = "RIDGELIGHT_UPDATE_GOLDEN=1 scripts/test golden::matches";

struct Golden {
    name: &'static str,
    terrain: Terrain,
    scene: Scene,
}

fn scene(sun: Sun) -> Scene {
    let mut scene = Scene::default();
    (scene.width, scene.height, scene.samples, scene.sun) = (256, 144, 4, sun);
    scene
}

fn alps(name: &'static str, sun: Sun) -> Golden {
    let height = |at: DVec2| {
        900.0 + 1.3 * mountains(5)(at) + 1700.0 * (-at.distance(DVec2::splat(6000.0)) / 2500.0).exp()
    };
    Golden { name, terrain: Field::new(401, 401, 30.0, height).terrain(), scene: scene(sun) }
}

fn low_sun() -> Golden {
    Golden { name: "low_sun", terrain: Terrain::sample().unwrap(), scene: scene(Sun::new(255.0, 6.0)) }
}

/// A comb of posts, whose shadows start sharp and blur together.
fn penumbra() -> Golden {
    let posts =
        |at: DVec2| if (20.0..26.0).contains(&at.x) { 30.0 + 8.0 * (at.y / 8.0).sin().signum() } else { 0.0 };
    let shot =
        Shot { eye: DVec3::new(330.0, -20.0, 150.0), bearing_deg: -10.0, pitch_deg: -55.0, fov_deg: 45.0 };
    let mut scene = shot.aim(&scene(Sun::new(270.0, 6.0)));
    (scene.colors, scene.shadow_rays) = (Colors::Plain, 9);
    Golden { name: "penumbra", terrain: Field::new(600, 300, 1.0, posts).terrain(), scene }
}

/// Levels 0 to 2 side by side, with cells large enough on screen for a seam to show.
fn level_boundary() -> Golden {
    let shot =
        Shot { eye: DVec3::new(2500.0, 0.0, 1500.0), bearing_deg: 20.0, pitch_deg: -16.0, fov_deg: 25.0 };
    let mut scene = shot.aim(&scene(Sun::new(290.0, 14.0)));
    (scene.colors, scene.detail_px) = (Colors::Plain, 2.5);
    Golden { name: "level_boundary", terrain: Field::new(1025, 2049, 10.0, mountains(4)).terrain(), scene }
}

impl Golden {
    fn path(&self) -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/golden/{}.png", self.name))
    }

    fn actual(&self) -> RgbImage {
        let picture = render(&self.terrain, &self.scene);
        RgbImage::from_raw(picture.width(), picture.height(), picture.rgb().to_vec()).unwrap()
    }

    /// On a mismatch, the actual picture and the difference are left in `folder`.
    fn compare(&self, folder: &Path) -> Result<(), String> {
        let actual = self.actual();
        let expected =
            image::open(self.path()).map_err(|error| format!("no golden image: {error}"))?.into_rgb8();
        assert_eq!(actual.dimensions(), expected.dimensions());
        let mut distances: Vec<_> = actual
            .pixels()
            .zip(expected.pixels())
            .map(|(a, b)| f64::from(oklab(a).distance(oklab(b))))
            .collect();
        let difference = GrayImage::from_fn(actual.width(), actual.height(), |x, y| {
            Luma([(distances[(y * actual.width() + x) as usize] * 5000.0) as u8])
        });
        distances.sort_by(f64::total_cmp);
        let (high, mean) = (distances[distances.len() * 99 / 100], mean(distances));
        println!("{}: mean {mean:.5}, 99th percentile {high:.5}", self.name);
        if mean <= MEAN_LIMIT && high <= PERCENTILE_99_LIMIT {
            return Ok(());
        }
        actual.save(folder.join(format!("{}.actual.png", self.name))).unwrap();
        difference.save(folder.join(format!("{}.difference.png", self.name))).unwrap();
        Err(format!("mean {mean:.4}, 99th percentile {high:.4}; the pictures are in {}", folder.display()))
    }

    fn check(&self) {
        if std::env::var_os("RIDGELIGHT_UPDATE_GOLDEN").is_some() {
            self.actual().save(self.path()).unwrap();
        }
        if let Err(mismatch) = self.compare(Path::new(env!("CARGO_TARGET_TMPDIR"))) {
            panic!("{}: {mismatch}\nIf the change is meant, run: {UPDATE}", self.name);
        }
    }
}

fn oklab(&Rgb([r, g, b]): &Rgb<u8>) -> Vec3 {
    let color = oklab::srgb_to_oklab(oklab::Rgb { r, g, b });
    Vec3::new(color.l, color.a, color.b)
}

#[test]
fn matches_at_noon() {
    alps("noon", Sun::new(130.0, 62.0)).check();
}

#[test]
fn matches_under_a_low_sun() {
    low_sun().check();
}

#[test]
fn matches_at_twilight() {
    alps("twilight", Sun::new(310.0, -4.0)).check();
}

#[test]
fn matches_in_a_penumbra() {
    penumbra().check();
}

#[test]
fn matches_across_a_level_boundary() {
    level_boundary().check();
}

fn look(name: &'static str, set: impl FnOnce(&mut Scene)) {
    let mut golden = alps(name, Sun::new(280.0, 24.0));
    set(&mut golden.scene);
    golden.check();
}

#[test]
fn matches_as_a_map_by_height() {
    look("map", |scene| {
        (scene.camera.projection, scene.colors) =
            (Projection::Top, Colors::Ramp(Ramp::named("atlas").unwrap()))
    });
}

#[test]
fn matches_as_a_desert() {
    look("desert", |scene| (scene.dryness, scene.snow_line_m) = (Some(1.0), Some(6000.0)));
}

#[test]
fn matches_with_water() {
    look("water", |scene| (scene.water_level_m, scene.sun) = (Some(1600.0), Sun::new(12.0, 9.0)));
}

#[test]
fn matches_with_bounced_light() {
    look("bounces", |scene| (scene.bounces, scene.sun) = (Some(2), Sun::new(80.0, 14.0)));
}

#[test]
fn matches_as_a_relief() {
    look("relief", |scene| {
        let size = (scene.width, scene.height);
        *scene = Scene::relief();
        (scene.width, scene.height) = size;
    });
}

#[test]
fn matches_as_a_block() {
    look("block", |scene| {
        (scene.camera.projection, scene.water_level_m) = (Projection::Orthographic, Some(1500.0))
    });
}

#[test]
fn matches_with_a_transparent_background() {
    look("transparent", |scene| (scene.is_transparent, scene.camera.pitch_deg) = (true, Some(-25.0)));
}

#[test]
fn matches_as_a_panorama() {
    look("panorama", |scene| (scene.camera.projection, scene.height) = (Projection::Panorama, 96));
}

#[test]
fn matches_by_the_sky_s_light_alone() {
    look("sky_light", |scene| {
        (scene.camera.projection, scene.colors, scene.sun) =
            (Projection::Top, Colors::Plain, Sun::new(0.0, -2.0))
    });
}

#[test]
fn matches_with_imagery() {
    let folder = Folder::new();
    let field = |x: u32, y: u32| {
        [[170, 150, 70], [60, 100, 50], [130, 90, 60]][((x / 30 * 7 + y / 45 * 5) % 3) as usize]
    };
    image_of(900, 900, |x, y| Some(if x % 90 < 3 || y % 90 < 3 { [230; 3] } else { field(x, y) }))
        .save(folder.join("a.png"))
        .unwrap();
    look("imagery", |scene| scene.imagery = Some(Overlay::imagery(folder.join("a.png")).unwrap()));
}

#[test]
fn matches_with_land_cover() {
    let folder = Folder::new();
    let class =
        |x: u32, y: u32| Luma([(mountains(9)(DVec2::new(x.into(), y.into()) * 150.0) / 70.0) as u8 % 5 + 1]);
    GrayImage::from_fn(40, 40, class).save(folder.join("a.png")).unwrap();
    look("land_cover", |scene| {
        scene.camera.pitch_deg = Some(-35.0);
        scene.land_cover =
            Some(Overlay::land_cover(folder.join("a.png"), Legend::named("simple").as_ref()).unwrap());
    });
}

fn close_to(name: &'static str, terrain: Terrain, eye: DVec3, bearing_deg: f64, sun: Sun) {
    Golden {
        name,
        terrain,
        scene: Shot { eye, bearing_deg, pitch_deg: -28.0, fov_deg: 35.0 }.aim(&scene(sun)),
    }
    .check();
}

#[test]
fn matches_with_a_building_s_shadow() {
    close_to("building", courtyard(), DVec3::new(270.0, 190.0, 200.0), 20.0, Sun::new(250.0, 30.0));
}

#[test]
fn matches_with_a_stand() {
    let terrain = mixed_stand().on(&incline(21, 30.0, 0.1));
    close_to("stand", terrain, DVec3::new(160.0, 130.0, 185.0), 35.0, Sun::new(140.0, 30.0));
}

#[test]
fn matches_with_objects_on_a_tile_s_edge() {
    let terrain = homestead(DVec2::splat(1024.0));
    close_to("tile_edge", terrain, DVec3::new(1040.0, 985.0, 130.0), -25.0, Sun::new(230.0, 35.0));
}

#[test]
fn matches_in_a_town() {
    let shot =
        Shot { eye: DVec3::new(100.0, 40.0, 80.0), bearing_deg: 15.0, pitch_deg: -18.0, fov_deg: 30.0 };
    let mut scene = shot.aim(&scene(Sun::new(220.0, 30.0)));
    scene.colors = Colors::Town;
    Golden { name: "town", terrain: crate::towns::town(), scene }.check();
}

#[test]
fn matches_as_a_block_world() {
    let Golden { name, terrain, scene } = alps("block_world", Sun::new(280.0, 24.0));
    Golden { name, terrain: terrain.with(&blocks(200.0)).unwrap(), scene }.check();
}

#[test]
fn deliberate_changes_are_caught() {
    let changed = |mut golden: Golden, change: fn(&mut Scene)| {
        change(&mut golden.scene);
        golden
    };
    let changes = [
        changed(penumbra(), |scene| scene.sun.diameter_deg = 0.0),
        changed(low_sun(), |scene| scene.sun.diameter_deg = 0.0),
        // Shifts every hit by a quarter of a pixel.
        changed(level_boundary(), |scene| scene.camera.bearing_deg = Some(20.045)),
        changed(level_boundary(), |scene| scene.detail_px = 0.0),
        changed(alps("twilight", Sun::new(310.0, -4.0)), |scene| scene.sky.haze = 1.3),
    ];
    for golden in changes {
        let folder = tempfile::tempdir().unwrap();
        assert!(
            golden.compare(folder.path()).is_err_and(|mismatch| mismatch.starts_with("mean")),
            "{}",
            golden.name
        );
        assert_eq!(folder.path().read_dir().unwrap().count(), 2);
    }
    assert!(
        Golden { name: "missing", ..low_sun() }
            .compare(Path::new(""))
            .is_err_and(|mismatch| mismatch.starts_with("no golden"))
    );
}

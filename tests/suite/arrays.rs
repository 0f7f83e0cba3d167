//! Terrain and overlays from arrays, and pictures and maps as arrays.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use glam::DVec2;
use ridgelight::{
    Error, Layout, Legend, Measure, Meshing, Overlay, Position, Precision, Region, Result, Scene, Scenery,
    Source, Sun, Terrain,
};
use tiff::encoder::colortype::{Gray8, RGB8};

use crate::support::field::{Field, mountains};
use crate::support::fixture::{Fixture, GEOGRAPHIC_CRS, MODEL, PROJECTED_CRS};
use crate::support::folder::Folder;
use crate::support::looks::{BLUE, GREY, RED, assert_color, image_of, map_scene, plain};
use crate::support::sunlight::{site, time, window};
use crate::support::{MIN_MEMORY, exact_scene, render};

const UTM: [(u16, u16); 2] = [(MODEL, 1), (PROJECTED_CRS, 32632)];
const DEGREES: [(u16, u16); 2] = [(MODEL, 2), (GEOGRAPHIC_CRS, 4326)];

/// The same grid as a layout and as a GeoTIFF.
fn placed(size: [u32; 2], origin: [f64; 2], cell: [f64; 2], crs: &str) -> (Layout, Fixture) {
    let layout = Layout::finite(size[0], size[1], 1.0).unwrap().with_origin(origin).unwrap();
    let corner = [origin[0] - cell[0] / 2.0, origin[1] + (f64::from(size[1]) - 0.5) * cell[1]];
    let fixture = Fixture {
        columns: size[0],
        transform: Some([corner[0], cell[0], 0.0, corner[1], 0.0, -cell[1]]),
        short_keys: if crs == "EPSG:4326" { DEGREES } else { UTM }.to_vec(),
        ..Fixture::default()
    };
    (layout.with_cell_size(cell).unwrap().with_crs(crs).unwrap(), fixture)
}

#[test]
fn heights_with_a_layout_equal_the_same_heights_in_a_geotiff() {
    let mut heights = Field::new(300, 200, 30.0, mountains(1)).heights;
    heights[4321] = f32::NAN;
    let mut sun = Sun::new(0.0, 0.0);
    sun.time = Some(time("2026-06-21T07:00Z"));
    // These numbers are exact in binary, so the two grids must be equal to the bit.
    for (origin, cell, crs) in [
        ([380_000.0, 5_090_000.0], [30.0, 20.0], "EPSG:32632"),
        ([7.5, 45.75], [1.0 / 2048.0, 1.0 / 4096.0], "EPSG:4326"),
    ] {
        let (layout, fixture) = placed([300, 200], origin, cell, crs);
        let (array, file) =
            (Terrain::from_heights_with_layout(&heights, &layout).unwrap(), fixture.open(&heights));
        assert_eq!(array.info(), file.info());
        assert_eq!(array.sun_angles_deg(&sun).unwrap(), file.sun_angles_deg(&sun).unwrap());
        let at = |n: f64| Position::Xy(origin[0] + 1.49 * n * cell[0], origin[1] + 0.99 * n * cell[1]);
        let [lon, lat] = file.info().centre_deg.unwrap();
        let positions = Vec::from_iter((0..200).map(|n| at(n.into())).chain([Position::LonLat(lon, lat)]));
        let found = array.surface().heights_m(&positions).unwrap();
        assert_eq!(found, file.surface().heights_m(&positions).unwrap());
        assert_eq!(found[0], Some(heights[199 * 300].into()), "the origin is the south-west sample");
        assert!(render(&array, &exact_scene(64, 36)).rgb() == render(&file, &exact_scene(64, 36)).rgb());
    }
}

#[test]
fn bad_layouts_and_arrays_are_refused() {
    #[track_caller]
    fn assert_refused<T: std::fmt::Debug>(outcome: Result<T>, part: &str) {
        assert!(matches!(&outcome, Err(Error::Invalid(why)) if why.contains(part)), "{outcome:?}");
    }
    let (finite, endless) =
        (|| Layout::finite(3, 2, 1.0).unwrap(), || Layout::endless(1.0, 0.0, 1.0).unwrap());
    for side in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert_refused(finite().with_cell_size([1.0, side]), "cell size");
    }
    assert_refused(finite().with_origin([f64::NAN, 0.0]), "origin");
    for crs in ["EPSG:1", "nonsense", ""] {
        assert_refused(finite().with_crs(crs), "not understood");
    }
    assert_refused(finite().with_origin([0.0, 5e6]).unwrap().with_crs("EPSG:4326"), "past the pole");
    assert_refused(endless().with_crs("EPSG:4326"), "finite");
    assert_refused(endless().with_origin([0.0; 2]), "finite");
    assert_refused(Terrain::from_heights_with_layout(&[], &endless()), "finite");
    assert_refused(Terrain::from_heights_with_layout(&[0.0; 9], &finite()), "9 heights");
    assert_refused(Overlay::from_rgb(&[0; 7], 1, None), "7 bytes");
    assert_refused(Overlay::from_rgba(&[0; 12], 2, None), "3 pixels");
    assert_refused(Overlay::from_rgba(&[0; 12], 0, None), "rows of 0");
    assert_refused(Overlay::from_rgb(&[], 2, None), "rows");
    assert_refused(Overlay::from_rgb(&[0; 18], 2, Some(&finite())), "2 x 3 pixels");

    let flat_again = finite().with_crs("EPSG:32632").unwrap().with_crs("none").unwrap();
    assert_eq!(Terrain::from_heights_with_layout(&[0.0; 6], &flat_again).unwrap().info().crs, None);
}

/// Level ground in degrees, which records the most samples that it was asked for at once.
struct Strip(Arc<AtomicUsize>);

impl Source for Strip {
    fn layout(&self) -> Result<Layout> {
        Layout::finite(12_000, 257, 0.001)?.with_crs("EPSG:4326")
    }

    fn read(&self, region: &Region) -> Result<Vec<f32>> {
        assert!((region.spacing_m() - 111.3).abs() < 0.1, "the spacing is in metres, not degrees");
        let count = region.size().iter().product();
        self.0.fetch_max(count, Ordering::Relaxed);
        Ok(vec![1.0; count])
    }
}

#[test]
fn a_source_s_budget_bounds_its_build_and_stays_the_terrain_s() {
    let [roomy_read, tight_read]: [Arc<AtomicUsize>; 2] = Default::default();
    let roomy = Terrain::from_source(Strip(roomy_read.clone())).unwrap();
    let tight = Terrain::from_source_with_memory(Strip(tight_read.clone()), MIN_MEMORY).unwrap();
    assert!(10 * tight_read.load(Ordering::Relaxed) < roomy_read.load(Ordering::Relaxed));
    assert_eq!(roomy.info(), tight.info());
    roomy.mesh(&Meshing::default()).unwrap();
    assert!(matches!(tight.mesh(&Meshing::default()), Err(Error::TooLarge(_))));
    assert!(matches!(Terrain::from_source_with_memory(Strip(tight_read), 1), Err(Error::Invalid(_))));
}

fn draped(imagery: Result<Overlay>) -> Scene {
    let mut scene = map_scene();
    scene.imagery = Some(imagery.unwrap());
    scene
}

#[test]
fn imagery_from_bytes_equals_the_same_image_in_a_file() {
    let folder = Folder::new();
    let rgba = image_of(600, 300, |x, y| (x >= 200).then_some(if y < 150 { RED } else { BLUE }));
    rgba.save(folder.join("a.png")).unwrap();
    let stretched = render(&plain(40), &draped(Overlay::from_rgba(&rgba, 600, None)));
    assert!(stretched.rgb() == render(&plain(40), &draped(Overlay::imagery(folder.join("a.png")))).rgb());
    for (x, y, color) in [(5, 5, GREY), (30, 5, RED), (30, 35, BLUE)] {
        assert_color(&stretched, x, y, color);
    }

    // The image is in degrees, and covers the north-east of a terrain in UTM.
    let terrain = Fixture::square(60, 100.0, (500_000.0, 0.0), &UTM).open(&[50.0; 3600]);
    let (layout, fixture) = placed([600, 300], [9.0, 0.0], [1.0 / 16384.0, 1.0 / 8192.0], "EPSG:4326");
    let rgb = image::DynamicImage::from(image_of(600, 300, |x, _| Some(if x < 200 { RED } else { BLUE })));
    fixture.write::<RGB8>(&folder.join("a.tif"), &rgb.to_rgb8());
    let picture = render(&terrain, &draped(Overlay::from_rgb(&rgb.to_rgb8(), 600, Some(&layout))));
    assert!(picture.rgb() == render(&terrain, &draped(Overlay::imagery(folder.join("a.tif")))).rgb());
    for (x, y, color) in [(10, 10, GREY), (35, 10, RED), (55, 10, BLUE), (35, 50, GREY)] {
        assert_color(&picture, x, y, color);
    }
}

#[test]
fn land_cover_from_classes_colours_the_ground_and_grows_woods_as_a_file_does() {
    let (folder, legend, terrain) = (Folder::new(), Legend::named("worldcover").unwrap(), plain(41));
    let classes = Vec::from_iter((0..100).map(|n| [10u8, 80, 7][n % 10 / 4]));
    Fixture::square(10, 40.0, (200.0, 200.0), &[]).write::<Gray8>(&folder.join("a.tif"), &classes);
    let layout = Layout::finite(10, 10, 40.0).unwrap().with_origin([20.0; 2]).unwrap();
    let array = Overlay::from_classes(&classes, 10, &legend, Some(&layout)).unwrap();
    assert!(array.notices().any(|notice| notice.contains("no colour for class 7")));

    let [from_array, from_file] = [array, Overlay::land_cover(folder.join("a.tif"), Some(&legend)).unwrap()]
        .map(|cover| {
            let (mut scene, mut scenery) = (map_scene(), Scenery::default());
            (scene.land_cover, scenery.land_cover, scenery.woods_per_ha) =
                (Some(cover.clone()), Some(cover), Some(100.0));
            let trees = terrain.with(&scenery).unwrap().mesh(&Meshing::default()).unwrap().tree_count();
            (render(&terrain, &scene).rgb().to_vec(), trees, scene.to_toml(&terrain, folder.join(".")))
        });
    assert!(from_array.0 == from_file.0 && from_array.1 == from_file.1 && from_array.1 > 400);
    for key in ["a.tif", "cover =", "legend ="] {
        assert!(from_file.2.contains(key) && !from_array.2.contains(key), "{key} in {}", from_array.2);
    }
    assert!(!draped(Overlay::from_rgb(&RED, 1, None)).to_toml(&terrain, ".").contains("imagery"));

    let mut scene = map_scene();
    scene.land_cover = Some(Overlay::from_classes(&[f32::NAN, 80.0], 2, &legend, None).unwrap());
    let picture = render(&terrain, &scene);
    assert_color(&picture, 5, 20, GREY);
    assert_color(&picture, 35, 20, [0x00, 0x64, 0xc8]);
}

#[test]
fn linear_pixels_are_light_at_linear_precision_and_decoded_srgb_at_the_others() {
    let terrain = Terrain::sample().unwrap();
    let picture = |precision, stops| {
        let mut scene = exact_scene(64, 36);
        (scene.precision, scene.is_transparent) = (precision, true);
        scene.exposure = ridgelight::Exposure::Fixed(stops);
        render(&terrain, &scene)
    };
    for precision in [Precision::Eight, Precision::Sixteen] {
        let picture = picture(precision, 0.0);
        let (linear, bytes) = (picture.to_linear_rgba(), picture.to_rgba());
        assert_eq!(linear.len(), 4 * 64 * 36);
        for (n, (&value, &byte)) in linear.iter().zip(&bytes).enumerate() {
            let srgb = (1.055 * value.powf(1.0 / 2.4) - 0.055).max(12.92 * value.min(0.003_130_8));
            assert!((255.0 * if n % 4 == 3 { value } else { srgb } - f32::from(byte)).abs() < 0.51);
        }
    }
    let [dim, bright] = [0.0, 6.0].map(|stops| picture(Precision::Linear, stops).to_linear_rgba());
    assert!(bright.iter().any(|&value| value > 1.0));
    for (dim, bright) in dim.chunks(4).zip(bright.chunks(4)) {
        assert!(dim[3] == bright[3] && (64.0 * dim[1] - bright[1]).abs() <= 0.01 * bright[1] + 1e-4);
    }
    assert!([0.0, 1.0].iter().all(|alpha| dim.chunks(4).any(|pixel| pixel[3] == *alpha)));
}

#[test]
fn a_map_in_memory_says_where_it_lies() {
    let heights = Field::new(40, 30, 30.0, mountains(2)).heights;
    let turned = [400_000.0, 24.0, 18.0, 5_100_000.0, 18.0, -24.0];
    let fixture =
        Fixture { columns: 40, transform: Some(turned), short_keys: UTM.to_vec(), ..Fixture::default() };
    let map = site(&fixture.open(&heights)).map(&Measure::SkyView(4), &window([5, 10, 20, 8])).unwrap();
    let corner =
        DVec2::new(400_000.0, 5_100_000.0) + 5.0 * DVec2::new(24.0, 18.0) + 10.0 * DVec2::new(18.0, -24.0);
    assert_eq!(map.geotransform(), [corner.x, 24.0, 18.0, corner.y, 18.0, -24.0]);
    assert_eq!(map.crs().as_deref(), Some("EPSG:32632"));
    assert_eq!(map.values(|_| {}).unwrap()[0].len(), 20 * 8);
    assert_eq!(site(&plain(9)).map(&Measure::Shadow, &Default::default()).unwrap().crs(), None);
}

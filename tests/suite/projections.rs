//! Maps, orthographic pictures, panoramas and turntables.

use glam::{DVec2, DVec3};
use ridgelight::{Layer, Measure, Outline, Part, Picture, Projection, Scene, Site, Sun};

use crate::support::field::{Field, mountains};
use crate::support::fixture::{Fixture, GEOGRAPHIC_CRS, MODEL};
use crate::support::folder::Folder;
use crate::support::looks::{map_scene, pixel, plain};
use crate::support::{exact_scene, mean, place, render};

fn world_of(picture: &Picture) -> Vec<f64> {
    picture.world_file().unwrap().lines().map(|line| line.parse().unwrap()).collect()
}

fn opacities(picture: &Picture) -> Vec<u8> {
    picture.to_rgba().into_iter().skip(3).step_by(4).collect()
}

#[test]
fn a_map_on_the_grid_has_each_sample_s_height_and_the_shadow_map_s_sun() {
    let (field, mut scene) = (Field::new(530, 270, 20.0, mountains(1)), map_scene());
    (scene.sun, scene.layers) = (Sun::new(250.0, 10.0), vec![Layer::Depth, Layer::Sun, Layer::Shade]);
    let terrain = field.terrain();
    let picture = render(&terrain, &scene);
    let depths = picture.layer(Layer::Depth).unwrap();
    let eye_m = depths[0] + field.heights[0];
    assert_eq!(depths.len(), field.heights.len());
    assert!(depths.iter().zip(&field.heights).all(|(depth, height)| (depth + height - eye_m).abs() < 0.01));

    let mut site = Site::new(&terrain);
    site.sun = scene.sun;
    let shadows = site.map(&Measure::Shadow, &Part::default()).unwrap().values(|_| {}).unwrap();
    let error = mean(
        picture.layer(Layer::Sun).unwrap().iter().zip(&shadows[0]).map(|(a, b)| f64::from((a - b).abs())),
    );
    assert!(error < 0.03, "{error}");
    assert!(picture.layer(Layer::Shade).unwrap().iter().all(|shade| (0.001..=1.0).contains(shade)));
}

#[test]
fn a_map_on_the_grid_is_transparent_exactly_where_there_is_no_data() {
    let is_void = |at: DVec2| at == DVec2::new(256.0, 9.0) || at.distance(DVec2::new(100.0, 20.0)) < 7.0;
    let (field, mut scene) =
        (Field::new(300, 40, 1.0, |at| if is_void(at) { f64::NAN } else { 5.0 }), map_scene());
    scene.layers.push(Layer::Sun);
    for samples in [1, 4] {
        scene.samples = samples;
        let picture = render(&field.terrain(), &scene);
        let seen = opacities(&picture).into_iter().zip(picture.layer(Layer::Sun).unwrap());
        assert!(seen.zip(&field.heights).all(|((opacity, sun), height)| (opacity, sun.is_nan())
            == if height.is_nan() { (0, true) } else { (255, false) }));
    }
}

#[test]
fn a_map_at_another_size_has_square_pixels_on_the_ground_and_is_not_stretched() {
    // At 60°, a degree of longitude is half one of latitude.
    let terrain =
        Fixture::square(40, 0.001, (10.0, 60.0), &[(MODEL, 2), (GEOGRAPHIC_CRS, 4326)]).open(&[5.0; 1600]);
    let mut scene = map_scene();
    scene.camera.projection = Projection::Top;
    for (asked, size) in
        [((0, 0), (40, 80)), ((100, 0), (100, 200)), ((0, 100), (50, 100)), ((300, 60), (30, 60))]
    {
        (scene.width, scene.height) = asked;
        let picture = render(&terrain, &scene);
        assert_eq!((picture.width(), picture.height()), size);
        let (across, down) = (0.04 / f64::from(size.0), -0.04 / f64::from(size.1));
        let expected = [across, 0.0, 0.0, down, 9.98 + across / 2.0, 60.02 + down / 2.0];
        assert!(world_of(&picture).iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-9), "{asked:?}");
    }
}

#[test]
fn a_map_of_a_south_up_grid_is_north_up() {
    let fixture =
        Fixture { columns: 10, transform: Some([0.0, 10.0, 0.0, 0.0, 0.0, 10.0]), ..Fixture::default() };
    let terrain = fixture.open(&(0..100).map(|n| (n / 10) as f32).collect::<Vec<_>>());
    let mut scene = map_scene();
    (scene.camera.projection, scene.width, scene.height, scene.layers) =
        (Projection::Top, 0, 0, vec![Layer::Depth]);
    let picture = render(&terrain, &scene);
    assert!(
        (picture.layer(Layer::Depth).unwrap()[90] - picture.layer(Layer::Depth).unwrap()[0] - 9.0).abs()
            < 1e-3
    );
}

#[test]
fn a_map_is_cut_by_bounds_or_a_clip_while_all_the_terrain_casts_shadows() {
    let terrain = Field::new(101, 101, 10.0, |at| if at.x < 100.0 { 200.0 } else { 0.0 }).terrain();
    let mut scene = map_scene();
    (scene.camera.projection, scene.width, scene.height) = (Projection::Top, 50, 0);
    (scene.sun, scene.layers, scene.part.bounds) =
        (Sun::new(270.0, 45.0), vec![Layer::Sun], Some([203.0, 500.0, 403.0, 600.0]));
    let picture = render(&terrain, &scene);
    assert_eq!((picture.height(), world_of(&picture)), (25, vec![4.0, 0.0, 0.0, -4.0, 205.0, 598.0]));
    assert_eq!([5, 45].map(|x| picture.layer(Layer::Sun).unwrap()[x]), [0.0, 1.0]);

    let folder = Folder::new();
    folder.write(
        "a.geojson",
        r#"{"type":"Polygon","coordinates":[[[395,395],[805,395],[395,805],[395,395]]]}"#,
    );
    (scene.part.bounds, scene.part.clip) = (None, Some(Outline::open(folder.join("a.geojson")).unwrap()));
    let picture = render(&terrain, &scene);
    let (opacities, sun) = (opacities(&picture), picture.layer(Layer::Sun).unwrap());
    assert!((mean(opacities.iter().map(|&byte| f64::from(byte) / 255.0)) - 0.5).abs() < 0.01);
    assert!(
        opacities[49] == 0
            && sun[49].is_nan()
            && pixel(&picture, 49, 0) == [255; 3]
            && opacities[49 * 50] == 255
    );
    assert!(opacities.iter().any(|opacity| (60..200).contains(opacity)), "the edge is smoothed");

    assert!(!scene.is_slab());
    scene.camera.projection = Projection::Perspective;
    assert!(scene.is_slab());
}

#[test]
fn straight_down_an_orthographic_picture_has_north_up() {
    let mut scene = exact_scene(60, 40);
    (scene.camera.projection, scene.is_transparent) = (Projection::Orthographic, true);
    scene.camera.pitch_deg = Some(-90.0);
    let unturned = opacities(&render(&plain(101), &scene));
    scene.camera.bearing_deg = Some(0.0);
    assert_eq!(unturned, opacities(&render(&plain(101), &scene)));
}

#[test]
fn an_orthographic_picture_has_all_the_block_with_no_perspective() {
    let mut scene = exact_scene(200, 120);
    (scene.camera.projection, scene.is_transparent) = (Projection::Orthographic, true);
    (scene.camera.bearing_deg, scene.camera.pitch_deg) = (Some(0.0), Some(-30.0));
    let picture = render(&plain(101), &scene);
    let widths: Vec<_> = opacities(&picture)
        .chunks(200)
        .map(|row| row.iter().filter(|&&opacity| opacity > 0).count())
        .collect();
    let filled: Vec<_> = widths.iter().filter(|&&width| width > 0).collect();
    assert!(
        widths[0] + widths[119] == 0
            && filled.iter().all(|&&width| width == *filled[0] && (170..200).contains(&width)),
        "{widths:?}"
    );
    // The top is foreshortened by sin 30°, and the plinth, 2% of the diagonal, by cos 30°.
    assert!((filled.len() as f64 / *filled[0] as f64 - 0.524).abs() < 0.012, "{}", filled.len());
    let side: Vec<_> = (20..180)
        .map(|x| pixel(&picture, x, widths.iter().rposition(|&width| width > 0).unwrap() as u32 - 1))
        .collect();
    assert!(
        side.iter().all(|color| color[0].abs_diff(side[0][0]) <= 1 && color[0] > color[2]),
        "the side is even"
    );
}

#[test]
fn a_transparent_background_leaves_the_terrain_as_it_was_with_soft_edges() {
    let (terrain, mut scene) = (Field::new(200, 200, 30.0, mountains(3)).terrain(), exact_scene(96, 54));
    scene.samples = 8;
    let opaque = render(&terrain, &scene);
    scene.is_transparent = true;
    let cut = render(&terrain, &scene);
    let opacities = opacities(&cut);
    assert!(
        opacities[..96].iter().all(|&opacity| opacity == 0)
            && opacities.iter().any(|opacity| (1..255).contains(opacity))
    );
    assert_eq!((opacities[45 * 96 + 48], pixel(&cut, 48, 45)), (255, pixel(&opaque, 48, 45)));
}

#[test]
fn a_panorama_has_each_bearing_and_elevation_in_its_place() {
    // A ring 300 m out, 100 m high but for a gap to the east.
    let ring = |at: DVec2| {
        let out = at - 500.0;
        if out.length() >= 300.0 && (out.x < 0.0 || out.y.abs() > 50.0) { 100.0 } else { 0.0 }
    };
    let (terrain, mut scene) = (Field::new(501, 501, 2.0, ring).terrain(), exact_scene(360, 0));
    (scene.camera.projection, scene.camera.eye) =
        (Projection::Panorama, place(DVec3::new(500.0, 500.0, 10.0)));
    let picture = render(&terrain, &scene);
    assert_eq!(picture.height(), 180);
    let depth =
        |bearing: usize, row: usize| picture.layer(Layer::Depth).unwrap()[row * 360 + (bearing + 180) % 360];
    // The rim is atan(90 / 300) = 16.7° up.
    for bearing in [0, 45, 179, 180, 270] {
        assert!(depth(bearing, 72).is_nan() && (depth(bearing, 73) - 312.5).abs() < 4.0, "{bearing}");
    }
    assert!(depth(90, 85).is_nan() && (depth(90, 179) - 10.0).abs() < 0.01);
}

#[test]
fn a_turntable_goes_once_round_at_one_distance_with_all_in_view() {
    let terrain = Field::new(300, 100, 30.0, mountains(2)).terrain();
    for projection in [Projection::Perspective, Projection::Orthographic] {
        let mut scene = exact_scene(64, 36);
        (scene.camera.projection, scene.camera.bearing_deg) = (projection, Some(300.0));
        scene.is_transparent = true;
        let cameras = scene.turntable(&terrain, 4).unwrap();
        assert_eq!(
            cameras.iter().map(|camera| camera.bearing_deg.unwrap()).collect::<Vec<_>>(),
            [300.0, 30.0, 120.0, 210.0]
        );
        for camera in &cameras {
            assert_eq!((camera.distance_m, camera.look_at), (cameras[0].distance_m, cameras[0].look_at));
            let mut frame: Scene = scene.clone();
            frame.camera = camera.clone();
            let opacities = opacities(&render(&terrain, &frame));
            let is_border = |n: &usize| [0, 63].contains(&(n % 64)) || [0, 35].contains(&(n / 64));
            assert!((0..64 * 36).filter(is_border).all(|n| opacities[n] == 0) && opacities.contains(&255));
        }
    }
}

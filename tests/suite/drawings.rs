//! Lines, markers, labels and contours on the land.

use glam::{DVec2, DVec3};
use ridgelight::{Colors, Font, Overlay, Picture, Precision, Projection, Scene, Sun, Terrain};
use serde_json::{Value, json};

use crate::support::field::{Field, mountains};
use crate::support::folder::Folder;
use crate::support::vectors::{MAGENTA, centroid, drawing_of, feature, magenta_pixels, pixels_where};
use crate::support::{MIN_MEMORY, Shot, place, render, renderer, try_render};

fn scene_with(features: &[Value]) -> Scene {
    let mut scene = Scene::default();
    (scene.width, scene.height, scene.samples, scene.colors) = (320, 200, 1, Colors::Plain);
    scene.annotations.drawings.push(drawing_of(features));
    (scene.annotations.line_color, scene.annotations.line_width_px) = (Some(MAGENTA), Some(4.0));
    scene
}

fn line(points: Value) -> Value {
    feature("LineString", points, json!({}))
}

fn point(x: f64, y: f64, name: &str) -> Value {
    feature("Point", json!([x, y]), json!({ "name": name }))
}

fn plain() -> Terrain {
    Field::new(301, 301, 10.0, |_| 0.0).terrain()
}

/// A wall 100 m high, across the middle of the plain.
fn ridge() -> Terrain {
    Field::new(301, 301, 10.0, |at| if (1400.0..=1500.0).contains(&at.y) { 100.0 } else { 0.0 }).terrain()
}

const NORTHWARD: Shot =
    Shot { eye: DVec3::new(1500.0, 0.0, 300.0), bearing_deg: 0.0, pitch_deg: 0.0, fov_deg: 60.0 };

/// The row in which `NORTHWARD` sees a point at this distance and height.
fn row_of(north_m: f64, height_m: f64) -> f64 {
    100.0 + 100.0 / 30f64.to_radians().tan() * (NORTHWARD.eye.z - height_m) / north_m
}

#[test]
fn a_marker_is_where_the_camera_sees_its_point_in_every_projection() {
    let (terrain, at) = (Terrain::sample().unwrap(), "36.55N,84.22W");
    let mut scene = scene_with(&[feature("Point", json!([-84.22, 36.55]), json!({}))]);
    (scene.camera.look_at, scene.exaggeration) = (at.parse().ok(), 2.0);
    for (projection, eye) in [
        (Projection::Perspective, Some("36.2N,84.6W,9000")),
        (Projection::Orthographic, None),
        (Projection::Panorama, Some("36.5N,84.3W,4000")),
    ] {
        (scene.camera.projection, scene.camera.eye) = (projection, eye.map(|eye| eye.parse().unwrap()));
        let found = centroid(&magenta_pixels(&render(&terrain, &scene)));
        assert!(found.abs_diff_eq(DVec2::new(160.0, 100.0), 0.3), "{projection:?}: {found}");
    }

    let mut scene = scene_with(&[feature("Point", json!([2300.0, 400.0]), json!({}))]);
    scene.camera.projection = Projection::Grid;
    assert!(centroid(&magenta_pixels(&render(&plain(), &scene))).abs_diff_eq(DVec2::new(230.5, 260.5), 0.1));
    (scene.camera.projection, scene.camera.eye) =
        (Projection::Panorama, place(DVec3::new(1300.0, 400.0, 1000.0)));
    assert!(centroid(&magenta_pixels(&render(&plain(), &scene))).abs_diff_eq(DVec2::new(240.0, 140.0), 0.2));
}

#[test]
fn a_line_keeps_its_width_and_its_colour_at_a_grazing_angle_and_in_shade() {
    let mut scene =
        scene_with(&[line(json!([[0, 2800], [3000, 2800]])), line(json!([[1450, 0], [1450, 2000]]))]);
    scene.sun = Sun::new(90.0, -4.0);
    let shot = Shot { eye: DVec3::new(1500.0, 100.0, 20.0), ..NORTHWARD };
    let picture = render(&plain(), &shot.aim(&scene));
    let in_column = |pixels: Vec<DVec2>| pixels.iter().filter(|pixel| pixel.x == 200.5).count();
    assert_eq!(in_column(magenta_pixels(&picture)), 4);
    assert_eq!(in_column(pixels_where(&picture, |rgb| rgb == MAGENTA)), 3);
    // The other line passes beside the eye, so it must reach the picture's edge.
    assert!(magenta_pixels(&picture).iter().any(|pixel| pixel.x < 1.0 && pixel.y > 160.0));
}

#[test]
fn a_line_climbs_a_ridge_and_is_hidden_behind_it_until_it_comes_out() {
    let mut scene =
        scene_with(&[line(json!([[1500, 700], [1500, 1500]])), line(json!([[1000, 1520], [1000, 3000]]))]);
    scene.annotations.line_width_px = Some(2.0);
    let pixels = magenta_pixels(&render(&ridge(), &NORTHWARD.aim(&scene)));
    let rows_of = |is_first: bool| {
        let rows = pixels.iter().filter(|pixel| (pixel.x > 150.0) == is_first).map(|pixel| pixel.y);
        [rows.clone().fold(f64::MAX, f64::min), rows.fold(0.0, f64::max)]
    };
    let is_near = |found: [f64; 2], expected: [f64; 2], margin: f64| {
        DVec2::from(found).abs_diff_eq(expected.into(), margin)
    };
    assert!(is_near(rows_of(true), [row_of(1500.0, 100.0), row_of(700.0, 0.0)], 1.5), "{:?}", rows_of(true));
    // The crest hides the plain up to 2,250 m.
    assert!(is_near(rows_of(false), [row_of(3000.0, 0.0), row_of(2250.0, 0.0)], 2.5), "{:?}", rows_of(false));
}

fn white_pixels(picture: &Picture) -> Vec<DVec2> {
    pixels_where(picture, |rgb| rgb.iter().all(|&byte| byte > 200))
}

#[test]
fn a_label_shows_with_a_halo_above_its_marker_and_hides_when_that_does() {
    for (north_m, is_visible) in [(1000.0, true), (1900.0, false), (2900.0, true)] {
        let mut scene = NORTHWARD.aim(&scene_with(&[point(1500.0, north_m, "Hütte")]));
        scene.exposure = ridgelight::Exposure::Auto(-2.0);
        let picture = render(&ridge(), &scene);
        assert_eq!(
            [magenta_pixels(&picture).len() > 20, white_pixels(&picture).len() > 100],
            [is_visible; 2]
        );
        assert!(is_visible || magenta_pixels(&picture).len() + white_pixels(&picture).len() == 0);
        assert!(!is_visible || centroid(&white_pixels(&picture)).y < row_of(north_m, 0.0) - 6.0);
    }
}

#[test]
fn a_label_moves_by_fractions_of_a_pixel_in_a_film() {
    let mut scene = scene_with(&[point(1500.0, 1000.0, "Camp")]);
    (scene.exposure, scene.annotations.line_color) = (ridgelight::Exposure::Fixed(-20.0), Some([0; 3]));
    let step = |n: u8| Shot { eye: NORTHWARD.eye + DVec3::X * f64::from(n), ..NORTHWARD }.aim(&scene);
    let centre_x = |picture: ridgelight::Result<Picture>| {
        let reds =
            Vec::from_iter(picture.unwrap().rgb().chunks(3).map(|rgb| f64::from(rgb[0].saturating_sub(1))));
        reds.iter().enumerate().map(|(n, red)| (n % 320) as f64 * red).sum::<f64>() / reds.iter().sum::<f64>()
    };
    let xs = Vec::from_iter(
        renderer().render_each(&plain(), &Vec::from_iter((0..8).map(step)), |_| {}).map(centre_x),
    );
    // A metre is 0.173 pixels.
    assert!(xs.windows(2).all(|pair| (pair[0] - pair[1] - 0.173).abs() < 0.08), "{xs:?}");
}

#[test]
fn crowded_labels_are_counted_in_a_notice() {
    let points = Vec::from_iter((0..30).map(|n| point(1500.0 + f64::from(n), 1000.0, "A long name")));
    let notices = Vec::from_iter(render(&plain(), &NORTHWARD.aim(&scene_with(&points))).notices());
    assert!(matches!(&notices[..], [notice] if notice.contains("no room for 2")), "{notices:?}");
}

#[test]
fn a_feature_s_own_style_wins_over_imagery_and_at_any_precision() {
    let style =
        json!({ "stroke": "#00f", "stroke-width": 9, "marker-color": "00ff00", "marker-size": "large" });
    let square = json!([[[500, 500], [2500, 500], [2500, 2500], [500, 2500], [500, 500]]]);
    let mut scene = scene_with(&[
        feature("Polygon", square, style.clone()),
        feature("Point", json!([1500, 1500]), style),
    ]);
    (scene.camera.projection, scene.imagery) =
        (Projection::Grid, Overlay::from_rgb(&[200, 0, 0], 1, None).ok());
    for precision in [Precision::Eight, Precision::Sixteen, Precision::Linear] {
        scene.precision = precision;
        let picture = render(&plain(), &scene);
        let blue = pixels_where(&picture, |rgb| rgb == [0, 0, 255]);
        assert_eq!(blue.iter().filter(|pixel| pixel.y == 100.5).count(), 2 * 9, "{precision:?}");
        assert!(centroid(&blue).abs_diff_eq(DVec2::splat(150.5), 0.1), "{}", centroid(&blue));
        assert!(pixels_where(&picture, |rgb| rgb == [0, 255, 0]).len() > 50);
    }
}

#[test]
fn lines_end_at_the_edge_of_a_slab() {
    let mut scene = scene_with(&[line(json!([[-9000, 1500], [9000, 1500]]))]);
    (scene.camera.projection, scene.background) = (Projection::Top, Some([255; 3]));
    (scene.part.bounds, scene.width, scene.height) = (Some([1000.0, 1000.0, 2000.0, 2000.0]), 120, 120);
    let xs = Vec::from_iter(magenta_pixels(&render(&plain(), &scene)).iter().map(|pixel| pixel.x));
    assert!(xs.iter().all(|x| (7.0..113.0).contains(x)) && xs.contains(&12.5) && xs.contains(&107.5));
}

#[test]
fn a_drawing_does_not_depend_on_the_budget_and_is_not_hidden_by_the_ground_that_it_lies_on() {
    let field = Field::new(1400, 1400, 3.0, mountains(1));
    let mut scene = scene_with(&[line(json!([[100, 300], [4000, 3900]]))]);
    (scene.detail_px, scene.camera.pitch_deg) = (0.0, Some(-80.0));
    let (ample, scarce) = (field.terrain(), field.terrain());
    scarce.set_memory(MIN_MEMORY).unwrap();
    assert!(render(&ample, &scene).rgb() == render(&scarce, &scene).rgb());

    scene.detail_px = 3.0;
    let mut columns =
        Vec::from_iter(magenta_pixels(&render(&ample, &scene)).iter().map(|pixel| pixel.x as u32));
    columns.sort_unstable();
    assert!(columns.len() > 600 && columns.windows(2).all(|pair| pair[1] - pair[0] <= 1));
}

#[test]
fn notices_name_missing_glyphs_stray_features_and_what_the_projection_cannot_show() {
    let mut scene = scene_with(&[point(5.0, 5.0, "Ελ\u{200d}ьб 富"), point(9000.0, 5.0, "Far")]);
    scene.annotations.has_scale_bar = true;
    let notices = scene.notices(&plain()).unwrap();
    let expected = [
        "1 feature is outside the terrain (feature 2)",
        "1 letter has no glyph, and will show as a box (富 U+5BCC)",
        "scale bar",
    ];
    assert!(
        notices.len() == 3 && notices.iter().zip(expected).all(|(notice, part)| notice.contains(part)),
        "{notices:?}"
    );

    let error = try_render(&plain(), &scene_with(&[point(9000.0, 5.0, "Far")])).unwrap_err().to_string();
    assert!(error.contains("drawing.geojson: all its features are outside"), "{error}");
}

#[test]
fn a_font_from_a_file_supplies_its_glyphs() {
    let folder = Folder::new();
    folder.write("hack.ttf", epaint_default_fonts::HACK_REGULAR).write("notes.ttf", "not a font");
    let mut scene = NORTHWARD.aim(&scene_with(&[point(1500.0, 1000.0, "Camp ▲")]));
    let (before, lacking) = (render(&plain(), &scene), scene.notices(&plain()).unwrap());
    scene.annotations.fonts.push(Font::open(folder.join("hack.ttf")).unwrap());
    assert!(lacking.len() == 1 && scene.notices(&plain()).unwrap().is_empty());
    assert!(render(&plain(), &scene).rgb() != before.rgb());
    assert!(
        Font::open(folder.join("notes.ttf"))
            .unwrap_err()
            .to_string()
            .contains("notes.ttf: it is not a TrueType")
    );
}

#[test]
fn contours_lie_at_their_heights_with_one_width_on_any_slope() {
    // The slope doubles halfway, and level ground at exactly a contour's height must stay clean.
    let height = |at: DVec2| (0.1 * (at.x - 500.0)).max(0.0) + (0.1 * (at.x - 1800.0)).max(0.0);
    let mut scene = Scene::default();
    (scene.camera.projection, scene.colors, scene.samples) = (Projection::Grid, Colors::Plain, 1);
    let terrain = Field::new(301, 11, 10.0, height).terrain();
    let bare = render(&terrain, &scene);
    (scene.contour_interval_m, scene.contour_color) = (Some(50.0), [0; 3]);
    let row = |picture: &Picture| {
        Vec::from_iter(picture.rgb()[3 * 5 * 301..][..3 * 301].chunks(3).map(|rgb| rgb[0]))
    };
    let (bare, lined) = (row(&bare), row(&render(&terrain, &scene)));
    let darkened = Vec::from_iter((0..301).filter(|&x| x != 50 && bare[x] > lined[x] + 25));
    assert_eq!(darkened, [100, 150, 190, 215, 240, 265, 290]);
    assert!(lined[240] < lined[215] - 20, "every fifth is heavier");
}

#[test]
fn imagery_stacks_in_order() {
    let [red, blue] = [[200, 0, 0, 255], [0, 0, 200, 255]];
    let layer = |pixels: [[u8; 4]; 3]| Overlay::from_rgba(pixels.repeat(8).as_flattened(), 3, None).unwrap();
    let mut scene = Scene::default();
    (scene.camera.projection, scene.samples) = (Projection::Grid, 1);
    scene.imagery = Some(
        layer([[0; 4], [0; 4], [0, 200, 0, 255]]).over(layer([[0; 4], blue, blue]).over(layer([red; 3]))),
    );
    let picture = render(&plain(), &scene);
    let strongest =
        |x: usize| (0..3).max_by_key(|channel| picture.rgb()[3 * (150 * 301 + x) + channel]).unwrap();
    assert_eq!([30, 150, 270].map(strongest), [0, 2, 1]);
}

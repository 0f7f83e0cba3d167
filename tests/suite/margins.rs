//! Titles, scale bars, compasses, the sun's path, lenses and the metadata of panoramas.

use std::io::Cursor;

use glam::DVec2;
use ridgelight::{Exposure, Format, Picture, Projection, Scene, Settings, Terrain};

use crate::support::field::Field;
use crate::support::folder::Folder;
use crate::support::render;
use crate::support::vectors::{centroid, feature, pixels_where, save_features};

fn scene_of(keys: &[(&str, &str)]) -> Scene {
    let mut settings = Settings::default();
    [("samples", "1")].iter().chain(keys).for_each(|(key, value)| settings.set(key, value).unwrap());
    settings.validate().and_then(|()| settings.scene()).unwrap()
}

fn plain() -> Terrain {
    Field::new(401, 301, 10.0, |_| 0.0).terrain()
}

fn dark_pixels(picture: &Picture) -> Vec<DVec2> {
    pixels_where(picture, |rgb| rgb.iter().all(|&byte| byte < 110))
}

#[test]
fn a_scale_bar_has_the_length_that_it_says() {
    let picture = render(&plain(), &scene_of(&[("top", "true"), ("colors", "plain"), ("scale-bar", "true")]));
    let dark = dark_pixels(&picture);
    let bar_y = dark
        .iter()
        .map(|pixel| pixel.y)
        .max_by_key(|&y| dark.iter().filter(|pixel| pixel.y == y).count())
        .unwrap();
    let bar = Vec::from_iter(dark.iter().filter(|pixel| pixel.y == bar_y).map(|pixel| pixel.x));
    // A kilometre is 100 pixels.
    let length = bar.windows(2).take_while(|pair| pair[1] - pair[0] == 1.0).count();
    assert!((99..=101).contains(&length) && bar_y > 270.0, "{length} at {bar_y}");
}

#[test]
fn the_north_arrow_turns_with_the_picture() {
    for (bearing, expected) in [("0", DVec2::NEG_Y), ("90", DVec2::NEG_X), ("180", DVec2::Y)] {
        let keys = [
            ("orthographic", "true"),
            ("pitch", "-90"),
            ("bearing", bearing),
            ("colors", "plain"),
            ("size", "400x300"),
        ];
        let mut scene = scene_of(&keys);
        scene.annotations.has_north_arrow = true;
        let dark = dark_pixels(&render(&plain(), &scene));
        // The letter is beyond the tip, and has far less ink than the arrow.
        let farthest = dark
            .iter()
            .map(|pixel| *pixel - centroid(&dark))
            .max_by(|a, b| a.length().total_cmp(&b.length()));
        assert!(farthest.unwrap().normalize().dot(expected) > 0.95, "{bearing}");
    }
}

#[test]
fn a_title_and_a_credit_keep_to_their_corners_however_long_they_are() {
    let mut scene = scene_of(&[("top", "true"), ("colors", "plain"), ("credit", "© Survey")]);
    assert!(dark_pixels(&render(&plain(), &scene)).iter().all(|pixel| pixel.x > 300.0 && pixel.y > 260.0));
    (scene.annotations.credit, scene.annotations.title) =
        (None, Some("A very long title that must shrink to fit".to_owned()));
    let dark = dark_pixels(&render(&plain(), &scene));
    assert!(dark.len() > 300 && dark.iter().all(|pixel| (16.0..385.0).contains(&pixel.x) && pixel.y < 60.0));
}

/// Looks south from 45° north at an equinox, with 4 pixels to a degree, and exposes so that only annotations
/// show.
fn equinox_panorama(terrain: &Terrain, switch: &str) -> Picture {
    let view = [
        ("panorama", "true"),
        ("eye", "2000,1500,+2"),
        ("bearing", "180"),
        ("size", "1440x600"),
        (switch, "true"),
    ];
    let mut scene =
        scene_of(&[&view[..], &[("time", "2026-03-20T00:30+00:00"), ("location", "45N,1.85E")]].concat());
    scene.exposure = Exposure::Fixed(-20.0);
    render(terrain, &scene)
}

#[test]
fn the_sun_s_path_culminates_in_the_south_and_is_hidden_by_a_ridge() {
    let is_gold = |[red, _, blue]: [u8; 3]| red > 150 && blue < red / 2;
    let path = pixels_where(&equinox_panorama(&plain(), "sun-path"), is_gold);
    let noon = Vec::from_iter(path.iter().copied().filter(|pixel| (pixel.x - 720.0).abs() < 6.0));
    assert!(
        centroid(&noon).abs_diff_eq(DVec2::new(720.0, 300.0 - 4.0 * 45.0), 1.0) && noon.len() > 30,
        "{}",
        centroid(&noon)
    );
    assert!(
        [360.0, 1080.0].iter().all(|x| path.iter().any(|pixel| pixel.distance(DVec2::new(*x, 300.0)) < 4.0))
    );

    let valley = Field::new(401, 301, 10.0, |at| (0.5 * (at.x - 2010.0)).max(0.0)).terrain();
    let path = pixels_where(&equinox_panorama(&valley, "sun-path"), is_gold);
    assert!(path.iter().all(|pixel| pixel.x > 440.0) && path.iter().any(|pixel| pixel.x > 1070.0));
}

#[test]
fn the_compass_has_a_long_tick_at_each_named_bearing() {
    let ticks = pixels_where(&equinox_panorama(&plain(), "compass"), |rgb| rgb[0] > 100);
    let long = Vec::from_iter(ticks.iter().filter(|pixel| pixel.y == 23.5).map(|pixel| pixel.x));
    assert!(long.len() >= 24 && long.iter().all(|x| (x + 1.0) % 60.0 <= 2.0), "{long:?}");
}

#[test]
fn the_clock_shows_the_time_in_its_zone() {
    let stamp = |keys: &[(&str, &str)]| {
        let mut scene =
            scene_of(&[&[("clock", "true"), ("location", "45N,0E"), ("size", "200x100")], keys].concat());
        scene.exposure = Exposure::Fixed(-30.0);
        pixels_where(&render(&plain(), &scene), |rgb| rgb[0] > 100)
    };
    let typed = stamp(&[("time", "2026-03-20T02:30+02:00")]);
    assert!(typed.len() > 100 && typed == stamp(&[("time", "2026-03-20T00:30Z"), ("timezone", "UTC+2")]));
    assert!(typed != stamp(&[("time", "2026-03-20T00:30Z")]));
}

#[test]
fn a_focal_length_spans_36_mm_along_the_longer_side() {
    for (size, expected_deg) in [("600x400", 26.99), ("400x600", 39.60)] {
        assert!(
            (scene_of(&[("focal-length", "50mm"), ("size", size)]).camera.fov_deg - expected_deg).abs()
                < 0.01
        );
    }
}

#[test]
fn a_panorama_tells_viewers_what_part_of_the_sphere_it_has() {
    let mut scene =
        scene_of(&[("panorama", "true"), ("bearing", "250"), ("pitch", "10"), ("size", "360x100")]);
    let picture = render(&plain(), &scene);
    for format in [Format::Png, Format::Jpeg, Format::Tiff] {
        let mut file = Cursor::new(Vec::new());
        picture.write(format, &mut file).unwrap();
        assert!(format == Format::Tiff || image::load_from_memory(file.get_ref()).is_ok());
        let text = String::from_utf8_lossy(file.get_ref()).into_owned();
        let xmp = roxmltree::Document::parse(
            &text[text.find("<x:xmpmeta").unwrap()..text.find("<?xpacket end").unwrap()],
        )
        .unwrap();
        let names = ["ProjectionType", "FullPanoHeightPixels", "CroppedAreaTopPixels", "PoseHeadingDegrees"];
        let values = names.map(|name| {
            xmp.descendants().find(|node| node.tag_name().name() == name).unwrap().text().unwrap()
        });
        assert_eq!(values, ["equirectangular", "180", "30", "250.00"]);
    }
    scene.height = 180;
    assert!(render(&plain(), &scene).notices().any(|notice| notice.contains("past a pole")));
    scene.camera.projection = Projection::Perspective;
    assert_eq!(render(&plain(), &scene).notices().count(), 0);
}

#[test]
fn a_finished_scene_is_recorded_and_read_back_whole() {
    let (folder, terrain) = (Folder::new(), Terrain::sample().unwrap());
    let hut = save_features(
        &folder,
        "hut.geojson",
        &[feature("Point", [-84.25, 36.6].into(), serde_json::json!({ "name": "Hut" }))],
    );
    folder.write("a.ttf", epaint_default_fonts::HACK_REGULAR);
    let keys = [
        ("draw", hut.to_str().unwrap()),
        ("font", &folder.join("a.ttf").display().to_string()),
        ("title", "-1.50 \"it's\" $(here)\nsecond"),
        ("credit", "2026"),
        ("time", "2026-06-21T10:00"),
        ("timezone", "America/New_York"),
        ("bounds", "-84.3,36.55,-84.2,36.65"),
        ("background", "#fffff0"),
        ("wall-colour", "black"),
        ("base", "300"),
        ("contours", "200ft"),
        ("contour-color", "blue"),
        ("line-color", "red"),
        ("label-size", "11"),
        ("clock", "true"),
        ("north-arrow", "true"),
        ("focal-length", "60"),
        ("size", "240x160"),
    ];
    let scene = scene_of(&keys);
    folder.write("a.toml", scene.to_toml(&terrain, folder.join(".")));
    let again = Settings::open(folder.join("a.toml")).unwrap();
    again.validate().unwrap();
    assert!(render(&terrain, &again.scene().unwrap()).rgb() == render(&terrain, &scene).rgb());
}

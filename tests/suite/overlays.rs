//! Imagery and land cover: where they land, and how they are filtered.

use glam::{DVec2, DVec3};
use ridgelight::{Legend, Observer, Overlay, Picture, Projection, Scene, Terrain};
use tiff::encoder::colortype::{Gray8, Gray16, RGB8, RGB16};

use crate::support::field::{Field, mountains};
use crate::support::fixture::{Fixture, GEOGRAPHIC_CRS, MODEL, PROJECTED_CRS};
use crate::support::folder::Folder;
use crate::support::looks::{
    BLUE, GREEN, GREY, RED, assert_color, image_of, is_like, map_scene, pixel, plain,
};
use crate::support::{MIN_MEMORY, Shot, assert_identical, draw, exact_scene, mean, render, try_render};

const DEGREES: [(u16, u16); 2] = [(MODEL, 2), (GEOGRAPHIC_CRS, 4326)];

fn with_imagery(folder: &Folder, name: &str) -> Scene {
    let mut scene = map_scene();
    scene.imagery = Some(Overlay::imagery(folder.join(name)).unwrap());
    scene
}

fn quadrant(x: u32, y: u32, half: u32) -> [u8; 3] {
    [[RED, GREEN], [BLUE, [120, 60, 10]]][(y / half) as usize][(x / half) as usize]
}

#[track_caller]
fn assert_quadrants(picture: &Picture) {
    let (half, last) = (picture.width() / 2, picture.width() - 1);
    for (x, y) in
        [0, half - 3, half + 2, last].into_iter().flat_map(|x| [0, half - 3, half + 2, last].map(|y| (x, y)))
    {
        assert_color(picture, x, y, quadrant(x, y, half));
    }
}

/// A terrain 6 km across in UTM, centred where the central meridian, 9° east, meets the equator.
fn in_utm() -> Terrain {
    Fixture::square(60, 100.0, (500_000.0, 0.0), &[(MODEL, 1), (PROJECTED_CRS, 32632)]).open(&[50.0; 3600])
}

#[test]
fn a_plain_image_is_stretched_to_the_terrain_s_very_edges_in_every_format() {
    let (folder, image) = (Folder::new(), image_of(600, 600, |x, y| Some(quadrant(x, y, 300))));
    let rgb = image::DynamicImage::from(image).into_rgb8();
    let unplaced = Fixture { columns: 600, ..Fixture::default() };
    unplaced.write::<RGB8>(&folder.join("a.tif"), &rgb);
    unplaced.write::<RGB16>(
        &folder.join("deep.tif"),
        &rgb.iter().map(|&byte| 257 * u16::from(byte)).collect::<Vec<_>>(),
    );
    ["a.png", "a.jpg", "a.webp"].into_iter().for_each(|name| rgb.save(folder.join(name)).unwrap());
    image::DynamicImage::from(rgb).into_rgb16().save(folder.join("deep.png")).unwrap();
    for name in ["a.png", "a.jpg", "a.webp", "a.tif", "deep.png", "deep.tif"] {
        assert_quadrants(&render(&plain(40), &with_imagery(&folder, name)));
    }
}

#[test]
fn imagery_in_degrees_or_web_tiles_lands_on_a_terrain_in_utm() {
    let (folder, image) = (Folder::new(), image_of(400, 400, |x, y| Some(quadrant(x, y, 200))));
    Fixture::square(400, 0.0002, (9.0, 0.0), &DEGREES)
        .write::<RGB8>(&folder.join("a.tif"), &image::DynamicImage::from(image).into_rgb8());
    assert_quadrants(&render(&in_utm(), &with_imagery(&folder, "a.tif")));

    // At zoom 11, 9° east is 51.2 pixels into column 1075, and the equator is above row 1024.
    for (column, row) in [(1074, 1023), (1075, 1023), (1074, 1024), (1075, 1024)] {
        let tile =
            image_of(256, 256, |x, _| Some(quadrant(u32::from(column == 1075 && x >= 51), row - 1023, 1)));
        tile.save(folder.join(&format!("web/11/{column}/{row}.png"))).unwrap();
    }
    assert_quadrants(&render(&in_utm(), &with_imagery(&folder, "web")));
}

#[test]
fn a_deep_zoom_of_a_part_lies_over_the_shallow_zoom_of_the_rest() {
    let folder = Folder::new();
    [31, 32].into_iter().for_each(|row| {
        image_of(256, 256, |_, _| Some(RED)).save(folder.join(&format!("web/6/33/{row}.png"))).unwrap()
    });
    image_of(256, 256, |_, _| Some(GREEN)).save(folder.join("web/11/1075/1023.png")).unwrap();
    let picture = render(&in_utm(), &with_imagery(&folder, "web"));
    assert_color(&picture, 45, 10, GREEN);
    assert_color(&picture, 45, 50, RED);
}

#[test]
fn the_ground_shows_where_an_overlay_ends_or_has_no_data_and_imagery_lies_over_land_cover() {
    let folder = Folder::new();
    // From 100 m to 300 m each way, with a clear north-west quarter.
    image_of(20, 20, |x, y| (x >= 10 || y >= 10).then_some(RED)).save(folder.join("a.png")).unwrap();
    folder.write("a.pgw", "10\n0\n0\n-10\n105\n295\n");
    let mut scene = with_imagery(&folder, "a.png");
    let picture = render(&plain(41), &scene);
    for (x, y, color) in [(5, 5, GREY), (15, 15, GREY), (25, 15, RED), (15, 25, RED), (35, 25, GREY)] {
        assert_color(&picture, x, y, color);
    }

    let classes: Vec<_> = (0..100).map(|n| if n % 10 < 5 { 7 } else { 255 }).collect();
    Fixture { no_data: Some("255"), ..Fixture::square(10, 40.0, (200.0, 200.0), &[]) }
        .write::<Gray8>(&folder.join("cover.tif"), &classes);
    let legend = Legend::open(
        folder.write("legend.csv", "Class;Name;Colour\n7;Wood;#14c814\n255;None;#000000").join("legend.csv"),
    )
    .unwrap();
    scene.land_cover = Some(Overlay::land_cover(folder.join("cover.tif"), Some(&legend)).unwrap());
    let picture = render(&plain(41), &scene);
    for (x, y, color) in [(5, 5, GREEN), (15, 15, GREEN), (15, 25, RED), (35, 25, GREY)] {
        assert_color(&picture, x, y, color);
    }
}

#[test]
fn dim_16_bit_imagery_is_stretched_and_gdal_s_bands_and_no_data_apply() {
    let folder = Folder::new();
    let dim: Vec<u16> = (0..64 * 64)
        .flat_map(|n| if n % 64 < 32 { [255; 3] } else { RED })
        .map(|byte| 16 * u16::from(byte))
        .collect();
    image::ImageBuffer::<image::Rgb<u16>, _>::from_raw(64, 64, dim.clone())
        .unwrap()
        .save(folder.join("dim.png"))
        .unwrap();
    Fixture { columns: 64, ..Fixture::default() }.write::<RGB16>(&folder.join("dim.tif"), &dim);
    let roles = r#"<GDALMetadata><Item sample="0" role="colorinterp">Blue</Item><Item sample="2" role="colorinterp">Red</Item></GDALMetadata>"#;
    Fixture { columns: 1, metadata: Some(roles), ..Fixture::default() }
        .write::<RGB8>(&folder.join("bgr.tif"), &BLUE);
    image_of(8, 8, |_, _| Some([0; 3])).save(folder.join("void.png")).unwrap();
    folder.write(
        "void.png.aux.xml",
        r#"<PAMDataset><PAMRasterBand band="1"><NoDataValue>0</NoDataValue></PAMRasterBand></PAMDataset>"#,
    );
    image_of(8, 8, |_, _| Some(RED)).save(folder.join("masked.png")).unwrap();
    Fixture { columns: 8, ..Fixture::default() }.write::<Gray8>(&folder.join("masked.png.msk"), &[0; 64]);
    for (name, color) in
        [("dim.png", RED), ("dim.tif", RED), ("bgr.tif", RED), ("void.png", GREY), ("masked.png", GREY)]
    {
        assert_color(&render(&plain(8), &with_imagery(&folder, name)), 6, 3, color);
    }
}

#[test]
fn imagery_finer_than_the_terrain_keeps_its_detail_and_averages_in_linear_light() {
    let folder = Folder::new();
    image_of(1024, 1024, |x, y| Some([if (x + y) % 2 == 0 { 0 } else { 255 }; 3]))
        .save(folder.join("a.png"))
        .unwrap();
    let (terrain, mut scene) = (plain(16), with_imagery(&folder, "a.png"));
    scene.camera.projection = Projection::Top;
    // Half of white is 188 in sRGB, where a mean of the bytes would be 128.
    for side in [16, 100, 333] {
        (scene.width, scene.height) = (side, side);
        let picture = render(&terrain, &scene);
        assert!(picture.rgb().as_chunks().0.iter().all(|&color| is_like(color, [188; 3])), "at {side}");
    }
    (scene.part.window, scene.width, scene.height) = (Some([4, 4, 1, 1]), 64, 64);
    let picture = render(&terrain, &scene);
    assert!(pixel(&picture, 10, 10)[1] < 40 && pixel(&picture, 11, 10)[1] > 230);
}

#[test]
fn a_fine_pattern_does_not_alias_at_a_grazing_angle() {
    let folder = Folder::new();
    image_of(2048, 2048, |x, y| Some([if (x / 2 + y / 2) % 2 == 0 { 0 } else { 255 }; 3]))
        .save(folder.join("a.png"))
        .unwrap();
    let (terrain, mut scene) = (plain(100), with_imagery(&folder, "a.png"));
    (scene.camera.projection, scene.width, scene.height) = (Projection::Perspective, 64, 32);
    let [first, second] = [0.0, 0.7].map(|north| {
        let shot =
            Shot { eye: DVec3::new(500.0, north, 160.0), bearing_deg: 0.0, pitch_deg: -9.0, fov_deg: 8.0 };
        render(&terrain, &shot.aim(&scene))
    });
    let change = mean(first.rgb().iter().zip(second.rgb()).map(|(a, b)| a.abs_diff(*b).into()));
    assert!(change < 0.5, "{change}");
}

#[test]
fn classes_are_never_interpolated() {
    let folder = Folder::new();
    let classes: Vec<u16> = (0..36).map(|n| if (n % 6 + n / 6 * 2) % 5 < 2 { 1000 } else { 3000 }).collect();
    Fixture { columns: 6, ..Fixture::default() }.write::<Gray16>(&folder.join("cover.tif"), &classes);
    folder.write("legend.csv", "class,color\n1000,#c81414\n2000,#1414c8\n3000,#14c814\n");
    let mut scene = map_scene();
    scene.land_cover = Some(
        Overlay::land_cover(folder.join("cover.tif"), Legend::open(folder.join("legend.csv")).ok().as_ref())
            .unwrap(),
    );
    let picture = render(&plain(180), &scene);
    let colors: &[[u8; 3]] = picture.rgb().as_chunks().0;
    let pure = colors.iter().filter(|&&color| is_like(color, RED) || is_like(color, GREEN)).count();
    assert!(colors.iter().all(|color| color[2] < 30) && pure > colors.len() * 9 / 10, "{pure}");
}

#[test]
fn land_cover_takes_its_palette_or_else_the_legend_that_knows_its_classes() {
    let folder = Folder::new();
    let color_of = |name: &str| {
        let (mut scene, cover) =
            (map_scene(), Overlay::land_cover(folder.join(name), None).map_err(|error| error.to_string())?);
        let notices: String = cover.notices().collect();
        scene.land_cover = Some(cover);
        Ok::<_, String>((pixel(&render(&plain(8), &scene), 1, 1), notices))
    };
    for (classes, legend, color) in [
        ([10, 80], "worldcover", [0, 100, 0]),
        ([42, 11], "nlcd", [28, 99, 48]),
        ([312, 512], "corine", [0, 166, 0]),
        ([24, 7], "corine", [0, 166, 0]),
        ([1, 5], "simple", [68, 96, 58]),
    ] {
        Fixture { columns: 2, ..Fixture::default() }.write::<Gray16>(&folder.join("cover.tif"), &classes);
        let (found, notices) = color_of("cover.tif").unwrap();
        assert!(is_like(found, color) && notices.contains(legend), "{classes:?}: {found:?}, {notices}");
    }
    Fixture { columns: 2, ..Fixture::default() }.write::<Gray16>(&folder.join("cover.tif"), &[700, 800]);
    assert!(color_of("cover.tif").unwrap_err().contains("(700, 800): give --legend"));

    let mut encoder = png::Encoder::new(std::fs::File::create(folder.join("cover.png")).unwrap(), 2, 1);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_depth(png::BitDepth::Two);
    encoder.set_palette([RED, GREEN, BLUE].concat());
    encoder.write_header().unwrap().write_image_data(&[0b1001_0000]).unwrap();
    assert!(is_like(color_of("cover.png").unwrap().0, BLUE));
}

#[test]
fn an_overlay_that_misses_the_terrain_or_is_damaged_is_refused_with_the_cause() {
    let folder = Folder::new();
    Fixture::square(2, 0.5, (20.0, 40.0), &DEGREES).write::<RGB8>(&folder.join("far.tif"), &[9; 12]);
    let message = try_render(&in_utm(), &with_imagery(&folder, "far.tif")).unwrap_err().to_string();
    assert!(
        ["far.tif", "misses the terrain", "39.5N", "8.973E"].iter().all(|part| message.contains(part)),
        "{message}"
    );

    image_of(300, 300, |x, y| Some([x as u8, y as u8, (x * y) as u8])).save(folder.join("a.png")).unwrap();
    let bytes = std::fs::read(folder.join("a.png")).unwrap();
    folder
        .write("cut.png", &bytes[..bytes.len() / 2])
        .write("words.jpg", "no image")
        .write("a.gif", "GIF")
        .write("empty/readme", "");
    image::open(folder.join("a.png")).unwrap().into_rgb8().save(folder.join("a.jpg")).unwrap();
    let bytes = std::fs::read(folder.join("a.jpg")).unwrap();
    folder.write("cut.jpg", &bytes[..bytes.len() / 2]);
    assert!(
        try_render(&plain(8), &with_imagery(&folder, "cut.jpg"))
            .unwrap_err()
            .to_string()
            .contains("truncated")
    );
    assert!(
        try_render(&plain(8), &with_imagery(&folder, "far.tif"))
            .unwrap_err()
            .to_string()
            .contains("in degrees")
    );
    let message = try_render(&plain(8), &with_imagery(&folder, "cut.png")).unwrap_err().to_string();
    assert!(message.contains("cut.png") && message.contains("damaged"), "{message}");
    for (name, cause) in [
        ("words.jpg", "not an image"),
        ("a.gif", "not a TIFF, PNG"),
        ("empty", "no tiles"),
        ("absent.tif", "No such file"),
    ] {
        let message = Overlay::imagery(folder.join(name)).unwrap_err().to_string();
        assert!(message.contains(name) && (message.contains(cause) || cfg!(windows)), "{message}");
    }
}

#[test]
fn a_draped_picture_is_the_same_under_any_budget_and_from_an_observer() {
    let folder = Folder::new();
    image_of(2500, 2500, |x, y| Some([(x / 3) as u8, (y / 5) as u8, (x ^ y) as u8]))
        .save(folder.join("a.png"))
        .unwrap();
    let field = Field::new(600, 600, 10.0, mountains(2));
    let shot =
        Shot { eye: DVec3::new(300.0, 300.0, 1100.0), bearing_deg: 45.0, pitch_deg: -25.0, fov_deg: 50.0 };
    let mut scene = shot.aim(&exact_scene(640, 360));
    scene.imagery = with_imagery(&folder, "a.png").imagery;
    let (roomy, tight) = (field.terrain(), field.terrain());
    tight.set_memory(MIN_MEMORY).unwrap();
    let still = render(&roomy, &scene);
    assert_identical(&still, &render(&tight, &scene));
    let mut observer = Observer::new(&roomy);
    observer.look(&scene).and_then(|()| observer.wait()).unwrap();
    assert_identical(&still, &draw(&observer));
}

#[test]
fn imagery_lies_on_endless_terrain_far_from_its_origin() {
    let (folder, far) = (Folder::new(), DVec2::new(-3e9, 5e9));
    image_of(200, 200, |x, y| Some(quadrant(x, y, 100))).save(folder.join("a.png")).unwrap();
    folder
        .write("a.pgw", format!("10 0 0 -10 {} {}", far.x - 995.0, far.y + 995.0))
        .write("flat.toml", "relief = 0\n");
    let mut scene = with_imagery(&folder, "a.png");
    (scene.camera.projection, scene.width, scene.height) = (Projection::Top, 60, 60);
    scene.part.bounds = Some([far.x - 900.0, far.y - 900.0, far.x + 900.0, far.y + 900.0]);
    assert_quadrants(&render(&folder.open("flat.toml").unwrap(), &scene));
}

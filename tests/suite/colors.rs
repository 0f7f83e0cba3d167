//! Ramps, legends' files, natural colours and the sky's light.

use glam::DVec2;
use ridgelight::{Colors, Layer, Legend, Ramp, Scene, Sun};

use crate::support::field::{Field, mountains};
use crate::support::fixture::{Fixture, GEOGRAPHIC_CRS, MODEL};
use crate::support::folder::Folder;
use crate::support::looks::{BLUE, GREEN, RED, assert_color, map_scene, pixel};
use crate::support::render;

fn ramp(text: impl AsRef<[u8]>) -> Result<Ramp, String> {
    let folder = Folder::new();
    Ramp::open(folder.write("ramp.txt", text).join("ramp.txt")).map_err(|error| error.to_string())
}

/// Renders a map of a gentle slope whose column `x` is `x` m high.
fn mapped(ramp: Ramp) -> ridgelight::Picture {
    let mut scene = map_scene();
    scene.colors = Colors::Ramp(ramp);
    render(&Field::new(101, 3, 1000.0, |at| at.x / 1000.0).terrain(), &scene)
}

#[test]
fn a_ramp_blends_as_gdaldem_does_and_holds_its_ends() {
    let picture = mapped(ramp("nv 0 0 0 0\n80% 20 20 200\n60 20 200 20\n20 200 20 20\n").unwrap());
    for (x, color) in
        [(0, RED), (20, RED), (40, [110, 110, 20]), (60, GREEN), (70, [20, 110, 110]), (100, BLUE)]
    {
        assert_color(&picture, x, 1, color);
    }
}

#[test]
fn a_gmt_palette_is_read_in_each_of_its_spellings() {
    for text in [
        "# COLOR_MODEL = RGB\n20 200 20 20 60 20 200 20\n60 20 200 20 80 20 20 200\nB 0 0 0\nN 9 9 9",
        "20\t200/20/20\t60\t20/200/20 L\r\n60\t#14c814\t80\t20/20/200 ; high\r\n",
    ] {
        let picture = mapped(ramp(text).unwrap());
        for (x, color) in [(20, RED), (40, [110, 110, 20]), (60, GREEN), (100, BLUE)] {
            assert_color(&picture, x, 1, color);
        }
    }
    let in_hsv = mapped(ramp("# COLOR_MODEL = +HSV\n0 120 0.9 0.7843 100 120 0.9 0.7843").unwrap());
    assert_color(&in_hsv, 50, 1, GREEN);
}

#[test]
fn a_ramp_steps_where_a_height_is_given_twice_or_qgis_calls_it_discrete() {
    for text in [
        "0 200 20 20\n50.5 200 20 20\n50.5 20 200 20\n100 20 200 20",
        "100 20 200 20\n50.5 20 200 20\n50.5 200 20 20\n0 200 20 20",
        "# QGIS Generated Color Map Export File\nINTERPOLATION:DISCRETE\n50.5,200,20,20,255,<= 50\ninf,20,200,20,255,> 50",
    ] {
        let picture = mapped(ramp(text).unwrap());
        [(1, RED), (50, RED), (51, GREEN), (99, GREEN)]
            .into_iter()
            .for_each(|(x, color)| assert_color(&picture, x, 1, color));
    }
}

#[test]
fn a_ramp_is_the_same_however_it_was_saved() {
    let clean = mapped(ramp("10.5 200 20 20\n90 20 200 20\n").unwrap());
    let utf16: Vec<_> = "\u{feff}10.5\t200\t20\t20\r\n90\t20\t200\t20\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let texts = [
        "\u{feff}10.5,200,20,20\r\n90,20,200,20\r\n",
        "2026 ramp for the atlas;;;\n;;;\nHöhe;Rot;Grün;Blau\n10,5;200;20;20\n;;;\n90;20;200;20\n",
        "Elevation (m),R,G,B,Label\n10.5,200,20,20,\"Low, wet\"\n90,20,200,20,High\n",
        "color,height\r#C81414,10.5\r#14c814,90\r",
        ",10.5,\"200,20,20\"\n,90,\"rgb(20, 200, 20)\"\n",
        "id,Meters,R,G,B\n1,10.5,200,20,20\n2,90,20,200,20\n",
        "Elevation (ft),Colour\n34.448819,#c81414\n295.275591,\"rgba(20,200,20,1)\"\n",
        "Value,Class,Color\n10.5,Low,#c81414\n90,High,#14c814\n999,None,\n",
        "# low\n10.5:200:20:20\n\n  90\t20 200 20 255\n",
        "10,50;200,00;20,00;20,00\n90,00;20,00;200,00;20,00\n",
    ];
    for text in texts.map(str::as_bytes).into_iter().chain([&utf16[..]]) {
        assert!(mapped(ramp(text).unwrap()).rgb() == clean.rgb(), "{}", String::from_utf8_lossy(text));
    }
}

#[test]
fn a_malformed_ramp_or_legend_is_refused_with_its_line_and_cause() {
    for (text, cause) in [
        ("0 1 2 3\n\n100 300 0 0", "line 3: \"300 0 0\" is not a colour"),
        ("0 1 2 3\n100 gren", "line 2: \"gren\" is not a colour"),
        ("0 1 2\n100 1 2 3", "line 1: \"1 2\" is not a colour"),
        ("0 1 2 3\n100", "line 2: it has no colour"),
        ("0 1 2 3\nlOO 1 2 3", "line 2: \"lOO\" is not a height"),
        ("0;1;2;3\n#REF!;1;2;3", "line 2: \"#REF!\" is not a height"),
        ("0;1;2;3\n1,200;1;2;3", "line 2: 1,200 may be 1200 or 1.200"),
        ("0 red\n3000m green", "line 2: \"3000m\" is not a height"),
        ("min blue\n9 red", "line 1: \"min\" is not a height"),
        ("2300 bleu sky\n9 red", "line 1: \"bleu sky\" is not a colour"),
        ("0 red\nn/a blue", "line 2: \"n/a\" is not a height"),
        ("min,max,r,g,b\n0,9,1,2,3", "line 2: more than one of its columns"),
        ("2.300;0;0;255", "line 1: 2.300 may be"),
        ("0 red\n0 1 2 3 100 4 5 6", "line 2: it has two heights"),
        ("0 1 2 3 100 4 5 6\n200 red", "line 2: it is not two heights"),
        ("just words", "none of its lines"),
    ] {
        let message = ramp(text).unwrap_err();
        assert!(message.contains("ramp.txt") && message.contains(cause), "{message}");
    }
    for (text, cause) in [
        ("class,color\n1,#c81414\n2,6400", "line 3: \"6400\" is not a colour"),
        ("class,color\n1.5,#c81414", "line 2: a class is a whole number"),
        ("class,color\n1,#14c814\nwood,#c81414", "line 3: \"wood\" is not a class number"),
        ("class,color\n1,#c81414\n1,#14c814", "line 3: class 1 has another colour"),
    ] {
        let folder = Folder::new();
        let message =
            Legend::open(folder.write("legend.csv", text).join("legend.csv")).unwrap_err().to_string();
        assert!(message.contains("legend.csv") && message.contains(cause), "{message}");
    }
}

#[test]
fn every_built_in_ramp_changes_with_height() {
    for name in Ramp::names() {
        let picture = mapped(Ramp::named(&name.to_uppercase()).expect(name));
        assert_ne!(pixel(&picture, 1, 1), pixel(&picture, 99, 1), "{name}");
    }
}

#[test]
fn natural_colours_suit_the_place() {
    let at = |lon, lat, height_m: f32, set: fn(&mut Scene)| {
        let fixture = Fixture::square(8, 0.001, (lon, lat), &[(MODEL, 2), (GEOGRAPHIC_CRS, 4326)]);
        let mut scene = map_scene();
        scene.colors = Colors::Natural;
        set(&mut scene);
        pixel(&render(&fixture.open(&[height_m; 64]), &scene), 4, 4)
    };
    let is_green = |[red, green, blue]: [u8; 3]| green > red && green > blue + 30;
    let is_sand = |[red, green, blue]: [u8; 3]| red > green + 15 && green > blue + 15;
    let is_snow = |color: [u8; 3]| color.iter().all(|&channel| channel > 235);
    assert!(is_green(at(5.0, 52.0, 5.0, |_| {})), "Holland");
    assert!(is_sand(at(10.0, 25.0, 600.0, |_| {})), "the Sahara");
    assert!(is_snow(at(8.0, 46.0, 3200.0, |_| {})), "the Alps");
    assert!(!is_snow(at(-105.7, 40.3, 3200.0, |_| {})), "the Rockies");
    assert!(!is_snow(at(-68.0, -22.0, 4300.0, |_| {})), "the Altiplano");
    assert!(is_snow(at(5.0, 52.0, 5.0, |scene| scene.snow_line_m = Some(-200.0))));
    assert!(is_sand(at(5.0, 52.0, 5.0, |scene| scene.dryness = Some(1.0))));
}

/// The sky's light alone, as a share of that on open level ground.
fn sky_light(field: &Field) -> Vec<f32> {
    let mut scene = map_scene();
    (scene.sun, scene.layers) = (Sun::new(180.0, -3.0), vec![Layer::Shade]);
    let shade = |field: &Field| render(&field.terrain(), &scene).layer(Layer::Shade).unwrap().to_vec();
    let open = shade(&Field::new(4, 4, field.cell_m, |_| field.heights[0].into()))[5];
    shade(field).into_iter().map(|light| light / open).collect()
}

#[test]
fn a_street_gets_less_of_the_sky_than_a_square_and_a_square_less_than_a_roof() {
    let town =
        |at: DVec2| if (95.0..105.0).contains(&at.x) || (200.0..280.0).contains(&at.x) { 0.0 } else { 15.0 };
    let light = sky_light(&Field::new(400, 300, 1.0, town));
    let [roof, square, street] = [30, 240, 100].map(|x| light[150 * 400 + x]);
    // The sky view of a long canyon is the cosine of its rim's elevation: 0.94 and 0.32.
    assert!(
        (roof - 1.0).abs() < 0.03 && (0.65..0.95).contains(&square) && (0.2..0.5).contains(&street),
        "{roof} {square} {street}"
    );
}

#[test]
fn the_sky_s_light_has_no_seam_between_tiles() {
    let light = sky_light(&Field::new(700, 600, 3.0, |at| 0.3 * mountains(3)(at)));
    let step_at =
        |x: usize| (0..600).map(|y| (light[y * 700 + x] - light[y * 700 + x + 1]).abs()).sum::<f32>();
    for edge in [255, 256, 511, 512] {
        assert!(step_at(edge) < 1.3 * step_at(edge - 3).max(step_at(edge + 3)), "at column {edge}");
    }
}

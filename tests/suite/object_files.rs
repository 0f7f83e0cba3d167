//! Trees, stands and buildings as people save them.

use ridgelight::{MeshFormat, Scenery, Terrain};
use serde_json::json;

use crate::meshes::within;
use crate::support::fixture::{Fixture, MODEL, PROJECTED_CRS};
use crate::support::folder::{Folder, has_notice};
use crate::support::program::{ridgelight, run};
use crate::support::scenery::{Files, collection, feature, incline, rectangle, ring};

fn level() -> Terrain {
    incline(21, 30.0, 0.0)
}

/// A terrain in UTM whose centre is at 9°E, 45.153477°N.
fn in_utm() -> Terrain {
    Fixture::square(21, 30.0, (500_000.0, 5_000_000.0), &[(MODEL, 1), (PROJECTED_CRS, 32632)])
        .open(&[100.0; 441])
}

/// Every corner of every object, to the centimetre.
fn shapes(terrain: &Terrain) -> Vec<i32> {
    let mut stl = Vec::new();
    terrain.mesh(&within(1.0)).unwrap().write(MeshFormat::Stl, "a", &mut stl).unwrap();
    let numbers = stl[84..].chunks(50).flat_map(|facet| facet[12..48].as_chunks().0);
    numbers.map(|&bytes| (100.0 * f32::from_le_bytes(bytes)).round() as i32).collect()
}

#[track_caller]
fn assert_alike(a: &[i32], b: &[i32], what: &str) {
    assert!(a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.abs_diff(*b) <= 1), "{what}");
}

fn top_m(terrain: &Terrain) -> f64 {
    f64::from(shapes(terrain).into_iter().skip(2).step_by(3).max().unwrap()) / 100.0 - 100.0
}

#[test]
fn a_table_of_trees_is_the_same_however_it_was_saved() {
    let clean = shapes(
        &Files::trees("x,y,height,species,dbh\n100.5,200,15.24,spruce,25.4\n300,50,30.48,oak,\n")
            .on(&level()),
    );
    for text in [
        "X;Y;Height (m);Species;DBH [cm]\r\n100,5;200;15,24;Picea abies;25,4\r\n300;50;30,48;Quercus robur;NA\r\n",
        "\u{feff}Plot 7, surveyed in May\n\nEasting\tNorthing\tHT_ft\tSPP\tdbh_in\n\n100.5\t200\t50\tPIAB\t10\n\t\t\t\t\n300\t50\t100\tQURO\t\n",
        "id,\"species\",dbh,height,y,x\n,,mm,m,m,m\n1,\"Spruce, Norway\",254,15.24,200,100.5\n2,OAK,-,30.48,50,300\nTotal,,,,,",
        "x, y, height, species, dbh\n-, -, -, ,\n100.5, 200, 15.24, spruce, 25.4\n300, 50, 30.48, oak, ",
        "x ,y ,height ,species ,dbh \n100.5,200,15.24,spruce,25.4\n300,50,30.48,oak,",
        "x ; y ; height ; species ; dbh\n100,5 ; 200 ; 15,24 ; spruce ; 25,4\n300 ; 50 ; 30,48 ; oak ;",
        "x y h sp d\r100.5  200 15.24 Fichte 25.4\r300 50 30.48 Eiche -9999",
    ] {
        let terrain = Files::trees(text).on(&level());
        assert_alike(&shapes(&terrain), &clean, text);
        assert_eq!(terrain.notices().collect::<Vec<_>>(), Vec::from_iter(level().notices()), "{text}");
    }
}

#[test]
fn a_missing_height_comes_from_the_stated_rule() {
    let terrain = Files::trees("x,y,dbh,species\n100,100,40,pine").on(&level());
    assert!((top_m(&terrain) - (1.3 + 1.9 * 40f64.powf(0.72))).abs() < 0.01);
    assert!(has_notice(&terrain, "1 tree with no height"));
}

#[test]
fn a_table_that_is_not_in_utf_8_keeps_its_heights_and_species() {
    let (folder, mut scenery) = (Folder::new(), Scenery::default());
    scenery.trees =
        vec![folder.write("a.csv", b"x;y;Baumart;BHD;H\xf6he\n9;9;L\xe4rche;30;35").join("a.csv")];
    let clean = Files::trees("x,y,species,dbh,height\n9,9,larch,30,35").on(&level());
    assert_alike(&shapes(&level().with(&scenery).unwrap()), &shapes(&clean), "Windows-1252");
}

#[test]
fn a_roof_that_the_ground_raises_gets_a_notice() {
    for (height_m, is_raised) in [(9, true), (21, false)] {
        let building =
            Files::buildings([rectangle([100.0, 100.0, 140.0, 110.0], json!({ "height": height_m }))]);
        assert_eq!(has_notice(&building.on(&incline(21, 30.0, 0.5)), "1 building raised"), is_raised);
    }
}

#[test]
fn a_building_s_height_is_read_as_openstreetmap_has_it() {
    for (tags, height_m) in [
        (json!({ "height": 12.5 }), 12.5),
        (json!({ "Height": "12,5 m", "building:levels": 9 }), 12.5),
        (json!({ "height": "41'" }), 12.5),
        (json!({ "height": null, "building:levels": "3", "roof:levels": 1 }), 12.0),
        (json!({ "tags": { "building:levels": "5" } }), 15.0),
        (json!({ "other_tags": "\"name\"=>\"Mill\",\"height\"=>\"8\"" }), 8.0),
        (json!({ "building": "yes" }), 6.0),
    ] {
        let parts = json!([[ring([10.0, 10.0, 30.0, 30.0])], [ring([50.0, 10.0, 70.0, 30.0])]]);
        let terrain = Files::buildings([feature("MultiPolygon", parts, tags.clone())]).on(&level());
        assert!((top_m(&terrain) - height_m).abs() < 0.01, "{tags}");
        assert_eq!(has_notice(&terrain, "no height"), height_m == 6.0);
        assert_eq!(terrain.mesh(&within(1.0)).unwrap().triangles().len(), 2 + 2 * 12);
    }
}

#[test]
fn a_stand_is_the_same_in_any_units() {
    let of = |facts| shapes(&Files::stands([rectangle([0.0, 0.0, 60.0, 60.0], facts)]).on(&level()));
    let clean = of(json!({ "stems_per_ha": 247.10538, "species": "spruce 75, birch 25", "height": 15.24 }));
    for facts in [
        json!({ "stems_per_": 247.10538, "species": "spruce 75, birch 25", "mean_heigh": 15.24 }),
        json!({ "TPA": 100, "Species mix": { "spruce": 0.75, "birch": 0.25 }, "mean_height_ft": 50 }),
        json!({ "Density (stems/ha)": "247,10538", "spruce_pct": 75, "birch_pct": 25, "MeanHeight": "15.24 m" }),
    ] {
        assert_alike(&of(facts.clone()), &clean, &facts.to_string());
    }
}

#[test]
fn a_bad_row_or_feature_is_named_by_its_number() {
    let (good, bounds) = (json!({ "height": 5, "stems_per_ha": 100 }), [10.0, 10.0, 30.0, 30.0]);
    let second = |facts| [rectangle(bounds, good.clone()), rectangle(bounds, facts)];
    for (files, parts) in [
        (Files::trees("Trees\nx,y,height\n1,2,3\n\n4,5,tall"), ["trees.csv", "row 5", "tall"]),
        (Files::trees("x,y,height\n1,2,3\n4,5,812"), ["trees.csv", "row 3", "elevation"]),
        (Files::trees("x,y,height\n1,2,3,5"), ["trees.csv", "row 2", "4 columns"]),
        (Files::buildings(second(json!({ "height": "high" }))), ["buildings.geojson", "feature 2", "high"]),
        (Files::stands(second(json!({ "stems_per_ha": -3 }))), ["stands.geojson", "feature 2", "-3"]),
    ] {
        let message = files.refusal(&level());
        assert!(parts.iter().all(|part| message.contains(part)), "{message}");
    }
}

#[test]
fn objects_outside_are_counted_and_if_all_are_the_crs_is_suggested() {
    let terrain = Files::trees("lat,lon,height\n45.153477,9,20\n46,9,20\n45,10,20").on(&in_utm());
    assert!(has_notice(&terrain, "2 trees") && terrain.mesh(&within(1.0)).unwrap().tree_count() == 1);

    // The same place in Web Mercator.
    let files = Files::trees("x,y,height\n1001875.4,5645716,20");
    let message = files.refusal(&in_utm());
    assert!(message.contains("EPSG:32632") && message.contains("--objects-crs"), "{message}");
    let mut scenery = Scenery::default();
    scenery.crs = Some("EPSG:3857".to_owned());
    assert_eq!(files.try_on(&in_utm(), scenery).unwrap().mesh(&within(1.0)).unwrap().tree_count(), 1);
}

#[test]
fn a_saved_scene_keeps_its_scenery() {
    let folder = Folder::new();
    let wood = rectangle([-84.22, 36.6, -84.21, 36.61], json!({ "class": "forest" }));
    folder
        .write("a/trees.csv", "lon,lat,height\n-84.215,36.5995,40")
        .write("a/cover.geojson", collection([wood]));
    let png = |arguments: &str| {
        let run = run(&mut ridgelight(&folder.join("."), &format!("render -o out.png {arguments}")));
        assert_eq!(run.status, Some(0), "{}", run.errors);
        image::open(folder.join("out.png")).unwrap()
    };
    let saved = png(
        "--trees a/trees.csv --land-cover a/cover.geojson --woods 90 --seed 4 --blocks 3 --look-at -84.215,36.6 \
         --distance 300 --size 48x --samples 1 --save-scene a/scene.toml",
    );
    assert!(png("--scene a/scene.toml") == saved && png("--scene a/scene.toml --seed 5") != saved);
}

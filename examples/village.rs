//! Makes up a village on the built-in sample, and writes it as `buildings.geojson`, `cover.geojson` and
//! `trees.csv`. docs/gallery.md renders them.
//!
//!     cargo run --example village -- FOLDER

use std::fmt::Write;
use std::path::PathBuf;

use glam::DVec2;
use serde_json::{Value, json};

/// The village's centre, and the degrees per metre east and north there.
const MIDDLE: DVec2 = DVec2::new(-84.216, 36.6005);
const DEG_PER_M: DVec2 = DVec2::new(1.0 / 89_560.0, 1.0 / 110_970.0);

fn degrees(metres: DVec2) -> [f64; 2] {
    (MIDDLE + metres * DEG_PER_M).into()
}

/// A pseudorandom number from 0 to 1.
fn random(state: &mut u64) -> f64 {
    *state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
    (*state >> 11) as f64 / (1u64 << 53) as f64
}

fn line(properties: Value, points: impl Iterator<Item = DVec2>) -> Value {
    let geometry = json!({ "type": "LineString", "coordinates": Vec::from_iter(points.map(degrees)) });
    json!({ "type": "Feature", "properties": properties, "geometry": geometry })
}

fn polygon(properties: Value, rings: &[Vec<DVec2>]) -> Value {
    let closed = |ring: &Vec<DVec2>| Vec::from_iter(ring.iter().chain(ring.first()).copied().map(degrees));
    let geometry = json!({ "type": "Polygon", "coordinates": Vec::from_iter(rings.iter().map(closed)) });
    json!({ "type": "Feature", "properties": properties, "geometry": geometry })
}

fn rectangle(middle: DVec2, along: DVec2, size: DVec2) -> Vec<DVec2> {
    let corners = [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)];
    corners.map(|corner| middle + along.rotate(size * DVec2::from(corner))).to_vec()
}

fn blob(middle: DVec2, radius_m: f64) -> Vec<DVec2> {
    let angles = (0..60).map(|n| f64::from(n) * std::f64::consts::TAU / 60.0);
    let reach = |angle: f64| 1.0 + 0.16 * (3.0 * angle + middle.x).sin() + 0.07 * (7.0 * angle).sin();
    angles.map(|angle| middle + radius_m * reach(angle) * DVec2::from_angle(angle)).collect()
}

fn main() -> std::io::Result<()> {
    let folder = PathBuf::from(std::env::args_os().nth(1).unwrap_or(".".into()));
    let (mut buildings, mut cover, mut trees) =
        (Vec::new(), Vec::new(), "lon,lat,height,species\n".to_owned());
    let state = &mut 7;

    cover.push(polygon(
        json!({ "class": "forest" }),
        &[blob(DVec2::ZERO, 2600.0), blob(DVec2::new(20.0, -40.0), 330.0)],
    ));
    cover.push(polygon(json!({ "class": "meadow" }), &[blob(DVec2::new(20.0, -40.0), 330.0)]));
    cover.push(polygon(json!({ "class": "lake" }), &[blob(DVec2::new(95.0, -150.0), 38.0)]));
    for (color, x) in [("#c2b274", -150.0), ("#8b7355", -105.0), ("#a9b45c", -60.0)] {
        let field =
            rectangle(DVec2::new(x, -150.0 + 0.3 * x), DVec2::from_angle(0.3), DVec2::new(42.0, 110.0));
        cover.push(polygon(json!({ "class": "farmland", "color": color }), &[field]));
    }

    type Centerline = fn(f64) -> DVec2;
    let streets: [(&str, Centerline); 2] = [
        ("secondary", |m| DVec2::new(m, 0.25 * m + 22.0 * (m / 85.0).sin())),
        ("residential", |m| DVec2::new(-0.2 * m + 16.0 * (m / 60.0).sin(), m)),
    ];
    for (class, street) in streets {
        cover
            .push(line(json!({ "highway": class }), (-250..=250).map(|step| street(10.0 * f64::from(step)))));
        for (step, side) in
            (-9i32..=9).filter(|step| step.abs() > 1).flat_map(|step| [(step, -1.0), (step, 1.0)])
        {
            let metres = 20.0 * f64::from(step) + 4.0 * random(state);
            let (at, along) = (street(metres), (street(metres + 1.0) - street(metres)).normalize());
            let size = DVec2::new(9.0 + 5.0 * random(state), 7.0 + 4.0 * random(state));
            if random(state) > f64::from(step.abs()) / 16.0 {
                let levels = 1 + (random(state) * (3.2 - f64::from(step.abs()) / 5.0)) as u32;
                let house = rectangle(at + along.perp() * side * (12.0 + 3.0 * random(state)), along, size);
                buildings.push(polygon(json!({ "building": "house", "building:levels": levels }), &[house]));
            }
            let [lon, lat] = degrees(at + along.perp() * side * (27.0 + 14.0 * random(state)));
            let species = ["oak", "maple", "lime", "spruce"][(4.0 * random(state)) as usize];
            writeln!(trees, "{lon:.7},{lat:.7},{:.1},{species}", 9.0 + 12.0 * random(state))
                .expect("a string takes all");
        }
    }
    let turned = DVec2::from_angle(0.45);
    let part = |x, y, width, depth| rectangle(DVec2::new(x, y), turned, DVec2::new(width, depth));
    buildings.push(polygon(json!({ "building": "church", "height": 12 }), &[part(-25.0, 11.0, 22.0, 10.0)]));
    buildings.push(polygon(json!({ "building": "tower", "height": "28 m" }), &[part(-11.5, 17.5, 6.5, 6.5)]));
    buildings.push(polygon(
        json!({ "building": "farm", "height": 7 }),
        &[part(62.0, -52.0, 34.0, 28.0), part(62.0, -52.0, 18.0, 12.0)],
    ));

    for (name, features) in [("buildings.geojson", buildings), ("cover.geojson", cover)] {
        std::fs::write(
            folder.join(name),
            json!({ "type": "FeatureCollection", "features": features }).to_string(),
        )?;
    }
    std::fs::write(folder.join("trees.csv"), trees)
}

//! The quantized-mesh tile set, decoded by the format's rules.

use std::collections::BTreeMap;

use glam::{DVec2, DVec3};
use ridgelight::{Position, Terrain};
use serde_json::Value;

use crate::meshes::within;
use crate::support::field::{Field, mountains};
use crate::support::fixture::{Fixture, GEOGRAPHIC_CRS, MODEL, PROJECTED_CRS};
use crate::support::folder::Folder;

struct Tile {
    /// Each vertex's u, v and height in metres.
    vertices: Vec<DVec3>,
    triangles: Vec<[usize; 3]>,
    /// The vertices on the west, south, east and north edges.
    edges: [Vec<usize>; 4],
}

fn decode(bytes: &[u8]) -> Tile {
    let mut rest = &bytes[88..];
    let mut read = |size: usize| {
        rest.split_off(..size).unwrap().iter().rev().fold(0, |value, &byte| value << 8 | usize::from(byte))
    };
    let [low_m, high_m] =
        [24, 28].map(|at| f64::from(f32::from_le_bytes(*bytes[at..].first_chunk().unwrap())));
    let mut vertices = vec![DVec3::ZERO; read(4)];
    for axis in 0..3 {
        let mut value = 0;
        for vertex in &mut vertices {
            let zigzag = read(2) as i64;
            value += (zigzag >> 1) ^ -(zigzag & 1);
            vertex[axis] = if axis < 2 {
                value as f64 / 32_767.0
            } else {
                low_m + (high_m - low_m) * value as f64 / 32_767.0
            };
        }
    }
    let (mut triangles, mut highest) = (vec![[0; 3]; read(4)], 0);
    for index in triangles.as_flattened_mut() {
        let code = read(2);
        (*index, highest) = (highest - code, highest + usize::from(code == 0));
    }
    let edges = [(); 4].map(|()| (0..read(4)).map(|_| read(2)).collect());
    assert_eq!((read(1), read(4)), (1, 2 * vertices.len()));
    assert_eq!(rest.len(), 2 * vertices.len());
    Tile { vertices, triangles, edges }
}

/// Each level's tiles, which must be all that `layer.json` lists.
fn tile_set(terrain: &Terrain, error_m: f64) -> Vec<BTreeMap<[i64; 2], Tile>> {
    let folder = Folder::new();
    let tiled = terrain.write_quantized_mesh(&within(error_m), folder.join("set"), |_| {}).unwrap();
    let layer: Value =
        serde_json::from_slice(&std::fs::read(folder.join("set/layer.json")).unwrap()).unwrap();
    let level = |(level, ranges): (usize, &Value)| -> BTreeMap<_, _> {
        let indices = ranges.as_array().unwrap().iter().flat_map(|range| {
            let [west, south, east, north] =
                ["startX", "startY", "endX", "endY"].map(|key| range[key].as_i64().unwrap());
            (west..=east).flat_map(move |x| (south..=north).map(move |y| [x, y]))
        });
        indices
            .map(|[x, y]| {
                (
                    [x, y],
                    decode(&std::fs::read(folder.join(&format!("set/{level}/{x}/{y}.terrain"))).unwrap()),
                )
            })
            .collect()
    };
    let levels: Vec<_> = layer["available"].as_array().unwrap().iter().enumerate().map(level).collect();
    assert!(
        tiled.error_m <= error_m
            && tiled.tiles == levels.iter().map(BTreeMap::len).sum::<usize>()
            && levels[0].len() == 2
    );
    levels
}

#[test]
fn the_deepest_level_has_the_terrain_s_heights_and_no_level_has_cracks() {
    let heights = Field::new(120, 120, 60.0, |at| 500.0 + mountains(3)(at / 4.0)).heights;
    let terrain = Fixture::square(120, 60.0, (400_000.0, 5_100_000.0), &[(MODEL, 1), (PROJECTED_CRS, 32632)])
        .open(&heights);
    let (levels, mut surface, mut checked) = (tile_set(&terrain, 1.0), terrain.surface(), 0);
    let span_deg = 180.0 / f64::from(1 << (levels.len() - 1));
    let [utm, degrees] = ["+proj=utm +zone=32 +datum=WGS84", "+proj=longlat +datum=WGS84"]
        .map(|text| proj4rs::Proj::from_proj_string(text).unwrap());
    for (x, y) in (0..120)
        .flat_map(|x| {
            (0..120).map(move |y| (396_430.0 + 60.0 * f64::from(x), 5_096_430.0 + 60.0 * f64::from(y)))
        })
        .step_by(11)
    {
        let place =
            DVec2::from(proj4rs::adaptors::transform_xy(&utm, &degrees, x, y).unwrap()).map(f64::to_degrees);
        let in_tiles = (place + DVec2::new(180.0, 90.0)) / span_deg;
        let (tile, at) = (
            &levels.last().unwrap()[&in_tiles.as_i64vec2().to_array()],
            (in_tiles.fract() * 32_767.0).round() / 32_767.0,
        );
        let mut triangles = tile.triangles.iter().map(|triangle| triangle.map(|index| tile.vertices[index]));
        let holds = |&[a, b, c]: &[DVec3; 3]| {
            [(a, b), (b, c), (c, a)]
                .iter()
                .all(|(from, to)| (to - from).truncate().perp_dot(at - from.truncate()) >= -1e-12)
        };
        let [a, b, c] =
            triangles.find(holds).expect("a triangle that turns counter-clockwise is over each sample");
        let (normal, ground_m) =
            ((b - a).cross(c - a), surface.height_m(Position::Xy(x, y)).unwrap().unwrap());
        assert!((normal.dot(at.extend(ground_m) - a) / normal.z).abs() <= 1.001, "{x},{y}");
        checked += usize::from(![a, b, c].iter().any(|corner| corner.truncate().distance(at) < 1e-6));
    }
    assert!(checked > 100, "only {checked} samples were no vertices");

    let mut seams = 0;
    for (tiles, (&[x, y], tile)) in
        levels.iter().flat_map(|tiles| tiles.iter().map(move |tile| (tiles, tile)))
    {
        for (axis, other) in [(0, [x + 1, y]), (1, [x, y + 1])]
            .into_iter()
            .filter_map(|(axis, index)| Some((axis, tiles.get(&index)?)))
        {
            let profile = |tile: &Tile, edge: usize| -> Vec<_> {
                tile.edges[edge].iter().map(|&n| (tile.vertices[n][1 - axis], tile.vertices[n].z)).collect()
            };
            assert_eq!(profile(tile, axis + 2), profile(other, axis));
            seams += 1;
        }
    }
    assert!(seams > 1 && levels[0][&[0, 0]].vertices.len() > 500, "the roots are round");
}

#[test]
fn a_terrain_across_the_date_line_has_tiles_on_both_sides() {
    let terrain =
        Fixture::square(20, 0.05, (180.0, -17.0), &[(MODEL, 2), (GEOGRAPHIC_CRS, 4326)]).open(&[300.0; 400]);
    let levels = tile_set(&terrain, 2.0);
    let (deepest, last) = (levels.last().unwrap(), (1 << levels.len()) - 1);
    assert_eq!(deepest.keys().map(|[x, _]| *x).collect::<Vec<_>>(), [0, last]);
    assert!(deepest.values().all(|tile| tile.vertices.iter().any(|vertex| vertex.z == 300.0)));
}

#[test]
fn samples_on_a_tile_s_border_keep_the_error_and_a_global_grid_has_no_trench() {
    // Its west column and its south row are on borders of every level.
    let heights = Field::new(21, 21, 100.0, |at| 900.0 + mountains(1)(at * 9.0)).heights;
    let terrain =
        Fixture::square(21, 0.01, (0.1, 45.1), &[(MODEL, 2), (GEOGRAPHIC_CRS, 4326)]).open(&heights);
    let levels = tile_set(&terrain, 1.0);
    let (span_deg, (_, tile)) =
        (180.0 / f64::from(1 << (levels.len() - 1)), levels.last().unwrap().first_key_value().unwrap());
    let south: Vec<_> = tile.edges[1].iter().map(|&n| tile.vertices[n]).collect();
    for (column, &height_m) in (0..).zip(&heights[420..]) {
        let u = (0.01 * f64::from(column) / span_deg * 32_767.0).round() / 32_767.0;
        let &[a, b] = south.array_windows().find(|[_, b]| b.x >= u).unwrap();
        assert!(
            (a.z + (b.z - a.z) * (u - a.x) / (b.x - a.x) - f64::from(height_m)).abs() <= 1.001,
            "column {column}"
        );
    }

    let transform = Some([-180.0, 2.0, 0.0, 90.0, 0.0, -2.0]);
    let world = Fixture {
        columns: 180,
        transform,
        ..Fixture::square(2, 1.0, (0.0, 0.0), &[(MODEL, 2), (GEOGRAPHIC_CRS, 4326)])
    };
    let levels = tile_set(&world.open(&[1000.0; 180 * 90]), 2.0);
    assert!(
        levels
            .iter()
            .flat_map(BTreeMap::values)
            .flat_map(|tile| &tile.vertices)
            .all(|vertex| vertex.z == 1000.0)
    );
}

#[test]
fn a_terrain_on_the_pole_takes_few_tiles() {
    let heights = Field::new(40, 40, 500.0, |at| 2000.0 + at.x / 100.0).heights;
    let terrain = Fixture::square(40, 500.0, (0.0, 0.0), &[(MODEL, 1), (PROJECTED_CRS, 3031)]).open(&heights);
    let tiles: usize = tile_set(&terrain, 1.0).iter().map(BTreeMap::len).sum();
    // With nodes a cell apart from south to north, there would be 1,022.
    assert!(tiles < 20, "{tiles}");
}

//! The shape of meshes: their error, their holes, their tiles' edges and their solids.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use glam::{DVec2, DVec3, Vec3};
use proptest::prelude::*;
use ridgelight::{Mesh, Meshing, Terrain};

use crate::support::field::{Field, mountains};
use crate::support::fixture::{Fixture, GEOGRAPHIC_CRS, MODEL};
use crate::support::{MIN_MEMORY, seeded};

pub fn within(error_m: f64) -> Meshing {
    let mut meshing = Meshing::default();
    meshing.max_error_m = Some(error_m);
    meshing
}

pub fn corners(mesh: &Mesh) -> impl Iterator<Item = [DVec3; 3]> {
    mesh.triangles()
        .iter()
        .map(|triangle| triangle.map(|index| Vec3::from(mesh.positions()[index as usize]).as_dvec3()))
}

/// Rough ground with cells of 1 m. With `has_holes`, it has a round hole and scattered missing samples.
fn rough(columns: u32, rows: u32, seed: u32, has_holes: bool) -> Field {
    Field::new(columns, rows, 1.0, |at| {
        let is_void = at.distance(DVec2::new(f64::from(seed % 30), 9.0)) < 4.5
            || (at.x as u32 * 31 + at.y as u32 * 17 + seed).is_multiple_of(97);
        if has_holes && is_void && at.x > 1.0 { f64::NAN } else { (mountains(seed)(at * 25.0) / 4.0).round() }
    })
}

/// Checks that the meshes cover exactly the patches with data, and returns the largest error at any sample.
fn checked_error_m<'a>(field: &Field, meshes: impl Iterator<Item = &'a Mesh>) -> f64 {
    let (columns, rows) = (field.samples.x as usize, field.samples.y as usize);
    let height_m = |x: usize, y: usize| f64::from(field.heights[(rows - 1 - y) * columns + x]);
    let is_whole = |x: usize, y: usize| {
        !(height_m(x, y) + height_m(x + 1, y) + height_m(x, y + 1) + height_m(x + 1, y + 1)).is_nan()
    };
    let (mut area, mut error_m) = (0.0, 0f64);
    for [a, b, c] in meshes.flat_map(corners) {
        let normal = (b - a).cross(c - a);
        assert!(normal.z > 0.0);
        area += normal.z / 2.0;
        let (least, most) = (a.min(b).min(c).as_uvec3(), a.max(b).max(c).as_uvec3());
        let holds = |at: DVec2| {
            [(a, b), (b, c), (c, a)]
                .iter()
                .all(|(from, to)| (to - from).truncate().perp_dot(at - from.truncate()) >= 0.0)
        };
        for (x, y) in
            (least.x..=most.x).flat_map(|x| (least.y..=most.y).map(move |y| (x as usize, y as usize)))
        {
            let at = DVec2::new(x as f64, y as f64);
            assert!(!holds(at + 0.5) || is_whole(x, y), "a hole at {at} is covered");
            if holds(at) {
                error_m = error_m.max((normal.dot(at.extend(height_m(x, y)) - a) / normal.z).abs());
            }
        }
    }
    assert_eq!(
        area as usize,
        (0..columns - 1).flat_map(|x| (0..rows - 1).filter(move |&y| is_whole(x, y))).count()
    );
    error_m
}

pub fn tiles_of(terrain: &Terrain, meshing: &Meshing, side: u32) -> BTreeMap<[u32; 2], Mesh> {
    let tiles = Mutex::new(BTreeMap::new());
    let take = |index, mesh| {
        tiles.lock().unwrap().insert(index, mesh);
        Ok(())
    };
    let tiled = terrain.mesh_tiles(meshing, side, take, |_| {}).unwrap();
    assert_eq!(tiled.tiles, tiles.lock().unwrap().len());
    tiles.into_inner().unwrap()
}

/// Each edge that has no twin running the other way.
fn open_edges<'a>(meshes: impl Iterator<Item = &'a Mesh>) -> BTreeSet<[[i64; 3]; 2]> {
    let exact = |at: DVec3| (at * 65_536.0).as_i64vec3().to_array();
    let edges: BTreeSet<_> = meshes
        .flat_map(corners)
        .flat_map(|[a, b, c]| [[a, b], [b, c], [c, a]].map(|edge| edge.map(exact)))
        .collect();
    edges.iter().copied().filter(|&[from, to]| !edges.contains(&[to, from])).collect()
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn the_error_holds_at_every_sample_and_holes_stay_holes(
        columns in 2..60u32, rows in 2..40u32, seed in 0..1000u32, has_holes: bool, limit_m in prop::sample::select(vec![0.0, 0.4, 2.0, 15.0]),
    ) {
        let field = rough(columns, rows, seed, has_holes);
        let mesh = field.terrain().mesh(&within(limit_m)).unwrap();
        let error_m = checked_error_m(&field, [&mesh].into_iter());
        prop_assert!(error_m <= limit_m + 1e-4 && (error_m - mesh.error_m()).abs() < 1e-4, "{error_m} and {}", mesh.error_m());
    }

    #[test]
    fn tiles_meet_exactly_and_keep_the_error(
        columns in 2..60u32, rows in 2..40u32, seed in 0..1000u32, has_holes: bool, side in 2..25u32, limit_m in 0.0..8.0,
    ) {
        let field = rough(columns, rows, seed, has_holes);
        let (terrain, meshing) = (field.terrain(), within(limit_m));
        let tiles = tiles_of(&terrain, &meshing, side);
        prop_assert!(checked_error_m(&field, tiles.values()) <= limit_m + 1e-4);
        // A crack would lengthen the outline.
        let outline = |edges: BTreeSet<[[i64; 3]; 2]>| edges.iter().map(|[a, b]| (a[0] - b[0]).abs() + (a[1] - b[1]).abs()).sum::<i64>();
        prop_assert_eq!(outline(open_edges(tiles.values())), outline(open_edges([&terrain.mesh(&meshing).unwrap()].into_iter())));
        let mut normals = BTreeMap::new();
        for (position, normal) in tiles.values().flat_map(|mesh| mesh.positions().iter().zip(mesh.normals())) {
            prop_assert_eq!(*normals.entry(position.map(f32::to_bits)).or_insert(normal), normal);
        }
    }

    #[test]
    fn a_base_closes_it_around_the_right_volume(columns in 2..40u32, rows in 2..30u32, seed in 0..1000u32, has_holes: bool) {
        let (terrain, mut meshing) = (rough(columns, rows, seed, has_holes).terrain(), within(3.0));
        let open = terrain.mesh(&meshing).unwrap();
        let floor_m = corners(&open).flatten().map(|at| at.z).fold(f64::MAX, f64::min) - 7.0;
        let prism = |[a, b, c]: [DVec3; 3]| (b - a).cross(c - a).z / 2.0 * ((a.z + b.z + c.z) / 3.0 - floor_m);
        let expected: f64 = corners(&open).map(prism).sum();
        (meshing.base_m, meshing.starts_at_zero) = (Some(7.0), true);
        let solid = terrain.mesh(&meshing).unwrap();
        let volume: f64 = corners(&solid).map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum();
        // Separating two patches that touch at a corner cuts a sliver off one.
        let tolerance = if has_holes { 1e-3 } else { 1e-9 };
        prop_assert!(open_edges([&solid].into_iter()).is_empty() && (volume / expected - 1.0).abs() < tolerance);
        prop_assert_eq!(solid.positions().iter().map(|at| at[2]).fold(f32::MAX, f32::min), 0.0);
    }
}

#[test]
fn a_solid_has_two_triangles_on_every_edge_where_holes_touch_at_a_corner() {
    let is_void =
        |at: DVec2| [DVec2::new(3.0, 3.0), DVec2::new(5.0, 5.0), DVec2::new(7.0, 3.0)].contains(&at);
    let mut meshing = within(1.0);
    meshing.base_m = Some(2.0);
    let solid = Field::new(12, 9, 1.0, |at| if is_void(at) { f64::NAN } else { at.x })
        .terrain()
        .mesh(&meshing)
        .unwrap();
    let edges: BTreeSet<_> = corners(&solid)
        .flat_map(|[a, b, c]| [[a, b], [b, c], [c, a]].map(|edge| format!("{edge:?}")))
        .collect();
    assert!(edges.len() == 3 * solid.triangles().len() && open_edges([&solid].into_iter()).is_empty());
}

#[test]
fn a_plane_is_two_triangles_even_with_no_error_allowed() {
    for slope in [0.0, 0.25] {
        let mesh = Field::new(300, 200, 2.0, |at| 1234.5 + slope * (at.x - at.y))
            .terrain()
            .mesh(&within(0.0))
            .unwrap();
        assert_eq!((mesh.positions().len(), mesh.triangles().len()), (4, 2));
        assert!(mesh.normals().iter().all(|&normal| {
            Vec3::from(normal).abs_diff_eq(Vec3::new(-slope as f32, slope as f32, 1.0).normalize(), 1e-6)
        }));
    }
}

#[test]
fn a_vertex_limit_is_met_and_the_resulting_error_is_reported() {
    let (field, mut meshing) = (rough(80, 70, 4, false), Meshing::default());
    let errors_m = [4, 50, 900].map(|vertices| {
        meshing.max_vertices = Some(vertices);
        let mesh = field.terrain().mesh(&meshing).unwrap();
        assert!(
            mesh.positions().len() == vertices
                && (checked_error_m(&field, [&mesh].into_iter()) - mesh.error_m()).abs() < 1e-4
        );
        mesh.error_m()
    });
    assert!(errors_m.is_sorted_by(|a, b| a > b));
}

#[test]
fn a_mesh_is_in_metres_from_the_south_west_in_any_crs_or_units() {
    let far_corner = |terrain: &Terrain, meshing: &Meshing| {
        let positions: Vec<_> =
            terrain.mesh(meshing).unwrap().positions().iter().map(|&at| Vec3::from(at)).collect();
        assert!(positions.iter().any(|at| at.x == 0.0 && (at.y == 0.0 || at.z == 0.0)));
        positions.into_iter().max_by(|a, b| a.length().total_cmp(&b.length())).unwrap()
    };
    let terrain =
        Fixture::square(11, 0.001, (10.0, 60.0), &[(MODEL, 2), (GEOGRAPHIC_CRS, 4326)]).open(&[5.0; 121]);
    let mut meshing = within(1.0);
    assert!(far_corner(&terrain, &meshing).abs_diff_eq(Vec3::new(558.0, 1114.12, 5.0), 0.02));
    (meshing.scale, meshing.exaggeration, meshing.is_y_up, meshing.part.window) =
        (100.0, 2.0, true, Some([3, 2, 6, 6]));
    assert!(far_corner(&terrain, &meshing).abs_diff_eq(Vec3::new(27_900.0, 1000.0, -55_706.0), 5.0));
    meshing.fit = Some(150.0);
    assert!(far_corner(&terrain, &meshing).abs_diff_eq(Vec3::new(75.13, 2.69, -150.0), 0.02));
}

#[test]
fn a_base_too_thin_to_show_on_a_fitted_print_is_taken_in_its_units() {
    for (base, expected, has_notice) in [(3.0, 3.0, true), (500.0, 7.5, false)] {
        let (terrain, mut meshing) = (Field::new(11, 11, 1000.0, |_| 100.0).terrain(), within(1.0));
        (meshing.fit, meshing.base_m, meshing.is_y_up) = (Some(150.0), Some(base), false);
        let mesh = terrain.mesh(&meshing).unwrap();
        let heights = || mesh.positions().iter().map(|position| position[2]);
        let thickness = heights().fold(f32::MIN, f32::max) - heights().fold(f32::MAX, f32::min);
        assert!((thickness - expected).abs() < 1e-3, "{base}: {thickness}");
        assert_eq!(terrain.notices().any(|notice| notice.contains("taken as 3 units")), has_notice);
    }
}

#[test]
fn what_cannot_be_meshed_is_refused_with_the_cause() {
    let refusal = |terrain: &Terrain, set: fn(&mut Meshing)| {
        let mut meshing = within(0.0);
        set(&mut meshing);
        terrain.mesh(&meshing).unwrap_err().to_string()
    };
    let (holed, endless) = (rough(40, 30, 15, true).terrain(), Terrain::open("fractal:1").unwrap());
    assert!(refusal(&holed, |meshing| meshing.part.window = Some([3, 0, 1, 9])).contains("2 x 2"));
    assert!(refusal(&holed, |meshing| meshing.part.window = Some([14, 19, 3, 3])).contains("no data"));
    assert!(refusal(&holed, |meshing| meshing.max_vertices = Some(10)).contains("rims of its holes"));
    assert!(refusal(&holed, |meshing| meshing.max_error_m = Some(f64::NAN)).contains("largest error"));
    assert!(refusal(&endless, |_| {}).contains("--window"));
    endless.set_memory(MIN_MEMORY).unwrap();
    assert!(
        refusal(&endless, |meshing| meshing.part.window = Some([0, 0, 90_000, 90_000]))
            .contains("--tile-size")
    );
    assert!(
        refusal(&endless, |meshing| meshing.part.window = Some([-200, -200, 400, 400]))
            .contains("vertices: mesh it in tiles")
    );
}

//! Trees, buildings and blocks in meshes.

use std::collections::HashMap;

use glam::{DVec2, DVec3, Vec3};
use ridgelight::{Mesh, MeshFormat, Terrain};

use crate::mesh_files::{floats, glb_of, view_of};
use crate::meshes::{corners, tiles_of, within};
use crate::support::MIN_MEMORY;
use crate::support::field::{Field, mountains};
use crate::support::scenery::{Files, blocks, courtyard, incline, mixed_stand};

/// Also checks that the mesh is closed: each edge is used equally often in both directions.
#[track_caller]
fn closed_volume(triangles: impl Iterator<Item = [DVec3; 3]>) -> f64 {
    let (mut edges, mut volume) = (HashMap::<_, i32>::new(), 0.0);
    for [a, b, c] in triangles {
        assert!((b - a).cross(c - a) != DVec3::ZERO);
        volume += a.dot(b.cross(c)) / 6.0;
        for (from, to) in [(a, b), (b, c), (c, a)] {
            let [from, to] = [from, to].map(|at| (at + 0.0).to_array().map(f64::to_bits));
            *edges.entry((from.min(to), from.max(to))).or_default() += if from < to { 1 } else { -1 };
        }
    }
    assert!(edges.values().all(|&balance| balance == 0), "it is not closed");
    volume
}

/// An attribute of the conifers' instances, and of the broadleaves'. Y is up.
pub fn instances(mesh: &Mesh, attribute: &str) -> [Vec<Vec3>; 2] {
    let glb = glb_of(mesh);
    ["conifers", "broadleaves"].map(|name| {
        let nodes = glb.0["nodes"].as_array().unwrap().iter().filter(|node| node["name"] == name);
        let accessors = nodes.map(|node| {
            node["extensions"]["EXT_mesh_gpu_instancing"]["attributes"][attribute].as_u64().unwrap()
        });
        let numbers: Vec<_> =
            accessors.flat_map(|n| floats(view_of(&glb, &glb.0["accessors"][n as usize]))).collect();
        numbers.chunks(3).map(Vec3::from_slice).collect()
    })
}

#[test]
fn a_stand_s_trees_are_instances_that_do_not_depend_on_tiling() {
    let terrain = mixed_stand().on(&incline(21, 30.0, 0.1));
    let whole = terrain.mesh(&within(1.0)).unwrap();
    let [conifers, broadleaves] = instances(&whole, "TRANSLATION");
    assert!(
        whole.tree_count().abs_diff(2000) < 20 && conifers.len() + broadleaves.len() == whole.tree_count()
    );
    assert!(conifers.len().abs_diff(1400) < 60);
    let heights_m = instances(&whole, "SCALE").concat().into_iter().map(|scale| f64::from(scale.y));
    assert!((crate::support::mean(heights_m) - 18.0).abs() < 0.2);

    let places = |meshes: &mut dyn Iterator<Item = &Mesh>| {
        let feet = meshes.flat_map(|mesh| instances(mesh, "TRANSLATION").concat());
        let mut places: Vec<_> = feet.map(|foot| [foot.x, foot.z].map(f32::to_bits)).collect();
        places.sort_unstable();
        places
    };
    assert!(places(&mut tiles_of(&terrain, &within(1.0), 3).values()) == places(&mut [whole].iter()));
}

#[test]
fn trees_stand_on_the_mesh_and_not_on_the_original_ground() {
    let bump = Field::new(21, 21, 30.0, |at| if at == DVec2::splat(300.0) { 140.0 } else { 100.0 }).terrain();
    let terrain = Files::trees("x,y,height,crown\n300,300,20,6\n600,0,20,6").on(&bump);
    for (error_m, foot_m) in [(0.0, 140.0), (50.0, 100.0)] {
        let mut meshing = within(error_m);
        (meshing.scale, meshing.exaggeration, meshing.is_y_up) = (0.5, 3.0, true);
        let mesh = terrain.mesh(&meshing).unwrap();
        assert_eq!(
            instances(&mesh, "TRANSLATION")[0],
            [Vec3::new(150.0, 1.5 * foot_m, -150.0), Vec3::new(300.0, 150.0, 0.0)]
        );
        assert_eq!(instances(&mesh, "SCALE")[0], [Vec3::new(3.0, 30.0, 3.0); 2]);

        let mut stl = Vec::new();
        mesh.write(MeshFormat::Stl, "a", &mut stl).unwrap();
        let facets = stl[84..].chunks(50).skip(mesh.triangles().len()).map(|facet| floats(&facet[12..48]));
        let facets: Vec<_> =
            facets.map(|own| [0, 3, 6].map(|n| Vec3::from_slice(&own[n..]).as_dvec3())).collect();
        assert_eq!(
            facets.iter().flatten().map(|at| at.y).fold(0.0, f64::max),
            1.5 * f64::from(foot_m + 20.0)
        );
        assert!(closed_volume(facets.into_iter()) > 50.0);
    }
}

#[test]
fn a_building_is_a_closed_solid_from_under_the_ground_to_its_roof() {
    let mesh = courtyard().mesh(&within(1.0)).unwrap();
    let heights_m = || corners(&mesh).skip(2).flatten().map(|at| at.z);
    let (foot_m, roof_m) = (heights_m().fold(f64::MAX, f64::min), heights_m().fold(0.0, f64::max));
    assert!(foot_m < 128.0 && roof_m == 148.0);
    assert!((closed_volume(corners(&mesh).skip(2)) - 1600.0 * (roof_m - foot_m)).abs() < 0.1);
}

#[test]
fn too_many_trees_are_refused() {
    let terrain = mixed_stand().on(&incline(21, 30.0, 0.0));
    let facts = serde_json::json!({ "stems_per_ha": 3000 });
    let thicket = Files::stands([crate::support::scenery::rectangle([0.0, 0.0, 600.0, 600.0], facts)])
        .on(&incline(21, 30.0, 0.0));
    [&terrain, &thicket].into_iter().for_each(|terrain| terrain.set_memory(MIN_MEMORY).unwrap());
    assert!(terrain.mesh(&within(1.0)).is_ok());
    assert!(thicket.mesh(&within(1.0)).unwrap_err().to_string().contains("--tile-size"));
}

fn solid(terrain: &Terrain) -> Mesh {
    let mut meshing = within(0.0);
    (meshing.base_m, meshing.starts_at_zero) = (Some(2.5), true);
    terrain.mesh(&meshing).unwrap()
}

#[test]
fn level_blocks_merge_into_a_box() {
    let mesh = solid(&incline(21, 30.0, 0.0).with(&blocks(4.0)).unwrap());
    assert!(mesh.triangles().len() == 12 && closed_volume(corners(&mesh)) == 600.0 * 600.0 * 2.5);
}

#[test]
fn merged_blocks_are_closed_and_hold_each_block_once() {
    let height =
        |at: DVec2| if at.distance(DVec2::splat(200.0)) < 40.0 { f64::NAN } else { mountains(3)(at) / 3.0 };
    let ground = Field::new(41, 31, 16.0, height).terrain();
    let (terrain, mut surface) = (ground.with(&blocks(8.0)).unwrap(), ground.surface());
    let middles =
        (0..80 * 60).map(|n| ridgelight::Position::Xy(f64::from(n % 80 * 8 + 4), f64::from(n / 80 * 8 + 4)));
    let tops_m: Vec<_> = middles
        .filter_map(|at| surface.height_m(at).unwrap())
        .map(|height_m| (height_m / 8.0).round() * 8.0)
        .collect();
    let floor_m = tops_m.iter().copied().fold(f64::MAX, f64::min) - 2.5;
    let mesh = solid(&terrain);
    assert!(
        (closed_volume(corners(&mesh)) - tops_m.iter().map(|top_m| 64.0 * (top_m - floor_m)).sum::<f64>())
            .abs()
            < 0.1
    );
    assert!(tops_m.len() < 80 * 60 && mesh.triangles().len() < 2 * tops_m.len());

    let area = |mesh: &Mesh| corners(mesh).map(|[a, b, c]| (b - a).cross(c - a).length()).sum::<f64>();
    assert_eq!(
        tiles_of(&terrain, &within(0.0), 25).values().map(area).sum::<f64>(),
        area(&terrain.mesh(&within(0.0)).unwrap())
    );
}

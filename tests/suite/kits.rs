//! Block worlds that are built from a kit of glTF pieces. Positions here have glTF's axes, with Y up.

use std::collections::BTreeSet;

use glam::{Mat4, Vec3, Vec4, vec3};
use ridgelight::{Kit, Mesh, MeshFormat, Meshing, Overlay, Terrain};
use serde_json::json;

use crate::meshes::tiles_of;
use crate::support::field::Field;
use crate::support::folder::Folder;
use crate::support::program::{ridgelight, run};
use crate::support::scenery::{Files, blocks, collection, feature, rectangle};

const BLOCK_M: f32 = 10.0;
const CELLS: i32 = 30;
const REQUIRED: [&str; 12] = [
    "ground", "ramp", "cliff", "shore", "road", "bend", "junction", "crossing", "end", "river", "bridge",
    "house",
];

struct Piece {
    name: String,
    transform: Mat4,
    /// Each triangle in the world, with its colour.
    triangles: Vec<([Vec3; 3], Vec4)>,
}

/// A hill with roads over it, a river, a lake and a house.
fn village(kit: Kit) -> (Terrain, Meshing) {
    let line = |class: &str, points| feature("LineString", points, json!({ "class": class, "width": 8 }));
    let folder = Folder::new();
    let cover = collection([
        line("road", json!([[25, 155], [285, 155]])),
        line("road", json!([[165, 15], [165, 275], [245, 275]])),
        line("road", json!([[245, 155], [245, 55]])),
        line("river", json!([[55, 0], [55, 300]])),
        rectangle([80.0, 10.0, 130.0, 50.0], json!({ "natural": "water" })),
    ]);
    let (mut scenery, mut meshing) = (blocks(BLOCK_M.into()), Meshing::default());
    scenery.land_cover =
        Overlay::land_cover(folder.write("cover.geojson", cover).join("cover.geojson"), None).ok();
    (meshing.land_cover, meshing.kit) = (scenery.land_cover.clone(), Some(kit));
    let hill =
        Field::new(31, 31, 10.0, |at| 60.0 * (-at.distance_squared([220.0, 130.0].into()) / 6000.0).exp());
    let house = Files::buildings([rectangle([101.0, 161.0, 109.0, 169.0], json!({ "height": 6 }))]);
    (house.try_on(&hill.terrain(), scenery).unwrap(), meshing)
}

/// Reads a mesh back with the gltf crate, which also validates it. Returns the pieces and the number of
/// models.
fn pieces_of(mesh: &Mesh) -> (Vec<Piece>, usize) {
    let mut bytes = Vec::new();
    mesh.write(MeshFormat::Glb, "village", &mut bytes).unwrap();
    let (document, buffers, _) = gltf::import_slice(bytes).unwrap();
    let piece = |node: gltf::Node<'_>| {
        let (transform, mut triangles) = (Mat4::from_cols_array_2d(&node.transform().matrix()), Vec::new());
        for primitive in node.mesh()?.primitives() {
            let reader = primitive.reader(|buffer| Some(&buffers[buffer.index()]));
            let positions =
                Vec::from_iter(reader.read_positions()?.map(|at| transform.transform_point3(at.into())));
            let colors =
                Vec::from_iter(reader.read_colors(0).into_iter().flat_map(|all| all.into_rgba_f32()));
            let indices = Vec::from_iter(reader.read_indices()?.into_u32().map(|index| index as usize));
            triangles.extend(indices.as_chunks::<3>().0.iter().map(|corners| {
                (
                    corners.map(|index| positions[index]),
                    colors.get(corners[0]).map_or(Vec4::ONE, |&own| own.into()),
                )
            }));
        }
        Some(Piece { name: node.name()?.to_owned(), transform, triangles })
    };
    (document.nodes().filter_map(piece).collect(), document.meshes().len())
}

fn built_in_pieces() -> (Vec<Piece>, usize) {
    let (terrain, meshing) = village(Kit::built_in());
    pieces_of(&terrain.mesh(&meshing).unwrap())
}

struct Hit {
    at: Vec3,
    color: Vec4,
    is_front: bool,
}

/// The first triangle on a ray, from either side (Möller and Trumbore 1997).
fn cast(pieces: &[Piece], from: Vec3, direction: Vec3) -> Option<Hit> {
    let is_near =
        |piece: &&Piece| (piece.transform.w_axis.truncate() - from).cross(direction).length() < 20.0;
    let hits =
        pieces.iter().filter(is_near).flat_map(|piece| &piece.triangles).filter_map(|&([a, b, c], color)| {
            let (normal, swept) = ((b - a).cross(c - a), (from - a).cross(direction));
            let facing = -direction.dot(normal);
            let [u, v, t] =
                [(c - a).dot(swept), -(b - a).dot(swept), (from - a).dot(normal)].map(|sum| sum / facing);
            (u >= -1e-5 && v >= -1e-5 && u + v <= 1.00001 && t > 0.0)
                .then_some((t, Hit { at: from + t * direction, color, is_front: facing > 0.0 }))
        });
    hits.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, hit)| hit)
}

#[test]
fn every_kind_of_piece_is_used_and_its_model_is_stored_once() {
    let (pieces, models) = built_in_pieces();
    let names: BTreeSet<_> = pieces.iter().map(|piece| piece.name.as_str()).collect();
    assert!(REQUIRED.iter().all(|name| names.contains(name)) && models == names.len(), "{names:?}");
    let count = |name: &str| pieces.iter().filter(|piece| piece.name == name).count();
    assert_eq!(["crossing", "junction", "bend", "end", "bridge", "house"].map(count), [1, 1, 1, 5, 1, 1]);
}

#[test]
fn no_ray_slips_between_the_pieces() {
    let (pieces, _) = built_in_pieces();
    for n in 0..4000 {
        // These fractions spread evenly, and do not repeat.
        let [x, z, turn] =
            [0.819_173, 0.671_044, 0.549_7].map(|step: f64| (f64::from(n) * step).fract() as f32);
        let direction = Mat4::from_rotation_y(std::f32::consts::TAU * turn)
            .transform_vector3(vec3(0.4, -1.0, 0.0).normalize());
        let target = vec3(30.0 + 240.0 * x, 0.0, -30.0 - 240.0 * z);
        assert!(
            cast(&pieces, target - 200.0 * direction, direction).is_some_and(|hit| hit.is_front),
            "{target}"
        );
    }
}

#[test]
fn a_road_that_leaves_a_cell_goes_on_in_the_next_at_the_same_height() {
    let (pieces, _) = built_in_pieces();
    let ground_at = |at: Vec3| cast(&pieces, at.with_y(200.0), Vec3::NEG_Y).unwrap();
    let is_road = |hit: &Hit| hit.color.x == hit.color.y;
    let mut joints = 0;
    for (line, cell) in (1..CELLS).flat_map(|line| (0..CELLS).map(move |cell| (line, cell))) {
        for (across, along) in [(Vec3::X, Vec3::NEG_Z), (Vec3::NEG_Z, Vec3::X)] {
            // This is beside the road's centre line.
            let on_edge = BLOCK_M * (across * line as f32 + along * (cell as f32 + 0.4));
            let [before, after] = [-0.01, 0.01].map(|metres| ground_at(on_edge + metres * across));
            assert_eq!(is_road(&before), is_road(&after), "{on_edge}");
            assert!(!is_road(&before) || (before.at.y - after.at.y).abs() < 0.25, "{on_edge}");
            joints += usize::from(is_road(&before));
        }
    }
    assert_eq!(joints, 26 + 26 + 8 + 10);
}

#[test]
fn tiles_have_the_same_pieces_as_one_mesh() {
    let (terrain, meshing) = village(Kit::built_in());
    let places = |meshes: &mut dyn Iterator<Item = &Mesh>| {
        let pieces = meshes.flat_map(|mesh| pieces_of(mesh).0);
        let mut places = Vec::from_iter(pieces.map(|piece| format!("{} {:.2}", piece.name, piece.transform)));
        places.sort_unstable();
        places
    };
    let whole = places(&mut [terrain.mesh(&meshing).unwrap()].iter());
    assert!(whole.len() > 900 && places(&mut tiles_of(&terrain, &meshing, 7).values()) == whole);
}

/// Writes a kit whose pieces are all one triangle, which points north from a base 2 units wide.
fn write_kit(folder: &Folder, more: &str) {
    let corners = [[-1.0f32, 0.0, 1.0], [1.0, 0.0, 1.0], [0.0, 0.0, -1.0]];
    let model = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [-1, 0, -1], "max": [1, 0, 1] },
        ],
        "bufferViews": [{ "buffer": 0, "byteLength": 36 }],
        "buffers": [{ "uri": "model.bin", "byteLength": 36 }],
    });
    let lines = REQUIRED[..11].iter().map(|name| format!("{} = 'model.gltf'\n", name.to_uppercase()));
    folder.write("kit/model.bin", bytemuck::bytes_of(&corners)).write("kit/model.gltf", model.to_string());
    folder.write("kit/kit.toml", format!("size = 2\n[pieces]\n{}{more}", String::from_iter(lines)));
}

#[test]
fn a_folder_replaces_the_kit_with_its_own_size_and_turns() {
    let folder = Folder::new();
    write_kit(&folder, "house = { file = 'model.gltf', turn = 90 }");
    let (terrain, meshing) = village(Kit::open(folder.join("kit")).unwrap());
    let (pieces, _) = pieces_of(&terrain.mesh(&meshing).unwrap());
    assert!(pieces.iter().all(|piece| piece.triangles.len() == 1));
    // The house faces the road to its south, so a model that is turned clockwise points west.
    let house = pieces.iter().find(|piece| piece.name == "house").unwrap();
    assert!(house.triangles[0].0[2].abs_diff_eq(vec3(100.0, 10.0, -165.0), 1e-3), "{:?}", house.triangles);
}

#[test]
fn a_missing_or_broken_piece_is_an_error_that_names_it() {
    let folder = Folder::new();
    folder.write("kit/cut.glb", "glTF").write("kit/empty.gltf", r#"{ "asset": { "version": "2.0" } }"#);
    for (line, cause) in [
        ("", "no file for these pieces: house"),
        ("house = 'absent.glb'", "piece house, and cannot be opened"),
        ("house = 'cut.glb'", "piece house"),
        ("house = 'empty.gltf'", "piece house, and has no triangles"),
        ("house = 3", "line 14"),
        ("castle = 'model.gltf'", "\"castle\" is not a piece"),
    ] {
        write_kit(&folder, line);
        let done =
            run(&mut ridgelight(&folder.join("."), "mesh sample:jacksboro --blocks 900 --kit kit -o a.glb"));
        assert!(done.status == Some(1) && done.errors.contains(cause), "{line}: {}", done.errors);
    }
    assert!(!folder.join("a.glb").exists());
}

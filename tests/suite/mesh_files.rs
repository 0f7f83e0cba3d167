//! Meshes as files, read back by each format's own rules, and their colours.

use glam::{DVec2, Vec2, Vec3};
use ridgelight::{Colors, Mesh, MeshFormat, Meshing, Overlay, Ramp};
use serde_json::Value;

use crate::meshes::within;
use crate::support::field::{Field, mountains};
use crate::support::fixture::{Fixture, MODEL, PROJECTED_CRS};
use crate::support::folder::Folder;
use crate::support::looks::{GREEN, RED, image_of, is_like, map_scene, pixel};
use crate::support::program::{ridgelight, run};
use crate::support::render;

fn bytes_of(mesh: &Mesh, format: MeshFormat) -> Vec<u8> {
    let mut bytes = Vec::new();
    mesh.write(format, "a b", &mut bytes).unwrap();
    bytes
}

pub fn floats(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|&four| f32::from_le_bytes(four)).collect()
}

/// The document, and the binary chunk.
pub fn glb_of(mesh: &Mesh) -> (Value, Vec<u8>) {
    let bytes = bytes_of(mesh, MeshFormat::Glb);
    let word = |at: usize| u32::from_le_bytes(*bytes[at..].first_chunk().unwrap()) as usize;
    assert!(bytes.starts_with(b"glTF") && word(8) == bytes.len() && word(12) % 4 == 0);
    (serde_json::from_slice(&bytes[20..][..word(12)]).unwrap(), bytes[28 + word(12)..].to_vec())
}

pub fn view_of<'a>((document, binary): &'a (Value, Vec<u8>), owner: &Value) -> &'a [u8] {
    let number = |value: &Value| value.as_u64().unwrap() as usize;
    let view = &document["bufferViews"][number(&owner["bufferView"])];
    &binary[number(&view["byteOffset"])..][..number(&view["byteLength"])]
}

fn attribute<'a>(glb: &'a (Value, Vec<u8>), name: &str) -> &'a [u8] {
    view_of(
        glb,
        &glb.0["accessors"]
            [glb.0["meshes"][0]["primitives"][0]["attributes"][name].as_u64().unwrap() as usize],
    )
}

/// The header, and what follows it.
fn ply_of(mesh: &Mesh) -> (String, Vec<u8>) {
    let bytes = bytes_of(mesh, MeshFormat::Ply);
    let end = bytes.windows(11).position(|window| window == b"end_header\n").unwrap() + 11;
    (String::from_utf8(bytes[..end].to_vec()).unwrap(), bytes[end..].to_vec())
}

#[test]
fn each_format_holds_the_same_triangles_and_says_where_they_are() {
    let heights = Field::new(20, 20, 30.0, mountains(1)).heights;
    let terrain = Fixture::square(20, 30.0, (500_000.0, 5_000_000.0), &[(MODEL, 1), (PROJECTED_CRS, 32632)])
        .open(&heights);
    let mesh = terrain.mesh(&within(5.0)).unwrap();
    let (positions, triangles) = (mesh.positions(), mesh.triangles());
    let is_placed = |text: &str| text.contains("EPSG:32632") && text.contains("[499715.0,4999715.0,0.0]");

    let glb = glb_of(&mesh);
    assert_eq!(
        floats(attribute(&glb, "POSITION")),
        positions.iter().flat_map(|&[x, y, z]| [x, z, -y]).collect::<Vec<_>>()
    );
    assert_eq!(floats(attribute(&glb, "TEXCOORD_0")), mesh.uvs().as_flattened());
    assert!(is_placed(&glb.0["nodes"][0]["extras"].to_string()));

    let (header, body) = ply_of(&mesh);
    let (vertices, faces) = body.split_at(35 * positions.len());
    assert!(
        is_placed(&header) && vertices.chunks(35).zip(positions).all(|(own, at)| floats(&own[..12]) == at)
    );
    assert!(
        faces.len() == 13 * triangles.len()
            && faces
                .chunks(13)
                .zip(triangles)
                .all(|(own, triangle)| own[1..] == *triangle.map(u32::to_le_bytes).as_flattened())
    );

    let stl = bytes_of(&mesh, MeshFormat::Stl);
    assert!(is_placed(&String::from_utf8_lossy(&stl[..80])) && stl.len() == 84 + 50 * triangles.len());
    assert!(stl[84..].chunks(50).zip(triangles).all(
        |(own, triangle)| floats(&own[12..48]) == triangle.map(|n| positions[n as usize]).as_flattened()
    ));

    let obj = String::from_utf8(bytes_of(&mesh, MeshFormat::Obj)).unwrap();
    let numbers = |kind: &str| -> Vec<f32> {
        let words = obj.lines().filter_map(|line| line.strip_prefix(kind)).flat_map(str::split_whitespace);
        words.map(|word| word.split('/').next().unwrap().parse().unwrap()).collect()
    };
    assert!(is_placed(&obj) && obj.contains("mtllib a_b_") && numbers("v ") == positions.as_flattened());
    assert!(numbers("f ").iter().zip(triangles.as_flattened()).all(|(own, index)| *own as u32 == index + 1));
    let names: Vec<_> =
        mesh.companions(MeshFormat::Obj, "a b").unwrap().into_iter().map(|(name, _)| name).collect();
    assert!(names[0].ends_with("_texture.jpg") && obj.contains(&format!("mtllib {}\n", names[1])));
}

#[test]
fn a_texture_has_the_imagery_where_the_uvs_say_and_a_facet_has_one_true_colour() {
    let (folder, mut meshing) = (Folder::new(), within(4.0));
    image_of(400, 400, |x, y| Some(if x < 200 && y < 200 { RED } else { GREEN }))
        .save(folder.join("a.png"))
        .unwrap();
    meshing.imagery = Some(Overlay::imagery(folder.join("a.png")).unwrap());
    let terrain = Field::new(41, 41, 30.0, mountains(2)).terrain();
    let mesh = terrain.mesh(&meshing).unwrap();
    let glb = glb_of(&mesh);
    let texture = image::load_from_memory(view_of(&glb, &glb.0["images"][0])).unwrap().into_rgb8();
    assert_eq!(texture.width(), 390);
    for (&[x, y, _], uv) in mesh
        .positions()
        .iter()
        .zip(mesh.uvs())
        .filter(|([x, y, _], _)| (x - 600.0).abs().min((y - 600.0).abs()) > 50.0)
    {
        let color = texture[uv.map(|share| (share * 389.9) as u32).into()].0;
        assert!(is_like(color, if x < 600.0 && y > 600.0 { RED } else { GREEN }), "{x},{y}");
    }

    meshing.is_low_poly = true;
    let mesh = terrain.mesh(&meshing).unwrap();
    let (glb, (header, body)) = (glb_of(&mesh), ply_of(&mesh));
    let colors: Vec<[u8; 3]> =
        body[12 * mesh.positions().len()..].chunks(16).map(|face| *face.last_chunk().unwrap()).collect();
    assert!(
        !header.contains(" nx\n")
            && colors.contains(&RED)
            && colors.iter().all(|color| [RED, GREEN].contains(color))
    );
    assert!(
        glb.0["images"].is_null()
            && attribute(&glb, "COLOR_0").chunks(24).all(|facet| facet[..8] == facet[16..])
    );
    assert!(
        floats(attribute(&glb, "NORMAL"))
            .chunks(9)
            .all(|facet| facet[..3] == facet[6..] && Vec3::from_slice(facet).is_normalized())
    );
}

/// The image that one of the ground's material's textures uses.
fn map_of(glb: &(Value, Vec<u8>), name: &str) -> image::RgbImage {
    let number = |value: &Value| value.as_u64().unwrap() as usize;
    let texture = &glb.0["textures"][number(&glb.0["materials"][0][name]["index"])];
    image::load_from_memory(view_of(glb, &glb.0["images"][number(&texture["source"])])).unwrap().into_rgb8()
}

#[test]
fn the_normal_map_gives_two_triangles_back_the_terrain_s_normals() {
    let slopes = |at: DVec2| DVec2::new(0.3 + 0.2 * (at.x / 100.0).cos(), -0.2 + 0.25 * (at.y / 80.0).cos());
    let height = |at: DVec2| 0.3 * at.x - 0.2 * at.y + 20.0 * ((at.x / 100.0).sin() + (at.y / 80.0).sin());
    let mesh = Field::new(101, 101, 10.0, height).terrain().mesh(&within(500.0)).unwrap();
    let glb = glb_of(&mesh);
    let (map, normals, tangents) = (
        map_of(&glb, "normalTexture"),
        floats(attribute(&glb, "NORMAL")),
        floats(attribute(&glb, "TANGENT")),
    );
    assert_eq!(mesh.triangles().len(), 2);
    for (triangle, n) in mesh.triangles().iter().flat_map(|triangle| (1..9).map(move |n| (triangle, n))) {
        let weights = [0.1 * n as f32, 0.06 * (10 - n) as f32, 0.04 * (10 - n) as f32];
        let blend = |value: &dyn Fn(usize) -> Vec3| -> Vec3 {
            triangle.iter().zip(weights).map(|(&index, weight)| weight * value(index as usize)).sum()
        };
        let at = blend(&|index| mesh.positions()[index].into()).truncate().as_dvec2();
        let uv = blend(&|index| Vec2::from(mesh.uvs()[index]).extend(0.0));
        let normal = blend(&|index| Vec3::from_slice(&normals[3 * index..])).normalize();
        let tangent = blend(&|index| Vec3::from_slice(&tangents[4 * index..])).normalize();
        // This is how the glTF specification says to read the map.
        let texel = map[((uv.x * map.width() as f32) as u32, (uv.y * map.height() as f32) as u32)];
        let [x, y, z] = texel.0.map(|byte| f32::from(byte) / 127.5 - 1.0);
        let found = x * tangent + y * normal.cross(tangent) * tangents[3] + z * normal;
        let expected = Vec3::new(-slopes(at).x as f32, 1.0, slopes(at).y as f32);
        assert!(found.angle_between(expected) < 0.03, "{at}: {found} for {}", expected.normalize());
    }
}

#[test]
fn the_occlusion_map_is_dark_in_a_gorge_and_white_on_the_plain() {
    let gorge = Field::new(201, 201, 10.0, |at| (at.x - 500.0).abs().min(150.0) * 2.0).terrain();
    let map = map_of(&glb_of(&gorge.mesh(&within(1.0)).unwrap()), "occlusionTexture");
    let [bottom, plain] = [1, 3].map(|quarter| map[(quarter * map.width() / 4, map.height() / 2)][0]);
    // Between walls with a slope of 2, level ground gets 1 / sqrt(5) of the sky's light.
    assert!(bottom.abs_diff(114) < 40 && plain > 250, "{bottom} and {plain}");
}

#[test]
fn a_mesh_has_the_colours_of_a_map() {
    // A bowl, which has many a steepness at each height.
    let field = Field::new(70, 90, 30.0, |at| 900.0 + at.x * at.x / 3000.0 + at.y * at.y / 6000.0);
    let terrain = field.terrain();
    for (colors, dryness) in
        [(Colors::Natural, 0.0), (Colors::Natural, 0.8), (Colors::Ramp(Ramp::named("atlas").unwrap()), 0.0)]
    {
        let (mut meshing, mut scene) = (within(0.0), map_scene());
        (meshing.colors, meshing.dryness, scene.dryness) = (colors.clone(), Some(dryness), Some(dryness));
        scene.texture = 0.0;
        let mesh = terrain.mesh(&meshing).unwrap();
        let linear = |color: [u8; 3]| {
            Vec3::from(color.map(|byte| ((f32::from(byte) / 255.0 + 0.055) / 1.055).powf(2.4)))
        };
        // The light is divided out, by a map in plain grey. Both are dimmed, to stay clear of white.
        scene.exposure = ridgelight::Exposure::Auto(-1.2);
        let light = render(&terrain, &scene);
        scene.colors = colors;
        let (map, vertices) = (render(&terrain, &scene), ply_of(&mesh).1);
        let mut compared = 0;
        for (vertex, &[x, y, _]) in vertices.chunks(35).zip(mesh.positions()) {
            let (column, row) = ((x / 30.0) as u32, 89 - (y / 30.0) as u32);
            let expected = (linear(pixel(&map, column, row)) / linear(pixel(&light, column, row)) * 0.3
                / 0.62)
                .min(Vec3::ONE);
            if (1..69).contains(&column) && (1..89).contains(&row) && pixel(&light, column, row)[0] > 60 {
                assert!(linear(*vertex.last_chunk().unwrap()).abs_diff_eq(expected, 0.05), "{x},{y}");
                compared += 1;
            }
        }
        assert!(compared > 1000, "{compared}");
    }
}

#[test]
fn the_command_writes_one_mesh_or_a_folder_of_tiles_and_loses_nothing() {
    let folder = Folder::new();
    let mesh = |arguments: &str| {
        run(&mut ridgelight(&folder.join("."), &format!("mesh fractal:3 --window -20,-20,65,40 {arguments}")))
    };
    let expected = ridgelight::Terrain::open("fractal:3").unwrap();
    let mut meshing: Meshing = within(0.5);
    meshing.part.window = Some([-20, -20, 65, 40]);
    let expected = expected.mesh(&meshing).unwrap();
    let printed = mesh("--max-error 0.5 -o a.OBJ").printed;
    assert_eq!(
        printed,
        format!(
            "{} vertices, {} triangles, largest error {:.3} m\n",
            expected.positions().len(),
            expected.triangles().len(),
            expected.error_m()
        )
    );
    assert!(
        ["a.OBJ", "a.mtl", "a_texture.jpg", "a_normal.png", "a_occlusion.jpg"]
            .iter()
            .all(|name| folder.join(name).exists())
    );

    assert!(
        mesh("--tile-size 32 --format stl -o tiles").printed.starts_with("4 tiles")
            && folder.join("tiles/1_1.stl").exists()
    );
    for (arguments, status, cause) in [
        ("--tile-size 16 -o tiles", 1, "not empty"),
        ("--tile-size 16 -o b.glb", 2, "folder"),
        ("-o b.fbx", 2, "must end in"),
        ("-o b.glb --max-error -1", 2, "from 0"),
        ("-o globe --format quantized-mesh --base 5", 2, "real heights"),
        ("-o globe --format quantized-mesh", 1, "needs a terrain with a CRS"),
    ] {
        let run = mesh(arguments);
        assert!(run.status == Some(status) && run.errors.contains(cause), "{arguments}: {}", run.errors);
    }
    assert_eq!(
        (folder.join(".").read_dir().unwrap().count(), folder.join("tiles").read_dir().unwrap().count()),
        (6, 4)
    );
}

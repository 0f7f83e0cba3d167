//! Writes binary glTF 2.0.

use std::io::Write;

use glam::{Quat, Vec3};
use serde_json::{Value, json};

use crate::mesh::trees::{TreeInstance, TreeModel};
use crate::mesh::units::y_up;
use crate::mesh::{Mesh, bounding_box, normal_of};
use crate::output::SOFTWARE;
use crate::palette::decode_srgb;
use crate::scenery::LeafType;
use crate::{Error, Result};

/// glTF's enumerations, which have OpenGL's values.
const UNSIGNED_SHORT: u32 = 5123;
const UNSIGNED_INT: u32 = 5125;
const FLOAT: u32 = 5126;
const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;
const CLAMP_TO_EDGE: u32 = 33071;
const LINEAR: u32 = 9729;
const LINEAR_MIPMAP_LINEAR: u32 = 9987;
const INSTANCING: &str = "EXT_mesh_gpu_instancing";

/// The binary chunk, with the buffer views and accessors that describe it.
#[derive(Default)]
struct GltfBuffer {
    bytes: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
    is_y_up: bool,
}

impl GltfBuffer {
    fn view(&mut self, bytes: &[u8]) -> usize {
        self.views.push(json!({ "buffer": 0, "byteOffset": self.bytes.len(), "byteLength": bytes.len() }));
        self.bytes.extend(bytes);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        self.views.len() - 1
    }

    fn accessor(&mut self, bytes: &[u8], count: usize, kind: &str, component: u32) -> usize {
        let view = self.view(bytes);
        self.views[view]["target"] =
            json!(if kind == "SCALAR" { ELEMENT_ARRAY_BUFFER } else { ARRAY_BUFFER });
        self.accessors
            .push(json!({ "bufferView": view, "count": count, "type": kind, "componentType": component }));
        self.accessors.len() - 1
    }

    fn vec3s(&mut self, vec3s: impl Iterator<Item = Vec3>) -> usize {
        let vec3s: Vec<_> = vec3s.map(|vector| if self.is_y_up { vector } else { y_up(vector) }).collect();
        let accessor = self.accessor(
            little_endian(bytemuck::cast_slice(&vec3s)).as_flattened(),
            vec3s.len(),
            "VEC3",
            FLOAT,
        );
        let (min, max) = bounding_box(&vec3s);
        (self.accessors[accessor]["min"], self.accessors[accessor]["max"]) =
            (json!(min.to_array()), json!(max.to_array()));
        accessor
    }

    /// Adds the ground as an indexed primitive, with smooth normals and UVs.
    fn smooth_primitive(&mut self, mesh: &Mesh) -> Value {
        let indices = mesh.triangles[..mesh.ground_triangles].as_flattened();
        let count = indices.iter().max().map_or(0, |&last| last as usize + 1);
        // An index of all ones is reserved for primitive restart.
        let (size, component) = if count < 0xffff { (2, UNSIGNED_SHORT) } else { (4, UNSIGNED_INT) };
        let bytes: Vec<_> =
            indices.iter().flat_map(|index| index.to_le_bytes().into_iter().take(size)).collect();
        json!({
            "indices": self.accessor(&bytes, indices.len(), "SCALAR", component),
            "attributes": {
                "POSITION": self.vec3s(mesh.positions[..count].iter().copied()),
                "NORMAL": self.vec3s(mesh.normals[..count].iter().copied()),
                "TEXCOORD_0": self.accessor(little_endian(mesh.uvs()[..count].as_flattened()).as_flattened(), count, "VEC2", FLOAT),
            },
        })
    }

    /// Adds a flat-shaded primitive, in which each triangle has its own vertices and colour.
    fn flat_primitive(
        &mut self,
        positions: &[Vec3],
        triangles: &[[u32; 3]],
        colors: impl IntoIterator<Item = [u8; 3]>,
    ) -> Value {
        let corners = || triangles.iter().map(|triangle| triangle.map(|index| positions[index as usize]));
        let in_shorts = |[red, green, blue]: [u8; 3]| {
            decode_srgb([red, green, blue, 255])
                .to_array()
                .map(|share| ((65_535.0 * share + 0.5) as u16).to_le_bytes())
        };
        let colors: Vec<_> =
            colors.into_iter().flat_map(|color| [in_shorts(color); 3]).flatten().flatten().collect();
        let colors = self.accessor(&colors, 3 * triangles.len(), "VEC4", UNSIGNED_SHORT);
        self.accessors[colors]["normalized"] = json!(true);
        json!({
            "attributes": {
                "POSITION": self.vec3s(corners().flatten()),
                "NORMAL": self.vec3s(corners().flat_map(|corners| [normal_of(corners).unwrap_or(Vec3::Y); 3])),
                "COLOR_0": colors,
            },
        })
    }

    /// Adds an accessor for a per-instance attribute. Its buffer view must have no target.
    fn instance_attribute<const N: usize>(
        &mut self,
        trees: &[&TreeInstance],
        of: impl Fn(&TreeInstance) -> [f32; N],
    ) -> usize {
        let numbers: Vec<_> = trees.iter().flat_map(|tree| of(tree)).collect();
        let view = self.view(little_endian(&numbers).as_flattened());
        self.accessors.push(json!({ "bufferView": view, "count": trees.len(), "type": format!("VEC{N}"), "componentType": FLOAT }));
        self.accessors.len() - 1
    }

    /// Adds a tree model and its instances. Returns the primitive, and the instancing extension for its node.
    fn instanced_trees(&mut self, leaf: LeafType, trees: &[&TreeInstance]) -> (Value, Value) {
        let mut model = TreeModel::of(leaf);
        model.positions.iter_mut().filter(|_| self.is_y_up).for_each(|at| *at = y_up(*at));
        let attributes = json!({
            "TRANSLATION": self.instance_attribute(trees, |tree| y_up(tree.foot).into()),
            "ROTATION": self.instance_attribute(trees, |tree| Quat::from_rotation_y(tree.rotation_rad).to_array()),
            "SCALE": self.instance_attribute(trees, |tree| [tree.width, tree.height, tree.width]),
        });
        (
            self.flat_primitive(&model.positions, &model.triangles, model.colors),
            json!({ INSTANCING: { "attributes": attributes } }),
        )
    }
}

pub(super) fn write(mesh: &Mesh, name: &str, writer: &mut dyn Write) -> Result<()> {
    let mut buffer = GltfBuffer { is_y_up: mesh.is_y_up, ..GltfBuffer::default() };
    let extras: serde_json::Map<_, _> =
        mesh.georeference.iter().map(|(name, value)| ((*name).to_owned(), value.clone())).collect();
    let mut document = json!({
        "asset": { "version": "2.0", "generator": SOFTWARE },
        "scene": 0,
    });
    let matt = json!({ "metallicFactor": 0, "roughnessFactor": 1 });
    let mut parts = Vec::new();
    if mesh.is_low_poly() {
        parts.push((
            "facets",
            buffer.flat_primitive(&mesh.positions, &mesh.triangles, mesh.facet_colors()?),
            matt.clone(),
        ));
    } else {
        let mut textured = matt.clone();
        textured["baseColorTexture"] = json!({ "index": 0 });
        parts.push(("ground", buffer.smooth_primitive(mesh), textured));
        let flat = &mesh.triangles[mesh.ground_triangles..];
        parts.extend((!flat.is_empty()).then(|| {
            ("facets", buffer.flat_primitive(&mesh.positions, flat, mesh.flat_colors()), matt.clone())
        }));
        document["images"] = json!([{ "bufferView": buffer.view(&mesh.jpeg()?), "mimeType": "image/jpeg" }]);
        document["samplers"] = json!([{ "magFilter": LINEAR, "minFilter": LINEAR_MIPMAP_LINEAR, "wrapS": CLAMP_TO_EDGE, "wrapT": CLAMP_TO_EDGE }]);
        document["textures"] = json!([{ "source": 0, "sampler": 0 }]);
    }
    let with_material = |(n, (name, mut primitive, pbr)): (usize, (&str, Value, Value))| {
        primitive["material"] = json!(n);
        (primitive, json!({ "name": name, "pbrMetallicRoughness": pbr }))
    };
    let (primitives, mut materials): (Vec<_>, Vec<_>) =
        parts.into_iter().enumerate().map(with_material).unzip();
    let mut meshes = vec![json!({ "name": name, "primitives": primitives })];
    let mut nodes = vec![json!({ "name": name, "mesh": 0, "extras": extras })];
    for (leaf, name) in LeafType::ALL.into_iter().zip(["conifers", "broadleaves"]) {
        let trees: Vec<_> = mesh.trees.iter().filter(|tree| tree.leaf == leaf).collect();
        if !trees.is_empty() {
            let (primitive, extensions) = buffer.instanced_trees(leaf, &trees);
            let (primitive, material) = with_material((materials.len(), (name, primitive, matt.clone())));
            nodes.push(json!({ "name": name, "mesh": meshes.len(), "extensions": extensions }));
            meshes.push(json!({ "name": name, "primitives": [primitive] }));
            materials.push(material);
            document["extensionsUsed"] = json!([INSTANCING]);
        }
    }
    document["scenes"] = json!([{ "nodes": Vec::from_iter(0..nodes.len()) }]);
    (document["nodes"], document["meshes"]) = (nodes.into(), meshes.into());
    document["materials"] = materials.into();
    document["buffers"] = json!([{ "byteLength": buffer.bytes.len() }]);
    (document["bufferViews"], document["accessors"]) = (buffer.views.into(), buffer.accessors.into());

    let mut text = document.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let length = u32::try_from(28 + text.len() + buffer.bytes.len()).map_err(|_| {
        Error::TooLarge("a glTF file holds 4 GiB at most: mesh it in tiles with --tile-size".to_owned())
    })?;
    let [version, length, text_length, binary_length] =
        [2, length, text.len() as u32, buffer.bytes.len() as u32].map(u32::to_le_bytes);
    let pieces: [&[u8]; 9] =
        [b"glTF", &version, &length, &text_length, b"JSON", &text, &binary_length, b"BIN\0", &buffer.bytes];
    pieces.into_iter().try_for_each(|piece| writer.write_all(piece)).map_err(Error::Output)
}

pub(super) fn little_endian(numbers: &[f32]) -> Vec<[u8; 4]> {
    numbers.iter().map(|number| number.to_le_bytes()).collect()
}

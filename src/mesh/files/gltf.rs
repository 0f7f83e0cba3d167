//! Writes binary glTF 2.0.

use std::io::Write;

use glam::{Quat, Vec3};
use serde_json::{Value, json};

use super::gltf_buffer::GltfBuffer;
use crate::mesh::encoded_image::EncodedImage;
use crate::mesh::kit::{PieceKind, PiecePart, PlacedPieces};
use crate::mesh::trees::{TreeInstance, TreeModel};
use crate::mesh::units::y_up;
use crate::mesh::{Mesh, normal_of};
use crate::output::SOFTWARE;
use crate::scenery::LeafType;
use crate::{Error, Result};

/// glTF's enumerations, which have OpenGL's values.
const CLAMP_TO_EDGE: u32 = 33071;
const LINEAR: u32 = 9729;
const LINEAR_MIPMAP_LINEAR: u32 = 9987;
const INSTANCING: &str = "EXT_mesh_gpu_instancing";

struct Gltf {
    document: Value,
    buffer: GltfBuffer,
    /// The images so far, so that pieces which share one do not repeat it.
    images: Vec<EncodedImage>,
}

impl Gltf {
    /// Appends to one of the document's lists, and returns the item's index.
    fn push(&mut self, list: &str, item: Value) -> usize {
        match &mut self.document[list] {
            Value::Array(items) => items.push(item),
            missing => *missing = json!([item]),
        }
        self.document[list].as_array().map_or(0, |items| items.len() - 1)
    }

    /// Adds a texture, and returns the reference by which a material uses it.
    fn texture(&mut self, image: &EncodedImage, sampler: Value) -> Value {
        let source = self.images.iter().position(|known| known == image).unwrap_or_else(|| {
            self.images.push(image.clone());
            let view = self.buffer.view(&image.bytes);
            self.push("images", json!({ "bufferView": view, "mimeType": image.mime_type }))
        });
        let sampler = self.push("samplers", sampler);
        json!({ "index": self.push("textures", json!({ "source": source, "sampler": sampler })) })
    }

    /// Adds the ground as an indexed primitive, with smooth normals and its textures.
    fn ground(&mut self, mesh: &Mesh) -> Result<Value> {
        let sampler = json!({
            "magFilter": LINEAR, "minFilter": LINEAR_MIPMAP_LINEAR, "wrapS": CLAMP_TO_EDGE, "wrapT": CLAMP_TO_EDGE,
        });
        let mut material = matt_material("ground");
        [
            material["pbrMetallicRoughness"]["baseColorTexture"],
            material["normalTexture"],
            material["occlusionTexture"],
        ] = mesh.images()?.map(|image| self.texture(&image, sampler.clone()));

        let indices = mesh.triangles[..mesh.ground_triangles].as_flattened();
        let count = indices.iter().max().map_or(0, |&last| last as usize + 1);
        let tangents = mesh.normals[..count].iter().map(|&normal| {
            let tangent = mesh.tangent(normal);
            mesh.with_y_up(tangent.truncate()).extend(tangent.w).to_array()
        });
        let normals = mesh.normals[..count].iter().map(|&normal| mesh.with_y_up(normal).to_array());
        Ok(json!({
            "indices": self.buffer.indices(indices),
            "attributes": {
                "POSITION": self.buffer.positions(&Vec::from_iter(mesh.positions[..count].iter().map(|&at| mesh.with_y_up(at)))),
                "NORMAL": self.buffer.floats(&Vec::from_iter(normals)),
                "TANGENT": self.buffer.floats(&Vec::from_iter(tangents)),
                "TEXCOORD_0": self.buffer.floats(&mesh.uvs()[..count]),
            },
            "material": self.push("materials", material),
        }))
    }

    /// Adds a flat-shaded primitive, in which each triangle has its own vertices and colour.
    fn facets(
        &mut self,
        name: &str,
        triangles: impl Iterator<Item = [Vec3; 3]>,
        colors: Vec<[u8; 3]>,
    ) -> Value {
        let triangles: Vec<_> = triangles.collect();
        let normals =
            triangles.iter().flat_map(|&corners| [normal_of(corners).unwrap_or(Vec3::Y).to_array(); 3]);
        json!({
            "attributes": {
                "POSITION": self.buffer.positions(triangles.as_flattened()),
                "NORMAL": self.buffer.floats(&Vec::from_iter(normals)),
                "COLOR_0": self.buffer.colors(colors.into_iter().flat_map(|color| [color; 3])),
            },
            "material": self.push("materials", matt_material(name)),
        })
    }

    /// Adds the ground, the base, the blocks and the buildings as one mesh, and returns its index.
    fn surface(&mut self, mesh: &Mesh, name: &str) -> Result<usize> {
        let (mut primitives, colors) = match mesh.is_low_poly() {
            true => (Vec::new(), mesh.facet_colors()?),
            false => (vec![self.ground(mesh)?], mesh.flat_colors().collect()),
        };
        if !colors.is_empty() {
            let flat = mesh.triangles[mesh.triangles.len() - colors.len()..].iter();
            let corners =
                flat.map(|triangle| triangle.map(|index| mesh.with_y_up(mesh.positions[index as usize])));
            primitives.push(self.facets("facets", corners, colors));
        }
        Ok(self.push("meshes", json!({ "name": name, "primitives": primitives })))
    }

    /// Adds a tree model, and a node with its instances. Returns the node's index.
    fn trees(&mut self, name: &str, leaf: LeafType, trees: &[&TreeInstance]) -> usize {
        let TreeModel { positions, triangles, colors } = TreeModel::of(leaf);
        let corners = triangles.iter().map(|triangle| triangle.map(|index| y_up(positions[index as usize])));
        let primitive = self.facets(name, corners, colors);
        let mesh = self.push("meshes", json!({ "name": name, "primitives": [primitive] }));
        let attributes = json!({
            "TRANSLATION": self.buffer.per_instance(trees.iter().map(|tree| y_up(tree.foot).to_array())),
            "ROTATION": self.buffer.per_instance(trees.iter().map(|tree| Quat::from_rotation_y(tree.rotation_rad).to_array())),
            "SCALE": self.buffer.per_instance(trees.iter().map(|tree| [tree.width, tree.height, tree.width])),
        });
        self.document["extensionsUsed"] = json!([INSTANCING]);
        self.push(
            "nodes",
            json!({ "name": name, "mesh": mesh, "extensions": { INSTANCING: { "attributes": attributes } } }),
        )
    }

    fn piece_part(&mut self, part: &PiecePart) -> Value {
        let mut attributes = json!({ "POSITION": self.buffer.positions(&part.positions) });
        if !part.normals.is_empty() {
            attributes["NORMAL"] = self.buffer.floats(&part.normals).into();
        }
        if !part.colors.is_empty() {
            attributes["COLOR_0"] = self.buffer.floats(&part.colors).into();
        }
        let mut material = part.material.clone();
        if let Some(texture) = &part.texture {
            attributes["TEXCOORD_0"] = self.buffer.floats(&texture.uvs).into();
            material["pbrMetallicRoughness"]["baseColorTexture"] =
                self.texture(&texture.image, texture.sampler.clone());
        }
        let (indices, material) = (self.buffer.indices(&part.indices), self.push("materials", material));
        json!({ "attributes": attributes, "indices": indices, "material": material })
    }

    /// Adds a mesh for each kind of piece, and a node for each piece. Every reader of glTF shares a mesh
    /// among its nodes, and an editor can then move single pieces. Returns the nodes' indices.
    fn pieces(&mut self, pieces: &PlacedPieces) -> Vec<usize> {
        let mut nodes = Vec::new();
        for kind in
            PieceKind::ALL.into_iter().filter(|&kind| pieces.all.iter().any(|piece| piece.kind == kind))
        {
            let primitives: Vec<_> =
                pieces.kit.piece(kind).iter().map(|part| self.piece_part(part)).collect();
            let mesh = self.push("meshes", json!({ "name": kind.name(), "primitives": primitives }));
            for piece in pieces.all.iter().filter(|piece| piece.kind == kind) {
                let node = json!({
                    "name": kind.name(),
                    "mesh": mesh,
                    "translation": y_up(piece.centre).to_array(),
                    "rotation": Quat::from_rotation_y(piece.rotation_rad).to_array(),
                    "scale": piece.scale.to_array(),
                });
                nodes.push(self.push("nodes", node));
            }
        }
        nodes
    }

    fn write(mut self, writer: &mut dyn Write) -> Result<()> {
        let GltfBuffer { bytes, views, accessors } = self.buffer;
        self.document["buffers"] = json!([{ "byteLength": bytes.len() }]);
        (self.document["bufferViews"], self.document["accessors"]) = (views.into(), accessors.into());
        let mut text = self.document.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let length = u32::try_from(28 + text.len() + bytes.len()).map_err(|_| {
            Error::TooLarge("a glTF file holds 4 GiB at most: mesh it in tiles with --tile-size".to_owned())
        })?;
        let [version, length, text_length, binary_length] =
            [2, length, text.len() as u32, bytes.len() as u32].map(u32::to_le_bytes);
        let chunks: [&[u8]; 9] =
            [b"glTF", &version, &length, &text_length, b"JSON", &text, &binary_length, b"BIN\0", &bytes];
        chunks.into_iter().try_for_each(|chunk| writer.write_all(chunk)).map_err(Error::Output)
    }
}

impl Mesh {
    /// Converts one of the mesh's vectors to glTF's axes.
    fn with_y_up(&self, vector: Vec3) -> Vec3 {
        if self.is_y_up { vector } else { y_up(vector) }
    }
}

fn matt_material(name: &str) -> Value {
    json!({ "name": name, "pbrMetallicRoughness": { "metallicFactor": 0, "roughnessFactor": 1 } })
}

pub(super) fn write(mesh: &Mesh, name: &str, writer: &mut dyn Write) -> Result<()> {
    let document = json!({ "asset": { "version": "2.0", "generator": SOFTWARE }, "scene": 0 });
    let mut gltf = Gltf { document, buffer: GltfBuffer::default(), images: Vec::new() };
    let extras: serde_json::Map<_, _> =
        mesh.georeference.iter().map(|(name, value)| ((*name).to_owned(), value.clone())).collect();
    let mut roots = vec![gltf.push("nodes", json!({ "name": name, "extras": extras }))];
    match &mesh.pieces {
        Some(pieces) => gltf.document["nodes"][0]["children"] = gltf.pieces(pieces).into(),
        None => gltf.document["nodes"][0]["mesh"] = gltf.surface(mesh, name)?.into(),
    }
    for (leaf, name) in LeafType::ALL.into_iter().zip(["conifers", "broadleaves"]) {
        let trees: Vec<_> = mesh.trees.iter().filter(|tree| tree.leaf == leaf).collect();
        roots.extend((!trees.is_empty()).then(|| gltf.trees(name, leaf, &trees)));
    }
    gltf.push("scenes", json!({ "nodes": roots }));
    gltf.write(writer)
}

//! Reads the model of one piece from a glTF file, and applies its nodes' transforms.

use std::path::Path;

use glam::{Affine2, Mat4, Vec2, Vec3};
use gltf::accessor::{DataType, Dimensions};
use gltf::image::Format;
use gltf::{Accessor, Primitive, Semantic};
use image::{DynamicImage, GrayAlphaImage, GrayImage, RgbImage, RgbaImage};
use serde_json::json;

use super::{PiecePart, PieceTexture};
use crate::mesh::encoded_image::EncodedImage;

const MAX_FILE_BYTES: u64 = 64 << 20;
const MAX_NODES: usize = 10_000;
const MAX_VERTICES: usize = 1_000_000;

pub(super) struct ImportedPiece {
    pub parts: Vec<PiecePart>,
    /// Whether the file has lines, animations or textures that are not kept.
    pub is_simplified: bool,
}

struct Contents {
    buffers: Vec<gltf::buffer::Data>,
    images: Vec<gltf::image::Data>,
}

/// `transform` is applied after the file's own. The error completes a sentence about the file.
pub(super) fn read_piece(path: &Path, transform: Mat4) -> Result<ImportedPiece, String> {
    if path.metadata().map_err(|error| format!("cannot be opened: {error}"))?.len() > MAX_FILE_BYTES {
        return Err(format!("is over {} MiB, which is the limit", MAX_FILE_BYTES >> 20));
    }
    // The gltf crate panics on a few kinds of damage, such as an index past the end of a list.
    let (document, buffers, images) = std::panic::catch_unwind(|| gltf::import(path))
        .map_err(|_| "is damaged".to_owned())?
        .map_err(|error| format!("it, or a file that it names, cannot be read as glTF: {error}"))?;
    let contents = Contents { buffers, images };
    let mut piece = ImportedPiece { parts: Vec::new(), is_simplified: document.animations().len() > 0 };
    let scene = document.default_scene().or(document.scenes().next());
    let mut pending: Vec<_> =
        scene.iter().flat_map(gltf::Scene::nodes).map(|node| (node, transform)).collect();
    let mut vertices = 0;
    for _ in 0..MAX_NODES {
        let Some((node, outer)) = pending.pop() else {
            return if piece.parts.is_empty() { Err("has no triangles".to_owned()) } else { Ok(piece) };
        };
        let transform = outer * Mat4::from_cols_array_2d(&node.transform().matrix());
        pending.extend(node.children().map(|child| (child, transform)));
        for primitive in node.mesh().iter().flat_map(gltf::Mesh::primitives) {
            let (material, is_triangles) =
                (primitive.material(), primitive.mode() == gltf::mesh::Mode::Triangles);
            piece.is_simplified |= !is_triangles
                || material.normal_texture().is_some()
                || material.occlusion_texture().is_some()
                || material.emissive_texture().is_some()
                || material.pbr_metallic_roughness().metallic_roughness_texture().is_some();
            vertices += primitive.attributes().map(|(_, accessor)| accessor.count()).max().unwrap_or(0);
            if vertices > MAX_VERTICES {
                return Err(format!("has over {MAX_VERTICES} vertices, which is the limit"));
            }
            if is_triangles {
                piece.parts.push(contents.part(&primitive, transform).ok_or("its triangles are damaged")?);
            }
        }
    }
    Err(format!("has over {MAX_NODES} nodes, or nodes that contain themselves"))
}

/// Whether an accessor has a type that glTF allows for the attribute, or for indices if there is none. The
/// gltf crate takes that for granted.
fn is_readable(semantic: Option<&Semantic>, accessor: &Accessor<'_>) -> bool {
    use {DataType::*, Dimensions::*};
    let has_type = match (semantic, accessor.dimensions(), accessor.data_type()) {
        (None, Scalar, U8 | U16 | U32)
        | (Some(Semantic::Positions | Semantic::Normals), Vec3, F32)
        | (Some(Semantic::TexCoords(_)), Vec2, U8 | U16 | F32)
        | (Some(Semantic::Colors(_)), Vec3 | Vec4, U8 | U16 | F32) => true,
        (Some(Semantic::Tangents | Semantic::Joints(_) | Semantic::Weights(_)), ..) => return true,
        _ => false,
    };
    let has_room =
        accessor.view().is_some_and(|view| view.stride().is_none_or(|stride| stride >= accessor.size()));
    has_type && has_room && accessor.sparse().is_none() && (1..=3 * MAX_VERTICES).contains(&accessor.count())
}

impl Contents {
    /// Returns `None` if the primitive is damaged.
    fn part(&self, primitive: &Primitive<'_>, transform: Mat4) -> Option<PiecePart> {
        let are_attributes_readable =
            primitive.attributes().all(|(name, accessor)| is_readable(Some(&name), &accessor));
        if !are_attributes_readable
            || primitive.indices().is_some_and(|accessor| !is_readable(None, &accessor))
        {
            return None;
        }
        let reader = primitive.reader(|buffer| self.buffers.get(buffer.index()).map(|data| &data[..]));
        let positions: Vec<_> =
            reader.read_positions()?.map(|at| transform.transform_point3(at.into())).collect();
        let mut indices: Vec<_> = match primitive.indices() {
            Some(_) => reader.read_indices()?.into_u32().collect(),
            None => (0..positions.len() as u32).collect(),
        };
        if transform.determinant() < 0.0 {
            indices.reverse();
        }
        let for_normals = transform.try_inverse()?.transpose();
        let turned =
            |normal: [f32; 3]| for_normals.transform_vector3(normal.into()).normalize_or(Vec3::Y).to_array();
        let normals: Vec<_> = reader.read_normals().into_iter().flatten().map(turned).collect();
        let colors: Vec<_> =
            reader.read_colors(0).into_iter().flat_map(|colors| colors.into_rgba_f32()).collect();

        let (material, pbr) = (primitive.material(), primitive.material().pbr_metallic_roughness());
        let texture = match pbr.base_color_texture() {
            Some(info) => Some(self.texture(&info, reader.read_tex_coords(info.tex_coord())?.into_f32())?),
            None => None,
        };
        let lengths = [normals.len(), colors.len(), texture.as_ref().map_or(0, |texture| texture.uvs.len())];
        let is_whole = lengths.iter().all(|&length| length == 0 || length == positions.len())
            && indices.len() % 3 == 0
            && indices.iter().all(|&index| (index as usize) < positions.len())
            && positions.iter().all(|position| position.is_finite());
        let mut own = json!({
            "name": material.name().unwrap_or("material"),
            "doubleSided": material.double_sided(),
            "emissiveFactor": if material.emissive_texture().is_some() { [0.0; 3] } else { material.emissive_factor() },
            "alphaMode": material.alpha_mode(),
            "pbrMetallicRoughness": {
                "baseColorFactor": pbr.base_color_factor(),
                "metallicFactor": pbr.metallic_factor(),
                "roughnessFactor": pbr.roughness_factor(),
            },
        });
        material.alpha_cutoff().into_iter().for_each(|cutoff| own["alphaCutoff"] = json!(cutoff));
        is_whole.then_some(PiecePart { positions, normals, colors, indices, material: own, texture })
    }

    fn texture(
        &self,
        info: &gltf::texture::Info<'_>,
        uvs: impl Iterator<Item = [f32; 2]>,
    ) -> Option<PieceTexture> {
        let gltf::image::Data { pixels, format, width, height } =
            self.images.get(info.texture().source().index())?.clone();
        // Of 16 bits in the processor's byte order, the upper 8 are kept.
        let narrowed =
            || pixels.as_chunks().0.iter().map(|&pair| (u16::from_ne_bytes(pair) >> 8) as u8).collect();
        let image: DynamicImage = match format {
            Format::R8 => GrayImage::from_raw(width, height, pixels)?.into(),
            Format::R8G8 => GrayAlphaImage::from_raw(width, height, pixels)?.into(),
            Format::R8G8B8 => RgbImage::from_raw(width, height, pixels)?.into(),
            Format::R8G8B8A8 => RgbaImage::from_raw(width, height, pixels)?.into(),
            Format::R16 => GrayImage::from_raw(width, height, narrowed())?.into(),
            Format::R16G16 => GrayAlphaImage::from_raw(width, height, narrowed())?.into(),
            Format::R16G16B16 => RgbImage::from_raw(width, height, narrowed())?.into(),
            Format::R16G16B16A16 => RgbaImage::from_raw(width, height, narrowed())?.into(),
            Format::R32G32B32FLOAT | Format::R32G32B32A32FLOAT => return None,
        };
        let to_image = info.texture_transform().map_or(Affine2::IDENTITY, |own| {
            Affine2::from_scale_angle_translation(own.scale().into(), -own.rotation(), own.offset().into())
        });
        let own = info.texture().sampler();
        let mut sampler = json!({ "wrapS": own.wrap_s(), "wrapT": own.wrap_t() });
        own.mag_filter().into_iter().for_each(|filter| sampler["magFilter"] = json!(filter));
        own.min_filter().into_iter().for_each(|filter| sampler["minFilter"] = json!(filter));
        let uvs = uvs.map(|uv| to_image.transform_point2(Vec2::from(uv)).to_array()).collect();
        Some(PieceTexture { uvs, image: EncodedImage::png(&image).ok()?, sampler })
    }
}

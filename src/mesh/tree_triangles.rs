//! Expands a mesh's tree instances into triangles.

use std::borrow::Cow;

use glam::{Affine3A, Quat, Vec2, Vec3};

use super::Mesh;
use super::trees::{TreeInstance, TreeModel};
use super::units::y_up;
use crate::scenery::LeafType;
use crate::{Error, Result};

/// The memory of one vertex of a model and its two triangles.
const VERTEX_BYTES: usize = 80;

impl Mesh {
    /// Returns the mesh with its trees expanded into triangles, for formats that have no instancing.
    pub(super) fn with_trees_as_triangles(&self) -> Result<Cow<'_, Self>> {
        if self.trees.is_empty() {
            return Ok(Cow::Borrowed(self));
        }
        let models = LeafType::ALL.map(TreeModel::of);
        if self.trees.len() * models[0].positions.len() * VERTEX_BYTES > self.spare_bytes {
            return Err(Error::TooLarge(format!(
                "{} trees are too many as triangles: write a .glb, lower --tile-size or mesh a part, or raise --memory",
                self.trees.len()
            )));
        }
        let mut mesh = self.clone();
        let upright = |vector| if self.is_y_up { y_up(vector) } else { vector };
        for TreeInstance { leaf, foot, rotation_rad, width, height } in std::mem::take(&mut mesh.trees) {
            let (model, first) = (&models[leaf as usize], mesh.positions.len() as u32);
            let rotation = Quat::from_rotation_z(rotation_rad);
            let transform =
                Affine3A::from_scale_rotation_translation(Vec3::new(width, width, height), rotation, foot);
            mesh.positions.extend(model.positions.iter().map(|&at| upright(transform.transform_point3(at))));
            mesh.normals.extend(
                model.positions.iter().map(|&at| upright(rotation * (at - 0.4 * Vec3::Z).normalize())),
            );
            mesh.triangles
                .extend(model.triangles.iter().map(|triangle| triangle.map(|corner| first + corner)));
            mesh.face_colors.extend(&model.colors);
        }
        mesh.uvs.resize(mesh.positions.len(), Vec2::ZERO);
        Ok(Cow::Owned(mesh))
    }
}

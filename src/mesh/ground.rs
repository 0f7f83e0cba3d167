//! The ground surface of a mesh: the boundaries of its holes, and its positions, normals and UVs.

use glam::{I64Vec2, U16Vec2, Vec3};

use super::Mesh;
use super::tin::Tin;
use super::units::MeshUnits;
use crate::source::{Field, Rect};

/// The width in samples of the margin that is read around a rectangle. Hole boundaries and the normals on the
/// border depend on it.
pub(super) const APRON: i64 = 2;

/// Returns the samples of `rect` that touch both a whole patch and a hole, relative to the first sample of
/// `rect`. Patches outside `region` are ignored.
pub(super) fn hole_boundary_samples(field: &Field, rect: Rect, region: Rect) -> Vec<U16Vec2> {
    let has_holes = |near: Rect| {
        field
            .rect
            .rows_of(near)
            .any(|row| field.values[row].iter().fold(false, |any, height| any | height.is_nan()))
    };
    let is_on_boundary = |&sample: &I64Vec2| {
        let patches = Rect::square(sample - 1, 2).points().map(|cell| Rect::square(cell, 2));
        let mut kinds = patches.filter(|&patch| patch.overlap(region) == Some(patch)).map(has_holes);
        !field.values[field.rect.index(sample)].is_nan()
            && kinds.next().is_some_and(|first| kinds.any(|kind| kind != first))
    };
    let blocks =
        rect.cut_from(rect.first, 32).filter(|block| block.grown(1).overlap(region).is_some_and(has_holes));
    blocks
        .flat_map(Rect::points)
        .filter(is_on_boundary)
        .map(|sample| (sample - rect.first).as_u16vec2())
        .collect()
}

impl Mesh {
    /// Fills an empty mesh with the ground from a TIN, and adds any base.
    pub(super) fn set_ground(
        &mut self,
        Tin { vertices, mut triangles, error_m, .. }: Tin,
        units: &MeshUnits,
        has_seams: bool,
    ) {
        let (field, rect) = (&self.painter.field, self.painter.rect);
        let samples = || vertices.iter().map(|vertex| rect.first + vertex.as_i64vec2());
        let position = |sample: I64Vec2| {
            units.position(sample.as_dvec2(), field.values[field.rect.index(sample)].into())
        };
        let positions: Vec<_> = samples().map(position).collect();
        if units.is_mirrored() {
            triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        }
        let mut normals = vec![Vec3::ZERO; positions.len()];
        for triangle in &triangles {
            let [a, b, c] = triangle.map(|index| positions[index as usize]);
            triangle.iter().for_each(|&index| normals[index as usize] += (b - a).cross(c - a));
        }
        for (normal, sample) in normals.iter_mut().zip(samples()) {
            // A tile has only half the triangles around a vertex on its border. The normal there comes from
            // the samples instead, so that neighbouring tiles agree.
            if has_seams && (sample.cmpeq(rect.first) | sample.cmpeq(rect.end - 1)).any() {
                let beside = |direction: I64Vec2| {
                    Some(position(sample + direction * APRON))
                        .filter(|at| at.is_finite())
                        .unwrap_or(position(sample))
                };
                let across = (beside(I64Vec2::X) - beside(-I64Vec2::X))
                    .cross(beside(I64Vec2::Y) - beside(-I64Vec2::Y));
                *normal = across * across.z.signum();
            }
            *normal = normal.as_dvec3().normalize_or(glam::DVec3::Z).as_vec3();
        }
        self.uvs = vertices.iter().map(|vertex| vertex.as_vec2() / (rect.size() - 1).as_vec2()).collect();
        (self.ground_triangles, self.error_m) = (triangles.len(), error_m.into());
        (self.positions, self.normals, self.triangles) = (positions, normals, triangles);
        units.floor_m.into_iter().for_each(|floor_m| self.close_solid(units.z(floor_m)));
    }
}

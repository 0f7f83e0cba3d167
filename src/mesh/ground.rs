//! The triangles of smooth ground.

use glam::{I64Vec2, U16Vec2, Vec3};

use super::Mesh;
use super::region::{APRON, MeshRegion};
use super::tin::{Goal, Heights, Tin};
use super::units::Units;
use crate::source::{Field, Rect};
use crate::{Error, Result};

impl MeshRegion<'_> {
    /// The samples of `rect` that have both a whole patch and a hole beside them.
    fn rims(&self, field: &Field, rect: Rect) -> Vec<U16Vec2> {
        let all = self.cutout.samples;
        let has_holes = |near: Rect| {
            field
                .rect
                .rows_of(near)
                .any(|row| field.values[row].iter().fold(false, |any, height| any | height.is_nan()))
        };
        let is_rim = |&sample: &I64Vec2| {
            let patches = Rect::square(sample - 1, 2).points().map(|cell| Rect::square(cell, 2));
            let mut kinds = patches.filter(|&patch| patch.overlap(all) == Some(patch)).map(has_holes);
            !field.values[field.rect.index(sample)].is_nan()
                && kinds.next().is_some_and(|first| kinds.any(|kind| kind != first))
        };
        let blocks =
            rect.cut_from(rect.first, 32).filter(|block| block.grown(1).overlap(all).is_some_and(has_holes));
        blocks
            .flat_map(Rect::points)
            .filter(is_rim)
            .map(|sample| (sample - rect.first).as_u16vec2())
            .collect()
    }

    /// `None` if it needs more than `room` vertices.
    pub fn tin(&self, field: &Field, rect: Rect, has_seams: bool, room: usize) -> Result<Option<Tin>> {
        let (pins, most_vertices) = (self.rims(field, rect), self.meshing.max_vertices.unwrap_or(usize::MAX));
        if pins.len() > room {
            return Ok(None);
        }
        let heights = Heights {
            values: &field.values[field.rect.index(rect.first)..],
            stride: field.rect.size().x,
            last: (rect.size() - 1).as_u16vec2(),
        };
        let goal = Goal {
            takes_ties: self.meshing.max_vertices.is_none(),
            error_m: self.meshing.error_m(self.terrain),
            most_vertices: most_vertices.min(room),
            pins,
        };
        let tin = Tin::of_grid(heights, goal, has_seams);
        match tin.vertices.len() {
            _ if tin.is_cut_short && room < most_vertices => Ok(None),
            needed if needed > most_vertices => Err(Error::Invalid(format!(
                "the rims of its holes or its clip alone take {needed} vertices: allow more"
            ))),
            _ => Ok(Some(tin)),
        }
    }
}

impl Mesh {
    /// It is still empty.
    pub(super) fn set_ground(
        &mut self,
        Tin { vertices, mut triangles, error_m, .. }: Tin,
        units: &Units,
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
            // A tile has only half the triangles around a vertex on its border, so there the samples decide.
            if has_seams && (sample.cmpeq(rect.first) | sample.cmpeq(rect.end - 1)).any() {
                let beside = |way: I64Vec2| {
                    Some(position(sample + way * APRON))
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
        units.floor_m.into_iter().for_each(|floor_m| self.close(units.up(floor_m)));
    }
}

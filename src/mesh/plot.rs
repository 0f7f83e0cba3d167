//! A part of a terrain that is being meshed, and the mesh of any rectangle of it.

use std::sync::Arc;

use glam::{DAffine2, DMat2, DVec2, I64Vec2, U16Vec2, Vec3};
use serde_json::json;

use super::paint::{Painter, Paints};
use super::tin::{Goal, Heights, Tin, VERTEX_BYTES};
use super::{Mesh, Meshing};
use crate::budget::Budget;
use crate::source::{Field, Rect};
use crate::terrain::Cutout;
use crate::{Error, North, Result, Terrain};

/// Of the budget, for the meshes that are being made. The rest is for the terrain's tiles and its overlays'.
pub(super) const WORK_SHARE: f64 = 0.6;
/// Samples around a rectangle that its rims and its border's normals depend on.
const APRON: i64 = 2;
/// A CRS whose unit is this near to its length on the ground is taken at its word.
const NEARLY_TRUE: f64 = 0.01;

pub(super) struct Plot<'a> {
    terrain: &'a Terrain,
    meshing: &'a Meshing,
    pub cutout: Cutout,
    paints: Arc<Paints>,
    /// From a point of the grid to the mesh's units east and north.
    to_units: DAffine2,
    /// In the CRS, whose X and Y count in `unit_m`.
    origin: DVec2,
    unit_m: DVec2,
    shared_lowest_m: Option<f32>,
}

impl Terrain {
    /// Makes one mesh, which must fit in the terrain's budget of memory. It needs no GPU.
    pub fn mesh(&self, meshing: &Meshing) -> Result<Mesh> {
        let plot = Plot::new(self, meshing)?;
        let mesh = plot.mesh(plot.cutout.samples, false, self.pager.budget().part(WORK_SHARE))?;
        mesh.ok_or_else(|| Error::Invalid("that part of the terrain has no data".to_owned()))
    }
}

impl<'a> Plot<'a> {
    pub fn new(terrain: &'a Terrain, meshing: &'a Meshing) -> Result<Self> {
        meshing.validate()?;
        let (grid, cutout) = (terrain.pyramid().grid(), meshing.part.of(terrain.pyramid().grid())?);
        let (samples, size) = (cutout.samples, cutout.samples.size());
        if size.min_element() < 2 {
            return Err(Error::Invalid(format!(
                "a mesh needs at least 2 x 2 samples, not {} x {}",
                size.x, size.y
            )));
        }
        terrain.pager.keep_tiles_within(0.1);

        let on_ground =
            grid.basis(samples.centre(), North::True).inverse() * grid.transform().matrix2.inverse();
        let on_ground = DVec2::new(on_ground.x_axis.length(), on_ground.y_axis.length());
        let stated = DVec2::splat(grid.crs().map_or(grid.unit_m(), |crs| crs.unit_m()));
        let unit_m =
            if (on_ground / stated).abs_diff_eq(DVec2::ONE, NEARLY_TRUE) { stated } else { on_ground };
        let [west, south, ..] = grid.bounds_within(samples.area());
        let (to_units, (first, last)) =
            (DMat2::from_diagonal(unit_m * meshing.scale) * grid.transform().matrix2, samples.area());
        let corners = [first.with_x(last.x), first.with_y(last.y), last].map(|corner| to_units * corner);
        Ok(Self {
            paints: Arc::new(Paints::new(terrain, meshing)?),
            to_units: DAffine2::from_mat2_translation(
                to_units,
                -corners.into_iter().fold(to_units * first, DVec2::min),
            ),
            origin: DVec2::new(west, south),
            unit_m,
            shared_lowest_m: None,
            terrain,
            meshing,
            cutout,
        })
    }

    /// Tiles must agree on their lowest point, where their shape depends on it.
    pub fn share_lowest(&mut self) -> Result<()> {
        if self.meshing.base_m.is_some() || self.meshing.starts_at_zero {
            let lower = |lowest_m, part| Ok(self.read(part)?.values.into_iter().fold(lowest_m, f32::min));
            self.shared_lowest_m =
                Some(self.cutout.samples.cut_from(I64Vec2::ZERO, 1024).try_fold(f32::MAX, lower)?);
        }
        Ok(())
    }

    /// What each vertex may come to take, with any copies of it in a bottom or in flat facets.
    pub fn vertex_bytes(&self) -> usize {
        VERTEX_BYTES
            * (if self.meshing.base_m.is_some() { 3 } else { 1 })
            * (1 + usize::from(self.meshing.is_low_poly))
    }

    /// With NaN for what is not of the part.
    fn read(&self, rect: Rect) -> Result<Field> {
        let mut field = Field::filled(rect, f32::NAN);
        for part in
            rect.overlap(self.cutout.samples).iter().flat_map(|shared| shared.cut_from(I64Vec2::ZERO, 1024))
        {
            let mut read = self.terrain.pyramid().read(0, part)?;
            if self.meshing.part.clip.is_some() {
                read.values
                    .iter_mut()
                    .zip(self.cutout.holds(part))
                    .filter(|(_, is_inside)| !is_inside)
                    .for_each(|(height, _)| *height = f32::NAN);
            }
            field.combine(&read, |_, height| height);
        }
        Ok(field)
    }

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

    /// `None` if it is all a hole.
    pub fn mesh(&self, rect: Rect, has_seams: bool, budget: Budget) -> Result<Option<Mesh>> {
        let (size, meshing) = (rect.size(), self.meshing);
        let too_large = |what: String| {
            let advice = if has_seams {
                "lower --tile-size"
            } else {
                "mesh it in tiles with --tile-size, or a part with --window"
            };
            Error::TooLarge(format!("{what}: {advice}, or raise --memory"))
        };
        let spare_bytes =
            budget.holds(1.0, 1024).checked_sub(rect.grown(APRON).len() / 256).map(|kib| 1024 * kib);
        let Some(spare_bytes) = spare_bytes.filter(|_| size.max_element() <= u16::MAX.into()) else {
            return Err(too_large(format!("{} x {} samples are too many for one mesh", size.x, size.y)));
        };
        let field = self.read(rect.grown(APRON))?;
        let (pins, room) = (self.rims(&field, rect), spare_bytes / self.vertex_bytes());
        let most_vertices = meshing.max_vertices.unwrap_or(usize::MAX);
        let out_of_room = || too_large(format!("this mesh needs over {room} vertices"));
        if pins.len() > room {
            return Err(out_of_room());
        }
        let last = (size - 1).as_u16vec2();
        let heights = Heights {
            values: &field.values[field.rect.index(rect.first)..],
            stride: field.rect.size().x,
            last,
        };
        let goal = Goal {
            takes_ties: meshing.max_vertices.is_none(),
            error_m: meshing.error_m(self.terrain),
            most_vertices: most_vertices.min(room),
            pins,
        };
        let tin = Tin::of_grid(heights, goal, has_seams);
        if tin.is_cut_short && room < most_vertices {
            return Err(out_of_room());
        }
        if tin.vertices.len() > most_vertices {
            let needed = tin.vertices.len();
            return Err(Error::Invalid(format!(
                "the rims of its holes or its clip alone take {needed} vertices: allow more"
            )));
        }
        Ok((!tin.triangles.is_empty()).then(|| self.shaped(tin, field, rect, has_seams)))
    }

    fn shaped(
        &self,
        Tin { vertices, mut triangles, error_m, .. }: Tin,
        field: Field,
        rect: Rect,
        has_seams: bool,
    ) -> Mesh {
        let &Meshing { exaggeration, scale, base_m, starts_at_zero, .. } = self.meshing;
        let samples = || vertices.iter().map(|vertex| rect.first + vertex.as_i64vec2());
        let height_m = |sample| field.values[field.rect.index(sample)];
        let lowest_m =
            self.shared_lowest_m.unwrap_or_else(|| samples().map(height_m).fold(f32::MAX, f32::min));
        let floor_m = f64::from(lowest_m) - base_m.unwrap_or(0.0) / exaggeration;
        let zero_m = if starts_at_zero { floor_m } else { 0.0 };
        let up_units = |height_m: f64| ((height_m - zero_m) * exaggeration * scale) as f32;
        let position = |sample: I64Vec2| {
            let level = self.to_units.transform_point2(sample.as_dvec2()).as_vec2();
            level.extend(up_units(height_m(sample).into()))
        };
        let positions: Vec<_> = samples().map(position).collect();
        if self.to_units.matrix2.determinant() < 0.0 {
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
        let mut mesh = Mesh {
            uvs: vertices.iter().map(|vertex| vertex.as_vec2() / (rect.size() - 1).as_vec2()).collect(),
            ground_triangles: triangles.len(),
            is_y_up: self.meshing.is_y_up,
            error_m: error_m.into(),
            origin: vec![
                ("crs", json!(self.terrain.pyramid().grid().crs().map(|crs| &crs.definition.name))),
                ("origin", json!([self.origin.x, self.origin.y, zero_m])),
                ("units_per_crs_unit", json!((self.unit_m * scale).to_array())),
                ("units_per_metre_up", json!(scale * exaggeration)),
            ],
            painter: Painter { paints: self.paints.clone(), field: Arc::new(field), rect },
            positions,
            normals,
            triangles,
        };
        if base_m.is_some() {
            mesh.close(up_units(floor_m));
        }
        if mesh.is_y_up {
            mesh.positions.iter_mut().chain(&mut mesh.normals).for_each(|vector| *vector = y_up(*vector));
        }
        mesh
    }
}

pub(super) fn y_up(vector: Vec3) -> Vec3 {
    Vec3::new(vector.x, vector.z, 0.0 - vector.y)
}

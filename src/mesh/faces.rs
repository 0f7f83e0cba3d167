//! Flat faces of one colour each, for blocks and buildings. They follow a mesh's ground and base.

use glam::{DVec2, Vec3};

use super::Mesh;
use super::units::MeshUnits;

impl Mesh {
    /// Adds a flat face. Each corner is a point of the grid and a height. Seen from outside, `triangles` must
    /// wind in the same direction as a turn from the grid's +X to its +Y seen from above.
    pub(super) fn add_face(
        &mut self,
        units: &MeshUnits,
        corners: impl IntoIterator<Item = (DVec2, f64)>,
        triangles: impl IntoIterator<Item = [u32; 3]>,
        color: [u8; 3],
    ) {
        let (first, first_triangle, (min, max)) =
            (self.positions.len() as u32, self.triangles.len(), self.painter.rect.area());
        for (point, height_m) in corners {
            self.positions.push(units.position(point, height_m));
            self.uvs.push(((point - min) / (max - min)).as_vec2());
        }
        let oriented = |[a, b, c]: [u32; 3]| if units.is_mirrored() { [a, c, b] } else { [a, b, c] };
        self.triangles.extend(triangles.into_iter().map(|own| oriented(own).map(|corner| first + corner)));
        let area_vector = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|index| self.positions[index as usize].as_dvec3());
            (b - a).cross(c - a)
        };
        let normal = self.triangles[first_triangle..].iter().map(area_vector).sum::<glam::DVec3>();
        self.normals
            .resize(self.positions.len(), normal.try_normalize().map_or(Vec3::Z, |unit| unit.as_vec3()));
        self.face_colors.resize(self.face_colors.len() + self.triangles.len() - first_triangle, color);
    }
}

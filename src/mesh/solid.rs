//! Closes a mesh into a solid, with walls and a flat bottom.

use glam::{Vec2, Vec3};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Mesh, bounding_box};

impl Mesh {
    /// Adds walls around the ground, and a bottom at `z = floor`. The mesh must still have Z up.
    pub(super) fn close_solid(&mut self, floor: f32) {
        self.split_non_manifold_vertices();
        let (ground, boundary_edges) = (self.triangles.clone(), self.boundary_edges());
        let runs_along_border = |&(from, to): &(u32, u32)| {
            let (from, to) = (self.uvs[from as usize], self.uvs[to as usize]);
            (from.cmpeq(to) & (from.cmpeq(Vec2::ZERO) | from.cmpeq(Vec2::ONE))).any()
        };
        let is_rectangle = boundary_edges.iter().all(runs_along_border);

        let mut bottom_vertices = FxHashMap::default();
        let mut vertex_under = |mesh: &mut Self, top: u32| {
            *bottom_vertices.entry(top).or_insert_with(|| {
                mesh.add_bottom_vertex(mesh.positions[top as usize].with_z(floor), mesh.uvs[top as usize])
            })
        };
        for &(from, to) in &boundary_edges {
            let [under_from, under_to] = [from, to].map(|top| vertex_under(self, top));
            self.triangles.extend([[to, from, under_from], [to, under_from, under_to]]);
        }
        // A triangle fan would cover any holes, so a mesh that is not a full rectangle gets a copy of the
        // ground's triangles as its bottom.
        let bottom: Vec<_> = if is_rectangle {
            let (min, max) = bounding_box(&self.positions);
            let hub = self.add_bottom_vertex(min.midpoint(max).with_z(floor), Vec2::splat(0.5));
            boundary_edges
                .iter()
                .map(|&(from, to)| [vertex_under(self, to), vertex_under(self, from), hub])
                .collect()
        } else {
            ground.into_iter().map(|[a, b, c]| [a, c, b].map(|top| vertex_under(self, top))).collect()
        };
        self.triangles.extend(bottom);
    }

    /// Returns the boundary edges, which belong to only one triangle, sorted by vertex index.
    fn boundary_edges(&self) -> Vec<(u32, u32)> {
        let mut open = FxHashSet::default();
        for (from, to) in self.triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]) {
            if !open.remove(&(to, from)) {
                open.insert((from, to));
            }
        }
        let mut boundary_edges: Vec<_> = open.into_iter().collect();
        boundary_edges.sort_unstable();
        boundary_edges
    }

    /// Splits each vertex at which two patches touch only at a corner. Four walls would share an edge there,
    /// and 3D printers reject such non-manifold edges. One of the patches gets its own vertex, a hundredth of
    /// a cell along its boundary.
    fn split_non_manifold_vertices(&mut self) {
        let mut copies = FxHashMap::default();
        for pair in self.boundary_edges().windows(2).filter(|pair| pair[0].0 == pair[1].0) {
            let (pinch, along) = (pair[0].0 as usize, pair[0].1 as usize);
            copies.insert(pair[0].0, (self.positions.len() as u32, self.uvs[along] - self.uvs[pinch]));
            self.positions.push(self.positions[pinch].lerp(self.positions[along], 0.01));
            self.normals.push(self.normals[pinch]);
            self.uvs.push(self.uvs[pinch]);
        }
        for triangle in self.triangles.iter_mut().filter(|_| !copies.is_empty()) {
            let centroid = triangle.iter().map(|&corner| self.uvs[corner as usize]).sum::<Vec2>() / 3.0;
            for corner in triangle {
                // The two patches lie in opposite quadrants, so the direction of one's boundary tells them
                // apart.
                let copy = copies
                    .get(corner)
                    .filter(|(_, direction)| direction.dot(centroid - self.uvs[*corner as usize]) > 0.0);
                *corner = copy.map_or(*corner, |&(copy, _)| copy);
            }
        }
    }

    fn add_bottom_vertex(&mut self, position: Vec3, uv: Vec2) -> u32 {
        self.positions.push(position);
        self.normals.push(Vec3::NEG_Z);
        self.uvs.push(uv);
        self.positions.len() as u32 - 1
    }
}

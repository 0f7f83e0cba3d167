//! Closes a mesh with sides and a flat bottom.

use glam::{Vec2, Vec3};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Mesh;

impl Mesh {
    /// Z is still up.
    pub(super) fn close(&mut self, floor: f32) {
        self.part_pinches();
        let (ground, outline) = (self.triangles.clone(), self.outline());
        let runs_along_border = |&(from, to): &(u32, u32)| {
            let (from, to) = (self.uvs[from as usize], self.uvs[to as usize]);
            (from.cmpeq(to) & (from.cmpeq(Vec2::ZERO) | from.cmpeq(Vec2::ONE))).any()
        };
        let is_rectangle = outline.iter().all(runs_along_border);

        let mut feet = FxHashMap::default();
        let mut foot = |mesh: &mut Self, top: u32| {
            *feet.entry(top).or_insert_with(|| {
                mesh.add_foot(mesh.positions[top as usize].with_z(floor), mesh.uvs[top as usize])
            })
        };
        for &(from, to) in &outline {
            let [under_from, under_to] = [from, to].map(|top| foot(self, top));
            self.triangles.extend([[to, from, under_from], [to, under_from, under_to]]);
        }
        // A fan would cover holes, so a mesh with any gets its own triangles again.
        let bottom: Vec<_> = if is_rectangle {
            let (least, most) = self
                .positions
                .iter()
                .fold((Vec3::MAX, Vec3::MIN), |(least, most), &at| (least.min(at), most.max(at)));
            let hub = self.add_foot(least.midpoint(most).with_z(floor), Vec2::splat(0.5));
            outline.iter().map(|&(from, to)| [foot(self, to), foot(self, from), hub]).collect()
        } else {
            ground.into_iter().map(|[a, b, c]| [a, c, b].map(|top| foot(self, top))).collect()
        };
        self.triangles.extend(bottom);
    }

    /// The edges that only one triangle has, in order.
    fn outline(&self) -> Vec<(u32, u32)> {
        let mut open = FxHashSet::default();
        for (from, to) in self.triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]) {
            if !open.remove(&(to, from)) {
                open.insert((from, to));
            }
        }
        let mut outline: Vec<_> = open.into_iter().collect();
        outline.sort_unstable();
        outline
    }

    /// Where two patches touch at a corner alone, four sides would share an edge, which no printer takes. So
    /// one of the two gets a vertex of its own, a hundredth of a cell along its rim.
    fn part_pinches(&mut self) {
        let mut twins = FxHashMap::default();
        for pair in self.outline().windows(2).filter(|pair| pair[0].0 == pair[1].0) {
            let (pinch, along) = (pair[0].0 as usize, pair[0].1 as usize);
            twins.insert(pair[0].0, (self.positions.len() as u32, self.uvs[along] - self.uvs[pinch]));
            self.positions.push(self.positions[pinch].lerp(self.positions[along], 0.01));
            self.normals.push(self.normals[pinch]);
            self.uvs.push(self.uvs[pinch]);
        }
        for triangle in self.triangles.iter_mut().filter(|_| !twins.is_empty()) {
            let middle = triangle.iter().map(|&corner| self.uvs[corner as usize]).sum::<Vec2>() / 3.0;
            for corner in triangle {
                // The two lie in opposite quarters, so the way along one's rim tells them apart.
                let twin =
                    twins.get(corner).filter(|(_, way)| way.dot(middle - self.uvs[*corner as usize]) > 0.0);
                *corner = twin.map_or(*corner, |&(twin, _)| twin);
            }
        }
    }

    fn add_foot(&mut self, position: Vec3, uv: Vec2) -> u32 {
        self.positions.push(position);
        self.normals.push(Vec3::NEG_Z);
        self.uvs.push(uv);
        self.positions.len() as u32 - 1
    }
}

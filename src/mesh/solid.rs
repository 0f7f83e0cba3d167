//! Closes a mesh with sides and a flat bottom.

use glam::{Vec2, Vec3};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Mesh;

impl Mesh {
    /// Z is still up.
    pub(super) fn close(&mut self, floor: f32) {
        let (ground, mut open) = (self.triangles.clone(), FxHashSet::default());
        for (from, to) in ground.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]) {
            if !open.remove(&(to, from)) {
                open.insert((from, to));
            }
        }
        let mut outline: Vec<_> = open.into_iter().collect();
        outline.sort_unstable();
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

    fn add_foot(&mut self, position: Vec3, uv: Vec2) -> u32 {
        self.positions.push(position);
        self.normals.push(Vec3::NEG_Z);
        self.uvs.push(uv);
        self.positions.len() as u32 - 1
    }
}

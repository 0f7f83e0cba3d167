//! Meshes block terrain by greedy meshing, which merges the faces of blocks into rectangles.
//!
//! A rectangle gets a vertex wherever another's corner lies on its edge. So there are no T-junctions, through
//! which light could leak.

use glam::{I64Vec2, IVec2, IVec3, Vec3Swizzles};

use super::Mesh;
use super::paint::BASE_COLOR;
use super::units::MeshUnits;
use crate::palette::BLOCKS_OF_EARTH;
use crate::source::{Field, Rect};

/// The most memory that one rectangle may need until it is written to a file.
pub(super) const FACE_BYTES: usize = 1024;
/// A sentinel level for the bottom of a base, whose height need not be a whole number of blocks.
const BASE_LEVEL: i32 = i32::MIN;

/// A rectangle. Its corners are in blocks from the mesh's first block, and wind as `Mesh::add_face` requires.
struct Face {
    corners: [IVec3; 4],
    color: [u8; 3],
}

pub(super) struct BlockFaces<'a> {
    /// The blocks of this mesh.
    pub own: Rect,
    /// The colour of each block of this mesh.
    pub colors: Vec<[u8; 3]>,
    /// The colours of the earth and the rock on the sides, if those differ from the tops.
    pub strata: Option<[[u8; 3]; 2]>,
    /// The blocks that may hide the sides of this mesh's blocks.
    pub occluders: Rect,
    pub tops_m: &'a Field,
    pub block_m: f64,
    pub has_base: bool,
}

impl BlockFaces<'_> {
    /// Returns the height of a stack in blocks, or `None` if it has no data or is outside `occluders`.
    fn level(&self, block: IVec2) -> Option<i32> {
        let block = self.own.first + block.as_i64vec2();
        Rect::square(block, 1).overlap(self.occluders)?;
        let top_m = f64::from(self.tops_m.values[self.tops_m.rect.index(block)]);
        (!top_m.is_nan()).then(|| (top_m / self.block_m).round() as i32)
    }

    fn color(&self, block: IVec2) -> [u8; 3] {
        self.colors[self.own.index(self.own.first + block.as_i64vec2())]
    }

    fn size(&self) -> IVec2 {
        self.own.size().as_ivec2()
    }

    /// Merges blocks of the same `kind` into horizontal rectangles. Each is made as wide as possible, and
    /// then as deep.
    fn horizontal_faces(&self, kind: impl Fn(IVec2) -> Option<(i32, [u8; 3])>) -> impl Iterator<Item = Face> {
        let (size, mut is_taken) = (self.size(), vec![false; self.own.len()]);
        let index = move |block: IVec2| block.y as usize * size.x as usize + block.x as usize;
        Rect { first: I64Vec2::ZERO, end: size.as_i64vec2() }.points().filter_map(move |first| {
            let first = first.as_ivec2();
            let own @ (level, color) = kind(first).filter(|_| !is_taken[index(first)])?;
            let joins = |x, y| !is_taken[index(IVec2::new(x, y))] && kind(IVec2::new(x, y)) == Some(own);
            let right = (first.x..size.x).find(|&x| !joins(x, first.y)).unwrap_or(size.x);
            let below = (first.y..size.y).find(|&y| !(first.x..right).all(|x| joins(x, y))).unwrap_or(size.y);
            (first.y..below)
                .for_each(|y| is_taken[index(first.with_y(y))..index(IVec2::new(right, y))].fill(true));
            let corners = [(first.x, first.y), (right, first.y), (right, below), (first.x, below)];
            Some(Face { corners: corners.map(|(x, y)| IVec3::new(x, y, level)), color })
        })
    }

    /// Returns the sides that face `outward`, merged along each row or column. A side belongs to the higher
    /// block.
    fn side_faces(&self, outward: IVec2) -> impl Iterator<Item = Face> {
        let (along, across) = (outward.perp().abs(), outward.abs());
        let kind = move |block: IVec2| {
            let (top, beside) = (self.level(block)?, self.level(block + outward));
            let bottom = beside.or(self.has_base.then_some(BASE_LEVEL)).filter(|&bottom| bottom < top)?;
            let colors = match beside {
                Some(_) => self.strata.unwrap_or([self.color(block); 2]),
                None => [BASE_COLOR; 2],
            };
            Some((bottom, top, colors))
        };
        (0..self.size().dot(across)).flat_map(move |line| {
            let blocks: Vec<_> = (0..self.size().dot(along)).map(|n| line * across + n * along).collect();
            let faces = blocks.chunk_by(|&a, &b| kind(a) == kind(b)).filter_map(|run| {
                let (bottom, top, [earth, rock]) = kind(run[0])?;
                let [from, to] = [run[0], run[run.len() - 1] + along].map(|at| at + outward.max(IVec2::ZERO));
                let [from, to] = if outward.perp() == along { [from, to] } else { [to, from] };
                let rock_top = if earth == rock { bottom } else { bottom.max(top - BLOCKS_OF_EARTH) };
                let layers = [(bottom, rock_top, rock), (rock_top, top, earth)];
                Some(layers.into_iter().filter(|(low, high, _)| low < high).map(move |(low, high, color)| {
                    Face {
                        corners: [from.extend(low), to.extend(low), to.extend(high), from.extend(high)],
                        color,
                    }
                }))
            });
            faces.flatten().collect::<Vec<_>>()
        })
    }

    /// Adds the faces to `mesh`, or returns `None` if there are more than `max_faces`.
    pub fn add_to(&self, mesh: &mut Mesh, units: &MeshUnits, max_faces: usize) -> Option<()> {
        let tops = self.horizontal_faces(|block| Some((self.level(block)?, self.color(block))));
        let bottom = self
            .horizontal_faces(|block| {
                self.level(block).filter(|_| self.has_base).map(|_| (BASE_LEVEL, BASE_COLOR))
            })
            .map(|Face { corners: [a, b, c, d], color }| Face { corners: [a, d, c, b], color });
        let side_faces = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y]
            .into_iter()
            .flat_map(|outward_axis| self.side_faces(outward_axis));
        let faces: Vec<_> = tops.chain(side_faces).chain(bottom).take(max_faces + 1).collect();
        if faces.len() > max_faces {
            return None;
        }
        let corners = CornerIndex::of(&faces);
        let height_m =
            |level| units.floor_m.filter(|_| level == BASE_LEVEL).unwrap_or(f64::from(level) * self.block_m);
        for &Face { corners: [a, b, c, d], color } in &faces {
            let [one, other] = [b, d].map(|via| {
                let mut chain = corners.between(a, via);
                chain.push(via);
                chain.extend(corners.between(via, c));
                chain
            });
            let outline =
                [a].into_iter().chain(one.iter().copied()).chain([c]).chain(other.iter().rev().copied());
            let placed = outline.map(|at| (self.own.area().0 + at.xy().as_dvec2(), height_m(at.z)));
            mesh.add_face(units, placed, triangulate_rectangle(one.len() as u32, other.len() as u32), color);
        }
        Some(())
    }
}

/// The corners of all faces, sorted once for each axis so that corners on a line along that axis are
/// consecutive.
struct CornerIndex([Vec<[i32; 3]>; 3]);

fn sort_key(axis: usize, corner: IVec3) -> [i32; 3] {
    [1, 2, 0].map(|turn| corner[(axis + turn) % 3])
}

impl CornerIndex {
    fn of(faces: &[Face]) -> Self {
        Self([0, 1, 2].map(|axis| {
            let mut keys: Vec<_> =
                faces.iter().flat_map(|face| face.corners).map(|at| sort_key(axis, at)).collect();
            keys.sort_unstable();
            keys.dedup();
            keys
        }))
    }

    /// Returns the corners on the edge between `from` and `to` in order, excluding both ends.
    fn between(&self, from: IVec3, to: IVec3) -> Vec<IVec3> {
        let axis = from.cmpne(to).bitmask().trailing_zeros() as usize;
        let [start, end] = [from, to].map(|at| self.0[axis].partition_point(|key| *key < sort_key(axis, at)));
        let moved = |key: &[i32; 3]| IVec3::select(from.cmpne(to), IVec3::splat(key[2]), from);
        let passed = self.0[axis][start.min(end) + 1..start.max(end)].iter().map(moved);
        if start < end { passed.collect() } else { passed.rev().collect() }
    }
}

/// Triangulates a rectangle whose outline has `one` vertices between two opposite corners on one side, and
/// `other` on the other side. Every triangle has a vertex on each side, so none is degenerate.
fn triangulate_rectangle(one: u32, other: u32) -> Vec<[u32; 3]> {
    let (mut ahead, mut behind) = (1, one + other + 1);
    let mut triangles = vec![[0, ahead, behind]];
    while ahead < one || behind > one + 2 {
        let behind_steps = one + other + 2 - behind;
        if behind == one + 2
            || (ahead < one
                && u64::from(ahead) * u64::from(other) <= u64::from(behind_steps) * u64::from(one))
        {
            triangles.push([ahead, ahead + 1, behind]);
            ahead += 1;
        } else {
            triangles.push([ahead, behind - 1, behind]);
            behind -= 1;
        }
    }
    triangles.push([one, one + 1, one + 2]);
    triangles
}

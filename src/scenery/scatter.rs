//! Scatters trees: one at a random place in each square of a lattice. A tree depends on its square
//! and the seed alone, so tiles agree on it, and a stand's density is exact.

use glam::{DAffine2, DVec2, I64Vec2};

use super::tree::Sizes;
use super::{Leaf, Tree};
use crate::Result;
use crate::geo::{Area, cell_of};
use crate::overlay::WoodMap;
use crate::shapes::Polygon;
use crate::source::{Rect, hash};

/// Heights lie within this share of their mean, most of them near it.
const VARIATION: f32 = 0.3;
/// Crowded crowns are narrow: at most this many times the distance between stems.
const MOST_SPREAD: f64 = 1.9;
/// The wood map is asked in fixed squares of this side, so that its answers do not depend on who asks.
const WOOD_BLOCK: usize = 32;

/// Takes a tree, and how many like it it stands for.
pub(super) type Take<'a> = &'a mut dyn FnMut(Tree, f32);

pub(super) struct Growth {
    /// The lattice's, in cells.
    spacing: DVec2,
    /// The mean conifer, and the mean broadleaf.
    means: [Tree; 2],
    seed: u64,
}

pub(super) struct Stand {
    pub polygon: Polygon,
    pub conifer_share: f32,
    pub growth: Growth,
}

pub(super) struct Woods {
    pub map: WoodMap,
    pub growth: Growth,
}

/// The lattice that trees are taken on.
#[derive(Clone, Copy)]
struct JitteredGrid {
    step: DVec2,
    /// Trees in a square. Where that is more than one, they are too small to tell apart.
    count: f32,
    squares: Rect,
}

/// From 0 to 1.
fn share(random: u64, byte: u32) -> f32 {
    (f32::from((random >> (8 * byte)) as u8) + 0.5) / 256.0
}

impl Growth {
    pub fn new(cell_m: DVec2, stems_per_ha: f64, sizes: Sizes, seed: u64) -> Self {
        let spacing_m = (1e4 / stems_per_ha).sqrt();
        let means = Leaf::ALL.map(|leaf| {
            let mean = sizes.tree(DVec2::ZERO, leaf, 0);
            Tree { crown_m: mean.crown_m.min((MOST_SPREAD * spacing_m) as f32), ..mean }
        });
        Self { spacing: spacing_m / cell_m, means, seed: hash(seed, I64Vec2::ONE) }
    }

    /// No tree is taller, or has a wider crown.
    pub fn largest_m(&self) -> [f32; 2] {
        let [conifer, broadleaf] = self.means;
        [conifer.height_m.max(broadleaf.height_m), conifer.crown_m.max(broadleaf.crown_m)]
            .map(|mean_m| mean_m * (1.0 + VARIATION))
    }

    /// Its own, or that of cells of `cell` if those are larger.
    fn lattice(&self, (least, most): Area, cell: f64) -> JitteredGrid {
        let count = cell * cell / self.spacing.element_product();
        let (step, count) =
            if count > 1.0 { (DVec2::splat(cell), count as f32) } else { (self.spacing, 1.0) };
        JitteredGrid {
            step,
            count,
            squares: Rect { first: cell_of(least / step), end: cell_of(most / step) + 1 },
        }
    }

    /// The tree of a square, and a share from 0 to 1 for any further choice.
    fn tree(&self, lattice: JitteredGrid, square: I64Vec2, conifer_share: f32) -> (Tree, f32) {
        let random = hash(self.seed, square);
        let mean = self.means[usize::from(share(random, 0) >= conifer_share)];
        let size = 1.0 + VARIATION * (share(random, 1) - share(random, 2));
        let within =
            if lattice.count > 1.0 { [0.5; 2] } else { [3, 4].map(|byte| f64::from(share(random, byte))) };
        let tree = Tree {
            point: (square.as_dvec2() + DVec2::from(within)) * lattice.step,
            height_m: mean.height_m * size,
            crown_m: mean.crown_m * size,
            dbh_m: mean.dbh_m * size,
            quirks: (random >> 48) as u16,
            ..mean
        };
        (tree, share(random, 5))
    }
}

impl Stand {
    /// At least the trees in `area`, for cells of side `cell`.
    pub fn scatter(&self, area: Area, cell: f64, take: Take<'_>) {
        let own = self.polygon.bounds();
        let lattice @ JitteredGrid { step, count, squares } =
            self.growth.lattice((area.0.max(own.0), area.1.min(own.1)), cell);
        let tree = |square| self.growth.tree(lattice, square, self.conifer_share).0;
        if count > 1.0 && squares.len() > 0 {
            let to_squares = DAffine2::from_scale_angle_translation(step.recip(), 0.0, DVec2::splat(-0.5));
            let columns = squares.size().x;
            return self.polygon.transformed(to_squares).fill(squares, |run| {
                run.for_each(|n| {
                    take(
                        tree(squares.first + I64Vec2::new((n % columns) as i64, (n / columns) as i64)),
                        count,
                    )
                });
            });
        }
        let across = |edges: &[[DVec2; 2]], rows: [i64; 2]| -> Vec<_> {
            let [top, bottom] = rows.map(|row| row as f64 * step.y);
            edges
                .iter()
                .copied()
                .filter(|[from, to]| from.y.min(to.y) <= bottom && from.y.max(to.y) >= top)
                .collect()
        };
        let edges = across(&Vec::from_iter(self.polygon.edges()), [squares.first.y, squares.end.y]);
        for row in squares.first.y..squares.end.y {
            let edges = across(&edges, [row, row + 1]);
            let trees = (squares.first.x..squares.end.x).map(|column| tree(I64Vec2::new(column, row)));
            trees
                .filter(|tree| Polygon::edges_hold(edges.iter().copied(), tree.point))
                .for_each(|tree| take(tree, 1.0));
        }
    }
}

impl Woods {
    /// As `Stand::scatter`.
    pub fn scatter(&self, area: Area, cell: f64, take: Take<'_>) -> Result<()> {
        let lattice @ JitteredGrid { step, count, squares } = self.growth.lattice(area, cell);
        for part in squares.cut_from(I64Vec2::ZERO, WOOD_BLOCK) {
            let block = Rect::square(part.first & !(WOOD_BLOCK as i64 - 1), WOOD_BLOCK);
            let shares = self.map.shares(block, step)?;
            for square in part.points() {
                let [wooded, conifer_share] = shares[block.index(square)];
                if wooded == 0.0 {
                    continue;
                }
                let (tree, luck) = self.growth.tree(lattice, square, conifer_share);
                if count > 1.0 {
                    take(tree, count * wooded);
                } else if wooded > if self.map.is_exact() { 0.99 } else { luck } {
                    take(tree, 1.0);
                }
            }
        }
        Ok(())
    }
}

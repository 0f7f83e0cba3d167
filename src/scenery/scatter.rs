//! Scatters trees on a jittered grid: one tree at a random position in each square. A tree depends only on
//! its square and the seed, so neighbouring tiles agree on it, and a stand's density is exact.

use glam::{DAffine2, DVec2, I64Vec2};

use super::natural_woods::NaturalWoods;
use super::tree::Sizes;
use super::{LeafType, Tree};
use crate::Result;
use crate::geo::{Area, cell_of};
use crate::overlay::WoodMap;
use crate::shapes::Polygon;
use crate::source::{Rect, hash};

/// Tree sizes vary by up to this fraction of their mean, and most are near the mean.
const SIZE_VARIATION: f32 = 0.3;
/// Crowded trees have narrow crowns: a mean crown is at most this many times as wide as the stem spacing.
const MAX_CROWN_PER_SPACING: f64 = 1.9;
/// The wood map is queried in aligned blocks of this many squares a side, so that its answer for a square
/// does not depend on which tile asks.
const WOOD_BLOCK: usize = 32;

/// Receives a tree, and the number of similar trees that it stands for.
pub(super) type TreeVisitor<'a> = &'a mut dyn FnMut(Tree, f32);

/// The spacing and the sizes of the trees of one stand or of the woods.
pub(super) struct ScatterParams {
    /// The distance between stems, in cells.
    spacing: DVec2,
    /// The mean conifer, and the mean broadleaf.
    means: [Tree; 2],
    seed: u64,
}

pub(super) struct Stand {
    pub polygon: Polygon,
    pub conifer_share: f32,
    pub params: ScatterParams,
}

pub(super) struct Woods {
    pub extent: WoodsExtent,
    pub params: ScatterParams,
}

/// What says where the woods are.
pub(super) enum WoodsExtent {
    LandCover(Box<WoodMap>),
    Natural(NaturalWoods),
}

/// The grid of squares on which trees are generated.
#[derive(Clone, Copy)]
struct JitteredGrid {
    step: DVec2,
    /// The number of trees in each square. Where it is more than one, they are too small to tell apart.
    count: f32,
    squares: Rect,
}

/// One byte of `random`, as a number between 0 and 1.
fn random_unit(random: u64, byte: u32) -> f32 {
    (f32::from((random >> (8 * byte)) as u8) + 0.5) / 256.0
}

impl ScatterParams {
    pub fn new(cell_m: DVec2, stems_per_ha: f64, sizes: Sizes, seed: u64) -> Self {
        let spacing_m = (1e4 / stems_per_ha).sqrt();
        let means = LeafType::ALL.map(|leaf| {
            let mean = sizes.tree(DVec2::ZERO, leaf, 0);
            Tree { crown_m: mean.crown_m.min((MAX_CROWN_PER_SPACING * spacing_m) as f32), ..mean }
        });
        Self { spacing: spacing_m / cell_m, means, seed: hash(seed, I64Vec2::ONE) }
    }

    /// Upper bounds on a tree's height and crown width.
    pub fn largest_m(&self) -> [f32; 2] {
        let [conifer, broadleaf] = self.means;
        [conifer.height_m.max(broadleaf.height_m), conifer.crown_m.max(broadleaf.crown_m)]
            .map(|mean_m| mean_m * (1.0 + SIZE_VARIATION))
    }

    /// The jittered grid over an area. Its squares have the trees' own spacing, or the side `cell` if that is
    /// larger.
    fn lattice(&self, (min_corner, max_corner): Area, cell: f64) -> JitteredGrid {
        let count = cell * cell / self.spacing.element_product();
        let (step, count) =
            if count > 1.0 { (DVec2::splat(cell), count as f32) } else { (self.spacing, 1.0) };
        JitteredGrid {
            step,
            count,
            squares: Rect { first: cell_of(min_corner / step), end: cell_of(max_corner / step) + 1 },
        }
    }

    /// Returns the tree of a square, and a spare random number from 0 to 1.
    fn tree(&self, lattice: JitteredGrid, square: I64Vec2, conifer_share: f32) -> (Tree, f32) {
        let random = hash(self.seed, square);
        let mean = self.means[usize::from(random_unit(random, 0) >= conifer_share)];
        let size = 1.0 + SIZE_VARIATION * (random_unit(random, 1) - random_unit(random, 2));
        let within = if lattice.count > 1.0 {
            [0.5; 2]
        } else {
            [3, 4].map(|byte| f64::from(random_unit(random, byte)))
        };
        let tree = Tree {
            point: (square.as_dvec2() + DVec2::from(within)) * lattice.step,
            height_m: mean.height_m * size,
            crown_m: mean.crown_m * size,
            dbh_m: mean.dbh_m * size,
            random_bits: (random >> 48) as u16,
            ..mean
        };
        (tree, random_unit(random, 5))
    }
}

impl Stand {
    /// Visits the stand's trees in `area`, and possibly some outside it, for drawing on cells of side `cell`.
    pub fn scatter(&self, area: Area, cell: f64, visit: TreeVisitor<'_>) {
        let own = self.polygon.bounds();
        let lattice @ JitteredGrid { step, count, squares } =
            self.params.lattice((area.0.max(own.0), area.1.min(own.1)), cell);
        let tree = |square| self.params.tree(lattice, square, self.conifer_share).0;
        if count > 1.0 && squares.len() > 0 {
            let to_squares = DAffine2::from_scale_angle_translation(step.recip(), 0.0, DVec2::splat(-0.5));
            let columns = squares.size().x;
            return self.polygon.transformed(to_squares).fill(squares, |run| {
                run.for_each(|n| {
                    visit(
                        tree(squares.first + I64Vec2::new((n % columns) as i64, (n / columns) as i64)),
                        count,
                    )
                });
            });
        }
        let edges_in_rows = |edges: &[[DVec2; 2]], rows: [i64; 2]| -> Vec<_> {
            let [top, bottom] = rows.map(|row| row as f64 * step.y);
            edges
                .iter()
                .copied()
                .filter(|[from, to]| from.y.min(to.y) <= bottom && from.y.max(to.y) >= top)
                .collect()
        };
        let edges = edges_in_rows(&Vec::from_iter(self.polygon.edges()), [squares.first.y, squares.end.y]);
        for row in squares.first.y..squares.end.y {
            let edges = edges_in_rows(&edges, [row, row + 1]);
            let trees = (squares.first.x..squares.end.x).map(|column| tree(I64Vec2::new(column, row)));
            trees
                .filter(|tree| Polygon::edges_contain(edges.iter().copied(), tree.point))
                .for_each(|tree| visit(tree, 1.0));
        }
    }
}

impl Woods {
    /// A conservative test for woods in `area`, whose ground is no lower than `lowest_m`.
    pub fn may_be_in(&self, area: Area, lowest_m: f32) -> Result<bool> {
        match &self.extent {
            WoodsExtent::LandCover(map) => map.has_woods_in(area),
            WoodsExtent::Natural(woods) => Ok(lowest_m < woods.tree_line_m()),
        }
    }

    /// Visits the woods' trees, as `Stand::scatter` does a stand's.
    pub fn scatter(&self, area: Area, cell: f64, visit: TreeVisitor<'_>) -> Result<()> {
        let lattice @ JitteredGrid { step, count, squares } = self.params.lattice(area, cell);
        for part in squares.cut_from(I64Vec2::ZERO, WOOD_BLOCK) {
            let block = Rect::square(part.first & !(WOOD_BLOCK as i64 - 1), WOOD_BLOCK);
            let (shares, is_exact) = match &self.extent {
                WoodsExtent::LandCover(map) => (map.shares(block, step)?, map.is_exact()),
                WoodsExtent::Natural(woods) => (woods.shares(block, step)?, false),
            };
            for square in part.points() {
                let [wooded, conifer_share] = shares[block.index(square)];
                if wooded == 0.0 {
                    continue;
                }
                let (tree, threshold) = self.params.tree(lattice, square, conifer_share);
                if count > 1.0 {
                    visit(tree, count * wooded);
                } else if wooded > if is_exact { 0.99 } else { threshold } {
                    visit(tree, 1.0);
                }
            }
        }
        Ok(())
    }
}

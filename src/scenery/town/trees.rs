//! Fills the parts of a surface model that are neither ground nor roof with trees, from the tallest down.

use glam::I64Vec2;

use super::Block;
use crate::scenery::tree::MAX_HEIGHT_M;
use crate::scenery::{LeafType, Tree};
use crate::source::{Rect, hash};

const MIN_TREE_M: f32 = 3.0;
/// A crown ends where the surface has fallen to this share of the tree's height.
const CROWN_EDGE_SHARE: f32 = 0.55;
const MAX_CROWN_RADIUS_M: f32 = 8.0;
/// A crown this much narrower than its tree is high is taken to be a conifer's.
const CONIFER_WIDTH_SHARE: f32 = 0.36;

/// Returns the trees whose stems are on the block's own samples.
pub(super) fn trees_in(block: &Block<'_>, is_roof: &[bool]) -> Vec<Tree> {
    let (rect, cell_m) = (block.heights.rect, block.model.cell_m.max_element());
    // The fringe of a roof, a wire and a lamp are too thin to pass this test.
    let is_foliage = |index: usize| !is_roof[index] && block.above_m[index] >= super::MIN_HEIGHT_M;
    let is_in_crown = |&index: &usize| {
        let around = block.around(index);
        is_foliage(index)
            && !around.iter().any(|&near| is_roof[near])
            && around.iter().filter(|&&near| is_foliage(near)).count() >= 7
    };
    let smoothed_m = |index: usize| {
        let around_m = block.around(index).map(|near| block.above_m[near].max(0.0));
        block.above_m[index].midpoint(around_m.iter().sum::<f32>() / 8.0)
    };
    let mut tops: Vec<_> =
        block.raised().into_iter().filter(is_in_crown).map(|index| (smoothed_m(index), index)).collect();
    tops.retain(|&(height_m, _)| (MIN_TREE_M..MAX_HEIGHT_M as f32 / 3.0).contains(&height_m));
    tops.sort_by(|a, b| b.0.total_cmp(&a.0));

    let (mut trees, mut is_covered) = (Vec::new(), vec![false; rect.len()]);
    for (smoothed_m, index) in tops {
        if is_covered[index] {
            continue;
        }
        let (stem, height_m) =
            (block.sample(index), smoothed_m.max(block.above_m[index].min(1.15 * smoothed_m)));
        let disc = |radius_m: f32| {
            let square = Rect::square(stem, 1).grown((radius_m / cell_m) as i64).overlap(rect);
            let is_near = move |at: &I64Vec2| (at - stem).as_vec2().length() * cell_m <= radius_m;
            square.into_iter().flat_map(Rect::points).filter(is_near).map(|at| rect.index(at))
        };
        let reach_m = (1.5 + 0.25 * height_m).min(MAX_CROWN_RADIUS_M);
        let is_high = |&near: &usize| !is_roof[near] && block.above_m[near] > CROWN_EDGE_SHARE * height_m;
        let area_m2 = disc(reach_m).filter(is_high).count() as f32 * block.model.cell_m.element_product();
        let radius_m = (area_m2 / std::f32::consts::PI).sqrt() + 0.5 * cell_m;
        disc(radius_m + cell_m).for_each(|near| is_covered[near] = true);

        if block.own.contains(stem) && radius_m > 0.12 * height_m {
            let is_narrow = 2.0 * radius_m < CONIFER_WIDTH_SHARE * height_m;
            trees.push(Tree {
                point: stem.as_dvec2() * block.model.scale(),
                height_m,
                crown_m: 2.2 * radius_m,
                dbh_m: 0.025 * height_m,
                leaf: if is_narrow { LeafType::Conifer } else { LeafType::Broadleaf },
                random_bits: hash(0, stem) as u16,
            });
        }
    }
    trees
}

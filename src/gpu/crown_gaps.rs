//! Builds a tile's mipmap of *crown gaps*. A square's gap is the range of heights above all its ground and
//! below all its foliage. Bounding planes lie above the crowns, so without gaps a ray that passes under a
//! crown would test every cell. `atlas.wgsl` reads them.

use crate::pyramid::{Prisms, TILE_CELLS, TILE_SIDE, Tile};

/// Squares from this many cells wide have gaps, up to the second number. Larger ones nearly always hold a
/// stem.
const MIN_CELLS: usize = 4;
const MAX_CELLS: usize = 32;
/// A gap is narrowed by this much at each end, for rounding and for the earth's curvature.
const MARGIN_M: f32 = 0.04;

/// Writes the gaps of each mip into the unused rows under its bounding planes, which must be in `texels`
/// already. A gap is one word, with its top in the high 16 bits and its bottom in the low, both in the
/// planes' steps. The word stays 0 for a square with no gap, or with no foliage.
pub(super) fn fill(tile: &Tile, texels: &mut [[u32; TILE_SIDE]]) {
    let Some(prisms) = tile.prisms.as_ref().filter(|_| !tile.is_block_world) else { return };
    let [base_m, step_m] = [0, 1].map(|row| f32::from_bits(texels[row][0]));
    let mut side = TILE_CELLS / MIN_CELLS;
    let mut gaps_m = vec![[f32::MIN, f32::MAX]; side * side];
    for (x, y) in (0..TILE_CELLS).flat_map(|y| (0..TILE_CELLS).map(move |x| (x, y))) {
        let own_m = Prisms::gap_m(prisms.shapes[(y + 1) * TILE_SIDE + x + 1], tile.patch((x, y).into()));
        let gap_m = &mut gaps_m[y / MIN_CELLS * side + x / MIN_CELLS];
        *gap_m = overlap(*gap_m, own_m);
    }
    while side >= TILE_CELLS / MAX_CELLS {
        for (index, &[low_m, high_m]) in gaps_m.iter().enumerate() {
            let low = ((low_m + MARGIN_M - base_m) / step_m).ceil() as u16;
            let high = ((high_m - MARGIN_M - base_m) / step_m) as u16;
            if low < high && high_m < f32::MAX {
                texels[side + index / side][side + index % side] = u32::from(high) << 16 | u32::from(low);
            }
        }
        let firsts = (0..side / 2).flat_map(|y| (0..side / 2).map(move |x| 2 * (y * side + x)));
        let merge = |first: usize| {
            [1, side, side + 1].map(|step| gaps_m[first + step]).into_iter().fold(gaps_m[first], overlap)
        };
        (gaps_m, side) = (firsts.map(merge).collect(), side / 2);
    }
}

fn overlap(a: [f32; 2], b: [f32; 2]) -> [f32; 2] {
    [a[0].max(b[0]), a[1].min(b[1])]
}

#[cfg(test)]
mod tests {
    use glam::I64Vec2;

    use super::*;
    use crate::gpu::bounding_planes::{self, PLANE_ROWS};
    use crate::source::Rect;

    #[test]
    fn a_gap_is_between_the_ground_and_the_crowns_and_a_stem_closes_it() {
        let samples = Rect::square(I64Vec2::NEG_ONE, TILE_SIDE).points();
        let mut tile = Tile::new(samples.map(|at| 500.0 + 0.1 * at.x as f32).collect());
        let mut shapes = vec![Prisms::foliage(20.0, 5.0, false); TILE_SIDE * TILE_SIDE];
        shapes[TILE_SIDE + 1] = Prisms::foliage(20.0, 5.0, true);
        tile.prisms = Some(Prisms { materials: shapes.clone(), shapes });
        let mut texels = vec![[0; TILE_SIDE]; PLANE_ROWS];
        bounding_planes::fill(&tile, &mut texels);
        fill(&tile, &mut texels);

        let [base_m, step_m] = [0, 1].map(|row| f32::from_bits(texels[row][0]));
        for cells in [4, 8, 16, 32] {
            let side = TILE_CELLS / cells;
            let [with_stem, beside] = [0, 1].map(|x| texels[side][side + x]);
            let [low_m, high_m] = [beside & 0xffff, beside >> 16].map(|steps| base_m + steps as f32 * step_m);
            let margins_m = [low_m - (500.0 + 0.2 * cells as f32), 505.0 + 0.1 * cells as f32 - high_m];
            assert!(
                with_stem == 0 && margins_m.iter().all(|margin_m| (0.0..0.05).contains(margin_m)),
                "{cells}"
            );
        }
    }
}

//! A tile's mipmap of bounding planes, which lie over its squares of 2, 4, ... 256 patches a side.
//!
//! A plane leans as its ground does. On a slope it fits far closer than a level maximum would, so rays
//! that graze the ground take half the steps. `atlas.wgsl` reads them.

use std::borrow::Cow;

use crate::pyramid::{Columns, Patch, TILE_CELLS, TILE_SIDE, Tile};

pub(super) const PLANE_ROWS: usize = TILE_CELLS / 2;
/// A plane's tilt counts in this many steps of height for each cell.
pub(crate) const TILT_STEPS: f32 = 32.0;
/// From a tile's lowest to its highest, with room to round up in 16 bits.
const STEPS: f32 = 65_000.0;
/// So that a ray comes to a roof from over it, and not at its very height.
const OVER_COLUMN_M: f32 = 0.04;
const NOTHING: f32 = f32::NEG_INFINITY;

/// The mip with `side` squares has them from column `side` on.
type Mipmap<T> = [[T; TILE_SIDE]];

/// What a tile's planes count in.
#[derive(Clone, Copy)]
struct Scale {
    base_m: f32,
    step_m: f32,
    per_m: f32,
}

/// Fills `PLANE_ROWS` rows of zeros. The first column has the scale. A plane has its middle's steps in its
/// high half and its tilt in two bytes, or is 0 over a square of holes.
pub(super) fn fill(tile: &Tile, texels: &mut Mipmap<u32>) {
    let (tops, mut depths) = (level_tops(tile), [NOTHING; TILE_CELLS + 1]);
    for y in 0..=TILE_CELLS {
        depths.iter_mut().zip(tile.row(y)).for_each(|(depth, height)| *depth = higher(*depth, -height));
    }
    let base_m = -depths.into_iter().fold(NOTHING, higher);
    if tops[0][1] == NOTHING {
        return;
    }
    let step_m = (tops[0][1] - base_m) / STEPS;
    let scale = Scale { base_m, step_m, per_m: step_m.max(1e-30).recip() };
    (texels[0][0], texels[1][0]) = (base_m.to_bits(), step_m.to_bits());
    let blanket = blanket(tile);
    let mips = [mip::<2>, mip::<4>, mip::<8>, mip::<16>, mip::<32>, mip::<64>, mip::<128>, mip::<256>];
    mips.iter().for_each(|mip| mip(&blanket, &tops, scale, texels));
}

/// Unlike `f32::max` this is one instruction, and it still passes over a NaN in `b`.
fn higher(a: f32, b: f32) -> f32 {
    if b > a { b } else { a }
}

/// The nearest whole number from `-most` to `most`, and its two's complement. Unlike a cast, this fills vectors.
fn rounded(value: f32, most: f32) -> (f32, u32) {
    const SHIFT: f32 = (3 << 22) as f32;
    let shifted = SHIFT - higher(-most, -higher(-most, value));
    (shifted - SHIFT, shifted.to_bits().wrapping_sub(SHIFT.to_bits()))
}

/// Each loop over `x` has no branch, and takes several squares at once.
fn mip<const CELLS: usize>(blanket: &Tile, tops: &Mipmap<f32>, scale: Scale, texels: &mut Mipmap<u32>) {
    let side = TILE_CELLS / CELLS;
    for y in 0..side {
        let (leaning_m, tilts) = leaning::<CELLS>(|row| &blanket.row(y * CELLS + row)[..=TILE_CELLS], scale);
        for x in 0..side {
            let level_m = tops[y][side + x] - scale.base_m;
            let (middle_m, tilt) =
                if leaning_m[x] < level_m { (leaning_m[x], tilts[x]) } else { (level_m, 0) };
            // At least half a step of room, for the rounding on the device.
            let steps = rounded(higher(0.0, middle_m * scale.per_m), STEPS + 1.0).1 + 1;
            texels[y][side + x] = if level_m == NOTHING { 0 } else { steps << 16 | tilt };
        }
    }
}

/// For a row of squares, the lowest planes that lean as their edges do: their middles over the base, and their tilts.
#[inline]
fn leaning<'a, const CELLS: usize>(
    row: impl Fn(usize) -> &'a [f32],
    Scale { base_m, step_m, per_m }: Scale,
) -> ([f32; PLANE_ROWS], [u32; PLANE_ROWS]) {
    let (side, half) = (TILE_CELLS / CELLS, CELLS as f32 / 2.0);
    let (mut across_m, mut down_m, mut tilts) = ([0.0; PLANE_ROWS], [0.0; PLANE_ROWS], [0; PLANE_ROWS]);
    for heights in (0..=CELLS).map(&row) {
        (0..side).for_each(|x| across_m[x] += heights[(x + 1) * CELLS] - heights[x * CELLS]);
    }
    let (first, last, to_tilt) = (row(0), row(CELLS), per_m / (TILT_STEPS * (CELLS * (CELLS + 1)) as f32));
    for x in 0..side {
        let fall_m: f32 = (x * CELLS..(x + 1) * CELLS + 1).map(|at| last[at] - first[at]).sum();
        let [across, down] = [across_m[x], fall_m].map(|rise_m| rounded(rise_m * to_tilt, 127.0));
        (across_m[x], down_m[x]) = (across.0 * TILT_STEPS * step_m, down.0 * TILT_STEPS * step_m);
        tilts[x] = across.1 & 255 | (down.1 & 255) << 8;
    }
    // Down each column first, which is quick. A square's last column is also the first of the next.
    let falls_m: [f32; TILE_CELLS] = std::array::from_fn(|x| down_m[x / CELLS]);
    let (mut columns_m, mut middles_m) = ([NOTHING; TILE_CELLS], [NOTHING; PLANE_ROWS]);
    for (y, heights) in (0..=CELLS).map(|y| (y as f32 - half, row(y))) {
        for x in 0..TILE_CELLS {
            columns_m[x] = higher(columns_m[x], heights[x] - base_m - falls_m[x] * y);
        }
        for x in 0..side {
            middles_m[x] = higher(middles_m[x], heights[(x + 1) * CELLS] - base_m - down_m[x] * y);
        }
    }
    for x in 0..side {
        let over_m = (0..CELLS).map(|n| columns_m[x * CELLS + n] - across_m[x] * (n as f32 - half));
        middles_m[x] = over_m.fold(middles_m[x] - across_m[x] * half, higher);
    }
    (middles_m, tilts)
}

/// Bilinear patches that lie over all that is on a tile. Those are under any plane that their corners are.
fn blanket(tile: &Tile) -> Cow<'_, Tile> {
    if !tile.is_of_blocks && tile.columns.is_none() {
        return Cow::Borrowed(tile);
    }
    let mut samples = tile.samples.clone();
    for y in 0..TILE_CELLS {
        for x in 0..TILE_CELLS {
            let (first, ground) = ((y + 1) * TILE_SIDE + x + 1, tile.patch((x, y).into()));
            let column =
                tile.columns.as_ref().and_then(|columns| Columns::over(columns.shapes[first], ground));
            let Patch(corners) =
                column.map_or(ground, |Patch(top)| Patch(top.map(|top_m| top_m + OVER_COLUMN_M)));
            for (step, top_m) in [0, 1, TILE_SIDE, TILE_SIDE + 1].into_iter().zip(corners) {
                samples[first + step] = samples[first + step].max(top_m);
            }
        }
    }
    Cow::Owned(Tile::new(samples))
}

/// The highest of each square, with what stands on it.
fn level_tops(tile: &Tile) -> Vec<[f32; TILE_SIDE]> {
    let (mut mips, mut side) = (vec![[NOTHING; TILE_SIDE]; PLANE_ROWS], TILE_CELLS / 2);
    // A square of 2 x 2 patches has 3 x 3 samples.
    for (y, tops) in mips.iter_mut().enumerate() {
        let rows = [0, 1, 2].map(|row| tile.row(2 * y + row));
        let columns: [f32; TILE_CELLS + 1] =
            std::array::from_fn(|x| rows.iter().fold(NOTHING, |top, row| higher(top, row[x])));
        for (top, three) in tops[side..].iter_mut().zip(columns.windows(3).step_by(2)) {
            *top = higher(higher(three[0], three[1]), three[2]);
        }
    }
    let rows = tile.columns.iter().flat_map(|columns| columns.shapes.chunks(TILE_SIDE).skip(1));
    for (y, shapes) in rows.take(TILE_CELLS).enumerate() {
        for (x, &shape) in shapes[1..=TILE_CELLS].iter().enumerate() {
            if let Some(top_m) = Columns::top_m(shape, || tile.patch((x, y).into())) {
                let top = &mut mips[y / 2][side + x / 2];
                *top = higher(*top, top_m + OVER_COLUMN_M);
            }
        }
    }
    while side > 1 {
        side /= 2;
        for y in 0..side {
            for x in side..2 * side {
                let top_of = |row: &[f32]| higher(row[2 * x], row[2 * x + 1]);
                mips[y][x] = higher(top_of(&mips[2 * y]), top_of(&mips[2 * y + 1]));
            }
        }
    }
    mips
}

#[cfg(test)]
mod tests {
    use glam::{DVec2, I64Vec2, Vec2};

    use super::*;
    use crate::pyramid::Wall;
    use crate::source::{Rect, hash};

    fn noise(at: I64Vec2) -> f64 {
        f64::from(hash(3, at) as u8) / 255.0
    }

    fn tile(height_m: impl Fn(DVec2, f64) -> f64) -> Tile {
        let samples = Rect::square(I64Vec2::NEG_ONE, TILE_SIDE).points();
        Tile::new(samples.map(|at| height_m(at.as_dvec2(), noise(at)) as f32).collect())
    }

    /// The least and the most that the planes of a mip lie over each cell's corners, as the shaders read them.
    fn clearances_m(tile: &Tile, top: impl Fn(I64Vec2) -> Patch, cells: usize) -> [f64; 2] {
        let (mut texels, side) = (vec![[0; TILE_SIDE]; PLANE_ROWS], TILE_CELLS / cells);
        fill(tile, &mut texels);
        let [base_m, step_m] = [0, 1].map(|row| f64::from(f32::from_bits(texels[row][0])));
        let mut range = [f64::MAX, f64::MIN];
        for cell in Rect::square(I64Vec2::ZERO, TILE_CELLS).points() {
            let square = cell / cells as i64;
            let plane = texels[square.y as usize][side + square.x as usize];
            let tilt = DVec2::new((plane as i8).into(), ((plane >> 8) as i8).into()) * f64::from(TILT_STEPS);
            for (at, top_m) in Rect::square(cell, 2).points().zip(top(cell).0) {
                let steps = f64::from(plane >> 16)
                    + tilt.dot(at.as_dvec2() - (square.as_dvec2() + 0.5) * cells as f64);
                let over_m = base_m + steps * step_m - f64::from(top_m);
                assert!(over_m.is_nan() || plane != 0);
                range = [range[0].min(over_m), range[1].max(over_m)];
            }
        }
        range
    }

    fn over_ground_m(tile: &Tile, cells: usize) -> [f64; 2] {
        clearances_m(tile, |cell| tile.patch(cell.as_usizevec2()), cells)
    }

    #[test]
    fn no_sample_is_over_its_plane() {
        let grounds: [fn(DVec2, f64) -> f64; 5] = [
            |_, _| -412.5,
            |at, noise| 8000.0 + 1e-4 * at.x + 1e-3 * noise,
            |at, noise| 900.0 * (at.x / 9.0).sin() * (at.y / 23.0).cos() + 30.0 * noise,
            |at, noise| if noise < 0.3 { f64::NAN } else { 3.0 * at.y - at.x },
            |at, noise| if noise < 0.01 { -9999.0 } else { at.x.max(100.0) },
        ];
        for (ground, cells) in
            grounds.into_iter().flat_map(|ground| (1..=8).map(move |mip| (ground, 1 << mip)))
        {
            assert!(over_ground_m(&tile(ground), cells)[0] >= 0.0, "{cells}");
        }
    }

    #[test]
    fn a_plane_hugs_a_slope() {
        // A level one would be 80 m over the lowest corner.
        assert!(over_ground_m(&tile(|at, _| 1000.0 + 7.0 * at.x - 3.0 * at.y), 8)[1] < 10.0);
    }

    #[test]
    fn no_block_crown_or_roof_is_over_its_plane() {
        let slope = tile(|at, noise| 1000.0 + 2.0 * at.x - at.y + noise);
        let blocks = Tile { is_of_blocks: true, ..slope.clone() };
        let stands = |cell: I64Vec2| {
            let ground = slope.patch(cell.as_usizevec2());
            let (roof_m, wall) = (ground.0[0].round() + 9.0, Wall { outward: Vec2::X, offset: 0.2 });
            match noise(cell + 999) {
                ..0.05 => {
                    (Columns::foliage(20.0, 5.0, false), Patch(ground.0.map(|ground_m| ground_m + 20.0)))
                }
                ..0.1 => (Columns::solid(roof_m, ground, wall), Patch([roof_m; 4])),
                _ => (0, ground),
            }
        };
        let cells = Rect::square(I64Vec2::NEG_ONE, TILE_SIDE).points();
        let shapes = cells.map(|at| stands(at.clamp(I64Vec2::ZERO, I64Vec2::splat(255))).0).collect();
        let village = Tile { columns: Some(Columns { shapes, looks: Vec::new() }), ..slope.clone() };
        for cells in (1..=8).map(|mip| 1 << mip) {
            assert!(over_ground_m(&blocks, cells)[0] >= 0.0, "{cells}");
            assert!(clearances_m(&village, |cell| stands(cell).1, cells)[0] >= 0.0, "{cells}");
        }
        // They still lean: a level one would be up to 116 m over the lowest corner.
        assert!(over_ground_m(&village, 32)[1] < 116.0 / 2.0);
    }
}

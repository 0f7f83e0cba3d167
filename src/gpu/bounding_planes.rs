//! Builds a tile's mipmap of bounding planes, one for each square of 2, 4, ... 256 patches a side.
//!
//! Each plane is tilted to follow its ground. On a slope it fits far closer than the horizontal bound of a
//! maximum mipmap, so rays that graze the ground take half the steps. `atlas.wgsl` reads the planes.

use std::borrow::Cow;

use crate::pyramid::{Patch, Prisms, TILE_CELLS, TILE_SIDE, Tile};

pub(super) const PLANE_ROWS: usize = TILE_CELLS / 2;
/// The unit of a plane's tilt, in height steps per cell.
pub(crate) const TILT_STEPS: f32 = 32.0;
/// The steps from a tile's lowest height to its highest. This leaves room to round up within 16 bits.
const HEIGHT_STEPS: f32 = 65_000.0;
/// Planes lie this far above a prism, so that a ray reaches a roof from above and not at its exact height.
const PRISM_MARGIN_M: f32 = 0.04;
const NO_HEIGHT: f32 = f32::NEG_INFINITY;

/// The mips lie side by side. The mip that is `side` squares wide starts at column `side`.
type Mipmap<T> = [[T; TILE_SIDE]];

/// A tile's planes store their heights as whole steps of `step_m` above `base_m`.
#[derive(Clone, Copy)]
struct PlaneQuantization {
    base_m: f32,
    step_m: f32,
    per_m: f32,
}

/// Writes a tile's mipmap into `PLANE_ROWS` rows of zeros. The first column gets the quantization. Each plane
/// is one word, with the height of its centre in the high 16 bits and its tilt in the two low bytes. The word
/// is 0 for a square that has only holes.
pub(super) fn fill(tile: &Tile, texels: &mut Mipmap<u32>) {
    let (tops, mut depths) = (maximum_mipmap(tile), [NO_HEIGHT; TILE_CELLS + 1]);
    for y in 0..=TILE_CELLS {
        depths.iter_mut().zip(tile.row(y)).for_each(|(depth, height)| *depth = fast_max(*depth, -height));
    }
    let base_m = -depths.into_iter().fold(NO_HEIGHT, fast_max);
    if tops[0][1] == NO_HEIGHT {
        return;
    }
    let step_m = (tops[0][1] - base_m) / HEIGHT_STEPS;
    let quantization = PlaneQuantization { base_m, step_m, per_m: step_m.max(1e-30).recip() };
    (texels[0][0], texels[1][0]) = (base_m.to_bits(), step_m.to_bits());
    let envelope = envelope(tile);
    let mips = [
        fill_mip::<2>,
        fill_mip::<4>,
        fill_mip::<8>,
        fill_mip::<16>,
        fill_mip::<32>,
        fill_mip::<64>,
        fill_mip::<128>,
        fill_mip::<256>,
    ];
    mips.iter().for_each(|mip| mip(&envelope, &tops, quantization, texels));
}

/// Unlike `f32::max` this is one instruction, and it still ignores a NaN in `b`.
fn fast_max(a: f32, b: f32) -> f32 {
    if b > a { b } else { a }
}

/// Rounds to the nearest integer from `-limit` to `limit`, and returns it as a float and in two's complement.
/// Unlike a cast, this vectorizes.
fn round_clamped(value: f32, limit: f32) -> (f32, u32) {
    const SHIFT: f32 = (3 << 22) as f32;
    let shifted = SHIFT - fast_max(-limit, -fast_max(-limit, value));
    (shifted - SHIFT, shifted.to_bits().wrapping_sub(SHIFT.to_bits()))
}

/// Fills the mip whose squares are `CELLS` wide. Each square gets a tilted or a horizontal plane, whichever
/// is lower at its centre. The loops over `x` have no branches, so that they vectorize.
fn fill_mip<const CELLS: usize>(
    envelope: &Tile,
    tops: &Mipmap<f32>,
    quantization: PlaneQuantization,
    texels: &mut Mipmap<u32>,
) {
    let side = TILE_CELLS / CELLS;
    for y in 0..side {
        let (tilted_m, tilts) =
            tilted_planes::<CELLS>(|row| &envelope.row(y * CELLS + row)[..=TILE_CELLS], quantization);
        for x in 0..side {
            let horizontal_m = tops[y][side + x] - quantization.base_m;
            let (middle_m, tilt) =
                if tilted_m[x] < horizontal_m { (tilted_m[x], tilts[x]) } else { (horizontal_m, 0) };
            // Leave a margin of at least half a step, for rounding on the device.
            let steps = round_clamped(fast_max(0.0, middle_m * quantization.per_m), HEIGHT_STEPS + 1.0).1 + 1;
            texels[y][side + x] = if horizontal_m == NO_HEIGHT { 0 } else { steps << 16 | tilt };
        }
    }
}

/// For a row of squares, finds the lowest bounding planes that are tilted as the squares' edges are. Returns
/// the heights of their centres above the base, and their packed tilts.
#[inline]
fn tilted_planes<'a, const CELLS: usize>(
    row: impl Fn(usize) -> &'a [f32],
    PlaneQuantization { base_m, step_m, per_m }: PlaneQuantization,
) -> ([f32; PLANE_ROWS], [u32; PLANE_ROWS]) {
    let (side, half) = (TILE_CELLS / CELLS, CELLS as f32 / 2.0);
    let (mut across_m, mut down_m, mut tilts) = ([0.0; PLANE_ROWS], [0.0; PLANE_ROWS], [0; PLANE_ROWS]);
    for heights in (0..=CELLS).map(&row) {
        (0..side).for_each(|x| across_m[x] += heights[(x + 1) * CELLS] - heights[x * CELLS]);
    }
    let (first, last, to_tilt) = (row(0), row(CELLS), per_m / (TILT_STEPS * (CELLS * (CELLS + 1)) as f32));
    for x in 0..side {
        let fall_m: f32 = (x * CELLS..(x + 1) * CELLS + 1).map(|at| last[at] - first[at]).sum();
        let [across, down] = [across_m[x], fall_m].map(|rise_m| round_clamped(rise_m * to_tilt, 127.0));
        (across_m[x], down_m[x]) = (across.0 * TILT_STEPS * step_m, down.0 * TILT_STEPS * step_m);
        tilts[x] = across.1 & 255 | (down.1 & 255) << 8;
    }
    // Take the maximum down each column first, which is fast. A square's last column is also the first of the
    // next square.
    let falls_m: [f32; TILE_CELLS] = std::array::from_fn(|x| down_m[x / CELLS]);
    let (mut columns_m, mut middles_m) = ([NO_HEIGHT; TILE_CELLS], [NO_HEIGHT; PLANE_ROWS]);
    for (y, heights) in (0..=CELLS).map(|y| (y as f32 - half, row(y))) {
        for x in 0..TILE_CELLS {
            columns_m[x] = fast_max(columns_m[x], heights[x] - base_m - falls_m[x] * y);
        }
        for x in 0..side {
            middles_m[x] = fast_max(middles_m[x], heights[(x + 1) * CELLS] - base_m - down_m[x] * y);
        }
    }
    for x in 0..side {
        let over_m = (0..CELLS).map(|n| columns_m[x * CELLS + n] - across_m[x] * (n as f32 - half));
        middles_m[x] = over_m.fold(middles_m[x] - across_m[x] * half, fast_max);
    }
    (middles_m, tilts)
}

/// A tile whose bilinear patches lie above the ground and all objects. A plane that bounds a patch's corners
/// bounds the whole patch, so the planes need only be fitted to this tile's samples.
fn envelope(tile: &Tile) -> Cow<'_, Tile> {
    if !tile.is_block_world && tile.prisms.is_none() {
        return Cow::Borrowed(tile);
    }
    let mut samples = tile.samples.clone();
    for y in 0..TILE_CELLS {
        for x in 0..TILE_CELLS {
            let (first, ground) = ((y + 1) * TILE_SIDE + x + 1, tile.patch((x, y).into()));
            let prism =
                tile.prisms.as_ref().and_then(|prisms| Prisms::bounding_patch(prisms.shapes[first], ground));
            let Patch(corners) =
                prism.map_or(ground, |Patch(top)| Patch(top.map(|top_m| top_m + PRISM_MARGIN_M)));
            for (step, top_m) in [0, 1, TILE_SIDE, TILE_SIDE + 1].into_iter().zip(corners) {
                samples[first + step] = samples[first + step].max(top_m);
            }
        }
    }
    Cow::Owned(Tile::new(samples))
}

/// The greatest height in each square of each mip, including its prisms.
fn maximum_mipmap(tile: &Tile) -> Vec<[f32; TILE_SIDE]> {
    let (mut mips, mut side) = (vec![[NO_HEIGHT; TILE_SIDE]; PLANE_ROWS], TILE_CELLS / 2);
    // A square of 2 x 2 patches has 3 x 3 samples.
    for (y, tops) in mips.iter_mut().enumerate() {
        let rows = [0, 1, 2].map(|row| tile.row(2 * y + row));
        let columns: [f32; TILE_CELLS + 1] =
            std::array::from_fn(|x| rows.iter().fold(NO_HEIGHT, |top, row| fast_max(top, row[x])));
        for (top, three) in tops[side..].iter_mut().zip(columns.windows(3).step_by(2)) {
            *top = fast_max(fast_max(three[0], three[1]), three[2]);
        }
    }
    let rows = tile.prisms.iter().flat_map(|prisms| prisms.shapes.chunks(TILE_SIDE).skip(1));
    for (y, shapes) in rows.take(TILE_CELLS).enumerate() {
        for (x, &shape) in shapes[1..=TILE_CELLS].iter().enumerate() {
            if let Some(top_m) = Prisms::top_m(shape, || tile.patch((x, y).into())) {
                let top = &mut mips[y / 2][side + x / 2];
                *top = fast_max(*top, top_m + PRISM_MARGIN_M);
            }
        }
    }
    while side > 1 {
        side /= 2;
        for y in 0..side {
            for x in side..2 * side {
                let top_of = |row: &[f32]| fast_max(row[2 * x], row[2 * x + 1]);
                mips[y][x] = fast_max(top_of(&mips[2 * y]), top_of(&mips[2 * y + 1]));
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

    /// The smallest and the largest height of a mip's planes above the cells' corners, decoded as in the
    /// shaders.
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
        // A horizontal plane would be 80 m above the lowest corner.
        assert!(over_ground_m(&tile(|at, _| 1000.0 + 7.0 * at.x - 3.0 * at.y), 8)[1] < 10.0);
    }

    #[test]
    fn no_block_crown_or_roof_is_over_its_plane() {
        let slope = tile(|at, noise| 1000.0 + 2.0 * at.x - at.y + noise);
        let blocks = Tile { is_block_world: true, ..slope.clone() };
        let prism_at = |cell: I64Vec2| {
            let ground = slope.patch(cell.as_usizevec2());
            let (roof_m, wall) = (ground.0[0].round() + 9.0, Wall { outward: Vec2::X, offset: 0.2 });
            match noise(cell + 999) {
                ..0.05 => {
                    (Prisms::foliage(20.0, 5.0, false), Patch(ground.0.map(|ground_m| ground_m + 20.0)))
                }
                ..0.1 => (Prisms::solid(roof_m, ground, wall), Patch([roof_m; 4])),
                _ => (0, ground),
            }
        };
        let cells = Rect::square(I64Vec2::NEG_ONE, TILE_SIDE).points();
        let shapes = cells.map(|at| prism_at(at.clamp(I64Vec2::ZERO, I64Vec2::splat(255))).0).collect();
        let village = Tile { prisms: Some(Prisms { shapes, materials: Vec::new() }), ..slope.clone() };
        for cells in (1..=8).map(|mip| 1 << mip) {
            assert!(over_ground_m(&blocks, cells)[0] >= 0.0, "{cells}");
            assert!(clearances_m(&village, |cell| prism_at(cell).1, cells)[0] >= 0.0, "{cells}");
        }
        // The planes are still tilted: a horizontal one would be up to 116 m above the lowest corner.
        assert!(over_ground_m(&village, 32)[1] < 116.0 / 2.0);
    }
}

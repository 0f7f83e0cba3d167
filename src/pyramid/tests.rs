//! What the tracer relies on in every pyramid.

use glam::{I64Vec2, USizeVec2};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::source::Memory;

fn build(size: USizeVec2, height: impl Fn(usize, usize) -> f32) -> Pyramid {
    let heights: Vec<_> = (0..size.element_product()).map(|n| height(n % size.x, n / size.x)).collect();
    Pyramid::build(&Memory::new(&heights, size.x as u32, 10.0).unwrap()).unwrap().unwrap()
}

/// The tile of `level` over a level-0 patch, and its surface at that patch's first corner.
fn coarse(pyramid: &Pyramid, level: i32, patch: USizeVec2) -> (&Tile, f32) {
    let key = TileKey { level, index: patch.as_i64vec2() / (256 << level) };
    let at = (patch.as_dvec2() - key.area().0) / key.scale();
    let (tile, within) = (pyramid.tile(key).unwrap(), at.fract().as_vec2());
    let [a, b, c, d] = tile.patch(at.as_usizevec2());
    (tile, (a + (b - a) * within.x) * (1.0 - within.y) + (c + (d - c) * within.x) * within.y)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 0, ..Default::default() })]

    #[test]
    fn coarse_levels_keep_their_promises(columns in 2usize..1100, rows in 2usize..600, hole in 0usize..300, phase in 0f32..6.0) {
        let height = |x: usize, y: usize| match (x.abs_diff(400) < hole && y.abs_diff(200) < hole) || (x * 7 + y * 13) % 9973 == 500 {
            true => f32::NAN,
            false => 300.0 * (x as f32 / 40.0 + phase).sin() + ((x * x + y * 31) % 17) as f32,
        };
        let pyramid = build(USizeVec2::new(columns, rows), height);
        for (x, y) in (0..rows - 1).flat_map(|y| (0..columns - 1).map(move |x| (x, y))) {
            if (height(x, y) + height(x + 1, y) + height(x, y + 1) + height(x + 1, y + 1)).is_nan() {
                prop_assert!(pyramid.has_holes());
                continue;
            }
            for level in 0..=pyramid.root.level {
                // A hole that had grown over this patch would give NaN, and fail.
                let (tile, surface) = coarse(&pyramid, level, USizeVec2::new(x, y));
                prop_assert!((surface - height(x, y)).abs() <= tile.error_m + 1e-3, "level {level} at {x},{y}");
                prop_assert!((tile.bounds.low_m..=tile.bounds.high_m).contains(&height(x, y)));
            }
        }
    }
}

#[test]
fn neighbours_agree_on_their_edge_and_aprons() {
    let pyramid = build(USizeVec2::new(1300, 300), |x, y| ((x * x + y * 31) % 17) as f32);
    let mut pairs = 0;
    for (key, left) in &pyramid.tiles {
        let Some(right) = pyramid.tile(TileKey { index: key.index + I64Vec2::X, ..*key }) else { continue };
        for (left, right) in left.samples.chunks(TILE_SIDE).zip(right.samples.chunks(TILE_SIDE)) {
            assert!(left[TILE_CELLS..].iter().zip(right).all(|(a, b)| a == b || (a.is_nan() && b.is_nan())));
        }
        pairs += 1;
    }
    assert_eq!(pairs, 10 + 2 + 1);
}

#[test]
fn a_plane_is_exact_at_every_level() {
    let pyramid = build(USizeVec2::new(1025, 513), |x, y| 3.0 * x as f32 - 2.0 * y as f32);
    assert_eq!((pyramid.root.level, pyramid.tiles[&pyramid.root].error_m), (2, 0.0));
}

#[test]
fn the_surface_ends_at_the_outermost_samples_and_at_a_hole() {
    let pyramid =
        build(USizeVec2::new(257, 4), |x, y| if (x, y) == (10, 1) { f32::NAN } else { (x + 100 * y) as f32 });
    let height = |x, y| pyramid.height_m(DVec2::new(x, y));
    assert_eq!(
        [height(0.0, 0.0), height(256.0, 3.0), height(9.0, 0.5)],
        [Some(0.0), Some(556.0), Some(59.0)]
    );
    assert_eq!([height(-0.01, 0.0), height(256.01, 1.0), height(5.0, 3.01), height(9.5, 0.5)], [None; 4]);
}

//! Tests of the properties that ray traversal relies on in every pyramid.

use glam::{I64Vec2, USizeVec2};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::Error;
use crate::source::MemorySource;

pub(super) fn build(size: USizeVec2, height: impl Fn(usize, usize) -> f32) -> Pyramid {
    let heights: Vec<_> = (0..size.element_product()).map(|n| height(n % size.x, n / size.x)).collect();
    let layout = Layout::finite(size.x as u32, size.y as u32, 10.0).unwrap();
    let source = MemorySource::new(&heights, &layout).unwrap();
    Pyramid::build(
        &source,
        None,
        Budget::DEFAULT,
        "memory".as_ref(),
        Box::new(std::io::Cursor::new(Vec::new())),
        &mut |_| Ok(()),
    )
    .unwrap()
    .unwrap()
}

/// Returns the summary of the `level` tile over a level-0 patch, and the tile's height at the patch's first
/// corner.
fn coarse(pyramid: &Pyramid, level: i32, patch: USizeVec2) -> (Summary, f32) {
    let key = TileKey { level, index: patch.as_i64vec2() / (256 << level) };
    let at = (patch.as_dvec2() - key.area().0) / key.scale();
    let height_m = pyramid.tile(key).unwrap().unwrap().patch(at.as_usizevec2()).height_m(at.fract());
    (pyramid.summary(key).unwrap().unwrap(), height_m as f32)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 8, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 0, ..Default::default() })]

    #[test]
    fn coarse_levels_stay_within_their_bounds_and_error(columns in 2usize..1100, rows in 2usize..600, hole in 0usize..300, phase in 0f32..6.0) {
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
            for level in 0..=pyramid.roots(DVec2::ZERO, 0.0).top_level {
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
    for (level, x, y) in (0..3).flat_map(|level| (0..12).map(move |n| (level, n / 2, n % 2))) {
        let tile = |x| pyramid.tile(TileKey { level, index: I64Vec2::new(x, y) }).unwrap();
        let Some((left, right)) = tile(x).zip(tile(x + 1)) else { continue };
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
    let root = roots::root_of(pyramid.grid());
    assert_eq!((root.level, pyramid.summary(root).unwrap().unwrap().error_m), (2, 0.0));
}

#[test]
fn the_surface_ends_at_the_outermost_samples_and_at_a_hole() {
    let pyramid =
        build(USizeVec2::new(257, 4), |x, y| if (x, y) == (10, 1) { f32::NAN } else { (x + 100 * y) as f32 });
    let height = |x, y| pyramid.height_m(0, DVec2::new(x, y)).unwrap();
    assert_eq!(
        [height(0.0, 0.0), height(256.0, 3.0), height(9.0, 0.5)],
        [Some(0.0), Some(556.0), Some(59.0)]
    );
    assert_eq!([height(-0.01, 0.0), height(256.01, 1.0), height(5.0, 3.01), height(9.5, 0.5)], [None; 4]);
}

#[test]
fn the_codec_keeps_every_bit() {
    let odd = [0, 1 << 31, u32::MAX, f32::NAN.to_bits(), 1, f32::MIN.to_bits()];
    let word = |n: u32| {
        if n.is_multiple_of(3) {
            odd[n as usize / 3 % 6]
        } else {
            n.wrapping_mul(n).wrapping_mul(0x9e37_79b9)
        }
    };
    let bits: Vec<_> = (0..(TILE_SIDE * TILE_SIDE) as u32).map(word).collect();
    let bytes = codec::encode(&Tile::new(bytemuck::cast_vec(bits.clone())));
    assert!(bytes.len() <= codec::MAX_ENCODED_BYTES as usize);
    assert_eq!(bytemuck::cast_vec::<_, u32>(codec::decode(&bytes).unwrap().samples), bits);
}

#[test]
fn a_full_disk_is_an_error_wherever_it_fills() {
    let build = |room: usize| {
        let disk = std::io::Cursor::new(vec![0; room].into_boxed_slice());
        let layout = Layout::finite(300, 2, 1.0).unwrap();
        let source = MemorySource::new(&[1.0; 600], &layout).unwrap();
        Pyramid::build(
            &source,
            None,
            Budget::DEFAULT,
            "full".as_ref(),
            Box::new(Disk { disk, used: 0 }),
            &mut |_| Ok(()),
        )
    };
    let needed = (0..).step_by(16).find(|&room| !matches!(build(room), Err(Error::Write { .. }))).unwrap();
    assert!(needed > 300 && build(needed).unwrap().is_some(), "{needed}");
}

/// A file on a disk of fixed size.
struct Disk {
    disk: std::io::Cursor<Box<[u8]>>,
    used: u64,
}

impl std::io::Read for Disk {
    fn read(&mut self, bytes: &mut [u8]) -> std::io::Result<usize> {
        self.disk.read(bytes)
    }
}

impl std::io::Write for Disk {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.disk.write(bytes).inspect(|_| self.used = self.used.max(self.disk.position()))
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

impl std::io::Seek for Disk {
    fn seek(&mut self, to: std::io::SeekFrom) -> std::io::Result<u64> {
        self.disk.seek(if to == std::io::SeekFrom::End(0) { std::io::SeekFrom::Start(self.used) } else { to })
    }
}

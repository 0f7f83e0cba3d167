//! Tests that a TIN covers its rectangle and is Delaunay, and that the circle test is exact.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::delaunay::{is_in_circle, orient2d};
use super::*;

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    /// Using only a few integer heights produces ties of every kind.
    #[test]
    fn the_tin_covers_its_rectangle_and_is_delaunay(
        columns in 2..14u16, rows in 2..14u16, levels in 1..9u64, seed: u64, error_m in 0..3u8, has_seams: bool,
    ) {
        let values: Vec<_> = (0..u64::from(columns * rows)).map(|n| (hash(seed, (n as i64, 0).into()) % levels) as f32).collect();
        let heights = HeightWindow { values: &values, stride: columns.into(), last: Vertex::new(columns - 1, rows - 1) };
        let tin = Tin::of_grid(heights, TinOptions { allows_ties: seed.is_multiple_of(2), error_m: error_m.into(), max_vertices: usize::MAX, pins: Vec::new() }, has_seams).unwrap();
        let mut area = 0;
        for corners @ [a, b, c] in tin.triangles.iter().map(|triangle| triangle.map(|n| tin.vertices[n as usize])) {
            prop_assert!(orient2d(a, b, c) > 0 && !tin.vertices.iter().any(|&vertex| is_in_circle(corners, vertex)));
            area += orient2d(a, b, c);
        }
        prop_assert_eq!(area, 2 * heights.last.as_i64vec2().element_product());
    }
}

#[test]
fn the_circle_test_is_exact_at_the_largest_coordinates() {
    let [a, b, c, d] = [(0, 0), (u16::MAX, 0), (u16::MAX, u16::MAX), (0, u16::MAX)].map(Vertex::from);
    assert!(!is_in_circle([a, b, c], d) && is_in_circle([a, b, c], d + Vertex::X));
}

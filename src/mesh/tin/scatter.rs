//! Samples that lie anywhere in a square, as a grid's do in another CRS.

use rustc_hash::FxHashMap;

use super::TinSamples;
use super::delaunay::{Vertex, turn};

/// They are sorted into squares, each of so many bits of a coordinate.
const BIN_BITS: u16 = 8;
const BINS: usize = 1 << (15 - BIN_BITS);

/// Its coordinates have 15 bits.
pub(in crate::mesh) struct Scatter {
    pub heights_m: FxHashMap<Vertex, f32>,
    /// Bin after bin, and where each bin starts.
    sorted: Vec<(Vertex, f32)>,
    starts: Vec<usize>,
}

fn bin_of(at: Vertex) -> usize {
    usize::from(at.y >> BIN_BITS) * BINS + usize::from(at.x >> BIN_BITS)
}

impl Scatter {
    /// Those on the border may be pins, but do not count toward an error.
    pub fn new(heights_m: FxHashMap<Vertex, f32>, last: Vertex) -> Self {
        let is_inside = |(at, _): &(Vertex, f32)| at.cmpgt(Vertex::ZERO).all() && at.cmplt(last).all();
        let mut sorted: Vec<_> =
            heights_m.iter().map(|(&at, &height_m)| (at, height_m)).filter(is_inside).collect();
        sorted.sort_unstable_by_key(|&(at, _)| (bin_of(at), at.to_array()));
        let starts =
            (0..=BINS * BINS).map(|bin| sorted.partition_point(|&(at, _)| bin_of(at) < bin)).collect();
        Self { heights_m, sorted, starts }
    }
}

impl TinSamples for Scatter {
    fn worst(&self, corners @ [a, b, c]: [Vertex; 3], enough_m: f32) -> (Vertex, f32) {
        let [a_m, b_m, c_m] = corners.map(|corner| f64::from(self.heights_m[&corner]));
        let (least, most, area, mut worst) = (a.min(b).min(c), a.max(b).max(c), turn(a, b, c), (a, 0.0));
        for y in (least.y >> BIN_BITS..=most.y >> BIN_BITS).map(|row| row << BIN_BITS) {
            for &(at, height_m) in
                &self.sorted[self.starts[bin_of(least.with_y(y))]..self.starts[bin_of(most.with_y(y)) + 1]]
            {
                let (of_b, of_c) = (turn(a, at, c), turn(a, b, at));
                let rise_m = (of_b as f64 * (b_m - a_m) + of_c as f64 * (c_m - a_m)) / area as f64;
                let error_m = (f64::from(height_m) - a_m - rise_m).abs() as f32;
                if of_b.min(of_c).min(area - of_b - of_c) >= 0 && error_m > worst.1 && !corners.contains(&at)
                {
                    worst = (at, error_m);
                }
            }
            if worst.1 > enough_m {
                break;
            }
        }
        worst
    }

    fn is_in_hole(&self, _: [Vertex; 3]) -> bool {
        false
    }
}

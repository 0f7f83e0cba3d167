//! Measures a triangle's vertical error against scattered samples, such as a grid's samples in another CRS.

use rustc_hash::FxHashMap;

use super::TinSamples;
use super::delaunay::{Vertex, orient2d};

/// Samples are sorted into square bins whose side is 2 to this power.
const BIN_BITS: u16 = 8;
const BINS: usize = 1 << (15 - BIN_BITS);

/// Samples at arbitrary positions, whose coordinates have 15 bits.
pub(in crate::mesh) struct ScatteredSamples {
    pub heights_m: FxHashMap<Vertex, f32>,
    /// The samples that count toward the error, ordered by bin.
    sorted: Vec<(Vertex, f32)>,
    /// The index in `sorted` at which each bin starts.
    starts: Vec<usize>,
}

fn bin_of(at: Vertex) -> usize {
    usize::from(at.y >> BIN_BITS) * BINS + usize::from(at.x >> BIN_BITS)
}

impl ScatteredSamples {
    /// Samples on the border of the rectangle from 0,0 to `last` may be pinned as vertices, but do not count
    /// toward the error.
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

impl TinSamples for ScatteredSamples {
    fn worst_sample(&self, corners @ [a, b, c]: [Vertex; 3], stop_above_m: f32) -> (Vertex, f32) {
        let [a_m, b_m, c_m] = corners.map(|corner| f64::from(self.heights_m[&corner]));
        let (min, max, area, mut worst) = (a.min(b).min(c), a.max(b).max(c), orient2d(a, b, c), (a, 0.0));
        for y in (min.y >> BIN_BITS..=max.y >> BIN_BITS).map(|row| row << BIN_BITS) {
            for &(at, height_m) in
                &self.sorted[self.starts[bin_of(min.with_y(y))]..self.starts[bin_of(max.with_y(y)) + 1]]
            {
                let (weight_b, weight_c) = (orient2d(a, at, c), orient2d(a, b, at));
                let rise_m = (weight_b as f64 * (b_m - a_m) + weight_c as f64 * (c_m - a_m)) / area as f64;
                let error_m = (f64::from(height_m) - a_m - rise_m).abs() as f32;
                if weight_b.min(weight_c).min(area - weight_b - weight_c) >= 0
                    && error_m > worst.1
                    && !corners.contains(&at)
                {
                    worst = (at, error_m);
                }
            }
            if worst.1 > stop_above_m {
                break;
            }
        }
        worst
    }

    fn is_in_hole(&self, _: [Vertex; 3]) -> bool {
        false
    }
}

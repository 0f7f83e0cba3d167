//! The fractal's parameters and their defaults.

use super::filters::Filter;

const SCALE_M: f64 = 15_000.0;

/// The fractal's parameters, which docs/endless.md explains.
#[derive(Clone, Debug, PartialEq)]
pub(in crate::source) struct Fractal {
    pub seed: u64,
    pub cell_m: f64,
    pub scale_m: f64,
    pub relief_m: f64,
    pub octaves: f64,
    pub roughness: f64,
    pub ridges: f64,
    pub warp: f64,
    pub filters: Vec<Filter>,
}

impl Filter {
    /// Returns the default erosion filter for mountains of `scale_m`.
    pub(in crate::source) fn erode(scale_m: f64) -> Self {
        Self::Erode { scale_m: scale_m / 4.0, octaves: 12.0, strength: 0.5 }
    }
}

impl Fractal {
    pub fn new(seed: u64) -> Self {
        Self {
            seed,
            cell_m: 2.0,
            scale_m: SCALE_M,
            relief_m: 4000.0,
            octaves: 9.0,
            roughness: 0.4,
            ridges: 0.9,
            warp: 0.3,
            filters: vec![Filter::erode(SCALE_M)],
        }
    }
}

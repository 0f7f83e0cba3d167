//! Generated height fields.

use glam::{DVec2, UVec2};
use ridgelight::Terrain;

/// Flat-earth heights with the south-west sample at 0,0. The first row is the northern one.
pub struct Field {
    pub samples: UVec2,
    pub cell_m: f64,
    pub heights: Vec<f32>,
}

impl Field {
    /// `height` takes metres east and north.
    pub fn new(columns: u32, rows: u32, cell_m: f64, height: impl Fn(DVec2) -> f64) -> Self {
        let at = |n| UVec2::new(n % columns, rows - 1 - n / columns).as_dvec2() * cell_m;
        Self {
            samples: UVec2::new(columns, rows),
            cell_m,
            heights: (0..columns * rows).map(|n| height(at(n)) as f32).collect(),
        }
    }

    pub fn size_m(&self) -> DVec2 {
        (self.samples - 1).as_dvec2() * self.cell_m
    }

    pub fn terrain(&self) -> Terrain {
        Terrain::from_heights(&self.heights, self.samples.x, self.cell_m).unwrap()
    }
}

/// Ridges from 0 to about 600 m high, rough down to about 30 m across.
pub fn mountains(seed: u32) -> impl Fn(DVec2) -> f64 {
    move |at| {
        let wave = |octave: u32| {
            let (length_m, turn) = (900.0 / 1.7f64.powi(octave as i32), f64::from(seed * 7 + octave) * 2.4);
            let (along, across) =
                (at.dot(DVec2::from_angle(turn)) / length_m, at.perp_dot(DVec2::from_angle(turn)) / length_m);
            0.28 * length_m * (1.0 - (along + 0.8 * (0.9 * across + turn).sin()).sin().abs())
        };
        (0..9).map(wave).sum()
    }
}

//! Solar energy on a receiver: beam, diffuse and reflected.
//!
//! `irradiation` holds the public settings. `clear_sky`, `decomposition` and `perez` are published models,
//! with which `step_sky` divides one step's light by where it comes from. `timeline` gives each step of a
//! span its sky. `map` adds up `sums` for the samples of a map, and `series` follows single points.

mod clear_sky;
mod decomposition;
mod irradiation;
mod map;
mod perez;
mod series;
mod step_sky;
mod sums;
mod timeline;
mod weather_checks;

pub use irradiation::{Diffuse, Irradiation};
pub(super) use map::{ENERGY_BYTES, EnergyBands, EnergyWork};
pub use series::{Irradiance, IrradianceSeries};
pub(super) use timeline::SkyTimeline;

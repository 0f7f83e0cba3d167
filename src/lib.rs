//! Real sunlight on real terrain, fast.

mod error;
mod geo;
mod pyramid;
mod source;
mod terrain;

pub use error::{Error, Result};
pub use geo::{Height, North, Place, Position};
pub use terrain::Terrain;

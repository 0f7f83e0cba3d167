//! Which colour the ground has: by its height, by its class, or by its climate.

mod climate;
mod color;
mod color_table;
mod cpt;
mod ground;
mod legend;
mod ramp;

pub(crate) use climate::Climate;
pub(crate) use color::{Rgba, encoded, linear, linear_of, parse as parse_color, srgb_of};
pub use ground::Colors;
pub(crate) use ground::{ALBEDO_OF_WHITE, GroundColors};
pub use legend::Legend;
pub use ramp::Ramp;
pub(crate) use ramp::{MOST_STOPS, Name};

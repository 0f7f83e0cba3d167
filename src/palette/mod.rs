//! Colours for the ground: by height, by land-cover class or by climate.
//!
//! `ramp` maps heights to colours, and `legend` maps classes to colours. Both read their files with
//! `color_table`, and ramps also with `cpt`. `climate` guesses the snow line and the dryness that natural
//! colours depend on. `ground` evaluates the ground's colours on the CPU. `color` parses single colours, and
//! converts between sRGB and linear light.

mod climate;
mod color;
mod color_table;
mod cpt;
mod ground;
mod legend;
mod ramp;

pub(crate) use climate::{Atmosphere, Climate};
pub(crate) use color::{
    Rgba, decode_srgb, encode_srgb, linear_to_srgb, parse as parse_color, srgb_to_linear,
};
pub use ground::Colors;
pub(crate) use ground::{ALBEDO_OF_WHITE, BLOCKS_OF_EARTH, GroundColors, NaturalGround};
pub use legend::Legend;
pub use ramp::Ramp;
pub(crate) use ramp::{MAX_STOPS, PaletteName};

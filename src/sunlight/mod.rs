//! Sunlight as numbers: maps on the terrain's own grid, and the horizon and sunny spells of a point.
//!
//! Moments, short spans and points are traced on the device, by the pictures' own traversal. Long spans
//! and sky view need every sample's horizon all round, which a *sweep* finds on the processor.

mod crowns;
mod ground;
mod horizon;
mod horizon_chart;
mod hours;
mod map;
mod overview;
mod plan;
mod rays;
mod schedule;
mod site;
mod sky_view;
mod spells;
mod survey;
mod sweep;

pub use horizon::Horizon;
pub use map::Map;
pub use overview::Overview;
pub use site::{Hours, Measure, Method, Per, Site, Span};
pub use spells::Spell;

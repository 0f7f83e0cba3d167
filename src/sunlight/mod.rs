//! Sunlight as data: maps on the terrain's own grid, and the horizon and sun times of one point.
//!
//! There are two methods. Single instants, short spans and points are ray traced on the device, with the same
//! traversal as pictures. Long spans and sky view need each sample's horizon in many azimuths, which a line
//! sweep finds on the CPU.
//!
//! - `site` holds the public settings, and `schedule` divides a span of time into steps.
//! - `ground` joins the terrain, its surround and its objects. `notices` warns of the data's limits.
//! - `plan` chooses a map's method and bands, `job` computes the map in chunks, and `map` writes it.
//! - `rays` traces on the device. `sweep` finds horizons, from which `hours` and `sky_view` make their maps.
//!   `crowns` holds the approximations that are used among trees.
//! - `horizon` and `spells` measure one point.
//! - `overview` draws the chart of a map, and `horizon_chart` draws the chart of a horizon.

mod crowns;
mod ground;
mod horizon;
mod horizon_chart;
mod hours;
mod job;
mod map;
mod notices;
mod overview;
mod plan;
mod rays;
mod schedule;
mod site;
mod sky_view;
mod spells;
mod sweep;

pub use horizon::Horizon;
pub use map::Map;
pub use overview::Overview;
pub use site::{Hours, Measure, Method, Per, Site, Span};
pub use spells::Spell;

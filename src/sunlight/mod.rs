//! Sunlight as data: maps on the terrain's own grid, and the horizon, sun times and irradiance of points.
//!
//! There are two methods. Single instants, short spans and points are ray traced on the device, with the same
//! traversal as pictures. Long spans and sky view need each sample's horizon in many azimuths, which a line
//! sweep finds on the CPU.
//!
//! - `site` holds the public settings. `schedule` divides a span of time into steps, and `sky_cells` merges
//!   them.
//! - `ground` joins the terrain, its surround and its objects. `orientation` and `albedo` describe its
//!   receivers, and `notices` warns of the data's limits.
//! - `plan` chooses a map's method and its `quantities`, and `job` computes each `chunk`. `map` writes the
//!   result, or sums it over `zones`.
//! - `rays` traces on the device, and `sweep` finds horizons. From those, `hours`, `sky_view`, `energy` and
//!   `viewshed` make their maps. `crowns` holds the approximations that are used among trees.
//! - `horizon` and `spells` measure single points.
//! - `overview` draws the chart of a map, and `horizon_chart` draws the chart of a horizon.

mod albedo;
mod chunk;
mod crowns;
mod energy;
mod ground;
mod horizon;
mod horizon_chart;
mod hours;
mod job;
mod map;
mod notices;
mod orientation;
mod overview;
mod plan;
mod quantities;
mod rays;
mod schedule;
mod site;
mod sky_cells;
mod sky_view;
mod spells;
mod sweep;
mod viewshed;
mod zones;

pub use energy::{Diffuse, Irradiance, IrradianceSeries, Irradiation};
pub use horizon::Horizon;
pub use map::Map;
pub use orientation::Orientation;
#[cfg(feature = "viewer")]
pub(crate) use overview::ColorScale;
pub use overview::Overview;
pub use site::{Hours, Measure, Method, Per, Site, Span};
pub use spells::Spell;
pub use viewshed::Viewshed;
pub use zones::{ZonalSums, ZoneSum, Zones};

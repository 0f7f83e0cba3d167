//! The names and units of what maps hold.

use crate::output::RasterQuantity;

const SHARE: [&str; 2] = ["1", "1"];
const HOURS: [&str; 2] = ["h", "h"];
const KWH_M2: [&str; 2] = ["kWh/m2", "kW h m-2"];

const fn quantity(
    name: &'static str,
    description: &'static str,
    units: [&'static str; 2],
    over_time: &'static str,
) -> RasterQuantity {
    RasterQuantity { name, description, units, over_time }
}

pub(super) const SHADOW: RasterQuantity =
    quantity("sun_visibility", "visible share of the sun's disc", SHARE, "point");
pub(super) const SKY_VIEW: RasterQuantity =
    quantity("sky_view", "sky view factor of a level receiver", SHARE, "");
pub(super) const SKY_VIEW_ON_SLOPE: RasterQuantity =
    quantity("sky_view", "sky view factor of a receiver on the slope", SHARE, "");
pub(super) const VIEWSHED: RasterQuantity =
    quantity("viewshed", "number of eyes that see the target", SHARE, "");
pub(super) const BEAM_FACTOR: RasterQuantity =
    quantity("beam_factor", "beam on the receiver over that on open, level ground", SHARE, "mean");
pub(super) const SUN_HOURS: [RasterQuantity; 3] = [
    quantity("sun_hours", "duration of direct sun", HOURS, "sum"),
    quantity("first_light", "clock time of the earliest sun, or -1", HOURS, "minimum"),
    quantity("last_light", "clock time of the latest sun, or -1", HOURS, "maximum"),
];
pub(super) const ENERGY: [RasterQuantity; 4] = [
    quantity("global", "global irradiation on the receiver", KWH_M2, "sum"),
    quantity("beam", "beam irradiation on the receiver", KWH_M2, "sum"),
    quantity("diffuse", "diffuse irradiation on the receiver", KWH_M2, "sum"),
    quantity("reflected", "reflected irradiation on the receiver", KWH_M2, "sum"),
];

//! Finds the parts of a span of time in which the sun is up.

use std::ops::Range;
use std::time::Duration;

use glam::DVec2;

use super::track::MIN_REFRACTED_DEG;
use super::{Track, ZonedSpan, local_axes};
use crate::{Error, Result};

const STEP: Duration = Duration::from_secs(60);
const MAX_YEARS: u64 = 20;

/// Returns the times from each sunrise to its sunset on a level horizon, to the minute, as offsets from the
/// span's start.
pub(crate) fn daylight_within(span: &ZonedSpan, place_deg: DVec2) -> Result<Vec<Range<Duration>>> {
    let length = span.to.duration_since(span.from).unwrap_or_default();
    if length.as_secs() > MAX_YEARS * 366 * 86_400 {
        return Err(Error::Invalid(format!("--daylight takes a span of at most {MAX_YEARS} years")));
    }
    let start_s =
        jiff::Timestamp::try_from(span.from).map_err(|error| Error::Invalid(error.to_string()))?.as_second();
    let (mut track, to_local) = (Track::new(place_deg), local_axes(place_deg));
    let mut days: Vec<Range<Duration>> = Vec::new();
    for offset in (0..).map(|steps| STEP * steps).take_while(|offset| *offset < length) {
        if (to_local * track.at(start_s as f64 + offset.as_secs_f64())?).z
            > MIN_REFRACTED_DEG.to_radians().sin()
        {
            let start = days.pop_if(|day| day.end == offset).map_or(offset, |day| day.start);
            days.push(start..length.min(offset + STEP));
        }
    }
    Ok(days)
}

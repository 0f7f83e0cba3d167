//! Parses a span of time, whose ends may be times or whole dates.

use std::time::SystemTime;

use jiff::ZonedDateTime;
use jiff::tz::TimeZone;

use super::sun::Sun;
use super::time::{parse_date, parse_time, system_time};
use super::time_zone::{mean_solar_time, zone_name};
use crate::{Error, Result};

/// A span of time, and the zone that its days are in.
pub(crate) struct ZonedSpan {
    pub from: SystemTime,
    pub to: SystemTime,
    pub zone_name: String,
    /// Whether no zone was stated, so that mean solar time is used.
    pub is_solar_time: bool,
}

impl ZonedSpan {
    /// A date as `from` means its start, and a date as `to` means its end. A date alone is that whole day.
    ///
    /// The zone is `zone`, or else that of the first time, or else mean solar time at the longitude.
    pub fn parse(from: &str, to: Option<&str>, zone: Option<TimeZone>, longitude_deg: f64) -> Result<Self> {
        let time_of = |text| parse_date(text).is_none().then(|| parse_time(text, zone.as_ref())).transpose();
        let start = time_of(from)?;
        if start.is_some() && to.is_none() {
            return Err(Error::Invalid("--from has a time of day, so it needs --to".to_owned()));
        }
        let to = to.unwrap_or(from);
        let end = time_of(to)?;

        let stated = zone.or(start.as_ref().or(end.as_ref()).map(|time| time.time_zone().clone()));
        let zone = stated.clone().unwrap_or(mean_solar_time(longitude_deg));
        let start = start.map_or_else(|| midnight(from, 0, &zone), Ok)?;
        let end = end.map_or_else(|| midnight(to, 1, &zone), Ok)?;
        if end <= start {
            let fault = if from == to { "is empty" } else { "runs backward" };
            return Err(Error::Invalid(format!("the span from {from} to {to} {fault}")));
        }
        let (from, to) = (system_time(start.timestamp())?, system_time(end.timestamp())?);
        [from, to].into_iter().try_for_each(|time| Sun::at(time).validate())?;
        let zone_name = zone_name(&zone).map_err(Error::Invalid)?;
        Ok(Self { from, to, zone_name, is_solar_time: stated.is_none() })
    }
}

/// The start of the day that is `days_later` than `date`.
fn midnight(date: &str, days_later: i32, zone: &TimeZone) -> Result<ZonedDateTime> {
    let day = parse_date(date).and_then(|date| date.checked_add(jiff::Span::new().days(days_later)).ok());
    let start = day.and_then(|day| day.to_zoned_datetime(zone.clone()).ok());
    start.ok_or_else(|| Error::Invalid(format!("the date {date:?} is out of range")))
}

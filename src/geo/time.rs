//! Parses dates and times as people type them.

use std::time::SystemTime;

use jiff::civil::{Date, Time};
use jiff::fmt::temporal::Pieces;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

use super::time_zone::{time_zone, zone_name};
use crate::{Error, Result};

const EXAMPLE: &str = "2026-12-21T15:30-08:00";

/// Parses a date with a time of day. `zone` is used only if the text has no offset or zone of its own.
pub(crate) fn parse_time(text: &str, zone: Option<&TimeZone>) -> Result<ZonedDateTime> {
    let (standard, refuse) =
        (normalized(text), |cause: String| Error::Invalid(format!("the time {text:?} {cause}")));
    let pieces = Pieces::parse(&standard)
        .ok()
        .and_then(|pieces| Some((pieces.date().to_datetime(pieces.time()?), pieces)));
    let without_zone = standard.trim_end_matches(char::is_alphabetic);
    let cause = match Pieces::parse(without_zone).is_ok_and(|pieces| pieces.time().is_some()) {
        true => format!(
            "has a zone that may mean several: write its offset, as in {EXAMPLE}, or a name, as in Europe/Zurich"
        ),
        false => format!("is not a date and a time of day, as {EXAMPLE} is"),
    };
    let (local, pieces) = pieces.ok_or_else(|| refuse(cause))?;
    let named = pieces.to_time_zone().map_err(|_| refuse("names a zone that is not known".to_owned()))?;
    let zone =
        pieces.to_numeric_offset().map(TimeZone::fixed).or(named).or(zone.cloned()).ok_or_else(|| {
            refuse(format!(
                "has no offset from UTC: write it as in {EXAMPLE}, or add --timezone, as in Europe/Zurich"
            ))
        })?;
    zone.to_ambiguous_zoned_datetime(local).unambiguous().map_err(|_| {
        refuse(format!(
            "is skipped or repeated when that zone's clocks change: give its offset, as in {EXAMPLE}"
        ))
    })
}

/// Parses a time of day, with its offset or zone if it has one.
pub(crate) fn parse_time_of_day(text: &str) -> Option<(Time, Option<TimeZone>)> {
    let standard = normalized(&format!("2001-01-01 {text}"));
    let pieces = Pieces::parse(&standard).ok()?;
    Some((pieces.time()?, pieces.to_numeric_offset().map(TimeZone::fixed).or(pieces.to_time_zone().ok()?)))
}

/// Parses a date that has no time of day.
pub(crate) fn parse_date(text: &str) -> Option<Date> {
    normalized(text).strip_suffix('T')?.parse().ok()
}

pub(crate) fn system_time(time: Timestamp) -> Result<SystemTime> {
    time.try_into().map_err(|error| Error::Invalid(format!("this system cannot hold that time: {error}")))
}

/// Rewrites a time as RFC 9557 has it: `2026/12/21 3:30 pm UTC+1` becomes `2026-12-21T15:30+01:00`.
fn normalized(text: &str) -> String {
    let (date, rest) = text.trim().split_once(['T', 't', ' ']).unwrap_or((text.trim(), ""));
    let rest = rest.replace(' ', "").replace('−', "-");
    let (clock, rest) =
        rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && !":.,".contains(c)).unwrap_or(rest.len()));
    let (hour, minutes) = clock.split_at(clock.find(':').unwrap_or(clock.len()));
    let half_day = rest.split_at_checked(2).filter(|_| !rest.to_lowercase().starts_with("america"));
    let (hour, zone) = match (hour.parse::<u8>(), half_day.map(|(half, zone)| (half.to_lowercase(), zone))) {
        (Ok(hour @ 1..=12), Some((half, zone))) if half == "am" || half == "pm" => {
            ((hour % 12 + if half == "pm" { 12 } else { 0 }).to_string(), zone)
        }
        _ => (hour.to_owned(), rest),
    };
    let zone = match time_zone(zone).and_then(|zone| zone_name(&zone)) {
        Ok(offset) if offset.starts_with(['+', '-']) => offset,
        Ok(name) if name == "UTC" || name.contains('/') || name == "GMT" => format!("[{name}]"),
        _ => zone.to_owned(),
    };
    let padded = |part: &str| if part.len() == 1 { format!("0{part}") } else { part.to_owned() };
    let date: Vec<_> = date.split(['-', '/', '.']).map(padded).collect();
    format!("{}T{}{minutes}{zone}", date.join("-"), padded(&hour))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn utc(text: &str, zone: Option<&str>) -> Result<String, String> {
        let found = parse_time(text, zone.map(|name| time_zone(name).unwrap()).as_ref());
        found.map(|zoned| zoned.timestamp().to_string()).map_err(|error| error.to_string())
    }

    #[test]
    fn one_moment_is_the_same_however_it_is_typed() {
        for (text, zone) in [
            ("2026-07-01T09:30:00+02:00", None),
            ("2026-07-01 9:30 +0200", None),
            (" 2026/7/1 07:30 UTC", None),
            ("2026-07-01t07:30z", Some("Asia/Tokyo")),
            ("2026-07-01 04:30 GMT−03", None),
            ("2026-07-01T09:30[Europe/Zurich]", None),
            ("2026-07-01 09:30", Some("europe/zurich")),
            ("2026-07-01 13:15", Some("+05:45")),
            ("2026-07-01 09:30", Some("UTC+2")),
            ("2026-07-01 09:30", Some("gmt +02:00")),
            ("2026-06-30 23:23", Some("UTC-08:07")),
            ("2026-07-01 13:00", Some("UTC+5.5")),
            ("2026-07-01 09:30", Some("CET-1CEST,M3.5.0,M10.5.0/3")),
            ("2026-07-01 8:30 UTC+1", None),
            ("2026-07-01 1:00 pm +530", None),
            ("2026-07-01 3:30 America/New_York", None),
            ("2026-07-01 9:30 AM Europe/Zurich", None),
        ] {
            assert_eq!(utc(text, zone).as_deref(), Ok("2026-07-01T07:30:00Z"), "{text}");
        }
    }

    #[test]
    fn a_zone_whose_sign_could_go_either_way_is_refused() {
        assert!(time_zone("CET+1").unwrap_err().contains("ahead of UTC or behind"));
        for text in ["UTC2", "gmt 02:00"] {
            assert!(time_zone(text).unwrap_err().contains("no sign"), "{text}");
        }
    }

    #[test]
    fn a_time_that_could_be_several_is_refused_with_the_cause() {
        for (text, zone, cause) in [
            ("2026-07-01 09:30", None, "no offset"),
            ("2026-07-01 09:30 PDT", None, "may mean several"),
            ("2026-07-01", Some("UTC"), "a time of day"),
            ("01/07/2026 09:30Z", None, "not a date"),
            ("2026-02-30T09:30Z", None, "not a date"),
            ("2026-03-29 02:30", Some("Europe/Zurich"), "clocks change"),
            ("2026-10-25 02:30", Some("Europe/Zurich"), "clocks change"),
        ] {
            let message = utc(text, zone).unwrap_err();
            assert!(message.contains(cause) && message.contains(EXAMPLE), "{message}");
        }
    }
}

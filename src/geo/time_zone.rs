//! Parses time zones as people write them.

use jiff::fmt::temporal::{DateTimeParser, DateTimePrinter};
use jiff::tz::{Offset, TimeZone};

/// Parses a name such as `Europe/Zurich`, an offset such as `+01:00` or `UTC+1`, or a POSIX TZ rule.
pub(crate) fn time_zone(text: &str) -> Result<TimeZone, String> {
    let normalized = text.replace(char::is_whitespace, "").replace('−', "-");
    let (name, offset) = normalized.split_at(normalized.find(['+', '-']).unwrap_or(normalized.len()));
    let remedy = "write a name, as in Europe/Zurich, or an offset, as in UTC+1 or +01:00";
    match parse_offset(offset) {
        // This is handled here because POSIX would take UTC+2 to be two hours behind UTC.
        Some(offset) if ["", "UTC", "GMT", "UT", "Z"].contains(&name.to_uppercase().as_str()) => {
            Ok(TimeZone::fixed(offset))
        }
        Some(_) if name.chars().all(char::is_alphabetic) => {
            Err(format!("the zone {text:?} may be ahead of UTC or behind it: {remedy}"))
        }
        None if has_no_sign(&normalized) => Err(format!("the zone {text:?} has no sign: {remedy}")),
        _ => DateTimeParser::new()
            .parse_time_zone(&normalized)
            .map_err(|_| format!("{text:?} is not a known time zone: {remedy}")),
    }
}

/// The zone in which the sun is highest at about noon, at a longitude.
pub(crate) fn mean_solar_time(longitude_deg: f64) -> TimeZone {
    let minutes = (4.0 * ((longitude_deg + 180.0).rem_euclid(360.0) - 180.0)).round() as i32;
    TimeZone::fixed(Offset::from_seconds(60 * minutes).unwrap_or(Offset::UTC))
}

/// Spells a zone as other libraries expect it. Many of them would read `UTC+2` as `-02:00`.
pub(crate) fn zone_name(zone: &TimeZone) -> Result<String, String> {
    DateTimePrinter::new().time_zone_to_string(zone).map_err(|error| error.to_string())
}

/// Whether `zone` is like `UTC2`, which POSIX would take to be two hours behind UTC.
fn has_no_sign(zone: &str) -> bool {
    let zone = zone.to_uppercase();
    let hours = zone.strip_prefix("UTC").or(zone.strip_prefix("GMT"));
    hours.is_some_and(|hours| hours.trim_start_matches('0').starts_with(|c: char| c.is_ascii_digit()))
}

/// Parses an offset such as `+2`, `-08:07`, `+0530` or `+5.5`.
fn parse_offset(text: &str) -> Option<Offset> {
    let (sign, digits) = text.split_at_checked(1)?;
    let (hours, minutes) = match digits.split_once(':') {
        None if (3..=4).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_digit()) => {
            digits.split_at(digits.len() - 2)
        }
        parts => parts.unwrap_or((digits, "0")),
    };
    let (hours, minutes) =
        (hours.parse::<f64>().ok()?, minutes.parse::<u8>().ok().filter(|&minutes| minutes < 60)?);
    let minutes = Some(60.0 * hours + f64::from(minutes))
        .filter(|all| (0.0..=1500.0).contains(all) && all.fract() == 0.0)?;
    Offset::from_seconds(60 * minutes as i32 * if sign == "-" { -1 } else { 1 }).ok()
}

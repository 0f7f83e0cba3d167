//! The local date and time that place the sun, and the text form of a time of day.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use jiff::civil::{Date, Time, date};
use jiff::tz::Offset;
use jiff::{Span, Timestamp};

pub(super) const DAY_S: f64 = 86_400.0;
/// The years for which the sun's position can be computed.
pub(super) const YEARS: std::ops::RangeInclusive<i16> = -499..=2999;

/// A date and a time of day, at a fixed offset from UTC.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Clock {
    pub date: Date,
    /// The time since local midnight.
    pub seconds: f64,
    pub offset_minutes: i32,
}

impl Clock {
    pub fn from_time(time: SystemTime, offset_minutes: i32) -> Self {
        let offset = Offset::from_seconds(offset_minutes.saturating_mul(60)).unwrap_or(Offset::UTC);
        let local = offset.to_datetime(Timestamp::try_from(time).unwrap_or_default());
        let seconds = local.time().duration_since(Time::midnight()).as_secs_f64();
        Self { date: local.date(), seconds, offset_minutes: offset.seconds() / 60 }
    }

    /// The instant that the clock shows, truncated to a whole second.
    pub fn time(self) -> SystemTime {
        let midnight_s = self.date.duration_since(date(1970, 1, 1)).as_secs();
        let unix_s = midnight_s + self.seconds as i64 - 60 * i64::from(self.offset_minutes);
        let span = Duration::from_secs(unix_s.unsigned_abs());
        if unix_s < 0 { UNIX_EPOCH - span } else { UNIX_EPOCH + span }
    }

    /// The offset from UTC, as in `-08:00`.
    pub fn zone(self) -> String {
        let sign = if self.offset_minutes < 0 { '-' } else { '+' };
        format!("{sign}{}", format_minutes(self.offset_minutes.abs().into()))
    }

    /// Advances the time of day. It wraps around at midnight, and the date stays the same.
    pub fn advance(&mut self, seconds: f64) {
        self.seconds = (self.seconds + seconds).rem_euclid(DAY_S);
    }

    pub fn add_days(&mut self, days: i32) {
        let later = self.date.saturating_add(Span::new().days(days));
        self.set_date(later.year(), later.month(), later.day());
    }

    /// Sets the date, and clamps each part to its valid range. So 31 February becomes the last day of
    /// February.
    pub fn set_date(&mut self, year: i16, month: i8, day: i8) {
        let first = date(year.clamp(*YEARS.start(), *YEARS.end()), month.clamp(1, 12), 1);
        self.date = date(first.year(), first.month(), day.clamp(1, first.days_in_month()));
    }
}

/// Formats a number of minutes as `HH:MM`.
pub(super) fn format_minutes(minutes: f64) -> String {
    format!("{:02}:{:02}", minutes as u32 / 60, minutes as u32 % 60)
}

/// Parses a time of day or a UTC offset, such as `9`, `9:30`, `0930` or `-3:30`, into minutes.
pub(super) fn parse_minutes(text: &str) -> Option<f64> {
    let (sign, text) = text
        .trim()
        .strip_prefix(['-', '−'])
        .map_or((1.0, text.trim().trim_start_matches('+')), |rest| (-1.0, rest));
    let without_colon =
        || if text.len() > 2 { text.split_at_checked(text.len() - 2) } else { Some((text, "0")) };
    let (hours, minutes) = text.split_once(':').or_else(without_colon)?;
    let (hours, minutes) =
        (hours.parse::<u8>().ok()?, minutes.parse::<u8>().ok().filter(|&minutes| minutes < 60)?);
    Some(sign * (60.0 * f64::from(hours) + f64::from(minutes)))
}

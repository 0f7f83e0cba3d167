//! A date and a time of day, as a clock at some offset from UTC shows them.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use jiff::civil::{Date, Time, date};
use jiff::tz::Offset;
use jiff::{Span, Timestamp};

pub(super) const DAY_S: f64 = 86_400.0;
/// Those of the sun's position.
pub(super) const YEARS: std::ops::RangeInclusive<i16> = -499..=2999;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Clock {
    pub date: Date,
    /// Since midnight.
    pub seconds: f64,
    pub offset_minutes: i32,
}

impl Clock {
    pub fn showing(time: SystemTime, offset_minutes: i32) -> Self {
        let offset = Offset::from_seconds(offset_minutes.saturating_mul(60)).unwrap_or(Offset::UTC);
        let local = offset.to_datetime(Timestamp::try_from(time).unwrap_or_default());
        let seconds = local.time().duration_since(Time::midnight()).as_secs_f64();
        Self { date: local.date(), seconds, offset_minutes: offset.seconds() / 60 }
    }

    /// To the second.
    pub fn time(self) -> SystemTime {
        let midnight_s = self.date.duration_since(date(1970, 1, 1)).as_secs();
        let unix_s = midnight_s + self.seconds as i64 - 60 * i64::from(self.offset_minutes);
        let span = Duration::from_secs(unix_s.unsigned_abs());
        if unix_s < 0 { UNIX_EPOCH - span } else { UNIX_EPOCH + span }
    }

    /// It goes round within its day.
    pub fn wind(&mut self, seconds: f64) {
        self.seconds = (self.seconds + seconds).rem_euclid(DAY_S);
    }

    pub fn add_days(&mut self, days: i32) {
        let later = self.date.saturating_add(Span::new().days(days));
        self.set_date(later.year(), later.month(), later.day());
    }

    /// A day past the month's end is its last.
    pub fn set_date(&mut self, year: i16, month: i8, day: i8) {
        let first = date(year.clamp(*YEARS.start(), *YEARS.end()), month.clamp(1, 12), 1);
        self.date = date(first.year(), first.month(), day.clamp(1, first.days_in_month()));
    }
}

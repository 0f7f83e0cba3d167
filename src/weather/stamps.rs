//! Parses the times of a weather file, and turns them into instants.

use std::ops::Range;

use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use rustc_hash::FxHashMap;

use crate::geo::parse_time_of_day;
use crate::text::number;

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
/// A spreadsheet's counts of days for the years from 1927 to 2119.
const SERIAL_DAYS: Range<f64> = 10_000.0..80_000.0;
const SERIAL_START: Date = Date::constant(1899, 12, 30);
/// Unix times from 1973 to 2030. A greater number may be a date with its hour, such as 1990062113.
const UNIX_SECONDS: Range<f64> = 1e8..1.9e9;
const UNIX_START: Date = Date::constant(1970, 1, 1);

/// The moment of its interval that a weather file's time marks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stamps {
    /// The start.
    Start,
    /// The middle. This suits values that were measured at an instant.
    Middle,
    /// The end, as in EPW, TMY3 and most loggers.
    End,
}

/// The order of the year, the month and the day.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum DateOrder {
    Ymd,
    Dmy,
    Mdy,
}

/// A row's time as it is written.
pub(super) struct WrittenTime {
    pub date: [i16; 3],
    /// `None` for a date such as 3/4/2026, whose order only the other rows can tell.
    pub order: Option<DateOrder>,
    /// From midnight, up to a whole day.
    pub seconds: i32,
    pub zone: Option<TimeZone>,
}

/// Remembers the times of day that it has parsed, since each day repeats them.
#[derive(Default)]
pub(super) struct TimeParser(FxHashMap<String, Option<(i32, Option<TimeZone>)>>);

impl TimeParser {
    /// Parses a date and a time of day, as in `2026-06-21T13:00+02:00`, `6/21/2026 1:00 PM` or PVGIS's
    /// `20260621:1310`. A date alone is midnight.
    pub fn parse(&mut self, text: &str) -> Option<WrittenTime> {
        match number(text.as_bytes()) {
            Some(days) if SERIAL_DAYS.contains(&days) => {
                return Some(counted_from(SERIAL_START, 60.0 * (1440.0 * days).round(), None));
            }
            Some(seconds) if UNIX_SECONDS.contains(&seconds) => {
                return Some(counted_from(UNIX_START, seconds, Some(TimeZone::UTC)));
            }
            _ => {}
        }
        let in_numbers = with_month_as_number(text);
        let text = in_numbers.as_deref().unwrap_or(text);
        let (date, clock) = text.split_once(['T', 't', ' ', ':', '_']).unwrap_or((text, ""));
        let is_compact = date.len() >= 8 && date.bytes().all(|byte| byte.is_ascii_digit());
        let (parts, clock) = match date.trim_end_matches([',', '.']) {
            _ if is_compact && date.len() > 8 => (vec![&date[..4], &date[4..6], &date[6..8]], &date[8..]),
            _ if is_compact => (vec![&date[..4], &date[4..6], &date[6..]], clock),
            date => (date.split(['-', '/', '.']).collect(), clock.trim()),
        };
        let [first, second, third] = parts[..] else { return None };
        let numbers = [first.parse().ok()?, second.parse().ok()?, third.parse().ok()?];
        let order = match numbers {
            _ if first.len() == 4 => Some(DateOrder::Ymd),
            [(13..), ..] => Some(DateOrder::Dmy),
            [_, (13..), _] => Some(DateOrder::Mdy),
            _ => date.contains('.').then_some(DateOrder::Dmy),
        };
        if !self.0.contains_key(clock) {
            self.0.insert(clock.to_owned(), parse_clock(clock));
        }
        let (seconds, zone) = self.0[clock].clone()?;
        Some(WrittenTime { date: numbers, order, seconds, zone })
    }
}

fn counted_from(start: Date, seconds: f64, zone: Option<TimeZone>) -> WrittenTime {
    let local = start.at(0, 0, 0, 0) + SignedDuration::from_secs(seconds as i64);
    let (date, seconds) = (local.date(), local.time().duration_since(Time::midnight()).as_secs() as i32);
    WrittenTime {
        date: [date.year(), date.month().into(), date.day().into()],
        order: Some(DateOrder::Ymd),
        seconds,
        zone,
    }
}

/// Rewrites a date that names its month in English, such as `21-Jun-26` or `June 21, 2026`, as `21.6.2026`.
fn with_month_as_number(text: &str) -> Option<String> {
    let (mut words, mut rest) = ([""; 3], text);
    for word in &mut words {
        rest = rest.trim_start_matches([' ', '-', '/', '.', ',']);
        (*word, rest) =
            rest.split_at(rest.find(|letter: char| !letter.is_alphanumeric()).unwrap_or(rest.len()));
    }
    let month_in = |word: &str| {
        MONTHS.iter().position(|month| word.get(..3).is_some_and(|own| own.eq_ignore_ascii_case(month)))
    };
    let (month, [day, year]) = match (month_in(words[0]), words) {
        (Some(month), [_, day, year]) => (month, [day, year]),
        (None, [year, month, day]) if year.len() == 4 => (month_in(month)?, [day, year]),
        (None, [day, month, year]) => (month_in(month)?, [day, year]),
    };
    Some(format!("{day}.{}.{year}{rest}", month + 1))
}

fn parse_clock(text: &str) -> Option<(i32, Option<TimeZone>)> {
    let (days, text) = match text.strip_prefix("24") {
        Some(rest) => (1, format!("00{rest}")),
        None => (0, if text.is_empty() { "00" } else { text }.to_owned()),
    };
    let (time, zone) = parse_time_of_day(&text)?;
    // A spreadsheet may save 13:00 as 12:59:59.997.
    Some((86_400 * days + time.duration_since(Time::midnight()).as_secs_f64().round() as i32, zone))
}

impl WrittenTime {
    /// Returns the instant. `order` and `zone` apply where the text does not tell. In the hour that is
    /// repeated when clocks go back, it is the first instant after `previous`.
    pub fn resolve(
        &self,
        order: Option<DateOrder>,
        zone: Option<&TimeZone>,
        previous: Option<Timestamp>,
    ) -> Result<Timestamp, &'static str> {
        let ambiguous = "its date may have the day or the month first: write it as in 2026-06-21";
        let [year, month, day] = match (self.order.or(order).ok_or(ambiguous)?, self.date) {
            (DateOrder::Ymd, date) => date,
            (DateOrder::Dmy, [day, month, year]) | (DateOrder::Mdy, [month, day, year]) => {
                [if year < 100 { 1950 + (year + 50) % 100 } else { year }, month, day]
            }
        };
        let local = (i8::try_from(month).ok().zip(i8::try_from(day).ok()))
            .and_then(|(month, day)| Date::new(year, month, day).ok().filter(|_| (1..3000).contains(&year)))
            .and_then(|date| {
                date.at(0, 0, 0, 0).checked_add(SignedDuration::from_secs(self.seconds.into())).ok()
            });
        let no_zone =
            "its time has no offset from UTC: give --weather-timezone, as in UTC+1 or Europe/Zurich";
        let zone = self.zone.as_ref().or(zone).ok_or(no_zone)?;
        let choices = zone.to_ambiguous_timestamp(local.ok_or("its date is not in the calendar")?);
        let [earlier, later] =
            [choices.earlier(), choices.later()].map(|time| time.map_err(|_| "its time is out of range"));
        let (earlier, later) = (earlier?, later?);
        if earlier != later && zone.to_offset(earlier) < zone.to_offset(later) {
            return Err(
                "its time is skipped when that zone's clocks change: is the file in standard time, such as UTC+1?",
            );
        }
        Ok(if previous.is_some_and(|previous| earlier <= previous) { later } else { earlier })
    }
}

//! A weather file's values in time order, and the intervals that they give for a span of time.

use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use crate::{Error, Result};

const DAY_S: i64 = 86_400;
/// Longer gaps are not filled.
const MAX_FILLED_GAP_S: i64 = 2 * 3600;
const MAX_INTERVALS: i64 = 1 << 21;

#[derive(Clone, Copy)]
pub(super) struct WeatherRecord {
    pub start_s: i64,
    /// Global horizontal, direct normal and diffuse horizontal irradiance, in W/m². Those that are not known
    /// are NaN. If the first is, the others are not.
    pub ghi_dni_dhi: [f32; 3],
}

#[derive(Clone, Copy)]
pub(crate) struct WeatherInterval {
    pub start: Timestamp,
    pub end: Timestamp,
    /// As in `WeatherRecord`, or `None` in a gap.
    pub ghi_dni_dhi: Option<[f32; 3]>,
}

pub(crate) struct WeatherRecords {
    all: Vec<WeatherRecord>,
    interval_s: i64,
    /// The offset in which a typical year's days begin.
    offset: Offset,
    /// Whether the file's format is one for typical years.
    is_typical: bool,
}

fn instant(unix_s: i64) -> Timestamp {
    Timestamp::from_second(unix_s).expect("years are within 3,000 of year 0")
}

impl WeatherRecords {
    pub(super) fn new(
        mut all: Vec<WeatherRecord>,
        interval_s: i64,
        offset: Offset,
        is_typical: bool,
    ) -> Result<Self, String> {
        all.sort_by_key(|record| record.start_s);
        // Downloads that were joined often share a row.
        all.dedup_by_key(|record| (record.start_s, record.ghi_dni_dhi.map(f32::to_bits)));
        if let Some([twice, _]) = all.array_windows().find(|[a, b]| a.start_s == b.start_s) {
            let time = instant(twice.start_s).display_with_offset(offset);
            return Err(format!("two rows give different values for the interval from {time}"));
        }
        if all.is_empty() {
            return Err("all its values of irradiance are missing".to_owned());
        }
        Ok(Self { all, interval_s, offset, is_typical })
    }

    /// Fills short gaps by linear interpolation. Returns a notice if any were in daylight.
    pub(super) fn fill_short_gaps(&mut self) -> Option<String> {
        let (mut filled, mut lit_s) = (vec![self.all[0]], Vec::new());
        for &[before, after] in self.all.array_windows() {
            let apart_s = after.start_s - before.start_s;
            let count = (apart_s + self.interval_s / 2) / self.interval_s;
            for n in (1..count).take_while(|_| (count - 1) * self.interval_s <= MAX_FILLED_GAP_S) {
                let ([from, to], share) =
                    ([before, after].map(|end| end.ghi_dni_dhi), n as f32 / count as f32);
                let ghi_dni_dhi @ [ghi, dni, dhi] =
                    std::array::from_fn(|n| from[n] + share * (to[n] - from[n]));
                let start_s = before.start_s + n * apart_s / count;
                lit_s.extend((ghi > 0.0 || dni + dhi > 0.0).then_some(start_s));
                filled.extend(
                    (ghi >= 0.0 || dni + dhi >= 0.0).then_some(WeatherRecord { start_s, ghi_dni_dhi }),
                );
            }
            filled.push(after);
        }
        self.all = filled;
        let first = self.format_time(*lit_s.first()?);
        Some(format!(
            "short gaps are filled by interpolation: {} of its rows, the first at {first}",
            lit_s.len()
        ))
    }

    fn format_time(&self, unix_s: i64) -> String {
        instant(unix_s).display_with_offset(self.offset).to_string()
    }

    fn bounds_s(&self) -> [i64; 2] {
        [self.all[0].start_s, self.all[self.all.len() - 1].start_s + self.interval_s]
    }

    /// Describes the time that the file covers, for a message.
    pub fn extent(&self) -> String {
        let [first, last] = self.bounds_s().map(|time| self.format_time(time));
        format!("from {first} to {last}")
    }

    /// Returns intervals that cover a span without a break, and a notice if the file serves another year than
    /// its own. The first and the last may reach past the span.
    pub fn intervals(
        &self,
        from: Timestamp,
        to: Timestamp,
    ) -> Result<(Vec<WeatherInterval>, Option<String>)> {
        let (from_s, to_s) = (from.as_second() - 1, to.as_second() + 1);
        if (to_s - from_s) / self.interval_s > MAX_INTERVALS {
            return Err(Error::TooLarge(format!(
                "the span has over {MAX_INTERVALS} of the weather's intervals"
            )));
        }
        let ([first_s, last_s], days) = (self.bounds_s(), self.all.len() as i64 * self.interval_s / DAY_S);
        let is_one_year = days <= 366 && (self.is_typical || days >= 360);
        let (is_unmixed, slack_s) =
            (last_s - first_s <= 367 * DAY_S, if self.is_typical { 1 } else { DAY_S });
        let covers_span = is_unmixed && from_s >= first_s - slack_s && to_s <= last_s + slack_s;
        if !is_one_year || covers_span {
            return Ok((self.covering(&self.all, from_s, to_s), None));
        }
        let notice = format!("its one year, {}, is taken as a typical year", self.extent());
        let intervals = self.covering(&self.repeated(from_s, to_s), from_s, to_s);
        Ok((intervals, (is_unmixed && !self.is_typical).then_some(notice)))
    }

    /// Moves the records into each year of a span. A leap day that the file lacks repeats 28 February.
    fn repeated(&self, from_s: i64, to_s: i64) -> Vec<WeatherRecord> {
        let local = |unix_s| self.offset.to_datetime(instant(unix_s));
        let (half_s, mut moved) = (self.interval_s / 2, Vec::new());
        let years = local(from_s - DAY_S).year()..=local(to_s + DAY_S).year();
        for (record, year) in self.all.iter().flat_map(|record| years.clone().map(move |year| (record, year)))
        {
            let middle = local(record.start_s + half_s);
            let own = middle.with().year(year).build().ok();
            let next_day = own.map(|own| own + SignedDuration::from_hours(24));
            let leap_day = next_day.filter(|next| (next.month(), next.day()) == (2, 29));
            for (is_copy, middle) in [(false, own), (true, leap_day)] {
                let start_of =
                    |middle: DateTime| Some(self.offset.to_timestamp(middle).ok()?.as_second() - half_s);
                let start_s =
                    middle.and_then(start_of).filter(|start_s| (from_s - DAY_S..to_s).contains(start_s));
                moved.extend(start_s.map(|start_s| (is_copy, WeatherRecord { start_s, ..*record })));
            }
        }
        moved.sort_by_key(|(is_copy, record)| (record.start_s, *is_copy));
        moved.dedup_by_key(|(_, record)| record.start_s);
        moved.into_iter().map(|(_, record)| record).collect()
    }

    fn covering(&self, records: &[WeatherRecord], from_s: i64, to_s: i64) -> Vec<WeatherInterval> {
        let mut next = records.partition_point(|record| record.start_s <= from_s).saturating_sub(1);
        // Gaps are divided as if they had rows.
        let anchor_s = records.get(next).map_or(from_s, |record| record.start_s);
        let mut start_s = from_s - (from_s - anchor_s).rem_euclid(self.interval_s);
        next += usize::from(anchor_s < start_s);
        let mut intervals = Vec::new();
        while start_s < to_s {
            let own = records.get(next).filter(|record| record.start_s == start_s);
            next += usize::from(own.is_some());
            // A logger's rows may be a little uneven.
            let next_s = records.get(next).map(|record| record.start_s);
            let next_s =
                next_s.filter(|next_s| 2 * (next_s - start_s) < 3 * self.interval_s && *next_s > start_s);
            let end_s = next_s.unwrap_or(start_s + self.interval_s);
            let ghi_dni_dhi = own.map(|record| record.ghi_dni_dhi);
            intervals.push(WeatherInterval { start: instant(start_s), end: instant(end_s), ghi_dni_dhi });
            start_s = end_s;
        }
        intervals
    }
}

//! Divides a span of time into periods, and each period into steps.

use jiff::civil::Time;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use crate::geo::time_zone;
use crate::{Error, Per, Result, Settings, Span, Sun, Terrain};

/// Enough for two years in steps of one minute, or twenty years in steps of ten minutes.
pub(super) const MAX_STEPS: usize = (1 << 20) + (1 << 16);
/// Longer steps are subdivided in a sum. A step uses the sun at its middle, so a step of one day would count
/// as 24 hours of sun.
const MAX_SUMMED_STEP: SignedDuration = SignedDuration::from_hours(3);

/// A validated `Span`.
pub(super) struct Schedule {
    pub from: Timestamp,
    pub to: Timestamp,
    pub zone: TimeZone,
    pub step: SignedDuration,
    /// Whether `step` is shorter than the span asked for.
    is_subdivided: bool,
}

/// The whole span, or one hour, day or month of it. Each period has its own bands in a map.
pub(super) struct Period {
    pub name: String,
    pub bounds: [Timestamp; 2],
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy)]
pub(super) struct Step {
    pub start: Timestamp,
    pub end: Timestamp,
    /// The clock times of the step's start and end, in hours from midnight.
    pub clock: [f32; 2],
}

impl Step {
    pub fn hours(&self) -> f64 {
        self.end.duration_since(self.start).as_secs_f64() / 3600.0
    }

    pub fn middle(&self) -> Timestamp {
        self.start + self.end.duration_since(self.start) / 2
    }
}

pub(super) fn unix_s(time: Timestamp) -> f64 {
    time.as_duration().as_secs_f64()
}

fn invalid(cause: impl ToString) -> Error {
    Error::Invalid(cause.to_string())
}

impl Span {
    /// Checks the span's start, end, step and time zone. Every measurement also runs this check.
    pub fn validate(&self) -> Result<()> {
        Schedule::new(self).map(drop)
    }
}

impl Settings {
    /// Returns the span that the keys `from`, `to`, `step` and `timezone` give, if `from` is set. With no
    /// zone, dates are in the mean solar time of `terrain`.
    pub fn span(&self, terrain: &Terrain) -> Result<Option<Span>> {
        Ok(self.zoned_span_on(terrain)?.map(|zoned| {
            let span = Span::new(zoned.from, zoned.to);
            Span { step: self.step.unwrap_or(span.step), timezone: zoned.zone_name, ..span }
        }))
    }
}

impl Schedule {
    pub fn new(span: &Span) -> Result<Self> {
        [span.from, span.to].into_iter().try_for_each(|time| Sun::at(time).validate())?;
        let schedule = Self {
            from: span.from.try_into().map_err(invalid)?,
            to: span.to.try_into().map_err(invalid)?,
            zone: time_zone(&span.timezone).map_err(invalid)?,
            step: span.step.try_into().unwrap_or(SignedDuration::MAX),
            is_subdivided: false,
        };
        if span.step.as_secs() == 0 {
            return Err(invalid("the step must be a second or more"));
        }
        if span.to <= span.from {
            let [from, to] = [schedule.from, schedule.to].map(|time| schedule.format_time(time));
            let fault = if span.to < span.from { "runs backward" } else { "is empty" };
            return Err(invalid(format_args!("the span from {from} to {to} {fault}")));
        }
        Ok(schedule)
    }

    /// As `new`, with steps that are short enough to sum sunlight over.
    pub fn for_sums(span: &Span) -> Result<Self> {
        let schedule = Self::new(span)?;
        let length = schedule.to.duration_since(schedule.from);
        if schedule.step.min(length) <= MAX_SUMMED_STEP {
            return Ok(schedule);
        }
        let step = Span::new(span.from, span.to).step.max(length.unsigned_abs() / (1 << 20));
        Ok(Self { is_subdivided: true, ..Self::new(&Span { step, ..span.clone() })? })
    }

    /// Returns a notice if the step of a sum is long, or was shortened.
    pub fn step_notice(&self) -> Option<String> {
        let shortened = "a step of over 3 hours cannot tell day from night, so shorter ones are taken; \
                         for a band each day give --per day";
        let rough = "each step counts as the moment at its middle, so steps of over an hour give rough sums";
        let is_rough = self.step.min(self.to.duration_since(self.from)).as_secs() > 3600;
        self.is_subdivided.then_some(shortened).or(is_rough.then_some(rough)).map(str::to_owned)
    }

    /// Formats `time` as RFC 3339, in the span's time zone.
    pub fn format_time(&self, time: Timestamp) -> String {
        time.display_with_offset(self.zone.to_offset(time)).to_string()
    }

    /// Describes the span for a chart. A span of whole days is given by its first and last dates, inclusive.
    pub fn caption(&self) -> String {
        let [from, to] = [self.from, self.to].map(|time| self.zone.to_datetime(time));
        let (first, last) = (from.date(), to.date().yesterday().unwrap_or(to.date()));
        if from.time() != Time::midnight() || to.time() != Time::midnight() {
            format!("{} to {}", self.format_time(self.from), self.format_time(self.to)).replace('T', " ")
        } else if first == last {
            first.to_string()
        } else {
            format!("{first} to {last}")
        }
    }

    /// Returns the start of the next hour, day or month after `time`, or the span's end if that comes first.
    pub fn next_start(&self, time: Timestamp, per: Per) -> Result<Timestamp> {
        let date = self.zone.to_datetime(time).date();
        let next = match per {
            Per::Span => return Ok(self.to),
            Per::Hour => {
                let clock = self.zone.to_datetime(time).time();
                let past = clock.duration_since(Time::constant(clock.hour(), 0, 0, 0));
                return Ok((time + (SignedDuration::from_hours(1) - past)).min(self.to));
            }
            Per::Day => date.tomorrow(),
            Per::Month => date.last_of_month().tomorrow(),
        };
        let midnight = self.zone.to_ambiguous_timestamp(next.map_err(invalid)?.into());
        // When clocks go back across midnight, there are two midnights, and the first may already be past.
        let start =
            midnight.compatible().and_then(|first| if first > time { Ok(first) } else { midnight.later() });
        Ok(start.map_err(invalid)?.min(self.to))
    }

    pub fn periods(&self, per: Per) -> Result<Vec<Period>> {
        let (mut periods, mut start, mut count) = (Vec::new(), self.from, 0);
        while start < self.to {
            let end = self.next_start(start, per)?;
            count += (end.duration_since(start).as_secs_f64() / self.step.as_secs_f64()).ceil() as usize;
            if count > MAX_STEPS {
                return Err(Error::TooLarge(format!(
                    "the span has over {MAX_STEPS} steps, which is the limit: shorten it, or raise --step"
                )));
            }
            periods.push(self.period([start, end], per));
            start = end;
        }
        Ok(periods)
    }

    pub fn period(&self, bounds @ [start, end]: [Timestamp; 2], per: Per) -> Period {
        let name = match per {
            Per::Span => format!("{}/{}", self.format_time(start), self.format_time(end)),
            Per::Hour => self.format_time(start),
            Per::Day => self.zone.to_datetime(start).strftime("%Y-%m-%d").to_string(),
            Per::Month => self.zone.to_datetime(start).strftime("%Y-%m").to_string(),
        };
        Period { name, bounds, steps: self.steps(start, end) }
    }

    pub fn steps(&self, mut start: Timestamp, last: Timestamp) -> Vec<Step> {
        let mut steps = Vec::new();
        while start < last {
            let end = start + self.step.min(last.duration_since(start));
            let mut step = Step { start, end, clock: [0.0; 2] };
            let middle = self.zone.to_datetime(step.middle()).time().duration_since(Time::midnight());
            step.clock = [-0.5, 0.5]
                .map(|share| (middle.as_secs_f64() / 3600.0 + share * step.hours()).clamp(0.0, 24.0) as f32);
            steps.push(step);
            start = end;
        }
        steps
    }
}

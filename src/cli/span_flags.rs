//! The flags that give a span of time.

use clap::Args;
use jiff::ZonedDateTime;
use jiff::fmt::temporal::DateTimePrinter;
use jiff::tz::{Offset, TimeZone};
use ridgelight::{Site, Span};

use super::{Usage, time};

#[derive(Args)]
pub struct SpanFlags {
    /// A time, as in 2026-12-21T08:00-08:00, or a date, which is from its start
    #[arg(long, value_name = "TIME", required = true)]
    pub from: Option<String>,
    /// A time, which is left out, or a date, which is included [default: the end of a --from date]
    #[arg(long, value_name = "TIME", requires = "from")]
    pub to: Option<String>,
    /// The zone of dates and of times with no offset, as in Europe/Zurich [default for dates: mean solar time]
    #[arg(long, value_name = "ZONE", value_parser = time::zone, allow_hyphen_values = true)]
    pub timezone: Option<TimeZone>,
}

/// A span, and the zone that its days are in.
pub struct ZonedSpan {
    pub span: Span,
    pub zone: TimeZone,
    pub note: Option<String>,
}

impl SpanFlags {
    /// Finds the faults that no terrain could mend, before one is opened.
    pub fn check(&self) -> Result<(), Usage> {
        self.at_longitude(0.0).map(drop)
    }

    pub fn on(&self, site: &Site) -> Result<ZonedSpan, Usage> {
        let place = site.sun.location_deg.or(site.terrain.info().centre_deg);
        self.at_longitude(place.map_or(0.0, |[longitude, _]| longitude))
    }

    pub fn at_longitude(&self, longitude_deg: f64) -> Result<ZonedSpan, Usage> {
        let from = self.from.as_deref().unwrap_or_default();
        let to = self.to.as_deref().or(time::date(from).map(|_| from));
        let moment =
            |text| time::date(text).is_none().then(|| time::moment(text, self.timezone.as_ref())).transpose();
        moment(from)?;
        let to = to.ok_or_else(|| Usage("--from has a time of day, so it needs --to".to_owned()))?;
        let moments = [moment(from)?, moment(to)?];

        let minutes = (4.0 * ((longitude_deg + 180.0).rem_euclid(360.0) - 180.0)).round() as i32;
        let solar = Offset::from_seconds(60 * minutes).unwrap_or(Offset::UTC);
        let stated =
            self.timezone.clone().or(moments.iter().flatten().next().map(|time| time.time_zone().clone()));
        let zone = stated.clone().unwrap_or(TimeZone::fixed(solar));
        let midnight = |text: &str, days: i32| -> Result<ZonedDateTime, Usage> {
            let day = time::date(text).and_then(|date| date.checked_add(jiff::Span::new().days(days)).ok());
            let start = day.and_then(|day| day.to_zoned_datetime(zone.clone()).ok());
            start.ok_or_else(|| Usage(format!("the date {text:?} is out of range")))
        };
        let [start, end] = moments;
        let (start, end) =
            (start.map_or_else(|| midnight(from, 0), Ok)?, end.map_or_else(|| midnight(to, 1), Ok)?);
        if end <= start {
            let fault = if from == to { "is empty" } else { "runs backward" };
            return Err(Usage(format!("the span from {from} to {to} {fault}")));
        }
        let mut span = Span::new(time::system_time(&start)?, time::system_time(&end)?);
        span.timezone =
            DateTimePrinter::new().time_zone_to_string(&zone).map_err(|error| Usage(error.to_string()))?;
        span.validate()?;
        let note =
            format!("days and times are in mean solar time, UTC{}; --timezone changes that", span.timezone);
        Ok(ZonedSpan { span, zone, note: stated.is_none().then_some(note) })
    }
}

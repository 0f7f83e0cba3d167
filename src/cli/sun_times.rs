//! `ridgelight sun-times`

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use clap::Args;
use jiff::civil::Date;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;

use super::answer::Answer;
use super::output::{claim_text, timestamp};
use super::points::PointFlags;
use super::site_flags::{SiteFlags, notices_of, span_flags};
use crate::{Settings, Span, Spell};

#[derive(Args)]
#[command(allow_negative_numbers = true, args_override_self = true)]
#[command(args(span_flags()), mut_arg("from", |from| from.required(true)), mut_group("place", |place| place.required(true)))]
pub struct SunTimesArgs {
    #[command(flatten)]
    point: PointFlags,
    /// Give one row for each day, sunless days included, in place of one for each spell of sun
    #[arg(long)]
    daily: bool,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "OUT.csv")]
    output: Option<PathBuf>,
    #[command(flatten)]
    site: SiteFlags,
}

/// Words spells as rows, in one zone.
struct SpellTable(TimeZone);

impl SunTimesArgs {
    pub fn run(self, settings: &Settings) -> Result<Answer> {
        let mut outputs = self.site.outputs(settings, &self.point.place.points);
        let output = self.output.as_ref().map(|path| claim_text(path, &mut outputs)).transpose()?;
        let site = self.site.open(
            settings,
            &settings.scene()?,
            self.point.place.at.as_slice(),
            self.point.min_distance,
        )?;
        let span = settings.span(&site.terrain)?.context("--from is required")?;
        let (table, places) = (
            SpellTable(DateTimeParser::new().parse_time_zone(&span.timezone)?),
            self.point.place.read(&site.terrain)?,
        );
        let header = if self.daily {
            "date,start,end,hours,spells"
        } else {
            "date,start,end,hours,start_azimuth,end_azimuth"
        };
        places.write_table((header, output.as_ref()), "following the sun", |positions| {
            let all = site.spells_at_each(positions, &span)?;
            let never = all.iter().any(|(spells, _)| spells.is_empty()).then_some(match places.names {
                None => Some("the sun does not reach this point in this span"),
                Some(_) => (!self.daily)
                    .then_some("places that the sun never reaches have no row; --daily gives them rows"),
            });
            let notices = notices_of(&site, settings)?.chain(all[0].1.notices());
            let rows = all.iter().map(|(spells, _)| match self.daily {
                true => table.daily_rows(spells, &span),
                false => spells.iter().map(|spell| table.row(spell)).collect(),
            });
            Ok((rows.collect(), notices.chain(never.flatten().map(str::to_owned)).collect()))
        })?;
        Ok(Answer::Timed(span.timezone))
    }
}

fn hours(spell: &Spell) -> f64 {
    spell.end.duration_since(spell.start).unwrap_or_default().as_secs_f64() / 3600.0
}

impl SpellTable {
    fn date(&self, time: SystemTime) -> Date {
        self.0.to_datetime(timestamp(time)).date()
    }

    fn time(&self, time: SystemTime) -> String {
        timestamp(time).display_with_offset(self.0.to_offset(timestamp(time))).to_string()
    }

    fn row(&self, spell: &Spell) -> String {
        let (date, start, end) = (self.date(spell.start), self.time(spell.start), self.time(spell.end));
        format!(
            "{date},{start},{end},{:.4},{:.2},{:.2}",
            hours(spell),
            spell.start_azimuth_deg,
            spell.end_azimuth_deg
        )
    }

    fn daily_rows(&self, mut spells: &[Spell], span: &Span) -> Vec<String> {
        let last = self.date(span.to - Duration::from_nanos(1));
        let dates = std::iter::successors(Some(self.date(span.from)), |date| date.tomorrow().ok());
        let row = |date| {
            let own;
            (own, spells) =
                spells.split_at(spells.iter().take_while(|spell| self.date(spell.start) <= date).count());
            let ends = [own.first().map(|spell| spell.start), own.last().map(|spell| spell.end)];
            let [start, end] = ends.map(|time| time.map_or_else(String::new, |time| self.time(time)));
            format!(
                "{date},{start},{end},{:.4},{}",
                own.iter().map(hours).fold(0.0, |sum, hours| sum + hours),
                own.len()
            )
        };
        dates.take_while(|&date| date <= last).map(row).collect()
    }
}

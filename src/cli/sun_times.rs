//! `ridgelight sun-times`

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use jiff::Timestamp;
use jiff::fmt::temporal::DateTimeParser;
use ridgelight::Settings;

use super::horizon::PointFlags;
use super::output::{claim_text, write_text};
use super::site_flags::{SiteFlags, print_notices, span_flags};
use super::with_progress;

#[derive(Args)]
#[command(allow_negative_numbers = true, args_override_self = true)]
#[command(args(span_flags()), mut_arg("from", |from| from.required(true)))]
pub struct SunTimesArgs {
    #[command(flatten)]
    point: PointFlags,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "OUT.csv")]
    output: Option<PathBuf>,
    #[command(flatten)]
    site: SiteFlags,
}

impl SunTimesArgs {
    pub fn run(self, settings: &Settings) -> Result<()> {
        let mut outputs = self.site.outputs(settings);
        let output = self.output.as_ref().map(|path| claim_text(path, &mut outputs)).transpose()?;
        let site = self.site.open(settings, &settings.scene()?, self.point.min_distance)?;
        let span = settings.span(&site.terrain)?.context("--from is required")?;
        let zone = DateTimeParser::new().parse_time_zone(&span.timezone)?;
        let (spells, horizon) = with_progress("following the sun", || site.spells(self.point.at, &span))?;
        let never = spells.is_empty().then(|| "the sun does not reach this point in this span".to_owned());
        print_notices(
            &site,
            settings.notices(&site.terrain)?.into_iter().chain(horizon.notices()).chain(never),
        );

        let mut table = "date,start,end,hours,start_azimuth,end_azimuth\n".to_owned();
        for spell in spells {
            let times = [Timestamp::try_from(spell.start)?, Timestamp::try_from(spell.end)?];
            let [start, end] = times.map(|time| time.display_with_offset(zone.to_offset(time)));
            let (date, hours) =
                (zone.to_datetime(times[0]).date(), times[1].duration_since(times[0]).as_secs_f64() / 3600.0);
            table += &format!(
                "{date},{start},{end},{hours:.4},{:.2},{:.2}\n",
                spell.start_azimuth_deg, spell.end_azimuth_deg
            );
        }
        write_text(&table, output.as_ref())
    }
}

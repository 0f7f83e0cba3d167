//! `ridgelight sun-times`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use jiff::Timestamp;

use super::horizon::PointFlags;
use super::output::{claim_text, put_text};
use super::site_flags::{DiscFlags, SiteFlags, tell_notices};
use super::span_flags::SpanFlags;

#[derive(Args)]
#[command(allow_negative_numbers = true, args_override_self = true)]
pub struct SunTimesArgs {
    #[command(flatten)]
    point: PointFlags,
    #[command(flatten)]
    span: SpanFlags,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "OUT.csv")]
    output: Option<PathBuf>,
    #[command(flatten)]
    disc: DiscFlags,
    #[command(flatten)]
    site: SiteFlags,
}

impl SunTimesArgs {
    pub fn run(self) -> Result<()> {
        self.span.check()?;
        let output =
            self.output.as_ref().map(|path| claim_text(path, &mut self.site.outputs())).transpose()?;
        let site = self.site.open(|site| {
            site.min_distance_m = self.point.min_distance;
            self.disc.apply(site);
        })?;
        let zoned = self.span.on(&site)?;
        let (spells, horizon) =
            super::while_busy("following the sun", || site.spells(self.point.at, &zoned.span))?;
        let never = spells.is_empty().then(|| "the sun does not reach this point in this span".to_owned());
        tell_notices(&site, zoned.note.into_iter().chain(horizon.notices()).chain(never));

        let mut table = "date,start,end,hours,start_azimuth,end_azimuth\n".to_owned();
        for spell in spells {
            let times = [Timestamp::try_from(spell.start)?, Timestamp::try_from(spell.end)?];
            let [start, end] = times.map(|time| time.display_with_offset(zoned.zone.to_offset(time)));
            let (date, hours) = (
                zoned.zone.to_datetime(times[0]).date(),
                times[1].duration_since(times[0]).as_secs_f64() / 3600.0,
            );
            table += &format!(
                "{date},{start},{end},{hours:.4},{:.2},{:.2}\n",
                spell.start_azimuth_deg, spell.end_azimuth_deg
            );
        }
        put_text(&table, output.as_ref())
    }
}

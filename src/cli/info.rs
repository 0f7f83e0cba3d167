//! `ridgelight info`

use std::io::Write;

use anyhow::Result;
use clap::Args;

use super::{flags, one_line, terrain};
use crate::{Position, Settings, Terrain};

#[derive(Args)]
#[command(allow_negative_numbers = true, args_override_self = true)]
#[command(arg(flags::terrain()), args(flags::reading()))]
pub struct InfoArgs {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl InfoArgs {
    pub fn run(self, settings: &Settings) -> Result<()> {
        let terrain = terrain::open(settings)?;
        let (info, mut out) = (terrain.info(), std::io::stdout().lock());
        if self.json {
            return Ok(writeln!(out, "{:#}", json_of(&terrain))?);
        }

        let round =
            |value: f64, decimals| (value * 10f64.powi(decimals)).round() / 10f64.powi(decimals) + 0.0;
        let ([across_m, down_m], [west, south, east, north]) =
            (info.cell_size_m, info.bounds.map(|value| round(value, 6)));
        let km = |samples: u32, cell_m: f64| round((f64::from(samples) - 1.0) * cell_m / 1000.0, 3);
        let holes = if info.has_holes { ", some with no data (--fill-voids closes small holes)" } else { "" };
        let mut lines = vec![
            ("Samples", format!("{} x {}{holes}", info.columns, info.rows)),
            ("Cells", format!("{} x {} m", round(across_m, 3), round(down_m, 3))),
            ("Size", format!("{} x {} km", km(info.columns, across_m), km(info.rows, down_m))),
            ("Heights", format!("{} to {} m", round(info.lowest_m, 3), round(info.highest_m, 3))),
            ("CRS", info.crs.unwrap_or("none, so the ground is flat and +Y is north".to_owned())),
            ("Extent", format!("{west},{south} to {east},{north}")),
        ];
        if info.is_endless {
            lines[0].1 = "endless".to_owned();
            lines[3].1.insert_str(0, "within ");
            lines.retain(|(name, _)| !["Size", "Extent"].contains(name));
        }
        if let Some([lon, lat]) = info.centre_deg {
            lines.push(("Centre", Position::LonLat(round(lon, 5), round(lat, 5)).to_string()));
            lines.push((
                "Grid north",
                format!("{}° clockwise from true north", round(info.grid_north_deg, 2)),
            ));
        }
        lines.extend(terrain.notices().map(|notice| ("Note", notice)));
        Ok(lines.into_iter().try_for_each(|(name, value)| writeln!(out, "{name:<11} {}", one_line(value)))?)
    }
}

pub fn json_of(terrain: &Terrain) -> serde_json::Value {
    let info = terrain.info();
    serde_json::json!({
        "endless": info.is_endless,
        "width": (!info.is_endless).then_some(info.columns),
        "height": (!info.is_endless).then_some(info.rows),
        "min": info.lowest_m,
        "max": info.highest_m,
        "has_holes": info.has_holes,
        "crs": info.crs,
        "cell_size_m": info.cell_size_m,
        "bounds": info.bounds,
        "centre_lon_lat": info.centre_deg,
        "grid_north_deg": info.grid_north_deg,
        "levels": (!info.is_endless).then_some(info.levels),
        "notices": terrain.notices().collect::<Vec<_>>(),
    })
}

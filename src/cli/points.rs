//! The flags that name one place or a list of them, and the table that has rows for each.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::output::{text_cell, write_parts};
use super::{note, with_progress};
use crate::{Output, Position, Terrain};

/// Places are measured this many at a time, so that memory does not grow with their number.
const BATCH_LEN: usize = 100;

#[derive(Args)]
#[group(id = "place")]
pub struct PlaceFlags {
    /// X,Y in the terrain's CRS, or WGS 84 as in 45.976N,7.658E
    #[arg(long, value_name = "X,Y", allow_hyphen_values = true, conflicts_with = "points")]
    pub at: Option<Position>,
    /// Many places: a table with names and positions, or the points of a vector file
    #[arg(long, value_name = "F")]
    pub points: Option<PathBuf>,
}

#[derive(Args)]
pub struct PointFlags {
    #[command(flatten)]
    pub place: PlaceFlags,
    /// Leave out the ground that is nearer than this, such as the roof that one stands on
    #[arg(long, value_name = "METRES", default_value_t = 0.0, requires = "place")]
    pub min_distance: f64,
}

pub struct Places {
    /// `None` for the one place of `--at`.
    pub names: Option<Vec<String>>,
    pub positions: Vec<Position>,
}

/// Each place's rows, and the notices about them all.
pub type PlaceRows = (Vec<Vec<String>>, Vec<String>);

impl PlaceFlags {
    pub fn read(&self, terrain: &Terrain) -> Result<Places> {
        let Some(path) = &self.points else {
            return Ok(Places { names: None, positions: Vec::from_iter(self.at) });
        };
        let stations = terrain.read_stations(path)?;
        stations.notices.into_iter().for_each(note);
        Ok(Places { names: Some(stations.names), positions: stations.positions })
    }
}

impl Places {
    /// Writes a table of the rows that `measure` gives for some places at a time. A list's names go first in
    /// each row. `doing` labels the progress bar.
    pub fn write_table(
        &self,
        (header, output): (&str, Option<&Output>),
        doing: &'static str,
        measure: impl Fn(&[Position]) -> crate::Result<PlaceRows>,
    ) -> Result<()> {
        let mut printed = Vec::new();
        let parts = (0..).step_by(BATCH_LEN).zip(self.positions.chunks(BATCH_LEN)).map(|(first, batch)| {
            let (rows, notices) = with_progress(doing, || measure(batch))?;
            for notice in notices {
                if !printed.contains(&notice) {
                    note(&notice);
                    printed.push(notice);
                }
            }
            let mut text = match (first, &self.names) {
                (0, None) => format!("{header}\n"),
                (0, Some(_)) => format!("name,{header}\n"),
                _ => String::new(),
            };
            for (index, rows) in (first..).zip(rows) {
                let name = self
                    .names
                    .as_ref()
                    .map_or_else(String::new, |names| text_cell(&names[index], output) + ",");
                text.extend(rows.iter().flat_map(|row| [&name, row, "\n"]));
            }
            Ok(text)
        });
        write_parts(parts, output)
    }
}

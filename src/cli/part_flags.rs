//! The flags that cut a map.

use std::path::PathBuf;

use clap::Args;
use ridgelight::{Outline, Part};

use super::values;

#[derive(Args)]
pub struct PartFlags {
    /// Only these samples, counted from 0
    #[arg(long, value_name = "COL,ROW,W,H", value_parser = values::window, allow_hyphen_values = true)]
    window: Option<[i64; 4]>,
    /// Only the samples within these, in the terrain's CRS
    #[arg(long, value_name = "W,S,E,N", value_parser = values::bounds, allow_hyphen_values = true)]
    bounds: Option<[f64; 4]>,
    /// Only the samples within these polygons
    #[arg(long, value_name = "F.geojson")]
    pub clip: Option<PathBuf>,
}

impl PartFlags {
    pub fn part(&self) -> ridgelight::Result<Part> {
        let mut part = Part::default();
        (part.window, part.bounds) = (self.window, self.bounds);
        part.clip = self.clip.as_ref().map(Outline::open).transpose()?;
        Ok(part)
    }
}

//! Colour ramps: colours by height.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::color::Rgba;
use super::{color_table, cpt};
use crate::pyramid::Bounds;
use crate::{Error, Result};

/// The most stops that a ramp may have. It must match `albedo.wgsl`.
pub(crate) const MAX_STOPS: usize = 1024;

const BUILT_IN: [(&str, &str); 5] = [
    (
        "atlas",
        "0% #7fa877 \n 10% #9dbb84 \n 25% #cdd19a \n 42% #e6d3a0 \n 60% #d3ab7d \n 78% #b89481 \n 90% #d6cac4 \n 100% #f7f5f3",
    ),
    ("alpine", "0% #86a596 \n 20% #9fb89c \n 45% #c5cca6 \n 70% #e4dfbb \n 100% #fdf9ec"),
    ("desert", "0% #e3cfa8 \n 25% #d9b385 \n 50% #c48a62 \n 75% #a9705a \n 100% #d8c1ac"),
    (
        "globe",
        "-8000 #14305c \n -4000 #2d5c94 \n -1000 #5b93c0 \n -150 #9cc8df \n 0.01 #c4e2ea \n 0.01 #7fa877 \n 200 #9dbb84 \n \
         600 #cdd19a \n 1200 #e6d3a0 \n 2200 #d3ab7d \n 3400 #b89481 \n 4600 #d6cac4 \n 6000 #f7f5f3",
    ),
    ("viridis", ""),
];

/// A colour ramp: colours at given heights, interpolated between them as `gdaldem color-relief` does.
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "colormap", alias = "hypsometric tint", alias = "color relief")]
pub struct Ramp {
    pub(crate) name: PaletteName,
    stops: Arc<[Stop]>,
    /// Whether the ramp is discrete: each colour applies, unblended, from the stop below up to its own stop.
    is_stepped: bool,
}

/// What a ramp or a legend is called on the command line.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum PaletteName {
    BuiltIn(&'static str),
    File(PathBuf),
}

#[derive(Debug, PartialEq)]
struct Stop {
    height: f64,
    is_percentage: bool,
    color: Rgba,
}

impl Ramp {
    /// The names of the built-in ramps.
    pub fn names() -> impl Iterator<Item = &'static str> {
        BUILT_IN.into_iter().map(|(name, _)| name)
    }

    /// A built-in ramp, by its name in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        let (name, text) = BUILT_IN.into_iter().find(|(own, _)| own.eq_ignore_ascii_case(name))?;
        let viridis = |step| format!("{}% #{:x}\n", 5 * step, colorous::VIRIDIS.eval_rational(step, 21));
        let text = if text.is_empty() { (0..21).map(viridis).collect() } else { text.to_owned() };
        Self::parse(PaletteName::BuiltIn(name), &text).ok()
    }

    /// Reads a ramp in the format of `gdaldem color-relief`, or as a spreadsheet or QGIS saves it. Each line
    /// has a height, in metres or as a percentage of the terrain's range, and then a colour. GMT's `.cpt`
    /// files are read too.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::parse(PaletteName::File(path.to_owned()), &color_table::read_file(path)?)
            .map_err(|cause| Error::read(path, cause))
    }

    /// Returns a warning if the whole ramp lies above or below a terrain's range of heights, which would give
    /// the terrain a single colour.
    pub fn explain_outside(&self, lowest_m: f64, highest_m: f64) -> Option<String> {
        let stops = self.stops_m(lowest_m, highest_m);
        let (first, last) = (stops.first()?.0, stops.last()?.0);
        (last < lowest_m || first > highest_m).then(|| {
            format!("the ramp spans {first} to {last} m, and the terrain {lowest_m:.0} to {highest_m:.0} m, so all has one colour")
        })
    }

    fn parse(name: PaletteName, text: &str) -> Result<Self, String> {
        let is_stepped = text.contains("INTERPOLATION:DISCRETE");
        let mut rows = cpt::parse_rows(text).unwrap_or_else(|| color_table::parse_rows(text, "a height"))?;
        let max_stops = MAX_STOPS / (1 + usize::from(is_stepped));
        rows.retain(|row| !row.value.is_nan());
        if let Some(row) = rows.get(max_stops) {
            return Err(format!("line {}: a ramp has at most {max_stops} colours", row.line));
        }
        if rows.is_empty() {
            return Err("it has a colour for no data, and none for a height".to_owned());
        }
        let stop = |row: color_table::ColorRow| Stop {
            height: row.value,
            is_percentage: row.is_percentage,
            color: row.color,
        };
        Ok(Self { name, stops: rows.into_iter().map(stop).collect(), is_stepped })
    }

    /// The stops from the lowest up, each a height in metres and an sRGB colour. A translucent colour is
    /// composited over grey.
    pub(crate) fn opaque_stops(&self, Bounds { low_m, high_m }: Bounds) -> Vec<[f32; 4]> {
        const GREY: f32 = 0.72;
        let stop = |(height_m, color): (f64, Rgba)| {
            let [red, green, blue, opacity] = color.map(|byte| f32::from(byte) / 255.0);
            let [red, green, blue] = [red, green, blue].map(|channel| GREY + opacity * (channel - GREY));
            [height_m as f32, red, green, blue]
        };
        self.stops_m(low_m.into(), high_m.into()).into_iter().map(stop).collect()
    }

    /// The stops from the lowest up, with percentages resolved for a terrain that spans `low_m` to `high_m`.
    fn stops_m(&self, low_m: f64, high_m: f64) -> Vec<(f64, Rgba)> {
        let in_metres = |stop: &Stop| {
            let height_m =
                if stop.is_percentage { low_m + stop.height / 100.0 * (high_m - low_m) } else { stop.height };
            (height_m.clamp(-1e9, 1e9), stop.color)
        };
        let mut stops: Vec<_> = self.stops.iter().map(in_metres).collect();
        // If the file lists stops from the top down, the first of two colours at one height is the upper one.
        if stops.first().map(|stop| stop.0) > stops.last().map(|stop| stop.0) {
            stops.reverse();
        }
        stops.sort_by(|a, b| a.0.total_cmp(&b.0));
        if self.is_stepped {
            stops = stops
                .windows(2)
                .flat_map(|pair| [pair[0], (pair[0].0, pair[1].1)])
                .chain(stops.last().copied())
                .collect();
        }
        stops
    }
}

//! Legends: colours by class of land cover.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::color::Rgba;
use super::color_table;
use super::ramp::PaletteName;
use crate::{Error, Result};

/// Wood, scrub, grass, crop and snow.
#[rustfmt::skip]
const SIMPLE: &[(i64, u32)] = &[
    (1, 0x44603a), (2, 0x7c8450), (3, 0x93a85f), (4, 0xc9b878), (5, 0xececf0),
];
/// This legend and the next two use their publishers' own colours.
#[rustfmt::skip]
const WORLDCOVER: &[(i64, u32)] = &[
    (10, 0x006400), (20, 0xffbb22), (30, 0xffff4c), (40, 0xf096ff), (50, 0xfa0000), (60, 0xb4b4b4),
    (70, 0xf0f0f0), (80, 0x0064c8), (90, 0x0096a0), (95, 0x00cf75), (100, 0xfae6a0),
];
#[rustfmt::skip]
const NLCD: &[(i64, u32)] = &[
    (11, 0x476ba0), (12, 0xd1ddf9), (21, 0xddc9c9), (22, 0xd89382), (23, 0xed0000), (24, 0xaa0000),
    (31, 0xb2ada3), (41, 0x68aa63), (42, 0x1c6330), (43, 0xb5c98e), (51, 0xa58c30), (52, 0xccba7c),
    (71, 0xe2e2c1), (72, 0xc9c977), (73, 0x99c147), (74, 0x77ad93), (81, 0xdbd83d), (82, 0xaa7028),
    (90, 0xbad8ea), (95, 0x70a3ba),
];
/// CORINE's rasters number these classes from 1 to 44 instead, in this order.
#[rustfmt::skip]
const CORINE: &[(i64, u32)] = &[
    (111, 0xe6004d), (112, 0xff0000), (121, 0xcc4df2), (122, 0xcc0000), (123, 0xe6cccc), (124, 0xe6cce6),
    (131, 0xa600cc), (132, 0xa64d00), (133, 0xff4dff), (141, 0xffa6ff), (142, 0xffe6ff), (211, 0xffffa8),
    (212, 0xffff00), (213, 0xe6e600), (221, 0xe68000), (222, 0xf2a64d), (223, 0xe6a600), (231, 0xe6e64d),
    (241, 0xffe6a6), (242, 0xffe64d), (243, 0xe6cc4d), (244, 0xf2cca6), (311, 0x80ff00), (312, 0x00a600),
    (313, 0x4dff00), (321, 0xccf24d), (322, 0xa6ff80), (323, 0xa6e64d), (324, 0xa6f200), (331, 0xe6e6e6),
    (332, 0xcccccc), (333, 0xccffcc), (334, 0x000000), (335, 0xa6e6cc), (411, 0xa6a6ff), (412, 0x4d4dff),
    (421, 0xccccff), (422, 0xe6e6ff), (423, 0xa6a6e6), (511, 0x00ccf2), (512, 0x80f2e6), (521, 0x00ffa6),
    (522, 0xa6ffe6), (523, 0xe6f2ff),
];

const BUILT_IN: [(&str, &[(i64, u32)]); 4] =
    [("simple", SIMPLE), ("worldcover", WORLDCOVER), ("nlcd", NLCD), ("corine", CORINE)];

/// A colour table for land cover. Where a class has no colour, the ground keeps its own.
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "color table", alias = "palette")]
pub struct Legend {
    pub(crate) name: PaletteName,
    colors: Arc<BTreeMap<i64, Rgba>>,
    /// The colours of classes that are words and not numbers, as GeoJSON classes may be.
    word_colors: Arc<[(String, Rgba)]>,
}

impl Legend {
    /// The names of the built-in legends.
    pub fn names() -> impl Iterator<Item = &'static str> {
        BUILT_IN.into_iter().map(|(name, _)| name)
    }

    /// A built-in legend, by its name in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        let (name, classes) = BUILT_IN.into_iter().find(|(own, _)| own.eq_ignore_ascii_case(name))?;
        let numbered =
            (1..).zip(classes).filter(|_| classes == CORINE).map(|(number, &(_, rgb))| (number, rgb));
        let colors = classes
            .iter()
            .copied()
            .chain(numbered)
            .map(|(class, rgb)| (class, (rgb << 8 | 255).to_be_bytes()));
        Some(Self {
            name: PaletteName::BuiltIn(name),
            colors: Arc::new(colors.collect()),
            word_colors: Arc::default(),
        })
    }

    /// Reads a table with the columns `class` and `color`, or lines of a class and a colour as QGIS and
    /// ArcGIS save them.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let (path, mut colors) = (path.as_ref(), BTreeMap::new());
        let (text, name) = (color_table::read_file(path)?, PaletteName::File(path.to_owned()));
        if let Some(word_colors) = color_table::parse_word_rows(&text) {
            return Ok(Self { name, colors: Arc::default(), word_colors: word_colors.into() });
        }
        let rows =
            color_table::parse_rows(&text, "a class number").map_err(|cause| Error::read(path, cause))?;
        for color_table::ColorRow { line, value, is_percentage, color } in
            rows.into_iter().filter(|row| !row.value.is_nan())
        {
            if value.fract() != 0.0 || is_percentage {
                return Err(Error::read(
                    path,
                    format!("line {line}: a class is a whole number, and {value} is not one"),
                ));
            }
            if colors.insert(value as i64, color).is_some_and(|earlier| earlier != color) {
                return Err(Error::read(
                    path,
                    format!("line {line}: class {value} has another colour above"),
                ));
            }
        }
        Ok(Self { name, colors: Arc::new(colors), word_colors: Arc::default() })
    }

    /// Returns the first built-in legend that has a colour for all of `classes`.
    pub(crate) fn guess_for(classes: &[f32]) -> Option<Self> {
        // Many products number their classes from 1, and few but CORINE go past 17. So low numbers alone do
        // not identify CORINE.
        let identifies = |legend: &Self, class: f32| {
            legend.color(class).is_some() && (legend.name != PaletteName::BuiltIn("corine") || class > 17.0)
        };
        Self::names().filter_map(Self::named).find(|legend| {
            classes.iter().any(|&class| identifies(legend, class)) && legend.uncolored(classes).is_empty()
        })
    }

    pub(crate) fn is_built_in(&self) -> bool {
        matches!(self.name, PaletteName::BuiltIn(_))
    }

    /// Returns those of `classes` that have no colour.
    pub(crate) fn uncolored(&self, classes: &[f32]) -> Vec<f32> {
        // Most products use 0 or 255 for no data, and not all of them declare it.
        let is_uncolored = |class: &f32| self.color(*class).is_none() && ![0.0, 255.0].contains(class);
        classes.iter().copied().filter(is_uncolored).collect()
    }

    /// The fraction of conifers in a class, if the class is wooded and the legend is built in.
    pub(crate) fn conifer_share(&self, class: f32) -> Option<f32> {
        let PaletteName::BuiltIn(name) = self.name else { return None };
        match (name, class as i64) {
            ("nlcd", 42) | ("corine", 312 | 24) => Some(1.0),
            ("simple", 1) | ("worldcover", 10) | ("nlcd", 43) | ("corine", 313 | 25) => Some(0.5),
            ("worldcover", 95) | ("nlcd", 41 | 90) | ("corine", 311 | 23) => Some(0.0),
            _ => None,
        }
    }

    pub(crate) fn is_water(&self, class: f32) -> bool {
        matches!(
            (&self.name, class as i64),
            (PaletteName::BuiltIn("nlcd"), 11)
                | (PaletteName::BuiltIn("worldcover"), 80)
                | (PaletteName::BuiltIn("corine"), 512 | 521 | 523)
        )
    }

    pub(crate) fn color_of_word(&self, class: &str) -> Option<Rgba> {
        self.word_colors
            .iter()
            .find(|(own, _)| own.to_lowercase() == class.to_lowercase())
            .map(|&(_, color)| color)
    }

    pub(crate) fn color(&self, class: f32) -> Option<Rgba> {
        self.colors.get(&(class as i64)).copied().filter(|_| class.fract() == 0.0)
    }
}

//! The description of all that is drawn over a picture.

use std::collections::BTreeSet;

use glam::UVec2;

use super::Drawing;
use crate::error::check_range;
use crate::geo::{Grid, time_zone};
use crate::output::Typesetter;
use crate::shapes::Tally;
use crate::{Error, Font, Result};

/// The most characters in a name, a title or a credit line.
pub(super) const MAX_TEXT: usize = 1000;
/// The largest width of a line, and the largest size of a label.
pub(super) const MAX_SIZE_PX: f64 = 2000.0;

/// What is drawn over a picture. It takes no light, and the layers do not show it.
///
/// Sizes that are left to their defaults grow with the picture, so a poster looks like its small proof.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Annotations {
    /// Lines and points on the ground. Later ones are drawn over earlier ones, and earlier labels win where
    /// there is no room for all.
    pub drawings: Vec<Drawing>,
    /// The sRGB colour of lines and markers that have no style of their own.
    pub line_color: Option<[u8; 3]>,
    /// The width of lines that have no style of their own. The default is 4 at 1080p.
    pub line_width_px: Option<f64>,
    /// The size of labels' text. The default is 20 at 1080p.
    pub label_size_px: Option<f64>,
    /// Each letter is set in the first of these fonts that has it, or else in the built-in font, which has
    /// Latin, Greek and Cyrillic.
    pub fonts: Vec<Font>,
    /// Text at the top left. Lines after the first are smaller.
    pub title: Option<String>,
    /// Small text at the bottom right.
    #[doc(alias = "attribution")]
    pub credit: Option<String>,
    /// Whether a map or an orthographic picture has a scale bar.
    pub has_scale_bar: bool,
    /// Whether a picture other than a panorama has a north arrow.
    pub has_north_arrow: bool,
    /// Whether a panorama or a perspective view has a strip of bearings along its top.
    pub has_compass: bool,
    /// Whether a panorama or a perspective view shows the sun's path on the day of its
    /// [`time`](crate::Sun::time), with the hours.
    pub has_sun_path: bool,
    /// Whether the sun's time is stamped on.
    pub has_clock: bool,
    /// The zone of the clock and of the sun's hours, such as `Europe/Zurich` or `+01:00`. With `None`, it is
    /// mean solar time.
    pub timezone: Option<String>,
}

/// The factor on default sizes in a picture of this size. It is 1 at 1080p, and keeps small pictures legible.
pub(crate) fn default_scale(size: UVec2) -> f64 {
    (size.as_dvec2().element_product().sqrt() / 1440.0).max(0.65)
}

impl Annotations {
    /// Whether there is nothing to draw.
    pub(crate) fn is_empty(&self) -> bool {
        let switches =
            [self.has_scale_bar, self.has_north_arrow, self.has_compass, self.has_sun_path, self.has_clock];
        self.drawings.is_empty() && self.title.is_none() && self.credit.is_none() && !switches.contains(&true)
    }

    pub(crate) fn validate(&self) -> Result<()> {
        check_range("the line width", self.line_width_px.unwrap_or(1.0), 0.0..=MAX_SIZE_PX)?;
        check_range("the label size", self.label_size_px.unwrap_or(1.0), 1.0..=MAX_SIZE_PX)?;
        for text in self.title.iter().chain(&self.credit) {
            check_range("the length of a title or a credit", text.chars().count(), 0..=MAX_TEXT)?;
        }
        self.timezone.as_deref().map(time_zone).transpose().map(drop).map_err(Error::Invalid)
    }

    /// Notices about features that miss the grid, and about letters that no font has. It fails if all the
    /// features of a drawing miss the grid.
    pub(crate) fn notices(&self, grid: &Grid) -> Result<Vec<String>> {
        let mut notices = Vec::new();
        for drawing in &self.drawings {
            notices.extend(drawing.notices(grid)?);
        }
        let names = self.drawings.iter().flat_map(Drawing::names);
        let texts = self.title.iter().chain(&self.credit).map(String::as_str).chain(names);
        let (typesetter, mut missing) = (Typesetter::new(&self.fonts), Tally::default());
        for letter in BTreeSet::from_iter(texts.flat_map(|text| typesetter.missing_in(text))) {
            missing.add(format_args!("{letter} U+{:04X}", u32::from(letter)));
        }
        let notice = missing.notice(["letter has", "letters have"], "no glyph, and will show as a box", "");
        notices.extend(notice.map(|notice| format!("{notice}; give a --font that has them")));
        Ok(notices)
    }
}

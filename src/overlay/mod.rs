//! Imagery and land cover, and the *drape* that they make: tiles of colour on the terrain's own grid.

mod drape;
mod fitting;
mod mips;
mod resample;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

pub(crate) use drape::{DRAPE_SIDE, Drape};

use crate::palette::Name;
use crate::source::{Bands, Image, Tint};
use crate::{Error, Legend, Result};
use mips::Mips;

/// An image to lay over a terrain, of any extent, CRS and resolution. It is read as pictures need
/// it, and clones share what was read. Where it has no data, what is under it shows.
#[derive(Clone)]
pub struct Overlay(Arc<Opened>);

struct Opened {
    mips: Mips,
    /// Whether its colours stand for classes, and so must stay apart when it is magnified.
    has_classes: bool,
    /// If one was given.
    legend: Option<Name>,
}

impl Overlay {
    /// A photograph or a map: a GeoTIFF, an image with a world file, a folder of `{z}/{x}/{y}` tiles, or a
    /// plain image, which is stretched over the terrain.
    pub fn imagery(path: impl AsRef<Path>) -> Result<Self> {
        let image = Image::open(path.as_ref())?;
        let tint = image.bands.own_tint();
        Ok(Self(Arc::new(Opened { mips: Mips::new(image, tint), has_classes: false, legend: None })))
    }

    /// A raster of classes, in any form that [`imagery`](Self::imagery) takes. With no `legend` it has its
    /// own colours, or else those of the built-in legend that knows its classes.
    pub fn land_cover(path: impl AsRef<Path>, legend: Option<&Legend>) -> Result<Self> {
        let mut image = Image::open(path.as_ref())?;
        let tint: Tint = match (&image.bands, legend) {
            (Bands::Colors, Some(_)) => {
                return Err(Error::read(
                    &image.path,
                    "it holds colours, and a legend is for one band of class numbers",
                ));
            }
            (Bands::Colors | Bands::Palette(_), None) => image.bands.own_tint(),
            _ => {
                let legend = legend_for(&mut image, legend)?;
                Box::new(move |class| legend.color(class).unwrap_or_default())
            }
        };
        let legend = legend.map(|legend| legend.name.clone());
        Ok(Self(Arc::new(Opened { mips: Mips::new(image, tint), has_classes: true, legend })))
    }

    /// What had to be assumed, a line each.
    pub fn notices(&self) -> impl Iterator<Item = String> {
        self.0.mips.image.notices.iter().map(|notice| format!("{}: {notice}", self.path().display()))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0.mips.image.path
    }

    pub(crate) fn legend(&self) -> Option<&Name> {
        self.0.legend.as_ref()
    }

    /// Does now all the work that grows with the image's size, so that no tile takes long.
    #[cfg(feature = "viewer")]
    pub(crate) fn prepare(&self) -> Result<()> {
        self.0.mips.prepare()
    }
}

/// Holds a legend against some of the image's classes, or finds one that knows them.
fn legend_for(image: &mut Image, given: Option<&Legend>) -> Result<Legend> {
    let mut classes = image.sample()?;
    classes.sort_by(f32::total_cmp);
    classes.dedup();
    // Most products leave 0 or 255 for no data, and not all say so.
    let unknown = |legend: &Legend| -> Vec<_> {
        classes
            .iter()
            .copied()
            .filter(|&class| legend.color(class).is_none() && ![0.0, 255.0].contains(&class))
            .collect()
    };
    let listed = |classes: &[f32]| {
        let first: Vec<_> = classes.iter().take(12).map(f32::to_string).collect();
        first.join(", ") + if classes.len() > first.len() { " and more" } else { "" }
    };
    let Some(legend) = given else {
        let mut built_in = Legend::names().filter_map(|name| Some((name, Legend::named(name)?)));
        // Many products count their classes from 1, and few but CORINE get past 17.
        let knows = |(name, legend): &(&str, Legend)| {
            let is_telling = classes
                .iter()
                .any(|&class| legend.color(class).is_some() && (*name != "corine" || class > 17.0));
            is_telling && unknown(legend).is_empty()
        };
        let (name, legend) = built_in.find(knows).ok_or_else(|| {
            let cause = format!(
                "it has no palette, and no built-in legend knows its classes ({}): give --legend",
                listed(&classes)
            );
            Error::read(&image.path, cause)
        })?;
        image
            .notices
            .push(format!("it has no palette, so it takes the legend `{name}`; --legend changes that"));
        return Ok(legend);
    };
    let lacking = unknown(legend);
    if !lacking.is_empty() {
        image.notices.push(format!(
            "the legend has no colour for class {}, so the ground shows there",
            listed(&lacking)
        ));
    }
    Ok(legend.clone())
}

/// Two are equal if one is a clone of the other.
impl PartialEq for Overlay {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Overlay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Overlay").field(&self.path()).finish()
    }
}

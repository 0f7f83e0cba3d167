//! Imagery and land cover, and the *drape* that they make: tiles of colour on the terrain's own grid.

mod classes;
mod cover;
mod drape;
mod fitting;
mod images;
mod mips;
mod resample;
mod woods;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

pub(crate) use classes::CoverKind;
pub(crate) use cover::{CoverShape, CoverShapes};
pub(crate) use drape::{DRAPE_SIDE, Drape};
pub(crate) use woods::WoodMap;

use crate::geo::Grid;
use crate::palette::Name;
use crate::shapes::is_geojson;
use crate::{Error, Legend, Result};
use cover::Cover;
use images::{Bands, Image, Tint};
use mips::Mips;

/// An image or some shapes to lay over a terrain, of any extent, CRS and resolution. An image is read as
/// pictures need it, and clones share what was read. Where it has no data, what is under it shows.
#[derive(Clone)]
pub struct Overlay {
    content: Content,
    /// If one was given.
    legend: Option<Legend>,
}

#[derive(Clone)]
enum Content {
    Raster(Arc<RasterOverlay>),
    Shapes(Arc<Cover>),
}

struct RasterOverlay {
    mips: Mips,
    /// Whether its colours stand for classes, and so must stay apart when it is magnified.
    has_classes: bool,
}

impl Overlay {
    /// A photograph or a map: a GeoTIFF, an image with a world file, a folder of `{z}/{x}/{y}` tiles, or a
    /// plain image, which is stretched over the terrain.
    pub fn imagery(path: impl AsRef<Path>) -> Result<Self> {
        let image = Image::open(path.as_ref())?;
        let tint = image.bands.own_tint();
        let raster = RasterOverlay { mips: Mips::new(image, tint), has_classes: false };
        Ok(Self { content: Content::Raster(Arc::new(raster)), legend: None })
    }

    /// A raster of classes, in any form that [`imagery`](Self::imagery) takes, or GeoJSON of polygons and
    /// lines with a class. With no `legend` it has its own colours, or else those of the built-in legend
    /// that knows its classes.
    pub fn land_cover(path: impl AsRef<Path>, legend: Option<&Legend>) -> Result<Self> {
        let path = path.as_ref();
        let content = if is_geojson(path) {
            Content::Shapes(Arc::new(Cover::open(path, legend)?))
        } else {
            let mut image = Image::open(path)?;
            let tint = tint_for(&mut image, legend)?;
            Content::Raster(Arc::new(RasterOverlay { mips: Mips::new(image, tint), has_classes: true }))
        };
        Ok(Self { content, legend: legend.cloned() })
    }

    /// What had to be assumed, a line each.
    pub fn notices(&self) -> impl Iterator<Item = String> {
        let notices = match &self.content {
            Content::Raster(raster) => &raster.mips.image.notices,
            Content::Shapes(cover) => &cover.notices,
        };
        notices.iter().map(|notice| format!("{}: {notice}", self.path().display()))
    }

    pub(crate) fn path(&self) -> &Path {
        match &self.content {
            Content::Raster(raster) => &raster.mips.image.path,
            Content::Shapes(cover) => &cover.features.path,
        }
    }

    pub(crate) fn legend(&self) -> Option<&Name> {
        self.legend.as_ref().map(|legend| &legend.name)
    }

    /// Its shapes on a grid, if it is of shapes.
    pub(crate) fn pieces_on(&self, grid: &Grid) -> Result<Option<CoverShapes>> {
        let Content::Shapes(cover) = &self.content else { return Ok(None) };
        cover.on(grid, |class| class.color.unwrap_or_default()).map(Some)
    }

    /// Does now all the work that grows with an image's size, so that no tile takes long.
    #[cfg(feature = "viewer")]
    pub(crate) fn prepare(&self) -> Result<()> {
        if let Content::Raster(raster) = &self.content { raster.mips.prepare() } else { Ok(()) }
    }
}

fn tint_for(image: &mut Image, given: Option<&Legend>) -> Result<Tint> {
    match (&image.bands, given) {
        (Bands::Colors, Some(_)) => {
            return Err(Error::read(
                &image.path,
                "it holds colours, and a legend is for one band of class numbers",
            ));
        }
        (Bands::Colors | Bands::Palette(_), None) => return Ok(image.bands.own_tint()),
        _ => {}
    }
    let classes = classes_of(image)?;
    let legend = given.cloned().or_else(|| Legend::knowing(&classes)).ok_or_else(|| {
        let cause = format!(
            "it has no palette, and no built-in legend knows its classes ({}): give --legend",
            listed(&classes)
        );
        Error::read(&image.path, cause)
    })?;
    let lacking = legend.lacking(&classes);
    if given.is_none() {
        image.notices.push(guess_notice(&legend));
    } else if !lacking.is_empty() {
        image.notices.push(format!(
            "the legend has no colour for class {}, so the ground shows there",
            listed(&lacking)
        ));
    }
    Ok(Box::new(move |class| legend.color(class).unwrap_or_default()))
}

/// Those in a sample of it.
fn classes_of(image: &Image) -> Result<Vec<f32>> {
    let mut classes = image.sample()?;
    classes.sort_by(f32::total_cmp);
    classes.dedup();
    Ok(classes)
}

fn listed(classes: &[f32]) -> String {
    let first: Vec<_> = classes.iter().take(12).map(f32::to_string).collect();
    first.join(", ") + if classes.len() > first.len() { " and more" } else { "" }
}

fn guess_notice(legend: &Legend) -> String {
    let name = if let Name::BuiltIn(name) = legend.name { name } else { "" };
    format!("it has no palette, so it takes the legend `{name}`; --legend changes that")
}

/// Two are equal if one is a clone of the other.
impl PartialEq for Overlay {
    fn eq(&self, other: &Self) -> bool {
        match (&self.content, &other.content) {
            (Content::Raster(own), Content::Raster(other)) => Arc::ptr_eq(own, other),
            (Content::Shapes(own), Content::Shapes(other)) => Arc::ptr_eq(own, other),
            _ => false,
        }
    }
}

impl fmt::Debug for Overlay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Overlay").field(&self.path()).finish()
    }
}

//! Imagery and land cover, and the *drape* that they make: tiles of colour on the terrain's own grid.
//!
//! - A raster overlay is decoded by `images` and mipmapped by `mips`. `mapping` relates its pixels to the
//!   grid, and `resample` filters it onto the drape's texels.
//! - A vector overlay is read and rasterised by `cover`, with the kinds and colours from `classes`.
//! - `drape` composites a scene's overlays into tiles. `woods` uses the same machinery to tell `scenery`
//!   where trees grow.

mod classes;
mod cover;
mod drape;
mod images;
mod mapping;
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
use crate::palette::PaletteName;
use crate::shapes::is_geojson;
use crate::{Error, Legend, Result};
use cover::Cover;
use images::{Bands, Colormap, Image};
use mips::Mips;

/// Imagery or land cover to drape over a terrain, in any extent, CRS and resolution. An image is read on
/// demand, and clones share what has been read. Where an overlay has no data, what is under it shows.
#[derive(Clone)]
#[doc(alias = "texture", alias = "orthophoto", alias = "drape")]
pub struct Overlay {
    content: Content,
    /// The legend that the caller gave, if any.
    legend: Option<Legend>,
}

#[derive(Clone)]
enum Content {
    Raster(Arc<RasterOverlay>),
    Shapes(Arc<Cover>),
}

struct RasterOverlay {
    mips: Mips,
    /// Whether the colours stand for classes, and so must not be blended when the image is magnified.
    has_classes: bool,
}

impl Overlay {
    /// Opens a photograph or a map: a GeoTIFF, an image with a world file, a folder of `{z}/{x}/{y}` tiles,
    /// or a plain image, which is stretched over the terrain.
    pub fn imagery(path: impl AsRef<Path>) -> Result<Self> {
        let image = Image::open(path.as_ref())?;
        let colormap = image.bands.own_colormap();
        let raster = RasterOverlay { mips: Mips::new(image, colormap), has_classes: false };
        Ok(Self { content: Content::Raster(Arc::new(raster)), legend: None })
    }

    /// Opens land cover: a raster of classes, in any form that [`imagery`](Self::imagery) takes, or GeoJSON
    /// of polygons and lines with a class. Without a `legend` it uses the file's own colours, or else the
    /// built-in legend that has all its classes.
    pub fn land_cover(path: impl AsRef<Path>, legend: Option<&Legend>) -> Result<Self> {
        let path = path.as_ref();
        let content = if is_geojson(path) {
            Content::Shapes(Arc::new(Cover::open(path, legend)?))
        } else {
            let mut image = Image::open(path)?;
            let colormap = choose_colormap(&mut image, legend)?;
            Content::Raster(Arc::new(RasterOverlay { mips: Mips::new(image, colormap), has_classes: true }))
        };
        Ok(Self { content, legend: legend.cloned() })
    }

    /// Notices about what had to be assumed, one line each.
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

    pub(crate) fn legend(&self) -> Option<&PaletteName> {
        self.legend.as_ref().map(|legend| &legend.name)
    }

    /// Projects a vector overlay's shapes onto a grid. Returns `None` for a raster overlay.
    pub(crate) fn shapes_on(&self, grid: &Grid) -> Result<Option<CoverShapes>> {
        let Content::Shapes(cover) = &self.content else { return Ok(None) };
        cover.project(grid, |class| class.color.unwrap_or_default()).map(Some)
    }

    /// Does now all the decoding and downsampling whose cost grows with the image's size, so that no later
    /// tile is slow.
    #[cfg(feature = "viewer")]
    pub(crate) fn prepare(&self) -> Result<()> {
        if let Content::Raster(raster) = &self.content { raster.mips.prepare() } else { Ok(()) }
    }
}

/// Chooses the colours of a land-cover raster: the given legend, the file's palette, or a built-in legend.
fn choose_colormap(image: &mut Image, given: Option<&Legend>) -> Result<Colormap> {
    match (&image.bands, given) {
        (Bands::Colors, Some(_)) => {
            return Err(Error::read(
                &image.path,
                "it holds colours, and a legend is for one band of class numbers",
            ));
        }
        (Bands::Colors | Bands::Palette(_), None) => return Ok(image.bands.own_colormap()),
        _ => {}
    }
    let classes = sample_classes(image)?;
    let legend = given.cloned().or_else(|| Legend::guess_for(&classes)).ok_or_else(|| {
        let cause = format!(
            "it has no palette, and no built-in legend knows its classes ({}): give --legend",
            format_classes(&classes)
        );
        Error::read(&image.path, cause)
    })?;
    let uncolored = legend.uncolored(&classes);
    if given.is_none() {
        image.notices.push(guess_notice(&legend));
    } else if !uncolored.is_empty() {
        image.notices.push(format!(
            "the legend has no colour for class {}, so the ground shows there",
            format_classes(&uncolored)
        ));
    }
    Ok(Box::new(move |class| legend.color(class).unwrap_or_default()))
}

/// The distinct values in a sample of the image's pixels, in ascending order.
fn sample_classes(image: &Image) -> Result<Vec<f32>> {
    let mut classes = image.sample()?;
    classes.sort_by(f32::total_cmp);
    classes.dedup();
    Ok(classes)
}

fn format_classes(classes: &[f32]) -> String {
    let first: Vec<_> = classes.iter().take(12).map(f32::to_string).collect();
    first.join(", ") + if classes.len() > first.len() { " and more" } else { "" }
}

fn guess_notice(legend: &Legend) -> String {
    let name = if let PaletteName::BuiltIn(name) = legend.name { name } else { "" };
    format!("it has no palette, so it takes the legend `{name}`; --legend changes that")
}

/// Two overlays are equal if one is a clone of the other.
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

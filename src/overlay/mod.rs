//! Imagery and land cover, and the *drape* that they make: tiles of colour on the terrain's own grid.
//!
//! - A raster overlay is decoded by `images` and mipmapped by `mips`, and `vrt` joins several. `mapping`
//!   relates its pixels to the grid, and `resample` filters it onto the drape's texels.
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
mod vrt;
mod woods;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use classes::CoverKind;
pub(crate) use cover::{CoverShape, CoverShapes};
pub(crate) use drape::{DRAPE_SIDE, Drape};
pub(crate) use woods::WoodMap;

use crate::geo::Grid;
use crate::palette::PaletteName;
use crate::shapes::is_vector_file;
use crate::source::formats::vrt::Vrt;
use crate::source::formats::{FileFormat, archives};
use crate::storage::{DownloadRules, Downloads, InputStore, user_cache_folder};
use crate::{Error, Layout, Legend, Result};
use classes::guess_notice;
use cover::Cover;
use images::{Bands, Colormap, Image, ImageArray, ImageInput};
use mips::Mips;

/// Imagery or land cover to drape over a terrain, in any extent, CRS and resolution. An image is read on
/// demand, and clones share what has been read. Where an overlay has no data, what is under it shows.
#[derive(Clone)]
#[doc(alias = "texture", alias = "orthophoto", alias = "drape")]
pub struct Overlay {
    content: Content,
    /// The legend that the caller gave, if any.
    legend: Option<Legend>,
    /// The overlays that lie under this one, from the bottom up. None of them has any under it in turn.
    under: Vec<Overlay>,
}

#[derive(Clone)]
enum Content {
    Raster(Arc<RasterOverlay>),
    Shapes(Arc<Cover>),
}

struct RasterOverlay {
    mips: Mips,
    /// The path or the URL as it was given, unless the image came from an array.
    input: Option<PathBuf>,
    /// Whether the colours stand for classes, and so must not be blended when the image is magnified.
    has_classes: bool,
}

impl Overlay {
    /// Opens a photograph or a map: a GeoTIFF, a VRT, an image with a world file, a folder of `{z}/{x}/{y}`
    /// tiles, or a plain image, which is stretched over the terrain.
    ///
    /// `path` may be a URL, with `{z}`, `{x}` and `{y}` for tiles. The parts that are drawn are then
    /// downloaded into the folder of [`Cache::of_user`](crate::Cache::of_user).
    pub fn imagery(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_imagery(path.as_ref(), DownloadRules::default())
    }

    pub(crate) fn open_imagery(path: &Path, rules: DownloadRules) -> Result<Self> {
        open_image(path, rules).map(|image| Self::of_imagery(image, Some(path)))
    }

    /// Opens land cover: a raster of classes, in any form that [`imagery`](Self::imagery) takes, or a vector
    /// file of polygons and lines with a class. Without a `legend` it uses the file's own colours, or else
    /// the built-in legend that has all its classes.
    pub fn land_cover(path: impl AsRef<Path>, legend: Option<&Legend>) -> Result<Self> {
        Self::open_land_cover(path.as_ref(), legend, DownloadRules::default())
    }

    pub(crate) fn open_land_cover(
        path: &Path,
        legend: Option<&Legend>,
        rules: DownloadRules,
    ) -> Result<Self> {
        if is_vector_file(path) {
            let content = Content::Shapes(Arc::new(Cover::open(path, legend)?));
            return Ok(Self { content, legend: legend.cloned(), under: Vec::new() });
        }
        Self::of_land_cover(open_image(path, rules)?, Some(path), legend)
    }

    /// Makes imagery from three bytes of sRGB for each pixel, in rows of `columns` from the north-west. The
    /// bytes are copied.
    ///
    /// With no `layout`, the image is stretched over the terrain. Otherwise each pixel is centred on a sample
    /// of the layout, which must have the image's size. A layout with no CRS is taken to be in the terrain's.
    ///
    /// An overlay from an array has no file, so it is left out when a scene is recorded.
    ///
    /// ```
    /// use ridgelight::{Overlay, Scene};
    ///
    /// let (west, east) = ([200, 40, 40], [40, 40, 200]);
    /// let mut scene = Scene::default();
    /// scene.imagery = Some(Overlay::from_rgb([west, east].as_flattened(), 2, None)?);
    /// # Ok::<(), ridgelight::Error>(())
    /// ```
    pub fn from_rgb(bytes: &[u8], columns: u32, layout: Option<&Layout>) -> Result<Self> {
        let colors = whole_pixels(bytes)?.iter().map(|&[red, green, blue]| [red, green, blue, 255]);
        Image::in_memory(ImageArray::Colors(colors.collect()), columns, layout)
            .map(|image| Self::of_imagery(image, None))
    }

    /// Like [`from_rgb`](Self::from_rgb), with a fourth byte for each pixel's alpha, which is not
    /// premultiplied.
    pub fn from_rgba(bytes: &[u8], columns: u32, layout: Option<&Layout>) -> Result<Self> {
        Image::in_memory(ImageArray::Colors(whole_pixels(bytes)?.to_vec()), columns, layout)
            .map(|image| Self::of_imagery(image, None))
    }

    /// Makes land cover from a class number for each pixel, ordered and placed as for
    /// [`from_rgb`](Self::from_rgb). The ground shows where a class is NaN or has no colour in `legend`.
    /// Classes are kept as `f32`, which is exact up to 16,777,216.
    pub fn from_classes(
        classes: &[impl Copy + Into<f64>],
        columns: u32,
        legend: &Legend,
        layout: Option<&Layout>,
    ) -> Result<Self> {
        let classes = ImageArray::Classes(classes.iter().map(|&class| class.into() as f32).collect());
        Self::of_land_cover(Image::in_memory(classes, columns, layout)?, None, Some(legend))
    }

    /// Returns this overlay stacked over another, which then shows wherever this one has no data or is
    /// transparent.
    #[must_use]
    #[doc(alias = "stack")]
    pub fn over(self, under: Self) -> Self {
        let all_under = under.stack().chain(&self.under).map(|one| Self { under: Vec::new(), ..one.clone() });
        Self { under: all_under.collect(), ..self }
    }

    /// The overlays under this one from the bottom up, and then this one.
    pub(crate) fn stack(&self) -> impl Iterator<Item = &Self> + Clone {
        self.under.iter().chain([self])
    }

    fn of_imagery(image: Image, input: Option<&Path>) -> Self {
        let colormap = image.bands.own_colormap();
        let raster = RasterOverlay {
            mips: Mips::new(image, colormap),
            input: input.map(Path::to_owned),
            has_classes: false,
        };
        Self { content: Content::Raster(Arc::new(raster)), legend: None, under: Vec::new() }
    }

    fn of_land_cover(mut image: Image, input: Option<&Path>, legend: Option<&Legend>) -> Result<Self> {
        let colormap = choose_colormap(&mut image, legend)?;
        let raster = RasterOverlay {
            mips: Mips::new(image, colormap),
            input: input.map(Path::to_owned),
            has_classes: true,
        };
        Ok(Self { content: Content::Raster(Arc::new(raster)), legend: legend.cloned(), under: Vec::new() })
    }

    /// Notices about what had to be assumed, one line each.
    pub fn notices(&self) -> impl Iterator<Item = String> {
        self.stack().flat_map(|one| {
            let notices = match &one.content {
                Content::Raster(raster) => &raster.mips.image.notices,
                Content::Shapes(cover) => &cover.notices,
            };
            notices.iter().map(|notice| format!("{}: {notice}", one.path().display()))
        })
    }

    /// The overlay's name in messages. Use `file` for a path that can be opened.
    pub(crate) fn path(&self) -> &Path {
        match &self.content {
            Content::Raster(raster) => &raster.mips.image.path,
            Content::Shapes(cover) => &cover.features.path,
        }
    }

    /// The file or folder that the overlay was read from, or `None` if it came from an array.
    pub(crate) fn file(&self) -> Option<&Path> {
        match &self.content {
            Content::Raster(raster) => raster.input.as_deref(),
            Content::Shapes(_) => Some(self.path()),
        }
    }

    /// The legend to record along with `file`.
    pub(crate) fn legend(&self) -> Option<&PaletteName> {
        self.file().and(self.legend.as_ref()).map(|legend| &legend.name)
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

fn open_image(input: &Path, rules: DownloadRules) -> Result<Image> {
    let storage = InputStore::new(&std::env::temp_dir(), Downloads::new(Some(&user_cache_folder()), rules));
    let open = || match ImageInput::find(input, &storage)? {
        ImageInput::Tiles(image) => Ok(*image),
        ImageInput::File(file) if archives::format_of(&file)? == Some(FileFormat::Vrt) => {
            vrt::open(Vrt::load(&file)?)
        }
        ImageInput::File(file) => Image::open(&file, None),
    };
    let mut image = open().map_err(|fault| storage.file(input).unreadable(fault.of(input)))?;
    image.notices.extend(storage.downloads.take_notices());
    Ok(image)
}

/// Splits `bytes` into pixels of `N` channels, and fails if any are left over.
fn whole_pixels<const N: usize>(bytes: &[u8]) -> Result<&[[u8; N]]> {
    match bytes.as_chunks() {
        (pixels, []) => Ok(pixels),
        _ => Err(Error::Invalid(format!("{} bytes do not make whole pixels of {N}", bytes.len()))),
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
    Ok(Arc::new(move |class| legend.color(class).unwrap_or_default()))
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

/// Two overlays are equal if one is a clone of the other.
impl PartialEq for Overlay {
    fn eq(&self, other: &Self) -> bool {
        let has_same_content = match (&self.content, &other.content) {
            (Content::Raster(own), Content::Raster(other)) => Arc::ptr_eq(own, other),
            (Content::Shapes(own), Content::Shapes(other)) => Arc::ptr_eq(own, other),
            _ => false,
        };
        has_same_content && self.under == other.under
    }
}

impl fmt::Debug for Overlay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Overlay").field(&self.path()).finish()
    }
}

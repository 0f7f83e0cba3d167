//! Reads a VRT mosaic of images as one image. Each source is opened only when a tile needs it.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};

use glam::{DVec2, I64Vec2, Vec4};
use lru::LruCache;

use super::images::{Availability, Colormap, Image, ImageSource, PixelSink, temp_file_error, tile_rect};
use super::mips::Mips;
use crate::lock;
use crate::palette::encode_srgb;
use crate::source::Rect;
use crate::source::formats::vrt::{Vrt, VrtSource};
use crate::source::raster::{Fault, Outcome};

const MAX_OPEN_SOURCES: NonZeroUsize = NonZeroUsize::new(12).unwrap();
/// About how many sources are looked at to find the classes of land cover.
const MAX_SAMPLED_SOURCES: usize = 16;

struct VrtImage {
    vrt: Arc<Vrt>,
    open: Mutex<LruCache<usize, Arc<Mips>>>,
}

pub(super) fn open(vrt: Arc<Vrt>) -> Outcome<Image> {
    let first = &vrt.bands[0];
    let is_like_first = |(band, own): (u16, &[VrtSource])| {
        let path = |source: &VrtSource| source.file().ok().map(|file| file.path.clone());
        let is_same = |(own, other): (&VrtSource, &VrtSource)| {
            own.band == band && own.scale == (1.0, 0.0) && path(own) == path(other)
        };
        own.len() == first.sources.len() && own.iter().zip(&first.sources).all(is_same)
    };
    if vrt.needs_gdal || !(1..).zip(vrt.bands.iter().map(|band| &band.sources[..])).all(is_like_first) {
        return Err(
            "it is more than a mosaic of whole images; `gdal_translate -of COG` makes one image of it".into(),
        );
    }
    let any = first.sources.iter().find(|source| source.file().is_ok()).or(first.sources.first());
    let bands = open_source(any.ok_or("it names no image")?)?.bands;
    let reader = Box::new(VrtImage { vrt: vrt.clone(), open: Mutex::new(LruCache::new(MAX_OPEN_SOURCES)) });
    let mut image = Image::new(&vrt.file, first.header.clone(), bands, |_| reader)?;
    image.is_remote = vrt.references.iter().any(|file| file.url().is_some());
    Ok(image)
}

fn open_source(source: &VrtSource) -> Outcome<Image> {
    let file = source.file()?;
    source
        .nested
        .clone()
        .map_or_else(|| Image::open(file, source.no_data), open)
        .map_err(|fault| fault.within(&file.path))
}

impl VrtImage {
    fn mips_of(&self, index: usize, colormap: &Colormap) -> Outcome<Arc<Mips>> {
        if let Some(mips) = lock(&self.open).get(&index) {
            return Ok(mips.clone());
        }
        let mips = Arc::new(Mips::new(open_source(&self.vrt.bands[0].sources[index])?, colormap.clone()));
        Ok(lock(&self.open).get_or_insert(index, || mips).clone())
    }
}

impl ImageSource for VrtImage {
    fn availability(&self, _: i32, _: I64Vec2) -> Availability {
        Availability::Stored
    }

    fn read(&self, level: i32, index: I64Vec2, colormap: &Colormap, sink: PixelSink<'_>) -> Outcome<()> {
        let (band, scale) = (&self.vrt.bands[0], 2f64.powi(level));
        let whole = Rect { first: I64Vec2::ZERO, end: ((band.header.samples.as_i64vec2() - 1) >> level) + 1 };
        let Some(tile) = tile_rect(index).overlap(whole) else { return Ok(()) };
        let mut pixels = vec![Vec4::ZERO; tile.len()];
        for (number, source) in band.sources.iter().enumerate() {
            let (first, last) = (source.window.first().as_i64vec2(), source.window.end().as_i64vec2() - 1);
            let own = Rect { first: first >> level, end: (last >> level) + 1 };
            let Some(part) = own.overlap(tile).filter(|_| source.window.len() > 0) else { continue };
            let mips = self.mips_of(number, colormap)?;
            let reduction = scale * source.to_source.matrix2.x_axis.x.max(source.to_source.matrix2.y_axis.y);
            let own_level = ((reduction + 1e-6).log2().floor() as i32).clamp(0, mips.top_level());
            // Each pixel takes the nearest one of the source's level of the same size.
            let nearest = |pixel: I64Vec2| {
                let centre: DVec2 =
                    ((pixel.as_dvec2() + 0.5) * scale - 0.5).clamp(first.as_dvec2(), last.as_dvec2());
                (source.to_source.transform_point2(centre) + 0.5).floor().as_i64vec2() >> own_level
            };
            let around = Rect { first: nearest(part.first), end: nearest(part.end - 1) + 1 };
            let Some(needed) = around.overlap(mips.image.area_on(own_level)) else { continue };
            let window = mips
                .image
                .prefetch(own_level, needed)
                .and_then(|()| mips.window(own_level, needed))
                .map_err(Fault::Other)?;
            for pixel in part.points().filter(|&pixel| needed.contains(nearest(pixel))) {
                let (over, under) = (window[needed.index(nearest(pixel))], &mut pixels[tile.index(pixel)]);
                *under = over + *under * (1.0 - over.w);
            }
        }
        let straight = |pixel: Vec4| encode_srgb((pixel / pixel.w.max(1e-6)).with_w(pixel.w));
        sink(tile, &Vec::from_iter(pixels.into_iter().map(straight))).map_err(temp_file_error)
    }

    fn sample(&self) -> Outcome<Vec<f32>> {
        let sources = &self.vrt.bands[0].sources;
        let some = sources
            .iter()
            .step_by(sources.len().div_ceil(MAX_SAMPLED_SOURCES))
            .filter(|source| source.file().is_ok());
        let samples = some.map(|source| open_source(source)?.sample().map_err(Fault::Other));
        Ok(samples.collect::<Outcome<Vec<_>>>()?.concat())
    }
}

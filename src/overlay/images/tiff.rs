//! Reads TIFF images in any colour model, with transparency, masks and overviews.

use glam::{I64Vec2, UVec2};
use tiff_reader::{Ifd, OpenOptions, TiffError, TiffFile};

use super::{
    Availability, Bands, Colormap, IMAGE_TILE, Image, ImageSource, PixelSink, stretch_notice,
    temp_file_error, tile_rect, white_point,
};
use crate::palette::Rgba;
use crate::source::formats::geotiff::{self, EXTRA_SAMPLES, MASK, MAX_BLOCK_BYTES, SUBFILE_TYPE, cause};
use crate::source::formats::sidecar;
use crate::source::raster::{Fault, Outcome};
use crate::source::{Rect, SampleType, Window};
use crate::storage::InputFile;

/// An overview is used only if the next finer level has more pixels than this. Smaller levels are downsampled
/// here instead, because overviews are seldom averaged in linear light. A remote file's overviews are
/// always used.
const MAX_DOWNSAMPLED_PIXELS: i64 = 1 << 26;
const CACHE_BYTES: usize = 4 << 20;
/// TIFF's photometric interpretations.
const WHITE_IS_ZERO: u16 = 0;
const SEPARATED: u16 = 5;
const YCBCR: u16 = 6;
/// TIFF's kinds of extra sample.
const PREMULTIPLIED: u16 = 1;
const STRAIGHT: u16 = 2;

struct TiffImage {
    input: InputFile,
    file: TiffFile,
    /// GDAL's sidecar mask file, if there is one.
    sidecar_mask: Option<TiffFile>,
    levels: Vec<StoredLevel>,
    sample_type: SampleType,
    /// Whether the decoder must convert the samples to RGB.
    is_converted: bool,
    colors: usize,
    /// The alpha sample's position, counted back from the end of a pixel, and its kind.
    alpha: Option<(usize, u16)>,
    no_data: Option<f32>,
    white: f32,
    /// The alpha value that means fully opaque.
    opaque: f32,
    /// The bands of red, green and blue.
    rgb_bands: [usize; 3],
}

/// A level that is read from the file, with the indices of its image's and its mask's directories.
struct StoredLevel {
    level: i32,
    image: usize,
    mask: Option<usize>,
}

fn size_of(image: &Ifd) -> I64Vec2 {
    UVec2::new(image.width(), image.height()).as_i64vec2()
}

fn open_file(input: &InputFile) -> Outcome<TiffFile> {
    let bytes = input.open()?;
    let file = geotiff::open(bytes.clone(), OpenOptions::default())?;
    let first = file.ifd(0).map_err(cause)?;
    let layout = first.raster_layout().map_err(cause)?;
    let block_bytes = (geotiff::blocks(first).2.as_usizevec2().element_product())
        .saturating_mul(layout.samples_per_pixel * layout.bytes_per_sample);
    if block_bytes > MAX_BLOCK_BYTES {
        return Err("one of its strips is past the limit of 2 GiB; save it tiled".into());
    }
    let options = OpenOptions {
        block_cache_bytes: CACHE_BYTES.max(2 * block_bytes),
        decode_output_bytes: MAX_BLOCK_BYTES,
        ..Default::default()
    };
    geotiff::open(bytes, options)
}

pub(super) fn open(input: &InputFile, no_data: Option<f64>) -> Outcome<Image> {
    let file = open_file(input)?;
    let first = file.ifd(0).map_err(cause)?;
    let mut header = geotiff::header(input, first, 0)?;
    header.no_data = no_data.or(header.no_data);
    let (model, samples) = (first.photometric_interpretation(), usize::from(first.samples_per_pixel()));
    let extra = first.tag(EXTRA_SAMPLES).and_then(|tag| tag.value.as_u16_slice()).unwrap_or_default();
    let alpha = extra.iter().position(|&kind| kind == PREMULTIPLIED || kind == STRAIGHT);
    let alpha = alpha.map(|place| (extra.len() - place, extra[place]));
    let is_converted = matches!(model, Some(WHITE_IS_ZERO | SEPARATED | YCBCR));
    // Programs that know nothing of colour write RGB as grey with two extra samples.
    let colors = if samples.saturating_sub(alpha.is_some().into()) < 3 { 1 } else { 3 };
    let palette = first.color_map().map_err(cause)?.filter(|_| colors == 1).map(|map| {
        let channels = map.red().iter().zip(map.green()).zip(map.blue());
        channels
            .map(|((&red, &green), &blue)| [red, green, blue, u16::MAX].map(|value| (value >> 8) as u8))
            .collect()
    });

    let band_of = |name: &str| {
        (0..samples)
            .find(|&band| geotiff::gdal_item(first, band, "colorinterp").is_some_and(|role| role == name))
    };
    let rgb_bands = [(0, "Red"), (1, "Green"), (2, "Blue")]
        .map(|(usual, name)| band_of(name).filter(|_| !is_converted).unwrap_or(usual));
    if header.to_xy.is_none() && geotiff::has_control_points(first) {
        return Err("it is placed by control points; `gdalwarp` makes it a plain GeoTIFF".into());
    }

    let sidecar_mask = sidecar::mask(input).map(|mask| open_file(&mask)).transpose()?;
    let white = ((1u64 << first.raster_layout().map_err(cause)?.bits_per_sample.min(32)) - 1) as f32;
    let mut tiff = TiffImage {
        input: input.clone(),
        levels: levels(&file, sidecar_mask.as_ref(), input.url().is_some()),
        sample_type: header.sample_type,
        no_data: header.no_data.map(|value| value as f32),
        white,
        opaque: 255.0,
        rgb_bands,
        file,
        sidecar_mask,
        is_converted,
        colors,
        alpha,
    };
    if header.sample_type != SampleType::U8 && palette.is_none() {
        let (mut values, mut max_alpha) = (Vec::new(), 0f32);
        tiff.for_sampled_pixels(|color, alpha| {
            values.extend(color.iter().filter(|value| alpha > 0.0 && value.is_finite()));
            max_alpha = max_alpha.max(alpha);
        })?;
        // GDAL leaves opacities as they were when it widens a type.
        tiff.opaque = if header.sample_type == SampleType::U16 && max_alpha > 1.0 { 65_535.0 } else { 255.0 };
        tiff.white = white_point(values, white);
        header.notices.extend((colors == 3 && tiff.white != white).then(|| stretch_notice(tiff.white)));
    }
    let bands = match palette {
        Some(palette) => Bands::Palette(palette),
        None if colors == 1 => Bands::Grey(tiff.white),
        None => Bands::Colors,
    };
    Image::new(input, header, bands, |header| {
        Box::new(TiffImage { no_data: header.no_data.map(|value| value as f32), ..tiff })
    })
}

fn levels(file: &TiffFile, sidecar_mask: Option<&TiffFile>, is_remote: bool) -> Vec<StoredLevel> {
    let is_mask = |image: &Ifd| {
        image.tag(SUBFILE_TYPE).and_then(|tag| tag.value.as_u32()).is_some_and(|kind| kind & MASK != 0)
    };
    let (images, full) = (file.ifds(), size_of(&file.ifds()[0]));
    let level = |level: i32| {
        let is_overview = |image: &Ifd| {
            !is_mask(image)
                && image.samples_per_pixel() == images[0].samples_per_pixel()
                && (size_of(image) - (full >> level)).abs().max_element() <= 1
        };
        let image = if level == 0 { 0 } else { images.iter().position(is_overview)? };
        let masks = sidecar_mask.unwrap_or(file).ifds();
        let is_own = |mask: &Ifd| {
            (sidecar_mask.is_some() || is_mask(mask)) && size_of(mask) == size_of(&images[image])
        };
        Some(StoredLevel { level, image, mask: masks.iter().position(is_own) })
    };
    let is_worth_reading = |&level: &i32| {
        level == 0 || is_remote || (full >> (level - 1)).element_product() > MAX_DOWNSAMPLED_PIXELS
    };
    let mut levels: Vec<_> = (0..32).take_while(is_worth_reading).filter_map(level).collect();
    let is_masked = levels[0].mask.is_some();
    levels.retain(|level| level.mask.is_some() == is_masked);
    levels
}

fn read_window(file: &TiffFile, image: usize, rect: Rect, is_converted: bool) -> Outcome<Vec<u8>> {
    let (first, size) = (rect.first.as_usizevec2(), rect.size());
    let read = if is_converted { TiffFile::read_decoded_window_bytes } else { TiffFile::read_window_bytes };
    read(file, image, first.y, first.x, size.y, size.x).map_err(|error| match error {
        TiffError::UnsupportedCompression(_) => {
            format!("{error}; `gdal_translate -of COG` converts it").into()
        }
        other => cause(other),
    })
}

impl TiffImage {
    fn level(&self, level: i32) -> Option<(&StoredLevel, &Ifd)> {
        let found = self.levels.iter().find(|stored| stored.level == level)?;
        Some((found, &self.file.ifds()[found.image]))
    }

    /// Like `for_each_pixel`, but only for small patches from all over the image.
    fn for_sampled_pixels(&self, mut visit: impl FnMut(&[f32], f32)) -> Outcome<()> {
        const PATCHES_PER_SIDE: i64 = 20;
        const PATCH_SIDE: usize = 24;
        // All over a remote file's full size, the patches would be much of the file.
        let level = &self.levels[if self.input.url().is_some() { self.levels.len() - 1 } else { 0 }];
        let all = Rect { first: I64Vec2::ZERO, end: size_of(&self.file.ifds()[level.image]) };
        let patches = Rect::square(I64Vec2::ZERO, PATCHES_PER_SIDE as usize)
            .points()
            .map(|place| Rect::square(all.end * place / PATCHES_PER_SIDE, PATCH_SIDE));
        patches
            .filter_map(|patch| patch.overlap(all))
            .try_for_each(|patch| self.for_each_pixel(level, patch, &mut visit))
    }

    /// Calls `visit` with each pixel's colour samples and its opacity, which is 0 where there is no data.
    fn for_each_pixel(
        &self,
        level: &StoredLevel,
        rect: Rect,
        mut visit: impl FnMut(&[f32], f32),
    ) -> Outcome<()> {
        let bytes = read_window(&self.file, level.image, rect, self.is_converted)?;
        let masks = self.sidecar_mask.as_ref().unwrap_or(&self.file);
        let mask =
            level.mask.map(|mask| read_window(masks, mask, rect, false)).transpose()?.unwrap_or_default();
        let samples = bytes.len() / rect.len() / self.sample_type.bytes();
        if samples < self.colors + self.alpha.map_or(0, |(from_end, _)| from_end.min(1)) {
            return Err("its samples are not of the size that it states".into());
        }
        let (mut values, mut masks) = (Vec::new(), mask.iter());
        for row in bytes.chunks(bytes.len() / rect.size().y) {
            values.clear();
            self.sample_type.decode(row, false, &mut values);
            for pixel in values.chunks_exact(samples) {
                let color = &self.rgb_bands.map(|band| pixel[band.min(samples - 1)])[..self.colors];
                let is_void = color.iter().all(|&value| value.is_nan() || Some(value) == self.no_data);
                let alpha = self
                    .alpha
                    .map_or(1.0, |(from_end, _)| pixel[samples.saturating_sub(from_end)] / self.opaque);
                visit(color, if masks.next() == Some(&0) || is_void { 0.0 } else { alpha });
            }
        }
        Ok(())
    }
}

impl ImageSource for TiffImage {
    fn availability(&self, level: i32, _: I64Vec2) -> Availability {
        match self.level(level) {
            Some((_, image)) if image.is_tiled() => Availability::Stored,
            Some(_) => Availability::Sequential,
            None => Availability::FromFiner,
        }
    }

    fn read(&self, level: i32, index: I64Vec2, colormap: &Colormap, sink: PixelSink<'_>) -> Outcome<()> {
        let Some((level, image)) = self.level(level) else { return Ok(()) };
        let (all, mut wanted) = (Rect { first: I64Vec2::ZERO, end: size_of(image) }, tile_rect(index));
        if !image.is_tiled() {
            (wanted.first.x, wanted.end.x) = (0, all.end.x);
        }
        let Some(rect) = wanted.overlap(all) else { return Ok(()) };
        let is_premultiplied = matches!(self.alpha, Some((_, PREMULTIPLIED)));
        let mut pixels: Vec<Rgba> = Vec::with_capacity(rect.len());
        self.for_each_pixel(level, rect, |color, alpha| {
            let scale = 255.0 / self.white / if is_premultiplied { alpha } else { 1.0 };
            let byte = |value: f32| (value * scale + 0.5) as u8;
            let [red, green, blue, opacity] = match *color {
                _ if alpha <= 0.0 => [0; 4],
                [red, green, blue] => [byte(red), byte(green), byte(blue), 255],
                _ => colormap(color[0]),
            };
            pixels.push([red, green, blue, (f32::from(opacity) * alpha + 0.5) as u8]);
        })?;
        sink(rect, &pixels).map_err(temp_file_error)
    }

    fn sample(&self) -> Outcome<Vec<f32>> {
        let mut values = Vec::new();
        self.for_sampled_pixels(|color, alpha| {
            values.extend(color.iter().filter(|value| alpha > 0.0 && value.is_finite()))
        })?;
        Ok(values)
    }

    fn prefetch(&self, level: i32, pixels: Rect) -> Outcome<()> {
        let Some(stored) = self.levels.iter().rfind(|stored| stored.level <= level) else { return Ok(()) };
        let side = IMAGE_TILE as i64;
        let [first, end] = [pixels.first / side, (pixels.end + side - 1) / side]
            .map(|tile| (tile * side) << (level - stored.level));
        let ranges_of = |image: usize| {
            let image = &self.file.ifds()[image];
            geotiff::ranges_of(
                &self.input,
                image,
                None,
                &Window::new(first.as_usizevec2(), end.min(size_of(image)).as_usizevec2()),
            )
        };
        let masks = stored.mask.filter(|_| self.sidecar_mask.is_none());
        let ranges: Vec<_> = masks.into_iter().chain([stored.image]).flat_map(ranges_of).collect();
        self.input.storage.downloads.prefetch(&self.input.path, &ranges).map_err(Fault::Other)
    }
}

/// GDAL's sidecar mask for an image that is not a TIFF.
pub(super) struct Mask(TiffFile);

impl Mask {
    pub fn beside(file: &InputFile) -> Outcome<Option<Self>> {
        sidecar::mask(file).map(|mask| open_file(&mask).map(Self)).transpose()
    }

    pub fn apply(&self, rect: Rect, pixels: &mut [Rgba]) -> Outcome<()> {
        let bytes = read_window(&self.0, 0, rect, false)?;
        pixels.iter_mut().zip(bytes).filter(|(_, mask)| *mask == 0).for_each(|(pixel, _)| pixel[3] = 0);
        Ok(())
    }
}

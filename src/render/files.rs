//! Encodes pictures as image files, and makes the sidecar files that georeference a map.

use std::io::{self, Seek, Write};

use exr::prelude::{Encoding, SpecificChannels, Vec2, WritableImage};
use glam::{UVec2, Vec4};
use half::f16;
use image::codecs::jpeg::JpegEncoder;

use super::picture::Samples;
use crate::geo::Definition;
use crate::monitor::Cancellable;
use crate::output::{Pixels, SOFTWARE, TiffMetadata, WriteSeek, write_image_tiff};
use crate::palette::srgb_to_linear;
use crate::{Layer, Picture};

const JPEG_QUALITY: u8 = 92;
const JPEG_APP1: [u8; 2] = [0xff, 0xe1];
const JPEG_XMP_PREFIX: &[u8] = b"http://ns.adobe.com/xap/1.0/\0";

/// An image file format for a picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// PNG, with 8 bits for an 8-bit picture and 16 otherwise. Its `Comment` holds the command that renders
    /// the picture, which names files without their folders.
    Png,
    /// JPEG, with 8 bits. Transparent pixels are composited over white.
    Jpeg,
    /// TIFF, at the picture's own precision. A map is written as a GeoTIFF.
    Tiff,
    /// OpenEXR, with linear light in 16-bit floats. Only [`Precision::Linear`](crate::Precision::Linear)
    /// keeps values that are brighter than white.
    Exr,
}

impl Picture {
    /// Writes the picture's colours in `format`. If a [`Monitor`](crate::Monitor) cancels it, it returns an
    /// I/O error.
    pub fn write(&self, format: Format, writer: impl Write + Seek) -> io::Result<()> {
        self.encode(format, &mut Cancellable(writer))
    }

    /// Writes the picture's colours as [`Format::Png`], to a writer that need not seek.
    pub fn write_png(&self, writer: impl Write) -> io::Result<()> {
        self.encode_png(&mut Cancellable(writer))
    }

    /// Writes a layer as a float32 TIFF, or as a GeoTIFF for a map. The scene must have asked for the layer.
    pub fn write_layer(&self, layer: Layer, writer: impl Write + Seek) -> io::Result<()> {
        let values =
            self.layer(layer).ok_or_else(|| io::Error::other(format!("the scene has no {layer:?} layer")))?;
        self.encode_tiff(Pixels::Float(values), &mut Cancellable(writer))
    }

    /// The text of the world file that georeferences a PNG or a JPEG of this map. It is `None` if the picture
    /// is not a map.
    pub fn world_file(&self) -> Option<String> {
        let (to_xy, _) = self.place.as_ref()?;
        let (steps, first) = (to_xy.matrix2.to_cols_array(), to_xy.transform_point2([0.5; 2].into()));
        Some(steps.iter().chain(first.as_ref()).map(|number| format!("{}\n", number + 0.0)).collect())
    }

    /// The text of the `.aux.xml` file from which GDAL and QGIS read the CRS of a PNG or a JPEG of this map.
    /// It is `None` if the picture is not a map.
    pub fn crs_file(&self) -> Option<String> {
        // A map with no CRS gets an empty file, which replaces any that an earlier map left behind.
        let Some(text) =
            self.place.as_ref()?.1.as_ref().map(Definition::to_text).filter(|text| !text.is_empty())
        else {
            return Some("<PAMDataset/>\n".to_owned());
        };
        // XML 1.0 forbids U+FFFE and U+FFFF, and most control characters.
        let is_forbidden = |c: char| c.is_control() || "\u{fffe}\u{ffff}".contains(c);
        let text =
            text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace(is_forbidden, " ");
        Some(format!("<PAMDataset>\n  <SRS>{text}</SRS>\n</PAMDataset>\n"))
    }

    fn encode(&self, format: Format, writer: &mut dyn WriteSeek) -> io::Result<()> {
        match format {
            Format::Png => self.encode_png(writer),
            Format::Jpeg => self.encode_jpeg(writer),
            Format::Tiff => match &self.samples {
                Samples::Eight(values) => self.encode_tiff(Pixels::Eight(values), writer),
                Samples::Sixteen(values) => self.encode_tiff(Pixels::Sixteen(values), writer),
                Samples::Linear(values) => self.encode_tiff(Pixels::Half(values), writer),
            },
            Format::Exr => self.encode_exr(writer),
        }
    }

    fn encode_png(&self, writer: &mut dyn Write) -> io::Result<()> {
        let mut writer = self.png_encoder(writer)?.write_header()?;
        let mut rows = writer.stream_writer_with_size(1 << 18)?;
        self.write_png_rows(&mut rows)?;
        rows.finish()?;
        Ok(writer.finish()?)
    }

    fn encode_jpeg(&self, writer: &mut dyn Write) -> io::Result<()> {
        let mut bytes = Vec::new();
        JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY)
            .encode_image(&OpaqueView(self))
            .map_err(io::Error::other)?;
        // The encoder cannot write XMP, so its segment is put in after the start marker and the JFIF segment.
        let (header, rest) = bytes.split_at(4 + usize::from(u16::from_be_bytes([bytes[4], bytes[5]])));
        writer.write_all(header)?;
        if let Some(xmp) = &self.xmp {
            let length = (2 + JPEG_XMP_PREFIX.len() + xmp.len()) as u16;
            writer
                .write_all(&[&JPEG_APP1, &length.to_be_bytes(), JPEG_XMP_PREFIX, xmp.as_bytes()].concat())?;
        }
        writer.write_all(rest)
    }

    fn encode_tiff(&self, pixels: Pixels<'_>, writer: &mut dyn WriteSeek) -> io::Result<()> {
        let georeference = self.place.as_ref().map(|(to_xy, crs)| (*to_xy, crs.as_ref()));
        let metadata = TiffMetadata { georeference, xmp: self.xmp.as_deref() };
        write_image_tiff(UVec2::new(self.width(), self.height()), pixels, metadata, writer)
    }

    fn encode_exr(&self, writer: &mut dyn WriteSeek) -> io::Result<()> {
        let (size, is_linear) =
            ((self.width() as usize, self.height() as usize), matches!(self.samples, Samples::Linear(_)));
        let pixel = |Vec2(x, y): Vec2<usize>| {
            let stored = self.pixel(y * size.0 + x);
            let color: Vec4 = if is_linear { stored } else { stored.map(srgb_to_linear) };
            // OpenEXR uses premultiplied alpha.
            <(f16, f16, f16, f16)>::from((color * stored.w).with_w(stored.w).to_array().map(f16::from_f32))
        };
        let mut image = exr::image::Image::from_encoded_channels(
            size,
            Encoding::SMALL_LOSSLESS,
            SpecificChannels::rgba(pixel),
        );
        image.layer_data.attributes.software_name = Some(SOFTWARE.into());
        image.write().to_buffered(writer).map_err(|error| match error {
            exr::error::Error::Io(error) => error,
            other => io::Error::other(other),
        })
    }

    pub(super) fn png_encoder<W: Write>(&self, writer: W) -> io::Result<png::Encoder<'static, W>> {
        let mut encoder = png::Encoder::new(writer, self.width(), self.height());
        encoder.set_color(match self.channels {
            1 => png::ColorType::Grayscale,
            3 => png::ColorType::Rgb,
            _ => png::ColorType::Rgba,
        });
        encoder.set_depth(if matches!(self.samples, Samples::Eight(_)) {
            png::BitDepth::Eight
        } else {
            png::BitDepth::Sixteen
        });
        encoder.set_compression(png::Compression::Fast);
        encoder.add_text_chunk("Software".to_owned(), SOFTWARE.to_owned())?;
        encoder.add_itxt_chunk("Comment".to_owned(), self.command.clone())?;
        if let Some(xmp) = &self.xmp {
            encoder.add_itxt_chunk("XML:com.adobe.xmp".to_owned(), xmp.clone())?;
        }
        Ok(encoder)
    }

    pub(super) fn write_png_rows(&self, writer: &mut impl Write) -> io::Result<()> {
        if let Samples::Eight(bytes) = &self.samples {
            return writer.write_all(bytes);
        }
        let (width, mut row) = (self.width() as usize, Vec::new());
        (0..self.height() as usize).try_for_each(|y| {
            let values = (y * width..(y + 1) * width)
                .flat_map(|n| self.srgb_pixel(n).to_array().into_iter().take(self.channels));
            row.clear();
            row.extend(values.flat_map(|value| ((65_535.0 * value + 0.5) as u16).to_be_bytes()));
            writer.write_all(&row)
        })
    }
}

/// A view of a picture composited over white, which lets the JPEG encoder work without a copy.
struct OpaqueView<'a>(&'a Picture);

impl image::GenericImageView for OpaqueView<'_> {
    type Pixel = image::Rgb<u8>;

    fn dimensions(&self) -> (u32, u32) {
        (self.0.width(), self.0.height())
    }

    fn get_pixel(&self, x: u32, y: u32) -> Self::Pixel {
        image::Rgb(self.0.opaque_pixel(y as usize * self.0.width() as usize + x as usize))
    }
}

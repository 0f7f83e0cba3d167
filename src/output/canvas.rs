//! Draws shapes and text on a white background, for charts. Coordinates are pixels from the top left.

use std::io::{self, Write};

use glam::DVec2;
use skrifa::instance::{LocationRef, Size};
use skrifa::outline::OutlinePen;
use skrifa::{FontRef, MetadataProvider};
use vello_cpu::color::{AlphaColor, Srgb};
use vello_cpu::kurbo::{Affine, BezPath, Circle, Point, Shape, Stroke};
use vello_cpu::{Pixmap, RenderContext, Resources};

/// An sRGB colour.
pub(crate) type Color = [u8; 3];

pub(crate) const INK: Color = [40, 44, 52];

/// Which part of a text is placed at its anchor point.
#[derive(Clone, Copy)]
pub(crate) enum Align {
    Left,
    Centre,
    Right,
}

pub(crate) struct Canvas {
    shapes: RenderContext,
    /// The background, which the shapes are drawn over.
    pixels: Vec<Color>,
}

impl Canvas {
    pub fn new(width: usize, height: usize) -> Self {
        Self {
            shapes: RenderContext::new(width as u16, height as u16),
            pixels: vec![[255; 3]; width * height],
        }
    }

    pub fn set_pixel(&mut self, x: usize, y: usize, color: Color) {
        self.pixels[y * usize::from(self.shapes.width()) + x] = color;
    }

    pub fn fill(&mut self, corners: impl IntoIterator<Item = DVec2>, color: Color) {
        self.shapes.set_paint(paint(color));
        self.shapes.fill_path(&path_through(corners));
    }

    pub fn line(&mut self, points: impl IntoIterator<Item = DVec2>, width: f64, color: Color) {
        self.stroke(&path_through(points), width, color);
    }

    pub fn dot(&mut self, at: DVec2, radius: f64, color: Color) {
        self.shapes.set_paint(paint(color));
        self.shapes.fill_path(&Circle::new((at.x, at.y), radius).to_path(0.05));
    }

    /// Draws a line of text. `at` is at half the height of its capitals.
    pub fn text(&mut self, text: &str, at: DVec2, size: f32, align: Align, color: Color) {
        let font = FontRef::new(epaint_default_fonts::UBUNTU_LIGHT).expect("the built-in font is valid");
        let (scale, plain) = (Size::new(size), LocationRef::default());
        let (outlines, metrics) = (font.outline_glyphs(), font.glyph_metrics(scale, plain));
        let mut pen = GlyphPen { path: BezPath::new(), left: 0.0 };
        for glyph in text.chars().filter_map(|letter| font.charmap().map(letter)) {
            outlines.get(glyph).and_then(|outline| outline.draw((scale, plain), &mut pen).ok());
            pen.left += metrics.advance_width(glyph).unwrap_or(0.0);
        }
        let left = at.x - f64::from(pen.left) * f64::from(align as u8) / 2.0;
        let path = Affine::translate((left.round(), (at.y + 0.35 * f64::from(size)).round())) * pen.path;
        // The built-in font is too thin, so its outline is stroked as well as filled.
        self.stroke(&path, f64::from(size) / 40.0, color);
        self.shapes.fill_path(&path);
    }

    fn stroke(&mut self, path: &BezPath, width: f64, color: Color) {
        self.shapes.set_paint(paint(color));
        self.shapes.set_stroke(Stroke::new(width));
        self.shapes.stroke_path(path);
    }

    pub fn write_png(mut self, writer: impl Write) -> io::Result<()> {
        let mut shapes = Pixmap::new(self.shapes.width(), self.shapes.height());
        self.shapes.flush();
        self.shapes.render(&mut shapes, &mut Resources::new());
        for (under, over) in self.pixels.iter_mut().zip(shapes.data()) {
            let mix = |under: u8, own: u8| {
                own.saturating_add((u32::from(under) * u32::from(255 - over.a) / 255) as u8)
            };
            *under = [mix(under[0], over.r), mix(under[1], over.g), mix(under[2], over.b)];
        }
        let mut encoder = png::Encoder::new(writer, shapes.width().into(), shapes.height().into());
        encoder.set_color(png::ColorType::Rgb);
        encoder.add_text_chunk("Software".to_owned(), super::SOFTWARE.to_owned())?;
        let mut image = encoder.write_header()?;
        image.write_image_data(self.pixels.as_flattened())?;
        Ok(image.finish()?)
    }
}

fn paint([red, green, blue]: Color) -> AlphaColor<Srgb> {
    AlphaColor::from_rgb8(red, green, blue)
}

fn path_through(points: impl IntoIterator<Item = DVec2>) -> BezPath {
    let mut path = BezPath::new();
    for at in points.into_iter().map(|at| Point::new(at.x, at.y)) {
        if path.elements().is_empty() { path.move_to(at) } else { path.line_to(at) }
    }
    path
}

/// Collects glyph outlines side by side into one path, flipping their upward Y axis.
struct GlyphPen {
    path: BezPath,
    left: f32,
}

impl GlyphPen {
    fn at(&self, x: f32, y: f32) -> Point {
        Point::new((self.left + x).into(), (-y).into())
    }
}

impl OutlinePen for GlyphPen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.path.move_to(self.at(x, y));
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.path.line_to(self.at(x, y));
    }

    fn quad_to(&mut self, x0: f32, y0: f32, x: f32, y: f32) {
        self.path.quad_to(self.at(x0, y0), self.at(x, y));
    }

    fn curve_to(&mut self, x0: f32, y0: f32, x1: f32, y1: f32, x: f32, y: f32) {
        self.path.curve_to(self.at(x0, y0), self.at(x1, y1), self.at(x, y));
    }

    fn close(&mut self) {
        self.path.close_path();
    }
}

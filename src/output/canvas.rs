//! A list of shapes and text, which can be rasterised a band of rows at a time. Coordinates are pixels from
//! the top left, and nothing is snapped to them, so that what moves in a film moves smoothly.

use std::ops::Range;

use glam::{DVec2, UVec2};
use vello_cpu::color::AlphaColor;
use vello_cpu::kurbo::{Affine, BezPath, Circle, Point, Shape, Stroke};
use vello_cpu::{Pixmap, RenderContext, Resources};

use super::font::{Glyph, HALO_EM};
use super::{Font, TextLine, Typesetter};
use crate::palette::Rgba;

pub(crate) const INK: [u8; 3] = [40, 44, 52];

/// An sRGB colour, from three bytes if it is opaque or else four.
#[derive(Clone, Copy)]
pub(crate) struct Paint(Rgba);

/// Which part of a text is placed at its anchor point.
#[derive(Clone, Copy)]
pub(crate) enum Align {
    Left,
    Centre,
    Right,
}

pub(crate) struct Canvas {
    pub size: UVec2,
    pub typesetter: Typesetter,
    /// While this is set, new shapes get a halo of this colour, about `halo_px` wide.
    pub halo: Option<Paint>,
    pub halo_px: f64,
    /// The opacity of new shapes, with their halos.
    pub opacity: f32,
    items: Vec<CanvasItem>,
}

struct CanvasItem {
    figure: Figure,
    color: Paint,
    /// The halo's colour and width.
    halo: Option<(Paint, f64)>,
    opacity: f32,
    /// The least and the greatest Y that it may touch.
    span: [f64; 2],
}

enum Figure {
    Area(BezPath),
    Line { points: Vec<DVec2>, width: f64 },
    Text { line: TextLine, to_pixels: Affine },
}

impl From<[u8; 3]> for Paint {
    fn from([red, green, blue]: [u8; 3]) -> Self {
        Self([red, green, blue, u8::MAX])
    }
}

impl From<Rgba> for Paint {
    fn from(color: Rgba) -> Self {
        Self(color)
    }
}

impl Canvas {
    /// Text is set in the first of `fonts` that has each letter, or else in the built-in font.
    pub fn new(size: UVec2, fonts: &[Font]) -> Self {
        Self {
            size,
            typesetter: Typesetter::new(fonts),
            halo: None,
            halo_px: 0.0,
            opacity: 1.0,
            items: Vec::new(),
        }
    }

    pub fn fill(&mut self, corners: impl IntoIterator<Item = DVec2>, color: impl Into<Paint>) {
        let mut path = BezPath::new();
        for at in corners.into_iter().map(point) {
            if path.elements().is_empty() { path.move_to(at) } else { path.line_to(at) }
        }
        path.close_path();
        self.add_area(path, color.into());
    }

    pub fn dot(&mut self, at: DVec2, radius: f64, color: impl Into<Paint>) {
        self.add_area(Circle::new(point(at), radius).to_path(0.05), color.into());
    }

    /// Draws a line with round joins and ends.
    pub fn line(&mut self, points: impl IntoIterator<Item = DVec2>, width: f64, color: impl Into<Paint>) {
        let points = Vec::from_iter(points);
        let (min, max) = crate::geo::area_around(points.iter().copied());
        self.add(Figure::Line { points, width }, color.into(), [min.y - width, max.y + width]);
    }

    /// Draws a line of text. `at` is at half the height of its capitals.
    pub fn text(&mut self, text: &str, at: DVec2, size: f64, align: Align, color: impl Into<Paint>) {
        self.text_line(self.typesetter.set(text), at, size, align, color);
    }

    /// As `text`, for text that has been set already.
    pub fn text_line(&mut self, line: TextLine, at: DVec2, size: f64, align: Align, color: impl Into<Paint>) {
        let left = at.x - size * line.width_em * f64::from(align as u8) / 2.0;
        let to_pixels = Affine::translate((left, at.y + 0.35 * size)) * Affine::scale(size);
        // Stacked accents reach well above and below a line.
        let reach = (2.0 + HALO_EM) * size;
        self.add(Figure::Text { line, to_pixels }, color.into(), [at.y - reach, at.y + reach]);
    }

    fn add_area(&mut self, path: BezPath, color: Paint) {
        let bounds = path.bounding_box();
        self.add(Figure::Area(path), color, [bounds.y0, bounds.y1]);
    }

    fn add(&mut self, figure: Figure, color: Paint, [top, bottom]: [f64; 2]) {
        let (halo, margin) = (self.halo.map(|halo| (halo, self.halo_px)), self.halo_px + 1.0);
        self.items.push(CanvasItem {
            figure,
            color,
            halo,
            opacity: self.opacity,
            span: [top - margin, bottom + margin],
        });
    }

    /// Rasterises some rows, as sRGB with premultiplied alpha. Returns `None` if nothing touches them.
    pub fn rasterize(&self, rows: Range<u32>) -> Option<Vec<Rgba>> {
        let [top, bottom] = [rows.start, rows.end].map(f64::from);
        let mut items =
            self.items.iter().filter(|item| item.span[0] < bottom && item.span[1] > top).peekable();
        items.peek()?;
        let (width, height) = (self.size.x as u16, rows.len() as u16);
        let mut context = RenderContext::new(width, height);
        context.set_transform(Affine::translate((0.0, -top)));
        items.for_each(|item| item.draw(&mut context, [top, bottom]));
        let mut pixmap = Pixmap::new(width, height);
        context.flush();
        context.render(&mut pixmap, &mut Resources::new());
        Some(pixmap.data_as_u8_slice().as_chunks().0.to_vec())
    }
}

impl CanvasItem {
    fn draw(&self, context: &mut RenderContext, [top, bottom]: [f64; 2]) {
        let paint = |context: &mut RenderContext, Paint([red, green, blue, alpha])| {
            context.set_paint(AlphaColor::<vello_cpu::color::Srgb>::from_rgba8(red, green, blue, alpha));
        };
        let stroke = |context: &mut RenderContext, path: &BezPath, width: f64, color: Paint| {
            paint(context, color);
            context.set_stroke(Stroke::new(width));
            context.stroke_path(path);
        };
        if self.opacity < 1.0 {
            context.push_opacity_layer(self.opacity);
        }
        match &self.figure {
            Figure::Area(path) => {
                self.halo.iter().for_each(|&(halo, width)| stroke(context, path, 2.0 * width, halo));
                paint(context, self.color);
                context.fill_path(path);
            }
            Figure::Line { points, width } => {
                let reach = width + self.halo.map_or(0.0, |(_, width)| width) + 1.0;
                let path = segments_between(points, top - reach, bottom + reach);
                self.halo.iter().for_each(|&(halo, more)| stroke(context, &path, width + 2.0 * more, halo));
                stroke(context, &path, *width, self.color);
            }
            Figure::Text { line, to_pixels } => {
                let path_of = |part: fn(&Glyph) -> &BezPath| -> BezPath {
                    let placed = line.glyphs.iter().flat_map(|(glyph, at)| {
                        let transform = *to_pixels * Affine::translate(at.to_vec2());
                        part(glyph).iter().map(move |element| transform * element)
                    });
                    placed.collect()
                };
                let fill = |context: &mut RenderContext, part, color| {
                    paint(context, color);
                    context.fill_path(&path_of(part));
                };
                match self.halo {
                    // Stroking is slow, so glyphs keep the halo that most text has.
                    Some((halo, width)) if 2.0 * width > HALO_EM * to_pixels.as_coeffs()[0] => {
                        fill(context, |glyph| &glyph.halo, halo)
                    }
                    Some((halo, width)) => {
                        stroke(context, &path_of(|glyph| &glyph.outline), 3.0 * width, halo)
                    }
                    None => {}
                }
                fill(context, |glyph| &glyph.emboldening, self.color);
                fill(context, |glyph| &glyph.outline, self.color);
            }
        }
        if self.opacity < 1.0 {
            context.pop_layer();
        }
    }
}

fn point(at: DVec2) -> Point {
    Point::new(at.x, at.y)
}

/// The segments of a line that reach between two rows, so that a band does not stroke all of a long line.
fn segments_between(points: &[DVec2], top: f64, bottom: f64) -> BezPath {
    let (mut path, mut is_joined) = (BezPath::new(), false);
    for &[from, to] in points.array_windows() {
        let is_within = from.y.min(to.y) < bottom && from.y.max(to.y) > top;
        if is_within && !is_joined {
            path.move_to(point(from));
        }
        if is_within {
            path.line_to(point(to));
        }
        is_joined = is_within;
    }
    path
}

/// Composites a premultiplied colour over an opaque one.
pub(crate) fn over_opaque([red, green, blue, alpha]: Rgba, under: [u8; 3]) -> [u8; 3] {
    let mix = |own: u8, under: u8| {
        own.saturating_add(((u32::from(under) * u32::from(255 - alpha) + 127) / 255) as u8)
    };
    [mix(red, under[0]), mix(green, under[1]), mix(blue, under[2])]
}

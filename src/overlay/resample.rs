//! Resamples an image onto texels under any smooth mapping, with a filter that matches the texels' size.

use glam::{DMat2, DVec2, I64Vec2, Vec2, Vec4};

use super::RasterOverlay;
use super::images::Availability;
use crate::Result;
use crate::pyramid::TileKey;
use crate::source::Rect;

/// The largest block, in texels a side, whose mapping may be approximated as affine.
const MAX_AFFINE_SIDE: usize = 65;
/// The largest error of the affine approximation, in texels.
const TOLERANCE: f64 = 0.125;

pub(super) struct Resampler<'a> {
    pub overlay: &'a RasterOverlay,
    /// Maps texel coordinates, in which texel centres are whole numbers, to pixel coordinates in the image.
    pub to_pixel: &'a dyn Fn(DVec2) -> Option<DVec2>,
    pub rect: Rect,
    /// The destination, in linear light with premultiplied alpha. The image is composited over it.
    pub texels: &'a mut [Vec4],
}

/// How many pixels a texel spans along each of the image's axes.
fn footprint_of(jacobian: DMat2) -> DVec2 {
    DVec2::new(jacobian.row(0).length(), jacobian.row(1).length())
}

impl Resampler<'_> {
    /// Downloads at once the `pixels` of level 0 that lie under all the texels, on the level that will be
    /// read.
    pub fn prefetch(&self, pixels: Rect) -> Result<()> {
        let centre = self.rect.centre();
        let [Some(middle), Some(right), Some(below)] =
            [DVec2::ZERO, DVec2::X, DVec2::Y].map(|step| (self.to_pixel)(centre + step))
        else {
            return Ok(());
        };
        let level = self.level_for(footprint_of(DMat2::from_cols(right - middle, below - middle)));
        let needed = Rect { first: pixels.first >> level, end: (pixels.end >> level) + 1 }.grown(2);
        // Across the date line or a pole, the bounds are far wider than what is read.
        if needed.len() > 64 * self.rect.len().max(1 << 12) {
            Ok(())
        } else {
            self.overlay.mips.image.prefetch(level, needed)
        }
    }

    /// The level whose pixels suit texels that span this `footprint`.
    fn level_for(&self, footprint: DVec2) -> i32 {
        ((footprint.max_element() + 1e-6).log2().floor() as i32).clamp(0, self.overlay.mips.top_level())
    }

    /// Composites the image over a block of texels. Reprojecting every texel would be slow, so the block is
    /// subdivided only until the mapping is nearly affine over it.
    pub fn composite(&mut self, block: Rect) -> Result<()> {
        let size = block.size();
        if size.max_element() <= MAX_AFFINE_SIDE {
            let (centre, half) = (block.centre(), size.as_dvec2() / 2.0);
            let probes = [(0.0, 0.0), (-1.0, -1.0), (1.0, -1.0), (-1.0, 1.0), (1.0, 1.0)]
                .map(|direction| (self.to_pixel)(centre + half * DVec2::from(direction)));
            if let [Some(middle), Some(a), Some(b), Some(c), Some(d)] = probes {
                let jacobian =
                    DMat2::from_cols((b - a + d - c) / (4.0 * half.x), (c - a + d - b) / (4.0 * half.y));
                let error = middle.distance((a + b + c + d) / 4.0) + (a - b - c + d).length() / 4.0;
                let texel = jacobian.x_axis.length().min(jacobian.y_axis.length());
                if error <= TOLERANCE * texel || (block.len() == 1 && error <= texel) {
                    return self.composite_affine(block, middle, jacobian);
                }
            }
            if block.len() == 1 {
                // This texel straddles the date line, or lies on the edge of the projection.
                return probes[0].map_or(Ok(()), |middle| self.composite_affine(block, middle, DMat2::ZERO));
            }
            if size.max_element() <= 8 && probes.iter().all(Option::is_none) {
                return Ok(());
            }
        }
        block.cut_from(block.first, size.max_element().div_ceil(2)).try_for_each(|part| self.composite(part))
    }

    /// Composites a block whose centre maps to the pixel `middle`. The columns of `jacobian` are the steps in
    /// pixels from one texel to the next.
    fn composite_affine(&mut self, block: Rect, middle: DVec2, jacobian: DMat2) -> Result<()> {
        let (mips, image) = (&self.overlay.mips, &self.overlay.mips.image);
        let footprint = footprint_of(jacobian);
        let mut level = self.level_for(footprint);
        let under = TileKey::over(level, middle.as_i64vec2() >> level);
        if let Availability::FromCoarser(stored) = image.availability(level, under.index) {
            level = stored;
        }
        // From here on, positions are in pixels of that level, from the centre of its first pixel.
        let scale = 0.5f64.powi(level);
        let (middle, jacobian, radius) = (
            middle * scale - 0.5,
            jacobian * scale,
            (footprint * scale).clamp(DVec2::ONE, DVec2::splat(2.0)),
        );
        let reach = jacobian.abs() * (block.size().as_dvec2() / 2.0) + radius;
        let around = Rect {
            first: (middle - reach).floor().as_i64vec2(),
            end: (middle + reach + 1.0).ceil().as_i64vec2(),
        };
        let Some(rect) = around.overlap(image.area_on(level)) else { return Ok(()) };
        let window = ImageWindow { pixels: mips.window(level, rect)?, last: rect.size().as_i64vec2() - 1 };

        let origin = rect.first.as_dvec2();
        let [min_corner, max_corner] = [image.area.first, image.area.end]
            .map(|corner| (corner.as_dvec2() * scale - 0.5 - origin).as_vec2());
        let uses_mode_filter = self.overlay.has_classes && footprint.max_element() < 0.99;
        let (middle, jacobian, radius, centre) =
            ((middle - origin).as_vec2(), jacobian.as_mat2(), radius.as_vec2(), block.centre());
        for texel in block.points() {
            let at = middle + jacobian * (texel.as_dvec2() - centre).as_vec2();
            if at.cmpge(min_corner).all() && at.cmple(max_corner).all() {
                let color =
                    if uses_mode_filter { window.sample_mode(at) } else { window.sample_tent(at, radius) };
                let under = &mut self.texels[self.rect.index(texel)];
                *under = color + *under * (1.0 - color.w);
            }
        }
        Ok(())
    }
}

struct ImageWindow {
    pixels: Vec<Vec4>,
    last: I64Vec2,
}

/// A fast floor that avoids a library call. It is valid only for values above -8.
#[inline]
fn floor(at: Vec2) -> I64Vec2 {
    (at + 8.0).as_i64vec2() - 8
}

impl ImageWindow {
    #[inline]
    fn pixel(&self, at: I64Vec2) -> Vec4 {
        let at = at.clamp(I64Vec2::ZERO, self.last);
        self.pixels[(at.y * (self.last.x + 1) + at.x) as usize]
    }

    /// Samples with a tent filter, which is bilinear when the radius is 1.
    #[inline]
    fn sample_tent(&self, at: Vec2, radius: Vec2) -> Vec4 {
        let (first, last) = (floor(at - radius) + 1, floor(at + radius));
        let (mut sum, mut total) = (Vec4::ZERO, 0.0);
        for y in first.y..=last.y {
            let down = radius.y - (y as f32 - at.y).abs();
            for x in first.x..=last.x {
                let weight = down * (radius.x - (x as f32 - at.x).abs());
                (sum, total) = (sum + weight * self.pixel(I64Vec2::new(x, y)), total + weight);
            }
        }
        sum / total
    }

    /// A mode filter: of the four nearest pixels, returns the colour with the greatest total bilinear weight.
    /// This keeps class borders smooth, and never invents a colour.
    #[inline]
    fn sample_mode(&self, at: Vec2) -> Vec4 {
        let first = floor(at);
        let within = at - first.as_vec2();
        let colors = [(0, 0), (1, 0), (0, 1), (1, 1)].map(|step| self.pixel(first + I64Vec2::from(step)));
        let weights = Vec4::new(1.0 - within.x, within.x, 1.0 - within.x, within.x)
            * Vec4::new(1.0 - within.y, 1.0 - within.y, within.y, within.y);
        let share = |color: Vec4| weights.dot(Vec4::from(colors.map(|other| f32::from(other == color))));
        colors[Vec4::from(colors.map(share)).max_position()]
    }
}

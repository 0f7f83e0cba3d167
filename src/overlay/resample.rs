//! Lays an image onto texels that lie anywhere in it, filtered to their size.

use glam::{DMat2, DVec2, I64Vec2, Vec2, Vec4};

use super::RasterOverlay;
use super::images::Holding;
use crate::Result;
use crate::pyramid::TileKey;
use crate::source::Rect;

/// Texels along the side of a block that is placed by its corners alone.
const MOST_SIDE: usize = 65;
/// Texels that a block's middle may be off by.
const TOLERANCE: f64 = 0.125;

pub(super) struct Resampler<'a> {
    pub overlay: &'a RasterOverlay,
    /// The place in the image of a place among the texels, whose centres are at whole numbers.
    pub place: &'a dyn Fn(DVec2) -> Option<DVec2>,
    pub rect: Rect,
    /// Linear, and multiplied by their opacity. The image goes over what they hold.
    pub texels: &'a mut [Vec4],
}

impl Resampler<'_> {
    /// Projecting is slow, so a block is cut up only until it is nearly affine.
    pub fn lay(&mut self, block: Rect) -> Result<()> {
        let size = block.size();
        if size.max_element() <= MOST_SIDE {
            let (centre, half) = (block.centre(), size.as_dvec2() / 2.0);
            let probes = [(0.0, 0.0), (-1.0, -1.0), (1.0, -1.0), (-1.0, 1.0), (1.0, 1.0)]
                .map(|way| (self.place)(centre + half * DVec2::from(way)));
            if let [Some(middle), Some(a), Some(b), Some(c), Some(d)] = probes {
                let steps =
                    DMat2::from_cols((b - a + d - c) / (4.0 * half.x), (c - a + d - b) / (4.0 * half.y));
                let error = middle.distance((a + b + c + d) / 4.0) + (a - b - c + d).length() / 4.0;
                let texel = steps.x_axis.length().min(steps.y_axis.length());
                if error <= TOLERANCE * texel || (block.len() == 1 && error <= texel) {
                    return self.lay_affine(block, middle, steps);
                }
            }
            if block.len() == 1 {
                // It is astride the date line, or on the edge of the projection.
                return probes[0].map_or(Ok(()), |middle| self.lay_affine(block, middle, DMat2::ZERO));
            }
            if size.max_element() <= 8 && probes.iter().all(Option::is_none) {
                return Ok(());
            }
        }
        block.cut_from(block.first, size.max_element().div_ceil(2)).try_for_each(|part| self.lay(part))
    }

    /// `steps` are the pixels from one texel to the next, each way.
    fn lay_affine(&mut self, block: Rect, middle: DVec2, steps: DMat2) -> Result<()> {
        let (mips, image) = (&self.overlay.mips, &self.overlay.mips.image);
        let footprint = DVec2::new(steps.row(0).length(), steps.row(1).length());
        let mut level = ((footprint.max_element() + 1e-6).log2().floor() as i32).clamp(0, mips.top_level());
        let under = TileKey::over(level, middle.as_i64vec2() >> level);
        if let Holding::Coarser(stored) = image.holding(level, under.index) {
            level = stored;
        }
        // From here on, places count in pixels of that level, from the first one's centre.
        let scale = 0.5f64.powi(level);
        let (middle, steps, radius) =
            (middle * scale - 0.5, steps * scale, (footprint * scale).clamp(DVec2::ONE, DVec2::splat(2.0)));
        let reach = steps.abs() * (block.size().as_dvec2() / 2.0) + radius;
        let around = Rect {
            first: (middle - reach).floor().as_i64vec2(),
            end: (middle + reach + 1.0).ceil().as_i64vec2(),
        };
        let Some(rect) = around.overlap(image.area_on(level)) else { return Ok(()) };
        let window = ImageWindow { pixels: mips.window(level, rect)?, last: rect.size().as_i64vec2() - 1 };

        let origin = rect.first.as_dvec2();
        let [least, most] = [image.area.first, image.area.end]
            .map(|corner| (corner.as_dvec2() * scale - 0.5 - origin).as_vec2());
        let is_crisp = self.overlay.has_classes && footprint.max_element() < 0.99;
        let (middle, steps, radius, centre) =
            ((middle - origin).as_vec2(), steps.as_mat2(), radius.as_vec2(), block.centre());
        for texel in block.points() {
            let at = middle + steps * (texel.as_dvec2() - centre).as_vec2();
            if at.cmpge(least).all() && at.cmple(most).all() {
                let color = if is_crisp { window.prevailing(at) } else { window.filtered(at, radius) };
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

/// For places that are not far under zero, and with no call to `floor`.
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

    /// Under a tent, which with a radius of 1 is bilinear.
    #[inline]
    fn filtered(&self, at: Vec2, radius: Vec2) -> Vec4 {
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

    /// Of the four pixels around, the colour with the most weight. So borders are smooth, and no colour is made up.
    #[inline]
    fn prevailing(&self, at: Vec2) -> Vec4 {
        let first = floor(at);
        let within = at - first.as_vec2();
        let colors = [(0, 0), (1, 0), (0, 1), (1, 1)].map(|step| self.pixel(first + I64Vec2::from(step)));
        let weights = Vec4::new(1.0 - within.x, within.x, 1.0 - within.x, within.x)
            * Vec4::new(1.0 - within.y, 1.0 - within.y, within.y, within.y);
        let share = |color: Vec4| weights.dot(Vec4::from(colors.map(|other| f32::from(other == color))));
        colors[Vec4::from(colors.map(share)).max_position()]
    }
}

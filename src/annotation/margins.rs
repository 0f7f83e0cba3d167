//! The elements in a picture's corners: the title, the clock, the scale bar, the north arrow and the credit.

use glam::{DVec2, DVec3, Vec3Swizzles};

use super::clock::LocalTime;
use super::compass::draw_compass;
use super::{Annotations, Lens, Projector};
use crate::output::{Align, Canvas, INK, draw_north_arrow, draw_scale_bar};

/// These sizes are in pixels at 1080p.
const MARGIN_PX: f64 = 40.0;
const TITLE_PX: [f64; 2] = [58.0, 26.0];
const CLOCK_PX: [f64; 2] = [44.0, 18.0];
const CREDIT_PX: [f64; 2] = [16.0, 16.0];
/// The width that the clock takes from the title.
const CLOCK_WIDTH_PX: f64 = 220.0;

/// A block of text in a corner.
struct TextBlock<'a> {
    lines: Vec<&'a str>,
    /// The size of the first line, and of the rest.
    sizes_px: [f64; 2],
    max_width_px: f64,
    align: Align,
}

/// Draws the elements that suit the projection. `background` is the colour behind them, if that is known.
pub(super) fn draw_margins(
    canvas: &mut Canvas,
    annotations: &Annotations,
    projector: &Projector,
    (time, background): (Option<&LocalTime>, Option<[u8; 3]>),
    scale: f64,
) {
    let (size, margin, lens) =
        (projector.size, (MARGIN_PX * scale).min(0.06 * projector.size.min_element()), projector.lens);
    let has_compass = annotations.has_compass && lens != Lens::Parallel;
    let top = margin + if has_compass { draw_compass(canvas, projector, scale) } else { 0.0 };

    // Over a landscape, white text reads best. On paper or a map it is dark, unless the paper is.
    let is_dark = |[red, green, blue]: [u8; 3]| {
        DVec3::new(red.into(), green.into(), blue.into()).dot(DVec3::new(0.3, 0.6, 0.1)) < 120.0
    };
    let (ink, halo) = match background {
        Some(paper @ [red, green, blue]) => {
            (if is_dark(paper) { [240; 3] } else { INK }, [red, green, blue, 200])
        }
        None if lens == Lens::Parallel => (INK, [255, 255, 255, 200]),
        None => ([255; 3], [20, 24, 32, 90]),
    };
    (canvas.halo, canvas.halo_px) = (Some(halo.into()), 2.0 * scale);

    let block = |lines, sizes_px: [f64; 2], taken_px: f64, align| TextBlock {
        lines,
        sizes_px: sizes_px.map(|size| size * scale),
        max_width_px: (size.x - 2.0 * margin - taken_px).max(0.3 * size.x),
        align,
    };
    let clock = time.filter(|_| annotations.has_clock).map(LocalTime::lines);
    if let Some(title) = &annotations.title {
        let taken_px = if clock.is_some() { CLOCK_WIDTH_PX * scale } else { 0.0 };
        block(title.lines().collect(), TITLE_PX, taken_px, Align::Left).draw(
            canvas,
            DVec2::new(margin, top),
            ink,
        );
    }
    if let Some([time, date]) = &clock {
        block(vec![time, date], CLOCK_PX, 0.0, Align::Right).draw(
            canvas,
            DVec2::new(size.x - margin, top),
            ink,
        );
    }
    let (has_scale_bar, mut bottom) = (annotations.has_scale_bar && lens == Lens::Parallel, size.y - margin);
    if has_scale_bar {
        draw_scale_bar(canvas, DVec2::new(margin, bottom), projector.pixel_width().recip(), scale, ink);
    }
    if let Some(credit) = &annotations.credit {
        let taken_px = if has_scale_bar { 400.0 * scale } else { 0.0 };
        let credit = block(credit.lines().collect(), CREDIT_PX, taken_px, Align::Right);
        bottom -= credit.height_px();
        credit.draw(canvas, DVec2::new(size.x - margin, bottom + 6.0 * scale), ink);
    }
    if annotations.has_north_arrow && lens != Lens::Panorama {
        let centre = DVec2::new(size.x - margin - 40.0 * scale, bottom - 50.0 * scale);
        draw_north_arrow(canvas, centre, north_in(projector), 1.25 * scale, ink);
    }
}

/// The direction in which the ground runs north in the picture.
fn north_in(projector: &Projector) -> DVec2 {
    let ahead = projector.forward.xy().normalize_or(DVec2::Y);
    let on_ground =
        projector.pixel(DVec3::Y).filter(|_| projector.lens == Lens::Parallel && projector.forward.z < -0.1);
    // In a view from the side, the arrow is that of a compass held in the hand.
    on_ground.map_or(DVec2::new(-ahead.x, -ahead.y), |pixel| (pixel - projector.size / 2.0).normalize())
}

impl TextBlock<'_> {
    const LINE_HEIGHT_EM: f64 = 1.3;

    fn sizes_px(&self) -> impl Iterator<Item = f64> {
        (0..self.lines.len()).map(|index| self.sizes_px[index.min(1)])
    }

    fn height_px(&self) -> f64 {
        Self::LINE_HEIGHT_EM * self.sizes_px().sum::<f64>()
    }

    /// `corner` is at the top of the block. A line that is too long is made smaller.
    fn draw(&self, canvas: &mut Canvas, mut corner: DVec2, color: [u8; 3]) {
        for (text, size_px) in self.lines.iter().zip(self.sizes_px()) {
            let line = canvas.typesetter.set(text);
            let fitting_px = size_px.min(self.max_width_px / line.width_em);
            canvas.text_line(line, corner + 0.45 * size_px * DVec2::Y, fitting_px, self.align, color);
            corner.y += Self::LINE_HEIGHT_EM * size_px;
        }
    }
}

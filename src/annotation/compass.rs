//! A strip of bearings along the top of a panorama or a view.

use glam::{DVec2, Vec3Swizzles};

use super::{Lens, Projector};
use crate::geo::bearing;
use crate::output::{Align, Canvas};

const POINTS: [&str; 8] = ["N", "NE", "E", "SE", "S", "SW", "W", "NW"];
const HEIGHT_PX: f64 = 46.0;
/// The degrees between ticks and between labels, from the finest up.
const SPACINGS_DEG: [(usize, usize); 6] = [(1, 1), (1, 5), (5, 15), (15, 45), (15, 90), (45, 180)];
const MIN_LABEL_SPACING_PX: f64 = 70.0;

/// Draws the strip, and returns its height. A tick is over the point of the horizon that has its bearing.
pub(super) fn draw_compass(canvas: &mut Canvas, projector: &Projector, scale: f64) -> f64 {
    let (width, height) = (projector.size.x, HEIGHT_PX * scale);
    canvas.halo = None;
    canvas
        .fill([(0.0, 0.0), (width, 0.0), (width, height), (0.0, height)].map(DVec2::from), [20, 24, 32, 120]);

    let pixels_per_deg = 1f64.to_radians() / projector.pixel_width();
    let has_room =
        |&(_, label_deg): &(usize, usize)| label_deg as f64 * pixels_per_deg >= MIN_LABEL_SPACING_PX * scale;
    let (tick_deg, label_deg) = SPACINGS_DEG.into_iter().find(has_room).unwrap_or(SPACINGS_DEG[5]);
    // A camera that looks steeply down has no horizon, so its own pitch stands in.
    let rise = if projector.forward.z.abs() > 0.5 {
        projector.forward.z / projector.forward.xy().length().max(0.05)
    } else {
        0.0
    };
    let repeats: &[f64] = if projector.lens == Lens::Panorama { &[-width, 0.0, width] } else { &[0.0] };
    for degrees in (0..360).step_by(tick_deg) {
        let Some(pixel) = projector.pixel(bearing(degrees as f64).extend(rise)) else { continue };
        for x in repeats.iter().map(|shift| pixel.x + shift).filter(|x| (-height..width + height).contains(x))
        {
            let length = if degrees % label_deg == 0 { 12.0 } else { 6.0 } * scale;
            canvas.line(
                [DVec2::new(x, height - length), DVec2::new(x, height - scale)],
                1.5 * scale,
                [255; 3],
            );
            let (label, size) = if degrees % 45 == 0 {
                (POINTS[degrees / 45].to_owned(), 22.0)
            } else {
                (format!("{degrees}°"), 16.0)
            };
            if degrees % label_deg == 0 {
                canvas.text(&label, DVec2::new(x, 18.0 * scale), size * scale, Align::Centre, [255; 3]);
            }
        }
    }
    height
}

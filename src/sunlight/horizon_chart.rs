//! Draws a sun path chart: a horizon as a panorama, with the sun's paths at the solstices and the equinox.

use std::io::{self, Write};

use glam::{DVec2, DVec3, Vec3Swizzles};

use super::overview::MUTED_TEXT;
use crate::Horizon;
use crate::geo::{angles_deg, direction, local_axes, refracted};
use crate::output::{Align, Canvas, INK, white_background, write_chart};

const PLOT_ORIGIN: DVec2 = DVec2::new(72.0, 96.0);
const PLOT_SIZE: DVec2 = DVec2::new(1440.0, 620.0);
const SKY: [u8; 3] = [240, 246, 252];
const GRID_LINE: [u8; 3] = [208, 219, 231];
const GROUND: [u8; 3] = [88, 98, 108];
/// The days whose paths are drawn: a label, the sun's declination in degrees, and a colour.
const DAYS: [(&str, f64, [u8; 3]); 3] = [
    ("21 June", 23.44, [214, 72, 40]),
    ("Equinox", 0.0, [222, 150, 20]),
    ("21 December", -23.44, [46, 122, 200]),
];

/// The azimuth at the chart's left edge, and the elevations at its bottom and top.
struct ChartAxes {
    left_deg: f64,
    bottom_deg: f64,
    top_deg: f64,
}

impl ChartAxes {
    /// Returns the pixel of a direction. `offset_deg` is the azimuth measured from the left edge.
    fn pixel(&self, offset_deg: f64, elevation_deg: f64) -> DVec2 {
        PLOT_ORIGIN
            + PLOT_SIZE
                * DVec2::new(
                    offset_deg / 360.0,
                    (self.top_deg - elevation_deg) / (self.top_deg - self.bottom_deg),
                )
    }
}

impl Horizon {
    /// Writes a chart of the horizon as a PNG. If the point's longitude and latitude are known, the chart
    /// shows the sun's paths, marked with hours of solar time.
    #[doc(alias = "sun path diagram")]
    pub fn write_chart(&self, writer: impl Write) -> io::Result<()> {
        let [lowest, highest] =
            [f64::min, f64::max].map(|pick| self.elevations_deg.iter().copied().fold(0.0, pick));
        let noon_deg = self.place_deg.map_or(0.0, |place| 90.0 - (place.y.abs() - DAYS[0].1).max(0.0));
        // The azimuth axis puts the noon sun in the middle.
        let axes = ChartAxes {
            left_deg: if self.place_deg.is_some_and(|place| place.y < 0.0) { 180.0 } else { 0.0 },
            bottom_deg: 5.0 * ((lowest - 1.0) / 5.0).floor(),
            top_deg: 10.0 * ((highest.max(noon_deg) + 4.0) / 10.0).ceil().min(9.0),
        };
        let canvas_size = (PLOT_ORIGIN + PLOT_SIZE + DVec2::new(40.0, 76.0)).as_usizevec2();
        let mut canvas = Canvas::new(canvas_size.as_uvec2(), &[]);
        canvas.text(
            &format!("Horizon at {}", self.position),
            DVec2::new(PLOT_ORIGIN.x, 34.0),
            26.0,
            Align::Left,
            INK,
        );
        let over = if self.above_m > 0.0 { format!("{} m above", self.above_m) } else { "On".to_owned() };
        let paths = self.place_deg.map_or("The sun's paths need a location", |_| "Hours are solar time");
        canvas.text(
            &format!("{over} the ground. {paths}."),
            DVec2::new(PLOT_ORIGIN.x, 66.0),
            17.0,
            Align::Left,
            MUTED_TEXT,
        );
        draw_grid(&mut canvas, &axes);

        let skyline = (0..=2880)
            .map(|n| f64::from(n) / 8.0)
            .map(|offset| axes.pixel(offset, self.elevation_deg_at(axes.left_deg + offset)));
        canvas.fill(skyline.chain([PLOT_ORIGIN + PLOT_SIZE, PLOT_ORIGIN + PLOT_SIZE * DVec2::Y]), GROUND);
        for (index, (name, declination_deg, color)) in DAYS.into_iter().enumerate() {
            let Some(place_deg) = self.place_deg else { break };
            self.draw_sun_path(&mut canvas, &axes, local_axes(place_deg.with_x(0.0)), declination_deg, color);
            let key = DVec2::new(PLOT_ORIGIN.x + PLOT_SIZE.x - 440.0 + 150.0 * index as f64, 66.0);
            canvas.line([key, key + 28.0 * DVec2::X], 3.0, color);
            canvas.text(name, key + 36.0 * DVec2::X, 17.0, Align::Left, INK);
        }
        write_chart(&canvas, white_background(&canvas), writer)
    }

    /// Draws the sun's path on one day. The path is dotted where the ground hides the sun.
    fn draw_sun_path(
        &self,
        canvas: &mut Canvas,
        axes: &ChartAxes,
        to_local: glam::DMat3,
        declination_deg: f64,
        color: [u8; 3],
    ) {
        let sun_at = |minute: u32| {
            let earth_fixed: DVec3 = direction(90.0 + f64::from(minute) / 4.0 - 180.0, declination_deg);
            let to_sun = refracted(to_local * earth_fixed);
            let [azimuth, elevation] = angles_deg((self.from_true * to_sun.xy()).extend(to_sun.z));
            let pixel = axes.pixel((azimuth - axes.left_deg).rem_euclid(360.0), elevation);
            (pixel, elevation > self.elevation_deg_at(azimuth).max(0.0), elevation > 0.0)
        };
        let suns: Vec<_> = (0..=1440).map(sun_at).collect();
        for run in suns
            .chunk_by(|a, b| a.1 == b.1 && (a.0.x - b.0.x).abs() < PLOT_SIZE.x / 3.0)
            .filter(|run| run[0].1)
        {
            canvas.line(run.iter().map(|sun| sun.0), 2.5, color);
        }
        for (minute, &(pixel, is_seen, is_up)) in suns[..1440].iter().enumerate() {
            if is_seen && minute % 60 == 0 {
                let across = (suns[minute + 1].0 - pixel).normalize_or(DVec2::X).perp();
                let upward = if across.y > 0.0 { -across } else { across };
                canvas.dot(pixel, 4.5, color);
                canvas.text(&(minute / 60).to_string(), pixel + 17.0 * upward, 15.0, Align::Centre, color);
            } else if is_up && !is_seen && minute % 6 == 0 {
                canvas.dot(
                    pixel,
                    if minute % 60 == 0 { 3.5 } else { 1.4 },
                    color.map(|level| level / 2 + 127),
                );
            }
        }
    }
}

fn draw_grid(canvas: &mut Canvas, axes: &ChartAxes) {
    canvas.fill(
        [DVec2::ZERO, DVec2::X, DVec2::ONE, DVec2::Y].map(|corner| PLOT_ORIGIN + PLOT_SIZE * corner),
        SKY,
    );
    for eighth in 0..=8 {
        let (offset_deg, name) = (45.0 * eighth as f64, (eighth + axes.left_deg as usize / 45) % 8);
        let foot = axes.pixel(offset_deg, axes.bottom_deg) + 0.5 * DVec2::X;
        canvas.line([foot, foot - PLOT_SIZE * DVec2::Y], 1.0, GRID_LINE);
        let point = ["N", "NE", "E", "SE", "S", "SW", "W", "NW"][name];
        canvas.text(point, foot + 20.0 * DVec2::Y, 18.0, Align::Centre, INK);
        canvas.text(&format!("{}°", 45 * name), foot + 44.0 * DVec2::Y, 15.0, Align::Centre, MUTED_TEXT);
    }
    let step = if axes.top_deg - axes.bottom_deg > 40.0 { 10 } else { 5 };
    for elevation in (axes.bottom_deg as i32..=axes.top_deg as i32).filter(|elevation| elevation % step == 0)
    {
        let left = axes.pixel(0.0, elevation.into()).round() + 0.5 * DVec2::Y;
        canvas.line([left, left + PLOT_SIZE * DVec2::X], 1.0, GRID_LINE);
        canvas.text(&format!("{elevation}°"), left - 10.0 * DVec2::X, 17.0, Align::Right, INK);
    }
}

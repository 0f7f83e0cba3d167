//! A downsampled copy of a map, and the chart that is drawn from it.

use std::fmt;
use std::io::{self, Write};

use glam::{DMat2, DVec2, USizeVec2};

use crate::geo::{North, cell_size_m};
use crate::output::{
    Align, Canvas, INK, OutputRaster, draw_north_arrow, draw_scale_bar, round_down_to_nice, white_background,
    write_chart,
};
use crate::source::{Field, Rect};

/// The length in pixels of the longer side of the map in a chart.
const MAP_SIDE: usize = 1200;
const MARGIN: DVec2 = DVec2::new(32.0, 92.0);
const LEGEND_WIDTH: f64 = 130.0;
const MIN_PLOT_SIZE: DVec2 = DVec2::new(640.0, 320.0);
const NO_DATA: [u8; 3] = [228, 230, 233];
/// The colour of captions and minor labels, in all charts.
pub(super) const MUTED_TEXT: [u8; 3] = [110, 116, 126];

/// How a chart combines, colours and labels a map's bands.
#[derive(Clone)]
pub(super) struct ChartLegend {
    title: &'static str,
    caption: String,
    /// The chart shows the sum of every `stride`th band, times `weight`.
    stride: usize,
    weight: f32,
    /// The range of the colour scale. If `None`, it is the range of the values.
    range: Option<[f64; 2]>,
    colors: colorous::Gradient,
}

impl ChartLegend {
    pub fn of_share(title: &'static str, caption: String, bands: usize) -> Self {
        Self {
            title,
            caption,
            stride: 1,
            weight: (bands as f32).recip(),
            range: Some([0.0, 1.0]),
            colors: colorous::CIVIDIS,
        }
    }

    pub fn of_sum(title: &'static str, caption: String, stride: usize) -> Self {
        Self { title, caption, stride, weight: 1.0, range: None, colors: colorous::INFERNO }
    }

    pub fn of_mean(title: &'static str, caption: String, bands: usize) -> Self {
        Self { range: None, colors: colorous::VIRIDIS, ..Self::of_share(title, caption, bands) }
    }

    /// Returns the colour scale for these values.
    pub fn scale_for(&self, values: &[f64]) -> ColorScale {
        let (ticks, decimals) = ticks_over(self.range.unwrap_or_else(|| range_of(values)));
        let labels = ticks.iter().map(|tick| format!("{tick:.decimals$}")).collect();
        ColorScale {
            title: self.title,
            caption: self.caption.clone(),
            labels,
            range: [ticks[0], ticks[ticks.len() - 1]],
            colors: self.colors,
        }
    }
}

/// The colours of a map's values, and the text of their legend.
pub(crate) struct ColorScale {
    pub title: &'static str,
    pub caption: String,
    /// Evenly spaced values, from the lowest to the highest.
    pub labels: Vec<String>,
    range: [f64; 2],
    colors: colorous::Gradient,
}

impl ColorScale {
    /// `share` is 0 at the low end of the scale, and 1 at the high end.
    pub fn color_at(&self, share: f64) -> [u8; 3] {
        self.colors.eval_continuous(share).into_array()
    }

    pub fn color_of(&self, value: f64) -> Option<[u8; 3]> {
        (!value.is_nan()).then(|| self.color_at((value - self.range[0]) / (self.range[1] - self.range[0])))
    }
}

/// A downsampled copy of a map that was written, from which a chart can be drawn.
#[doc(alias = "thumbnail")]
#[doc(alias = "quicklook")]
pub struct Overview {
    legend: ChartLegend,
    samples: Rect,
    basis: DMat2,
    /// The size of a bin, in samples.
    bin: USizeVec2,
    bins: USizeVec2,
    /// For each bin, the sum of its values and the number of its samples that have data.
    sums: Vec<(f64, u32)>,
}

impl Overview {
    pub(super) fn new(raster: &OutputRaster<'_>, legend: ChartLegend) -> Self {
        let (samples, size) = (raster.samples, raster.samples.size());
        let bin = size.map(|samples| samples.div_ceil(MAP_SIDE));
        let (bins, basis) = ((size + bin - 1) / bin, raster.grid.basis(samples.centre(), North::True));
        Self { legend, samples, basis, bin, bins, sums: vec![(0.0, 0); bins.element_product()] }
    }

    pub(super) fn add(&mut self, band: usize, tile: &Field) {
        let (first, size) = ((tile.rect.first - self.samples.first).as_usizevec2(), tile.rect.size());
        let columns: Vec<_> = (first.x..first.x + size.x).map(|x| x / self.bin.x).collect();
        for (y, row) in
            (first.y..).zip(tile.values.chunks(size.x)).filter(|_| band.is_multiple_of(self.legend.stride))
        {
            let sums = &mut self.sums[y / self.bin.y * self.bins.x..];
            for (&column, &value) in columns.iter().zip(row).filter(|(_, value)| !value.is_nan()) {
                sums[column].0 += f64::from(value * self.legend.weight);
                sums[column].1 += u32::from(band == 0);
            }
        }
    }

    /// Writes a PNG of the map in colour, with a legend, a scale bar and a north arrow. For a map of several
    /// bands, it shows the sum of the hours or the energy, or the mean of the shadows or the beam factors.
    pub fn write_chart(&self, writer: impl Write) -> io::Result<()> {
        let values: Vec<_> = self.sums.iter().map(|&(sum, count)| sum / f64::from(count)).collect();
        let scale = self.legend.scale_for(&values);

        // A grid whose rows run northward is flipped, so that the map is not a mirror image.
        let (size_m, is_mirrored) =
            (self.samples.size().as_dvec2() * cell_size_m(self.basis), self.basis.determinant() > 0.0);
        let pixels_per_m = MAP_SIDE as f64 / size_m.max_element();
        let size = (size_m * pixels_per_m).round().max(DVec2::ONE);
        let plot_size = size.max(MIN_PLOT_SIZE);
        let canvas_size = (plot_size + MARGIN + DVec2::new(LEGEND_WIDTH, 64.0)).as_uvec2();
        let mut canvas = Canvas::new(canvas_size, &[]);
        let mut background = white_background(&canvas);
        let mut set_pixel = |x: usize, y: usize, color| background[y * canvas_size.x as usize + x] = color;
        for pixel in (Rect { first: glam::I64Vec2::ZERO, end: size.as_i64vec2() }).points() {
            let share = (pixel.as_dvec2() + 0.5) / size;
            let share = if is_mirrored { share.with_y(1.0 - share.y) } else { share };
            let value = self.value_at(&values, share * self.samples.size().as_dvec2() / self.bin.as_dvec2());
            let at = (MARGIN + pixel.as_dvec2()).as_usizevec2();
            set_pixel(at.x, at.y, scale.color_of(value).unwrap_or(NO_DATA));
        }

        canvas.text(scale.title, DVec2::new(MARGIN.x, 34.0), 26.0, Align::Left, INK);
        canvas.text(&scale.caption, DVec2::new(MARGIN.x, 66.0), 17.0, Align::Left, MUTED_TEXT);
        let (bar, height) = (MARGIN + DVec2::new(plot_size.x + 24.0, 0.0), plot_size.y.min(520.0) - 100.0);
        for (x, y) in (0..24).flat_map(|x| (0..=height as usize).map(move |y| (x, y))) {
            set_pixel(bar.x as usize + x, bar.y as usize + y, scale.color_at(1.0 - y as f64 / height));
        }
        for (n, label) in scale.labels.iter().rev().enumerate() {
            let at =
                bar + DVec2::new(24.0, (height * n as f64 / (scale.labels.len() - 1) as f64).round() + 0.5);
            canvas.line([at, at + 5.0 * DVec2::X], 1.0, INK);
            canvas.text(label, at + 10.0 * DVec2::X, 17.0, Align::Left, INK);
        }
        let north = self.basis.y_axis
            * cell_size_m(self.basis)
            * DVec2::new(1.0, if is_mirrored { -1.0 } else { 1.0 });
        draw_north_arrow(&mut canvas, bar + DVec2::new(34.0, height + 74.0), north.normalize(), 1.0, INK);
        draw_scale_bar(&mut canvas, MARGIN + DVec2::new(0.0, size.y + 30.0), pixels_per_m, 1.0, INK);
        write_chart(&canvas, background, writer)
    }

    /// Interpolates bilinearly between bins. Next to a bin with no data, it returns the nearest bin's value.
    fn value_at(&self, values: &[f64], point: DVec2) -> f64 {
        let bin =
            |at: DVec2| values[at.as_usizevec2().min(self.bins - 1).dot(USizeVec2::new(1, self.bins.x))];
        let (first, within) = ((point - 0.5).floor(), (point - 0.5).rem_euclid(DVec2::ONE));
        let corners = [DVec2::ZERO, DVec2::X, DVec2::Y, DVec2::ONE];
        let mixed: f64 = corners
            .iter()
            .map(|&step| bin(first + step) * (1.0 - step - within).abs().element_product())
            .sum();
        if mixed.is_nan() { bin(point) } else { mixed }
    }
}

fn range_of(values: &[f64]) -> [f64; 2] {
    match [f64::min, f64::max].map(|pick| values.iter().copied().fold(f64::NAN, pick)) {
        [low, high] if high - low > 1e-3 => [low, high],
        [_, high] if high > 1e-3 => [0.0, high],
        _ => [0.0, 1.0],
    }
}

/// Returns round tick values that span a range, and the number of decimals needed to tell them apart.
fn ticks_over([low, high]: [f64; 2]) -> (Vec<f64>, usize) {
    let step = round_down_to_nice((high - low) / 4.5);
    let ticks = (low / step + 1e-3).floor() as i64..=(high / step - 1e-3).ceil() as i64;
    (ticks.map(|tick| tick as f64 * step).collect(), -step.log10().floor() as usize)
}

impl fmt::Debug for Overview {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Overview").field("title", &self.legend.title).finish_non_exhaustive()
    }
}

//! A planned sunlight map, and its outputs: values in memory, GeoTIFF, NetCDF, PNG and sums over zones.

use std::fmt;
use std::io::{Seek, Write};

use glam::{DAffine2, DVec2, I64Vec2};

use super::ground::Ground;
use super::job::MapJob;
use super::notices::{data_extent_notice, surround_step_notice};
use super::overview::Overview;
use super::plan::{MAX_BANDS, MapPlan};
use super::zones::ZoneAccumulator;
use crate::geo::Definition;
use crate::monitor::{Progress, begin_call, reporter};
use crate::output::{OutputRaster, Sink, write_geotiff, write_grey_png, write_netcdf};
use crate::source::Rect;
use crate::terrain::Crop;
use crate::{Error, Measure, Part, Result, Site, ZonalSums, Zones};

/// The limit on values in all bands together, which is 4 TiB before compression.
const MAX_VALUES: u128 = 1 << 40;

/// A raster of one or more bands on a terrain's own grid. Values are NaN where the terrain has no data or is
/// clipped.
///
/// The values are computed when they are written or fetched, in chunks that fit the terrain's memory budget.
/// Each such method calls `on_progress` with the fraction done, from 0 to 1.
#[doc(alias = "raster")]
pub struct Map {
    site: Site,
    ground: Ground,
    crop: Crop,
    plan: MapPlan,
}

impl Site {
    /// Plans a map of `part`. The whole terrain casts shadows onto the part, so neighbouring parts join
    /// without a seam.
    pub fn map(&self, measure: &Measure, part: &Part) -> Result<Map> {
        begin_call()?;
        self.validate()?;
        if self.min_distance_m > 0.0 {
            return Err(Error::Invalid(
                "a least distance is for the horizon of one point, not for maps".to_owned(),
            ));
        }
        let crop = part.of(self.terrain.pyramid().grid())?;
        let mut plan = self.plan(measure)?;
        let (bands, size) = (plan.contents.band_names.len(), crop.samples.size());
        if bands > MAX_BANDS || bands as u128 * crop.samples.len() as u128 > MAX_VALUES {
            return Err(Error::TooLarge(format!(
                "{bands} bands of {} x {} are past the limit of {MAX_BANDS} bands and {MAX_VALUES} values",
                size.x, size.y
            )));
        }
        let trimmed = format!(
            "the window runs past the terrain's edge, so the map has {} x {} samples",
            size.x, size.y
        );
        plan.notices.extend(crop.is_trimmed.then_some(trimmed));
        if !matches!(measure, Measure::Viewshed(_)) {
            plan.notices.extend(data_extent_notice(self, crop.samples.centre(), "the map's centre"));
        }
        let ground = Ground::of(self)?;
        plan.notices.extend(surround_step_notice(self)?);
        Ok(Map { site: self.clone(), ground, crop, plan })
    }
}

impl Map {
    /// Returns the map's first column and row on the terrain, followed by its width and height in samples.
    pub fn window(&self) -> [i64; 4] {
        let samples = self.crop.samples;
        [samples.first.x, samples.first.y, samples.end.x - samples.first.x, samples.end.y - samples.first.y]
    }

    /// Returns where the map lies, as a GDAL geotransform: `[x, x per column, x per row, y, y per column,
    /// y per row]`. As in the map's GeoTIFF, each sample is at the centre of a pixel, and `x` and `y` are
    /// the outer corner of the first pixel.
    pub fn geotransform(&self) -> [f64; 6] {
        let corner = self.crop.samples.first.as_dvec2() - DVec2::splat(0.5);
        let to_xy = self.site.terrain.pyramid().grid().transform() * DAffine2::from_translation(corner);
        let [per_column, per_row, first] = to_xy.to_cols_array_2d();
        [first[0], per_column[0], per_row[0], first[1], per_column[1], per_row[1]]
    }

    /// Returns the CRS of the [geotransform](Self::geotransform), as text that GDAL and
    /// [`Layout::with_crs`](crate::Layout::with_crs) read. It is `None` if the terrain has none.
    pub fn crs(&self) -> Option<String> {
        self.site
            .terrain
            .pyramid()
            .grid()
            .stated_crs()
            .map(Definition::to_text)
            .filter(|text| !text.is_empty())
    }

    /// Returns the name of each band, such as its time.
    pub fn bands(&self) -> impl ExactSizeIterator<Item = &str> {
        self.plan.contents.band_names.iter().map(String::as_str)
    }

    /// Returns one-line notices for the user, such as how far the data reaches.
    pub fn notices(&self) -> impl Iterator<Item = String> {
        self.plan.notices.iter().cloned()
    }

    /// Computes each band's values in row-major order. They are all held in memory, regardless of the budget.
    /// [`window`](Self::window) gives their columns and rows, and [`geotransform`](Self::geotransform) their
    /// place.
    pub fn values(&self, on_progress: impl FnMut(f64)) -> Result<Vec<Vec<f32>>> {
        let samples = self.crop.samples;
        let mut bands = self.bands().map(|_| zeros(samples.len())).collect::<Result<Vec<_>>>()?;
        self.fill(
            samples,
            &mut Vec::from_iter(bands.iter_mut().map(Vec::as_mut_slice)),
            &mut reporter(on_progress),
        )?;
        Ok(bands)
    }

    /// Computes a window of the map, given as by [`window`](Self::window), as one array of all its bands.
    pub(crate) fn values_in(&self, [column, row, columns, rows]: [i64; 4]) -> Result<Vec<f32>> {
        let first = I64Vec2::new(column, row);
        let samples = Rect { first, end: first.saturating_add(I64Vec2::new(columns, rows)) };
        if samples.overlap(self.crop.samples) != Some(samples) {
            return Err(Error::Invalid("the window is not within the map".to_owned()));
        }
        let mut values = zeros(self.bands().len() * samples.len())?;
        self.fill(samples, &mut Vec::from_iter(values.chunks_mut(samples.len())), &mut reporter(|_| {}))?;
        Ok(values)
    }

    fn fill(&self, samples: Rect, bands: &mut [&mut [f32]], on_progress: Progress<'_>) -> Result<()> {
        let sink: Sink<'_> = &mut |tiles| {
            for (band, tile) in tiles {
                let rows = samples.rows_of(tile.rect).zip(tile.values.chunks(tile.rect.size().x));
                rows.for_each(|(place, row)| bands[*band][place].copy_from_slice(row));
            }
            Ok(())
        };
        MapJob { samples, ..self.job() }.run(sink, on_progress)
    }

    /// Writes a tiled, compressed float32 GeoTIFF in the terrain's CRS. It is a BigTIFF if it might be too
    /// large for a classic TIFF.
    pub fn write_geotiff(
        &self,
        mut writer: impl Write + Seek,
        on_progress: impl FnMut(f64),
    ) -> Result<Overview> {
        write_geotiff(&self.raster(), &mut writer, |sink| self.compute_into(sink, &mut reporter(on_progress)))
    }

    /// Writes uncompressed NetCDF with the CF conventions. Each quantity is a variable with the dimensions
    /// `y` and `x`, and first `time` if it has periods. It fails for a rotated grid.
    pub fn write_netcdf(
        &self,
        mut writer: impl Write + Seek,
        on_progress: impl FnMut(f64),
    ) -> Result<Overview> {
        write_netcdf(&self.raster(), &mut writer, |sink| self.compute_into(sink, &mut reporter(on_progress)))
    }

    /// Sums each band over each of `zones`. Only the samples within them are computed.
    pub fn sum_over(&self, zones: &Zones, on_progress: impl FnMut(f64)) -> Result<ZonalSums> {
        let placed = zones.place(self.site.terrain.pyramid().grid(), self.crop.samples)?;
        let mut sums = ZoneAccumulator::new(zones, &placed, &self.ground, self.bands().len())?;
        let sink: Sink<'_> = &mut |tiles| tiles.iter().try_for_each(|(band, tile)| sums.add(*band, tile));
        MapJob { zones: Some(&placed), samples: placed.samples, ..self.job() }
            .run(sink, &mut reporter(on_progress))?;
        Ok(sums.finish())
    }

    /// Computes the first band, and returns it in colour as imagery for the terrain.
    #[cfg(feature = "viewer")]
    pub(crate) fn to_imagery(&self) -> Result<(crate::Overlay, super::ColorScale)> {
        let values = Vec::from_iter(self.values(|_| {})?.swap_remove(0).into_iter().map(f64::from));
        let (scale, samples) = (self.plan.legend.scale_for(&values), self.crop.samples);
        let pixels =
            values.iter().flat_map(|&value| scale.color_of(value).map_or([0; 4], |[r, g, b]| [r, g, b, 255]));
        let grid =
            self.site.terrain.pyramid().grid().window(samples.first.as_dvec2(), samples.size().as_uvec2());
        let layout = crate::Layout::of(grid);
        Ok((
            crate::Overlay::from_rgba(&Vec::from_iter(pixels), samples.size().x as u32, Some(&layout))?,
            scale,
        ))
    }

    /// Writes a one-band map as a linear 16-bit grey PNG. White is 1, the span's length for sun hours, or the
    /// number of eyes for a viewshed. Samples with no data are black. It fails for energy and the beam
    /// factor, which have no fixed range.
    pub fn write_png(&self, writer: impl Write, on_progress: impl FnMut(f64)) -> Result<Overview> {
        if let bands @ 2.. = self.bands().len() {
            return Err(Error::Invalid(format!(
                "a PNG holds one band, and this map has {bands}: write a .tif"
            )));
        }
        let unbounded =
            "a grey PNG needs a fixed range, and this map has none: write a .tif, and --chart for a picture";
        let white = self.plan.max_value.ok_or_else(|| Error::Invalid(unbounded.to_owned()))?;
        write_grey_png(&self.raster(), white, writer, |sink| {
            self.compute_into(sink, &mut reporter(on_progress))
        })
    }

    fn job(&self) -> MapJob<'_> {
        MapJob {
            site: &self.site,
            ground: &self.ground,
            crop: &self.crop,
            samples: self.crop.samples,
            work: &self.plan.work,
            zones: None,
        }
    }

    pub(crate) fn raster(&self) -> OutputRaster<'_> {
        let grid = self.site.terrain.pyramid().grid();
        OutputRaster {
            grid,
            samples: self.crop.samples,
            tile_side: self.job().tile_side(),
            contents: &self.plan.contents,
        }
    }

    /// Computes the map into `sink`, and builds its overview along the way.
    fn compute_into(&self, sink: Sink<'_>, on_progress: Progress<'_>) -> Result<Overview> {
        let mut overview = Overview::new(&self.raster(), self.plan.legend.clone());
        self.job().run(
            &mut |tiles| {
                tiles.iter().for_each(|(band, tile)| overview.add(*band, tile));
                sink(tiles)
            },
            on_progress,
        )?;
        Ok(overview)
    }
}

fn zeros(count: usize) -> Result<Vec<f32>> {
    bytemuck::try_zeroed_vec(count).map_err(|()| Error::TooLarge("the map does not fit in memory".to_owned()))
}

impl fmt::Debug for Map {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Map")
            .field("window", &self.window())
            .field("bands", &self.bands().len())
            .finish_non_exhaustive()
    }
}

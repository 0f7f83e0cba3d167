//! A map that was checked and planned, and the forms that it can be had in.

use std::fmt;
use std::io::{Seek, Write};

use super::ground::{Ground, reach_notice, step_notice};
use super::overview::Overview;
use super::plan::{MOST_BANDS, MapPlan};
use super::survey::Survey;
use crate::output::{OutputRaster, Sink, write_geotiff, write_grey_png};
use crate::terrain::Cutout;
use crate::{Error, Measure, Part, Result, Site};

/// Of all bands together: 4 TiB before they are compressed.
const MOST_VALUES: u128 = 1 << 40;

/// Values on a terrain's own grid, in one or more bands. They are NaN where it has no data or is clipped.
///
/// They are computed as they are written or fetched, part by part within the terrain's budget of memory.
/// `on_progress` then hears the share done, from 0 to 1.
pub struct Map {
    site: Site,
    ground: Ground,
    cutout: Cutout,
    plan: MapPlan,
}

impl Site {
    /// Plans a map of `part`. All of the terrain casts onto it, so parts join without a seam.
    pub fn map(&self, measure: &Measure, part: &Part) -> Result<Map> {
        self.validate()?;
        if self.min_distance_m > 0.0 {
            return Err(Error::Invalid(
                "a least distance is for the horizon of one point, not for maps".to_owned(),
            ));
        }
        let cutout = part.of(self.terrain.pyramid().grid())?;
        let mut plan = self.plan(measure)?;
        let (bands, size) = (plan.bands.len(), cutout.samples.size());
        if bands > MOST_BANDS || bands as u128 * cutout.samples.len() as u128 > MOST_VALUES {
            return Err(Error::TooLarge(format!(
                "{bands} bands of {} x {} are past the limit of {MOST_BANDS} bands and {MOST_VALUES} values",
                size.x, size.y
            )));
        }
        let trimmed = format!(
            "the window runs past the terrain's edge, so the map has {} x {} samples",
            size.x, size.y
        );
        plan.notices.extend(cutout.is_trimmed.then_some(trimmed));
        plan.notices.extend(reach_notice(self, cutout.samples.centre(), "the map's centre"));
        let ground = Ground::of(self)?;
        plan.notices.extend(step_notice(self)?);
        Ok(Map { site: self.clone(), ground, cutout, plan })
    }
}

impl Map {
    /// Its first column and row on the terrain, and how many it has of each.
    pub fn window(&self) -> [i64; 4] {
        let samples = self.cutout.samples;
        [samples.first.x, samples.first.y, samples.end.x - samples.first.x, samples.end.y - samples.first.y]
    }

    /// Each band's name, such as its time.
    pub fn bands(&self) -> impl ExactSizeIterator<Item = &str> {
        self.plan.bands.iter().map(|band| &*band.name)
    }

    /// What its reader should know, a line each, such as how far the data reaches.
    pub fn notices(&self) -> impl Iterator<Item = String> {
        self.plan.notices.iter().cloned()
    }

    /// Each band's values in reading order. They are held in memory, whatever the budget.
    pub fn values(&self, mut on_progress: impl FnMut(f64)) -> Result<Vec<Vec<f32>>> {
        let samples = self.cutout.samples;
        let blank = self.bands().map(|_| bytemuck::try_zeroed_vec(samples.len())).collect::<Result<_, _>>();
        let mut bands: Vec<Vec<f32>> =
            blank.map_err(|()| Error::TooLarge("the map does not fit in memory".to_owned()))?;
        self.survey().run(
            &mut |tiles| {
                for (band, tile) in tiles {
                    let rows = samples.rows_of(tile.rect).zip(tile.values.chunks(tile.rect.size().x));
                    rows.for_each(|(place, row)| bands[*band][place].copy_from_slice(row));
                }
                Ok(())
            },
            &mut on_progress,
        )?;
        Ok(bands)
    }

    /// Writes a tiled and compressed float32 GeoTIFF in the terrain's CRS, which is a BigTIFF if it may have to be.
    pub fn write_geotiff(
        &self,
        writer: impl Write + Seek,
        mut on_progress: impl FnMut(f64),
    ) -> Result<Overview> {
        write_geotiff(&self.raster(), writer, |sink| self.fill(sink, &mut on_progress))
    }

    /// Writes a map of one band as linear 16-bit grey. White is 1, or for sun hours the span's length. No data is black.
    pub fn write_png(&self, writer: impl Write, mut on_progress: impl FnMut(f64)) -> Result<Overview> {
        if let bands @ 2.. = self.bands().len() {
            return Err(Error::Invalid(format!(
                "a PNG holds one band, and this map has {bands}: write a .tif"
            )));
        }
        write_grey_png(&self.raster(), self.plan.greatest, writer, |sink| self.fill(sink, &mut on_progress))
    }

    fn survey(&self) -> Survey<'_> {
        Survey { site: &self.site, ground: &self.ground, cutout: &self.cutout, work: &self.plan.work }
    }

    fn raster(&self) -> OutputRaster<'_> {
        let grid = self.site.terrain.pyramid().grid();
        OutputRaster {
            grid,
            samples: self.cutout.samples,
            tile_side: self.survey().tile_side(),
            bands: &self.plan.bands,
        }
    }

    fn fill(&self, sink: Sink<'_>, on_progress: &mut dyn FnMut(f64)) -> Result<Overview> {
        let mut overview = Overview::new(&self.raster(), self.plan.legend.clone());
        self.survey().run(
            &mut |tiles| {
                tiles.iter().for_each(|(band, tile)| overview.add(*band, tile));
                sink(tiles)
            },
            on_progress,
        )?;
        Ok(overview)
    }
}

impl fmt::Debug for Map {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Map")
            .field("window", &self.window())
            .field("bands", &self.bands().len())
            .finish_non_exhaustive()
    }
}

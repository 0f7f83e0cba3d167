//! Computes a map in square chunks that fit the memory budget, and passes each chunk to the output as tiles.

use glam::DVec2;

use super::chunk::Chunk;
use super::energy::{ENERGY_BYTES, EnergyWork};
use super::ground::Ground;
use super::hours::{MAX_DIRECTIONS, SunPath, hour_bands};
use super::rays::{MapTracer, RAY_BYTES};
use super::schedule::Period;
use super::sky_view::sky_view_of_chunk;
use super::sweep::BLOCK_SIDE;
use super::viewshed::{SIGHT_BYTES, ViewshedWork};
use super::zones::PlacedZones;
use crate::budget::share;
use crate::frame::SpareTracer;
use crate::monitor::Progress;
use crate::output::Sink;
use crate::source::{Field, Rect};
use crate::terrain::Crop;
use crate::{Orientation, Result, Site, Sun};

const TILE_SIDE: usize = 256;
/// The largest side of a traced chunk. It gives enough rays to saturate any device, and a larger chunk would
/// only need more tiles at once.
const MAX_TRACED_SIDE: usize = 1024;

/// What a map computes, and by which method. `has_times` adds the bands of first and last light.
pub(super) enum MapWork {
    Shadows(Vec<Sun>),
    TracedHours { periods: Vec<Period>, has_times: bool },
    SweptHours { sun_paths: Vec<SunPath>, place_deg: DVec2, has_times: bool },
    SkyView { azimuths: u32, is_on_slope: bool },
    Energy(Box<EnergyWork>),
    Viewshed(ViewshedWork),
}

impl MapWork {
    fn is_traced(&self) -> bool {
        match self {
            Self::Shadows(_) | Self::TracedHours { .. } | Self::Viewshed(_) => true,
            Self::SweptHours { .. } | Self::SkyView { .. } => false,
            Self::Energy(work) => work.is_traced,
        }
    }
}

/// The inputs for computing one map.
pub(super) struct MapJob<'a> {
    pub site: &'a Site,
    pub ground: &'a Ground,
    pub crop: &'a Crop,
    /// The samples of the crop to compute.
    pub samples: Rect,
    pub work: &'a MapWork,
    /// If there are zones, only their samples are computed, and chunks with none are not output.
    pub zones: Option<&'a PlacedZones>,
}

impl MapJob<'_> {
    /// Returns the side of the largest chunk that fits the budget, which is a power of two.
    fn chunk_side(&self) -> usize {
        let scratch_bytes = 16 + 8 * rayon::current_num_threads();
        let horizon_bytes = size_of::<i16>() * MAX_DIRECTIONS + scratch_bytes;
        let (share, bytes) = match self.work {
            MapWork::Shadows(_) | MapWork::TracedHours { .. } => (share::RAYS, RAY_BYTES),
            MapWork::SweptHours { .. } => (share::HORIZONS, horizon_bytes),
            MapWork::SkyView { is_on_slope, .. } => {
                (share::HORIZONS, scratch_bytes + 32 * usize::from(*is_on_slope))
            }
            MapWork::Energy(work) if work.is_traced => (share::RAYS, RAY_BYTES + ENERGY_BYTES),
            // Only the receivers are held for the whole chunk.
            MapWork::Energy(_) => (share::HORIZONS, horizon_bytes + ENERGY_BYTES / 4),
            MapWork::Viewshed(_) => (share::RAYS, RAY_BYTES + SIGHT_BYTES),
        };
        let side =
            self.ground.pager.budget().capacity_for(share, bytes).isqrt().min(self.ground.max_chunk_side());
        1 << side.clamp(32, BLOCK_SIDE).ilog2()
    }

    pub fn tile_side(&self) -> usize {
        self.chunk_side().min(TILE_SIDE)
    }

    pub fn run(&self, sink: Sink<'_>, on_map_progress: Progress<'_>) -> Result<()> {
        let (all, offset, tile_side) = (self.samples, self.ground.offset, self.tile_side());
        let is_traced = self.work.is_traced() || self.ground.objects.is_some();
        // Horizons take the share of the budget that an atlas would.
        self.site.spare_tracer.iter().filter(|_| !self.work.is_traced()).for_each(SpareTracer::clear);
        let mut scenes = Vec::from_iter(is_traced.then_some((self.site, self.ground)));
        if let MapWork::Energy(work) = self.work {
            scenes.extend(work.treeless.iter().map(|(site, ground)| (site, ground)));
        }
        let mut tracers = scenes
            .into_iter()
            .map(|(site, ground)| MapTracer::new(site, ground))
            .collect::<Result<Vec<_>>>()?;
        let side = self.chunk_side().min(if is_traced { MAX_TRACED_SIDE } else { BLOCK_SIDE });
        let mut done = 0;
        on_map_progress(0.0)?;
        for chunk in all.cut_from(all.first, side) {
            let mut mask = self.crop.mask(chunk);
            if let Some(zones) = self.zones {
                let unclipped = std::mem::replace(&mut mask, vec![false; chunk.len()]);
                zones.members(chunk).into_iter().for_each(|(_, at)| mask[at] = unclipped[at]);
            }
            if mask.contains(&true) {
                let heights = self.site.terrain.pyramid().read(0, chunk)?;
                mask.iter_mut().zip(heights.values).for_each(|(mask, height)| *mask &= !height.is_nan());
            }
            let mut deliver = |mask: &[bool], bands: Vec<(usize, Field)>| {
                let mut tiles = Vec::new();
                for (band, mut field) in bands {
                    field.rect = field.rect.moved(-offset);
                    for (values, row) in
                        field.values.chunks_mut(field.rect.size().x).zip(chunk.rows_of(field.rect))
                    {
                        values.iter_mut().zip(&mask[row]).for_each(|(value, &is_wanted)| {
                            *value = if is_wanted { *value } else { f32::NAN }
                        });
                    }
                    tiles.extend(
                        field.rect.cut_from(all.first, tile_side).map(|tile| (band, field.cut(tile))),
                    );
                }
                sink(&tiles)
            };
            let on_progress =
                &mut |share| on_map_progress((done as f64 + share * chunk.len() as f64) / all.len() as f64);
            if self.zones.is_none() || mask.contains(&true) {
                self.compute(
                    Chunk::new(chunk.moved(offset), mask, tile_side, &mut deliver, on_progress),
                    &mut tracers,
                )?;
            }
            done += chunk.len();
        }
        Ok(())
    }

    fn compute(&self, mut chunk: Chunk<'_>, tracers: &mut [MapTracer<'_>]) -> Result<()> {
        let (site, ground, samples) = (self.site, self.ground, chunk.samples);
        match self.work {
            MapWork::Shadows(suns) => {
                tracers[0].visibility(samples, &chunk.mask.clone(), suns, &mut |band, visibility| {
                    chunk.deliver([(band, visibility)])?;
                    chunk.report((band + 1) as f64 / suns.len() as f64)
                })
            }
            MapWork::TracedHours { periods, has_times } => {
                trace_hours(chunk, &mut tracers[0], periods, *has_times)
            }
            MapWork::SweptHours { sun_paths, place_deg, has_times } => chunk.sweep_periods(
                (site, ground),
                tracers.first_mut(),
                (sun_paths, *place_deg),
                if *has_times { 3 } else { 1 },
                &|horizons, square, periods| horizons.sun_hours(square, &sun_paths[periods], *has_times),
            ),
            MapWork::SkyView { azimuths, is_on_slope } => {
                let normals = is_on_slope
                    .then(|| Orientation::Slope.normals(ground, samples, site.north))
                    .transpose()?;
                let receivers = (ground, site.above_m, site.north);
                let field = sky_view_of_chunk(
                    &mut chunk,
                    receivers,
                    tracers.first_mut(),
                    *azimuths,
                    normals.as_deref(),
                )?;
                chunk.deliver([(0, field)])
            }
            MapWork::Energy(work) if work.is_traced => work.trace(chunk, site, ground, tracers),
            MapWork::Energy(work) => work.sweep(chunk, site, ground, tracers.first_mut()),
            MapWork::Viewshed(work) => work.trace(chunk, site, ground, &mut tracers[0]),
        }
    }
}

fn trace_hours(
    mut chunk: Chunk<'_>,
    tracer: &mut MapTracer<'_>,
    periods: &[Period],
    has_times: bool,
) -> Result<()> {
    let (samples, mask, bands_per_period) =
        (chunk.samples, chunk.mask.clone(), if has_times { 3 } else { 1 });
    for (index, period) in periods.iter().enumerate() {
        let on_progress = &mut |share| chunk.report((index as f64 + share) / periods.len() as f64);
        let totals = tracer.hours(samples, &mask, &period.steps, on_progress)?;
        on_progress(1.0)?;
        chunk.deliver((bands_per_period * index..).zip(hour_bands(samples, totals, has_times)))?;
    }
    Ok(())
}

//! Computes a map in square chunks that fit the memory budget, and passes each chunk to the output as tiles.

use glam::{DVec2, I64Vec2};
use rayon::prelude::*;

use super::ground::Ground;
use super::hours::{HorizonMap, MAX_DIRECTIONS, SunPath};
use super::rays::{MapTracer, RAY_BYTES};
use super::schedule::Period;
use super::sky_view::sky_view;
use super::sweep::{BLOCK_SIDE, Sweep};
use crate::budget::share;
use crate::monitor::Progress;
use crate::output::Sink;
use crate::source::{Field, Rect};
use crate::terrain::Crop;
use crate::{Monitor, Result, Site, Sun};

const TILE_SIDE: usize = 256;
/// The largest side of a traced chunk. It gives enough rays to saturate any device, and a larger chunk would
/// only need more tiles at once.
const MAX_TRACED_SIDE: usize = 1024;
/// Summing this many steps takes about as long as sweeping their horizons. It weights the progress reports.
const STEPS_PER_SWEEP: f64 = 20_000.0;

/// What a map computes, and by which method. `has_times` adds the bands of first and last light.
pub(super) enum MapWork {
    Shadows(Vec<Sun>),
    TracedHours { periods: Vec<Period>, has_times: bool },
    SweptHours { sun_paths: Vec<SunPath>, place_deg: DVec2, has_times: bool },
    SkyView(u32),
}

/// The inputs for computing one map.
pub(super) struct MapJob<'a> {
    pub site: &'a Site,
    pub ground: &'a Ground,
    pub crop: &'a Crop,
    pub work: &'a MapWork,
}

/// Outputs finished bands of a chunk. It takes the chunk's mask and pairs of a band index and values, which
/// must cover whole tiles.
type BandSink<'a> = &'a mut dyn FnMut(&[bool], Vec<(usize, Field)>) -> Result<()>;

/// One chunk to compute.
struct Chunk<'a> {
    /// The chunk's samples, on the grid of the `Ground`.
    samples: Rect,
    /// Whether each sample has data and is not clipped.
    mask: Vec<bool>,
    deliver: BandSink<'a>,
    on_progress: Progress<'a>,
}

impl Chunk<'_> {
    fn deliver(&mut self, bands: impl IntoIterator<Item = (usize, Field)>) -> Result<()> {
        (self.deliver)(&self.mask, bands.into_iter().collect())
    }

    fn has_unmasked_in(&self, rect: Rect) -> bool {
        self.samples.rows_of(rect).any(|row| self.mask[row].contains(&true))
    }

    /// Splits the chunk at the borders of the sweep's blocks, and drops the pieces that are fully masked out.
    fn block_pieces(&self) -> Vec<Rect> {
        self.samples
            .cut_from(I64Vec2::ZERO, BLOCK_SIDE)
            .filter(|&piece| self.has_unmasked_in(piece))
            .collect()
    }
}

impl MapJob<'_> {
    /// Returns the side of the largest chunk that fits the budget, which is a power of two.
    fn chunk_side(&self) -> usize {
        let scratch_bytes = 16 + 8 * rayon::current_num_threads();
        let (share, bytes) = match self.work {
            MapWork::Shadows(_) | MapWork::TracedHours { .. } => (share::RAYS, RAY_BYTES),
            MapWork::SweptHours { .. } => {
                (share::HORIZONS, size_of::<i16>() * MAX_DIRECTIONS + scratch_bytes)
            }
            MapWork::SkyView(_) => (share::HORIZONS, scratch_bytes),
        };
        let side =
            self.ground.pager.budget().capacity_for(share, bytes).isqrt().min(self.ground.max_chunk_side());
        1 << side.clamp(32, BLOCK_SIDE).ilog2()
    }

    pub fn tile_side(&self) -> usize {
        self.chunk_side().min(TILE_SIDE)
    }

    pub fn run(&self, sink: Sink<'_>, on_map_progress: Progress<'_>) -> Result<()> {
        let (all, offset, tile_side) = (self.crop.samples, self.ground.offset, self.tile_side());
        let is_traced = matches!(self.work, MapWork::Shadows(_) | MapWork::TracedHours { .. })
            || self.ground.objects.is_some();
        let mut tracer = is_traced.then(|| MapTracer::new(self.site, self.ground)).transpose()?;
        let side = self.chunk_side().min(if is_traced { MAX_TRACED_SIDE } else { BLOCK_SIDE });
        let mut done = 0;
        on_map_progress(0.0)?;
        for chunk in all.cut_from(all.first, side) {
            let mut mask = self.crop.mask(chunk);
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
            self.compute(
                Chunk { samples: chunk.moved(offset), mask, deliver: &mut deliver, on_progress },
                tracer.as_mut(),
            )?;
            done += chunk.len();
        }
        Ok(())
    }

    fn compute(&self, chunk: Chunk<'_>, tracer: Option<&mut MapTracer<'_>>) -> Result<()> {
        match (self.work, tracer) {
            (MapWork::Shadows(suns), Some(tracer)) => {
                let Chunk { samples, mask, deliver, on_progress } = chunk;
                tracer.visibility(samples, &mask, suns, &mut |band, visibility| {
                    deliver(&mask, vec![(band, visibility)])
                        .and_then(|()| on_progress((band + 1) as f64 / suns.len() as f64))
                })
            }
            (MapWork::TracedHours { periods, has_times }, Some(tracer)) => {
                self.trace_hours(chunk, tracer, periods, *has_times)
            }
            (MapWork::SweptHours { sun_paths, place_deg, has_times }, tracer) => {
                self.sweep_hours(chunk, tracer, sun_paths, *place_deg, *has_times)
            }
            (MapWork::SkyView(azimuths), tracer) => self.sweep_sky_view(chunk, tracer, *azimuths),
            (_, None) => unreachable!("traced work has a tracer"),
        }
    }

    fn trace_hours(
        &self,
        mut chunk: Chunk<'_>,
        tracer: &mut MapTracer<'_>,
        periods: &[Period],
        has_times: bool,
    ) -> Result<()> {
        let (bands_per_period, rect) = (if has_times { 3 } else { 1 }, chunk.samples);
        for (index, period) in periods.iter().enumerate() {
            let on_progress = &mut |share| (chunk.on_progress)((index as f64 + share) / periods.len() as f64);
            let totals = tracer.hours(rect, &chunk.mask, &period.steps, on_progress)?;
            on_progress(1.0)?;
            let values = |kind: usize| totals.iter().map(|of_sample| of_sample[kind]).collect();
            chunk.deliver(
                (0..bands_per_period)
                    .map(|kind| (bands_per_period * index + kind, Field { rect, values: values(kind) })),
            )?;
        }
        Ok(())
    }

    fn sweep_hours(
        &self,
        mut chunk: Chunk<'_>,
        mut tracer: Option<&mut MapTracer<'_>>,
        sun_paths: &[SunPath],
        place_deg: DVec2,
        has_times: bool,
    ) -> Result<()> {
        let (block_pieces, bands_per_period, side) =
            (chunk.block_pieces(), if has_times { 3 } else { 1 }, self.tile_side());
        let sweep_share =
            1.0 / (1.0 + sun_paths.iter().map(SunPath::step_count).sum::<usize>() as f64 / STEPS_PER_SWEEP);
        let mut horizons = Vec::new();
        for (index, &piece) in block_pieces.iter().enumerate() {
            let on_progress = &mut |share| {
                (chunk.on_progress)(sweep_share * (index as f64 + share) / block_pieces.len() as f64)
            };
            horizons.push(HorizonMap::new(
                self.site,
                self.ground,
                tracer.as_deref_mut(),
                piece,
                (sun_paths, place_deg),
                on_progress,
            )?);
        }

        // The totals of each period are held three times: twice here, and once as output tiles.
        let batch_len = self
            .ground
            .pager
            .budget()
            .capacity_for(share::MAP_BANDS, 3 * side * side * size_of::<[f32; 3]>());
        let (mut done, monitor) = (0, Monitor::current());
        for tile in chunk.samples.cut_from(chunk.samples.first, side) {
            let squares_of = |piece| {
                Some(
                    HorizonMap::squares(piece, tile.overlap(piece.samples)?)
                        .map(move |square| (piece, square)),
                )
            };
            let squares: Vec<_> = horizons
                .iter()
                .filter_map(squares_of)
                .flatten()
                .filter(|(_, (rect, _))| chunk.has_unmasked_in(*rect))
                .collect();
            for (index, paths) in sun_paths.chunks(batch_len).enumerate() {
                let totals: Vec<_> = squares
                    .par_iter()
                    .map(|(piece, square)| {
                        monitor.check().map(|()| piece.sun_totals(*square, paths, has_times))
                    })
                    .collect::<Result<_>>()?;
                let band = |band: usize| {
                    let mut field = Field::filled(tile, 0.0);
                    for ((_, (rect, _)), totals) in squares.iter().zip(&totals) {
                        let indices = tile.rows_of(*rect).flatten();
                        indices
                            .zip(&totals[band / bands_per_period])
                            .for_each(|(at, total)| field.values[at] = total[band % bands_per_period]);
                    }
                    (bands_per_period * batch_len * index + band, field)
                };
                chunk.deliver((0..bands_per_period * paths.len()).map(band))?;
            }
            done += tile.len();
            (chunk.on_progress)(
                sweep_share + (1.0 - sweep_share) * done as f64 / chunk.samples.len() as f64,
            )?;
        }
        Ok(())
    }

    fn sweep_sky_view(
        &self,
        mut chunk: Chunk<'_>,
        mut tracer: Option<&mut MapTracer<'_>>,
        azimuths: u32,
    ) -> Result<()> {
        let (block_pieces, mut field) = (chunk.block_pieces(), Field::filled(chunk.samples, 0.0));
        for (index, &piece) in block_pieces.iter().enumerate() {
            let sweep = Sweep::new(self.ground, piece, self.site.above_m, self.site.north)?;
            let on_progress =
                &mut |share| (chunk.on_progress)((index as f64 + share) / block_pieces.len() as f64);
            field.combine(
                &sky_view(&sweep, tracer.as_deref_mut(), azimuths, self.site.north, on_progress)?,
                |_, value| value,
            );
        }
        chunk.deliver([(0, field)])
    }
}

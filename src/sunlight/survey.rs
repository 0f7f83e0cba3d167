//! Computes a map in square *parts* that fit the budget, and hands each on as tiles.

use glam::{DVec2, I64Vec2};
use rayon::prelude::*;

use super::ground::Ground;
use super::hours::{Horizons, MOST_DIRECTIONS, Passage};
use super::rays::{MapTracer, RAY_BYTES};
use super::schedule::Period;
use super::sky_view::sky_view;
use super::sweep::{BLOCK_SIDE, Sweep};
use crate::budget::share;
use crate::output::Sink;
use crate::source::{Field, Rect};
use crate::terrain::Cutout;
use crate::{Result, Site, Sun};

const TILE_SIDE: usize = 256;
/// Enough rays to fill any device. More would only need more tiles at once.
const MOST_TRACED_SIDE: usize = 1024;
/// This many steps take as long to add up as their horizons do to find.
const STEPS_PER_SWEEP: f64 = 20_000.0;

pub(super) enum Work {
    Shadows(Vec<Sun>),
    TracedHours { periods: Vec<Period>, has_times: bool },
    SweptHours { passages: Vec<Passage>, place_deg: DVec2, has_times: bool },
    SkyView(u32),
}

pub(super) struct Survey<'a> {
    pub site: &'a Site,
    pub ground: &'a Ground,
    pub cutout: &'a Cutout,
    pub work: &'a Work,
}

/// Takes which of a part's samples are wanted, and some of its bands over whole tiles.
type Deliver<'a> = &'a mut dyn FnMut(&[bool], Vec<(usize, Field)>) -> Result<()>;

/// One part. Its samples are the ground's.
struct PartTask<'a> {
    samples: Rect,
    /// Whether each has data and is not clipped.
    wanted: Vec<bool>,
    deliver: Deliver<'a>,
    on_share: &'a mut dyn FnMut(f64),
}

impl PartTask<'_> {
    fn deliver(&mut self, bands: impl IntoIterator<Item = (usize, Field)>) -> Result<()> {
        (self.deliver)(&self.wanted, bands.into_iter().collect())
    }

    fn wants_any_of(&self, some: Rect) -> bool {
        self.samples.rows_of(some).any(|row| self.wanted[row].contains(&true))
    }

    /// Its samples in each block, where any are wanted.
    fn pieces(&self) -> Vec<Rect> {
        self.samples.cut_from(I64Vec2::ZERO, BLOCK_SIDE).filter(|&piece| self.wants_any_of(piece)).collect()
    }
}

impl Survey<'_> {
    fn part_side(&self) -> usize {
        let of_threads = 16 + 8 * rayon::current_num_threads();
        let (share, bytes) = match self.work {
            Work::Shadows(_) | Work::TracedHours { .. } => (share::RAYS, RAY_BYTES),
            Work::SweptHours { .. } => (share::HORIZONS, size_of::<i16>() * MOST_DIRECTIONS + of_threads),
            Work::SkyView(_) => (share::HORIZONS, of_threads),
        };
        let side = self.ground.pager.budget().holds(share, bytes).isqrt().min(self.ground.most_side());
        1 << side.clamp(32, BLOCK_SIDE).ilog2()
    }

    pub fn tile_side(&self) -> usize {
        self.part_side().min(TILE_SIDE)
    }

    pub fn run(&self, sink: Sink<'_>, on_progress: &mut dyn FnMut(f64)) -> Result<()> {
        let (all, offset, tile_side) = (self.cutout.samples, self.ground.offset, self.tile_side());
        let is_traced =
            matches!(self.work, Work::Shadows(_) | Work::TracedHours { .. }) || self.ground.objects.is_some();
        let mut tracer = is_traced.then(|| MapTracer::new(self.site, self.ground)).transpose()?;
        let side = self.part_side().min(if is_traced { MOST_TRACED_SIDE } else { BLOCK_SIDE });
        let mut done = 0;
        on_progress(0.0);
        for part in all.cut_from(all.first, side) {
            let mut wanted = self.cutout.holds(part);
            if wanted.contains(&true) {
                let heights = self.site.terrain.pyramid().read(0, part)?;
                wanted
                    .iter_mut()
                    .zip(heights.values)
                    .for_each(|(wanted, height)| *wanted &= !height.is_nan());
            }
            let mut deliver = |wanted: &[bool], bands: Vec<(usize, Field)>| {
                let mut tiles = Vec::new();
                for (band, mut field) in bands {
                    field.rect = field.rect.moved(-offset);
                    for (values, row) in
                        field.values.chunks_mut(field.rect.size().x).zip(part.rows_of(field.rect))
                    {
                        values
                            .iter_mut()
                            .zip(&wanted[row])
                            .for_each(|(value, &is)| *value = if is { *value } else { f32::NAN });
                    }
                    tiles.extend(
                        field.rect.cut_from(all.first, tile_side).map(|tile| (band, field.cut(tile))),
                    );
                }
                sink(&tiles)
            };
            let on_share =
                &mut |share| on_progress((done as f64 + share * part.len() as f64) / all.len() as f64);
            self.compute(
                PartTask { samples: part.moved(offset), wanted, deliver: &mut deliver, on_share },
                tracer.as_mut(),
            )?;
            done += part.len();
        }
        Ok(())
    }

    fn compute(&self, task: PartTask<'_>, tracer: Option<&mut MapTracer<'_>>) -> Result<()> {
        match (self.work, tracer) {
            (Work::Shadows(suns), Some(tracer)) => {
                let PartTask { samples, wanted, deliver, on_share } = task;
                tracer.visibility(samples, &wanted, suns, &mut |band, visibility| {
                    deliver(&wanted, vec![(band, visibility)])
                        .map(|()| on_share((band + 1) as f64 / suns.len() as f64))
                })
            }
            (Work::TracedHours { periods, has_times }, Some(tracer)) => {
                self.trace_hours(task, tracer, periods, *has_times)
            }
            (Work::SweptHours { passages, place_deg, has_times }, tracer) => {
                self.sweep_hours(task, tracer, passages, *place_deg, *has_times)
            }
            (Work::SkyView(azimuths), tracer) => self.sweep_sky(task, tracer, *azimuths),
            (_, None) => unreachable!("traced work has a tracer"),
        }
    }

    fn trace_hours(
        &self,
        mut task: PartTask<'_>,
        tracer: &mut MapTracer<'_>,
        periods: &[Period],
        has_times: bool,
    ) -> Result<()> {
        let (kinds, rect) = (if has_times { 3 } else { 1 }, task.samples);
        for (index, period) in periods.iter().enumerate() {
            let on_share = &mut |share| (task.on_share)((index as f64 + share) / periods.len() as f64);
            let light = tracer.hours(rect, &task.wanted, &period.steps, on_share)?;
            on_share(1.0);
            let values = |kind: usize| light.iter().map(|of_sample| of_sample[kind]).collect();
            task.deliver(
                (0..kinds).map(|kind| (kinds * index + kind, Field { rect, values: values(kind) })),
            )?;
        }
        Ok(())
    }

    fn sweep_hours(
        &self,
        mut task: PartTask<'_>,
        mut tracer: Option<&mut MapTracer<'_>>,
        passages: &[Passage],
        place_deg: DVec2,
        has_times: bool,
    ) -> Result<()> {
        let (pieces, kinds, side) = (task.pieces(), if has_times { 3 } else { 1 }, self.tile_side());
        let sweeping =
            1.0 / (1.0 + passages.iter().map(Passage::steps).sum::<usize>() as f64 / STEPS_PER_SWEEP);
        let mut horizons = Vec::new();
        for (index, &piece) in pieces.iter().enumerate() {
            let on_share =
                &mut |share| (task.on_share)(sweeping * (index as f64 + share) / pieces.len() as f64);
            horizons.push(Horizons::new(
                self.site,
                self.ground,
                tracer.as_deref_mut(),
                piece,
                (passages, place_deg),
                on_share,
            )?);
        }

        // A period's light is held twice, and then as tiles.
        let batch =
            self.ground.pager.budget().holds(share::MAP_BANDS, 3 * side * side * size_of::<[f32; 3]>());
        let mut done = 0;
        for tile in task.samples.cut_from(task.samples.first, side) {
            let squares_of = |piece| {
                Some(
                    Horizons::squares(piece, tile.overlap(piece.samples)?).map(move |square| (piece, square)),
                )
            };
            let squares: Vec<_> = horizons
                .iter()
                .filter_map(squares_of)
                .flatten()
                .filter(|(_, (rect, _))| task.wants_any_of(*rect))
                .collect();
            for (index, some) in passages.chunks(batch).enumerate() {
                let lights: Vec<_> =
                    squares.par_iter().map(|(piece, square)| piece.light(*square, some, has_times)).collect();
                let band = |band: usize| {
                    let mut field = Field::filled(tile, 0.0);
                    for ((_, (rect, _)), lights) in squares.iter().zip(&lights) {
                        let places = tile.rows_of(*rect).flatten();
                        places
                            .zip(&lights[band / kinds])
                            .for_each(|(place, light)| field.values[place] = light[band % kinds]);
                    }
                    (kinds * batch * index + band, field)
                };
                task.deliver((0..kinds * some.len()).map(band))?;
            }
            done += tile.len();
            (task.on_share)(sweeping + (1.0 - sweeping) * done as f64 / task.samples.len() as f64);
        }
        Ok(())
    }

    fn sweep_sky(
        &self,
        mut task: PartTask<'_>,
        mut tracer: Option<&mut MapTracer<'_>>,
        azimuths: u32,
    ) -> Result<()> {
        let (pieces, mut field) = (task.pieces(), Field::filled(task.samples, 0.0));
        for (index, &piece) in pieces.iter().enumerate() {
            let sweep = Sweep::new(self.ground, piece, self.site.above_m, self.site.north)?;
            let on_share = &mut |share| (task.on_share)((index as f64 + share) / pieces.len() as f64);
            field.combine(
                &sky_view(&sweep, tracer.as_deref_mut(), azimuths, self.site.north, on_share)?,
                |_, value| value,
            );
        }
        task.deliver([(0, field)])
    }
}

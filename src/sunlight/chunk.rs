//! One square of a map while it is computed, and the loop that turns its swept horizons into bands.

use std::ops::Range;

use glam::{DVec2, I64Vec2};
use rayon::prelude::*;

use super::ground::Ground;
use super::hours::{HorizonMap, SunPath};
use super::rays::MapTracer;
use super::sweep::BLOCK_SIDE;
use crate::budget::share;
use crate::monitor::Progress;
use crate::source::{Field, Rect};
use crate::{Monitor, Result, Site};

/// Summing this many steps takes about as long as sweeping their horizons. It weights the progress reports.
const STEPS_PER_SWEEP: f64 = 20_000.0;

/// Outputs finished bands of a chunk. It takes the chunk's mask and pairs of a band index and values, which
/// must cover whole tiles.
pub(super) type BandSink<'a> = &'a mut dyn FnMut(&[bool], Vec<(usize, Field)>) -> Result<()>;

/// Computes the bands of a range of periods, in order, for one of [`HorizonMap::squares`].
type SquareBands<'a> = &'a (dyn Fn(&HorizonMap<'_>, [Rect; 2], Range<usize>) -> Vec<Field> + Sync);

pub(super) struct Chunk<'a> {
    /// The chunk's samples, on the grid of the `Ground`.
    pub samples: Rect,
    /// Whether each sample has data and is not clipped.
    pub mask: Vec<bool>,
    tile_side: usize,
    sink: BandSink<'a>,
    on_progress: Progress<'a>,
    /// The part of the chunk's progress that the current stage covers.
    stage: Range<f64>,
}

impl<'a> Chunk<'a> {
    pub fn new(
        samples: Rect,
        mask: Vec<bool>,
        tile_side: usize,
        sink: BandSink<'a>,
        on_progress: Progress<'a>,
    ) -> Self {
        Self { samples, mask, tile_side, sink, on_progress, stage: 0.0..1.0 }
    }

    pub fn deliver(&mut self, bands: impl IntoIterator<Item = (usize, Field)>) -> Result<()> {
        (self.sink)(&self.mask, bands.into_iter().collect())
    }

    /// Reports the share of the current stage that is done.
    pub fn report(&mut self, share: f64) -> Result<()> {
        (self.on_progress)(self.stage.start + share * (self.stage.end - self.stage.start))
    }

    /// Runs `work` as a stage that takes `share` of the time that is left.
    pub fn stage<T>(&mut self, share: f64, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let Range { start, end } = self.stage;
        self.stage.end = start + share * (end - start);
        let result = work(self);
        self.stage = self.stage.end..end;
        result
    }

    pub fn has_unmasked_in(&self, rect: Rect) -> bool {
        self.samples.rows_of(rect).any(|row| self.mask[row].contains(&true))
    }

    /// Splits the chunk at the borders of the sweep's blocks, and drops the pieces that are fully masked out.
    pub fn block_pieces(&self) -> Vec<Rect> {
        self.samples
            .cut_from(I64Vec2::ZERO, BLOCK_SIDE)
            .filter(|&piece| self.has_unmasked_in(piece))
            .collect()
    }

    /// Sweeps the horizons that the sun's paths need, and delivers the bands of each path's period.
    pub fn sweep_periods(
        &mut self,
        (site, ground): (&Site, &Ground),
        mut tracer: Option<&mut MapTracer<'_>>,
        suns @ (sun_paths, _): (&[SunPath], DVec2),
        bands_per_period: usize,
        bands_of: SquareBands<'_>,
    ) -> Result<()> {
        let steps = sun_paths.iter().map(SunPath::step_count).sum::<usize>();
        let horizons = self.stage(1.0 / (1.0 + steps as f64 / STEPS_PER_SWEEP), |chunk| {
            let pieces = chunk.block_pieces();
            let sweep = |(index, &piece)| {
                let on_progress = &mut |share| chunk.report((index as f64 + share) / pieces.len() as f64);
                HorizonMap::new(site, ground, tracer.as_deref_mut(), piece, suns, on_progress)
            };
            pieces.iter().enumerate().map(sweep).collect::<Result<Vec<_>>>()
        })?;

        // The bands of each period are held three times: twice here, and once as output tiles.
        let period_bytes = 3 * self.tile_side.pow(2) * bands_per_period * size_of::<f32>();
        let batch_len = ground.pager.budget().capacity_for(share::MAP_BANDS, period_bytes).max(1);
        let (mut done, monitor) = (0, Monitor::current());
        for tile in self.samples.cut_from(self.samples.first, self.tile_side) {
            let pieces = horizons.iter().filter_map(|piece| Some((piece, tile.overlap(piece.samples)?)));
            let squares =
                pieces.flat_map(|(piece, own)| piece.squares(own).map(move |square| (piece, square)));
            let squares = Vec::from_iter(squares.filter(|(_, [square, _])| self.has_unmasked_in(*square)));
            for first in (0..sun_paths.len()).step_by(batch_len) {
                let periods = first..(first + batch_len).min(sun_paths.len());
                let parts: Vec<_> = (squares.par_iter())
                    .map(|&(piece, square)| {
                        monitor.check().map(|()| bands_of(piece, square, periods.clone()))
                    })
                    .collect::<Result<_>>()?;
                let band = |band: usize| {
                    let mut field = Field::filled(tile, 0.0);
                    parts.iter().for_each(|bands| field.combine(&bands[band], |_, value| value));
                    (bands_per_period * first + band, field)
                };
                self.deliver((0..bands_per_period * periods.len()).map(band))?;
            }
            done += tile.len();
            self.report(done as f64 / self.samples.len() as f64)?;
        }
        Ok(())
    }
}

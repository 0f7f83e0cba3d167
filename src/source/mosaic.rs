//! Any number of pieces as one source, on the grid of the finest.

use std::collections::HashMap;

use glam::{DAffine2, DMat2, DVec2, USizeVec2, UVec2};
use lru::LruCache;

use super::files::Reader;
use super::piece::Piece;
use super::raster::Values;
use super::resample::{self, Blend, covering, span};
use super::spool::Scratch;
use super::{Import, Window};
use crate::budget::share;
use crate::geo::{Crs, Grid, MOST_SIDE};
use crate::{Error, Result};

/// Well under the usual limit on a process's open files.
const MOST_OPEN: usize = 160;
/// A mosaic may have any number of samples up to this, and beyond it so many times those of its files.
const MOST_FREE_SAMPLES: f64 = 1e9;
const MOST_GROWTH: f64 = 400.0;
/// Headers round their coordinates, so a sample within this share of a cell of the grid is on it.
const ON_GRID: f64 = 0.02;

pub(super) struct Mosaic {
    grid: Grid,
    /// Finest first.
    parts: Vec<PlacedPiece>,
    open: LruCache<usize, Box<dyn Values>>,
    fill_value: Option<f32>,
    scratch: Scratch,
    notices: Vec<String>,
}

struct PlacedPiece {
    piece: Piece,
    /// The mosaic's samples that lie in its cells.
    footprint: Window,
    /// From the mosaic's points to its own, unless it is on the mosaic's grid.
    resampling: Option<DAffine2>,
    /// The same for pieces with the same size of cell, and greater for coarser ones.
    rank: i64,
}

impl Mosaic {
    /// `pieces` is not empty.
    pub fn new(mut pieces: Vec<Piece>, import: &Import, scratch: &Scratch) -> Result<Self> {
        let mut notices = leave_out_empty(&mut pieces, scratch)?;
        check_alike(&pieces)?;
        let widest = pieces.iter().map(|piece| piece.sample_type).max_by_key(|kind| kind.bytes());
        let has_other_unit =
            pieces.iter().any(|piece| piece.height_unit_m.is_some_and(|unit_m| unit_m != 1.0));
        for piece in &mut pieces {
            if has_other_unit && piece.height_unit_m.is_none() {
                let doubt =
                    "its heights are taken as metres, though another tile's are not; --z-unit changes that";
                piece.notices.push(doubt.to_owned());
            }
            piece.notices.extend(widest.and_then(|widest| piece.doubt_beside(widest)));
        }
        join_at_antimeridian(&mut pieces);
        let area = |piece: &Piece| piece.to_xy.matrix2.determinant().abs();
        let finest = pieces.iter().map(area).fold(f64::MAX, f64::min);
        let rank = |piece: &Piece| ((area(piece) / finest).ln() * 100.0).round() as i64;
        pieces.sort_by_key(rank);

        let first = &pieces[0];
        let on_first = |piece: &Piece| {
            span(relative(first.to_xy, piece.to_xy), DVec2::ZERO, (piece.samples - 1).as_dvec2())
        };
        let (least, most) = pieces
            .iter()
            .map(on_first)
            .fold((DVec2::MAX, DVec2::MIN), |all, one| (all.0.min(one.0), all.1.max(one.1)));
        let origin = (least - ON_GRID).ceil();
        let samples = (most + ON_GRID).floor() - origin + 1.0;
        if samples.max_element() > f64::from(MOST_SIDE) {
            let cause = format!(
                "with the other files it spans {} x {} of its samples, past the limit of {MOST_SIDE} a side",
                samples.x, samples.y
            );
            return Err(Error::read(&first.path, cause));
        }
        let to_xy = first.to_xy * DAffine2::from_translation(origin);
        let grid = match &first.crs {
            Some(crs) => Grid::georeferenced(samples.as_uvec2(), to_xy, crs.clone()),
            None => Grid::flat(samples.as_uvec2(), to_xy, first.length_unit_m),
        };
        let mut grid = grid.map_err(|cause| Error::read(&first.path, cause))?;
        grid.unread_crs = first.unread_crs.clone();
        let doubts = grid.crs().into_iter().flat_map(|crs| crs.doubts_at(grid.xy(grid.centre())));
        notices.extend(doubts.map(|doubt| format!("{}: {doubt}", name_of(first))));
        let mosaic = Self {
            parts: pieces.into_iter().map(|piece| PlacedPiece::new(rank(&piece), piece, &grid)).collect(),
            grid,
            open: LruCache::unbounded(),
            fill_value: import.fill_value.map(|metres| metres as f32),
            scratch: scratch.clone(),
            notices,
        };
        mosaic.check_growth().map(|()| mosaic)
    }

    /// Refuses a mosaic that would be nearly all made up, and take hours to build.
    fn check_growth(&self) -> Result<()> {
        let given: f64 = self.parts.iter().map(|part| part.piece.samples.as_dvec2().element_product()).sum();
        let is_too_many = |made: f64| made > MOST_FREE_SAMPLES.max(MOST_GROWTH * given);
        let (UVec2 { x, y }, [finest, coarsest]) =
            (self.grid.samples(), [0, self.parts.len() - 1].map(|n| &self.parts[n].piece));
        if is_too_many(self.parts.iter().map(|part| part.footprint.len() as f64).sum()) {
            let (finest, coarsest) = (finest.path.display(), coarsest.path.display());
            return Err(Error::TooLarge(format!(
                "{coarsest} would be resampled to the far finer cells of {finest}, making {x} x {y} samples: \
                 leave it out, and for sunlight give it as --surround"
            )));
        }
        if self.fill_value.is_some() && is_too_many(f64::from(x) * f64::from(y)) {
            return Err(Error::TooLarge(format!(
                "--fill-value would make {x} x {y} samples, nearly all between the files: leave it out, \
                 and for a sea give --water-level"
            )));
        }
        Ok(())
    }

    /// `window` is in the piece's own samples.
    fn read_piece(&mut self, index: usize, window: &Window) -> Result<Vec<f32>> {
        let piece = &mut self.parts[index].piece;
        if !self.open.contains(&index) {
            self.open.put(index, piece.open(&self.scratch)?);
            let mut bytes: usize = self.open.iter().map(|(_, values)| values.kept_bytes()).sum();
            let most_kib = self.scratch.budget.holds(share::OPEN_FILES, 1024);
            while self.open.len() > 1 && (bytes / 1024 > most_kib || self.open.len() > MOST_OPEN) {
                bytes -= self.open.pop_lru().map_or(0, |(_, values)| values.kept_bytes());
            }
        }
        piece.read(self.open.get_mut(&index).expect("it was opened last").as_mut(), window)
    }

    /// Fills what `heights` still lacks from a part that is on the grid.
    fn copy(&mut self, index: usize, overlap: &Window, window: &Window, heights: &mut [f32]) -> Result<()> {
        let values = self.read_piece(index, &self.parts[index].own(overlap))?;
        for (row, values) in overlap.rows.clone().zip(values.chunks(overlap.columns.len())) {
            for (height, &value) in heights[window.index(overlap.columns.start, row)..].iter_mut().zip(values)
            {
                *height = if height.is_nan() { value } else { *height };
            }
        }
        Ok(())
    }
}

impl PlacedPiece {
    fn new(rank: i64, piece: Piece, grid: &Grid) -> Self {
        let (to_mosaic, last) = (relative(grid.transform(), piece.to_xy), (piece.samples - 1).as_dvec2());
        let origin = to_mosaic.translation.round();
        let is_on_grid = [DVec2::ZERO, DVec2::X, DVec2::Y].iter().all(|&axis| {
            to_mosaic
                .transform_point2(axis * last.max(DVec2::ONE))
                .abs_diff_eq(origin + axis * last.max(DVec2::ONE), ON_GRID)
        });
        let footprint = if is_on_grid {
            Window::new(origin.as_usizevec2(), (origin + last + 1.0).as_usizevec2())
        } else {
            covering(to_mosaic, DVec2::splat(-0.5), last + 0.5)
        };
        Self { piece, footprint, resampling: (!is_on_grid).then(|| to_mosaic.inverse()), rank }
    }

    /// A window of the mosaic, in the samples of a part that is on its grid.
    fn own(&self, window: &Window) -> Window {
        let (left, top) = (self.footprint.columns.start, self.footprint.rows.start);
        Window {
            columns: window.columns.start - left..window.columns.end - left,
            rows: window.rows.start - top..window.rows.end - top,
        }
    }

    /// Whether it has a say in any sample of `window`.
    fn touches(&self, window: &Window) -> bool {
        let reach =
            |to_own: DAffine2| covering(to_own.inverse(), DVec2::NEG_ONE, self.piece.samples.as_dvec2());
        self.resampling.map_or(self.footprint.clone(), reach).overlap(window).is_some()
    }
}

impl Reader for Mosaic {
    fn grid(&self) -> &Grid {
        &self.grid
    }

    fn occupied(&self) -> Vec<Window> {
        let whole = Window::new(USizeVec2::ZERO, self.grid.samples().as_usizevec2());
        if self.fill_value.is_some() {
            return vec![whole];
        }
        let in_mosaic = |part: &PlacedPiece, Window { columns, rows }: &Window| {
            let [first, end] = [(columns.start, rows.start), (columns.end, rows.end)].map(USizeVec2::from);
            let corner = USizeVec2::new(part.footprint.columns.start, part.footprint.rows.start);
            match part.resampling {
                Some(to_own) => covering(to_own.inverse(), first.as_dvec2() - 1.0, end.as_dvec2()),
                None => Window::new(corner + first, corner + end),
            }
        };
        let windows =
            self.parts.iter().flat_map(|part| part.piece.occupied.iter().map(|own| in_mosaic(part, own)));
        windows.filter_map(|window| window.overlap(&whole)).collect()
    }

    fn read(&mut self, window: &Window) -> Result<Option<Vec<f32>>> {
        let touching: Vec<_> =
            (0..self.parts.len()).filter(|&index| self.parts[index].touches(window)).collect();
        if touching.is_empty() && self.fill_value.is_none() {
            return Ok(None);
        }
        let mut heights = vec![f32::NAN; window.len()];
        let ranks: Vec<_> = touching.chunk_by(|&a, &b| self.parts[a].rank == self.parts[b].rank).collect();
        for rank in ranks {
            let mut blends = Vec::new();
            for &index in rank {
                match (self.parts[index].resampling, self.parts[index].footprint.overlap(window)) {
                    (Some(to_own), _) => {
                        blends.resize(window.len(), Blend::default());
                        let last = (self.parts[index].piece.samples - 1).as_dvec2();
                        let reach = if self.parts[index].piece.may_skip_lines { ON_GRID } else { 0.5 };
                        resample::blend(&mut blends, window, to_own, last, reach, |own| {
                            self.read_piece(index, own)
                        })?;
                    }
                    (None, Some(overlap)) => self.copy(index, &overlap, window, &mut heights)?,
                    (None, None) => {}
                }
            }
            for (height, blend) in heights.iter_mut().zip(blends).filter(|(height, _)| height.is_nan()) {
                *height = blend.height();
            }
        }
        if let Some(fill_value) = self.fill_value {
            let mut is_gap = vec![true; window.len()];
            for overlap in touching.iter().filter_map(|&index| self.parts[index].footprint.overlap(window)) {
                window.fill(&mut is_gap, &overlap, false);
            }
            heights
                .iter_mut()
                .zip(is_gap)
                .filter(|(_, is_gap)| *is_gap)
                .for_each(|(height, _)| *height = fill_value);
        }
        Ok(Some(heights))
    }

    fn notices(&self) -> Vec<String> {
        let name = |part: &PlacedPiece| name_of(&part.piece);
        // Each is told once, however many files it is true of.
        let mut told: Vec<(String, String, usize)> = Vec::new();
        let mut places = HashMap::new();
        for part in &self.parts {
            let first = *places.entry((part.rank, &part.footprint)).or_insert(part);
            let hidden = (!std::ptr::eq(first, part))
                .then(|| format!("it covers the same ground as {}, which wins", name(first)));
            let resampled = part
                .resampling
                .map(|_| format!("it is resampled onto the grid of {}, the finest", name(&self.parts[0])));
            for notice in part.piece.notices.iter().cloned().chain(resampled).chain(hidden) {
                match told.iter_mut().find(|(earlier, ..)| *earlier == notice) {
                    Some((.., others)) => *others += 1,
                    None => told.push((notice, name(part), 0)),
                }
            }
        }
        let line = |(notice, name, others)| {
            if others == 0 {
                format!("{name}: {notice}")
            } else {
                format!("{name}, and {others} more: {notice}")
            }
        };
        told.into_iter().map(line).chain(self.notices.iter().cloned()).collect()
    }
}

/// From the points of `to_xy` to those of `base`. Subtracting first keeps far origins exact.
fn relative(base: DAffine2, to_xy: DAffine2) -> DAffine2 {
    let from_xy: DMat2 = base.matrix2.inverse();
    DAffine2::from_mat2_translation(from_xy * to_xy.matrix2, from_xy * (to_xy.translation - base.translation))
}

fn name_of(piece: &Piece) -> String {
    piece.path.file_name().unwrap_or_default().display().to_string()
}

/// Some programs give no CRS to a tile that has no data. Returns a notice if there were any.
fn leave_out_empty(pieces: &mut Vec<Piece>, scratch: &Scratch) -> Result<Vec<String>> {
    let mut names = Vec::new();
    if pieces.iter().any(|piece| piece.crs.is_some()) {
        for mut piece in std::mem::take(pieces) {
            if piece.crs.is_some() || piece.has_data(scratch)? {
                pieces.push(piece);
            } else {
                names.push(name_of(&piece));
            }
        }
    }
    let more = if names.len() > 1 { format!(", and {} more", names.len() - 1) } else { String::new() };
    Ok(Vec::from_iter(
        names.first().map(|name| format!("{name}{more}: it has no CRS and no data, and is left out")),
    ))
}

fn check_alike(pieces: &[Piece]) -> Result<()> {
    let first = &pieces[0];
    let crs_name = |piece: &Piece| {
        let stated = piece.crs.as_ref().map(|crs| &crs.definition).or(piece.unread_crs.as_ref());
        stated.map_or("none".to_owned(), |crs| crs.name.clone())
    };
    for piece in &pieces[1..] {
        if let Some(loose) = [first, piece].into_iter().find(|piece| !piece.is_placed) {
            return Err(Error::read(
                &loose.path,
                "it has no georeferencing, so it has no place among other files",
            ));
        }
        let agree = match (&first.crs, &piece.crs) {
            (Some(a), Some(b)) => a.agrees_at(b, piece.to_xy.translation),
            (None, None) => {
                first.unread_crs.as_ref().zip(piece.unread_crs.as_ref()).is_none_or(|(a, b)| a.name == b.name)
            }
            _ => false,
        };
        if !agree {
            let cause = format!(
                "its CRS is {}, but that of {} is {}, and a mosaic has one",
                crs_name(piece),
                first.path.display(),
                crs_name(first)
            );
            return Err(Error::read(&piece.path, cause));
        }
    }
    Ok(())
}

/// Moves western pieces in degrees a turn east, where that brings them all closer together.
fn join_at_antimeridian(pieces: &mut [Piece]) {
    let width = |turn: f64| {
        let xs =
            pieces.iter().map(|piece| piece.to_xy.translation.x).map(|x| if x < 0.0 { x + turn } else { x });
        xs.clone().fold(f64::MIN, f64::max) - xs.fold(f64::MAX, f64::min)
    };
    if pieces[0].crs.as_ref().is_some_and(Crs::is_geographic) && width(0.0) > 180.0 && width(360.0) < 90.0 {
        pieces
            .iter_mut()
            .filter(|piece| piece.to_xy.translation.x < 0.0)
            .for_each(|piece| piece.to_xy.translation.x += 360.0);
    }
}

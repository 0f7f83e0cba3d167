//! A part of a terrain, and the samples that it comes to.

use glam::{DAffine2, DVec2, I64Vec2};

use super::outline::{Outline, Stencil};
use crate::geo::{Grid, MAX_SIDE, area_around};
use crate::source::Rect;
use crate::{Error, Position, Result};

/// The samples that meet all that is set here. The default is the whole terrain.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Part {
    /// The first column and row, from 0, and how many of each.
    pub window: Option<[i64; 4]>,
    /// West, south, east and north, in the terrain's CRS.
    pub bounds: Option<[f64; 4]>,
    /// Samples outside it have no data.
    pub clip: Option<Outline>,
}

pub(crate) struct Cutout {
    pub samples: Rect,
    /// Whether the window ran past the terrain's edge.
    pub is_trimmed: bool,
    stencil: Option<Stencil>,
}

impl Part {
    pub(crate) fn of(&self, grid: &Grid) -> Result<Cutout> {
        let all = samples_between(grid.area());
        let outside = |what: &str| {
            let ([west, south, east, north], size) = (grid.bounds_within(grid.area()).map(tidy), all.size());
            Error::Invalid(format!(
                "{what} no sample of the terrain, whose {} columns and {} rows span {west},{south},{east},{north}",
                size.x, size.y
            ))
        };
        let (mut parts, mut is_trimmed) = (Vec::new(), false);
        if let Some([column, row, columns, rows]) = self.window {
            let first = I64Vec2::new(column, row);
            let window = Rect { first, end: first.saturating_add(I64Vec2::new(columns, rows)) };
            parts.push(window.overlap(all).ok_or_else(|| outside("the window is outside: it has"))?);
            is_trimmed = parts[0] != window;
        }
        if let Some([west, south, east, north]) = self.bounds {
            let corner = |(x, y)| grid.point(Position::Xy(x, y)).ok().filter(|point| point.is_finite());
            let corners = [(west, south), (west, north), (east, south), (east, north)].map(corner);
            let corners = corners.into_iter().flatten().filter(|_| west <= east && south <= north);
            parts.push(
                samples_between(area_around(corners))
                    .overlap(all)
                    .ok_or_else(|| outside("the bounds are outside: they hold"))?,
            );
        }
        let stencil = self.clip.as_ref().map(|clip| clip.on(grid)).transpose()?;
        if let Some(stencil) = &stencil {
            let samples = samples_between(stencil.area()).overlap(all);
            parts.push(samples.ok_or_else(|| outside("the clip is outside: it holds"))?);
        }
        let samples = parts.into_iter().try_fold(all, Rect::overlap);
        let samples = samples
            .ok_or_else(|| Error::Invalid("the window, bounds and clip share no sample".to_owned()))?;
        if samples.size().max_element() > MAX_SIDE as usize {
            return Err(Error::TooLarge(format!(
                "the terrain is endless: give a --window or --bounds of at most {MAX_SIDE} samples a side"
            )));
        }
        Ok(Cutout { samples, is_trimmed, stencil })
    }
}

impl Cutout {
    /// Any clip, with its points moved by `transform`.
    pub fn stencil(&self, transform: DAffine2) -> Option<Stencil> {
        self.stencil.as_ref().map(|stencil| stencil.transformed(transform))
    }

    /// Whether each of `samples` is within any clip.
    pub fn mask(&self, samples: Rect) -> Vec<bool> {
        self.stencil.as_ref().map_or_else(|| vec![true; samples.len()], |stencil| stencil.mask(samples))
    }
}

/// Rounding must not lose those on the very edge.
fn samples_between((least, most): (DVec2, DVec2)) -> Rect {
    Rect { first: (least - 1e-6).ceil().as_i64vec2(), end: (most + 1e-6 + 1.0).floor().as_i64vec2() }
}

/// Five decimals are a metre in degrees.
fn tidy(number: f64) -> f64 {
    (number * 1e5).round() / 1e5
}

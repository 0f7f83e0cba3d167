//! A part of a terrain as the user describes it, and the samples that it selects.

use glam::{DAffine2, DVec2, I64Vec2};

use super::outline::{GridOutline, Outline};
use crate::geo::{Area, Grid, MAX_SIDE, area_around, corners_of};
use crate::source::Rect;
use crate::{Error, Result};

/// A part of a terrain: the samples that satisfy every field that is set. The default is the whole terrain.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Part {
    /// The first column and row, counted from 0, and then the number of columns and rows.
    pub window: Option<[i64; 4]>,
    /// The west, south, east and north bounds, in the terrain's CRS.
    pub bounds: Option<[f64; 4]>,
    /// An outline, outside which samples are treated as having no data.
    pub clip: Option<Outline>,
}

/// A `Part` that has been resolved on a grid.
pub(crate) struct Crop {
    /// The bounding rectangle of the selected samples.
    pub samples: Rect,
    /// The bounding rectangle of the selected surface, which may reach past the samples to the clip's edge.
    pub area: Area,
    /// Whether the window ran past the terrain's edge.
    pub is_trimmed: bool,
    outline: Option<GridOutline>,
}

impl Part {
    /// Resolves the part on `grid`. Fails if it selects no sample.
    pub(crate) fn of(&self, grid: &Grid) -> Result<Crop> {
        let all = samples_within(grid.area());
        let outside = |what: &str| {
            let ([west, south, east, north], size) =
                (grid.bounds_within(grid.area()).map(rounded), all.size());
            Error::Invalid(format!(
                "{what} no sample of the terrain, whose {} columns and {} rows span {west},{south},{east},{north}",
                size.x, size.y
            ))
        };
        let (mut rects, mut is_trimmed) = (Vec::new(), false);
        if let Some([column, row, columns, rows]) = self.window {
            let first = I64Vec2::new(column, row);
            let window = Rect { first, end: first.saturating_add(I64Vec2::new(columns, rows)) };
            rects.push(window.overlap(all).ok_or_else(|| outside("the window is outside: it has"))?);
            is_trimmed = rects[0] != window;
        }
        if let Some(bounds) = self.bounds {
            let [west, south, east, north] = grid.unwrapped(bounds)?;
            let corners =
                corners_of((DVec2::new(west, south), DVec2::new(east, north))).map(|xy| grid.point_at(xy));
            let corners =
                corners.into_iter().filter(|point| point.is_finite() && west <= east && south <= north);
            rects.push(
                samples_within(area_around(corners))
                    .overlap(all)
                    .ok_or_else(|| outside("the bounds are outside: they hold"))?,
            );
        }
        let outline = self.clip.as_ref().map(|clip| clip.project(grid)).transpose()?;
        let mut area = rects.iter().copied().try_fold(all, Rect::overlap).unwrap_or(all).area();
        if let Some(outline) = &outline {
            area = (area.0.max(outline.area().0), area.1.min(outline.area().1));
            let samples = samples_within(outline.area()).overlap(all);
            rects.push(samples.ok_or_else(|| outside("the clip is outside: it holds"))?);
        }
        let samples = rects.into_iter().try_fold(all, Rect::overlap);
        let samples = samples
            .ok_or_else(|| Error::Invalid("the window, bounds and clip share no sample".to_owned()))?;
        if samples.size().max_element() > MAX_SIDE as usize {
            return Err(Error::TooLarge(format!(
                "the terrain is endless: give a --window or --bounds of at most {MAX_SIDE} samples a side"
            )));
        }
        Ok(Crop { samples, area: (area.0.min(area.1), area.1), is_trimmed, outline })
    }
}

impl Crop {
    /// Returns the clip polygons, if there are any, after applying `transform`.
    pub fn outline(&self, transform: DAffine2) -> Option<GridOutline> {
        self.outline.as_ref().map(|outline| outline.transformed(transform))
    }

    /// Returns whether each of `samples` is inside the clip. With no clip, all are.
    pub fn mask(&self, samples: Rect) -> Vec<bool> {
        self.outline.as_ref().map_or_else(|| vec![true; samples.len()], |outline| outline.mask(samples))
    }
}

/// Returns the samples within an area. The tolerance keeps those exactly on its edge, despite rounding.
fn samples_within((min, max): (DVec2, DVec2)) -> Rect {
    Rect { first: (min - 1e-6).ceil().as_i64vec2(), end: (max + 1e-6 + 1.0).floor().as_i64vec2() }
}

/// Rounds a coordinate for a message. Five decimals of a degree are about a metre.
fn rounded(number: f64) -> f64 {
    (number * 1e5).round() / 1e5
}

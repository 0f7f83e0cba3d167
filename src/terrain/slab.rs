//! A part of a terrain, cut out along its exact outline so that a picture can show it as a solid.

use std::sync::Arc;

use glam::{DAffine2, DVec2, I64Vec2};

use super::{GridOutline, Part, Terrain};
use crate::geo::{Area, area_around, cell_of, clip_segment, corners_of};
use crate::pyramid::{Pyramid, TileKey};
use crate::shapes::EdgeTree;
use crate::source::{Field, Rect};
use crate::{Error, Result};

/// An outline is thinned to vertices this share of the slab's size apart, which no picture can resolve.
const VERTEX_SPACING: f64 = 1.0 / 32_768.0;
/// So many edges fit in a texture on any device.
const MAX_EDGES: usize = 1 << 21;

pub(crate) struct Slab {
    /// The rectangle that the slab is within, in points of the grid.
    pub area: Area,
    /// The clip's edges, if there is a clip. The slab is what lies within both them and the rectangle.
    pub edges: Option<EdgeTree>,
    /// No ground on the slab is lower.
    pub lowest_m: f64,
    pub mean_m: f64,
    /// A few hundred samples a side of one level, with NaN for those that the slab does not touch.
    heights: Field,
    /// The distance between those samples, in cells of level 0.
    spacing: f64,
}

impl Terrain {
    /// Cuts `part` out of this terrain. With a surround, the slab is on the joint grid.
    pub(crate) fn slab(&self, part: &Part) -> Result<Arc<Slab>> {
        let pyramid = &self.as_drawn().pager.pyramid;
        self.last_slab.get(
            |(owner, last)| owner.as_ptr() == Arc::as_ptr(pyramid) && last == part,
            || Ok(((Arc::downgrade(pyramid), part.clone()), Slab::new(pyramid, part)?)),
        )
    }
}

impl Slab {
    fn new(pyramid: &Pyramid, part: &Part) -> Result<Self> {
        let (main, offset) = pyramid.main();
        let (crop, offset) = (part.of(main.grid())?, offset.as_dvec2());
        let area = (crop.area.0 + offset, crop.area.1 + offset);
        let (outline, extent) =
            (crop.outline(DAffine2::from_translation(offset)), (area.1 - area.0).max_element());

        let level = (TileKey::level_spanning(extent) - 1).clamp(0, pyramid.top_level());
        let (spacing, no_ground) =
            (2f64.powi(level), || Error::Invalid("the part that is cut out has no ground".to_owned()));
        let mut heights = pyramid.read(level, pyramid.samples_under(level, area).ok_or_else(no_ground)?)?;
        if let Some(outline) = &outline {
            let is_touched = touched_samples(
                &outline.transformed(DAffine2::from_scale(DVec2::splat(spacing.recip()))),
                heights.rect,
            );
            heights
                .values
                .iter_mut()
                .zip(is_touched)
                .filter(|(_, is_touched)| !is_touched)
                .for_each(|(height, _)| *height = f32::NAN);
        }
        let ground_m = Vec::from_iter(
            heights.values.iter().filter(|height| !height.is_nan()).map(|&height| f64::from(height)),
        );
        let lowest_m = ground_m.iter().copied().reduce(f64::min).ok_or_else(no_ground)?;
        // A coarse level fills valleys in, by no more than its error.
        let error_m = match level {
            0 => 0.0,
            _ => pyramid.bare().summary_over(level, area)?.map_or(0.0, |summary| summary.error_m),
        };
        let edges = outline.map(|outline| outline.edge_tree(VERTEX_SPACING * extent));
        if edges.as_ref().is_some_and(|edges| edges.normals.len() > MAX_EDGES) {
            return Err(Error::TooLarge(format!(
                "the clip has over {MAX_EDGES} edges, which is the limit for a slab: simplify it"
            )));
        }
        Ok(Self {
            area,
            edges,
            lowest_m: (lowest_m - f64::from(error_m)).max(pyramid.bounds().low_m.into()),
            mean_m: ground_m.iter().sum::<f64>() / ground_m.len() as f64,
            heights,
            spacing,
        })
    }

    /// Whether a point is on the slab. A point on its outline is.
    pub fn contains(&self, point: DVec2) -> bool {
        let margin = 2.0 * VERTEX_SPACING * (self.area.1 - self.area.0).max_element();
        let is_inside = |point: DVec2| {
            point.clamp(self.area.0, self.area.1) == point
                && self.edges.as_ref().is_none_or(|edges| edges.contains(point))
        };
        is_inside(point) || corners_of((point - margin, point + margin)).into_iter().any(is_inside)
    }

    /// Roughly the ground's height at a point, or `None` if the slab has no ground near it.
    pub fn rough_height_m(&self, point: DVec2) -> Option<f64> {
        let sample = cell_of(point / self.spacing + 0.5);
        let is_within = point.clamp(self.area.0, self.area.1).abs_diff_eq(point, 1e-6);
        let rect = self.heights.rect.overlap(Rect::square(sample, 1)).filter(|_| is_within)?;
        Some(f64::from(self.heights.values[self.heights.rect.index(rect.first)]))
            .filter(|height| !height.is_nan())
    }
}

/// Whether each of `samples` is a corner of a cell that the outline touches.
fn touched_samples(outline: &GridOutline, samples: Rect) -> Vec<bool> {
    let mut is_touched = outline.mask(samples);
    for [from, to] in outline.edges().filter_map(|edge| clip_segment(edge, samples.area())) {
        let (min, max) = area_around([from, to]);
        let steps = (2.0 * (max - min).max_element()) as u32 + 1;
        for cell in (0..=steps).map(|step| cell_of(from.lerp(to, f64::from(step) / f64::from(steps)))) {
            let corners = Rect { first: cell, end: cell + I64Vec2::splat(2) }.overlap(samples);
            corners
                .iter()
                .flat_map(|corners| corners.points())
                .for_each(|corner| is_touched[samples.index(corner)] = true);
        }
    }
    is_touched
}

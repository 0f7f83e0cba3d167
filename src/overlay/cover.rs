//! Vector land cover: polygons with a class, and roads and rivers as lines with a width.

use std::path::Path;

use glam::{DAffine2, DVec2, I64Vec2, Vec4};

use super::classes::{Class, CoverKind, guess_notice};
use crate::geo::{Area, Grid, North, area_around, corners_of};
use crate::monitor::checkpoint;
use crate::palette::Rgba;
use crate::palette::decode_srgb;
use crate::shapes::{FeatureCollection, Polygon, SpatialIndex, Tally};
use crate::source::Rect;
use crate::{Error, Legend, Result};

/// Each texel is supersampled on a square of this many points a side.
const SUBSAMPLES: i64 = 4;
/// Shapes are rasterised in blocks of this many texels a side.
const BLOCK_SIDE: usize = 128;
/// The number of edges in the round cap at each end of a line segment.
const CAP_EDGES: u32 = 4;

pub(crate) struct Cover {
    pub features: FeatureCollection<Class>,
    pub notices: Vec<String>,
}

/// A polygon, or one segment of a line, projected onto a grid.
pub(crate) struct CoverShape {
    pub polygon: Polygon,
    /// The centre line, if this is a segment of a line.
    pub centre_line: Option<[DVec2; 2]>,
    pub kind: CoverKind,
    color: Vec4,
}

/// All the shapes of an overlay on one grid, in drawing order from the bottom up.
pub(crate) struct CoverShapes(pub SpatialIndex<CoverShape>);

impl Cover {
    pub fn open(path: &Path, legend: Option<&Legend>) -> Result<Self> {
        let (mut features, mut notices) = (FeatureCollection::read(path, Class::of)?, Vec::new());
        features.all.retain(|feature| {
            !feature.properties.is_underground && (!feature.polygons.is_empty() || !feature.lines.is_empty())
        });
        let numbers: Vec<_> = features.all.iter().filter_map(|feature| feature.properties.number).collect();
        let guessed = Legend::guess_for(&numbers).filter(|_| legend.is_none());
        notices.extend(guessed.iter().map(guess_notice));
        let mut unknown = Tally::default();
        for feature in &mut features.all {
            let class = &mut feature.properties;
            legend.or(guessed.as_ref()).into_iter().for_each(|legend| class.apply(legend));
            if class.color.is_none() {
                unknown.add(if class.name.is_empty() { "no class" } else { &class.name });
            }
        }
        let unknown = unknown.notice(["shape", "shapes"], "of a class with no colour", "");
        features.all.retain(|feature| feature.properties.color.is_some());
        if features.all.is_empty() {
            let cause = unknown.map_or("it has no polygon and no line".to_owned(), |unknown| {
                format!("it has {unknown}: give each a `class` such as forest, water or road, or a `color`, or give --legend")
            });
            return Err(Error::read(path, cause));
        }
        notices.extend(unknown.map(|unknown| format!("{unknown}, where the ground shows")));
        Ok(Self { features, notices })
    }

    /// Projects the features onto `grid`, with the colours that `color_of` gives their classes. Fails if no
    /// feature is on the grid.
    pub fn project(&self, grid: &Grid, color_of: impl Fn(&Class) -> Rgba) -> Result<CoverShapes> {
        let (placer, mut shapes) = (self.features.placer(grid, None), Vec::new());
        for feature in &self.features.all {
            checkpoint()?;
            let (class, color) = (&feature.properties, decode_srgb(color_of(&feature.properties)));
            for polygon in feature.polygons.iter().filter_map(|polygon| placer.polygon(polygon)) {
                shapes.push(CoverShape { polygon, centre_line: None, kind: class.kind, color });
            }
            // A narrower road would fall apart into single blocks.
            let width_m = class.width_m.max(1.05 * grid.block_m.unwrap_or(0.0));
            let kind = if class.kind == CoverKind::Lake { CoverKind::River } else { class.kind };
            for line in feature.lines.iter().filter_map(|line| placer.line(line)) {
                let shape = |&centre_line| CoverShape {
                    polygon: capsule(grid, centre_line, width_m),
                    centre_line: Some(centre_line),
                    kind,
                    color,
                };
                shapes.extend(line.array_windows().map(shape));
            }
        }
        shapes.retain(|shape| placer.touches(shape.polygon.bounds()));
        if shapes.is_empty() {
            return Err(placer.no_overlap_error(&self.features.path, "shapes", "save the file in WGS 84"));
        }
        // A file's order seldom means anything, so draw large polygons first, then rivers, then roads. That
        // puts a clearing on its forest, and a bridge on its river.
        shapes.sort_by_cached_key(|shape| match shape.centre_line {
            None => (0, !shape.polygon.area().max(0.0).to_bits()),
            Some(_) => (1 + u8::from(shape.kind == CoverKind::Road), 0),
        });
        Ok(CoverShapes(SpatialIndex::new(shapes, |shape| shape.polygon.bounds())))
    }
}

/// The outline of a line segment that is `width_m` wide, with round caps.
fn capsule(grid: &Grid, [from, to]: [DVec2; 2], width_m: f64) -> Polygon {
    let basis = grid.basis(from, North::True);
    let aside = (basis.inverse() * (to - from)).normalize_or(DVec2::X).perp() * width_m / 2.0;
    let cap = |end: DVec2, aside: DVec2| {
        let turn = |edge| DVec2::from_angle(std::f64::consts::PI * f64::from(edge) / f64::from(CAP_EDGES));
        (0..=CAP_EDGES).map(move |edge| end + basis * turn(edge).rotate(aside))
    };
    Polygon { rings: vec![cap(from, aside).chain(cap(to, -aside)).collect()] }
}

impl CoverShapes {
    pub fn has_color_in(&self, area: Area) -> bool {
        self.0.any_in(area, |shape| shape.color.w > 0.0)
    }

    /// The index of the topmost shape at each of `samples`. `to_point` maps a sample to its point on the
    /// grid.
    pub fn topmost(&self, samples: Rect, to_point: DAffine2) -> Vec<Option<u32>> {
        let area = area_around(corners_of(samples.area()).map(|corner| to_point.transform_point2(corner)));
        let (mut indices, from_point) = (vec![None; samples.len()], to_point.inverse());
        for index in self.0.indices_in(area) {
            let polygon = self.0.all[index].polygon.transformed(from_point);
            polygon.fill(samples, |run| indices[run].fill(Some(index as u32)));
        }
        indices
    }

    /// Composites the shapes over `texels`. If `is_point_sampled`, each texel takes the colour at its centre
    /// instead of its mean colour.
    pub fn composite(&self, rect: Rect, to_point: DAffine2, is_point_sampled: bool, texels: &mut [Vec4]) {
        let subsamples = if is_point_sampled { 1 } else { SUBSAMPLES };
        let step = DVec2::splat(1.0 / subsamples as f64);
        for block in rect.cut_from(rect.first, BLOCK_SIDE) {
            let samples = Rect { first: I64Vec2::ZERO, end: (block.end - block.first) * subsamples };
            let to_texel =
                DAffine2::from_scale_angle_translation(step, 0.0, block.area().0 + (step - 1.0) / 2.0);
            let indices = self.topmost(samples, to_point * to_texel);
            for texel in block.points() {
                let own = Rect::square((texel - block.first) * subsamples, subsamples as usize);
                let own = samples.rows_of(own).flat_map(|row| &indices[row]).flatten();
                let color = own.map(|&index| self.0.all[index as usize].color).sum::<Vec4>()
                    / (subsamples * subsamples) as f32;
                let under = &mut texels[rect.index(texel)];
                *under = color + *under * (1.0 - color.w);
            }
        }
    }
}

//! Land cover as shapes: polygons with a class, and roads and rivers as lines with a width.

use std::path::Path;

use glam::{DAffine2, DVec2, I64Vec2, Vec4};

use super::classes::{Class, CoverKind};
use crate::geo::{Area, Grid, North, area_around, corners_of};
use crate::palette::Rgba;
use crate::palette::linear;
use crate::shapes::{FeatureCollection, Index, Polygon, Tally};
use crate::source::Rect;
use crate::{Error, Legend, Result};

/// Points along a texel's side that are tried.
const POINTS: i64 = 4;
/// Texels along the side of what is drawn at once.
const BLOCK_SIDE: usize = 128;
/// Edges around each end of a line's segment.
const CAP_EDGES: u32 = 4;

pub(crate) struct Cover {
    pub features: FeatureCollection<Class>,
    pub notices: Vec<String>,
}

/// A polygon, or one segment of a line, on a grid.
pub(crate) struct CoverShape {
    pub polygon: Polygon,
    /// A segment's middle line.
    pub spine: Option<[DVec2; 2]>,
    pub kind: CoverKind,
    color: Vec4,
}

/// From the bottom up.
pub(crate) struct CoverShapes(pub Index<CoverShape>);

impl Cover {
    pub fn open(path: &Path, legend: Option<&Legend>) -> Result<Self> {
        let (mut features, mut notices) = (FeatureCollection::read(path, Class::of)?, Vec::new());
        features.all.retain(|feature| {
            !feature.facts.is_underground && (!feature.polygons.is_empty() || !feature.lines.is_empty())
        });
        let numbers: Vec<_> = features.all.iter().filter_map(|feature| feature.facts.number).collect();
        let guessed = Legend::knowing(&numbers).filter(|_| legend.is_none());
        notices.extend(guessed.iter().map(super::guess_notice));
        let mut unknown = Tally::default();
        for feature in &mut features.all {
            let class = &mut feature.facts;
            legend.or(guessed.as_ref()).into_iter().for_each(|legend| class.apply(legend));
            if class.color.is_none() {
                unknown.add(if class.name.is_empty() { "no class" } else { &class.name });
            }
        }
        let unknown = unknown.tell(["shape", "shapes"], "of a class with no colour", "");
        features.all.retain(|feature| feature.facts.color.is_some());
        if features.all.is_empty() {
            let cause = unknown.map_or("it has no polygon and no line".to_owned(), |unknown| {
                format!("it has {unknown}: give each a `class` such as forest, water or road, or a `color`, or give --legend")
            });
            return Err(Error::read(path, cause));
        }
        notices.extend(unknown.map(|unknown| format!("{unknown}, where the ground shows")));
        Ok(Self { features, notices })
    }

    /// `color_of` gives each class's colour. It fails if none is on the grid.
    pub fn on(&self, grid: &Grid, color_of: impl Fn(&Class) -> Rgba) -> Result<CoverShapes> {
        let (placer, mut pieces) = (self.features.placer(grid, None), Vec::new());
        for feature in &self.features.all {
            let (class, color) = (&feature.facts, linear(color_of(&feature.facts)));
            for polygon in feature.polygons.iter().filter_map(|polygon| placer.polygon(polygon)) {
                pieces.push(CoverShape { polygon, spine: None, kind: class.kind, color });
            }
            // A narrower road would fall apart into single blocks.
            let width_m = class.width_m.max(1.05 * grid.block_m.unwrap_or(0.0));
            let kind = if class.kind == CoverKind::Lake { CoverKind::River } else { class.kind };
            for line in feature.lines.iter().filter_map(|line| placer.line(line)) {
                let piece = |&spine| CoverShape {
                    polygon: capsule(grid, spine, width_m),
                    spine: Some(spine),
                    kind,
                    color,
                };
                pieces.extend(line.array_windows().map(piece));
            }
        }
        pieces.retain(|piece| placer.touches(piece.polygon.bounds()));
        if pieces.is_empty() {
            return Err(placer.missing(&self.features.path, "shapes", "save the file in WGS 84"));
        }
        // Files seldom have a telling order. A clearing lies on its forest, and a bridge on its river.
        pieces.sort_by_cached_key(|piece| match piece.spine {
            None => (0, !piece.polygon.size().max(0.0).to_bits()),
            Some(_) => (1 + u8::from(piece.kind == CoverKind::Road), 0),
        });
        Ok(CoverShapes(Index::new(pieces, |piece| piece.polygon.bounds())))
    }
}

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
        self.0.any_in(area, |piece| piece.color.w > 0.0)
    }

    /// The place of the uppermost piece at each of `samples`. `to_point` gives their points on the grid.
    pub fn uppermost(&self, samples: Rect, to_point: DAffine2) -> Vec<Option<u32>> {
        let area = area_around(corners_of(samples.area()).map(|corner| to_point.transform_point2(corner)));
        let (mut places, from_point) = (vec![None; samples.len()], to_point.inverse());
        for place in self.0.places_in(area) {
            let polygon = self.0.all[place].polygon.transformed(from_point);
            polygon.fill(samples, |run| places[run].fill(Some(place as u32)));
        }
        places
    }

    /// Lays them over `texels`. One that `is_crisp` has the colour at its centre, and not its mean.
    pub fn lay(&self, rect: Rect, to_point: DAffine2, is_crisp: bool, texels: &mut [Vec4]) {
        let points = if is_crisp { 1 } else { POINTS };
        let step = DVec2::splat(1.0 / points as f64);
        for block in rect.cut_from(rect.first, BLOCK_SIDE) {
            let samples = Rect { first: I64Vec2::ZERO, end: (block.end - block.first) * points };
            let to_texel =
                DAffine2::from_scale_angle_translation(step, 0.0, block.area().0 + (step - 1.0) / 2.0);
            let places = self.uppermost(samples, to_point * to_texel);
            for texel in block.points() {
                let own = Rect::square((texel - block.first) * points, points as usize);
                let own = samples.rows_of(own).flat_map(|row| &places[row]).flatten();
                let color = own.map(|&place| self.0.all[place as usize].color).sum::<Vec4>()
                    / (points * points) as f32;
                let under = &mut texels[rect.index(texel)];
                *under = color + *under * (1.0 - color.w);
            }
        }
    }
}

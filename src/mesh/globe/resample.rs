//! A terrain's heights at the points of a tile of the globe.

use glam::{DVec2, I64Vec2, U16Vec2};
use rustc_hash::FxHashSet;

use super::quantized::MOST;
use super::{Address, RADIUS_M, span_deg};
use crate::geo::cell_size_m;
use crate::pyramid::Pyramid;
use crate::source::Rect;
use crate::{Error, North, Position, Result};

/// Along a tile's side.
pub(super) const CELLS: usize = 256;
/// Points along it, with one more at each end for normals.
pub(super) const SIDE: usize = CELLS + 3;
/// From this level on, only every so many points are projected, and the rest interpolated.
const FIRST_SMOOTH_LEVEL: u32 = 7;
const STRIDE: i64 = 16;
/// A globe cannot have holes, so so many coarser levels may fill one in.
const FILLING_LEVELS: i32 = 5;

pub(super) struct Node {
    /// On the terrain's grid, or NaN far from it.
    point: DVec2,
    pub height_m: f32,
    /// Then it is filled in, or else 0.
    pub is_made_up: bool,
}

pub(super) struct Resampler<'a> {
    pyramid: &'a Pyramid,
    /// The least and the greatest longitude and latitude of what is wanted. The longitudes may run past 180°.
    pub area_deg: (DVec2, DVec2),
    /// Likewise, of all the terrain. Far from it, a projection may come round to it again.
    all_deg: (DVec2, DVec2),
    cell_m: f64,
}

fn area_of(pyramid: &Pyramid, (first, last): (DVec2, DVec2)) -> Result<(DVec2, DVec2)> {
    const STEPS: usize = 64;
    let grid = pyramid.grid();
    let crs = grid.crs().filter(|crs| crs.is_of_earth());
    let crs = crs.ok_or_else(|| {
        Error::Invalid(
            "a tile set for the globe needs a terrain with a CRS on the earth: give --crs".to_owned(),
        )
    })?;
    let points = Rect::square(I64Vec2::ZERO, STEPS + 1)
        .points()
        .map(|at| first + (last - first) * at.as_dvec2() / STEPS as f64);
    let middle = crs.to_wgs84(grid.xy(first.midpoint(last))).unwrap_or_default();
    let places = points.filter_map(|point| crs.to_wgs84(grid.xy(point))).map(|place| near(place, middle.x));
    let (mut least, mut most) =
        places.fold((middle, middle), |(least, most), place| (least.min(place), most.max(place)));
    for pole in [-90.0, 90.0] {
        if !crs.is_geographic()
            && grid.point(Position::LonLat(0.0, pole)).is_ok_and(|point| point.clamp(first, last) == point)
        {
            (least, most) = (DVec2::new(-180.0, least.y.min(pole)), DVec2::new(180.0, most.y.max(pole)));
        }
    }
    Ok((least, most))
}

/// With its longitude within half a turn of another.
fn near(place: DVec2, longitude: f64) -> DVec2 {
    place.with_x(place.x + 360.0 * ((longitude - place.x) / 360.0).round())
}

impl<'a> Resampler<'a> {
    pub fn new(pyramid: &'a Pyramid, samples: Rect) -> Result<Self> {
        let cell_m = cell_size_m(pyramid.grid().basis(samples.centre(), North::True)).max_element();
        Ok(Self {
            area_deg: area_of(pyramid, samples.area())?,
            all_deg: area_of(pyramid, pyramid.grid().area())?,
            pyramid,
            cell_m,
        })
    }

    /// `SIDE` rows from the south. A node's height does not depend on which tile asks.
    pub fn lattice(&self, address: Address) -> Result<Vec<Node>> {
        let (grid, (least, most)) = (self.pyramid.grid(), self.all_deg);
        let spacing_deg = span_deg(address.level) / CELLS as f64;
        let level = ((spacing_deg.to_radians() * RADIUS_M / self.cell_m).log2().floor() as i32)
            .clamp(0, self.pyramid.roots(DVec2::ZERO, 0.0).top_level);
        // There a global grid's columns jump from its last to its first.
        let is_at_date_line = most.x - least.x > 300.0
            && [least.x, most.x].iter().any(|&end| {
                let middle = address.place_deg(DVec2::splat(CELLS as f64 / 2.0));
                (near(middle, end).x - end).abs() < 2.0 * span_deg(address.level)
            });
        let stride = if address.level >= FIRST_SMOOTH_LEVEL && !is_at_date_line { STRIDE } else { 1 };
        let projected = |node: I64Vec2| {
            let place = near(address.place_deg((node * stride).as_dvec2()), least.x.midpoint(most.x));
            let is_near = place.abs_diff_eq(
                place.clamp(least, most),
                0.1 + 2.0 * (stride as f64 * spacing_deg + (self.cell_m / RADIUS_M).to_degrees()),
            );
            is_near
                .then(|| {
                    grid.point(Position::LonLat((place.x + 180.0).rem_euclid(360.0) - 180.0, place.y)).ok()
                })
                .flatten()
                .unwrap_or(DVec2::NAN)
        };
        let nodes = Rect::square(I64Vec2::NEG_ONE, CELLS / stride as usize + 4);
        let points: Vec<_> = nodes.points().map(projected).collect();
        let node_at = |at: I64Vec2| {
            let (node, within) = (
                at.div_euclid(I64Vec2::splat(stride)),
                at.rem_euclid(I64Vec2::splat(stride)).as_dvec2() / stride as f64,
            );
            let mix = |a: DVec2, b: DVec2, share: f64| if share == 0.0 { a } else { a.lerp(b, share) };
            let along =
                |node: I64Vec2| mix(points[nodes.index(node)], points[nodes.index(node) + 1], within.x);
            let point = mix(along(node), along(node + I64Vec2::Y), within.y);
            // A sample stands for its whole cell, or a global grid would have a trench where its ends meet.
            let inside = point.clamp(grid.area().0, grid.area().1);
            let point = if point.abs_diff_eq(inside, 0.501) { inside } else { point };
            let levels = (level..=level + FILLING_LEVELS).filter(|_| grid.has_point(point));
            let mut heights =
                levels.map(|own| self.pyramid.height_m(own, point).map(|found| Some((found?, own > level))));
            let (height_m, is_made_up) = heights.find_map(Result::transpose).unwrap_or(Ok((0.0, true)))?;
            Ok(Node { point, height_m: height_m as f32, is_made_up })
        };
        Rect::square(I64Vec2::NEG_ONE, SIDE).points().map(node_at).collect()
    }

    /// The terrain's own samples within a tile or on its border, each by its u and v.
    pub fn samples(&self, address: Address, lattice: &[Node]) -> Result<Vec<(U16Vec2, f32)>> {
        const BLOCK: i64 = 32;
        let (grid, mut samples) = (self.pyramid.grid(), Vec::new());
        let all = Rect { first: I64Vec2::ZERO, end: grid.samples().as_i64vec2() };
        // Not one box around the nodes: at the date line, they lie at both ends of a global grid.
        let near_nodes = lattice.iter().filter(|node| node.point.is_finite()).flat_map(|node| {
            [(-2, -2), (2, -2), (-2, 2), (2, 2)]
                .map(|way| (node.point.as_i64vec2() + I64Vec2::from(way)) / BLOCK)
        });
        let blocks: FxHashSet<_> = near_nodes.collect();
        let middle_deg = address.place_deg(DVec2::splat(CELLS as f64 / 2.0)).x;
        let within = |(sample, height_m): (I64Vec2, f32)| {
            let place = near(grid.crs()?.to_wgs84(grid.xy(sample.as_dvec2()))?, middle_deg);
            // It is rounded on the whole level, so that neighbours agree on what lies on their border.
            let on_level = ((place + DVec2::new(180.0, 90.0)) / span_deg(address.level) * MOST).round();
            let at = on_level - address.index.as_dvec2() * MOST;
            (at.clamp(DVec2::ZERO, DVec2::splat(MOST)) == at && !height_m.is_nan())
                .then_some((at.as_u16vec2(), height_m))
        };
        for block in
            blocks.into_iter().filter_map(|block| Rect::square(block * BLOCK, BLOCK as usize).overlap(all))
        {
            samples.extend(block.points().zip(self.pyramid.read(0, block)?.values).filter_map(within));
        }
        Ok(samples)
    }
}

//! A terrain's heights at the points of a tile of the globe.

use std::ops::RangeInclusive;

use glam::{DVec2, I64Vec2, U16Vec2};
use rustc_hash::FxHashSet;

use super::quantized::MOST;
use super::{GlobeTileId, RADIUS_M, span_deg};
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
const DEEPEST_LEVEL: u32 = 24;
/// Near a pole tiles are slivers, and thousands would go round a small terrain. So it takes fewer levels, if that saves
/// this many. With the most, a cell is still two steps of a vertex's coordinate long.
const LEVELS_SAVED: RangeInclusive<u32> = 3..=6;

pub(super) struct GlobeSample {
    /// On the terrain's grid, or NaN far from it.
    point: DVec2,
    pub height_m: f32,
    /// Then it is filled in, or else 0.
    pub is_made_up: bool,
}

pub(super) struct GlobeResampler<'a> {
    pyramid: &'a Pyramid,
    /// The least and the greatest longitude and latitude of what is wanted. The longitudes may run past 180°.
    pub area_deg: (DVec2, DVec2),
    /// Likewise, of all the terrain. Far from it, a projection may come round to it again.
    all_deg: (DVec2, DVec2),
    cell_m: f64,
    pub deepest: u32,
    /// How many levels that is short of one whose nodes are a cell apart from south to north.
    levels_saved: u32,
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

impl<'a> GlobeResampler<'a> {
    pub fn new(pyramid: &'a Pyramid, samples: Rect) -> Result<Self> {
        let cell_m = cell_size_m(pyramid.grid().basis(samples.centre(), North::True)).max_element();
        let (area_deg, all_deg) =
            (area_of(pyramid, samples.area())?, area_of(pyramid, pyramid.grid().area())?);
        let finest = ((std::f64::consts::PI * RADIUS_M / CELLS as f64 / cell_m).log2() - 0.01).ceil() as u32;
        // From west to east, nodes then stay within a cell of each other.
        let widest = 0f64.clamp(area_deg.0.y, area_deg.1.y).to_radians().cos();
        let spare = (-widest.log2() as u32).min(*LEVELS_SAVED.end()).min(finest);
        let levels_saved = if LEVELS_SAVED.contains(&spare) { spare } else { 0 };
        let deepest = (finest - levels_saved).min(DEEPEST_LEVEL);
        Ok(Self { area_deg, all_deg, pyramid, cell_m, deepest, levels_saved })
    }

    /// Where levels are saved: the heights along the western and eastern border of a tile of the deepest, a cell apart.
    pub fn meridians(&self, address: GlobeTileId, lattice: &[GlobeSample]) -> Result<Vec<(U16Vec2, f32)>> {
        let (grid, parts, mut heights) = (self.pyramid.grid(), 1 << self.levels_saved, Vec::new());
        for (column, row) in
            [0, CELLS].into_iter().flat_map(|column| (0..CELLS).map(move |row| (column, row)))
        {
            let is_near = [1, 2].iter().any(|up| lattice[(row + up) * SIDE + column + 1].point.is_finite());
            for part in (1..parts).filter(|_| is_near) {
                let cells = DVec2::new(column as f64, row as f64 + f64::from(part) / f64::from(parts));
                let at = (cells / CELLS as f64 * MOST).round();
                let place = address.place_deg(at / MOST * CELLS as f64);
                let point =
                    grid.point(Position::LonLat((place.x + 180.0).rem_euclid(360.0) - 180.0, place.y));
                let point = point.ok().filter(|&point| grid.has_point(point));
                let height_m = point.map(|point| self.pyramid.height_m(0, point)).transpose()?;
                // Over a hole, the nodes beside it will do.
                heights
                    .extend(height_m.unwrap_or(Some(0.0)).map(|height_m| (at.as_u16vec2(), height_m as f32)));
            }
        }
        Ok(heights)
    }

    /// `SIDE` rows from the south. A node's height does not depend on which tile asks.
    pub fn lattice(&self, address: GlobeTileId) -> Result<Vec<GlobeSample>> {
        let (grid, (least, most)) = (self.pyramid.grid(), self.all_deg);
        let spacing_deg = span_deg(address.level) / CELLS as f64;
        let level = ((spacing_deg.to_radians() * RADIUS_M / self.cell_m).log2().floor() as i32)
            .clamp(0, self.pyramid.roots(DVec2::ZERO, 0.0).top_level);
        let level = if address.level == self.deepest { 0 } else { level };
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
        let node_at = |at: I64Vec2| -> Result<_> {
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
            Ok(GlobeSample { point, height_m: height_m as f32, is_made_up })
        };
        let mut lattice = Vec::with_capacity(SIDE * SIDE);
        for y in -1..SIDE as i64 - 1 {
            let row = &points[nodes.index(I64Vec2::new(-1, y.div_euclid(stride)))..][..nodes.size().x];
            if row.iter().all(|point| point.is_nan()) {
                lattice.resize_with(lattice.len() + SIDE, || GlobeSample {
                    point: DVec2::NAN,
                    height_m: 0.0,
                    is_made_up: true,
                });
            } else {
                (-1..SIDE as i64 - 1)
                    .try_for_each(|x| node_at(I64Vec2::new(x, y)).map(|node| lattice.push(node)))?;
            }
        }
        Ok(lattice)
    }

    /// The terrain's own samples within a tile or on its border, each by its u and v.
    pub fn samples(&self, address: GlobeTileId, lattice: &[GlobeSample]) -> Result<Vec<(U16Vec2, f32)>> {
        const BLOCK: i64 = 32;
        let (grid, mut samples) = (self.pyramid.grid(), Vec::new());
        let all = Rect { first: I64Vec2::ZERO, end: grid.samples().as_i64vec2() };
        let reach = 1 + (1 << self.levels_saved);
        // Not one box around the nodes: at the date line, they lie at both ends of a global grid.
        let near_nodes = lattice.iter().filter(|node| node.point.is_finite()).flat_map(|node| {
            let [first, last] = [-reach, reach].map(|way| (node.point.as_i64vec2() + way) / BLOCK);
            Rect { first, end: last + 1 }.points()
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

//! Resamples a terrain's heights within the tiles of the globe.

use std::ops::RangeInclusive;

use glam::{DVec2, I64Vec2, U16Vec2};
use rustc_hash::FxHashSet;

use super::tiling::{GlobeTileId, LATTICE_CELLS, LATTICE_SIDE, MAX_COORD, RADIUS_M, span_deg};
use crate::geo::{area_around, cell_size_m};
use crate::pyramid::Pyramid;
use crate::source::Rect;
use crate::{Error, North, Position, Result};

/// From this level on, only every `STRIDE`th node is projected, and the positions of the rest are
/// interpolated.
const FIRST_INTERPOLATED_LEVEL: u32 = 7;
const STRIDE: i64 = 16;
/// A globe cannot have holes, so a hole is filled from up to this many coarser levels of the pyramid.
const HOLE_FILL_LEVELS: i32 = 5;
const MAX_LEVEL: u32 = 24;
/// Near a pole, tiles are slivers, and thousands would surround even a small terrain. The tile set then drops
/// its deepest levels, by a number in this range or not at all. With the most dropped, a cell is still two
/// quantization steps long.
const DROPPED_LEVELS: RangeInclusive<u32> = 3..=6;

/// One node of a tile's lattice.
pub(super) struct GlobeSample {
    /// The node's position on the terrain's grid, or NaN if it is far from the terrain.
    point: DVec2,
    pub height_m: f32,
    /// Whether the terrain has no data here. The height then comes from a coarser level, or is 0.
    pub is_filled: bool,
}

pub(super) struct GlobeResampler<'a> {
    pyramid: &'a Pyramid,
    /// The minimum and maximum longitude and latitude of the part to mesh. The longitudes may run past 180°.
    pub area_deg: (DVec2, DVec2),
    /// The same bounds for the whole terrain. Far outside them, a projection may wrap around onto the grid
    /// again.
    terrain_deg: (DVec2, DVec2),
    cell_m: f64,
    pub deepest: u32,
    /// The number of levels from `deepest` down to the level whose nodes are one cell apart from south to
    /// north.
    dropped_levels: u32,
}

/// Returns the minimum and maximum longitude and latitude of an area of the grid.
fn lon_lat_bounds(pyramid: &Pyramid, (first, last): (DVec2, DVec2)) -> Result<(DVec2, DVec2)> {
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
    let places =
        points.filter_map(|point| crs.to_wgs84(grid.xy(point))).map(|place| wrap_near(place, middle.x));
    let (mut min_deg, mut max_deg) = area_around(places.chain([middle]));
    for pole in [-90.0, 90.0] {
        if !crs.is_geographic()
            && grid.point(Position::LonLat(0.0, pole)).is_ok_and(|point| point.clamp(first, last) == point)
        {
            (min_deg, max_deg) =
                (DVec2::new(-180.0, min_deg.y.min(pole)), DVec2::new(180.0, max_deg.y.max(pole)));
        }
    }
    Ok((min_deg, max_deg))
}

/// Returns `place` with its longitude wrapped to within 180° of `longitude`.
fn wrap_near(place: DVec2, longitude: f64) -> DVec2 {
    place.with_x(place.x + 360.0 * ((longitude - place.x) / 360.0).round())
}

impl<'a> GlobeResampler<'a> {
    pub fn new(pyramid: &'a Pyramid, samples: Rect) -> Result<Self> {
        let cell_m = cell_size_m(pyramid.grid().basis(samples.centre(), North::True)).max_element();
        let (area_deg, terrain_deg) =
            (lon_lat_bounds(pyramid, samples.area())?, lon_lat_bounds(pyramid, pyramid.grid().area())?);
        let finest =
            ((std::f64::consts::PI * RADIUS_M / LATTICE_CELLS as f64 / cell_m).log2() - 0.01).ceil() as u32;
        // Levels are dropped only while nodes stay within a cell of each other from west to east.
        let widest = 0f64.clamp(area_deg.0.y, area_deg.1.y).to_radians().cos();
        let spare = (-widest.log2() as u32).min(*DROPPED_LEVELS.end()).min(finest);
        let dropped_levels = if DROPPED_LEVELS.contains(&spare) { spare } else { 0 };
        let deepest = (finest - dropped_levels).min(MAX_LEVEL);
        Ok(Self { area_deg, terrain_deg, pyramid, cell_m, deepest, dropped_levels })
    }

    /// Returns the heights along the west and east borders of a tile of the deepest level, one cell apart.
    /// There are none unless levels were dropped.
    pub fn meridian_heights(
        &self,
        tile_id: GlobeTileId,
        lattice: &[GlobeSample],
    ) -> Result<Vec<(U16Vec2, f32)>> {
        let (grid, parts, mut heights) = (self.pyramid.grid(), 1 << self.dropped_levels, Vec::new());
        for (column, row) in
            [0, LATTICE_CELLS].into_iter().flat_map(|column| (0..LATTICE_CELLS).map(move |row| (column, row)))
        {
            let is_near =
                [1, 2].iter().any(|up| lattice[(row + up) * LATTICE_SIDE + column + 1].point.is_finite());
            for part in (1..parts).filter(|_| is_near) {
                let cells = DVec2::new(column as f64, row as f64 + f64::from(part) / f64::from(parts));
                let at = (cells / LATTICE_CELLS as f64 * MAX_COORD).round();
                let place = tile_id.place_deg(at / MAX_COORD * LATTICE_CELLS as f64);
                let point =
                    grid.point(Position::LonLat((place.x + 180.0).rem_euclid(360.0) - 180.0, place.y));
                let point = point.ok().filter(|&point| grid.has_point(point));
                let height_m = point.map(|point| self.pyramid.height_m(0, point)).transpose()?;
                // A point over a hole is left out, and the lattice nodes beside it stand in.
                heights
                    .extend(height_m.unwrap_or(Some(0.0)).map(|height_m| (at.as_u16vec2(), height_m as f32)));
            }
        }
        Ok(heights)
    }

    /// Returns a tile's lattice, as `LATTICE_SIDE` rows from the south. A node has the same height in every
    /// tile that shares it.
    pub fn lattice(&self, tile_id: GlobeTileId) -> Result<Vec<GlobeSample>> {
        let (grid, (min_deg, max_deg)) = (self.pyramid.grid(), self.terrain_deg);
        let spacing_deg = span_deg(tile_id.level) / LATTICE_CELLS as f64;
        let level = ((spacing_deg.to_radians() * RADIUS_M / self.cell_m).log2().floor() as i32)
            .clamp(0, self.pyramid.roots(DVec2::ZERO, 0.0).top_level);
        let level = if tile_id.level == self.deepest { 0 } else { level };
        // At the date line, a global grid jumps from its last column to its first, so positions cannot be
        // interpolated.
        let is_at_date_line = max_deg.x - min_deg.x > 300.0
            && [min_deg.x, max_deg.x].iter().any(|&end| {
                let middle = tile_id.place_deg(DVec2::splat(LATTICE_CELLS as f64 / 2.0));
                (wrap_near(middle, end).x - end).abs() < 2.0 * span_deg(tile_id.level)
            });
        let stride = if tile_id.level >= FIRST_INTERPOLATED_LEVEL && !is_at_date_line { STRIDE } else { 1 };
        let projected = |node: I64Vec2| {
            let place =
                wrap_near(tile_id.place_deg((node * stride).as_dvec2()), min_deg.x.midpoint(max_deg.x));
            let is_near = place.abs_diff_eq(
                place.clamp(min_deg, max_deg),
                0.1 + 2.0 * (stride as f64 * spacing_deg + (self.cell_m / RADIUS_M).to_degrees()),
            );
            is_near
                .then(|| {
                    grid.point(Position::LonLat((place.x + 180.0).rem_euclid(360.0) - 180.0, place.y)).ok()
                })
                .flatten()
                .unwrap_or(DVec2::NAN)
        };
        let nodes = Rect::square(I64Vec2::NEG_ONE, LATTICE_CELLS / stride as usize + 4);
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
            // A sample covers its whole cell. Otherwise a global grid would have a trench where its two ends
            // meet.
            let inside = point.clamp(grid.area().0, grid.area().1);
            let point = if point.abs_diff_eq(inside, 0.501) { inside } else { point };
            let levels = (level..=level + HOLE_FILL_LEVELS).filter(|_| grid.has_point(point));
            let mut heights =
                levels.map(|own| self.pyramid.height_m(own, point).map(|found| Some((found?, own > level))));
            let (height_m, is_filled) = heights.find_map(Result::transpose).unwrap_or(Ok((0.0, true)))?;
            Ok(GlobeSample { point, height_m: height_m as f32, is_filled })
        };
        let mut lattice = Vec::with_capacity(LATTICE_SIDE * LATTICE_SIDE);
        for y in -1..LATTICE_SIDE as i64 - 1 {
            let row = &points[nodes.index(I64Vec2::new(-1, y.div_euclid(stride)))..][..nodes.size().x];
            if row.iter().all(|point| point.is_nan()) {
                lattice.resize_with(lattice.len() + LATTICE_SIDE, || GlobeSample {
                    point: DVec2::NAN,
                    height_m: 0.0,
                    is_filled: true,
                });
            } else {
                (-1..LATTICE_SIDE as i64 - 1)
                    .try_for_each(|x| node_at(I64Vec2::new(x, y)).map(|node| lattice.push(node)))?;
            }
        }
        Ok(lattice)
    }

    /// Returns the terrain's own samples within a tile or on its border, each with its quantized u and v.
    pub fn samples(&self, tile_id: GlobeTileId, lattice: &[GlobeSample]) -> Result<Vec<(U16Vec2, f32)>> {
        const BLOCK: i64 = 32;
        let (grid, mut samples) = (self.pyramid.grid(), Vec::new());
        let all = Rect { first: I64Vec2::ZERO, end: grid.samples().as_i64vec2() };
        let reach = 1 + (1 << self.dropped_levels);
        // One box around all the nodes would not do: at the date line, they lie at both ends of a global
        // grid.
        let near_nodes = lattice.iter().filter(|node| node.point.is_finite()).flat_map(|node| {
            let [first, last] = [-reach, reach].map(|offset| (node.point.as_i64vec2() + offset) / BLOCK);
            Rect { first, end: last + 1 }.points()
        });
        let blocks: FxHashSet<_> = near_nodes.collect();
        let middle_deg = tile_id.place_deg(DVec2::splat(LATTICE_CELLS as f64 / 2.0)).x;
        let within = |(sample, height_m): (I64Vec2, f32)| {
            let place = wrap_near(grid.crs()?.to_wgs84(grid.xy(sample.as_dvec2()))?, middle_deg);
            // Positions are rounded in the coordinates of the whole level, so that neighbours agree on what
            // lies on their border.
            let on_level = ((place + DVec2::new(180.0, 90.0)) / span_deg(tile_id.level) * MAX_COORD).round();
            let at = on_level - tile_id.index.as_dvec2() * MAX_COORD;
            (at.clamp(DVec2::ZERO, DVec2::splat(MAX_COORD)) == at && !height_m.is_nan())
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

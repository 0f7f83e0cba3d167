//! Rasterises trees and buildings from above into the prisms of one tile.

use glam::{DAffine2, DVec2, I64Vec2, Mat2, Vec2, Vec3, Vec4};

use super::crown::{Crown, MAX_UPRIGHT_SLOPE};
use super::{Building, Tree, walls};
use crate::geo::{Area, Grid, North, cell_of, cell_size_m};
use crate::pyramid::{
    MAX_LEAF_AREA, Patch, Prisms, TILE_SIDE, Tile, TileKey, WALL_REACH, Wall, interpolate_height,
};
use crate::source::{Field, Rect, hash};

/// Objects within this distance of a point hide some of its sky.
pub(super) const OCCLUSION_RADIUS_M: f64 = 4.0;
/// The widest margin that is rasterised around a tile, in cells.
const MAX_MARGIN: f64 = 32.0;
/// A crown with a smaller radius, in cells, is merged into a canopy instead of being drawn.
const MIN_CROWN_RADIUS: f32 = 0.7;
/// A building with a smaller area, in cells, is also merged into a canopy.
const MIN_FOOTPRINT_AREA: f64 = 1.5;
/// The height of a merged canopy, as a fraction of its trees' height.
const CANOPY_HEIGHT_FRACTION: f32 = 0.7;

#[derive(Clone, Copy, Default)]
enum Prism {
    #[default]
    Empty,
    Foliage {
        bottom_m: f32,
        has_stem: bool,
    },
    Solid {
        roof_m: f32,
        wall: Wall,
        /// The tone of the walls or, if `wall` is a pitch, that pitch.
        tone: f32,
    },
}

#[derive(Clone, Copy, Default)]
struct Cell {
    prism: Prism,
    /// The prism's height above the ground.
    top_m: f32,
    albedo: Vec3,
}

/// The merged objects in one cell that are too small to draw singly.
#[derive(Clone, Copy, Default)]
struct Canopy {
    /// The objects' total area, in cells.
    area: f32,
    /// The area-weighted sums of the objects' albedos (xyz) and heights (w).
    sums: Vec4,
}

pub(super) struct PrismRasterizer {
    /// The tile's cells and a margin, counted on the tile's level.
    rect: Rect,
    margin: usize,
    /// Maps the objects' points to cell coordinates, in which cell centres are whole numbers.
    to_cells: DAffine2,
    to_metres: Mat2,
    /// Converts a length in cells to one in the cells of the tile that supplies the ground.
    to_ground: f64,
    cell_m: Vec2,
    block_m: Option<f32>,
    cells: Vec<Cell>,
    canopies: Vec<Canopy>,
}

impl PrismRasterizer {
    /// `origin` is where the objects' own grid starts on `grid`.
    pub fn new(grid: &Grid, key: TileKey, origin: DVec2) -> Self {
        let basis = grid.basis(key.area().0.midpoint(key.area().1), North::True) / key.scale();
        // The margin uses the grid's central cell size and not this tile's, so that neighbouring tiles agree
        // on it.
        let margin = 2
            * (OCCLUSION_RADIUS_M / 2.0 / (grid.central_cell_m().max_element() * key.scale()))
                .round()
                .clamp(1.0, MAX_MARGIN / 2.0) as usize;
        let (rect, shrink) = (key.samples().grown(margin as i64), DVec2::splat(key.scale().recip()));
        Self {
            to_cells: DAffine2::from_scale_angle_translation(shrink, 0.0, origin * shrink - 0.5),
            to_ground: key.scale() / key.ground().scale(),
            to_metres: basis.inverse().as_mat2(),
            cell_m: cell_size_m(basis).as_vec2(),
            block_m: grid.block_m.map(|block_m| block_m as f32),
            cells: vec![Cell::default(); rect.len()],
            canopies: Vec::new(),
            rect,
            margin,
        }
    }

    /// The area that is rasterised, as points of the objects' grid.
    pub fn area(&self) -> Area {
        let [min_corner, max_corner] = [self.rect.first, self.rect.end]
            .map(|cell| self.to_cells.inverse().transform_point2(cell.as_dvec2() - 0.5));
        (min_corner, max_corner)
    }

    fn add_to_canopy(&mut self, point: DVec2, area: f32, albedo: Vec3, height_m: f32) {
        let cell = cell_of(self.to_cells.transform_point2(point) + 0.5);
        if self.rect.contains(cell) {
            self.canopies.resize(self.rect.len(), Canopy::default());
            let canopy = &mut self.canopies[self.rect.index(cell)];
            (canopy.area, canopy.sums) = (canopy.area + area, canopy.sums + area * albedo.extend(height_m));
        }
    }

    /// Draws a tree, which stands for `count` similar trees. `ground` has the heights around the tile.
    pub fn draw_tree(&mut self, tree: &Tree, count: f32, ground: &Field) {
        let (cell_m2, albedo) = (self.cell_m.element_product(), tree.albedo());
        if count != 1.0 || tree.crown_m / 2.0 < MIN_CROWN_RADIUS * cell_m2.sqrt() {
            let area = count * std::f32::consts::FRAC_PI_4 * tree.crown_m * tree.crown_m / cell_m2;
            return self.add_to_canopy(tree.point, area, albedo, CANOPY_HEIGHT_FRACTION * tree.height_m);
        }
        let (crown, stem) = (Crown::of(tree), self.to_cells.transform_point2(tree.point));
        let reach = (crown.radius_m / self.cell_m).as_dvec2();
        let Some(cells) =
            (Rect { first: cell_of(stem - reach) + 1, end: cell_of(stem + reach) + 1 }).overlap(self.rect)
        else {
            return;
        };
        // A stem much thinner than its cell is left out.
        let shows_stem = self.block_m.is_some() || self.cell_m.max_element() < 2.0 * tree.dbh_m;
        let (stem_cell, to_crown_radii) = (cell_of(stem + 0.5), self.to_metres / crown.radius_m);
        let (stem_radius, leaf_m) = (tree.dbh_m / 2.0 / crown.radius_m, (0.03 * tree.height_m).min(0.5));
        let ground_m = |cell: DVec2| interpolate_height(ground, (cell + 0.5) * self.to_ground);
        let (foot_m, max_lift_m) = (ground_m(stem), MAX_UPRIGHT_SLOPE * crown.radius_m);
        for at in cells.points() {
            let from_stem = to_crown_radii * (at.as_dvec2() - stem).as_vec2();
            let Some(span_m) = crown.span_m(from_stem) else { continue };
            // Prisms are measured from the ground under them, but a crown from the foot of its stem.
            let lift_m = Some(foot_m - ground_m(at.as_dvec2())).filter(|lift_m| !lift_m.is_nan());
            let [bottom_m, top_m] =
                span_m.map(|own_m| own_m + lift_m.unwrap_or(0.0).clamp(-max_lift_m, max_lift_m));
            let ragged_m = leaf_m * f32::from(hash(1, at) as u8) / 255.0;
            let (top_m, mut bottom_m) =
                (top_m - ragged_m, (bottom_m + ragged_m).min(top_m - ragged_m - leaf_m));
            let mut has_stem =
                shows_stem && (at == stem_cell || from_stem.length_squared() < stem_radius * stem_radius);
            let cell = &mut self.cells[self.rect.index(at)];
            if let Prism::Foliage { bottom_m: lower_m, has_stem: had_stem } = cell.prism {
                (bottom_m, has_stem) = (bottom_m.min(lower_m), has_stem || had_stem);
            }
            cell.prism = Prism::Foliage { bottom_m, has_stem };
            if top_m > cell.top_m {
                (cell.top_m, cell.albedo) = (top_m, albedo);
            }
        }
    }

    /// Draws a building. Buildings must come after all trees, and in order from the lowest roof up.
    pub fn draw_building(
        &mut self,
        building @ &Building { roof_m, roof_albedo: albedo, tone, .. }: &Building,
    ) {
        let (footprint, top_m) = (building.footprint.transformed(self.to_cells), roof_m - building.lowest_m);
        if footprint.area() < MIN_FOOTPRINT_AREA {
            let (min_corner, max_corner) = building.footprint.bounds();
            // Seen from the side, a house covers less ground than a tree of its width.
            return self.add_to_canopy(
                min_corner.midpoint(max_corner),
                0.6 * footprint.area() as f32,
                albedo.midpoint(Vec3::splat(0.3)),
                top_m,
            );
        }
        let (to_point, rect) = (self.to_cells.inverse(), self.rect);
        walls::rasterize(&footprint, rect, |index, wall, is_inside| {
            let (cell, uncut) =
                (&mut self.cells[index], |wall: Wall| Wall { offset: wall.offset.max(WALL_REACH), ..wall });
            let point = to_point.transform_point2(rect.point(index).as_dvec2());
            let (own_m, rise) =
                building.pitched_roof.as_ref().map_or((roof_m, DVec2::ZERO), |roof| roof.at(point));
            let (roof_m, rise) = (own_m.min(roof_m), (to_point.matrix2 * rise).as_vec2());
            // A cell that is far from any wall shows the roof's pitch instead.
            let (wall, tone) = wall.map_or_else(|| Wall::of_pitch(rise, self.cell_m), |wall| (wall, tone));
            let wall = match &mut cell.prism {
                _ if self.block_m.is_some() => is_inside.then(|| uncut(wall)),
                Prism::Solid { roof_m: other_m, .. } if *other_m > roof_m => None,
                // Where this building meets a lower one, cutting the cell would leave a slit between them.
                Prism::Solid { wall: lower, .. }
                    if lower.offset >= WALL_REACH || lower.outward.dot(wall.outward) < 0.7 =>
                {
                    *lower = uncut(*lower);
                    is_inside.then(|| uncut(wall))
                }
                _ => Some(wall),
            };
            if let Some(wall) = wall {
                *cell = Cell { prism: Prism::Solid { roof_m, wall, tone }, top_m, albedo };
            }
        });
    }

    /// Packs the cells into prisms. Returns `None` if nothing is on the tile or near it.
    pub fn into_prisms(mut self, ground: &Tile) -> Option<Prisms> {
        let mut grades = vec![0.0; self.canopies.len()];
        for ((cell, canopy), grade) in self.cells.iter_mut().zip(&self.canopies).zip(&mut grades) {
            if canopy.area > 0.0 && matches!(cell.prism, Prism::Empty) {
                let mean = canopy.sums / canopy.area;
                let top_m = (mean.w * canopy.area.min(1.0)).max(0.05);
                *cell = Cell {
                    prism: Prism::Foliage { bottom_m: 0.0, has_stem: false },
                    top_m,
                    albedo: mean.truncate(),
                };
                *grade = (canopy.area / MAX_LEAF_AREA).sqrt().max(1.0 / 63.0);
            }
        }
        if self.cells.iter().all(|cell| matches!(cell.prism, Prism::Empty)) {
            return None;
        }
        let around_m = tent_blur(
            self.cells.iter().map(|cell| cell.top_m).collect(),
            self.rect.size().x,
            self.margin / 2,
        );
        let snapped =
            |metres: f32| self.block_m.map_or(metres, |block_m| (metres / block_m).round() * block_m);
        let mut prisms =
            Prisms { shapes: vec![0; TILE_SIDE * TILE_SIDE], materials: vec![0; TILE_SIDE * TILE_SIDE] };
        for (own, at) in Rect::square(I64Vec2::ZERO, TILE_SIDE - 1)
            .points()
            .map(|at| (at.y as usize * TILE_SIDE + at.x as usize, at))
        {
            let index = self.rect.index(self.rect.first + self.margin as i64 + at);
            let (Cell { prism, top_m, albedo }, mut grade) =
                (self.cells[index], grades.get(index).copied().unwrap_or(0.0));
            prisms.shapes[own] = match prism {
                Prism::Empty => 0,
                Prism::Foliage { bottom_m, has_stem } => {
                    // In the block world a crown is at least one block thick. A merged canopy that is lower
                    // than a block keeps a sliver of height, so that its colour shows.
                    let top_m = if grade > 0.0 { snapped(top_m).max(0.05) } else { snapped(top_m) };
                    Prisms::foliage(
                        top_m,
                        snapped(bottom_m).min(top_m - self.block_m.unwrap_or(0.0)),
                        has_stem,
                    )
                }
                Prism::Solid { roof_m, wall, tone } => {
                    grade = tone;
                    let steps = if ground.is_block_world { [0; 4] } else { [0, 1, TILE_SIDE, TILE_SIDE + 1] };
                    Prisms::solid(snapped(roof_m), Patch(steps.map(|step| ground.samples[own + step])), wall)
                }
            };
            prisms.materials[own] =
                Prisms::material(albedo, grade, around_m[at.y as usize * TILE_SIDE + at.x as usize]);
        }
        Some(prisms)
    }
}

/// Blurs a square of values with a tent filter. The result is smaller by twice `radius` on every side.
fn tent_blur(mut values: Vec<f32>, side: usize, radius: usize) -> Vec<f32> {
    // Each pass is a box filter down the columns, and every second pass transposes the result.
    let mut size = [side; 2];
    for pass in 0..4 {
        let ([columns, rows], width) = (size, 2 * radius + 1);
        let (mut sums, mut means) = (vec![0.0; columns], Vec::with_capacity(values.len()));
        for (row, entering) in values.chunks(columns).enumerate() {
            sums.iter_mut().zip(entering).for_each(|(sum, value)| *sum += value);
            if let Some(first) = (row + 1).checked_sub(width) {
                means.extend(sums.iter().map(|sum| sum / width as f32));
                sums.iter_mut().zip(&values[first * columns..]).for_each(|(sum, value)| *sum -= value);
            }
        }
        (values, size) = (means, [columns, rows + 1 - width]);
        if pass % 2 == 1 {
            values =
                (0..columns).flat_map(|column| values[column..].iter().step_by(columns).copied()).collect();
            size.reverse();
        }
    }
    values
}

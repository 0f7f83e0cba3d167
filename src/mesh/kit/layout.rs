//! Chooses the pieces of each cell of a block world, and how they are turned, from the cell's class and its
//! four neighbours.

use std::f32::consts::FRAC_PI_2;

use glam::{DAffine2, DVec2, I64Vec2, Vec3};
use rustc_hash::FxHashMap;

use super::roads::{RoadCell, STEPS, lay_roads, walk};
use super::{Kit, PieceKind, PlacedPiece, PlacedPieces};
use crate::geo::cell_of;
use crate::mesh::objects::trees_over;
use crate::mesh::trees::TreeInstance;
use crate::mesh::{Mesh, MeshUnits};
use crate::monitor::checkpoint;
use crate::overlay::{CoverKind, CoverShapes};
use crate::scenery::Objects;
use crate::source::{Field, Rect, hash};
use crate::{Error, Overlay, Result, Terrain};

/// The most memory that one piece may need until it is written to a file.
pub(in crate::mesh) const PIECE_BYTES: usize = 2048;
/// A cell's pieces depend on whether its neighbours are ramps, and so on the cells this far away.
const REACH: i64 = 2;

#[derive(Clone, Copy, PartialEq)]
enum CellClass {
    Ground,
    House,
    River,
    Lake,
}

#[derive(Clone, Copy)]
struct KitCell {
    /// The height in blocks.
    level: i32,
    class: CellClass,
    /// The exits of any road over the cell, along each of `STEPS`.
    road: Option<[bool; 4]>,
}

/// What all the meshes of one block world share.
pub(in crate::mesh) struct KitWorld {
    kit: Kit,
    block_m: f64,
    shapes: Option<CoverShapes>,
    roads: FxHashMap<I64Vec2, RoadCell>,
}

/// The cells of one mesh and those around it. A cell is `None` where there is no ground.
struct KitCells {
    rect: Rect,
    all: Vec<Option<KitCell>>,
}

impl KitWorld {
    /// Plans the roads over all of `cells` at once, so that they meet from one tile to the next.
    pub fn new(kit: &Kit, terrain: &Terrain, cover: Option<&Overlay>, cells: Rect) -> Result<Self> {
        let pyramid = terrain.pyramid();
        let block_m = (pyramid.grid().block_m)
            .ok_or_else(|| Error::Invalid("a kit is for a terrain of blocks: give --blocks".to_owned()))?;
        let shapes = cover.map_or(Ok(None), |cover| cover.shapes_on(pyramid.grid()))?;
        if cover.is_some() && shapes.is_none() {
            let notice = "a kit takes its roads and water from GeoJSON land cover, so this raster adds none";
            terrain.pager.add_notice(notice.to_owned());
        }
        let near = shapes.iter().flat_map(|shapes| shapes.0.within(cells.grown(REACH).area()));
        let lines = near.filter(|shape| shape.kind == CoverKind::Road).filter_map(|shape| shape.centre_line);
        let level_at = |cell: I64Vec2| {
            Ok(pyramid.height_m(0, cell.as_dvec2() + 0.5)?.map(|top_m| (top_m / block_m).round() as i32))
        };
        let roads = lay_roads(lines, cells, level_at)?;
        Ok(Self { kit: kit.clone(), block_m, shapes, roads })
    }

    /// Classifies the cells of `rect` that are in `region`.
    fn classify(&self, rect: Rect, region: Rect, tops_m: &Field, objects: Option<&Objects>) -> KitCells {
        let mut classes = vec![CellClass::Ground; rect.len()];
        let to_centres = DAffine2::from_translation(DVec2::splat(-0.5));
        let mark = |classes: &mut [CellClass], cell, class| {
            if rect.contains(cell) {
                classes[rect.index(cell)] = class;
            }
        };
        for building in objects.iter().flat_map(|objects| objects.buildings_in(rect.grown(1).area())) {
            let (min, max) = building.footprint.bounds();
            building.footprint.transformed(to_centres).fill(rect, |run| classes[run].fill(CellClass::House));
            if (max - min).max_element() < 2.0 {
                mark(&mut classes, cell_of(min.midpoint(max)), CellClass::House);
            }
        }
        for shape in self.shapes.iter().flat_map(|shapes| shapes.0.within(rect.grown(1).area())) {
            let class = match shape.kind {
                CoverKind::River => CellClass::River,
                CoverKind::Lake => CellClass::Lake,
                _ => continue,
            };
            shape.polygon.transformed(to_centres).fill(rect, |run| classes[run].fill(class));
            // A narrow river would otherwise join only at corners.
            if let Some(line) = shape.centre_line {
                walk(line, rect, |from, to| {
                    [from, to].into_iter().for_each(|cell| mark(&mut classes, cell, class))
                });
            }
        }
        let cell_at = |(cell, class): (I64Vec2, CellClass)| {
            let top_m = Some(tops_m.values[tops_m.rect.index(cell)])
                .filter(|top_m| !top_m.is_nan() && region.contains(cell))?;
            let (road, ground) = (self.roads.get(&cell), (f64::from(top_m) / self.block_m).round() as i32);
            Some(KitCell {
                level: road.map_or(ground, |road| road.level),
                class,
                road: road.map(|road| road.exits),
            })
        };
        KitCells { rect, all: rect.points().zip(classes).map(cell_at).collect() }
    }

    /// Gives an empty mesh its pieces and its trees. `region` has the cells of all the meshes. Returns false
    /// if they need more than the mesh's spare bytes.
    pub fn fill(&self, mesh: &mut Mesh, region: Rect, objects: Option<&Objects>) -> Result<bool> {
        let (own, units) = (mesh.painter.rect.cells(), mesh.units);
        let cells = self.classify(own.grown(REACH), region, &mesh.painter.field, objects);
        let mut all = Vec::new();
        for at in own.points() {
            checkpoint()?;
            let pieces = cells.pieces_at(at, units.is_mirrored());
            let room = (mesh.spare_bytes / PIECE_BYTES + 1).saturating_sub(all.len());
            all.extend(
                pieces.take(room).map(|(kind, level, facing)| self.place(kind, at, level, facing, &units)),
            );
            if all.len() * PIECE_BYTES > mesh.spare_bytes {
                return Ok(false);
            }
        }
        let (area, spare_bytes) = (mesh.painter.rect.area(), mesh.spare_bytes - all.len() * PIECE_BYTES);
        let Some(trees) =
            objects.map_or(Ok(Some(Vec::new())), |objects| trees_over(objects, area, spare_bytes))?
        else {
            return Ok(false);
        };
        for tree in trees {
            let at = cell_of(tree.point);
            if let Some(KitCell { level, class: CellClass::Ground, road: None }) = cells.get(at) {
                let within = tree.point - at.as_dvec2() - 0.5;
                let rise = cells.ramp_at(at).map_or(0.0, |side| 0.5 + within.dot(STEPS[side].as_dvec2()));
                let foot = units.position(tree.point, (f64::from(level) + rise) * self.block_m);
                mesh.trees.push(TreeInstance::of(&tree, foot, &units));
            }
        }
        mesh.pieces = Some(PlacedPieces { kit: self.kit.clone(), all });
        Ok(true)
    }

    /// Places a piece so that its north faces along one of `STEPS`.
    fn place(
        &self,
        kind: PieceKind,
        at: I64Vec2,
        level: i32,
        facing: usize,
        units: &MeshUnits,
    ) -> PlacedPiece {
        let [ahead, aside] = [STEPS[facing], STEPS[facing].perp()]
            .map(|step| (units.from_points.matrix2 * step.as_dvec2()).as_vec2());
        PlacedPiece {
            kind,
            centre: units.position(at.as_dvec2() + 0.5, f64::from(level) * self.block_m),
            rotation_rad: ahead.to_angle() - FRAC_PI_2,
            scale: Vec3::new(aside.length(), (self.block_m * units.per_m_up) as f32, ahead.length()),
        }
    }
}

impl KitCell {
    /// Whether the cell shows water. A road that bends over water runs on a causeway.
    fn is_water(self) -> bool {
        matches!(self.class, CellClass::River | CellClass::Lake) && self.road.is_none_or(is_straight)
    }
}

fn is_straight(exits: [bool; 4]) -> bool {
    exits == [true, false, true, false] || exits == [false, true, false, true]
}

impl KitCells {
    fn get(&self, at: I64Vec2) -> Option<KitCell> {
        self.rect.contains(at).then(|| self.all[self.rect.index(at)])?
    }

    /// The side toward which a cell is a ramp, if it is one. A road climbs wherever it must. Open ground does
    /// where it has one step to climb, level ground to start from, and nothing lower beside it.
    fn ramp_at(&self, at: I64Vec2) -> Option<usize> {
        let cell = self.get(at)?;
        let rises = STEPS.map(|step| self.get(at + step).map(|beside| beside.level - cell.level));
        (0..4).find(|&side| match cell.road {
            Some(exits) => exits[side] && rises[side] == Some(1),
            None => {
                let is_open = |cell: KitCell| cell.class == CellClass::Ground && cell.road.is_none();
                is_open(cell)
                    && self.get(at + STEPS[side]).is_some_and(is_open)
                    && (0..4).all(|other| rises[other] == Some(i32::from(other == side)))
            }
        })
    }

    /// Each piece of a cell, with its level and the side that its north faces.
    fn pieces_at(&self, at: I64Vec2, is_mirrored: bool) -> impl Iterator<Item = (PieceKind, i32, usize)> {
        self.get(at).into_iter().flat_map(move |cell| {
            let (kind, facing) = self.top_at(at, cell, is_mirrored);
            let house = (cell.class == CellClass::House && cell.road.is_none()).then(|| {
                let to_road = (0..4)
                    .find(|&side| self.get(at + STEPS[side]).is_some_and(|beside| beside.road.is_some()));
                (PieceKind::House, cell.level, to_road.unwrap_or(hash(0, at >> 2) as usize % 4))
            });
            let is_wet = matches!(kind, PieceKind::River | PieceKind::Lake);
            let sides = (0..4).filter_map(move |side| Some((side, self.get(at + STEPS[side])?)));
            let edges = sides.flat_map(move |(side, beside)| {
                let shore = (is_wet && !beside.is_water()).then_some((PieceKind::Shore, cell.level, side));
                let wall = if cell.is_water() && beside.is_water() {
                    PieceKind::Waterfall
                } else {
                    PieceKind::Cliff
                };
                // A ramp hides the wall that it climbs.
                let lowest =
                    beside.level + 1 + i32::from(self.ramp_at(at + STEPS[side]) == Some((side + 2) % 4));
                (lowest..=cell.level).map(move |level| (wall, level, side)).chain(shore)
            });
            [(kind, cell.level, facing)].into_iter().chain(house).chain(edges)
        })
    }

    /// The piece that covers a cell, and the side that its north faces.
    fn top_at(&self, at: I64Vec2, cell: KitCell, is_mirrored: bool) -> (PieceKind, usize) {
        let is_wet = |side: usize| self.get(at + STEPS[side]).is_some_and(KitCell::is_water);
        match (self.ramp_at(at), cell.road, cell.class) {
            (Some(side), Some(_), _) => (PieceKind::RoadRamp, side),
            (Some(side), None, _) => (PieceKind::Ramp, side),
            (None, Some(exits), _) if cell.is_water() => (PieceKind::Bridge, usize::from(exits[1])),
            (None, Some(exits), _) => road_piece(exits, is_mirrored),
            (None, None, CellClass::River) => {
                (PieceKind::River, usize::from(is_wet(1) && is_wet(3) || !is_wet(0) && !is_wet(2)))
            }
            (None, None, CellClass::Lake) => (PieceKind::Lake, 0),
            (None, None, CellClass::Ground | CellClass::House) => (PieceKind::Ground, 0),
        }
    }
}

/// The piece of road that has these exits, and the side that its north then faces.
fn road_piece(exits: [bool; 4], is_mirrored: bool) -> (PieceKind, usize) {
    // Each piece's exits, clockwise from north.
    const PIECES: [(PieceKind, [bool; 4]); 4] = [
        (PieceKind::End, [true, false, false, false]),
        (PieceKind::Road, [true, false, true, false]),
        (PieceKind::Bend, [true, true, false, false]),
        (PieceKind::Junction, [true, true, false, true]),
    ];
    // `STEPS` run clockwise on a grid whose rows go south.
    let clockwise = if is_mirrored { 1 } else { 3 };
    let turned = PIECES.into_iter().flat_map(|piece| (0..4).map(move |facing| (piece, facing)));
    let mut fitting =
        turned.filter(|((_, own), facing)| (0..4).all(|n| own[n] == exits[(facing + n * clockwise) % 4]));
    fitting.next().map_or((PieceKind::Crossing, 0), |((kind, _), facing)| (kind, facing))
}

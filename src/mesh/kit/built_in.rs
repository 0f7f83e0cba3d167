//! Generates the built-in kit. Its models are written with X east, Y north and Z up.

use glam::{Vec2, Vec3, vec2, vec3};
use serde_json::json;

use super::{PieceKind, PiecePart};
use crate::mesh::normal_of;
use crate::mesh::units::y_up;
use crate::palette::decode_srgb;

type Color = [u8; 3];

const GRASS: Color = [112, 168, 74];
const TURF: Color = [94, 146, 62];
const EARTH: Color = [158, 116, 76];
const DARK_EARTH: Color = [140, 100, 66];
const SAND: Color = [226, 208, 152];
const WATER: Color = [72, 152, 204];
const FOAM: Color = [176, 216, 238];
const ASPHALT: Color = [104, 104, 112];
const WHITE: Color = [236, 230, 216];
const TIMBER: Color = [128, 88, 54];
const TILES: Color = [188, 82, 58];
const GLASS: Color = [62, 86, 112];

/// The borders between the verges and the road, from one edge of a cell to the other.
const LANES: [f32; 4] = [-0.5, -0.3, 0.3, 0.5];

#[derive(Default)]
struct Model(Vec<([Vec3; 3], Color)>);

impl Model {
    /// Adds a convex face, whose corners run counter-clockwise seen from outside.
    fn face<const N: usize>(&mut self, corners: [Vec3; N], color: Color) {
        self.0.extend(corners[1..].array_windows().map(|&[b, c]| ([corners[0], b, c], color)));
    }

    /// Adds a rectangle that faces up, on the surface that `height` gives.
    fn floor(&mut self, min: Vec2, max: Vec2, height: impl Fn(Vec2) -> f32, color: Color) {
        self.face([min, vec2(max.x, min.y), max, vec2(min.x, max.y)].map(|at| at.extend(height(at))), color);
    }

    /// Adds an upright rectangle, which faces to the right of the line from `from` to `to`.
    fn wall(&mut self, from: Vec2, to: Vec2, [low, high]: [f32; 2], color: Color) {
        self.face([from.extend(low), to.extend(low), to.extend(high), from.extend(high)], color);
    }

    /// Adds a box with no bottom.
    fn cuboid(&mut self, min: Vec3, max: Vec3, color: Color) {
        let corners = [vec2(min.x, min.y), vec2(max.x, min.y), vec2(max.x, max.y), vec2(min.x, max.y)];
        (0..4).for_each(|n| self.wall(corners[n], corners[(n + 1) % 4], [min.z, max.z], color));
        self.floor(corners[0], corners[2], |_| max.z, color);
    }

    fn tile(&mut self, color: Color) {
        self.floor(Vec2::splat(-0.5), Vec2::splat(0.5), |_| 0.0, color);
    }

    /// Adds a tile with a road from its middle to each of the `exits`: north, east, south and west.
    fn road(&mut self, exits: [bool; 4], height: impl Fn(Vec2) -> f32) {
        let [north, east, south, west] = exits;
        let is_paved = [[false, south, false], [west, true, east], [false, north, false]];
        for (row, column) in (0..3).flat_map(|row| (0..3).map(move |column| (row, column))) {
            let (min, max) = (vec2(LANES[column], LANES[row]), vec2(LANES[column + 1], LANES[row + 1]));
            self.floor(min, max, &height, if is_paved[row][column] { ASPHALT } else { GRASS });
        }
        let directions = [Vec2::Y, Vec2::X, Vec2::NEG_Y, Vec2::NEG_X].into_iter().zip(exits);
        for (outward, _) in directions.filter(|&(_, is_exit)| is_exit) {
            let (a, b) = (0.3 * outward - 0.02 * outward.perp(), 0.5 * outward + 0.02 * outward.perp());
            self.floor(a.min(b), a.max(b), |at| height(at) + 0.004, WHITE);
        }
    }

    /// Closes a ramp's two sides.
    fn ramp_sides(&mut self) {
        self.face([vec3(0.5, -0.5, 0.0), vec3(0.5, 0.5, 0.0), vec3(0.5, 0.5, 1.0)], EARTH);
        self.face([vec3(-0.5, 0.5, 0.0), vec3(-0.5, -0.5, 0.0), vec3(-0.5, 0.5, 1.0)], EARTH);
    }

    /// Adds a wall under the north edge, in bands that each end at a height.
    fn cliff(&mut self, bands: &[(f32, Color)]) {
        let mut low = -1.0;
        for &(high, color) in bands {
            self.wall(vec2(0.5, 0.5), vec2(-0.5, 0.5), [low, high], color);
            low = high;
        }
    }

    fn bridge(&mut self) {
        self.tile(WATER);
        self.cuboid(vec3(-0.3, -0.5, 0.0), vec3(0.3, 0.5, 0.02), ASPHALT);
        for x in [-0.36, 0.3] {
            self.cuboid(vec3(x, -0.5, 0.14), vec3(x + 0.06, 0.5, 0.19), TIMBER);
            for y in [-0.4, -0.03, 0.34] {
                self.cuboid(vec3(x, y, 0.0), vec3(x + 0.06, y + 0.06, 0.14), TIMBER);
            }
        }
    }

    fn house(&mut self) {
        let (half, eaves, ridge) = (vec2(0.38, 0.3), 0.48, 0.82);
        self.cuboid((-half).extend(0.0), half.extend(eaves), WHITE);
        self.cuboid(vec3(0.15, -0.16, 0.6), vec3(0.25, -0.06, 0.92), DARK_EARTH);
        self.wall(vec2(0.07, 0.304), vec2(-0.07, 0.304), [0.0, 0.32], TIMBER);
        // The second half of the house is the first, turned about.
        for turn in [Vec3::ONE, vec3(-1.0, -1.0, 1.0)] {
            let gable = [vec3(half.x, -half.y, eaves), half.extend(eaves), vec3(half.x, 0.0, ridge)];
            let eave = |x| vec3(x, -0.36, eaves - 0.06);
            let slope =
                [eave(-0.44), eave(0.44), vec3(0.44, 0.0, ridge + 0.01), vec3(-0.44, 0.0, ridge + 0.01)];
            self.face(gable.map(|corner| corner * turn), WHITE);
            self.face(slope.map(|corner| corner * turn), TILES);
            for x in [-0.15, 0.29] {
                let [from, to] = [x, x - 0.14].map(|x| vec2(x, 0.304) * turn.truncate());
                self.wall(from, to, [0.17, 0.33], GLASS);
            }
        }
    }
}

pub(super) fn piece(kind: PieceKind) -> PiecePart {
    let (mut model, level, rising) = (Model::default(), |_| 0.0, |at: Vec2| at.y + 0.5);
    match kind {
        PieceKind::Ground => model.tile(GRASS),
        PieceKind::Ramp => {
            model.floor(Vec2::splat(-0.5), Vec2::splat(0.5), rising, GRASS);
            model.ramp_sides();
        }
        PieceKind::RoadRamp => {
            model.road([true, false, true, false], rising);
            model.ramp_sides();
        }
        PieceKind::Cliff => model.cliff(&[(-0.62, DARK_EARTH), (-0.1, EARTH), (0.0, TURF)]),
        PieceKind::Waterfall => model.cliff(&[(-0.8, FOAM), (-0.1, WATER), (0.0, FOAM)]),
        // It slopes, so that two shores meet in a mitre at a corner.
        PieceKind::Shore => model.floor(vec2(-0.5, 0.34), Vec2::splat(0.5), |at| 0.1 * (at.y - 0.34), SAND),
        PieceKind::Road => model.road([true, false, true, false], level),
        PieceKind::Bend => model.road([true, true, false, false], level),
        PieceKind::Junction => model.road([true, true, false, true], level),
        PieceKind::Crossing => model.road([true; 4], level),
        PieceKind::End => model.road([true, false, false, false], level),
        PieceKind::Lake => model.tile(WATER),
        PieceKind::River => {
            model.tile(WATER);
            for start in [vec2(-0.16, -0.38), vec2(0.12, 0.02)] {
                model.floor(start, start + vec2(0.03, 0.28), |_| 0.004, FOAM);
            }
        }
        PieceKind::Bridge => model.bridge(),
        PieceKind::House => model.house(),
    }
    let triangles = || model.0.iter().map(|&(corners, _)| corners.map(y_up));
    let colors =
        model.0.iter().map(|&(_, [red, green, blue])| decode_srgb([red, green, blue, 255]).to_array());
    PiecePart {
        positions: triangles().flatten().collect(),
        normals: triangles()
            .flat_map(|corners| [normal_of(corners).unwrap_or(Vec3::Y).to_array(); 3])
            .collect(),
        colors: colors.flat_map(|color| [color; 3]).collect(),
        indices: (0..3 * model.0.len() as u32).collect(),
        material: json!({ "name": kind.name(), "pbrMetallicRoughness": { "metallicFactor": 0, "roughnessFactor": 1 } }),
        texture: None,
    }
}

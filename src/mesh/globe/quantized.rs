//! Encodes one tile as quantized-mesh 1.0, with the extension for vertex normals.

use glam::{DVec2, DVec3, I64Vec2, U16Vec2, Vec3Swizzles};

use super::tiling::{GlobeTileId, LATTICE_CELLS, LATTICE_SIDE, MAX_COORD, RADIUS_M};
use crate::geo::box_around;
use crate::mesh::tin::{ScatteredSamples, Tin};

/// The semi-axes of the WGS 84 ellipsoid.
const RADII_M: DVec3 = DVec3::new(RADIUS_M, RADIUS_M, 6_356_752.314_245_179);
const NORMALS_EXTENSION_ID: u8 = 1;

/// Returns the smallest power of two that, as a height step, lets the quantized heights span `range_m`.
pub(super) fn height_step_for(range_m: f32) -> f32 {
    (range_m.max(1.0) / (MAX_COORD - 1.0) as f32).log2().ceil().exp2()
}

fn to_ecef(place_deg: DVec2, height_m: f64) -> DVec3 {
    let [around, up] = place_deg.to_array().map(|degrees| DVec2::from_angle(degrees.to_radians()));
    let normal = (around * up.x).extend(up.y);
    RADII_M * (RADII_M * normal).normalize() + normal * height_m
}

/// Encodes `tin`. Its vertices must be among `scatter`, with heights that are multiples of `step_m`. Normals
/// come from the heights of the resampled lattice, `lattice_m`.
pub(super) fn encode(
    tile_id: GlobeTileId,
    tin: &Tin,
    scatter: &ScatteredSamples,
    lattice_m: &[f32],
    step_m: f32,
) -> Vec<u8> {
    let height_m = |at: U16Vec2| f64::from(scatter.heights_m[&at]);
    let cells_of = |at: U16Vec2| at.as_dvec2() / MAX_COORD * LATTICE_CELLS as f64;
    let position = |at: U16Vec2| to_ecef(tile_id.place_deg(cells_of(at)), height_m(at));
    let vertices = || tin.vertices.iter().copied();
    let (low_m, high_m) =
        vertices().map(height_m).fold((f64::MAX, f64::MIN), |(low, high), own| (low.min(own), high.max(own)));
    // The tile's own step divides the common step, so every height is stored exactly.
    let own_step_m = f64::from(height_step_for((high_m - low_m) as f32).min(step_m));
    let positions: Vec<_> = vertices().map(position).collect();
    let (min, max) = box_around(positions.iter().copied());
    let centre = min.midpoint(max);

    let mut bytes = Vec::new();
    bytes.extend(centre.to_array().into_iter().flat_map(f64::to_le_bytes));
    bytes.extend(
        [low_m, low_m + MAX_COORD * own_step_m]
            .into_iter()
            .flat_map(|height_m| (height_m as f32).to_le_bytes()),
    );
    let sphere = centre.extend(positions.iter().map(|at| at.distance(centre)).fold(0.0, f64::max));
    bytes.extend(
        sphere
            .to_array()
            .into_iter()
            .chain(occlusion_point(&positions, centre).to_array())
            .flat_map(f64::to_le_bytes),
    );

    bytes.extend((positions.len() as u32).to_le_bytes());
    let quantized = |at: U16Vec2| at.as_ivec2().extend(((height_m(at) - low_m) / own_step_m).round() as i32);
    for axis in 0..3 {
        let mut previous = 0;
        for value in vertices().map(|at| quantized(at)[axis]) {
            let delta = value - std::mem::replace(&mut previous, value);
            bytes.extend((((delta << 1) ^ (delta >> 31)) as u16).to_le_bytes());
        }
    }

    let size = if positions.len() > 1 << 16 { 4 } else { 2 };
    bytes.resize(bytes.len().next_multiple_of(size), 0);
    bytes.extend((tin.triangles.len() as u32).to_le_bytes());
    // High-water-mark encoding: each index is stored as its distance below the next unused vertex.
    let mut unused = 0;
    for &index in tin.triangles.as_flattened() {
        bytes.extend(&(unused - index).to_le_bytes()[..size]);
        unused += u32::from(index == unused);
    }
    // The vertices on each edge, in the order west, south, east and north.
    for (axis, at) in [(0, 0), (1, 0), (0, MAX_COORD as u16), (1, MAX_COORD as u16)] {
        let mut edge: Vec<_> = (0u32..).zip(&tin.vertices).filter(|(_, vertex)| vertex[axis] == at).collect();
        edge.sort_by_key(|(_, vertex)| vertex[1 - axis]);
        bytes.extend((edge.len() as u32).to_le_bytes());
        edge.iter().for_each(|(index, _)| bytes.extend(&index.to_le_bytes()[..size]));
    }

    bytes.push(NORMALS_EXTENSION_ID);
    bytes.extend((2 * positions.len() as u32).to_le_bytes());
    let position = |node: I64Vec2| {
        to_ecef(
            tile_id.place_deg(node.as_dvec2()),
            lattice_m[(node + 1).dot(I64Vec2::new(1, LATTICE_SIDE as i64)) as usize].into(),
        )
    };
    for at in vertices().map(|at| cells_of(at).round().as_i64vec2()) {
        let across = |axis_dir: I64Vec2| position(at + axis_dir) - position(at - axis_dir);
        let normal = across(I64Vec2::X).cross(across(I64Vec2::Y));
        // At a pole, columns have no width.
        let is_at_pole = tile_id.place_deg(at.as_dvec2()).y.abs() == 90.0;
        bytes.extend(oct_encode(if is_at_pole { position(at) } else { normal }));
    }
    bytes
}

/// Returns the horizon occlusion point: the point in the direction `toward` that is below the horizon only
/// when all `positions` are. It is in coordinates that scale the ellipsoid to a unit sphere.
fn occlusion_point(positions: &[DVec3], toward: DVec3) -> DVec3 {
    // A tile that wraps far around the globe has no such point. A point this distant is almost never hidden,
    // so it stands in.
    const MAX_DISTANCE: f64 = 1e6;
    let axis_dir = (toward / RADII_M).normalize();
    let distance = |position: &DVec3| {
        let scaled = position / RADII_M;
        let angle = scaled.angle_between(axis_dir) + scaled.length().max(1.0).recip().acos();
        angle.cos().max(1.0 / MAX_DISTANCE).recip()
    };
    axis_dir * positions.iter().map(distance).fold(0.0, f64::max)
}

fn oct_encode(direction: DVec3) -> [u8; 2] {
    let on_faces = direction / direction.abs().element_sum();
    let folded =
        if on_faces.z < 0.0 { (1.0 - on_faces.yx().abs()) * on_faces.xy().signum() } else { on_faces.xy() };
    folded.to_array().map(|value| (127.5 * (value + 1.0)).round() as u8)
}

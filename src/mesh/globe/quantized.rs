//! One tile in the format quantized-mesh 1.0, with its extension for normals.

use glam::{DVec2, DVec3, I64Vec2, U16Vec2, Vec3Swizzles};

use super::resample::{CELLS, SIDE};
use super::{GlobeTileId, RADIUS_M};
use crate::mesh::tin::{Scatter, Tin};

/// WGS 84's.
const RADII_M: DVec3 = DVec3::new(RADIUS_M, RADIUS_M, 6_356_752.314_245_179);
/// Each coordinate runs from 0 to this.
pub(super) const MOST: f64 = 32_767.0;
const NORMALS: u8 = 1;

/// The least power of two that has so many steps over `range_m`.
pub(super) fn step_for(range_m: f32) -> f32 {
    (range_m.max(1.0) / (MOST - 1.0) as f32).log2().ceil().exp2()
}

fn earth_centred(place_deg: DVec2, height_m: f64) -> DVec3 {
    let [around, up] = place_deg.to_array().map(|degrees| DVec2::from_angle(degrees.to_radians()));
    let normal = (around * up.x).extend(up.y);
    RADII_M * (RADII_M * normal).normalize() + normal * height_m
}

/// The vertices are among `scatter`, at whole multiples of `step_m`. Normals come from the resampler's `lattice_m`.
pub(super) fn encode(
    address: GlobeTileId,
    tin: &Tin,
    scatter: &Scatter,
    lattice_m: &[f32],
    step_m: f32,
) -> Vec<u8> {
    let height_m = |at: U16Vec2| f64::from(scatter.heights_m[&at]);
    let cells_of = |at: U16Vec2| at.as_dvec2() / MOST * CELLS as f64;
    let position = |at: U16Vec2| earth_centred(address.place_deg(cells_of(at)), height_m(at));
    let vertices = || tin.vertices.iter().copied();
    let (low_m, high_m) =
        vertices().map(height_m).fold((f64::MAX, f64::MIN), |(low, high), own| (low.min(own), high.max(own)));
    // Its own steps divide the common one, so that every height is kept exactly.
    let own_step_m = f64::from(step_for((high_m - low_m) as f32).min(step_m));
    let positions: Vec<_> = vertices().map(position).collect();
    let (least, most) =
        positions.iter().fold((DVec3::MAX, DVec3::MIN), |(least, most), &at| (least.min(at), most.max(at)));
    let centre = least.midpoint(most);

    let mut bytes = Vec::new();
    bytes.extend(centre.to_array().into_iter().flat_map(f64::to_le_bytes));
    bytes.extend(
        [low_m, low_m + MOST * own_step_m].into_iter().flat_map(|height_m| (height_m as f32).to_le_bytes()),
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
        let mut before = 0;
        for value in vertices().map(|at| quantized(at)[axis]) {
            let change = value - std::mem::replace(&mut before, value);
            bytes.extend((((change << 1) ^ (change >> 31)) as u16).to_le_bytes());
        }
    }

    let size = if positions.len() > 1 << 16 { 4 } else { 2 };
    bytes.resize(bytes.len().next_multiple_of(size), 0);
    bytes.extend((tin.triangles.len() as u32).to_le_bytes());
    // Each index counts down from the next vertex that no triangle has used yet.
    let mut unused = 0;
    for &index in tin.triangles.as_flattened() {
        bytes.extend(&(unused - index).to_le_bytes()[..size]);
        unused += u32::from(index == unused);
    }
    // West, south, east and north.
    for (axis, at) in [(0, 0), (1, 0), (0, MOST as u16), (1, MOST as u16)] {
        let mut edge: Vec<_> = (0u32..).zip(&tin.vertices).filter(|(_, vertex)| vertex[axis] == at).collect();
        edge.sort_by_key(|(_, vertex)| vertex[1 - axis]);
        bytes.extend((edge.len() as u32).to_le_bytes());
        edge.iter().for_each(|(index, _)| bytes.extend(&index.to_le_bytes()[..size]));
    }

    bytes.push(NORMALS);
    bytes.extend((2 * positions.len() as u32).to_le_bytes());
    let position = |node: I64Vec2| {
        earth_centred(
            address.place_deg(node.as_dvec2()),
            lattice_m[(node + 1).dot(I64Vec2::new(1, SIDE as i64)) as usize].into(),
        )
    };
    for at in vertices().map(|at| cells_of(at).round().as_i64vec2()) {
        let across = |way: I64Vec2| position(at + way) - position(at - way);
        let normal = across(I64Vec2::X).cross(across(I64Vec2::Y));
        // At a pole, columns have no width.
        let is_at_pole = address.place_deg(at.as_dvec2()).y.abs() == 90.0;
        bytes.extend(octahedral(if is_at_pole { position(at) } else { normal }));
    }
    bytes
}

/// Where the earth is a unit sphere: the point along `toward` that is under the horizon only when all `positions` are.
fn occlusion_point(positions: &[DVec3], toward: DVec3) -> DVec3 {
    // No point will do for a tile that wraps round so far, and one as far off as this is next to never hidden.
    const FARTHEST: f64 = 1e6;
    let way = (toward / RADII_M).normalize();
    let distance = |position: &DVec3| {
        let scaled = position / RADII_M;
        let angle = scaled.angle_between(way) + scaled.length().max(1.0).recip().acos();
        angle.cos().max(1.0 / FARTHEST).recip()
    };
    way * positions.iter().map(distance).fold(0.0, f64::max)
}

fn octahedral(direction: DVec3) -> [u8; 2] {
    let on_faces = direction / direction.abs().element_sum();
    let folded =
        if on_faces.z < 0.0 { (1.0 - on_faces.yx().abs()) * on_faces.xy().signum() } else { on_faces.xy() };
    folded.to_array().map(|value| (127.5 * (value + 1.0)).round() as u8)
}

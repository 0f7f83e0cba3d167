//! Describes a slab to the shaders: its outline, its colours, and how it shades the floor around it.

use std::sync::Arc;

use glam::{DVec2, I64Vec2, Vec3};

use super::camera::ViewContext;
use crate::Precision;
use crate::geo::cell_size_m;
use crate::gpu::uniforms::{FLOOR_MAP_SIDE, Frame, SLAB_ROW};
use crate::palette::srgb_to_linear;
use crate::residency::SlabExtent;
use crate::source::Rect;
use crate::terrain::Slab;

pub(super) const WALL_COLOR: [u8; 3] = [150, 136, 120];
/// Shadow rays from the floor accept an error of this share of the slab's diagonal, or else of a pixel.
const ERROR_SHARE: f64 = 1.0 / 3000.0;

pub(super) fn srgb_of(color: [u8; 3]) -> Vec3 {
    Vec3::from_array(color.map(f32::from)) / 255.0
}

/// `pixel_m` is the width of a pixel in a parallel projection, and otherwise 0.
pub(super) fn slab_extent(context: ViewContext<'_>, pixel_m: f64) -> Option<SlabExtent> {
    let error_m = pixel_m.max(ERROR_SHARE * context.diagonal_m());
    context.slab.map(|slab| SlabExtent { area: slab.area, floor_m: context.floor_m(), error_m })
}

/// Sets a slab's uniforms, and returns the rows of the texture `slab` in `slab.wgsl`. `anchor` is the point
/// of the grid that `frame.eye_anchor` stands for.
pub(super) fn describe_slab(frame: &mut Frame, context: ViewContext<'_>, anchor: DVec2) -> Arc<[[f32; 4]]> {
    let (Some(slab), Some(extent)) = (context.slab, slab_extent(context, frame.pixel_m.into())) else {
        return Arc::default();
    };
    let (scene, (first, last)) = (context.scene, slab.area);
    let floor = srgb_of(scene.background.unwrap_or([u8::MAX; 3]));
    let floor = if scene.precision == Precision::Linear { floor.map(srgb_to_linear) } else { floor };
    frame.floor_color = floor.extend(if scene.is_transparent { 0.0 } else { 1.0 }).to_array();
    frame.wall_color = srgb_of(scene.wall_color.unwrap_or(WALL_COLOR)).map(srgb_to_linear);
    frame.slab_error_m = extent.error_m as f32;
    (frame.slab_corner, frame.slab_size) = ((first - anchor).as_vec2(), (last - first).as_vec2());

    frame.slab_edges = slab.edges.as_ref().map_or(0, |edges| edges.normals.len() as u32);
    // Walls hide the sky from about as far out as they are high. The rim is mostly lower than the mean.
    let wall_m = 0.6
        * (slab.mean_m.max(scene.water_level_m.unwrap_or(f64::MIN)) - extent.floor_m)
        * scene.exaggeration;
    let radius =
        wall_m.clamp(0.0, 0.05 * context.diagonal_m()) / cell_size_m(context.basis(first.midpoint(last)));
    let map_size = 1.1 * (last - first + 1.0) + 4.0 * radius;
    frame.floor_map_size = map_size.as_vec2();
    let nodes = slab.edges.iter().flat_map(|edges| &edges.nodes).map(|ends| ends.map(|end| end - first));
    let pairs = nodes.chain(slab.edges.iter().flat_map(|edges| &edges.normals).copied());
    let pairs = pairs.map(|[a, b]| [a.x, a.y, b.x, b.y].map(|number| number as f32));
    let mut texels = Vec::from_iter(floor_occlusion(slab, map_size, radius).chain(pairs));
    texels.resize(texels.len().next_multiple_of(SLAB_ROW), [0.0; 4]);
    texels.into()
}

/// The share of the sky that the slab hides from each texel of the floor. It is the slab's footprint, blurred
/// twice over `radius` cells. That gives a half at the foot of a straight wall, a quarter at a corner, and
/// nothing far away.
fn floor_occlusion(slab: &Slab, map_size: DVec2, radius: DVec2) -> impl Iterator<Item = [f32; 4]> {
    let (texels, last) = (Rect::square(I64Vec2::ZERO, FLOOR_MAP_SIDE), FLOOR_MAP_SIDE as i64 - 1);
    let (texel_size, corner) = (map_size / last as f64, slab.area.0.midpoint(slab.area.1) - map_size / 2.0);
    let is_covered = |texel: I64Vec2| slab.rough_height_m(corner + texel.as_dvec2() * texel_size).is_some();
    let mut values = Vec::from_iter(texels.points().map(|texel| f32::from(u8::from(is_covered(texel)))));
    let reach = (radius / texel_size).max(DVec2::ONE).as_i64vec2();
    let at = move |values: &[f32], texel: I64Vec2| {
        values[texels.index(texel.clamp(I64Vec2::ZERO, I64Vec2::splat(last)))]
    };
    for (axis, reach) in [(I64Vec2::X, reach.x), (I64Vec2::Y, reach.y)].repeat(2) {
        let mean = |texel| {
            (-reach..=reach).map(|step| at(&values, texel + axis * step)).sum::<f32>()
                / (2 * reach + 1) as f32
        };
        values = texels.points().map(mean).collect();
    }
    texels.points().map(move |texel| {
        [(0, 0), (1, 0), (0, 1), (1, 1)].map(|step| at(&values, texel + I64Vec2::from(step)))
    })
}

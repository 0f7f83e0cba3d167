//! Flattens a selection into the array of quadtree nodes that the shaders traverse.

use bytemuck::{Pod, Zeroable};
use glam::{I64Vec2, IVec2};

use super::Selection;
use super::select::{Role, SelectedTile};
use crate::pyramid::TileKey;

/// The height of a sample with no data on the device, where a NaN is not safe.
pub(crate) const NO_DATA: f32 = -1e30;
/// The slot of a tile that is not on the device.
pub(crate) const ABSENT: u32 = u32::MAX;
/// The error of a placeholder node, which has no surface and only leads to its children.
pub(crate) const NO_SURFACE: f32 = 1e30;

/// Mirrors the struct in `quadtree.wgsl`, which documents the fields.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Node {
    pub top_m: f32,
    pub error_m: f32,
    pub children: u32,
    pub camera_children: u32,
    pub slot: u32,
    pub level: i32,
    pub corner: IVec2,
    pub max_caster_error_m: f32,
    pub max_caster_height_m: f32,
    pub object_cell_m: f32,
    pub max_caster_cell_m: f32,
    pub ground_node: u32,
    pub probe_shift: u32,
    pub padding: [u32; 2],
}

/// Returns the nodes, and the key of each node's tile. Siblings are adjacent, and every slot is `ABSENT`.
///
/// The nodes that camera rays can reach come first. Their indices therefore do not depend on the sun, and
/// stored hits stay valid when it moves.
pub(crate) fn flatten(selection: &Selection) -> (Vec<Node>, Vec<TileKey>) {
    let (roots, empty) =
        (&selection.roots, Node { top_m: NO_DATA, slot: ABSENT, probe_shift: ABSENT, ..Node::zeroed() });
    let describe = |key: &TileKey| {
        let Some(selected) = selection.tiles.get(key) else { return empty };
        let receiver = match selected.role {
            Role::Receiver(index) => Some(&selection.receivers[index]),
            _ => None,
        };
        Node {
            top_m: selected.tile_box.bounds.high_m,
            error_m: (selected.tile_box.error_m as f32).min(NO_SURFACE),
            level: key.level,
            object_cell_m: selected.tile_box.object_cell_m.unwrap_or(0.0) as f32,
            max_caster_cell_m: receiver.map_or(0.0, |receiver| receiver.max_caster_cell_m as f32),
            corner: (selected.tile_box.area.0 - roots.area.0).as_ivec2(),
            max_caster_error_m: receiver.map_or(0.0, |receiver| receiver.max_caster_error_m as f32),
            max_caster_height_m: receiver.map_or(0.0, |receiver| receiver.max_caster_height_m),
            ..empty
        }
    };
    let (mut keys, mut nodes): (_, Vec<_>) = (roots.keys.clone(), roots.keys.iter().map(describe).collect());
    if keys.len() > 1 {
        // Several roots get a common parent, which is not a tile.
        keys.insert(0, TileKey { level: roots.level(), index: I64Vec2::MAX });
        nodes.insert(
            0,
            Node { top_m: -NO_DATA, error_m: NO_SURFACE, children: 1, camera_children: 1, ..empty },
        );
    }
    for is_for_camera in [true, false] {
        let is_expanded = |selected: &SelectedTile| {
            selected.is_refined && (selected.role == Role::TooCoarse) == is_for_camera
        };
        let mut index = 0;
        while let Some(&key) = keys.get(index) {
            if selection.tiles.get(&key).is_some_and(is_expanded) {
                nodes[index].children = keys.len() as u32;
                nodes[index].camera_children = if is_for_camera { keys.len() as u32 } else { 0 };
                let ground = nodes[index].ground_node;
                nodes.extend(key.children().iter().map(describe));
                for (child, node) in (keys.len() as u32..).zip(&mut nodes[keys.len()..]) {
                    node.ground_node = if key.level > 0 { child } else { ground };
                }
                keys.extend(key.children());
            }
            index += 1;
        }
    }
    (nodes, keys)
}

//! Lays a selection out as the array of nodes that the shaders walk.

use bytemuck::{Pod, Zeroable};
use glam::{I64Vec2, IVec2};

use super::Selection;
use super::select::{Choice, Role};
use crate::pyramid::TileKey;

/// The height of no data on the device, where a NaN is not safe.
pub(crate) const NO_DATA: f32 = -1e30;
/// The slot of a tile that is not on the device.
pub(crate) const ABSENT: u32 = u32::MAX;
/// The error of a node that only leads to its children.
pub(crate) const HOLLOW: f32 = 1e30;

/// `Node` in `quadtree.wgsl`, which explains the fields.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Node {
    pub top_m: f32,
    pub error_m: f32,
    pub children: u32,
    pub seen_children: u32,
    pub slot: u32,
    pub level: i32,
    pub corner: IVec2,
    pub slack_m: f32,
    pub ceiling_m: f32,
    pub grain_m: f32,
    pub shading_grain_m: f32,
    pub ground: u32,
    pub padding: [u32; 3],
}

/// Siblings lie side by side, and each node comes with its tile. Every slot is `ABSENT`.
///
/// The nodes that the eye can reach come first, so that stored hits stay valid under another sun.
pub(crate) fn flatten(selection: &Selection) -> (Vec<Node>, Vec<TileKey>) {
    let (roots, empty) = (&selection.roots, Node { top_m: NO_DATA, slot: ABSENT, ..Node::zeroed() });
    let describe = |key: &TileKey| {
        let Some(choice) = selection.tiles.get(key) else { return empty };
        let receiver = match choice.role {
            Role::Receiver(index) => Some(&selection.receivers[index]),
            _ => None,
        };
        Node {
            top_m: choice.block.bounds.high_m,
            error_m: (choice.block.error_m as f32).min(HOLLOW),
            level: key.level,
            grain_m: choice.block.grain_m.unwrap_or(0.0) as f32,
            shading_grain_m: receiver.map_or(0.0, |receiver| receiver.grain_m as f32),
            corner: (choice.block.area.0 - roots.area.0).as_ivec2(),
            slack_m: receiver.map_or(0.0, |receiver| receiver.slack_m as f32),
            ceiling_m: receiver.map_or(0.0, |receiver| receiver.ceiling_m),
            ..empty
        }
    };
    let (mut keys, mut nodes): (_, Vec<_>) = (roots.keys.clone(), roots.keys.iter().map(describe).collect());
    if keys.len() > 1 {
        // Four roots get a node above them, though it is no tile.
        keys.insert(0, TileKey { level: roots.level(), index: I64Vec2::MAX });
        nodes.insert(0, Node { top_m: -NO_DATA, error_m: HOLLOW, children: 1, seen_children: 1, ..empty });
    }
    for is_seen in [true, false] {
        let is_due = |choice: &Choice| choice.is_refined && (choice.role == Role::TooCoarse) == is_seen;
        let mut index = 0;
        while let Some(&key) = keys.get(index) {
            if selection.tiles.get(&key).is_some_and(is_due) {
                nodes[index].children = keys.len() as u32;
                nodes[index].seen_children = if is_seen { keys.len() as u32 } else { 0 };
                let ground = nodes[index].ground;
                nodes.extend(key.children().iter().map(describe));
                for (child, node) in (keys.len() as u32..).zip(&mut nodes[keys.len()..]) {
                    node.ground = if key.level > 0 { child } else { ground };
                }
                keys.extend(key.children());
            }
            index += 1;
        }
    }
    (nodes, keys)
}

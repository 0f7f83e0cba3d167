//! Lays a selection out as the array of nodes that the shaders walk.

use bytemuck::{Pod, Zeroable};
use glam::{I64Vec2, IVec2};

use super::Selection;
use super::select::Role;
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
    pub level: u32,
    pub corner: IVec2,
    pub slack_m: f32,
    pub ceiling_m: f32,
}

/// Breadth first, with siblings side by side, and with each node's tile. Every slot is `ABSENT`.
pub(crate) fn flatten(selection: &Selection) -> (Vec<Node>, Vec<TileKey>) {
    let (roots, empty) = (&selection.roots, Node { top_m: NO_DATA, slot: ABSENT, ..Node::zeroed() });
    let (mut keys, mut nodes) = (roots.keys.clone(), Vec::new());
    if keys.len() > 1 {
        // Four roots get a node above them, though it is no tile.
        keys.insert(0, TileKey { level: roots.level(), index: I64Vec2::MAX });
        nodes.push(Node { top_m: -NO_DATA, error_m: HOLLOW, children: 1, seen_children: 1, ..empty });
    }
    while let Some(&key) = keys.get(nodes.len()) {
        let mut node = empty;
        if let Some(choice) = selection.tiles.get(&key) {
            node.top_m = choice.block.bounds.high_m;
            node.error_m = (choice.block.error_m as f32).min(HOLLOW);
            node.level = key.level as u32;
            node.corner = (choice.block.area.0 - roots.area.0).as_ivec2();
            if choice.is_refined {
                node.children = keys.len() as u32;
                keys.extend(key.children());
            }
            match choice.role {
                Role::TooCoarse => node.seen_children = node.children,
                Role::Receiver(index) => {
                    node.slack_m = selection.receivers[index].slack_m as f32;
                    node.ceiling_m = selection.receivers[index].ceiling_m;
                }
                Role::Caster => {}
            }
        }
        nodes.push(node);
    }
    (nodes, keys)
}

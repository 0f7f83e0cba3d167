//! Lays a selection out as the array of nodes that the shaders walk.

use bytemuck::{Pod, Zeroable};
use glam::IVec2;

use super::Selection;
use super::select::Role;
use crate::pyramid::TileKey;

/// The height of no data on the device, where a NaN is not safe.
pub(crate) const NO_DATA: f32 = -1e30;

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

/// Breadth first, with siblings side by side. `slot_of` gives a tile's place in the atlas.
pub(crate) fn flatten(selection: &Selection, slot_of: impl Fn(TileKey) -> u32) -> Vec<Node> {
    let mut keys = vec![selection.root];
    let mut nodes = Vec::new();
    while let Some(&key) = keys.get(nodes.len()) {
        let mut node = Node { top_m: NO_DATA, ..Node::zeroed() };
        if let Some(choice) = selection.tiles.get(&key) {
            node.top_m = choice.block.bounds.high_m;
            node.error_m = choice.block.error_m as f32;
            node.slot = slot_of(key);
            node.level = key.level as u32;
            node.corner = choice.block.area.0.as_ivec2();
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
    nodes
}

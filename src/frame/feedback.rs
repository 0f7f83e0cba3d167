//! Reads what the passes over a strip have told the host: `Feedback` in `feedback.wgsl`.

use bytemuck::{Pod, Zeroable};

use super::Quadtree;
use crate::gpu::{MOST_PAGES, Page};
use crate::pyramid::TileKey;

/// Its namesake in `feedback.wgsl`.
pub(super) const PAGE_REQUESTS: usize = 1024;

/// All but the bits for the nodes, which follow it.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct FeedbackHeader {
    pub is_unfinished: [u32; 4],
    pub page_requests: [Page; PAGE_REQUESTS],
    pub pages_used: [u32; MOST_PAGES],
}

pub(super) struct Feedback {
    pub is_unfinished: bool,
    pub tiles: Vec<TileKey>,
    pub pages: Vec<TileKey>,
    /// For each slot of the virtual texture.
    pub pages_used: Vec<u32>,
}

impl Feedback {
    pub fn bytes_for(tree: &Quadtree) -> usize {
        size_of::<FeedbackHeader>() + 16 * tree.nodes.len().div_ceil(128)
    }

    pub fn parse(bytes: &[u8], tree: &Quadtree) -> Self {
        let (header, bits) = bytes.split_at(size_of::<FeedbackHeader>());
        let header: &FeedbackHeader = bytemuck::from_bytes(header);
        let is_requested = |node: &usize| bits[node / 8] >> (node % 8) & 1 != 0;
        let requests = header.page_requests.iter().filter(|request| request.slot != 0);
        Self {
            is_unfinished: header.is_unfinished[0] != 0,
            tiles: (0..tree.keys.len()).filter(is_requested).map(|node| tree.keys[node]).collect(),
            pages: requests.map(|request| request.key(tree.origin())).collect(),
            pages_used: header.pages_used.to_vec(),
        }
    }

    pub fn has_requests(&self) -> bool {
        !self.tiles.is_empty() || !self.pages.is_empty()
    }
}

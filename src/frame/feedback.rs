//! Parses the feedback buffer of a strip, which is `Feedback` in `feedback.wgsl`.

use bytemuck::{Pod, Zeroable};

use super::Quadtree;
use crate::gpu::{MAX_PAGES, PageTableEntry};
use crate::pyramid::TileKey;

/// Must equal the constant in `feedback.wgsl`.
pub(super) const PAGE_REQUESTS: usize = 1024;

/// The fixed part of the feedback buffer. One bit for each node follows it.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct FeedbackHeader {
    pub is_unfinished: [u32; 4],
    pub page_requests: [PageTableEntry; PAGE_REQUESTS],
    pub pages_used: [u32; MAX_PAGES],
}

pub(super) struct Feedback {
    pub is_unfinished: bool,
    /// The requested tiles and pages.
    pub tiles: Vec<TileKey>,
    pub pages: Vec<TileKey>,
    /// For each slot of the virtual texture, whether a hit read it.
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

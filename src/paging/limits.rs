//! How much of a terrain's budget its tiles get: bytes on the host, and slots in the atlas.

use crate::budget::{Budget, share};
use crate::pyramid::{Prisms, TILE_BYTES};

/// The device memory of one loaded tile: its heights, their bounding planes and its ambient occlusion.
const SLOT_BYTES: usize = TILE_BYTES * 15 / 8;

/// The budget, and the settings that decide how many tiles fit in it.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub budget: Budget,
    /// Whether the budget was set explicitly. If not, each picture sets a default.
    pub is_budget_explicit: bool,
    /// Whether there is a listener, which may paint tiles.
    pub may_have_colors: bool,
    /// Whether the picture has overlays, which take part of the tiles' shares of the budget.
    pub is_draped: bool,
    /// Whether tiles may have trees or buildings.
    pub has_prisms: bool,
    /// If the picture's ambient light is traced, the bytes of its bricks.
    pub brick_bytes: Option<usize>,
}

impl Limits {
    /// The budget, scaled down so that overlays and large bricks reduce the host's cache and the atlas by the
    /// same fraction.
    fn tile_budget(self) -> Budget {
        let taken = if self.is_draped { share::OVERLAYS } else { 0.0 };
        let of_bricks = self.brick_bytes.unwrap_or(0) as f64 / self.budget.bytes_for(1.0) as f64;
        let taken = taken + (of_bricks - share::BRICKS).clamp(0.0, share::OVERLAYS);
        self.budget.part(1.0 - taken / (share::HOST_TILES + share::ATLAS))
    }

    /// The limit of the cache on the host.
    pub fn host_bytes(self) -> usize {
        self.tile_budget().bytes_for(share::HOST_TILES)
    }

    /// The bytes that painted colours and prisms add to a tile.
    fn extra_bytes(self) -> usize {
        usize::from(self.may_have_colors) * TILE_BYTES + usize::from(self.has_prisms) * Prisms::BYTES
    }

    /// How many tiles may be loaded, which is as many as the atlas's share of the budget pays for. Colours
    /// and prisms count for a third more than their size, which leaves room on the host for the tiles that
    /// generators read.
    pub fn capacity(self) -> usize {
        let probe_bytes = self.brick_bytes.map_or(0, |_| (1 + usize::from(self.has_prisms)) * TILE_BYTES);
        self.tile_budget().capacity_for(share::ATLAS, SLOT_BYTES + probe_bytes + self.extra_bytes() * 4 / 3)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pyramid::OCCLUSION_SIDE;

    #[test]
    fn loaded_tiles_leave_a_tenth_of_the_host_s_cache_for_other_tiles() {
        for budget in [Budget::new(16 << 20).unwrap(), Budget::DEFAULT] {
            for bits in 0..8 {
                let [may_have_colors, is_draped, has_prisms] = [1, 2, 4].map(|bit| bits & bit != 0);
                let limits = Limits {
                    budget,
                    is_budget_explicit: true,
                    may_have_colors,
                    is_draped,
                    has_prisms,
                    brick_bytes: None,
                };
                let tile_bytes = TILE_BYTES + OCCLUSION_SIDE * OCCLUSION_SIDE + limits.extra_bytes();
                assert!(limits.capacity() * tile_bytes <= limits.host_bytes() / 10 * 9, "{budget}, {bits:b}");
            }
        }
    }
}

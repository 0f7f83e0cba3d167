//! A tile's height bounds and geometric error, which drive culling and the choice of level.

/// A range of heights.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bounds {
    pub low_m: f32,
    pub high_m: f32,
}

impl Bounds {
    pub fn union(self, other: Self) -> Self {
        Self { low_m: self.low_m.min(other.low_m), high_m: self.high_m.max(other.high_m) }
    }
}

/// Conservative facts about a tile and all its descendants, which are known without reading samples.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Summary {
    /// Encloses the surface of this tile and of all its descendants.
    pub bounds: Bounds,
    /// The geometric error: an upper bound on the height difference between this tile's surface and level
    /// 0's.
    pub error_m: f32,
    /// Whether level 0 has a hole within this tile. Coarser levels fill a hole in from its rim.
    pub has_holes: bool,
    /// Whether level 0 ends in or next to this tile, at a hole or at the edge of the grid.
    pub has_rim: bool,
    /// Whether objects may stand on this tile or next to it.
    pub has_objects: bool,
}

impl Summary {
    /// The summary of ground with no hole, no rim and no objects.
    pub fn whole(bounds: Bounds, error_m: f32) -> Self {
        Self { bounds, error_m, has_holes: false, has_rim: false, has_objects: false }
    }

    pub(super) fn union(mut self, other: Self) -> Self {
        self.include_child(other, 0.0);
        self
    }

    /// Extends this summary to cover a child, whose surface is up to `child_error_m` from this tile's.
    pub(super) fn include_child(&mut self, child: Self, child_error_m: f32) {
        self.bounds = self.bounds.union(child.bounds);
        self.error_m = self.error_m.max(child.error_m + child_error_m);
        self.has_holes |= child.has_holes;
        self.has_rim |= child.has_rim;
    }
}

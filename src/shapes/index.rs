//! A static spatial index: a packed R-tree of bounding boxes.

use static_aabb2d_index::{Control, StaticAABB2DIndex, StaticAABB2DIndexBuilder};

use crate::geo::Area;

pub(crate) struct SpatialIndex<T> {
    pub all: Vec<T>,
    tree: StaticAABB2DIndex<f64>,
}

impl<T> SpatialIndex<T> {
    /// Indexes `all` by the bounding boxes that `area_of` returns, which must be finite.
    pub fn new(all: Vec<T>, area_of: impl Fn(&T) -> Area) -> Self {
        let mut builder = StaticAABB2DIndexBuilder::new(all.len());
        for (min_corner, max_corner) in all.iter().map(area_of) {
            builder.add(min_corner.x, min_corner.y, max_corner.x, max_corner.y);
        }
        Self { tree: builder.build().expect("each has its area"), all }
    }

    /// The indices in `all` of the items whose bounding boxes touch `area`, in ascending order.
    pub fn indices_in(&self, (min_corner, max_corner): Area) -> Vec<usize> {
        let mut indices = self.tree.query(min_corner.x, min_corner.y, max_corner.x, max_corner.y);
        indices.sort_unstable();
        indices
    }

    /// The items whose bounding boxes touch `area`, in their original order.
    pub fn within(&self, area: Area) -> impl Iterator<Item = &T> {
        self.indices_in(area).into_iter().map(|index| &self.all[index])
    }

    /// Whether any item whose bounding box touches `area` satisfies `is_wanted`.
    pub fn any_in(&self, (min_corner, max_corner): Area, mut is_wanted: impl FnMut(&T) -> bool) -> bool {
        let mut is_found = false;
        self.tree.visit_query(min_corner.x, min_corner.y, max_corner.x, max_corner.y, &mut |index: usize| {
            is_found = is_wanted(&self.all[index]);
            if is_found { Control::Break(()) } else { Control::Continue }
        });
        is_found
    }
}

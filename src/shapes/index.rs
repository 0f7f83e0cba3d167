//! Things by where they are: a packed R-tree.

use static_aabb2d_index::{Control, StaticAABB2DIndex, StaticAABB2DIndexBuilder};

use crate::geo::Area;

pub(crate) struct Index<T> {
    pub all: Vec<T>,
    tree: StaticAABB2DIndex<f64>,
}

impl<T> Index<T> {
    /// The areas are finite.
    pub fn new(all: Vec<T>, area_of: impl Fn(&T) -> Area) -> Self {
        let mut builder = StaticAABB2DIndexBuilder::new(all.len());
        for (least, most) in all.iter().map(area_of) {
            builder.add(least.x, least.y, most.x, most.y);
        }
        Self { tree: builder.build().expect("each has its area"), all }
    }

    /// The places in `all` of those whose areas touch `area`, in order.
    pub fn places_in(&self, (least, most): Area) -> Vec<usize> {
        let mut places = self.tree.query(least.x, least.y, most.x, most.y);
        places.sort_unstable();
        places
    }

    pub fn within(&self, area: Area) -> impl Iterator<Item = &T> {
        self.places_in(area).into_iter().map(|place| &self.all[place])
    }

    /// Whether any of those whose areas touch `area` `is_wanted`.
    pub fn any_in(&self, (least, most): Area, mut is_wanted: impl FnMut(&T) -> bool) -> bool {
        let mut is_found = false;
        self.tree.visit_query(least.x, least.y, most.x, most.y, &mut |place: usize| {
            is_found = is_wanted(&self.all[place]);
            if is_found { Control::Break(()) } else { Control::Continue }
        });
        is_found
    }
}

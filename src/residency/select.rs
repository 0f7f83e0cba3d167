//! Selects a frame's tiles: first the visible ones, and then those that can shadow them.

use glam::{DVec2, I64Vec2};
use rustc_hash::FxHashMap;

use super::provider::{NO_FALLBACK_LOAD_ORDER, TileProvider};
use super::receiver::{ReceiverTile, ShadowRays};
use super::view::{SlabExtent, TileBox, View, ViewTest};
use crate::pyramid::{Bounds, Pyramid, Roots, TileKey};
use crate::{Error, Result};

/// This many tiles take some 70 MB of bookkeeping, and have 17,000 million samples.
const MAX_TILES: usize = 1 << 18;

/// The tiles that one view and one sun need. They form subtrees of a pyramid, from its roots down.
pub(crate) struct Selection {
    pub(super) roots: Roots,
    pub(super) tiles: FxHashMap<TileKey, SelectedTile>,
    pub(super) receivers: Vec<ReceiverTile>,
}

pub(super) struct SelectedTile {
    pub tile_box: TileBox,
    pub role: Role,
    /// Whether some ray may descend to the tile's children. Children that no ray can meet are still left out.
    pub is_refined: bool,
}

/// A tile's role for camera rays.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// They descend to its children.
    TooCoarse,
    /// They stop at this tile. The number is its index in the list of receivers.
    Receiver(usize),
    /// The tile only casts shadows. It is out of view, or it is a descendant of a receiver.
    Caster,
}

struct Selector<'a> {
    selection: Selection,
    pyramid: &'a Pyramid,
    provider: &'a dyn TileProvider,
    view: &'a View,
    shadow_rays: &'a ShadowRays,
}

impl Selection {
    pub fn new(
        pyramid: &Pyramid,
        provider: &dyn TileProvider,
        view: &View,
        shadow_rays: &ShadowRays,
    ) -> Result<Self> {
        let mut selector = Selector::select_visible(pyramid, provider, view, shadow_rays)?;
        view.slab.into_iter().for_each(|slab| selector.add_floor(slab));
        let all: Vec<_> = (0..selector.selection.receivers.len()).collect();
        view.roots
            .keys
            .iter()
            .try_for_each(|&root| selector.add_casters(TileBox::root(root, pyramid, view), true, &all))?;
        Ok(selector.selection)
    }

    /// Prefetches: makes `provider` request the visible tiles, and keeps no selection.
    pub fn prefetch(
        pyramid: &Pyramid,
        provider: &dyn TileProvider,
        view: &View,
        shadow_rays: &ShadowRays,
    ) -> Result<()> {
        Selector::select_visible(pyramid, provider, view, shadow_rays).map(drop)
    }

    /// The tiles that rays may cross, in no order.
    pub fn keys(&self) -> impl Iterator<Item = TileKey> {
        self.tiles.iter().filter(|(_, selected)| !selected.tile_box.is_placeholder).map(|(&key, _)| key)
    }

    /// The tiles at which camera rays may stop.
    pub fn visible(&self) -> impl Iterator<Item = TileKey> {
        self.receivers.iter().map(|receiver| receiver.tile_box.key).filter(|key| self.tiles.contains_key(key))
    }

    /// An upper bound on the slope from the eye to any visible ground.
    pub fn skyline_slope(&self, view: &View) -> f64 {
        self.receivers.iter().map(|receiver| view.slope_over(&receiver.tile_box)).fold(f64::MIN, f64::max)
    }

    /// The level of the visible tile at `point`.
    pub fn level_at(&self, point: DVec2) -> Option<i32> {
        self.visible().find(|key| point.clamp(key.area().0, key.area().1) == point).map(|key| key.level)
    }
}

impl<'a> Selector<'a> {
    fn select_visible(
        pyramid: &'a Pyramid,
        provider: &'a dyn TileProvider,
        view: &'a View,
        shadow_rays: &'a ShadowRays,
    ) -> Result<Self> {
        let selection =
            Selection { roots: view.roots.clone(), tiles: FxHashMap::default(), receivers: Vec::new() };
        let mut selector = Self { selection, pyramid, provider, view, shadow_rays };
        view.roots
            .keys
            .iter()
            .try_for_each(|&root| selector.add_visible(TileBox::root(root, pyramid, view), true))?;
        Ok(selector)
    }

    /// Replaces the `estimate` that a tile inherited from its parent with the tile's own box. A tile that
    /// `has_no_fallback` has no parent that could stand in for it, so it is requested alone rather than with
    /// its siblings.
    fn resolve(&self, estimate: TileBox, has_no_fallback: bool) -> Result<Option<TileBox>> {
        let (key, top_level) = (estimate.key, self.view.roots.top_level);
        if self.selection.tiles.len() >= MAX_TILES {
            return Err(Error::TooLarge(format!(
                "this needs over {MAX_TILES} tiles at once, which is the limit: in a picture, raise --detail or lower --view-distance"
            )));
        }
        if key.level > top_level {
            return Ok(Some(estimate));
        }
        if has_no_fallback
            && !self.provider.request_all(&[key], NO_FALLBACK_LOAD_ORDER + self.view.load_order(&estimate))
        {
            // When the view distance grows, the top level becomes coarser. Until its tile has loaded, a
            // placeholder leads to the loaded children.
            let has_children =
                key.level == top_level && key.children().into_iter().any(|child| self.provider.has(child));
            return Ok(has_children.then_some(estimate));
        }
        Ok(self.provider.summary(key)?.map(|summary| estimate.with_summary(summary, self.pyramid, self.view)))
    }

    fn can_refine(&self, tile_box: &TileBox) -> bool {
        tile_box.is_placeholder
            || self.provider.request_all(&tile_box.key.children(), self.view.load_order(tile_box))
    }

    fn add_visible(&mut self, estimate: TileBox, has_no_fallback: bool) -> Result<()> {
        // Cull with the estimate first, because getting the tile's summary may mean reading a file.
        if !self.view.test(&estimate, self.pyramid).is_visible {
            return Ok(());
        }
        let Some(tile_box) = self.resolve(estimate, has_no_fallback)? else {
            self.add_open_water(estimate);
            return Ok(());
        };
        let view_test = self.view.test(&tile_box, self.pyramid);
        if !view_test.is_visible {
            return Ok(());
        }
        let role = if view_test.is_fine_enough || !self.can_refine(&tile_box) {
            let receivers = &mut self.selection.receivers;
            receivers.push(ReceiverTile::new(
                tile_box,
                &view_test,
                self.pyramid.grid(),
                self.view,
                self.shadow_rays,
            ));
            Role::Receiver(receivers.len() - 1)
        } else {
            tile_box.children().try_for_each(|child| self.add_visible(child, tile_box.is_placeholder))?;
            Role::TooCoarse
        };
        self.selection
            .tiles
            .insert(tile_box.key, SelectedTile { tile_box, role, is_refined: role == Role::TooCoarse });
        Ok(())
    }

    /// Where there is no ground, water still receives shadows.
    fn add_open_water(&mut self, estimate: TileBox) {
        let Some(water_m) = self.view.water_m else { return };
        let tile_box = TileBox { bounds: Bounds { low_m: water_m, high_m: water_m }, ..estimate };
        let view_test = self.view.test(&tile_box, self.pyramid);
        let receiver = view_test.is_visible.then(|| {
            ReceiverTile::new(tile_box, &view_test, self.pyramid.grid(), self.view, self.shadow_rays)
        });
        self.selection.receivers.extend(receiver);
    }

    /// A slab's floor and walls receive shadows from all of the slab, and from nothing else.
    fn add_floor(&mut self, SlabExtent { area, floor_m, error_m }: SlabExtent) {
        let (view, bounds) = (self.view, Bounds { low_m: floor_m as f32, high_m: floor_m as f32 });
        // No tile has this key.
        let key = TileKey { level: view.roots.level(), index: I64Vec2::MAX };
        let tile_box = TileBox { key, area, bounds, ..TileBox::root(view.roots.keys[0], self.pyramid, view) };
        let view_test = ViewTest {
            is_visible: true,
            is_fine_enough: true,
            max_error_m: error_m / view.exaggeration,
            max_caster_cell_m: 2.0 * error_m,
            area,
        };
        let within_slab = ShadowRays { reach_m: 0.0, ..self.shadow_rays.clone() };
        self.selection.receivers.push(ReceiverTile::new(
            tile_box,
            &view_test,
            self.pyramid.grid(),
            view,
            &within_slab,
        ));
    }

    /// Adds a tile and its descendants as shadow casters. `receivers` lists those whose shadow rays may
    /// descend to this tile.
    fn add_casters(&mut self, estimate: TileBox, has_no_fallback: bool, receivers: &[usize]) -> Result<()> {
        let may_shadow =
            |&index: &usize| self.selection.receivers[index].distance_to_caster_m(&estimate).is_some();
        let Some(first) = receivers.iter().position(may_shadow) else { return Ok(()) };
        let Some(tile_box) = self.resolve(estimate, has_no_fallback)? else { return Ok(()) };
        let (mut descending, mut is_met, mut can_refine) = (Vec::new(), false, None);
        for &index in &receivers[first..] {
            let receiver = &self.selection.receivers[index];
            let Some(distance_m) = receiver.distance_to_caster_m(&tile_box) else { continue };
            is_met = true;
            if receiver.needs_finer_than(&tile_box, distance_m)
                && *can_refine.get_or_insert_with(|| self.can_refine(&tile_box))
            {
                descending.push(index);
            } else {
                self.selection.receivers[index].max_caster_height_m =
                    receiver.max_caster_height_m.max(tile_box.bounds.high_m);
            }
        }
        if is_met {
            let caster = SelectedTile { tile_box, role: Role::Caster, is_refined: false };
            self.selection.tiles.entry(tile_box.key).or_insert(caster).is_refined |= !descending.is_empty();
        }
        tile_box
            .children()
            .try_for_each(|child| self.add_casters(child, tile_box.is_placeholder, &descending))
    }
}

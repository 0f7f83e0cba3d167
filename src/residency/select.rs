//! Chooses a picture's tiles: those in sight, and then those that can shade them.

use glam::DVec2;
use rustc_hash::FxHashMap;

use super::provider::{ALONE, TileProvider};
use super::reach::{Receiver, Sunward};
use super::view::{Block, View};
use crate::pyramid::{Bounds, Pyramid, Roots, TileKey};
use crate::{Error, Result};

/// Some 70 MB of bookkeeping, and 17,000 million samples.
const MOST_TILES: usize = 1 << 18;

/// The subtrees of a pyramid, from its roots.
pub(crate) struct Selection {
    pub(super) roots: Roots,
    pub(super) tiles: FxHashMap<TileKey, Choice>,
    pub(super) receivers: Vec<Receiver>,
}

pub(super) struct Choice {
    pub block: Block,
    pub role: Role,
    /// Whether some ray may go on to its children. Those that no ray can meet are still left out.
    pub is_refined: bool,
}

/// What a tile is to primary rays.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    TooCoarse,
    /// They stop here. It has this place in the list of receivers.
    Receiver(usize),
    /// It is out of their sight, or under a receiver.
    Caster,
}

struct Selector<'a> {
    selection: Selection,
    pyramid: &'a Pyramid,
    provider: &'a dyn TileProvider,
    view: &'a View,
    sunward: &'a Sunward,
}

impl Selection {
    pub fn new(
        pyramid: &Pyramid,
        provider: &dyn TileProvider,
        view: &View,
        sunward: &Sunward,
    ) -> Result<Self> {
        let mut selector = Selector::of_sight(pyramid, provider, view, sunward)?;
        let all: Vec<_> = (0..selector.selection.receivers.len()).collect();
        view.roots
            .keys
            .iter()
            .try_for_each(|&root| selector.add_casters(Block::root(root, pyramid, view), true, &all))?;
        Ok(selector.selection)
    }

    /// Only has `provider` send for the tiles in sight.
    pub fn foresee(
        pyramid: &Pyramid,
        provider: &dyn TileProvider,
        view: &View,
        sunward: &Sunward,
    ) -> Result<()> {
        Selector::of_sight(pyramid, provider, view, sunward).map(drop)
    }

    /// The tiles that rays may cross, in no order.
    pub fn keys(&self) -> impl Iterator<Item = TileKey> {
        self.tiles.iter().filter(|(_, choice)| !choice.block.is_hollow).map(|(&key, _)| key)
    }

    /// The tiles that primary rays may stop at.
    pub fn seen(&self) -> impl Iterator<Item = TileKey> {
        self.receivers.iter().map(|receiver| receiver.block.key).filter(|key| self.tiles.contains_key(key))
    }

    /// A slope that no ground in sight rises over, as seen from the eye.
    pub fn skyline_slope(&self, view: &View) -> f64 {
        self.receivers.iter().map(|receiver| view.slope_over(&receiver.block)).fold(f64::MIN, f64::max)
    }

    /// The level that is seen at `point`.
    pub fn level_at(&self, point: DVec2) -> Option<i32> {
        self.seen().find(|key| point.clamp(key.area().0, key.area().1) == point).map(|key| key.level)
    }
}

impl<'a> Selector<'a> {
    fn of_sight(
        pyramid: &'a Pyramid,
        provider: &'a dyn TileProvider,
        view: &'a View,
        sunward: &'a Sunward,
    ) -> Result<Self> {
        let selection =
            Selection { roots: view.roots.clone(), tiles: FxHashMap::default(), receivers: Vec::new() };
        let mut selector = Self { selection, pyramid, provider, view, sunward };
        view.roots
            .keys
            .iter()
            .try_for_each(|&root| selector.add_in_sight(Block::root(root, pyramid, view), true))?;
        Ok(selector)
    }

    /// A tile's own block, where `guess` is what its parent says of it. One that is `alone` has no
    /// parent that could stand in for it, so it is taken as it comes and not with its siblings.
    fn block(&self, guess: Block, is_alone: bool) -> Result<Option<Block>> {
        let (key, top_level) = (guess.key, self.view.roots.top_level);
        if self.selection.tiles.len() >= MOST_TILES {
            return Err(Error::TooLarge(format!(
                "this needs over {MOST_TILES} tiles at once, which is the limit: in a picture, raise --detail or lower --view-distance"
            )));
        }
        if key.level > top_level {
            return Ok(Some(guess));
        }
        if is_alone && !self.provider.offers(&[key], ALONE + self.view.urgency(&guess)) {
            // When the view distance grows, the former top tiles serve until the new ones come.
            let has_former =
                key.level == top_level && key.children().into_iter().any(|child| self.provider.has(child));
            return Ok(has_former.then_some(guess));
        }
        Ok(self.provider.summary(key)?.map(|summary| guess.known(summary, self.pyramid, self.view)))
    }

    fn can_refine(&self, block: &Block) -> bool {
        block.is_hollow || self.provider.offers(&block.key.children(), self.view.urgency(block))
    }

    fn add_in_sight(&mut self, guess: Block, is_alone: bool) -> Result<()> {
        // To learn more of a tile may mean reading a file.
        if !self.view.sight(&guess, self.pyramid).is_in_sight {
            return Ok(());
        }
        let Some(block) = self.block(guess, is_alone)? else {
            self.add_open_water(guess);
            return Ok(());
        };
        let sighting = self.view.sight(&block, self.pyramid);
        if !sighting.is_in_sight {
            return Ok(());
        }
        let role = if sighting.is_fine_enough || !self.can_refine(&block) {
            let receivers = &mut self.selection.receivers;
            receivers.push(Receiver::new(block, &sighting, self.pyramid.grid(), self.view, self.sunward));
            Role::Receiver(receivers.len() - 1)
        } else {
            block.quarters().try_for_each(|quarter| self.add_in_sight(quarter, block.is_hollow))?;
            Role::TooCoarse
        };
        self.selection.tiles.insert(block.key, Choice { block, role, is_refined: role == Role::TooCoarse });
        Ok(())
    }

    /// Where there is no ground, water still takes shadows.
    fn add_open_water(&mut self, guess: Block) {
        let Some(water_m) = self.view.water_m else { return };
        let block = Block { bounds: Bounds { low_m: water_m, high_m: water_m }, ..guess };
        let sighting = self.view.sight(&block, self.pyramid);
        let receiver = sighting
            .is_in_sight
            .then(|| Receiver::new(block, &sighting, self.pyramid.grid(), self.view, self.sunward));
        self.selection.receivers.extend(receiver);
    }

    /// `receivers` are those whose shadow rays may come down to this tile.
    fn add_casters(&mut self, guess: Block, is_alone: bool, receivers: &[usize]) -> Result<()> {
        let shades = |&index: &usize| self.selection.receivers[index].distance_to_caster_m(&guess).is_some();
        let Some(first) = receivers.iter().position(shades) else { return Ok(()) };
        let Some(block) = self.block(guess, is_alone)? else { return Ok(()) };
        let (mut descending, mut is_met, mut can_refine) = (Vec::new(), false, None);
        for &index in &receivers[first..] {
            let receiver = &self.selection.receivers[index];
            let Some(distance_m) = receiver.distance_to_caster_m(&block) else { continue };
            is_met = true;
            if receiver.needs_finer_than(&block, distance_m)
                && *can_refine.get_or_insert_with(|| self.can_refine(&block))
            {
                descending.push(index);
            } else {
                self.selection.receivers[index].ceiling_m = receiver.ceiling_m.max(block.bounds.high_m);
            }
        }
        if is_met {
            let caster = Choice { block, role: Role::Caster, is_refined: false };
            self.selection.tiles.entry(block.key).or_insert(caster).is_refined |= !descending.is_empty();
        }
        block.quarters().try_for_each(|quarter| self.add_casters(quarter, block.is_hollow, &descending))
    }
}

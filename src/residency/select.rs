//! Chooses a picture's tiles: those in sight, and then those that can shade them.

use std::collections::HashMap;

use super::reach::{Receiver, Sunward};
use super::view::{Block, View};
use crate::Result;
use crate::pyramid::{Pyramid, TileKey};

/// A subtree of a pyramid, from its root.
pub(crate) struct Selection {
    pub(super) root: TileKey,
    pub(super) tiles: HashMap<TileKey, Choice>,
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

impl Selection {
    pub fn new(pyramid: &Pyramid, view: &View, sunward: &Sunward) -> Result<Self> {
        let mut selection = Self { root: pyramid.root(), tiles: HashMap::new(), receivers: Vec::new() };
        selection.add_in_sight(pyramid, pyramid.root(), view, sunward)?;
        let all: Vec<_> = (0..selection.receivers.len()).collect();
        selection.add_casters(pyramid, pyramid.root(), view, &all)?;
        Ok(selection)
    }

    pub fn keys(&self) -> impl ExactSizeIterator<Item = TileKey> + Clone {
        self.tiles.keys().copied()
    }

    fn add_in_sight(
        &mut self,
        pyramid: &Pyramid,
        key: TileKey,
        view: &View,
        sunward: &Sunward,
    ) -> Result<()> {
        let Some(block) = Block::new(pyramid, key, view)? else { return Ok(()) };
        let sighting = view.sight(&block, pyramid);
        if !sighting.is_in_sight {
            return Ok(());
        }
        let role = if sighting.is_fine_enough {
            self.receivers.push(Receiver::new(block, sighting.unseen_m, pyramid.grid(), view, sunward));
            Role::Receiver(self.receivers.len() - 1)
        } else {
            for child in key.children() {
                self.add_in_sight(pyramid, child, view, sunward)?;
            }
            Role::TooCoarse
        };
        self.tiles.insert(key, Choice { block, role, is_refined: role == Role::TooCoarse });
        Ok(())
    }

    /// `receivers` are those whose shadow rays may come down to this tile.
    fn add_casters(
        &mut self,
        pyramid: &Pyramid,
        key: TileKey,
        view: &View,
        receivers: &[usize],
    ) -> Result<()> {
        let Some(block) = Block::new(pyramid, key, view)? else { return Ok(()) };
        let mut descending = Vec::new();
        for &index in receivers {
            let receiver = &mut self.receivers[index];
            let Some(distance_m) = receiver.distance_to_caster_m(&block) else { continue };
            let choice =
                self.tiles.entry(key).or_insert(Choice { block, role: Role::Caster, is_refined: false });
            if receiver.needs_finer_than(&block, distance_m) {
                choice.is_refined = true;
                descending.push(index);
            } else {
                receiver.ceiling_m = receiver.ceiling_m.max(block.bounds.high_m);
            }
        }
        if !descending.is_empty() {
            for child in key.children() {
                self.add_casters(pyramid, child, view, &descending)?;
            }
        }
        Ok(())
    }
}

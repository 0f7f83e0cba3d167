//! A listener that records its events.

use std::sync::{Arc, Mutex};

use ridgelight::{Listener, LoadedTile, Move, TileId};

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    Load(TileId),
    Evict(TileId),
    Move(Move),
}

/// Clones append to the same log, each under its own name.
#[derive(Clone, Default)]
pub struct EventLog {
    name: char,
    events: Arc<Mutex<Vec<(char, Event)>>>,
}

impl EventLog {
    pub fn named(&self, name: char) -> Self {
        Self { name, ..self.clone() }
    }

    pub fn take(&self) -> Vec<(char, Event)> {
        std::mem::take(&mut self.events.lock().unwrap())
    }

    fn record(&self, event: Event) {
        self.events.lock().unwrap().push((self.name, event));
    }
}

impl Listener for EventLog {
    fn on_load(&mut self, tile: &mut LoadedTile) {
        self.record(Event::Load(tile.id()));
    }

    fn on_evict(&mut self, tile: &LoadedTile) {
        self.record(Event::Evict(tile.id()));
    }

    fn on_move(&mut self, moved: &Move) {
        self.record(Event::Move(moved.clone()));
    }
}

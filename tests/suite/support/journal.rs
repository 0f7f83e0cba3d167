//! A listener that writes down what it hears.

use std::sync::{Arc, Mutex};

use ridgelight::{Listener, LoadedTile, Move, TileId};

#[derive(Clone, Debug, PartialEq)]
pub enum Heard {
    Load(TileId),
    Evict(TileId),
    Move(Move),
}

/// Clones write in the same book, each under its own name.
#[derive(Clone, Default)]
pub struct Journal {
    name: char,
    book: Arc<Mutex<Vec<(char, Heard)>>>,
}

impl Journal {
    pub fn named(&self, name: char) -> Self {
        Self { name, ..self.clone() }
    }

    pub fn take(&self) -> Vec<(char, Heard)> {
        std::mem::take(&mut self.book.lock().unwrap())
    }

    fn write(&self, heard: Heard) {
        self.book.lock().unwrap().push((self.name, heard));
    }
}

impl Listener for Journal {
    fn on_load(&mut self, tile: &mut LoadedTile) {
        self.write(Heard::Load(tile.id()));
    }

    fn on_evict(&mut self, tile: &LoadedTile) {
        self.write(Heard::Evict(tile.id()));
    }

    fn on_move(&mut self, moved: &Move) {
        self.write(Heard::Move(moved.clone()));
    }
}

//! A terrain that a host program keeps open from one command to the next, with what was last made for it.

use std::path::{Path, PathBuf};

use super::flags;
use crate::frame::SpareTracer;
use crate::memo::Memo;
use crate::source::fingerprint;
use crate::{Result, Settings, Terrain};

pub struct OpenTerrain {
    pub(super) settings: Settings,
    /// It is `None` for `earth`, of which each command fetches its own part.
    pub(super) ground: Option<Terrain>,
    /// The ground with its surround and scenery, and the settings and the states of the files that gave
    /// those.
    with_scenery: Memo<(Settings, Vec<Option<u64>>), Terrain>,
    pub(super) spare_tracer: SpareTracer,
}

impl OpenTerrain {
    pub(super) fn new(settings: Settings, ground: Option<Terrain>) -> Self {
        Self { settings, ground, with_scenery: Memo::default(), spare_tracer: SpareTracer::default() }
    }

    /// Its inputs, named so that they open from any folder.
    pub fn inputs(&self) -> Vec<PathBuf> {
        self.settings.absolute_inputs()
    }

    /// The pyramid that holds all of it, if there is one.
    pub fn pyramid(&self) -> Option<&Path> {
        self.ground.as_ref().filter(|ground| ground.surround.is_none())?.file.as_deref()
    }

    /// Returns the ground, unless `settings` would read it another way, as a scene file can make them.
    pub(super) fn ground_for(&self, settings: &Settings) -> Option<Terrain> {
        let keys = flags::reading();
        let of_reading = |settings: &Settings| settings.only(keys.iter().map(|flag| flag.get_id().as_str()));
        // `earth` brings a surround of its own, except with these.
        let must_be_bare = settings.has("surround") || settings.has("blocks");
        let suits = |ground: &Terrain| !(must_be_bare && ground.surround.is_some());
        self.ground
            .clone()
            .filter(|ground| suits(ground) && of_reading(settings) == of_reading(&self.settings))
    }

    /// Calls `add` to give the ground its surround and scenery, unless the last call's were the same.
    pub(super) fn with_scenery(
        &self,
        settings: &Settings,
        add: impl FnOnce() -> Result<Terrain>,
    ) -> Result<Terrain> {
        let keys =
            [flags::objects(), flags::colors(), flags::pick(["surround", "surround-offset"]).into()].concat();
        let additions = settings.only(keys.iter().map(|flag| flag.get_id().as_str()));
        let states = additions.files().iter().map(|file| fingerprint(file).ok()).collect();
        let key = (additions, states);
        let terrain = self.with_scenery.get(|last| *last == key, || Ok((key.clone(), add()?)))?;
        Ok(Terrain::clone(&terrain))
    }
}

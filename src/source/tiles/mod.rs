//! Numbered heightmap files laid over endless ground, which is a fractal or else flat at zero.

mod digest;
mod grid;
mod pattern;
mod save;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use glam::I64Vec2;

pub(super) use grid::TileGrid;
pub(super) use pattern::{Pattern, is_pattern};
pub(crate) use save::{TERRAIN_FILE_NAME, save};

use super::field::{Field, Rect};
use super::fractal::Fractal;
use super::{Departure, Layout, Region, Source};
use crate::{Error, Result, lock};
use digest::{Digest, SpilledLevels};

/// Files are read to find a region's departure while they have this many samples at most, or are four.
const MOST_SCANNED: usize = 1 << 23;
/// Missing tiles that are told by name.
const MOST_TOLD: usize = 8;

pub(super) struct Tiles {
    grid: TileGrid,
    beneath: Option<Fractal>,
    layout: Layout,
    /// The rectangle around the files' places.
    places: Rect,
    spill: SpilledLevels,
    /// Each has its own lock, so that a file is decoded once while others are too.
    digests: BTreeMap<[i64; 2], Mutex<Option<Arc<Digest>>>>,
    missing: Mutex<Missing>,
}

/// The tiles that were needed and are not there.
#[derive(Default)]
struct Missing {
    among_the_files: BTreeSet<[i64; 2]>,
    is_beyond_the_files: bool,
}

fn spill_failed(error: std::io::Error) -> Error {
    Error::write(&std::env::temp_dir(), error)
}

impl Tiles {
    pub fn new(grid: TileGrid, beneath: Option<Fractal>, cell_m: f64) -> Result<Self> {
        let none = Rect { first: I64Vec2::MAX, end: I64Vec2::MIN };
        let places = grid
            .files
            .keys()
            .map(|&place| I64Vec2::from(place))
            .fold(none, |all, place| Rect { first: all.first.min(place), end: all.end.max(place + 1) });
        let (relief_m, [low_m, high_m]) =
            (beneath.as_ref().map_or(0.0, |ground| ground.relief_m), grid.range_m);
        let mut layout = Layout::endless(cell_m, low_m.min(0.0), high_m.max(relief_m as f32))?;
        let [south_west, north_east] = [places.first, places.end - 1].map(|place| grid.tiling.rect_of(place));
        layout.home = match &beneath {
            Some(fractal) => fractal.layout()?.home,
            None => (
                south_west.first.min(north_east.first).as_dvec2(),
                (south_west.end.max(north_east.end) - 1).as_dvec2(),
            ),
        };
        let digests = grid.files.keys().map(|&place| (place, Mutex::default())).collect();
        let spill = SpilledLevels::new().map_err(spill_failed)?;
        Ok(Self { grid, beneath, layout, places, spill, digests, missing: Mutex::default() })
    }

    /// The places of the tiles that the filter of a region's level reaches.
    fn places_under(&self, region: &Region) -> Rect {
        let Region { level, rect, .. } = *region;
        let own = Rect { first: rect.first << level, end: ((rect.end - 1) << level) + 1 };
        self.grid.tiling.places_in(own.grown((1 << level) - 1))
    }

    fn ground(&self, level: u32, rect: Rect) -> Result<Field> {
        let Some(fractal) = &self.beneath else { return Ok(Field::filled(rect, 0.0)) };
        Ok(Field { rect, values: fractal.read(&Region::new(&self.layout.grid, level, rect))? })
    }

    fn digest(&self, place: I64Vec2) -> Result<Arc<Digest>> {
        let mut kept = lock(&self.digests[&place.to_array()]);
        if let Some(digest) = &*kept {
            return Ok(digest.clone());
        }
        let mut heights = self.grid.decode(place)?;
        // A shared sample is the eastern tile's, or else the northern one's.
        for other in
            self.grid.present(Rect::square(place - 1, 3)).filter(|other| other.to_array() > place.to_array())
        {
            if let Some(shared) = heights.rect.overlap(self.grid.tiling.rect_of(other)) {
                heights.combine(&Field::filled(shared, f32::NAN), |_, none| none);
            }
        }
        let beneath = self.ground(0, heights.rect)?;
        Ok(kept.insert(Arc::new(self.spill.keep(heights, beneath).map_err(spill_failed)?)).clone())
    }

    fn note_missing(&self, places: Rect) {
        let (mut missing, name) =
            (lock(&self.missing), |place| self.grid.pattern.path_at(place).display().to_string());
        let among = places.overlap(self.places);
        let gaps = among
            .into_iter()
            .flat_map(Rect::points)
            .filter(|at| !self.grid.files.contains_key(&at.to_array()));
        for place in gaps {
            match missing.among_the_files.len() {
                count if count > MOST_TOLD => break,
                _ if !missing.among_the_files.insert(place.into()) => {}
                MOST_TOLD => self.grid.tell("more tiles are missing, and are flat at zero too".to_owned()),
                _ => self.grid.tell(format!("{} is missing, so it is flat at zero", name(place))),
            }
        }
        if among != Some(places) && !std::mem::replace(&mut missing.is_beyond_the_files, true) {
            let corner =
                if places.first.cmplt(self.places.first).any() { places.first } else { places.end - 1 };
            let nearest =
                corner.clamp(self.places.first - 1, self.places.end).clamp(places.first, places.end - 1);
            let name = name(nearest);
            self.grid.tell(format!("{name} is missing, as is all around the tiles, so it is flat at zero"));
        }
    }
}

impl Source for Tiles {
    fn layout(&self) -> Result<Layout> {
        Ok(self.layout.clone())
    }

    fn read(&self, region: &Region) -> Result<Vec<f32>> {
        let (places, Region { level, rect, .. }) = (self.places_under(region), *region);
        if self.beneath.is_none() {
            self.note_missing(places);
        }
        let mut heights = if level == 0 { Field::filled(rect, f32::NAN) } else { self.ground(level, rect)? };
        let [low_m, high_m] = self.layout.range_m;
        for place in self.grid.present(places) {
            match self.spill.read(&*self.digest(place)?, level, rect).map_err(spill_failed)? {
                // `max` gives whichever is a number.
                Some(own) if level == 0 => heights.combine(&own, f32::max),
                Some(added) => heights.combine(&added, |height, added| height + added),
                None => {}
            }
        }
        if heights.values.iter().any(|height| height.is_nan()) {
            heights.combine(
                &self.ground(0, rect)?,
                |height, ground| if height.is_nan() { ground } else { height },
            );
        }
        Ok(heights.values.into_iter().map(|height| height.clamp(low_m, high_m)).collect())
    }

    fn departure(&self, region: &Region) -> Departure {
        let most = (MOST_SCANNED / self.grid.tiling.rect_of(I64Vec2::ZERO).len()).max(4);
        match self.grid.present(self.places_under(region)).take(most + 1).count() {
            0 if self.beneath.is_some() => Departure::Typical,
            0 => Departure::AtMost(0.0),
            count if count <= most => Departure::Unknown,
            _ => Departure::AtMost(f32::INFINITY),
        }
    }

    fn notices(&self) -> Vec<String> {
        lock(&self.grid.notices).clone()
    }
}

//! `Terrain`, the public handle to a pyramid and its pager.
//!
//! `open` makes one from files, a source or a slice, and `cache` keeps imported pyramids for the next run.
//! `info` describes one. `surface` and `ray` query its ground on the CPU. `part` selects some of its samples,
//! which an `outline` may clip, and `slab` cuts those out for a picture. A `surround` continues it past its
//! edges, `samples` are the built-in terrains, and `relief` measures how steep one is. `fractal` lets the
//! viewer change a generated one, and `stations` reads named places on one. `worldwide` chooses which part of
//! a server's terrain to fetch.

mod cache;
#[cfg(feature = "viewer")]
mod fractal;
mod info;
mod open;
mod outline;
mod part;
mod ray;
mod relief;
mod samples;
mod slab;
mod stations;
mod surface;
mod surround;
mod worldwide;

use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use glam::{DVec2, I64Vec2};

pub use cache::{Cache, Cached};
pub use info::Info;
pub(crate) use open::build_array;
use open::build_temporary;
pub(crate) use outline::GridOutline;
pub use outline::Outline;
pub(crate) use part::Crop;
pub use part::Part;
pub use ray::Hit;
pub(crate) use samples::sample_name;
pub(crate) use slab::Slab;
pub use stations::Stations;
pub use surface::Surface;
use surround::{JOINT_SHARE, Surround};
pub(crate) use worldwide::{awaits_place, is_worldwide};

use crate::budget::Budget;
use crate::geo::PositionList;
use crate::memo::Memo;
use crate::monitor::{begin_call, checkpoint, reporter};
use crate::paging::Pager;
use crate::pyramid::Pyramid;
use crate::scenery::{Objects, TownObjects, in_blocks, split_town, with_objects};
use crate::source::{self, TerrainFile};
use crate::text::Rows;
use crate::{Error, Import, Listener, North, Position, Result, Scenery, Sun};

/// A height field, tiled and ready to trace. Tiles are read as they are needed, and clones share them.
#[derive(Clone)]
pub struct Terrain {
    pub(crate) pager: Arc<Pager>,
    /// The settings of the fractal, if the terrain is generated.
    terrain_file: Option<TerrainFile>,
    /// Notices from opening this terrain. Those about its source files are stored in the pyramid.
    notices: Vec<String>,
    /// The pyramid that another process could open, if its heights are in one.
    pub(crate) file: Option<PathBuf>,
    pub(crate) provenance: Arc<Provenance>,
    pub(crate) objects: Option<Arc<Objects>>,
    pub(crate) surround: Option<Arc<Surround>>,
    last_slab: Arc<Memo<(Weak<Pyramid>, Part), Slab>>,
}

/// What a terrain was opened from, so that a scene can be recorded with it. `inputs` is empty for the sample,
/// and for terrain from a slice or a program's own source.
#[derive(Clone, Default)]
pub(crate) struct Provenance {
    pub inputs: Vec<PathBuf>,
    pub import: Import,
    pub scenery: Option<Scenery>,
}

impl Terrain {
    fn new(pyramid: Pyramid) -> Self {
        Self {
            pager: Arc::new(Pager::new(Arc::new(pyramid))),
            terrain_file: None,
            notices: Vec::new(),
            file: None,
            provenance: Arc::default(),
            objects: None,
            surround: None,
            last_slab: Arc::default(),
        }
    }

    pub(crate) fn pyramid(&self) -> &Pyramid {
        &self.pager.pyramid
    }

    /// Returns this terrain with trees and buildings on it, or turned into blocks. Pictures, sunlight and
    /// meshes include the objects, but a [`Surface`] does not. The result starts with this terrain's budget,
    /// and has no listeners.
    pub fn with(&self, scenery: &Scenery) -> Result<Self> {
        begin_call()?;
        scenery.validate()?;
        if scenery.block_m.is_none() && !scenery.has_objects() {
            return Ok(self.clone());
        }
        if self.provenance.scenery.is_some() {
            return Err(Error::Invalid("the terrain has scenery already: give it all at once".to_owned()));
        }
        let (mut terrain, mut pyramid) = (self.clone(), Arc::new(self.pyramid().with_own_cache()));
        let mut town = TownObjects::default();
        if scenery.is_town {
            let ground;
            (ground, town) = split_town(pyramid, |source| build_temporary(source, self.pager.budget()))?;
            pyramid = Arc::new(ground);
        }
        if let Some(block_m) = scenery.block_m {
            pyramid = Arc::new(in_blocks(pyramid, block_m, scenery.land_cover.as_ref())?);
        }
        if scenery.has_objects() {
            let (objects, notices) = Objects::new(scenery, &pyramid, town)?;
            terrain.notices.extend(notices);
            pyramid = Arc::new(with_objects(
                pyramid,
                terrain.objects.insert(Arc::new(objects)).clone(),
                I64Vec2::ZERO,
            ));
        }
        checkpoint()?;
        Arc::make_mut(&mut terrain.provenance).scenery = Some(scenery.clone());
        terrain.pager = Arc::new(self.pager.with_same_budget(pyramid));
        match &self.surround {
            Some(surround) => terrain.with_surround(&surround.terrain, surround.offset_m),
            None => Ok(terrain),
        }
    }

    pub(crate) fn has_trees(&self) -> bool {
        self.objects.as_ref().is_some_and(|objects| objects.has_trees())
    }

    /// Returns this terrain with its buildings and without its trees. It has `budget` for its own tiles.
    pub(crate) fn without_trees(&self, budget: Budget) -> Self {
        let objects =
            self.objects.as_ref().filter(|all| all.has_buildings()).map(|all| Arc::new(all.without_trees()));
        let mut pyramid = Arc::new(self.pager.ground().with_own_cache());
        if let Some(objects) = &objects {
            pyramid = Arc::new(with_objects(pyramid, objects.clone(), I64Vec2::ZERO));
        }
        let pager = Arc::new(Pager::new(pyramid));
        pager.set_budget(budget);
        Self { pager, objects, surround: None, ..self.clone() }
    }

    /// Returns the assumptions that were made, a line each, for showing to the user. More are added at the
    /// end as endless terrain is read, or if a device has too little memory for the budget.
    pub fn notices(&self) -> impl Iterator<Item = String> {
        const PREFIX: &str = "in the surround, ";
        let own: Vec<_> = self.notices.iter().cloned().chain(self.pyramid().main().0.notices()).collect();
        let of_surround = self.surround.iter().flat_map(|surround| surround.terrain.notices());
        let of_surround =
            of_surround.filter(|notice| !own.iter().any(|own| own == notice.trim_start_matches(PREFIX)));
        let of_surround: Vec<_> =
            of_surround.map(|notice| format!("{PREFIX}{}", notice.trim_start_matches(PREFIX))).collect();
        own.into_iter().chain(of_surround).chain(self.as_drawn().pager.notices())
    }

    /// Returns the terrain's size, heights and location.
    pub fn info(&self) -> Info {
        Info::of(self.pyramid())
    }

    /// Returns a handle that finds heights, normals and ray hits on the CPU. Keep one for each thread.
    pub fn surface(&self) -> Surface {
        Surface::new(self.pager.ground(), self.pager.surface_capacity())
    }

    /// Reads one position from each row of `text`. A row is parsed as a [`Position`], unless a header names
    /// the columns, such as `x` and `y` or `lat` and `lon`. Each position is yielded as soon as its row has
    /// arrived, and an error names the line.
    ///
    /// ```
    /// use ridgelight::{Position, Terrain};
    ///
    /// let text = "Huts\nname;Lat;Lon\nUpper hut;36,6;-84,25\n";
    /// let positions: Result<Vec<_>, _> = Terrain::sample()?.read_positions(text.as_bytes()).collect();
    /// assert_eq!(positions?, [Position::LonLat(-84.25, 36.6)]);
    /// # Ok::<(), ridgelight::Error>(())
    /// ```
    pub fn read_positions<'a, R: Read + 'a>(
        &self,
        text: R,
    ) -> impl Iterator<Item = Result<Position>> + use<'a, R> {
        let mut list = PositionList::new(self.pyramid().grid().crs().is_some());
        let rows: Rows<'a> = Rows::new(text);
        rows.filter_map(move |row| {
            row.map_err(|error| Error::Invalid(error.to_string())).and_then(|row| list.read(&row)).transpose()
        })
    }

    /// If `position` is outside the terrain, returns a message that gives the terrain's extent and suggests
    /// what may have been meant.
    pub fn explain_outside(&self, position: Position) -> Option<String> {
        self.pyramid().grid().explain_outside(position)
    }

    /// Returns the azimuth and elevation of `sun` at the terrain's centre. If the sun is given by a time, the
    /// azimuth is from true north.
    pub fn sun_angles_deg(&self, sun: &Sun) -> Result<[f64; 2]> {
        sun.validate()?;
        sun.central_angles_deg(self.pyramid().grid(), North::True)
    }

    /// Sets the memory budget: the bytes that the terrain's tiles and a renderer's working buffers may take,
    /// on the host and the device together. The minimum is 16 MiB. The default is 1 GiB, or 2 GiB with a
    /// discrete GPU.
    pub fn set_memory(&self, bytes: u64) -> Result<()> {
        let budget = Budget::new(bytes)?;
        self.pager.set_budget(budget);
        self.surround.iter().for_each(|surround| surround.joint.set_budget(budget.part(JOINT_SHARE)));
        Ok(())
    }

    /// Adds a listener for the loading and eviction of tiles. Listeners are called in the order in which they
    /// were added. Tiles that are already loaded are loaded again, so that the new listener is told of them
    /// too.
    pub fn add_listener(&self, listener: impl Listener + 'static) {
        self.pager.add_listener(Box::new(listener));
    }

    /// Writes the generated ground within `bounds` (west, south, east, north) into `folder` as 16-bit PNGs,
    /// and returns their paths. The folder then opens as this terrain, with its tiles overriding the
    /// generator.
    ///
    /// Existing files are left as they are. A cancelled call keeps the tiles that it finished, so calling
    /// again resumes it.
    pub fn save_tiles(
        &self,
        bounds: [f64; 4],
        folder: impl AsRef<Path>,
        on_progress: impl FnMut(f64) + Send,
    ) -> Result<Vec<PathBuf>> {
        let Some((source, terrain_file)) = self.pyramid().source().zip(self.terrain_file.as_ref()) else {
            return Err(Error::Invalid("only fractal:SEED and .toml terrain has tiles to save".to_owned()));
        };
        let (min, max) = (DVec2::new(bounds[0], bounds[1]), DVec2::new(bounds[2], bounds[3]));
        if let Some(outside) = [min, max].iter().find_map(|xy| self.explain_outside(Position::Xy(xy.x, xy.y)))
        {
            return Err(Error::Invalid(outside));
        }
        if min.cmpgt(max).any() {
            return Err(Error::Invalid("bounds are west, south, east and north, in that order".to_owned()));
        }
        source::save(source, terrain_file, (min, max), folder.as_ref(), &mut reporter(on_progress))
    }
}

impl fmt::Debug for Terrain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Terrain").field(&self.info()).finish()
    }
}

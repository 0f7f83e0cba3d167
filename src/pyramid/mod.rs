//! The tile pyramid: a terrain cut into tiles at its own resolution (level 0), and at each halving of it.
//!
//! A `Pyramid` returns any tile by its `TileKey`. It can also return the tile's `Summary` (height bounds and
//! geometric error), which is enough to choose a level of detail without reading samples.
//!
//! - The data: `key` addresses a tile, `tile` holds its samples, `patch` is the surface over one cell,
//!   `prisms` holds the objects on the cells, and `summary` bounds them all. `loaded` is a tile with what a
//!   picture adds to it.
//! - Stored pyramids: `build` cuts a source into tiles and `downsample` makes each coarser level. `store`
//!   finds tiles in a `file`, whose layout is in `format` and whose compression is in `codec`.
//! - Pyramids that make tiles on demand: `endless` reads a procedural source, `surround` joins two terrains,
//!   and `derived` lets `scenery` transform another pyramid.
//! - For all of them: `roots` says where a quadtree starts, `occlusion` computes ambient occlusion, `cache`
//!   keeps a terrain's tiles within its budget, and `lru` remembers what is known about them.

mod build;
mod cache;
mod codec;
mod derived;
mod downsample;
mod endless;
mod file;
mod format;
mod key;
mod loaded;
mod lru;
mod occlusion;
mod patch;
mod prisms;
mod roots;
mod store;
mod summary;
mod surround;
#[cfg(test)]
mod tests;
mod tile;

use std::sync::Arc;

use glam::{DVec2, I64Vec2, USizeVec2};

pub(crate) use self::lru::TileLru;
pub(crate) use cache::TileCache;
pub(crate) use downsample::tent;
pub(crate) use file::Medium;
pub(crate) use format::{MAGIC, VERSION};
pub(crate) use key::{FINEST_LEVEL, OCCLUSION_SIDE, TILE_BYTES, TILE_CELLS, TILE_SIDE, TileKey};
pub(crate) use loaded::UNPAINTED;
pub use loaded::{LoadedTile, TileId};
pub(crate) use occlusion::MIN_OCCLUSION;
pub(crate) use patch::Patch;
#[cfg(test)]
pub(crate) use prisms::{MAX_AROUND_M, PRISM_STEP_M};
pub(crate) use prisms::{MAX_LEAF_AREA, Prism, Prisms, WALL_REACH, Wall};
pub(crate) use roots::{DEFAULT_REACH, MAX_REACH, Roots};
pub(crate) use summary::{Bounds, Summary};
pub(crate) use tile::Tile;

use crate::Result;
use crate::budget::Budget;
use crate::geo::{Grid, cell_of};
use crate::source::{Field, Layout, Rect, Source};
use endless::Endless;
use store::Store;

/// A quadtree of tiles, which are read or generated on demand.
///
/// A tile with no data does not exist. The parent of every tile that exists also exists, up to the root.
pub(crate) struct Pyramid {
    layout: Layout,
    has_holes: bool,
    backing: Arc<Backing>,
    pub tiles: TileCache,
    occlusion: TileLru<Arc<[u8]>>,
}

/// Where a pyramid's tiles come from.
enum Backing {
    Stored { store: Box<Store>, notices: Vec<String> },
    Endless(Box<Endless>),
    Surrounded(Box<surround::Surrounded>),
    Derived(Box<Derived>),
}

/// Computes the tiles of a derived or a joint pyramid. Both methods return `None` for a tile with no data.
pub(crate) trait TileGenerator: Send + Sync {
    fn summary(&self, key: TileKey) -> Result<Option<Summary>>;

    /// Called for tiles that have a summary.
    fn tile(&self, key: TileKey) -> Result<Option<Arc<Tile>>>;
}

/// A pyramid that is computed from another, its base.
struct Derived {
    base: Arc<Pyramid>,
    generator: Box<dyn TileGenerator>,
    /// Set if this pyramid has its base's ground unchanged, with objects standing on it.
    objects: Option<ObjectLimits>,
}

/// Bounds on a pyramid's objects: the finest level that shows them, and their greatest height.
#[derive(Clone, Copy)]
pub(crate) struct ObjectLimits {
    pub finest_level: i32,
    pub tallest_m: f32,
    pub has_buildings: bool,
}

impl Pyramid {
    /// Opens a pyramid file. Only the header is read, whatever the file's size. Messages call the file
    /// `name`.
    pub fn open(name: &std::path::Path, medium: Box<dyn Medium>) -> Result<Self> {
        let store = Store::new(name, medium);
        let (grid, notices, root_offset) = format::read_header(&store.file)?;
        Self::stored(grid, notices, store, root_offset, TileCache::new(Budget::DEFAULT))
    }

    fn stored(
        grid: Grid,
        notices: Vec<String>,
        mut store: Store,
        root_offset: u64,
        tiles: TileCache,
    ) -> Result<Self> {
        let Summary { bounds, has_holes, .. } = store.set_root(roots::root_of(&grid), root_offset)?;
        let layout = Layout { range_m: [bounds.low_m, bounds.high_m], home: grid.area(), grid };
        Ok(Self {
            occlusion: TileLru::new(1),
            layout,
            has_holes,
            backing: Arc::new(Backing::Stored { store: Box::new(store), notices }),
            tiles,
        })
    }

    /// Creates the pyramid of an endless source. `layout` must be the source's own.
    pub fn endless(source: Arc<dyn Source>, layout: Layout) -> Self {
        let backing = Arc::new(Backing::Endless(Box::new(Endless::new(source, layout.clone()))));
        Self {
            occlusion: TileLru::new(1),
            layout,
            has_holes: false,
            backing,
            tiles: TileCache::new(Budget::DEFAULT),
        }
    }

    /// The same pyramid with a cache of its own, for a terrain that has a budget of its own. It takes over
    /// the tiles that are cached so far.
    pub fn with_own_cache(&self) -> Self {
        Self {
            layout: self.layout.clone(),
            has_holes: self.has_holes,
            backing: self.backing.clone(),
            tiles: self.tiles.split_off(),
            occlusion: TileLru::new(1),
        }
    }

    #[inline]
    pub fn grid(&self) -> &Grid {
        &self.layout.grid
    }

    pub fn set_planet_radius(&mut self, radius_m: f64) {
        self.layout.grid.planet_radius_m = Some(radius_m);
    }

    /// The corners of the area that the default camera frames, as points of the grid.
    pub fn home(&self) -> (DVec2, DVec2) {
        self.layout.home
    }

    /// Notices for the user about what was assumed when the sources were read.
    pub fn notices(&self) -> Vec<String> {
        match &*self.backing {
            Backing::Stored { notices, .. } => notices.clone(),
            Backing::Endless(endless) => endless.source.notices(),
            Backing::Surrounded(_) => Vec::new(),
            Backing::Derived(derived) => derived.base.notices(),
        }
    }

    /// The source of an endless pyramid, or `None` for any other kind.
    pub fn source(&self) -> Option<&dyn Source> {
        match &*self.backing {
            Backing::Endless(endless) => Some(&*endless.source),
            _ => None,
        }
    }

    /// The root tiles: those that cover a whole finite grid, or `reach` cells around a point of an endless
    /// one.
    pub fn roots(&self, around: DVec2, reach: f64) -> Roots {
        if self.grid().is_endless() { Roots::around(around, reach) } else { Roots::of_finite(self.grid()) }
    }

    /// The lowest and highest height. For endless terrain this is the range that the source declares.
    pub fn bounds(&self) -> Bounds {
        Bounds { low_m: self.layout.range_m[0], high_m: self.layout.range_m[1] }
    }

    /// Whether tiles are read from a file, which is faster than generating them.
    pub fn is_stored(&self) -> bool {
        matches!(*self.backing, Backing::Stored { .. })
    }

    pub fn has_holes(&self) -> bool {
        self.has_holes
    }

    /// Returns a tile's summary, usually without reading its samples, or `None` if the tile has no data.
    pub fn summary(&self, key: TileKey) -> Result<Option<Summary>> {
        match &*self.backing {
            Backing::Stored { store, .. } => Ok(store.record(key)?.map(|record| record.summary)),
            Backing::Endless(endless) => endless.summary(key, &self.tiles).map(Some),
            Backing::Surrounded(surrounded) => surrounded.summary(key),
            Backing::Derived(derived) => derived.generator.summary(key),
        }
    }

    /// Returns a tile, or `None` if it has no data.
    pub fn tile(&self, key: TileKey) -> Result<Option<Arc<Tile>>> {
        match &*self.backing {
            Backing::Stored { store, .. } => store.tile(key, &self.tiles),
            Backing::Endless(endless) => endless.tile(key, &self.tiles).map(Some),
            Backing::Surrounded(surrounded) => self.cached_tile(key, &**surrounded),
            // Only the pager reads tiles with objects, and it puts them in the cache itself.
            Backing::Derived(derived) if derived.objects.is_some() => {
                self.tiles.get(key).map_or_else(|| derived.generator.tile(key), |tile| Ok(Some(tile)))
            }
            Backing::Derived(derived) => self.cached_tile(key, &*derived.generator),
        }
    }

    /// Returns a tile from the cache, or else generates it and caches it.
    fn cached_tile(&self, key: TileKey, generator: &dyn TileGenerator) -> Result<Option<Arc<Tile>>> {
        match self.tiles.get(key) {
            None => Ok(generator.tile(key)?.inspect(|tile| self.tiles.put(key, tile.clone()))),
            cached => Ok(cached),
        }
    }

    /// The key of the tile that contains a sample of `level`. A sample on the edge between two tiles belongs
    /// to the later tile, except in the grid's last column and row, which have no later tile.
    pub fn tile_containing(&self, level: i32, sample: I64Vec2) -> TileKey {
        let cells = (self.grid().area().1 / 2f64.powi(level)).ceil().as_i64vec2();
        TileKey::over(level, sample.min(cells - 1))
    }

    /// Reads a rectangle of samples of `level`, with NaN where there is no data.
    pub fn read(&self, level: i32, rect: Rect) -> Result<Field> {
        let mut field = Field::filled(rect, f32::NAN);
        let [first, last] =
            [rect.first, rect.end - 1].map(|sample| self.tile_containing(level, sample).index);
        for index in (Rect { first, end: last + 1 }).points() {
            let tile_rect = Rect::square(index * TILE_CELLS as i64, TILE_CELLS + 1);
            if let Some(shared) = rect.overlap(tile_rect)
                && let Some(tile) = self.bare().tile(TileKey { level, index })?
            {
                for (to, from) in rect.rows_of(shared).zip(tile_rect.grown(1).rows_of(shared)) {
                    field.values[to].copy_from_slice(&tile.samples[from]);
                }
            }
        }
        Ok(field)
    }

    /// Generates a single level-0 patch of endless terrain, which is cheaper than generating its tile.
    /// Returns `None` if the terrain is not endless or the tile is already cached.
    pub fn generate_patch(&self, cell: I64Vec2) -> Result<Option<Patch>> {
        match &*self.backing {
            Backing::Endless(endless) if self.tiles.get(TileKey::over(0, cell)).is_none() => {
                endless.patch(cell).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// The ground's height on `level` at a point of the grid, or `None` outside the grid or in a hole.
    pub fn height_m(&self, level: i32, point: DVec2) -> Result<Option<f64>> {
        surface_m(level.max(0), point, |key| self.bare().tile(key))
    }

    /// Registers `action` to run when the file turns out to be damaged. Its result is appended to the error.
    /// Call this before `with_own_cache`.
    pub fn on_damage(&mut self, action: impl Fn() -> String + Send + Sync + 'static) {
        if let Some(Backing::Stored { store, .. }) = Arc::get_mut(&mut self.backing) {
            store.file.on_damage = Some(Box::new(action));
        }
    }
}

/// The height on `level` at a point of the grid, using whichever tiles the `tile` callback returns.
pub(crate) fn surface_m<E>(
    level: i32,
    point: DVec2,
    mut tile: impl FnMut(TileKey) -> Result<Option<Arc<Tile>>, E>,
) -> Result<Option<f64>, E> {
    let patch_at = |cell| Ok(tile(TileKey::over(level, cell))?.map(|tile| tile.patch(within_tile(cell))));
    Ok(find_patch(point / 2f64.powi(level), patch_at)?.map(|(patch, within)| patch.height_m(within)))
}

/// Interpolates a field of heights bilinearly at `point`. Returns NaN outside the field.
#[inline]
pub(crate) fn interpolate_height(Field { rect, values }: &Field, point: DVec2) -> f32 {
    if !(point.cmpge(rect.area().0) & point.cmple(rect.area().1)).all() {
        return f32::NAN;
    }
    let (cell, columns) = (cell_of(point), rect.size().x);
    let (first, within) = (rect.index(cell), point - cell.as_dvec2());
    // A point on a patch's edge does not need the samples beyond it.
    let [across, down] = [usize::from(within.x > 0.0), columns * usize::from(within.y > 0.0)];
    Patch([0, across, down, down + across].map(|step| values[first + step])).height_m(within) as f32
}

/// A cell's column and row within its tile.
#[inline(always)]
pub(crate) fn within_tile(cell: I64Vec2) -> USizeVec2 {
    (cell & (TILE_CELLS as i64 - 1)).as_usizevec2()
}

/// Finds the patch under `point` that has data at all four corners, and the point's position within the
/// patch. A point on the rim of a hole or of the grid belongs to the neighbouring patch that has data.
#[inline]
pub(crate) fn find_patch<E>(
    point: DVec2,
    mut patch_at: impl FnMut(I64Vec2) -> Result<Option<Patch>, E>,
) -> Result<Option<(Patch, DVec2)>, E> {
    // A tolerance in cells: converting a sample's X and Y back to a point is exact only to within rounding.
    const ON_RIM: f64 = 1e-5;
    if !point.abs().cmplt(DVec2::splat(1e15)).all() {
        return Ok(None);
    }
    if let Some(patch) = patch_at(cell_of(point))?.filter(Patch::has_data) {
        return Ok(Some((patch, point - cell_of(point).as_dvec2())));
    }
    let point =
        DVec2::select((point - point.round()).abs().cmplt(DVec2::splat(ON_RIM)), point.round(), point);
    for back in [(0, 0), (1, 0), (0, 1), (1, 1)] {
        let cell = cell_of(point) - I64Vec2::from(back);
        let within = point - cell.as_dvec2();
        if within.max_element() <= 1.0
            && let Some(patch) = patch_at(cell)?.filter(Patch::has_data)
        {
            return Ok(Some((patch, within)));
        }
    }
    Ok(None)
}

//! A terrain as tiles, at its own resolution and at every halving of it: kept in one file, or made
//! from an endless source or another pyramid as they are asked for.

mod build;
mod codec;
mod columns;
mod derived;
mod endless;
mod format;
mod halve;
mod occlusion;
mod recent;
mod roots;
mod store;
mod surround;
#[cfg(test)]
mod tests;
mod tile;

use std::sync::Arc;

use glam::{DVec2, I64Vec2, USizeVec2};

#[cfg(test)]
pub(crate) use columns::{COLUMN_STEP_M, MOST_AROUND_M};
pub(crate) use columns::{Columns, MOST_LEAF_AREA, WALL_REACH, Wall};
pub(crate) use derived::{Maker, Standing};
pub(crate) use format::{MAGIC, VERSION};
#[cfg(test)]
pub(crate) use occlusion::LEAST_OCCLUSION;
pub(crate) use occlusion::OCCLUSION_SIDE;
pub(crate) use recent::Recent;
pub(crate) use roots::{MOST_REACH, Roots, USUAL_REACH};
pub(crate) use store::Medium;
pub(crate) use tile::{
    Bounds, FINEST_LEVEL, Patch, Summary, TILE_BYTES, TILE_CELLS, TILE_SIDE, Tile, TileKey,
};

use crate::Result;
use crate::budget::{Budget, share};
use crate::geo::{Grid, cell_of};
use crate::source::{Field, Layout, Rect, Source};
use derived::Derived;
use endless::Endless;
use store::Store;
use surround::Surrounded;

/// Tiles are read as they are asked for. One with no data is left out, and every other's parent is here.
pub(crate) struct Pyramid {
    layout: Layout,
    has_holes: bool,
    backing: Backing,
    tiles: Recent<Arc<Tile>>,
    occlusion: Recent<Arc<[u8]>>,
}

enum Backing {
    Stored { store: Box<Store>, notices: Vec<String> },
    Endless(Box<Endless>),
    Surrounded(Box<Surrounded>),
    Derived(Box<Derived>),
}

/// How many tiles the host holds in `budget`.
pub(crate) fn host_tiles(budget: Budget) -> usize {
    budget.holds(share::HOST_TILES, TILE_BYTES)
}

impl Pyramid {
    /// Reads only the header, whatever the size. `name` stands for the file in messages.
    pub fn open(name: &std::path::Path, medium: Box<dyn Medium>) -> Result<Self> {
        let store = Store::new(name, medium);
        let (grid, notices, root_offset) = format::read_head(&store)?;
        Self::stored(grid, notices, store, root_offset, Recent::new(host_tiles(Budget::USUAL)))
    }

    fn stored(
        grid: Grid,
        notices: Vec<String>,
        mut store: Store,
        root_offset: u64,
        tiles: Recent<Arc<Tile>>,
    ) -> Result<Self> {
        let Summary { bounds, has_holes, .. } = store.set_root(build::root_of(&grid), root_offset)?;
        let layout = Layout { range_m: [bounds.low_m, bounds.high_m], home: grid.area(), grid };
        Ok(Self {
            occlusion: Recent::new(1),
            layout,
            has_holes,
            backing: Backing::Stored { store: Box::new(store), notices },
            tiles,
        })
    }

    /// `layout` is the source's own, and endless.
    pub fn endless(source: Arc<dyn Source>, layout: Layout) -> Self {
        let backing = Backing::Endless(Box::new(Endless::new(source, layout.clone())));
        Self {
            occlusion: Recent::new(1),
            layout,
            has_holes: false,
            backing,
            tiles: Recent::new(host_tiles(Budget::USUAL)),
        }
    }

    #[inline]
    pub fn grid(&self) -> &Grid {
        &self.layout.grid
    }

    pub fn set_planet_radius(&mut self, radius_m: f64) {
        self.layout.grid.planet_radius_m = Some(radius_m);
    }

    /// The points that a camera left to itself frames.
    pub fn home(&self) -> (DVec2, DVec2) {
        self.layout.home
    }

    /// What was assumed about the sources.
    pub fn notices(&self) -> Vec<String> {
        match &self.backing {
            Backing::Stored { notices, .. } => notices.clone(),
            Backing::Endless(endless) => endless.source.notices(),
            Backing::Surrounded(_) => Vec::new(),
            Backing::Derived(derived) => derived.base.notices(),
        }
    }

    /// Its source, if it is endless.
    pub fn source(&self) -> Option<&dyn Source> {
        match &self.backing {
            Backing::Endless(endless) => Some(&*endless.source),
            _ => None,
        }
    }

    /// The tiles that cover all of a finite grid, or `reach` cells around a point of an endless one.
    pub fn roots(&self, around: DVec2, reach: f64) -> Roots {
        if self.grid().is_endless() { Roots::around(around, reach) } else { Roots::of_finite(self.grid()) }
    }

    /// The lowest and highest sample, or what an endless source promises of them.
    pub fn bounds(&self) -> Bounds {
        Bounds { low_m: self.layout.range_m[0], high_m: self.layout.range_m[1] }
    }

    /// Whether its tiles only have to be read, and not made.
    pub fn is_stored(&self) -> bool {
        matches!(self.backing, Backing::Stored { .. })
    }

    pub fn has_holes(&self) -> bool {
        self.has_holes
    }

    /// How many tiles it keeps for whoever asks next.
    pub fn set_capacity(&self, tiles: usize) {
        match &self.backing {
            Backing::Derived(derived) if derived.objects.is_some() => derived.base.set_capacity(tiles),
            Backing::Derived(derived) => {
                derived.base.set_capacity(tiles / 2);
                self.tiles.set_capacity(tiles / 2);
            }
            _ => self.tiles.set_capacity(tiles),
        }
    }

    /// What is known of a tile, as a rule without reading its samples.
    pub fn summary(&self, key: TileKey) -> Result<Option<Summary>> {
        match &self.backing {
            Backing::Stored { store, .. } => Ok(store.record(key)?.map(|record| record.summary)),
            Backing::Endless(endless) => endless.summary(key, &self.tiles).map(Some),
            Backing::Surrounded(both) => both.summary(key),
            Backing::Derived(derived) => derived.maker.summary(key),
        }
    }

    pub fn tile(&self, key: TileKey) -> Result<Option<Arc<Tile>>> {
        match &self.backing {
            Backing::Stored { store, .. } => store.tile(key, &self.tiles),
            Backing::Endless(endless) => endless.tile(key, &self.tiles).map(Some),
            Backing::Surrounded(both) => both.tile(key, &self.tiles),
            // Only those who show it read a tile with objects, and they keep it themselves.
            Backing::Derived(derived) if derived.objects.is_some() => derived.maker.tile(key),
            Backing::Derived(derived) => match self.tiles.get(key) {
                None => Ok(derived.maker.tile(key)?.inspect(|tile| self.tiles.put(key, tile.clone()))),
                kept => Ok(kept),
            },
        }
    }

    /// The tile that has a sample of `level`. The last column and row may have none of their own.
    pub fn tile_with(&self, level: i32, sample: I64Vec2) -> TileKey {
        let cells = (self.grid().area().1 / 2f64.powi(level)).ceil().as_i64vec2();
        TileKey::over(level, sample.min(cells - 1))
    }

    /// Samples of `level`, with NaN where there are none.
    pub fn read(&self, level: i32, rect: Rect) -> Result<Field> {
        let mut field = Field::filled(rect, f32::NAN);
        let [first, last] = [rect.first, rect.end - 1].map(|sample| self.tile_with(level, sample).index);
        for index in (Rect { first, end: last + 1 }).points() {
            let own = Rect::square(index * TILE_CELLS as i64, TILE_CELLS + 1);
            if let Some(shared) = rect.overlap(own)
                && let Some(tile) = self.bare().tile(TileKey { level, index })?
            {
                for (to, from) in rect.rows_of(shared).zip(own.grown(1).rows_of(shared)) {
                    field.values[to].copy_from_slice(&tile.samples[from]);
                }
            }
        }
        Ok(field)
    }

    /// One patch of level 0, if the terrain is endless and the patch's tile would have to be made.
    pub fn lone_patch(&self, cell: I64Vec2) -> Result<Option<Patch>> {
        match &self.backing {
            Backing::Endless(endless) if self.tiles.get(TileKey::over(0, cell)).is_none() => {
                endless.patch(cell).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// The surface of `level` at a point of the grid, or `None` outside it and in a hole.
    pub fn height_m(&self, level: i32, point: DVec2) -> Result<Option<f64>> {
        surface_m(level.max(0), point, |key| self.bare().tile(key))
    }

    /// Runs `action` when the file is found to be damaged, and adds what it returns to the error.
    pub fn on_damage(&mut self, action: impl Fn() -> String + Send + Sync + 'static) {
        if let Backing::Stored { store, .. } = &mut self.backing {
            store.on_damage = Some(Box::new(action));
        }
    }
}

/// The surface of `level` at a point of the grid, on the tiles that `tile` gives.
pub(crate) fn surface_m<E>(
    level: i32,
    point: DVec2,
    mut tile: impl FnMut(TileKey) -> Result<Option<Arc<Tile>>, E>,
) -> Result<Option<f64>, E> {
    let patch_at = |cell| Ok(tile(TileKey::over(level, cell))?.map(|tile| tile.patch(within_tile(cell))));
    Ok(find_patch(point / 2f64.powi(level), patch_at)?.map(|(patch, within)| patch.height_m(within)))
}

/// The surface between `heights`, or NaN outside them.
#[inline]
pub(crate) fn height_between(Field { rect, values }: &Field, point: DVec2) -> f32 {
    if !(point.cmpge(rect.area().0) & point.cmple(rect.area().1)).all() {
        return f32::NAN;
    }
    let (cell, columns) = (cell_of(point), rect.size().x);
    let (first, within) = (rect.index(cell), point - cell.as_dvec2());
    // A point on a patch's edge does not need the samples beyond it.
    let [across, down] = [usize::from(within.x > 0.0), columns * usize::from(within.y > 0.0)];
    Patch([0, across, down, down + across].map(|step| values[first + step])).height_m(within) as f32
}

/// A cell's place in its tile.
#[inline(always)]
pub(crate) fn within_tile(cell: I64Vec2) -> USizeVec2 {
    (cell & (TILE_CELLS as i64 - 1)).as_usizevec2()
}

/// The whole patch under `point`, and where in it that is. A point on the rim of a hole or of the
/// grid belongs to the patch that has data.
#[inline]
pub(crate) fn find_patch<E>(
    point: DVec2,
    mut patch_at: impl FnMut(I64Vec2) -> Result<Option<Patch>, E>,
) -> Result<Option<(Patch, DVec2)>, E> {
    // A sample's own X and Y come back as a point only to within rounding. This is in cells.
    const ON_RIM: f64 = 1e-5;
    if !point.abs().cmplt(DVec2::splat(1e15)).all() {
        return Ok(None);
    }
    if let Some(patch) = patch_at(cell_of(point))?.filter(Patch::is_whole) {
        return Ok(Some((patch, point - cell_of(point).as_dvec2())));
    }
    let point =
        DVec2::select((point - point.round()).abs().cmplt(DVec2::splat(ON_RIM)), point.round(), point);
    for back in [(0, 0), (1, 0), (0, 1), (1, 1)] {
        let cell = cell_of(point) - I64Vec2::from(back);
        let within = point - cell.as_dvec2();
        if within.max_element() <= 1.0
            && let Some(patch) = patch_at(cell)?.filter(Patch::is_whole)
        {
            return Ok(Some((patch, within)));
        }
    }
    Ok(None)
}

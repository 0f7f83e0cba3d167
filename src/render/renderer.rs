//! Makes pictures, keeping shaders, sky and tiles on the device from one to the next.

use std::fmt;
use std::sync::{Arc, Weak};
use std::time::Instant;

use super::camera::Stage;
use super::kernels::Kernels;
use super::observer::Sight;
use super::passes::{Pace, Passes, Stock};
use super::plan::Plan;
use super::sky::SkyTables;
use super::workspace::Workspace;
use crate::budget::Budget;
use crate::gpu::{Atlas, Contents, Drapery, Gpu, Quadtree};
use crate::overlay::Drape;
use crate::paging::{DRAPE_SHARE, Pager};
use crate::{Error, Observer, Picture, Result, Scene, Stats, Terrain};

/// They are farther apart where so many would not fit in one band.
const SCOUTS_APART_PX: u32 = 8;

/// Of a drape's share of the budget, for its tiles on the device. The rest is for its overlays' on the host.
const DRAPERY_SHARE: f64 = 0.6;

/// Renders scenes on one device. A second picture of a terrain reuses the first one's tiles.
pub struct Renderer {
    pub(super) gpu: Gpu,
    pub(super) pace: Pace,
    pub(super) kernels: Kernels,
    pub(super) sky: SkyTables,
    /// One for each terrain. That of a terrain that was dropped is freed at the next picture.
    pub(super) holds: Vec<Hold>,
}

/// What stays on the device of one terrain.
pub(super) struct Hold {
    owner: Weak<Pager>,
    atlas: Atlas,
    drapery: Option<Drapery>,
}

impl Renderer {
    /// Prepares `gpu` for rendering.
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let mut sky = SkyTables::new(gpu);
        sky.warm_up(gpu);
        gpu.finish()?;
        Ok(Self {
            gpu: gpu.clone(),
            pace: Pace::for_adapter(gpu),
            kernels: Kernels::default(),
            sky,
            holds: Vec::new(),
        })
    }

    /// Renders `scene` on `terrain`, and waits for every tile that it needs. The picture is the
    /// same whatever the terrain's budget of memory.
    pub fn render(&mut self, terrain: &Terrain, scene: &Scene) -> Result<Picture> {
        self.render_with_progress(terrain, scene, |_| {})
    }

    /// Renders as [`render`](Self::render) does, and tells `on_progress` the share done, from 0 to 1.
    pub fn render_with_progress(
        &mut self,
        terrain: &Terrain,
        scene: &Scene,
        mut on_progress: impl FnMut(f64),
    ) -> Result<Picture> {
        let started = Instant::now();
        self.with_still(terrain, scene, |renderer, plan, stock| {
            let picture = Picture::blank(terrain, scene, plan)?;
            renderer.trace(picture, terrain.pager.budget(), plan, stock, started, &mut on_progress)
        })
    }

    /// Lends `work` a scene's plan and its quadtree.
    pub(super) fn with_still<T>(
        &mut self,
        terrain: &Terrain,
        scene: &Scene,
        work: impl FnOnce(&mut Self, &Plan, Stock<'_>) -> Result<T>,
    ) -> Result<T> {
        let (pager, pyramid) = (&terrain.pager, terrain.pyramid());
        let stage = Stage::still(pyramid, scene);
        let mut plan = Plan::new(stage)?;
        let selection = plan.select(stage)?;
        plan.find_sky(scene, &selection);
        let tiles = selection.keys().count();
        // Some room to spare lets the next view reuse it.
        self.with_hold(pager, scene, &plan, [tiles, tiles + tiles / 16 + 4], |renderer, hold, gpu| {
            let mut tree =
                Quadtree::new(gpu, pager, &mut hold.atlas, &selection, plan.view.eye, |key| pager.get(key));
            // Generating a tile costs more than the rounds that find out whether any ray reaches it.
            if tiles <= tree.atlas.capacity() && pyramid.is_stored() {
                tree.load(tree.absent())?;
            }
            work(renderer, &plan, Stock { tree, drapery: hold.drapery.as_mut(), grid: pyramid.grid() })
        })
    }

    /// Draws what `observer` last looked at, from the heights that it had then. It waits for none of
    /// those, but does make what it lacks of the scene's overlays.
    pub fn draw(&mut self, observer: &Observer) -> Result<Picture> {
        let (started, terrain) = (Instant::now(), &observer.terrain);
        self.with_stock_of(observer, 0, |renderer, sight, stock| {
            let picture = Picture::blank(terrain, &sight.scene, &sight.plan)?;
            renderer.trace(picture, terrain.pager.budget(), &sight.plan, stock, started, &mut |_| {})
        })
    }

    /// Lends `work` the quadtree of an observer's last look, with its tiles on the device. A new atlas
    /// has room for `least_room` tiles, as far as the budget allows.
    pub(super) fn with_stock_of<T>(
        &mut self,
        observer: &Observer,
        least_room: usize,
        work: impl FnOnce(&mut Self, &Sight, Stock<'_>) -> Result<T>,
    ) -> Result<T> {
        let sight = observer.sight.as_ref();
        let sight = sight.ok_or_else(|| Error::Invalid("the observer has not looked yet".to_owned()))?;
        let (holdings, Sight { scene, plan, selection, .. }) = (&observer.holdings, sight);
        let (pager, held) = (&holdings.client.pager, |key| holdings.tile(key).cloned());
        // It grows by doubling, since to grow is to upload everything again.
        let tiles = selection.keys().count() * holdings.client.peers();
        self.with_hold(pager, scene, plan, [tiles, least_room.max(2 * tiles + 16)], |renderer, hold, gpu| {
            let mut tree = Quadtree::new(gpu, pager, &mut hold.atlas, selection, plan.view.eye, held);
            tree.upload_with(&tree.absent(), |batch| Ok(batch.iter().copied().filter_map(held).collect()))?;
            work(renderer, sight, Stock { tree, drapery: hold.drapery.as_mut(), grid: pager.pyramid.grid() })
        })
    }

    /// Lends `work` what the device holds of a terrain. An atlas with no room for `tiles` is replaced by
    /// one for `roomy`, as far as the budget allows.
    fn with_hold<T>(
        &mut self,
        pager: &Arc<Pager>,
        scene: &Scene,
        plan: &Plan,
        [tiles, roomy]: [usize; 2],
        work: impl FnOnce(&mut Self, &mut Hold, &Gpu) -> Result<T>,
    ) -> Result<T> {
        let (gpu, owner, has_columns) = (self.gpu.clone(), Arc::downgrade(pager), plan.features.has_objects);
        let contents = Contents { has_columns, has_colors: pager.may_have_colors(), has_enclosures: true };
        let usual = if gpu.is_discrete() {
            Budget::WITH_DISCRETE_GPU
        } else {
            Budget::beside(Picture::bytes(scene, plan))
        };
        pager.expect(usual, plan.features.is_draped);
        self.holds.retain(|hold| hold.owner.strong_count() > 0);
        let kept = self.holds.extract_if(.., |hold| hold.owner.ptr_eq(&owner)).next();
        let (atlas, drapery) = kept.map_or((None, None), |hold| (Some(hold.atlas), hold.drapery));

        // What will not do is freed before the next is made.
        let most = pager.capacity().min(contents.most_tiles());
        let will_do = |atlas: &Atlas| {
            atlas.contents == contents && (tiles.min(most)..=most).contains(&atlas.capacity())
        };
        let atlas = match atlas.filter(will_do) {
            Some(atlas) => atlas,
            None => gpu.finish().and_then(|()| Atlas::new(&gpu, roomy.min(most), contents))?,
        };
        let mut hold = Hold { owner, atlas, drapery: drapery_for(&gpu, pager, scene, plan, drapery)? };
        let done = work(self, &mut hold, &gpu);
        self.holds.push(hold);
        done
    }

    fn trace(
        &mut self,
        mut picture: Picture,
        budget: Budget,
        plan: &Plan,
        mut stock: Stock<'_>,
        started: Instant,
        on_progress: &mut dyn FnMut(f64),
    ) -> Result<Picture> {
        let band = self.pace.within(budget).band_of(plan.frame.size);
        let workspace = Workspace::new(&self.gpu, band, plan.samples, plan.features);
        // With all tiles resident, few pictures have a ray that needs to pause.
        let (mut can_pause, mut first_row) = (!stock.tree.absent().is_empty(), 0);
        while first_row < plan.frame.size.y {
            let (preparing, plan) = (Instant::now(), plan.for_still(can_pause));
            let passes = Passes::new(self, &plan, &stock, &workspace);
            passes.warm_up();
            self.gpu.finish()?;
            stock.tree.loading += preparing.elapsed();

            self.sky.update(&self.gpu, plan.air);
            // Each round costs a pass over its band, so a few rays find most of the tiles for all bands at once.
            if band != plan.frame.size && first_row == 0 && !stock.tree.absent().is_empty() {
                let stride = (plan.frame.size.y.div_ceil(band.y).isqrt() + 1).max(SCOUTS_APART_PX);
                Passes::new(self, &plan.sparse(stride), &stock, &workspace).scout(&mut stock.tree)?;
            }
            (can_pause, first_row) = (true, passes.fill(&mut stock, &mut picture, first_row, on_progress)?);
        }
        picture.stats = Stats {
            frame_seconds: started.elapsed().saturating_sub(stock.loading()).as_secs_f64(),
            load_seconds: stock.loading().as_secs_f64(),
            tiles: stock.tree.tiles(),
            tiles_loaded: stock.tree.tiles_loaded,
        };
        Ok(picture)
    }
}

/// `kept` serves again if it is of the same overlays, and is neither too small nor over the budget.
fn drapery_for(
    gpu: &Gpu,
    pager: &Pager,
    scene: &Scene,
    plan: &Plan,
    kept: Option<Drapery>,
) -> Result<Option<Drapery>> {
    if !plan.features.is_draped {
        return Ok(None);
    }
    let (budget, pixels) = (pager.budget().part(DRAPE_SHARE), u64::from(plan.frame.size.element_product()));
    let [wanted, most] = [pixels, u32::MAX.into()]
        .map(|pixels| Drapery::capacity_for(gpu, pixels, budget.part(DRAPERY_SHARE)));
    let will_do =
        |kept: &Drapery| kept.drape.is_of(scene.overlays()) && (wanted..=most).contains(&kept.capacity());
    let mut drapery = match kept.filter(will_do) {
        Some(kept) => kept,
        None => {
            let drape = Drape::new(scene.overlays(), pager.pyramid.grid(), budget.part(1.0 - DRAPERY_SHARE))?;
            Drapery::new(gpu, drape, wanted)?
        }
    };
    drapery.count_from(gpu, plan.view.roots.area.0.as_i64vec2());
    Ok(Some(drapery))
}

impl fmt::Debug for Renderer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Renderer").field("adapter", &self.gpu.name()).finish_non_exhaustive()
    }
}

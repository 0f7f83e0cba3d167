//! Makes pictures, keeping shaders, sky and tiles on the device from one to the next.

use std::fmt;
use std::sync::{Arc, Weak};
use std::time::Instant;

use super::camera::Stage;
use super::observer::Sight;
use super::passes::{Kernels, Pace, Passes};
use super::plan::Plan;
use super::sky::SkyTables;
use super::workspace::Workspace;
use crate::budget::Budget;
use crate::gpu::{Atlas, Gpu, Quadtree};
use crate::paging::Pager;
use crate::{Error, Observer, Picture, Result, Scene, Stats, Terrain};

/// Renders scenes on one device. A second picture of a terrain reuses the first one's tiles.
pub struct Renderer {
    pub(super) gpu: Gpu,
    pub(super) pace: Pace,
    pub(super) kernels: Kernels,
    pub(super) sky: SkyTables,
    /// One for each terrain. That of a terrain that was dropped is freed at the next picture.
    pub(super) atlases: Vec<(Weak<Pager>, Atlas)>,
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
            kernels: Kernels::new(gpu, false),
            sky,
            atlases: Vec::new(),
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
        let (started, pager, pyramid) = (Instant::now(), &terrain.pager, terrain.pyramid());
        let stage = Stage::still(pyramid, scene);
        let plan = Plan::new(stage)?;
        let selection = plan.select(stage)?;
        let tiles = selection.keys().count();
        // Some room to spare lets the next view reuse it.
        self.with_atlas(pager, tiles, tiles + tiles / 16 + 4, |renderer, atlas, gpu| {
            let mut tree = Quadtree::new(gpu, pager, atlas, &selection, plan.view.eye, |key| pager.get(key));
            // Generating a tile costs more than the rounds that find out whether any ray reaches it.
            if tiles <= tree.atlas.capacity() && !pyramid.grid().is_endless() {
                tree.load(tree.absent())?;
            }
            renderer.trace(terrain, scene, &plan, tree, started, &mut on_progress)
        })
    }

    /// Draws what `observer` last looked at, from the tiles that it had then. It waits for none.
    pub fn draw(&mut self, observer: &Observer) -> Result<Picture> {
        let started = Instant::now();
        self.with_tree_of(observer, 0, |renderer, sight, tree| {
            renderer.trace(&observer.terrain, &sight.scene, &sight.plan, tree, started, &mut |_| {})
        })
    }

    /// Lends `work` the quadtree of an observer's last look, with its tiles on the device. A new atlas
    /// has room for `least_room` tiles, as far as the budget allows.
    pub(super) fn with_tree_of<T>(
        &mut self,
        observer: &Observer,
        least_room: usize,
        work: impl FnOnce(&mut Self, &Sight, Quadtree<'_>) -> Result<T>,
    ) -> Result<T> {
        let sight = observer.sight.as_ref();
        let sight = sight.ok_or_else(|| Error::Invalid("the observer has not looked yet".to_owned()))?;
        let holdings = &observer.holdings;
        let (pager, held) = (&holdings.client.pager, |key| holdings.tile(key).cloned());
        // It grows by doubling, since to grow is to upload everything again.
        let tiles = sight.selection.keys().count() * holdings.client.peers();
        self.with_atlas(pager, tiles, least_room.max(2 * tiles + 16), |renderer, atlas, gpu| {
            let mut tree = Quadtree::new(gpu, pager, atlas, &sight.selection, sight.plan.view.eye, held);
            tree.upload_with(&tree.absent(), |batch| Ok(batch.iter().copied().filter_map(held).collect()))?;
            work(renderer, sight, tree)
        })
    }

    /// Lends the terrain's atlas to `work`. One with no room for `tiles` is replaced by one for
    /// `roomy`, as far as the budget allows.
    fn with_atlas<T>(
        &mut self,
        pager: &Arc<Pager>,
        tiles: usize,
        roomy: usize,
        work: impl FnOnce(&mut Self, &mut Atlas, &Gpu) -> Result<T>,
    ) -> Result<T> {
        if self.gpu.is_discrete() {
            pager.suggest_budget(Budget::WITH_DISCRETE_GPU);
        }
        let (gpu, owner, has_colors) = (self.gpu.clone(), Arc::downgrade(pager), pager.may_have_colors());
        let most = pager.capacity().min(Atlas::most_tiles(has_colors));
        let will_do = |atlas: &Atlas| {
            atlas.has_colors == has_colors && (tiles.min(most)..=most).contains(&atlas.capacity())
        };
        // An atlas that will not do is freed before the next is made.
        self.atlases
            .retain(|(other, atlas)| other.strong_count() > 0 && (!other.ptr_eq(&owner) || will_do(atlas)));
        let kept = self.atlases.extract_if(.., |(other, _)| other.ptr_eq(&owner)).next();
        let mut atlas = match kept {
            Some((_, atlas)) => atlas,
            None => gpu.finish().and_then(|()| Atlas::new(&gpu, roomy.min(most), has_colors))?,
        };
        let done = work(self, &mut atlas, &gpu);
        self.atlases.push((owner, atlas));
        done
    }

    fn trace(
        &mut self,
        terrain: &Terrain,
        scene: &Scene,
        plan: &Plan,
        mut tree: Quadtree<'_>,
        started: Instant,
        on_progress: &mut dyn FnMut(f64),
    ) -> Result<Picture> {
        let (mut picture, preparing) = (Picture::blank(terrain, scene)?, Instant::now());
        let pace = self.pace.within(terrain.pager.budget());
        let workspace = Workspace::new(&self.gpu, pace.band_of(plan.frame.size), plan.samples);
        let passes = Passes::new(&self.gpu, plan, pace, &self.kernels, &self.sky, &tree, &workspace);
        passes.warm_up();
        self.gpu.finish()?;
        tree.loading += preparing.elapsed();

        self.sky.update(&self.gpu, plan.air);
        passes.fill(&mut tree, &mut picture, on_progress)?;
        picture.stats = Stats {
            frame_seconds: (started.elapsed() - tree.loading).as_secs_f64(),
            load_seconds: tree.loading.as_secs_f64(),
            tiles: tree.tiles(),
            tiles_loaded: tree.tiles_loaded,
        };
        Ok(picture)
    }
}

impl fmt::Debug for Renderer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Renderer").field("adapter", &self.gpu.name()).finish_non_exhaustive()
    }
}

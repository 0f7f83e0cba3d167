//! A moving eye that never waits for a tile.

use std::fmt;

use glam::DVec2;

use super::camera::ViewContext;
use super::plan::Plan;
use crate::frame::FrameDescriptor;
use crate::geo::{cell_of, cell_size_m};
use crate::pyramid::{Pyramid, TileKey};
use crate::residency::{ResidentSet, Selection, SelectionAttempt, View};
use crate::{Error, Gpu, LoadedTile, Move, Result, Scene, Terrain};

/// Tiles are sent for where the eye will be after this many more looks, if it goes on as it does.
const LOOKS_AHEAD: f64 = 20.0;

/// An interactive view of a terrain. Each [`look`](Self::look) makes do with the finest tiles that
/// are loaded, and has other threads load the rest. A terrain's observers share its tiles and its budget.
///
/// ```
/// use ridgelight::{Gpu, Observer, Renderer, Scene, Terrain};
///
/// let (mut renderer, mut scene) = (Renderer::new(&Gpu::new()?)?, Scene::default());
/// (scene.width, scene.height, scene.samples) = (160, 90, 1);
/// let mut observer = Observer::new(&Terrain::open("fractal:7")?);
/// for frame in 0..10 {
///     scene.camera.eye = Some(format!("0,{},+300", 20 * frame).parse()?);
///     observer.look(&scene)?;
///     let picture = renderer.draw(&observer)?;
/// }
/// # Ok::<(), ridgelight::Error>(())
/// ```
pub struct Observer {
    pub(super) terrain: Terrain,
    resident_set: ResidentSet,
    look: Option<Look>,
}

/// The outcome of one look.
pub(super) struct Look {
    pub scene: Scene,
    pub plan: Plan,
    pub selection: Selection,
    /// How far the eye has come since the scene before.
    step: DVec2,
}

impl Observer {
    /// It keeps the terrain open for as long as it lives.
    pub fn new(terrain: &Terrain) -> Self {
        Self { terrain: terrain.clone(), resident_set: ResidentSet::new(terrain.pager.clone()), look: None }
    }

    /// Tells it from the terrain's other observers.
    pub fn id(&self) -> u64 {
        self.resident_set.client.id
    }

    /// Takes in the tiles that have arrived, and sends for those that `scene` lacks. It needs no GPU.
    /// It fails only for a wrong scene, and lifts an eye that is underground.
    pub fn look(&mut self, scene: &Scene) -> Result<()> {
        let (pyramid, id, last) =
            (self.resident_set.client.pager.pyramid.clone(), self.id(), self.look.as_ref());
        let same = last.filter(|last| last.scene == *scene);
        if same.is_none() {
            self.resident_set.reset_cutoff();
        }
        let look = self.resident_set.update(|round| {
            let (plan, selection) = select(&pyramid, round, scene)?;
            let step = same
                .map_or(last.map_or(DVec2::ZERO, |last| plan.view.eye - last.plan.view.eye), |same| {
                    same.step
                });
            if step != DVec2::ZERO {
                round.begin_prefetch();
                let ahead = View { eye: plan.view.eye + LOOKS_AHEAD * step, ..plan.view.clone() };
                Selection::prefetch(&pyramid, round, &ahead, &plan.shadow_rays)?;
            }
            let moved = movement(&pyramid, id, last.map(|last| &last.plan.view), &plan.view);
            Ok((Look { scene: scene.clone(), plan, selection, step }, moved))
        })?;
        self.look = Some(look);
        Ok(())
    }

    pub(super) fn last_look(&self) -> Result<&Look> {
        self.look.as_ref().ok_or_else(|| Error::Invalid("the observer has not looked yet".to_owned()))
    }

    /// Of the last look, with the tiles that it had. A new atlas has room for `min_room` tiles, as far as the
    /// budget allows.
    pub(super) fn frame(&self, gpu: &Gpu, min_room: usize) -> Result<FrameDescriptor> {
        let (Look { scene, plan, selection, .. }, client) = (self.last_look()?, &self.resident_set.client);
        let mut tree = plan.quadtree(gpu, &client.pager, scene, selection);
        tree.pinned = Some(
            selection.keys().filter_map(|key| Some((key, self.resident_set.tile(key)?.clone()))).collect(),
        );
        tree.min_capacity = tree.tiles() * client.client_count();
        // It grows by doubling, since to grow is to upload everything again.
        tree.preferred_capacity = min_room.max(2 * tree.min_capacity + 16);
        Ok(plan.frame(scene, selection, tree))
    }

    /// Whether the last look had all the tiles that it will get, so that looking again changes nothing.
    pub fn is_settled(&self) -> bool {
        self.pending_count() == 0
    }

    /// How many tiles the last look sent for.
    pub(crate) fn pending_count(&self) -> usize {
        self.resident_set.pending_count()
    }

    /// Looks again until it [is settled](Self::is_settled), as behind a loading screen.
    pub fn wait(&mut self) -> Result<()> {
        loop {
            self.resident_set.client.wait();
            match self.look.as_ref().filter(|_| !self.is_settled()) {
                Some(look) => self.look(&look.scene.clone())?,
                None => return Ok(()),
            }
        }
    }

    /// The tiles in view at the last look. They do not overlap.
    pub fn tiles(&self) -> impl Iterator<Item = &LoadedTile> {
        self.look
            .iter()
            .flat_map(|look| look.selection.visible())
            .filter_map(|key| self.resident_set.tile(key).map(AsRef::as_ref))
    }

    /// Why tiles could not be read, since this was last called. Coarser tiles stand in for them.
    pub fn take_errors(&mut self) -> Vec<Error> {
        std::mem::take(&mut self.resident_set.errors)
    }
}

fn select(pyramid: &Pyramid, round: &SelectionAttempt<'_>, scene: &Scene) -> Result<(Plan, Selection)> {
    let stage = ViewContext { pyramid, provider: round, scene, floor_level: Some(0) };
    let plan = Plan::new(stage)?;
    let selection = plan.select(stage)?;
    // A coarse tile that stands in may be higher than the ground, and so bury the eye.
    let floor_level = selection.level_at(plan.view.eye);
    match stage.ground_m(floor_level.unwrap_or(0), plan.view.eye)? {
        Some(floor_m) if floor_m >= plan.view.eye_height_m => {
            let lifted = Plan::new(ViewContext { floor_level, ..stage })?;
            lifted.select(stage).map(|selection| (lifted, selection))
        }
        _ => Ok((plan, selection)),
    }
}

fn movement(pyramid: &Pyramid, observer: u64, last: Option<&View>, view: &View) -> Option<Move> {
    let under = |view: &View| TileKey::over(0, cell_of(view.eye));
    let (from, to, reach) = (last.map(under), under(view), view.distance_m / cell_size_m(view.basis));
    let region = pyramid.grid().bounds_within((to.area().0 - reach, to.area().1 + reach));
    (from != Some(to)).then(|| Move { observer, from: from.map(TileKey::id), to: to.id(), region })
}

impl fmt::Debug for Observer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Observer").field("id", &self.id()).finish_non_exhaustive()
    }
}

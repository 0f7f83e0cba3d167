//! Streams tiles for a moving camera, which never waits for them.

use std::fmt;

use glam::DVec2;

use super::camera::ViewContext;
use super::plan::Plan;
use crate::frame::FrameDescriptor;
use crate::geo::{cell_of, cell_size_m};
use crate::pyramid::{Pyramid, TileKey};
use crate::residency::{PinnedSet, Selection, SelectionAttempt, View};
use crate::terrain::Slab;
use crate::{Error, Gpu, LoadedTile, Move, Picture, Result, Scene, Terrain};

/// Tiles are prefetched for where the eye will be after this many more looks at its present velocity.
const PREFETCH_LOOKS: f64 = 20.0;

/// A moving camera for which terrain is streamed in the background.
///
/// Each [`look`](Self::look) selects the finest tiles that are loaded, and has other threads load the missing
/// ones. All the observers of a terrain share its tiles and its memory budget.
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
#[doc(alias = "streaming")]
pub struct Observer {
    pub(super) terrain: Terrain,
    pinned_set: PinnedSet,
    look: Option<Look>,
}

/// The result of one call of `Observer::look`.
pub(super) struct Look {
    pub scene: Scene,
    pub plan: Plan,
    pub selection: Selection,
    /// How far the eye moved at the last change of scene, in cells.
    velocity: DVec2,
}

impl Observer {
    /// Creates an observer, which keeps the terrain open for as long as it lives.
    pub fn new(terrain: &Terrain) -> Self {
        let terrain = terrain.as_drawn();
        Self { pinned_set: PinnedSet::new(terrain.pager.clone()), terrain, look: None }
    }

    /// A number that distinguishes this observer from the terrain's others.
    pub fn id(&self) -> u64 {
        self.pinned_set.client.id
    }

    /// Updates the view: collects the tiles that have loaded, and requests those that `scene` still needs.
    ///
    /// It needs no GPU, and fails only if the scene is invalid. An eye that is underground is lifted.
    #[doc(alias = "update")]
    pub fn look(&mut self, scene: &Scene) -> Result<()> {
        let (pyramid, id, last) =
            (self.pinned_set.client.pager.pyramid.clone(), self.id(), self.look.as_ref());
        let unchanged = last.filter(|last| last.scene == *scene);
        let slab = scene.slab_of(&self.terrain)?;
        if unchanged.is_none() {
            self.pinned_set.reset_cutoff();
        }
        let look = self.pinned_set.update(|attempt| {
            let (plan, selection) = select(&pyramid, attempt, scene, slab.as_deref())?;
            let velocity = unchanged
                .map_or(last.map_or(DVec2::ZERO, |last| plan.view.eye - last.plan.view.eye), |unchanged| {
                    unchanged.velocity
                });
            if velocity != DVec2::ZERO {
                attempt.begin_prefetch();
                let ahead = View { eye: plan.view.eye + PREFETCH_LOOKS * velocity, ..plan.view.clone() };
                Selection::prefetch(&pyramid, attempt, &ahead, &plan.shadow_rays)?;
            }
            let moved = movement(&pyramid, id, last.map(|last| &last.plan.view), &plan.view);
            Ok((Look { scene: scene.clone(), plan, selection, velocity }, moved))
        })?;
        self.look = Some(look);
        Ok(())
    }

    pub(super) fn last_look(&self) -> Result<&Look> {
        self.look.as_ref().ok_or_else(|| Error::Invalid("the observer has not looked yet".to_owned()))
    }

    /// Describes the frame of the last look, with the tiles that it selected. A new atlas gets at least
    /// `min_capacity` slots, as far as the budget allows.
    pub(super) fn frame(&self, gpu: &Gpu, min_capacity: usize) -> Result<FrameDescriptor> {
        let (Look { scene, plan, selection, .. }, client) = (self.last_look()?, &self.pinned_set.client);
        Ok(plan.frame(gpu, &client.pager, scene, selection, Picture::bytes(scene, plan), |tree| {
            tree.pinned = Some(
                selection.keys().filter_map(|key| Some((key, self.pinned_set.tile(key)?.clone()))).collect(),
            );
            tree.min_capacity = tree.tiles() * client.client_count();
            // The atlas grows by doubling, because each growth uploads every tile again.
            tree.preferred_capacity = min_capacity.max(2 * tree.min_capacity + 16);
        }))
    }

    /// Whether streaming has finished, so that looking again at the same scene would change nothing.
    pub fn is_settled(&self) -> bool {
        self.pending_count() == 0
    }

    /// How many tiles the last look requested.
    pub(crate) fn pending_count(&self) -> usize {
        self.pinned_set.pending_count()
    }

    /// Blocks, and repeats the last look until the observer [is settled](Self::is_settled). This suits a
    /// loading screen.
    pub fn wait(&mut self) -> Result<()> {
        loop {
            self.pinned_set.client.wait();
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
            .filter_map(|key| self.pinned_set.tile(key).map(AsRef::as_ref))
    }

    /// Returns the errors from reading tiles since the last call. Coarser tiles are drawn in place of those.
    pub fn take_errors(&mut self) -> Vec<Error> {
        std::mem::take(&mut self.pinned_set.errors)
    }
}

/// Plans the scene, and selects its tiles from those that are loaded.
fn select(
    pyramid: &Pyramid,
    attempt: &SelectionAttempt<'_>,
    scene: &Scene,
    slab: Option<&Slab>,
) -> Result<(Plan, Selection)> {
    let context = ViewContext { pyramid, provider: attempt, scene, slab, floor_level: Some(0) };
    let plan = Plan::new(context)?;
    let selection = plan.select(context)?;
    // A coarse fallback tile may be higher than the true ground. If it covers the eye, lift the eye.
    let floor_level = selection.level_at(plan.view.eye);
    match context.ground_m(floor_level.unwrap_or(0), plan.view.eye)? {
        Some(floor_m) if floor_m >= plan.view.eye_height_m => {
            let lifted = Plan::new(ViewContext { floor_level, ..context })?;
            lifted.select(context).map(|selection| (lifted, selection))
        }
        _ => Ok((plan, selection)),
    }
}

/// The event for listeners, if the eye has moved over another tile of level 0.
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

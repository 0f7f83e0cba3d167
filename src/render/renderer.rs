//! Makes pictures, keeping shaders, sky and tiles on the device from one to the next.

use std::fmt;
use std::sync::{Arc, Weak};
use std::time::Instant;

use super::passes::{Kernels, Pace, Passes};
use super::plan::Plan;
use super::sky::SkyTables;
use crate::gpu::{Atlas, Gpu};
use crate::pyramid::Pyramid;
use crate::residency::flatten;
use crate::{Picture, Result, Scene, Stats, Terrain};

/// Renders scenes on one device. A second picture of a terrain reuses the first one's tiles.
pub struct Renderer {
    gpu: Gpu,
    pub(super) pace: Pace,
    kernels: Kernels,
    pub(super) sky: SkyTables,
    resident: Option<Resident>,
}

/// One terrain's tiles.
struct Resident {
    pyramid: Weak<Pyramid>,
    atlas: Atlas,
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
            kernels: Kernels::new(gpu),
            sky,
            resident: None,
        })
    }

    /// Renders `scene` on `terrain`, and waits for the picture.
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
        let plan = Plan::new(&terrain.pyramid, scene)?;
        let mut picture = Picture::blank(scene)?;

        let loading = Instant::now();
        let Resident { atlas, pyramid } = self.load(&terrain.pyramid, &plan)?;
        let nodes = flatten(&plan.selection, |key| atlas.slot_of(key));
        let passes = Passes::new(&self.gpu, &plan, self.pace, &self.kernels, &atlas, &self.sky, &nodes);
        self.resident = Some(Resident { pyramid, atlas });
        passes.warm_up();
        self.gpu.finish()?;
        let load_seconds = loading.elapsed().as_secs_f64();

        self.sky.update(&self.gpu, plan.air);
        passes.fill(&mut picture, &mut on_progress)?;
        let frame_seconds = started.elapsed().as_secs_f64() - load_seconds;
        picture.stats = Stats { frame_seconds, load_seconds, tiles: plan.selection.keys().len() };
        Ok(picture)
    }

    fn load(&mut self, pyramid: &Arc<Pyramid>, plan: &Plan) -> Result<Resident> {
        let (pyramid_now, tiles) = (Arc::downgrade(pyramid), plan.selection.keys().len());
        let reusable =
            |resident: &Resident| resident.pyramid.ptr_eq(&pyramid_now) && resident.atlas.capacity() >= tiles;
        // An atlas that will not do is freed before the next is made.
        let mut resident = match self.resident.take().filter(reusable) {
            Some(resident) => resident,
            None => Resident { pyramid: pyramid_now, atlas: Atlas::new(&self.gpu, tiles)? },
        };
        resident.atlas.load(&self.gpu, pyramid, &plan.selection)?;
        Ok(resident)
    }
}

impl fmt::Debug for Renderer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Renderer").field("adapter", &self.gpu.name()).finish_non_exhaustive()
    }
}

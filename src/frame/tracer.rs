//! All that lasts on the device from one frame to the next, and the making of dispatches from it.

use std::sync::{Arc, Weak};
use std::time::Instant;

use glam::{UVec2, Vec2Swizzles};

use super::cache::TerrainCache;
use super::feedback::Feedback;
use super::inputs::Inputs;
use super::kernels::Kernels;
use super::run::Costs;
use super::sky::SkyTables;
use super::workspace::{Workspace, WorkspaceLayout};
use super::{FrameDescriptor, Pass};
use crate::budget::share;
use crate::gpu::uniforms::Job;
use crate::gpu::{Command, Device, Dispatch, Gpu, Queue, ROW_WORDS, Workgroups, is_out_of_memory};
use crate::paging::Pager;
use crate::{Error, Result};

/// How much a run may put into one strip and one ray.
#[derive(Clone, Copy)]
pub(crate) struct DispatchLimits {
    pub strip_pixels: usize,
    /// A ray pauses after this many. Few come near it.
    pub iterations: u32,
    /// How often rays that lack no tile are taken up before they count as failed.
    pub idle_rounds: u32,
}

pub(crate) struct Tracer {
    pub gpu: Gpu,
    pub queue: Queue,
    pub limits: DispatchLimits,
    kernels: Kernels,
    inputs: Inputs,
    /// Only pictures need them.
    sky: Option<SkyTables>,
    /// One for each terrain, with that of the bound frame last. That of a dropped terrain is freed at the next frame.
    caches: Vec<TerrainCache>,
    spare_workspaces: Vec<Workspace>,
    /// The run whose frame the inputs and the nodes hold.
    bound: Option<u64>,
    /// Whether the device failed, which leaves all of this in doubt.
    has_failed: bool,
}

impl Tracer {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let device = gpu.device()?;
        Ok(Self {
            gpu: gpu.clone(),
            // Enough for 1080p, and to fill any device.
            limits: DispatchLimits { strip_pixels: 1 << 21, iterations: 4096, idle_rounds: 256 },
            kernels: Kernels::default(),
            inputs: Inputs::new(&device)?,
            sky: None,
            caches: Vec::new(),
            spare_workspaces: Vec::new(),
            bound: None,
            has_failed: false,
            queue: Queue::new(device)?,
        })
    }

    pub fn device(&self) -> &Device {
        &self.queue.device
    }

    /// Does now what any first picture would.
    pub fn prepare_for_pictures(&mut self) -> Result<()> {
        if self.sky.is_none() {
            self.sky = Some(SkyTables::new(&mut self.queue)?);
            self.kernels.parse(&self.queue.device, Pass::Fused)?;
        }
        Ok(())
    }

    /// Does `work`, on a device that is opened again if it was lost. Each time that the device runs out of memory, it
    /// halves the budget of `pager` and starts over.
    pub fn retrying<T>(&mut self, pager: &Pager, mut work: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        let mut has_halved = false;
        loop {
            let error = match self.renew().and_then(|()| work(self)) {
                Err(error @ Error::Device(_)) => error,
                outcome => {
                    if has_halved {
                        let budget = pager.budget();
                        pager.tell(format!(
                            "the graphics device ran out of memory, so the budget is now {budget}"
                        ));
                    }
                    return outcome;
                }
            };
            self.has_failed = true;
            has_halved = is_out_of_memory(&error) && pager.halve_budget();
            if !has_halved {
                return Err(error);
            }
        }
    }

    fn renew(&mut self) -> Result<()> {
        if self.has_failed || self.device().is_lost() {
            (self.caches, self.spare_workspaces) = Default::default();
            self.kernels.release_resources();
            // Its memory is freed once its work is done. How that ends no longer matters.
            let _ = self.device().poll(wgpu::PollType::wait_indefinitely());
            *self = Self { limits: self.limits, ..Self::new(&self.gpu)? };
        }
        Ok(())
    }

    /// What the bound frame's tiles and the spare workspaces take.
    pub fn device_bytes(&self) -> u64 {
        self.caches.last().map_or(0, TerrainCache::bytes)
            + self.spare_workspaces.iter().map(Workspace::bytes).sum::<u64>()
    }

    /// That of the bound frame.
    pub(super) fn cache(&mut self) -> &mut TerrainCache {
        self.caches.last_mut().expect("a frame is bound")
    }

    /// Makes `frame` the one that dispatches are for, unless it is already.
    pub(super) fn bind(&mut self, run: u64, frame: &FrameDescriptor, costs: &mut Costs) -> Result<()> {
        if self.bound == Some(run) {
            return Ok(());
        }
        self.bound = None;
        self.queue.time_with(&costs.device)?;
        self.choose_cache(frame)?;
        let (device, cache) = (&self.queue.device, self.caches.last_mut().expect("it was just chosen"));
        cache.bind(device, &frame.tree);
        self.inputs.write(device, frame, cache.finest_drape_level())?;

        let started = Instant::now();
        let will_preload = cache.will_preload(&frame.tree);
        let can_pause = self.must_pause(frame, will_preload);
        frame.air.map_or(Ok(()), |_| self.prepare_for_pictures())?;
        let has_compiled = self.compile(frame, can_pause)?;
        let cache = self.caches.last_mut().expect("it was just chosen");
        costs.tiles_loaded += cache.preload(&mut self.queue, frame)?.tiles;
        if has_compiled {
            // Some drivers compile a shader at its first use, which is neither the frame's time nor a measure of it.
            self.queue.finish()?;
        }
        costs.loading += started.elapsed();

        if let Some((sky, air)) = self.sky.as_mut().zip(frame.air) {
            sky.update(&mut self.queue, air)?;
        }
        self.bound = Some(run);
        Ok(())
    }

    /// Whether the bound frame needs kernels that can pause.
    pub(super) fn must_pause(&mut self, frame: &FrameDescriptor, will_preload: bool) -> bool {
        let cache = self.cache();
        !frame.is_preview
            && (!(cache.is_complete() || will_preload) || cache.has_long_rays || frame.awaits_pages())
    }

    fn choose_cache(&mut self, frame: &FrameDescriptor) -> Result<()> {
        let Self { queue, kernels, caches, .. } = self;
        if caches.extract_if(.., |cache| cache.owner.strong_count() == 0).count() > 0 {
            kernels.release_resources();
        }
        let (owner, device): (Weak<_>, _) = (Arc::downgrade(&frame.tree.pager), queue.device.clone());
        let kept = caches.extract_if(.., |cache| cache.owner.ptr_eq(&owner)).next();
        let free = &mut || {
            kernels.release_resources();
            queue.finish()
        };
        TerrainCache::for_frame(&device, frame, kept, free).map(|cache| caches.push(cache))
    }

    /// Compiles the kernels that the bound frame lacks, and runs each on no pixels. Returns whether there were any.
    pub(super) fn compile(&mut self, frame: &FrameDescriptor, can_pause: bool) -> Result<bool> {
        let new = self.kernels.compile(
            &self.queue.device,
            frame.all_passes(can_pause),
            frame.features_for(can_pause),
        )?;
        if new.is_empty() {
            return Ok(false);
        }
        let workspace = Workspace::new(self.device(), frame, WorkspaceLayout::of(frame, can_pause), 1)?;
        for pass in new {
            let dispatch = self.dispatch(frame, pass, can_pause, &workspace, Job::default())?;
            let workgroups = Workgroups::Given(UVec2::ONE);
            self.queue.push(Command::Dispatch(Dispatch {
                name: Dispatch::UNTIMED,
                workgroups,
                ..dispatch
            }))?;
        }
        self.queue.flush().map(|()| true)
    }

    /// Loads what a strip requested, and returns whether its frame's tiles evicted each other.
    pub(super) fn serve(
        &mut self,
        frame: &FrameDescriptor,
        feedback: Feedback,
        costs: &mut Costs,
    ) -> Result<bool> {
        let (started, owner) = (Instant::now(), Arc::downgrade(&frame.tree.pager));
        let Some(cache) = self.caches.iter_mut().find(|cache| cache.owner.ptr_eq(&owner)) else {
            return Ok(false);
        };
        // After a failure, the nodes may not tell what is in the atlas.
        let bound = self.bound.take();
        cache.load_pages(&mut self.queue, frame, &feedback)?;
        let uploaded = cache.load_tiles(&mut self.queue, &frame.tree, feedback.tiles)?;
        (self.bound, costs.tiles_loaded) = (bound, costs.tiles_loaded + uploaded.tiles);
        costs.loading += started.elapsed();
        Ok(uploaded.has_evicted)
    }

    /// The most pixels of one of `strips` that are in flight together.
    pub(super) fn most_strip_pixels(&self, frame: &FrameDescriptor, can_pause: bool, strips: usize) -> usize {
        let layout = WorkspaceLayout::of(frame, can_pause);
        // Strips that cannot pause share one workspace. A download's buffer may be twice its size.
        let bytes = if can_pause { strips } else { 1 } * layout.bytes() + 2 * strips * layout.output_bytes();
        let affordable =
            if frame.is_preview { usize::MAX } else { frame.tree.pager.budget().holds(share::STRIPS, bytes) };
        self.limits.strip_pixels.min(affordable).min(Workspace::most_pixels(self.device(), layout))
    }

    /// One for `pixels`. If it must be made, it has room to grow toward `most`.
    pub(super) fn take_workspace(
        &mut self,
        frame: &FrameDescriptor,
        can_pause: bool,
        pixels: usize,
        most: usize,
    ) -> Result<Workspace> {
        // A single ray gets one of its own, and leaves the hits in the others alone.
        let is_alike = |spare: &Workspace| (spare.capacity <= ROW_WORDS) == (pixels <= ROW_WORDS);
        let (layout, most) = (WorkspaceLayout::of(frame, can_pause), most.max(pixels));
        let will_do = |spare: &Workspace| {
            is_alike(spare) && spare.holds(frame, layout, pixels) && spare.capacity < most + ROW_WORDS
        };
        if let Some(place) = self.spare_workspaces.iter().rposition(will_do) {
            return Ok(self.spare_workspaces.remove(place));
        }
        if self.spare_workspaces.extract_if(.., |spare| is_alike(spare)).count() > 0 {
            self.kernels.release_resources();
        }
        Workspace::new(self.device(), frame, layout, pixels.next_power_of_two().min(most))
    }

    /// Commands run in order, so the next strip may have it as soon as this strip's last are recorded.
    pub(super) fn return_workspace(&mut self, workspace: Workspace) {
        self.spare_workspaces.push(workspace);
    }

    /// For when the hits in a workspace may be of rays that did not finish.
    pub(super) fn forget_hits(&mut self) {
        self.spare_workspaces.iter_mut().for_each(|workspace| workspace.hits = None);
    }

    /// A pass of the bound frame over the pixels of `job`.
    pub(super) fn dispatch(
        &mut self,
        frame: &FrameDescriptor,
        pass: Pass,
        can_pause: bool,
        workspace: &Workspace,
        job: Job,
    ) -> Result<Dispatch> {
        let find = |name: &str| match name {
            "given_job" => Some(self.queue.jobs()),
            _ => (self.inputs.resource(name))
                .or_else(|| workspace.resource(name, &frame.output))
                .or_else(|| self.caches.last()?.resource(name))
                .or_else(|| self.sky.as_ref()?.resource(name)),
        };
        let (pipeline, bind_group) =
            self.kernels.bind(&self.queue.device, pass, frame.features_for(can_pause), find)?;
        let size = frame.uniforms.size.with_y(job.rows);
        let workgroups = match pass {
            // Each of its invocations takes 8 x 4 pixels.
            Pass::Compact => Workgroups::over(UVec2::new(size.x.div_ceil(8), size.y.div_ceil(4))),
            // Each beam has four invocations and 8 x 8 pixels.
            Pass::Beams => Workgroups::over(size.yx().map(|side| side.div_ceil(4))),
            _ if job.is_listed != 0 => Workgroups::Indirect(workspace.work_list_size.clone()),
            // `dispatch.wgsl` says why columns come first.
            _ => Workgroups::over(size.yx()),
        };
        let load = pass.load() * size.element_product();
        // Sky is far cheaper than ground, and a work list's length is not known here.
        let is_typical = pass != Pass::Background && job.is_listed == 0;
        Ok(Dispatch { name: pass.name(), pipeline, bind_group, job: Some(job), workgroups, load, is_typical })
    }

    #[cfg(test)]
    pub fn edit_shaders(&mut self, edit: fn(String) -> String) {
        self.kernels = Kernels::default();
        self.kernels.edit = Some(edit);
    }

    #[cfg(test)]
    pub fn cached_terrains(&self) -> usize {
        self.caches.len()
    }
}

//! The state on the device that lasts from one frame to the next, and the dispatches that are built from it.

mod lighting;

use std::panic::resume_unwind;
use std::sync::{Arc, Weak};
use std::time::Instant;

use glam::{UVec2, UVec3, Vec2Swizzles};

use super::cache::TerrainCache;
use super::feedback::Feedback;
use super::inputs::Inputs;
use super::kernels::Kernels;
use super::sky::SkyTables;
use super::workspace::{Workspace, WorkspaceLayout};
use super::{Costs, FrameDescriptor, Pass};
use crate::budget::share;
use crate::gpu::uniforms::Job;
use crate::gpu::{Device, DeviceCommand, Dispatch, Gpu, Queue, ROW_WORDS, Workgroups, is_out_of_memory};
use crate::paging::Pager;
use crate::{Error, Result};

/// Limits on the size of one strip and on the work of one ray.
#[derive(Clone, Copy)]
pub(crate) struct DispatchLimits {
    pub strip_pixels: usize,
    /// A ray pauses after this many iterations. Few rays come near it.
    pub iterations: u32,
    /// A strip fails after this many rounds in which rays were unfinished but lacked no tile.
    pub idle_rounds: u32,
}

/// Runs frames on one device. Dispatches are for one frame at a time, which is called the *bound* frame.
pub(crate) struct Tracer {
    pub gpu: Gpu,
    pub queue: Queue,
    pub limits: DispatchLimits,
    kernels: Kernels,
    inputs: Inputs,
    /// Created for the first picture, since sunlight maps do not need the sky.
    sky: Option<SkyTables>,
    /// One cache for each terrain, with the bound frame's last. A dropped terrain's cache is freed at the
    /// next frame.
    caches: Vec<TerrainCache>,
    spare_workspaces: Vec<Workspace>,
    /// The id of the run whose uniforms and quadtree nodes are on the device.
    bound: Option<u64>,
    /// Whether the device has reported a failure, after which none of this state can be trusted.
    has_failed: bool,
}

impl Tracer {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let device = gpu.device()?;
        Ok(Self {
            gpu: gpu.clone(),
            // The strip is large enough for 1080p, and to keep any device busy.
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

    /// Does the one-time setup that the first picture would otherwise do.
    pub fn prepare_for_pictures(&mut self) -> Result<()> {
        if self.sky.is_none() {
            self.sky = Some(SkyTables::new(&mut self.queue)?);
            self.kernels.parse(&self.queue.device, Pass::Fused)?;
        }
        Ok(())
    }

    /// Runs `work`, after opening the device again if it was lost. Whenever the device runs out of memory,
    /// this halves the budget of `pager` and runs `work` again.
    pub fn retrying<T>(&mut self, pager: &Pager, mut work: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        let mut has_halved = false;
        loop {
            let error = match self.recover().and_then(|()| work(self)) {
                Err(error @ Error::Device(_)) => error,
                outcome => {
                    if has_halved {
                        let budget = pager.budget();
                        pager.add_notice(format!(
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

    /// Starts afresh if the device failed or was lost.
    fn recover(&mut self) -> Result<()> {
        if self.has_failed || self.device().is_lost() {
            (self.caches, self.spare_workspaces) = Default::default();
            self.kernels.release_resources();
            // The old memory is freed only once its work is done. The outcome of that work no longer matters.
            let _ = self.device().poll(wgpu::PollType::wait_indefinitely());
            *self = Self { limits: self.limits, ..Self::new(&self.gpu)? };
        }
        Ok(())
    }

    /// The device memory taken by the bound frame's atlas and the spare workspaces.
    pub fn device_bytes(&self) -> u64 {
        self.caches.last().map_or(0, TerrainCache::bytes)
            + self.spare_workspaces.iter().map(Workspace::bytes).sum::<u64>()
    }

    /// The cache of the bound frame's terrain.
    pub(super) fn cache(&mut self) -> &mut TerrainCache {
        self.caches.last_mut().expect("a frame is bound")
    }

    /// Makes `frame` the bound frame, unless it is already: uploads its inputs, compiles its kernels and
    /// preloads its tiles.
    pub(super) fn bind(&mut self, run: u64, frame: &FrameDescriptor, costs: &mut Costs) -> Result<()> {
        if self.bound == Some(run) {
            return Ok(());
        }
        self.bound = None;
        self.queue.time_with(&costs.device)?;
        self.choose_cache(frame)?;
        let (device, cache) = (&self.queue.device, self.caches.last_mut().expect("it was just chosen"));
        cache.bind(device, frame);
        self.inputs.write(device, frame, cache.finest_drape_level())?;

        let started = Instant::now();
        let will_preload = cache.will_preload(&frame.tree);
        let can_pause = self.must_pause(frame, will_preload);
        frame.air.map_or(Ok(()), |_| self.prepare_for_pictures())?;
        let (Self { kernels, caches, queue, .. }, features) = (&mut *self, frame.features_for(can_pause));
        let (cache, device) = (caches.last_mut().expect("it was just chosen"), queue.device.clone());
        let new = kernels.missing(frame.all_passes(can_pause), features);
        // The driver compiles the largest kernel on one core, which leaves the others free for tiles.
        let (compiled, uploaded) = std::thread::scope(|scope| {
            let compiler =
                (!new.is_empty()).then(|| scope.spawn(|| kernels.compile(&device, &new, features)));
            let uploaded = cache.preload(queue, frame);
            (
                compiler.map_or(Ok(()), |thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic))),
                uploaded,
            )
        });
        costs.tiles_uploaded += compiled.and(uploaded)?.tiles;
        if !new.is_empty() {
            self.warm_up(frame, can_pause, new)?;
            // Some drivers compile a shader at its first use. Waiting here keeps that time out of the
            // frame's, and out of the estimate that sizes submissions.
            self.queue.finish()?;
        }
        costs.loading += started.elapsed();

        self.update_air(frame)?;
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

    /// Compiles the kernels that the bound frame lacks, and warms each up on no pixels. Returns whether any
    /// were compiled.
    pub(super) fn compile(&mut self, frame: &FrameDescriptor, can_pause: bool) -> Result<bool> {
        let features = frame.features_for(can_pause);
        let new = self.kernels.missing(frame.all_passes(can_pause), features);
        if new.is_empty() {
            return Ok(false);
        }
        self.kernels.compile(&self.queue.device, &new, features)?;
        self.warm_up(frame, can_pause, new).map(|()| true)
    }

    fn warm_up(&mut self, frame: &FrameDescriptor, can_pause: bool, new: Vec<Pass>) -> Result<()> {
        let workspace = Workspace::new(self.device(), frame, WorkspaceLayout::of(frame, can_pause), 1)?;
        for pass in new {
            let dispatch = self.dispatch(frame, pass, can_pause, &workspace, Job::default())?;
            let workgroups = Workgroups::Direct(UVec3::ONE);
            self.queue.push(DeviceCommand::Dispatch(Dispatch {
                name: Dispatch::UNTIMED,
                workgroups,
                ..dispatch
            }))?;
        }
        self.queue.flush()
    }

    /// Loads what a strip requested, and returns whether its frame's tiles evicted each other.
    pub(super) fn load_requested(
        &mut self,
        frame: &FrameDescriptor,
        feedback: Feedback,
        costs: &mut Costs,
    ) -> Result<bool> {
        let (started, owner) = (Instant::now(), Arc::downgrade(&frame.tree.pager));
        let Some(cache) = self.caches.iter_mut().find(|cache| cache.owner.ptr_eq(&owner)) else {
            return Ok(false);
        };
        // Stay unbound if loading fails, because the nodes may then not match the atlas.
        let bound = self.bound.take();
        cache.load_pages(&mut self.queue, frame, &feedback)?;
        let uploaded = cache.make_resident(&mut self.queue, frame, feedback.tiles)?;
        (self.bound, costs.tiles_uploaded) = (bound, costs.tiles_uploaded + uploaded.tiles);
        costs.loading += started.elapsed();
        Ok(uploaded.has_evicted)
    }

    /// The largest size of a strip in pixels, if `strips` of them are in flight together.
    pub(super) fn max_strip_pixels(&self, frame: &FrameDescriptor, can_pause: bool, strips: usize) -> usize {
        let layout = WorkspaceLayout::of(frame, can_pause);
        // Strips that cannot pause share one workspace. A readback buffer may be twice the size of its
        // download.
        let bytes = if can_pause { strips } else { 1 } * layout.bytes() + 2 * strips * layout.output_bytes();
        let affordable = if frame.is_preview {
            usize::MAX
        } else {
            frame.tree.pager.budget().capacity_for(share::STRIPS, bytes)
        };
        self.limits.strip_pixels.min(affordable).min(Workspace::max_pixels(self.device(), layout))
    }

    /// Takes a workspace for at least `pixels`. A new one is rounded up toward `max`, to suit later strips.
    pub(super) fn take_workspace(
        &mut self,
        frame: &FrameDescriptor,
        can_pause: bool,
        pixels: usize,
        max: usize,
    ) -> Result<Workspace> {
        // Small and large workspaces are pooled apart, so that a single ray does not overwrite the hits of a
        // picture.
        let is_alike = |spare: &Workspace| (spare.capacity <= ROW_WORDS) == (pixels <= ROW_WORDS);
        let (layout, max) = (WorkspaceLayout::of(frame, can_pause), max.max(pixels));
        let is_suitable = |spare: &Workspace| {
            is_alike(spare) && spare.can_hold(frame, layout, pixels) && spare.capacity < max + ROW_WORDS
        };
        if let Some(place) = self.spare_workspaces.iter().rposition(is_suitable) {
            return Ok(self.spare_workspaces.remove(place));
        }
        if self.spare_workspaces.extract_if(.., |spare| is_alike(spare)).count() > 0 {
            self.kernels.release_resources();
        }
        Workspace::new(self.device(), frame, layout, pixels.next_power_of_two().min(max))
    }

    /// Returns a workspace to the pool. Commands run in order, so the next strip may use it as soon as this
    /// strip's last commands are recorded.
    pub(super) fn return_workspace(&mut self, workspace: Workspace) {
        self.spare_workspaces.push(workspace);
    }

    /// Prevents the reuse of stored hits, which may include rays that did not finish.
    pub(super) fn forget_hits(&mut self) {
        self.spare_workspaces.iter_mut().for_each(|workspace| workspace.hits = None);
    }

    /// Builds the dispatch of one pass of the bound frame, over the pixels of `job`.
    pub(super) fn dispatch(
        &mut self,
        frame: &FrameDescriptor,
        pass: Pass,
        can_pause: bool,
        workspace: &Workspace,
        job: Job,
    ) -> Result<Dispatch> {
        let (pipeline, bind_group) = self.bind_kernel(frame, pass, can_pause, Some(workspace))?;
        let size = frame.uniforms.size.with_y(job.rows);
        let workgroups = match pass {
            // Each invocation of this pass covers 8 x 4 pixels.
            Pass::Compact => Workgroups::over(UVec2::new(size.x.div_ceil(8), size.y.div_ceil(4))),
            // Each beam has four invocations and 8 x 8 pixels.
            Pass::Beams => Workgroups::over(size.yx().map(|side| side.div_ceil(4))),
            _ if job.uses_work_list != 0 => Workgroups::Indirect(workspace.work_list_size.clone()),
            // `dispatch.wgsl` says why columns come first.
            _ => Workgroups::over(size.yx()),
        };
        let workload = pass.workload() * size.element_product();
        // Sky is far cheaper than ground, and a work list's length is not known here.
        let is_typical = pass != Pass::Background && job.uses_work_list == 0;
        Ok(Dispatch {
            name: pass.name(),
            pipeline,
            bind_group,
            job: (pass != Pass::Froxels).then(|| bytemuck::bytes_of(&job).to_vec()),
            workgroups,
            workload,
            is_typical,
        })
    }

    fn bind_kernel(
        &mut self,
        frame: &FrameDescriptor,
        pass: Pass,
        can_pause: bool,
        workspace: Option<&Workspace>,
    ) -> Result<(wgpu::ComputePipeline, wgpu::BindGroup)> {
        let find = |name: &str| match name {
            "job_buffer" => Some(self.queue.jobs()),
            _ => (self.inputs.resource(name))
                .or_else(|| workspace?.resource(name, &frame.output))
                .or_else(|| self.caches.last()?.resource(name))
                .or_else(|| self.sky.as_ref()?.resource(name)),
        };
        self.kernels.bind(&self.queue.device, pass, frame.features_for(can_pause), find)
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

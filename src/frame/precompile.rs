//! Compiles kernels on another thread, so that a window can go on answering input meanwhile.

use std::sync::Arc;
use std::thread::JoinHandle;

use rustc_hash::FxHashSet;

use super::kernels::{Kernels, Variant};
use super::{FrameDescriptor, Tracer};
use crate::gpu::Device;
use crate::{Gpu, Result};

#[derive(Default)]
pub(crate) struct Precompiler {
    /// The kernels that have been compiled, or that the job is compiling.
    started: FxHashSet<Variant>,
    job: Option<JoinHandle<()>>,
}

impl Precompiler {
    pub fn is_busy(&self) -> bool {
        self.job.as_ref().is_some_and(|job| !job.is_finished())
    }

    /// Returns whether `tracer` can start on these frames at once. If not, this has their kernels compiled.
    pub fn is_ready_for(&mut self, tracer: &Tracer, frames: &[FrameDescriptor]) -> bool {
        let variants = frames.iter().flat_map(|frame| {
            let features = frame.features_for(will_pause(frame));
            frame.all_passes(will_pause(frame)).into_iter().map(move |pass| (pass, features.constants(pass)))
        });
        if self.is_busy() {
            return variants.into_iter().all(|variant| tracer.has_kernel(&variant));
        }
        let known = self.started.len();
        self.started.extend(variants);
        if self.started.len() > known {
            let (gpu, device, frames) = (tracer.gpu.clone(), tracer.device().clone(), frames.to_vec());
            // A failure is left for the tracer to meet again, and to report.
            self.job = Some(std::thread::spawn(move || drop(compile(&gpu, &device, frames))));
        }
        self.started.len() == known
    }
}

/// Whether a frame's kernels are those that can pause. A wrong guess only costs time.
fn will_pause(frame: &FrameDescriptor) -> bool {
    !frame.is_preview && frame.awaits_pages()
}

fn compile(gpu: &Gpu, device: &Device, frames: Vec<FrameDescriptor>) -> Result<()> {
    // Mesa's software driver compiles a kernel at its first dispatch, on the queue that also draws the
    // window. A dispatch on a second device puts the kernel in the driver's cache on disk.
    let mut second = gpu.is_software().then(|| Tracer::new(&Gpu::named(&gpu.name())?)).transpose()?;
    for frame in frames {
        let can_pause = will_pause(&frame);
        Kernels::default().compile(device, &frame.all_passes(can_pause), frame.features_for(can_pause))?;
        let frame = FrameDescriptor { tree: Arc::new(frame.tree.with_least_capacity()), ..frame };
        second.iter_mut().try_for_each(|tracer| tracer.only_compile(&frame, can_pause))?;
    }
    Ok(())
}

/// A process that exits while a driver is compiling may crash.
impl Drop for Precompiler {
    fn drop(&mut self) {
        drop(self.job.take().map(JoinHandle::join));
    }
}

//! Runs a frame on the device and reads its results back. Pictures, the viewer and traced maps all take this
//! path.
//!
//! - A [`FrameDescriptor`] says what to trace, as plain data. It refers to a [`Quadtree`] of tiles, a list of
//!   passes with their [`Features`], and a [`Sampling`].
//! - A [`Run`] cuts one frame into strips of rows and schedules them. Each `strip` records its passes, in the
//!   buffers of a `workspace`, and the run reads its `feedback` to learn what to load. [`Costs`] sums the
//!   work.
//! - The [`Tracer`] owns all that outlives a frame, and turns passes into dispatches. It keeps the compiled
//!   `kernels`, the `inputs` buffers, the `sky` tables, and a `cache` of each terrain's resident tiles.
//! - A [`Sequence`] overlaps consecutive frames.

mod cache;
mod costs;
mod descriptor;
mod feedback;
mod inputs;
mod kernels;
mod passes;
mod quadtree;
mod run;
mod sampling;
mod sequence;
mod sky;
mod strip;
mod tracer;
mod workspace;

#[cfg(test)]
mod layout_tests;

pub(crate) use costs::Costs;
pub(crate) use descriptor::{FrameDescriptor, FrameOutput, Hits, RayStart, stride_for};
pub(crate) use passes::{Features, Pass};
pub(crate) use quadtree::Quadtree;
pub(crate) use run::Run;
pub(crate) use sampling::Sampling;
pub(crate) use sequence::{Describe, Sequence};
pub(crate) use sky::Air;
pub(crate) use strip::StripOutput;
pub(crate) use tracer::Tracer;

//! Runs a frame on the device and reads its results back. Pictures, the viewer and traced maps all take this
//! path.
//!
//! - A [`FrameDescriptor`] says what to trace, as plain data. It refers to a [`Quadtree`] of tiles, a list of
//!   passes with their [`Features`], and a [`Sampling`] with its [`PixelFilter`] and [`SunSampling`].
//! - A [`Run`] cuts one frame into strips of rows and schedules them. Each `strip` records its passes, in the
//!   buffers of a `workspace`, and the run reads its `feedback` to learn what to load. [`Costs`] sums the
//!   work.
//! - The [`Tracer`] owns all that outlives a frame, and turns passes into dispatches. It keeps the compiled
//!   `kernels`, the `inputs` buffers, the `sky` tables, and a `cache` of each terrain's resident tiles.
//!   `spare` keeps one between a host program's calls.
//! - `indirect` traces the ambient light of a frame's tiles before they are shaded, and `air_shadows` makes
//!   the shadow map for its haze.
//! - A [`Sequence`] overlaps consecutive frames.

mod air_shadows;
mod cache;
mod costs;
mod descriptor;
mod feedback;
mod indirect;
mod inputs;
mod kernels;
mod passes;
mod pixel_filter;
mod quadtree;
mod run;
mod sampling;
mod sequence;
mod sky;
mod spare;
mod strip;
mod sun_sampling;
mod tracer;
mod workspace;

#[cfg(test)]
mod layout_tests;

pub(crate) use air_shadows::AirShadows;
pub(crate) use costs::Costs;
pub(crate) use descriptor::{FrameDescriptor, FrameOutput, Hits, RayStart, stride_for};
pub(crate) use indirect::{IndirectPlan, MAX_BOUNCES};
pub(crate) use passes::{Features, Pass};
pub(crate) use pixel_filter::PixelFilter;
pub(crate) use quadtree::Quadtree;
pub(crate) use run::Run;
pub(crate) use sampling::Sampling;
pub(crate) use sequence::{Describe, Sequence};
pub(crate) use sky::Air;
pub(crate) use spare::{LentTracer, SpareTracer};
pub(crate) use strip::StripOutput;
pub(crate) use sun_sampling::SunSampling;
pub(crate) use tracer::Tracer;

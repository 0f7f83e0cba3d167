//! The one path from a frame's description to the device and back, for pictures, the viewer and traced maps.
//!
//! A [`FrameDescriptor`] is plain data. A [`Run`] takes it through strips of rows, and decides what comes next. The
//! [`Tracer`] holds all that lasts from frame to frame, and turns the run's passes into commands.

mod cache;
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

pub(crate) use descriptor::{FrameDescriptor, Hits, Output, Start};
pub(crate) use passes::{Features, Pass};
pub(crate) use quadtree::Quadtree;
pub(crate) use run::{Costs, Run};
pub(crate) use sampling::Sampling;
pub(crate) use sequence::{Describe, Sequence};
pub(crate) use sky::Air;
pub(crate) use strip::StripOutput;
pub(crate) use tracer::Tracer;
pub(crate) use workspace::stride_for;

//! Progressive rendering for the viewer. Each change to the scene is drawn at once as a low-resolution
//! preview. While nothing changes, the picture is refined a few strips at a time, until it has exactly the
//! pixels that a [`Renderer`](crate::Renderer) gives.
//!
//! - [`RenderThread`] is what the window talks to. It runs the `renderer` on another thread, so that nothing
//!   that is loaded or compiled can hold up the window.
//! - `renderer` schedules the previews and the refinement, and keeps each in a render `target`.
//! - `resolution` chooses the size of the previews.
//! - `picking` finds the ground under the cursor.
//! - `debug` has the debug views and the timings that the viewer's panel shows.

mod debug;
mod picking;
mod renderer;
mod resolution;
mod target;
mod thread;

pub(crate) use debug::{DebugView, PreviewTimings};
pub(crate) use picking::PickHit;
pub(crate) use target::LivePicture;
pub(crate) use thread::RenderThread;

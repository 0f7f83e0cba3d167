//! What is drawn over a picture once it is traced: lines, markers and labels, and the title and other
//! elements in its margins. All of it is drawn on the CPU, in pixels, and takes no light.
//!
//! - `annotations` says what to draw, which includes each `drawing` that was read from a file.
//! - `projector` finds where a point of the terrain is in the picture.
//! - `lines`, `labels` and `sun_path` project their things, and list the `queries` of depth that will tell
//!   which are hidden. `layout` holds that work while the device answers, and then draws what is visible.
//! - `margins` and `compass` need no depths. `clock` words the time.

mod annotations;
mod clock;
mod compass;
mod drawing;
mod labels;
mod layout;
mod lines;
mod margins;
mod projector;
mod queries;
mod sun_path;

pub use annotations::Annotations;
pub(crate) use annotations::default_scale;
pub use drawing::Drawing;
pub(crate) use labels::LabelHistory;
pub(crate) use layout::{AnnotatedView, AnnotationLayout};
pub(crate) use projector::{GroundProbe, Lens, Projector};

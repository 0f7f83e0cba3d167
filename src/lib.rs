//! Real sunlight on real terrain, fast.
//!
//! Open a [`Terrain`], describe a [`Scene`], and have a [`Renderer`] make its [`Picture`]:
//!
//! ```
//! use ridgelight::{Gpu, Layer, Renderer, Scene, Sun, Terrain};
//!
//! let terrain = Terrain::sample()?;
//! let mut scene = Scene::default();
//! scene.sun = Sun::new(255.0, 6.0);
//! (scene.width, scene.height) = (320, 180);
//! scene.layers.push(Layer::Sun);
//!
//! let picture = Renderer::new(&Gpu::new()?)?.render(&terrain, &scene)?;
//! let mut png = Vec::new();
//! picture.write_png(&mut png)?;
//! let visibility = picture.layer(Layer::Sun).expect("the scene asked for it");
//! assert!(visibility.contains(&0.0) && visibility.contains(&1.0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]
#![warn(missing_docs)]

// The modules are in the order of the data flow. Each imports only from those before it.
mod url;

mod error;

mod monitor;

mod budget;

mod parallel;

mod memo;

mod draft;

mod units;

mod text;

mod geo;

mod storage;

mod source;

mod pyramid;

mod palette;

mod shapes;

mod overlay;

mod scenery;

mod paging;

mod terrain;

mod output;

mod annotation;

mod mesh;

mod residency;

mod gpu;

mod frame;

mod render;

mod weather;

mod sunlight;

#[cfg(feature = "viewer")]
mod viewer;

// The command and the Python package share this. It is not part of the API, and may change in any release.
#[doc(hidden)]
pub mod cli;

pub use annotation::{Annotations, Drawing};
pub use draft::Draft;
pub use error::{Error, Result};
pub use geo::{Height, North, Place, Position, Sun};
pub use gpu::Gpu;
pub use mesh::{Kit, Mesh, MeshFormat, Meshing, Tiled};
pub use monitor::Monitor;
pub use output::Font;
pub use overlay::Overlay;
pub use paging::{Listener, LoadedTile, Move, TileId};
pub use palette::{Colors, Legend, Ramp};
pub use render::{
    Animation, Camera, Exposure, FilmFormat, Format, Layer, Light, Observer, PassCost, Picture, Precision,
    Projection, Renderer, Scene, Settings, Sky, Stats,
};
pub use scenery::Scenery;
pub use source::{
    Departure, Encoding, Import, Layout, Output, OutputFolder, Outputs, PointSurface, Region, SampleType,
    Source, Unit,
};
pub use sunlight::{
    Diffuse, Horizon, Hours, Irradiance, IrradianceSeries, Irradiation, Map, Measure, Method, Orientation,
    Overview, Per, Site, Span, Spell, Viewshed, ZonalSums, ZoneSum, Zones,
};
pub use terrain::{Cache, Cached, Hit, Info, Outline, Part, Stations, Surface, Terrain};
#[cfg(feature = "viewer")]
pub use viewer::{FrameTime, Viewer};
pub use weather::{Stamps, Weather, WeatherImport};

/// Locks a mutex, and ignores poisoning: no code here leaves its data half changed when it panics.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

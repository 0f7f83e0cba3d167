//! Everything about a mesh but its terrain.

use crate::error::check_range;
use crate::{Colors, Overlay, Part, Result, Terrain};

/// Of the terrain's range of heights, where neither an error nor a number of vertices is given.
const USUAL_ERROR: f64 = 0.001;

/// The description of a mesh. Start from the default, and set fields.
///
/// ```
/// use ridgelight::{MeshFormat, Meshing, Terrain};
///
/// let mut meshing = Meshing::default();
/// meshing.max_error_m = Some(10.0);
/// let mesh = Terrain::sample()?.mesh(&meshing)?;
/// assert!(mesh.error_m() <= 10.0);
/// let mut stl = Vec::new();
/// mesh.write(MeshFormat::Stl, "sample", &mut stl)?;
/// # Ok::<(), ridgelight::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Meshing {
    /// No sample is farther above or below the mesh. With no limit of either kind, it is a thousandth
    /// of the terrain's range of heights.
    pub max_error_m: Option<f64>,
    /// It stops at this many on the ground, whatever the error.
    pub max_vertices: Option<usize>,
    /// What is meshed.
    pub part: Part,
    /// Closes it into a solid, whose flat bottom is this far under its lowest point. With [`fit`](Self::fit), one
    /// that would be under 0.4% of that length counts in its units instead, with a notice.
    pub base_m: Option<f64>,
    /// A factor on heights. The error is that before it.
    pub exaggeration: f64,
    /// The mesh's units in a metre: 100 for an engine that counts in centimetres.
    pub scale: f64,
    /// The length of its longer side, in its own units. It takes the place of `scale`.
    pub fit: Option<f64>,
    /// Whether the lowest point, which is on any base, is at height 0.
    pub starts_at_zero: bool,
    /// Whether Y is up and north is -Z. In glTF that is always so.
    pub is_y_up: bool,
    /// Whether each triangle is flat and of one colour, with no texture.
    pub is_low_poly: bool,
    /// The most texels along a texture's side, up to 8,192.
    pub texture_side: u32,
    /// These five are as in a [`Scene`](crate::Scene).
    pub colors: Colors,
    /// For natural colours.
    pub snow_line_m: Option<f64>,
    /// For natural colours.
    pub dryness: Option<f64>,
    /// It goes over the ground's own colours.
    pub land_cover: Option<Overlay>,
    /// It goes over the land cover.
    pub imagery: Option<Overlay>,
}

impl Default for Meshing {
    fn default() -> Self {
        Self {
            max_error_m: None,
            max_vertices: None,
            part: Part::default(),
            base_m: None,
            exaggeration: 1.0,
            scale: 1.0,
            fit: None,
            starts_at_zero: false,
            is_y_up: false,
            is_low_poly: false,
            texture_side: 4096,
            colors: Colors::default(),
            snow_line_m: None,
            dryness: None,
            land_cover: None,
            imagery: None,
        }
    }
}

impl Meshing {
    /// Checks all that can be checked with no terrain. Meshing does this too.
    pub fn validate(&self) -> Result<()> {
        check_range("the largest error", self.max_error_m.unwrap_or(0.0), 0.0..=1e9)?;
        check_range("the number of vertices", self.max_vertices.unwrap_or(4), 4..=500_000_000)?;
        check_range("the base", self.base_m.unwrap_or(1.0), 1e-6..=1e7)?;
        check_range("the exaggeration", self.exaggeration, 0.001..=1000.0)?;
        check_range("the scale", self.scale, 1e-9..=1e6)?;
        check_range("the length to fit", self.fit.unwrap_or(1.0), 1e-3..=1e7)?;
        check_range("the texture's size", self.texture_side, 2..=8192)?;
        check_range("the snow line", self.snow_line_m.unwrap_or(0.0), -1e6..=1e6)?;
        check_range("the dryness", self.dryness.unwrap_or(0.0), 0.0..=1.0)
    }

    /// Rounded down, so that it is a limit still.
    pub(super) fn error_m(&self, terrain: &Terrain) -> f32 {
        let bounds = terrain.pyramid().bounds();
        let usual_m = if self.max_vertices.is_some() {
            0.0
        } else {
            USUAL_ERROR * f64::from(bounds.high_m - bounds.low_m)
        };
        let error_m = self.max_error_m.unwrap_or(usual_m);
        if f64::from(error_m as f32) > error_m { (error_m as f32).next_down() } else { error_m as f32 }
    }
}

//! The public settings for making a mesh.

use crate::error::check_range;
use crate::palette::Climate;
use crate::{Colors, Error, Kit, Overlay, Part, Result, Terrain};

/// The default error, as a share of the terrain's range of heights. It applies if neither an error nor a
/// vertex limit is given.
const DEFAULT_ERROR_SHARE: f64 = 0.001;

/// The settings for making a mesh. Start from the default, and set fields.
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
#[doc(alias = "MeshOptions")]
#[doc(alias = "triangulation")]
pub struct Meshing {
    /// The largest vertical distance allowed between a sample and the mesh. If this and `max_vertices` are
    /// both `None`, it is a thousandth of the terrain's range of heights.
    pub max_error_m: Option<f64>,
    /// The most vertices that the ground may have. Refinement stops there, whatever the error.
    pub max_vertices: Option<usize>,
    /// The part of the terrain to mesh.
    pub part: Part,
    /// Closes the mesh into a solid, with a flat bottom this far below its lowest point. With
    /// [`fit`](Self::fit), a base that would be thinner than 0.4% of that length is taken to be in the mesh's
    /// units instead, with a notice.
    pub base_m: Option<f64>,
    /// The vertical exaggeration. The error is measured before it is applied.
    pub exaggeration: f64,
    /// The mesh's units per metre, such as 100 for an engine that works in centimetres.
    pub scale: f64,
    /// Scales the mesh so that its longer side is this many units long. It overrides `scale`.
    pub fit: Option<f64>,
    /// Whether the lowest point, including any base, is moved to height 0.
    pub starts_at_zero: bool,
    /// Whether Y is up and north is -Z. glTF files always use those axes.
    pub is_y_up: bool,
    /// Whether each triangle is flat and of one colour, with no texture.
    pub is_low_poly: bool,
    /// The largest side of a texture in texels, up to 8,192.
    pub texture_side: u32,
    /// The ground's own colours. This field and the next four work as in a [`Scene`](crate::Scene).
    pub colors: Colors,
    /// The height of the snow line, for natural colours.
    pub snow_line_m: Option<f64>,
    /// The dryness of the climate from 0 to 1, for natural colours.
    pub dryness: Option<f64>,
    /// Land cover, which is drawn over the ground's own colours.
    pub land_cover: Option<Overlay>,
    /// Imagery, which is drawn over the land cover.
    pub imagery: Option<Overlay>,
    /// Builds a terrain of blocks from this kit's pieces. The land cover then gives its roads and water, and
    /// the other colours are not used. It can be written only as glTF.
    pub kit: Option<Kit>,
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
            kit: None,
        }
    }
}

impl Meshing {
    /// Checks the settings that do not depend on the terrain. Meshing also runs this check.
    pub fn validate(&self) -> Result<()> {
        if self.kit.is_some() && self.base_m.is_some() {
            return Err(Error::Invalid("a kit's pieces make no solid, so they take no base".to_owned()));
        }
        check_range("the largest error", self.max_error_m.unwrap_or(0.0), 0.0..=1e9)?;
        check_range("the number of vertices", self.max_vertices.unwrap_or(4), 4..=500_000_000)?;
        check_range("the base", self.base_m.unwrap_or(1.0), 1e-6..=1e7)?;
        check_range("the exaggeration", self.exaggeration, 0.001..=1000.0)?;
        check_range("the scale", self.scale, 1e-9..=1e6)?;
        check_range("the length to fit", self.fit.unwrap_or(1.0), 1e-3..=1e7)?;
        check_range("the texture's size", self.texture_side, 2..=8192)?;
        Climate::check_overrides(self.dryness, self.snow_line_m)
    }

    /// Returns the error limit for `terrain`. It is rounded down to an `f32`, so that it never exceeds the
    /// requested limit.
    pub(super) fn error_m(&self, terrain: &Terrain) -> f32 {
        let bounds = terrain.pyramid().bounds();
        let default_m = if self.max_vertices.is_some() {
            0.0
        } else {
            DEFAULT_ERROR_SHARE * f64::from(bounds.high_m - bounds.low_m)
        };
        let error_m = self.max_error_m.unwrap_or(default_m);
        if f64::from(error_m as f32) > error_m { (error_m as f32).next_down() } else { error_m as f32 }
    }
}

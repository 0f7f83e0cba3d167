//! The keys of [`Settings`]. A new setting is one line of the table here, and a use in `resolve`.

use std::path::PathBuf;
use std::time::Duration;

use super::parse::{self, Input};
use super::value::{Color, NameOrFile, SampleCount, Size, Writable, Written};
use crate::{Encoding, Light, North, Place, PointSurface, Position, Precision, SampleType, Unit};

macro_rules! settings {
    ($(#[$doc:meta])* pub struct Settings { $($key:literal $field:ident: $type:ty = $parse:path,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct Settings {
            $(pub(crate) $field: Option<$type>,)*
        }

        /// In the order in which they are written.
        pub(super) const KEYS: &[&str] = &[$($key),*];

        impl Settings {
            /// The error says what is wrong with the input.
            pub(super) fn parse_into(&mut self, key: &str, input: &Input<'_>) -> Result<(), String> {
                match key {
                    $($key => self.$field = Some($parse(input)?),)*
                    _ => {}
                }
                Ok(())
            }

            /// Whether the key has any value, even `false` or an empty list.
            pub(super) fn is_given(&self, key: &str) -> bool {
                match key {
                    $($key => self.$field.is_some(),)*
                    _ => false,
                }
            }

            pub(super) fn written(&self, key: &str) -> Option<Written> {
                match key {
                    $($key => self.$field.as_ref()?.written(),)*
                    _ => None,
                }
            }

            pub(super) fn copy_from(&mut self, other: &Self, key: &str) {
                match key {
                    $($key => self.$field.clone_from(&other.$field),)*
                    _ => {}
                }
            }
        }
    };
}

settings! {
    /// A scene and its terrain as data: what a scene file holds, and what the flags of `ridgelight render`
    /// say.
    ///
    /// The keys are those long flags, and `terrain`. Each value is written as on the command line, and is
    /// checked as it is set. A key that is not set has its default.
    ///
    /// ```
    /// use ridgelight::{Cache, Settings};
    ///
    /// let mut settings = Settings::default();
    /// settings.set("sun", "255,6")?;
    /// settings.set("colors", "atlas")?;
    /// assert!(settings.set("haze", "99").is_err());
    /// settings.validate()?;
    ///
    /// let scene = settings.scene()?;
    /// let terrain = settings.open_terrain(&Cache::of_user())?.with(&settings.scenery(&scene))?;
    /// assert_eq!(scene.sun.elevation_deg, 6.0);
    /// assert_eq!(settings.to_toml(".")?, "version = 1\nsun = \"255,6\"\ncolors = \"atlas\"\n");
    /// # Ok::<(), ridgelight::Error>(())
    /// ```
    ///
    /// It implements serde's traits as a flat map from keys to values, so other formats than TOML work too.
    #[doc(alias = "config", alias = "scene file")]
    pub struct Settings {
        "terrain" terrain: Vec<PathBuf> = parse::terrain,
        "crs" crs: NameOrFile = parse::crs,
        "z-unit" z_unit: Unit = parse::from_str,
        "nodata" no_data: f64 = parse::no_data,
        "cell-size" cell_size: f64 = parse::number,
        "height-range" height_range: [f64; 2] = parse::height_range,
        "band" band: u16 = parse::count,
        "encoding" encoding: Encoding = parse::choice,
        "raw-size" raw_size: Size = parse::raw_size,
        "raw-type" raw_type: SampleType = parse::choice,
        "big-endian" big_endian: bool = parse::switch,
        "south-first" south_first: bool = parse::switch,
        "fill-value" fill_value: f64 = parse::number,
        "fill-voids" fill_voids: bool = parse::switch,
        "crop" crop: [f64; 4] = parse::bounds,
        "surface" surface: PointSurface = parse::choice,
        "variable" variable: String = parse::text,
        "zoom" zoom: u8 = parse::count,
        "follow-urls" follow_urls: bool = parse::switch,
        "planet-radius" planet_radius_m: f64 = parse::planet_radius,

        "surround" surround: PathBuf = parse::surround,
        "surround-offset" surround_offset_m: f64 = parse::number,

        "relief" relief: bool = parse::switch,
        "light" light: Light = parse::choice,
        "sun" sun: [f64; 2] = parse::sun,
        "time" time: String = parse::text,
        "timezone" timezone: String = parse::timezone,
        "location" location: Position = parse::location,
        "north" north: North = parse::choice,
        "sun-diameter" sun_diameter_deg: f64 = parse::number,
        "sky-light" sky_light: f64 = parse::number,
        "bounces" bounces: u32 = parse::count,
        "haze" haze: f64 = parse::number,
        "ground-albedo" ground_albedo: f64 = parse::number,

        "orthographic" orthographic: bool = parse::switch,
        "panorama" panorama: bool = parse::switch,
        "top" top: bool = parse::switch,
        "eye" eye: Place = parse::from_str,
        "look-at" look_at: Place = parse::from_str,
        "bearing" bearing_deg: f64 = parse::number,
        "pitch" pitch_deg: f64 = parse::number,
        "distance" distance_m: f64 = parse::number,
        "fov" fov_deg: f64 = parse::number,
        "focal-length" focal_length_mm: f64 = parse::focal_length,
        "view-distance" view_distance_m: f64 = parse::number,
        "window" window: [i64; 4] = parse::window,
        "bounds" bounds: [f64; 4] = parse::bounds,
        "clip" clip: PathBuf = parse::file,
        "background" background: Color = parse::color,
        "wall-color" wall_color: Color = parse::color,
        "base" base_m: f64 = parse::number,

        "size" size: Size = parse::picture_size,
        "bits" bits: Precision = parse::choice,
        "samples" samples: SampleCount = parse::samples,
        "shadow-rays" shadow_rays: u32 = parse::count,
        "detail" detail_px: f64 = parse::number,

        "colors" colors: NameOrFile = parse::colors,
        "snow-line" snow_line_m: f64 = parse::number,
        "dryness" dryness: f64 = parse::number,
        "texture" texture: f64 = parse::number,
        "land-cover" land_cover: PathBuf = parse::file,
        "legend" legend: NameOrFile = parse::legend,
        "imagery" imagery: Vec<PathBuf> = parse::files,
        "contours" contour_interval_m: f64 = parse::length,
        "contour-color" contour_color: Color = parse::color,
        "water-level" water_level_m: f64 = parse::number,
        "ripples" ripples_deg: f64 = parse::number,
        "transparent" transparent: bool = parse::switch,
        "exaggeration" exaggeration: f64 = parse::number,
        "exposure" exposure_stops: f64 = parse::number,
        "fixed-exposure" fixed_exposure: bool = parse::switch,

        "trees" trees: Vec<PathBuf> = parse::files,
        "stands" stands: Vec<PathBuf> = parse::files,
        "buildings" buildings: Vec<PathBuf> = parse::files,
        "objects-crs" objects_crs: String = parse::text,
        "woods" woods_per_ha: f64 = parse::number,
        "woods-height" woods_height_m: f64 = parse::number,
        "wooded-classes" wooded_classes: Vec<i64> = parse::classes,
        "seed" seed: u64 = parse::count,
        "blocks" block_m: f64 = parse::number,

        "draw" drawings: Vec<PathBuf> = parse::files,
        "line-color" line_color: Color = parse::color,
        "line-width" line_width_px: f64 = parse::number,
        "label-size" label_size_px: f64 = parse::number,
        "font" fonts: Vec<PathBuf> = parse::files,
        "title" title: String = parse::lines,
        "credit" credit: String = parse::lines,
        "scale-bar" scale_bar: bool = parse::switch,
        "north-arrow" north_arrow: bool = parse::switch,
        "compass" compass: bool = parse::switch,
        "sun-path" sun_path: bool = parse::switch,
        "clock" clock: bool = parse::switch,

        "from" from: String = parse::text,
        "to" to: String = parse::text,
        "step" step: Duration = parse::step,
        "daylight" daylight: bool = parse::switch,
        "sun-to" sun_to: [f64; 2] = parse::sun,
        "turntable" turntable: bool = parse::switch,
        "eye-to" eye_to: Place = parse::from_str,
        "follow" follow: PathBuf = parse::file,
        "frames" frames: u32 = parse::count,
        "fps" fps: f64 = parse::number,

        "adapter" adapter: String = parse::text,
        "memory" memory: u64 = parse::memory,
        "max-download" max_download: u64 = parse::memory,
        "earth-url" earth_url: PathBuf = parse::url,
    }
}

impl Settings {
    /// Whether `key` is set. A switch that is `false` is not set, and nor is an empty list.
    pub fn has(&self, key: &str) -> bool {
        find_key(key).is_some_and(|key| self.written(key).is_some())
    }

    /// The keys that are set.
    pub fn keys(&self) -> impl Iterator<Item = &'static str> {
        KEYS.iter().copied().filter(|key| self.written(key).is_some())
    }
}

/// Returns the table's spelling of a key. Letter case, underscores and a flag's leading hyphens do not
/// matter.
pub(super) fn find_key(typed: &str) -> Option<&'static str> {
    let name = normalized(typed).replace("colour", "color");
    let name = match name.as_str() {
        "landcover" => "land-cover",
        "ortho" => "orthographic",
        other => other,
    };
    KEYS.iter().copied().find(|key| *key == name)
}

pub(super) fn normalized(typed: &str) -> String {
    typed.trim_start_matches('-').to_lowercase().replace('_', "-")
}

//! Resolves a scene's light: the air, and how the samples of a pixel cover the sun.

use glam::Vec3;

use crate::frame::{Air, Sampling, SunSampling};
use crate::geo::{MAX_DISC_DIAMETER_DEG, Slice, WideSun, slice};
use crate::palette::Atmosphere;
use crate::pyramid::{Bounds, Pyramid};
use crate::{Light, Scene};

/// Under a wider sun, penumbras are so broad that adaptive sampling would leave them grainy.
const MAX_NARROW_DIAMETER_DEG: f64 = 2.0;
/// The share of light that aerosols scatter and do not absorb. The dust of Mars absorbs blue.
const EARTH_AEROSOL_ALBEDO: Vec3 = Vec3::splat(0.92);
const MARS_AEROSOL_ALBEDO: Vec3 = Vec3::new(0.95, 0.72, 0.5);

/// How a picture samples its pixels and the sun.
pub(super) struct SamplingPlan {
    pub pixel: Sampling,
    pub sun: SunSampling,
    /// The slices that cover the whole sun for one point.
    pub slices: Vec<Slice>,
    /// The tangent of the largest sideways angle between a shadow ray and the sun's centre.
    pub across: f64,
}

impl SamplingPlan {
    pub fn new(scene: &Scene, sin_sun_elevation: f64) -> Self {
        let (diameter_deg, radius_rad) =
            (scene.sun.diameter_deg, (scene.sun.diameter_deg / 2.0).to_radians());
        let wide_sun = WideSun { radius_rad, elevation_rad: sin_sun_elevation.asin() };
        let smooth_samples = 8 + (diameter_deg / 12.0) as u32;
        let samples_or = |default| if scene.samples == 0 { default } else { scene.samples };
        if diameter_deg > MAX_DISC_DIAMETER_DEG {
            return Self {
                pixel: Sampling::Uniform(samples_or(smooth_samples).max(scene.shadow_rays)),
                sun: SunSampling::Wide(wide_sun),
                slices: wide_sun.slices(smooth_samples.max(scene.shadow_rays)),
                across: radius_rad.tan(),
            };
        }
        let pixel = if scene.samples == 0 { Sampling::Adaptive } else { Sampling::Uniform(scene.samples) };
        let slices = slice(radius_rad, scene.shadow_rays);
        let (pixel, sun, across) = if scene.samples == 1 || scene.shadow_rays > 1 {
            (pixel, SunSampling::AllSlices, -slices[0].across)
        } else if diameter_deg > MAX_NARROW_DIAMETER_DEG {
            (Sampling::Uniform(samples_or(smooth_samples)), SunSampling::Wide(wide_sun), radius_rad.tan())
        } else {
            (pixel, SunSampling::Narrow { radius_rad }, radius_rad.tan())
        };
        Self { pixel, sun, slices, across }
    }

    pub fn wide_sun(&self) -> Option<WideSun> {
        if let SunSampling::Wide(sun) = self.sun { Some(sun) } else { None }
    }
}

/// The number of bounces, or `None` if ambient light comes from the tiles' ambient occlusion.
pub(super) fn traced_bounces(scene: &Scene) -> Option<u32> {
    scene.bounces.or((scene.light == Light::Studio).then_some(0))
}

/// The greatest distance between the probes of traced ambient light, in pixels. Ambient light is smooth, and
/// its fine detail comes from each pixel's own normal.
pub(super) fn probe_spacing_px(scene: &Scene, pyramid: &Pyramid) -> f64 {
    match () {
        () if pyramid.objects().is_some() => 6.0,
        () if scene.camera.projection.is_parallel() => 1.5,
        () => 4.5,
    }
}

/// The share of the haze's light that the terrain's shadows remove. It is 0 where they would hardly show:
/// under a high sun in clear air, after sunset, and in a view that has no haze.
pub(super) fn air_shadow_strength(scene: &Scene, air: &Air, bounds: Bounds) -> f32 {
    /// The rest of the haze's light comes from the sky.
    const SUNLIT_SHARE: f32 = 0.85;
    const MIN_SHADING_RELIEF_M: f32 = 200.0;
    if scene.camera.projection.is_parallel()
        || scene.is_slab()
        || scene.is_relief
        || air.haze + air.density == 0.0
    {
        return 0.0;
    }
    // Over low hills or a town, shadows are too short to hold any haze.
    let relief_m = (bounds.high_m - bounds.low_m) * scene.exaggeration as f32;
    let share_shown = (relief_m * air.haze.max(1.0) / MIN_SHADING_RELIEF_M - 1.0).clamp(0.0, 1.0);
    let elevation_deg = air.sin_sun_elevation.asin().to_degrees();
    let highest_deg = 12.0 * air.haze.clamp(1.0, 9.0).sqrt();
    share_shown
        * SUNLIT_SHARE
        * (3.0 * (0.999 - elevation_deg / highest_deg)).min(0.5 + elevation_deg).clamp(0.0, 1.0)
}

pub(super) fn air_of(scene: &Scene, atmosphere: Atmosphere, bounds: Bounds, sin_sun_elevation: f64) -> Air {
    let vacuum = Air {
        aerosol_albedo: EARTH_AEROSOL_ALBEDO,
        ground_albedo: scene.sky.ground_albedo as f32,
        sin_sun_elevation: sin_sun_elevation as f32,
        altitude_km: (bounds.low_m.midpoint(bounds.high_m) / 1000.0).clamp(0.1, 5.0),
        ..Air::default()
    };
    let haze = scene.sky.haze as f32;
    match (scene.light, atmosphere) {
        (Light::Studio, _) => Air { glow: scene.sky_light as f32, ..vacuum },
        (_, Atmosphere::Earth) => Air { haze, density: 1.0, ..vacuum },
        (_, Atmosphere::Mars) => {
            Air { aerosol_albedo: MARS_AEROSOL_ALBEDO, haze: 3.0 * haze, density: 0.02, ..vacuum }
        }
        (_, Atmosphere::None) => Air { haze: (haze - 1.0).max(0.0), ..vacuum },
    }
}

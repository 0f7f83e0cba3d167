//! Resolves a scene into a `Plan`: the plain data from which tiles are selected and a frame is described.

use std::sync::Arc;

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};

use super::camera::ViewContext;
use super::floor::{describe_slab, slab_extent, srgb_of};
use super::lighting::{SamplingPlan, air_of, air_shadow_strength, probe_spacing_px, traced_bounces};
use super::map_extent::MapExtent;
use super::ray_generator::RayGenerator;
use super::texture::{has_near_ground, has_texture, set_texture};
use crate::annotation::default_scale;
use crate::budget::Budget;
use crate::frame::{
    Air, AirShadows, Features, FrameDescriptor, FrameOutput, Hits, IndirectPlan, Pass, PixelFilter, Quadtree,
};
use crate::geo::{SunField, WideSun, cell_size_m, corners_of};
use crate::gpu::uniforms::{self, FAR_M, Frame};
use crate::paging::Pager;
use crate::palette::{Climate, MAX_STOPS, srgb_to_linear};
use crate::pyramid::{Bounds, DEFAULT_REACH, MAX_REACH};
use crate::residency::{SHADOW_ERROR_PER_M, Selection, ShadowRays, View, ViewVolume};
use crate::{Colors, Error, Exposure, Gpu, Light, Precision, Projection, Result, Scene};

/// The largest view distance on endless terrain with a detail of 0, in cells. A longer view would need too
/// many tiles.
const MAX_EXACT_REACH: f64 = (1 << 17) as f64;
/// The bound of the triangular distribution in `camera.wgsl`, in standard deviations.
const MAX_RIPPLE_DEVIATIONS: f64 = 2.45;

/// A checked scene on one terrain, in the form that the shaders and the tile selection need.
pub(super) struct Plan {
    pub uniforms: Frame,
    air: Air,
    air_shadows: Option<AirShadows>,
    /// The grid's basis at each point of a lattice over the terrain.
    bases: Vec<[f32; 4]>,
    /// The direction of the sun at each point of that lattice.
    suns: Vec<[f32; 4]>,
    sampling: SamplingPlan,
    /// The colour ramp, if there is one.
    stops: Vec<[f32; 4]>,
    /// The slab's outline and its floor's occlusion, if there is a slab.
    slab: Arc<[[f32; 4]]>,
    features: Features,
    pub map: Option<Arc<MapExtent>>,
    /// Whether the terrain has holes, and no water to fill them.
    pub has_holes: bool,
    /// The camera's axis, and the steps between the rays of neighbouring pixels.
    pub rays: (DVec3, [DVec3; 2]),
    pub view: View,
    pub shadow_rays: ShadowRays,
}

impl Plan {
    pub fn new(context: ViewContext<'_>) -> Result<Self> {
        let ViewContext { pyramid, scene, .. } = context;
        scene.validate()?;
        let camera_rays = RayGenerator::new(context)?;
        let (view_distance_m, shadow_reach_m) = max_distances_m(context, &camera_rays)?;
        let (grid, bounds, pose) = (pyramid.grid(), pyramid.bounds(), &camera_rays.pose);
        // Seen from straight above, water reflects nothing but the sky.
        let has_reflections =
            scene.water_level_m.is_some() && !scene.camera.projection.is_map() && !scene.is_relief;
        let ripple_rad = scene.ripples_deg.to_radians();
        let view = View {
            eye: pose.eye.xy(),
            eye_height_m: pose.eye.z,
            basis: pose.basis,
            north: scene.north,
            exaggeration: scene.exaggeration,
            volume: ViewVolume::Frustum(camera_rays.frustum(scene.detail_px)),
            distance_m: view_distance_m,
            water_m: scene.water_level_m.map(|level_m| level_m as f32),
            max_ripple_rad: has_reflections.then_some(MAX_RIPPLE_DEVIATIONS * ripple_rad),
            roots: pyramid.roots(pose.eye.xy(), shadow_reach_m / cell_size_m(pose.basis).x),
            slab: slab_extent(context, camera_rays.pixel_width().0),
        };
        let radius_rad = (scene.sun.diameter_deg / 2.0).to_radians();
        let suns = SunField::new(&scene.sun, grid, scene.north)?;
        let (to_sun, sampling) = (suns.at(view.eye), SamplingPlan::new(scene, suns.central.z));
        let (main, _) = pyramid.main();
        let (Exposure::Auto(stops) | Exposure::Fixed(stops)) = scene.exposure;
        let (climate, (pixel_m, pixel_rad), projection) = (
            Climate::of(main.grid(), main.bare().bounds()).with_overrides(scene.dryness, scene.snow_line_m),
            camera_rays.pixel_width(),
            scene.camera.projection,
        );
        // A panorama rotates about the vertical axis, whatever its pitch.
        let horizontal = pose.axes.right.xy().perp().extend(0.0);

        let mut frame = Frame {
            forward: if projection == Projection::Panorama { horizontal } else { pose.axes.forward }
                .as_vec3(),
            right: camera_rays.steps[0].as_vec3(),
            eye_height_m: (pose.eye.z / scene.exaggeration) as f32,
            down: camera_rays.steps[1].as_vec3(),
            eye_basis: pose.basis.as_mat2().to_cols_array(),
            eye_anchor: (view.eye.floor() - view.roots.area.0).as_ivec2(),
            eye_offset: view.eye.rem_euclid(DVec2::ONE).as_vec2(),
            size: camera_rays.size,
            to_sun: to_sun.as_vec3(),
            sun_radius: radius_rad as f32,
            sun_bearing: to_sun.xy().normalize_or(DVec2::Y).as_vec2(),
            dryness: climate.dryness as f32,
            snow_line_m: climate.snow_line_m as f32,
            exposure: stops.exp2() as f32,
            exposure_is_fixed: matches!(scene.exposure, Exposure::Fixed(_)).into(),
            view_distance_m: if projection.is_parallel() { FAR_M } else { view_distance_m } as f32,
            shadow_reach_m: shadow_reach_m as f32,
            pixel_basis: camera_rays.pixel_basis().as_mat2().to_cols_array(),
            pixel_m: pixel_m as f32,
            pixel_rad: pixel_rad as f32,
            cells_per_m: cell_size_m(pose.basis).min_element().recip() as f32,
            pitch: pose.axes.forward.z.asin() as f32,
            floor_m: context.floor_m() as f32,
            water_m: view.water_m.unwrap_or_default(),
            sea_level_m: view.water_m.unwrap_or(climate.sea_level_m as f32),
            level_sun_share: sampling.wide_sun().map_or(0.0, WideSun::level_share) as f32,
            ripple_rad: ripple_rad as f32,
            northness: climate.northness as f32,
            contour_interval_m: scene.contour_interval_m.unwrap_or(1.0) as f32,
            contour_color: srgb_of(scene.contour_color).map(srgb_to_linear),
            contour_width_px: (1.2 * default_scale(camera_rays.size)) as f32,
            ..Frame::over(pyramid, &view.roots, scene.exaggeration)
        };
        set_texture(&mut frame, scene, grid, view.roots.area.0);
        let slab = describe_slab(&mut frame, context, view.eye.floor());
        let air = air_of(scene, climate.atmosphere, bounds, suns.central.z);
        frame.air_shadow_strength = air_shadow_strength(scene, &air, bounds);
        let air_shadows = (frame.air_shadow_strength > 0.0)
            .then(|| AirShadows::new(pyramid, &view, to_sun, &mut frame))
            .flatten();
        let colors = climate.colors(&scene.colors);
        let has_texture = has_texture(scene, &colors, grid);
        Ok(Self {
            uniforms: frame,
            air,
            air_shadows,
            bases: uniforms::bases(grid, scene.north),
            features: Features {
                has_reflections,
                has_texture,
                has_near_ground: has_texture && has_near_ground(context, pose.eye, &frame)?,
                has_wide_sun: sampling.wide_sun().is_some(),
                ..features_of(context, &colors, &suns)
            },
            suns: uniforms::suns(grid, &suns),
            shadow_rays: ShadowRays {
                suns,
                radius_rad,
                across: sampling.across,
                reach_m: shadow_reach_m,
                error_per_m: SHADOW_ERROR_PER_M,
            },
            sampling,
            stops: stops_of(&colors, main.bounds()),
            slab,
            rays: (pose.axes.forward, camera_rays.steps),
            has_holes: main.has_holes() && scene.water_level_m.is_none(),
            map: camera_rays.map.map(Arc::new),
            view,
        })
    }

    /// Describes a frame whose pixels and layers are read back to the host. `adjust` may change its quadtree.
    /// Also sets the pager's default budget, which leaves room for a picture of `picture_bytes`.
    pub fn frame(
        &self,
        gpu: &Gpu,
        pager: &Arc<Pager>,
        scene: &Scene,
        selection: &Selection,
        picture_bytes: u64,
        adjust: impl FnOnce(&mut Quadtree),
    ) -> FrameDescriptor {
        let (Frame { pixel_m, pixel_rad, .. }, spacing_px) =
            (self.uniforms, probe_spacing_px(scene, &pager.pyramid));
        let spacing_m =
            |distance_m: f64| spacing_px * (f64::from(pixel_m) + f64::from(pixel_rad) * distance_m);
        let indirect = traced_bounces(scene)
            .map(|bounces| IndirectPlan::new(&pager.pyramid, &self.view, selection, bounces, spacing_m));
        let default_budget =
            if gpu.is_discrete() { Budget::WITH_DISCRETE_GPU } else { Budget::beside(picture_bytes) };
        pager.prepare_for_picture(
            default_budget,
            self.features.is_draped,
            indirect.as_ref().map(IndirectPlan::brick_bytes),
        );
        let mut tree = Quadtree::new(pager, selection, &self.view, true)
            .with_probe_sets(indirect.as_ref().map_or(0, IndirectPlan::probe_sets));
        adjust(&mut tree);

        let mut passes = vec![Pass::Primary, Pass::Drape, Pass::Shadow, Pass::Shade];
        passes.retain(|&pass| pass != Pass::Drape || self.features.is_draped);
        FrameDescriptor {
            sampling: self.sampling.pixel,
            filter: if self.map.is_some() { PixelFilter::Box } else { PixelFilter::BlackmanHarris },
            slices: self.sampling.slices.clone(),
            sun_sampling: self.sampling.sun,
            enlargement: self.enlargement(scene),
            bases: self.bases.clone(),
            suns: self.suns.clone(),
            stops: self.stops.clone(),
            slab: self.slab.clone(),
            air: Some(self.air),
            air_shadows: self.air_shadows,
            indirect: indirect.map(Arc::new),
            overlays: scene.overlays().cloned().collect(),
            sky_rows: self.sky_rows(scene, selection),
            may_fuse: true,
            output: FrameOutput::Host,
            keeps_layers: scene.layers.iter().any(|layer| !layer.is_mean()),
            ..FrameDescriptor::new(Arc::new(tree), self.uniforms, self.features, passes, Hits::traced())
        }
    }

    /// Rises from 0 to 1 as a parallel projection enlarges a cell from 1.2 to 3 pixels. It is 0 where shadows
    /// must be exact: among objects and blocks, and in studio light unless that draws a relief.
    fn enlargement(&self, scene: &Scene) -> f32 {
        let (Features { has_objects, is_block_world, is_studio, .. }, Frame { pixel_m, cells_per_m, .. }) =
            (self.features, self.uniforms);
        let is_exact = has_objects || is_block_world || (is_studio && !scene.is_relief);
        let cell_px = (pixel_m * cells_per_m).recip();
        if is_exact || !scene.camera.projection.is_parallel() {
            0.0
        } else {
            ((cell_px - 1.2) / 1.8).clamp(0.0, 1.0)
        }
    }

    /// How many rows at the top are certain to show no ground. It is 0 with water or a floor, and in any
    /// projection but perspective.
    fn sky_rows(&self, scene: &Scene, selection: &Selection) -> u32 {
        if scene.camera.projection != Projection::Perspective
            || scene.water_level_m.is_some()
            || scene.is_slab()
        {
            return 0;
        }
        let (Frame { forward, right, down, size, .. }, slope) =
            (self.uniforms, selection.skyline_slope(&self.view));
        // Unless a row is past the nadir, its lowest ray is in the middle or at an end of its upper or lower
        // edge.
        let clears = |rows_down: f32| {
            let middle = forward + down * (rows_down - size.y as f32 / 2.0);
            let is_over = |ray: Vec3| f64::from(ray.z / ray.xy().length()) > slope + 1e-5;
            let is_short_of_nadir = middle.z > 0.0 || middle.xy().dot(right.xy().perp()) > 0.0;
            is_short_of_nadir && is_over(middle) && is_over(middle + right * size.x as f32 / 2.0)
        };
        // A margin of one row each way allows for rounding.
        let is_sky = |&row: &u32| clears(row as f32 - 1.0) && clears(row as f32 + 2.0);
        (0..size.y).take_while(is_sky).count() as u32
    }

    /// Selects the tiles that the camera rays and the shadow rays need.
    pub fn select(&self, context: ViewContext<'_>) -> Result<Selection> {
        Selection::new(context.pyramid, context.provider, &self.view, &self.shadow_rays)
    }
}

fn features_of(
    context @ ViewContext { scene, pyramid, .. }: ViewContext<'_>,
    colors: &Colors,
    suns: &SunField,
) -> Features {
    Features {
        projection: match scene.camera.projection {
            Projection::Perspective => 0,
            Projection::Panorama => 1,
            Projection::Orthographic => 2,
            Projection::Top | Projection::Grid => 3,
        },
        colors: match colors {
            Colors::Plain => 0,
            Colors::Natural => 1,
            Colors::Ramp(_) => 2,
            Colors::Uniform(_) => 3,
            Colors::Town => 4,
        },
        precision: match scene.precision {
            Precision::Eight => 0,
            Precision::Sixteen => 1,
            Precision::Linear => 2,
        },
        has_water: scene.water_level_m.is_some(),
        is_draped: scene.overlays().next().is_some(),
        is_cut_out: context.is_cut_out(),
        is_slab: context.slab.is_some(),
        has_contours: scene.contour_interval_m.is_some(),
        is_studio: scene.light == Light::Studio,
        is_relief: scene.is_relief,
        keeps_light: scene.layers.iter().any(|layer| layer.is_mean()),
        basis_varies: pyramid.grid().crs().is_some(),
        sun_varies: suns.varies(),
        has_objects: pyramid.objects().is_some(),
        is_block_world: pyramid.grid().block_m.is_some(),
        ..Features::default()
    }
}

/// Returns the view distance and the reach of shadow rays. A short view distance does not shorten shadows.
fn max_distances_m(
    context @ ViewContext { pyramid, scene, .. }: ViewContext<'_>,
    camera_rays: &RayGenerator,
) -> Result<(f64, f64)> {
    let (pose, is_parallel) = (&camera_rays.pose, scene.camera.projection.is_parallel());
    if !pyramid.grid().is_endless() {
        return Ok((
            scene.view_distance_m.filter(|_| !is_parallel && context.slab.is_none()).unwrap_or(FAR_M),
            FAR_M,
        ));
    }
    let (cell_m, bounds) = (cell_size_m(pose.basis).x, pyramid.bounds());
    let [low_m, high_m] =
        [bounds.low_m, bounds.high_m].map(|height_m| f64::from(height_m) * scene.exaggeration);
    let default_m = (16.0 * (high_m - low_m))
        .max(8.0 * (pose.eye.z - low_m))
        .clamp(DEFAULT_REACH * pyramid.min_cell_m(), MAX_REACH * cell_m);
    let (max_m, with) = if scene.detail_px > 0.0 {
        (MAX_REACH * cell_m, "")
    } else {
        (MAX_EXACT_REACH * cell_m, " with --detail 0")
    };
    let requested_m = match context.slab {
        Some(slab) => {
            let to_corner = |corner| {
                context.offset_m(pose.eye, DVec2::extend(corner, context.floor_m() * scene.exaggeration))
            };
            corners_of(slab.area).into_iter().map(|corner| 1.01 * to_corner(corner).length()).reduce(f64::max)
        }
        None if is_parallel => Some(camera_rays.reach_m(context.floor_m() * scene.exaggeration)),
        None => scene.view_distance_m,
    };
    match requested_m.unwrap_or(default_m.min(max_m)) {
        view_m if view_m <= max_m => Ok((view_m, view_m.max(default_m))),
        _ => Err(Error::TooLarge(format!("the view distance on this terrain{with} is {max_m} m at most"))),
    }
}

/// The ramp's stops, padded as `stops` in `terrain_color.wgsl` expects, if the colours have any.
fn stops_of(colors: &Colors, bounds: Bounds) -> Vec<[f32; 4]> {
    let mut stops = colors.stops(bounds);
    if let Some(&last) = stops.last() {
        stops.resize(MAX_STOPS, last);
    }
    stops
}

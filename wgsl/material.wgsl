// Finds what a camera ray sees, and describes it for lighting: the ground, an object, water, a side of the
// terrain, or the backdrop.
//
// #import air: UP
// #import air_shadows: shadow_map_footprint, shadow_map_heights_m
// #import albedo: SIDE_ALBEDO, albedo_of, backdrop_albedo
// #import blocks: block_surface_at, block_normal, block_albedo
// #import camera: PROJECTION, TOP_VIEW, CameraRay, height_along, distance_down_to, pixel_width_m
// #import contours: contour_coverage
// #import daylight: lut_texels
// #import frame: HAS_WATER, HAS_OBJECTS, IS_OF_BLOCKS, IS_CUT_OUT, IS_STUDIO, HAS_WIDE_SUN, HAS_AIR_SHADOWS
// #import frame: IS_SLAB, HAS_CONTOURS, frame, bare_horizon
// #import gbuffer: Hit, UNFINISHED, GROUND, SIDE, is_water_hit, is_wall_hit
// #import ground_texture: with_texture
// #import hit_patch: HitPatch
// #import job: job
// #import objects: object_shading
// #import patch: FAR
// #import shading_point: ShadingPoint
// #import surface: Surface, surface_at, normal_of
// #import terrain_color: white_albedo, from_daylight_albedo
// #import texture_space: HAS_TEXTURE
// #import water: BRIGHT_WATER_ALBEDO, water_albedo
// #import wide_sun: WideSlice, wide_slice, mean_direction, wide_irradiance
// #export seen_along, level_shading, open_shading, with_wide_sun, sample_slice

// The nearest surface along a camera ray.
struct Seen {
    shading: ShadingPoint,
    // FAR if the ray sees only sky.
    distance_m: f32,
    // The sine of the sun's elevation there.
    sin_sun_elevation: f32,
    // Whether it is the top of the water.
    is_mirror: bool,
    // Whether the ray, if nothing stopped it, would end in the sky and not on the backdrop.
    misses_backdrop: bool,
    // How much of it contour lines cover.
    contour: f32,
}

fn seen_along(camera: CameraRay, hit: Hit, hit_patch: HitPatch) -> Seen {
    let direction = camera.direction;
    // Beyond the data lies the backdrop, a featureless plain, unless there is water. It hides the foot of the
    // terrain's sides.
    var distance_m = FAR;
    if !IS_CUT_OUT && !HAS_WATER { distance_m = distance_down_to(camera, frame.floor_m); }
    let backdrop = backdrop_shading(camera, distance_m);
    var seen = Seen(backdrop, distance_m, frame.to_sun.z, false, distance_m >= FAR, 0.0);

    let hit_m = abs(hit.distance_m);
    let height_m = height_along(camera, hit_m);
    let pixel_m = pixel_width_m(hit_m) / frame.exaggeration;
    var depth_m = FAR;
    if hit.node < UNFINISHED {
        var surface: Surface;
        if IS_OF_BLOCKS {
            surface = block_surface_at(hit, hit_patch);
        } else {
            surface = surface_at(hit, hit_patch, select(1.0 - job.enlargement, 0.0, IS_STUDIO));
        }
        let may_be_side = surface.is_on_rim && PROJECTION != TOP_VIEW;
        // Exactly level ground under water is the DEM's own water surface, so it does not count as a bottom.
        // Nor does a side of the terrain.
        let is_bottom = IS_OF_BLOCKS || (any(surface.gradient != vec2(0.0)) && !may_be_side);
        depth_m = select(FAR, frame.water_m - surface.height_m, is_bottom);
        // A ray that arrives well below the surface at the terrain's rim has hit a vertical side.
        let is_side = may_be_side && surface.height_m - height_m > 0.5 * pixel_m;
        if !is_side && (!IS_OF_BLOCKS || hit.face != SIDE || hit_m < distance_m) {
            seen.shading = ground_shading(surface, hit, hit_patch, direction, height_m);
            seen.sin_sun_elevation = surface.to_sun.z;
            seen.distance_m = hit_m;
            if HAS_CONTOURS && hit.face == GROUND && !is_water_hit(hit) {
                let normal = normal_of(surface.gradient);
                seen.contour = contour_coverage(surface.height_m, normal, direction, pixel_width_m(hit_m));
            }
        } else if hit_m < distance_m {
            seen.shading = side_shading(surface.outward, height_m, side_albedo());
            seen.distance_m = hit_m;
        }
    }
    if is_water_hit(hit) {
        seen.is_mirror = !(IS_CUT_OUT && frame.water_m - height_m > 0.5 * pixel_m && PROJECTION != TOP_VIEW);
        seen.distance_m = hit_m;
        let albedo = water_albedo(seen.shading.albedo + seen.shading.albedo_detail, depth_m, pixel_m);
        seen.shading = level_shading(frame.water_m, albedo, seen.sin_sun_elevation, hit.visibility);
        if HAS_WIDE_SUN { seen.shading = with_wide_sun(seen.shading, sample_slice(frame.to_sun)); }
        if !seen.is_mirror {
            seen.shading = side_shading(-direction.xy, height_m, water_side_albedo());
        }
    }
    if is_wall_hit(hit) {
        let basis = mat2x2(frame.eye_basis.xy, frame.eye_basis.zw);
        let albedo = select(side_albedo(), water_side_albedo(), is_water_hit(hit));
        seen.shading = side_shading(unpack2x16snorm(hit.outward) * basis, height_m, albedo);
        seen.shading.visibility = hit.visibility;
        // The floor lights the walls too. In the studio, the ground's albedo says by how much.
        if !IS_STUDIO { seen.shading.ambient_factor += frame.floor_color.rgb * frame.floor_color.rgb; }
        if HAS_WIDE_SUN { seen.shading = with_wide_sun(seen.shading, sample_slice(frame.to_sun)); }
        seen.is_mirror = false;
    }
    return seen;
}

fn side_albedo() -> vec3f {
    return select(from_daylight_albedo(SIDE_ALBEDO), white_albedo() * frame.wall_color, IS_SLAB);
}

fn water_side_albedo() -> vec3f {
    return from_daylight_albedo(0.6 * BRIGHT_WATER_ALBEDO);
}

// The slice of a wide sun that this sample's shadow ray was aimed at.
fn sample_slice(to_sun: vec3f) -> WideSlice {
    return wide_slice(to_sun, frame.sun_radius, job.slice_across);
}

// Replaces the cosine to the sun's centre by the mean over the visible part of a slice.
fn with_wide_sun(narrow: ShadingPoint, slice: WideSlice) -> ShadingPoint {
    var shading = narrow;
    let irradiance = job.sun_gain * wide_irradiance(slice, shading.visibility, shading.normal);
    shading.n_dot_l = irradiance / max(shading.visibility, 1e-6);
    return shading;
}

fn ground_shading(
    surface: Surface,
    hit: Hit,
    hit_patch: HitPatch,
    direction: vec3f,
    height_m: f32,
) -> ShadingPoint {
    let normal = normal_of(surface.gradient);
    var to_sun = surface.to_sun;
    var shading = ShadingPoint(
        surface.height_m,
        albedo_of(surface),
        normal,
        dot(normal, to_sun),
        hit.visibility,
        1.0,
        vec3(0.0),
        1.0,
        surface.ambient_factor,
        1.0,
    );
    if HAS_WIDE_SUN {
        let slice = sample_slice(to_sun);
        shading = with_wide_sun(shading, slice);
        to_sun = job.sun_gain * mean_direction(slice, hit.visibility);
    } else {
        shading.terminator_factor = terminator_factor(surface, shading.n_dot_l);
    }
    if HAS_TEXTURE { shading = with_texture(shading, surface, hit, hit_patch, direction, surface.to_sun); }
    if HAS_OBJECTS { shading = object_shading(shading, hit, hit_patch, direction, to_sun); }
    if IS_OF_BLOCKS {
        shading.normal = block_normal(hit, hit_patch);
        shading.n_dot_l = dot(shading.normal, to_sun);
        shading.terminator_factor = 1.0;
        shading.albedo = block_albedo(shading.albedo, hit, hit_patch, height_m);
    }
    return shading;
}

// A patch shadows itself where its own normal turns from the sun, although the smoothed normal may still face
// it. Fading the light out before then avoids a hard, blocky shadow terminator. Enlarged patches need no
// fade, as their shadow rays skip them.
fn terminator_factor(surface: Surface, n_dot_l: f32) -> f32 {
    let limit = 4.0 * dot(normal_of(surface.patch_gradient), surface.to_sun);
    return mix(saturate(limit / max(n_dot_l, 1e-6)), 1.0, job.enlargement);
}

// Open, level ground or water.
fn level_shading(height_m: f32, albedo: vec3f, n_dot_l: f32, visibility: f32) -> ShadingPoint {
    return ShadingPoint(height_m, albedo, UP, n_dot_l, visibility, 1.0, vec3(0.0), 1.0, vec3(1.0), 1.0);
}

// Open, level ground under the whole sun.
fn open_shading(albedo: vec3f, sin_sun_elevation: f32) -> ShadingPoint {
    if HAS_WIDE_SUN { return level_shading(frame.lowest_m, albedo, frame.level_sun_share, 1.0); }
    let visibility = saturate(0.5 + sin_sun_elevation / max(2.0 * frame.sun_radius, 1e-6));
    return level_shading(frame.lowest_m, albedo, sin_sun_elevation, visibility);
}

// A vertical side of the terrain, with no shadow cast on it. If `outward` is zero, the side is lit evenly.
fn side_shading(outward: vec2f, height_m: f32, albedo: vec3f) -> ShadingPoint {
    let height_fraction = saturate((height_m - frame.floor_m) / max(frame.highest_m - frame.floor_m, 1e-6));
    let normal = outward / max(length(outward), 1e-20);
    let n_dot_l =
        select(dot(normal, frame.to_sun.xy), select(0.0, 0.3, IS_CUT_OUT), all(outward == vec2(0.0)));
    let visibility = 0.6 * smoothstep(-0.01, 0.01, frame.to_sun.z);
    return ShadingPoint(
        height_m,
        albedo * mix(0.7, 1.2, sqrt(height_fraction)),
        vec3(normal, 0.0),
        n_dot_l,
        visibility,
        1.0,
        vec3(0.0),
        1.0,
        vec3(1.0),
        1.0,
    );
}

// The backdrop, where a ray meets it at t. It fades toward the horizon by angle, not by distance, so that it
// looks as soft around a small terrain as around a large one.
fn backdrop_shading(camera: CameraRay, t: f32) -> ShadingPoint {
    var shading = open_shading(backdrop_albedo(), frame.to_sun.z);
    let below_horizon =
        max(bare_horizon(frame.eye_height_m) * frame.exaggeration, -0.15) - camera.direction.z;
    shading.opacity = smoothstep(0.0, 0.16, below_horizon);
    if HAS_AIR_SHADOWS {
        let footprint = shadow_map_footprint(camera, min(t, 1e7));
        let heights_m = shadow_map_heights_m(lut_texels(footprint.first), footprint.fraction);
        let in_shadow = smoothstep(0.0, 100.0, heights_m.y - heights_m.x);
        shading.visibility *= 1.0 - frame.air_shadow_strength * in_shadow;
    }
    return shading;
}

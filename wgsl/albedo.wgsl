// The albedo of the ground. The terrain's own colour lies under the drape, and the drape under any
// colours that tile listeners painted.
//
// #import air: air
// #import daylight: air_densities
// #import frame: IS_DRAPED, IS_OF_BLOCKS, IS_STUDIO, frame
// #import gbuffer: DRAPE_COLOR, load
// #import surface: Surface
// #import terrain_color: white_albedo, terrain_albedo
// #export SIDE_ALBEDO, albedo_of, drape_color, painted, backdrop_albedo

const SIDE_ALBEDO = vec3(0.24, 0.2, 0.16);

fn albedo_of(surface: Surface) -> vec3f {
    var albedo = terrain_albedo(surface.height_m, length(surface.gradient));
    if IS_OF_BLOCKS && surface.is_buried { return albedo; }
    if IS_DRAPED {
        let drape = drape_color();
        albedo = drape.rgb + (1.0 - drape.a) * albedo;
    }
    return painted(albedo, surface.paint);
}

// The drape's albedo at this pixel's hit, with premultiplied alpha.
fn drape_color() -> vec4f {
    let stored = unpack4x8unorm(load(DRAPE_COLOR));
    return vec4(white_albedo() * stored.rgb * stored.rgb, stored.a);
}

fn painted(albedo: vec3f, paint: vec4f) -> vec3f {
    return paint.rgb + (1.0 - paint.a) * albedo;
}

// The albedo of the featureless plain that surrounds the terrain. Under air it is as pale as low mist, so
// that nobody takes it for ground.
fn backdrop_albedo() -> vec3f {
    if IS_STUDIO { return vec3(air.ground_albedo); }
    let mist = mix(vec3(0.46, 0.55, 0.58), vec3(0.54, 0.53, 0.46), frame.dryness);
    return mix(vec3(0.05), mist, air_densities.x);
}

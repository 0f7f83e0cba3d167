// The record that the shading of ground, objects and water fills in, and that lighting reads.
//
// #export ShadingPoint

// All that lighting needs to know about one point of a surface.
struct ShadingPoint {
    height_m: f32,
    albedo: vec3f,
    normal: vec3f,
    // The cosine of the sun's angle from the normal.
    n_dot_l: f32,
    // The share of the sun's disc that is visible.
    visibility: f32,
    // A factor on the sun's light that smooths the shadow terminator. The layers leave it out.
    terminator_factor: f32,
    // What the texture adds to the albedo, and its factor on the sun's light. The layers leave them out too.
    albedo_detail: vec3f,
    bump_factor: f32,
    // A factor on the ambient light of an open slope.
    ambient_factor: vec3f,
    // A factor on the haze's transmittance. It is below 1 only for the backdrop, which fades toward the
    // horizon.
    opacity: f32,
}

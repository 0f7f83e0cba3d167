//! Maps whose pixels can be read back as the colours that were given.

use image::{Rgba, RgbaImage};
use ridgelight::{Colors, Layer, Light, Picture, Projection, Scene, Sun, Terrain};

use super::field::Field;

pub const RED: [u8; 3] = [200, 20, 20];
pub const GREEN: [u8; 3] = [20, 200, 20];
pub const BLUE: [u8; 3] = [20, 20, 200];
/// The colour of plain ground on such a map.
pub const GREY: [u8; 3] = [184, 184, 184];

/// A pixel for each sample, under a sun that leaves level ground its own colour.
pub fn map_scene() -> Scene {
    let mut scene = Scene::default();
    (scene.camera.projection, scene.colors) = (Projection::Grid, Colors::Plain);
    (scene.sun, scene.samples) = (Sun::new(180.0, 89.0), 1);
    scene
}

/// A pixel for each sample in studio light, with the layer of irradiance.
pub fn studio_scene() -> Scene {
    let mut scene = map_scene();
    (scene.light, scene.layers) = (Light::Studio, vec![Layer::Light]);
    scene
}

/// Level ground with cells of 10 m.
pub fn plain(side: u32) -> Terrain {
    Field::new(side, side, 10.0, |_| 100.0).terrain()
}

pub fn pixel(picture: &Picture, x: u32, y: u32) -> [u8; 3] {
    picture.rgb().as_chunks().0[(y * picture.width() + x) as usize]
}

/// Compares colours loosely, since a map is slightly tinted by the sun and compresses values near white.
pub fn is_like(found: [u8; 3], expected: [u8; 3]) -> bool {
    found.iter().zip(expected).all(|(found, expected)| found.abs_diff(expected) <= 6)
}

#[track_caller]
pub fn assert_color(picture: &Picture, x: u32, y: u32, expected: [u8; 3]) {
    assert!(
        is_like(pixel(picture, x, y), expected),
        "{:?} at {x},{y}, not {expected:?}",
        pixel(picture, x, y)
    );
}

/// Makes an image, which is transparent where `color` returns `None`.
pub fn image_of(width: u32, height: u32, color: impl Fn(u32, u32) -> Option<[u8; 3]>) -> RgbaImage {
    RgbaImage::from_fn(width, height, |x, y| {
        Rgba(color(x, y).map_or([0; 4], |[red, green, blue]| [red, green, blue, 255]))
    })
}

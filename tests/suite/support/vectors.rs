//! Generated GeoJSON, and where its drawing shows in a picture.

use std::path::PathBuf;

use glam::DVec2;
use ridgelight::{Drawing, Picture};
use serde_json::{Value, json};

use super::folder::Folder;
use super::scenery::collection;
pub use super::scenery::feature;

pub const MAGENTA: [u8; 3] = [255, 0, 255];

pub fn save_features(folder: &Folder, name: &str, features: &[Value]) -> PathBuf {
    folder.write(name, collection(features.iter().cloned())).join(name)
}

pub fn drawing_of(features: &[Value]) -> Drawing {
    Drawing::open(save_features(&Folder::new(), "drawing.geojson", features)).unwrap()
}

/// A closed ring of 360 edges.
pub fn circle(centre: DVec2, radius: f64) -> Value {
    let vertex = |degrees: u32| {
        (centre + radius * DVec2::from_angle(f64::from(degrees % 360).to_radians())).to_array()
    };
    json!(Vec::from_iter((0..=360).map(vertex)))
}

/// The centres of the pixels whose colour satisfies `is_wanted`.
pub fn pixels_where(picture: &Picture, is_wanted: impl Fn([u8; 3]) -> bool) -> Vec<DVec2> {
    let centre = |n: u32| DVec2::new((n % picture.width()).into(), (n / picture.width()).into()) + 0.5;
    (0..)
        .zip(picture.rgb().as_chunks().0)
        .filter(|(_, rgb)| is_wanted(**rgb))
        .map(|(n, _)| centre(n))
        .collect()
}

/// The pixels that magenta covers by more than half, over grey.
pub fn magenta_pixels(picture: &Picture) -> Vec<DVec2> {
    pixels_where(picture, |[red, green, blue]| red.min(blue).saturating_sub(green) > 127)
}

pub fn centroid(pixels: &[DVec2]) -> DVec2 {
    assert!(!pixels.is_empty(), "nothing was drawn");
    pixels.iter().sum::<DVec2>() / pixels.len() as f64
}

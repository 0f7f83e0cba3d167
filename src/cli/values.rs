//! Parses the values of flags that are more than one number.

use std::path::PathBuf;
use std::str::FromStr;

use ridgelight::Layer;

pub fn sun(text: &str) -> Result<(f64, f64), &'static str> {
    pair(text, &[',']).ok_or("write the azimuth and elevation in degrees, as in 255,6")
}

pub fn size(text: &str) -> Result<(u32, u32), &'static str> {
    pair(text, &['x', 'X', '×', ',']).ok_or("write the width and height in pixels, as in 1920x1080")
}

pub fn layer(text: &str) -> Result<(Layer, PathBuf), &'static str> {
    let named = |(name, path): (&str, &str)| match name.to_lowercase().as_str() {
        _ if path.is_empty() => None,
        "depth" => Some((Layer::Depth, path.into())),
        "sun" => Some((Layer::Sun, path.into())),
        _ => None,
    };
    text.split_once('=').and_then(named).ok_or("write depth=FILE.tif or sun=FILE.tif")
}

fn pair<T: FromStr>(text: &str, separators: &[char]) -> Option<(T, T)> {
    let (first, second) = text.split_once(separators)?;
    Some((first.trim().parse().ok()?, second.trim().parse().ok()?))
}

//! Parses the values of flags that are more than one number.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use ridgelight::{Layer, Position};

pub fn sun(text: &str) -> Result<(f64, f64), &'static str> {
    pair(text, &[',']).ok_or("write the azimuth and elevation in degrees, as in 255,6")
}

pub fn location(text: &str) -> Result<[f64; 2], &'static str> {
    match text.parse() {
        Ok(Position::LonLat(lon, lat) | Position::Xy(lon, lat)) => Ok([lon, lat]),
        _ => Err("write the latitude and longitude, as in 46.85N,121.76W"),
    }
}

pub fn size(text: &str) -> Result<(u32, u32), &'static str> {
    pair(text, &['x', 'X', '×', ',']).ok_or("write the width and height, as in 1920x1080")
}

/// A side that is left out is 0.
pub fn picture_size(text: &str) -> Result<(u32, u32), &'static str> {
    let side = |text: &str| {
        if text.trim().is_empty() { Some(0) } else { text.trim().parse().ok().filter(|&side| side > 0) }
    };
    let sides =
        text.split_once(['x', 'X', '×', ',']).and_then(|(width, height)| side(width).zip(side(height)));
    sides
        .filter(|&sides| sides != (0, 0))
        .ok_or("write the width and height from 1 up, as in 1920x1080, or one of them, as in 7000x")
}

pub fn range(text: &str) -> Result<(f64, f64), &'static str> {
    pair(text, &[',']).ok_or("write the lowest and highest height, as in 600,4400")
}

pub fn bounds(text: &str) -> Result<[f64; 4], &'static str> {
    let numbers: Option<Vec<_>> = text
        .split(',')
        .map(|number| number.trim().parse().ok().filter(|number: &f64| number.is_finite()))
        .collect();
    let bounds = numbers.and_then(|numbers| numbers.try_into().ok());
    bounds
        .filter(|[west, south, east, north]: &[f64; 4]| west <= east && south <= north)
        .ok_or("write west, south, east and north, as in -2000,0,2000,3000")
}

pub fn memory(text: &str) -> Result<u64, &'static str> {
    text.trim()
        .parse()
        .map(|size: bytesize::ByteSize| size.as_u64())
        .map_err(|_| "write a size, as in 256MiB or 2GiB")
}

pub fn planet_radius(text: &str) -> Result<f64, &'static str> {
    let text = text.trim().to_lowercase();
    let (number, unit_m) = text.strip_suffix("km").map_or((text.trim_end_matches('m'), 1.0), |km| (km, 1e3));
    match text.as_str() {
        "earth" => Ok(6_371_000.0),
        "moon" => Ok(1_737_400.0),
        "mars" => Ok(3_389_500.0),
        _ => Ok(unit_m
            * number.trim().parse::<f64>().map_err(|_| "write metres, as in 1737400, or moon or mars")?),
    }
}

pub fn window(text: &str) -> Result<[i64; 4], &'static str> {
    let numbers: Option<Vec<_>> = text.split(',').map(|number| number.trim().parse().ok()).collect();
    let window = numbers.and_then(|numbers| numbers.try_into().ok());
    window
        .filter(|&[_, _, width, height]: &[i64; 4]| width > 0 && height > 0)
        .ok_or("write the first column and row, from 0, and the width and height, as in 0,0,2048,2048")
}

pub fn no_data(text: &str) -> Result<f64, &'static str> {
    if text.eq_ignore_ascii_case("none") {
        Ok(f64::NAN)
    } else {
        text.trim().parse().map_err(|_| "write a number, or none")
    }
}

pub fn layer(text: &str) -> Result<(Layer, PathBuf), &'static str> {
    let named = |(name, path): (&str, &str)| match name.to_lowercase().as_str() {
        _ if !super::output::has_extension(path.as_ref(), &["tif", "tiff"]) => None,
        "depth" => Some((Layer::Depth, path.into())),
        "sun" => Some((Layer::Sun, path.into())),
        "shade" => Some((Layer::Shade, path.into())),
        _ => None,
    };
    text.split_once('=').and_then(named).ok_or("write depth=FILE.tif, sun=FILE.tif or shade=FILE.tif")
}

fn pair<T: FromStr>(text: &str, separators: &[char]) -> Option<(T, T)> {
    let (first, second) = text.split_once(separators)?;
    Some((first.trim().parse().ok()?, second.trim().parse().ok()?))
}

/// As `Scene::samples` has it.
pub fn samples(text: &str) -> Result<u32, String> {
    if text.trim().eq_ignore_ascii_case("auto") {
        return Ok(0);
    }
    text.trim()
        .parse()
        .ok()
        .filter(|&count| count > 0)
        .ok_or("expected auto, or from 1 to 1024 samples".to_owned())
}

/// All of a file that a flag names. `what` is its kind, as in "a scene".
pub fn short_text(path: &Path, what: &str) -> Result<String, String> {
    const MAX_BYTES: u64 = 1 << 20;
    let mut bytes = Vec::new();
    let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
    std::fs::File::open(path)
        .and_then(|file| {
            decoder
                .utf8_passthru(true)
                .strip_bom(true)
                .build(file)
                .take(MAX_BYTES + 1)
                .read_to_end(&mut bytes)
        })
        .map_err(|error| error.to_string())?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(format!("it is over 1 MiB, which is the limit for {what}"));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

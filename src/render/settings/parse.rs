//! Parses the values of settings. Each error tells how to write the value.

use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use super::value::{Choice, Color, NameOrFile, SampleCount, Size, color_names};
use crate::geo::time_zone;
use crate::palette::parse_color;
use crate::source::{is_fractal, is_remote};
use crate::terrain::sample_name;
use crate::text::length_m;
use crate::url::is_url;
use crate::{Legend, Position};

type Parsed<T> = Result<T, String>;

const SIZE_SEPARATORS: [char; 4] = ['x', 'X', '×', ','];

/// A value as it was given: one word, or the items of a list.
pub(super) struct Input<'a> {
    words: &'a [OsString],
    /// The words joined by commas, so that `[255, 6]` means the same as `255,6`.
    pub text: String,
    /// Relative paths start here.
    folder: &'a Path,
}

impl<'a> Input<'a> {
    pub fn new(words: &'a [OsString], folder: &'a Path) -> Self {
        Self { words, text: words.join(OsStr::new(",")).to_string_lossy().into_owned(), folder }
    }
}

fn or_advise<T>(value: Option<T>, advice: &str) -> Parsed<T> {
    value.ok_or_else(|| advice.to_owned())
}

fn numbers<T: FromStr>(text: &str, separators: &[char]) -> Option<Vec<T>> {
    text.split(separators).map(|number| number.trim().parse().ok()).collect()
}

fn array<T: FromStr, const N: usize>(input: &Input<'_>) -> Option<[T; N]> {
    numbers(&input.text, &[','])?.try_into().ok()
}

pub(super) fn text(input: &Input<'_>) -> Parsed<String> {
    Ok(input.text.clone())
}

/// Text whose lines are the items of a list.
pub(super) fn lines(input: &Input<'_>) -> Parsed<String> {
    let text = input.words.join(OsStr::new("\n")).into_string().ok();
    or_advise(text.filter(|text| !text.contains('\0')), "write it in UTF-8")
}

pub(super) fn length(input: &Input<'_>) -> Parsed<f64> {
    or_advise(
        length_m(&input.text, 1.0).ok().flatten(),
        "write metres, as in 100, or a length with its unit, as in 200ft",
    )
}

pub(super) fn focal_length(input: &Input<'_>) -> Parsed<f64> {
    let millimetres = input.text.to_lowercase().trim().trim_end_matches("mm").trim().parse().ok();
    or_advise(
        millimetres.filter(|mm| (2.0..=10_000.0).contains(mm)),
        "write from 2 to 10000 millimetres, as in 50",
    )
}

pub(super) fn color(input: &Input<'_>) -> Parsed<Color> {
    match parse_color(&input.text).filter(|_| input.text.matches('#').count() < 2) {
        Some([red, green, blue, u8::MAX]) => Ok(Color([red, green, blue])),
        _ => Err("write an opaque colour, as in '#e7dcc8' or white".to_owned()),
    }
}

pub(super) fn from_str<T: FromStr<Err: Display>>(input: &Input<'_>) -> Parsed<T> {
    input.text.parse().map_err(|error: T::Err| error.to_string())
}

pub(super) fn number(input: &Input<'_>) -> Parsed<f64> {
    or_advise(input.text.trim().parse().ok(), "write a number, as in 2.5")
}

pub(super) fn count<T: TryFrom<u64>>(input: &Input<'_>) -> Parsed<T> {
    let count =
        or_advise(input.text.trim().parse::<u64>().ok(), "write a whole number that is not negative")?;
    or_advise(count.try_into().ok(), "it is too large")
}

pub(super) fn switch(input: &Input<'_>) -> Parsed<bool> {
    or_advise(input.text.to_lowercase().parse().ok(), "write true or false")
}

pub(super) fn choice<T: Choice>(input: &Input<'_>) -> Parsed<T> {
    let found = T::NAMES.iter().find(|(name, _)| name.eq_ignore_ascii_case(input.text.trim()));
    let names: Vec<_> = T::NAMES.iter().map(|&(name, _)| name).collect();
    or_advise(found.map(|&(_, value)| value), &format!("write one of {}", names.join(", ")))
}

pub(super) fn file(input: &Input<'_>) -> Parsed<PathBuf> {
    match input.words {
        [word] if is_url(word.as_ref()) => Ok(word.into()),
        [word] if !word.is_empty() => Ok(input.folder.join(word)),
        _ => Err("write the name of one file".to_owned()),
    }
}

pub(super) fn url(input: &Input<'_>) -> Parsed<PathBuf> {
    or_advise(file(input).ok().filter(|url| is_url(url)), "write a URL that starts with https:// or http://")
}

pub(super) fn files(input: &Input<'_>) -> Parsed<Vec<PathBuf>> {
    input.words.chunks(1).map(|word| file(&Input::new(word, input.folder))).collect()
}

pub(super) fn terrain(input: &Input<'_>) -> Parsed<Vec<PathBuf>> {
    let words = input.words.iter().map(PathBuf::from);
    Ok(words
        .zip(files(input)?)
        .map(|(word, path)| if is_built_in(&word) && !path.exists() { word } else { path })
        .collect())
}

pub(super) fn surround(input: &Input<'_>) -> Parsed<PathBuf> {
    if is_built_in(input.text.as_ref()) { Ok(input.text.clone().into()) } else { file(input) }
}

/// Whether `path` names a terrain that has no file, as `fractal:SEED`, `sample:NAME`, `earth` and a URL do.
pub(super) fn is_built_in(path: &Path) -> bool {
    is_fractal(path) || is_remote(path) || sample_name(path).is_some()
}

pub(super) fn crs(input: &Input<'_>) -> Parsed<NameOrFile> {
    let is_file = [".prj", ".wkt"].iter().any(|extension| input.text.to_lowercase().ends_with(extension));
    if is_file { file(input).map(NameOrFile::File) } else { text(input).map(NameOrFile::Name) }
}

pub(super) fn colors(input: &Input<'_>) -> Parsed<NameOrFile> {
    // A file of that name wins, since a hash sign is legal in a file's name.
    if input.text.starts_with('#') && !file(input)?.exists() {
        let name = NameOrFile::Name(input.text.to_lowercase());
        return or_advise(
            color(input).ok().map(|_| name),
            "write one opaque colour as #rrggbb, as in #e7dcc8",
        );
    }
    name_or_file(input, color_names().collect())
}

pub(super) fn legend(input: &Input<'_>) -> Parsed<NameOrFile> {
    name_or_file(input, Legend::names().collect())
}

fn name_or_file(input: &Input<'_>, names: Vec<&str>) -> Parsed<NameOrFile> {
    if let Some(name) = names.iter().find(|name| name.eq_ignore_ascii_case(&input.text)) {
        return Ok(NameOrFile::Name((*name).to_owned()));
    }
    // A bare word that is no file was meant as a name.
    let path = file(input)?;
    if !input.text.contains(['.', '/', '\\']) && !path.exists() {
        return Err(format!("it is neither a file nor a name: write a file or one of {}", names.join(", ")));
    }
    Ok(NameOrFile::File(path))
}

pub(super) fn sun(input: &Input<'_>) -> Parsed<[f64; 2]> {
    or_advise(array(input), "write the azimuth and elevation in degrees, as in 255,6")
}

pub(super) fn location(input: &Input<'_>) -> Parsed<Position> {
    match input.text.parse() {
        Ok(Position::LonLat(lon, lat) | Position::Xy(lon, lat)) => Ok(Position::LonLat(lon, lat)),
        _ => Err("write the latitude and longitude, as in 46.85N,121.76W".to_owned()),
    }
}

pub(super) fn timezone(input: &Input<'_>) -> Parsed<String> {
    time_zone(&input.text).and_then(|_| text(input))
}

pub(super) fn step(input: &Input<'_>) -> Parsed<Duration> {
    let days_of_24_hours = jiff::SpanRelativeTo::days_are_24_hours();
    let span = input.text.trim().to_lowercase().parse::<jiff::Span>().ok();
    let step = span.and_then(|span| Duration::try_from(span.to_duration(days_of_24_hours).ok()?).ok());
    or_advise(
        step.filter(|step| step.as_secs() > 0),
        "write a second or more, with its unit, as in 30s, 10m, 1h or 1d",
    )
}

pub(super) fn raw_size(input: &Input<'_>) -> Parsed<Size> {
    match numbers(&input.text, &SIZE_SEPARATORS).as_deref() {
        Some(&[width, height]) => Ok(Size(width, height)),
        _ => Err("write the width and height, as in 1920x1080".to_owned()),
    }
}

pub(super) fn picture_size(input: &Input<'_>) -> Parsed<Size> {
    let side = |text: &str| {
        if text.trim().is_empty() { Some(0) } else { text.trim().parse().ok().filter(|&side| side > 0) }
    };
    let sides = input.text.split_once(SIZE_SEPARATORS);
    let size = sides.and_then(|(width, height)| Some(Size(side(width)?, side(height)?)));
    or_advise(
        size.filter(|&size| size != Size(0, 0)),
        "write the width and height from 1 up, as in 1920x1080, or one of them, as in 7000x",
    )
}

pub(super) fn samples(input: &Input<'_>) -> Parsed<SampleCount> {
    if input.text.trim().eq_ignore_ascii_case("auto") {
        return Ok(SampleCount(0));
    }
    let count = input.text.trim().parse().ok().filter(|&count| count > 0);
    or_advise(count.map(SampleCount), "write auto, or from 1 to 1024 samples")
}

pub(super) fn height_range(input: &Input<'_>) -> Parsed<[f64; 2]> {
    or_advise(array(input), "write the lowest and highest height, as in 600,4400")
}

pub(super) fn bounds(input: &Input<'_>) -> Parsed<[f64; 4]> {
    let is_valid = |bounds @ &[west, south, east, north]: &[f64; 4]| {
        bounds.iter().all(|edge| edge.is_finite()) && west <= east && south <= north
    };
    let advice =
        "write west, south, east and north, as in -2000,0,2000,3000; across the date line, east is over 180";
    or_advise(array(input).filter(is_valid), advice)
}

pub(super) fn window(input: &Input<'_>) -> Parsed<[i64; 4]> {
    or_advise(
        array(input).filter(|&[_, _, width, height]: &[i64; 4]| width > 0 && height > 0),
        "write the first column and row, from 0, and the width and height, as in 0,0,2048,2048",
    )
}

pub(super) fn classes(input: &Input<'_>) -> Parsed<Vec<i64>> {
    let classes = if input.words.is_empty() { Some(Vec::new()) } else { numbers(&input.text, &[',']) };
    or_advise(classes, "write the numbers of classes, as in 41,42")
}

pub(super) fn no_data(input: &Input<'_>) -> Parsed<f64> {
    let is_none = input.text.eq_ignore_ascii_case("none");
    or_advise(if is_none { Some(f64::NAN) } else { number(input).ok() }, "write a number, or none")
}

pub(super) fn planet_radius(input: &Input<'_>) -> Parsed<f64> {
    let text = input.text.trim().to_lowercase();
    let (number, unit_m) = text.strip_suffix("km").map_or((text.trim_end_matches('m'), 1.0), |km| (km, 1e3));
    let radius_m = match text.as_str() {
        "earth" => Some(6_371_000.0),
        "moon" => Some(1_737_400.0),
        "mars" => Some(3_389_500.0),
        _ => number.trim().parse().ok().map(|number: f64| number * unit_m),
    };
    or_advise(radius_m, "write metres, as in 1737400, or moon or mars")
}

pub(super) fn memory(input: &Input<'_>) -> Parsed<u64> {
    let size = input.text.trim().parse().ok().map(|size: bytesize::ByteSize| size.as_u64());
    or_advise(size, "write a size, as in 256MiB or 2GiB")
}

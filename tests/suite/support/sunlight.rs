//! Shorthands for making sites, spans and maps.

use std::time::SystemTime;

use ridgelight::{Hours, Irradiance, Irradiation, Measure, Method, Part, Position, Site, Span, Sun, Terrain};
use tiff::encoder::colortype::Gray32Float;

use super::fixture::{Fixture, GEOGRAPHIC_CRS, MODEL};
use super::folder::Folder;

pub const ALPS: [f64; 2] = [8.0, 46.0];

/// A site on `terrain`. One with no CRS is placed in the Alps.
pub fn site(terrain: &Terrain) -> Site {
    let mut site = Site::new(terrain);
    site.gpu = Some(super::GPU.clone());
    site.sun.location_deg = terrain.info().crs.is_none().then_some(ALPS);
    site
}

pub fn time(text: &str) -> SystemTime {
    text.parse::<jiff::Timestamp>().unwrap().try_into().unwrap()
}

/// The span of one day, in UTC.
pub fn day(date: &str) -> Span {
    let from = time(&format!("{date}T00:00Z"));
    Span::new(from, from + std::time::Duration::from_secs(86_400))
}

pub fn hours(span: Span, method: Method) -> Hours {
    let mut hours = Hours::new(span);
    hours.method = method;
    hours
}

pub fn window(window: [i64; 4]) -> Part {
    let mut part = Part::default();
    part.window = Some(window);
    part
}

pub fn bands(site: &Site, measure: &Measure, part: &Part) -> Vec<Vec<f32>> {
    site.map(measure, part).unwrap().values(|_| {}).unwrap()
}

/// Computes a map of the whole terrain, and returns its first band.
pub fn map(site: &Site, measure: &Measure) -> Vec<f32> {
    bands(site, measure, &Part::default()).remove(0)
}

pub fn shadow(site: &Site, azimuth_deg: f64, elevation_deg: f64) -> Vec<f32> {
    let mut site = site.clone();
    site.sun = Sun::new(azimuth_deg, elevation_deg);
    map(&site, &Measure::Shadow)
}

/// One of each way to compute a map. The site's sun should be low.
pub fn measures() -> [Measure; 3] {
    let mut span = day("2026-12-21");
    span.step *= 6;
    [Measure::Shadow, Measure::SunHours(hours(span, Method::Horizons)), Measure::SkyView(10)]
}

/// The mean and the largest difference between two maps. They must lack data in the same places.
#[track_caller]
pub fn gaps(a: &[f32], b: &[f32]) -> (f64, f64) {
    assert!(
        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.is_nan() == b.is_nan()),
        "the no-data differs"
    );
    let gaps: Vec<_> =
        a.iter().zip(b).map(|(a, b)| f64::from(a - b).abs()).filter(|gap| !gap.is_nan()).collect();
    (super::mean(gaps.iter().copied()), gaps.into_iter().fold(0.0, f64::max))
}

/// A folder with `zurich.tif`: a plain of 41 x 41 samples, with a wall of 500 m along its northern edge.
pub fn zurich() -> Folder {
    let (folder, heights) = (Folder::new(), (0..41 * 41).map(|n| if n < 41 { 500.0 } else { 0.0 }));
    Fixture::square(41, 1e-3, (8.54, 47.37), &[(MODEL, 2), (GEOGRAPHIC_CRS, 4326)])
        .write::<Gray32Float>(&folder.join("zurich.tif"), &heights.collect::<Vec<_>>());
    folder
}

pub fn series(site: &Site, [x, y]: [f64; 2], irradiation: &Irradiation) -> Vec<Irradiance> {
    site.irradiance(&[Position::Xy(x, y)], irradiation).unwrap().points.remove(0)
}

/// The beam, diffuse and reflected kWh/m² of a series.
pub fn energy_of(series: &[Irradiance]) -> [f32; 3] {
    let to_kwh = |one: &Irradiance| one.end.duration_since(one.start).unwrap().as_secs_f64() / 3.6e6;
    let part =
        |one: &Irradiance, n: usize| to_kwh(one) * [one.beam_w_m2, one.diffuse_w_m2, one.reflected_w_m2][n];
    [0, 1, 2].map(|n| series.iter().map(|one| part(one, n)).sum::<f64>() as f32)
}

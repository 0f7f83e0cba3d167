//! ESRI's codes for projections of a continent or the world, which have no EPSG code. They are listed here
//! because no crate has ESRI's registry.

use super::datum::WGS84;
use super::{Definition, Georeference, registry};

const NAD83: u32 = 6269;
const ED50: u32 = 6230;
const SAD69: u32 = 6618;

/// Each entry is one region, and has:
/// - The codes of its Albers, Lambert conformal and equidistant conic projections, with 0 for none.
/// - Its datum.
/// - The longitude and latitude of its origin, and its two standard parallels.
const CONICS: [([u32; 3], u32, [f64; 4]); 12] = [
    ([102_001, 102_002, 0], NAD83, [-96.0, 40.0, 50.0, 70.0]),
    ([102_003, 0, 0], NAD83, [-96.0, 37.5, 29.5, 45.5]),
    ([0, 102_004, 102_005], NAD83, [-96.0, 39.0, 33.0, 45.0]),
    ([102_007, 0, 0], NAD83, [-157.0, 13.0, 8.0, 18.0]),
    ([102_008, 102_009, 102_010], NAD83, [-96.0, 40.0, 20.0, 60.0]),
    ([0, 102_012, 0], WGS84, [105.0, 0.0, 30.0, 62.0]),
    ([102_013, 102_014, 102_031], ED50, [10.0, 30.0, 43.0, 62.0]),
    ([102_022, 102_024, 102_023], WGS84, [25.0, 0.0, 20.0, -23.0]),
    ([102_025, 102_027, 102_026], WGS84, [95.0, 30.0, 15.0, 65.0]),
    ([102_028, 102_030, 102_029], WGS84, [125.0, -15.0, 7.0, -32.0]),
    ([102_033, 102_015, 102_032], SAD69, [-60.0, -32.0, -5.0, -42.0]),
    ([102_039, 0, 0], NAD83, [-96.0, 23.0, 29.5, 45.5]),
];

pub(super) fn crs(code: u32) -> Option<Georeference> {
    let conic = CONICS.iter().find_map(|&(codes, datum, [lon_0, lat_0, lat_1, lat_2])| {
        let method = ["aea", "lcc", "eqdc"][codes.iter().position(|&own| own == code && own > 0)?];
        Some((format!("{method} +lon_0={lon_0} +lat_0={lat_0} +lat_1={lat_1} +lat_2={lat_2}"), datum))
    });
    let on_wgs84 = match code {
        102_006 => return registry::epsg(3338),
        102_067 => return registry::epsg(5514),
        102_100 | 102_113 | 900_913 => return registry::epsg(3857),
        54_002 => Some("eqc +lat_ts=60"),
        54_004 => Some("merc"),
        54_008 => Some("sinu"),
        54_009 => Some("moll"),
        54_017 => Some("cea +lat_ts=30"),
        54_030 => Some("robin"),
        54_032 => Some("aeqd"),
        54_034 => Some("cea"),
        102_011 => Some("sinu +lon_0=15"),
        102_016 => Some("aeqd +lat_0=90"),
        102_017 => Some("laea +lat_0=90"),
        102_018 => Some("stere +lat_0=90"),
        102_019 => Some("aeqd +lat_0=-90"),
        102_020 => Some("laea +lat_0=-90"),
        102_021 => Some("stere +lat_0=-90"),
        _ => None,
    };
    let (method, datum) = conic.or(on_wgs84.map(|method| (method.to_owned(), WGS84)))?;
    Some(Georeference::of(Some(Definition::on_datum(format!("ESRI:{code}"), &method, datum)?)))
}

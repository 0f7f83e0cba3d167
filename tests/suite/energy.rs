//! Solar energy against closed forms and published models, by rays, by horizons and at points.

use std::time::Duration;

use glam::DVec3;
use ridgelight::{
    Diffuse, Irradiation, Layout, Measure, Method, Orientation, Part, Per, Site, Span, Sun, Terrain, Weather,
    WeatherImport, Zones,
};
use serde_json::json;

use crate::support::field::{Field, mountains};
use crate::support::folder::Folder;
use crate::support::scenery::{Files, collection, incline, rectangle};
use crate::support::sunlight::{bands, day, energy_of, gaps, map, series, site, time, window};
use crate::support::{MIN_MEMORY, mean};

const NOON: &str = "2026-03-20T11:30Z";

/// One step about `NOON`.
fn hour() -> Span {
    let mut span = Span::new(time("2026-03-20T11:00Z"), time("2026-03-20T12:00Z"));
    span.step = Duration::from_secs(3600);
    span
}

/// An hour of 700 W/m² global, 800 direct and 150 diffuse.
fn measured(diffuse: Diffuse) -> Irradiation {
    let folder = Folder::new();
    folder.write("w.csv", "time,ghi,dni,dhi\n2026-03-20T11:00Z,700,800,150\n2026-03-20T12:00Z,0,0,0\n");
    let mut all = Irradiation::new(hour());
    all.weather = Some(Weather::open(folder.join("w.csv"), &WeatherImport::default()).unwrap());
    (all.diffuse, all.components) = (diffuse, true);
    all
}

fn toward(azimuth_deg: f64, elevation_deg: f64) -> DVec3 {
    let ((east, north), (up, level)) =
        (azimuth_deg.to_radians().sin_cos(), elevation_deg.to_radians().sin_cos());
    DVec3::new(east * level, north * level, up)
}

fn noon_sun(site: &Site) -> DVec3 {
    let mut sun = Sun::at(time(NOON));
    sun.location_deg = site.sun.location_deg;
    let [azimuth, elevation] = site.terrain.sun_angles_deg(&sun).unwrap();
    toward(azimuth, elevation)
}

/// The bands at one sample.
fn at(site: &Site, irradiation: &Irradiation, [column, row]: [i64; 2]) -> Vec<f32> {
    bands(site, &Measure::Irradiation(irradiation.clone()), &window([column, row, 1, 1])).concat()
}

#[track_caller]
fn assert_near(found: &[f32], expected: &[f64], share: f64) {
    let is_near =
        |(&found, &expected): (&f32, &f64)| (f64::from(found) - expected).abs() <= share * expected + 1e-6;
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(is_near),
        "{found:?}, not {expected:?}"
    );
}

#[test]
fn a_plane_gets_each_part_by_its_formula_whether_it_is_the_ground_or_a_panel() {
    let (slope, plain) = (site(&incline(41, 10.0, 0.75)), site(&incline(41, 10.0, 0.0)));
    // The slope rises 3 in 4 toward the east, so it faces west.
    let (normal, tilt_deg) = (DVec3::new(-0.6, 0.0, 0.8), 0.75f64.atan().to_degrees());
    let parts = [0.8 * normal.dot(noon_sun(&plain)), 0.15 * 0.9, 0.2 * 0.7 * 0.1];
    for (site, orientation) in
        [(&slope, Orientation::Slope), (&plain, Orientation::Fixed { tilt_deg, facing_deg: 270.0 })]
    {
        let mut irradiation = measured(Diffuse::Isotropic);
        irradiation.orientation = orientation;
        for method in [Method::Rays, Method::Horizons] {
            irradiation.method = method;
            assert_near(
                &at(site, &irradiation, [20, 20]),
                &[parts.iter().sum(), parts[0], parts[1], parts[2]],
                2e-3,
            );
        }
        assert_near(&energy_of(&series(site, [203.0, 207.0], &irradiation)), &parts, 2e-3);
    }
    assert_near(&map(&slope, &Measure::SkyViewOnSlope(72))[840..841], &[0.9], 1e-3);
    let factor = bands(&slope, &Measure::BeamFactor(Irradiation::new(hour())), &window([20, 20, 1, 1]));
    assert_near(&factor[0], &[normal.dot(noon_sun(&plain)) / noon_sun(&plain).z], 1e-3);
}

#[test]
fn perez_diffuse_is_pvlibs_and_a_wall_shades_the_part_around_the_sun() {
    let (plain, mut irradiation) = (site(&incline(41, 10.0, 0.0)), measured(Diffuse::Perez));
    // From pvlib's `irradiance.perez`, for this sun and weather.
    for (tilt_deg, facing_deg, diffuse) in [(35.0, 180.0, 199.9), (90.0, 0.0, 60.1), (60.0, 100.0, 133.1)] {
        irradiation.orientation = Orientation::Fixed { tilt_deg, facing_deg };
        assert_near(&at(&plain, &irradiation, [20, 20])[2..3], &[diffuse / 1000.0], 2e-3);
    }
    let walled = site(&Field::new(41, 41, 10.0, |at| if at.y < 150.0 { 500.0 } else { 0.0 }).terrain());
    let sky_view = f64::from(map(&walled, &Measure::SkyViewOnSlope(72))[840]);
    irradiation.orientation = Orientation::Slope;
    // That sky has 58.9 W/m² on level ground that do not come from around the sun.
    assert_near(&at(&walled, &irradiation, [20, 20])[1..3], &[0.0, 58.9 / 1000.0 * sky_view], 3e-3);
}

#[test]
fn a_clear_day_is_that_of_r_sun_at_each_height_and_turbidity() {
    // GRASS 8.2's r.sun in steps of 0.05 hours, on level ground at 46° north.
    for (date, height_m, linke, kwh) in [
        ("2026-06-21", 0.0, 3.0, 8.814),
        ("2026-06-21", 3000.0, 2.0, 10.096),
        ("2026-12-21", 500.0, 6.0, 1.373),
    ] {
        let mut irradiation = Irradiation::new(day(date));
        irradiation.linke[date[5..7].parse::<usize>().unwrap() - 1] = linke;
        let plain = site(&Field::new(3, 3, 30.0, |_| height_m).terrain());
        assert_near(&at(&plain, &irradiation, [1, 1]), &[kwh], 0.015);
    }
}

#[test]
fn horizons_rays_and_points_agree_among_mountains_and_periods_add_up() {
    let (site, mut irradiation) =
        (site(&Field::new(70, 70, 30.0, mountains(3)).terrain()), Irradiation::new(day("2026-02-10")));
    let swept = map(&site, &Measure::Irradiation(irradiation.clone()));
    let at_point: f32 = energy_of(&series(&site, [900.0, 1170.0], &irradiation)).iter().sum();
    assert_near(&[at_point], &[swept[30 * 70 + 30].into()], 0.01);
    irradiation.per = Per::Hour;
    let hours = bands(&site, &Measure::Irradiation(irradiation.clone()), &Part::default());
    let sums = Vec::from_iter((0..swept.len()).map(|n| hours.iter().map(|hour| hour[n]).sum::<f32>()));
    assert!(hours.len() == 24 && gaps(&sums, &swept).1 < 1e-4);
    (irradiation.per, irradiation.method) = (Per::Span, Method::Rays);
    let error = gaps(&map(&site, &Measure::Irradiation(irradiation)), &swept).0;
    assert!(error < 2e-3 * mean(swept.iter().map(|&kwh| kwh.into())), "{error}");
}

#[test]
fn merging_a_long_spans_steps_keeps_its_sum_in_any_window_and_budget() {
    let site = site(&Field::new(90, 70, 30.0, mountains(4)).terrain());
    let mut irradiation = Irradiation::new(Span::new(time("2026-01-20T00:00Z"), time("2026-02-20T00:00Z")));
    irradiation.linke[1] = 5.0;
    let whole = map(&site, &Measure::Irradiation(irradiation.clone()));
    site.terrain.set_memory(MIN_MEMORY).unwrap();
    let part = bands(&site, &Measure::Irradiation(irradiation.clone()), &window([13, 27, 41, 22])).remove(0);
    assert_eq!(
        part,
        Vec::from_iter(whole.chunks(90).skip(27).take(22).flat_map(|row| &row[13..54]).copied())
    );
    // A day has too few steps to be merged.
    irradiation.per = Per::Day;
    let days = bands(&site, &Measure::Irradiation(irradiation), &window([13, 27, 41, 22]));
    let sums = Vec::from_iter((0..part.len()).map(|n| days.iter().map(|day| day[n]).sum::<f32>()));
    assert!(
        gaps(&sums, &part).0 < 2e-3 * mean(part.iter().map(|&kwh| kwh.into())),
        "{:?}",
        gaps(&sums, &part)
    );
}

#[test]
fn a_crown_passes_its_months_share_and_a_building_none() {
    let ground = incline(61, 1.0, 0.0);
    let mut files = Files::buildings([rectangle([40.0, 10.0, 56.0, 20.0], json!({ "height": 12 }))]);
    let treeless = site(&files.on(&ground));
    files.trees = "x,y,height,crown,species\n15,15,16,12,oak".to_owned();
    let (wooded, mut irradiation) = (site(&files.on(&ground)), measured(Diffuse::Perez));
    for (x, y) in [(15, 26), (48, 24)] {
        irradiation.crown_transmittance = [0.0; 12];
        let [opaque, open] = [&wooded, &treeless].map(|site| at(site, &irradiation, [x, 60 - y]));
        assert!(opaque[1] == 0.0 && (open[1] > 0.5) == (x == 15), "{opaque:?} {open:?}");
        irradiation.crown_transmittance[2] = 0.4;
        let expected = Vec::from_iter(
            opaque.iter().zip(&open).map(|(opaque, open)| f64::from(0.6 * opaque + 0.4 * open)),
        );
        assert_near(&at(&wooded, &irradiation, [x, 60 - y]), &expected, 1e-3);
        assert_near(
            &energy_of(&series(&wooded, [x as f64, y as f64], &irradiation))[..2],
            &expected[1..3],
            0.03,
        );
    }
}

#[test]
fn a_roof_is_level_whatever_the_ground_under_it() {
    let built = Files::buildings([rectangle([10.0, 10.0, 30.0, 30.0], json!({ "height": 40 }))])
        .on(&incline(41, 1.0, 0.5));
    let site = site(&built);
    assert_near(
        &at(&site, &measured(Diffuse::Isotropic), [20, 20])[1..3],
        &[0.8 * noon_sun(&site).z, 0.15],
        2e-3,
    );
}

#[test]
fn a_raster_gives_the_albedo_where_it_has_data() {
    let (mut site, mut irradiation) = (site(&incline(41, 10.0, 0.0)), measured(Diffuse::Isotropic));
    irradiation.orientation = Orientation::Fixed { tilt_deg: 90.0, facing_deg: 0.0 };
    let raster =
        |value| Terrain::from_heights_with_layout(&[value; 4], &Layout::finite(2, 2, 100.0).unwrap()).ok();
    site.albedo = raster(0.8);
    assert_near(
        &[[5, 35], [35, 5]].map(|sample| at(&site, &irradiation, sample)[3]),
        &[0.8 * 0.35, 0.2 * 0.35],
        2e-3,
    );
    let measure = Measure::Irradiation(irradiation);
    assert!(
        site.map(&measure, &Part::default())
            .unwrap()
            .notices()
            .any(|notice| notice.contains("covers about 14%"))
    );
    site.albedo = raster(80.0);
    assert!(site.map(&measure, &Part::default()).unwrap_err().to_string().contains("from 0 to 1"));
}

#[test]
fn zones_sum_by_true_area_and_say_what_they_lack() {
    let (site, folder) = (site(&incline(601, 1.0, 0.75)), Folder::new());
    let zones = [
        rectangle([245.5, 240.5, 275.5, 360.5], json!({ "Name": "across tiles" })),
        rectangle([250.5, 250.5, 260.5, 260.5], json!({ "id": 7 })),
        rectangle([580.5, 10.5, 640.5, 20.5], json!({})),
        rectangle([900.0, 900.0, 910.0, 910.0], json!({ "name": "away" })),
    ];
    let mut zones = Zones::open(folder.write("z.geojson", collection(zones)).join("z.geojson")).unwrap();
    let map = site.map(&Measure::Irradiation(measured(Diffuse::Isotropic)), &Part::default()).unwrap();
    let (sums, beam) =
        (map.sum_over(&zones, |_| {}).unwrap(), 0.8 * DVec3::new(-0.6, 0.0, 0.8).dot(noon_sun(&site)));
    assert_eq!(Vec::from_iter(sums.zones.iter().map(|zone| &*zone.name)), ["across tiles", "7", "3", "away"]);
    for (zone, area_m2) in sums.zones.iter().zip([3600.0 / 0.8, 100.0 / 0.8, 200.0 / 0.8, 0.0]) {
        assert_near(&[zone.area_m2 as f32, zone.totals[1] as f32], &[area_m2, area_m2 * beam], 1e-3);
    }
    assert!(
        matches!(&sums.notices[..], [empty, partial] if empty.ends_with("(away)") && partial.ends_with("(3)"))
    );
    zones.max_slope_deg = 30.0;
    assert!(map.sum_over(&zones, |_| {}).unwrap().zones.iter().all(|zone| zone.area_m2 == 0.0));
}

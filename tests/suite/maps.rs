//! Shadow and sky-view maps, against the reference and against formulas.

use glam::{DVec2, UVec2};
use ridgelight::{Measure, Part, Position, Sun, Terrain};
use tiff::encoder::colortype::Gray32Float;

use crate::support::field::{Field, mountains};
use crate::support::fixture::{Fixture, GEOGRAPHIC_CRS, MODEL, PROJECTED_CRS};
use crate::support::folder::Folder;
use crate::support::sunlight::{bands, gaps, map, measures, shadow, site, window};
use crate::support::{SUN_RADIUS_DEG, disc_above, mean};

/// Some inner samples, each with its place in a map and its position.
fn probes(field: &Field) -> impl Iterator<Item = (usize, DVec2)> {
    (0..150).map(|n| {
        let at = 1 + UVec2::new(n * 37, n * 101 + n / 7) % (field.samples - 2);
        (((field.samples.y - 1 - at.y) * field.samples.x + at.x) as usize, at.as_dvec2() * field.cell_m)
    })
}

#[test]
fn shadows_are_the_references_along_rows_and_columns_and_through_corners() {
    let field = Field::new(300, 270, 15.0, mountains(3));
    let site = site(&field.terrain());
    for azimuth in [0.0, 45.0, 90.0, 135.0, 180.0, 251.3, 270.0, 315.0] {
        let found = shadow(&site, azimuth, 14.0);
        let expected = |at| disc_above((field.horizon_deg(at, azimuth) - 14.0) / SUN_RADIUS_DEG);
        let error = mean(probes(&field).map(|(place, at)| (f64::from(found[place]) - expected(at)).abs()));
        let lit = mean(found.iter().map(|&share| share.into()));
        assert!(error < 1e-3 && (0.2..0.8).contains(&lit), "azimuth {azimuth}: error {error}, {lit} lit");
    }
    assert_eq!(shadow(&site, 0.0, 14.0), shadow(&site, 360.0, 14.0));
}

#[test]
fn the_outermost_rows_and_columns_are_shaded_too() {
    // With one size the last samples are on a tile's far edge. With the other they are inside the first tile.
    for side in [513, 100] {
        let middle = f64::from(side / 2);
        let cross =
            Field::new(side, side, 1.0, |at| if at.x == middle || at.y == middle { 900.0 } else { 0.0 });
        let (site, last) = (site(&cross.terrain()), side as usize - 1);
        let corners = [0, last, last * (last + 1), last * (last + 2)];
        for (azimuth, lit) in [
            (0.0, [1., 1., 0., 0.]),
            (90.0, [0., 1., 0., 1.]),
            (180.0, [0., 0., 1., 1.]),
            (270.0, [1., 0., 1., 0.]),
        ] {
            let found = shadow(&site, azimuth, 30.0);
            assert_eq!(corners.map(|place| found[place]), lit, "azimuth {azimuth} on {side} samples");
        }
        let sky = map(&site, &Measure::SkyView(4));
        let expected = (2.0 + 2.0 / (1.0 + (900.0 / middle).powi(2))) / 4.0;
        assert!(corners.iter().all(|&place| (f64::from(sky[place]) - expected).abs() < 2e-3), "{side}");
    }
}

#[test]
fn no_data_stays_no_data_and_casts_nothing() {
    let is_void =
        |n: usize| n % 120 < 10 || n / 120 > 100 || (50..60).contains(&(n % 120)) && n / 120 % 9 < 4;
    let heights: Vec<_> = (0..120 * 120).map(|n| if is_void(n) { 32767.0 } else { 200.0 }).collect();
    let terrain =
        Fixture { no_data: Some("32767"), ..Fixture::square(120, 2.0, (5e5, 5e6), &[]) }.open(&heights);
    let mut site = site(&terrain);
    (site.sun.azimuth_deg, site.sun.elevation_deg) = (230.0, 1.0);
    for measure in measures() {
        let open =
            map(&crate::support::sunlight::site(&Field::new(2, 2, 1.0, |_| 0.0).terrain()), &measure)[0];
        let expected: Vec<_> = (0..heights.len()).map(|n| if is_void(n) { f32::NAN } else { open }).collect();
        assert!(open >= 1.0 && gaps(&map(&site, &measure), &expected).1 < 1e-3, "{measure:?}");
    }
}

#[test]
fn a_shadow_has_its_length_on_the_ground_in_any_crs() {
    // At 60 degrees, a degree is 55,800 m of longitude, and Mercator's scale is 2.
    for (crs, centre, cell, cell_m) in [
        ([(MODEL, 2), (GEOGRAPHIC_CRS, 4326)], (9.0, 60.0), 1e-4, 5.58),
        ([(MODEL, 1), (PROJECTED_CRS, 3857)], (1e6, 8_399_737.9), 10.0, 5.0126),
        ([(MODEL, 1), (PROJECTED_CRS, 32632)], (5e5, 6_651_411.0), 5.0, 5.002),
    ] {
        let wall: Vec<_> = (0..201 * 201).map(|n| if n % 201 == 0 { 100.0 } else { 0.0 }).collect();
        let site = site(&Fixture::square(201, cell, centre, &crs).open(&wall));
        let row = &shadow(&site, 270.0, 10.0)[100 * 201..][..201];
        let length_m = (row.iter().map(|&share| 1.0 - f64::from(share)).sum::<f64>() + 0.5) * cell_m;
        assert!((length_m - 100.0 / 10f64.to_radians().tan()).abs() < 1.0, "{crs:?}: {length_m} m");

        // Of four directions, only the west is not open.
        let hidden = 4.0 * (1.0 - f64::from(map(&site, &Measure::SkyView(4))[100 * 201 + 40]));
        assert!((hidden - (100.0f64).atan2(40.0 * cell_m).sin().powi(2)).abs() < 1e-3, "{crs:?}: {hidden}");
    }
}

#[test]
fn a_thin_wall_casts_from_many_tiles_away() {
    let field = Field::new(4000, 3, 1.0, |at| if at.x == 3901.0 { 400.0 } else { 0.0 });
    let (mut site, part) = (site(&field.terrain()), window([1, 1, 1, 1]));
    let horizon_rad = 400f64.atan2(3900.0);
    site.sun = Sun::new(90.0, horizon_rad.to_degrees());
    assert!((bands(&site, &Measure::Shadow, &part)[0][0] - 0.5).abs() < 1e-3);
    let hidden = 4.0 * (1.0 - f64::from(bands(&site, &Measure::SkyView(4), &part)[0][0]));
    assert!((hidden - horizon_rad.sin().powi(2)).abs() < 1e-5, "{hidden}");
}

#[test]
fn sky_view_is_that_of_the_references_horizons_and_of_a_slope() {
    let field = Field::new(140, 120, 20.0, mountains(5));
    let found = map(&site(&field.terrain()), &Measure::SkyView(24));
    let expected =
        |at| mean((0..24).map(|n| field.horizon_deg(at, 15.0 * f64::from(n)).to_radians().cos().powi(2)));
    let error =
        mean(probes(&field).take(60).map(|(place, at)| (f64::from(found[place]) - expected(at)).abs()));
    assert!(error < 2e-4, "{error}");

    let slope = Field::new(80, 80, 1.0, |at| at.dot(DVec2::new(0.6, -0.8)));
    let found = map(&site(&slope.terrain()), &Measure::SkyView(72))[40 * 80 + 40];
    // Across a slope, the line above a sample raises its horizon by more than the one below lowers it.
    assert!((found - (1.0 + 45f32.to_radians().cos()) / 2.0).abs() < 1e-3, "{found}");
}

#[test]
fn a_raised_receiver_is_the_top_of_a_pole() {
    let field = Field::new(90, 90, 20.0, mountains(1));
    let mut raised = site(&field.terrain());
    (raised.above_m, raised.sun.azimuth_deg, raised.sun.elevation_deg) = (25.0, 140.0, 9.0);
    for measure in measures() {
        let (found, on_ground) = (map(&raised, &measure), map(&site(&field.terrain()), &measure));
        let error = mean(probes(&field).take(12).map(|(place, _)| {
            let mut heights = field.heights.clone();
            heights[place] += 25.0;
            let mut pole = site(&Terrain::from_heights(&heights, 90, 20.0).unwrap());
            pole.sun = raised.sun;
            let sample = window([place as i64 % 90, place as i64 / 90, 1, 1]);
            f64::from(bands(&pole, &measure, &sample)[0][0] - found[place]).abs()
        }));
        assert!(error < 2e-3 && gaps(&found, &on_ground).0 > 0.02, "{measure:?}: {error}");
    }
}

#[test]
fn a_surround_in_another_crs_casts_from_outside_and_from_holes() {
    // A ridge of 1,500 m runs along 45.1 degrees north, 11,113 m south of the middle.
    let ridge = |n: usize| 1500.0 * (1.0 - (n / 401).abs_diff(300) as f32 / 20.0).max(0.0);
    let degrees = Fixture::square(401, 1e-3, (9.0, 45.2), &[(MODEL, 2), (GEOGRAPHIC_CRS, 4326)]);
    let utm =
        |side, cell| Fixture::square(side, cell, (5e5, 5_005_168.4), &[(MODEL, 1), (PROJECTED_CRS, 32632)]);
    let holed: Vec<_> =
        (0..301 * 301).map(|n| if (200..295).contains(&(n / 301)) { f32::NAN } else { 0.0 }).collect();
    let horizon_deg = (1500.0f64 / 11_113.3 - 11_113.3 / 2.0 / 6.371e6).atan().to_degrees();

    for (terrain, middle) in
        [(utm(257, 2.0).open(&[0.0; 257 * 257]), 128), (utm(301, 100.0).open(&holed), 150)]
    {
        let (mut site, part) = (site(&terrain), window([middle, middle, 1, 1]));
        site.sun = Sun::new(180.0, horizon_deg - 0.4);
        let alone = measures().map(|measure| bands(&site, &measure, &part)[0][0]);
        site.surround = Some(degrees.open(&(0..401 * 401).map(ridge).collect::<Vec<_>>()));
        let within = measures().map(|measure| bands(&site, &measure, &part)[0][0]);
        assert!(
            alone[0] == 1.0 && within[0] == 0.0 && within[1] < alone[1] && within[2] < 0.998,
            "{alone:?} {within:?}"
        );

        let horizon = site.horizon(Position::LonLat(9.0, 45.2), 2).unwrap();
        assert!((horizon.elevations_deg()[1] - horizon_deg).abs() < 0.1, "{horizon:?}, not {horizon_deg}");
        assert!(
            horizon.notices().any(|notice| notice.contains("ends 15.") && !notice.contains("--surround"))
        );
        let no_data = map(&site, &Measure::Shadow).iter().filter(|share| share.is_nan()).count();
        assert_eq!(no_data, if terrain.info().has_holes { 95 * 301 } else { 0 });
    }
}

#[test]
fn a_step_at_the_join_with_a_surround_gets_a_notice_and_can_be_fitted() {
    let level = |cell, height_m| {
        Fixture::square(41, cell, (5e5, 5e6), &[(MODEL, 1), (PROJECTED_CRS, 32632)])
            .open(&[height_m; 41 * 41])
    };
    let mut site = site(&level(5.0, 100.0));
    site.surround = Some(level(100.0, 150.0));
    for (offset_m, is_fitted) in [(0.0, false), (-50.0, true)] {
        site.surround_offset_m = offset_m;
        let map = site.map(&Measure::SkyView(8), &window([20, 20, 1, 1])).unwrap();
        let told =
            |notice: String| notice.contains("50.0 m above") && notice.contains("--surround-offset -50.0");
        assert_eq!(map.notices().any(told), !is_fitted);
        assert_eq!(map.values(|_| {}).unwrap()[0][0] > 0.999, is_fitted);
    }
}

#[test]
fn a_surround_that_cannot_be_placed_is_refused() {
    let at = |centre| Fixture::square(2, 0.1, centre, &[(MODEL, 2), (GEOGRAPHIC_CRS, 4326)]).open(&[0.0; 4]);
    let mut site = site(&at((9.0, 45.0)));
    for (surround, cause) in [
        (at((45.0, 9.0)), "over 300 km"),
        (Field::new(2, 2, 1.0, |_| 0.0).terrain(), "only one has a CRS"),
        (Terrain::open("fractal:1").unwrap(), "endless"),
    ] {
        site.surround = Some(surround);
        let error = site.map(&Measure::Shadow, &Part::default()).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_small_planet_curves_away_sooner_and_has_no_times() {
    let (folder, peak) = (Folder::new(), |n| if n == 201 * 100 { 2000.0 } else { 0.0 });
    let heights: Vec<_> = (0..201 * 201).map(peak).collect();
    Fixture::square(201, 300.0, (0.0, 0.0), &[]).write::<Gray32Float>(&folder.join("moon.tif"), &heights);
    let mut site =
        site(&folder.import(&["moon.tif"], |import| import.planet_radius_m = Some(1_737_400.0)).unwrap());
    site.sun.location_deg = None;
    let slope: f64 = 2000.0 / 57e3 - 57e3 / 2.0 / 1_737_400.0;
    let found = site.horizon(Position::Xy(27e3, 0.0), 4).unwrap().elevations_deg()[3];
    assert!((found - slope.atan().to_degrees()).abs() < 1e-3, "{found}");
    let hidden = 4.0 * (1.0 - f64::from(map(&site, &Measure::SkyView(4))[201 * 100 + 190]));
    assert!((hidden / slope.powi(2) - 1.0).abs() < 0.01, "{hidden}");

    site.sun.location_deg = Some([0.0, 0.0]);
    let error = site.map(&measures()[1], &Part::default()).unwrap_err();
    assert!(error.to_string().contains("the earth alone"), "{error}");
}

//! The horizon of one point, and its spells of sun.

use std::time::Duration;

use glam::DVec2;
use ridgelight::{Measure, Position, Span, Terrain};

use crate::support::MIN_MEMORY;
use crate::support::field::{Field, mountains};
use crate::support::sunlight::{bands, day, site, time, window};

#[test]
fn a_horizon_is_the_references_all_round_and_under_any_budget() {
    let field = Field::new(1400, 1100, 4.0, mountains(8));
    let terrain = field.terrain();
    // The second point is on a sample, so its diagonal rays pass through the corners of cells.
    for at in [DVec2::new(1234.5, 2987.6), DVec2::new(2048.0, 1324.0)] {
        let [small, large] = [MIN_MEMORY, 1 << 30].map(|bytes| {
            terrain.set_memory(bytes).unwrap();
            site(&terrain).horizon(Position::Xy(at.x, at.y), 24).unwrap()
        });
        assert_eq!(
            (small.elevations_deg(), small.distances_m()),
            (large.elevations_deg(), large.distances_m())
        );
        for ((azimuth, found), distance_m) in
            large.azimuths_deg().zip(large.elevations_deg()).zip(large.distances_m())
        {
            assert!((found - field.horizon_deg(at, azimuth)).abs() < 0.02, "{found} at azimuth {azimuth}");
            if let &Some(distance_m @ 1.0..) = distance_m {
                let there = at + DVec2::from(azimuth.to_radians().sin_cos()) * (distance_m - 1e-3);
                let seen = (field.height(there) - field.height(at)).atan2(distance_m).to_degrees();
                assert!((seen - found).abs() < 0.02, "{seen} at {distance_m} m, azimuth {azimuth}");
            }
        }
    }
}

#[test]
fn near_ground_can_be_left_out_and_the_eye_raised() {
    let height = |at: DVec2| if at.x == 13.0 { 3.0 } else { 20.0 * f64::from(at.x == 110.0) };
    let mut site = site(&Field::new(200, 21, 1.0, height).terrain());
    for (above_m, min_distance_m, rise_m, distance_m) in
        [(0.0, 0.0, 3f64, 3.0), (0.0, 5.0, 20.0, 100.0), (2.7, 0.0, 17.3, 100.0)]
    {
        (site.above_m, site.min_distance_m) = (above_m, min_distance_m);
        let horizon = site.horizon(Position::Xy(10.0, 10.0), 4).unwrap();
        assert!(
            (horizon.elevations_deg()[1] - rise_m.atan2(distance_m).to_degrees()).abs() < 1e-3,
            "{horizon:?}"
        );
        assert!((horizon.distances_m()[1].unwrap() - distance_m).abs() < 1e-3, "{horizon:?}");
        assert_eq!((horizon.elevations_deg()[3], horizon.distances_m()[3]), (0.0, None));
    }
}

#[test]
fn a_point_with_no_ground_is_refused() {
    let site = site(&Terrain::from_heights(&[0.0, 0.0, f32::NAN, 0.0, 0.0, 0.0], 3, 1.0).unwrap());
    assert!(site.horizon(Position::Xy(1.0, 1.0), 8).is_ok());
    for (x, cause) in [(1.5, "no data"), (9.0, "outside the terrain")] {
        let error = site.horizon(Position::Xy(x, 0.5), 8).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_tower_in_the_south_splits_the_day_at_the_times_that_shadow_rays_give() {
    let tower =
        Field::new(201, 201, 1.0, |at| 200.0 * f64::from(at.y == 20.0 && (at.x - 100.0).abs() <= 10.0));
    let mut site = site(&tower.terrain());
    let (spells, _) = site.spells(Position::Xy(100.0, 150.0), &day("2026-12-21")).unwrap();
    let [morning, afternoon] = &spells[..] else { panic!("{spells:?}") };
    // At 20 degrees up, the tower's sides are 10.75 m from its middle.
    let half_deg = 10.75f64.atan2(130.0).to_degrees();
    assert!((morning.end_azimuth_deg - (180.0 - half_deg)).abs() < 0.06, "{morning:?}");
    assert!((afternoon.start_azimuth_deg - (180.0 + half_deg)).abs() < 0.06, "{afternoon:?}");

    let margin = Duration::from_secs(15);
    for (change, is_dawn) in spells.iter().flat_map(|spell| [(spell.start, true), (spell.end, false)]) {
        let is_lit = [change - margin, change + margin].map(|time| {
            site.sun.time = Some(time);
            bands(&site, &Measure::Shadow, &window([100, 50, 1, 1]))[0][0] > 0.0
        });
        assert_eq!(is_lit, [!is_dawn, is_dawn], "{change:?}");
    }
}

#[test]
fn spells_end_at_midnight_under_a_sun_that_does_not_set() {
    let mut site = site(&Field::new(2, 2, 1.0, |_| 0.0).terrain());
    site.sun.location_deg = Some([15.6, 78.2]);
    let ends = ["2026-06-21T18:00+02:00", "2026-06-22T00:00+02:00", "2026-06-22T03:00+02:00"].map(time);
    let mut span = Span::new(ends[0], ends[2]);
    span.timezone = "Arctic/Longyearbyen".to_owned();
    let (spells, _) = site.spells(Position::Xy(0.5, 0.5), &span).unwrap();
    assert_eq!(
        Vec::from_iter(spells.iter().map(|spell| [spell.start, spell.end])),
        [[ends[0], ends[1]], [ends[1], ends[2]]]
    );
    assert_eq!(site.spells(Position::Xy(0.5, 0.5), &day("2026-12-21")).unwrap().0, []);
}

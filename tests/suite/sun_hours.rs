//! Sun hours, by rays and by horizons.

use std::time::Duration;

use glam::DVec2;
use ridgelight::{Measure, Method, Part, Per, Site, Span};

use crate::support::field::{Field, mountains};
use crate::support::fixture::{Fixture, GEOGRAPHIC_CRS, MODEL, PROJECTED_CRS};
use crate::support::mean;
use crate::support::sunlight::{bands, day, gaps, hours, map, site, time, window};

const METHODS: [Method; 2] = [Method::Rays, Method::Horizons];

fn plain_at(location_deg: [f64; 2]) -> Site {
    let mut site = site(&Field::new(2, 2, 1.0, |_| 0.0).terrain());
    site.sun.location_deg = Some(location_deg);
    site
}

/// Hours, first light and last light.
fn light(site: &Site, span: Span, method: Method) -> Vec<f32> {
    let mut hours = hours(span, method);
    hours.first_and_last = true;
    bands(site, &Measure::SunHours(hours), &window([0, 0, 1, 1])).concat()
}

#[test]
fn a_plain_has_the_almanacs_day_in_its_own_clock_time() {
    // In Zurich the sun's upper edge is up from 05:29 to 21:26 on this day. Its centre takes 2 minutes more
    // at each end.
    let mut span = Span::new(time("2026-06-21T00:00+02:00"), time("2026-06-22T00:00+02:00"));
    (span.step, span.timezone) = (Duration::from_secs(120), "Europe/Zurich".to_owned());
    for method in METHODS {
        let found = light(&plain_at([8.54, 47.37]), span.clone(), method);
        let expected = [15.0 + 53.0 / 60.0, 5.0 + 29.0 / 60.0, 21.0 + 26.0 / 60.0];
        assert!(gaps(&found, &expected).1 < 0.03, "{method:?}: {found:?}");
    }
}

#[test]
fn polar_day_is_whole_and_polar_night_is_dark() {
    for method in METHODS {
        for (latitude, date, expected) in [
            (78.2, "2026-06-21", [24.0, 0.0, 24.0]),
            (78.2, "2026-12-21", [0.0, -1.0, -1.0]),
            (-90.0, "2026-12-21", [24.0, 0.0, 24.0]),
        ] {
            let site = plain_at([15.6, latitude]);
            assert!(
                gaps(&light(&site, day(date), method), &expected).1 < 1e-5,
                "{method:?} at {latitude} on {date}"
            );
            let map = site.map(&Measure::SunHours(hours(day(date), method)), &Part::default()).unwrap();
            assert_eq!(map.notices().any(|notice| notice.contains("below the horizon")), expected[0] == 0.0);
        }
    }
}

#[test]
fn a_shorter_last_step_counts_for_its_length_and_each_for_its_middle() {
    let site = site(&Field::new(60, 60, 30.0, mountains(1)).terrain());
    let mut span = Span::new(time("2026-12-21T09:00Z"), time("2026-12-21T10:30Z"));
    span.step = Duration::from_secs(3600);
    let [first, second] = ["2026-12-21T09:30Z", "2026-12-21T10:15Z"].map(|middle| {
        let mut site = site.clone();
        site.sun.time = Some(time(middle));
        map(&site, &Measure::Shadow)
    });
    let expected: Vec<_> = first.iter().zip(&second).map(|(first, second)| first + 0.5 * second).collect();
    assert!(gaps(&first, &second).0 > 0.02);
    for (method, tolerance) in [(Method::Auto, 1e-6), (Method::Horizons, 3e-3)] {
        let (error, _) = gaps(&map(&site, &Measure::SunHours(hours(span.clone(), method))), &expected);
        assert!(error < tolerance, "{method:?}: {error}");
    }
}

#[test]
fn horizons_give_the_hours_that_rays_do() {
    let heights = Field::new(120, 120, 30.0, mountains(2)).heights;
    let mut season = Span::new(time("2026-01-01T00:00Z"), time("2026-04-01T00:00Z"));
    // Each step falls at a different time of day, so that there are more suns than azimuths.
    season.step = Duration::from_secs(10_456);
    for (keys, cell, centre, span) in [
        ([(MODEL, 1), (PROJECTED_CRS, 32632)], 30.0, (7e5, 5e6), day("2026-12-21")),
        // Under a sun that passes overhead, and where cells are oblong and each has another sun.
        ([(MODEL, 2), (GEOGRAPHIC_CRS, 4326)], 3e-4, (30.0, -23.4), day("2026-12-21")),
        ([(MODEL, 2), (GEOGRAPHIC_CRS, 4326)], 0.1, (10.0, 52.0), day("2026-12-21")),
        ([(MODEL, 1), (PROJECTED_CRS, 3031)], 30.0, (2e6, 4e5), season),
    ] {
        let site = site(&Fixture::square(120, cell, centre, &keys).open(&heights));
        let [rays, horizons] =
            METHODS.map(|method| map(&site, &Measure::SunHours(hours(span.clone(), method))));
        let error = gaps(&rays, &horizons).0 / mean(rays.iter().map(|&hours| hours.into()));
        assert!(error < 0.005, "{keys:?} at {centre:?}: {error}");
    }
}

#[test]
fn days_and_months_are_those_of_the_zone_and_add_up() {
    let mut hours =
        hours(Span::new(time("2026-02-28T12:00+01:00"), time("2026-04-02T00:00+02:00")), Method::Auto);
    hours.span.timezone = "Europe/Zurich".to_owned();
    let mut of = |site: &Site, per| {
        hours.per = per;
        let map = site.map(&Measure::SunHours(hours.clone()), &window([1, 1, 1, 1])).unwrap();
        (map.bands().map(str::to_owned).collect::<Vec<_>>(), map.values(|_| {}).unwrap().concat())
    };
    let (names, days) = of(&plain_at([0.0, 90.0]), Per::Day);
    // The clocks go forward, under a sun that no longer sets.
    assert_eq!((names.len(), &*names[29], &days[28..31]), (33, "2026-03-29", &[24.0, 23.0, 24.0][..]));

    let valley = site(&Field::new(40, 40, 30.0, mountains(3)).terrain());
    let [whole, months, days] = [Per::Span, Per::Month, Per::Day].map(|per| of(&valley, per));
    assert_eq!(whole.0, ["2026-02-28T12:00:00+01:00/2026-04-02T00:00:00+02:00"]);
    assert_eq!(months.0, ["2026-02", "2026-03", "2026-04"]);
    let totals = [whole, months, days].map(|(_, hours)| hours.iter().sum::<f32>());
    assert!(totals[0] > 50.0 && totals.iter().all(|total| (total - totals[0]).abs() < 1e-3), "{totals:?}");
}

#[test]
fn a_series_of_shadows_has_a_band_for_each_time() {
    let mut site = site(&Field::new(50, 50, 30.0, mountains(1)).terrain());
    let mut span = Span::new(time("2026-12-21T07:00+01:00"), time("2026-12-21T13:00+01:00"));
    (span.step, span.timezone) = (Duration::from_secs(3 * 3600), "+01:00".to_owned());
    let series = site.map(&Measure::Shadows(span), &Part::default()).unwrap();
    assert_eq!(Vec::from_iter(series.bands()), ["2026-12-21T07:00:00+01:00", "2026-12-21T10:00:00+01:00"]);
    assert!(series.notices().any(|notice| notice.contains("below the horizon in 1 of the 2")));
    site.sun.time = Some(time("2026-12-21T09:00Z"));
    assert_eq!(series.values(|_| {}).unwrap(), [vec![0.0; 2500], map(&site, &Measure::Shadow)]);
}

#[test]
fn a_span_that_cannot_be_summed_is_refused() {
    let changed = |change: fn(&mut Span)| {
        let mut span = day("2026-06-21");
        change(&mut span);
        span
    };
    for (span, cause) in [
        (changed(|span| std::mem::swap(&mut span.from, &mut span.to)), "runs backward"),
        (changed(|span| span.to = span.from), "is empty"),
        (changed(|span| span.step = Duration::ZERO), "a second or more"),
        (changed(|span| span.timezone = "Alps".to_owned()), "not a known time zone"),
        (changed(|span| span.to = time("2926-01-01T00:00Z")), "steps, which is the limit"),
        (changed(|span| span.to = time("4000-01-01T00:00Z")), "to AD 3000"),
    ] {
        let error = plain_at([0.0; 2])
            .map(&Measure::SunHours(hours(span, Method::Auto)), &Part::default())
            .unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_year_on_the_floor_of_a_valley_has_the_closed_form_s_hours() {
    let mut year = Span::new(time("2026-01-01T00:00Z"), time("2027-01-01T00:00Z"));
    year.step = Duration::from_secs(3500);
    let slope = 30f64.to_radians().tan();
    for across in [DVec2::X, DVec2::Y] {
        let terrain = Field::new(41, 41, 10.0, |at| slope * (at - 200.0).dot(across).abs()).terrain();
        let mut site = site(&terrain);
        site.sun.diameter_deg = 0.0;
        let is_lit = |step: &u32| {
            let mut sun = site.sun;
            sun.time = Some(year.from + year.step * *step + year.step / 2);
            let [azimuth, elevation] = terrain.sun_angles_deg(&sun).unwrap().map(f64::to_radians);
            elevation.tan() > slope * DVec2::new(azimuth.sin(), azimuth.cos()).dot(across).abs()
        };
        let expected = (0..365 * 86_400 / 3500).filter(is_lit).count() as f64 * 3500.0 / 3600.0;
        let measure = Measure::SunHours(hours(year.clone(), Method::Horizons));
        let found = f64::from(bands(&site, &measure, &window([20, 20, 1, 1]))[0][0]);
        assert!((found / expected - 1.0).abs() < 0.002, "across {across}: {found}, not {expected}");
    }
}

#[test]
fn a_step_of_a_day_is_divided_with_a_notice() {
    let (site, mut span) = (plain_at([8.0, 46.0]), day("2026-06-21"));
    let expected = map(&site, &Measure::SunHours(hours(span.clone(), Method::Horizons)));
    span.step = Duration::from_secs(86_400);
    let found = site.map(&Measure::SunHours(hours(span, Method::Horizons)), &Part::default()).unwrap();
    assert!(found.notices().any(|notice| notice.contains("--per day")));
    assert_eq!(found.values(|_| {}).unwrap()[0], expected);
}

#[test]
fn an_offset_after_utc_or_gmt_counts_eastward() {
    let light_in = |timezone: &str| {
        let mut span = day("2026-03-21");
        span.timezone = timezone.to_owned();
        light(&plain_at([8.0, 46.0]), span, Method::Horizons)
    };
    for (typed, offset) in [("UTC+2", "+02:00"), ("gmt+2", "+02:00"), ("UTC-03:07", "-03:07")] {
        assert_eq!(light_in(typed), light_in(offset), "{typed}");
    }
    assert!((light_in("UTC+2")[1] - light_in("UTC")[1] - 2.0).abs() < 1e-3);
}

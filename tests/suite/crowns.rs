//! A crown is opaque from its underside to its top, in every measure of sunlight.

use ridgelight::{Measure, Method, Position, Site, Span};

use crate::support::scenery::{Files, incline};
use crate::support::sunlight::{bands, day, hours, site, window};

/// Level ground with a beech at the sample 10,10, whose crown is 8 m wide and begins 7.5 m up.
fn under_a_beech() -> Site {
    site(&Files::trees("x,y,height,species,crown_width\n100,100,25,beech,8").on(&incline(21, 10.0, 0.0)))
}

fn at_the_stem(site: &Site, measure: &Measure) -> f64 {
    bands(site, measure, &window([10, 10, 1, 1]))[0][0].into()
}

fn days(count: u32) -> Span {
    let mut span = day("2026-12-16");
    span.to += std::time::Duration::from_secs(86_400) * (count - 1);
    span
}

#[test]
fn the_hours_under_a_crown_are_the_same_by_every_method() {
    let mut site = under_a_beech();
    site.above_m = 2.0;
    let span = days(6);
    let traced = at_the_stem(&site, &Measure::SunHours(hours(span.clone(), Method::Rays)));
    assert!(traced > 6.0, "{traced}");
    for method in [Method::Auto, Method::Horizons] {
        let found = at_the_stem(&site, &Measure::SunHours(hours(span.clone(), method)));
        assert!((found / traced - 1.0).abs() < 0.03, "{method:?}: {found}, not {traced}");
    }
    let (spells, _) = site.spells(Position::Xy(100.0, 100.0), &span).unwrap();
    let lit: f64 = spells
        .iter()
        .map(|spell| spell.end.duration_since(spell.start).unwrap().as_secs_f64() / 3600.0)
        .sum();
    assert!((lit / traced - 1.0).abs() < 0.03, "{lit}, not {traced}");
}

#[test]
fn the_sky_view_under_a_crown_is_the_share_of_the_sky_from_which_the_sun_reaches_there() {
    const RINGS: u32 = 16;
    let mut site = under_a_beech();
    site.sun.diameter_deg = 0.0;
    let mut lit = 0.0;
    for n in 0..RINGS * 12 {
        // The directions are cosine-weighted, as the light on level ground is.
        let elevation_deg = ((f64::from(n) + 0.5) / f64::from(RINGS * 12)).sqrt().asin().to_degrees();
        (site.sun.azimuth_deg, site.sun.elevation_deg) = (f64::from(n) * 137.5 % 360.0, elevation_deg);
        lit += at_the_stem(&site, &Measure::Shadow) / f64::from(RINGS * 12);
    }
    let found = at_the_stem(&site, &Measure::SkyView(72));
    assert!(lit > 0.3 && (found - lit).abs() < 0.03, "{found}, not {lit}");
}

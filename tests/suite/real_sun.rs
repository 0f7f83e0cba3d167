//! The sun at a time.

use std::time::SystemTime;

use glam::DVec3;
use ridgelight::{Layer, North, Sun, Terrain};

use crate::support::field::{Field, mountains};
use crate::support::fixture::{Fixture, GEOGRAPHIC_CRS, MODEL, PROJECTED_CRS};
use crate::support::{Shot, exact_scene, mean, render, try_render};

fn at(time: &str) -> Sun {
    Sun::at(SystemTime::try_from(time.parse::<jiff::Timestamp>().unwrap()).unwrap())
}

fn plain_in_degrees(centre: (f64, f64)) -> Terrain {
    Fixture::square(401, 0.01, centre, &[(MODEL, 2), (GEOGRAPHIC_CRS, 4326)]).open(&[0.0; 401 * 401])
}

/// Reda and Andreas (2008), appendix A.5. Their 820 hPa lifts the sun 0.004° less than 1010 hPa does.
#[test]
fn the_angles_are_those_of_nrels_worked_example() {
    let (sun, golden) = (at("2003-10-17T12:30:30-07:00"), (-105.1786, 39.742_476));
    let mut located = sun;
    located.location_deg = Some(golden.into());
    let nowhere = Field::new(2, 2, 1.0, |_| 0.0).terrain();
    for (terrain, sun) in [
        (plain_in_degrees(golden), sun),
        (plain_in_degrees((360.0 + golden.0, golden.1)), sun),
        (nowhere, located),
    ] {
        let [azimuth, elevation] = terrain.sun_angles_deg(&sun).unwrap();
        assert!(
            (azimuth - 194.340_24).abs() < 1e-3 && (elevation - (90.0 - 50.111_62 + 0.004)).abs() < 1e-3,
            "{azimuth},{elevation}"
        );
    }
}

#[test]
fn each_place_has_its_own_sunrise() {
    // On the equator at the equinox, the sun's centre is level at 06:07:31 on the prime meridian.
    let (terrain, mut scene) = (plain_in_degrees((0.0, 0.0)), exact_scene(400, 1));
    scene.sun = at("2026-03-20T06:07:31Z");
    let shot = Shot { eye: DVec3::new(0.0, 0.0, 1e6), bearing_deg: 0.0, pitch_deg: -90.0, fov_deg: 0.1 };
    let lon_deg = |x_m: f64| x_m / 111_319.0;
    let pixels: Vec<_> =
        shot.take(&terrain, &scene).into_iter().filter(|pixel| pixel.depth_m.is_finite()).collect();
    let half_lit = pixels.iter().find(|pixel| pixel.visibility >= 0.5).unwrap();
    // Refraction brings it 0.57° early.
    assert!((lon_deg(half_lit.at.x) + 0.57).abs() < 0.03, "{half_lit:?}");
    assert_eq!((pixels[0].visibility, pixels[pixels.len() - 1].visibility), (0.0, 1.0));
}

#[test]
fn shadows_fall_as_the_printed_angles_say_whichever_north_is_used() {
    let heights = Field::new(257, 257, 10.0, mountains(2)).heights;
    // Here grid north is 2.5° off.
    let terrain =
        Fixture::square(257, 10.0, (660e3, 6650e3), &[(MODEL, 1), (PROJECTED_CRS, 32632)]).open(&heights);
    let (mut scene, timed) = (exact_scene(96, 96), at("2026-02-01T13:00:00Z"));
    (scene.camera.eye, scene.camera.look_at) =
        ("660000,6649000,4000".parse().ok(), "660000,6650000".parse().ok());
    let [azimuth, elevation] = terrain.sun_angles_deg(&timed).unwrap();
    let mut lit = |sun, north| {
        (scene.sun, scene.north) = (sun, north);
        render(&terrain, &scene).layer(Layer::Sun).unwrap().to_vec()
    };
    let by_angles = lit(Sun::new(azimuth, elevation), North::True);
    let gap = |other: Vec<f32>| {
        mean(
            other.iter().zip(&by_angles).map(|(a, b)| f64::from((a - b).abs())).filter(|gap| gap.is_finite()),
        )
    };
    let gaps =
        [lit(timed, North::True), lit(timed, North::Grid), lit(Sun::new(azimuth, elevation), North::Grid)]
            .map(gap);
    assert!(gaps[0] < 1e-3 && gaps[1] < 1e-3 && gaps[2] > 5e-3, "{gaps:?}");
}

#[test]
fn a_time_that_cannot_be_placed_is_refused() {
    let (mut scene, nowhere) = (exact_scene(4, 4), Field::new(2, 2, 1.0, |_| 0.0).terrain());
    for (terrain, time, location_deg, cause) in [
        (&nowhere, "2026-06-21T12:00Z", None, "needs --location"),
        (&plain_in_degrees((0.0, 0.0)), "2026-06-21T12:00Z", Some([7.0, 46.0]), "leave out --location"),
        (&nowhere, "2026-06-21T12:00Z", Some([46.0, 121.0]), "latitude must be"),
        (&nowhere, "3026-06-21T12:00Z", Some([7.0, 46.0]), "to AD 3000"),
    ] {
        scene.sun = at(time);
        scene.sun.location_deg = location_deg;
        let error = try_render(terrain, &scene).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

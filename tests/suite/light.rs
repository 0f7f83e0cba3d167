//! The colours of sun, sky and haze.

use glam::DVec3;
use ridgelight::{Colors, Exposure, Layer, Picture, Precision, Scene, Sun, Terrain};

use crate::support::{Shot, exact_scene, mean, render};

fn picture(elevation_deg: f64, change: impl FnOnce(&mut Scene)) -> Picture {
    let mut scene = exact_scene(96, 54);
    (scene.sun, scene.colors) = (Sun::new(270.0, elevation_deg), Colors::Plain);
    change(&mut scene);
    render(&Terrain::sample().unwrap(), &scene)
}

/// The mean colour of the pixels that see this much of the sun, or of all.
fn color(picture: &Picture, visibility: Option<f32>) -> DVec3 {
    let pixels = picture.rgb().chunks(3).zip(picture.layer(Layer::Sun).unwrap());
    let chosen = pixels.filter(|(_, seen)| visibility.is_none_or(|visibility| visibility == **seen));
    DVec3::from_array([0, 1, 2].map(|channel| mean(chosen.clone().map(|(rgb, _)| f64::from(rgb[channel])))))
}

fn redness(color: DVec3) -> f64 {
    color.x / color.z
}

#[test]
fn a_low_sun_is_warm_and_its_shade_is_blue() {
    let (noon, low) = (picture(60.0, |_| {}), picture(6.0, |_| {}));
    assert!(redness(color(&low, Some(1.0))) > 1.1 * redness(color(&noon, Some(1.0))));
    assert!(redness(color(&low, Some(0.0))) < 0.9);
}

#[test]
fn exposure_follows_the_sun_unless_it_is_fixed() {
    let brightness =
        |elevation_deg, exposure| color(&picture(elevation_deg, |scene| scene.exposure = exposure), None).y;
    for elevation_deg in [90.0, 30.0, 5.0, 0.0, -4.0] {
        assert!(
            (50.0..200.0).contains(&brightness(elevation_deg, Exposure::Auto(0.0))),
            "at {elevation_deg}"
        );
    }
    assert!(brightness(-4.0, Exposure::Fixed(0.0)) < 15.0);
    assert!(brightness(30.0, Exposure::Auto(1.0)) > brightness(30.0, Exposure::Auto(0.0)) + 20.0);
}

#[test]
fn haze_lifts_the_shadows_and_so_does_bright_ground() {
    let shade = |haze, albedo| {
        color(&picture(12.0, |scene| (scene.sky.haze, scene.sky.ground_albedo) = (haze, albedo)), Some(0.0)).y
    };
    assert!(shade(4.0, 0.2) > shade(0.0, 0.2) + 20.0);
    assert!(shade(0.0, 0.9) > shade(0.0, 0.0) + 3.0);
}

#[test]
fn the_disc_is_where_the_sun_is_and_as_wide() {
    let shot = Shot { eye: DVec3::new(0.0, 0.0, 1e3), bearing_deg: 123.0, pitch_deg: 20.0, fov_deg: 1.0 };
    let mut scene = shot.aim(&exact_scene(100, 100));
    (scene.sun, scene.precision) = (Sun::new(123.0, 20.1), Precision::Linear);
    let light = render(&Terrain::from_heights(&[0.0; 4], 2, 1.0).unwrap(), &scene).to_linear_rgba();
    let half_way = light[1].midpoint(light[4 * (40 * 100 + 50) + 1]);
    let disc: Vec<_> =
        (0u32..).zip(light.chunks(4)).filter(|(_, rgba)| rgba[1] > half_way).map(|(n, _)| n).collect();
    let diameter_px = 2.0 * (disc.len() as f64 / std::f64::consts::PI).sqrt();
    assert!((diameter_px - 53.3).abs() < 0.4, "{diameter_px}");
    assert!((mean(disc.iter().map(|n| f64::from(n % 100))) - 49.5).abs() < 0.2);
    assert!((mean(disc.iter().map(|n| f64::from(n / 100))) - 39.5).abs() < 0.2);
}

#[test]
fn more_samples_come_closer_to_the_true_pixel() {
    let with = |samples| picture(6.0, |scene| scene.samples = samples);
    let truth = with(128);
    let error =
        |samples| mean(with(samples).rgb().iter().zip(truth.rgb()).map(|(a, b)| f64::from(a.abs_diff(*b))));
    assert!(error(8) < error(1) / 3.0, "{} and {}", error(8), error(1));
}

#[test]
fn exaggeration_adds_no_haze() {
    let terrain = Terrain::from_heights(&[0.0; 4], 2, 1e5).unwrap();
    let from_above = |exaggeration: f64| {
        let shot = Shot {
            eye: DVec3::new(5e4, 5e4, 30_000.0 / exaggeration),
            bearing_deg: 0.0,
            pitch_deg: -90.0,
            fov_deg: 10.0,
        };
        let mut scene = shot.aim(&exact_scene(4, 4));
        scene.exaggeration = exaggeration;
        color(&render(&terrain, &scene), None)
    };
    assert!(from_above(1.0).abs_diff_eq(from_above(10.0), 1.0));
}

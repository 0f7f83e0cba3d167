//! Adaptive sampling, compared with fixed sample counts.

use ridgelight::{Picture, Scene, Sun, Terrain};

use crate::support::{mean, render};

fn picture(samples: u32) -> Picture {
    let mut scene = Scene::default();
    (scene.width, scene.height, scene.samples, scene.sun) = (320, 180, samples, Sun::new(250.0, 8.0));
    scene.camera.pitch_deg = Some(-25.0);
    render(&Terrain::sample().unwrap(), &scene)
}

#[test]
fn the_default_is_as_clean_as_eight_samples_and_leaves_most_pixels_with_one() {
    let [adaptive, one, eight, truth] = [Scene::default().samples, 1, 8, 64].map(picture);
    let error = |picture: &Picture| {
        mean(picture.rgb().iter().zip(truth.rgb()).map(|(a, b)| f64::from(a.abs_diff(*b)).powi(2))).sqrt()
    };
    let errors = [&adaptive, &one, &eight].map(error);
    assert!(errors[0] < 1.2 * errors[2] && errors[1] > 2.0 * errors[2], "{errors:?}");

    // A pixel that took no further sample is as it was after the first.
    let resampled = |picture: &Picture| {
        mean(picture.rgb().chunks(3).zip(one.rgb().chunks(3)).map(|(a, b)| f64::from(u8::from(a != b))))
    };
    let shares = [&adaptive, &eight].map(resampled);
    // Most of the picture is smooth and keeps one sample. A fixed count takes more samples everywhere.
    assert!(shares[0] < 0.33 && shares[1] > shares[0] + 0.05, "{shares:?}");
}

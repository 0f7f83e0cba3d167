//! The ways to place a camera.

use glam::{DVec2, DVec3};
use ridgelight::{Camera, Layer, Terrain};

use crate::support::field::{Field, mountains};
use crate::support::fixture::{Fixture, GEOGRAPHIC_CRS, MODEL};
use crate::support::{exact_scene, place, render, try_render};

fn slope() -> Terrain {
    Field::new(101, 101, 10.0, |at| 100.0 + at.x / 10.0).terrain()
}

fn central_depth(terrain: &Terrain, set: impl FnOnce(&mut Camera)) -> ridgelight::Result<f32> {
    let mut scene = exact_scene(1, 1);
    set(&mut scene.camera);
    Ok(try_render(terrain, &scene)?.layer(Layer::Depth).unwrap()[0])
}

fn between(eye: &str, look_at: &str) -> ridgelight::Result<f32> {
    central_depth(&slope(), |camera| (camera.eye, camera.look_at) = (eye.parse().ok(), look_at.parse().ok()))
}

#[test]
fn heights_are_absolute_above_the_ground_or_on_it() {
    for (eye, depth_m) in [("500,500,400", 250.0), ("500,500,+30", 30.0), ("500,500", 1.7)] {
        assert!((between(eye, "500,500,0").unwrap() - depth_m).abs() < 1e-3, "{eye}");
    }
    assert!((between("200,0,+430", "500,0").unwrap() - 500.0).abs() < 1e-2);
}

#[test]
fn an_orbit_stands_at_its_distance_and_angles() {
    let (terrain, target) =
        (Field::new(101, 101, 10.0, mountains(1)).terrain(), DVec3::new(500.0, 500.0, 300.0));
    let (mut orbit, mut placed) = (exact_scene(32, 32), exact_scene(32, 32));
    (orbit.camera.bearing_deg, orbit.camera.pitch_deg, orbit.camera.distance_m) =
        (Some(90.0), Some(-30.0), Some(2000.0));
    placed.camera.eye = place(target + DVec3::new(-1000.0 * 3f64.sqrt(), 0.0, 1000.0));
    (orbit.camera.look_at, placed.camera.look_at) = (place(target), place(target));
    let (orbit, placed) = (render(&terrain, &orbit), render(&terrain, &placed));
    assert!(orbit.rgb().iter().zip(placed.rgb()).all(|(a, b)| a.abs_diff(*b) <= 1));
}

#[test]
fn impossible_cameras_are_refused_with_the_cause() {
    let cases = [
        ("500,500,100", "0,0,0", "underground"),
        ("500,500,400", "500,500,400", "at the place that it looks at"),
        ("500,500", "500,500", "at the place that it looks at"),
        ("-5,500,+10", "500,500", "-5,500 is outside the terrain, which spans 0,0 to 1000,1000"),
        ("45N,7E,900", "500,500", "no CRS"),
        ("1e30,0,0", "500,500", "too far"),
    ];
    for (eye, look_at, cause) in cases {
        let error = between(eye, look_at).unwrap_err().to_string();
        assert!(error.contains(cause), "{eye}: {error}");
    }
}

#[test]
fn any_terrain_is_framed() {
    let island = |at: DVec2| {
        if at.distance(DVec2::new(600.0, 2400.0)) < 500.0 { mountains(2)(at) / 4.0 } else { f64::NAN }
    };
    let fields = [
        Field::new(300, 300, 30.0, mountains(1)),
        Field::new(2, 2, 1.0, |_| 0.0),
        Field::new(600, 60, 30.0, mountains(2)),
        Field::new(60, 600, 30.0, mountains(2)),
        Field::new(300, 300, 10.0, island),
        Field::new(200, 200, 10.0, |at| at.distance(DVec2::splat(1000.0)) - 4000.0),
    ];
    for (index, field) in fields.iter().enumerate() {
        let mut scene = exact_scene(64, 36);
        let ground = |scene: &_| -> Vec<_> {
            render(&field.terrain(), scene)
                .layer(Layer::Depth)
                .unwrap()
                .iter()
                .map(|depth| depth.is_finite())
                .collect()
        };
        let landscape = ground(&scene);
        let share = landscape.iter().filter(|&&is_ground| is_ground).count() as f64 / landscape.len() as f64;
        assert!(
            (0.15..0.9).contains(&share) && landscape[35 * 64 + 32] && !landscape[32],
            "field {index}: {share}"
        );

        scene.camera.pitch_deg = Some(-90.0);
        let map = ground(&scene);
        assert!(
            map[18 * 64 + 32] && ![0, 32, 18 * 64, 35 * 64 + 32].iter().any(|&pixel| map[pixel]),
            "field {index}"
        );
    }
}

#[test]
fn a_summit_stays_in_the_picture_however_it_is_exaggerated() {
    let terrain =
        Field::new(200, 200, 100.0, |at| 3000.0 * (-at.distance(DVec2::splat(1e4)) / 2500.0).exp()).terrain();
    for (exaggeration, fov_deg, pitch_deg) in [(5.0, 30.0, None), (1.0, 5.0, None), (1.0, 30.0, Some(5.0))] {
        let mut scene = exact_scene(64, 36);
        (scene.exaggeration, scene.camera.fov_deg, scene.camera.pitch_deg) =
            (exaggeration, fov_deg, pitch_deg);
        let picture = render(&terrain, &scene);
        let depths = picture.layer(Layer::Depth).unwrap();
        assert!(
            depths[..64].iter().all(|depth| depth.is_nan()) && depths[20 * 64 + 32] > 5000.0,
            "{scene:?}"
        );
    }
}

#[test]
fn a_continent_is_framed_in_spite_of_its_curvature() {
    let terrain = Fixture::square(200, 0.2, (10.0, 45.0), &[(MODEL, 2), (GEOGRAPHIC_CRS, 4326)])
        .open(&[100.0; 200 * 200]);
    let picture = render(&terrain, &exact_scene(64, 36));
    assert!(
        picture.layer(Layer::Depth).unwrap().iter().filter(|depth| depth.is_finite()).count() > 64 * 36 / 4
    );
}

#[test]
fn the_default_camera_sees_a_steep_slope_whichever_way_it_faces() {
    for uphill in [DVec2::Y, DVec2::NEG_Y] {
        let terrain = Field::new(101, 101, 10.0, |at| 1000.0 + 0.8 * at.dot(uphill)).terrain();
        let picture = render(&terrain, &exact_scene(32, 18));
        // A side wall has no sunlight layer.
        let ground = picture.layer(Layer::Sun).unwrap().iter().filter(|share| !share.is_nan()).count();
        assert!(ground > 32 * 18 / 8, "{ground} pixels, uphill {uphill}");
    }
}

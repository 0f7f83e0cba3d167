//! Heights, normals and rays on the processor, which must be those of the rendered surface.

use glam::{DVec2, DVec3};
use proptest::prelude::*;
use ridgelight::{Position, Terrain};

use crate::support::field::{Field, mountains};
use crate::support::fixture::{Fixture, MODEL, PROJECTED_CRS};
use crate::support::{Shot, exact_scene, seeded};

fn same(ours: Option<f64>, expected: f64) -> bool {
    ours.map_or(expected.is_nan(), |ours| (ours - expected).abs() < 1e-6)
}

#[test]
fn heights_and_rays_equal_the_reference() {
    let is_hole = |at: DVec2| (at.x / 170.0).sin() * (at.y / 110.0).sin() > 0.8;
    let field = Field::new(600, 300, 10.0, |at| if is_hole(at) { f64::NAN } else { mountains(7)(at) });
    let (terrain, hits) = (field.terrain(), std::cell::Cell::new(0));
    let lattice: Vec<_> = (0..999)
        .map(|n| DVec2::new(f64::from(n % 37) * 171.3 - 99.0, f64::from(n / 37) * 123.4 - 99.0))
        .collect();
    let heights = terrain
        .surface()
        .heights_m(&lattice.iter().map(|at| Position::Xy(at.x, at.y)).collect::<Vec<_>>())
        .unwrap();
    assert!(
        heights.len() == 999
            && heights.into_iter().zip(lattice).all(|(ours, at)| same(ours, field.height(at)))
    );
    let along = || prop_oneof![3 => -1.0..1.0, 1 => Just(0.0)];
    proptest!(seeded(400), |(from in (-900.0..7000.0, -500.0..3500.0, 0.0..1200.0), direction in (along(), along(), -0.6..0.1))| {
        let (mut surface, from, direction) = (terrain.surface(), DVec3::from(from), DVec3::from(direction));
        let position = Position::Xy(from.x, from.y);
        prop_assert!(same(surface.height_m(position).unwrap(), field.height(from.truncate())));
        let hit = surface.cast(position, from.z, direction.into()).unwrap();
        prop_assert!(same(hit.map(|hit| hit.distance_m), field.first_hit(from, direction.normalize())), "{hit:?}");
        hits.update(|count| count + u32::from(hit.is_some()));
    });
    assert!(hits.get() > 150, "{hits:?}");
}

#[test]
fn rays_agree_with_the_picture_on_a_curved_earth_in_degrees() {
    let terrain = Terrain::sample().unwrap();
    let shot =
        Shot { eye: DVec3::new(-84.4, 36.46, 1500.0), bearing_deg: 40.0, pitch_deg: -5.0, fov_deg: 12.0 };
    let mut surface = terrain.surface();
    for pixel in shot.take(&terrain, &exact_scene(40, 30)) {
        match surface.cast(Position::Xy(shot.eye.x, shot.eye.y), shot.eye.z, pixel.direction.into()).unwrap()
        {
            None => assert!(pixel.depth_m.is_nan(), "{pixel:?}"),
            Some(hit) => {
                assert!((hit.distance_m / pixel.depth_m - 1.0).abs() < 1e-4, "{hit:?}, {pixel:?}");
                assert!((surface.height_m(hit.position).unwrap().unwrap() - hit.height_m).abs() < 1e-6);
                assert!(
                    DVec3::from(surface.normal(hit.position).unwrap().unwrap())
                        .abs_diff_eq(hit.normal.into(), 1e-6)
                );
            }
        }
    }
}

#[test]
fn a_normal_is_in_true_east_and_north() {
    // It rises along the grid's +Y, far enough east of the meridian for that not to be north.
    let heights = Field::new(3, 3, 10.0, |at| at.y).heights;
    let terrain =
        Fixture::square(3, 10.0, (800e3, 7000e3), &[(MODEL, 1), (PROJECTED_CRS, 32632)]).open(&heights);
    let [east, north, up] = terrain.surface().normal(Position::Xy(800e3, 7000e3)).unwrap().unwrap();
    let uphill_deg = (-east).atan2(-north).to_degrees();
    assert!(
        (uphill_deg - 5.3).abs() < 0.05 && (uphill_deg - terrain.info().grid_north_deg).abs() < 1e-6,
        "{uphill_deg}"
    );
    assert!((up - 0.5f64.sqrt()).abs() < 1e-3);
}

#[test]
fn invalid_queries_get_no_height_or_an_error() {
    let mut surface = Terrain::sample().unwrap().surface();
    for x in [-84.2, f64::NAN, f64::INFINITY, 1e300, -1e300] {
        assert_eq!(surface.height_m(Position::Xy(x, 36.6)).unwrap().is_some(), x == -84.2);
    }
    assert!(surface.cast(Position::Xy(-84.2, 36.6), 2e3, [0.0; 3]).is_err());
    assert!(surface.cast(Position::Xy(f64::NAN, 36.6), 2e3, [1.0; 3]).is_err());
    assert!(surface.height_m(Position::LonLat(0.0, 200.0)).is_err());
}

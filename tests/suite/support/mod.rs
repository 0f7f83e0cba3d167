//! What the tests share: a renderer, generated terrain, and a slow, plain reference.

pub mod event_log;
pub mod field;
pub mod fixture;
pub mod folder;
pub mod formats;
pub mod looks;
pub mod program;
pub mod reference;
pub mod scenery;
pub mod server;
pub mod sunlight;
pub mod vectors;

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use glam::DVec3;
use ridgelight::{Gpu, Height, Layer, Observer, Picture, Place, Position, Renderer, Scene, Terrain};

pub const SUN_RADIUS_DEG: f64 = 0.533 / 2.0;
pub const MIN_MEMORY: u64 = 16 << 20;

/// With no adapter this panics, so the tests fail rather than pass unrun.
static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::new().unwrap());

pub fn renderer() -> MutexGuard<'static, Renderer> {
    static RENDERER: LazyLock<Mutex<Renderer>> = LazyLock::new(|| Mutex::new(Renderer::new(&GPU).unwrap()));
    RENDERER.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn try_render(terrain: &Terrain, scene: &Scene) -> ridgelight::Result<Picture> {
    renderer().render(terrain, scene)
}

pub fn draw(observer: &Observer) -> Picture {
    renderer().draw(observer).unwrap()
}

/// Asserts that two pictures are bit-identical, in their colours and in both layers.
#[track_caller]
pub fn assert_identical(a: &Picture, b: &Picture) {
    for layer in [Layer::Depth, Layer::Sun] {
        let pairs = a.layer(layer).unwrap().iter().zip(b.layer(layer).unwrap());
        let differing: Vec<_> = pairs.filter(|(a, b)| a.to_bits() != b.to_bits()).collect();
        assert!(
            differing.is_empty(),
            "{layer:?} differs {} times, as in {:?}",
            differing.len(),
            differing[0]
        );
    }
    assert!(a.rgb() == b.rgb(), "the colours differ");
}

pub fn render(terrain: &Terrain, scene: &Scene) -> Picture {
    try_render(terrain, scene).unwrap()
}

pub fn place(at: DVec3) -> Option<Place> {
    Some(Place::new(Position::Xy(at.x, at.y), Height::Absolute(at.z)))
}

/// A scene of pixel centres on level 0, with both layers.
pub fn exact_scene(width: u32, height: u32) -> Scene {
    let mut scene = Scene::default();
    (scene.width, scene.height, scene.samples, scene.detail_px) = (width, height, 1, 0.0);
    scene.layers = vec![Layer::Depth, Layer::Sun];
    scene
}

/// A camera whose rays the test can follow.
#[derive(Clone, Copy, Debug)]
pub struct Shot {
    pub eye: DVec3,
    pub bearing_deg: f64,
    pub pitch_deg: f64,
    pub fov_deg: f64,
}

/// The results of the ray through one pixel's centre.
#[derive(Clone, Copy, Debug)]
pub struct Pixel {
    pub direction: DVec3,
    pub depth_m: f64,
    pub visibility: f64,
    /// The hit, leaving curvature out.
    pub at: DVec3,
}

impl Shot {
    pub fn aim(self, scene: &Scene) -> Scene {
        let mut scene = scene.clone();
        scene.camera.eye = place(self.eye);
        scene.camera.bearing_deg = Some(self.bearing_deg);
        scene.camera.pitch_deg = Some(self.pitch_deg);
        scene.camera.fov_deg = self.fov_deg;
        scene
    }

    pub fn take(self, terrain: &Terrain, scene: &Scene) -> Vec<Pixel> {
        let picture = render(terrain, &self.aim(scene));
        let turn = glam::DQuat::from_rotation_z(-self.bearing_deg.to_radians())
            * glam::DQuat::from_rotation_x(self.pitch_deg.to_radians());
        let (width, height) = (f64::from(scene.width), f64::from(scene.height));
        let focal = height / 2.0 / (self.fov_deg / 2.0).to_radians().tan();
        let values = picture.layer(Layer::Depth).unwrap().iter().zip(picture.layer(Layer::Sun).unwrap());
        let pixel = |(n, (&depth, &visibility)): (u32, (&f32, &f32))| {
            let (x, y) = (f64::from(n % scene.width) + 0.5, f64::from(n / scene.width) + 0.5);
            let direction = turn * DVec3::new(x - width / 2.0, focal, height / 2.0 - y).normalize();
            Pixel {
                direction,
                depth_m: depth.into(),
                visibility: visibility.into(),
                at: self.eye + direction * f64::from(depth),
            }
        };
        (0..).zip(values).map(pixel).collect()
    }
}

/// The share of a disc above a line `cut` radii over its centre.
pub fn disc_above(cut: f64) -> f64 {
    let angle = 2.0 * cut.clamp(-1.0, 1.0).acos();
    (angle - angle.sin()) / std::f64::consts::TAU
}

/// A proptest configuration with a fixed seed, which writes no regression files.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(2);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Default::default()
    }
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let values: Vec<_> = values.into_iter().collect();
    assert!(!values.is_empty(), "there is nothing to average");
    values.iter().sum::<f64>() / values.len() as f64
}

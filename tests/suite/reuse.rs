//! Repeated calls share one device, and compile nothing twice.

use std::process::Command;

use ridgelight::{Gpu, Measure, Renderer, Site, Terrain};

use crate::support::exact_scene;
use crate::support::sunlight::window;

const IS_ALONE: &str = "RIDGELIGHT_TEST_IS_ALONE";

/// How many shaders and kernels a device has compiled, as its `Debug` text says.
fn compilations(gpu: &Gpu) -> usize {
    let text = format!("{gpu:?}");
    text.split_once("compilations: ").unwrap().1.split(',').next().unwrap().parse().unwrap()
}

#[test]
fn repeated_calls_reuse_the_device_and_its_kernels() {
    // Other tests would compile on the same device, so this one runs in a process of its own.
    if std::env::var_os(IS_ALONE).is_none() {
        let mut command = Command::new(std::env::current_exe().unwrap());
        let output = command.arg("repeated_calls_reuse_the_device").env(IS_ALONE, "1").output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        return assert!(output.status.success() && report.contains("1 passed"), "{report}");
    }
    // No `Gpu` is held between the calls. A device that was opened again would count from 0.
    let (terrain, count) = (Terrain::sample().unwrap(), || compilations(&Gpu::new().unwrap()));
    let map = |gpu: Option<Gpu>| {
        let mut site = Site::new(&terrain);
        site.gpu = gpu;
        site.map(&Measure::Shadow, &window([0, 0, 64, 64])).unwrap().values(|_| {}).unwrap()
    };
    let (first, after_map) = (map(None), count());
    assert!(after_map > 0);
    assert!(map(None) == first && map(Some(Gpu::new().unwrap())) == first);
    assert_eq!(count(), after_map);

    let render =
        || Renderer::new(&Gpu::new().unwrap()).unwrap().render(&terrain, &exact_scene(64, 36)).unwrap();
    let (first, after_picture) = (render(), count());
    assert!(after_picture > after_map && render().rgb() == first.rgb());
    assert_eq!(count(), after_picture);
}

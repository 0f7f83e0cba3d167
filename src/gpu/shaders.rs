//! Each shader, assembled from the modules in `wgsl/`.

macro_rules! modules {
    ($($name:literal),+) => { concat!($(include_str!(concat!("../../wgsl/", $name, ".wgsl"))),+) };
}

pub(crate) const PRIMARY: &str = modules!(
    "frame",
    "paths",
    "sight",
    "atlas",
    "quadtree",
    "patch",
    "column",
    "ray",
    "traversal",
    "primary"
);
pub(crate) const DRAPE: &str = modules!("frame", "paths", "sight", "atlas", "quadtree", "patch", "drape");
pub(crate) const SHADOW: &str = modules!(
    "frame",
    "paths",
    "sight",
    "atlas",
    "quadtree",
    "patch",
    "column",
    "ray",
    "traversal",
    "lattice",
    "horizon",
    "shadow"
);
pub(crate) const SKYLINE: &str = modules!(
    "frame",
    "paths",
    "atlas",
    "quadtree",
    "patch",
    "column",
    "ray",
    "traversal",
    "horizon",
    "skyline"
);
pub(crate) const SHADE: &str = concat!(
    modules!("frame", "paths", "sight", "atlas", "quadtree", "patch", "column", "lattice", "air", "surface"),
    modules!("albedo", "objects", "blocks", "water", "light", "develop", "inspect", "shade"),
);
pub(crate) const SKY: &str = modules!("air", "sky");
#[cfg(any(test, feature = "viewer"))]
pub(crate) const BACKDROP: &str = modules!("backdrop");

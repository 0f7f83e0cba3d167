//! Each shader, assembled from the modules in `wgsl/`.

use super::Storage;

macro_rules! modules {
    ($($name:ident)+) => { concat!($(include_str!(concat!("../../wgsl/", stringify!($name), ".wgsl"))),+) };
}

/// The modules that every pass over a strip includes, besides a storage module.
const SHARED: &str = modules!(frame dispatch gbuffer feedback atlas quadtree);

/// The passes that trace rays or shade them, which share most of their code.
pub(crate) const RAYS: &str = concat!(
    modules!(camera patch column lattice ray traversal beam primary hit_patch horizon shadow skyline),
    modules!(air surface albedo objects blocks water light tone_map inspect shade fused),
);
pub(crate) const DRAPE: &str = modules!(camera patch drape);
/// The passes that only read and write the G-buffer.
pub(crate) const BOOKKEEPING: &str = modules!(adapt compact results);

/// This shader and the next are complete, and need no `assemble`.
pub(crate) const SKY: &str = modules!(air sky);
#[cfg(any(test, feature = "viewer"))]
pub(crate) const WINDOW: &str = modules!(window);

/// The whole source of a pass over a strip.
pub(crate) fn assemble(pass: &str, storage: Storage) -> String {
    let storage = match storage {
        Storage::Buffers => modules!(storage_buffers),
        Storage::Textures => modules!(storage_textures),
    };
    [SHARED, storage, pass].concat()
}

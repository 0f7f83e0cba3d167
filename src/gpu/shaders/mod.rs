//! Assembles each shader from its entry modules in `wgsl/` and all that they import.
//!
//! WGSL has no imports, so a module declares them in the comment at its top. Either line may be repeated.
//!
//! ```text
//! // #import quadtree: ABSENT, cell_size
//! // #export HitPatch, load_hit_patch
//! ```
//!
//! All modules of a shader share one namespace. The tests hold each module to what it declares.

#[cfg(test)]
mod tests;

use super::Storage;

/// The entry modules of the passes that trace rays or shade them. These share most of their code, so they are
/// one shader that is parsed once.
pub(crate) const RAYS: &[&str] = &["primary", "shadow", "skyline", "shade", "beam", "fused", "depth_query"];
pub(crate) const DRAPE: &[&str] = &["drape"];
/// The passes that only read and write the G-buffer.
pub(crate) const BOOKKEEPING: &[&str] = &["adapt", "compact", "results"];
pub(crate) const SKY: &[&str] = &["sky"];
pub(crate) const FROXELS: &[&str] = &["froxels"];
pub(crate) const RADIOSITY: &[&str] = &["radiosity"];

/// The source of the viewer's shader, which imports nothing.
#[cfg(any(test, feature = "viewer"))]
pub(crate) const WINDOW: &str = include_str!("../../../wgsl/window.wgsl");

macro_rules! embed {
    ($($name:ident)+) => {
        &[$((stringify!($name), include_str!(concat!("../../../wgsl/", stringify!($name), ".wgsl")))),+]
    };
}

/// The name and the source of every module.
const MODULES: &[(&str, &str)] = embed!(
    adapt air air_shadows albedo ambient atlas beam blocks brick camera closest_hit compact contours daylight
    debug_view depth_query dispatch drape feedback frame froxels fused gbuffer grass ground_color
    ground_materials ground_texture haze hit_patch horizon horizon_ray horizon_scan job lattice light material
    noise object_texture objects patch patterns primary prism quadtree radiosity ray results rgb9e5 shade
    shading_point shadow sky skyline slab stones storage_buffers storage_textures surface terrain_color
    texture_space tone_map traversal water wide_sun
);

/// The whole source of the shader that has these entry modules.
pub(crate) fn assemble(entry_modules: &[&str], storage: Storage) -> String {
    with_imports(entry_modules, storage).into_iter().map(|module| source(module, storage)).collect()
}

/// `modules` and all that they import, directly or not. WGSL's declarations may come in any order.
fn with_imports<'a>(modules: &[&'a str], storage: Storage) -> Vec<&'a str> {
    let (mut found, mut pending) = (Vec::new(), modules.to_vec());
    while let Some(module) = pending.pop() {
        if !found.contains(&module) {
            found.push(module);
            pending.extend(imports(source(module, storage)).map(|(from, _)| -> &'a str { from }));
        }
    }
    found
}

/// The source of a module. `storage` names an interface, and the device chooses its implementation.
fn source(module: &str, storage: Storage) -> &'static str {
    let file = match (module, storage) {
        ("storage", Storage::Buffers) => "storage_buffers",
        ("storage", Storage::Textures) => "storage_textures",
        _ => module,
    };
    let found = MODULES.iter().find(|(name, _)| *name == file);
    found.unwrap_or_else(|| panic!("{file}.wgsl is not embedded")).1
}

/// The module and the list of names on each `#import` line.
fn imports(source: &str) -> impl Iterator<Item = (&str, &str)> {
    header(source).filter_map(|line| line.strip_prefix("#import ")?.split_once(": "))
}

/// The lines of the comment at the top of a module.
fn header(source: &str) -> impl Iterator<Item = &str> {
    source.lines().map_while(|line| line.strip_prefix("//")).map(str::trim)
}

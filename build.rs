//! Hashes the source code that imports terrain, so that a cached pyramid is rebuilt when that code changes.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

/// The paths that are hashed. The lock file stands in for the crates that decode files, and may be absent in
/// a build from the registry.
const IMPORTER_PATHS: [&str; 7] =
    ["src/units.rs", "src/text", "src/geo", "src/storage", "src/source", "src/pyramid", "Cargo.lock"];

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for path in IMPORTER_PATHS.map(Path::new).into_iter().filter(|path| path.exists()) {
        println!("cargo::rerun-if-changed={}", path.display());
        hash_contents(path, &mut hasher)?;
    }
    println!("cargo::rustc-env=RIDGELIGHT_IMPORTER={:016x}", hasher.finish());
    Ok(())
}

/// Feeds `hasher` the contents of a file, or of every file under a folder in order of name.
fn hash_contents(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_file() {
        return fs::read(path).map(|bytes| bytes.hash(hasher));
    }
    let mut entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    entries.sort();
    entries.iter().try_for_each(|entry| hash_contents(entry, hasher))
}

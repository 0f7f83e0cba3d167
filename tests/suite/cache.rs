//! The cache of imported terrains: reuse, rebuilding, eviction and failures.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use ridgelight::{Cache, Import, Position, Unit};

use crate::support::folder::{Folder, assert_height, has_notice};

fn level(folder: &Folder, name: &str, height: u32) {
    folder.write(
        name,
        format!(
            "ncols 2\nnrows 2\nxllcenter 0\nyllcenter 0\ncellsize 1\n{height} {height} {height} {height}"
        ),
    );
}

/// The terrain's height, and whether it had to be built.
fn open(cache: &Cache, folder: &Folder, name: &str, import: &Import) -> (f64, bool) {
    let mut was_built = false;
    let terrain = cache.open(&[folder.join(name)], import, |_| was_built = true).unwrap();
    (terrain.info().highest_m, was_built)
}

#[test]
fn a_change_to_a_file_a_sidecar_a_folder_or_a_flag_rebuilds() {
    let (folder, mut import) = (Folder::new(), Import::default());
    let cache = Cache::new(folder.join("cache"));
    level(&folder, "dem/a.asc", 10);
    assert_eq!([1, 2].map(|_| open(&cache, &folder, "dem", &import)), [(10.0, true), (10.0, false)]);
    level(&folder, "dem/a.asc", 20);
    // The size is the same, and a file's clock may not have ticked yet.
    let later = SystemTime::now() + Duration::from_secs(5);
    File::options().append(true).open(folder.join("dem/a.asc")).unwrap().set_modified(later).unwrap();
    assert_eq!(open(&cache, &folder, "dem", &import), (20.0, true));
    folder.write("dem/a.prj", "nonsense");
    assert_eq!(open(&cache, &folder, "dem", &import), (20.0, true));
    level(&folder, "dem/0.asc", 30);
    assert_eq!(open(&cache, &folder, "dem", &import), (30.0, true));
    assert_eq!(cache.list().unwrap().len(), 1, "earlier states are removed");
    import.z_unit = Some(Unit::Decimetre);
    assert_eq!(open(&cache, &folder, "dem", &import), (3.0, true));
}

#[test]
fn the_limit_evicts_the_least_recently_used_entries_and_no_other_files() {
    let (folder, import) = (Folder::new(), Import::default());
    let mut cache = Cache::new(folder.join("cache"));
    folder.write("cache/mine.pyramid", "a user's own");
    ["a.asc", "b.asc", "c.asc"].iter().for_each(|name| level(&folder, name, 1));
    open(&cache, &folder, "a.asc", &import);
    cache.limit_bytes = cache.list().unwrap()[0].bytes * 5 / 2;
    let built =
        ["b.asc", "a.asc", "c.asc", "a.asc", "b.asc"].map(|name| open(&cache, &folder, name, &import).1);
    assert_eq!(built, [true, false, true, false, true]);
    assert_eq!((cache.clear().unwrap().len(), cache.folder.read_dir().unwrap().count()), (2, 1));
}

#[test]
fn a_killed_builds_draft_is_removed_and_a_live_ones_is_not() {
    let folder = Folder::new();
    folder.write("cache/.ridgelight-dead.part", "x").write("cache/.ridgelight-live.part", "x");
    let live = File::open(folder.join("cache/.ridgelight-live.part")).unwrap();
    live.lock().unwrap();
    level(&folder, "a.asc", 1);
    open(&Cache::new(folder.join("cache")), &folder, "a.asc", &Import::default());
    assert_eq!(
        ["dead", "live"].map(|name| folder.join(&format!("cache/.ridgelight-{name}.part")).exists()),
        [false, true]
    );
}

#[test]
fn a_terrain_opens_even_if_the_cache_cannot_be_written() {
    let folder = Folder::new();
    level(&folder, "a.asc", 5);
    let terrain = Cache::new(folder.join("a.asc").join("cache"))
        .open(&[folder.join("a.asc")], &Import::default(), |_| {})
        .unwrap();
    assert_height(&terrain, 0.5, 0.5, 5.0);
    assert!(has_notice(&terrain, "cannot be written"));
}

#[test]
fn a_damaged_entry_is_detected_and_rebuilt() {
    let (folder, import) = (Folder::new(), Import::default());
    let cache = Cache::new(folder.join("cache"));
    level(&folder, "a.asc", 5);
    let damage = |index: usize| {
        open(&cache, &folder, "a.asc", &import);
        let path = &cache.list().unwrap()[0].path;
        let mut bytes = fs::read(path).unwrap();
        bytes[index] ^= 1;
        fs::write(path, bytes).unwrap();
    };
    damage(20);
    assert_eq!(open(&cache, &folder, "a.asc", &import), (5.0, true));

    // This damages a tile's samples, which are not read when the terrain opens.
    damage(140);
    let asked = cache
        .open(&[folder.join("a.asc")], &import, |_| {})
        .unwrap()
        .surface()
        .height_m(Position::Xy(0.5, 0.5));
    assert!(asked.unwrap_err().to_string().contains("try again"));
    assert_eq!(open(&cache, &folder, "a.asc", &import), (5.0, true));
}

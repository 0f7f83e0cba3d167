//! Checks each WGSL module against the imports and exports that it declares. These tests need no adapter.

use std::collections::BTreeSet;

use naga::valid::{Capabilities, ValidationFlags, Validator};

use super::*;

const STORAGES: [Storage; 2] = [Storage::Buffers, Storage::Textures];
const SHADERS: [&[&str]; 6] = [RAYS, DRAPE, BOOKKEEPING, SKY, FROXELS, RADIOSITY];

fn imported_names(source: &str) -> BTreeSet<&str> {
    imports(source).flat_map(|(_, names)| names.split(", ")).collect()
}

fn exported_names(source: &str) -> BTreeSet<&str> {
    header(source)
        .filter_map(|line| line.strip_prefix("#export "))
        .flat_map(|names| names.split(", "))
        .collect()
}

/// The names that `source` declares at module scope.
fn declared_names(source: &str) -> BTreeSet<&str> {
    let keywords = ["const ", "override ", "struct ", "var<", "@group"];
    let names = source.lines().filter_map(|line| match line.strip_prefix("fn ") {
        Some(rest) => rest.split('(').next(),
        None if keywords.iter().any(|keyword| line.starts_with(keyword)) => {
            line.split([':', '=', '{']).next()?.split_whitespace().last()
        }
        None => None,
    });
    names.collect()
}

/// Gives a suffix to each identifier that `is_hidden` picks, so that it no longer refers to another module.
/// A local variable of such a name stays valid. The members of structs are left alone.
fn hide(source: &str, is_hidden: impl Fn(&str) -> bool) -> String {
    let is_separator = |letter: char| !letter.is_alphanumeric() && letter != '_';
    let (mut renamed, mut is_in_struct) = (String::new(), false);
    for line in source.split_inclusive('\n') {
        is_in_struct = line.starts_with("struct ") || (is_in_struct && !line.starts_with('}'));
        for piece in line.split_inclusive(is_separator) {
            let (word, separator) = piece.split_at(piece.find(is_separator).unwrap_or(piece.len()));
            let is_member = renamed.ends_with('.') || (is_in_struct && separator == ":");
            renamed.extend([word, if !is_member && is_hidden(word) { "_hidden" } else { "" }, separator]);
        }
    }
    renamed
}

/// All that a module imports, directly or not.
fn dependencies(source: &str, storage: Storage) -> Vec<&str> {
    with_imports(&Vec::from_iter(imports(source).map(|(from, _)| from)), storage)
}

/// Validates a module that can see nothing of other modules but the names in `visible`.
fn validate(source: &str, visible: &BTreeSet<&str>, storage: Storage) -> Result<(), String> {
    let others = assemble(&dependencies(source, storage), storage);
    let declared = declared_names(&others);
    let whole = hide(source, |name| declared.contains(name) && !visible.contains(name)) + &others;
    let module = naga::front::wgsl::parse_str(&whole).map_err(|error| error.emit_to_string(&whole))?;
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::empty());
    validator.validate(&module).map(drop).map_err(|error| error.emit_to_string(&whole))
}

#[test]
fn every_module_is_valid_with_only_the_names_that_it_imports() {
    for storage in STORAGES {
        for (module, source) in MODULES {
            if let Err(error) = validate(source, &imported_names(source), storage) {
                panic!("{module}.wgsl with {storage:?}: {error}");
            }
        }
    }
}

#[test]
fn every_import_is_needed() {
    for (module, source) in MODULES {
        for name in imported_names(source) {
            let mut visible = imported_names(source);
            visible.remove(name);
            assert!(
                validate(source, &visible, Storage::Buffers).is_err(),
                "{module}.wgsl does not use {name}"
            );
        }
    }
}

#[test]
fn imports_have_no_cycle() {
    for storage in STORAGES {
        for module in with_imports(&SHADERS.concat(), storage) {
            let below = dependencies(source(module, storage), storage);
            assert!(!below.contains(&module), "{module} imports itself through one of {below:?}");
        }
    }
}

#[test]
fn modules_define_what_they_export_and_import_only_what_is_exported() {
    for (module, own) in MODULES {
        let (exported, declared) = (exported_names(own), declared_names(own));
        assert!(exported.is_subset(&declared), "{module}.wgsl lacks {:?}", exported.difference(&declared));
        for (storage, (from, names)) in
            STORAGES.into_iter().flat_map(|one| imports(own).map(move |line| (one, line)))
        {
            let offered = exported_names(source(from, storage));
            for name in names.split(", ") {
                assert!(offered.contains(name), "{module}.wgsl imports {name}, which {from} does not export");
            }
        }
    }
}

#[test]
fn every_file_is_part_of_a_shader() {
    let all = STORAGES.map(|storage| assemble(&SHADERS.concat(), storage)).concat() + WINDOW;
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/wgsl")).unwrap() {
        let path = entry.unwrap().path();
        assert!(all.contains(&std::fs::read_to_string(&path).unwrap()), "{} is in no shader", path.display());
    }
}

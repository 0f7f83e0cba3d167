//! Finds the files in zips, tars and gzips, and in the archives within those.

use std::path::Path;

use super::FileFormat;
use super::file_format::SIGNATURE_BYTES;
use crate::source::raster::{Fault, Outcome};
use crate::storage::{InputFile, file_on_disk};

/// Tells a file's format from its name and its first bytes.
pub(crate) fn format_of(file: &InputFile) -> Outcome<Option<FileFormat>> {
    match file.head(SIGNATURE_BYTES)? {
        head if head.is_empty() => Err(Fault::NoTerrain("it is empty".to_owned())),
        head => Ok(FileFormat::identify(&file.name(), &head)),
    }
}

/// What a name that the user gave leads to.
pub(crate) enum Named {
    /// One file, which may be the contents of a gzip or an entry that the name goes on to.
    File(InputFile),
    /// The files of an archive, or of a folder in one.
    Archive(Vec<InputFile>),
}

/// Opens any archive that `file` is. Its path may go on inside one, as in `order.zip/dem.tif`.
pub(crate) fn resolve(file: &InputFile) -> Outcome<Named> {
    let outer = if file.is_on_disk() { file_on_disk(&file.path) } else { &file.path };
    if outer != file.path {
        let mut inside = contents(file.storage.file(outer))?;
        inside.retain(|entry| entry.path.starts_with(&file.path));
        return match &inside[..] {
            [] => Err(format!("{} holds no such file", outer.display()).into()),
            [only] if only.path == file.path => Ok(Named::File(only.clone())),
            _ => Ok(Named::Archive(inside)),
        };
    }
    match format_of(file)? {
        Some(FileFormat::Gzip) => resolve(&file.clone().gunzipped()?),
        Some(FileFormat::Zip | FileFormat::Tar) => contents(file.clone()).map(Named::Archive),
        _ => Ok(Named::File(file.clone())),
    }
}

/// Returns the files in an archive that are not hidden, and not archives themselves.
pub(crate) fn contents(archive: InputFile) -> Outcome<Vec<InputFile>> {
    Fault::checkpoint()?;
    let entries = match format_of(&archive)? {
        Some(FileFormat::Gzip) => vec![archive.clone().gunzipped()?],
        Some(format @ (FileFormat::Zip | FileFormat::Tar)) => archive.entries(format == FileFormat::Zip)?,
        _ => return Ok(vec![archive]),
    };
    let is_hidden = |path: &Path| path.iter().any(|name| name.as_encoded_bytes().starts_with(b"."));
    let mut files = Vec::new();
    for entry in
        entries.into_iter().filter(|entry| !entry.path.strip_prefix(&archive.path).is_ok_and(is_hidden))
    {
        if !FileFormat::of(&entry.name()).is_some_and(FileFormat::is_archive) {
            files.push(entry);
            continue;
        }
        let name = entry.name();
        match contents(entry) {
            Err(Fault::NoTerrain(_)) => {}
            inner => files.extend(inner.map_err(|fault| fault.within(&name))?),
        }
    }
    Ok(files)
}

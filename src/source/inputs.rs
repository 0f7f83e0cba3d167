//! Finds the elevation files among what the user named.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::Import;
use super::formats::{self, Format, sidecar, web_tiles};
use super::piece::Piece;
use super::raster::{Fault, Raster};
use crate::{Error, Result};

/// At least one.
pub(super) fn pieces(inputs: &[PathBuf], import: &Import) -> Result<Vec<Piece>> {
    let mut rasters = Vec::new();
    for input in inputs {
        rasters.extend(if input.is_dir() {
            in_folder(input, import)?
        } else {
            formats::read(input, import).map_err(|fault| fault.of(input))?
        });
    }
    if rasters.is_empty() {
        return Err(Error::Invalid("there is no input to read".to_owned()));
    }
    rasters.into_iter().map(|raster| Piece::new(raster, import)).collect()
}

/// Every file that the heights may depend on, sidecars included.
pub(crate) fn files_read(inputs: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for input in inputs {
        if input.is_dir() {
            files.extend(files_under(input)?);
        } else {
            files.push(input.clone());
        }
    }
    let sidecars: Vec<_> = files.iter().flat_map(|file| sidecar::all(file)).collect();
    Ok([files, sidecars].concat())
}

/// The files of known formats, in the order of their names. Hidden ones are left out.
fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_shown = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let mut files = Vec::new();
    for entry in
        WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_shown)
    {
        let entry = entry.map_err(|error| Error::read(folder, error))?;
        if entry.file_type().is_file() && Format::of(entry.path()).is_some() {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

fn in_folder(folder: &Path, import: &Import) -> Result<Vec<Raster>> {
    let files = files_under(folder)?;
    if let Some(tiles) = web_tiles::read(&files, import)? {
        return Ok(tiles);
    }
    // Downloads come with previews and notes, so the surest kind of file that holds a terrain is taken.
    let mut skipped = Vec::new();
    for sureness in (0..=Format::SUREST).rev() {
        let mut rasters = Vec::new();
        for file in files.iter().filter(|file| Format::sureness(file) == sureness) {
            match formats::read(file, import) {
                Ok(found) => rasters.extend(found),
                Err(Fault::NoTerrain(why)) => skipped.push(format!(
                    "{} is left out, as {why}",
                    file.file_name().unwrap_or_default().display()
                )),
                Err(fault) => return Err(fault.of(file)),
            }
        }
        if let Some(first) = rasters.first_mut() {
            first.notices.extend(skipped.into_iter().take(5).map(|skipped| format!("beside it, {skipped}")));
            return Ok(rasters);
        }
    }
    let detail = skipped.first().map(|skipped| format!(": {skipped}")).unwrap_or_default();
    Err(Error::read(folder, format!("the folder holds no elevation file{detail}")))
}

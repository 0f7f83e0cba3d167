//! Finds the elevation files among the files and folders that the user named.

use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;
use xxhash_rust::xxh3::Xxh3;

use super::dataset::Dataset;
use super::formats::{self, FileFormat, sidecar, web_tiles};
use super::raster::{Fault, Raster};
use super::{Import, SampleType};
use crate::monitor::checkpoint;
use crate::{Error, Result};

/// How many of the files that are left out of a folder get a notice by name.
const MAX_NAMED_IN_NOTICES: usize = 3;

/// Reads the headers of all `inputs`. The result is never empty.
pub(super) fn datasets(inputs: &[PathBuf], import: &Import) -> Result<Vec<Dataset>> {
    let mut rasters = Vec::new();
    for input in inputs {
        checkpoint()?;
        rasters.extend(if input.is_dir() {
            read_folder(input, import)?
        } else {
            formats::read(input, import).map_err(|fault| fault.of(input))?
        });
    }
    if rasters.is_empty() {
        return Err(Error::Invalid("there is no input to read".to_owned()));
    }
    let mut datasets = Vec::<Dataset>::with_capacity(rasters.len());
    for raster in rasters {
        let mut dataset = Dataset::new(raster, import)?;
        // A CRS can be large, and its clones share most of their memory, so equal CRSs are cloned from one.
        let last = datasets.last().and_then(|last| last.crs.as_ref());
        if let Some((own, last)) =
            dataset.crs.as_mut().zip(last).filter(|(own, last)| own.definition == last.definition)
        {
            own.clone_from(last);
        }
        datasets.push(dataset);
    }
    Ok(datasets)
}

/// Returns every file that the heights may depend on, including sidecars.
pub(crate) fn files_read(inputs: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for input in inputs {
        if input.is_dir() {
            let [candidates, _] = files_under(input)?;
            files.extend(
                candidates.iter().find_map(|file| web_tiles::address(file).and(web_tiles::tms_marker(file))),
            );
            files.extend(candidates);
        } else {
            files.push(input.clone());
        }
    }
    let sidecars: Vec<_> = files.iter().flat_map(|file| sidecar::all(file)).collect();
    Ok([files, sidecars].concat())
}

/// Returns the files that would be read from a folder as terrain or as web tiles, judging by name alone.
pub(super) fn files_used_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let [mut files, _] = files_under(folder)?;
    let best = files.iter().filter(|file| !is_auxiliary(file)).map(|file| FileFormat::confidence(file)).max();
    files.retain(|file| Some(FileFormat::confidence(file)) >= best);
    let all = WalkDir::new(folder)
        .follow_links(true)
        .max_depth(3)
        .into_iter()
        .flatten()
        .map(walkdir::DirEntry::into_path);
    Ok(files.into_iter().chain(all.filter(|file| web_tiles::address(file).is_some())).collect())
}

/// Returns a hash of a file's metadata, which changes whenever the file does.
pub(crate) fn fingerprint(path: &Path) -> Result<u64> {
    let (failed, mut hasher) = (|error| Error::read(path, error), Xxh3::new());
    let (real, metadata) = (path.canonicalize().map_err(failed)?, path.metadata().map_err(failed)?);
    // Unlike the modification time, this time cannot be set back by copying or unzipping.
    #[cfg(unix)]
    let changed = {
        use std::os::unix::fs::MetadataExt;
        (metadata.ctime(), metadata.ctime_nsec())
    };
    #[cfg(not(unix))]
    let changed = metadata.created().ok();
    (path.file_name(), real, metadata.len(), metadata.modified().ok(), changed).hash(&mut hasher);
    Ok(hasher.finish())
}

/// Lists the files of known formats under `folder`, sorted by name and without hidden files. The first list
/// has the possible inputs, and the second has ridgelight's own outputs.
fn files_under(folder: &Path) -> Result<[Vec<PathBuf>; 2]> {
    let is_visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let mut files = Vec::new();
    for entry in
        WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_visible)
    {
        let entry = match entry {
            // A broken link is an error only if it is named like an elevation file.
            Err(error)
                if error.path().is_some_and(|path| !path.exists() && FileFormat::of(path).is_none()) =>
            {
                continue;
            }
            entry => entry.map_err(|error| {
                Error::read(error.path().unwrap_or(folder), "it cannot be listed or followed")
            })?,
        };
        if entry.file_type().is_file() && FileFormat::of(entry.path()).is_some() {
            files.push(entry.into_path());
        }
    }
    Ok(<(Vec<_>, Vec<_>)>::into(files.into_iter().partition(|file| !formats::is_own_output(file))))
}

/// Reads the rasters in a folder. Downloads come with previews, masks and notes, so only the kind of file
/// with the highest `FileFormat::confidence` that holds terrain is read. Files that are left out get a
/// notice.
fn read_folder(folder: &Path, import: &Import) -> Result<Vec<Raster>> {
    let [files, outputs] = files_under(folder)?;
    if files.iter().all(|file| FileFormat::confidence(file) < FileFormat::MAX_CONFIDENCE)
        && let Some(tiles) = web_tiles::read(&files, import)?
    {
        return Ok(tiles);
    }
    let (mut rasters, mut left_out) = (Vec::new(), Vec::new());
    for confidence in (0..=FileFormat::MAX_CONFIDENCE).rev() {
        let has_better = !rasters.is_empty();
        for file in files.iter().filter(|file| FileFormat::confidence(file) == confidence) {
            checkpoint()?;
            let read = if has_better || is_auxiliary(file.strip_prefix(folder).unwrap_or(file)) {
                Err(Fault::NoTerrain(
                    "its name is not that of elevation; name it as an input to read it".to_owned(),
                ))
            } else {
                formats::read(file, import)
            };
            match read {
                Ok(found) => rasters.extend(found),
                Err(Fault::NoTerrain(why)) => left_out.push((file.clone(), why)),
                Err(fault) => return Err(fault.of(file)),
            }
        }
    }
    if rasters.iter().any(|raster| raster.sample_type != SampleType::U8) {
        let pictures = rasters.extract_if(.., |raster| raster.sample_type == SampleType::U8);
        left_out.splice(
            0..0,
            pictures.map(|raster| (raster.path, "it has 8 bits, as a hillshade or a mask does".to_owned())),
        );
    }

    left_out.extend(outputs.into_iter().map(|path| (path, formats::OWN_OUTPUT_NOTICE.to_owned())));

    let describe = |(path, why): &(PathBuf, String)| {
        format!("{} is left out, as {why}", path.file_name().unwrap_or_default().display())
    };
    let Some(first) = rasters.first_mut() else {
        let detail = left_out.first().map(|file| format!(": {}", describe(file))).unwrap_or_default();
        return Err(Error::read(folder, format!("the folder holds no elevation file{detail}")));
    };
    first.notices.extend(
        left_out.iter().take(MAX_NAMED_IN_NOTICES).map(|file| format!("beside it, {}", describe(file))),
    );
    first
        .notices
        .extend((left_out.len() > MAX_NAMED_IN_NOTICES).then(|| {
            format!("beside it, {} more files are left out", left_out.len() - MAX_NAMED_IN_NOTICES)
        }));
    Ok(rasters)
}

/// Whether a path names an auxiliary file: a mask or a count that comes with Copernicus, ASTER and ALOS
/// tiles, or a product that is derived from heights.
fn is_auxiliary(path: &Path) -> bool {
    const ENDINGS: [&str; 16] = [
        "edm",
        "flm",
        "hem",
        "wbm",
        "acm",
        "num",
        "msk",
        "stk",
        "ql",
        "mask",
        "hillshade",
        "slope",
        "aspect",
        "readme",
        "license",
        "licence",
    ];
    let stem = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_in = |name: &str| path.iter().any(|folder| folder.eq_ignore_ascii_case(name));
    is_in("auxfiles")
        || is_in("preview")
        || stem.rsplit(['_', '-', '.']).next().is_some_and(|ending| ENDINGS.contains(&ending))
}

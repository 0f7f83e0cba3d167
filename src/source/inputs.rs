//! Finds the elevation files among what the user named.

use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;
use xxhash_rust::xxh3::Xxh3;

use super::formats::{self, FileFormat, sidecar, web_tiles};
use super::piece::Piece;
use super::raster::{Fault, Raster};
use super::{Import, SampleType};
use crate::{Error, Result};

/// Files left out of a folder that are told by name.
const MOST_TOLD: usize = 3;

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
    let mut pieces = Vec::<Piece>::with_capacity(rasters.len());
    for raster in rasters {
        let mut piece = Piece::new(raster, import)?;
        // A CRS can be large, and its clones share most of it.
        let last = pieces.last().and_then(|last| last.crs.as_ref());
        if let Some((own, last)) =
            piece.crs.as_mut().zip(last).filter(|(own, last)| own.definition == last.definition)
        {
            own.clone_from(last);
        }
        pieces.push(piece);
    }
    Ok(pieces)
}

/// Every file that the heights may depend on, sidecars included.
pub(crate) fn files_read(inputs: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for input in inputs {
        if input.is_dir() {
            let [own, _] = files_under(input)?;
            files.extend(
                own.iter().find_map(|file| web_tiles::address(file).and(web_tiles::tms_marker(file))),
            );
            files.extend(own);
        } else {
            files.push(input.clone());
        }
    }
    let sidecars: Vec<_> = files.iter().flat_map(|file| sidecar::all(file)).collect();
    Ok([files, sidecars].concat())
}

/// Those that a folder gives as a terrain or as web tiles, or would if they were sound.
pub(super) fn files_used_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let [mut files, _] = files_under(folder)?;
    let surest = files.iter().filter(|file| !is_companion(file)).map(|file| FileFormat::sureness(file)).max();
    files.retain(|file| Some(FileFormat::sureness(file)) >= surest);
    let all = WalkDir::new(folder)
        .follow_links(true)
        .max_depth(3)
        .into_iter()
        .flatten()
        .map(walkdir::DirEntry::into_path);
    Ok(files.into_iter().chain(all.filter(|file| web_tiles::address(file).is_some())).collect())
}

/// A number that changes whenever a file does.
pub(crate) fn fingerprint(path: &Path) -> Result<u64> {
    let (failed, mut hasher) = (|error| Error::read(path, error), Xxh3::new());
    let (real, metadata) = (path.canonicalize().map_err(failed)?, path.metadata().map_err(failed)?);
    // Unlike the time of modification, copying and unzipping cannot set this back.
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

/// The files of known formats in the order of their names, and apart from them this program's own results. Hidden
/// ones are left out.
fn files_under(folder: &Path) -> Result<[Vec<PathBuf>; 2]> {
    let is_shown = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let mut files = Vec::new();
    for entry in
        WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_shown)
    {
        let entry = match entry {
            // A link to nothing matters only if it is named as elevation.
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

/// Downloads come with previews, masks and notes, so only the surest kind of file that holds a
/// terrain is taken. What is left out is told.
fn in_folder(folder: &Path, import: &Import) -> Result<Vec<Raster>> {
    let [files, results] = files_under(folder)?;
    if files.iter().all(|file| FileFormat::sureness(file) < FileFormat::SUREST)
        && let Some(tiles) = web_tiles::read(&files, import)?
    {
        return Ok(tiles);
    }
    let (mut rasters, mut left_out) = (Vec::new(), Vec::new());
    for sureness in (0..=FileFormat::SUREST).rev() {
        let has_surer = !rasters.is_empty();
        for file in files.iter().filter(|file| FileFormat::sureness(file) == sureness) {
            let read = if has_surer || is_companion(file.strip_prefix(folder).unwrap_or(file)) {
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

    left_out.extend(results.into_iter().map(|path| (path, formats::OWN_OUTPUT.to_owned())));

    let tell = |(path, why): &(PathBuf, String)| {
        format!("{} is left out, as {why}", path.file_name().unwrap_or_default().display())
    };
    let Some(first) = rasters.first_mut() else {
        let detail = left_out.first().map(|file| format!(": {}", tell(file))).unwrap_or_default();
        return Err(Error::read(folder, format!("the folder holds no elevation file{detail}")));
    };
    first.notices.extend(left_out.iter().take(MOST_TOLD).map(|file| format!("beside it, {}", tell(file))));
    first.notices.extend(
        (left_out.len() > MOST_TOLD)
            .then(|| format!("beside it, {} more files are left out", left_out.len() - MOST_TOLD)),
    );
    Ok(rasters)
}

/// Whether a path is that of the masks and counts that Copernicus, ASTER and ALOS tiles come with,
/// or of what people derive from heights.
fn is_companion(path: &Path) -> bool {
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

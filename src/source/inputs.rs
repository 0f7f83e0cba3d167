//! Finds the terrain among the files, folders, archives and URLs that the user named, and reads its headers.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::formats::archives::{self, Named};
use super::formats::{self, FileFormat, web_tiles};
use super::listing::{files_under, is_auxiliary};
use super::raster::{Fault, Outcome, Raster};
use super::{Import, SampleType, earth, tile_template};
use crate::monitor::checkpoint;
use crate::storage::{InputFile, InputStore, TileServer};
use crate::{Error, Result};

/// How many of the files that are left out of a folder get a notice by name.
const MAX_NAMED_IN_NOTICES: usize = 3;

/// What some inputs hold.
#[derive(Default)]
pub(super) struct Found {
    pub rasters: Vec<Raster>,
    pub point_clouds: Vec<InputFile>,
    /// The files and archives that those are in.
    pub used: HashSet<PathBuf>,
    /// The notices that are about no single raster.
    pub notices: Vec<String>,
    has_web_tiles: bool,
}

/// A file's name, and why it is not read.
type LeftOut = (PathBuf, String);

impl Found {
    pub fn in_inputs(inputs: &[PathBuf], storage: &Arc<InputStore>, import: &Import) -> Result<Self> {
        let mut found = Self::default();
        for input in inputs {
            checkpoint()?;
            if earth::is_earth(input) {
                let (rasters, notices) = earth::read(storage, import)?;
                found.rasters.extend(rasters);
                found.notices.extend(notices);
            } else if let Some(server) = TileServer::of(input) {
                found.rasters.extend(tile_template::read(&server, storage, import)?);
                found.has_web_tiles = true;
            } else if input.is_dir() {
                found.add_folder(input, storage, import)?;
            } else {
                let file = storage.file(input);
                found.add_named(&file, import).map_err(|fault| file.unreadable(fault.of(&file.path)))?;
            }
        }
        let Some(first) = inputs.first() else {
            return Err(Error::Invalid("there is no input to read".to_owned()));
        };
        match (import.surface, import.zoom) {
            (Some(_), _) if found.point_clouds.is_empty() => {
                Err(Error::read(first, "--surface is for LAS and LAZ point clouds, and it is not one"))
            }
            (_, Some(_)) if !found.has_web_tiles => {
                Err(Error::read(first, "--zoom is for web tiles, and it has none"))
            }
            _ => Ok(found),
        }
    }

    fn add_named(&mut self, file: &InputFile, import: &Import) -> Outcome<()> {
        // A GeoTIFF's overviews are not needed, and the other formats that can be read in parts are read so
        // only for a crop.
        if file.url().is_some() {
            match archives::format_of(file)? {
                Some(FileFormat::GeoTiff | FileFormat::Las) => {}
                Some(FileFormat::NetCdf | FileFormat::Zip | FileFormat::Bil) if import.crop.is_some() => {}
                _ => file.prefetch().map_err(Fault::Other)?,
            }
        }
        match archives::resolve(file)? {
            Named::File(file) => self.add_file(&file, import),
            Named::Archive(files) => {
                self.add_likeliest(&file.path, files, Vec::new(), import).map_err(Fault::Other)
            }
        }
    }

    fn add_file(&mut self, file: &InputFile, import: &Import) -> Outcome<()> {
        match archives::format_of(file)? {
            Some(FileFormat::Las) => self.point_clouds.push(file.clone()),
            _ => self.rasters.push(formats::read(file, import)?),
        }
        self.used.insert(file.outermost().path.clone());
        Ok(())
    }

    fn add_folder(&mut self, folder: &Path, storage: &Arc<InputStore>, import: &Import) -> Result<()> {
        let ([paths, outputs], mut files) = (files_under(folder)?, Vec::new());
        let mut left_out: Vec<_> =
            outputs.into_iter().map(|path| (path, formats::OWN_OUTPUT_NOTICE.to_owned())).collect();
        for file in paths.iter().map(|path| storage.file(path)) {
            if !FileFormat::of(&file.path).is_some_and(FileFormat::is_archive) {
                files.push(file);
                continue;
            }
            match archives::contents(file.clone()) {
                Ok(inside) if inside.iter().any(may_be_terrain) => files.extend(inside),
                Ok(_) => left_out.push((file.path, "it holds no elevation file".to_owned())),
                Err(Fault::NoTerrain(why)) => left_out.push((file.path, why)),
                Err(fault) => return Err(fault.of(&file.path)),
            }
        }
        self.add_likeliest(folder, files, left_out, import)
    }

    /// Adds the terrain among the `files` of a folder or an archive. Downloads come with previews, masks and
    /// notes, so only the kind of file with the highest `FileFormat::confidence` that holds terrain is read.
    /// The others get a notice, as do the files that are `passed_over` already.
    fn add_likeliest(
        &mut self,
        place: &Path,
        mut files: Vec<InputFile>,
        passed_over: Vec<LeftOut>,
        import: &Import,
    ) -> Result<()> {
        let only_file = if let [only] = &files[..] { Some(only.clone()) } else { None };
        files.retain(may_be_terrain);
        let confidence_of = |file: &InputFile| match FileFormat::of(&file.name()) {
            Some(FileFormat::Las) if import.surface.is_some() => FileFormat::MAX_CONFIDENCE + 1,
            _ => FileFormat::confidence(&file.name()),
        };
        if files.iter().all(|file| confidence_of(file) < FileFormat::MAX_CONFIDENCE)
            && let Some(tiles) = web_tiles::read(&files, import)?
        {
            self.rasters.extend(tiles);
            self.used.extend(files.iter().map(|file| file.outermost().path.clone()));
            self.has_web_tiles = true;
            return Ok(());
        }
        // An archive that the user named and that holds one file stands for that file, whatever its name.
        if let Some(only) = only_file.filter(|_| !place.is_dir()) {
            return self.add_file(&only, import).map_err(|fault| fault.of(&only.path));
        }

        let (mut found, mut left_out) = (Self::default(), Vec::new());
        for confidence in (0..=FileFormat::MAX_CONFIDENCE + 1).rev() {
            let may_beat_8_bits = confidence >= FileFormat::LIKELY;
            let has_better = found.has_wide_samples() || (!found.rasters.is_empty() && !may_beat_8_bits);
            for file in files.iter().filter(|file| confidence_of(file) == confidence) {
                checkpoint()?;
                let inner = file.path.strip_prefix(place).unwrap_or(&file.path).with_file_name(file.name());
                let added = match () {
                    () if is_auxiliary(&inner) || (has_better && !may_beat_8_bits) => Err(Fault::NoTerrain(
                        "its name is not that of elevation; name it as an input to read it".to_owned(),
                    )),
                    () if has_better => Err(Fault::NoTerrain(
                        "files of another format are read; name it as an input to read it".to_owned(),
                    )),
                    () => found.add_file(file, import),
                };
                match added {
                    Ok(()) => {}
                    Err(Fault::NoTerrain(why)) => left_out.push((file.path.clone(), why)),
                    Err(fault) => return Err(fault.of(&file.path)),
                }
            }
        }
        if found.has_wide_samples() {
            let pictures = found.rasters.extract_if(.., |raster| raster.sample_type == SampleType::U8);
            left_out.splice(
                0..0,
                pictures
                    .map(|raster| (raster.path, "it has 8 bits, as a hillshade or a mask does".to_owned())),
            );
        }
        left_out.extend(passed_over);
        self.merge(place, found, &left_out)
    }

    fn has_wide_samples(&self) -> bool {
        !self.point_clouds.is_empty()
            || self.rasters.iter().any(|raster| raster.sample_type != SampleType::U8)
    }

    /// Adds what was `found` in a folder or an archive, with notices about what was `left_out`.
    fn merge(&mut self, place: &Path, mut found: Self, left_out: &[LeftOut]) -> Result<()> {
        let describe = |(path, why): &LeftOut| {
            format!("{} is left out, as {why}", path.file_name().unwrap_or_default().display())
        };
        if found.rasters.is_empty() && found.point_clouds.is_empty() {
            let detail = left_out.first().map(|file| format!(": {}", describe(file))).unwrap_or_default();
            let kind = if place.is_dir() { "folder" } else { "archive" };
            return Err(Error::read(place, format!("the {kind} holds no elevation file{detail}")));
        }
        let more = left_out.len().saturating_sub(MAX_NAMED_IN_NOTICES);
        let named = left_out.iter().take(MAX_NAMED_IN_NOTICES).map(describe);
        let notices = named.chain((more > 0).then(|| format!("{more} more files are left out")));
        match found.rasters.first_mut() {
            Some(first) => first.notices.extend(notices.map(|notice| format!("beside it, {notice}"))),
            None => self.notices.extend(notices),
        }
        self.rasters.extend(found.rasters);
        self.point_clouds.extend(found.point_clouds);
        self.used.extend(found.used);
        Ok(())
    }
}

fn may_be_terrain(file: &InputFile) -> bool {
    FileFormat::of(&file.name()).is_some()
}

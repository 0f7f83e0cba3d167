//! Opens one or more elevation files as a finite `Source`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::dataset::Dataset;
use super::inputs::Found;
use super::listing::{files_read, fingerprint, is_remote};
use super::mosaic::Mosaic;
use super::raster::{Raster, Scratch};
use super::reader::HeightReader;
use super::voids::{VoidFiller, VoidRule};
use super::{HeightArray, Import, Layout, Region, Source, Window, formats};
use crate::monitor::Stages;
use crate::storage::{InputStore, file_on_disk};
use crate::{Error, Result, lock};

pub(crate) struct Files {
    reader: Mutex<Box<dyn HeightReader>>,
    /// The fingerprint of each file that heights come from, taken before the file was first read.
    fingerprints: Vec<(PathBuf, u64)>,
}

impl Files {
    /// Opens `inputs`. Downloading, gridding points and filling voids each report as one of the `stages`.
    pub fn open(
        inputs: &[PathBuf],
        import: &Import,
        storage: &Arc<InputStore>,
        stages: &mut Stages<'_>,
    ) -> Result<Self> {
        import.validate()?;
        let scratch = Scratch { folder: storage.scratch.clone(), budget: import.budget()? };
        let fingerprinted = |path: PathBuf| fingerprint(&path).map(|state| (path, state));
        let mut fingerprints: Vec<_> =
            files_read(inputs)?.into_iter().map(fingerprinted).collect::<Result<_>>()?;
        let find = || Found::in_inputs(inputs, storage, import);
        let found = match inputs.iter().any(|input| is_remote(input)) {
            true => storage.downloads.with_progress(&mut stages.next(0.5), find)?,
            false => find()?,
        };
        // A folder may also hold files that change all the time, such as logs.
        let on_disk = found.used.iter().map(|path| file_on_disk(path).to_owned());
        let used: HashSet<_> =
            on_disk.flat_map(|path| [formats::files_behind(&path), vec![path]].concat()).collect();
        fingerprints.retain(|(path, _)| used.contains(path));

        let mut datasets = datasets_of(found.rasters, import)?;
        if !found.point_clouds.is_empty() {
            #[cfg(not(feature = "las"))]
            let gridded = Err(Error::read(
                &found.point_clouds[0].path,
                "this ridgelight was built without the feature `las`",
            ));
            #[cfg(feature = "las")]
            let gridded = super::points::grid(&found.point_clouds, import, &scratch, stages);
            // The cells have their size already.
            datasets.extend(datasets_of(gridded?, &Import { cell_size: None, ..import.clone() })?);
        }
        let mosaic = Mosaic::new(datasets, found.notices, import, &scratch)?;
        let ranges = mosaic.remote_ranges()?;
        if !ranges.is_empty() {
            storage
                .downloads
                .with_progress(&mut stages.next(0.7), || storage.downloads.prefetch(&inputs[0], &ranges))?;
        }
        Ok(Self { fingerprints, ..Self::of_mosaic(mosaic, import, &scratch, stages)? })
    }

    /// As `open`, for an array in place of files. `folder` takes any temporary files.
    pub fn of_array(
        array: &HeightArray,
        import: &Import,
        folder: &Path,
        stages: &mut Stages<'_>,
    ) -> Result<Self> {
        let picks_values = import.band.is_some()
            || import.variable.is_some()
            || import.zoom.is_some()
            || import.surface.is_some();
        let decodes_values = import.encoding.is_some()
            || import.raw_size.is_some()
            || import.raw_type.is_some()
            || import.big_endian;
        if picks_values || decodes_values {
            let flags = "--band, --variable, --encoding, --zoom, --surface and those of raw files";
            return Err(Error::Invalid(format!(
                "an array has its values already, so it takes none of {flags}"
            )));
        }
        let scratch = Scratch { folder: folder.to_owned(), budget: import.budget()? };
        let mosaic =
            Mosaic::new(datasets_of(vec![array.to_raster(import)], import)?, Vec::new(), import, &scratch)?;
        Self::of_mosaic(mosaic, import, &scratch, stages)
    }

    fn of_mosaic(
        mosaic: Mosaic,
        import: &Import,
        scratch: &Scratch,
        stages: &mut Stages<'_>,
    ) -> Result<Self> {
        let mut reader: Box<dyn HeightReader> = Box::new(mosaic);
        if import.fill_voids {
            let rule = VoidRule::for_holes(reader.grid());
            reader = Box::new(VoidFiller::new(reader, rule, scratch, &mut stages.next(0.5))?);
        }
        Ok(Self { reader: Mutex::new(reader), fingerprints: Vec::new() })
    }

    /// Fails if any file has changed since it was opened. Call this after reading, to be sure that all
    /// heights came from one version of the files.
    pub fn check_unchanged(&self) -> Result<()> {
        match self.fingerprints.iter().find(|(path, state)| fingerprint(path).ok() != Some(*state)) {
            Some((path, _)) => {
                Err(Error::read(path, "it changed while it was read; try again once it is whole"))
            }
            None => Ok(()),
        }
    }

    /// Returns the only windows that may have data.
    pub fn occupied(&self) -> Vec<Window> {
        lock(&self.reader).occupied()
    }
}

/// Asks the servers for their versions of the files that any VRTs among `inputs` would be read from. The
/// `storage` remembers them.
pub(crate) fn look_up_vrt_sources(
    inputs: &[PathBuf],
    import: &Import,
    storage: &Arc<InputStore>,
) -> Result<()> {
    let reaches_server = |input: &PathBuf| {
        storage.file(input).extension() == "vrt" && (import.follow_urls || is_remote(input))
    };
    if !inputs.iter().any(reaches_server) {
        return Ok(());
    }
    import.validate()?;
    let scratch = Scratch { folder: storage.scratch.clone(), budget: import.budget()? };
    let datasets = datasets_of(Found::in_inputs(inputs, storage, import)?.rasters, import)?;
    Mosaic::new(datasets, Vec::new(), import, &scratch)?.remote_ranges().map(drop)
}

fn datasets_of(rasters: Vec<Raster>, import: &Import) -> Result<Vec<Dataset>> {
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

impl Source for Files {
    fn layout(&self) -> Result<Layout> {
        Ok(Layout::of(lock(&self.reader).grid().clone()))
    }

    fn read(&self, region: &Region) -> Result<Vec<f32>> {
        let window = Window::new(region.rect.first.as_usizevec2(), region.rect.end.as_usizevec2());
        Ok(lock(&self.reader).read(&window)?.unwrap_or_default())
    }

    fn notices(&self) -> Vec<String> {
        lock(&self.reader).notices()
    }
}

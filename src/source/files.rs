//! Opens one or more elevation files as a finite `Source`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::dataset::Dataset;
use super::formats::sidecar;
use super::mosaic::Mosaic;
use super::raster::Scratch;
use super::reader::HeightReader;
use super::voids::VoidFiller;
use super::{Import, Layout, Region, Source, Window, files_read, fingerprint, inputs};
use crate::monitor::Progress;
use crate::{Error, Result, lock};

pub(crate) struct Files {
    reader: Mutex<Box<dyn HeightReader>>,
    /// The fingerprint of each file that heights come from, taken before the file was first read.
    fingerprints: Vec<(PathBuf, u64)>,
}

impl Files {
    /// Opens `inputs`. Formats that cannot be read in windows are spooled to the folder `scratch`.
    /// `on_progress` reports the progress of void filling.
    pub fn open(
        inputs: &[PathBuf],
        import: &Import,
        scratch: &Path,
        on_progress: Progress<'_>,
    ) -> Result<Self> {
        import.validate()?;
        let scratch = Scratch { folder: scratch.to_owned(), budget: import.budget()? };
        let fingerprinted = |path: PathBuf| fingerprint(&path).map(|state| (path, state));
        let mut fingerprints: Vec<_> =
            files_read(inputs)?.into_iter().map(fingerprinted).collect::<Result<_>>()?;
        let datasets = inputs::datasets(inputs, import)?;
        // Keep the fingerprints of the files in use. A dataset inside an archive has the archive as its
        // parent.
        let files_of = |dataset: &Dataset| {
            Vec::from_iter(
                sidecar::all(&dataset.path).chain(dataset.path.ancestors().take(2).map(PathBuf::from)),
            )
        };
        let used: HashSet<_> = datasets.iter().flat_map(files_of).collect();
        fingerprints.retain(|(path, _)| used.contains(path));

        let mosaic = Mosaic::new(datasets, import, &scratch)?;
        let reader: Box<dyn HeightReader> = if import.fill_voids {
            Box::new(VoidFiller::new(mosaic, &scratch, on_progress)?)
        } else {
            Box::new(mosaic)
        };
        Ok(Self { reader: Mutex::new(reader), fingerprints })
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

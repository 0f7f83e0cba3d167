//! Elevation files as one finite source.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::formats::sidecar;
use super::mosaic::Mosaic;
use super::piece::Piece;
use super::spool::Scratch;
use super::voids::Filled;
use super::{Import, Layout, Region, Source, Window, files_read, fingerprint, inputs};
use crate::geo::Grid;
use crate::{Error, Result, lock};

pub(crate) struct Files {
    reader: Mutex<Box<dyn Reader>>,
    /// Of each file that heights come from, before it was first read.
    fingerprints: Vec<(PathBuf, u64)>,
}

pub(super) trait Reader: Send {
    fn grid(&self) -> &Grid;

    /// The only parts that may have data. They may overlap.
    fn occupied(&self) -> Vec<Window>;

    /// The samples of a window within the grid, row after row, or `None` where there plainly are none.
    /// Windows are asked for from the first row to the last, and may overlap.
    fn read(&mut self, window: &Window) -> Result<Option<Vec<f32>>>;

    /// What had to be assumed. Some of it is known only once all has been read.
    fn notices(&self) -> Vec<String>;
}

impl Files {
    /// Formats that cannot be read in windows are spooled in `scratch`. `on_progress` hears of the filling of voids.
    pub fn open(
        inputs: &[PathBuf],
        import: &Import,
        scratch: &Path,
        on_progress: &mut dyn FnMut(f64),
    ) -> Result<Self> {
        import.validate()?;
        let scratch = Scratch { folder: scratch.to_owned(), budget: import.budget()? };
        let fingerprinted = |path: PathBuf| fingerprint(&path).map(|state| (path, state));
        let mut fingerprints: Vec<_> =
            files_read(inputs)?.into_iter().map(fingerprinted).collect::<Result<_>>()?;
        let pieces = inputs::pieces(inputs, import)?;
        // A piece's parent is a file if it is an archive.
        let files_of = |piece: &Piece| {
            Vec::from_iter(sidecar::all(&piece.path).chain(piece.path.ancestors().take(2).map(PathBuf::from)))
        };
        let used: HashSet<_> = pieces.iter().flat_map(files_of).collect();
        fingerprints.retain(|(path, _)| used.contains(path));

        let mosaic = Mosaic::new(pieces, import, &scratch)?;
        let reader: Box<dyn Reader> = if import.fill_voids {
            Box::new(Filled::new(mosaic, &scratch, on_progress)?)
        } else {
            Box::new(mosaic)
        };
        Ok(Self { reader: Mutex::new(reader), fingerprints })
    }

    /// What was read is of one state of the files only if this passes afterwards.
    pub fn check_unchanged(&self) -> Result<()> {
        match self.fingerprints.iter().find(|(path, state)| fingerprint(path).ok() != Some(*state)) {
            Some((path, _)) => {
                Err(Error::read(path, "it changed while it was read; try again once it is whole"))
            }
            None => Ok(()),
        }
    }

    /// The only parts that may have data.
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

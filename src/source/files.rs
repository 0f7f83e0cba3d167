//! Elevation files as one finite source.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::mosaic::Mosaic;
use super::spool::Scratch;
use super::voids::Filled;
use super::{Import, Layout, Region, Source, Window, inputs};
use crate::geo::Grid;
use crate::{Result, lock};

pub(crate) struct Files(Mutex<Box<dyn Reader>>);

pub(super) trait Reader: Send {
    fn grid(&self) -> &Grid;

    /// The samples of a window within the grid, row after row, or `None` where there plainly are none.
    /// Windows are asked for from the first row to the last, and may overlap.
    fn read(&mut self, window: &Window) -> Result<Option<Vec<f32>>>;

    /// What had to be assumed. Some of it is known only once all has been read.
    fn notices(&self) -> Vec<String>;
}

impl Files {
    /// Formats that cannot be read in windows are spooled in `scratch`.
    pub fn open(inputs: &[PathBuf], import: &Import, scratch: &Path) -> Result<Self> {
        import.validate()?;
        let scratch = Scratch { folder: scratch.to_owned(), budget: import.budget()? };
        let mosaic = Mosaic::new(inputs::pieces(inputs, import)?, import, &scratch)?;
        Ok(Self(Mutex::new(if import.fill_voids {
            Box::new(Filled::new(mosaic, &scratch)?)
        } else {
            Box::new(mosaic)
        })))
    }
}

impl Source for Files {
    fn layout(&self) -> Result<Layout> {
        Ok(Layout::of(lock(&self.0).grid().clone()))
    }

    fn read(&self, region: &Region) -> Result<Vec<f32>> {
        let window = Window::new(region.rect.first.as_usizevec2(), region.rect.end.as_usizevec2());
        Ok(lock(&self.0).read(&window)?.unwrap_or_default())
    }

    fn notices(&self) -> Vec<String> {
        lock(&self.0).notices()
    }
}

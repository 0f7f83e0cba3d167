//! The public face of a pyramid: opening, building and caching one, and asking it about the ground.

mod cache;
mod info;
mod ray;
mod surface;

use std::fmt;
use std::fs::File;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use cache::{Cache, Cached};
pub use info::Info;
pub use ray::Hit;
pub use surface::Surface;

use crate::pyramid::{MAGIC, Pyramid};
use crate::source::{self, Memory};
use crate::{Error, Import, Position, Result};

const NO_DATA: &str = "every sample is no-data";
/// Of a pyramid that is still being written.
const DRAFT_PREFIX: &str = ".ridgelight-";

/// A height field, tiled and ready to trace. Tiles are read as they are needed, and clones share them.
#[derive(Clone)]
pub struct Terrain {
    pub(crate) pyramid: Arc<Pyramid>,
    /// About this opening, where the pyramid's own are about its sources.
    notices: Vec<String>,
}

impl Terrain {
    /// Opens a pyramid, or imports an elevation file or a folder of them as it describes itself.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::import(&[path], &Import::default(), |_| {})
    }

    /// Opens a pyramid, or imports files and folders as one terrain into a temporary one. A
    /// [`Cache`] keeps it for next time instead. `on_progress` hears the share done, from 0 to 1.
    pub fn import(
        inputs: &[impl AsRef<Path>],
        import: &Import,
        mut on_progress: impl FnMut(f64),
    ) -> Result<Self> {
        let inputs = paths(inputs);
        if let Some(path) = given_pyramid(&inputs, import)? {
            return open_pyramid(path).map(Self::new);
        }
        let folder = std::env::temp_dir();
        let file = tempfile::tempfile_in(&folder).map_err(|error| Error::write(&folder, error))?;
        build_into(&inputs, import, &folder, &folder, file, &mut on_progress).map(Self::new)
    }

    /// Imports files and folders into a pyramid at `output`, which appears whole or not at all.
    pub fn build(
        inputs: &[impl AsRef<Path>],
        import: &Import,
        output: impl AsRef<Path>,
        mut on_progress: impl FnMut(f64),
    ) -> Result<Self> {
        let inputs = paths(inputs);
        if let Some(path) = given_pyramid(&inputs, import)? {
            return Err(Error::read(path, "it is a pyramid already, and can be copied as it is"));
        }
        build_at(&inputs, import, output.as_ref(), &mut on_progress).map(Self::new)
    }

    /// The built-in sample: 30 km of ridges around Jacksboro, Tennessee.
    pub fn sample() -> Result<Self> {
        let bytes = include_bytes!("../../pyramids/jacksboro.pyramid").to_vec();
        Pyramid::open(Path::new("the built-in sample"), Box::new(Cursor::new(bytes))).map(Self::new)
    }

    /// Flat-earth terrain from rows of `columns` heights, `cell_m` apart, with NaN for no data.
    /// The first row is the northern one, and the south-west sample is at 0,0.
    pub fn from_heights(heights_m: &[f32], columns: u32, cell_m: f64) -> Result<Self> {
        let mut source = Memory::new(heights_m, columns, cell_m)?;
        let pyramid =
            Pyramid::build(&mut source, Path::new("memory"), Box::new(Cursor::new(Vec::new())), &mut |_| {})?;
        pyramid.map(Self::new).ok_or_else(|| Error::Invalid(NO_DATA.to_owned()))
    }

    fn new(pyramid: Pyramid) -> Self {
        Self { pyramid: Arc::new(pyramid), notices: Vec::new() }
    }

    /// What had to be assumed, a line each, for showing to the files' owner.
    pub fn notices(&self) -> impl Iterator<Item = &str> {
        self.pyramid.notices().iter().chain(&self.notices).map(String::as_str)
    }

    /// What the terrain is and where.
    pub fn info(&self) -> Info {
        Info::of(&self.pyramid)
    }

    /// For asking heights, normals and rays with no GPU. Keep one for each thread.
    pub fn surface(&self) -> Surface {
        Surface::new(self.pyramid.clone())
    }

    /// If `position` is outside the terrain, a line that gives its extent and what may have been meant.
    pub fn explain_outside(&self, position: Position) -> Option<String> {
        self.pyramid.grid().explain_outside(position)
    }
}

impl fmt::Debug for Terrain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Terrain").field(&self.info()).finish()
    }
}

fn paths(inputs: &[impl AsRef<Path>]) -> Vec<PathBuf> {
    inputs.iter().map(|input| input.as_ref().to_owned()).collect()
}

/// The input, if it is a pyramid by its name or by its first bytes.
fn given_pyramid<'a>(inputs: &'a [PathBuf], import: &Import) -> Result<Option<&'a Path>> {
    let is_pyramid = |path: &&PathBuf| {
        let mut magic = [0; MAGIC.len()];
        let is_named_so = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("pyramid"));
        path.is_file()
            && (is_named_so
                || (File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
                    && magic == MAGIC))
    };
    match inputs.iter().find(is_pyramid) {
        Some(path) if inputs.len() > 1 => {
            Err(Error::read(path, "a pyramid cannot be part of a mosaic; name its sources"))
        }
        Some(path) if *import != Import::default() => Err(Error::read(
            path,
            "it is a pyramid, and how its sources are read was settled when it was built",
        )),
        path => Ok(path.map(PathBuf::as_path)),
    }
}

fn open_pyramid(path: &Path) -> Result<Pyramid> {
    Pyramid::open(path, Box::new(File::open(path).map_err(|error| Error::read(path, error))?))
}

fn build_into(
    inputs: &[PathBuf],
    import: &Import,
    scratch: &Path,
    name: &Path,
    file: File,
    on_progress: &mut dyn FnMut(f64),
) -> Result<Pyramid> {
    on_progress(0.0);
    let mut source = source::open(inputs, import, scratch)?;
    Pyramid::build(source.as_mut(), name, Box::new(file), on_progress)?
        .ok_or_else(|| Error::read(&inputs[0], NO_DATA))
}

fn build_at(
    inputs: &[PathBuf],
    import: &Import,
    output: &Path,
    on_progress: &mut dyn FnMut(f64),
) -> Result<Pyramid> {
    let folder = output.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let failed = |error| Error::write(output, error);
    cache::remove_abandoned_drafts(folder);
    // Made as any new file is, so that it gets the usual permissions and not a temporary file's.
    let draft = tempfile::Builder::new()
        .prefix(DRAFT_PREFIX)
        .suffix(".part")
        .make_in(folder, |path| File::create_new(path))
        .map_err(failed)?;
    // The lock tells others that the draft is alive. Where there are no locks, they leave it alone too.
    let _ = draft.as_file().try_lock();
    let pyramid = build_into(
        inputs,
        import,
        folder,
        output,
        draft.as_file().try_clone().map_err(failed)?,
        on_progress,
    )?;
    draft.as_file().sync_all().map_err(failed)?;
    let _ = draft.persist(output).map_err(|error| failed(error.error))?.unlock();
    Ok(pyramid)
}

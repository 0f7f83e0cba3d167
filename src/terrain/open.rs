//! The constructors of `Terrain`: from elevation files, a pyramid file, a slice or a program's own source.

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::samples::{JACKSBORO, open_sample, sample_name};
use super::worldwide::Worldwide;
use super::{Provenance, Terrain};
use crate::budget::Budget;
use crate::monitor::{Progress, Stages, begin_call, reporter, unless_cancelled};
use crate::pyramid::{MAGIC, Medium, Pyramid};
use crate::source::{EndlessInput, Files, HeightArray, MemorySource, whole_rows};
use crate::storage::{Downloads, InputStore};
use crate::{Draft, Error, Import, Layout, Outputs, Result, Source};

const NO_DATA: &str = "every sample is no-data";
const ENDLESS: &str = "it is endless, so no pyramid holds it; it is read as it is looked at";

impl Terrain {
    /// Opens a pyramid or an endless terrain, or imports an elevation file or a folder of them with the
    /// default settings. Endless terrain is `fractal:SEED`, a .toml file, or files named as in
    /// `tile_{x}_{y}.png`. `sample:rainier` and `sample:jacksboro` are built in. A URL is downloaded, and so
    /// is the ground around the place of `earth:45.976N,7.658E`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::import(&[path], &Import::default(), |_| {})
    }

    /// Like [`open`](Self::open), for any number of files and folders. They are joined into one terrain in a
    /// temporary pyramid; use a [`Cache`](crate::Cache) to keep it for the next run. `on_progress` receives
    /// the share done, from 0 to 1.
    pub fn import(
        inputs: &[impl AsRef<Path>],
        import: &Import,
        mut on_progress: impl FnMut(f64),
    ) -> Result<Self> {
        let inputs = owned_paths(inputs);
        match Worldwide::among(&inputs, import, &[])? {
            Some(worldwide) => {
                worldwide.open(&mut |inputs, import| Self::import_as_given(inputs, import, &mut on_progress))
            }
            None => Self::import_as_given(&inputs, import, &mut on_progress),
        }
    }

    pub(super) fn import_as_given(
        inputs: &[PathBuf],
        import: &Import,
        on_progress: &mut dyn FnMut(f64),
    ) -> Result<Self> {
        let mut on_progress = reporter(on_progress);
        if let Some(input) = EndlessInput::among(inputs)? {
            let (source, terrain_file) = input.open(import)?;
            let layout = source.layout()?;
            return Self { terrain_file, ..Self::new(Pyramid::endless(source, layout)) }
                .opened_from(inputs, import);
        }
        if let Some(path) = pyramid_among(inputs, import)? {
            let file = sample_name(path).is_none().then(|| path.to_owned());
            return Self { file, ..Self::new(open_pyramid(path)?) }.opened_from(inputs, import);
        }
        let ((folder, file), storage) = (temporary_file()?, InputStore::temporary(import.download_rules()));
        Self::new(build_files(inputs, import, &storage, &folder, file, &mut on_progress)?)
            .opened_from(inputs, import)
    }

    /// Imports files and folders into a pyramid file at `output`, which is written atomically.
    pub fn build(
        inputs: &[impl AsRef<Path>],
        import: &Import,
        output: impl AsRef<Path>,
        on_progress: impl FnMut(f64),
    ) -> Result<Self> {
        let (inputs, output, mut on_progress) = (owned_paths(inputs), output.as_ref(), reporter(on_progress));
        if let Some(input) = EndlessInput::among(&inputs)? {
            return Err(Error::read(input.path, ENDLESS));
        }
        if let Some(path) = pyramid_among(&inputs, import)? {
            return Err(Error::read(path, "it is a pyramid already, and can be copied as it is"));
        }
        let import = &match Worldwide::among(&inputs, import, &[])? {
            Some(worldwide) => worldwide.import,
            None => import.clone(),
        };
        let build = |folder: &Path, file| {
            let storage = InputStore::new(folder, Downloads::new(None, import.download_rules()));
            build_files(&inputs, import, &storage, output, file, &mut on_progress)
        };
        Self::new(build_atomically(output, &inputs, build)?).opened_from(&inputs, import)
    }

    /// Opens the built-in sample: 30 km of ridges around Jacksboro, Tennessee.
    pub fn sample() -> Result<Self> {
        Pyramid::open(Path::new("the built-in sample"), Box::new(Cursor::new(JACKSBORO.to_vec())))
            .map(Self::new)
    }

    /// Makes terrain with no CRS from rows of `columns` heights that are `cell_m` apart, with NaN for no
    /// data. The first row is the northern one, and the south-west sample is at 0,0.
    pub fn from_heights(heights_m: &[f32], columns: u32, cell_m: f64) -> Result<Self> {
        let rows = whole_rows(heights_m.len(), columns, "heights")?;
        Self::from_heights_with_layout(heights_m, &Layout::finite(columns, rows, cell_m)?)
    }

    /// Makes terrain from one height for each sample of a finite `layout`, which may have a CRS. The heights
    /// are in row-major order from the north-west, with NaN for no data. They are copied into a pyramid in
    /// memory.
    ///
    /// ```
    /// use ridgelight::{Layout, Terrain};
    ///
    /// let layout = Layout::finite(3, 2, 30.0)?.with_origin([400e3, 5_100e3])?.with_crs("EPSG:32632")?;
    /// let terrain = Terrain::from_heights_with_layout(&[900.0; 6], &layout)?;
    /// assert_eq!(terrain.info().bounds, [400e3, 5_100e3, 400_060.0, 5_100_030.0]);
    /// # Ok::<(), ridgelight::Error>(())
    /// ```
    pub fn from_heights_with_layout(heights_m: &[f32], layout: &Layout) -> Result<Self> {
        let (source, medium) = (MemorySource::new(heights_m, layout)?, Cursor::new(Vec::new()));
        build_source(&source, Budget::DEFAULT, Path::new("memory"), medium, &mut reporter(|_| {}))
            .map(Self::new)
    }

    /// Makes terrain from a source of your own. A finite source is read now, into a temporary pyramid.
    pub fn from_source(source: impl Source + 'static) -> Result<Self> {
        Self::of_source(source, Budget::DEFAULT)
    }

    /// Like [`from_source`](Self::from_source), with a memory budget in bytes. It bounds the build, and then
    /// stays the terrain's budget, as if by [`set_memory`](Self::set_memory).
    pub fn from_source_with_memory(source: impl Source + 'static, bytes: u64) -> Result<Self> {
        let budget = Budget::new(bytes)?;
        Self::of_source(source, budget).inspect(|terrain| terrain.pager.set_budget(budget))
    }

    fn of_source(source: impl Source + 'static, build_budget: Budget) -> Result<Self> {
        begin_call()?;
        let layout = source.layout()?;
        if layout.grid.is_endless() {
            return Ok(Self::new(Pyramid::endless(Arc::new(source), layout)));
        }
        build_temporary(&source, build_budget).map(Self::new)
    }

    /// Like [`build`](Self::build), for a finite source of your own.
    pub fn build_from(
        source: &dyn Source,
        output: impl AsRef<Path>,
        on_progress: impl FnMut(f64),
    ) -> Result<Self> {
        if source.layout()?.grid.is_endless() {
            return Err(Error::Invalid(format!("the source cannot be built: {ENDLESS}")));
        }
        let output = output.as_ref();
        build_atomically(output, &[], |_, file| {
            build_source(source, Budget::DEFAULT, output, file, &mut reporter(on_progress))
        })
        .map(Self::new)
    }

    /// Records what the terrain was opened from, and applies the settings that are not stored in a pyramid:
    /// the planet's radius and the memory budget.
    pub(crate) fn opened_from(mut self, inputs: &[PathBuf], import: &Import) -> Result<Self> {
        if let Some(radius_m) = import.planet_radius_m {
            import.validate()?;
            let pyramid = Arc::get_mut(&mut self.pager).and_then(|pager| Arc::get_mut(&mut pager.pyramid));
            pyramid.expect("nothing shares a terrain that is being opened").set_planet_radius(radius_m);
            let grid = self.pyramid().grid();
            if !grid.may_be_on_earth()
                && grid.crs().is_some_and(|crs| crs.is_of_earth() && crs.is_geographic())
            {
                self.notices.push(format!(
                    "its degrees are measured on the earth, as its CRS says; --crs '+proj=longlat +R={radius_m}' changes that"
                ));
            }
        }
        import.memory.map(|bytes| self.set_memory(bytes)).transpose()?;
        Ok(Self {
            provenance: Arc::new(Provenance {
                inputs: inputs.to_vec(),
                import: import.clone(),
                scenery: None,
            }),
            ..self
        })
    }
}

pub(super) fn owned_paths(inputs: &[impl AsRef<Path>]) -> Vec<PathBuf> {
    inputs.iter().map(|input| input.as_ref().to_owned()).collect()
}

/// Returns the input's path if it is a pyramid file, judging by its extension or its first bytes. Fails if a
/// pyramid comes with other inputs, or with settings that would change its heights.
pub(super) fn pyramid_among<'a>(inputs: &'a [PathBuf], import: &Import) -> Result<Option<&'a Path>> {
    let is_pyramid = |path: &&PathBuf| {
        let mut magic = [0; MAGIC.len()];
        let has_extension =
            path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("pyramid"));
        sample_name(path).is_some()
            || path.is_file()
                && (has_extension
                    || (File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
                        && magic == MAGIC))
    };
    match inputs.iter().find(is_pyramid) {
        Some(path) if inputs.len() > 1 => {
            Err(Error::read(path, "a pyramid cannot be part of a mosaic; name its sources"))
        }
        Some(path) if !import.believes_files() => Err(Error::read(
            path,
            "it is a pyramid, and how its sources are read was settled when it was built",
        )),
        path => Ok(path.map(PathBuf::as_path)),
    }
}

pub(super) fn open_pyramid(path: &Path) -> Result<Pyramid> {
    if let Some(name) = sample_name(path) {
        return open_sample(path, name);
    }
    Pyramid::open(path, Box::new(File::open(path).map_err(|error| Error::read(path, error))?))
}

/// Returns the temporary folder, and a file in it that is deleted when it is closed.
fn temporary_file() -> Result<(PathBuf, File)> {
    let folder = std::env::temp_dir();
    let file = tempfile::tempfile_in(&folder).map_err(|error| Error::write(&folder, error))?;
    Ok((folder, file))
}

/// Builds the pyramid of a finite source into `medium`, which messages call `name`.
fn build_source(
    source: &dyn Source,
    budget: Budget,
    name: &Path,
    medium: impl Medium + 'static,
    on_progress: Progress<'_>,
) -> Result<Pyramid> {
    Pyramid::build(source, None, budget, name, Box::new(medium), on_progress)?
        .ok_or_else(|| Error::Invalid(NO_DATA.to_owned()))
}

/// Builds the pyramid of elevation files into `file`, which messages call `name`.
pub(super) fn build_files(
    inputs: &[PathBuf],
    import: &Import,
    storage: &Arc<InputStore>,
    name: &Path,
    file: File,
    on_progress: Progress<'_>,
) -> Result<Pyramid> {
    let open = |stages: &mut Stages<'_>| Files::open(inputs, import, storage, stages);
    build_imported(open, import, name, file, on_progress)?.ok_or_else(|| Error::read(&inputs[0], NO_DATA))
}

/// Imports an array into a pyramid file at `output`, which is written atomically.
pub(crate) fn build_array(array: &HeightArray, import: &Import, output: &Path) -> Result<()> {
    let build = |folder: &Path, file| {
        let open = |stages: &mut Stages<'_>| Files::of_array(array, import, folder, stages);
        build_imported(open, import, output, file, &mut reporter(|_| {}))?
            .ok_or_else(|| Error::read(HeightArray::NAME.as_ref(), NO_DATA))
    };
    build_atomically(output, &[], build).map(drop)
}

/// Returns `None` if what `open` gives has no data.
fn build_imported(
    open: impl FnOnce(&mut Stages<'_>) -> Result<Files>,
    import: &Import,
    name: &Path,
    file: File,
    on_progress: Progress<'_>,
) -> Result<Option<Pyramid>> {
    on_progress(0.0)?;
    let mut stages = Stages::new(on_progress);
    let files = unless_cancelled(open(&mut stages))?;
    let (occupied, budget) = (Some(files.occupied()), import.budget()?);
    let built = unless_cancelled(Pyramid::build(
        &files,
        occupied,
        budget,
        name,
        Box::new(file),
        &mut stages.next(1.0),
    ));
    files.check_unchanged().and(built)
}

/// Writes a pyramid to `output` atomically, unless that would replace one of `inputs`. `build` is given the
/// output's folder and the draft file to fill.
pub(super) fn build_atomically(
    output: &Path,
    inputs: &[PathBuf],
    build: impl FnOnce(&Path, File) -> Result<Pyramid>,
) -> Result<Pyramid> {
    let (draft, failed) =
        (Outputs::new(inputs).claim(output)?.empty_draft()?, |error| Error::write(output, error));
    let pyramid = build(draft.folder(), draft.file().try_clone().map_err(failed)?)?;
    draft.file().sync_all().map_err(failed)?;
    Draft::publish([draft]).map(|()| pyramid)
}

/// Builds the pyramid of a finite source in a temporary file.
pub(super) fn build_temporary(source: &dyn Source, budget: Budget) -> Result<Pyramid> {
    let (folder, file) = temporary_file()?;
    build_source(source, budget, &folder, file, &mut reporter(|_| {}))
}

//! Checks output paths, so that a run never overwrites a file that it reads.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Seek};
use std::path::{Path, PathBuf};

use super::formats::{self, FileFormat, sidecar};
use super::{EndlessInput, listing};
use crate::draft::{Draft, DraftFolder, folder_of, real_path, remove_abandoned};
use crate::storage::{InputFile, file_on_disk};
use crate::{Error, Result};

/// The extensions of GDAL's statistics, overviews and mask. They are removed when their file is replaced,
/// because GDAL would apply them to the new file.
const DERIVED_EXTENSIONS: [&str; 3] = ["aux.xml", "ovr", "msk"];

/// The set of files that one run writes. No output may replace a file that the run reads, and each is written
/// atomically.
///
/// ```
/// use std::io::Write;
///
/// use ridgelight::{Draft, Outputs};
///
/// let folder = tempfile::tempdir()?;
/// let [input, result] = ["huts.csv", "heights.csv"].map(|name| folder.path().join(name));
/// std::fs::write(&input, "x,y")?;
///
/// let mut outputs = Outputs::new([&input]);
/// assert!(outputs.claim(&input).is_err());
/// let draft = outputs.claim(&result)?.draft(|file| writeln!(file, "height"))?;
/// assert!(!result.exists());
/// Draft::publish([draft])?;
/// assert!(result.exists());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Default)]
pub struct Outputs {
    inputs: Vec<PathBuf>,
    /// The canonical paths of the inputs that were named directly, and of their sidecars.
    direct_inputs: HashSet<PathBuf>,
    /// The canonical paths of the outputs.
    claimed: HashSet<PathBuf>,
    /// The paths at which a new file would be taken for an input's world file, and so would move that input.
    world_files: HashSet<PathBuf>,
    /// The files that are read by way of folders, patterns and terrain files. They are listed only once an
    /// output would replace an existing file.
    indirect_inputs: Option<HashSet<PathBuf>>,
    cleaned_folders: HashSet<PathBuf>,
}

/// An output path that [`Outputs::claim`] has checked.
#[derive(Debug)]
pub struct Output {
    path: PathBuf,
    outdated: Vec<PathBuf>,
}

/// A new folder of outputs. It is filled under a hidden name, and then renamed.
#[derive(Debug)]
pub struct OutputFolder {
    name: PathBuf,
    real: PathBuf,
    draft: DraftFolder,
}

impl Outputs {
    /// `inputs` is everything that the run reads: files, folders, and any other name of a terrain.
    pub fn new(inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let mut outputs = Self::default();
        inputs.into_iter().for_each(|input| outputs.protect(input));
        outputs
    }

    /// Adds an input. Outputs that were claimed earlier may still replace it.
    pub fn protect(&mut self, input: impl AsRef<Path>) {
        let input = input.as_ref().to_owned();
        self.direct_inputs.extend(
            sidecar::all(&input)
                .chain([file_on_disk(&input).to_owned()])
                .filter_map(|path| path.canonicalize().ok()),
        );
        let world_files =
            sidecar::world_extensions(&input).into_iter().map(|name| input.with_extension(name));
        self.world_files
            .extend(world_files.filter(|_| input.is_file()).filter_map(|path| real_path(&path).ok()));
        self.inputs.push(input);
        self.indirect_inputs = None;
    }

    /// Checks that `path` may be written, and reserves it. Call this before any long work, to fail early.
    pub fn claim(&mut self, path: impl AsRef<Path>) -> Result<Output> {
        let path = path.as_ref();
        let real = self.claim_real(path)?;
        if let Ok(existing) = real.metadata() {
            let refuse = |cause| Err(Error::write(path, cause));
            if !existing.is_file() {
                return refuse("it is not an ordinary file");
            } else if existing.permissions().readonly() {
                return refuse("it is read-only");
            } else if !formats::is_own_output(&InputFile::at(&real)) {
                if self.is_indirect_input(&real) {
                    return refuse("it is part of the input");
                }
                // This catches `-o tiles/*.tif`, where the shell makes the first tile the output.
                if self.direct_inputs.iter().any(|input| formats::are_tiles_of_one_set(input, &real)) {
                    return refuse(
                        "it looks like a tile of the terrain beside it; remove it first if it is none",
                    );
                }
            }
        }
        Draft::new(path)?;
        let derived = DERIVED_EXTENSIONS
            .iter()
            .flat_map(|extension| [path, &real].map(|own| own.with_added_extension(extension)));
        let derived = derived.chain(own_world_file(path));
        let is_free =
            |file: &PathBuf| !file.canonicalize().is_ok_and(|real| self.direct_inputs.contains(&real));
        Ok(Output { path: path.to_owned(), outdated: derived.filter(is_free).collect() })
    }

    /// Reserves a folder of outputs, which must be new or empty. Otherwise files from an earlier run would be
    /// mixed with the new ones, and unrelated files would be lost.
    pub fn claim_folder(&mut self, path: impl AsRef<Path>) -> Result<OutputFolder> {
        let (name, failed) = (path.as_ref().to_owned(), |error| Error::write(path.as_ref(), error));
        let real = self.claim_real(&name)?;
        if real.exists() && real.read_dir().map_err(failed)?.next().is_some() {
            return Err(Error::write(&name, "it is not empty"));
        }
        Ok(OutputFolder { draft: DraftFolder::new(&name)?, name, real })
    }

    fn claim_real(&mut self, path: &Path) -> Result<PathBuf> {
        let real = real_path(path).map_err(|error| Error::write(path, error))?;
        if self.direct_inputs.contains(&real) || !self.claimed.insert(real.clone()) {
            return Err(Error::write(path, "it is also the input or another output"));
        }
        if self.world_files.contains(&real) {
            return Err(Error::write(
                path,
                "it would be taken for an input's world file: choose another name",
            ));
        }
        if self.cleaned_folders.insert(folder_of(&real).to_owned()) {
            remove_abandoned(folder_of(&real));
        }
        Ok(real)
    }

    fn is_indirect_input(&mut self, real: &Path) -> bool {
        // An input that cannot be listed will fail the run before anything is written.
        let files_of = |input: &PathBuf| match EndlessInput::among(std::slice::from_ref(input)) {
            Ok(Some(endless)) => endless.files().unwrap_or_default(),
            _ if input.is_dir() => listing::files_used_in(input).unwrap_or_default(),
            _ if FileFormat::of(input).is_some() => vec![input.clone()],
            _ => Vec::new(),
        };
        let list = || {
            let files = self.inputs.iter().flat_map(files_of);
            let with_sidecars = files.flat_map(|file| formats::files_behind(&file).into_iter().chain([file]));
            with_sidecars.filter_map(|file| file.canonicalize().ok()).collect()
        };
        self.indirect_inputs.get_or_insert_with(list).contains(real)
    }
}

impl Output {
    /// Writes the whole file as a [`Draft`], by calling `write`.
    pub fn draft(&self, write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>) -> Result<Draft> {
        self.empty_draft()?.written(write)
    }

    /// Like [`Output::draft`], for a file that takes long to make. The file has no name until it is complete,
    /// so nothing is left behind however the program ends. An [`Error::Output`] from `write` is given this
    /// file's name.
    pub fn draft_slowly<T>(
        &self,
        write: impl FnOnce(&mut BufWriter<&File>) -> Result<T>,
    ) -> Result<(Draft, T)> {
        let failed = |error| Error::write(&self.path, error);
        let unnamed =
            real_path(&self.path).and_then(|real| tempfile::tempfile_in(folder_of(&real))).map_err(failed)?;
        let mut writer = BufWriter::new(&unnamed);
        let result = write(&mut writer).map_err(|error| with_name(error, &self.path))?;
        writer.rewind().map_err(failed)?;
        Ok((self.draft(|file| io::copy(&mut &unnamed, file).map(drop))?, result))
    }

    pub(crate) fn empty_draft(&self) -> Result<Draft> {
        let mut draft = Draft::new(&self.path)?;
        draft.outdated = self.outdated.clone();
        Ok(draft)
    }
}

impl OutputFolder {
    /// Calls `fill` with an empty folder, and then renames that folder to the claimed path. An
    /// [`Error::Output`] from `fill` is given the claimed name.
    pub fn fill<T>(self, fill: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
        let result = fill(&self.draft.path).map_err(|error| with_name(error, &self.name))?;
        let emptied = self.real.metadata().map_or(Ok(()), |replaced| {
            let _ = fs::set_permissions(&self.draft.path, replaced.permissions());
            fs::remove_dir(&self.real)
        });
        emptied
            .and_then(|()| fs::rename(&self.draft.path, &self.real))
            .map_err(|error| Error::write(&self.name, error))?;
        Ok(result)
    }
}

/// Returns the world file of a picture that is about to be replaced, unless another picture may share that
/// world file.
fn own_world_file(picture: &Path) -> Option<PathBuf> {
    let extension = sidecar::world_extensions(picture).into_iter().next()?;
    let sharing = match extension.as_str() {
        "pgw" => 1,
        "jgw" => ["jpg", "jpeg"].iter().filter(|other| picture.with_extension(other).exists()).count(),
        _ => 0,
    };
    (sharing == 1 && picture.exists()).then(|| picture.with_extension(extension))
}

fn with_name(error: Error, path: &Path) -> Error {
    if let Error::Output(error) = error { Error::write(path, error) } else { error }
}

//! Knows which files a run reads, and gives out the paths that it may write.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Seek};
use std::path::{Path, PathBuf};

use super::formats::{self, sidecar};
use super::{EndlessInput, inputs};
use crate::draft::{Draft, folder_of, real_path, remove_abandoned};
use crate::{Error, Result};

/// GDAL's statistics, overviews and mask, which it would take for those of the new file.
const DERIVED: [&str; 3] = ["aux.xml", "ovr", "msk"];

/// The files that one run writes. None takes the place of a file that the run reads, and each appears whole or not at all.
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
    /// These are real paths: of the inputs that are files and their sidecars, and of the outputs.
    named: HashSet<PathBuf>,
    claimed: HashSet<PathBuf>,
    /// Where a new world file would be taken for an input's, and so move it.
    world_files: HashSet<PathBuf>,
    /// What is read by way of folders, patterns and terrain files. It is listed only once something is to be replaced.
    found: Option<HashSet<PathBuf>>,
    tidied_folders: HashSet<PathBuf>,
}

/// A path that may be written.
#[derive(Debug)]
pub struct Output {
    path: PathBuf,
    outdated: Vec<PathBuf>,
}

/// A new folder of outputs, which is filled beside the place that it is to take.
#[derive(Debug)]
pub struct OutputFolder {
    name: PathBuf,
    real: PathBuf,
    draft: PathBuf,
    /// It is dropped last, and tells other runs that this one lives.
    _lock: Draft,
}

impl Outputs {
    /// `inputs` are all that the run reads: files, folders, and whatever else names a terrain.
    pub fn new(inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let mut outputs = Self::default();
        inputs.into_iter().for_each(|input| outputs.protect(input));
        outputs
    }

    /// Adds an input. Outputs that are claimed already may still replace it.
    pub fn protect(&mut self, input: impl AsRef<Path>) {
        let input = input.as_ref().to_owned();
        self.named
            .extend(sidecar::all(&input).chain([input.clone()]).filter_map(|path| path.canonicalize().ok()));
        let world_files =
            sidecar::world_extensions(&input).into_iter().map(|name| input.with_extension(name));
        self.world_files
            .extend(world_files.filter(|_| input.is_file()).filter_map(|path| real_path(&path).ok()));
        self.inputs.push(input);
        self.found = None;
    }

    /// Checks `path`, which is best done before any long work.
    pub fn claim(&mut self, path: impl AsRef<Path>) -> Result<Output> {
        let path = path.as_ref();
        let real = self.claim_real(path)?;
        if let Ok(existing) = real.metadata() {
            let refuse = |cause| Err(Error::write(path, cause));
            if !existing.is_file() {
                return refuse("it is not an ordinary file");
            } else if existing.permissions().readonly() {
                return refuse("it is read-only");
            } else if !formats::is_own_output(&real) {
                if self.is_found_in_inputs(&real) {
                    return refuse("it is part of the input");
                }
                // As after `-o tiles/*.tif`.
                if self.named.iter().any(|input| formats::are_tiles_of_one_set(input, &real)) {
                    return refuse(
                        "it looks like a tile of the terrain beside it; remove it first if it is none",
                    );
                }
            }
        }
        Draft::new(path)?;
        let derived =
            DERIVED.iter().flat_map(|extension| [path, &real].map(|own| own.with_added_extension(extension)));
        let derived = derived.chain(own_world_file(path));
        let is_free = |file: &PathBuf| !file.canonicalize().is_ok_and(|real| self.named.contains(&real));
        Ok(Output { path: path.to_owned(), outdated: derived.filter(is_free).collect() })
    }

    /// It must be new or empty. Files from an earlier run would be mixed up with the new, and others' would be lost.
    pub fn claim_folder(&mut self, path: impl AsRef<Path>) -> Result<OutputFolder> {
        let (name, failed) = (path.as_ref().to_owned(), |error| Error::write(path.as_ref(), error));
        let real = self.claim_real(&name)?;
        if real.exists() && real.read_dir().map_err(failed)?.next().is_some() {
            return Err(Error::write(&name, "it is not empty"));
        }
        let lock = Draft::new(&name)?;
        fs::create_dir(lock.companion()).map_err(failed)?;
        Ok(OutputFolder { draft: lock.companion(), _lock: lock, name, real })
    }

    fn claim_real(&mut self, path: &Path) -> Result<PathBuf> {
        let real = real_path(path).map_err(|error| Error::write(path, error))?;
        if self.named.contains(&real) || !self.claimed.insert(real.clone()) {
            return Err(Error::write(path, "it is also the input or another output"));
        }
        if self.world_files.contains(&real) {
            return Err(Error::write(
                path,
                "it would be taken for an input's world file: choose another name",
            ));
        }
        if self.tidied_folders.insert(folder_of(&real).to_owned()) {
            remove_abandoned(folder_of(&real));
        }
        Ok(real)
    }

    fn is_found_in_inputs(&mut self, real: &Path) -> bool {
        // An input that cannot be listed will fail the run before anything is written.
        let files_of = |input: &PathBuf| match EndlessInput::among(std::slice::from_ref(input)) {
            Ok(Some(endless)) => endless.files().unwrap_or_default(),
            _ if input.is_dir() => inputs::files_used_in(input).unwrap_or_default(),
            _ => Vec::new(),
        };
        let list = || {
            let files = self.inputs.iter().flat_map(files_of);
            let with_sidecars =
                files.flat_map(|file| Vec::from_iter(sidecar::all(&file)).into_iter().chain([file]));
            with_sidecars.filter_map(|file| file.canonicalize().ok()).collect()
        };
        self.found.get_or_insert_with(list).contains(real)
    }
}

impl Output {
    /// Writes all that it is to hold.
    pub fn draft(&self, write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>) -> Result<Draft> {
        self.empty_draft()?.written(write)
    }

    /// For a file that takes long to make. Until it is whole it has no name, so nothing is left of it
    /// however the program ends. An [`Error::Output`] gets this file's name.
    pub fn draft_slowly<T>(
        &self,
        write: impl FnOnce(&mut BufWriter<&File>) -> Result<T>,
    ) -> Result<(Draft, T)> {
        let failed = |error| Error::write(&self.path, error);
        let nameless =
            real_path(&self.path).and_then(|real| tempfile::tempfile_in(folder_of(&real))).map_err(failed)?;
        let mut writer = BufWriter::new(&nameless);
        let made = write(&mut writer).map_err(|error| with_name(error, &self.path))?;
        writer.rewind().map_err(failed)?;
        Ok((self.draft(|file| io::copy(&mut &nameless, file).map(drop))?, made))
    }

    pub(crate) fn empty_draft(&self) -> Result<Draft> {
        let mut draft = Draft::new(&self.path)?;
        draft.outdated = self.outdated.clone();
        Ok(draft)
    }
}

impl OutputFolder {
    /// Gives `fill` an empty folder, which then takes the place. An [`Error::Output`] gets this folder's name.
    pub fn fill<T>(self, fill: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
        let made = fill(&self.draft).map_err(|error| with_name(error, &self.name))?;
        let emptied = self.real.metadata().map_or(Ok(()), |replaced| {
            let _ = fs::set_permissions(&self.draft, replaced.permissions());
            fs::remove_dir(&self.real)
        });
        emptied
            .and_then(|()| fs::rename(&self.draft, &self.real))
            .map_err(|error| Error::write(&self.name, error))?;
        Ok(made)
    }
}

impl Drop for OutputFolder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.draft);
    }
}

/// The world file of a picture that is to be replaced, unless another picture may share it.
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

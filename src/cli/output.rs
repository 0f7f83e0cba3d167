//! Output files, which appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

/// A path that was found writable.
pub struct Output {
    /// As the user typed it.
    name: PathBuf,
    /// With links followed, so that the file is replaced and not a link to it.
    real: PathBuf,
}

/// A complete file, beside the place that it is to take.
pub struct Draft<'a> {
    output: &'a Output,
    file: NamedTempFile,
}

impl Output {
    /// The real paths that no output may take.
    pub fn inputs(paths: &[PathBuf]) -> Vec<PathBuf> {
        paths.iter().filter_map(|path| path.canonicalize().ok()).collect()
    }

    pub fn real_path(&self) -> &Path {
        &self.real
    }

    /// Checks `path` before any long work. `taken` are the real paths of the input and of the
    /// other outputs, and this one joins them.
    pub fn claim(path: &Path, taken: &mut Vec<PathBuf>) -> Result<Self> {
        let mut claim = || {
            let output = Self { name: path.to_owned(), real: real_path(path)? };
            ensure!(!taken.contains(&output.real), "it is also the input or another output");
            if let Ok(existing) = fs::metadata(&output.real) {
                ensure!(existing.is_file(), "it is not an ordinary file");
                ensure!(!existing.permissions().readonly(), "it is read-only");
            }
            output.create_draft()?;
            taken.push(output.real.clone());
            Ok(output)
        };
        claim().with_context(|| cannot_write(path))
    }

    pub fn draft(&self, write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>) -> Result<Draft<'_>> {
        let draft = || -> io::Result<_> {
            let file = self.create_draft()?;
            let mut writer = BufWriter::new(file.as_file());
            write(&mut writer)?;
            writer.flush()?;
            drop(writer);
            Ok(Draft { output: self, file })
        };
        draft().with_context(|| cannot_write(&self.name))
    }

    /// For a file that takes long to make. Until it is whole it has no name, so nothing is left of it
    /// however the program ends.
    pub fn draft_slowly<T>(
        &self,
        write: impl FnOnce(&mut BufWriter<&File>) -> ridgelight::Result<T>,
    ) -> Result<(Draft<'_>, T)> {
        let failed = |error| anyhow::Error::from(error).context(cannot_write(&self.name));
        let nameless = tempfile::tempfile_in(folder_of(&self.real)).map_err(failed)?;
        let mut writer = BufWriter::new(&nameless);
        let made = match write(&mut writer) {
            Err(ridgelight::Error::Output(error)) => return Err(failed(error)),
            made => made?,
        };
        writer.rewind().map_err(failed)?;
        Ok((self.draft(|file| io::copy(&mut &nameless, file).map(drop))?, made))
    }

    fn create_draft(&self) -> io::Result<NamedTempFile> {
        // Made as any new file is, so that it gets the usual permissions and not a temporary file's.
        tempfile::Builder::new()
            .prefix(".ridgelight-")
            .make_in(folder_of(&self.real), |path| File::create_new(path))
    }
}

impl Draft<'_> {
    pub fn publish(self) -> Result<()> {
        let Output { name, real } = self.output;
        self.file.persist(real).map(drop).map_err(|error| error.error).with_context(|| cannot_write(name))
    }
}

/// A folder of outputs, which is filled beside the place that it is to take.
pub struct Folder {
    name: PathBuf,
    real: PathBuf,
    draft: tempfile::TempDir,
}

impl Folder {
    /// Files from an earlier run would be mixed up with the new, and others' would be lost.
    pub fn claim(path: &Path) -> Result<Self> {
        let claim = || {
            let real = real_path(path)?;
            ensure!(!real.exists() || real.read_dir()?.next().is_none(), "it is not empty");
            let draft = tempfile::Builder::new().prefix(".ridgelight-").tempdir_in(folder_of(&real))?;
            Ok(Self { name: path.to_owned(), real, draft })
        };
        claim().with_context(|| cannot_write(path))
    }

    pub fn draft_path(&self) -> &Path {
        self.draft.path()
    }

    /// Puts its name to a failure to write in it.
    pub fn explain(&self, error: ridgelight::Error) -> anyhow::Error {
        match error {
            ridgelight::Error::Output(error) => anyhow::Error::from(error).context(cannot_write(&self.name)),
            other => other.into(),
        }
    }

    pub fn publish(self) -> Result<()> {
        let emptied = if self.real.exists() { fs::remove_dir(&self.real) } else { Ok(()) };
        emptied
            .and_then(|()| fs::rename(self.draft.path(), &self.real))
            .with_context(|| cannot_write(&self.name))
    }
}

/// Claims a path that must end in one of `extensions`, since `what` is of that format.
pub fn claim_as(path: &Path, what: &str, extensions: &[&str], taken: &mut Vec<PathBuf>) -> Result<Output> {
    let wrong = format!("{} is {what}, so it must end in .{}", path.display(), extensions.join(" or ."));
    ensure!(has_extension(path, extensions), super::Usage(wrong));
    Output::claim(path, taken)
}

/// Writes a table to its file, or else to standard output.
pub fn put_text(text: &str, output: Option<&Output>) -> Result<()> {
    match output {
        Some(output) => output.draft(|file| file.write_all(text.as_bytes()))?.publish(),
        None => Ok(io::stdout().write_all(text.as_bytes())?),
    }
}

pub fn has_extension(path: &Path, any_of: &[&str]) -> bool {
    path.extension().is_some_and(|extension| any_of.iter().any(|one| extension.eq_ignore_ascii_case(one)))
}

fn real_path(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize()
        .or_else(|_| Ok(folder_of(path).canonicalize()?.join(path.file_name().unwrap_or_default())))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

//! Finds the files that a pattern such as `tile_{x}_{y}.png` names.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use glam::I64Vec2;
use walkdir::WalkDir;

use crate::{Error, Result};

/// A tile's x or y.
const MOST_NUMBER: i64 = 1 << 40;

pub(in crate::source) struct Pattern {
    /// The deepest folder that holds all the files.
    folder: PathBuf,
    /// The rest of the path: the text before, between and after the two numbers.
    texts: [String; 3],
    is_x_first: bool,
    /// Whether y grows to the south, if the pattern says.
    pub counts_south: Option<bool>,
}

pub(in crate::source) fn is_pattern(path: &Path) -> bool {
    Pattern::new(path).is_some()
}

impl Pattern {
    pub fn new(path: &Path) -> Option<Self> {
        let is_fixed = |folder: &&Path| {
            let text = folder.to_string_lossy().to_ascii_lowercase();
            !text.contains("{x}") && !text.contains("y}")
        };
        let folder = path.ancestors().find(is_fixed)?;
        let rest = slashed(path.strip_prefix(folder).ok()?)?;
        let place = |mark: &str| rest.to_ascii_lowercase().find(mark).map(|at| at..at + mark.len());
        let marks = [("{y}", None), ("{+y}", Some(false)), ("{-y}", Some(true))];
        let (y, counts_south) = marks.into_iter().find_map(|(mark, way)| Some((place(mark)?, way)))?;
        let x = place("{x}")?;
        let is_x_first = x.start < y.start;
        let (first, second) = if is_x_first { (x, y) } else { (y, x) };
        let texts = [&rest[..first.start], &rest[first.end..second.start], &rest[second.end..]];
        Some(Self { folder: folder.to_owned(), texts: texts.map(str::to_owned), is_x_first, counts_south })
    }

    /// The name that the tile at `place`, counted east and north, has or would have.
    pub fn path_at(&self, place: I64Vec2) -> PathBuf {
        let ([before, between, after], x) = (&self.texts, place.x);
        let y = if self.counts_south == Some(true) { -place.y } else { place.y };
        let (first, second) = if self.is_x_first { (x, y) } else { (y, x) };
        self.folder.join(format!("{before}{first}{between}{second}{after}"))
    }

    /// By x and y.
    pub fn files(&self) -> Result<BTreeMap<[i64; 2], PathBuf>> {
        let folder = if self.folder.as_os_str().is_empty() { Path::new(".") } else { &self.folder };
        let (depth, mut files) = (self.texts.concat().split('/').count(), BTreeMap::new());
        for entry in WalkDir::new(folder).min_depth(depth).max_depth(depth).sort_by_file_name() {
            let path =
                entry.map_err(|_| Error::read(folder, "it is not a folder that can be listed"))?.into_path();
            let name = path.strip_prefix(folder).ok().and_then(slashed);
            if let Some(numbers) = name.and_then(|name| self.numbers_in(&name))
                && let Some(other) = files.insert(numbers, path.clone())
            {
                return Err(Error::read(&path, format!("it is the same tile as {}", other.display())));
            }
        }
        Ok(files)
    }

    /// Letter case and leading zeros make no difference.
    fn numbers_in(&self, name: &str) -> Option<[i64; 2]> {
        let (name, [before, between, after]) =
            (name.to_lowercase(), self.texts.each_ref().map(|text| text.to_lowercase()));
        let inner = name.strip_prefix(&before)?.strip_suffix(&after)?;
        let number =
            |text: &str| text.parse().ok().filter(|number| (-MOST_NUMBER..=MOST_NUMBER).contains(number));
        // The text between may be a dash, and so may a number's first character.
        let split =
            |at: usize| Some([number(inner.get(..at)?)?, number(inner[at..].strip_prefix(&between)?)?]);
        let [first, second] = (1..inner.len()).find_map(split)?;
        Some(if self.is_x_first { [first, second] } else { [second, first] })
    }
}

fn slashed(path: &Path) -> Option<String> {
    Some(path.iter().map(|part| part.to_str()).collect::<Option<Vec<_>>>()?.join("/"))
}

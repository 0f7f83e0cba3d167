//! Finds the files that match a pattern of numbered tiles, such as `tile_{x}_{y}.png`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use glam::I64Vec2;
use walkdir::WalkDir;

use crate::{Error, Result};

/// The limit on the magnitude of a tile's x or y.
const MAX_NUMBER: i64 = 1 << 40;

pub(super) struct TilePattern {
    /// The deepest folder that holds all the files.
    folder: PathBuf,
    /// The rest of the path: the text before, between and after the two numbers.
    texts: [String; 3],
    is_x_first: bool,
    /// Whether y grows to the south, if the pattern says.
    pub y_grows_south: Option<bool>,
}

impl TilePattern {
    /// Parses a pattern. Returns `None` if `path` lacks `{x}`, or has none of `{y}`, `{+y}` and `{-y}`.
    pub fn new(path: &Path) -> Option<Self> {
        let is_fixed = |folder: &&Path| {
            let text = folder.to_string_lossy().to_ascii_lowercase();
            !text.contains("{x}") && !text.contains("y}")
        };
        let folder = path.ancestors().find(is_fixed)?;
        let rest = with_forward_slashes(path.strip_prefix(folder).ok()?)?;
        let find = |mark: &str| rest.to_ascii_lowercase().find(mark).map(|at| at..at + mark.len());
        let marks = [("{y}", None), ("{+y}", Some(false)), ("{-y}", Some(true))];
        let (y, y_grows_south) = marks.into_iter().find_map(|(mark, way)| Some((find(mark)?, way)))?;
        let x = find("{x}")?;
        let is_x_first = x.start < y.start;
        let (first, second) = if is_x_first { (x, y) } else { (y, x) };
        let texts = [&rest[..first.start], &rest[first.end..second.start], &rest[second.end..]];
        Some(Self { folder: folder.to_owned(), texts: texts.map(str::to_owned), is_x_first, y_grows_south })
    }

    /// Returns the path that the tile at `index` has or would have. `index` counts east and north.
    pub fn path_at(&self, index: I64Vec2) -> PathBuf {
        let ([before, between, after], x) = (&self.texts, index.x);
        let y = if self.y_grows_south == Some(true) { -index.y } else { index.y };
        let (first, second) = if self.is_x_first { (x, y) } else { (y, x) };
        self.folder.join(format!("{before}{first}{between}{second}{after}"))
    }

    /// Lists the matching files, by the x and y in their names.
    pub fn files(&self) -> Result<BTreeMap<[i64; 2], PathBuf>> {
        let folder = if self.folder.as_os_str().is_empty() { Path::new(".") } else { &self.folder };
        let (depth, mut files) = (self.texts.concat().split('/').count(), BTreeMap::new());
        for entry in WalkDir::new(folder).min_depth(depth).max_depth(depth).sort_by_file_name() {
            let path =
                entry.map_err(|_| Error::read(folder, "it is not a folder that can be listed"))?.into_path();
            let name = path.strip_prefix(folder).ok().and_then(with_forward_slashes);
            if let Some(numbers) = name.and_then(|name| self.numbers_in(&name))
                && let Some(other) = files.insert(numbers, path.clone())
            {
                return Err(Error::read(&path, format!("it is the same tile as {}", other.display())));
            }
        }
        Ok(files)
    }

    /// Parses the x and y in a file's name, ignoring letter case and leading zeros.
    fn numbers_in(&self, name: &str) -> Option<[i64; 2]> {
        let (name, [before, between, after]) =
            (name.to_lowercase(), self.texts.each_ref().map(|text| text.to_lowercase()));
        let inner = name.strip_prefix(&before)?.strip_suffix(&after)?;
        let number =
            |text: &str| text.parse().ok().filter(|number| (-MAX_NUMBER..=MAX_NUMBER).contains(number));
        // The text between the numbers may be a dash, and so may a number's sign, so try every split.
        let split =
            |at: usize| Some([number(inner.get(..at)?)?, number(inner[at..].strip_prefix(&between)?)?]);
        let [first, second] = (1..inner.len()).find_map(split)?;
        Some(if self.is_x_first { [first, second] } else { [second, first] })
    }
}

fn with_forward_slashes(path: &Path) -> Option<String> {
    Some(path.iter().map(|part| part.to_str()).collect::<Option<Vec<_>>>()?.join("/"))
}

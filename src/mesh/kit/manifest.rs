//! Reads a kit's manifest, which names the glTF file of each piece.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use glam::{Mat4, Vec3};
use serde::Deserialize;

use super::import::read_piece;
use super::{Kit, PieceKind};
use crate::text::read_text;
use crate::{Error, Result};

const MANIFEST_NAME: &str = "kit.toml";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    /// The width of a piece, and the height of a cliff, in the models' units.
    size: Option<f32>,
    height: Option<f32>,
    pieces: BTreeMap<String, PieceEntry>,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "a file's name in quotes, or a table of `file`, and any of `turn` and `offset`"
)]
enum PieceEntry {
    File(PathBuf),
    Adjusted(AdjustedEntry),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct AdjustedEntry {
    file: PathBuf,
    /// In degrees, clockwise seen from above.
    #[serde(default)]
    turn: f32,
    /// Added to the model's positions before it is turned.
    #[serde(default)]
    offset: [f32; 3],
}

impl PieceEntry {
    /// The file, and the transform that aligns its model with a cell.
    fn parts(&self) -> (&Path, Mat4) {
        match self {
            Self::File(file) => (file, Mat4::IDENTITY),
            Self::Adjusted(AdjustedEntry { file, turn, offset }) => (
                file,
                Mat4::from_rotation_y(-turn.to_radians()) * Mat4::from_translation(Vec3::from(*offset)),
            ),
        }
    }
}

pub(super) fn read(given: &Path) -> Result<Kit> {
    let path = if given.is_dir() { given.join(MANIFEST_NAME) } else { given.to_owned() };
    let text = read_text(&path, 1, "a kit's manifest")?;
    let Manifest { size, height, pieces: listed } = toml::from_str(&text).map_err(|error| {
        let line =
            text.bytes().take(error.span().unwrap_or_default().start).filter(|&byte| byte == b'\n').count();
        Error::read(&path, format!("line {}: {}", line + 1, error.message()))
    })?;
    let size = size.unwrap_or(1.0);
    let extent = Vec3::new(size, height.unwrap_or(size), size);
    if !(extent.is_finite() && extent.min_element() > 1e-6) {
        return Err(Error::read(&path, "its size and its height must be above 0"));
    }

    let mut entries = [const { None }; PieceKind::ALL.len()];
    for (name, entry) in &listed {
        let is_named = |kind: &PieceKind| name.replace(['_', ' '], "-").eq_ignore_ascii_case(kind.name());
        let Some(kind) = PieceKind::ALL.into_iter().find(is_named) else {
            let known = PieceKind::ALL.map(PieceKind::name).join(", ");
            return Err(Error::read(&path, format!("{name:.40?} is not a piece; the pieces are {known}")));
        };
        if entries[kind as usize].replace(entry).is_some() {
            return Err(Error::read(&path, format!("the piece {} is given twice", kind.name())));
        }
    }
    let is_missing = |kind: &PieceKind| entries[*kind as usize].is_none() && kind.substitute().is_none();
    let missing: Vec<_> = PieceKind::ALL.into_iter().filter(is_missing).map(PieceKind::name).collect();
    if !missing.is_empty() {
        return Err(Error::read(&path, format!("it names no file for these pieces: {}", missing.join(", "))));
    }

    let (mut pieces, mut files, mut simplified) = (Vec::<Vec<_>>::new(), vec![path.clone()], Vec::new());
    for kind in PieceKind::ALL {
        let Some((name, transform)) = entries[kind as usize].map(PieceEntry::parts) else {
            pieces.extend(kind.substitute().map(|other| pieces[other as usize].clone()));
            continue;
        };
        let file = path.with_file_name("").join(name);
        let piece = read_piece(&file, Mat4::from_scale(extent.recip()) * transform).map_err(|cause| {
            Error::read(&file, format!("it is the kit's piece {}, and {cause}", kind.name()))
        })?;
        simplified.extend(piece.is_simplified.then_some(kind.name()));
        pieces.push(piece.parts);
        files.push(file);
    }
    let notice = (!simplified.is_empty()).then(|| {
        let names = simplified.join(", ");
        format!(
            "{}: only triangles and base colours are kept, which leaves out some of: {names}",
            path.display()
        )
    });
    Ok(Kit { pieces: pieces.into(), files, notices: Vec::from_iter(notice) })
}

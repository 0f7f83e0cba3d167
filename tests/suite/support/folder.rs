//! A temporary folder of input files, and checks on what they open as.

use std::io::{Cursor, Write};
use std::path::PathBuf;

use ridgelight::{Import, Position, Result, Terrain};

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// The path of a file in this folder. Any missing parent folders are created.
    pub fn join(&self, name: &str) -> PathBuf {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        std::fs::write(self.join(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.join(name)).unwrap()
    }

    pub fn open(&self, name: &str) -> Result<Terrain> {
        self.import(&[name], |_| {})
    }

    pub fn import(&self, names: &[&str], set: impl FnOnce(&mut Import)) -> Result<Terrain> {
        let mut import = Import::default();
        set(&mut import);
        Terrain::import(&names.iter().map(|name| self.join(name)).collect::<Vec<_>>(), &import, |_| {})
    }

    /// The message that `name` is refused with, which must name it.
    pub fn refusal(&self, name: &str) -> String {
        let message = self.open(name).expect_err(name).to_string();
        assert!(message.contains(name), "{message}");
        message
    }
}

/// The terrain's height at X,Y, or NaN where it has no data.
pub fn height(terrain: &Terrain, x: f64, y: f64) -> f64 {
    terrain.surface().height_m(Position::Xy(x, y)).unwrap().unwrap_or(f64::NAN)
}

#[track_caller]
pub fn assert_height(terrain: &Terrain, x: f64, y: f64, expected_m: f64) {
    let found_m = height(terrain, x, y);
    assert!(
        (found_m - expected_m).abs() < 2e-3 || (found_m.is_nan() && expected_m.is_nan()),
        "{found_m} at {x},{y}, not {expected_m}"
    );
}

pub fn has_notice(terrain: &Terrain, part: &str) -> bool {
    terrain.notices().any(|notice| notice.contains(part))
}

pub fn png_of(columns: u32, color: png::ColorType, depth: png::BitDepth, bytes: &[u8]) -> Vec<u8> {
    let (mut file, row_bytes) = (Vec::new(), columns as usize * color.samples() * depth as usize / 8);
    let mut encoder = png::Encoder::new(&mut file, columns, (bytes.len() / row_bytes) as u32);
    encoder.set_color(color);
    encoder.set_depth(depth);
    encoder.write_header().unwrap().write_image_data(bytes).unwrap();
    file
}

/// `pixel` gives red, green and blue by column and row.
pub fn exr_of<T: exr::prelude::IntoSample>(
    folder: &Folder,
    size: (usize, usize),
    pixel: impl Fn(usize, usize) -> (T, T, T) + Sync,
) -> Vec<u8> {
    exr::prelude::write_rgb_file(folder.join("made.exr"), size.0, size.1, pixel).unwrap();
    std::fs::read(folder.join("made.exr")).unwrap()
}

pub fn zip_of(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// An SRTM tile. `height` takes the column and the row from the north-west.
pub fn hgt_of(side: usize, height: impl Fn(usize, usize) -> i16) -> Vec<u8> {
    (0..side * side).flat_map(|n| height(n % side, n / side).to_be_bytes()).collect()
}

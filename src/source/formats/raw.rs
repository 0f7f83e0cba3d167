//! Reads raw files, which game tools save as samples with no header.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use glam::UVec2;

use crate::source::raster::{Outcome, Raster, ValueReader};
use crate::source::{Import, SampleType, Window};

pub(super) struct RawReader {
    pub file: File,
    pub columns: usize,
    pub sample_type: SampleType,
    pub is_big_endian: bool,
}

impl ValueReader for RawReader {
    fn read(&mut self, window: &Window) -> Outcome<Vec<f32>> {
        let size = self.sample_type.bytes();
        let (mut values, mut bytes) =
            (Vec::with_capacity(window.len()), vec![0; window.columns.len() * size]);
        for row in window.rows.clone() {
            self.file.seek(SeekFrom::Start(((row * self.columns + window.columns.start) * size) as u64))?;
            self.file.read_exact(&mut bytes)?;
            self.sample_type.decode(&bytes, self.is_big_endian, &mut values);
        }
        Ok(values)
    }
}

pub(super) fn read(path: &Path, import: &Import) -> Outcome<Raster> {
    let by_name = if super::extension(path) == "r32" { SampleType::F32 } else { SampleType::U16 };
    let (sample_type, is_big_endian) = (import.raw_type.unwrap_or(by_name), import.big_endian);
    let bytes = std::fs::metadata(path)?.len();
    let side = (bytes / sample_type.bytes() as u64).isqrt() as u32;
    let samples = import.raw_size.map_or(UVec2::splat(side), UVec2::from);
    if u128::from(samples.x) * u128::from(samples.y) * sample_type.bytes() as u128 != u128::from(bytes) {
        let shape =
            import.raw_size.map_or("a square".to_owned(), |(columns, rows)| format!("{columns} x {rows}"));
        return Err(format!("its {bytes} bytes are not {shape} of {sample_type:?} samples; --raw-size and --raw-type say what it is").into());
    }
    let (owned, columns) = (path.to_owned(), samples.x as usize);
    let mut raster = Raster::new(path, samples, sample_type, move |_| {
        Ok(Box::new(RawReader { file: File::open(&owned)?, columns, sample_type, is_big_endian }))
    });
    raster.is_heightmap = true;
    if import.raw_type.is_none() && super::extension(path) == "raw" {
        let order = if is_big_endian { "big" } else { "little" };
        raster.notices.push(format!(
            "it is taken as unsigned 16-bit and {order}-endian; --raw-type and --big-endian change that"
        ));
    }
    Ok(raster)
}

//! Reads raw files, which game tools save as samples with no header.

use glam::UVec2;

use crate::source::raster::{Outcome, Raster, ValueReader};
use crate::source::{Import, SampleType, Window};
use crate::storage::{FileReader, InputFile};

/// Where a band's uncompressed samples lie in a file, in bytes.
#[derive(Clone, Copy)]
pub(super) struct RawLayout {
    pub sample_type: SampleType,
    pub is_big_endian: bool,
    pub start: u64,
    pub row_stride: u64,
    pub sample_stride: usize,
}

impl RawLayout {
    /// The layout of a file that holds one band and nothing else.
    pub fn packed(columns: u32, sample_type: SampleType, is_big_endian: bool) -> Self {
        let sample_stride = sample_type.bytes();
        Self {
            sample_type,
            is_big_endian,
            start: 0,
            row_stride: u64::from(columns) * sample_stride as u64,
            sample_stride,
        }
    }

    pub fn raster(self, file: &InputFile, samples: UVec2) -> Raster {
        let owned = file.clone();
        Raster::new(&file.path, samples, self.sample_type, move |_, _| {
            Ok(Box::new(RawReader { bytes: owned.open()?, layout: self }))
        })
    }
}

struct RawReader {
    bytes: FileReader,
    layout: RawLayout,
}

impl ValueReader for RawReader {
    fn read(&mut self, window: &Window) -> Outcome<Vec<f32>> {
        let RawLayout { sample_type, is_big_endian, start, row_stride, sample_stride } = self.layout;
        let (size, mut values) = (sample_type.bytes(), Vec::with_capacity(window.len()));
        for row in window.rows.clone() {
            let first = start + row as u64 * row_stride + (window.columns.start * sample_stride) as u64;
            let mut bytes = self.bytes.bytes_at(first, (window.columns.len() - 1) * sample_stride + size)?;
            if sample_stride != size {
                bytes = bytes.chunks(sample_stride).flat_map(|samples| &samples[..size]).copied().collect();
            }
            sample_type.decode(&bytes, is_big_endian, &mut values);
        }
        Ok(values)
    }
}

pub(super) fn read(file: &InputFile, import: &Import) -> Outcome<Raster> {
    let by_name = if file.extension() == "r32" { SampleType::F32 } else { SampleType::U16 };
    let (sample_type, is_big_endian) = (import.raw_type.unwrap_or(by_name), import.big_endian);
    let bytes = file.len()?;
    let side = (bytes / sample_type.bytes() as u64).isqrt() as u32;
    let samples = import.raw_size.map_or(UVec2::splat(side), UVec2::from);
    if u128::from(samples.x) * u128::from(samples.y) * sample_type.bytes() as u128 != u128::from(bytes) {
        let shape =
            import.raw_size.map_or("a square".to_owned(), |(columns, rows)| format!("{columns} x {rows}"));
        return Err(format!("its {bytes} bytes are not {shape} of {sample_type:?} samples; --raw-size and --raw-type say what it is").into());
    }
    let mut raster = RawLayout::packed(samples.x, sample_type, is_big_endian).raster(file, samples);
    raster.is_heightmap = true;
    if import.raw_type.is_none() && file.extension() == "raw" {
        let order = if is_big_endian { "big" } else { "little" };
        raster.notices.push(format!(
            "it is taken as unsigned 16-bit and {order}-endian; --raw-type and --big-endian change that"
        ));
    }
    Ok(raster)
}

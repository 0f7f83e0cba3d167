//! Reads windows of a NetCDF variable, turned so that they start in the north-west.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use netcdf_reader::{NcFile, NcSliceInfo, NcSliceInfoElem, NcType};
use num_traits::AsPrimitive;

use super::axes::Axes;
use super::variables::{GridVariable, damaged, number_in, numbers_in};
use crate::source::raster::{Outcome, ValueReader};
use crate::source::{SampleType, Window};

/// The cache of chunks holds this many rows, if the budget allows. That is two rows of the largest usual
/// chunks.
const CACHED_ROWS: usize = 8192;

#[derive(Clone)]
pub(super) struct NetCdfReader {
    /// The open file, and the size of its cache.
    file: Option<(Arc<NcFile>, usize)>,
    path: String,
    axes: Axes,
    stored_type: NcType,
    sample_type: SampleType,
    /// The stored values that mark no data. The first is left in, for the user's `--nodata` to override.
    markers: Vec<f64>,
    valid: RangeInclusive<f32>,
}

impl NetCdfReader {
    /// It can read once it is given a file.
    pub fn new(grid: &GridVariable<'_>, axes: Axes, sample_type: SampleType) -> Self {
        let attributes = &grid.variable.attributes;
        let (path, stored_type) = (grid.path(), grid.variable.dtype.clone());
        let mut reader = Self {
            file: None,
            path,
            axes,
            stored_type,
            sample_type,
            markers: Vec::new(),
            valid: f32::MIN..=f32::MAX,
        };
        let markers =
            ["_FillValue", "missing_value"].into_iter().flat_map(|name| numbers_in(attributes, name));
        reader.markers = markers.map(|marker| reader.unsigned(marker)).collect();
        // Writers disagree on whether the valid range of packed values is packed too.
        if ["scale_factor", "add_offset", "_Unsigned"]
            .iter()
            .all(|name| grid.variable.attribute(name).is_none())
        {
            let range = numbers_in(attributes, "valid_range");
            let end = |index: usize, name| range.get(index).copied().or(number_in(attributes, name));
            reader.valid = end(0, "valid_min").map_or(f32::MIN, |min| min as f32)
                ..=end(1, "valid_max").map_or(f32::MAX, |max| max as f32);
        }
        reader
    }

    pub fn with_file(&self, file: NcFile, cache_bytes: usize) -> Self {
        Self { file: Some((Arc::new(file), cache_bytes)), ..self.clone() }
    }

    pub fn fill_value(&self) -> Option<f64> {
        self.markers.first().copied()
    }

    pub fn bytes_of_rows(&self) -> usize {
        self.axes.samples.x as usize
            * (self.axes.samples.y as usize).min(CACHED_ROWS)
            * self.sample_type.bytes()
            * 2
    }

    /// Reinterprets a signed value, if `_Unsigned` says that the type is not.
    fn unsigned(&self, value: f64) -> f64 {
        match self.sample_type.value_range() {
            (0.0, max) if value < 0.0 && !self.sample_type.is_float() => value + max + 1.0,
            _ => value,
        }
    }

    fn read_slice(&self, selections: Vec<NcSliceInfoElem>) -> Outcome<Vec<f32>> {
        let ((file, _), slice) = (self.file.as_ref().ok_or("it is not open")?, NcSliceInfo { selections });
        macro_rules! read {
            ($type:ty) => {
                file.read_variable_slice_parallel::<$type>(&self.path, &slice)
                    .map(|values| values.iter().map(|&value| AsPrimitive::<f32>::as_(value)).collect())
            };
        }
        let values = match self.stored_type {
            NcType::Byte => read!(i8),
            NcType::UByte => read!(u8),
            NcType::Short => read!(i16),
            NcType::UShort => read!(u16),
            NcType::Int => read!(i32),
            NcType::UInt => read!(u32),
            NcType::Int64 => read!(i64),
            NcType::UInt64 => read!(u64),
            NcType::Float => read!(f32),
            _ => read!(f64),
        };
        values.map_err(damaged)
    }

    /// Reads the stored values of `window`, in the grid's order.
    fn read_stored(&self, window: &Window) -> Outcome<Vec<f32>> {
        let slice = |range: Range<usize>| NcSliceInfoElem::Slice {
            start: range.start as u64,
            end: range.end as u64,
            step: 1,
        };
        let (size, [flips_x, flips_y]) = (self.axes.samples.as_usizevec2(), self.axes.is_reversed);
        let Some([x, y]) = self.axes.dimensions else {
            let row = |row: usize| {
                self.read_slice(vec![slice(
                    row * size.x + window.columns.start..row * size.x + window.columns.end,
                )])
            };
            return Ok(window.rows.clone().map(row).collect::<Outcome<Vec<_>>>()?.concat());
        };
        let in_file = |range: &Range<usize>, len: usize, is_flipped| {
            if is_flipped { len - range.end..len - range.start } else { range.clone() }
        };
        let mut selections: Vec<_> =
            self.axes.indices.iter().map(|&index| NcSliceInfoElem::Index(index)).collect();
        selections[x] = slice(in_file(&window.columns, size.x, flips_x));
        selections[y] = slice(in_file(&window.rows, size.y, flips_y));
        let (mut values, columns, rows) =
            (self.read_slice(selections)?, window.columns.len(), window.rows.len());
        if x < y && values.len() == window.len() {
            values = (0..rows).flat_map(|row| values[row..].iter().step_by(rows).copied()).collect();
        }
        if flips_y {
            values.reverse();
        }
        if flips_x != flips_y {
            values.chunks_mut(columns).for_each(<[f32]>::reverse);
        }
        Ok(values)
    }
}

impl ValueReader for NetCdfReader {
    fn read(&mut self, window: &Window) -> Outcome<Vec<f32>> {
        let mut values = self.read_stored(window)?;
        if values.len() != window.len() {
            return Err("its variable is not of the size that it states".into());
        }
        if self.unsigned(-1.0) > 0.0 {
            values.iter_mut().for_each(|value| *value = self.unsigned((*value).into()) as f32);
        }
        values
            .iter_mut()
            .for_each(|value| *value = if self.valid.contains(value) { *value } else { f32::NAN });
        for marker in self.markers.iter().skip(1).map(|&marker| marker as f32) {
            values.iter_mut().filter(|value| **value == marker).for_each(|value| *value = f32::NAN);
        }
        Ok(values)
    }

    fn cached_bytes(&self) -> usize {
        self.file.as_ref().map_or(0, |(_, cache_bytes)| *cache_bytes)
    }
}

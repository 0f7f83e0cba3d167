//! Reads a grid of heights from NetCDF 3 or 4, by the CF conventions and GMT's older layout.
//!
//! `variables` chooses the variable, `axes` places it, `grid_mapping` finds its CRS, and `values` reads it.

mod axes;
mod grid_mapping;
mod values;
mod variables;

use std::sync::Arc;

use netcdf_reader::{NcAttribute, NcFile, NcMetadataMode, NcOpenOptions, NcType, RangeRequestStorage};

use crate::budget::share;
use crate::source::raster::{Outcome, Raster, ValueReader};
use crate::source::{Import, SampleType, Window};
use crate::storage::{FileReader, InputFile};
use axes::Axes;
use values::NetCdfReader;
use variables::{number_in, text_in};

/// The cache of chunks while only the header and a row are read.
const HEADER_CACHE_BYTES: usize = 1 << 20;

fn open(bytes: FileReader, cache_bytes: usize) -> Outcome<NcFile> {
    let options = NcOpenOptions {
        chunk_cache_bytes: cache_bytes,
        chunk_cache_slots: 1 << 14,
        // An attribute of a type that the reader does not know is no reason to refuse the heights.
        metadata_mode: NcMetadataMode::Lossy,
        ..NcOpenOptions::default()
    };
    let storage = RangeRequestStorage::new(bytes.len(), move |offset, len| Ok(bytes.bytes_at(offset, len)?));
    NcFile::from_storage_with_options(Arc::new(storage), options).map_err(variables::damaged)
}

pub(super) fn read(input: &InputFile, import: &Import) -> Outcome<Raster> {
    let file = open(input.open_lazily()?, HEADER_CACHE_BYTES)?;
    let (grid, mut notices) = variables::choose(&file, import.variable.as_deref())?;
    let attributes: &[NcAttribute] = &grid.variable.attributes;
    let mapping =
        text_in(attributes, "grid_mapping").and_then(|name| grid.neighbour(name.split([':', ' ']).next()?));
    let mut georeference = grid_mapping::crs_of(&file, mapping);
    let axes = Axes::of(&file, &grid, mapping, &mut georeference, import.band)?;
    let is_unsigned = text_in(attributes, "_Unsigned").is_some_and(|text| text.eq_ignore_ascii_case("true"));
    let sample_type =
        sample_type(&grid.variable.dtype, is_unsigned).ok_or("its variable holds no numbers")?;
    let reader = NetCdfReader::new(&grid, axes.clone(), sample_type);

    let owned = input.clone();
    let mut raster = Raster::new(&input.path, axes.samples, sample_type, {
        let reader = reader.clone();
        move |scratch, _| {
            let cache_bytes = reader.bytes_of_rows().min(scratch.budget.bytes_for(share::OPEN_FILES));
            Ok(Box::new(reader.with_file(open(owned.open()?, cache_bytes)?, cache_bytes)))
        }
    });
    raster.check_plausible(input.len()?)?;
    raster.no_data = reader.fill_value();
    let (scale, offset) = (
        number_in(attributes, "scale_factor").unwrap_or(1.0),
        number_in(attributes, "add_offset").unwrap_or(0.0),
    );
    raster.scale = Some((scale, offset));

    // GMT writes "z" or "user_z_unit" where it was given no unit.
    let unit = text_in(attributes, "units")
        .filter(|unit| !["z", "user_z_unit", "1", "unknown"].contains(&unit.as_str()));
    georeference.set_height_unit_by_name(&unit.unwrap_or_default());
    let is_down = match text_in(attributes, "positive") {
        Some(direction) => direction.eq_ignore_ascii_case("down"),
        // Depths are stored with either sign, so a row of them decides.
        None if grid.names_depth() => {
            let (columns, row) = (axes.samples.x.min(1 << 16) as usize, axes.samples.y as usize / 2);
            let stored = reader
                .with_file(open(input.open_lazily()?, 0)?, 0)
                .read(&Window { columns: 0..columns, rows: row..row + 1 })?;
            let given = stored
                .into_iter()
                .filter(|&value| !value.is_nan() && Some(value) != raster.no_data.map(|own| own as f32));
            given.map(|value| (f64::from(value) * scale + offset).signum()).sum::<f64>() >= 0.0
        }
        None => false,
    };
    if is_down {
        georeference.height_unit_m = Some(-georeference.height_unit_m.unwrap_or(1.0).abs());
        notices.push("its values are depths, so they are taken as heights below zero".to_owned());
    }
    Ok(Raster { to_xy: axes.to_xy, georeference, notices, ..raster })
}

fn sample_type(stored: &NcType, is_unsigned: bool) -> Option<SampleType> {
    Some(match (stored, is_unsigned) {
        (NcType::UByte, _) | (NcType::Byte, true) => SampleType::U8,
        (NcType::UShort, _) | (NcType::Short, true) => SampleType::U16,
        (NcType::UInt, _) | (NcType::Int, true) => SampleType::U32,
        (NcType::UInt64, _) => SampleType::U64,
        (NcType::Byte, _) => SampleType::I8,
        (NcType::Short, _) => SampleType::I16,
        (NcType::Int, _) => SampleType::I32,
        (NcType::Int64, _) => SampleType::I64,
        (NcType::Float, _) => SampleType::F32,
        (NcType::Double, _) => SampleType::F64,
        _ => return None,
    })
}

//! Writes a raster as NetCDF with the CF conventions, one tile at a time.
//!
//! It uses the classic format, in which each value has a fixed place in the file, so tiles can come in any
//! order. The crates that write NetCDF hold the whole file in memory.

use std::io::{self, SeekFrom};

use glam::DVec2;

use super::{OutputRaster, RasterQuantity, SOFTWARE, Sink, WriteSeek};
use crate::geo::{Crs, Grid};
use crate::{Error, Result};

/// The format's codes for its lists and its types.
const DIMENSIONS: u32 = 10;
const VARIABLES: u32 = 11;
const ATTRIBUTES: u32 = 12;
const CHAR: u32 = 2;
const INT: u32 = 4;
const FLOAT: u32 = 5;
const DOUBLE: u32 = 6;

/// The dimensions, by their numbers in the file.
const DIMENSION_NAMES: [&str; 4] = ["y", "x", "time", "bounds"];
const Y: u64 = 0;
const X: u64 = 1;
const TIME: u64 = 2;
const BOUNDS: u64 = 3;

type Attributes = Vec<(&'static str, String)>;

struct NetcdfVariable {
    name: &'static str,
    dimensions: Vec<u64>,
    attributes: Attributes,
    value_type: u32,
    /// The size of its values, or of one time's values if it has that dimension.
    bytes: u64,
}

struct NetcdfHeader {
    bytes: Vec<u8>,
    /// Whether counts take 64 bits (CDF-5), as a band of over 4 GiB needs. More programs read CDF-2.
    is_wide: bool,
}

/// Writes a NetCDF file. `fill` must pass every tile of every band to the sink, and its result is returned.
pub(crate) fn write_netcdf<T>(
    raster: &OutputRaster<'_>,
    writer: &mut dyn WriteSeek,
    fill: impl FnOnce(Sink<'_>) -> Result<T>,
) -> Result<T> {
    let (axes, contents) = (raster.grid.transform().matrix2, raster.contents);
    if axes.x_axis.y != 0.0 || axes.y_axis.x != 0.0 {
        return Err(Error::Invalid(
            "this terrain's grid is rotated, which NetCDF's axes cannot be: write a .tif".to_owned(),
        ));
    }
    let variables = variables_of(raster);
    // The header's length does not depend on the offsets in it.
    let header_bytes = header(raster, &variables, &vec![0; variables.len()]).len() as u64;
    let starts =
        variables.iter().scan(header_bytes, |next, own| Some(std::mem::replace(next, *next + own.bytes)));
    let starts = Vec::from_iter(starts);
    // The values of all the variables that change with time are stored together for each time.
    let record_bytes: u64 =
        variables.iter().filter(|own| own.dimensions.contains(&TIME)).map(|own| own.bytes).sum();
    let origin = writer.stream_position().map_err(Error::Output)?;
    let mut write_at = |offset: u64, bytes: &[u8]| -> io::Result<()> {
        writer.seek(SeekFrom::Start(origin + offset))?;
        writer.write_all(bytes)
    };

    let (first, size) = (raster.samples.first.as_dvec2(), raster.samples.size());
    let along =
        |axis: usize| (0..size[axis]).map(move |n| raster.grid.xy(first + DVec2::splat(n as f64))[axis]);
    let mut head = header(raster, &variables, &starts);
    head.extend(along(1).chain(along(0)).flat_map(f64::to_be_bytes).chain([0; 4]));
    write_at(0, &head).map_err(Error::Output)?;
    for (record, &[start_s, end_s]) in (0..).zip(&contents.intervals_s) {
        let times = [start_s, start_s, end_s].map(f64::to_be_bytes);
        write_at(head.len() as u64 + record * record_bytes, times.as_flattened()).map_err(Error::Output)?;
    }
    let (count, mut row_bytes) = (contents.quantities.len(), Vec::new());
    fill(&mut |tiles| {
        for (band, tile) in tiles {
            let start = starts[variables.len() - count + band % count] + (band / count) as u64 * record_bytes;
            for (place, row) in raster.samples.rows_of(tile.rect).zip(tile.values.chunks(tile.rect.size().x))
            {
                row_bytes.clear();
                row_bytes.extend(row.iter().flat_map(|value| value.to_be_bytes()));
                write_at(start + 4 * place.start as u64, &row_bytes).map_err(Error::Output)?;
            }
        }
        Ok(())
    })
}

/// The CF attributes of the coordinates along X and along Y.
pub(crate) fn axis_attributes(grid: &Grid) -> [[(&'static str, String); 3]; 2] {
    let unit_m = grid.crs().map_or(grid.unit_m(), Crs::unit_m);
    let length = if unit_m == 1.0 { "m".to_owned() } else { format!("{unit_m} m") };
    let axes = match grid.is_geographic() {
        true => [["longitude", "degrees_east", "X"], ["latitude", "degrees_north", "Y"]],
        false => [["projection_x_coordinate", &length, "X"], ["projection_y_coordinate", &length, "Y"]],
    };
    axes.map(|[name, unit, axis]| {
        [("standard_name", name.into()), ("units", unit.into()), ("axis", axis.into())]
    })
}

/// The variables in the order of their values: `y`, `x` and `crs`, then any times, and then the quantities.
fn variables_of(raster: &OutputRaster<'_>) -> Vec<NetcdfVariable> {
    let (size, has_time) = (raster.samples.size(), !raster.contents.intervals_s.is_empty());
    let variable =
        |name, dimensions: &[u64], value_type, bytes: usize, attributes: &[(&'static str, &str)]| {
            NetcdfVariable {
                name,
                dimensions: dimensions.to_vec(),
                attributes: attributes
                    .iter()
                    .filter(|(_, text)| !text.is_empty())
                    .map(|&(name, text)| (name, text.to_owned()))
                    .collect(),
                value_type,
                bytes: bytes as u64,
            }
        };
    let is_geographic = raster.grid.is_geographic();
    let [x_attributes, y_attributes] = axis_attributes(raster.grid);
    let wkt = raster.grid.stated_crs().and_then(|crs| crs.to_wkt()).unwrap_or_default();
    let mapping = [
        ("grid_mapping_name", if is_geographic { "latitude_longitude" } else { "" }),
        ("crs_wkt", &wkt),
        ("spatial_ref", &wkt),
    ];
    let mut variables = vec![
        variable(
            "y",
            &[Y],
            DOUBLE,
            8 * size.y,
            &y_attributes.each_ref().map(|(name, text)| (*name, text.as_str())),
        ),
        variable(
            "x",
            &[X],
            DOUBLE,
            8 * size.x,
            &x_attributes.each_ref().map(|(name, text)| (*name, text.as_str())),
        ),
        variable("crs", &[], INT, 4, &mapping),
    ];
    if has_time {
        let time = [
            ("standard_name", "time"),
            ("units", "seconds since 1970-01-01 00:00:00"),
            ("calendar", "proleptic_gregorian"),
            ("axis", "T"),
            ("bounds", "time_bounds"),
        ];
        variables.push(variable("time", &[TIME], DOUBLE, 8, &time));
        variables.push(variable("time_bounds", &[TIME, BOUNDS], DOUBLE, 16, &[]));
    }
    variables.extend(raster.contents.quantities.iter().map(
        |&RasterQuantity { name, description, units, over_time }| {
            let method =
                if has_time && !over_time.is_empty() { format!("time: {over_time}") } else { String::new() };
            let mapping = if wkt.is_empty() { "" } else { "crs" };
            let attributes = [
                ("long_name", description),
                ("units", units[1]),
                ("cell_methods", &method),
                ("grid_mapping", mapping),
            ];
            variable(
                name,
                &[TIME, Y, X][usize::from(!has_time)..],
                FLOAT,
                4 * raster.samples.len(),
                &attributes,
            )
        },
    ));
    variables
}

fn header(raster: &OutputRaster<'_>, variables: &[NetcdfVariable], starts: &[u64]) -> Vec<u8> {
    let (size, times) = (raster.samples.size(), raster.contents.intervals_s.len());
    let is_wide = variables.iter().any(|variable| variable.bytes > i32::MAX as u64);
    let mut header = NetcdfHeader { bytes: vec![b'C', b'D', b'F', if is_wide { 5 } else { 2 }], is_wide };
    header.count(times as u64);
    // A length of 0 marks the dimension along which records are stored.
    let lengths = &[size.y, size.x, 0, 2][..if times > 0 { 4 } else { 2 }];
    header.list(DIMENSIONS, lengths.len());
    for (name, &length) in DIMENSION_NAMES.iter().zip(lengths) {
        header.text(name);
        header.count(length as u64);
    }
    let own = [("Conventions", "CF-1.8"), ("source", SOFTWARE)].map(|(name, text)| (name, text.to_owned()));
    header.attributes(&[&own[..], &raster.contents.parameters].concat(), false);
    header.list(VARIABLES, variables.len());
    for (variable, start) in variables.iter().zip(starts) {
        header.text(variable.name);
        header.count(variable.dimensions.len() as u64);
        variable.dimensions.iter().for_each(|&dimension| header.count(dimension));
        header.attributes(&variable.attributes, variable.value_type == FLOAT);
        header.code(variable.value_type);
        header.count(variable.bytes);
        header.bytes.extend(start.to_be_bytes());
    }
    header.bytes
}

impl NetcdfHeader {
    fn code(&mut self, code: u32) {
        self.bytes.extend(code.to_be_bytes());
    }

    fn count(&mut self, count: u64) {
        self.bytes.extend(&count.to_be_bytes()[if self.is_wide { 0 } else { 4 }..]);
    }

    fn list(&mut self, code: u32, length: usize) {
        self.code(if length > 0 { code } else { 0 });
        self.count(length as u64);
    }

    fn text(&mut self, text: &str) {
        self.count(text.len() as u64);
        self.bytes.extend(text.as_bytes());
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
    }

    fn attributes(&mut self, attributes: &[(&str, String)], has_fill_value: bool) {
        self.list(ATTRIBUTES, attributes.len() + usize::from(has_fill_value));
        for (name, text) in attributes {
            self.text(name);
            self.code(CHAR);
            self.text(text);
        }
        if has_fill_value {
            self.text("_FillValue");
            self.code(FLOAT);
            self.count(1);
            self.bytes.extend(f32::NAN.to_be_bytes());
        }
    }
}

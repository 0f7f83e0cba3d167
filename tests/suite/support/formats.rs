//! Writes one sloping plane, and other small terrains, in the formats that agencies ship.

use std::io::{Cursor, Write};
use std::process::Command;

use las::point::{Classification, Format};
use netcdf_writer::{NcAttrValue, NcFileBuilder, NcWriteFormat, NcWriteOptions};
use ridgelight::Terrain;
use tiff::encoder::colortype::Gray32Float;

use super::fixture::{Fixture, MODEL, PROJECTED_CRS};
use super::folder::{Folder, assert_height};

/// The north-west corner of the plane's first cell, in UTM zone 32. Its cells are 10 m.
pub const CORNER: (f64, f64) = (500_000.0, 5_200_000.0);

pub fn plane_m(x: f64, y: f64) -> f64 {
    1000.0 + 0.2 * (x - CORNER.0) + 0.4 * (CORNER.1 - y)
}

/// The X,Y of a sample of the plane.
pub fn plane_xy(column: u32, row: u32) -> (f64, f64) {
    (CORNER.0 + 10.0 * f64::from(column) + 5.0, CORNER.1 - 10.0 * f64::from(row) - 5.0)
}

/// Saves a square of the plane as a GeoTIFF, starting at its sample `first`.
pub fn save_plane(folder: &Folder, name: &str, first: (u32, u32), side: u32) {
    let (x, y) = plane_xy(first.0, first.1);
    let samples = (0..side * side).map(|n| plane_xy(first.0 + n % side, first.1 + n / side));
    let fixture = Fixture {
        columns: side,
        transform: Some([x - 5.0, 10.0, 0.0, y + 5.0, 0.0, -10.0]),
        short_keys: vec![(MODEL, 1), (PROJECTED_CRS, 32632)],
        ..Fixture::default()
    };
    fixture.write::<Gray32Float>(
        &folder.join(name),
        &Vec::from_iter(samples.map(|(x, y)| plane_m(x, y) as f32)),
    );
}

/// Checks that a terrain is the plane's first `columns` x `rows` samples.
#[track_caller]
pub fn assert_is_plane(terrain: &Terrain, columns: u32, rows: u32) {
    assert_eq!((terrain.info().columns, terrain.info().rows), (columns, rows));
    // The CRS has many spellings, and all put the plane here.
    assert!(terrain.info().centre_deg.is_some_and(|[lon, lat]| (lon - 9.0).hypot(lat - 46.95) < 0.06));
    for (x, y) in [(0, 0), (columns - 1, 0), (columns / 2, rows / 3), (1, rows - 1)]
        .map(|(column, row)| plane_xy(column, row))
    {
        assert_height(terrain, x, y, plane_m(x, y));
    }
}

/// Runs one of GDAL's programs in a folder.
#[track_caller]
pub fn gdal(folder: &Folder, command: &str) {
    let mut words = command.split_whitespace();
    let output = Command::new(words.next().unwrap())
        .args(words)
        .current_dir(folder.join("."))
        .output()
        .expect("GDAL is installed");
    assert!(output.status.success(), "{command}: {}", String::from_utf8_lossy(&output.stderr));
}

pub fn gzip_of(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn tar_of(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, bytes) in entries {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, name, *bytes).unwrap();
    }
    archive.into_inner().unwrap()
}

/// A VRT on the plane's grid. Each source is a name, a square's side, and the column and row that it goes to.
pub fn vrt_of((columns, rows): (u32, u32), sources: &[(&str, u32, (u32, u32))]) -> String {
    let source = |&(name, side, (x, y)): &(&str, u32, (u32, u32))| {
        let size = format!(r#"xSize="{side}" ySize="{side}""#);
        format!(
            r#"<SimpleSource><SourceFilename relativeToVRT="1">{name}</SourceFilename><SourceBand>1</SourceBand>
            <SrcRect xOff="0" yOff="0" {size}/><DstRect xOff="{x}" yOff="{y}" {size}/></SimpleSource>"#
        )
    };
    format!(
        r#"<VRTDataset rasterXSize="{columns}" rasterYSize="{rows}"><SRS>EPSG:32632</SRS>
        <GeoTransform>500000, 10, 0, 5200000, 0, -10</GeoTransform>
        <VRTRasterBand dataType="Float32" band="1">{}</VRTRasterBand></VRTDataset>"#,
        String::from_iter(sources.iter().map(source))
    )
}

/// A point's X, Y, Z and class. The class `WITHHELD` is ground that is withheld.
pub type CloudPoint = (f64, f64, f64, u8);
pub const WITHHELD: u8 = 255;

/// A LAS file with this point format, and with the records of a CRS by their numbers.
pub fn las_of(
    format: u8,
    is_compressed: bool,
    crs: &[(u16, Vec<u8>)],
    points: impl IntoIterator<Item = CloudPoint>,
) -> Vec<u8> {
    let mut builder = las::Builder::from((1, if format < 6 { 2 } else { 4 }));
    builder.point_format = Format { is_compressed, ..Format::new(format).unwrap() };
    let transform = |offset| las::Transform { scale: 0.001, offset };
    builder.transforms = las::Vector { x: transform(CORNER.0), y: transform(CORNER.1), z: transform(0.0) };
    for (record_id, data) in crs.iter().cloned() {
        builder.vlrs.push(las::Vlr {
            user_id: "LASF_Projection".to_owned(),
            record_id,
            data,
            ..Default::default()
        });
    }
    let has_time = builder.point_format.has_gps_time;
    let mut writer = las::Writer::new(Cursor::new(Vec::new()), builder.into_header().unwrap()).unwrap();
    for (x, y, z, class) in points {
        let is_withheld = class == WITHHELD;
        let classification = Classification::new(if is_withheld { 2 } else { class }).unwrap();
        let gps_time = has_time.then_some(0.0);
        let point = las::Point {
            x,
            y,
            z,
            classification,
            is_withheld,
            gps_time,
            return_number: 1,
            number_of_returns: 1,
            ..Default::default()
        };
        writer.write_point(point).unwrap();
    }
    writer.into_inner().unwrap().into_inner()
}

/// The record of some GeoKeys, each a key and its value.
pub fn geokeys_record(keys: &[(u16, u16)]) -> (u16, Vec<u8>) {
    let entries =
        [[1, 1, 0, keys.len() as u16]].into_iter().chain(keys.iter().map(|&(key, value)| [key, 0, 1, value]));
    (34735, entries.flatten().flat_map(u16::to_le_bytes).collect())
}

/// A NetCDF variable: its name, its dimensions, its attributes and its values. An attribute that is a number
/// is stored as one, and a variable with a `scale_factor` has 16-bit integers.
pub type Variable<'a> = (&'a str, &'a [&'a str], &'a [(&'a str, &'a str)], Vec<f64>);

pub fn netcdf_of(is_version_4: bool, dimensions: &[(&str, u64)], variables: &[Variable<'_>]) -> Vec<u8> {
    let mut file = NcFileBuilder::new();
    let ids: Vec<_> =
        dimensions.iter().map(|&(name, size)| (name, file.add_dimension(name, size).unwrap())).collect();
    for (name, dimensions, attributes, values) in variables {
        let own: Vec<_> =
            dimensions.iter().map(|name| ids.iter().find(|(own, _)| own == name).unwrap().1).collect();
        let is_packed = attributes.iter().any(|(name, _)| *name == "scale_factor");
        let id = if is_packed {
            file.add_variable::<i16>(*name, &own)
        } else {
            file.add_variable::<f64>(*name, &own)
        }
        .unwrap();
        for (name, text) in *attributes {
            let value = match text.parse::<f64>() {
                Ok(number) if is_packed && *name == "_FillValue" => NcAttrValue::Shorts(vec![number as i16]),
                Ok(number) => NcAttrValue::Doubles(vec![number]),
                Err(_) => NcAttrValue::Chars((*text).to_owned()),
            };
            file.add_variable_attribute(id, *name, value).unwrap();
        }
        match is_packed {
            true => {
                file.write_variable(id, &Vec::from_iter(values.iter().map(|&value| value as i16))).unwrap()
            }
            false => file.write_variable(id, values).unwrap(),
        }
    }
    let mut options = NcWriteOptions::classic();
    if is_version_4 {
        options.format = NcWriteFormat::Nc4;
    }
    file.to_vec(options).unwrap().1
}

/// A Terrarium tile of 256 pixels. `height_m` takes the column and the row.
pub fn terrarium_of(format: image::ImageFormat, height_m: impl Fn(u32, u32) -> f64) -> Vec<u8> {
    let pixel = |x, y| {
        let [_, red, green, blue] = (((height_m(x, y) + 32_768.0) * 256.0) as u32).to_be_bytes();
        image::Rgb([red, green, blue])
    };
    let mut file = Cursor::new(Vec::new());
    image::RgbImage::from_fn(256, 256, pixel).write_to(&mut file, format).unwrap();
    file.into_inner()
}

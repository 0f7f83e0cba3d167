//! Reads GDAL's `.aux.xml` sidecar, which holds what a file's own format cannot. As in GDAL, it overrides the
//! file. A VRT describes its grid and bands in the same elements.

use glam::DAffine2;
use roxmltree::{Document, Node};

use super::text;
use crate::geo::{Georeference, from_geotransform};
use crate::source::raster::{Outcome, Raster};
use crate::storage::InputFile;
use crate::text::number;

/// The limit is generous, because these files can hold a large histogram or attribute table.
const MAX_FILE_MIB: u64 = 256;

pub(super) fn text_of<'a>(parent: Node<'a, '_>, name: &str) -> Option<&'a str> {
    Some(parent.children().find(|child| child.has_tag_name(name))?.text()?.trim())
}

pub(super) fn number_of(parent: Node, name: &str) -> Option<f64> {
    number(text_of(parent, name)?.as_bytes())
}

/// Overrides the metadata of `raster` with that in `file`. `band` counts from 1.
pub(super) fn apply(file: &InputFile, band: u16, raster: &mut Raster) -> Outcome<()> {
    let damaged =
        |why: &dyn std::fmt::Display| format!("{} beside it cannot be read ({why})", file.path.display());
    let xml = text::xml(file, MAX_FILE_MIB).map_err(|fault| fault.within(&file.path))?;
    let document = Document::parse(&xml).map_err(|error| damaged(&error))?;
    let dataset = document.root_element();
    let is_band =
        |node: &Node| node.has_tag_name("PAMRasterBand") && node.attribute("band") == Some(&band.to_string());
    Ok(apply_elements(dataset, dataset.children().find(is_band), raster).map_err(|why| damaged(&why))?)
}

/// Overrides the metadata of `raster` with the elements of a `dataset` and one of its bands.
pub(super) fn apply_elements(
    dataset: Node,
    band: Option<Node>,
    raster: &mut Raster,
) -> Result<(), &'static str> {
    if let Some(text) = text_of(dataset, "GeoTransform") {
        raster.to_xy = Some(parse_transform(text).ok_or("its transform is not six numbers")?);
    }
    if let Some(stated) =
        text_of(dataset, "SRS").map(Georeference::from_text).filter(|stated| stated.crs.is_some())
    {
        raster.georeference.replace_with(stated);
    }
    if let Some(band) = band {
        let (scale, offset) = raster.scale.unwrap_or((1.0, 0.0));
        raster.scale =
            Some((number_of(band, "Scale").unwrap_or(scale), number_of(band, "Offset").unwrap_or(offset)));
        raster.no_data = number_of(band, "NoDataValue").or(raster.no_data);
        raster.georeference.set_height_unit_by_name(text_of(band, "UnitType").unwrap_or_default());
    }
    Ok(())
}

/// Parses GDAL's geotransform into the transform of a sample.
pub(super) fn parse_transform(text: &str) -> Option<DAffine2> {
    let words = text.split([',', ' ', '\t', '\r', '\n']).filter(|word| !word.is_empty());
    let numbers = words.map(|word| number(word.as_bytes())).collect::<Option<Vec<_>>>()?;
    Some(from_geotransform(numbers.try_into().ok()?))
}

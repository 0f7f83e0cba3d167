//! Reads GDAL's `.aux.xml` sidecar, which holds what a file's own format cannot. As in GDAL, it overrides the
//! file.

use std::path::Path;

use glam::{DAffine2, DVec2};
use roxmltree::{Document, Node};

use crate::geo::Georeference;
use crate::source::raster::{Outcome, Raster};
use crate::text::{number, read_text};

fn text_of<'a>(parent: Node<'a, '_>, name: &str) -> Option<&'a str> {
    Some(parent.children().find(|child| child.has_tag_name(name))?.text()?.trim())
}

/// Overrides the metadata of `raster` with that in the file at `path`. `band` counts from 1.
pub(super) fn apply(path: &Path, band: u16, raster: &mut Raster) -> Outcome<()> {
    let damaged =
        |why: &dyn std::fmt::Display| format!("{} beside it cannot be read ({why})", path.display());
    // The limit is generous, because these files can hold a large histogram or attribute table.
    let xml = read_text(path, 256, "GDAL's .aux.xml")?;
    let document = Document::parse(&xml).map_err(|error| damaged(&error))?;
    let dataset = document.root_element();

    if let Some(text) = text_of(dataset, "GeoTransform") {
        let numbers: Option<Vec<_>> = text.split(',').map(|word| number(word.trim().as_bytes())).collect();
        let Some(&[x, a, b, y, d, e]) = numbers.as_deref() else {
            return Err(damaged(&"its transform is not six numbers").into());
        };
        let (along_row, along_column) = (DVec2::new(a, d), DVec2::new(b, e));
        raster.to_xy = Some(DAffine2::from_cols(
            along_row,
            along_column,
            DVec2::new(x, y) + (along_row + along_column) / 2.0,
        ));
    }
    if let Some(stated) =
        text_of(dataset, "SRS").map(Georeference::from_text).filter(|stated| stated.crs.is_some())
    {
        raster.georeference.replace_with(stated);
    }
    let is_band =
        |node: &Node| node.has_tag_name("PAMRasterBand") && node.attribute("band") == Some(&band.to_string());
    if let Some(band) = dataset.children().find(is_band) {
        let value = |name| number(text_of(band, name)?.as_bytes());
        let (scale, offset) = raster.scale.unwrap_or((1.0, 0.0));
        raster.scale = Some((value("Scale").unwrap_or(scale), value("Offset").unwrap_or(offset)));
        raster.no_data = value("NoDataValue").or(raster.no_data);
        raster.georeference.set_height_unit_by_name(text_of(band, "UnitType").unwrap_or_default());
    }
    Ok(())
}

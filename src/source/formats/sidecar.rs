//! Finds and reads a raster's sidecar files: a world file, a .prj, and GDAL's mask and `.aux.xml`.

use std::path::{Path, PathBuf};

use glam::{DAffine2, DVec2};

use super::{extension, text};
use crate::geo::Georeference;
use crate::source::raster::{Outcome, Raster};

/// Returns the sidecars of `path` that exist, which for a shapefile include its other parts.
pub(crate) fn all(path: &Path) -> impl Iterator<Item = PathBuf> {
    let parts = ["shx", "dbf", "cpg"]
        .map(|part| (extension(path) == "shp").then(|| existing_with_extension(path, part))?);
    [world_file(path), existing_with_extension(path, "prj"), mask(path), aux_xml(path)]
        .into_iter()
        .chain(parts)
        .flatten()
}

/// Returns GDAL's external mask, if it exists.
pub(crate) fn mask(path: &Path) -> Option<PathBuf> {
    Some(path.with_added_extension("msk")).filter(|mask| mask.is_file())
}

fn aux_xml(path: &Path) -> Option<PathBuf> {
    Some(path.with_added_extension("aux.xml")).filter(|xml| xml.is_file())
}

/// Returns `path` with another extension, in lower or upper case, if there is such a file.
pub(crate) fn existing_with_extension(path: &Path, extension: &str) -> Option<PathBuf> {
    [extension.to_owned(), extension.to_uppercase()]
        .into_iter()
        .map(|extension| path.with_extension(extension))
        .find(|path| path.is_file())
}

/// Returns the extensions that a world file may have, in the order that GDAL tries them. For `a.tif` they are
/// `tfw`, `tifw` and `wld`.
pub(in crate::source) fn world_extensions(path: &Path) -> Vec<String> {
    let own = extension(path);
    let Some((first, last)) = own.chars().next().zip(own.chars().last()) else { return Vec::new() };
    let all = [format!("{first}{last}w"), format!("{own}w"), "wld".to_owned()];
    all.into_iter().filter(|name| *name != own && name != "raw").collect()
}

fn world_file(path: &Path) -> Option<PathBuf> {
    world_extensions(path).iter().find_map(|name| existing_with_extension(path, name))
}

/// Applies the sidecars to `raster`. An `.aux.xml` overrides the raster's own file, while a world file and a
/// .prj only supply what is missing.
pub(crate) fn complete(raster: &mut Raster, band: u16) -> Outcome<()> {
    if let Some(path) = aux_xml(&raster.path) {
        super::aux_xml::apply(&path, band, raster)?;
    }
    if let Some(path) = world_file(&raster.path).filter(|_| raster.to_xy.is_none()) {
        let numbers: Option<Vec<_>> =
            text::head(&path)?.split_whitespace().map(|word| crate::text::number(word.as_bytes())).collect();
        let Some(&[a, d, b, e, x, y]) = numbers.as_deref() else {
            return Err(format!("its world file {} does not hold six numbers", path.display()).into());
        };
        raster.to_xy = Some(DAffine2::from_cols(DVec2::new(a, d), DVec2::new(b, e), DVec2::new(x, y)));
    }
    if let Some(path) = existing_with_extension(&raster.path, "prj")
        .filter(|_| raster.to_xy.is_some() && !raster.georeference.is_stated())
    {
        raster.georeference.replace_with(Georeference::from_text(&text::head(&path)?));
    }
    Ok(())
}

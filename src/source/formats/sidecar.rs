//! Finds and reads a raster's sidecar files: a world file, a .prj, a .hdr, and GDAL's mask and `.aux.xml`.

use std::io;
use std::path::{Path, PathBuf};

use glam::{DAffine2, DVec2};

use super::{extension, text};
use crate::geo::Georeference;
use crate::source::raster::{Outcome, Raster};
use crate::storage::InputFile;

/// Returns the sidecars on disk of `path`, which for a shapefile include its other parts.
pub(crate) fn all(path: &Path) -> impl Iterator<Item = PathBuf> {
    let find = || {
        let mut file = Some(InputFile::at(path)).filter(InputFile::is_on_disk)?;
        if file.extension() == "gz" {
            file = file.gunzipped().ok()?;
        }
        let parts: &[_] = if file.extension() == "shp" { &["prj", "shx", "dbf", "cpg"] } else { &["prj"] };
        let found = [world_file(&file), header(&file)]
            .into_iter()
            .chain(parts.iter().map(|part| with_extension(&file, part)));
        Some(Vec::from_iter(found.flatten().chain([mask(&file), aux_xml(&file)]).flatten()))
    };
    find().into_iter().flatten().map(|file| file.outermost().path.clone())
}

/// Returns GDAL's external mask, if it exists.
pub(crate) fn mask(file: &InputFile) -> Option<InputFile> {
    overriding(file, "msk")
}

fn aux_xml(file: &InputFile) -> Option<InputFile> {
    overriding(file, "aux.xml")
}

/// Finds a sidecar that a complete file may have too. A server is not asked for those, since that would take
/// several requests for every file.
fn overriding(file: &InputFile, added_extension: &str) -> Option<InputFile> {
    let name = file.name().with_added_extension(added_extension);
    file.base_url().is_none().then(|| file.sibling(&name).ok()?)?
}

/// Returns the .hdr of `a.bil`, which is `a.hdr` or `a.bil.hdr`.
pub(super) fn header(file: &InputFile) -> io::Result<Option<InputFile>> {
    match with_extension(file, "hdr")? {
        None => file.sibling(&file.name().with_added_extension("hdr")),
        found => Ok(found),
    }
}

/// Returns the file with another extension, in lower or upper case, if there is one.
fn with_extension(file: &InputFile, extension: &str) -> io::Result<Option<InputFile>> {
    let spellings = [extension.to_owned(), extension.to_uppercase()];
    spellings.iter().find_map(|own| file.sibling(&file.name().with_extension(own)).transpose()).transpose()
}

/// As `with_extension`, on disk.
pub(crate) fn existing_with_extension(path: &Path, extension: &str) -> Option<PathBuf> {
    Some(with_extension(&Some(InputFile::at(path)).filter(InputFile::is_on_disk)?, extension).ok()??.path)
}

/// Returns the extensions that a world file may have, in the order that GDAL tries them. For `a.tif` they are
/// `tfw`, `tifw` and `wld`.
pub(in crate::source) fn world_extensions(path: &Path) -> Vec<String> {
    let own = extension(path);
    let Some((first, last)) = own.chars().next().zip(own.chars().last()) else { return Vec::new() };
    let all = [format!("{first}{last}w"), format!("{own}w"), "wld".to_owned()];
    all.into_iter().filter(|name| *name != own && name != "raw").collect()
}

fn world_file(file: &InputFile) -> io::Result<Option<InputFile>> {
    world_extensions(&file.name()).iter().find_map(|name| with_extension(file, name).transpose()).transpose()
}

/// Applies the sidecars of `file` to its `raster`. An `.aux.xml` overrides the file, while a world file and a
/// .prj only supply what is missing.
pub(crate) fn complete(raster: &mut Raster, file: &InputFile, band: u16) -> Outcome<()> {
    if let Some(xml) = aux_xml(file) {
        super::aux_xml::apply(&xml, band, raster)?;
    }
    if raster.to_xy.is_none()
        && let Some(world) = world_file(file)?
    {
        let numbers: Option<Vec<_>> =
            text::head(&world)?.split_whitespace().map(|word| crate::text::number(word.as_bytes())).collect();
        let Some(&[a, d, b, e, x, y]) = numbers.as_deref() else {
            return Err(format!("its world file {} does not hold six numbers", world.path.display()).into());
        };
        raster.to_xy = Some(DAffine2::from_cols(DVec2::new(a, d), DVec2::new(b, e), DVec2::new(x, y)));
    }
    if raster.to_xy.is_some() {
        complete_crs(&mut raster.georeference, file)?;
    }
    Ok(())
}

/// Takes the CRS from a .prj, if `file` itself has `stated` none.
pub(super) fn complete_crs(stated: &mut Georeference, file: &InputFile) -> Outcome<()> {
    if !stated.is_stated()
        && let Some(prj) = with_extension(file, "prj")?
    {
        stated.replace_with(Georeference::from_text(&text::head(&prj)?));
    }
    Ok(())
}

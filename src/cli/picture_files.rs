//! The files that one picture is written to.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::ValueEnum;

use super::Usage;
use super::output::{check_name, has_extension};
use crate::{Draft, FilmFormat, Format, Layer, Output, Outputs, Picture};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum FormatFlag {
    Png,
    #[value(alias = "jpg")]
    Jpeg,
    #[value(alias = "tif", alias = "geotiff")]
    Tiff,
    Exr,
}

const EXTENSIONS: [(FormatFlag, &[&str]); 4] = [
    (FormatFlag::Png, &["png", "apng"]),
    (FormatFlag::Jpeg, &["jpg", "jpeg"]),
    (FormatFlag::Tiff, &["tif", "tiff"]),
    (FormatFlag::Exr, &["exr"]),
];

pub const LAYER_NAMES: [(&str, Layer); 4] =
    [("depth", Layer::Depth), ("sun", Layer::Sun), ("shade", Layer::Shade), ("light", Layer::Light)];
const LAYER_ADVICE: &str = "write depth=FILE.tif, sun=FILE.tif, shade=FILE.tif or light=FILE.tif";

impl From<FormatFlag> for Format {
    fn from(flag: FormatFlag) -> Self {
        match flag {
            FormatFlag::Png => Self::Png,
            FormatFlag::Jpeg => Self::Jpeg,
            FormatFlag::Tiff => Self::Tiff,
            FormatFlag::Exr => Self::Exr,
        }
    }
}

pub fn parse_layer(text: &str) -> Result<(Layer, PathBuf), &'static str> {
    let (name, path) = text.split_once('=').ok_or(LAYER_ADVICE)?;
    let layer = layer_named(name).filter(|_| has_extension(path.as_ref(), &["tif", "tiff"]));
    Ok((layer.ok_or(LAYER_ADVICE)?, path.into()))
}

/// A host program may also name a layer that it wants in memory. Its path is then empty.
pub fn parse_layer_or_name(text: &str) -> Result<(Layer, PathBuf), &'static str> {
    layer_named(text).map_or_else(|| parse_layer(text), |layer| Ok((layer, PathBuf::new())))
}

fn layer_named(name: &str) -> Option<Layer> {
    LAYER_NAMES.into_iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, layer)| layer)
}

pub fn format_of(path: &Path, flag: Option<FormatFlag>) -> Result<Format, Usage> {
    let named = EXTENSIONS
        .into_iter()
        .find(|(_, extensions)| has_extension(path, extensions))
        .map(|(format, _)| format);
    if flag.is_some() && named.is_none() {
        check_name(path, "a picture")?;
    }
    match flag.or(named) {
        _ if flag.zip(named).is_some_and(|(flag, named)| flag != named) => {
            Err(Usage(format!("--format is not that of the name {}", path.display())))
        }
        Some(format) => Ok(format.into()),
        None => Err(Usage(format!(
            "{} must end in .png, .jpg, .tif or .exr, or for a film in .gif, .mp4 or .webm, unless --format says what it is",
            path.display()
        ))),
    }
}

/// `path` with `frame` in the place of its `####`, `%04d` or `{n}`, if it has one.
pub fn numbered(path: &Path, frame: usize) -> Option<PathBuf> {
    let name = path.file_name()?.to_str()?;
    let hashes = || {
        let end = name.rfind('#')? + 1;
        let start = name[..end].trim_end_matches('#').len();
        Some((start..end, end - start))
    };
    let printf = || {
        let start = name.rfind('%')?;
        let (digits, _) = name[start + 1..].split_once('d')?;
        let width = if digits.is_empty() { 0 } else { digits.parse::<u8>().ok()? };
        Some((start..start + digits.len() + 2, width.into()))
    };
    let (place, width) =
        name.find("{n}").map(|start| (start..start + 3, 4)).or_else(printf).or_else(hashes)?;
    Some(path.with_file_name(format!("{}{frame:0width$}{}", &name[..place.start], &name[place.end..])))
}

pub struct PictureFiles {
    pub colors: Output,
    format: Format,
    layers: Vec<(Layer, Output)>,
    /// A map's world file and CRS, where its own format has no place for them.
    sidecars: Option<[Output; 2]>,
}

impl PictureFiles {
    pub fn claim(
        path: &Path,
        format: Format,
        layers: &[(Layer, PathBuf)],
        is_map: bool,
        outputs: &mut Outputs,
    ) -> Result<Self> {
        let mut claim = |path: &Path| outputs.claim(path);
        let colors = claim(path)?;
        let layers = layers.iter().map(|(layer, path)| Ok((*layer, claim(path)?))).collect::<Result<_>>()?;
        // GDAL looks for both of these forms. A plain .wld might be an input's.
        let world = match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            _ if format == Format::Tiff => None,
            "png" => Some("pgw".to_owned()),
            "jpg" | "jpeg" => Some("jgw".to_owned()),
            "" => Some("wld".to_owned()),
            other => Some(format!("{other}w")),
        };
        let sidecars = |world| {
            anyhow::Ok([claim(&path.with_extension(world))?, claim(&path.with_added_extension("aux.xml"))?])
        };
        // No program reads a world file beside a video.
        let is_video = matches!(FilmFormat::of_path(path), Some(FilmFormat::Mp4 | FilmFormat::WebM));
        Ok(Self {
            sidecars: world.filter(|_| is_map && !is_video).map(sidecars).transpose()?,
            colors,
            format,
            layers,
        })
    }

    /// All are written before any is put in place, so that a full disk changes none.
    pub fn draft(&self, picture: &Picture) -> Result<Vec<Draft>> {
        let mut drafts = vec![self.colors.draft(|file| picture.write(self.format, file))?];
        for (layer, output) in &self.layers {
            drafts.push(output.draft(|file| picture.write_layer(*layer, file))?);
        }
        drafts.extend(self.draft_sidecars(picture)?);
        Ok(drafts)
    }

    pub fn draft_sidecars(&self, picture: &Picture) -> Result<Vec<Draft>> {
        let mut drafts = Vec::new();
        for (output, text) in self.sidecars.iter().flatten().zip([picture.world_file(), picture.crs_file()]) {
            drafts.extend(text.map(|text| output.draft(|file| file.write_all(text.as_bytes()))).transpose()?);
        }
        Ok(drafts)
    }
}

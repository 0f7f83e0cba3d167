//! The flags that colour the ground.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use ridgelight::{Colors, Exposure, Legend, Overlay, Ramp, Scene};

use super::Usage;

#[derive(Args)]
pub struct ColorFlags {
    /// natural, plain, a ramp by height (atlas, alpine, desert, globe, viridis), or a colour file of gdaldem's or GMT's
    #[arg(long, alias = "colours", value_name = "NAME|FILE", default_value = "natural")]
    colors: PathBuf,
    /// Where natural colours have snow on level ground [default: by latitude and climate]
    #[arg(long, value_name = "METRES")]
    pub snow_line: Option<f64>,
    /// Natural colours from 0, where forest grows, to 1 in a desert [default: by the place]
    #[arg(long, value_name = "SHARE")]
    pub dryness: Option<f64>,
    #[command(flatten)]
    cover: CoverFlags,
    /// A GeoTIFF, an image with a world file, a folder of {z}/{x}/{y} tiles, or a plain image to stretch
    #[arg(long, value_name = "FILE")]
    imagery: Option<PathBuf>,
    /// Turn the terrain into cubes of this size
    #[arg(long, value_name = "METRES")]
    pub blocks: Option<f64>,
}

#[derive(Args)]
pub struct CoverFlags {
    /// A raster of classes in any CRS, or GeoJSON of polygons, roads and rivers with a class
    #[arg(long, alias = "landcover", value_name = "FILE")]
    land_cover: Option<PathBuf>,
    /// worldcover, nlcd, corine, simple, or a table of class and color [default: the raster's palette]
    #[arg(long, value_name = "NAME|FILE", requires = "land_cover")]
    legend: Option<PathBuf>,
}

impl CoverFlags {
    pub fn open(&self) -> Result<Option<Overlay>> {
        let legend = |name: &PathBuf| match name.to_str().and_then(Legend::named) {
            Some(legend) => anyhow::Ok(legend),
            None => Ok(Legend::open(file_or_name(name, "--legend", Legend::names())?)?),
        };
        let legend = self.legend.as_ref().map(legend).transpose()?;
        Ok(self.land_cover.as_ref().map(|path| Overlay::land_cover(path, legend.as_ref())).transpose()?)
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.land_cover.iter().chain(&self.legend)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Look")]
pub struct LookFlags {
    #[command(flatten)]
    pub colors: ColorFlags,
    /// Flood all that is lower, and any holes
    #[arg(long, value_name = "METRES")]
    water_level: Option<f64>,
    /// Multiply all heights
    #[arg(long, value_name = "FACTOR", default_value_t = Scene::default().exaggeration)]
    exaggeration: f64,
    /// Brighten the automatic exposure, or darken it if negative
    #[arg(long, value_name = "STOPS", default_value_t = 0.0)]
    exposure: f64,
    /// Count --exposure from what suits noon, so that it does not follow the sun
    #[arg(long)]
    fixed_exposure: bool,
}

impl LookFlags {
    /// All that needs no file.
    pub fn apply(&self, scene: &mut Scene) {
        (scene.snow_line_m, scene.dryness) = (self.colors.snow_line, self.colors.dryness);
        (scene.water_level_m, scene.exaggeration) = (self.water_level, self.exaggeration);
        scene.exposure = if self.fixed_exposure { Exposure::Fixed } else { Exposure::Auto }(self.exposure);
    }
}

impl ColorFlags {
    pub fn open_files(&self, scene: &mut Scene) -> Result<()> {
        scene.colors = match built_in_colors(&self.colors) {
            Some(colors) => colors,
            None => Colors::Ramp(Ramp::open(file_or_name(
                &self.colors,
                "--colors",
                ["natural", "plain"].into_iter().chain(Ramp::names()),
            )?)?),
        };
        scene.land_cover = self.cover.open()?;
        scene.imagery = self.imagery.as_ref().map(Overlay::imagery).transpose()?;
        Ok(())
    }

    pub fn are_usual(&self) -> bool {
        self.files().count() == 1
            && self.colors == Path::new("natural")
            && self.snow_line.or(self.dryness).or(self.blocks).is_none()
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.cover.files().chain(&self.imagery).chain([&self.colors])
    }
}

pub fn built_in_colors(name: &Path) -> Option<Colors> {
    match name.to_str()?.to_lowercase().as_str() {
        "natural" => Some(Colors::Natural),
        "plain" => Some(Colors::Plain),
        other => Ramp::named(other).map(Colors::Ramp),
    }
}

/// A bare word that is no file was meant as a name.
fn file_or_name<'a>(
    path: &'a Path,
    flag: &str,
    names: impl Iterator<Item = &'static str>,
) -> Result<&'a Path> {
    let is_word = path.extension().is_none() && path.components().count() <= 1;
    let names = names.collect::<Vec<_>>().join(", ");
    ensure!(
        !is_word || path.exists(),
        Usage(format!("{flag} takes a file or one of {names}, and {path:?} is neither"))
    );
    Ok(path)
}

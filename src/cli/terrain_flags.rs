//! The flags that say how to read elevation files, and opening a terrain by them.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use ridgelight::{Encoding, Error, Import, SampleType, Terrain, Unit};

use super::output::has_extension;
use super::values::short_text;
use super::{Usage, cache, progress, values, while_busy};

#[derive(Args)]
#[command(next_help_heading = "Reading files (these override what a file states)")]
pub struct TerrainFlags {
    /// EPSG:32632, a PROJ string, WKT, a .prj file, or none
    #[arg(long, allow_hyphen_values = true)]
    crs: Option<String>,
    /// The unit of heights: km, m, dm, cm, mm, ft or us-ft
    #[arg(long, value_name = "UNIT")]
    z_unit: Option<Unit>,
    /// The stored value that marks no data, or none
    #[arg(long, value_name = "VALUE", value_parser = values::no_data, allow_hyphen_values = true)]
    nodata: Option<f64>,
    /// The distance between samples, in metres or the CRS's unit
    #[arg(long, value_name = "M")]
    cell_size: Option<f64>,
    /// The heights of an integer type's least and greatest value, or of a float's 0 and 1
    #[arg(long, value_name = "LO,HI", value_parser = values::range, allow_hyphen_values = true)]
    height_range: Option<(f64, f64)>,
    /// The band or channel that holds heights, from 1
    #[arg(long, value_name = "N")]
    band: Option<u16>,
    /// How web tiles or a PNG keep heights in colour
    #[arg(long, value_enum, ignore_case = true)]
    encoding: Option<EncodingFlag>,
    /// A raw file's columns and rows [default: a square]
    #[arg(long, value_name = "WxH", value_parser = values::size)]
    raw_size: Option<(u32, u32)>,
    /// A raw file's type of sample [default: f32 for .r32, else u16]
    #[arg(long, value_name = "TYPE", value_enum, ignore_case = true)]
    raw_type: Option<TypeFlag>,
    /// A raw file has its most significant bytes first
    #[arg(long)]
    big_endian: bool,
    /// A raw file or an image has its southern row first
    #[arg(long)]
    south_first: bool,
    /// The height of the gaps between a mosaic's files, such as 0 for missing ocean tiles
    #[arg(long, value_name = "METRES")]
    fill_value: Option<f64>,
    /// Close holes, such as SRTM's, with a smooth surface
    #[arg(long)]
    fill_voids: bool,
    /// The radius that the ground curves with: metres, moon or mars [default: the CRS's]
    #[arg(long, value_name = "RADIUS", value_parser = values::planet_radius)]
    planet_radius: Option<f64>,
    /// The budget for tiles and working buffers, as in 256MiB [default: 1GiB, or 2GiB with a discrete GPU]
    #[arg(long, value_name = "SIZE", value_parser = values::memory, help_heading = None)]
    memory: Option<u64>,
}

#[derive(Clone, Copy, ValueEnum)]
enum EncodingFlag {
    #[value(alias = "mapbox")]
    TerrainRgb,
    Terrarium,
    Gsi,
}

#[derive(Clone, Copy, ValueEnum)]
enum TypeFlag {
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F16,
    F32,
    F64,
}

impl TerrainFlags {
    pub fn explain_holes(&self, terrain: &Terrain) -> Option<String> {
        let note = "some samples have no data, and are left open; --fill-voids closes small holes";
        (terrain.info().has_holes && !self.fill_voids).then(|| note.to_owned())
    }

    pub fn crs_file(&self) -> Option<PathBuf> {
        self.crs.as_ref().map(PathBuf::from).filter(|path| has_extension(path, &["prj", "wkt"]))
    }

    pub fn import(&self) -> Result<Import> {
        let mut import = Import::default();
        import.crs = match self.crs_file() {
            Some(path) => Some(short_text(&path, "a CRS").map_err(|cause| Error::read(&path, cause))?),
            None => self.crs.clone(),
        };
        import.z_unit = self.z_unit;
        import.no_data = self.nodata;
        import.cell_size = self.cell_size;
        import.height_range = self.height_range;
        import.band = self.band;
        import.encoding = self.encoding.map(|flag| match flag {
            EncodingFlag::TerrainRgb => Encoding::TerrainRgb,
            EncodingFlag::Terrarium => Encoding::Terrarium,
            EncodingFlag::Gsi => Encoding::Gsi,
        });
        import.raw_size = self.raw_size;
        import.raw_type = self.raw_type.map(|flag| match flag {
            TypeFlag::U8 => SampleType::U8,
            TypeFlag::I8 => SampleType::I8,
            TypeFlag::U16 => SampleType::U16,
            TypeFlag::I16 => SampleType::I16,
            TypeFlag::U32 => SampleType::U32,
            TypeFlag::I32 => SampleType::I32,
            TypeFlag::U64 => SampleType::U64,
            TypeFlag::I64 => SampleType::I64,
            TypeFlag::F16 => SampleType::F16,
            TypeFlag::F32 => SampleType::F32,
            TypeFlag::F64 => SampleType::F64,
        });
        import.big_endian = self.big_endian;
        import.south_first = self.south_first;
        import.fill_value = self.fill_value;
        import.fill_voids = self.fill_voids;
        import.planet_radius_m = self.planet_radius;
        import.memory = self.memory;
        import.validate().map_err(Usage::from)?;
        Ok(import)
    }

    /// With no inputs the terrain is the built-in sample, which takes no flag but the memory.
    pub fn import_for(&self, inputs: &[PathBuf]) -> Result<Import> {
        let (import, mut plain) = (self.import()?, Import::default());
        plain.memory = import.memory;
        anyhow::ensure!(
            !inputs.is_empty() || import == plain,
            Usage("flags for reading files need a terrain to read".to_owned())
        );
        Ok(import)
    }

    /// Through the user's cache.
    pub fn open(&self, inputs: &[PathBuf]) -> Result<Terrain> {
        let import = self.import_for(inputs)?;
        if inputs.is_empty() {
            let sample = Terrain::sample()?;
            import.memory.map(|bytes| sample.set_memory(bytes)).transpose()?;
            return Ok(sample);
        }
        Ok(cache::of_user()?.open(inputs, &import, progress("importing"))?)
    }

    pub fn open_with(&self, inputs: &[PathBuf], scenery: &ridgelight::Scenery) -> anyhow::Result<Terrain> {
        let ground = self.open(inputs)?;
        Ok(while_busy("placing trees and buildings", || ground.with(scenery))?)
    }
}

//! Reads OpenEXR heightmaps, block by block.

use std::io::BufReader;

use exr::block::reader::{ChunksReader, Reader};
use exr::meta::attribute::SampleType as ExrType;
use glam::UVec2;
use half::f16;

use super::band_index;
use crate::source::SampleType;
use crate::source::raster::{Fault, Outcome, Raster, Scratch, ValueReader};
use crate::source::spool::Spool;
use crate::storage::{FileReader, InputFile};

fn open(file: &InputFile) -> Outcome<Reader<BufReader<FileReader>>> {
    exr::block::read(BufReader::new(file.open()?), false).map_err(damaged)
}

fn damaged(error: exr::error::Error) -> Fault {
    format!("it is damaged, or not an EXR that can be read ({error})").into()
}

pub(super) fn software(file: &InputFile) -> Option<String> {
    Some(open(file).ok()?.headers().first()?.own_attributes.software_name.as_ref()?.to_string())
}

pub(super) fn read(file: &InputFile, band: Option<u16>) -> Outcome<Raster> {
    let reader = open(file)?;
    let header = reader.headers().first().ok_or("it has no image")?;
    // The file sorts its channels by name, but bands are numbered red, green, blue, and then the rest.
    let mut bands: Vec<_> = header
        .channels
        .list
        .iter()
        .map(|channel| channel.name.to_string())
        .zip(0..)
        .filter(|(name, _)| name != "A")
        .collect();
    bands.sort_by_key(|(name, _)| ["R", "G", "B"].iter().position(|color| color == name).unwrap_or(3));
    // Tools save heights in all three colours or in red alone, so red is the default.
    let is_color = bands.first().is_some_and(|(name, _)| name == "R") && bands.len() > 1;
    let (name, channel) = bands[band_index(band.or(is_color.then_some(1)), bands.len())?].clone();

    let samples = UVec2::new(header.layer_size.x().try_into()?, header.layer_size.y().try_into()?);
    let sample_type = if header.channels.list[channel].sample_type == ExrType::U32 {
        SampleType::U32
    } else {
        SampleType::F32
    };
    let owned = file.clone();
    let mut raster =
        Raster::new(&file.path, samples, sample_type, move |scratch, _| spool(&owned, channel, scratch));
    raster.is_heightmap = true;
    if is_color && band.is_none() {
        raster.notices.push(format!("its channel {name} is taken as the heights; --band changes that"));
    }
    Ok(raster)
}

fn spool(file: &InputFile, channel: usize, scratch: &Scratch) -> Outcome<Box<dyn ValueReader>> {
    let chunks = open(file)?
        .filter_chunks(false, |_, _, block| block.layer == 0 && block.level == (0, 0).into())
        .map_err(damaged)?;
    let channels = chunks.headers()[0].channels.clone();
    let mut spool = Spool::new(scratch);
    for block in chunks.sequential_decompressor(false) {
        for line in block.map_err(damaged)?.lines(&channels).filter(|line| line.location.channel == channel) {
            let values: Result<Vec<f32>, _> = match channels.list[channel].sample_type {
                ExrType::F16 => line.read_samples::<f16>().map(|value| value.map(f32::from)).collect(),
                ExrType::F32 => line.read_samples::<f32>().collect(),
                ExrType::U32 => {
                    line.read_samples::<u32>().map(|value| value.map(|value| value as f32)).collect()
                }
            };
            let first = line.location.position;
            (first.x()..)
                .zip(values.map_err(damaged)?)
                .try_for_each(|(column, value)| spool.put(column, first.y(), value))?;
        }
    }
    spool.finish()
}

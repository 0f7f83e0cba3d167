//! Writes one band as a PNG of linear 16-bit grey.

use std::io::{self, Seek, SeekFrom, Write};

use super::{OutputRaster, SOFTWARE, Sink};
use crate::source::Field;
use crate::{Error, Result};

/// Writes a PNG in which 0 and no data are black, and the value `white` is white. Tiles are gathered in a
/// temporary file first, because a PNG must be written row by row.
pub(crate) fn write_grey_png<T>(
    raster: &OutputRaster<'_>,
    white: f32,
    writer: impl Write,
    fill: impl FnOnce(Sink<'_>) -> Result<T>,
) -> Result<T> {
    let temp_file_error = |error| Error::write(&std::env::temp_dir(), error);
    let mut spool = tempfile::tempfile().map_err(temp_file_error)?;
    let mut spool_tile = |tile: &Field| {
        for (range, row) in raster.samples.rows_of(tile.rect).zip(tile.values.chunks(tile.rect.size().x)) {
            let greys = row.iter().flat_map(|value| ((value / white * 65535.0).round() as u16).to_be_bytes());
            spool.seek(SeekFrom::Start(2 * range.start as u64))?;
            spool.write_all(&greys.collect::<Vec<_>>())?;
        }
        Ok(())
    };
    let result =
        fill(&mut |tiles| tiles.iter().try_for_each(|(_, tile)| spool_tile(tile)).map_err(temp_file_error))?;

    let encode = || -> io::Result<()> {
        let mut encoder =
            png::Encoder::new(writer, raster.samples.size().x as u32, raster.samples.size().y as u32);
        encoder.set_color(png::ColorType::Grayscale);
        encoder.set_depth(png::BitDepth::Sixteen);
        encoder.set_source_gamma(png::ScaledFloat::new(1.0));
        encoder.add_text_chunk("Software".to_owned(), SOFTWARE.to_owned())?;
        let (name, unit) = (&raster.contents.band_names[0], raster.contents.quantities[0].units[0]);
        let description = format!("{name}; white is {white} {}", if unit == "1" { "" } else { unit });
        encoder.add_text_chunk("Description".to_owned(), description.trim_end().to_owned())?;
        let mut image = encoder.write_header()?;
        let mut rows = image.stream_writer()?;
        spool.rewind()?;
        io::copy(&mut spool, &mut rows)?;
        rows.finish()?;
        Ok(image.finish()?)
    };
    encode().map(|()| result).map_err(Error::Output)
}

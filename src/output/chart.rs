//! Writes a chart: a canvas over an opaque background.

use std::io::{self, Write};

use super::{Canvas, SOFTWARE, over_opaque};

/// The pixels of a white background of the canvas's size.
pub(crate) fn white_background(canvas: &Canvas) -> Vec<[u8; 3]> {
    vec![[255; 3]; canvas.size.element_product() as usize]
}

pub(crate) fn write_chart(
    canvas: &Canvas,
    mut background: Vec<[u8; 3]>,
    writer: impl Write,
) -> io::Result<()> {
    for (under, over) in background.iter_mut().zip(canvas.rasterize(0..canvas.size.y).unwrap_or_default()) {
        *under = over_opaque(over, *under);
    }
    let mut encoder = png::Encoder::new(writer, canvas.size.x, canvas.size.y);
    encoder.set_color(png::ColorType::Rgb);
    encoder.add_text_chunk("Software".to_owned(), SOFTWARE.to_owned())?;
    let mut image = encoder.write_header()?;
    image.write_image_data(background.as_flattened())?;
    Ok(image.finish()?)
}

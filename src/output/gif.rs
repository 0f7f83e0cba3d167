//! Writes a looping GIF, one frame at a time. Each frame has a palette of its own, since the light changes.

use std::io::{self, Write};

use color_quant::NeuQuant;
use glam::UVec2;
use rayon::prelude::*;

/// The palette is learnt from about this many of a frame's pixels.
const PALETTE_SAMPLES: usize = 60_000;
/// The range of the noise that hides the steps between the palette's colours, in bytes of sRGB.
const DITHER: f64 = 7.0;

pub(crate) struct GifWriter<W: Write> {
    encoder: gif::Encoder<W>,
    size: UVec2,
    frames_per_second: f64,
    frames: u32,
}

impl<W: Write> GifWriter<W> {
    pub fn new(writer: W, size: UVec2, frames_per_second: f64) -> io::Result<Self> {
        let mut encoder = gif::Encoder::new(writer, size.x as u16, size.y as u16, &[]).map_err(io_error)?;
        encoder.set_repeat(gif::Repeat::Infinite).map_err(io_error)?;
        Ok(Self { encoder, size, frames_per_second, frames: 0 })
    }

    /// `rgb` has three bytes for each pixel.
    pub fn add(&mut self, rgb: &[u8]) -> io::Result<()> {
        let pixels: &[[u8; 3]] = rgb.as_chunks().0;
        // A large prime spreads the samples over the frame, and repeats the pixels of a small one.
        let samples = (0..PALETTE_SAMPLES).map(|n| pixels[n * 1_000_003 % pixels.len()]);
        let samples = Vec::from_iter(samples.flat_map(|[red, green, blue]| [red, green, blue, u8::MAX]));
        let palette = NeuQuant::new(1, 256, &samples);

        let (width, mut indices) = (self.size.x as usize, vec![0; pixels.len()]);
        indices.par_chunks_mut(width).zip(pixels.par_chunks(width)).enumerate().for_each(
            |(y, (indices, row))| {
                for (x, (index, &[red, green, blue])) in indices.iter_mut().zip(row).enumerate() {
                    // The R2 sequence is the same in every frame, so the dither does not crawl. A flat
                    // colour, such as a poster's floor, gets none.
                    let noise = (x as f64 * 0.754_877_666_2 + y as f64 * 0.569_840_291).fract() - 0.5;
                    let is_flat =
                        row[x.saturating_sub(4)..width.min(x + 5)].iter().all(|other| *other == row[x]);
                    let dithered = |byte: u8| {
                        byte.saturating_add_signed(if is_flat { 0 } else { (DITHER * noise).round() as i8 })
                    };
                    *index =
                        palette.index_of(&[dithered(red), dithered(green), dithered(blue), u8::MAX]) as u8;
                }
            },
        );

        let mut frame = gif::Frame::from_palette_pixels(
            width as u16,
            self.size.y as u16,
            indices,
            palette.color_map_rgb(),
            None,
        );
        // Delays are whole hundredths of a second. Rounding the frames' times keeps the mean rate.
        let hundredths = |frame: u32| (100.0 * f64::from(frame) / self.frames_per_second).round();
        frame.delay = (hundredths(self.frames + 1) - hundredths(self.frames)) as u16;
        self.frames += 1;
        self.encoder.write_frame(&frame).map_err(io_error)
    }

    pub fn finish(self) -> io::Result<()> {
        self.encoder.into_inner().map(drop).map_err(io_error)
    }
}

fn io_error(error: gif::EncodingError) -> io::Error {
    if let gif::EncodingError::Io(error) = error { error } else { io::Error::other(error) }
}

//! A texture as the bytes of an image file.

use std::io;

use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;
use image::{DynamicImage, ImageError};

use crate::{Error, Result};

const JPEG_QUALITY: u8 = 90;

#[derive(Clone, PartialEq)]
pub(super) struct EncodedImage {
    pub mime_type: &'static str,
    pub bytes: Vec<u8>,
}

impl EncodedImage {
    pub fn jpeg(image: &DynamicImage) -> Result<Self> {
        let mut bytes = Vec::new();
        image.write_with_encoder(JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY)).map_err(failed)?;
        Ok(Self { mime_type: "image/jpeg", bytes })
    }

    pub fn png(image: &DynamicImage) -> Result<Self> {
        let mut bytes = Vec::new();
        image.write_with_encoder(PngEncoder::new(&mut bytes)).map_err(failed)?;
        Ok(Self { mime_type: "image/png", bytes })
    }
}

fn failed(error: ImageError) -> Error {
    Error::Output(io::Error::other(error))
}

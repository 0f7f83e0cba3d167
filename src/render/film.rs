//! Writes a sequence of pictures as one film, a frame at a time.

use std::fmt;
use std::io::{self, Write};
use std::path::Path;

use glam::UVec2;

use crate::error::check_range;
use crate::output::{Container, Ffmpeg, GifWriter};
use crate::{Error, Picture, Result};

/// A GIF's delays are hundredths of a second, and browsers take one of those for a tenth.
const MAX_GIF_FPS: f64 = 50.0;

/// A file format for a film.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "video", alias = "movie")]
pub enum FilmFormat {
    /// A looping animated PNG, which loses nothing. See also [`Animation`].
    Apng,
    /// A looping GIF, with 256 dithered colours in each frame. Transparent pixels are composited over white.
    Gif,
    /// H.264 in MP4, through FFmpeg. Transparent pixels are composited over white. A side with an odd number
    /// of pixels repeats its last, as players need.
    Mp4,
    /// VP9 in WebM, through FFmpeg. It keeps transparency.
    WebM,
}

impl FilmFormat {
    /// The format that a file's extension names: `png`, `apng`, `gif`, `mp4` or `webm`, in any letter case.
    pub fn of_path(path: impl AsRef<Path>) -> Option<Self> {
        match path.as_ref().extension()?.to_str()?.to_lowercase().as_str() {
            "png" | "apng" => Some(Self::Apng),
            "gif" => Some(Self::Gif),
            "mp4" => Some(Self::Mp4),
            "webm" => Some(Self::WebM),
            _ => None,
        }
    }

    /// Checks that the format can have this rate, and that FFmpeg is installed if it needs that. Call it
    /// before any long work, to fail early. A lack of FFmpeg is an [`Error::Output`].
    pub fn check(self, frames_per_second: f64) -> Result<()> {
        let (name, max) =
            if self == Self::Gif { ("a GIF's frame rate", MAX_GIF_FPS) } else { ("the frame rate", 600.0) };
        check_range(name, frames_per_second, 0.01..=max)?;
        self.container().map_or(Ok(()), |container| container.encoder().map(drop).map_err(Error::Output))
    }

    /// Writes the first `frames` of `pictures`, which must all have the same size, precision and channels.
    /// Only one is held at a time. Failures of `writer` and of FFmpeg are [`Error::Output`].
    ///
    /// ```
    /// use ridgelight::{FilmFormat, Gpu, Renderer, Settings, Terrain};
    ///
    /// let mut settings = Settings::default();
    /// for (key, value) in [("turntable", "true"), ("frames", "3"), ("size", "64x36")] {
    ///     settings.set(key, value)?;
    /// }
    /// let (terrain, mut renderer) = (Terrain::sample()?, Renderer::new(&Gpu::new()?)?);
    /// let scenes = settings.frames(&settings.scene()?, &terrain)?;
    /// let mut gif = Vec::new();
    /// FilmFormat::Gif.write(renderer.render_each(&terrain, &scenes, |_| {}), 3, 24.0, &mut gif)?;
    /// assert!(gif.starts_with(b"GIF89a"));
    /// # Ok::<(), ridgelight::Error>(())
    /// ```
    pub fn write(
        self,
        pictures: impl IntoIterator<Item = Result<Picture>>,
        frames: u32,
        frames_per_second: f64,
        mut writer: impl Write,
    ) -> Result<()> {
        self.check(frames_per_second)?;
        let mut pictures = pictures.into_iter();
        let mut next = || {
            pictures
                .next()
                .unwrap_or_else(|| Err(Error::Invalid(format!("a film lacks some of its {frames} frames"))))
        };
        check_range("the number of frames", frames, 1..=u32::MAX)?;
        let first = next()?;
        let shape = |picture: &Picture| (picture.width(), picture.height(), picture.channels);
        let (first_shape, writer) = (shape(&first), &mut writer as &mut dyn Write);
        let mut encoder =
            FilmEncoder::start(self, &first, frames, frames_per_second, writer).map_err(Error::Output)?;
        drop(first);
        for _ in 1..frames {
            let picture = next()?;
            if shape(&picture) != first_shape {
                return Err(Error::Invalid(
                    "a film's frames must all have the same size and channels".to_owned(),
                ));
            }
            encoder.add(&picture).map_err(Error::Output)?;
        }
        encoder.finish().map_err(Error::Output)
    }

    fn container(self) -> Option<Container> {
        match self {
            Self::Apng | Self::Gif => None,
            Self::Mp4 => Some(Container::Mp4),
            Self::WebM => Some(Container::WebM),
        }
    }
}

enum FilmEncoder<'a> {
    Apng(Box<Animation<&'a mut dyn Write>>),
    Gif(GifWriter<&'a mut dyn Write>),
    Ffmpeg { ffmpeg: Ffmpeg, has_alpha: bool, writer: &'a mut dyn Write },
}

impl<'a> FilmEncoder<'a> {
    /// Starts a film, and adds its first picture.
    fn start(
        format: FilmFormat,
        first: &Picture,
        frames: u32,
        fps: f64,
        writer: &'a mut dyn Write,
    ) -> io::Result<Self> {
        let size = UVec2::new(first.width(), first.height());
        let mut encoder = match format.container() {
            Some(container) => {
                let has_alpha = container == Container::WebM && first.channels == 4;
                Self::Ffmpeg { ffmpeg: Ffmpeg::start(container, size, has_alpha, fps)?, has_alpha, writer }
            }
            None if format == FilmFormat::Gif => Self::Gif(GifWriter::new(writer, size, fps)?),
            None => return Ok(Self::Apng(Box::new(Animation::new(writer, first, frames, fps)?))),
        };
        encoder.add(first).map(|()| encoder)
    }

    fn add(&mut self, picture: &Picture) -> io::Result<()> {
        match self {
            Self::Apng(animation) => animation.add(picture),
            Self::Gif(gif) => gif.add(picture.rgb()),
            Self::Ffmpeg { ffmpeg, has_alpha: true, .. } => ffmpeg.add(&picture.to_rgba()),
            Self::Ffmpeg { ffmpeg, .. } => ffmpeg.add(picture.rgb()),
        }
    }

    fn finish(self) -> io::Result<()> {
        match self {
            Self::Apng(animation) => animation.finish(),
            Self::Gif(gif) => gif.finish(),
            Self::Ffmpeg { ffmpeg, writer, .. } => ffmpeg.finish(writer),
        }
    }
}

/// A writer for a looping animated PNG (APNG), which takes one picture at a time.
#[doc(alias = "APNG")]
pub struct Animation<W: Write> {
    writer: png::Writer<W>,
}

impl<W: Write> Animation<W> {
    /// Starts an animation of `frames` pictures, and writes the first. All must have the same size, precision
    /// and channels.
    pub fn new(writer: W, first: &Picture, frames: u32, frames_per_second: f64) -> io::Result<Self> {
        let mut encoder = first.png_encoder(writer)?;
        encoder.set_animated(frames, 0)?;
        encoder.set_frame_delay(100, (100.0 * frames_per_second).round() as u16)?;
        encoder.validate_sequence(true);
        let mut animation = Self { writer: encoder.write_header()? };
        animation.add(first).map(|()| animation)
    }

    /// Writes the next picture.
    pub fn add(&mut self, picture: &Picture) -> io::Result<()> {
        let mut bytes = Vec::new();
        picture.write_png_rows(&mut bytes)?;
        Ok(self.writer.write_image_data(&bytes)?)
    }

    /// Completes the file. It fails if fewer pictures were written than were announced.
    pub fn finish(self) -> io::Result<()> {
        Ok(self.writer.finish()?)
    }
}

impl<W: Write> fmt::Debug for Animation<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Animation").finish_non_exhaustive()
    }
}

//! Encodes MP4 and WebM by piping frames to FFmpeg.

use std::fs::File;
use std::io::{self, Write};
use std::process::{Child, Command, Stdio};

use glam::UVec2;
use tempfile::TempDir;

/// The encoders for a container from the best down, each with its options.
type Encoders = &'static [(&'static str, &'static str)];

const MP4_ENCODERS: Encoders = &[("libx264", "-crf 18"), ("libopenh264", "-b:v 16M"), ("mpeg4", "-q:v 2")];
const WEBM_ENCODERS: Encoders =
    &[("libvpx-vp9", "-crf 24 -b:v 0 -cpu-used 3 -row-mt 1"), ("libvpx", "-crf 8 -b:v 16M -auto-alt-ref 0")];
/// Players take untagged video to be BT.601 or BT.709 by its size, so the matrix is stated.
const COLOR_OPTIONS: &str =
    "-colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1 -color_range tv";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Container {
    Mp4,
    WebM,
}

/// A running FFmpeg. It writes to a temporary folder, because it must seek back to finish a file's index.
pub(crate) struct Ffmpeg {
    child: Child,
    folder: TempDir,
}

impl Container {
    /// Returns the best encoder that the installed FFmpeg has, and its options.
    pub fn encoder(self) -> io::Result<(&'static str, &'static str)> {
        let (name, encoders) =
            if self == Self::Mp4 { ("MP4", MP4_ENCODERS) } else { ("WebM", WEBM_ENCODERS) };
        let remedy = "install it (Debian: ffmpeg), or write a .gif or numbered frames";
        let listed = Command::new("ffmpeg").args(["-hide_banner", "-encoders"]).stdin(Stdio::null()).output();
        let listed = listed.map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => {
                io::Error::other(format!("{name} needs FFmpeg, which is not installed: {remedy}"))
            }
            _ => io::Error::other(format!("{name} needs FFmpeg, which did not start ({error}): {remedy}")),
        })?;
        let listed = String::from_utf8_lossy(&listed.stdout);
        let is_listed =
            |encoder: &str| listed.lines().any(|line| line.split_whitespace().nth(1) == Some(encoder));
        encoders.iter().copied().find(|(encoder, _)| is_listed(encoder)).ok_or_else(|| {
            io::Error::other(format!(
                "{name} needs FFmpeg with {}, and this one has no such encoder",
                encoders[0].0
            ))
        })
    }
}

impl Ffmpeg {
    /// Starts a film whose frames are RGB, or RGBA if it `has_alpha`. Only WebM can have that.
    pub fn start(
        container: Container,
        size: UVec2,
        has_alpha: bool,
        frames_per_second: f64,
    ) -> io::Result<Self> {
        let ((encoder, options), folder) = (container.encoder()?, tempfile::tempdir()?);
        let (input, output) = if has_alpha { ("rgba", "yuva420p") } else { ("rgb24", "yuv420p") };
        let mut filters = String::new();
        // H.264 as players decode it has even sides, so an odd one repeats its last pixel.
        if container == Container::Mp4 && size % 2 != UVec2::ZERO {
            let UVec2 { x, y } = size % 2;
            filters = format!("format=gbrp,pad=iw+{x}:ih+{y},fillborders=right={x}:bottom={y}:mode=smear,");
        }
        let muxer = if container == Container::Mp4 { "-movflags +faststart -f mp4" } else { "-f webm" };
        let arguments = format!(
            "-v error -f rawvideo -pix_fmt {input} -video_size {}x{} -framerate {frames_per_second} -i pipe:0 \
             -vf {filters}scale=out_color_matrix=bt709:out_range=tv:flags=accurate_rnd,format={output} \
             -c:v {encoder} {options} {COLOR_OPTIONS} {muxer} film",
            size.x, size.y
        );
        let child = Command::new("ffmpeg")
            .args(arguments.split_whitespace())
            .current_dir(&folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(File::create(folder.path().join("errors"))?)
            .spawn()?;
        Ok(Self { child, folder })
    }

    pub fn add(&mut self, pixels: &[u8]) -> io::Result<()> {
        let written = self.child.stdin.as_mut().map_or(Ok(()), |pipe| pipe.write_all(pixels));
        // A broken pipe says nothing, but what FFmpeg printed before it ended does.
        written
            .or_else(|error| self.wait().and(Err(io::Error::other(format!("FFmpeg ended early: {error}")))))
    }

    /// Ends the film, and copies it to `writer`.
    pub fn finish(mut self, mut writer: impl Write) -> io::Result<()> {
        self.wait()?;
        io::copy(&mut File::open(self.folder.path().join("film"))?, &mut writer).map(drop)
    }

    fn wait(&mut self) -> io::Result<()> {
        let status = self.child.wait()?;
        if status.success() {
            return Ok(());
        }
        let errors = std::fs::read(self.folder.path().join("errors"))?;
        let first = String::from_utf8_lossy(&errors).lines().next().map_or(status.to_string(), str::to_owned);
        Err(io::Error::other(format!("FFmpeg failed: {first:.300}")))
    }
}

impl Drop for Ffmpeg {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

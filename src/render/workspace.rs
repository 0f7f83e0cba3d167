//! The buffers that the passes work in, for one band of rows.

use glam::UVec2;
use wgpu::BufferUsages as Usage;

use super::kernels::Features;
use crate::gpu::uniforms::{Mark, PAUSE_BYTES, Path};
use crate::gpu::{Gpu, Words};

/// `ROW_PIXELS` in `shade.wgsl`.
pub(super) const ROW_PIXELS: u32 = wgpu::COPY_BYTES_PER_ROW_ALIGNMENT / 4;
const FILM_BYTES: usize = 16;
const SHADE_BYTES: usize = 8;
/// With a path's copy for reading back.
pub(super) const PIXEL_BYTES: usize =
    2 * size_of::<Path>() + PAUSE_BYTES + size_of::<Mark>() + FILM_BYTES + SHADE_BYTES + 4;

pub(super) struct Workspace {
    pub size: UVec2,
    pub paths: Words,
    pub pauses: wgpu::Buffer,
    pub marks: Words,
    pub film: wgpu::Buffer,
    pub shades: wgpu::Buffer,
    pub pixels: wgpu::Buffer,
}

impl Workspace {
    pub fn new(gpu: &Gpu, size: UVec2, samples: u32, features: Features) -> Self {
        let (count, readable) = (size.element_product() as usize, Usage::STORAGE | Usage::COPY_SRC);
        // One that is not used must still be bound.
        let optional =
            |label, is_used, bytes| gpu.buffer(label, if is_used { count * bytes } else { bytes }, readable);
        Self {
            size,
            paths: Words::new(gpu, "paths", count * size_of::<Path>()),
            pauses: gpu.buffer("pauses", count * PAUSE_BYTES, Usage::STORAGE),
            marks: Words::new(gpu, "marks", usize::from(features.has_marks()) * count * size_of::<Mark>()),
            film: optional("film", samples > 1 || features.is_deep(), FILM_BYTES),
            shades: optional("shades", features.keeps_shade, SHADE_BYTES),
            pixels: gpu.buffer(
                "pixels",
                4 * (size.x.next_multiple_of(ROW_PIXELS) * size.y) as usize,
                readable,
            ),
        }
    }

    /// Pixels from the start of one row of `pixels` to that of the next.
    pub fn stride(&self) -> u32 {
        self.size.x.next_multiple_of(ROW_PIXELS)
    }

    pub fn bytes(&self) -> u64 {
        let Self { paths, pauses, marks, film, shades, pixels, .. } = self;
        paths.bytes() + marks.bytes() + pauses.size() + film.size() + shades.size() + pixels.size()
    }

    /// A buffer that any of them can be read through.
    pub fn staging(&self, gpu: &Gpu) -> wgpu::Buffer {
        gpu.buffer(
            "staging",
            self.paths.bytes().max(self.pixels.size()) as usize,
            Usage::MAP_READ | Usage::COPY_DST,
        )
    }
}

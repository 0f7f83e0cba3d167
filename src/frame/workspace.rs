//! The buffers that the passes work in, for one strip of rows.

use std::ops::Range;

use super::feedback::Feedback;
use super::{FrameDescriptor, FrameOutput, RayStart, stride_for};
use crate::Result;
use crate::gpu::{Device, ROW_WORDS, Resource, WordArray};

/// The indices of the G-buffer's channels, which `gbuffer.wgsl` documents.
pub(super) mod channel {
    pub const DISTANCE_M: usize = 0;
    pub const NODE: usize = 1;
    pub const POSITION: usize = 2;
    pub const VISIBILITY: usize = 4;
    pub const FILM: usize = 5;
    pub const FACE: usize = 12;
    pub const ABOVE_PATCH_M: usize = 13;
    pub const STAGE: usize = 16;
    pub const PAUSED_RAY: usize = 17;
}

/// These two must equal the constants in `gbuffer.wgsl`.
pub(super) const SKY: u32 = u32::MAX;
pub(super) const TOP: u32 = 1;
/// An unused buffer must still be bound, so it cannot be empty.
const MIN_BUFFER_BYTES: usize = 16;

/// The storage that a workspace needs for each pixel.
#[derive(Clone, Copy)]
pub(super) struct WorkspaceLayout {
    pub channels: usize,
    pub pixel_bytes: usize,
    pub layer_bytes: usize,
    pub light_bytes: usize,
}

pub(super) struct Workspace {
    layout: WorkspaceLayout,
    /// The number of pixels that fit, which is also the length of each channel.
    pub capacity: usize,
    gbuffer: WordArray,
    pub work_list_size: wgpu::Buffer,
    pub feedback: wgpu::Buffer,
    pub pixels: wgpu::Buffer,
    pub layers: wgpu::Buffer,
    pub light_sums: wgpu::Buffer,
    /// The id and the rows of the hits that the G-buffer holds.
    pub hits: Option<(u64, Range<u32>)>,
}

impl WorkspaceLayout {
    pub fn of(frame: &FrameDescriptor, can_pause: bool) -> Self {
        let features = frame.features_for(can_pause);
        let channels = match () {
            () if can_pause => channel::PAUSED_RAY + 8,
            () if features.is_draped
                || features.has_objects
                || features.is_block_world
                || features.is_slab =>
            {
                channel::STAGE
            }
            () if features.accumulates => channel::FACE,
            () if frame.is_fused(can_pause) => channel::NODE,
            () => channel::FILM,
        };
        let color_bytes = if features.is_deep() { size_of::<[f32; 4]>() } else { size_of::<[u8; 4]>() };
        Self {
            channels,
            pixel_bytes: usize::from(frame.is_shaded()) * color_bytes,
            layer_bytes: usize::from(frame.keeps_layers) * size_of::<[f32; 2]>(),
            light_bytes: usize::from(features.keeps_light) * size_of::<[f32; 4]>(),
        }
    }

    pub fn output_bytes(self) -> usize {
        self.pixel_bytes + self.layer_bytes + self.light_bytes
    }

    pub fn bytes(self) -> usize {
        4 * self.channels + self.output_bytes()
    }

    fn can_hold(self, other: Self) -> bool {
        let parts = |one: Self| [one.channels, one.pixel_bytes, one.layer_bytes, one.light_bytes];
        parts(self).into_iter().zip(parts(other)).all(|(own, needed)| own >= needed)
    }
}

impl Workspace {
    /// The most pixels that the device can bind.
    pub fn max_pixels(device: &Device, layout: WorkspaceLayout) -> usize {
        WordArray::max_len(device) / layout.channels / ROW_WORDS * ROW_WORDS
    }

    pub fn new(
        device: &Device,
        frame: &FrameDescriptor,
        layout: WorkspaceLayout,
        pixels: usize,
    ) -> Result<Self> {
        let capacity = pixels.next_multiple_of(ROW_WORDS);
        let output =
            |label, bytes: usize| device.storage_buffer(label, (capacity * bytes).max(MIN_BUFFER_BYTES));
        let arguments = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::INDIRECT;
        Ok(Self {
            layout,
            capacity,
            gbuffer: WordArray::new(device, "G-buffer", layout.channels * capacity)?,
            work_list_size: device.buffer("work list size", size_of::<[u32; 4]>(), arguments)?,
            feedback: device
                .storage_buffer("feedback", Feedback::bytes_for(&frame.tree).next_power_of_two())?,
            pixels: output("pixels", layout.pixel_bytes)?,
            layers: output("layers", layout.layer_bytes)?,
            light_sums: output("light_sums", layout.light_bytes)?,
            hits: None,
        })
    }

    pub fn can_hold(&self, frame: &FrameDescriptor, layout: WorkspaceLayout, pixels: usize) -> bool {
        let has_feedback = self.feedback.size() as usize >= Feedback::bytes_for(&frame.tree);
        has_feedback && self.capacity >= pixels && self.layout.can_hold(layout)
    }

    pub fn bytes(&self) -> u64 {
        (self.capacity * self.layout.bytes()) as u64
    }

    pub fn resource(&self, name: &str, output: &FrameOutput) -> Option<Resource> {
        let buffer = match (name, output) {
            ("gbuffer", _) => return Some(self.gbuffer.resource()),
            ("work_list_size" | "new_work_list_size", _) => &self.work_list_size,
            ("feedback", _) => &self.feedback,
            ("pixels", _) => &self.pixels,
            ("layers", _) => &self.layers,
            ("light_sums", _) => &self.light_sums,
            ("sums", FrameOutput::Sums(sums)) => sums,
            _ => return None,
        };
        Some(Resource::Buffer(buffer.clone()))
    }

    /// Writes `starts`, in rows of `width`, into the G-buffer as the primary pass would store their hits.
    pub fn write_hits(&self, device: &Device, starts: &[Option<RayStart>], width: u32, has_objects: bool) {
        let stride = stride_for(width) as usize;
        let write = |channel: usize, word_of: fn(RayStart) -> u32, of_none: u32| {
            let mut words = Vec::with_capacity(starts.len() / width as usize * stride);
            for row in starts.chunks(width as usize) {
                words.extend(row.iter().map(|start| start.map_or(of_none, word_of)));
                words.resize(words.len().next_multiple_of(stride), of_none);
            }
            self.gbuffer.write(device, channel * self.capacity, &words);
        };
        write(channel::DISTANCE_M, |_| 0, 0);
        write(channel::NODE, |start| start.node, SKY);
        write(channel::POSITION, |start| start.at.x.to_bits(), 0);
        write(channel::POSITION + 1, |start| start.at.y.to_bits(), 0);
        write(channel::VISIBILITY, |_| 0, 0);
        if has_objects {
            write(channel::FACE, |start| start.roof_m.map_or(0, |_| TOP), 0);
            write(channel::ABOVE_PATCH_M, |start| start.roof_m.unwrap_or(0.0).to_bits(), 0);
        }
    }
}

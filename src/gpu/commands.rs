//! Commands for the device as plain data, and the only code that encodes them.

use std::ops::Range;

use glam::{UVec2, UVec3};

/// The bytes from one job to the next in their buffer. No device needs a larger alignment.
pub(super) const JOB_STRIDE: usize = 256;

pub(crate) enum DeviceCommand {
    Dispatch(Dispatch),
    Clear(wgpu::Buffer),
    /// Copies the first `bytes` of `from` to `offset` in `to`.
    Copy {
        from: wgpu::Buffer,
        bytes: u64,
        to: wgpu::Buffer,
        offset: u64,
    },
    /// Copies pixels of four bytes into `rows` of a texture. The source starts at `first_pixel`, and has
    /// `stride` pixels per row.
    CopyToTexture {
        from: wgpu::Buffer,
        first_pixel: u32,
        stride: u32,
        to: wgpu::Texture,
        rows: Range<u32>,
    },
}

pub(crate) struct Dispatch {
    /// The name under which its time is reported.
    pub name: &'static str,
    pub pipeline: wgpu::ComputePipeline,
    pub bind_group: wgpu::BindGroup,
    /// The bytes of the dispatch's parameters, if its kernel takes any.
    pub job: Option<Vec<u8>>,
    pub workgroups: Workgroups,
    /// An estimate of its work: the most pixels that it may trace or shade. It is 0 for work that is
    /// negligible beside that.
    pub workload: u32,
    /// Whether its time is typical for its workload, so that the cost model may learn from it.
    pub is_typical: bool,
}

impl Dispatch {
    /// The name of a dispatch whose only purpose is to make the driver compile its kernel.
    pub const UNTIMED: &str = "warm-up";
}

pub(crate) enum Workgroups {
    Direct(UVec3),
    /// An earlier dispatch wrote the number of workgroups to this buffer.
    Indirect(wgpu::Buffer),
}

impl Workgroups {
    /// One workgroup for each 8 x 8 block of `size`.
    pub fn over(size: UVec2) -> Self {
        Self::Direct(size.map(|side| side.div_ceil(8)).extend(1))
    }
}

pub(super) fn dispatches(commands: &[DeviceCommand]) -> impl Iterator<Item = &Dispatch> {
    commands.iter().filter_map(|command| match command {
        DeviceCommand::Dispatch(dispatch) => Some(dispatch),
        _ => None,
    })
}

/// The contents of the jobs' buffer, as `encode` expects them.
pub(super) fn jobs_of(commands: &[DeviceCommand]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for dispatch in dispatches(commands) {
        let end = bytes.len() + JOB_STRIDE;
        bytes.extend(dispatch.job.iter().flatten());
        bytes.resize(end, 0);
    }
    bytes
}

/// Dispatch n writes the `timestamps` 2n and 2n + 1.
pub(super) fn encode(
    commands: &[DeviceCommand],
    timestamps: Option<&wgpu::QuerySet>,
    encoder: &mut wgpu::CommandEncoder,
) {
    let mut dispatched = 0;
    for command in commands {
        match command {
            DeviceCommand::Dispatch(dispatch) => {
                encode_dispatch(dispatch, dispatched, timestamps, encoder);
                dispatched += 1;
            }
            DeviceCommand::Clear(buffer) => encoder.clear_buffer(buffer, 0, None),
            DeviceCommand::Copy { from, bytes, to, offset } => {
                encoder.copy_buffer_to_buffer(from, 0, to, *offset, *bytes)
            }
            DeviceCommand::CopyToTexture { from, first_pixel, stride, to, rows } => {
                let (offset, bytes_per_row) = (4 * u64::from(*first_pixel), Some(4 * stride));
                let layout = wgpu::TexelCopyBufferLayout { offset, bytes_per_row, rows_per_image: None };
                let origin = wgpu::Origin3d { x: 0, y: rows.start, z: 0 };
                encoder.copy_buffer_to_texture(
                    wgpu::TexelCopyBufferInfo { buffer: from, layout },
                    wgpu::TexelCopyTextureInfo { origin, ..to.as_image_copy() },
                    wgpu::Extent3d { height: rows.len() as u32, ..to.size() },
                );
            }
        }
    }
}

fn encode_dispatch(
    dispatch: &Dispatch,
    n: u32,
    timestamps: Option<&wgpu::QuerySet>,
    encoder: &mut wgpu::CommandEncoder,
) {
    let timestamp_writes = timestamps.map(|query_set| wgpu::ComputePassTimestampWrites {
        query_set,
        beginning_of_pass_write_index: Some(2 * n),
        end_of_pass_write_index: Some(2 * n + 1),
    });
    let mut pass = encoder
        .begin_compute_pass(&wgpu::ComputePassDescriptor { label: Some(dispatch.name), timestamp_writes });
    pass.set_pipeline(&dispatch.pipeline);
    pass.set_bind_group(
        0,
        &dispatch.bind_group,
        dispatch.job.as_ref().map(|_| n * JOB_STRIDE as u32).as_slice(),
    );
    match &dispatch.workgroups {
        Workgroups::Direct(count) => pass.dispatch_workgroups(count.x, count.y, count.z),
        Workgroups::Indirect(arguments) => pass.dispatch_workgroups_indirect(arguments, 0),
    }
}

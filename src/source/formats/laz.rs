//! Decompresses the points of a LAZ file, a few chunks at a time on all cores.
//!
//! The decoder trusts the sizes that a file states, so they are checked here before it allocates them.

use std::io::{BufReader, Seek, SeekFrom};
use std::ops::ControlFlow;

use laz::laszip::{ChunkTable, ChunkTableEntry};
use laz::{DecompressionSelection, LasZipDecompressor, LazItem, LazItemRecordBuilder, LazItemType, LazVlr};

use crate::source::raster::{Fault, Outcome};
use crate::storage::FileReader;

/// Points of the formats from 6 up are stored in layers. These are the ones that gridding needs, beside X, Y
/// and the return number.
const LAYERS: DecompressionSelection = DecompressionSelection(
    DecompressionSelection::Z | DecompressionSelection::CLASSIFICATION | DecompressionSelection::FLAGS,
);
/// A chunk is decoded whole if it takes no more than this.
const MAX_CHUNK_BYTES: u64 = 256 << 20;
/// The code of the oldest compressor, which has no chunks.
const UNCHUNKED: [u8; 2] = [1, 0];

#[derive(Clone, Copy)]
pub(super) struct PointLayout {
    pub start: u64,
    pub count: u64,
    pub bytes_each: usize,
}

fn damaged(cause: impl std::fmt::Display) -> Fault {
    format!("its compressed points are damaged or cut short ({cause})").into()
}

/// Calls `visit` with the records of about `batch_len` points at a time. `settings` is LAZ's own record.
pub(super) fn for_each_batch(
    bytes: FileReader,
    settings: &[u8],
    layout: PointLayout,
    batch_len: usize,
    mut visit: impl FnMut(&[u8]) -> Outcome<ControlFlow<()>>,
) -> Outcome<()> {
    let vlr = LazVlr::from_buffer(settings).map_err(damaged)?;
    let usual_size =
        |item: &LazItem| LazItemRecordBuilder::new().add_item(item.item_type()).build()[0].size();
    let has_sizes = vlr.items().iter().all(|item| item.size() > 0 && item.size() == usual_size(item));
    if !has_sizes || vlr.items_size() != layout.bytes_each as u64 {
        return Err(damaged("their size is not that of the header"));
    }
    let is_layered = vlr.items().iter().any(|item| item.item_type() == LazItemType::Point14);
    let chunks = if settings.starts_with(&UNCHUNKED) { Vec::new() } else { chunks_of(&bytes, &vlr, layout)? };
    let is_too_large =
        |chunk: &ChunkTableEntry| chunk.point_count * layout.bytes_each as u64 > MAX_CHUNK_BYTES;
    if chunks.is_empty() || chunks.iter().any(is_too_large) {
        return for_each_in_sequence(bytes, vlr, layout, batch_len, visit);
    }

    let (mut at, mut batches) = (layout.start + 8, batches_of(&chunks, batch_len));
    let (mut ready, mut next) = (Vec::new(), Vec::new());
    loop {
        let batch = batches.next().unwrap_or_default();
        let sum = |of: fn(&ChunkTableEntry) -> u64| batch.iter().map(of).sum::<u64>() as usize;
        let packed = bytes.bytes_at(at, sum(|chunk| chunk.byte_count))?;
        if is_layered {
            check_layers(&packed, batch, layout.bytes_each)?;
        }
        next.resize(sum(|chunk| chunk.point_count) * layout.bytes_each, 0);
        // While the pool decodes one batch, this thread passes on the one before.
        let mut decoded = Ok(());
        let flow = rayon::in_place_scope(|scope| {
            scope.spawn(|_| decoded = laz::par_decompress_selective(&packed, &mut next, &vlr, batch, LAYERS));
            if ready.is_empty() { Ok(ControlFlow::Continue(())) } else { visit(&ready) }
        })?;
        decoded.map_err(damaged)?;
        if flow.is_break() || batch.is_empty() {
            return Ok(());
        }
        std::mem::swap(&mut ready, &mut next);
        at += packed.len() as u64;
    }
}

/// Splits `chunks` into runs of just over `batch_len` points.
fn batches_of(mut chunks: &[ChunkTableEntry], batch_len: usize) -> impl Iterator<Item = &[ChunkTableEntry]> {
    std::iter::from_fn(move || {
        let mut totals =
            chunks.iter().scan(0, |total, chunk| Some(std::mem::replace(total, *total + chunk.point_count)));
        let count = totals.position(|before| before >= batch_len as u64).unwrap_or(chunks.len());
        chunks.split_off(..count).filter(|batch| !batch.is_empty())
    })
}

/// Reads the table of chunks, and cuts it off at the header's count of points.
fn chunks_of(bytes: &FileReader, vlr: &LazVlr, layout: PointLayout) -> Outcome<Vec<ChunkTableEntry>> {
    let integer = |at, len| {
        Outcome::Ok(bytes.bytes_at(at, len)?.iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte)))
    };
    // A writer that could not seek back puts the table's offset at the end.
    let table_at = match integer(layout.start, 8)? {
        at if at as i64 <= layout.start as i64 => integer(bytes.len() - 8, 8)?,
        at => at,
    };
    if integer(table_at.saturating_add(4), 4)? > bytes.len() / layout.bytes_each as u64 + 1 {
        return Err(damaged("it claims more chunks than it can hold"));
    }
    let mut reader = BufReader::new(bytes.clone());
    reader.seek(SeekFrom::Start(layout.start))?;
    let (mut chunks, mut points_left, mut bytes_left) = (Vec::new(), layout.count, bytes.len());
    for chunk in ChunkTable::read_from(reader, vlr).map_err(damaged)?.as_ref() {
        let point_count = chunk.point_count.min(points_left).min(u32::MAX.into());
        bytes_left = bytes_left
            .checked_sub(chunk.byte_count)
            .ok_or_else(|| damaged("a chunk is larger than the file"))?;
        points_left -= point_count;
        chunks.push(ChunkTableEntry { point_count, byte_count: chunk.byte_count });
    }
    chunks.truncate(chunks.iter().rposition(|chunk| chunk.point_count > 0).map_or(0, |last| last + 1));
    if points_left > 0 { Err(damaged("it has fewer than its header claims")) } else { Ok(chunks) }
}

/// A layered chunk starts with one whole point, the number of its points, and the size of each layer.
fn check_layers(mut packed: &[u8], chunks: &[ChunkTableEntry], point_bytes: usize) -> Outcome<()> {
    const POINT_LAYERS: usize = 9;
    for chunk in chunks {
        let (own, rest) = packed.split_at(chunk.byte_count as usize);
        let sizes = own.get(point_bytes + 4..).unwrap_or_default().as_chunks().0.iter().take(POINT_LAYERS);
        if sizes.map(|&size| u64::from(u32::from_le_bytes(size))).sum::<u64>() > chunk.byte_count {
            return Err(damaged("a layer is larger than its chunk"));
        }
        packed = rest;
    }
    Ok(())
}

/// Decodes on one core, for a file with no chunks or with huge ones.
fn for_each_in_sequence(
    bytes: FileReader,
    vlr: LazVlr,
    layout: PointLayout,
    batch_len: usize,
    mut visit: impl FnMut(&[u8]) -> Outcome<ControlFlow<()>>,
) -> Outcome<()> {
    let mut reader = BufReader::new(bytes);
    reader.seek(SeekFrom::Start(layout.start))?;
    let (mut decoder, mut records) =
        (LasZipDecompressor::selective(reader, vlr, LAYERS).map_err(damaged)?, Vec::new());
    for first in (0..layout.count).step_by(batch_len) {
        records.resize((layout.count - first).min(batch_len as u64) as usize * layout.bytes_each, 0);
        decoder.decompress_many(&mut records).map_err(damaged)?;
        if visit(&records)?.is_break() {
            break;
        }
    }
    Ok(())
}

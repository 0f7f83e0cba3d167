//! Helpers for the text formats: they read the start and the end of a large file, and parse it on all cores.

use std::io::{self, Read};

use rayon::prelude::*;

use crate::budget::{Budget, share};
use crate::source::raster::{Fault, Outcome};
use crate::storage::InputFile;
use crate::text::{decode_to_utf8, decode_xml};

const HEAD_BYTES: u64 = 1 << 16;
const CHUNK_BYTES: u64 = 1 << 20;
const MAX_CHUNKS_AT_ONCE: usize = 16;
/// The memory that one chunk accounts for, including the next chunk being read and the previous one being
/// consumed.
const MEMORY_PER_CHUNK: usize = 6 << 20;

fn open(file: &InputFile) -> io::Result<impl Read + use<>> {
    file.stream().map(decode_to_utf8)
}

/// Reads a whole XML file of up to `max_mib` MiB.
pub(super) fn xml(file: &InputFile, max_mib: u64) -> Outcome<String> {
    let (mut bytes, max) = (Vec::new(), max_mib << 20);
    if file.len()? > max {
        return Err(format!("it is over {max_mib} MiB, which is the limit").into());
    }
    open(file)?.read_to_end(&mut bytes)?;
    Ok(decode_xml(&bytes))
}

/// Reads the start of a file, which is enough for any header.
pub(super) fn head_bytes(file: &InputFile) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(file)?.take(HEAD_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub(super) fn head(file: &InputFile) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&head_bytes(file)?).into_owned())
}

/// Returns a notice if a file seems to end in the middle of a number, as a broken download may.
/// `is_separator` tells which bytes end a record: one value, or one row.
pub(super) fn truncation_notice(
    file: &InputFile,
    is_separator: impl Fn(&u8) -> bool,
) -> io::Result<Option<String>> {
    // An archive's checksum would tell, and its end is slow to reach.
    if file.is_packed() {
        return Ok(None);
    }
    let bytes = file.open()?;
    let tail = bytes.bytes_at(bytes.len().saturating_sub(1024), bytes.len().min(1024) as usize)?;
    if !tail.last().is_some_and(|byte| byte.is_ascii_digit() || *byte == b'.') {
        return Ok(None);
    }
    let is_numeric = |byte: &u8| byte.is_ascii_digit() || *byte == b'.';
    let numbers = tail.rsplit(is_separator).filter_map(|value| value.rsplit(|byte| !is_numeric(byte)).next());
    let numbers: Vec<_> = numbers.filter(|number| !number.is_empty()).take(6).collect();
    let decimals =
        |number: &[u8]| number.iter().rposition(|&byte| byte == b'.').map(|point| number.len() - point);
    let [last, earlier @ ..] = &numbers[..] else { return Ok(None) };
    // A short last number proves nothing unless those before it all have the same number of decimals.
    let is_shorter = |other: &&[u8]| {
        decimals(other) == decimals(earlier[0])
            && decimals(other).map_or(last.len() < other.len(), |count| decimals(last) < Some(count))
    };
    Ok((earlier.len() == 5 && earlier.iter().all(is_shorter)).then(|| {
        format!(
            "its last number, {}, is shorter than those before it, so the file may be cut short",
            quoted(last)
        )
    }))
}

/// Returns each line with its byte offset. A CRLF also yields an empty line.
pub(super) fn lines(bytes: &[u8]) -> impl Iterator<Item = (usize, &[u8])> + Clone {
    let ends = memchr::memchr2_iter(b'\n', b'\r', bytes).chain([bytes.len()]);
    ends.scan(0, |next, end| {
        let start = std::mem::replace(next, end + 1);
        Some((start, &bytes[start..end]))
    })
}

/// A parse error: its byte offset in the chunk, and its cause.
pub(super) type ChunkError = (usize, String);

/// Quotes up to 40 bytes of a user's text for a message.
pub(super) fn quoted(text: &[u8]) -> String {
    format!("{:?}", String::from_utf8_lossy(&text[..text.len().min(40)]))
}

/// Splits the file, from offset `start` on, into chunks that end at one of `breaks`. Parses the chunks in
/// parallel, and passes the results to `take` in order. A parse error is reported with its line number.
pub(super) fn parse_chunks<T: Send>(
    file: &InputFile,
    start: usize,
    breaks: &[u8],
    budget: Budget,
    parse: impl Fn(&[u8]) -> Result<T, ChunkError> + Sync,
    mut take: impl FnMut(T) -> Outcome<()>,
) -> Outcome<()> {
    let mut reader = open(file)?;
    io::copy(&mut reader.by_ref().take(start as u64), &mut io::sink())?;
    let (mut offset, mut rest) = (start, Vec::new());
    // No tiles are built while a file is parsed, so their share of the budget is free.
    let at_once = budget.capacity_for(share::TILES_IN_MAKING, MEMORY_PER_CHUNK).min(MAX_CHUNKS_AT_ONCE);
    let mut read_chunks = || -> Outcome<Vec<Vec<u8>>> {
        let mut chunks = Vec::new();
        while chunks.len() < at_once {
            let mut chunk = std::mem::take(&mut rest);
            chunk.reserve(CHUNK_BYTES as usize);
            if reader.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk)? as u64 == CHUNK_BYTES {
                let end = chunk
                    .iter()
                    .rposition(|byte| breaks.contains(byte))
                    .ok_or("it has a line of over a megabyte")?;
                rest = chunk.split_off(end + 1);
            }
            if chunk.is_empty() {
                break;
            }
            chunks.push(chunk);
        }
        Ok(chunks)
    };
    let (mut unparsed, mut parsed) = (read_chunks()?, Vec::<(usize, Result<T, ChunkError>)>::new());
    while !(unparsed.is_empty() && parsed.is_empty()) {
        Fault::checkpoint()?;
        let (chunks, earlier) = (std::mem::take(&mut unparsed), std::mem::take(&mut parsed));
        // While the pool parses one batch, this thread consumes the previous batch and reads the next.
        unparsed = rayon::in_place_scope(|scope| {
            scope.spawn(|_| parsed = chunks.par_iter().map(|chunk| (chunk.len(), parse(chunk))).collect());
            for (length, result) in earlier {
                match result {
                    Ok(result) => take(result)?,
                    Err((within, cause)) => return Err(at_line(file, offset + within, &cause)?.into()),
                }
                offset += length;
            }
            read_chunks()
        })?;
    }
    Ok(())
}

/// Prefixes `cause` with the number of the line at `offset`. Lines are counted only for an error, by reading
/// the file again.
pub(super) fn at_line(file: &InputFile, offset: usize, cause: &str) -> io::Result<String> {
    let (mut reader, mut buffer) = (open(file)?.take(offset as u64), vec![0; 1 << 16]);
    let mut counts = [0, 0];
    while let read @ 1.. = reader.read(&mut buffer)? {
        for (count, end) in counts.iter_mut().zip([b'\n', b'\r']) {
            *count += memchr::memchr_iter(end, &buffer[..read]).count();
        }
    }
    Ok(format!("line {}: {cause}", 1 + counts[0].max(counts[1])))
}

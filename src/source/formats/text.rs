//! What the text formats of heights share: a look at each end of a large file, and parsing it on all cores.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use rayon::prelude::*;

use crate::budget::{Budget, share};
use crate::source::raster::Outcome;
use crate::text::open;

const HEAD_BYTES: u64 = 1 << 16;
const CHUNK_BYTES: u64 = 1 << 20;
const MOST_CHUNKS_AT_ONCE: usize = 16;
/// A chunk takes this while the next is read and the last is handed over.
const BYTES_FOR_CHUNK: usize = 6 << 20;

/// The start of a file, which is enough for any header.
pub(super) fn head_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path)?.take(HEAD_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub(super) fn head(path: &Path) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&head_bytes(path)?).into_owned())
}

/// A notice if a file ends in the middle of a number, as a broken download may. `parts_values` tells the bytes that end
/// one value and whatever goes with it.
pub(super) fn doubt_about_end(path: &Path, parts_values: impl Fn(&u8) -> bool) -> io::Result<Option<String>> {
    let (mut file, mut tail) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(1024)))?;
    file.read_to_end(&mut tail)?;
    if !tail.last().is_some_and(|byte| byte.is_ascii_digit() || *byte == b'.') {
        return Ok(None);
    }
    let is_of_number = |byte: &u8| byte.is_ascii_digit() || *byte == b'.';
    let numbers =
        tail.rsplit(parts_values).filter_map(|value| value.rsplit(|byte| !is_of_number(byte)).next());
    let numbers: Vec<_> = numbers.filter(|number| !number.is_empty()).take(6).collect();
    let decimals =
        |number: &[u8]| number.iter().rposition(|&byte| byte == b'.').map(|point| number.len() - point);
    let [last, earlier @ ..] = &numbers[..] else { return Ok(None) };
    // Where numbers have as many digits as they need, a short one tells nothing.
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

/// Each line, with the offset that it starts at. A CRLF gives an empty one too.
pub(super) fn lines(bytes: &[u8]) -> impl Iterator<Item = (usize, &[u8])> + Clone {
    let ends = memchr::memchr2_iter(b'\n', b'\r', bytes).chain([bytes.len()]);
    ends.scan(0, |next, end| {
        let start = std::mem::replace(next, end + 1);
        Some((start, &bytes[start..end]))
    })
}

/// A fault within a chunk: its offset there, and its cause.
pub(super) type Flaw = (usize, String);

/// Some of a user's text, fit to put in a message.
pub(super) fn quoted(text: &[u8]) -> String {
    format!("{:?}", String::from_utf8_lossy(&text[..text.len().min(40)]))
}

/// Cuts the file from `start` on into chunks that end at one of `breaks`, parses them in parallel,
/// and hands the results to `take` in order. A flaw is reported with its line.
pub(super) fn parse_chunks<T: Send>(
    path: &Path,
    start: usize,
    breaks: &[u8],
    budget: Budget,
    parse: impl Fn(&[u8]) -> Result<T, Flaw> + Sync,
    mut take: impl FnMut(T) -> Outcome<()>,
) -> Outcome<()> {
    let mut reader = open(path)?;
    io::copy(&mut reader.by_ref().take(start as u64), &mut io::sink())?;
    let (mut offset, mut rest) = (start, Vec::new());
    // No tiles are made while a file is parsed.
    let at_once = budget.holds(share::TILES_IN_MAKING, BYTES_FOR_CHUNK).min(MOST_CHUNKS_AT_ONCE);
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
    let (mut unparsed, mut parsed) = (read_chunks()?, Vec::<(usize, Result<T, Flaw>)>::new());
    while !(unparsed.is_empty() && parsed.is_empty()) {
        let (chunks, earlier) = (std::mem::take(&mut unparsed), std::mem::take(&mut parsed));
        // While the pool parses one batch, this thread hands over the one before and reads the next.
        unparsed = rayon::in_place_scope(|scope| {
            scope.spawn(|_| parsed = chunks.par_iter().map(|chunk| (chunk.len(), parse(chunk))).collect());
            for (length, result) in earlier {
                match result {
                    Ok(result) => take(result)?,
                    Err((within, cause)) => return Err(at_line(path, offset + within, &cause)?.into()),
                }
                offset += length;
            }
            read_chunks()
        })?;
    }
    Ok(())
}

/// Lines are counted only for a message, by reading the file again.
pub(super) fn at_line(path: &Path, offset: usize, cause: &str) -> io::Result<String> {
    let (mut reader, mut buffer) = (open(path)?.take(offset as u64), vec![0; 1 << 16]);
    let mut counts = [0, 0];
    while let read @ 1.. = reader.read(&mut buffer)? {
        for (count, end) in counts.iter_mut().zip([b'\n', b'\r']) {
            *count += memchr::memchr_iter(end, &buffer[..read]).count();
        }
    }
    Ok(format!("line {}: {cause}", 1 + counts[0].max(counts[1])))
}

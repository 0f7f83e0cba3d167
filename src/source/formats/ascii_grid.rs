//! Reads ESRI ASCII grids: a header of keywords, and then the values row by row from the north-west.

use std::collections::HashMap;

use glam::{DVec2, UVec2};

use super::text::{self, ChunkError};
use crate::geo::{MAX_SIDE, north_up};
use crate::source::SampleType;
use crate::source::raster::{Outcome, Raster, Scratch, ValueReader};
use crate::source::spool::Spool;
use crate::storage::InputFile;
use crate::text::number;

const KEYWORDS: [&str; 11] = [
    "ncols",
    "nrows",
    "xllcorner",
    "yllcorner",
    "xllcenter",
    "yllcenter",
    "cellsize",
    "dx",
    "dy",
    "nodata_value",
    "nodata",
];
/// The bytes that separate values. A comma is not one, because in a grid it is always a decimal mark.
const VALUE_SEPARATORS: &[u8] = b" \t\r\n;\x1a";

fn words(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split(|&byte| byte <= b' ' || byte == b';').filter(|word| !word.is_empty())
}

/// Parses a header line into its keyword and the text of its value.
fn header_entry(line: &[u8]) -> Option<(&'static str, &[u8])> {
    let line = line.trim_ascii_start();
    let (word, rest) =
        line.split_at(line.iter().position(|&byte| !byte.is_ascii_alphabetic() && byte != b'_')?);
    let word = String::from_utf8_lossy(word).to_lowercase().replace("centre", "center");
    let value = words(rest)
        .map(|word| word.strip_prefix(b"=").or(word.strip_prefix(b":")).unwrap_or(word))
        .find(|word| !word.is_empty());
    Some((KEYWORDS.into_iter().find(|keyword| *keyword == word)?, value.unwrap_or_default()))
}

pub(super) fn is_ascii_grid(file: &InputFile) -> Outcome<bool> {
    Ok(text::lines(&text::head_bytes(file)?)
        .filter_map(|(_, line)| header_entry(line))
        .any(|(keyword, _)| keyword == "ncols"))
}

pub(super) fn read(file: &InputFile) -> Outcome<Raster> {
    let head = text::head_bytes(file)?;
    let (mut header, mut start) = (HashMap::new(), head.len());
    for (offset, line) in text::lines(&head) {
        if let Some((keyword, value)) = header_entry(line) {
            let Some(number) = number(value) else {
                return Err(text::at_line(
                    file,
                    offset,
                    &format!("{keyword} is {}, not a number", text::quoted(value)),
                )?
                .into());
            };
            header.insert(keyword, number);
        } else if !header.is_empty()
            && words(line)
                .next()
                .is_some_and(|word| !word.starts_with(b"#") && !word.eq_ignore_ascii_case(b"byteorder"))
        {
            start = offset;
            break;
        }
    }
    let get = |keywords: &[&str]| {
        let found = keywords.iter().find_map(|keyword| header.get(keyword).copied());
        found.ok_or_else(|| format!("its header has no {}", keywords[0]))
    };
    let size = DVec2::new(get(&["ncols"])?, get(&["nrows"])?);
    if !(size.cmpge(DVec2::ONE) & size.cmple(DVec2::splat(MAX_SIDE.into())) & size.cmpeq(size.round())).all()
    {
        return Err(format!(
            "its header claims {} x {} samples, and each must be from 1 to {MAX_SIDE}",
            size.x, size.y
        )
        .into());
    }
    let bytes = file.len()?;
    if size.element_product() * 2.0 > bytes as f64 {
        return Err(format!(
            "its header claims {} x {} samples, more than its {bytes} bytes can hold",
            size.x, size.y
        )
        .into());
    }
    let cell = DVec2::new(get(&["cellsize", "dx"])?, get(&["cellsize", "dy"])?);
    if !cell.cmpgt(DVec2::ZERO).all() {
        return Err("its cell size is not above zero".into());
    }
    let centre = |centre, corner, cell: f64| {
        get(&[centre]).or_else(|_| get(&[corner]).map(|corner| corner + cell / 2.0))
    };
    let south_west =
        DVec2::new(centre("xllcenter", "xllcorner", cell.x)?, centre("yllcenter", "yllcorner", cell.y)?);

    let (samples, owned) = (size.as_uvec2(), file.clone());
    Ok(Raster {
        to_xy: Some(north_up(south_west + DVec2::Y * (size.y - 1.0) * cell.y, cell)),
        notices: Vec::from_iter(text::truncation_notice(file, |byte| VALUE_SEPARATORS.contains(byte))?),
        no_data: get(&["nodata_value", "nodata"]).ok(),
        ..Raster::new(&file.path, samples, SampleType::F32, move |scratch, _| {
            spool(&owned, start, samples, scratch)
        })
    })
}

fn spool(file: &InputFile, start: usize, samples: UVec2, scratch: &Scratch) -> Outcome<Box<dyn ValueReader>> {
    let parse = |chunk: &[u8]| -> Result<Vec<f32>, ChunkError> {
        let error = |word: &[u8]| {
            (word.as_ptr().addr() - chunk.as_ptr().addr(), format!("{} is not a number", text::quoted(word)))
        };
        words(chunk).map(|word| number(word).map(|value| value as f32).ok_or_else(|| error(word))).collect()
    };
    let (columns, rows) = samples.as_usizevec2().into();
    let (mut spool, mut column, mut row) = (Spool::new(scratch), 0, 0);
    text::parse_chunks(file, start, VALUE_SEPARATORS, scratch.budget, parse, |values| {
        for value in values {
            spool.put(column, row, value)?;
            (column, row) = if column + 1 == columns { (0, row + 1) } else { (column + 1, row) };
        }
        Ok(())
    })?;
    match row * columns + column {
        found if found == columns * rows => spool.finish(),
        found => Err(format!(
            "its header claims {columns} x {rows} = {} values, but it holds {found}",
            columns * rows
        )
        .into()),
    }
}

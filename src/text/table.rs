//! Splits delimited text, such as CSV, into rows and cells.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};

use super::file::decode_to_utf8;

/// The cell separators, in the order that they are tried. A space stands for any run of spaces and tabs.
pub(crate) const SEPARATORS: [u8; 5] = [b';', b'|', b'\t', b',', b' '];
const MAX_LINE_BYTES: usize = 1 << 20;
/// A quote that is not closed within this many lines is taken as an ordinary character.
const MAX_LINES_IN_CELL: usize = 100;

/// One line of a table, or several lines if a quoted cell has line breaks.
pub(crate) struct Row {
    /// The number of the row's first line, counted from 1.
    pub number: usize,
    pub text: String,
}

/// An iterator over the rows that contain a letter or a digit. Lines may end in LF, CRLF or CR. It reads no
/// farther ahead than it must, so a caller can answer each row of a pipe as it arrives.
pub(crate) struct Rows<'a> {
    input: BufReader<Box<dyn Read + 'a>>,
    /// Lines that have been read but not yet returned, as after a search for a closing quote.
    lookahead: VecDeque<String>,
    lines_consumed: usize,
    follows_cr: bool,
}

impl<'a> Rows<'a> {
    pub fn new(bytes: impl Read + 'a) -> Self {
        let input = BufReader::new(Box::new(decode_to_utf8(bytes)) as Box<dyn Read>);
        Self { input, lookahead: VecDeque::new(), lines_consumed: 0, follows_cr: false }
    }

    /// Appends the next line to `lookahead`. Returns `false` at the end of the input.
    fn read_line(&mut self) -> io::Result<bool> {
        let mut line = Vec::new();
        loop {
            let bytes = self.input.fill_buf()?;
            let start = usize::from(std::mem::take(&mut self.follows_cr) && bytes.starts_with(b"\n"));
            let (end, count) =
                (memchr::memchr2(b'\n', b'\r', &bytes[start..]).map(|end| start + end), bytes.len());
            line.extend(&bytes[start..end.unwrap_or(count)]);
            self.follows_cr = end.is_some_and(|end| bytes[end] == b'\r');
            self.input.consume(end.map_or(count, |end| end + 1));
            if line.len() > MAX_LINE_BYTES {
                return Err(io::Error::other("it has a line of over a megabyte"));
            } else if end.is_some() || (count == 0 && !line.is_empty()) {
                self.lookahead.push_back(String::from_utf8_lossy(&line).into_owned());
                return Ok(true);
            } else if count == 0 {
                return Ok(false);
            }
        }
    }

    /// Returns how many lines of `lookahead` make up the next row, and reads more as needed.
    fn lines_in_row(&mut self) -> io::Result<usize> {
        let mut is_in_cell = false;
        for count in 0..MAX_LINES_IN_CELL {
            if count == self.lookahead.len() && !self.read_line()? {
                return Ok(count.min(1));
            }
            match ends_in_quoted_cell(self.lookahead[count].as_bytes(), is_in_cell) {
                Some(true) => is_in_cell = true,
                Some(false) => return Ok(count + 1),
                None => break,
            }
        }
        Ok(1)
    }
}

impl Iterator for Rows<'_> {
    type Item = io::Result<Row>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let count = match self.lines_in_row() {
                Ok(count) => count,
                Err(error) => return Some(Err(error)),
            };
            let text = self.lookahead.drain(..count).reduce(|all, line| all + "\n" + &line)?;
            self.lines_consumed += count;
            if !is_rule(text.as_bytes()) {
                return Some(Ok(Row { number: self.lines_consumed - count + 1, text }));
            }
        }
    }
}

/// Whether `line` ends inside a quoted cell, with any of `SEPARATORS` between cells. Returns `None` if a
/// quote closes in the middle of a cell, which shows that the earlier quote did not open one.
fn ends_in_quoted_cell(mut line: &[u8], mut is_in_cell: bool) -> Option<bool> {
    let is_cell_boundary = |byte: Option<&u8>| byte.is_none_or(|byte| SEPARATORS.contains(byte));
    loop {
        if is_in_cell {
            let Some(end) = closing_quote(line) else { return Some(true) };
            line = Some(&line[end + 1..]).filter(|rest| is_cell_boundary(rest.first()))?;
        }
        let mut quotes = memchr::memchr_iter(b'"', line);
        let Some(start) = quotes.find(|&at| is_cell_boundary(line[..at].last())) else { return Some(false) };
        (line, is_in_cell) = (&line[start + 1..], true);
    }
}

/// Returns the offset of the quote that closes a quoted cell. Two quotes in a row are an escaped quote.
fn closing_quote(text: &[u8]) -> Option<usize> {
    let mut quotes = memchr::memchr_iter(b'"', text);
    while let Some(at) = quotes.next() {
        if text.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        quotes.next();
    }
    None
}

/// Splits a row into cells, and strips the spaces and quotes around each.
#[inline]
pub(crate) fn split(row: &[u8], separator: u8) -> impl Iterator<Item = &[u8]> {
    let is_separator = move |byte: &u8| *byte == separator || (separator == b' ' && *byte == b'\t');
    let mut rest = Some(row);
    std::iter::from_fn(move || {
        let text = rest?;
        let text = &text[text
            .iter()
            .take_while(|&&byte| byte == b' ' || (byte == b'\t' && separator != b'\t'))
            .count()..];
        let quoted = text.strip_prefix(b"\"").and_then(closing_quote).map_or(0, |end| end + 2);
        let end = text[quoted..].iter().position(is_separator).map(|end| quoted + end);
        rest = end.map(|end| &text[end + 1..]);
        match text[..end.unwrap_or(text.len())].trim_ascii() {
            [b'"', inner @ .., b'"'] => Some(inner.trim_ascii()),
            [] if separator == b' ' => None,
            cell => Some(cell),
        }
    })
}

/// Splits a row as `split` does, and drops the empty cells at its end.
pub(crate) fn cells(row: &str, separator: u8) -> Vec<&str> {
    // `split` cuts only at ASCII bytes, so each cell is valid UTF-8.
    let mut cells: Vec<_> = split(row.as_bytes(), separator)
        .map(|cell| str::from_utf8(cell).unwrap_or_default().trim())
        .collect();
    while cells.pop_if(|cell| cell.is_empty()).is_some() {}
    cells
}

/// Whether a row has no letter or digit, such as an empty row or a line of dashes.
pub(crate) fn is_rule(row: &[u8]) -> bool {
    !row.iter().any(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii())
        || (!row.is_ascii() && !String::from_utf8_lossy(row).contains(char::is_alphanumeric))
}

/// Whether a row that cannot be read as data is a comment. A spreadsheet's error values, such as `#REF!`,
/// also start with `#` but are not comments.
pub(crate) fn is_comment(row: &[u8]) -> bool {
    let row = row.trim_ascii_start();
    let first = row.split(|byte| SEPARATORS.contains(byte)).next().unwrap_or_default();
    let is_error = first.ends_with(b"!") || first.ends_with(b"?") || first == b"#N/A";
    (row.starts_with(b"#") && !is_error) || row.starts_with(b"//")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(text: &str) -> Vec<(usize, String)> {
        Rows::new(text.as_bytes()).map(Result::unwrap).map(|row| (row.number, row.text)).collect()
    }

    #[test]
    fn rows_keep_the_numbers_of_their_lines_with_any_line_ends() {
        for end in ["\n", "\r\n", "\r"] {
            let found = rows(&["a", "", ";;", "\"b", "", "c\",1", "d"].join(end));
            assert_eq!(
                found,
                [(1, "a"), (4, "\"b\n\nc\",1"), (7, "d")].map(|(n, text)| (n, text.to_owned()))
            );
        }
    }

    #[test]
    fn a_stray_quote_joins_no_rows() {
        for text in ["\"a,1\nb,2\nc,3", "\"a,1\n\"b,2\nc,3", "5\" a,1\n6\",2\nc,3"] {
            assert_eq!(rows(text).len(), 3, "{text}");
        }
    }

    #[test]
    fn cells_may_hold_their_separator_and_quotes() {
        assert_eq!(cells(r#"5" pipe, "a, b" ,"c"",",,1,,"#, b','), ["5\" pipe", "a, b", "c\"\",", "", "1"]);
        assert_eq!(cells("  1 \t\"a b\"  2 ", b' '), ["1", "a b", "2"]);
        assert_eq!(cells("\t1\t\t2", b'\t'), ["", "1", "", "2"]);
    }
}

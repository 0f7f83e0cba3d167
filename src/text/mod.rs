//! Parses text as people type it and as spreadsheets save it. Every reader of points, trees, colours or
//! heights in text uses this module.
//!
//! `file` decodes bytes to UTF-8, and `table` splits that text into rows and cells. `number` parses the
//! number in a cell. `heading` matches column names, and parses lengths with units.

mod file;
mod heading;
mod number;
mod table;

pub(crate) use file::{decode_to_utf8, decode_xml, read_text, read_xml};
pub(crate) use heading::{Heading, length_m, spells};
pub(crate) use number::{decimal_mark, number, number_pair, plain_number};
pub(crate) use table::{Row, Rows, SEPARATORS, cells, is_comment, is_rule, split};

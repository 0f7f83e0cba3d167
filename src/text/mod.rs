//! Text as people type it and spreadsheets save it. Every reader of points, trees, colours or heights in text uses this.

mod file;
mod heading;
mod number;
mod table;

pub(crate) use file::{open, read_text};
pub(crate) use heading::{Heading, length_m, spells};
pub(crate) use number::{decimal_mark, number, number_pair, plain_number};
pub(crate) use table::{Row, Rows, SEPARATORS, cells, is_comment, is_rule, split};

//! Parses GMT's colour palette tables (`.cpt`). Each row is a *slice*: a height and a colour at its bottom,
//! and another pair at its top.

use super::color;
use super::color::Rgba;
use super::color_table::ColorRow;
use crate::text::{self, Rows, is_comment, number};

/// Parses a table into colour stops. Returns `None` if the text has no `COLOR_MODEL` and its first row is not
/// a slice.
pub(super) fn parse_rows(text: &str) -> Option<Result<Vec<ColorRow>, String>> {
    let model = text.lines().find_map(|line| Some(line.split_once("COLOR_MODEL")?.1.to_ascii_uppercase()));
    let is_hsv = model.as_ref().is_some_and(|model| model.contains("HSV"));
    // The rows B, F and N give the colours for values below the range, above it, and missing.
    let is_slice = |row: &text::Row| {
        !is_comment(row.text.as_bytes()) && !row.text.trim_start().starts_with(['B', 'F', 'N'])
    };
    let mut slices = Rows::new(text.as_bytes()).map_while(Result::ok).filter(is_slice).peekable();
    let ends_of = |row: &text::Row| parse_slice(&row.text, is_hsv, model.is_some());
    if model.is_none() {
        ends_of(slices.peek()?)?;
    }
    let stops = |row: text::Row| {
        let fault =
            || format!("line {}: it is not two heights, each with a colour in RGB or HSV", row.number);
        let ends = ends_of(&row).ok_or_else(fault)?;
        Ok(ends.map(|(value, color)| ColorRow { line: row.number, value, is_percentage: false, color }))
    };
    let all = slices.map(stops).collect::<Result<Vec<_>, String>>().map(Vec::into_flattened);
    Some(all.map(|mut all| {
        all.dedup_by_key(|stop| (stop.value, stop.color));
        all
    }))
}

/// Parses the two ends of a slice. Four numbers count as a slice of greys only if the file `is_marked` as
/// GMT's, because they are also a valid row for gdaldem.
fn parse_slice(row: &str, is_hsv: bool, is_marked: bool) -> Option<[(f64, Rgba); 2]> {
    let mut words: Vec<_> = row.split(';').next()?.split_whitespace().collect();
    // These flags only say which end of the slice to label.
    words.pop_if(|word| ["L", "U", "B"].contains(word));
    let end = |words: &[&str]| {
        let (height, color) = words.split_first()?;
        let parts: Vec<_> = color
            .iter()
            .flat_map(|word| word.split('@').next())
            .flat_map(|word| word.split(['/', '-']))
            .collect();
        let is_hsv = is_hsv || matches!(color, [word] if word.contains('-'));
        let color =
            match parts.iter().map(|part| number(part.as_bytes())).collect::<Option<Vec<_>>>().as_deref() {
                Some(&[hue, saturation, value]) if is_hsv => from_hsv(hue, saturation, value),
                Some(&[red, green, blue]) => opaque([red, green, blue]),
                Some(&[grey]) if is_marked => opaque([grey; 3]),
                None if parts.len() == 1 => color::parse(parts[0]),
                _ => None,
            };
        number(height.as_bytes()).zip(color)
    };
    let (bottom, top) = words.split_at(words.len() / 2);
    Some([end(bottom)?, end(top)?]).filter(|_| bottom.len() == top.len())
}

fn opaque(channels: [f64; 3]) -> Option<Rgba> {
    let [red, green, blue] = channels.map(|channel| channel.round() as u8);
    channels.iter().all(|channel| (0.0..=255.0).contains(channel)).then_some([red, green, blue, 255])
}

fn from_hsv(hue_deg: f64, saturation: f64, value: f64) -> Option<Rgba> {
    opaque([5.0, 3.0, 1.0].map(|start| {
        let sixths = (start + hue_deg / 60.0).rem_euclid(6.0);
        255.0 * value * (1.0 - saturation * sixths.min(4.0 - sixths).clamp(0.0, 1.0))
    }))
}

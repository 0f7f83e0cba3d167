//! Parses colours from text, and converts between sRGB and linear light.

use std::sync::LazyLock;

use glam::Vec4;

use crate::text::number;

/// An sRGB colour with straight (not premultiplied) alpha.
pub(crate) type Rgba = [u8; 4];

/// The size of the linear-to-sRGB table. It is large enough that every sRGB byte survives a round trip.
const ENCODED_STEPS: usize = 1 << 14;

/// The names that gdaldem knows, with its values.
const NAMED_COLORS: [(&str, [u8; 3]); 16] = [
    ("white", [255, 255, 255]),
    ("black", [0, 0, 0]),
    ("red", [255, 0, 0]),
    ("green", [0, 255, 0]),
    ("blue", [0, 0, 255]),
    ("yellow", [255, 255, 0]),
    ("magenta", [255, 0, 255]),
    ("cyan", [0, 255, 255]),
    ("aqua", [0, 191, 191]),
    ("grey", [191, 191, 191]),
    ("gray", [191, 191, 191]),
    ("orange", [255, 127, 0]),
    ("brown", [191, 127, 63]),
    ("purple", [127, 0, 255]),
    ("violet", [127, 0, 255]),
    ("indigo", [0, 127, 255]),
];

/// Parses a colour such as `#c81414`, `c81414`, `#f00`, `200 20 20`, `200-020-020`, `rgb(200,20,20)` or
/// `red`. An opacity may follow, and then a label.
pub(crate) fn parse(text: &str) -> Option<Rgba> {
    let text = text.to_lowercase();
    let words: Vec<_> = text
        .split(|c: char| c.is_whitespace() || ",;:|()\"".contains(c))
        .flat_map(|word| word.splitn(if word.starts_with('-') { 1 } else { 4 }, '-'))
        .filter(|word| !["", "rgb", "rgba"].contains(word))
        .collect();
    // In CSS, an opacity runs from 0 to 1.
    if let (true, [red, green, blue, opacity]) = (text.contains("rgba("), &words[..]) {
        let [red, green, blue, _] = parse(&[*red, green, blue].join(" "))?;
        let opacity = opacity.parse::<f64>().ok().filter(|opacity| (0.0..=1.0).contains(opacity))?;
        return Some([red, green, blue, (255.0 * opacity).round() as u8]);
    }
    let byte = |word: &&str| {
        number(word.as_bytes()).filter(|value| (0.0..=255.0).contains(value) && value.fract() == 0.0)
    };
    match words.iter().map_while(byte).map(|value| value as u8).collect::<Vec<_>>()[..] {
        [red, green, blue, alpha, ..] => Some([red, green, blue, alpha]),
        // A fourth number outside 0 to 255 is an error, and must not be taken for a label.
        [red, green, blue] => {
            words.get(3).and_then(|word| number(word.as_bytes())).is_none().then_some([red, green, blue, 255])
        }
        _ => {
            let word = *words.first()?;
            let named = NAMED_COLORS
                .iter()
                .find(|(name, _)| *name == word)
                .map(|&(_, [red, green, blue])| [red, green, blue, 255]);
            named.or_else(|| parse_hex(word))
        }
    }
}

fn parse_hex(word: &str) -> Option<Rgba> {
    let digits = word.strip_prefix('#').or(word.strip_prefix("0x")).unwrap_or(word);
    let value = u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))?;
    match digits.len() {
        3 if word.starts_with('#') => {
            Some([value >> 8, value >> 4, value, 15].map(|digit| 17 * (digit & 15) as u8))
        }
        6 => Some((value << 8 | 255).to_be_bytes()),
        8 => Some(value.to_be_bytes()),
        _ => None,
    }
}

pub(crate) fn linear_to_srgb(linear: f32) -> f32 {
    if linear < 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

pub(crate) fn srgb_to_linear(srgb: f32) -> f32 {
    if srgb < 0.04045 { srgb / 12.92 } else { ((srgb + 0.055) / 1.055).powf(2.4) }
}

/// Converts 8-bit sRGB to linear light. Alpha is linear already, and is only scaled.
#[inline]
pub(crate) fn decode_srgb([red, green, blue, alpha]: Rgba) -> Vec4 {
    static TABLE: LazyLock<[f32; 256]> =
        LazyLock::new(|| std::array::from_fn(|byte| srgb_to_linear(byte as f32 / 255.0)));
    let table = &*TABLE;
    Vec4::new(
        table[usize::from(red)],
        table[usize::from(green)],
        table[usize::from(blue)],
        f32::from(alpha) / 255.0,
    )
}

/// Converts linear light to 8-bit sRGB. It is the inverse of `linear`.
#[inline]
pub(crate) fn encode_srgb(color: Vec4) -> Rgba {
    static TABLE: LazyLock<Vec<u8>> = LazyLock::new(|| {
        (0..=ENCODED_STEPS)
            .map(|step| (255.0 * linear_to_srgb(step as f32 / ENCODED_STEPS as f32) + 0.5) as u8)
            .collect()
    });
    let (table, steps) = (&TABLE[..], (color.min(Vec4::ONE) * ENCODED_STEPS as f32 + 0.5).as_uvec4());
    [table[steps.x as usize], table[steps.y as usize], table[steps.z as usize], (255.0 * color.w + 0.5) as u8]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_comes_back_from_linear_light() {
        assert!((0..=255).all(|byte| encode_srgb(decode_srgb([byte; 4])) == [byte; 4]));
    }

    #[test]
    fn one_colour_is_the_same_however_it_is_written() {
        for text in [
            "#FF0000",
            "ff0000",
            "0xff0000",
            "#f00",
            "#ff0000ff",
            "255 0 0",
            "255:0:0",
            "255-000-000",
            "RGB(255, 0, 0)",
            "255.0,0.0,0.0,255,Town",
            "255;0;0;Town 2",
            "Red",
            "rgba(255, 0, 0, 1)",
        ] {
            assert_eq!(parse(text), Some([255, 0, 0, 255]), "{text}");
        }
        for text in
            ["", "6400", "255 0", "256 0 0", "255 0 -1", "255 0 0 300", "0.5 0.5 0.5", "#ff000", "gren"]
        {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}

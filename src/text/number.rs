//! Parses numbers that have a decimal point or comma, and may have thousands separators.

/// The thousands separators that spreadsheets use.
const THOUSANDS_SEPARATORS: [&str; 6] = [",", ".", "'", "’", "\u{a0}", "\u{202f}"];

/// Parses a number with a decimal point or comma. Returns NaN for a word that means no data, such as `NA`.
#[inline]
pub(crate) fn number(word: &[u8]) -> Option<f64> {
    fast_float2::parse(word).ok().or_else(|| localized_number(word))
}

/// Parses the number at the start of `text`, and returns it with the rest of `text`. This is the fast path,
/// which knows no decimal commas or thousands separators.
#[inline(always)]
pub(crate) fn plain_number(text: &[u8]) -> Option<(f64, &[u8])> {
    const POWERS: [f64; 16] =
        [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
    let (mut digits, mut length) = (0i64, 0);
    let mut read_digits = |length: &mut usize| {
        while let Some(digit @ 0..=9) = text.get(*length).map(|byte| byte.wrapping_sub(b'0')) {
            (digits, *length) = (digits.wrapping_mul(10).wrapping_add(digit.into()), *length + 1);
        }
    };
    read_digits(&mut length);
    let whole = length;
    length += usize::from(text.get(length) == Some(&b'.'));
    let point = length;
    read_digits(&mut length);
    // An `f64` holds 15 digits and their power of ten exactly, so the quotient is correctly rounded. This
    // takes half the time of the general parser, in which an import spends most of its time.
    if whole > 0 && length <= 15 && !matches!(text.get(length), Some(b'e' | b'E')) {
        return Some((digits as f64 / POWERS[length - point], &text[length..]));
    }
    fast_float2::parse_partial(text).ok().map(|(number, length)| (number, &text[length..]))
}

/// Parses words for no data, the Unicode minus sign, decimal commas and thousands separators.
#[cold]
fn localized_number(word: &[u8]) -> Option<f64> {
    const MISSING: [&[u8]; 9] =
        [b"na", b"n/a", b"#n/a", b"null", b"none", b"nodata", b"*", b"-1.#qnan", b"1.#qnan"];
    if MISSING.iter().any(|missing| word.eq_ignore_ascii_case(missing)) {
        return Some(f64::NAN);
    }
    let (minus, digits) = word.strip_prefix("−".as_bytes()).map_or((1.0, word), |digits| (-1.0, digits));
    let (decimal, mut buffer, mut length) = (decimal_mark(digits), [0; 64], 0);
    let mut rest = digits;
    while let [byte, after @ ..] = rest {
        let grouping = THOUSANDS_SEPARATORS
            .iter()
            .find_map(|mark| rest.strip_prefix(mark.as_bytes()))
            .filter(|_| Some(*byte) != decimal);
        rest = grouping.unwrap_or(after);
        match grouping {
            Some(group)
                if length == 0 || group.iter().take_while(|byte| byte.is_ascii_digit()).count() != 3 =>
            {
                return None;
            }
            Some(_) => {}
            None => {
                *buffer.get_mut(length)? = if *byte == b',' { b'.' } else { *byte };
                length += 1;
            }
        }
    }
    Some(minus * fast_float2::parse::<f64, _>(&buffer[..length]).ok()?)
}

/// Returns the decimal mark of `word`, which is its last point or comma. If that character occurs more than
/// once it is a thousands separator, and the other of the two is returned.
pub(crate) fn decimal_mark(word: &[u8]) -> Option<u8> {
    let last = word.iter().rposition(|byte| b".,".contains(byte))?;
    Some(if word[..last].contains(&word[last]) { b'.' + b',' - word[last] } else { word[last] })
}

/// Parses two numbers of one row. `138,000` alone is taken as 138, but the other number's decimal mark may
/// show that the comma is a thousands separator.
pub(crate) fn number_pair(words: [&str; 2]) -> [Option<f64>; 2] {
    let is_ambiguous = |word: &str| {
        word.trim_start_matches(['-', '−']).split_once(['.', ',']).is_some_and(|(whole, part)| {
            (1..=3).contains(&whole.len()) && part.len() == 3 && !whole.starts_with('0')
        })
    };
    let decimal =
        words.iter().find(|word| !is_ambiguous(word)).and_then(|word| decimal_mark(word.as_bytes()));
    words.map(|word| match decimal_mark(word.as_bytes()) {
        Some(mark) if is_ambiguous(word) && decimal.is_some_and(|decimal| decimal != mark) => {
            number(word.replace(char::from(mark), "").as_bytes())
        }
        // Within one cell, a space can only be a thousands separator.
        _ if word.contains(' ') => number(word.replace(' ', "\u{a0}").as_bytes()),
        _ => number(word.as_bytes()),
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn plain_numbers_equal_the_standard_library_s(word in "-?[0-9]{1,12}(\\.[0-9]{0,12})?(e-?[0-9])?") {
            let line = format!("{word} 7");
            prop_assert_eq!(super::plain_number(line.as_bytes()), Some((word.parse().unwrap(), &b" 7"[..])));
        }
    }
}

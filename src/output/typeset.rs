//! Sets a line of text in any script: orders it by Unicode's bidirectional algorithm, chooses a font for each
//! letter, and shapes it.

use std::sync::Arc;

use harfrust::Direction;
use unicode_bidi::ParagraphBidiInfo;
use unicode_script::{Script, UnicodeScript};
use vello_cpu::kurbo::{Point, Vec2};

use super::Font;
use super::font::Glyph;

/// Fonts in order of preference. The built-in one is the last.
pub(crate) struct Typesetter(Vec<Font>);

/// A line of glyphs, with positions in ems from the left end of its baseline.
#[derive(Default)]
pub(crate) struct TextLine {
    pub(super) glyphs: Vec<(Arc<Glyph>, Point)>,
    pub width_em: f64,
}

/// Consecutive letters that are shaped together.
struct TextRun<'a> {
    text: String,
    font: &'a Font,
    script: Option<Script>,
}

impl Typesetter {
    pub fn new(fonts: &[Font]) -> Self {
        Self(fonts.iter().cloned().chain([Font::built_in()]).collect())
    }

    /// The letters of a text that no font has a glyph for, and that are drawn as boxes.
    pub fn missing_in(&self, text: &str) -> Vec<char> {
        let is_unmapped =
            |&letter: &char| !is_invisible(letter) && !self.0.iter().any(|font| font.has(letter));
        let unmapped = Vec::from_iter(text.chars().filter(is_unmapped));
        // Shaping may still compose an accent with its letter, and find a glyph for the two.
        let has_box = !unmapped.is_empty() && self.set(text).glyphs.iter().any(|(glyph, _)| glyph.is_missing);
        if has_box { unmapped } else { Vec::new() }
    }

    /// Control characters, such as line breaks, become spaces.
    pub fn set(&self, text: &str) -> TextLine {
        let text = text.replace(|letter: char| letter.is_control() || letter.is_whitespace(), " ");
        let mut line = TextLine::default();
        if text.is_empty() {
            return line;
        }
        let (levels, ranges) = ParagraphBidiInfo::new(&text, None).visual_runs(0..text.len());
        for range in ranges {
            let (is_leftward, mut runs) = (levels[range.start].is_rtl(), self.runs_in(&text[range]));
            let direction = if is_leftward { Direction::RightToLeft } else { Direction::LeftToRight };
            if is_leftward {
                runs.reverse();
            }
            for (glyph, offset, advance_em) in
                runs.iter().flat_map(|run| run.font.shape(&run.text, direction))
            {
                line.glyphs.push((glyph, offset + Vec2::new(line.width_em, 0.0)));
                line.width_em += advance_em;
            }
        }
        line
    }

    /// Splits text where its script or its font changes. Punctuation and accents stay with what they follow.
    fn runs_in(&self, text: &str) -> Vec<TextRun<'_>> {
        let mut runs: Vec<TextRun<'_>> = Vec::new();
        for letter in text.chars() {
            let script =
                Some(letter.script()).filter(|script| ![Script::Common, Script::Inherited].contains(script));
            let last = runs.last().map(|run| run.font);
            let is_attached = is_invisible(letter) || letter.script() == Script::Inherited;
            let font = last
                .filter(|font| is_attached || (script.is_none() && font.has(letter)))
                .or_else(|| self.0.iter().find(|font| font.has(letter)))
                .unwrap_or(&self.0[0]);
            match runs.last_mut() {
                Some(run)
                    if run.font == font && run.script.zip(script).is_none_or(|(own, new)| own == new) =>
                {
                    run.text.push(letter);
                    run.script = run.script.or(script);
                }
                _ => runs.push(TextRun { text: letter.into(), font, script }),
            }
        }
        runs
    }
}

/// Spaces, and the characters that only steer shaping: joiners, marks of direction and variation selectors.
fn is_invisible(letter: char) -> bool {
    letter.is_control()
        || letter.is_whitespace()
        || matches!(letter, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}')
        || matches!(letter, '\u{fe00}'..='\u{fe0f}' | '\u{feff}')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn glyphs(text: &str) -> Vec<*const Glyph> {
        Typesetter::new(&[]).set(text).glyphs.iter().map(|(glyph, _)| Arc::as_ptr(glyph)).collect()
    }

    #[test]
    fn an_accent_is_the_same_whether_it_is_composed_or_not() {
        assert_eq!(glyphs("Hu\u{308}tte"), glyphs("Hütte"));
        assert_ne!(glyphs("Hutte"), glyphs("Hütte"));
        assert_eq!(Typesetter::new(&[]).missing_in("Hu\u{308}tte"), []);
    }

    #[test]
    fn text_from_right_to_left_is_reordered_around_its_numbers() {
        assert_eq!(glyphs("א 12"), ["1", "2", " ", "א"].map(|letter| glyphs(letter)[0]));
    }

    #[test]
    fn pairs_are_kerned() {
        let width = |text| Typesetter::new(&[]).set(text).width_em;
        assert!(width("AV") < width("A") + width("V") - 0.01);
    }
}

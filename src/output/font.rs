//! Fonts, and the outlines of their glyphs.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex};

use harfrust::{Buffer, Direction, Script, ShapeOptions, ShapePlan, ShaperFont};
use rustc_hash::FxHashMap;
use skrifa::instance::{LocationRef, Size};
use skrifa::outline::OutlinePen;
use skrifa::{FontRef, GlyphId, MetadataProvider};
use vello_cpu::kurbo::{BezPath, Point, Stroke, StrokeOpts, stroke};

use crate::{Error, Result, lock};

/// The largest fonts, for Chinese, Japanese and Korean, are about half of this.
const MAX_FILE_MIB: u64 = 256;
/// How far a halo reaches beyond its glyph, in ems.
pub(super) const HALO_EM: f64 = 0.13;
/// The built-in font is too thin, so its outlines are stroked with this width in ems, as well as filled.
const EMBOLDEN_EM: f64 = 0.036;

static BUILT_IN: LazyLock<Font> = LazyLock::new(|| {
    Font::new(Arc::new(epaint_default_fonts::UBUNTU_LIGHT), None).expect("the built-in font is valid")
});

/// A TrueType or OpenType font for labels and titles. Clones share it.
#[derive(Clone)]
#[doc(alias = "typeface")]
pub struct Font(Arc<LoadedFont>);

type Writing = (Option<Script>, Direction);

struct LoadedFont {
    /// `None` for the built-in font.
    path: Option<PathBuf>,
    bytes: Arc<dyn AsRef<[u8]> + Send + Sync>,
    shaper: harfrust::Font,
    plans: Mutex<Vec<(Writing, ShapePlan)>>,
    glyphs: Mutex<FxHashMap<u32, Arc<Glyph>>>,
}

/// The paths to fill for a glyph, in ems from its origin, with Y down.
pub(super) struct Glyph {
    /// Whether it is the box that stands for a letter that the font lacks.
    pub is_missing: bool,
    pub halo: BezPath,
    pub emboldening: BezPath,
    pub outline: BezPath,
}

impl Font {
    /// Reads a `.ttf` or `.otf` file, or the first font of a `.ttc`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if path.metadata().is_ok_and(|metadata| !metadata.is_file() || metadata.len() > MAX_FILE_MIB << 20) {
            return Err(Error::read(path, format!("a font is a file of at most {MAX_FILE_MIB} MiB")));
        }
        let bytes = std::fs::read(path).map_err(|error| Error::read(path, error))?;
        Self::new(Arc::new(bytes), Some(path.to_owned()))
            .ok_or_else(|| Error::read(path, "it is not a TrueType or OpenType font with outlines"))
    }

    fn new(bytes: Arc<dyn AsRef<[u8]> + Send + Sync>, path: Option<PathBuf>) -> Option<Self> {
        FontRef::from_index((*bytes).as_ref(), 0).ok()?.outline_glyphs().format()?;
        let shaper = harfrust::Font::new(bytes.clone(), 0).filter(|font| font.units_per_em() > 0)?;
        Some(Self(Arc::new(LoadedFont {
            path,
            bytes,
            shaper,
            plans: Mutex::default(),
            glyphs: Mutex::default(),
        })))
    }

    pub(super) fn built_in() -> Self {
        BUILT_IN.clone()
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        self.0.path.as_deref()
    }

    pub(super) fn has(&self, letter: char) -> bool {
        self.tables().charmap().map(letter).is_some_and(|glyph| glyph != GlyphId::NOTDEF)
    }

    /// Shapes text of one script and direction. Returns its glyphs from left to right, each with its offset
    /// from the pen and its advance, in ems.
    pub(super) fn shape(&self, text: &str, direction: Direction) -> Vec<(Arc<Glyph>, Point, f64)> {
        let (LoadedFont { shaper, plans, .. }, mut buffer) = (&*self.0, Buffer::new());
        buffer.push_str(text);
        buffer.set_direction(direction);
        buffer.guess_segment_properties();
        let (key, mut plans) = ((buffer.script(), direction), lock(plans));
        let index = plans.iter().position(|(own, _)| *own == key).unwrap_or_else(|| {
            plans.push((key, ShapePlan::new(shaper, direction, key.0, None, &[])));
            plans.len() - 1
        });
        let options = ShapeOptions::new().plan(Some(&plans[index].1));
        if harfrust::shape(&ShaperFont::new(shaper), &mut buffer, options).is_err() {
            return Vec::new();
        }
        let ems = |units: i32| f64::from(units) / f64::from(shaper.units_per_em());
        let glyphs = buffer.glyph_infos().iter().zip(buffer.glyph_positions());
        glyphs
            .map(|(info, at)| {
                (
                    self.glyph(info.glyph_id),
                    Point::new(ems(at.x_offset), -ems(at.y_offset)),
                    ems(at.x_advance),
                )
            })
            .collect()
    }

    fn tables(&self) -> FontRef<'_> {
        FontRef::from_index((*self.0.bytes).as_ref(), 0).expect("it was parsed when it was opened")
    }

    fn glyph(&self, id: u32) -> Arc<Glyph> {
        let make = || {
            let mut pen =
                GlyphPen { path: BezPath::new(), units_per_em: self.0.shaper.units_per_em().into() };
            let outline = self.tables().outline_glyphs().get(id.into());
            outline
                .and_then(|outline| outline.draw((Size::unscaled(), LocationRef::default()), &mut pen).ok());
            let stroked = |width| stroke(&pen.path, &Stroke::new(width), &StrokeOpts::default(), 1e-3);
            let emboldening = if self.path().is_none() { stroked(EMBOLDEN_EM) } else { BezPath::new() };
            Arc::new(Glyph {
                is_missing: id == 0,
                halo: stroked(2.0 * HALO_EM),
                emboldening,
                outline: pen.path,
            })
        };
        lock(&self.0.glyphs).entry(id).or_insert_with(make).clone()
    }
}

/// Two fonts are equal if one is a clone of the other.
impl PartialEq for Font {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Font {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Font").field(&self.path()).finish()
    }
}

/// Collects a glyph's outline as a path, flipping its upward Y axis.
struct GlyphPen {
    path: BezPath,
    units_per_em: f64,
}

impl GlyphPen {
    fn at(&self, x: f32, y: f32) -> Point {
        Point::new(f64::from(x) / self.units_per_em, -f64::from(y) / self.units_per_em)
    }
}

impl OutlinePen for GlyphPen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.path.move_to(self.at(x, y));
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.path.line_to(self.at(x, y));
    }

    fn quad_to(&mut self, x0: f32, y0: f32, x: f32, y: f32) {
        self.path.quad_to(self.at(x0, y0), self.at(x, y));
    }

    fn curve_to(&mut self, x0: f32, y0: f32, x1: f32, y1: f32, x: f32, y: f32) {
        self.path.curve_to(self.at(x0, y0), self.at(x1, y1), self.at(x, y));
    }

    fn close(&mut self) {
        self.path.close_path();
    }
}

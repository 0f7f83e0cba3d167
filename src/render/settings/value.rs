//! The types of settings' values, and how each is written so that `parse` reads it back.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::palette::PaletteName;
use crate::{
    Encoding, Legend, Light, North, Place, PointSurface, Position, Precision, Ramp, SampleType, Unit,
};

/// A value as a command line or a scene file holds it.
pub(super) enum Written {
    /// A switch that is on.
    Switch,
    Text(String),
    Files(Vec<PathBuf>),
}

pub(super) trait Writable {
    /// Returns `None` for a value that says nothing: a switch that is off, or an empty list.
    fn written(&self) -> Option<Written>;
}

/// A type with a few values, each of which has a name.
pub(super) trait Choice: Copy + PartialEq + 'static {
    /// A value with several names is written with the first.
    const NAMES: &[(&str, Self)];
}

/// Something built in, such as a ramp or a CRS, or a file that defines one.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum NameOrFile {
    Name(String),
    File(PathBuf),
}

/// A width and a height. A side that was left out is 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Size(pub u32, pub u32);

/// Samples for each pixel. 0 stands for `auto`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct SampleCount(pub u32);

/// An opaque sRGB colour.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Color(pub [u8; 3]);

impl Display for Color {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [red, green, blue] = self.0;
        write!(f, "#{red:02x}{green:02x}{blue:02x}")
    }
}

pub(super) fn color_names() -> impl Iterator<Item = &'static str> {
    ["natural", "town", "plain"].into_iter().chain(Ramp::names())
}

/// Puts `./` before a path that could be taken for a flag, or for the name of something built in.
pub(super) fn unambiguous(path: PathBuf) -> PathBuf {
    let is_taken = |name: &str| path.as_os_str().eq_ignore_ascii_case(name);
    let is_ambiguous = path.as_os_str().as_encoded_bytes().starts_with(b"-")
        || color_names().chain(Legend::names()).any(is_taken);
    if is_ambiguous { Path::new(".").join(path) } else { path }
}

impl From<&PaletteName> for NameOrFile {
    fn from(name: &PaletteName) -> Self {
        match name {
            PaletteName::BuiltIn(name) => Self::Name((*name).to_owned()),
            PaletteName::File(path) => Self::File(path.clone()),
        }
    }
}

impl Choice for North {
    const NAMES: &[(&str, Self)] = &[("true", Self::True), ("grid", Self::Grid)];
}

impl Choice for Light {
    const NAMES: &[(&str, Self)] = &[("daylight", Self::Daylight), ("studio", Self::Studio)];
}

impl Choice for Precision {
    const NAMES: &[(&str, Self)] = &[("8", Self::Eight), ("16", Self::Sixteen)];
}

impl Choice for Encoding {
    const NAMES: &[(&str, Self)] = &[
        ("terrain-rgb", Self::TerrainRgb),
        ("mapbox", Self::TerrainRgb),
        ("terrarium", Self::Terrarium),
        ("gsi", Self::Gsi),
    ];
}

impl Choice for PointSurface {
    const NAMES: &[(&str, Self)] = &[("top", Self::Top), ("ground", Self::Ground)];
}

impl Choice for Unit {
    const NAMES: &[(&str, Self)] = &[
        ("km", Self::Kilometre),
        ("m", Self::Metre),
        ("dm", Self::Decimetre),
        ("cm", Self::Centimetre),
        ("mm", Self::Millimetre),
        ("ft", Self::Foot),
        ("us-ft", Self::SurveyFoot),
    ];
}

impl Choice for SampleType {
    const NAMES: &[(&str, Self)] = &[
        ("u8", Self::U8),
        ("i8", Self::I8),
        ("u16", Self::U16),
        ("i16", Self::I16),
        ("u32", Self::U32),
        ("i32", Self::I32),
        ("u64", Self::U64),
        ("i64", Self::I64),
        ("f16", Self::F16),
        ("f32", Self::F32),
        ("f64", Self::F64),
    ];
}

fn text(value: impl Display) -> Option<Written> {
    Some(Written::Text(value.to_string()))
}

fn list(items: &[impl ToString]) -> Option<Written> {
    let items: Vec<_> = items.iter().map(ToString::to_string).collect();
    (!items.is_empty()).then(|| Written::Text(items.join(",")))
}

macro_rules! written_by_display {
    ($($type:ty),*) => {
        $(impl Writable for $type {
            fn written(&self) -> Option<Written> {
                text(self)
            }
        })*
    };
}

written_by_display!(f64, u8, u16, u32, u64, String, Color, Place, Position);

impl<T: Choice> Writable for T {
    fn written(&self) -> Option<Written> {
        text(T::NAMES.iter().find(|(_, value)| value == self)?.0)
    }
}

impl Writable for bool {
    fn written(&self) -> Option<Written> {
        self.then_some(Written::Switch)
    }
}

impl<T: Display, const N: usize> Writable for [T; N] {
    fn written(&self) -> Option<Written> {
        list(self)
    }
}

impl Writable for Vec<i64> {
    fn written(&self) -> Option<Written> {
        list(self)
    }
}

impl Writable for PathBuf {
    fn written(&self) -> Option<Written> {
        Some(Written::Files(vec![self.clone()]))
    }
}

impl Writable for Vec<PathBuf> {
    fn written(&self) -> Option<Written> {
        (!self.is_empty()).then(|| Written::Files(self.clone()))
    }
}

impl Writable for NameOrFile {
    fn written(&self) -> Option<Written> {
        match self {
            Self::Name(name) => name.written(),
            Self::File(path) => path.written(),
        }
    }
}

impl Writable for Size {
    fn written(&self) -> Option<Written> {
        let [width, height] =
            [self.0, self.1].map(|side| if side > 0 { side.to_string() } else { String::new() });
        text(format_args!("{width}x{height}"))
    }
}

impl Writable for SampleCount {
    fn written(&self) -> Option<Written> {
        if self.0 == 0 { text("auto") } else { text(self.0) }
    }
}

impl Writable for Duration {
    fn written(&self) -> Option<Written> {
        text(format_args!("{:#}", jiff::SignedDuration::try_from(*self).ok()?))
    }
}

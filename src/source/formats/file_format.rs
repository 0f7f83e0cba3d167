//! Tells a file's format from its name.

use std::path::Path;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::source) enum FileFormat {
    GeoTiff,
    Hgt,
    ZippedHgt,
    /// An ESRI ASCII grid or XYZ. They are told apart by content, because each is saved with the other's
    /// extensions.
    Text,
    Png,
    Exr,
    Raw,
}

impl FileFormat {
    pub const MAX_CONFIDENCE: u8 = 2;

    pub fn of(path: &Path) -> Option<Self> {
        Some(match extension(path).as_str() {
            "tif" | "tiff" | "gtif" | "gtiff" | "geotiff" | "cog" => Self::GeoTiff,
            "hgt" => Self::Hgt,
            "zip" => Self::ZippedHgt,
            "asc" | "xyz" | "csv" | "tsv" | "txt" | "dat" | "grd" => Self::Text,
            "png" => Self::Png,
            "exr" => Self::Exr,
            "r16" | "r32" | "raw" => Self::Raw,
            _ => return None,
        })
    }

    /// Ranks how likely a file with this name is to hold elevation, from 0 to `MAX_CONFIDENCE`.
    pub fn confidence(path: &Path) -> u8 {
        match Self::of(path) {
            Some(Self::GeoTiff | Self::Hgt | Self::ZippedHgt) => Self::MAX_CONFIDENCE,
            Some(Self::Text) => 1 + u8::from(matches!(extension(path).as_str(), "asc" | "xyz")),
            _ => 0,
        }
    }
}

/// Returns the extension in lower case.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

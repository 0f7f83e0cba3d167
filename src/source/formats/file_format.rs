//! Tells a file's format from its name and its first bytes.

use std::path::Path;

/// How many of a file's first bytes `FileFormat::of_bytes` looks at.
pub(crate) const SIGNATURE_BYTES: u64 = 1024;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FileFormat {
    GeoTiff,
    Hgt,
    /// An ESRI ASCII grid or XYZ. They are told apart by content, because each is saved with the other's
    /// extensions.
    Text,
    /// A PNG or a WebP.
    Image,
    Exr,
    Raw,
    /// Raw samples with a .hdr beside them.
    Bil,
    NetCdf,
    Las,
    Vrt,
    Zip,
    Tar,
    Gzip,
    Gdal(&'static GdalFormat),
}

/// A format that only GDAL reads.
#[derive(PartialEq)]
pub(crate) struct GdalFormat {
    pub name: &'static str,
    /// The drivers that GDAL may open it with.
    pub drivers: &'static [&'static str],
    extensions: &'static [&'static str],
    signatures: &'static [&'static [u8]],
}

impl GdalFormat {
    pub const fn new(
        name: &'static str,
        drivers: &'static [&'static str],
        extensions: &'static [&'static str],
        signatures: &'static [&'static [u8]],
    ) -> Self {
        Self { name, drivers, extensions, signatures }
    }
}

/// A grid is a folder of .adf files, for which its `hdr.adf` stands.
static ARC_INFO: GdalFormat = GdalFormat::new("an Arc/Info binary grid", &["AIG"], &[], &[]);
static GDAL_FORMATS: [GdalFormat; 10] = [
    GdalFormat::new("an Erdas Imagine file", &["HFA"], &["img"], &[b"EHFA_HEADER_TAG"]),
    GdalFormat::new("a DTED file", &["DTED"], &["dt0", "dt1", "dt2"], &[b"UHL1"]),
    GdalFormat::new("a USGS DEM", &["USGSDEM"], &["dem"], &[]),
    GdalFormat::new("a SAGA grid", &["SAGA"], &["sdat", "sg-grd-z"], &[]),
    GdalFormat::new("a Surfer grid", &["GSAG", "GSBG", "GS7BG"], &[], &[b"DSAA", b"DSBB", b"DSRB"]),
    GdalFormat::new("a BAG file", &["BAG"], &["bag"], &[]),
    GdalFormat::new("an Idrisi raster", &["RST"], &["rst"], &[]),
    GdalFormat::new("an ER Mapper raster", &["ERS"], &["ers"], &[]),
    GdalFormat::new("a VTP binary terrain", &["BT"], &["bt"], &[b"binterr"]),
    GdalFormat::new("a Terragen terrain", &["Terragen"], &["ter"], &[b"TERRAGENTERRAIN"]),
];

impl FileFormat {
    pub const MAX_CONFIDENCE: u8 = 6;
    /// Names with less confidence than this are often no terrain at all.
    pub const LIKELY: u8 = 2;

    pub fn of(name: &Path) -> Option<Self> {
        Some(match extension(name).as_str() {
            "tif" | "tiff" | "gtif" | "gtiff" | "geotiff" | "cog" => Self::GeoTiff,
            "hgt" => Self::Hgt,
            "asc" | "xyz" | "csv" | "tsv" | "txt" | "dat" | "grd" => Self::Text,
            "png" | "webp" => Self::Image,
            "exr" => Self::Exr,
            "r16" | "r32" | "raw" => Self::Raw,
            "bil" | "bip" | "bsq" | "flt" => Self::Bil,
            "nc" | "nc4" | "netcdf" | "cdf" => Self::NetCdf,
            "las" | "laz" => Self::Las,
            "vrt" => Self::Vrt,
            "zip" => Self::Zip,
            "tar" => Self::Tar,
            "gz" | "gzip" | "tgz" => Self::Gzip,
            "adf" if name.file_stem()?.eq_ignore_ascii_case("hdr") => Self::Gdal(&ARC_INFO),
            other => Self::Gdal(GDAL_FORMATS.iter().find(|format| format.extensions.contains(&other))?),
        })
    }

    /// Tells the format of a file from its name and its `head`. The head decides, except for formats whose
    /// first bytes may be anything, and those that are built on another.
    pub fn identify(name: &Path, head: &[u8]) -> Option<Self> {
        match (Self::of(name), Self::of_bytes(head)) {
            (Some(named @ (Self::Hgt | Self::Raw | Self::Bil)), _) => Some(named),
            (Some(named @ Self::Gdal(_)), Some(Self::Zip | Self::NetCdf)) => Some(named),
            (None, None) if extension(name) == "adf" => Some(Self::Gdal(&ARC_INFO)),
            (named, found) => found.or(named),
        }
    }

    fn of_bytes(head: &[u8]) -> Option<Self> {
        let starts = |signatures: &[&[u8]]| signatures.iter().any(|own| head.starts_with(own));
        let has_at = |offset: usize, own: &[u8]| head.get(offset..).is_some_and(|rest| rest.starts_with(own));
        Some(match () {
            () if starts(&[b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"]) => Self::GeoTiff,
            () if starts(&[b"\x89PNG"]) || (starts(&[b"RIFF"]) && has_at(8, b"WEBP")) => Self::Image,
            () if starts(&[b"\x76\x2f\x31\x01"]) => Self::Exr,
            () if starts(&[b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF"]) => Self::NetCdf,
            () if starts(&[b"LASF"]) => Self::Las,
            () if starts(&[b"PK\x03\x04"]) => Self::Zip,
            () if starts(&[b"\x1f\x8b\x08"]) => Self::Gzip,
            () if has_at(257, b"ustar") => Self::Tar,
            () if memchr::memmem::find(head, b"<VRTDataset").is_some() => Self::Vrt,
            () => Self::Gdal(GDAL_FORMATS.iter().find(|format| starts(format.signatures))?),
        })
    }

    /// Ranks how likely a file with this name is to be the terrain of its folder, from 0 to `MAX_CONFIDENCE`.
    /// A download often has one terrain in several forms, and a VRT only repeats the tiles beside it.
    pub fn confidence(name: &Path) -> u8 {
        match Self::of(name) {
            Some(Self::GeoTiff | Self::Hgt) => Self::MAX_CONFIDENCE,
            Some(Self::Text) if matches!(extension(name).as_str(), "asc" | "xyz") => Self::MAX_CONFIDENCE,
            Some(Self::Bil | Self::NetCdf) => 5,
            // A README.rst is far more common than an Idrisi raster.
            Some(Self::Gdal(_)) if extension(name) == "rst" => 0,
            Some(Self::Gdal(_)) => 4,
            Some(Self::Las) => 3,
            Some(Self::Vrt) => Self::LIKELY,
            Some(Self::Text) => 1,
            _ => 0,
        }
    }

    pub fn is_archive(self) -> bool {
        matches!(self, Self::Zip | Self::Tar | Self::Gzip)
    }
}

/// Returns the extension in lower case.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

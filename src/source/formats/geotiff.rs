//! Reads TIFFs, and the GeoTIFF and GDAL tags that describe them.

use std::sync::Arc;

use geotiff_reader::crs::CrsInfo;
use geotiff_reader::geokeys::GeoKeyDirectory;
use geotiff_reader::transform::GeoTransform;
use glam::{DAffine2, DVec2, USizeVec2, UVec2};
use tiff_reader::source::TiffSource;
use tiff_reader::{ByteOrder, Ifd, OpenOptions, TiffError, TiffFile};

use super::{band_index, sidecar};
use crate::budget::{Budget, share};
use crate::geo::{Georeference, has_vertical_crs};
use crate::source::raster::{Fault, Outcome, Raster, Scratch, ValueReader};
use crate::source::{Import, SampleType, Window};
use crate::storage::{ByteRange, FileReader, InputFile};

pub(crate) const SUBFILE_TYPE: u16 = 254;
/// The subfile type of a full-resolution mask. The subfile type of any other mask also has this bit.
pub(crate) const MASK: u32 = 4;
/// The subfile type of an overview.
const OVERVIEW: u32 = 1;
const SOFTWARE: u16 = 305;
const LERC: u16 = 34887;
pub(crate) const EXTRA_SAMPLES: u16 = 338;
const PIXEL_SCALE: u16 = 33550;
const TIEPOINTS: u16 = 33922;
const TRANSFORMATION: u16 = 34264;
const GEO_KEYS: u16 = 34735;
const GEO_DOUBLES: u16 = 34736;
const GEO_ASCII: u16 = 34737;
const GDAL_METADATA: u16 = 42112;
const GDAL_NO_DATA: u16 = 42113;

/// A strip or tile is decoded whole, so it may be no larger than this.
pub(crate) const MAX_BLOCK_BYTES: usize = 1 << 31;

/// The cache of a band holds at least this many rows, if the budget allows.
const MIN_CACHED_ROWS: usize = 512;

impl TiffSource for FileReader {
    fn len(&self) -> u64 {
        self.len()
    }

    fn read_exact_at(&self, offset: u64, len: usize) -> Result<Vec<u8>, TiffError> {
        self.bytes_at(offset, len).map_err(|error| TiffError::Io(error, String::new()))
    }
}

/// One band of one image in a file.
struct TiffBand {
    file: TiffFile,
    image: usize,
    index: usize,
    sparse: Option<SparseBlocks>,
    cache_bytes: usize,
}

/// The strips or tiles of a sparse band, which omits some of them to mean no data.
struct SparseBlocks {
    size: USizeVec2,
    across: usize,
    /// One flag for each block, in row-major order.
    is_present: Vec<bool>,
}

impl SparseBlocks {
    /// Returns `None` if no block is omitted, or if the file has no no-data value. Omitted blocks are then
    /// zeros.
    fn of(image: &Ifd, index: usize) -> Outcome<Option<Self>> {
        let ((_, lengths, size), is_planar) =
            (blocks(image), image.raster_layout().map_err(cause)?.planar_configuration == 2);
        let [across, down] =
            [image.width().div_ceil(size.x), image.height().div_ceil(size.y)].map(|count| count as usize);
        let own = lengths.iter().skip(usize::from(is_planar) * index * across * down).take(across * down);
        let sparse =
            Self { size: size.as_usizevec2(), across, is_present: own.map(|&length| length > 0).collect() };
        Ok((sparse.is_present.contains(&false) && no_data(image)?.is_some()).then_some(sparse))
    }

    fn block(&self, number: usize) -> Window {
        let first = USizeVec2::new(number % self.across, number / self.across) * self.size;
        Window::new(first, first + self.size)
    }

    fn present(&self) -> Vec<Window> {
        (0..self.is_present.len())
            .filter(|&number| self.is_present[number])
            .map(|number| self.block(number))
            .collect()
    }

    fn absent_in(&self, window: &Window) -> impl Iterator<Item = Window> {
        let Window { columns, rows } = window.blocks_touched(self.size);
        let numbers = rows.flat_map(move |y| columns.clone().map(move |x| y * self.across + x));
        numbers
            .filter(|&number| self.is_present.get(number) == Some(&false))
            .filter_map(|number| self.block(number).overlap(window))
    }
}

struct MaskedBand {
    heights: TiffBand,
    /// A sample has no data where the mask is 0.
    mask: Option<TiffBand>,
}

pub(crate) fn open(bytes: FileReader, options: OpenOptions) -> Outcome<TiffFile> {
    if bytes.len() < 8 {
        return Err(cause(TiffError::InvalidMagic));
    }
    TiffFile::from_source_with_options(Arc::new(bytes), options).map_err(cause)
}

fn open_header(input: &InputFile) -> Outcome<TiffFile> {
    open(input.open_lazily()?, OpenOptions::default())
}

pub(super) fn software(input: &InputFile) -> Option<String> {
    Some(text(open_header(input).ok()?.ifd(0).ok()?, SOFTWARE).to_owned())
}

pub(super) fn read(input: &InputFile, import: &Import) -> Outcome<Raster> {
    let file = open_header(input)?;
    let image = file.ifd(0).map_err(cause)?;
    let extra = image.tag(EXTRA_SAMPLES).and_then(|tag| tag.value.as_u16_slice()).unwrap_or_default();
    let has_alpha = matches!(extra.last(), Some(1 | 2));
    let bands = usize::from(image.samples_per_pixel()).saturating_sub(has_alpha.into());
    let index = band_index(import.band, bands)?;

    let is_mask = |other: &Ifd| {
        let kind = other.tag(SUBFILE_TYPE).and_then(|tag| tag.value.as_u32());
        kind == Some(MASK) && (other.width(), other.height()) == (image.width(), image.height())
    };
    let mask = (file.ifds().iter().position(is_mask).map(|image| (input.clone(), image, 0)))
        .or_else(|| Some((sidecar::mask(input)?, 0, 0)))
        .or_else(|| has_alpha.then(|| (input.clone(), 0, bands)));
    let unused = "its control points are not used; gdalwarp makes a placed grid from them";
    Ok(Raster {
        notices: Vec::from_iter(has_control_points(image).then(|| unused.to_owned())),
        occupied: SparseBlocks::of(image, index)?.map(|blocks| blocks.present()),
        ..with_values(header(input, image, index)?, (input.clone(), 0, index), mask)
    })
}

/// Reads the coarsest overview of a file with one band whose rows are at most `max_spacing` apart, or else
/// its full resolution.
pub(in crate::source) fn read_overview(input: &InputFile, max_spacing: f64) -> Outcome<Raster> {
    let (full, file) = (read(input, &Import::default())?, open_header(input)?);
    let Some(to_xy) = full.to_xy else { return Ok(full) };
    let size_of = |image: &Ifd| UVec2::new(image.width(), image.height()).max(UVec2::ONE);
    let factor_of = |image: &Ifd| full.samples.as_dvec2() / size_of(image).as_dvec2();
    let will_do = |(_, image): &(usize, &Ifd)| {
        image.tag(SUBFILE_TYPE).and_then(|tag| tag.value.as_u32()) == Some(OVERVIEW)
            && to_xy.matrix2.y_axis.length() * factor_of(image).y <= max_spacing
    };
    let coarsest = file.ifds().iter().enumerate().filter(will_do).min_by_key(|(_, image)| image.height());
    let Some((number, image)) = coarsest else { return Ok(full) };
    let to_full =
        DAffine2::from_scale_angle_translation(factor_of(image), 0.0, (factor_of(image) - 1.0) / 2.0);
    let overview = Raster { samples: size_of(image), to_xy: Some(to_xy * to_full), occupied: None, ..full };
    Ok(with_values(overview, (input.clone(), number, 0), None))
}

/// A file, the number of an image in it, and the index of a band in that.
type BandAddress = (InputFile, usize, usize);

/// Gives a header the bands that its heights and its mask are read from.
fn with_values(header: Raster, heights: BandAddress, mask: Option<BandAddress>) -> Raster {
    let bands = Vec::from_iter([heights.clone()].into_iter().chain(mask.clone()));
    let find_ranges = move |window: &Window| -> Outcome<Vec<ByteRange>> {
        let mut ranges = Vec::new();
        for (input, image, index) in bands.iter().filter(|(input, ..)| input.url().is_some()) {
            ranges.extend(ranges_of(
                input,
                open_header(input)?.ifd(*image).map_err(cause)?,
                Some(*index),
                window,
            ));
        }
        Ok(ranges)
    };
    Raster {
        find_ranges: Some(Arc::new(find_ranges)),
        open: Arc::new(move |scratch: &Scratch, _: &Window| {
            let mask = mask.as_ref().map(|mask| TiffBand::open(mask, scratch.budget)).transpose()?;
            Ok(Box::new(MaskedBand { heights: TiffBand::open(&heights, scratch.budget)?, mask }) as _)
        }),
        ..header
    }
}

/// Returns the bytes of a remote file that hold `window` of one band of `image`, or of all its bands.
pub(crate) fn ranges_of(
    input: &InputFile,
    image: &Ifd,
    band: Option<usize>,
    window: &Window,
) -> Vec<ByteRange> {
    /// GDAL puts this many bytes around each block of a COG, and the decoder reads them too.
    const WRAPPING: u64 = 4;
    let Some(url) = input.url() else { return Vec::new() };
    let (offsets, lengths, size) = blocks(image);
    let [across, down] =
        [image.width().div_ceil(size.x), image.height().div_ceil(size.y)].map(|count| count as usize);
    let planes = match (image.raster_layout().is_ok_and(|layout| layout.planar_configuration == 2), band) {
        (false, _) => 0..1,
        (true, Some(band)) => band..band + 1,
        (true, None) => 0..image.samples_per_pixel().into(),
    };
    let touched = window.blocks_touched(size.as_usizevec2());
    let numbers =
        planes.flat_map(|plane| touched.samples().map(move |at| (plane * down + at.y) * across + at.x));
    let stored = numbers
        .filter_map(|number| offsets.get(number).zip(lengths.get(number)))
        .filter(|(_, len)| **len > 0);
    let wrapped = |(start, len): (&u64, &u64)| {
        start.saturating_sub(WRAPPING)..start.saturating_add(*len).saturating_add(WRAPPING)
    };
    stored.map(|block| (url.clone(), wrapped(block))).collect()
}

/// Builds a `Raster` from the tags that describe band `index` of `image`. It has no values yet.
pub(crate) fn header(input: &InputFile, image: &Ifd, index: usize) -> Outcome<Raster> {
    check_complete(image, input.len()?)?;
    let (keys, item) = (geokeys(image)?, |role| gdal_item(image, index, role));
    let mut georeference = Georeference::from_geokeys(&keys);
    georeference.set_height_unit_by_name(&item("unittype").unwrap_or_default());
    let number = |role| {
        item(role)
            .map(|text| text.parse().map_err(|_| format!("its {role} {text:?} is not a number")))
            .transpose()
    };
    let (scale, offset) = vertical_scale(image).filter(|_| has_vertical_crs(&keys)).unwrap_or((1.0, 0.0));
    Ok(Raster {
        to_xy: placement(image, &keys),
        georeference,
        no_data: no_data(image)?,
        scale: Some((number("scale")?.unwrap_or(scale), number("offset")?.unwrap_or(offset))),
        ..Raster::header(&input.path, UVec2::new(image.width(), image.height()), sample_type(image)?)
    })
}

/// Returns the offsets and the byte lengths of the strips or tiles, and the size of one in samples.
pub(crate) fn blocks(image: &Ifd) -> (Vec<u64>, Vec<u64>, UVec2) {
    let offsets = image.tile_offsets().or_else(|| image.strip_offsets()).unwrap_or_default();
    let lengths = image.tile_byte_counts().or_else(|| image.strip_byte_counts()).unwrap_or_default();
    let strip = (image.width(), image.rows_per_strip().min(image.height()));
    (
        offsets,
        lengths,
        UVec2::from(image.tile_width().zip(image.tile_height()).unwrap_or(strip)).max(UVec2::ONE),
    )
}

/// Refuses a file that is truncated or overstates its size, so that it fails now and not at the end of a long
/// build.
fn check_complete(image: &Ifd, file_bytes: u64) -> Outcome<()> {
    let (offsets, lengths, size) = blocks(image);
    if offsets.iter().zip(&lengths).any(|(offset, length)| offset.saturating_add(*length) > file_bytes) {
        return Err("the file ends too early: it is truncated".into());
    }
    let needed = u64::from(image.width().div_ceil(size.x)) * u64::from(image.height().div_ceil(size.y));
    if (offsets.len().min(lengths.len()) as u64) < needed {
        return Err(format!(
            "its header claims {} x {} samples, more than it holds",
            image.width(),
            image.height()
        )
        .into());
    }
    Ok(())
}

impl TiffBand {
    fn open(&(ref input, image, index): &BandAddress, budget: Budget) -> Outcome<Self> {
        let bytes = input.open()?;
        let file = open(bytes.clone(), OpenOptions::default())?;
        let ifd = file.ifd(image).map_err(cause)?;
        let (layout, (.., size)) = (ifd.raster_layout().map_err(cause)?, blocks(ifd));
        let size = size.as_usizevec2();
        let block_bytes =
            size.element_product().saturating_mul(layout.samples_per_pixel * layout.bytes_per_sample);
        if block_bytes > MAX_BLOCK_BYTES {
            return Err("one of its strips is past the limit of 2 GiB; save it tiled".into());
        }
        // Successive windows overlap by a few rows, so the cache holds up to three rows of blocks. It holds
        // more of thin strips, which the windows of a reprojected file read again and again.
        let (across, down) = (layout.width.div_ceil(size.x), layout.height.div_ceil(size.y));
        let row_bytes = block_bytes.saturating_mul(across);
        let min_bytes = block_bytes.saturating_mul(down.min(2));
        let block_cache_bytes = row_bytes
            .saturating_mul(down.min((MIN_CACHED_ROWS / size.y).max(3)))
            .min(budget.capacity_for(share::OPEN_FILES, 1))
            .max(min_bytes);
        let options = OpenOptions {
            block_cache_bytes,
            block_cache_slots: 4096,
            decode_output_bytes: MAX_BLOCK_BYTES,
            ..Default::default()
        };

        Ok(Self {
            sparse: SparseBlocks::of(ifd, index)?,
            cache_bytes: block_cache_bytes,
            file: open(bytes, options)?,
            image,
            index,
        })
    }
}

impl ValueReader for TiffBand {
    fn read(&mut self, window: &Window) -> Outcome<Vec<f32>> {
        let Window { columns, rows } = window;
        let image = self.file.ifd(self.image).map_err(cause)?;
        let bytes = self.file.read_band_window_bytes_from_ifd(
            image,
            self.index,
            rows.start,
            columns.start,
            rows.len(),
            columns.len(),
        );
        // libtiff swaps bytes before LERC compression, and the decoder does not swap them back.
        let is_swapped = self.file.byte_order() == ByteOrder::BigEndian && image.compression() == LERC;
        let mut values = Vec::with_capacity(window.len());
        sample_type(image)?.decode(&bytes.map_err(cause)?, is_swapped, &mut values);
        if values.len() != window.len() {
            return Err("its samples are not of the size that it states".into());
        }
        let absent = self.sparse.iter().flat_map(|sparse| sparse.absent_in(window));
        absent.for_each(|part| window.fill(&mut values, &part, f32::NAN));
        Ok(values)
    }

    fn cached_bytes(&self) -> usize {
        self.cache_bytes
    }
}

impl ValueReader for MaskedBand {
    fn cached_bytes(&self) -> usize {
        self.heights.cached_bytes() + self.mask.as_ref().map_or(0, TiffBand::cached_bytes)
    }

    fn read(&mut self, window: &Window) -> Outcome<Vec<f32>> {
        let mut values = self.heights.read(window)?;
        if let Some(mask) = &mut self.mask {
            values
                .iter_mut()
                .zip(mask.read(window)?)
                .filter(|(_, mask)| *mask == 0.0)
                .for_each(|(value, _)| *value = f32::NAN);
        }
        Ok(values)
    }
}

/// Rewords a TIFF error for the user.
pub(crate) fn cause(error: TiffError) -> Fault {
    match error {
        TiffError::Io(error, _) => error.into(),
        TiffError::InvalidMagic | TiffError::UnsupportedVersion(_) => "it is not a TIFF file".into(),
        TiffError::Truncated { .. } | TiffError::OffsetOutOfBounds { .. } => {
            "the file ends too early: it is truncated, or not a TIFF".into()
        }
        TiffError::UnsupportedCompression(_) | TiffError::UnsupportedBitsPerSample(_) => {
            format!("{error}; `gdal_translate -ot Float32 -co COMPRESS=ZSTD` converts it").into()
        }
        other => other.into(),
    }
}

/// Returns the type that samples are decoded to. Samples with an unusual number of bits are widened.
fn sample_type(image: &Ifd) -> Outcome<SampleType> {
    let layout = image.raster_layout().map_err(cause)?;
    // TIFF's sample formats are 1 for unsigned, 2 for signed and 3 for floating-point.
    Ok(match (layout.sample_format, layout.bytes_per_sample) {
        (1, 1) => SampleType::U8,
        (1, 2) => SampleType::U16,
        (1, 4) => SampleType::U32,
        (1, 8) => SampleType::U64,
        (2, 1) => SampleType::I8,
        (2, 2) => SampleType::I16,
        (2, 4) => SampleType::I32,
        (2, 8) => SampleType::I64,
        (3, 4) => SampleType::F32,
        (3, 8) => SampleType::F64,
        _ => {
            return Err(cause(TiffError::UnsupportedBitsPerSample(layout.bits_per_sample)));
        }
    })
}

/// Returns one property of a band from the XML in GDAL's metadata tag.
pub(crate) fn gdal_item(image: &Ifd, band: usize, role: &str) -> Option<String> {
    let document = roxmltree::Document::parse(text(image, GDAL_METADATA)).ok()?;
    let matches = |item: &roxmltree::Node| {
        item.attribute("role") == Some(role) && item.attribute("sample") == Some(&band.to_string())
    };
    Some(document.descendants().find(matches)?.text()?.trim().to_owned())
}

fn no_data(image: &Ifd) -> Outcome<Option<f64>> {
    match text(image, GDAL_NO_DATA).trim() {
        "" => Ok(None),
        value => Ok(Some(
            crate::text::number(value.as_bytes())
                .ok_or(format!("its no-data value {value:?} is not a number"))?,
        )),
    }
}

fn geokeys(image: &Ifd) -> Result<GeoKeyDirectory, String> {
    let Some(directory) = image.tag(GEO_KEYS).and_then(|tag| tag.value.as_u16_slice()) else {
        return Ok(GeoKeyDirectory::new());
    };
    GeoKeyDirectory::parse(directory, &numbers(image, GEO_DOUBLES), text(image, GEO_ASCII))
        .ok_or_else(|| "its GeoKeys are damaged".to_owned())
}

/// Returns the transform from a sample's (column, row) to X,Y.
fn placement(image: &Ifd, keys: &GeoKeyDirectory) -> Option<DAffine2> {
    let raster_type = CrsInfo::from_geokeys(keys).raster_type_enum();
    let corners = match numbers(image, TRANSFORMATION).first_chunk() {
        Some(matrix) => GeoTransform::from_transformation_matrix_with_raster_type(matrix, raster_type),
        None => {
            let &[x, y] = numbers(image, PIXEL_SCALE).first_chunk()?;
            let tiepoint = *numbers(image, TIEPOINTS).first_chunk()?;
            GeoTransform::from_tiepoint_and_scale_with_raster_type(&tiepoint, &[x, y, 0.0], raster_type)
        }
    };
    Some(DAffine2::from_cols(
        DVec2::new(corners.pixel_width, corners.skew_y),
        DVec2::new(corners.skew_x, corners.pixel_height),
        corners.pixel_to_geo(0.5, 0.5).into(),
    ))
}

/// Returns the Z scale and offset in the georeferencing tags. With a vertical CRS, these are the band's scale
/// and offset.
fn vertical_scale(image: &Ifd) -> Option<(f64, f64)> {
    let (scale, offset) = match numbers(image, TRANSFORMATION).first_chunk::<16>() {
        Some(matrix) => (matrix[10], matrix[11]),
        None => {
            let scale = *numbers(image, PIXEL_SCALE).get(2)?;
            let [_, _, stored, _, _, height] = *numbers(image, TIEPOINTS).first_chunk()?;
            (scale, height - stored * scale)
        }
    };
    (scale != 0.0 && image.samples_per_pixel() == 1).then_some((scale, offset))
}

/// Whether the image is georeferenced by several ground control points, which are not supported.
pub(crate) fn has_control_points(image: &Ifd) -> bool {
    numbers(image, TIEPOINTS).len() > 6 && numbers(image, PIXEL_SCALE).is_empty()
}

fn numbers(image: &Ifd, tag: u16) -> Vec<f64> {
    image.tag(tag).and_then(|tag| tag.value.as_f64_vec()).unwrap_or_default()
}

fn text(image: &Ifd, tag: u16) -> &str {
    image.tag(tag).and_then(|tag| tag.value.as_str()).unwrap_or_default()
}

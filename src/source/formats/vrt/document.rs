//! Parses a VRT, and the VRTs that it names.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{DAffine2, DVec2, UVec2};
use roxmltree::{Document, Node};

use super::references::{Reference, resolve};
use crate::geo::Area;
use crate::source::formats::aux_xml::{apply_elements, number_of, text_of};
use crate::source::formats::{band_index, text};
use crate::source::raster::{Fault, Outcome, Raster};
use crate::source::{SampleType, Window};
use crate::storage::InputFile;
use crate::text::number;

/// It holds some 400,000 sources.
const MAX_FILE_MIB: u64 = 256;
const MAX_NESTING: usize = 8;
/// VRTs that name each other many times could make a few sources into billions. They may multiply them by
/// this much.
const MAX_REPEATS: usize = 100;
/// A source may be magnified to this many samples, or to `MAX_REPEATS` times its own along each side.
const ALWAYS_ALLOWED_SAMPLES: f64 = 1e8;
/// The elements of a band or a source that change values in ways that only GDAL knows.
const UNSUPPORTED_ELEMENTS: [&str; 6] =
    ["LUT", "Exponent", "ColorTableComponent", "KernelFilteredSource", "ArraySource", "OpenOptions"];

pub(crate) struct Vrt {
    pub file: InputFile,
    /// The bands, without any alpha band.
    pub bands: Vec<VrtBand>,
    /// Whether it does more than place and scale its sources, as a warped or a derived one does.
    pub needs_gdal: bool,
    /// The files that it and the VRTs in it name, as far as they exist.
    pub references: Vec<InputFile>,
    /// Why one of the URLs among them may not be followed, if that is so.
    pub refusal: Option<String>,
    /// How many sources it has once the VRTs in it are expanded.
    expanded_sources: usize,
}

pub(crate) struct VrtBand {
    pub header: Raster,
    /// Later sources lie over earlier ones.
    pub sources: Vec<VrtSource>,
}

pub(crate) struct VrtSource {
    reference: Reference,
    pub nested: Option<Arc<Vrt>>,
    pub band: u16,
    /// The samples of the VRT that it may cover.
    pub window: Window,
    /// From a sample of the VRT to a point of the source, counted so that samples are whole numbers.
    pub to_source: DAffine2,
    pub no_data: Option<f64>,
    /// The scale and offset that its values get.
    pub scale: (f64, f64),
    pub is_nearest: bool,
}

impl VrtSource {
    pub fn file(&self) -> Outcome<&InputFile> {
        match &self.reference {
            Reference::Found(file) | Reference::Moved(file) => Ok(file),
            Reference::Missing(cause) | Reference::Refused(cause) => Err(cause.into()),
        }
    }
}

#[derive(Default)]
struct VrtLoader {
    /// The VRTs that are being loaded, from the outermost.
    ancestors: Vec<PathBuf>,
    loaded: HashMap<PathBuf, Arc<Vrt>>,
    written_sources: usize,
}

impl Vrt {
    pub fn load(file: &InputFile) -> Outcome<Arc<Self>> {
        VrtLoader::default().load(file)
    }

    /// Returns the index of the band that the user asks for, or of the only one.
    pub fn band_index(&self, asked: Option<u16>) -> Outcome<usize> {
        band_index(asked, self.bands.len())
    }
}

/// Reads the header of one band from the XML of a VRT, and ignores its sources.
pub(in crate::source::formats) fn describe(path: &Path, xml: &str, band: Option<u16>) -> Outcome<Raster> {
    let document = parse(xml)?;
    let bands: Vec<_> = bands_of(document.root_element()).collect();
    header_of(path, bands[band_index(band, bands.len())?])
}

fn parse(xml: &str) -> Outcome<Document<'_>> {
    let document = Document::parse(xml).map_err(|error| format!("it is not a sound VRT ({error})"))?;
    if bands_of(document.root_element()).count() == 0 {
        return Err(Fault::NoTerrain("it is not a VRT with a band of a raster".to_owned()));
    }
    Ok(document)
}

fn bands_of<'a, 'x>(dataset: Node<'a, 'x>) -> impl Iterator<Item = Node<'a, 'x>> {
    let bands = dataset.children().filter(|node| node.has_tag_name("VRTRasterBand"));
    bands.filter(|&band| text_of(band, "ColorInterp") != Some("Alpha"))
}

fn header_of(path: &Path, band: Node) -> Outcome<Raster> {
    use SampleType::*;
    let dataset = band.document().root_element();
    let side = |name| dataset.attribute(name).and_then(|side| side.trim().parse::<u32>().ok());
    let size = side("rasterXSize").zip(side("rasterYSize")).ok_or("it does not state a valid size")?;
    let names = [
        "Byte", "Int8", "UInt16", "Int16", "UInt32", "Int32", "UInt64", "Int64", "Float16", "Float32",
        "Float64",
    ];
    let name = band.attribute("dataType").unwrap_or("Byte").replace("UInt8", "Byte");
    let mut types = names.into_iter().zip([U8, I8, U16, I16, U32, I32, U64, I64, F16, F32, F64]);
    let (_, sample_type) = types
        .find(|(own, _)| own.eq_ignore_ascii_case(&name))
        .ok_or_else(|| format!("its samples of the type {name:.20?} are no heights"))?;
    let mut header = Raster::header(path, UVec2::from(size), sample_type);
    apply_elements(dataset, Some(band), &mut header)?;
    Ok(header)
}

impl VrtLoader {
    fn load(&mut self, file: &InputFile) -> Outcome<Arc<Vrt>> {
        let identity = file.path.canonicalize().unwrap_or(file.path.clone());
        if self.ancestors.contains(&identity) {
            return Err("it refers to itself".into());
        }
        if self.ancestors.len() == MAX_NESTING {
            return Err(format!("VRTs lie over {MAX_NESTING} deep in it, which is the limit").into());
        }
        if let Some(vrt) = self.loaded.get(&identity) {
            return Ok(vrt.clone());
        }
        self.ancestors.push(identity.clone());
        let vrt = Arc::new(self.read(file)?);
        self.ancestors.pop();
        if vrt.expanded_sources > MAX_REPEATS * self.written_sources {
            return Err(format!("the VRTs in it repeat each other's sources over {MAX_REPEATS} times").into());
        }
        self.loaded.insert(identity, vrt.clone());
        Ok(vrt)
    }

    fn read(&mut self, file: &InputFile) -> Outcome<Vrt> {
        file.prefetch().map_err(Fault::Other)?;
        let xml = text::xml(file, MAX_FILE_MIB)?;
        let document = parse(&xml)?;
        let dataset = document.root_element();
        let mut vrt = Vrt {
            file: file.clone(),
            bands: Vec::new(),
            needs_gdal: dataset.descendants().any(is_unsupported),
            references: Vec::new(),
            refusal: None,
            expanded_sources: 0,
        };
        // Every name is resolved, so that a VRT that is left to GDAL is checked too.
        let mut named = HashMap::new();
        let is_name = |node: &Node| node.has_tag_name("SourceFilename") || node.has_tag_name("SourceDataset");
        for node in dataset.descendants().filter(is_name) {
            Fault::checkpoint()?;
            let is_relative = node
                .attributes()
                .any(|own| own.name().eq_ignore_ascii_case("relativeToVRT") && own.value() == "1");
            let reference = resolve(file, node.text().unwrap_or_default().trim(), is_relative)?;
            let mut nested = None::<Arc<Vrt>>;
            if let Reference::Found(source) | Reference::Moved(source) = &reference {
                vrt.references.push(source.clone());
                if source.extension() == "vrt" {
                    let known = self.loaded.len();
                    let inner =
                        nested.insert(self.load(source).map_err(|fault| fault.within(&source.name()))?);
                    vrt.references
                        .extend(inner.references.iter().filter(|_| self.loaded.len() > known).cloned());
                }
            }
            let refusal = if let Reference::Refused(cause) = &reference { Some(cause) } else { None };
            vrt.refusal = vrt
                .refusal
                .or_else(|| refusal.or(nested.as_ref().and_then(|inner| inner.refusal.as_ref())).cloned());
            self.written_sources += 1;
            let count = nested.as_ref().map_or(1, |inner| inner.expanded_sources);
            vrt.expanded_sources = vrt.expanded_sources.saturating_add(count);
            named.insert(node.parent().map(|source| source.id()), (reference, nested));
        }
        for band in bands_of(dataset) {
            let mut header = header_of(&file.path, band)?;
            let sources = band.children().filter_map(|node| Some((node, named.remove(&Some(node.id()))?)));
            let sources = sources.filter(|(node, _)| !node.has_tag_name("Overview"));
            let sources = sources
                .map(|(node, named)| source_of(node, named, header.samples))
                .collect::<Outcome<Vec<_>>>()?;
            if sources.iter().any(|source| matches!(source.reference, Reference::Moved(_))) {
                header
                    .notices
                    .push("some of its files are not where it says, so those beside it are read".to_owned());
            }
            vrt.bands.push(VrtBand { header, sources });
        }
        Ok(vrt)
    }
}

fn is_unsupported(node: Node) -> bool {
    let (name, text) = (node.tag_name().name(), node.text().unwrap_or_default().trim());
    let is_in_band = node.parent().and_then(|source| source.parent()).is_some_and(|band| {
        band.has_tag_name("VRTRasterBand")
            && !band.parent().is_some_and(|outer| outer.has_tag_name("MaskBand"))
    });
    UNSUPPORTED_ELEMENTS.contains(&name)
        || node.attribute("subClass").is_some_and(|class| class != "VRTSourcedRasterBand")
        || (name == "SourceBand" && is_in_band && text.parse::<u16>().is_err())
        // GDAL names one variable of a file so.
        || (name == "SourceFilename" && text.contains(":\""))
}

fn source_of(
    node: Node,
    (reference, nested): (Reference, Option<Arc<Vrt>>),
    size: UVec2,
) -> Outcome<VrtSource> {
    let rectangle = |name: &str| -> Outcome<Option<Area>> {
        let Some(rect) = node.children().find(|child| child.has_tag_name(name)) else { return Ok(None) };
        match ["xOff", "yOff", "xSize", "ySize"]
            .map(|key| number(rect.attribute(key)?.as_bytes()).filter(|at| at.abs() < 1e12))
        {
            [Some(x), Some(y), Some(width @ 1e-6..), Some(height @ 1e-6..)] => {
                Ok(Some((DVec2::new(x, y), DVec2::new(x + width, y + height))))
            }
            _ => Err(format!("one of its {name} is not a rectangle").into()),
        }
    };
    let whole = (DVec2::ZERO, size.as_dvec2());
    let (from, to) = (rectangle("SrcRect")?, rectangle("DstRect")?);
    let (from, to) = (from.or(to.map(|to| (DVec2::ZERO, to.1 - to.0))).unwrap_or(whole), to.unwrap_or(whole));
    let scale = (from.1 - from.0) / (to.1 - to.0);
    if (to.1 - to.0).element_product() > ALWAYS_ALLOWED_SAMPLES
        && scale.min_element() * (MAX_REPEATS as f64) < 1.0
    {
        return Err(format!("it magnifies a file over {MAX_REPEATS} times, which is the limit").into());
    }
    let [first, end] = [to.0, to.1].map(|corner| corner.round().clamp(whole.0, whole.1).as_usizevec2());
    let resampling = node.attribute("resampling").unwrap_or("near").to_lowercase();
    Ok(VrtSource {
        reference,
        nested,
        band: text_of(node, "SourceBand").and_then(|band| band.parse().ok()).unwrap_or(1).max(1),
        window: Window::new(first, end),
        to_source: DAffine2::from_scale_angle_translation(scale, 0.0, from.0 + (0.5 - to.0) * scale - 0.5),
        no_data: number_of(node, "NODATA"),
        scale: (number_of(node, "ScaleRatio").unwrap_or(1.0), number_of(node, "ScaleOffset").unwrap_or(0.0)),
        is_nearest: resampling.starts_with("near") && !node.has_tag_name("AveragedSource"),
    })
}

//! Classifies a land-cover feature by its class property or by OpenStreetMap's tags.

use crate::Legend;
use crate::palette::{PaletteName, Rgba, parse_color};
use crate::shapes::Tags;
use crate::text::{Heading, number};

const MAX_WIDTH_M: f64 = 20_000.0;
/// The properties that may hold a class, in order of preference. OpenStreetMap's keys come before the vaguer
/// ones.
const CLASS_NAMES: [&str; 21] = [
    "class",
    "landcover",
    "cover",
    "fclass",
    "waterway",
    "highway",
    "railway",
    "water",
    "natural",
    "landuse",
    "leisure",
    "classid",
    "classname",
    "gridcode",
    "code",
    "code18",
    "code12",
    "dn",
    "value",
    "kind",
    "type",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum CoverKind {
    Land,
    /// Woodland, with its fraction of conifers.
    Wood(f32),
    /// Standing water, which the block world makes level all over.
    Lake,
    /// The block world makes rivers and roads level across their width.
    River,
    Road,
}

/// The built-in classes: their names, kind, colour, and default width in metres when drawn as a line.
#[rustfmt::skip]
const KNOWN_CLASSES: &[(&str, CoverKind, u32, f64)] = &[
    ("forest wood woods woodland trees tree treecover mixedforest", CoverKind::Wood(0.5), 0x44603a, 8.0),
    ("conifer conifers coniferous coniferousforest evergreenforest", CoverKind::Wood(1.0), 0x3a5538, 8.0),
    ("broadleaf broadleaved deciduous deciduousforest orchard treerow", CoverKind::Wood(0.0), 0x54703c, 8.0),
    ("scrub shrub shrubs shrubland bush heath vineyard hedge", CoverKind::Land, 0x7c8450, 3.0),
    ("grass grassland meadow pasture park garden pitch golfcourse villagegreen recreationground cemetery fell tundra", CoverKind::Land, 0x8aa35a, 4.0),
    ("crop crops cropland field fields farmland farm arable agriculture allotments", CoverKind::Land, 0xc2b274, 4.0),
    ("wetland marsh bog swamp mud", CoverKind::Land, 0x6f8f72, 4.0),
    ("sand beach dune desert", CoverKind::Land, 0xdccb9c, 4.0),
    ("rock bare barerock bareground barren scree shingle quarry gravel", CoverKind::Land, 0x9a958c, 4.0),
    ("snow ice glacier", CoverKind::Land, 0xececf0, 4.0),
    ("urban built builtup town village settlement residential commercial industrial retail farmyard construction parking", CoverKind::Land, 0xa9a392, 4.0),
    ("water lake pond reservoir basin sea ocean bay lagoon", CoverKind::Lake, 0x3f6f96, 8.0),
    ("river riverbank canal", CoverKind::River, 0x3f6f96, 12.0),
    ("stream creek brook ditch drain", CoverKind::River, 0x3f6f96, 2.5),
    ("motorway trunk", CoverKind::Road, 0x6c6c70, 14.0),
    ("primary secondary highway", CoverKind::Road, 0x747478, 8.0),
    ("road roads street tertiary unclassified livingstreet pedestrian", CoverKind::Road, 0x7e7e80, 6.0),
    ("service lane rail railway narrowgauge", CoverKind::Road, 0x847f7a, 4.0),
    ("track path trail footway cycleway bridleway steps", CoverKind::Road, 0xb3a284, 2.0),
];

#[derive(Clone, Debug)]
pub(crate) struct Class {
    /// The class as the file spells it.
    pub name: String,
    pub number: Option<f32>,
    pub kind: CoverKind,
    /// `None` if no colour is known for the class.
    pub color: Option<Rgba>,
    pub width_m: f64,
    pub is_underground: bool,
}

impl Class {
    pub fn of(tags: &Tags) -> Result<Self, String> {
        let (key, name) = tags.find(&CLASS_NAMES).map_or(("", ""), |(key, name)| (&key.name, name));
        let row_of = |name: &str| {
            let name = Heading::new(name).name;
            KNOWN_CLASSES
                .iter()
                .find(|(names, ..)| names.split(' ').any(|own| own == name.trim_end_matches("link")))
        };
        let row = match (key, row_of(name)) {
            // A residential highway is no residential area.
            ("highway" | "railway", row) => row.filter(|row| row.1 == CoverKind::Road).or(row_of("road")),
            ("waterway", row) => row.filter(|row| row.1 == CoverKind::River),
            ("water", row) => row.or(row_of("lake")),
            (_, row) => row,
        };
        let kind = match (row.map_or(CoverKind::Land, |row| row.1), tags.text(&["leaftype"])) {
            (CoverKind::Wood(_), Some("needleleaved")) => CoverKind::Wood(1.0),
            (CoverKind::Wood(_), Some("broadleaved")) => CoverKind::Wood(0.0),
            (kind, _) => kind,
        };
        let own_color = |text: &str| parse_color(text).ok_or_else(|| format!("{text:.40?} is not a colour"));
        // OpenStreetMap's values are typed freely and may not parse, so fall back on the class's width and
        // colour.
        let is_lenient = ["highway", "railway", "waterway"].contains(&key);
        let color = tags.text(&["color", "fill"]).or(tags.text(&["colour"]).filter(|_| !is_lenient));
        let width_m = tags
            .length_m(&["width", "estwidth"], 1.0)
            .or_else(|cause| if is_lenient { Ok(None) } else { Err(cause) })?;
        if let Some(width_m) = width_m.filter(|&width_m| width_m > MAX_WIDTH_M) {
            return Err(format!("its width, {width_m} m, is past the limit of {MAX_WIDTH_M} m"));
        }
        Ok(Self {
            name: name.to_owned(),
            number: number(name.as_bytes()).map(|number| number as f32).filter(|number| number.is_finite()),
            color: color.map(own_color).transpose()?.or(row.map(|row| (row.2 << 8 | 255).to_be_bytes())),
            width_m: width_m.or(row.map(|row| row.3)).unwrap_or(6.0),
            is_underground: tags.text(&["tunnel"]).is_some_and(|tunnel| !["no", "F"].contains(&tunnel)),
            kind,
        })
    }

    /// Takes the colour, and for a numbered class the kind, from a legend.
    pub fn apply(&mut self, legend: &Legend) {
        let by_number = self.number.and_then(|class| legend.color(class));
        self.color = by_number.or(legend.color_of_word(&self.name)).or(self.color);
        if let Some(class) = self.number {
            let water = legend.is_water(class).then_some(CoverKind::Lake);
            self.kind = legend.conifer_share(class).map(CoverKind::Wood).or(water).unwrap_or(CoverKind::Land);
        }
    }
}

/// The notice for a file whose legend had to be guessed.
pub(super) fn guess_notice(legend: &Legend) -> String {
    let name = if let PaletteName::BuiltIn(name) = legend.name { name } else { "" };
    format!("it has no palette, so it takes the legend `{name}`; --legend changes that")
}

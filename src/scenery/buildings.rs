//! Reads buildings from a GeoJSON file, and stands them on the ground.

use std::path::Path;

use glam::{DAffine2, DVec2, Vec3};

use super::CRS_REMEDY;
use super::context::{ReadContext, hash_position};
use super::pitched_roof::PitchedRoof;
use crate::geo::cell_of;
use crate::monitor::checkpoint;
use crate::palette::{decode_srgb, parse_color};
use crate::parallel::side_by_side;
use crate::pyramid::{Pyramid, TileKey, interpolate_height};
use crate::shapes::{FeatureCollection, Polygon, Tags, Tally};
use crate::text::number;
use crate::{Error, Result};

const MAX_HEIGHT_M: f64 = 1000.0;
/// The height of one storey.
const STOREY_M: f64 = 3.0;
/// A roof is at least this far over the highest ground under it.
const HEADROOM_M: f32 = 1.0;
/// A roof that has to be raised by more than this gets a notice.
const NOTABLE_RISE_M: f32 = 2.0;
/// The ground under a building is read on a level where it spans at most this many samples a side.
const MAX_GROUND_SAMPLES: f64 = 64.0;
const BUILDINGS: [&str; 2] = ["building", "buildings"];

const HEIGHT_NAMES: [&str; 9] = [
    "height",
    "buildingheight",
    "measuredheight",
    "renderheight",
    "heightroof",
    "estheight",
    "h",
    "höhe",
    "hoehe",
];
const LEVEL_NAMES: [&str; 9] = [
    "buildinglevels",
    "levels",
    "numfloors",
    "floors",
    "storeys",
    "stories",
    "numstories",
    "numlevels",
    "geschosse",
];
const LOW_KINDS: [&str; 9] =
    ["garage", "garages", "shed", "hut", "carport", "roof", "cabin", "greenhouse", "bungalow"];
/// The albedos of house roofs: clay tiles, old and new, and slate.
const HOUSE_ROOFS: [[f32; 3]; 4] =
    [[0.3, 0.11, 0.065], [0.23, 0.1, 0.07], [0.34, 0.16, 0.09], [0.11, 0.11, 0.12]];
const LARGE_ROOF: [f32; 3] = [0.22, 0.22, 0.21];

pub(crate) struct Building {
    /// The outline on the grid, wound as by `Polygon::oriented`.
    pub footprint: Polygon,
    /// The elevation of the lowest ground under the footprint.
    pub lowest_m: f32,
    /// The elevation of a flat roof, or an upper bound on that of a pitched one.
    pub roof_m: f32,
    pub pitched_roof: Option<Box<PitchedRoof>>,
    pub roof_albedo: Vec3,
    /// From 0 for ochre walls to 1 for white ones.
    pub tone: f32,
}

/// The albedo of a roof that has no colour of its own, varied by some `random` bits.
pub(super) fn default_roof_albedo(is_tiled: bool, random: u64) -> Vec3 {
    Vec3::from(if is_tiled { HOUSE_ROOFS[random as usize % 4] } else { LARGE_ROOF })
        * (0.85 + 0.3 * f32::from((random >> 8) as u8) / 255.0)
}

impl Building {
    /// The roof's elevation at a point of the grid.
    pub fn roof_at_m(&self, point: DVec2) -> f32 {
        self.pitched_roof.as_ref().map_or(self.roof_m, |roof| roof.at(point).0.min(self.roof_m))
    }

    /// The elevation of a flat roof that encloses the same volume.
    pub fn mean_roof_m(&self) -> f32 {
        self.pitched_roof.as_ref().map_or(self.roof_m, |roof| roof.mean_m)
    }

    /// The albedo of the walls. It must match `objects.wgsl`.
    pub fn wall_albedo(&self) -> Vec3 {
        Vec3::new(0.5, 0.4, 0.26).lerp(Vec3::new(0.56, 0.55, 0.52), self.tone.sqrt())
    }
}

struct BuildingProperties {
    height_m: Result<f64, DefaultHeight>,
    roof_albedo: Option<Vec3>,
    is_building: bool,
}

/// A default height, for a building that gives none or whose OpenStreetMap tags cannot be parsed.
#[derive(Clone, Copy)]
struct DefaultHeight {
    height_m: f64,
    is_unreadable: bool,
}

fn stated_height_m(tags: &Tags) -> Result<Option<f64>, String> {
    let levels = |names: &[&str]| {
        let Some(text) = tags.text(names) else { return Ok(0.0) };
        let levels = number(text.as_bytes()).filter(|levels| levels.is_nan() || *levels >= 0.0);
        levels
            .map(|levels| levels.max(0.0))
            .ok_or_else(|| format!("its levels: {text:.40?} is not a number of them"))
    };
    let height_m = match tags.length_m(&HEIGHT_NAMES, 1.0)? {
        Some(height_m) => height_m,
        None => match levels(&LEVEL_NAMES)? {
            0.0 => return Ok(None),
            under_roof => STOREY_M * (under_roof + levels(&["rooflevels"])?),
        },
    };
    if height_m > MAX_HEIGHT_M {
        return Err(format!("its height of {height_m} m is over {MAX_HEIGHT_M} m: is it an elevation?"));
    }
    Ok(Some(height_m))
}

fn parse_properties(tags: &Tags) -> Result<BuildingProperties, String> {
    let kind = tags.text(&["building", "buildingpart"]);
    let levels = if kind.is_some_and(|kind| LOW_KINDS.contains(&kind)) { 1.0 } else { 2.0 };
    let guess = |is_unreadable| DefaultHeight { height_m: levels * STOREY_M, is_unreadable };
    let height_m = match stated_height_m(tags) {
        Ok(stated_m) => stated_m.ok_or(guess(false)),
        Err(_) if tags.find(&["id", "osmid", "osmwayid"]).is_some() && kind.is_some() => Err(guess(true)),
        Err(cause) => return Err(cause),
    };
    let color = tags.text(&["roofcolour", "roofcolor", "color", "colour"]).and_then(parse_color);
    // A full export of OpenStreetMap also has fields and parks as polygons, which are not buildings.
    let is_land = kind.is_none()
        && height_m.is_err()
        && tags.find(&["landuse", "natural", "leisure", "highway", "boundary", "amenity"]).is_some();
    Ok(BuildingProperties {
        height_m,
        roof_albedo: color.map(|color| 0.5 * decode_srgb(color).truncate()),
        is_building: kind != Some("no") && !is_land,
    })
}

/// The lowest and the highest ground under a footprint, if there is any.
fn ground_under(footprint: &Polygon, ground: &Pyramid) -> Result<Option<[f32; 2]>> {
    let bounds = footprint.bounds();
    let level = ((bounds.1 - bounds.0).max_element() / MAX_GROUND_SAMPLES)
        .log2()
        .ceil()
        .clamp(0.0, ground.top_level().into()) as i32;
    let Some(samples) = ground.samples_under(level, bounds) else { return Ok(None) };
    let (field, footprint) = (
        ground.read(level, samples)?,
        footprint.transformed(DAffine2::from_scale(DVec2::splat(0.5f64.powi(level)))),
    );
    let mut heights = Vec::new();
    footprint.fill(samples, |run| heights.extend(&field.values[run]));
    for [from, to] in footprint.edges() {
        let steps = (2.0 * from.distance(to)).ceil().clamp(1.0, 4.0 * MAX_GROUND_SAMPLES);
        heights.extend(
            (0..steps as u32).map(|step| interpolate_height(&field, from.lerp(to, f64::from(step) / steps))),
        );
    }
    let extremes = [f32::min, f32::max].map(|pick| heights.iter().copied().fold(f32::NAN, pick));
    Ok((!extremes[0].is_nan()).then_some(extremes))
}

pub(super) fn read(path: &Path, context: &mut ReadContext<'_>) -> Result<Vec<Building>> {
    let (mut features, ground) = (FeatureCollection::read(path, parse_properties)?, context.ground);
    features.all.retain(|feature| feature.properties.is_building);
    // Some tools write a footprint as a closed line, and others as both a line and a polygon. So lines are
    // used only if there are no polygons.
    if features.all.iter().all(|feature| feature.polygons.is_empty()) {
        for feature in &mut features.all {
            let rings = feature.lines.iter().filter(|line| line.len() > 3 && line.first() == line.last());
            feature.polygons = rings.map(|ring| Polygon::new(vec![ring.clone()])).collect();
        }
    }
    if features.all.iter().all(|feature| feature.polygons.is_empty()) {
        return Err(Error::read(path, "it has no footprint: each building must be a polygon"));
    }
    let placer = features.placer(ground.grid(), context.crs.as_ref());
    let mut footprints = Vec::new();
    for (index, feature) in features.all.iter().enumerate() {
        checkpoint()?;
        let placed = feature.polygons.iter().filter_map(|polygon| placer.polygon(polygon));
        footprints.extend(
            placed
                .filter(|polygon| placer.touches(polygon.bounds()))
                .map(|polygon| (index, polygon.oriented())),
        );
    }
    // Sort by tile, so that each tile of the ground is read once.
    footprints.sort_by_cached_key(|(_, footprint)| {
        TileKey::over(0, cell_of(footprint.rings[0][0])).index.to_array()
    });
    let grounds = side_by_side(&footprints, |(_, footprint)| ground_under(footprint, ground))?;

    // `rises_m` holds how far each feature's roof had to be raised, or `None` if the feature is not on the
    // terrain.
    let (mut buildings, mut rises_m) = (Vec::new(), vec![None; features.all.len()]);
    for ((index, footprint), extremes) in footprints.into_iter().zip(grounds) {
        let (Some([lowest_m, highest_m]), feature) = (extremes, &features.all[index]) else { continue };
        let height_m = feature.properties.height_m.unwrap_or_else(|guess| guess.height_m) as f32;
        let corner = feature.polygons[0].rings[0][0];
        let random = hash_position(corner);
        let is_house =
            height_m < 13.0 && footprint.area() * ground.grid().central_cell_m().element_product() < 500.0;
        let roof_m = (lowest_m + height_m).max(highest_m + HEADROOM_M.min(height_m));
        rises_m[index] = Some((roof_m - lowest_m - height_m).max(rises_m[index].unwrap_or(0.0)));
        buildings.push(Building {
            roof_m,
            pitched_roof: None,
            roof_albedo: feature.properties.roof_albedo.unwrap_or(default_roof_albedo(is_house, random)),
            tone: f32::from((random >> 16) as u8) / 255.0,
            footprint,
            lowest_m,
        });
    }
    if buildings.is_empty() {
        return Err(placer.no_overlap_error(path, "buildings", CRS_REMEDY));
    }
    let [mut outside, mut shapeless, mut unmeasured, mut unreadable, mut raised]: [Tally; 5] =
        Default::default();
    for (feature, rise_m) in features.all.iter().zip(rises_m) {
        match feature.properties.height_m {
            _ if feature.polygons.is_empty() => shapeless.add(feature.number),
            _ if rise_m.is_none() => outside.add(feature.number),
            Err(DefaultHeight { is_unreadable: true, .. }) => unreadable.add(feature.number),
            Err(_) => unmeasured.add(feature.number),
            Ok(_) if rise_m > Some(NOTABLE_RISE_M) => raised.add(feature.number),
            Ok(_) => {}
        }
    }
    context.add_notices(
        path,
        [
            outside.notice(BUILDINGS, "outside the terrain", "feature"),
            shapeless.notice(BUILDINGS, "with no polygon, left out", "feature"),
            unmeasured.notice(
                BUILDINGS,
                "with no height or levels, taken as 6 m, or 3 m for sheds",
                "feature",
            ),
            unreadable.notice(
                BUILDINGS,
                "whose height or levels cannot be read, taken as 6 m, or 3 m for sheds",
                "feature",
            ),
            raised.notice(
                BUILDINGS,
                "raised by over 2 m, to clear the highest ground under the roof",
                "feature",
            ),
        ],
    );
    Ok(buildings)
}

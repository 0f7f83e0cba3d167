//! Sums a map over polygons, by true area on the slope.

use std::path::Path;
use std::sync::Arc;

use glam::I64Vec2;
use rustc_hash::FxHashMap;

use super::ground::Ground;
use crate::error::check_range;
use crate::geo::{Grid, area_around};
use crate::shapes::{FeatureCollection, NAME_KEYS, Polygon, SpatialIndex, Tally};
use crate::source::{Field, Rect};
use crate::{Error, North, Orientation, Result};

/// The most totals, over all zones and bands.
const MAX_TOTALS: usize = 1 << 26;
/// In a surface model, a steeper sample is most likely on a wall.
const WALL_DEG: f64 = 65.0;
/// A zone gets a notice if its walls, or its samples with no data, are more than this share of it.
const NOTICE_SHARE: f64 = 0.05;
/// The tiles of one chunk.
const MAX_CACHED_TILES: usize = 16;

/// Named polygons to sum a map over, such as roofs or catchments. They may overlap.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[doc(alias = "zonal statistics")]
pub struct Zones {
    features: Arc<FeatureCollection<Option<String>>>,
    /// Steeper samples are left out. In a surface model, those at a roof's edge are on its walls.
    pub max_slope_deg: f64,
}

/// A map's sums over some zones.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ZonalSums {
    /// The zones, in the order of their file.
    pub zones: Vec<ZoneSum>,
    /// One-line notices for the user, such as which zones are off the map.
    pub notices: Vec<String>,
}

/// A map's sum over the samples within one zone.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ZoneSum {
    /// The feature's name or id, or else its number in the file, counted from 1.
    pub name: String,
    /// The area of those samples, measured on the slope.
    pub area_m2: f64,
    /// For each band, the sum of its values times their areas. Dividing by `area_m2` gives the mean.
    pub totals: Vec<f64>,
}

impl Zones {
    /// Reads polygons as [`Outline::open`](crate::Outline::open) does. Each feature is one zone.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let features =
            FeatureCollection::read(path.as_ref(), |tags| Ok(tags.text(NAME_KEYS).map(str::to_owned)))?;
        Ok(Self { features: Arc::new(features.with_polygons()?), max_slope_deg: 90.0 })
    }

    /// Places the zones on the terrain's own grid. It fails if none has a part within `samples`.
    pub(super) fn place(&self, grid: &Grid, samples: Rect) -> Result<PlacedZones> {
        check_range("the greatest slope", self.max_slope_deg, 0.0..=90.0)?;
        let (placer, mut polygons) = (self.features.placer(grid, None), Vec::new());
        for (zone, feature) in self.features.all.iter().enumerate() {
            polygons
                .extend(feature.polygons.iter().filter_map(|polygon| Some((zone, placer.polygon(polygon)?))));
        }
        let polygons = SpatialIndex::new(polygons, |(_, polygon)| polygon.bounds());
        let corners =
            polygons.within(samples.area()).flat_map(|(_, polygon)| <[_; 2]>::from(polygon.bounds()));
        let (first, last) = area_around(corners);
        let around = Rect { first: first.floor().as_i64vec2(), end: (last + 1.0).ceil().as_i64vec2() };
        let remedy = "state it in the file";
        let samples = around
            .overlap(samples)
            .ok_or_else(|| placer.no_overlap_error(&self.features.path, "zones", remedy))?;
        Ok(PlacedZones { polygons, samples })
    }
}

pub(super) struct PlacedZones {
    /// Each polygon, with the index of its zone.
    polygons: SpatialIndex<(usize, Polygon)>,
    /// The part of the map that holds them.
    pub samples: Rect,
}

impl PlacedZones {
    /// Returns pairs of a zone and the index of a sample within it, in order.
    pub fn members(&self, samples: Rect) -> Vec<(usize, usize)> {
        let mut members = Vec::new();
        for (zone, polygon) in self.polygons.within(samples.area()) {
            polygon.fill(samples, |run| members.extend(run.map(|at| (*zone, at))));
        }
        members.sort_unstable();
        members.dedup();
        members
    }
}

/// Adds up a map's tiles as they come.
pub(super) struct ZoneAccumulator<'a> {
    zones: &'a Zones,
    placed: &'a PlacedZones,
    ground: &'a Ground,
    sums: Vec<ZoneSum>,
    /// For each zone: the number of its samples with data, and the area of those on walls.
    coverage: Vec<(usize, f64)>,
    /// For each recent tile, by its first sample, the samples that are in a zone.
    members: FxHashMap<I64Vec2, Vec<ZoneMember>>,
}

struct ZoneMember {
    zone: usize,
    index: usize,
    area_m2: f64,
    slope_deg: f64,
}

impl<'a> ZoneAccumulator<'a> {
    pub fn new(zones: &'a Zones, placed: &'a PlacedZones, ground: &'a Ground, bands: usize) -> Result<Self> {
        let features = &zones.features.all;
        if features.len() * bands > MAX_TOTALS {
            return Err(Error::TooLarge(format!(
                "{} zones in {bands} bands are past the limit of {MAX_TOTALS} sums",
                features.len()
            )));
        }
        let sums = features.iter().map(|feature| ZoneSum {
            name: feature.properties.clone().unwrap_or_else(|| feature.number.to_string()),
            area_m2: 0.0,
            totals: vec![0.0; bands],
        });
        let coverage = vec![(0, 0.0); features.len()];
        Ok(Self { zones, placed, ground, sums: sums.collect(), coverage, members: FxHashMap::default() })
    }

    fn members_of(&self, tile: Rect) -> Result<Vec<ZoneMember>> {
        let (members, on_ground) = (self.placed.members(tile), tile.moved(self.ground.offset));
        if members.is_empty() {
            return Ok(Vec::new());
        }
        let normals = Orientation::Slope.normals(self.ground, on_ground, North::True)?;
        let member = |(zone, index): (usize, usize)| {
            let cells_per_m2 =
                self.ground.grid().basis(on_ground.point(index).as_dvec2(), North::True).determinant().abs();
            let cosine = f64::from(normals[index].z).min(1.0);
            ZoneMember {
                zone,
                index,
                area_m2: (cells_per_m2 * cosine).recip(),
                slope_deg: cosine.acos().to_degrees(),
            }
        };
        Ok(members.into_iter().map(member).collect())
    }

    pub fn add(&mut self, band: usize, tile: &Field) -> Result<()> {
        if !self.members.contains_key(&tile.rect.first) {
            if self.members.len() >= MAX_CACHED_TILES {
                self.members.clear();
            }
            self.members.insert(tile.rect.first, self.members_of(tile.rect)?);
        }
        for member in
            self.members[&tile.rect.first].iter().filter(|member| !tile.values[member.index].is_nan())
        {
            let area_m2 = if member.slope_deg <= self.zones.max_slope_deg { member.area_m2 } else { 0.0 };
            let (sum, (count, walls_m2)) = (&mut self.sums[member.zone], &mut self.coverage[member.zone]);
            sum.totals[band] += area_m2 * f64::from(tile.values[member.index]);
            if band == 0 {
                (sum.area_m2, *count) = (sum.area_m2 + area_m2, *count + 1);
                *walls_m2 += if member.slope_deg > WALL_DEG { area_m2 } else { 0.0 };
            }
        }
        Ok(())
    }

    pub fn finish(self) -> ZonalSums {
        // The cells that each zone encloses, and the most by which a count of its samples can differ from
        // that.
        let mut expected = vec![(0.0, 0.0); self.sums.len()];
        for (zone, polygon) in self.placed.polygons.within(self.placed.samples.area()) {
            let perimeter: f64 = polygon.edges().map(|[from, to]| from.distance(to)).sum();
            expected[*zone] = (expected[*zone].0 + polygon.area(), expected[*zone].1 + 0.5 * perimeter + 1.0);
        }
        let [mut empty, mut partial, mut walled] = [(); 3].map(|()| Tally::default());
        for ((sum, (count, walls_m2)), (cells, slack)) in self.sums.iter().zip(self.coverage).zip(expected) {
            if sum.area_m2 == 0.0 {
                empty.add(&sum.name);
            } else if (count as f64) < (1.0 - NOTICE_SHARE) * cells - slack {
                partial.add(&sum.name);
            }
            if walls_m2 > NOTICE_SHARE * sum.area_m2 {
                walled.add(&sum.name);
            }
        }
        let has = ["zone has", "zones have"];
        let notices = [
            empty.notice(has, "no sample that is on the map and within --max-slope, and so no mean", ""),
            partial.notice(has, "data in only a part, which alone is summed", ""),
            (walled.notice(has, "walls or cliffs in the sum", ""))
                .map(|text| text + "; --max-slope 60 leaves them out"),
        ];
        let path = self.zones.features.path.display();
        ZonalSums {
            zones: self.sums,
            notices: notices.into_iter().flatten().map(|text| format!("{path}: {text}")).collect(),
        }
    }
}

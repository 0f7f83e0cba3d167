//! Clip polygons from a vector file, and the mask of the samples inside them.

use std::path::Path;
use std::sync::Arc;

use glam::{DAffine2, DVec2};

use crate::geo::{Area, Grid, area_around};
use crate::shapes::{EdgeTree, FeatureCollection, Polygon};
use crate::source::Rect;
use crate::{Error, Position, Result};

/// An area to clip to, which is the union of some polygons.
#[derive(Clone, Debug)]
pub struct Outline(Arc<FeatureCollection<()>>);

impl Outline {
    /// Reads the polygons of GeoJSON, a shapefile or a GeoPackage. They are in WGS 84, unless the file states
    /// a CRS. Without one, coordinates are taken as the terrain's X and Y if they cannot be degrees, or if
    /// the terrain has no CRS.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let features = FeatureCollection::read(path.as_ref(), |_| Ok(()))?.with_polygons()?;
        Ok(Self(Arc::new(features)))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0.path
    }

    pub(crate) fn corners(&self) -> Vec<Position> {
        self.0.corners(None)
    }

    pub(super) fn project(&self, grid: &Grid) -> Result<GridOutline> {
        let (placer, mut polygons) = (self.0.placer(grid, None), Vec::new());
        for feature in &self.0.all {
            let unplaced = || {
                Error::read(
                    self.path(),
                    format!("feature {} cannot be placed on the terrain", feature.number),
                )
            };
            for polygon in &feature.polygons {
                polygons.push(placer.polygon(polygon).ok_or_else(unplaced)?);
            }
        }
        Ok(GridOutline(polygons))
    }
}

impl PartialEq for Outline {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || (self.path(), &self.0.all) == (other.path(), &other.0.all)
    }
}

/// An outline's polygons, projected to a grid's columns and rows.
pub(crate) struct GridOutline(Vec<Polygon>);

impl GridOutline {
    pub fn transformed(&self, transform: DAffine2) -> Self {
        Self(self.0.iter().map(|polygon| polygon.transformed(transform)).collect())
    }

    /// Returns the bounding rectangle of the polygons.
    pub fn area(&self) -> Area {
        area_around(self.0.iter().flat_map(|polygon| &polygon.rings).flatten().copied())
    }

    pub fn edges(&self) -> impl Iterator<Item = [DVec2; 2]> {
        self.0.iter().flat_map(Polygon::edges)
    }

    /// Returns a tree of the edges. Vertices are left out where they are closer together than `spacing`.
    pub fn edge_tree(&self, spacing: f64) -> EdgeTree {
        let mut polygons = Vec::from_iter(self.0.iter().cloned().map(Polygon::oriented));
        for ring in polygons.iter_mut().flat_map(|polygon| &mut polygon.rings) {
            ring.dedup_by(|vertex, kept| vertex.distance(*kept) < spacing);
        }
        EdgeTree::new(&polygons)
    }

    /// Returns whether each of `samples` is inside a polygon, in row-major order.
    pub fn mask(&self, samples: Rect) -> Vec<bool> {
        let mut inside = vec![false; samples.len()];
        self.0.iter().for_each(|polygon| polygon.fill(samples, |run| inside[run].fill(true)));
        inside
    }
}

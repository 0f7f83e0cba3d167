//! Clip polygons from a GeoJSON file, and the mask of the samples inside them.

use std::path::Path;
use std::sync::Arc;

use glam::DAffine2;

use crate::geo::{Area, Grid, area_around};
use crate::shapes::{FeatureCollection, Polygon};
use crate::source::Rect;
use crate::{Error, Result};

/// An area to clip to, which is the union of some polygons.
#[derive(Clone, Debug)]
pub struct Outline(Arc<FeatureCollection<()>>);

impl Outline {
    /// Reads the polygons of a GeoJSON file. They are in WGS 84, unless the file names a CRS as QGIS does.
    /// Coordinates are taken as the terrain's X and Y if they cannot be degrees, or if the terrain has no
    /// CRS.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let features = FeatureCollection::read(path.as_ref(), |_| Ok(()))?;
        if features.all.iter().all(|feature| feature.polygons.is_empty()) {
            return Err(Error::read(
                &features.path,
                "it has no polygon, and points and lines enclose nothing",
            ));
        }
        Ok(Self(Arc::new(features)))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0.path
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
        (self.path(), &self.0.all) == (other.path(), &other.0.all)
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

    /// Returns whether each of `samples` is inside a polygon, in row-major order.
    pub fn mask(&self, samples: Rect) -> Vec<bool> {
        let mut inside = vec![false; samples.len()];
        self.0.iter().for_each(|polygon| polygon.fill(samples, |run| inside[run].fill(true)));
        inside
    }
}

//! Polygons from a GeoJSON file, and which samples of a grid they hold.

use std::path::Path;
use std::sync::Arc;

use glam::DAffine2;

use crate::geo::{Area, Grid, area_around};
use crate::shapes::{FeatureCollection, Polygon};
use crate::source::Rect;
use crate::{Error, Result};

/// An area, as the union of some polygons.
#[derive(Clone, Debug)]
pub struct Outline(Arc<FeatureCollection<()>>);

impl Outline {
    /// Reads the polygons of a GeoJSON file. They are in WGS 84, unless the file names a CRS as QGIS
    /// does. Numbers that cannot be degrees, and any on terrain with no CRS, are the terrain's X and Y.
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

    pub(super) fn on(&self, grid: &Grid) -> Result<Stencil> {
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
        Ok(Stencil(polygons))
    }
}

impl PartialEq for Outline {
    fn eq(&self, other: &Self) -> bool {
        (self.path(), &self.0.all) == (other.path(), &other.0.all)
    }
}

/// Polygons between points of a grid.
pub(crate) struct Stencil(Vec<Polygon>);

impl Stencil {
    pub fn transformed(&self, transform: DAffine2) -> Self {
        Self(self.0.iter().map(|polygon| polygon.transformed(transform)).collect())
    }

    pub fn area(&self) -> Area {
        area_around(self.0.iter().flat_map(|polygon| &polygon.rings).flatten().copied())
    }

    /// Whether each sample is inside.
    pub fn mask(&self, samples: Rect) -> Vec<bool> {
        let mut inside = vec![false; samples.len()];
        self.0.iter().for_each(|polygon| polygon.fill(samples, |run| inside[run].fill(true)));
        inside
    }
}

//! Everything that casts shadows onto a site: its terrain, its objects and any surround.

use std::sync::Arc;

use glam::{DVec2, I64Vec2};

use crate::budget::share;
use crate::geo::{Grid, North, cell_size_m};
use crate::gpu::uniforms::FAR_M;
use crate::paging::Pager;
use crate::pyramid::{DEFAULT_REACH, Pyramid, Roots, TILE_CELLS};
use crate::residency::map_caster_cell_m;
use crate::scenery::Objects;
use crate::source::Rect;
use crate::{Error, Result, Site};

/// A site's casters as one pyramid. Samples and points are on that pyramid's grid unless stated otherwise.
pub(super) struct Ground {
    pub pager: Arc<Pager>,
    /// The position of the terrain's first sample on this grid.
    pub offset: I64Vec2,
    pub objects: Option<Arc<Objects>>,
}

impl Ground {
    pub fn of(site: &Site) -> Result<Self> {
        let (main, objects) = (&site.terrain.pager, site.terrain.objects.clone());
        if main.pyramid.grid().block_m.is_some() {
            return Err(Error::Invalid(
                "sunlight is measured on the real ground, so not on blocks".to_owned(),
            ));
        }
        let Some(surround) = &site.surround else {
            return Ok(Self { pager: main.clone(), offset: I64Vec2::ZERO, objects });
        };
        let (pager, offset) = site.terrain.join(surround, site.surround_offset_m)?;
        Ok(Self { pager, offset, objects })
    }

    /// Returns a site without its trees, and its ground. They take a small budget of their own.
    pub fn treeless(site: &Site) -> Result<(Site, Self)> {
        let terrain = site.terrain.without_trees(site.terrain.pager.budget().part(share::TREELESS));
        let site = Site { terrain, ..site.clone() };
        Self::of(&site).map(|ground| (site, ground))
    }

    /// Returns the height above the ground of any roof at `point`. Light is received on a roof where there is
    /// one, and otherwise on the ground, even under a tree.
    pub fn roof_at(&self, point: DVec2) -> Result<Option<f32>> {
        let roof_m =
            self.objects.as_ref().and_then(|objects| objects.roof_over(point - self.offset.as_dvec2()));
        let Some(roof_m) = roof_m else { return Ok(None) };
        let ground_m = self.pyramid().height_m(0, point)?.unwrap_or(roof_m.into());
        Ok(Some((roof_m - ground_m as f32).max(0.0)))
    }

    /// Returns `roof_at` for each of `samples`, or an empty vector if there are no objects.
    pub fn roofs(&self, samples: Rect) -> Result<Vec<Option<f32>>> {
        let Some(objects) = &self.objects else { return Ok(Vec::new()) };
        let (mut roofs, own) = (vec![None; samples.len()], samples.moved(-self.offset));
        let grounds_m = self.pyramid().read(0, samples)?.values;
        for building in objects.buildings_in(own.area()) {
            building.footprint.fill(own, |run| {
                for index in run {
                    let roof_m = building.roof_at_m(own.point(index).as_dvec2());
                    roofs[index] = Some((roof_m - grounds_m[index]).max(0.0));
                }
            });
        }
        Ok(roofs)
    }

    pub fn has_trees(&self) -> bool {
        self.objects.as_ref().is_some_and(|objects| objects.has_trees())
    }

    pub fn pyramid(&self) -> &Pyramid {
        &self.pager.pyramid
    }

    pub fn grid(&self) -> &Grid {
        self.pyramid().grid()
    }

    pub fn roots(&self, around: DVec2) -> Roots {
        self.pyramid().roots(around, DEFAULT_REACH)
    }

    /// Returns the side of the largest chunk whose object tiles stay loaded from one sun to the next, with
    /// room for the tiles that shade it.
    pub fn max_chunk_side(&self) -> usize {
        let (cells, grid) = ((self.pager.capacity().min(512) / 4).isqrt() * TILE_CELLS, self.grid());
        let object_cell_ratio =
            2f64.powf((map_caster_cell_m(grid) / grid.central_cell_m().max_element()).log2().floor());
        if self.objects.is_some() { (cells as f64 * object_cell_ratio) as usize } else { usize::MAX }
    }

    /// Returns the greatest distance over which shadows are cast.
    pub fn reach_m(&self) -> f64 {
        let cell_m = cell_size_m(self.grid().basis(DVec2::ZERO, North::True)).x;
        if self.grid().is_endless() { DEFAULT_REACH * cell_m } else { FAR_M }
    }

    /// Returns the slope of the horizon beyond the data, seen from `height_m`. Matches `bare_horizon` in
    /// `frame.wgsl`.
    pub fn bare_horizon(&self, height_m: f64) -> f64 {
        -2.0 * (self.grid().curvature_per_m()
            * (height_m - f64::from(self.pyramid().bounds().low_m)).max(0.0))
        .sqrt()
    }

    /// Returns a lower bound on the slope of the horizon from `above_m` over any sample.
    pub fn lowest_horizon(&self, above_m: f64) -> f64 {
        self.bare_horizon(f64::from(self.pyramid().top_m()) + above_m)
    }

    /// Returns `lowest_horizon` of the terrain without its objects. This bound decides which azimuths are
    /// swept, so a distant building must not change it.
    pub fn lowest_swept_horizon(&self, above_m: f64) -> f64 {
        self.bare_horizon(f64::from(self.pyramid().bare().top_m()) + above_m)
    }
}

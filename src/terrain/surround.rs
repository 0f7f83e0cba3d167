//! Joins a terrain to a wider one, which continues it past its edges.

use std::sync::Arc;

use glam::I64Vec2;

use super::Terrain;
use crate::error::check_range;
use crate::monitor::begin_call;
use crate::paging::Pager;
use crate::pyramid::Pyramid;
use crate::scenery::with_objects;
use crate::{Error, Result};

/// The share of the terrain's budget for the pager that joins it to a surround. The rest is left for the
/// terrain's own tiles, which are still read.
pub(super) const JOINT_SHARE: f64 = 0.55;

pub(crate) struct Surround {
    pub terrain: Terrain,
    /// What is added to its heights.
    pub offset_m: f64,
    /// The pager of both terrains as one pyramid.
    pub joint: Arc<Pager>,
}

impl Terrain {
    /// Returns this terrain with a wider one around it and in its holes, out to 300 km. That may be in any
    /// CRS, and `offset_m` is added to its heights.
    ///
    /// Pictures, observers and the viewer show the surround, and it casts shadows on them and on a
    /// [`Site`](crate::Site). The default camera, maps, meshes and queries keep to this terrain's own area.
    ///
    /// ```no_run
    /// use ridgelight::Terrain;
    ///
    /// let valley = Terrain::open("lidar.tif")?.with_surround(&Terrain::open("N45E006.hgt")?, 0.0)?;
    /// # Ok::<(), ridgelight::Error>(())
    /// ```
    pub fn with_surround(&self, surround: &Self, offset_m: f64) -> Result<Self> {
        begin_call()?;
        let (joint, _) = self.join(surround, offset_m)?;
        Ok(Self {
            surround: Some(Arc::new(Surround { terrain: surround.clone(), offset_m, joint })),
            ..self.clone()
        })
    }

    /// Returns the pager of this terrain and `surround` as one pyramid, and the position of this terrain's
    /// first sample on its grid.
    pub(crate) fn join(&self, surround: &Self, offset_m: f64) -> Result<(Arc<Pager>, I64Vec2)> {
        check_range("the surround's offset", offset_m, -1e5..=1e5)?;
        if self.pyramid().grid().block_m.is_some() {
            return Err(Error::Invalid("a terrain of blocks cannot have a surround".to_owned()));
        }
        let (mut all, offset) =
            Pyramid::surrounded(self.pager.ground(), surround.as_drawn().pager.ground(), offset_m as f32)?;
        if let Some(objects) = &self.objects {
            all = with_objects(Arc::new(all), objects.clone(), offset);
        }
        let pager = Pager::new(Arc::new(all));
        pager.set_budget(self.pager.budget().part(JOINT_SHARE));
        Ok((Arc::new(pager), offset))
    }

    /// The terrain that pictures show: this one, on a grid that also covers any surround.
    pub(crate) fn as_drawn(&self) -> Self {
        Self { pager: self.surround.as_ref().map_or(&self.pager, |own| &own.joint).clone(), ..self.clone() }
    }
}

//! All that casts onto a site: its terrain and its objects, within any surround.

use std::sync::Arc;

use glam::{DVec2, I64Vec2};

use crate::geo::{Grid, North, cell_size_m};
use crate::gpu::uniforms::FAR_M;
use crate::paging::Pager;
use crate::pyramid::{Pyramid, Roots, TILE_CELLS, USUAL_REACH};
use crate::residency::map_grain_m;
use crate::scenery::{Objects, with_objects};
use crate::source::Rect;
use crate::{Error, Result, Site};

/// Of the terrain's budget, where a surround's tiles are shown in place of its own. Those are still read.
const SURROUNDED_SHARE: f64 = 0.55;

/// Samples and points are those of its own pyramid, unless they are said to be the terrain's.
pub(super) struct Ground {
    pub pager: Arc<Pager>,
    /// Where the terrain's first sample is.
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
        let (mut all, offset) =
            Pyramid::surrounded(main.ground(), surround.pager.ground(), site.surround_offset_m as f32)?;
        if let Some(objects) = &objects {
            all = with_objects(Arc::new(all), objects.clone(), offset);
        }
        let pager = Pager::new(Arc::new(all));
        pager.set_budget(main.budget().part(SURROUNDED_SHARE));
        Ok(Self { pager: Arc::new(pager), offset, objects })
    }

    /// Light is received on a roof where there is one, and otherwise on the ground, though a tree stand there.
    /// This is how far over the ground that roof is.
    pub fn roof_at(&self, point: DVec2) -> Result<Option<f32>> {
        let roof_m =
            self.objects.as_ref().and_then(|objects| objects.roof_over(point - self.offset.as_dvec2()));
        let Some(roof_m) = roof_m else { return Ok(None) };
        let ground_m = self.pyramid().height_m(0, point)?.unwrap_or(roof_m.into());
        Ok(Some((roof_m - ground_m as f32).max(0.0)))
    }

    /// Likewise for each of `samples`, or none if there are no objects.
    pub fn roofs(&self, samples: Rect) -> Result<Vec<Option<f32>>> {
        let Some(objects) = &self.objects else { return Ok(Vec::new()) };
        let (mut roofs, own) = (vec![None; samples.len()], samples.moved(-self.offset));
        let grounds_m = self.pyramid().read(0, samples)?.values;
        for building in objects.buildings_in(own.area()) {
            building.footprint.fill(own, |run| {
                for (roof, ground_m) in roofs[run.clone()].iter_mut().zip(&grounds_m[run]) {
                    *roof = Some((building.roof_m - ground_m).max(0.0));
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
        self.pyramid().roots(around, USUAL_REACH)
    }

    /// Of a part whose objects stay resident from one sun to the next, with room for those that shade it.
    pub fn most_side(&self) -> usize {
        let (cells, grid) = ((self.pager.capacity().min(512) / 4).isqrt() * TILE_CELLS, self.grid());
        let grain_cells = 2f64.powf((map_grain_m(grid) / grid.central_cell_m().max_element()).log2().floor());
        if self.objects.is_some() { (cells as f64 * grain_cells) as usize } else { usize::MAX }
    }

    /// How far shadows are cast.
    pub fn reach_m(&self) -> f64 {
        let cell_m = cell_size_m(self.grid().basis(DVec2::ZERO, North::True)).x;
        if self.grid().is_endless() { USUAL_REACH * cell_m } else { FAR_M }
    }

    /// The slope of the horizon beyond the data, as `bare_horizon` in `frame.wgsl` has it.
    pub fn bare_horizon(&self, height_m: f64) -> f64 {
        -2.0 * (self.grid().bend_per_m() * (height_m - f64::from(self.pyramid().bounds().low_m)).max(0.0))
            .sqrt()
    }

    /// No horizon from `above_m` over any sample is lower.
    pub fn lowest_horizon(&self, above_m: f64) -> f64 {
        self.bare_horizon(f64::from(self.pyramid().top_m()) + above_m)
    }

    /// Likewise without objects. It decides which directions are swept, so a far building must not move it.
    pub fn lowest_swept_horizon(&self, above_m: f64) -> f64 {
        self.bare_horizon(f64::from(self.pyramid().bare().top_m()) + above_m)
    }
}

/// Tells how far the data reaches from `point` of the terrain, which `from` names.
pub(super) fn reach_notice(site: &Site, point: DVec2, from: &str) -> Option<String> {
    let own = site.terrain.pyramid().grid();
    if own.is_endless() {
        return None;
    }
    // To the west, east, north and south on a grid that is north up.
    let edges_m = |grid: &Grid| {
        let point = grid.point_over(own, point).filter(|&point| grid.has_point(point))?;
        let cell_m = cell_size_m(grid.basis(point, North::True));
        let edges_m = [(point * cell_m).to_array(), ((grid.area().1 - point) * cell_m).to_array()].concat();
        Some([f64::min, f64::max].map(|pick| edges_m.iter().copied().fold(edges_m[0], pick)))
    };
    let grids = [Some(own), site.surround.as_ref().map(|surround| surround.pyramid().grid())];
    let reaches_m = grids.into_iter().flatten().filter_map(edges_m).max_by(|a, b| a[0].total_cmp(&b[0]))?;
    let [nearest, farthest] = reaches_m.map(|metres| match metres {
        ..1000.0 => format!("{metres:.0} m"),
        _ => format!("{:.1} km", metres / 1000.0),
    });
    let reach = if nearest == farthest { nearest } else { format!("{nearest} to {farthest}") };
    let remedy = if site.surround.is_some() { "" } else { " unless --surround gives it" };
    Some(format!("the data ends {reach} from {from}, and what is beyond casts no shadow{remedy}"))
}

/// Tells of a step where a terrain meets its surround. It is measured along the grid's border, or else all over the data.
pub(super) fn step_notice(site: &Site) -> Result<Option<String>> {
    const PARTS: i64 = 32;
    let Some(surround) = &site.surround else { return Ok(None) };
    let (main, wider) = (site.terrain.pyramid().bare(), surround.pyramid().bare());
    let step_at = |node: I64Vec2| -> Result<_> {
        let point = main.grid().area().1 * node.as_dvec2() / PARTS as f64;
        let Some(there) =
            wider.grid().point_over(main.grid(), point).filter(|&at| wider.grid().has_point(at))
        else {
            return Ok(None);
        };
        let heights_m = main.height_m(0, point)?.zip(wider.height_m(0, there)?);
        Ok(heights_m.map(|(own_m, wider_m)| wider_m + site.surround_offset_m - own_m))
    };
    let steps_at = |is_wanted: fn(&I64Vec2) -> bool| {
        let nodes = Rect::square(I64Vec2::ZERO, PARTS as usize + 1).points().filter(is_wanted);
        nodes.filter_map(|node| step_at(node).transpose()).collect::<Result<Vec<_>>>()
    };
    let mut steps_m = steps_at(|node| node.min_element() == 0 || node.max_element() == PARTS)?;
    if steps_m.len() < PARTS as usize {
        steps_m = steps_at(|node| *node % 2 == I64Vec2::ONE)?;
    }
    let count = steps_m.len() as f64;
    let mean_m = steps_m.iter().sum::<f64>() / count;
    // A coarse surround misses each sample by a little, either way.
    let chance_m = steps_m.iter().map(|step_m| (step_m - mean_m).powi(2)).sum::<f64>().sqrt() / count;
    Ok((mean_m.abs() > 1.0 + 3.0 * chance_m).then(|| {
        let (way, fitting_m) = (if mean_m > 0.0 { "above" } else { "below" }, site.surround_offset_m - mean_m);
        format!(
            "where they join, the surround lies {:.1} m {way} the terrain in the mean, and that step changes the light \
             near it; --surround-offset {fitting_m:.1} fits it",
            mean_m.abs()
        )
    }))
}

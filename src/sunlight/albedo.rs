//! Reads the albedo of a site's surroundings from its raster.

use glam::DVec2;

use crate::source::Rect;
use crate::{Error, Result, Site};

impl Site {
    /// Returns the albedo at a point of the terrain's own grid, or `default` where no raster gives one.
    pub(super) fn albedo_at(&self, point: DVec2, default: f64) -> Result<f32> {
        Ok(self.albedo_in_raster(point)?.unwrap_or(default) as f32)
    }

    fn albedo_in_raster(&self, point: DVec2) -> Result<Option<f64>> {
        let Some(raster) = self.albedo.as_ref().map(|albedo| albedo.pyramid()) else { return Ok(None) };
        let Some(point) = raster.grid().point_over(self.terrain.pyramid().grid(), point) else {
            return Ok(None);
        };
        // The outermost pixels reach half a cell past their samples.
        let inside = point.clamp(raster.grid().area().0, raster.grid().area().1);
        if inside.abs_diff_eq(point, 0.5) { raster.height_m(0, inside) } else { Ok(None) }
    }

    /// Checks any raster of albedo. Returns a notice if it covers only a part of the terrain.
    pub(super) fn albedo_notice(&self, default: f64) -> Result<Option<String>> {
        const DIVISIONS: usize = 32;
        let Some(bounds) = self.albedo.as_ref().map(|albedo| albedo.pyramid().bounds()) else {
            return Ok(None);
        };
        let refuse = |cause: String| Err(Error::Invalid(format!("the raster of albedo {cause}")));
        if bounds.low_m < -0.01 || bounds.high_m > 1.01 {
            return refuse(format!(
                "has values from {} to {}, and they must be from 0 to 1",
                bounds.low_m, bounds.high_m
            ));
        }
        let (probes, (first, last)) =
            (Rect::square(glam::I64Vec2::ZERO, DIVISIONS), self.terrain.pyramid().home());
        let mut covered = 0;
        for probe in probes.points() {
            let point = first + (last - first) * (probe.as_dvec2() + 0.5) / DIVISIONS as f64;
            covered += usize::from(self.albedo_in_raster(point)?.is_some());
        }
        match 100 * covered / probes.len() {
            _ if covered == 0 => refuse("has no data over the terrain".to_owned()),
            100 => Ok(None),
            percent => Ok(Some(format!(
                "the raster of albedo covers about {percent}% of the terrain, and the albedo is {default} elsewhere"
            ))),
        }
    }
}

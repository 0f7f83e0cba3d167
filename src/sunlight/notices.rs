//! Notices about a site's data: where it ends, and whether it fits its surround.

use glam::{DVec2, I64Vec2};

use crate::geo::{Grid, North, cell_size_m};
use crate::source::Rect;
use crate::{Result, Site};

/// Returns a notice of how far the data extends from `point`, which is on the terrain's grid. `from` names
/// the point in the message.
pub(super) fn data_extent_notice(site: &Site, point: DVec2, from: &str) -> Option<String> {
    let own = site.terrain.pyramid().grid();
    if own.is_endless() {
        return None;
    }
    // The distances to the nearest and the farthest of a grid's four edges.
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

/// Returns a notice if the terrain meets its surround in a step. The step is measured along the grid's
/// border, or across the whole grid if the border has too little data.
pub(super) fn surround_step_notice(site: &Site) -> Result<Option<String>> {
    const DIVISIONS: i64 = 32;
    let Some(surround) = &site.surround else { return Ok(None) };
    let (main, wider) = (site.terrain.pyramid().bare(), surround.pyramid().bare());
    let step_at = |probe: I64Vec2| -> Result<_> {
        let point = main.grid().area().1 * probe.as_dvec2() / DIVISIONS as f64;
        let Some(there) =
            wider.grid().point_over(main.grid(), point).filter(|&at| wider.grid().has_point(at))
        else {
            return Ok(None);
        };
        let heights_m = main.height_m(0, point)?.zip(wider.height_m(0, there)?);
        Ok(heights_m.map(|(own_m, wider_m)| wider_m + site.surround_offset_m - own_m))
    };
    let steps_at = |is_wanted: fn(&I64Vec2) -> bool| {
        let probes = Rect::square(I64Vec2::ZERO, DIVISIONS as usize + 1).points().filter(is_wanted);
        probes.filter_map(|probe| step_at(probe).transpose()).collect::<Result<Vec<_>>>()
    };
    let mut steps_m = steps_at(|probe| probe.min_element() == 0 || probe.max_element() == DIVISIONS)?;
    if steps_m.len() < DIVISIONS as usize {
        steps_m = steps_at(|probe| *probe % 2 == I64Vec2::ONE)?;
    }
    let count = steps_m.len() as f64;
    let mean_m = steps_m.iter().sum::<f64>() / count;
    // The standard error of the mean. A coarse surround misses each sample a little, in either direction.
    let standard_error_m = steps_m.iter().map(|step_m| (step_m - mean_m).powi(2)).sum::<f64>().sqrt() / count;
    Ok((mean_m.abs() > 1.0 + 3.0 * standard_error_m).then(|| {
        let (side, best_offset_m) = (if mean_m > 0.0 { "above" } else { "below" }, site.surround_offset_m - mean_m);
        format!(
            "where they join, the surround lies {:.1} m {side} the terrain in the mean, and that step changes the light \
             near it; --surround-offset {best_offset_m:.1} fits it",
            mean_m.abs()
        )
    }))
}

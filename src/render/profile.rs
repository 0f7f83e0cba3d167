//! Measures where a frame's time goes.

use std::time::Instant;

use super::kernels::Pass;
use super::passes::{Passes, Stock};
use super::plan::Plan;
use super::workspace::Workspace;
use crate::budget::Budget;
use crate::gpu::uniforms::{Path, SKY, STEPS};
use crate::{Renderer, Result, Scene, Terrain};

/// What one pass takes for one sample of each pixel.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PassCost {
    /// Such as `primary` or `shadow`. Passes may come and go from release to release.
    pub name: &'static str,
    /// Wall time from its submission to its end, less that for loading tiles.
    pub seconds: f64,
    /// The rays that it traced, if it traces any.
    pub rays: u64,
    /// Their steps in all: one for each node or square that is passed, and two for each patch.
    pub steps: u64,
    /// The tiles and the working buffers on the device, which the passes share.
    pub device_bytes: u64,
}

impl Renderer {
    /// Runs the passes of `scene` one at a time, and then again to count their steps.
    pub fn profile(&mut self, terrain: &Terrain, scene: &Scene) -> Result<Vec<PassCost>> {
        self.with_still(terrain, scene, |renderer, plan, mut stock| {
            let mut counting = Plan { inspection: STEPS, sky_rows: 0, ..plan.clone() };
            counting.features.is_inspecting = true;
            let still = plan.for_still(!stock.tree.absent().is_empty());
            let timed = renderer.costs(&still, &mut stock, terrain.pager.budget())?;
            let counted = renderer.costs(&counting, &mut stock, terrain.pager.budget())?;
            let both = timed.into_iter().zip(counted);
            Ok(both.map(|(timed, counted)| PassCost { seconds: timed.seconds, ..counted }).collect())
        })
    }

    fn costs(&mut self, plan: &Plan, stock: &mut Stock<'_>, budget: Budget) -> Result<Vec<PassCost>> {
        let (gpu, size) = (self.gpu.clone(), plan.frame.size);
        let workspace = Workspace::new(&gpu, self.pace.within(budget).band_of(size), 1, plan.features);
        let (passes, staging) = (Passes::new(self, plan, stock, &workspace), workspace.staging(&gpu));
        self.sky.update(&gpu, plan.air);
        passes.warm_up();
        gpu.finish()?;

        let device_bytes = stock.tree.atlas.bytes() + workspace.bytes();
        let blank =
            |pass: Pass| PassCost { name: pass.name(), seconds: 0.0, rays: 0, steps: 0, device_bytes };
        let mut costs = Vec::from_iter(plan.features.passes().map(blank));
        for first_row in (0..size.y).step_by(workspace.size.y as usize) {
            let (rows, mut steps_before) = (passes.band_from(first_row), 0);
            let needed = Vec::from_iter(passes.needed_for(&rows));
            for (pass, cost) in
                plan.features.passes().zip(&mut costs).filter(|(pass, _)| needed.contains(pass))
            {
                let (started, loading) = (Instant::now(), stock.loading());
                passes.run_to_the_end(stock, pass, passes.job(&rows, 0, 1))?;
                cost.seconds += started.elapsed().saturating_sub(stock.loading() - loading).as_secs_f64();
                if !plan.features.is_inspecting || !matches!(pass, Pass::Primary | Pass::Shadow) {
                    continue;
                }
                workspace.paths.read(&gpu, &staging, rows.len() * size.x as usize, |paths: &[Path]| {
                    let steps: u64 = paths.iter().map(|path| path.visibility as u64).sum();
                    let hits = paths.iter().filter(|path| path.node != SKY || path.distance_m < 0.0).count();
                    cost.rays +=
                        if pass == Pass::Primary { paths.len() } else { hits * plan.slices.len() } as u64;
                    (cost.steps, steps_before) = (cost.steps + steps - steps_before, steps);
                })?;
            }
        }
        Ok(costs)
    }
}

//! Endless fractal mountains, generated from a seed.
//!
//! A region is built from the coarsest level down. Each level interpolates the level above, and adds the one
//! octave that it is the first to resolve. So a region on any level costs a third more than one octave does,
//! and each sample depends only on its position. Saved terrain relies on these heights never changing.
//!
//! `noise` makes the octaves, and `octave_sum` carries their sum down the levels. `ridged` uses both for the
//! base terrain, which `filters` then modifies.

mod filters;
mod noise;
mod octave_sum;
mod parameters;
mod ridged;

pub(super) use filters::{Filter, MAX_RADIUS};
pub(crate) use noise::hash;
pub(super) use parameters::Fractal;

use super::{Layout, Region, Source};
use crate::Result;
use filters::FilterStage;
use ridged::RidgedNoise;

impl Source for Fractal {
    fn layout(&self) -> Result<Layout> {
        let layout = Layout::endless(self.cell_m, 0.0, self.relief_m as f32)?;
        Ok(layout.with_home_side(2.5 * self.scale_m / self.cell_m))
    }

    fn read(&self, region: &Region) -> Result<Vec<f32>> {
        let mut base = RidgedNoise::new(self);
        let stage =
            |(number, &filter)| FilterStage::new(filter, hash(self.seed, (number, 0).into()), self.cell_m);
        let mut stages: Vec<_> = (0..).zip(&self.filters).map(stage).collect();
        let top = stages.iter().map(|stage| stage.octaves.top_level).fold(base.octaves.top_level, u32::max);

        let (mut windows, mut needed) = (Vec::new(), region.rect);
        for level in region.level..=top.max(region.level) {
            let window = needed.grown(stages.iter().map(|stage| stage.margin(level)).sum());
            windows.push((level, window));
            needed = octave_sum::support_of(window);
        }
        let heights = windows.into_iter().rev().map(|(level, window)| {
            let mut heights = base.descend(level, window);
            stages.iter_mut().for_each(|stage| stage.apply(level, &mut heights));
            heights
        });
        let finest =
            heights.fold(None, |_, finer| Some(finer)).expect("the region's own level is among them");
        Ok(finest
            .cut(region.rect)
            .values
            .into_iter()
            .map(|height| height.clamp(0.0, self.relief_m as f32))
            .collect())
    }
}

#[cfg(test)]
mod tests {
    use glam::I64Vec2;

    use super::*;
    use crate::source::field::{Field, Rect};

    #[test]
    fn a_sample_is_the_same_whatever_region_it_is_read_in() {
        let mut fractal = Fractal::new(3);
        fractal.filters.extend([Filter::Smooth { radius_m: 9.0 }, Filter::erode(900.0)]);
        let grid = fractal.layout().unwrap().grid;
        for level in 0..14 {
            let read = |rect| Field { rect, values: fractal.read(&Region::new(&grid, level, rect)).unwrap() };
            let first = I64Vec2::new(-37, 1021) * i64::from(level) - 20;
            let whole = read(Rect::square(first, 40));
            for (step, side) in [((0, 0), 2), ((17, 8), 5), ((30, 33), 7)] {
                let part = Rect::square(first + I64Vec2::from(step), side);
                assert_eq!(read(part).values, whole.cut(part).values, "level {level}");
            }
        }
    }
}

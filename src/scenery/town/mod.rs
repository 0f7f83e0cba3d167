//! Turns a surface model of a town into bare ground, buildings and trees, so that its walls are drawn
//! upright and straight.
//!
//! `ground` finds the bare ground. What stands on it is searched for planes by `roofs`, which joins them into
//! buildings, and `outline` straightens their walls. `trees` puts trees in whatever is left.

mod ground;
mod outline;
mod roofs;
mod trees;

use std::sync::Arc;

use glam::{DVec2, I64Vec2, Vec2};

use super::{Building, Tree};
use crate::parallel::side_by_side;
use crate::pyramid::Pyramid;
use crate::source::{Field, Rect};
use crate::{Error, Result};
use ground::BareGround;

/// Houses cannot be told from trees on cells larger than this.
const MAX_CELL_M: f64 = 2.6;
/// The most samples that are searched, which is 20 x 20 km at 1 m.
const MAX_SAMPLES: usize = 400_000_000;
/// The surface model is searched in blocks of this many samples a side. Each is read with a margin, which
/// holds the rest of most buildings that cross its edge.
const BLOCK_SIDE: usize = 640;
const MARGIN: i64 = 96;
/// Whatever is lower than this above the ground, such as a car or a hedge, is left out.
const MIN_HEIGHT_M: f32 = 2.0;
/// A terrain looks like a town if buildings cover this share of a square in its middle.
const TOWN_SHARE: f64 = 0.05;
/// It must also have streets: this share of that square must be no steeper than this slope. Crags have none.
const MIN_LEVEL_SHARE: f64 = 0.1;
const MAX_STREET_SLOPE: f32 = 0.2;
const TESTED_SIDE: usize = 320;
const TOWN_NOTICE: &str = "this looks like a town; --colors town gives it upright walls, roofs and trees";

#[derive(Default)]
pub(crate) struct TownObjects {
    pub buildings: Vec<Building>,
    pub trees: Vec<Tree>,
}

/// A surface model on the level whose cells are nearest to 1 m. Positions are in that level's samples.
#[derive(Clone, Copy)]
struct SurfaceModel<'a> {
    pyramid: &'a Pyramid,
    level: i32,
    cell_m: Vec2,
    samples: Rect,
}

/// The heights of one block and its margin.
struct Block<'a> {
    model: SurfaceModel<'a>,
    /// The samples whose objects belong to this block.
    own: Rect,
    heights: Field,
    /// The height of each sample above the bare ground.
    above_m: Vec<f32>,
}

impl<'a> SurfaceModel<'a> {
    fn of(pyramid: &'a Pyramid) -> Result<Self> {
        let (grid, cell_m) = (pyramid.grid(), pyramid.grid().central_cell_m());
        if grid.is_endless() || cell_m.max_element() > MAX_CELL_M {
            return Err(Error::Invalid(format!(
                "a town needs a finite surface model with cells of up to {MAX_CELL_M} m, and these are {:.1} m; \
                 --buildings puts houses on any terrain",
                cell_m.max_element()
            )));
        }
        let level = (-cell_m.max_element().log2()).round().clamp(0.0, pyramid.top_level().into()) as i32;
        let scale = 2f64.powi(level);
        let samples = Rect { first: I64Vec2::ZERO, end: (grid.area().1 / scale).floor().as_i64vec2() + 1 };
        Ok(Self { pyramid, level, cell_m: (cell_m * scale).as_vec2(), samples })
    }

    /// The cells of level 0 from one sample to the next.
    fn scale(self) -> f64 {
        2f64.powi(self.level)
    }

    fn block(self, own: Rect, ground: &BareGround) -> Result<Block<'a>> {
        let heights =
            self.pyramid.read(self.level, own.grown(MARGIN).overlap(self.samples).unwrap_or(own))?;
        let above = |(sample, height_m): (I64Vec2, &f32)| height_m - ground.height_m(sample.as_dvec2());
        let above_m = heights.rect.points().zip(&heights.values).map(above).collect();
        Ok(Block { model: self, own, heights, above_m })
    }
}

impl Block<'_> {
    fn sample(&self, index: usize) -> I64Vec2 {
        self.heights.rect.point(index)
    }

    /// The indices of the eight samples around one that is not on the block's edge. The first four share a
    /// side with it.
    fn around(&self, index: usize) -> [usize; 8] {
        let row = self.heights.rect.size().x as isize;
        [-1, 1, -row, row, -row - 1, -row + 1, row - 1, row + 1].map(|step| index.wrapping_add_signed(step))
    }

    /// The indices of the samples that stand above the ground, and are not on the block's edge.
    fn raised(&self) -> Vec<usize> {
        let inner = self.heights.rect.grown(-1).points().map(|sample| self.heights.rect.index(sample));
        inner.filter(|&index| self.above_m[index] >= MIN_HEIGHT_M).collect()
    }

    /// The share of the samples that are as level as a street.
    fn level_share(&self) -> f64 {
        let (Field { rect, values }, max_step_m) =
            (&self.heights, MAX_STREET_SLOPE * self.model.cell_m.max_element());
        let is_level = |&index: &usize| {
            self.around(index)[..4].iter().all(|&near| (values[near] - values[index]).abs() <= max_step_m)
        };
        rect.grown(-1).points().map(|sample| rect.index(sample)).filter(is_level).count() as f64
            / rect.len() as f64
    }

    fn objects(&self, ground: &BareGround) -> TownObjects {
        let (buildings, is_roof) = roofs::buildings_in(self, ground);
        TownObjects { buildings, trees: trees::trees_in(self, &is_roof) }
    }
}

/// Splits a surface model into the pyramid of its bare ground, and what stands on that. `build` makes a
/// pyramid from a source.
pub(crate) fn split_town(
    surface: Arc<Pyramid>,
    build: impl FnOnce(&dyn crate::Source) -> Result<Pyramid>,
) -> Result<(Pyramid, TownObjects)> {
    let model = SurfaceModel::of(&surface)?;
    if model.samples.len() > MAX_SAMPLES {
        return Err(Error::TooLarge(format!(
            "a town may have {} million samples of about a metre, and this has {} million: cut a part out first",
            MAX_SAMPLES / 1_000_000,
            model.samples.len() / 1_000_000
        )));
    }
    let ground = BareGround::under(model, model.samples)?;
    let blocks: Vec<_> = model.samples.cut_from(I64Vec2::ZERO, BLOCK_SIDE).collect();
    let mut all = TownObjects::default();
    for found in side_by_side(&blocks, |&own| Ok(model.block(own, &ground)?.objects(&ground)))? {
        all.buildings.extend(found.buildings);
        all.trees.extend(found.trees);
    }
    Ok((build(&ground)?, all))
}

/// The notice that offers town colours, if they would suit a terrain.
pub(crate) fn town_notice(surface: &Pyramid) -> Result<Option<String>> {
    Ok(looks_like_town(surface)?.then(|| TOWN_NOTICE.to_owned()))
}

/// Whether the middle of a terrain is built up, as only a fine surface model can show.
fn looks_like_town(surface: &Pyramid) -> Result<bool> {
    let Ok(model) = SurfaceModel::of(surface) else { return Ok(false) };
    let middle = Rect::square((model.samples.end - TESTED_SIDE as i64) / 2, TESTED_SIDE);
    let samples = middle.overlap(model.samples).unwrap_or(model.samples);
    let model = SurfaceModel { samples, ..model };
    let ground = BareGround::under(model, samples)?;
    let block = model.block(samples, &ground)?;
    if block.level_share() < MIN_LEVEL_SHARE {
        return Ok(false);
    }
    let (buildings, _) = roofs::buildings_in(&block, &ground);
    let built_up: f64 = buildings.iter().map(|building| building.footprint.area()).sum();
    let cells = DVec2::splat(model.scale()) * samples.size().as_dvec2();
    Ok(buildings.len() >= 10 && built_up > TOWN_SHARE * cells.element_product())
}

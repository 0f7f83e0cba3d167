//! A derived pyramid that adds objects to the ground, with negative levels wherever there are objects.

use std::sync::Arc;

use glam::{DVec2, I64Vec2};

use super::Objects;
use super::rasterizer::{OCCLUSION_RADIUS_M, PrismRasterizer};
use crate::Result;
use crate::geo::{Area, widened};
use crate::pyramid::{
    FINEST_LEVEL, ObjectLimits, Pyramid, Summary, TILE_SIDE, Tile, TileGenerator, TileKey, TileLru,
    interpolate_height,
};
use crate::source::{Field, Rect};

/// The smallest cell size that a negative level may have.
const MIN_CELL_M: f64 = 0.05;
const MAX_CACHED_SUMMARIES: usize = 1 << 16;

struct WithObjects {
    ground: Arc<Pyramid>,
    objects: Arc<Objects>,
    /// Where the objects' own grid starts on the ground's grid.
    origin: DVec2,
    summaries: TileLru<Option<Summary>>,
}

pub(crate) fn with_objects(ground: Arc<Pyramid>, objects: Arc<Objects>, origin: I64Vec2) -> Pyramid {
    let grid = ground.grid();
    let finest_level = (MIN_CELL_M / grid.central_cell_m().max_element()).log2().ceil() as i32;
    let limits = ObjectLimits {
        finest_level: if grid.block_m.is_some() { 0 } else { finest_level.clamp(FINEST_LEVEL, 0) },
        tallest_m: objects.tallest_m() + rounding_m(&ground),
        has_buildings: objects.has_buildings(),
    };
    let generator = WithObjects {
        ground: ground.clone(),
        objects,
        origin: origin.as_dvec2(),
        summaries: TileLru::new(MAX_CACHED_SUMMARIES),
    };
    Pyramid::derived(ground.clone(), ground.layout().clone(), Box::new(generator), Some(limits))
}

/// How much higher than its object a prism may be, because of rounding.
fn rounding_m(ground: &Pyramid) -> f32 {
    0.1 + ground.grid().block_m.unwrap_or(0.0) as f32
}

impl WithObjects {
    /// The heights over `area`, on the level that supplies a tile's ground. It is empty if there are no trees
    /// that the tile can show singly.
    fn heights_around(&self, key: TileKey, area: Area) -> Result<Field> {
        let (level, cell_m) =
            (key.ground().level, self.ground.grid().cell_m_at(area.0).min_element() * key.scale());
        match self.ground.samples_under(level, area).filter(|_| cell_m < self.objects.widest_crown_m()) {
            Some(samples) => self.ground.read(level, samples),
            None => Ok(Field::filled(Rect::square(I64Vec2::ZERO, 0), 0.0)),
        }
    }

    /// The ground of a tile. On a negative level, it is interpolated from level 0 and has the same surface.
    fn ground_tile(&self, key: TileKey) -> Result<Option<Arc<Tile>>> {
        let Some(tile) = self.ground.tile(key.ground())? else { return Ok(None) };
        if key.level >= 0 {
            return Ok(Some(tile));
        }
        let (field, scale) =
            (Field { rect: key.ground().samples(), values: tile.samples.clone() }, key.scale());
        let mut samples = Vec::with_capacity(TILE_SIDE * TILE_SIDE);
        key.samples().points().for_each(|at| samples.push(interpolate_height(&field, at.as_dvec2() * scale)));
        Ok(Some(Arc::new(Tile::new(samples))))
    }
}

impl TileGenerator for WithObjects {
    fn summary(&self, key: TileKey) -> Result<Option<Summary>> {
        self.summaries.get_or_try_insert(key, || {
            let (min_corner, max_corner) = key.area();
            let own = match key.level {
                0.. => self.ground.summary(key)?,
                // The area is shrunk a little, so that it does not reach into the next tile of level 0.
                _ => self
                    .ground
                    .summary(key.ground())?
                    .and(self.ground.summary_over(0, (min_corner, max_corner - 1e-3))?),
            };
            let Some(mut summary) = own else { return Ok(None) };
            let margin = OCCLUSION_RADIUS_M / self.ground.grid().cell_m_at(min_corner) + key.scale();
            if let Some(tallest_m) = self.objects.tallest_in(
                widened((min_corner - self.origin, max_corner - self.origin), margin),
                summary.bounds.low_m,
            )? {
                summary.bounds.high_m += tallest_m + rounding_m(&self.ground);
                summary.has_objects = true;
            }
            Ok(Some(summary))
        })
    }

    fn tile(&self, key: TileKey) -> Result<Option<Arc<Tile>>> {
        let Some((summary, ground)) = self.summary(key)?.zip(self.ground_tile(key)?) else { return Ok(None) };
        if !summary.has_objects {
            return Ok(Some(ground));
        }
        let mut rasterizer = PrismRasterizer::new(self.ground.grid(), key, self.origin);
        let area = rasterizer.area();
        let stems = self.objects.with_overhang(area);
        let heights = self.heights_around(key, (stems.0 + self.origin, stems.1 + self.origin))?;
        self.objects
            .trees_in(stems, key.scale(), &mut |tree, count| rasterizer.draw_tree(&tree, count, &heights))?;
        self.objects.buildings_in(area).for_each(|building| rasterizer.draw_building(building));
        Ok(Some(match rasterizer.into_prisms(&ground) {
            None => ground,
            prisms => Arc::new(Tile { prisms, ..Arc::unwrap_or_clone(ground) }),
        }))
    }
}

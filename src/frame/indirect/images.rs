//! Makes the images that the host uploads for a brick: its heights, its colours and its foliage.

use std::collections::VecDeque;
use std::sync::Arc;

use glam::{DAffine2, DVec2, I64Vec2, Vec3, Vec4};

use super::brick::BrickKey;
use super::plan::{IndirectPlan, KEPT_TILES};
use crate::Result;
use crate::frame::FrameDescriptor;
use crate::overlay::Drape;
use crate::palette::ALBEDO_OF_WHITE;
use crate::pyramid::{Prism, TILE_CELLS, Tile, TileKey, tent};
use crate::residency::NO_DATA;
use crate::source::{Field, Rect};

/// The share of the light that a single crown stops.
const CROWN_OPACITY: f32 = 0.9;
const IS_ROOF: u32 = 1 << 31;

/// Reads the terrain for one frame's bricks.
#[derive(Default)]
pub(super) struct BrickReader {
    /// The latest tiles with objects, which the pyramid does not cache.
    kept: VecDeque<(TileKey, Option<Arc<Tile>>)>,
    /// The pyramid's top level around the frame's tiles, and the coarser levels that are made from it.
    overviews: Vec<Field>,
}

/// A brick's images before they are packed.
struct Images {
    heights: Field,
    /// Premultiplied colours in linear light.
    paint: Vec<Vec4>,
    foliage: Vec<u32>,
}

impl BrickReader {
    /// Returns `HEIGHTS`, `PAINT` and any `FOLIAGE`, as `brick.wgsl` reads them.
    pub fn read(
        &mut self,
        frame: &FrameDescriptor,
        plan: &IndirectPlan,
        drape: Option<&Drape>,
        brick: BrickKey,
    ) -> Result<Vec<Vec<u32>>> {
        let (rect, pyramid) = (brick.texels(), &frame.tree.pager.pyramid);
        let mut images = Images {
            heights: Field::filled(rect, f32::NAN),
            paint: vec![Vec4::ZERO; rect.len()],
            foliage: vec![0; rect.len()],
        };
        let on_grid =
            pyramid.samples_under(brick.level, pyramid.grid().area()).and_then(|all| all.overlap(rect));
        if let Some(on_grid) = on_grid {
            if let Some(drape) = drape.filter(|_| plan.bounces > 0) {
                let to_point = DAffine2::from_scale(DVec2::splat(2f64.powi(brick.level)));
                drape.composite(pyramid.grid(), rect, to_point, &mut images.paint)?;
            }
            if brick.level > frame.tree.roots.top_level {
                images.heights.combine(self.overview(frame, plan, brick.level)?, |_, height_m| height_m);
            } else {
                self.copy_tiles(frame, brick.level, on_grid, &mut images)?;
            }
            if frame.features.has_water {
                images.flood(on_grid, frame.uniforms.water_m);
            }
        }
        let heights = images.heights.values.iter().map(|height_m| height_m.max(NO_DATA).to_bits()).collect();
        let pack = |color: &Vec4| {
            let encoded = color.truncate().map(f32::sqrt).extend(color.w) * 255.0 + 0.5;
            u32::from_le_bytes(encoded.to_array().map(|channel| channel as u8))
        };
        let paint = images.paint.iter().map(pack).collect();
        Ok([heights, paint].into_iter().chain(plan.has_objects.then_some(images.foliage)).collect())
    }

    fn copy_tiles(
        &mut self,
        frame: &FrameDescriptor,
        level: i32,
        part: Rect,
        images: &mut Images,
    ) -> Result<()> {
        let (pyramid, rect) = (&frame.tree.pager.pyramid, images.heights.rect);
        let [first, last] =
            [part.first, part.end - 1].map(|sample| pyramid.tile_containing(level, sample).index);
        for index in (Rect { first, end: last + 1 }).points() {
            let (key, own) =
                (TileKey { level, index }, Rect::square(index * TILE_CELLS as i64, TILE_CELLS + 1));
            let (Some(shared), Some(tile)) = (part.overlap(own), self.tile(frame, key)?) else { continue };
            for (to, from) in rect.rows_of(shared).zip(key.samples().rows_of(shared)) {
                images.heights.values[to].copy_from_slice(&tile.samples[from]);
            }
            // A tile's last samples are the next tile's first, and only that tile has their cells.
            let Some((prisms, cells)) = tile.prisms.as_ref().zip(shared.overlap(own.cells())) else {
                continue;
            };
            for cell in cells.points() {
                let ground = || tile.patch((cell - own.first).as_usizevec2());
                if let Some(prism) = prisms.at_centre(key.samples().index(cell), ground) {
                    images.add_prism(rect.index(cell), prism, !frame.features.is_plain());
                }
            }
        }
        Ok(())
    }

    fn tile(&mut self, frame: &FrameDescriptor, key: TileKey) -> Result<Option<Arc<Tile>>> {
        let pyramid = &frame.tree.pager.pyramid;
        if let Some(loaded) = frame.tree.loaded(key) {
            return Ok(Some(loaded.heights.clone()));
        }
        if pyramid.objects().is_none() {
            return pyramid.tile(key);
        }
        let kept =
            self.kept.iter().position(|(own, _)| *own == key).and_then(|place| self.kept.remove(place));
        let tile = kept.map_or_else(|| pyramid.tile(key), |(_, tile)| Ok(tile))?;
        self.kept.push_front((key, tile.clone()));
        self.kept.truncate(KEPT_TILES);
        Ok(tile)
    }

    /// The heights on a level above the pyramid's top.
    fn overview(&mut self, frame: &FrameDescriptor, plan: &IndirectPlan, level: i32) -> Result<&Field> {
        let (pyramid, top_level) = (&frame.tree.pager.pyramid, frame.tree.roots.top_level);
        if self.overviews.is_empty() {
            // On endless terrain, one tile all round covers the reach of shadows.
            let margin = TILE_CELLS as f64 * 2f64.powi(top_level);
            let areas = plan.probe_shifts.keys().map(|key| key.area());
            let (first, last) = areas.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
            let rect = pyramid.samples_under(top_level, (first - margin, last + margin));
            self.overviews.push(pyramid.read(top_level, rect.unwrap_or(Rect::square(I64Vec2::ZERO, 1)))?);
        }
        let wanted = (level - top_level) as usize;
        while self.overviews.len() <= wanted {
            self.overviews.push(halved(&self.overviews[self.overviews.len() - 1]));
        }
        Ok(&self.overviews[wanted])
    }
}

impl Images {
    fn add_prism(&mut self, texel: usize, prism: Prism, has_own_color: bool) {
        let (albedo, opacity): (Vec3, f32) = match prism {
            Prism::Solid { roof_m, albedo } => {
                (self.heights.values[texel], self.foliage[texel]) = (roof_m, IS_ROOF);
                (albedo, 1.0)
            }
            Prism::Foliage { bottom_m, top_m, leaf_area, albedo } => {
                let opacity = leaf_area.map_or(CROWN_OPACITY, |area| 1.0 - (-area).exp());
                let [bottom, top] = [bottom_m, top_m].map(|height_m| ((16.0 * height_m) as u32).min(4095));
                self.foliage[texel] = bottom | top << 12 | ((127.0 * opacity + 0.5) as u32) << 24;
                (albedo, opacity)
            }
        };
        if has_own_color {
            self.paint[texel] = self.paint[texel].lerp((albedo / ALBEDO_OF_WHITE).extend(1.0), opacity);
        }
    }

    /// Raises `part` to the water's level, which also fills its holes.
    fn flood(&mut self, part: Rect, water_m: f32) {
        for row in self.heights.rect.rows_of(part) {
            self.heights.values[row].iter_mut().for_each(|height_m| *height_m = height_m.max(water_m));
        }
    }
}

/// The next coarser level, filtered as the pyramid's own levels are.
fn halved(fine: &Field) -> Field {
    let at = |sample: I64Vec2| {
        let is_inside = fine.rect.contains(sample);
        if is_inside { fine.values[fine.rect.index(sample)] } else { f32::NAN }
    };
    let along_row = |sample| tent(at(sample - I64Vec2::X), at(sample), at(sample + I64Vec2::X));
    let filtered =
        |sample| tent(along_row(sample - I64Vec2::Y), along_row(sample), along_row(sample + I64Vec2::Y));
    let rect = Rect { first: fine.rect.first >> 1_i64, end: (fine.rect.end >> 1_i64) + 1 };
    Field { rect, values: rect.points().map(|sample| filtered(2 * sample)).collect() }
}

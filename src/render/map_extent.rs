//! The extent of a map picture: its size in pixels, where those lie on the terrain, and any clip.

use glam::{DAffine2, DVec2, I64Vec2, UVec2};

use super::framing::SLAB_MARGIN;
use super::scene::MAX_SIDE;
use crate::geo::{Grid, north_up};
use crate::pyramid::Pyramid;
use crate::source::Rect;
use crate::terrain::GridOutline;
use crate::{Error, North, Projection, Result, Scene};

/// Cells count as square if their sides differ by less than this fraction. A map with no given size then has
/// exactly one pixel for each cell.
const NEARLY_SQUARE: f64 = 0.01;
/// A clip's edge is antialiased with this many samples along each side of a pixel.
const CLIP_SAMPLES: usize = 4;

pub(super) struct MapExtent {
    pub size: UVec2,
    /// Converts pixel coordinates to points of the grid. Their origin is the outer corner of the first pixel.
    pub to_point: DAffine2,
    /// Whether some pixels may lie outside the grid or the clip.
    pub has_margins: bool,
    /// The clip's outline, and its number of samples along each side of a pixel.
    clip: Option<(GridOutline, usize)>,
}

impl MapExtent {
    /// A map shows the main terrain, and none of a surround beyond it.
    pub fn new(pyramid: &Pyramid, scene: &Scene) -> Result<Self> {
        let (main, offset) = pyramid.main();
        let grid = main.grid();
        let crop = scene.part.of(grid)?;
        let (first, last) = crop.samples.area();
        let (size, to_point, supersampling) = match scene.camera.projection {
            Projection::Grid => (crop.samples.size().as_dvec2(), DAffine2::from_translation(first - 0.5), 1),
            _ => {
                let margin = if scene.is_slab() {
                    (SLAB_MARGIN - 1.0) / 2.0 * (last - first).max_element()
                } else {
                    0.5
                };
                let (size, to_xy) = fit_map(grid, scene, (first - margin, last + margin));
                (size, grid.transform().inverse() * to_xy, CLIP_SAMPLES)
            }
        };
        if size.max_element() > f64::from(MAX_SIDE) {
            return Err(Error::TooLarge(format!(
                "the map would be {} x {} pixels, and the limit is {MAX_SIDE} a side: give --size, or a part with --bounds",
                size.x, size.y
            )));
        }
        let to_lattice = DAffine2::from_translation(DVec2::splat(-0.5))
            * DAffine2::from_scale(DVec2::splat(supersampling as f64))
            * to_point.inverse();
        // A slab's outline is traced, and the floor shows around it.
        let clip =
            crop.outline(to_lattice).filter(|_| !scene.is_slab()).map(|outline| (outline, supersampling));
        let is_rotated = to_point.matrix2.x_axis.abs().min_element() > 1e-9;
        let to_point = DAffine2::from_translation(offset.as_dvec2()) * to_point;
        Ok(Self { size: size.as_uvec2(), to_point, has_margins: is_rotated || clip.is_some(), clip })
    }

    /// The fraction of each pixel in `rows` that is inside the clip, or `None` if there is no clip.
    pub fn coverage(&self, rows: &std::ops::Range<u32>) -> Option<Vec<f32>> {
        let &(ref outline, supersampling) = self.clip.as_ref()?;
        let pixels =
            Rect { first: I64Vec2::new(0, rows.start.into()), end: self.size.with_y(rows.end).as_i64vec2() };
        let inside = outline.mask(Rect {
            first: pixels.first * supersampling as i64,
            end: pixels.end * supersampling as i64,
        });
        let (width, mut coverage) = (self.size.x as usize, vec![0.0; pixels.len()]);
        for (y, line) in inside.chunks(width * supersampling).enumerate() {
            for (covered, samples) in
                coverage[y / supersampling * width..].iter_mut().zip(line.chunks(supersampling))
            {
                *covered += samples.iter().filter(|&&is_inside| is_inside).count() as f32
                    / (supersampling * supersampling) as f32;
            }
        }
        Some(coverage)
    }
}

/// Fits a north-up map around the area between two points of the grid. Returns its size in pixels, and the
/// transform from pixels to X,Y.
fn fit_map(grid: &Grid, scene: &Scene, (first, last): (DVec2, DVec2)) -> (DVec2, DAffine2) {
    let corners = [first, first.with_x(last.x), first.with_y(last.y), last].map(|corner| grid.xy(corner));
    let (mut min, mut max) = crate::geo::area_around(corners);
    let to_metres = grid.basis(first.midpoint(last), North::True).inverse();
    let is_sized = (scene.width, scene.height) != (0, 0);
    // A map with a given size follows the bounds exactly, as far as the grid extends. Any other map keeps
    // whole cells.
    if let Some([west, south, east, north]) = scene
        .part
        .bounds
        .and_then(|bounds| grid.unwrapped(bounds).ok())
        .filter(|bounds| is_sized && !scene.is_slab() && bounds[0] < bounds[2] && bounds[1] < bounds[3])
    {
        let (cell, all) = (grid.transform().matrix2.abs() * DVec2::ONE, grid.bounds_within(grid.area()));
        let slack = if scene.part.window.is_some() || scene.part.clip.is_some() { DVec2::ZERO } else { cell };
        min = (min - slack).max(DVec2::new(west, south)).max(DVec2::new(all[0], all[1]) - cell / 2.0);
        max = (max + slack).min(DVec2::new(east, north)).min(DVec2::new(all[2], all[3]) + cell / 2.0);
    }
    let metres_per_unit = to_metres * grid.transform().matrix2.inverse();
    let extent_m = (max - min) * DVec2::new(metres_per_unit.x_axis.length(), metres_per_unit.y_axis.length());
    let cell_m = DVec2::new(to_metres.x_axis.length(), to_metres.y_axis.length());
    let size = if is_sized {
        let max_size = UVec2::new(scene.width, scene.height)
            .as_dvec2()
            .map(|side| if side == 0.0 { f64::INFINITY } else { side });
        extent_m * (max_size / extent_m).min_element()
    } else if (cell_m.x / cell_m.y - 1.0).abs() < NEARLY_SQUARE {
        extent_m / cell_m
    } else {
        extent_m / cell_m.min_element()
    };
    let size = size.round().max(DVec2::ONE);
    (size, north_up(min.with_y(max.y), (max - min) / size))
}

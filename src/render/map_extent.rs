//! Where a map's pixels lie on the terrain.

use glam::{DAffine2, DVec2, I64Vec2, UVec2};

use super::scene::MAX_SIDE;
use crate::geo::{Grid, north_up};
use crate::source::Rect;
use crate::terrain::Stencil;
use crate::{Error, North, Projection, Result, Scene};

/// Cells whose sides differ by less count as square, so that a map with no size has the terrain's own grid.
const NEARLY_SQUARE: f64 = 0.01;
/// A clip's edge is smoothed with this many samples along a pixel's side.
const CLIP_SAMPLES: usize = 4;

pub(super) struct MapExtent {
    pub size: UVec2,
    /// From pixels, counted from the first one's corner, to points of the grid.
    pub to_point: DAffine2,
    /// Whether some of it may lie off the grid, or outside a clip.
    pub has_margins: bool,
    /// On a lattice with so many samples along each pixel's side.
    clip: Option<(Stencil, usize)>,
}

impl MapExtent {
    pub fn new(grid: &Grid, scene: &Scene) -> Result<Self> {
        let cutout = scene.part.of(grid)?;
        let (first, last) = cutout.samples.area();
        let (size, to_point, fineness) = match scene.camera.projection {
            Projection::Grid => {
                (cutout.samples.size().as_dvec2(), DAffine2::from_translation(first - 0.5), 1)
            }
            _ => {
                let (size, to_xy) = fitted(grid, scene, (first - 0.5, last + 0.5));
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
            * DAffine2::from_scale(DVec2::splat(fineness as f64))
            * to_point.inverse();
        let clip = cutout.stencil(to_lattice).map(|stencil| (stencil, fineness));
        let is_turned = to_point.matrix2.x_axis.abs().min_element() > 1e-9;
        Ok(Self { size: size.as_uvec2(), to_point, has_margins: is_turned || clip.is_some(), clip })
    }

    /// The share of each pixel in some rows that is within the clip, if there is one.
    pub fn coverage(&self, rows: &std::ops::Range<u32>) -> Option<Vec<f32>> {
        let &(ref stencil, fineness) = self.clip.as_ref()?;
        let pixels =
            Rect { first: I64Vec2::new(0, rows.start.into()), end: self.size.with_y(rows.end).as_i64vec2() };
        let inside =
            stencil.mask(Rect { first: pixels.first * fineness as i64, end: pixels.end * fineness as i64 });
        let (width, mut shares) = (self.size.x as usize, vec![0.0; pixels.len()]);
        for (y, line) in inside.chunks(width * fineness).enumerate() {
            for (share, samples) in shares[y / fineness * width..].iter_mut().zip(line.chunks(fineness)) {
                *share += samples.iter().filter(|&&is_inside| is_inside).count() as f32
                    / (fineness * fineness) as f32;
            }
        }
        Some(shares)
    }
}

/// The size of a map of the cells between two points, and from its pixels to X,Y.
fn fitted(grid: &Grid, scene: &Scene, (first, last): (DVec2, DVec2)) -> (DVec2, DAffine2) {
    let corners = [first, first.with_x(last.x), first.with_y(last.y), last].map(|corner| grid.xy(corner));
    let (mut least, mut most) = crate::geo::area_around(corners);
    let to_metres = grid.basis(first.midpoint(last), North::True).inverse();
    let is_sized = (scene.width, scene.height) != (0, 0);
    // Bounds are met to the letter, as far as there are cells, unless the map is to have a pixel for each cell.
    if let Some([west, south, east, north]) =
        scene.part.bounds.filter(|bounds| is_sized && bounds[0] < bounds[2] && bounds[1] < bounds[3])
    {
        let (cell, all) = (grid.transform().matrix2.abs() * DVec2::ONE, grid.bounds_within(grid.area()));
        let slack = if scene.part.window.is_some() || scene.part.clip.is_some() { DVec2::ZERO } else { cell };
        least = (least - slack).max(DVec2::new(west, south)).max(DVec2::new(all[0], all[1]) - cell / 2.0);
        most = (most + slack).min(DVec2::new(east, north)).min(DVec2::new(all[2], all[3]) + cell / 2.0);
    }
    let metres_per_unit = to_metres * grid.transform().matrix2.inverse();
    let extent_m =
        (most - least) * DVec2::new(metres_per_unit.x_axis.length(), metres_per_unit.y_axis.length());
    let cell_m = DVec2::new(to_metres.x_axis.length(), to_metres.y_axis.length());
    let size = if is_sized {
        let room = UVec2::new(scene.width, scene.height)
            .as_dvec2()
            .map(|side| if side == 0.0 { f64::INFINITY } else { side });
        extent_m * (room / extent_m).min_element()
    } else if (cell_m.x / cell_m.y - 1.0).abs() < NEARLY_SQUARE {
        extent_m / cell_m
    } else {
        extent_m / cell_m.min_element()
    };
    let size = size.round().max(DVec2::ONE);
    (size, north_up(least.with_y(most.y), (most - least) / size))
}

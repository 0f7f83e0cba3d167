//! What the eye asks of a tile: whether it is in sight, and whether it is fine enough.

use glam::{DMat2, DVec2, DVec4};

use crate::geo::{Area, Grid, North, cell_size_m, corners_of};
use crate::pyramid::{Bounds, Pyramid, Roots, Summary, TILE_CELLS, TileKey};

/// A bump shows in shading and shadows long before it shows in the outline, so a tile's error
/// counts this many times over against the pixel.
const ERROR_WEIGHT: f64 = 16.0;

/// Walls are exact in a cell of any size, and foliage has no outline to keep. So objects' cells may be
/// this many times `--detail` pixels, though that counts as at least the next.
const GRAIN_PX: f64 = 2.0;
const LEAST_DETAIL_PX: f64 = 0.5;

/// The cells that objects have where they shade a map's samples: half of its own, and a metre at most.
pub(crate) fn map_grain_m(grid: &Grid) -> f64 {
    (0.51 * grid.central_cell_m().max_element()).min(1.01)
}

/// A camera over a grid. Its directions are (east, north, up) at the eye, in exaggerated space.
#[derive(Clone)]
pub(crate) struct View {
    pub eye: DVec2,
    /// Exaggerated.
    pub eye_height_m: f64,
    pub basis: DMat2,
    pub north: North,
    pub exaggeration: f64,
    pub scope: Scope,
    /// How far it sees.
    pub distance_m: f64,
    /// In the terrain's own heights.
    pub water_m: Option<f32>,
    pub roots: Roots,
}

/// What is in sight.
#[derive(Clone)]
pub(crate) enum Scope {
    Frustum(Frustum),
    /// These points of level 0, for a map.
    Points(Area),
}

#[derive(Clone)]
pub(crate) struct Frustum {
    /// The planes through the picture's edges: each one's inward normal, and how far inside it the eye is.
    pub sides: [DVec4; 4],
    /// A pixel is this many metres wide, plus this angle.
    pub pixel_m: f64,
    pub pixel_rad: f64,
    /// A difference may go unseen if it is under this many pixels.
    pub detail_px: f64,
    /// Then the ground does not curve, and the eye is a plane.
    pub is_parallel: bool,
}

/// The box around one tile's surface.
#[derive(Clone, Copy)]
pub(super) struct Block {
    pub key: TileKey,
    /// Its first and last point that lie on the grid.
    pub area: (DVec2, DVec2),
    pub bounds: Bounds,
    /// How far the tile may be from level 0. Where it fills in holes, it is off by a cell.
    pub error_m: f64,
    pub has_rim: bool,
    /// If objects are on it: the side of its cells, or 0 if there are none finer.
    pub grain_m: Option<f64>,
    /// Whether it only leads to its children. Its error is then infinite.
    pub is_hollow: bool,
}

impl Block {
    /// What is known of a root before it is asked about.
    pub fn root(key: TileKey, pyramid: &Pyramid, view: &View) -> Self {
        let (area, has_rim) =
            ((key.area().0, key.area().1.min(view.roots.area.1)), !pyramid.grid().is_endless());
        let bounds = Bounds { high_m: pyramid.top_m(), ..pyramid.bounds() };
        Self { key, area, bounds, error_m: f64::INFINITY, has_rim, grain_m: None, is_hollow: true }
    }

    /// What it says of those of its children that are on the grid.
    pub fn quarters(self) -> impl Iterator<Item = Self> {
        let quarter = move |key: TileKey| Self {
            key,
            area: (key.area().0, key.area().1.min(self.area.1)),
            error_m: f64::INFINITY,
            is_hollow: true,
            ..self
        };
        self.key
            .children()
            .into_iter()
            .map(quarter)
            .filter(|quarter| quarter.area.0.cmplt(quarter.area.1).all())
    }

    /// With the tile's own summary.
    pub fn known(self, summary: Summary, pyramid: &Pyramid, view: &View) -> Self {
        let Summary { bounds, error_m, has_holes, has_rim, has_objects } = summary;
        let is_finest = pyramid.objects().is_none_or(|objects| self.key.level <= objects.finest_level);
        let grain_m = has_objects.then(|| if is_finest { 0.0 } else { view.cell_m(self.key) });
        let outline_error_m = if has_holes && self.key.level > 0 { view.cell_m(self.key) } else { 0.0 };
        Self {
            bounds,
            error_m: f64::from(error_m).max(outline_error_m),
            has_rim,
            grain_m,
            is_hollow: false,
            ..self
        }
    }

    pub fn corners(&self) -> [DVec2; 4] {
        corners_of(self.area)
    }

    pub fn centre(&self) -> DVec2 {
        self.area.0.midpoint(self.area.1)
    }
}

/// How a block stands to the eye.
pub(super) struct Sighting {
    pub is_in_sight: bool,
    pub is_fine_enough: bool,
    /// The height that may go unseen at its nearest, in the terrain's own heights.
    pub unseen_m: f64,
    /// The cells that will do for objects that shade it.
    pub grain_m: f64,
    /// What of it shadow rays may start from.
    pub area: Area,
}

impl View {
    fn is_over_grid(&self, grid: &Grid) -> bool {
        grid.has_point(self.eye)
    }

    /// How soon a block's children are needed, from about 0 up. Theirs is never lower.
    pub(super) fn urgency(&self, block: &Block) -> f64 {
        let level_m =
            (self.basis.inverse() * (self.eye.clamp(block.area.0, block.area.1) - self.eye)).length();
        let above_m = (self.eye_height_m - f64::from(block.bounds.high_m) * self.exaggeration).max(0.0);
        level_m.hypot(above_m) / (self.cell_m(block.key) * TILE_CELLS as f64)
            - 1e-3 * f64::from(block.key.level)
    }

    /// No sight that is steeper than this meets `block`.
    pub(super) fn slope_over(&self, block: &Block) -> f64 {
        let (way, to_metres) = (self.eye.clamp(block.area.0, block.area.1) - self.eye, self.basis.inverse());
        // The rows of the basis bound it from below even where cells are skewed.
        let nearest_m =
            (way.x.abs() / self.basis.row(0).length()).max(way.y.abs() / self.basis.row(1).length());
        let corners_m = block.corners().map(|corner| (to_metres * (corner - self.eye)).length());
        let over_m = f64::from(block.bounds.high_m) * self.exaggeration - self.eye_height_m;
        over_m / if over_m < 0.0 { corners_m.into_iter().fold(0.0, f64::max) } else { nearest_m.max(1e-9) }
    }

    fn cell_m(&self, key: TileKey) -> f64 {
        cell_size_m(self.basis).max_element() * key.scale()
    }

    pub(super) fn sight(&self, block: &Block, pyramid: &Pyramid) -> Sighting {
        match self.scope {
            Scope::Frustum(ref frustum) => self.sight_within(frustum, block, pyramid),
            Scope::Points((least, most)) => {
                let area = (least.max(block.area.0), most.min(block.area.1));
                Sighting {
                    is_in_sight: area.0.cmple(area.1).all(),
                    is_fine_enough: block.key.level == 0 && !block.is_hollow,
                    unseen_m: 0.0,
                    grain_m: map_grain_m(pyramid.grid()),
                    area,
                }
            }
        }
    }

    fn sight_within(&self, frustum: &Frustum, block: &Block, pyramid: &Pyramid) -> Sighting {
        let (grid, &Frustum { sides, pixel_m, pixel_rad, detail_px, is_parallel }) =
            (pyramid.grid(), frustum);
        let bend_per_m = if is_parallel { 0.0 } else { grid.bend_per_m() };
        let to_metres = self.basis.inverse();
        let corners = block.corners().map(|corner| to_metres * (corner - self.eye));
        let nearest_m = (to_metres * (self.eye.clamp(block.area.0, block.area.1) - self.eye)).length();
        let farthest_m = corners.iter().map(|corner| corner.length()).fold(0.0, f64::max);
        let over_eye = |height_m: f32, distance_m: f64| {
            f64::from(height_m) * self.exaggeration - bend_per_m * distance_m.powi(2) - self.eye_height_m
        };
        let top_m = block.bounds.high_m.max(self.water_m.unwrap_or(f32::MIN));
        let (low_m, high_m) = (over_eye(block.bounds.low_m, farthest_m), over_eye(top_m, nearest_m));

        // The solid has no bottom, but only a ray through a hole or from beside it can pass below the ground.
        let shows_sides = block.has_rim && (pyramid.has_holes() || is_parallel || !self.is_over_grid(grid));
        let foot_m = if shows_sides { -1e30 } else { over_eye(pyramid.bounds().low_m, farthest_m) };
        let is_outside = |side: &DVec4| {
            let innermost_m = if side.z >= 0.0 { high_m } else { foot_m };
            corners.iter().all(|corner| side.dot(corner.extend(innermost_m).extend(1.0)) < 0.0)
        };
        let pixel_m = pixel_m + pixel_rad * nearest_m.hypot(0f64.clamp(low_m.min(high_m), high_m));
        let (unseen_m, grain_m) = (detail_px * pixel_m, GRAIN_PX * detail_px.max(LEAST_DETAIL_PX) * pixel_m);
        let (cell_m, error_m) = (self.cell_m(block.key), block.error_m * self.exaggeration);
        // Walls and trees cast far more than their own width, so a tile that flattens them goes one level finer.
        let coarseness_m = match block.error_m > cell_m {
            true => 2.0 * cell_m,
            // With no distance to hide it, even the gentlest relief would show where tiles differ.
            false if is_parallel && error_m > 0.0 => cell_m,
            false => cell_m.min(ERROR_WEIGHT * error_m),
        };
        Sighting {
            is_in_sight: nearest_m <= self.distance_m && !sides.iter().any(is_outside),
            is_fine_enough: !block.is_hollow
                && (block.key.level <= 0 || coarseness_m < unseen_m)
                && block.grain_m.is_none_or(|own_m| own_m < grain_m),
            unseen_m: unseen_m / self.exaggeration,
            // Objects that are seen must be those that cast.
            grain_m: block.grain_m.unwrap_or(grain_m),
            area: block.area,
        }
    }
}

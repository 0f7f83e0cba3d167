//! Tests tiles against the view: whether a tile is visible, and whether it is fine enough.

use glam::{DMat2, DVec2, DVec4};

use crate::geo::{Area, Grid, North, cell_size_m, corners_of, overlaps};
use crate::pyramid::{Bounds, Pyramid, Roots, Summary, TILE_CELLS, TileKey};

/// A bump shows in shading and shadows long before it shows in the silhouette, so a tile's error is
/// multiplied by this before it is compared with a pixel.
const ERROR_WEIGHT: f64 = 16.0;

/// Walls are exact in a cell of any size, but for their corners, and foliage has no sharp silhouette. So the
/// cells of buildings, or of trees alone, may be this many times `--detail` pixels wide. `--detail` counts as
/// at least `MIN_DETAIL_PX`.
const BUILDING_CELL_PX: f64 = 2.0;
const FOLIAGE_CELL_PX: f64 = 3.0;
const MIN_DETAIL_PX: f64 = 0.5;

/// The size of objects' cells where they shadow a map's samples: half of the map's cell, and a metre at most.
pub(crate) fn map_caster_cell_m(grid: &Grid) -> f64 {
    (0.51 * grid.central_cell_m().max_element()).min(1.01)
}

/// A camera over a grid. Its directions are (east, north, up) at the eye, in exaggerated space.
#[derive(Clone)]
pub(crate) struct View {
    pub eye: DVec2,
    /// The eye's height, with exaggeration.
    pub eye_height_m: f64,
    pub basis: DMat2,
    pub north: North,
    pub exaggeration: f64,
    pub volume: ViewVolume,
    /// The view distance.
    pub distance_m: f64,
    /// The water's height, without exaggeration.
    pub water_m: Option<f32>,
    /// If the water reflects the terrain, the largest angle by which ripples tilt a reflected ray.
    pub max_ripple_rad: Option<f64>,
    pub roots: Roots,
    /// If only a slab is shown, its extent.
    pub slab: Option<SlabExtent>,
}

#[derive(Clone, Copy)]
pub(crate) struct SlabExtent {
    pub area: Area,
    /// The floor's height, without exaggeration.
    pub floor_m: f64,
    /// The error that shadow rays from the floor and the walls accept in a tile.
    pub error_m: f64,
}

/// The region that a view covers.
#[derive(Clone)]
pub(crate) enum ViewVolume {
    Frustum(Frustum),
    /// A rectangle of points of level 0, for a sunlight map.
    Points(Area),
}

#[derive(Clone)]
pub(crate) struct Frustum {
    /// The planes through the picture's edges. Each has its inward normal in xyz, and the eye's distance
    /// inside it in w.
    pub sides: [DVec4; 4],
    /// At distance d, a pixel is `pixel_m + pixel_rad * d` wide.
    pub pixel_m: f64,
    pub pixel_rad: f64,
    /// The screen-space error that is tolerated, in pixels.
    pub detail_px: f64,
    /// Whether the projection is parallel. The ground then does not curve, and rays start on a plane.
    pub is_parallel: bool,
}

/// The bounding box of one tile's surface, with what the level-of-detail tests need to know about the tile.
#[derive(Clone, Copy)]
pub(super) struct TileBox {
    pub key: TileKey,
    /// The tile's first and last points that lie on the grid.
    pub area: (DVec2, DVec2),
    pub bounds: Bounds,
    /// A bound on the tile's distance from the surface of level 0. If the tile fills in holes, this is at
    /// least one cell.
    pub error_m: f64,
    /// Whether the tile may border a hole or the terrain's edge, and so show a side.
    pub has_rim: bool,
    /// If the tile has objects: the side of its cells, or 0 if there is no finer level.
    pub object_cell_m: Option<f64>,
    /// Whether the box is only an estimate, with no surface of its own. Its error is then infinite, so rays
    /// descend to its children.
    pub is_placeholder: bool,
}

impl TileBox {
    /// An estimate for a root, before its summary is known.
    pub fn root(key: TileKey, pyramid: &Pyramid, view: &View) -> Self {
        let (area, has_rim) =
            ((key.area().0, key.area().1.min(view.roots.area.1)), !pyramid.grid().is_endless());
        let bounds = Bounds { high_m: pyramid.top_m(), ..pyramid.bounds() };
        Self { key, area, bounds, error_m: f64::INFINITY, has_rim, object_cell_m: None, is_placeholder: true }
    }

    /// Estimates for the tile's children that are on the grid.
    pub fn children(self) -> impl Iterator<Item = Self> {
        let child = move |key: TileKey| Self {
            key,
            area: (key.area().0, key.area().1.min(self.area.1)),
            error_m: f64::INFINITY,
            is_placeholder: true,
            ..self
        };
        self.key.children().into_iter().map(child).filter(|child| child.area.0.cmplt(child.area.1).all())
    }

    /// Replaces the estimate with the values of the tile's own summary.
    pub fn with_summary(self, summary: Summary, pyramid: &Pyramid, view: &View) -> Self {
        let Summary { bounds, error_m, has_holes, has_rim, has_objects } = summary;
        let is_finest = pyramid.objects().is_none_or(|objects| self.key.level <= objects.finest_level);
        let object_cell_m = has_objects.then(|| if is_finest { 0.0 } else { view.cell_m(self.key) });
        let outline_error_m = if has_holes && self.key.level > 0 { view.cell_m(self.key) } else { 0.0 };
        Self {
            bounds,
            error_m: f64::from(error_m).max(outline_error_m),
            has_rim,
            object_cell_m,
            is_placeholder: false,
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

/// The result of testing a tile against the view.
pub(super) struct ViewTest {
    pub is_visible: bool,
    pub is_fine_enough: bool,
    /// The error in height that is tolerated at the tile's nearest point, without exaggeration.
    pub max_error_m: f64,
    /// The size of objects' cells that is fine enough for shadows on the tile.
    pub max_caster_cell_m: f64,
    /// The part of the tile from which shadow rays may start.
    pub area: Area,
}

impl View {
    fn is_over_grid(&self, grid: &Grid) -> bool {
        grid.has_point(self.eye)
    }

    /// The loading priority of a tile's children, from about 0 up, where lower is sooner. A child's value is
    /// never lower than its parent's.
    pub(super) fn load_order(&self, tile_box: &TileBox) -> f64 {
        let horizontal_m =
            (self.basis.inverse() * (self.eye.clamp(tile_box.area.0, tile_box.area.1) - self.eye)).length();
        let above_m = (self.eye_height_m - f64::from(tile_box.bounds.high_m) * self.exaggeration).max(0.0);
        horizontal_m.hypot(above_m) / (self.cell_m(tile_box.key) * TILE_CELLS as f64)
            - 1e-3 * f64::from(tile_box.key.level)
    }

    /// An upper bound on the slope from the eye to any point of `tile_box`.
    pub(super) fn slope_over(&self, tile_box: &TileBox) -> f64 {
        let (offset, to_metres) =
            (self.eye.clamp(tile_box.area.0, tile_box.area.1) - self.eye, self.basis.inverse());
        // The rows of the basis give a lower bound on the distance, even where cells are skewed.
        let nearest_m =
            (offset.x.abs() / self.basis.row(0).length()).max(offset.y.abs() / self.basis.row(1).length());
        let corners_m = tile_box.corners().map(|corner| (to_metres * (corner - self.eye)).length());
        let over_m = f64::from(tile_box.bounds.high_m) * self.exaggeration - self.eye_height_m;
        over_m / if over_m < 0.0 { corners_m.into_iter().fold(0.0, f64::max) } else { nearest_m.max(1e-9) }
    }

    fn cell_m(&self, key: TileKey) -> f64 {
        cell_size_m(self.basis).max_element() * key.scale()
    }

    pub(super) fn test(&self, tile_box: &TileBox, pyramid: &Pyramid) -> ViewTest {
        match self.volume {
            ViewVolume::Frustum(ref frustum) => self.test_frustum(frustum, tile_box, pyramid),
            ViewVolume::Points((min, max)) => {
                let area = (min.max(tile_box.area.0), max.min(tile_box.area.1));
                ViewTest {
                    is_visible: area.0.cmple(area.1).all(),
                    is_fine_enough: tile_box.key.level == 0 && !tile_box.is_placeholder,
                    max_error_m: 0.0,
                    max_caster_cell_m: map_caster_cell_m(pyramid.grid()),
                    area,
                }
            }
        }
    }

    fn test_frustum(&self, frustum: &Frustum, tile_box: &TileBox, pyramid: &Pyramid) -> ViewTest {
        let (grid, &Frustum { sides, pixel_m, pixel_rad, detail_px, is_parallel }) =
            (pyramid.grid(), frustum);
        let curvature_per_m = if is_parallel { 0.0 } else { grid.curvature_per_m() };
        let to_metres = self.basis.inverse();
        let corners = tile_box.corners().map(|corner| to_metres * (corner - self.eye));
        let nearest_m = (to_metres * (self.eye.clamp(tile_box.area.0, tile_box.area.1) - self.eye)).length();
        let farthest_m = corners.iter().map(|corner| corner.length()).fold(0.0, f64::max);
        let over_eye = |height_m: f32, distance_m: f64| {
            f64::from(height_m) * self.exaggeration - curvature_per_m * distance_m.powi(2) - self.eye_height_m
        };
        let top_m = tile_box.bounds.high_m.max(self.water_m.unwrap_or(f32::MIN));
        let (low_m, high_m) = (over_eye(tile_box.bounds.low_m, farthest_m), over_eye(top_m, nearest_m));

        // The terrain is a solid with no bottom, but a ray can get below the ground only through a hole or
        // from beside the terrain.
        let shows_sides = self.slab.is_some()
            || tile_box.has_rim && (pyramid.has_holes() || is_parallel || !self.is_over_grid(grid));
        let side_foot_m = self.slab.map_or(-1e30, |slab| over_eye(slab.floor_m as f32, farthest_m));
        let foot_m = if shows_sides { side_foot_m } else { over_eye(pyramid.bounds().low_m, farthest_m) };
        // A tile above the picture may still show in the water, as its mirror image.
        let foot_m = self.water_m.zip(self.max_ripple_rad).map_or(foot_m, |(water_m, ripple_rad)| {
            foot_m.min(over_eye(2.0 * water_m - top_m, farthest_m) - ripple_rad * farthest_m)
        });
        let is_outside = |side: &DVec4| {
            let innermost_m = if side.z >= 0.0 { high_m } else { foot_m };
            corners.iter().all(|corner| side.dot(corner.extend(innermost_m).extend(1.0)) < 0.0)
        };
        let pixel_m = pixel_m + pixel_rad * nearest_m.hypot(0f64.clamp(low_m.min(high_m), high_m));
        let has_buildings = pyramid.objects().is_some_and(|objects| objects.has_buildings);
        let object_cell_px = if has_buildings { BUILDING_CELL_PX } else { FOLIAGE_CELL_PX };
        let (max_error_m, max_object_cell_m) =
            (detail_px * pixel_m, object_cell_px * detail_px.max(MIN_DETAIL_PX) * pixel_m);
        let (cell_m, error_m) = (self.cell_m(tile_box.key), tile_box.error_m * self.exaggeration);
        // Walls and trees cast shadows far longer than they are wide, so a tile that flattens them needs one
        // more level.
        let coarseness_m = match tile_box.error_m > cell_m {
            true => 2.0 * cell_m,
            // With no perspective to hide it, even the gentlest relief would show where tiles differ in
            // level.
            false if is_parallel && error_m > 0.0 => cell_m,
            false => cell_m.min(ERROR_WEIGHT * error_m),
        };
        ViewTest {
            is_visible: nearest_m <= self.distance_m
                && !sides.iter().any(is_outside)
                && self.slab.is_none_or(|slab| overlaps(slab.area, tile_box.area)),
            is_fine_enough: !tile_box.is_placeholder
                && (tile_box.key.level <= 0 || coarseness_m < max_error_m)
                && tile_box.object_cell_m.is_none_or(|own_m| own_m <= max_object_cell_m),
            max_error_m: max_error_m / self.exaggeration,
            // The objects that cast shadows must be the same as those that are seen.
            max_caster_cell_m: tile_box.object_cell_m.unwrap_or(max_object_cell_m),
            area: tile_box.area,
        }
    }
}

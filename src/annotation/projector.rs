//! Finds where a point of the terrain is in a picture. It is the inverse of `camera.wgsl`.
//!
//! An *offset* is a vector from the eye, in exaggerated metres east, north and up.

use glam::{DMat2, DMat3, DVec2, DVec3, Vec3Swizzles};

use crate::Result;
use crate::geo::cell_size_m;
use crate::pyramid::Pyramid;
use crate::terrain::Slab;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Lens {
    Pinhole,
    Panorama,
    Parallel,
}

#[derive(Clone, Copy)]
pub(crate) struct Projector {
    pub lens: Lens,
    /// The picture's width and height in pixels.
    pub size: DVec2,
    /// The eye's column, row and exaggerated height.
    eye: DVec3,
    to_metres: DMat2,
    pub forward: DVec3,
    /// The change in a ray from one pixel to the next, rightward and then downward.
    steps: [DVec3; 2],
    /// Splits an offset into multiples of those two steps and of `forward`.
    to_camera: DMat3,
    curvature_per_m: f64,
}

/// The surface that things are drawn on.
#[derive(Clone, Copy)]
pub(crate) struct GroundProbe<'a> {
    pub pyramid: &'a Pyramid,
    /// The part of it that the picture shows, if that is not all.
    pub part: Option<&'a Slab>,
    pub exaggeration: f64,
    pub water_level_m: Option<f64>,
    /// Nothing is drawn farther from the eye than this.
    pub view_distance_m: f64,
}

impl Projector {
    /// `basis` converts metres to cells, and `steps` are as in `RayGenerator`.
    pub fn new(
        lens: Lens,
        size: DVec2,
        eye: DVec3,
        basis: DMat2,
        (forward, steps): (DVec3, [DVec3; 2]),
        curvature_per_m: f64,
    ) -> Self {
        Self {
            lens,
            size,
            eye,
            to_metres: basis.inverse(),
            forward,
            steps,
            to_camera: DMat3::from_cols(steps[0], steps[1], forward).inverse(),
            curvature_per_m: if lens == Lens::Parallel { 0.0 } else { curvature_per_m },
        }
    }

    pub fn eye(&self) -> DVec2 {
        self.eye.xy()
    }

    pub fn offset_m(&self, point: DVec2, height_m: f64) -> DVec3 {
        let horizontal_m = self.to_metres * (point - self.eye.xy());
        horizontal_m.extend(height_m - self.eye.z - self.curvature_per_m * horizontal_m.length_squared())
    }

    pub fn length_m(&self, cells: DVec2) -> f64 {
        (self.to_metres * cells).length()
    }

    /// The position in the picture, which may be outside it. It is `None` behind the camera.
    pub fn pixel(&self, offset_m: DVec3) -> Option<DVec2> {
        let seen = self.to_camera * offset_m;
        let from_centre = match self.lens {
            Lens::Parallel => seen.xy(),
            Lens::Pinhole => (seen.z > 1e-9).then(|| seen.xy() / seen.z)?,
            Lens::Panorama => {
                let right = self.steps[0].xy().normalize();
                let turn = offset_m.xy().dot(right).atan2(offset_m.xy().dot(right.perp()));
                let elevation = offset_m.z.atan2(offset_m.xy().length());
                DVec2::new(turn, self.forward.z.asin() - elevation) / self.pixel_width()
            }
        };
        Some(self.size / 2.0 + from_centre)
    }

    pub fn shows(&self, pixel: DVec2) -> bool {
        pixel.cmpge(DVec2::ZERO).all() && pixel.cmple(self.size).all()
    }

    /// The distance along the ray that reaches an offset.
    pub fn depth_m(&self, offset_m: DVec3) -> f64 {
        if self.lens == Lens::Parallel { (self.to_camera * offset_m).z } else { offset_m.length() }
    }

    /// A pixel's width: in metres for a parallel projection, and otherwise in radians.
    pub fn pixel_width(&self) -> f64 {
        self.steps[0].length()
    }

    /// A pixel's width at an offset.
    pub fn pixel_m(&self, offset_m: DVec3) -> f64 {
        self.pixel_width() * if self.lens == Lens::Parallel { 1.0 } else { offset_m.length() }
    }

    /// A lower bound on the distance from the line between two offsets to anything that is in the picture or
    /// within `margin_px` of it.
    pub fn distance_outside_m(&self, ends: [DVec3; 2], margin_px: f64) -> f64 {
        let (rows, half) = (self.to_camera.transpose(), self.size / 2.0 + margin_px);
        let sides =
            [(rows.x_axis, half.x), (-rows.x_axis, half.x), (rows.y_axis, half.y), (-rows.y_axis, half.y)];
        let beyond_m = |(across, half): (DVec3, f64)| {
            let (normal, inset) = match self.lens {
                Lens::Pinhole => (across - half * rows.z_axis, 0.0),
                _ => (across, half),
            };
            (normal.dot(ends[0]).min(normal.dot(ends[1])) - inset) / normal.length()
        };
        if self.lens == Lens::Panorama { 0.0 } else { sides.into_iter().map(beyond_m).fold(0.0, f64::max) }
    }
}

impl GroundProbe<'_> {
    /// Returns the offset of the ground at a point, or `None` where the picture shows no ground. `near_m` is
    /// a guess at its exaggerated height.
    ///
    /// Heights come from the two levels whose cells are nearest to a pixel's size. Those tiles are mostly
    /// loaded already, and blending them keeps a point from jumping as the camera comes closer.
    pub(super) fn offset_m(&self, projector: &Projector, point: DVec2, near_m: f64) -> Result<Option<DVec3>> {
        if self.part.is_some_and(|part| !part.contains(point)) {
            return Ok(None);
        }
        let cell_m = cell_size_m(projector.to_metres.inverse()).max_element();
        let level = (projector.pixel_m(projector.offset_m(point, near_m)) / cell_m).log2() - 1.0;
        let level = level.clamp(0.0, self.pyramid.top_level().into());
        let mut ground_m = self.pyramid.height_m(level as i32, point)?;
        if let Some(fine_m) = ground_m.filter(|_| level.fract() > 0.0) {
            let coarse_m = self.pyramid.height_m(level as i32 + 1, point)?.unwrap_or(fine_m);
            ground_m = Some(fine_m + level.fract() * (coarse_m - fine_m));
        }
        let surface_m = ground_m.into_iter().chain(self.water_level_m).reduce(f64::max);
        Ok(surface_m.map(|surface_m| projector.offset_m(point, surface_m * self.exaggeration)))
    }

    /// How far the ground at a point is from being in the picture, whatever its height. This reads no tile.
    pub(super) fn distance_outside_m(&self, projector: &Projector, point: DVec2, margin_px: f64) -> f64 {
        let ends = self.range_m().map(|height_m| projector.offset_m(point, height_m));
        projector.distance_outside_m(ends, margin_px).max(ends[0].xy().length() - self.view_distance_m)
    }

    /// Of the heights that the ground may have, the one that is nearest to the eye's.
    pub(super) fn nearest_height_m(&self, projector: &Projector) -> f64 {
        let [low_m, high_m] = self.range_m();
        projector.eye.z.clamp(low_m, high_m)
    }

    fn range_m(&self) -> [f64; 2] {
        let (bounds, water_m) = (self.pyramid.bounds(), self.water_level_m.unwrap_or(f64::MIN));
        [bounds.low_m, bounds.high_m].map(|height_m| f64::from(height_m).max(water_m) * self.exaggeration)
    }
}

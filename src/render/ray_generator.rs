//! Camera ray generation: describes the origin and the direction of each pixel's ray, in every projection.
//! `camera.wgsl` generates the rays from this description.

use glam::{DAffine2, DMat2, DVec3, DVec4, UVec2, Vec3Swizzles};

use super::camera::{CameraAxes, Pose, ViewContext};
use super::framing::{Framing, SLAB_MARGIN, block_angles_deg};
use super::map_extent::MapExtent;
use crate::residency::Frustum;
use crate::{Error, Projection, Result};

/// The ratio of an orthographic picture's size to that of the terrain in it.
const MARGIN: f64 = 1.08;

/// The camera rays of one picture.
pub(super) struct RayGenerator {
    pub size: UVec2,
    /// In a parallel projection, the eye is the origin of the central ray.
    pub pose: Pose,
    /// The change in a ray from one pixel to the next, rightward and then downward. It is in metres in a
    /// parallel projection, and otherwise in radians.
    pub steps: [DVec3; 2],
    pub map: Option<MapExtent>,
    projection: Projection,
}

impl ViewContext<'_> {
    /// Half the height of an orthographic picture that is centred on `target` and contains the whole terrain.
    pub(super) fn half_height_m(self, framing: &Framing<'_>, target: DVec3, axes: CameraAxes) -> f64 {
        let (size, floor_m) = (self.scene.size().as_dvec2(), self.floor_m() * self.scene.exaggeration);
        let (min, max) = framing.projected_bounds_m(target, axes, floor_m);
        let margin = if self.slab.is_some() { SLAB_MARGIN } else { MARGIN };
        margin * (min.abs().max(max.abs()) * size.y / size).max_element()
    }
}

impl RayGenerator {
    pub fn new(context: ViewContext<'_>) -> Result<Self> {
        let (camera, size) = (&context.scene.camera, context.scene.size());
        let (pose, pixel_width) = match camera.projection {
            Projection::Top | Projection::Grid => return Self::for_map(context),
            Projection::Perspective => {
                (context.pose()?, 2.0 * (camera.fov_deg / 2.0).to_radians().tan() / f64::from(size.y))
            }
            Projection::Panorama => (context.pose()?, std::f64::consts::TAU / f64::from(size.x)),
            Projection::Orthographic => {
                let (pose, half_height_m) = orthographic(context)?;
                (pose, 2.0 * half_height_m / f64::from(size.y))
            }
        };
        let steps = [pose.axes.right * pixel_width, -pose.axes.up * pixel_width];
        Ok(Self { size, pose, steps, map: None, projection: camera.projection })
    }

    fn for_map(context: ViewContext<'_>) -> Result<Self> {
        let map = MapExtent::new(context.pyramid, context.scene)?;
        let (size, DAffine2 { matrix2: cells, .. }) = (map.size, map.to_point);
        let middle = map.to_point.transform_point2(size.as_dvec2() / 2.0);
        let pose = Pose {
            eye: middle.extend(context.ceiling_m()),
            basis: context.basis(middle),
            axes: CameraAxes { forward: -DVec3::Z, right: DVec3::X, up: DVec3::Y },
        };
        let steps = [cells.x_axis, cells.y_axis].map(|step| (pose.basis.inverse() * step).extend(0.0));
        Ok(Self { size, pose, steps, map: Some(map), projection: context.scene.camera.projection })
    }

    /// A pixel's footprint, as a width in metres and an angle in radians. One of the two is zero.
    pub fn pixel_width(&self) -> (f64, f64) {
        let width = self.steps[0].length().min(self.steps[1].length());
        if self.projection.is_parallel() { (width, 0.0) } else { (0.0, width) }
    }

    /// Converts an offset in pixels to the offset between their rays' origins, in cells.
    pub fn pixel_basis(&self) -> DMat2 {
        self.pose.basis * DMat2::from_cols(self.steps[0].xy(), self.steps[1].xy())
    }

    /// In a parallel projection, the greatest horizontal distance from the eye at which a ray is above
    /// `floor_m`.
    pub fn reach_m(&self, floor_m: f64) -> f64 {
        let ([right, down], Pose { eye, axes, .. }) = (self.steps, &self.pose);
        let corner = (right * f64::from(self.size.x) - down * f64::from(self.size.y)) / 2.0;
        corner.length()
            + (eye.z + corner.z - floor_m) * axes.forward.xy().length() / (-axes.forward.z).max(1e-9)
    }

    /// The view frustum, for selecting tiles.
    pub fn frustum(&self, detail_px: f64) -> Frustum {
        let ([right, down], forward) = (self.steps, self.pose.axes.forward);
        // A margin of one pixel allows for rounding in the rays.
        let half = self.size.as_dvec2() / 2.0 + 1.0;
        let sides =
            [(right, down, half.x), (-right, down, half.x), (down, right, half.y), (-down, right, half.y)];
        let plane = |(step, along, pixels): (DVec3, DVec3, f64)| match self.projection {
            Projection::Panorama => DVec4::W,
            Projection::Perspective => (forward * pixels * step.length() + step.normalize()).extend(0.0),
            _ => {
                let normal = step.reject_from(along).normalize();
                normal.extend(pixels * normal.dot(step))
            }
        };
        let (pixel_m, pixel_rad) = self.pixel_width();
        Frustum {
            sides: sides.map(plane),
            pixel_m,
            pixel_rad,
            detail_px,
            is_parallel: self.projection.is_parallel(),
        }
    }
}

/// Returns the pose of an orthographic camera, and half the picture's height in metres.
fn orthographic(context: ViewContext<'_>) -> Result<(Pose, f64)> {
    let (camera, grid) = (&context.scene.camera, context.pyramid.grid());
    let look_at =
        camera.look_at.map(|place| context.locate(place, "the place to look at", 0.0)).transpose()?;
    let framing = Framing::new(context, look_at)?;
    let (mut target, half_tangent) =
        (look_at.unwrap_or_else(|| framing.default_target()), (camera.fov_deg / 2.0).to_radians().tan());
    let basis = context.basis(target.xy());
    let moved = |point: DVec3, by_m: DVec3| point + (basis * by_m.xy()).extend(by_m.z);
    let (axes, half_height_m) = if camera.eye.is_some() {
        let Pose { eye, axes, .. } = context.pose()?;
        let distance_m = context.offset_m(eye, target).length();
        target = look_at.unwrap_or(moved(eye, axes.forward * distance_m));
        (axes, distance_m * half_tangent)
    } else {
        let [bearing_deg, pitch_deg] = block_angles_deg(camera);
        let axes = CameraAxes::facing(bearing_deg, pitch_deg);
        if look_at.is_none() {
            let (min, max) =
                framing.projected_bounds_m(target, axes, context.floor_m() * context.scene.exaggeration);
            let middle = min.midpoint(max);
            target = moved(target, axes.right * middle.x + axes.up * middle.y);
        }
        (
            axes,
            camera.distance_m.map_or_else(
                || context.half_height_m(&framing, target, axes),
                |distance_m| distance_m * half_tangent,
            ),
        )
    };

    // Move the rays' origins back until they are all above the terrain, or all outside it.
    let over_m = (context.ceiling_m() - target.z + half_height_m * axes.up.z) / -axes.forward.z;
    let (first, last) = context.slab.map_or(grid.area(), |slab| slab.area);
    let corners = [first, last].map(|corner| (corner - target.xy()).abs());
    let farthest = corners[0].max(corners[1]);
    let beside_m = (basis.inverse().abs() * farthest).length()
        + (context.ceiling_m() - context.floor_m() * context.scene.exaggeration);
    let back_m = match axes.forward.z < -1e-6 {
        // The floor reaches beyond the slab, so the rays must start above it too.
        true if context.slab.is_some() => over_m.max(0.0),
        true => over_m.min(beside_m).max(0.0),
        false if grid.is_endless() && context.slab.is_none() => {
            return Err(Error::Invalid(
                "on endless terrain, an orthographic camera must look down".to_owned(),
            ));
        }
        false => beside_m,
    };
    Ok((Pose { eye: moved(target, -axes.forward * back_m), basis, axes }, half_height_m.max(1e-6)))
}

//! Where each pixel's ray starts and where it goes, in every projection.

use glam::{DAffine2, DMat2, DVec3, DVec4, UVec2, Vec3Swizzles};

use super::camera::{CameraAxes, Pose, ViewContext};
use super::framing::Framing;
use super::map_extent::MapExtent;
use crate::residency::Frustum;
use crate::{Camera, Error, Projection, Result};

/// How much wider than the terrain an orthographic picture is.
const MARGIN: f64 = 1.08;
/// Under a terrain that is cut out, as a share of its diagonal.
const PLINTH: f64 = 0.02;

pub(super) struct Lens {
    pub size: UVec2,
    /// Where sights are parallel, its eye is the start of the middle one.
    pub pose: Pose,
    /// One pixel to the right, and one down: in metres where sights are parallel, and else in radians.
    pub steps: [DVec3; 2],
    pub map: Option<MapExtent>,
    projection: Projection,
}

impl ViewContext<'_> {
    pub(super) fn is_cut_out(self) -> bool {
        self.scene.is_transparent || self.scene.camera.projection.is_parallel()
    }

    /// Where the terrain's sides end, in its own heights.
    pub(super) fn floor_m(self) -> f64 {
        let (grid, (first, last)) = (self.pyramid.grid(), self.pyramid.home());
        let lowest_m =
            f64::from(self.pyramid.bounds().low_m).min(self.scene.water_level_m.unwrap_or(f64::MAX));
        let diagonal_m = (self.basis(grid.centre()).inverse() * (last - first)).length();
        lowest_m - if self.is_cut_out() { PLINTH * diagonal_m / self.scene.exaggeration } else { 0.0 }
    }

    /// Over all that there is to see, in exaggerated metres.
    fn ceiling_m(self) -> f64 {
        let highest_m =
            f64::from(self.pyramid.bounds().high_m).max(self.scene.water_level_m.unwrap_or(f64::MIN));
        (highest_m + 1.0) * self.scene.exaggeration
    }

    /// Half the height of an orthographic picture that has all the terrain around `target`.
    pub(super) fn half_height_m(self, framing: &Framing<'_>, target: DVec3, axes: CameraAxes) -> f64 {
        let (size, floor_m) = (self.scene.size().as_dvec2(), self.floor_m() * self.scene.exaggeration);
        let (least, most) = framing.outline_m(target, axes, floor_m);
        MARGIN * (least.abs().max(most.abs()) * size.y / size).max_element()
    }
}

impl Lens {
    pub fn new(context: ViewContext<'_>) -> Result<Self> {
        let (camera, size) = (&context.scene.camera, context.scene.size());
        let (pose, pixel) = match camera.projection {
            Projection::Top | Projection::Grid => return Self::of_map(context),
            Projection::Perspective => {
                (context.pose()?, 2.0 * (camera.fov_deg / 2.0).to_radians().tan() / f64::from(size.y))
            }
            Projection::Panorama => (context.pose()?, std::f64::consts::TAU / f64::from(size.x)),
            Projection::Orthographic => {
                let (pose, half_height_m) = orthographic(context)?;
                (pose, 2.0 * half_height_m / f64::from(size.y))
            }
        };
        let steps = [pose.axes.right * pixel, -pose.axes.up * pixel];
        Ok(Self { size, pose, steps, map: None, projection: camera.projection })
    }

    fn of_map(context: ViewContext<'_>) -> Result<Self> {
        let map = MapExtent::new(context.pyramid.grid(), context.scene)?;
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

    /// A pixel's width: so many metres, plus this angle.
    pub fn pixel(&self) -> (f64, f64) {
        let width = self.steps[0].length().min(self.steps[1].length());
        if self.projection.is_parallel() { (width, 0.0) } else { (0.0, width) }
    }

    /// The cells from one pixel's start to the next's.
    pub fn pixel_basis(&self) -> DMat2 {
        self.pose.basis * DMat2::from_cols(self.steps[0].xy(), self.steps[1].xy())
    }

    /// How far from the eye parallel sights may still be over `floor_m`, on the level.
    pub fn reach_m(&self, floor_m: f64) -> f64 {
        let ([right, down], Pose { eye, axes, .. }) = (self.steps, &self.pose);
        let corner = (right * f64::from(self.size.x) - down * f64::from(self.size.y)) / 2.0;
        corner.length()
            + (eye.z + corner.z - floor_m) * axes.forward.xy().length() / (-axes.forward.z).max(1e-9)
    }

    pub fn frustum(&self, detail_px: f64) -> Frustum {
        let ([right, down], forward) = (self.steps, self.pose.axes.forward);
        // A pixel wider all round, for rays that round outward.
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
        let (pixel_m, pixel_rad) = self.pixel();
        Frustum {
            sides: sides.map(plane),
            pixel_m,
            pixel_rad,
            detail_px,
            is_parallel: self.projection.is_parallel(),
        }
    }
}

/// Left to itself, an orthographic camera faces a block's corner from above. Straight down, north is up.
pub(super) fn block_angles_deg(camera: &Camera) -> [f64; 2] {
    let pitch_deg = camera.pitch_deg.unwrap_or(-30.0);
    [camera.bearing_deg.unwrap_or(if pitch_deg == -90.0 { 0.0 } else { 30.0 }), pitch_deg]
}

/// With half the picture's height in metres.
fn orthographic(context: ViewContext<'_>) -> Result<(Pose, f64)> {
    let (camera, grid) = (&context.scene.camera, context.pyramid.grid());
    let look_at =
        camera.look_at.map(|place| context.locate(place, "the place to look at", 0.0)).transpose()?;
    let framing = Framing::new(context, look_at)?;
    let (mut target, spread) =
        (look_at.unwrap_or_else(|| framing.middle()), (camera.fov_deg / 2.0).to_radians().tan());
    let basis = context.basis(target.xy());
    let moved = |point: DVec3, by_m: DVec3| point + (basis * by_m.xy()).extend(by_m.z);
    let (axes, half_height_m) = if camera.eye.is_some() {
        let Pose { eye, axes, .. } = context.pose()?;
        let distance_m = context.sight(eye, target).length();
        target = look_at.unwrap_or(moved(eye, axes.forward * distance_m));
        (axes, distance_m * spread)
    } else {
        let [bearing_deg, pitch_deg] = block_angles_deg(camera);
        let axes = CameraAxes::facing(bearing_deg, pitch_deg);
        if look_at.is_none() {
            let (least, most) =
                framing.outline_m(target, axes, context.floor_m() * context.scene.exaggeration);
            let middle = least.midpoint(most);
            target = moved(target, axes.right * middle.x + axes.up * middle.y);
        }
        (
            axes,
            camera.distance_m.map_or_else(
                || context.half_height_m(&framing, target, axes),
                |distance_m| distance_m * spread,
            ),
        )
    };

    // The rays start over all the terrain, or else beside all of it.
    let over_m = (context.ceiling_m() - target.z + half_height_m * axes.up.z) / -axes.forward.z;
    let corners = [grid.area().0, grid.area().1].map(|corner| (corner - target.xy()).abs());
    let farthest = corners[0].max(corners[1]);
    let beside_m = (basis.inverse().abs() * farthest).length()
        + (context.ceiling_m() - context.floor_m() * context.scene.exaggeration);
    let back_m = match axes.forward.z < -1e-6 {
        true => over_m.min(beside_m).max(0.0),
        false if grid.is_endless() => {
            return Err(Error::Invalid(
                "on endless terrain, an orthographic camera must look down".to_owned(),
            ));
        }
        false => beside_m,
    };
    Ok((Pose { eye: moved(target, -axes.forward * back_m), basis, axes }, half_height_m.max(1e-6)))
}

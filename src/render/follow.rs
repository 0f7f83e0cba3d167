//! The cameras of a flight that follows a track from behind and above.

use glam::{DMat2, DVec2, DVec3, Vec3Swizzles};

use super::camera::ViewContext;
use crate::error::check_range;
use crate::geo::{angles_deg, bearing};
use crate::monitor::checkpoint;
use crate::{Camera, Drawing, Error, Height, Place, Position, Projection, Result, Scene, Terrain};

/// The flight is planned at this many stations along the track, and interpolated between them. So it does not
/// depend on the number of frames.
const STATIONS: usize = 1024;
const DEFAULT_PITCH_DEG: f64 = -12.0;
/// The default distance from the track, as a share of its length, but no less than this many cells.
const DISTANCE_SHARE: f64 = 0.6;
const MIN_DISTANCE_CELLS: f64 = 70.0;
/// The eye stays above the ground and its objects by this share of its distance.
const CLEARANCE_SHARE: f64 = 0.05;
/// The ground under the line of sight is tested at this many points, over this share of the way to the track.
const SIGHT_POINTS: u32 = 32;
const SIGHT_SHARE: f64 = 0.8;

impl Scene {
    /// Returns the cameras of a flight along the lines of `track`, in `frames` steps at an even speed.
    ///
    /// The camera looks at the track from this scene's distance and pitch, and faces along it unless the
    /// scene has a bearing. It turns gradually, and climbs early enough to stay clear of the ground and to
    /// see over ridges.
    #[doc(alias = "flyover", alias = "chase camera")]
    pub fn follow(&self, terrain: &Terrain, track: &Drawing, frames: u32) -> Result<Vec<Camera>> {
        self.validate()?;
        let (terrain, camera) = (terrain.as_drawn(), &self.camera);
        if !matches!(camera.projection, Projection::Perspective | Projection::Orthographic) {
            return Err(Error::Invalid("a map or a panorama cannot follow a track".to_owned()));
        }
        let pitch_deg = camera.pitch_deg.unwrap_or(DEFAULT_PITCH_DEG);
        check_range("the pitch of a camera that follows a track", pitch_deg, -89.0..=0.0)?;
        let (context, grid) = (ViewContext::still(terrain.pyramid(), self, &None), terrain.pyramid().grid());
        let route = track.route(grid)?;
        let basis = context.basis(route.first().copied().unwrap_or_default());
        let (stations, length_m) = evenly_spaced(&route, basis.inverse())
            .ok_or_else(|| Error::read(track.path(), "it has no line on the terrain to follow"))?;
        let default_m = (DISTANCE_SHARE * length_m).max(MIN_DISTANCE_CELLS * terrain.pyramid().min_cell_m());
        let distance_m = camera.distance_m.unwrap_or(default_m);
        // The number of stations over which the camera travels a share of its distance.
        let stations_in = |share: f64| {
            (share * distance_m / length_m * STATIONS as f64).clamp(4.0, STATIONS as f64 / 5.0) as usize
        };

        let targets = smoothed(&on_ground(context, &stations)?, stations_in(0.06));
        // The eye keeps to a smoother path, and turns its head for the switchbacks.
        let path = smoothed(&stations, stations_in(0.3));
        let bearings_deg = match camera.bearing_deg {
            Some(bearing_deg) => vec![bearing_deg; STATIONS],
            None => headings_deg(&path, basis.inverse(), stations_in(1.0)),
        };
        let (rise, run) = (-pitch_deg.to_radians()).sin_cos();
        let eye_of =
            |(&point, &bearing_deg): (&DVec2, &f64)| point - basis * bearing(bearing_deg) * run * distance_m;
        let eyes = Vec::from_iter(path.iter().zip(&bearings_deg).map(eye_of));
        let pitched_m = Vec::from_iter(targets.iter().map(|target| target.z + rise * distance_m));
        let pitched_m = smoothed(&pitched_m, stations_in(0.3));
        let climb_m = |n: usize| {
            Ok((lowest_eye_m(context, eyes[n], targets[n], CLEARANCE_SHARE * distance_m)? - pitched_m[n])
                .max(0.0))
        };
        let climbs_m =
            smooth_envelope(&(0..STATIONS).map(climb_m).collect::<Result<Vec<_>>>()?, stations_in(0.5));

        let place = |point: DVec3| {
            let xy = grid.xy(point.xy());
            Some(Place::new(Position::Xy(xy.x, xy.y), Height::Absolute(point.z / self.exaggeration)))
        };
        let camera_of = |frame: u32| {
            let along = f64::from(frame) / f64::from((frames - 1).max(1)) * (STATIONS - 1) as f64;
            let before = (along as usize).min(STATIONS - 2);
            let between =
                |at: &dyn Fn(usize) -> DVec3| place(at(before).lerp(at(before + 1), along - before as f64));
            let (eye, look_at) =
                (between(&|n| eyes[n].extend(pitched_m[n] + climbs_m[n])), between(&|n| targets[n]));
            Camera { eye, look_at, bearing_deg: None, pitch_deg: None, distance_m: None, ..*camera }
        };
        Ok((0..frames).map(camera_of).collect())
    }
}

/// Returns the stations along a line, and its length. It is `None` for a line of no length.
fn evenly_spaced(line: &[DVec2], to_metres: DMat2) -> Option<(Vec<DVec2>, f64)> {
    let mut along_m = vec![0.0];
    for &[from, to] in line.array_windows() {
        along_m.push(along_m[along_m.len() - 1] + (to_metres * (to - from)).length());
    }
    let length_m = along_m.last().copied().filter(|length_m| *length_m > 1e-3)?;
    let station = |n: usize| {
        let wanted_m = length_m * n as f64 / (STATIONS - 1) as f64;
        let next = along_m.partition_point(|&at_m| at_m < wanted_m).clamp(1, line.len() - 1);
        line[next - 1]
            .lerp(line[next], (wanted_m - along_m[next - 1]) / (along_m[next] - along_m[next - 1]).max(1e-12))
    };
    Some(((0..STATIONS).map(station).collect(), length_m))
}

/// Gives each station the ground's height. One in a hole takes that of the station before it.
fn on_ground(context: ViewContext<'_>, stations: &[DVec2]) -> Result<Vec<DVec3>> {
    let heights_m =
        stations.iter().map(|&station| context.ground_m(0, station)).collect::<Result<Vec<_>>>()?;
    let mut last_m = heights_m.iter().flatten().next().copied().unwrap_or(context.ceiling_m());
    let raised = |(station, height_m): (&DVec2, Option<f64>)| {
        last_m = height_m.unwrap_or(last_m);
        station.extend(last_m)
    };
    Ok(stations.iter().zip(heights_m).map(raised).collect())
}

/// The bearing along a path at each station, smoothed over `radius` of them. It counts on past 360°, so that
/// it turns gradually even where the path doubles back.
fn headings_deg(path: &[DVec2], to_metres: DMat2, radius: usize) -> Vec<f64> {
    let mut headings_deg: Vec<f64> = Vec::new();
    for n in 0..path.len() {
        let [heading_deg, _] = angles_deg(
            (to_metres * (path[(n + 1).min(path.len() - 1)] - path[n.saturating_sub(1)])).extend(0.0),
        );
        let last_deg = headings_deg.last().copied().unwrap_or(heading_deg);
        headings_deg.push(last_deg + (heading_deg - last_deg + 180.0).rem_euclid(360.0) - 180.0);
    }
    smoothed(&headings_deg, radius)
}

/// The lowest height at which an eye clears the ground under it, and sees over the ground toward its target.
fn lowest_eye_m(context: ViewContext<'_>, eye: DVec2, target: DVec3, clearance_m: f64) -> Result<f64> {
    checkpoint()?;
    let objects_m = context
        .pyramid
        .objects()
        .map_or(0.0, |objects| f64::from(objects.tallest_m) * context.scene.exaggeration);
    let mut lowest_m =
        context.ground_m(0, eye)?.map_or(f64::MIN, |ground_m| ground_m + objects_m + clearance_m);
    for share in (1..=SIGHT_POINTS).map(|n| SIGHT_SHARE * f64::from(n) / f64::from(SIGHT_POINTS)) {
        if let Some(ground_m) = context.ground_m(0, eye.lerp(target.xy(), share))? {
            lowest_m = lowest_m.max(target.z + (ground_m - target.z) / (1.0 - share) + clearance_m);
        }
    }
    Ok(lowest_m)
}

/// A smooth curve that is nowhere below `values`. Each value is first spread as far as the smoothing reaches,
/// so that every mean is of values that are at least as high.
fn smooth_envelope(values: &[f64], radius: usize) -> Vec<f64> {
    let highest_near = |n: usize| {
        values[n.saturating_sub(2 * radius)..values.len().min(n + 2 * radius + 1)]
            .iter()
            .copied()
            .fold(f64::MIN, f64::max)
    };
    smoothed(&Vec::from_iter((0..values.len()).map(highest_near)), radius)
}

/// Takes a moving average twice, with the end values repeated beyond the ends.
fn smoothed<T>(values: &[T], radius: usize) -> Vec<T>
where
    T: Copy + std::iter::Sum + std::ops::Div<f64, Output = T>,
{
    let average = |values: &[T]| {
        let mean = |n: usize| {
            let window =
                (n..=n + 2 * radius).map(|at| values[at.saturating_sub(radius).min(values.len() - 1)]);
            window.sum::<T>() / (2 * radius + 1) as f64
        };
        Vec::from_iter((0..values.len()).map(mean))
    };
    average(&average(values))
}

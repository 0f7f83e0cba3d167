//! A scripted camera path for measuring frame times. It orbits, dives, and then flies low under a moving sun.

use std::time::{Duration, Instant};

use glam::{DVec3, UVec2};

use super::FrameTime;
use super::camera::FreeCamera;
use crate::Sun;

pub(super) struct FlyThrough {
    duration: Duration,
    elapsed: Duration,
    last_frame: Option<Instant>,
    pivot: Option<DVec3>,
    pub frames: Vec<FrameTime>,
}

impl FlyThrough {
    pub fn new(duration: Duration) -> Self {
        Self { duration, elapsed: Duration::ZERO, last_frame: None, pivot: None, frames: Vec::new() }
    }

    pub fn is_finished(&self) -> bool {
        self.elapsed >= self.duration
    }

    /// Moves the camera and the sun by one frame. Each step is scaled by the last frame's time, so the path
    /// is the same for any duration and frame rate. `pick` returns the ground along a direction from the eye.
    pub fn move_camera(
        &mut self,
        camera: &mut FreeCamera,
        sun: &mut Sun,
        pick: &mut dyn FnMut(DVec3) -> Option<DVec3>,
    ) {
        let Some(last) = self.frames.last() else { return };
        let (step, forward) = (last.seconds / self.duration.as_secs_f64(), camera.axes().forward);
        let pivot = *self.pivot.get_or_insert_with(|| camera.focus_point(forward, pick(forward)));
        match self.elapsed.div_duration_f64(self.duration) {
            ..0.3 => camera.orbit(pivot, 400.0 * step, -50.0 * step),
            ..0.55 => camera.zoom(pivot, (-9.0 * step).exp()),
            _ => {
                camera.turn(300.0 * step, 25.0 * step);
                camera.translate(DVec3::new(0.0, 12.0, 2.0) * step);
                sun.azimuth_deg = (sun.azimuth_deg - 200.0 * step).rem_euclid(360.0);
            }
        }
    }

    /// Records that a frame was presented, whose preview was traced at `size`.
    pub fn record_frame(&mut self, size: UVec2) {
        if let Some(frame_time) = self.last_frame.replace(Instant::now()).map(|last| last.elapsed()) {
            self.elapsed += frame_time;
            self.frames.push(FrameTime { seconds: frame_time.as_secs_f64(), size: size.to_array() });
        }
    }
}

//! The scripted fly-through: it orbits, dives, and flies low under a moving sun.

use std::time::{Duration, Instant};

use glam::{DVec3, UVec2};

use super::FrameTime;
use super::rig::Rig;
use crate::Sun;

pub(super) struct Tour {
    duration: Duration,
    elapsed: Duration,
    last_frame: Option<Instant>,
    pivot: Option<DVec3>,
    pub frames: Vec<FrameTime>,
}

impl Tour {
    pub fn new(duration: Duration) -> Self {
        Self { duration, elapsed: Duration::ZERO, last_frame: None, pivot: None, frames: Vec::new() }
    }

    pub fn is_over(&self) -> bool {
        self.elapsed >= self.duration
    }

    /// The course is the same however long it is and however fast frames come.
    pub fn steer(&mut self, rig: &mut Rig, sun: &mut Sun, pick: &mut dyn FnMut(DVec3) -> Option<DVec3>) {
        let Some(last) = self.frames.last() else { return };
        let (step, forward) = (last.seconds / self.duration.as_secs_f64(), rig.axes().forward);
        let pivot = *self.pivot.get_or_insert_with(|| rig.anchor(forward, pick(forward)));
        match self.elapsed.div_duration_f64(self.duration) {
            ..0.3 => rig.orbit(pivot, 400.0 * step, -50.0 * step),
            ..0.55 => rig.zoom(pivot, (-9.0 * step).exp()),
            _ => {
                rig.turn(300.0 * step, 25.0 * step);
                rig.travel(DVec3::new(0.0, 12.0, 2.0) * step);
                sun.azimuth_deg = (sun.azimuth_deg - 200.0 * step).rem_euclid(360.0);
            }
        }
    }

    /// A frame was presented, whose draft had `size`.
    pub fn count(&mut self, size: UVec2) {
        if let Some(took) = self.last_frame.replace(Instant::now()).map(|last| last.elapsed()) {
            self.elapsed += took;
            self.frames.push(FrameTime { seconds: took.as_secs_f64(), size: size.to_array() });
        }
    }
}

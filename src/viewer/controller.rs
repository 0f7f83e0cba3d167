//! Moves the camera in response to the mouse, the trackpad and the keyboard.

use std::collections::HashSet;

use egui::{Event, Key, Modifiers, MouseWheelUnit, PointerButton, Pos2};
use glam::{DVec2, DVec3};

use super::camera::FreeCamera;
use super::viewport::Viewport;
use crate::Projection;

/// How far the camera orbits for a drag as long as the viewport is high.
const ORBIT_DEG: f64 = 150.0;
/// One notch of the mouse wheel multiplies the distance by this factor.
const NOTCH_FACTOR: f64 = 0.8;
/// Scrolling this far on a trackpad counts as one notch.
const NOTCH_POINTS: f32 = 40.0;
/// Holding Shift multiplies the speed by this factor.
const BOOST_FACTOR: f64 = 5.0;
/// How far a walker's view turns for each unit of the mouse's motion, at a field of view of 1°.
const LOOK_DEG: f64 = 0.002;

/// The input since the previous redraw.
pub(super) struct UserInput<'a> {
    pub events: &'a [Event],
    pub viewport: Viewport,
    /// Whether a position in the window is on the picture, and not covered by the user interface.
    pub is_picture: &'a dyn Fn(Pos2) -> bool,
    /// Whether a text field has the keyboard focus.
    pub is_typing: bool,
    pub is_boosted: bool,
    pub seconds: f64,
}

/// A drag in progress, with the point that was under the cursor when it began.
#[derive(Clone, Copy)]
enum Drag {
    Orbit(DVec3),
    Pan(DVec3),
    Look,
}

/// Tracks the cursor, the drag and the held keys. It handles events one by one instead of sampling the input
/// state, so that a gesture that begins and ends within one slow redraw is not lost.
#[derive(Default)]
pub(super) struct CameraController {
    pub cursor: Option<Pos2>,
    drag: Option<Drag>,
    /// Whether the pointer is hidden and held, so that the mouse turns a walker's view.
    pub is_mouse_look: bool,
    /// These are physical keys, so that WASD is in the same place on any keyboard layout.
    held_keys: HashSet<Key>,
}

impl CameraController {
    /// Whether a movement key is held, so that redraws must continue even without new events.
    pub fn is_moving(&self) -> bool {
        !self.held_keys.is_empty()
    }

    /// Applies `input` to the camera. `pick` returns the ground along a direction from the eye. If a key
    /// could not act, this returns why.
    pub fn move_camera(
        &mut self,
        camera: &mut FreeCamera,
        input: &UserInput<'_>,
        pick: &mut dyn FnMut(DVec3) -> Option<DVec3>,
    ) -> Option<&'static str> {
        self.is_mouse_look &= camera.is_walking;
        let (viewport, mut pressed_keys, mut target) = (input.viewport, Vec::new(), None);
        let mut focus_point = |camera: &mut FreeCamera, cursor| {
            let direction = viewport.direction(camera, cursor);
            camera.focus_point(direction, pick(direction))
        };
        for event in input.events {
            match *event {
                Event::PointerButton { pos, button, pressed: true, modifiers } if (input.is_picture)(pos) => {
                    (self.cursor, self.is_mouse_look) = (Some(pos), camera.is_walking);
                    self.drag = match button {
                        _ if camera.is_walking => None,
                        _ if camera.projection == Projection::Top => {
                            Some(Drag::Pan(focus_point(camera, pos)))
                        }
                        _ if modifiers.ctrl || modifiers.command => Some(Drag::Look),
                        PointerButton::Primary if !modifiers.shift => {
                            Some(Drag::Orbit(focus_point(camera, pos)))
                        }
                        _ => Some(Drag::Pan(focus_point(camera, pos))),
                    };
                }
                Event::MouseMoved(motion) if self.is_mouse_look => {
                    let turn_deg = DVec2::new(motion.x.into(), motion.y.into()) * LOOK_DEG * viewport.fov_deg;
                    camera.turn(turn_deg.x, -turn_deg.y);
                }
                Event::PointerButton { pressed: false, .. } => self.drag = None,
                Event::PointerMoved(to) => self.move_cursor(camera, viewport, to),
                Event::PointerGone => self.cursor = None,
                Event::WindowFocused(false) => *self = Self::default(),
                Event::Key { key, physical_key, pressed, modifiers, .. } => {
                    let key = physical_key.unwrap_or(key);
                    if pressed
                        && motion_of(key).is_some()
                        && modifiers.matches_logically(Modifiers::NONE)
                        && !input.is_typing
                    {
                        pressed_keys.extend(self.held_keys.insert(key).then_some(key));
                    } else {
                        self.held_keys.remove(&key);
                    }
                }
                _ => {
                    let cursor = self.cursor.filter(|&cursor| (input.is_picture)(cursor));
                    let Some((cursor, factor)) = cursor.zip(zoom_of(event)) else { continue };
                    if camera.is_walking {
                        camera.translate(DVec3::Y * factor.log(NOTCH_FACTOR));
                    } else {
                        let target = *target.get_or_insert_with(|| focus_point(camera, cursor));
                        camera.zoom(target, factor);
                    }
                }
            }
        }
        let keys: HashSet<_> = self.held_keys.iter().copied().chain(pressed_keys.iter().copied()).collect();
        let seconds = input.seconds * if input.is_boosted { BOOST_FACTOR } else { 1.0 };
        let (motion, turn) = keys
            .into_iter()
            .filter_map(motion_of)
            .fold(Default::default(), |sum: (DVec3, DVec2), next| (sum.0 + next.0, sum.1 + next.1));
        let turn_deg = turn * input.seconds * 1.5 * viewport.fov_deg;
        camera.turn(turn_deg.x, turn_deg.y);
        if let Some(motion) = motion.try_normalize() {
            camera.translate(motion * seconds);
        }
        pressed_keys.into_iter().filter_map(motion_of).find_map(|(motion, turn)| match camera.projection {
            _ if camera.is_walking && motion.z != 0.0 => {
                Some("A walker stays on the ground. Press G to fly.")
            }
            Projection::Top if turn != DVec2::ZERO => {
                Some("The top view keeps north up. Choose another projection to turn.")
            }
            projection if projection.is_parallel() && motion.z != 0.0 => {
                Some("This projection has no height. Scroll to zoom.")
            }
            _ => None,
        })
    }

    fn move_cursor(&mut self, camera: &mut FreeCamera, viewport: Viewport, to: Pos2) {
        let moved = viewport.to_heights(to - self.cursor.replace(to).unwrap_or(to));
        match self.drag.filter(|_| moved != DVec2::ZERO) {
            Some(Drag::Orbit(pivot)) => camera.orbit(pivot, moved.x * ORBIT_DEG, -moved.y * ORBIT_DEG),
            Some(Drag::Pan(grabbed)) => camera.pan(grabbed, viewport.direction(camera, to)),
            // The camera turns against the drag, so that the landscape follows the cursor.
            Some(Drag::Look) => camera.turn(-moved.x * viewport.fov_deg, moved.y * viewport.fov_deg),
            None => {}
        }
    }
}

/// Returns the factor by which a scroll or a pinch multiplies the distance.
fn zoom_of(event: &Event) -> Option<f64> {
    match *event {
        Event::MouseWheel { unit, delta, .. } => {
            let notches = delta.y / if unit == MouseWheelUnit::Point { NOTCH_POINTS } else { 1.0 };
            Some(NOTCH_FACTOR.powf(notches.into()))
        }
        Event::Zoom(scale) => Some(f64::from(scale).recip()),
        _ => None,
    }
}

/// Returns a movement key's translation (right, forward, up) and rotation (right, up).
fn motion_of(key: Key) -> Option<(DVec3, DVec2)> {
    let (translate, turn) =
        (|direction| Some((direction, DVec2::ZERO)), |direction| Some((DVec3::ZERO, direction)));
    match key {
        Key::W => translate(DVec3::Y),
        Key::A => translate(-DVec3::X),
        Key::S => translate(-DVec3::Y),
        Key::D => translate(DVec3::X),
        Key::Q => translate(-DVec3::Z),
        Key::E => translate(DVec3::Z),
        Key::ArrowUp => turn(DVec2::Y),
        Key::ArrowLeft => turn(-DVec2::X),
        Key::ArrowDown => turn(-DVec2::Y),
        Key::ArrowRight => turn(DVec2::X),
        _ => None,
    }
}

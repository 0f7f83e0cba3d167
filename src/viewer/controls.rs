//! Turns the mouse, the trackpad and the keys into moves of the rig, and into orders.

use std::collections::HashSet;

use egui::{Event, Key, Modifiers, MouseWheelUnit, PointerButton, Pos2, Rect};
use glam::{DVec2, DVec3};

use super::rig::Rig;

/// For a drag as long as the picture is high.
const ORBIT_DEG: f64 = 150.0;
/// The distance's factor for one notch of a wheel, and the points that a trackpad takes for as much.
const NOTCH_FACTOR: f64 = 0.8;
const NOTCH_POINTS: f32 = 40.0;
const HURRY_FACTOR: f64 = 5.0;

pub(super) const HELP: [(&str, &str); 18] = [
    ("Drag", "Orbit about the point under the cursor"),
    ("Right drag, Shift+drag", "Pan"),
    ("Ctrl+drag, arrows", "Look around"),
    ("Scroll, pinch", "Zoom toward the cursor"),
    ("W A S D", "Fly or walk; Shift hurries"),
    ("Q E", "Down and up"),
    ("G", "Walk from the point under the cursor, or fly again"),
    ("F", "Frame the whole terrain"),
    ("[ ]", "Move the sun round, or the clock"),
    ("{ }", "Lower and raise the sun, or change the date"),
    ("Space", "Play the day"),
    ("Drop files", "Open a terrain"),
    ("Ctrl+S", "Save a picture"),
    ("Ctrl+C", "Copy the command that renders this view"),
    ("P", "Hide the panel"),
    ("H", "This help"),
    ("F9", "Reset the graphics device"),
    ("Ctrl+Q", "Quit"),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Order {
    Walk,
    Frame,
    /// Steps round, and steps up.
    NudgeSun(i8, i8),
    Play,
    Save,
    CopyCommand,
    TogglePanel,
    ToggleHelp,
    Dismiss,
    ResetDevice,
    Quit,
}

/// `is_typing` leaves the plain keys to a text field.
pub(super) fn order_of(event: &Event, is_typing: bool) -> Option<Order> {
    let (key, modifiers, is_repeat) = match *event {
        Event::Copy if !is_typing => return Some(Order::CopyCommand),
        Event::Key { key, modifiers, pressed: true, repeat, .. } => (key, modifiers, repeat),
        _ => return None,
    };
    let is_command = modifiers.ctrl || modifiers.command;
    Some(match key {
        Key::Q if is_command => Order::Quit,
        Key::S if is_command && !is_repeat => Order::Save,
        _ if is_typing => return None,
        // Some keyboards need modifiers for these.
        Key::OpenBracket => Order::NudgeSun(-1, 0),
        Key::CloseBracket => Order::NudgeSun(1, 0),
        Key::OpenCurlyBracket => Order::NudgeSun(0, -1),
        Key::CloseCurlyBracket => Order::NudgeSun(0, 1),
        _ if is_command || is_repeat => return None,
        Key::G => Order::Walk,
        Key::F => Order::Frame,
        Key::Space => Order::Play,
        Key::P => Order::TogglePanel,
        Key::H | Key::F1 | Key::Questionmark => Order::ToggleHelp,
        Key::Escape => Order::Dismiss,
        Key::F9 => Order::ResetDevice,
        _ => return None,
    })
}

/// The picture in the window.
#[derive(Clone, Copy)]
pub(super) struct Lens {
    pub rect: Rect,
    pub fov_deg: f64,
}

impl Lens {
    pub fn direction(self, rig: &Rig, cursor: Pos2) -> DVec3 {
        let (axes, offset) = (rig.axes(), self.heights(cursor - self.rect.center()));
        let reach = 2.0 * (self.fov_deg / 2.0).to_radians().tan();
        (axes.forward + (axes.right * offset.x - axes.up * offset.y) * reach).normalize()
    }

    fn heights(self, points: egui::Vec2) -> DVec2 {
        DVec2::new(points.x.into(), points.y.into()) / f64::from(self.rect.height())
    }
}

/// One frame's input.
pub(super) struct Input<'a> {
    pub events: &'a [Event],
    pub lens: Lens,
    /// Whether a place in the window is the picture's, with nothing over it.
    pub is_picture: &'a dyn Fn(Pos2) -> bool,
    pub is_typing: bool,
    pub is_hurrying: bool,
    pub seconds: f64,
}

#[derive(Clone, Copy)]
enum Drag {
    Orbit(DVec3),
    Pan(DVec3),
    Look,
}

/// It takes events one by one, so that a gesture which falls within one slow frame is not lost.
#[derive(Default)]
pub(super) struct Controls {
    pub cursor: Option<Pos2>,
    drag: Option<Drag>,
    /// By their places, so that WASD keeps its shape on any keyboard.
    held: HashSet<Key>,
}

impl Controls {
    /// Whether frames must follow with no new events.
    pub fn is_travelling(&self) -> bool {
        !self.held.is_empty()
    }

    /// `pick` gives the ground along a direction from the eye.
    pub fn steer(&mut self, rig: &mut Rig, input: &Input<'_>, pick: &mut dyn FnMut(DVec3) -> Option<DVec3>) {
        let (lens, mut tapped, mut target) = (input.lens, Vec::new(), None);
        let mut anchor = |rig: &mut Rig, cursor| {
            let direction = lens.direction(rig, cursor);
            rig.anchor(direction, pick(direction))
        };
        for event in input.events {
            match *event {
                Event::PointerButton { pos, button, pressed: true, modifiers } if (input.is_picture)(pos) => {
                    self.cursor = Some(pos);
                    self.drag = Some(match button {
                        _ if rig.is_walking || modifiers.ctrl || modifiers.command => Drag::Look,
                        PointerButton::Primary if !modifiers.shift => Drag::Orbit(anchor(rig, pos)),
                        _ => Drag::Pan(anchor(rig, pos)),
                    });
                }
                Event::PointerButton { pressed: false, .. } => self.drag = None,
                Event::PointerMoved(to) => self.move_cursor(rig, lens, to),
                Event::PointerGone => self.cursor = None,
                Event::WindowFocused(false) => *self = Self::default(),
                Event::Key { key, physical_key, pressed, modifiers, .. } => {
                    let key = physical_key.unwrap_or(key);
                    if pressed
                        && motion_of(key).is_some()
                        && modifiers.matches_logically(Modifiers::NONE)
                        && !input.is_typing
                    {
                        tapped.extend(self.held.insert(key).then_some(key));
                    } else {
                        self.held.remove(&key);
                    }
                }
                _ => {
                    let cursor = self.cursor.filter(|&cursor| (input.is_picture)(cursor));
                    let Some((cursor, factor)) = cursor.zip(zoom_of(event)) else { continue };
                    if rig.is_walking {
                        rig.travel(DVec3::Y * factor.log(NOTCH_FACTOR));
                    } else {
                        let target = *target.get_or_insert_with(|| anchor(rig, cursor));
                        rig.zoom(target, factor);
                    }
                }
            }
        }
        let keys: HashSet<_> = self.held.iter().copied().chain(tapped).collect();
        let seconds = input.seconds * if input.is_hurrying { HURRY_FACTOR } else { 1.0 };
        let (wish, turn) = keys
            .into_iter()
            .filter_map(motion_of)
            .fold(Default::default(), |sum: (DVec3, DVec2), one| (sum.0 + one.0, sum.1 + one.1));
        let turn_deg = turn * input.seconds * 1.5 * lens.fov_deg;
        rig.turn(turn_deg.x, turn_deg.y);
        if let Some(wish) = wish.try_normalize() {
            rig.travel(wish * seconds);
        }
    }

    fn move_cursor(&mut self, rig: &mut Rig, lens: Lens, to: Pos2) {
        let moved = lens.heights(to - self.cursor.replace(to).unwrap_or(to));
        match self.drag.filter(|_| moved != DVec2::ZERO) {
            Some(Drag::Orbit(pivot)) => rig.orbit(pivot, moved.x * ORBIT_DEG, -moved.y * ORBIT_DEG),
            Some(Drag::Pan(grabbed)) => rig.pan(grabbed, lens.direction(rig, to)),
            // The scenery follows the cursor.
            Some(Drag::Look) => rig.turn(-moved.x * lens.fov_deg, moved.y * lens.fov_deg),
            None => {}
        }
    }
}

/// The factor on the distance.
fn zoom_of(event: &Event) -> Option<f64> {
    match *event {
        Event::MouseWheel { unit, delta, .. } => {
            let notches = delta.y / if unit == MouseWheelUnit::Point { NOTCH_POINTS } else { 1.0 };
            Some(NOTCH_FACTOR.powf(notches.into()))
        }
        Event::Zoom(spread) => Some(f64::from(spread).recip()),
        _ => None,
    }
}

/// How a key travels (right, ahead, up) and turns (right, up).
fn motion_of(key: Key) -> Option<(DVec3, DVec2)> {
    let (travel, turn) = (|way| Some((way, DVec2::ZERO)), |way| Some((DVec3::ZERO, way)));
    match key {
        Key::W => travel(DVec3::Y),
        Key::A => travel(-DVec3::X),
        Key::S => travel(-DVec3::Y),
        Key::D => travel(DVec3::X),
        Key::Q => travel(-DVec3::Z),
        Key::E => travel(DVec3::Z),
        Key::ArrowUp => turn(DVec2::Y),
        Key::ArrowLeft => turn(-DVec2::X),
        Key::ArrowDown => turn(-DVec2::Y),
        Key::ArrowRight => turn(DVec2::X),
        _ => None,
    }
}

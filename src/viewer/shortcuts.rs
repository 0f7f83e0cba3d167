//! The actions that keys and buttons trigger, their keyboard shortcuts, and the text of the help.

use egui::{Event, Key};

use crate::Projection;

/// The rows of the help: an input, and its effect.
pub(super) const HELP: [(&str, &str); 20] = [
    ("Drag", "Orbit about the point under the cursor"),
    ("Right drag, Shift+drag", "Pan"),
    ("Ctrl+drag, arrows", "Look around"),
    ("Scroll, pinch", "Zoom toward the cursor"),
    ("W A S D", "Fly or walk; Shift hurries"),
    ("Q E", "Down and up"),
    ("G", "Walk from the point under the cursor, or fly again"),
    ("Click, Esc", "While walking, turn with the mouse, and let go of it"),
    ("F", "Frame the whole terrain"),
    ("[ ]", "Move the sun round, or the clock"),
    ("{ }", "Lower and raise the sun, or change the date"),
    ("Space", "Play the day"),
    ("Ctrl+O, drop files", "Open a terrain"),
    ("Ctrl+S", "Save a picture"),
    ("Ctrl+E", "Export a mesh"),
    ("Ctrl+C", "Copy the command that renders this view"),
    ("P", "Hide the panel"),
    ("H", "This help"),
    ("F9", "Reset the graphics device"),
    ("Ctrl+Q", "Quit"),
];

/// Something that the user asks for with a key or a button.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum UiAction {
    ToggleWalking,
    FrameAll,
    /// Moves the sun by this many steps in azimuth and in elevation, or the clock in time and in date.
    NudgeSun(i8, i8),
    TogglePlaying,
    SetProjection(Projection),
    OpenTerrain,
    SavePicture,
    ExportMesh,
    CopyCommand,
    TogglePanel,
    ToggleHelp,
    /// Closes the help and the message, and lets go of the pointer.
    Dismiss,
    ResetDevice,
    Quit,
}

/// Returns the action for a key press. While a text field has the focus, only Ctrl+Q and Ctrl+S act.
pub(super) fn action_for(event: &Event, is_typing: bool) -> Option<UiAction> {
    let (key, modifiers, is_repeat) = match *event {
        Event::Copy if !is_typing => return Some(UiAction::CopyCommand),
        Event::Key { key, modifiers, pressed: true, repeat, .. } => (key, modifiers, repeat),
        _ => return None,
    };
    let is_command = modifiers.ctrl || modifiers.command;
    Some(match key {
        Key::Q if is_command => UiAction::Quit,
        Key::S if is_command && !is_repeat => UiAction::SavePicture,
        _ if is_typing => return None,
        Key::O if is_command && !is_repeat => UiAction::OpenTerrain,
        Key::E if is_command && !is_repeat => UiAction::ExportMesh,
        // Brackets are matched whatever the modifiers, because some keyboard layouts need AltGr to type them.
        Key::OpenBracket => UiAction::NudgeSun(-1, 0),
        Key::CloseBracket => UiAction::NudgeSun(1, 0),
        Key::OpenCurlyBracket => UiAction::NudgeSun(0, -1),
        Key::CloseCurlyBracket => UiAction::NudgeSun(0, 1),
        _ if is_command || is_repeat => return None,
        Key::G => UiAction::ToggleWalking,
        Key::F => UiAction::FrameAll,
        Key::Space => UiAction::TogglePlaying,
        Key::P => UiAction::TogglePanel,
        Key::H | Key::F1 | Key::Questionmark => UiAction::ToggleHelp,
        Key::Escape => UiAction::Dismiss,
        Key::F9 => UiAction::ResetDevice,
        _ => return None,
    })
}

//! [`Settings`]: a scene as data. Command-line flags, scene files and the viewer all fill in this one value.
//!
//! - `table` lists the keys, each with its type and its parser from `parse`. `value` writes values back.
//! - `edit` sets and unsets keys, and `rules` says which keys exclude or need each other.
//! - `resolve` makes an `Import`, a `Scene` and a `Scenery` of the settings, and `time_lapse` makes the scene
//!   of each frame. `record` goes the other way, from a scene to settings.
//! - `file` reads and writes scene files with serde, and `command_line` writes a shell command.

mod command_line;
mod edit;
mod file;
mod parse;
mod record;
mod resolve;
mod rules;
mod table;
mod time_lapse;
mod value;

pub use table::Settings;

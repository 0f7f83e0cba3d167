//! Tests through the public API and the command, which run the real shaders. They are one program so
//! that they share a device and are linked once.

mod cameras;
mod closed_form;
mod command;
mod geotiff;
mod golden;
mod levels;
mod light;
mod properties;
mod support;

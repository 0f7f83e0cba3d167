//! Tests through the public API and the command, which run the real shaders. They are one program so
//! that they share a device and are linked once.

mod blocks;
mod cache;
mod cameras;
mod closed_form;
mod colors;
mod command;
mod damage;
mod endless;
mod geotiff;
mod globe;
mod golden;
mod heightmaps;
mod levels;
mod light;
mod maps;
mod mesh_files;
mod meshes;
mod mosaics;
mod object_files;
mod object_meshes;
mod objects;
mod observers;
mod overlays;
mod paging;
mod parts;
mod picture_command;
mod projections;
mod properties;
mod pyramids;
mod queries;
mod real_sun;
mod sampling;
mod scene_files;
mod skylines;
mod sun_hours;
mod sunlight_command;
mod support;
mod text;
mod tiles;
mod water;
#[cfg(all(feature = "viewer", target_os = "linux"))]
mod window;

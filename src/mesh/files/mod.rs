//! Writes meshes as files. `gltf`, `obj` and `ply` each write one format, and `gltf_buffer` holds a glTF
//! file's arrays. STL is written here.

mod gltf;
mod gltf_buffer;
mod obj;
mod ply;

use std::io::{self, Write};

use super::Mesh;
use super::encoded_image::EncodedImage;
use crate::monitor::{Cancellable, begin_call, unless_cancelled};
use crate::output::SOFTWARE;
use crate::{Error, Result};
use gltf_buffer::little_endian;

/// A file format for meshes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MeshFormat {
    /// Binary glTF, with embedded textures, and any trees and pieces of a kit as instances.
    Glb,
    /// Wavefront OBJ, whose materials and textures are in [companion files](Mesh::companions).
    Obj,
    /// Binary PLY, with a colour for each vertex.
    Ply,
    /// Binary STL, which holds the shape alone.
    Stl,
}

impl Mesh {
    /// Writes the mesh in `format`. `name` is the file's name without its extension, by which an OBJ refers
    /// to its companion files.
    pub fn write(&self, format: MeshFormat, name: &str, writer: impl Write) -> Result<()> {
        begin_call()?;
        if self.pieces.is_some() && format != MeshFormat::Glb {
            return Err(Error::Invalid("only glTF can hold the pieces of a kit: write a .glb".to_owned()));
        }
        let mut writer = Cancellable(writer);
        unless_cancelled(match format {
            MeshFormat::Glb => gltf::write(self, name, &mut writer),
            MeshFormat::Obj => obj::write(&*self.with_trees_as_triangles()?, name, &mut writer),
            MeshFormat::Ply => ply::write(&*self.with_trees_as_triangles()?, &mut writer),
            MeshFormat::Stl => self.with_trees_as_triangles()?.write_stl(&mut writer).map_err(Error::Output),
        })
    }

    /// Returns the names and contents of the files that belong beside the mesh's file. Only OBJ has any: its
    /// materials, its texture, its normal map and its ambient occlusion.
    #[doc(alias = "sidecar")]
    #[doc(alias = "mtl")]
    pub fn companions(&self, format: MeshFormat, name: &str) -> Result<Vec<(String, Vec<u8>)>> {
        if format == MeshFormat::Obj {
            obj::companions(&*self.with_trees_as_triangles()?, name)
        } else {
            Ok(Vec::new())
        }
    }

    /// The files of the ground's colours, its normal map and its ambient occlusion.
    fn images(&self) -> Result<[EncodedImage; 3]> {
        Ok([
            EncodedImage::jpeg(&self.painter.texture()?.into())?,
            // JPEG's blocks would show in the lighting.
            EncodedImage::png(&self.normal_map()?.into())?,
            EncodedImage::jpeg(&self.occlusion_map()?.into())?,
        ])
    }

    /// Returns header comments that name the software and give the georeference. They are ASCII, whatever a
    /// CRS's name holds.
    fn comments(&self) -> impl Iterator<Item = String> {
        let lines = self
            .georeference
            .iter()
            .map(|(name, value)| format!("{name} {value}").replace(|c: char| !c.is_ascii(), "?"));
        [SOFTWARE.to_owned()].into_iter().chain(lines)
    }

    fn write_stl(&self, writer: &mut dyn Write) -> io::Result<()> {
        // The 80-byte header has room for a short CRS and the origin. If they do not fit, they are left out,
        // because a truncated number would mislead.
        let place =
            self.georeference.iter().take(2).map(|(_, value)| format!(" {value}")).collect::<String>();
        let header =
            Some(format!("ridgelight{place}")).filter(|header| header.len() <= 80 && header.is_ascii());
        write!(writer, "{:80}", header.as_deref().unwrap_or(SOFTWARE))?;
        writer.write_all(&(self.triangles.len() as u32).to_le_bytes())?;
        self.triangles.iter().try_for_each(|&triangle| {
            let [a, b, c] = triangle.map(|index| self.positions[index as usize]);
            writer.write_all(
                little_endian(
                    [self.face_normal(triangle), a, b, c].map(|vector| vector.to_array()).as_flattened(),
                )
                .as_flattened(),
            )?;
            writer.write_all(&[0; 2])
        })
    }
}

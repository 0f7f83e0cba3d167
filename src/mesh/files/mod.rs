//! Meshes as files.

mod gltf;
mod obj;
mod ply;

use std::io::{self, Write};

use image::codecs::jpeg::JpegEncoder;

use super::Mesh;
use crate::output::SOFTWARE;
use crate::{Error, Result};

const TEXTURE_QUALITY: u8 = 90;

/// A kind of file that a mesh can be written as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MeshFormat {
    /// Binary glTF, with its texture in it, and any trees as instances.
    Glb,
    /// Wavefront OBJ, which has [companions](Mesh::companions).
    Obj,
    /// Binary PLY, with a colour for each vertex.
    Ply,
    /// Binary STL, which holds the shape alone.
    Stl,
}

impl Mesh {
    /// `name` is the file's, less its extension. An OBJ finds its companions by it.
    pub fn write(&self, format: MeshFormat, name: &str, mut writer: impl Write) -> Result<()> {
        match format {
            MeshFormat::Glb => gltf::write(self, name, &mut writer),
            MeshFormat::Obj => obj::write(&*self.with_trees_as_triangles()?, name, &mut writer),
            MeshFormat::Ply => ply::write(&*self.with_trees_as_triangles()?, &mut writer),
            MeshFormat::Stl => self.with_trees_as_triangles()?.write_stl(&mut writer).map_err(Error::Output),
        }
    }

    /// The names and contents of the files that belong beside it: an OBJ's materials and texture.
    pub fn companions(&self, format: MeshFormat, name: &str) -> Result<Vec<(String, Vec<u8>)>> {
        if format == MeshFormat::Obj {
            obj::companions(&*self.with_trees_as_triangles()?, name)
        } else {
            Ok(Vec::new())
        }
    }

    fn jpeg(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let encoded =
            JpegEncoder::new_with_quality(&mut bytes, TEXTURE_QUALITY).encode_image(&self.painter.texture()?);
        encoded.map(|()| bytes).map_err(|error| Error::Output(io::Error::other(error)))
    }

    /// A line of ASCII for each, whatever a CRS's name may hold.
    fn comments(&self) -> impl Iterator<Item = String> {
        let lines = self
            .origin
            .iter()
            .map(|(name, value)| format!("{name} {value}").replace(|c: char| !c.is_ascii(), "?"));
        [SOFTWARE.to_owned()].into_iter().chain(lines)
    }

    fn write_stl(&self, writer: &mut dyn Write) -> io::Result<()> {
        // The header has room for a short CRS and the origin, and must not end in the middle of a number.
        let place = self.origin.iter().take(2).map(|(_, value)| format!(" {value}")).collect::<String>();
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

fn little_endian(numbers: &[f32]) -> Vec<[u8; 4]> {
    numbers.iter().map(|number| number.to_le_bytes()).collect()
}

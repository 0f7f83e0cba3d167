//! Writes binary PLY.

use std::io::{self, Write};

use crate::mesh::Mesh;
use crate::{Error, Result};

const COLOR: &str = "property uchar red\nproperty uchar green\nproperty uchar blue\n";

pub(super) fn write(mesh: &Mesh, writer: &mut dyn Write) -> Result<()> {
    let (vertex_rgb, facet_rgb) = if mesh.is_low_poly() {
        (Vec::new(), mesh.facet_colors()?)
    } else {
        (mesh.vertex_colors()?, Vec::new())
    };
    write_colored(mesh, &vertex_rgb, &facet_rgb, writer).map_err(Error::Output)
}

fn write_colored(
    mesh: &Mesh,
    vertex_rgb: &[[u8; 3]],
    facet_rgb: &[[u8; 3]],
    writer: &mut dyn Write,
) -> io::Result<()> {
    // With no normals, readers shade each facet flat.
    let names: &[_] =
        if mesh.is_low_poly() { &["x", "y", "z"] } else { &["x", "y", "z", "nx", "ny", "nz", "s", "t"] };
    let (vertex_color, facet_color) = if mesh.is_low_poly() { ("", COLOR) } else { (COLOR, "") };
    writeln!(writer, "ply\nformat binary_little_endian 1.0")?;
    mesh.comments().try_for_each(|comment| writeln!(writer, "comment {comment}"))?;
    writeln!(writer, "element vertex {}", mesh.positions.len())?;
    names.iter().try_for_each(|name| writeln!(writer, "property float {name}"))?;
    writeln!(writer, "{vertex_color}element face {}", mesh.triangles.len())?;
    writeln!(writer, "property list uchar uint vertex_indices\n{facet_color}end_header")?;

    for (n, ((at, normal), uv)) in mesh.positions.iter().zip(&mesh.normals).zip(&mesh.uvs).enumerate() {
        let numbers =
            [at.x, at.y, at.z, normal.x, normal.y, normal.z, uv.x, 1.0 - uv.y].map(f32::to_le_bytes);
        writer.write_all(numbers[..names.len()].as_flattened())?;
        vertex_rgb.get(n).map_or(Ok(()), |color| writer.write_all(color))?;
    }
    for (n, triangle) in mesh.triangles.iter().enumerate() {
        writer.write_all(&[3])?;
        writer.write_all(triangle.map(u32::to_le_bytes).as_flattened())?;
        facet_rgb.get(n).map_or(Ok(()), |color| writer.write_all(color))?;
    }
    Ok(())
}

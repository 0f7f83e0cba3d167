//! Writes Wavefront OBJ and its material library.

use std::collections::BTreeMap;
use std::io::{self, Write};

use crate::mesh::Mesh;
use crate::palette::decode_srgb;
use crate::{Error, Result};

/// Replaces the characters that OBJ cannot hold in a name, since it has no quoting. A changed name gets a
/// checksum, so that different names stay different.
fn sanitize_name(name: &str) -> String {
    let plain = name.replace(|c: char| !c.is_alphanumeric() && !"-_.".contains(c), "_");
    if plain == name { plain } else { format!("{plain}_{:04x}", crc32fast::hash(name.as_bytes()) as u16) }
}

/// Groups the flat-shaded triangles by colour. Colours are quantized, because each needs its own material.
fn facets_by_color(mesh: &Mesh) -> Result<BTreeMap<[u8; 3], Vec<[u32; 3]>>> {
    let colors = if mesh.is_low_poly() { mesh.facet_colors()? } else { mesh.flat_colors().collect() };
    let mut facets = BTreeMap::<_, Vec<_>>::new();
    for (color, &triangle) in colors.iter().zip(&mesh.triangles[mesh.triangles.len() - colors.len()..]) {
        facets.entry(color.map(|byte| byte / 8 * 8 + 4)).or_default().push(triangle);
    }
    Ok(facets)
}

fn material_name([red, green, blue]: [u8; 3]) -> String {
    format!("color_{red:02x}{green:02x}{blue:02x}")
}

pub(super) fn write(mesh: &Mesh, name: &str, writer: &mut dyn Write) -> Result<()> {
    let facets = facets_by_color(mesh)?;
    let mut write = || -> io::Result<()> {
        mesh.comments().try_for_each(|comment| writeln!(writer, "# {comment}"))?;
        writeln!(writer, "mtllib {0}.mtl\no {0}", sanitize_name(name))?;
        mesh.positions.iter().try_for_each(|at| writeln!(writer, "v {} {} {}", at.x, at.y, at.z))?;
        mesh.uvs.iter().try_for_each(|uv| writeln!(writer, "vt {:.6} {:.6}", uv.x, 1.0 - uv.y))?;
        let smooth = if mesh.is_low_poly() { &[] } else { &mesh.normals[..] };
        let flat = facets.values().flatten().map(|&triangle| mesh.face_normal(triangle));
        smooth
            .iter()
            .copied()
            .chain(flat)
            .try_for_each(|normal| writeln!(writer, "vn {:.4} {:.4} {:.4}", normal.x, normal.y, normal.z))?;

        if !mesh.is_low_poly() {
            writeln!(writer, "usemtl ground")?;
            for [a, b, c] in
                mesh.triangles[..mesh.ground_triangles].iter().map(|triangle| triangle.map(|index| index + 1))
            {
                writeln!(writer, "f {a}/{a}/{a} {b}/{b}/{b} {c}/{c}/{c}")?;
            }
        }
        let mut normals = smooth.len() + 1..;
        for (&color, triangles) in &facets {
            writeln!(writer, "usemtl {}", material_name(color))?;
            for ([a, b, c], n) in
                triangles.iter().map(|triangle| triangle.map(|index| index + 1)).zip(&mut normals)
            {
                writeln!(writer, "f {a}/{a}/{n} {b}/{b}/{n} {c}/{c}/{n}")?;
            }
        }
        Ok(())
    };
    write().map_err(Error::Output)
}

pub(super) fn companions(mesh: &Mesh, name: &str) -> Result<Vec<(String, Vec<u8>)>> {
    let (mut files, name) = (Vec::new(), sanitize_name(name));
    let definition = |color @ [red, green, blue]: [u8; 3]| {
        let diffuse = decode_srgb([red, green, blue, 255]);
        format!(
            "newmtl {}\nKd {:.4} {:.4} {:.4}\nKs 0 0 0\n",
            material_name(color),
            diffuse.x,
            diffuse.y,
            diffuse.z
        )
    };
    let mut materials: String = facets_by_color(mesh)?.into_keys().map(definition).collect();
    if !mesh.is_low_poly() {
        // Not plain `name.jpg`, which may well be the imagery, or a picture of the same terrain.
        let names = ["texture.jpg", "normal.png", "occlusion.jpg"].map(|suffix| format!("{name}_{suffix}"));
        let [texture, normal, occlusion] = &names;
        // Some readers know a normal map as `norm`, and others as `map_Bump`.
        materials += &format!(
            "newmtl ground\nKd 1 1 1\nKs 0 0 0\nmap_Kd {texture}\nnorm {normal}\nmap_Bump {normal}\nmap_Ka {occlusion}\n"
        );
        files.extend(names.into_iter().zip(mesh.images()?.map(|image| image.bytes)));
    }
    // Callers may rely on the texture coming first, and the materials right after it.
    files.insert(files.len().min(1), (format!("{name}.mtl"), materials.into_bytes()));
    Ok(files)
}

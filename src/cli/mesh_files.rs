//! The files that a mesh is written to.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use clap::ValueEnum;

use super::Usage;
use super::output::{check_name, has_extension};
use crate::{Draft, Error, Mesh, MeshFormat, Monitor, Output, Outputs};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum MeshFormatFlag {
    Glb,
    Obj,
    Ply,
    Stl,
    #[value(alias = "cesium")]
    QuantizedMesh,
}

const FORMATS: [(MeshFormatFlag, MeshFormat, &str); 4] = [
    (MeshFormatFlag::Glb, MeshFormat::Glb, "glb"),
    (MeshFormatFlag::Obj, MeshFormat::Obj, "obj"),
    (MeshFormatFlag::Ply, MeshFormat::Ply, "ply"),
    (MeshFormatFlag::Stl, MeshFormat::Stl, "stl"),
];

/// Returns the format of a mesh that is one file.
pub fn mesh_format_of(path: &Path, flag: Option<MeshFormatFlag>) -> Result<MeshFormat, Usage> {
    let name = path.display();
    let named = FORMATS.into_iter().find(|(.., extension)| has_extension(path, &[extension]));
    match (FORMATS.into_iter().find(|(own, ..)| Some(*own) == flag), named) {
        (Some(chosen), Some(named)) if chosen != named => {
            Err(Usage(format!("--format is not that of the name {name}")))
        }
        (_, Some((_, format, _))) => Ok(format),
        (Some((_, format, _)), None) => check_name(path, "a mesh").map(|()| format),
        (None, None) => Err(Usage(format!("{name} must end in .glb, .obj, .ply or .stl"))),
    }
}

/// Returns the format and the extension of the tiles that go in `folder`.
pub fn tile_format_of(
    folder: &Path,
    flag: Option<MeshFormatFlag>,
) -> Result<(MeshFormat, &'static str), Usage> {
    if has_extension(folder, &FORMATS.map(|(.., extension)| extension)) {
        let name = folder.display();
        return Err(Usage(format!("tiles go in a folder, so {name} must name one, and --format their kind")));
    }
    let (_, format, extension) =
        FORMATS.into_iter().find(|(own, ..)| Some(*own) == flag).unwrap_or(FORMATS[0]);
    Ok((format, extension))
}

/// Writes a mesh to the `output` that was claimed for `path`, and its companion files beside that.
pub fn write_mesh(
    mesh: &Mesh,
    format: MeshFormat,
    (path, output): (&Path, &Output),
    outputs: &mut Outputs,
) -> Result<()> {
    let name = name_of(path);
    let claim = |(name, bytes): (String, _)| Ok((outputs.claim(path.with_file_name(name))?, bytes));
    let companions: Vec<(_, Vec<u8>)> =
        mesh.companions(format, &name)?.into_iter().map(claim).collect::<Result<_>>()?;
    let mut drafts = vec![output.draft_slowly(|file| mesh.write(format, &name, file))?.0];
    for (output, bytes) in &companions {
        drafts.push(output.draft(|file| file.write_all(bytes))?);
    }
    Ok(Draft::publish(drafts)?)
}

fn name_of(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn write_tile(mesh: &Mesh, format: MeshFormat, path: &Path) -> crate::Result<()> {
    let (mut file, name) = (BufWriter::new(File::create(path).map_err(Error::Output)?), name_of(path));
    // Writing one tile must not reset the progress of them all.
    Monitor::new().watch(|| mesh.write(format, &name, &mut file))?;
    file.flush().map_err(Error::Output)?;
    let companions = mesh.companions(format, &name)?;
    companions
        .into_iter()
        .try_for_each(|(name, bytes)| std::fs::write(path.with_file_name(name), bytes))
        .map_err(Error::Output)
}

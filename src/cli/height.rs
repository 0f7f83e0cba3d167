//! `ridgelight height`

use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use ridgelight::Position;

use super::points::Points;
use super::tell;
use super::terrain_flags::TerrainFlags;

#[derive(Args)]
#[command(allow_negative_numbers = true, args_override_self = true)]
pub struct Height {
    /// An elevation file, a folder of them, a pyramid, or an endless terrain
    terrain: PathBuf,
    /// X,Y in the terrain's CRS, or WGS 84 as in 45.976N,7.658E [default: the lines of standard input]
    #[arg(value_name = "X,Y")]
    points: Vec<Position>,
    #[command(flatten)]
    flags: TerrainFlags,
}

impl Height {
    pub fn run(self) -> Result<()> {
        let terrain = self.flags.open(&[self.terrain])?;
        let told = terrain.notices().map(|notice| tell("note", notice)).count();
        let (mut surface, mut out) = (terrain.surface(), BufWriter::new(io::stdout().lock()));
        let mut has_explained = false;
        let mut answer = |position, out: &mut dyn Write| -> Result<()> {
            if let Some(height_m) = surface.height_m(position)? {
                return Ok(writeln!(out, "{height_m:.3}")?);
            }
            if !has_explained && let Some(explanation) = terrain.explain_outside(position) {
                tell("note", explanation);
                has_explained = true;
            }
            Ok(writeln!(out, "nan")?)
        };
        if self.points.is_empty() {
            answer_lines(&mut answer, &mut out)?;
        }
        self.points.into_iter().try_for_each(|position| answer(position, &mut out))?;
        out.flush()?;
        terrain.notices().skip(told).for_each(|notice| tell("note", notice));
        Ok(())
    }
}

fn answer_lines(
    answer: &mut impl FnMut(Position, &mut dyn Write) -> Result<()>,
    out: &mut impl Write,
) -> Result<()> {
    let decoded = encoding_rs_io::DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(io::stdin());
    let (mut input, mut bytes, mut points, mut number) =
        (BufReader::new(decoded), Vec::new(), Points::default(), 0);
    while input.read_until(b'\n', &mut bytes)? > 0 {
        for line in String::from_utf8_lossy(&bytes).trim_end_matches(['\r', '\n']).split('\r') {
            number += 1;
            if let Some(position) =
                points.read(line).with_context(|| format!("line {number} of standard input"))?
            {
                answer(position, out)?;
            }
        }
        bytes.clear();
        // A program that asks one point at a time gets each answer before it must ask the next.
        if input.buffer().is_empty() {
            out.flush()?;
        }
    }
    Ok(())
}
